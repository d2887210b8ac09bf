//! Takes an observation of one agent, and turns its action into a velocity.

use std::f32::consts::TAU;

use throng_systems::crowd::View;
use throng_systems::math::{InstructionSet, Vec2, direction};
use throng_systems::nav::Terrain;
use throng_systems::sense::InfluenceMap;
use throng_systems::spatial::{NearbyAgent, NeighbourGrid};

use super::observation::{MAX_LISTED, Neighbours, PER_NEIGHBOUR};
use super::{Frame, Observation, Teams};
use crate::perception::InfluenceLayers;
use crate::world::SpatialIndex;
use crate::{Error, ErrorKind, Result};

/// Two agents are on different floors if their heights differ by at least this many metres.
pub(crate) const FLOOR_GAP: f32 = 2.0;
/// Each axis of an observed velocity is clamped to this multiple of the observer's top speed.
const MAX_OBSERVED_SPEED: f32 = 2.0;

/// Finds an observer's neighbours in the tick's neighbour grid.
#[derive(Clone, Copy)]
pub(crate) struct NeighbourLookup<'a> {
    pub(crate) set: InstructionSet,
    pub(crate) grid: &'a NeighbourGrid,
    /// Each agent's height and vertical speed, by grid index; empty on a flat map.
    pub(crate) verticals: &'a [[f32; 2]],
}

/// The map, the influence layers and the other agents, as an observer reads them.
#[derive(Clone, Copy)]
pub(crate) struct ObservedScene<'a> {
    pub(crate) terrain: Option<&'a Terrain>,
    pub(crate) layers: &'a [InfluenceMap],
    pub(crate) neighbours: NeighbourLookup<'a>,
}

/// An agent that observes or acts.
#[derive(Clone, Copy)]
pub(crate) struct Observer<'a> {
    pub(crate) view: &'a View<'a>,
    pub(crate) row: usize,
    pub(crate) team_bit: u32,
    pub(crate) goal: Option<Vec2>,
}

impl Observer<'_> {
    fn position(&self) -> Vec2 {
        self.view.positions[self.row]
    }

    fn top_speed(&self) -> f32 {
        self.view.bodies[self.row].max_speed
    }

    /// The agent's top speed, or 1 m/s if it cannot move.
    fn unit_of_speed(&self) -> f32 {
        if self.top_speed() > 0.0 { self.top_speed() } else { 1.0 }
    }

    fn goal_offset(&self) -> Vec2 {
        self.goal.map_or(Vec2::ZERO, |goal| goal - self.position())
    }
}

/// An [`Observation`] that has been checked against a simulation.
#[derive(Clone, Debug)]
pub(crate) struct Sensor {
    pub(crate) observation: Observation,
    /// The rays in the agent's frame, each as long as the range.
    rays: Vec<Vec2>,
    /// The layer of each patch.
    layers: Vec<usize>,
}

impl Sensor {
    pub(crate) fn new(
        observation: &Observation,
        terrain: Option<&Terrain>,
        layers: &InfluenceLayers,
    ) -> Result<Self> {
        observation.check()?;
        if terrain.is_some_and(Terrain::is_air) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "observations and actions are flat, so flyers cannot have them",
            ));
        }
        let (count, range) = observation.rays.unwrap_or_default();
        Ok(Self {
            observation: observation.clone(),
            rays: (0..count)
                .map(|ray| direction(TAU * ray as f32 / count as f32) * range)
                .collect(),
            layers: observation
                .patches
                .iter()
                .map(|patch| layers.index(&patch.layer))
                .collect::<Result<_>>()?,
        })
    }

    /// The x axis of the agent's frame.
    fn axis(&self, agent: &Observer<'_>) -> Vec2 {
        match self.observation.frame {
            Frame::World => Vec2::X,
            Frame::Facing => agent.view.facings[agent.row],
            Frame::Goal => agent.goal_offset().normalize_or(Vec2::X),
        }
    }

    /// The velocity that an action asks for.
    pub(crate) fn velocity(&self, agent: &Observer<'_>, action: Vec2) -> Vec2 {
        let action = action.map(|part| part.clamp(-1.0, 1.0)).clamp_length_max(1.0);
        self.axis(agent).rotate(action) * agent.top_speed()
    }

    /// The action that asks for a velocity, or for as much of it as the agent can do.
    pub(crate) fn action(&self, agent: &Observer<'_>, velocity: Vec2) -> Vec2 {
        (into_frame(self.axis(agent), velocity) / agent.unit_of_speed()).clamp_length_max(1.0)
    }

    /// Writes an agent's observation to `row`. `values` are the values of the observed blackboard
    /// keys.
    pub(crate) fn observe(
        &self,
        scene: &ObservedScene<'_>,
        agent: &Observer<'_>,
        values: impl Iterator<Item = f32>,
        row: &mut [f32],
    ) {
        let (observation, axis) = (&self.observation, self.axis(agent));
        let framed = |vector: Vec2| into_frame(axis, vector);
        let top_speed = agent.unit_of_speed();
        let scaled = |velocity: Vec2| {
            framed(velocity)
                .map(|part| (part / top_speed).clamp(-MAX_OBSERVED_SPEED, MAX_OBSERVED_SPEED))
        };
        let mut free = row.iter_mut();
        let mut write = |numbers: &[f32]| {
            numbers.iter().zip(&mut free).for_each(|(&number, slot)| *slot = number)
        };

        if observation.velocity {
            write(&scaled(agent.view.velocities[agent.row]).to_array());
        }
        if let Some(range) = observation.goal {
            let (heading, distance) =
                (framed(agent.goal_offset().normalize_or_zero()), agent.goal_offset().length());
            write(&[heading.x, heading.y, (distance / range).min(1.0)]);
        }
        for list in &observation.neighbours {
            let mut found = [NearbyAgent::default(); MAX_LISTED];
            let count = scene.neighbours.list(agent, list, &mut found[..list.count]);
            for near in &found[..count] {
                let (offset, velocity) = (framed(near.offset) / list.range, scaled(near.velocity));
                write(&[1.0, offset.x, offset.y, velocity.x, velocity.y]);
            }
            (count..list.count).for_each(|_| write(&[0.0; PER_NEIGHBOUR]));
        }
        let (place, position) = (agent.view.place(agent.row), agent.position());
        for &ray in &self.rays {
            let end = (position + axis.rotate(ray)).extend(place.z);
            let hit = scene.terrain.and_then(|terrain| terrain.raycast(place, end));
            write(&[hit.map_or(0.0, |hit| {
                (1.0 - hit.point.truncate().distance(position) / ray.length()).max(0.0)
            })]);
        }
        values.for_each(|value| write(&[value]));
        for (patch, &layer) in observation.patches.iter().zip(&self.layers) {
            let along =
                |index: usize| (index as f32 - (patch.side - 1) as f32 / 2.0) * patch.spacing;
            for (x, y) in (0..patch.side).flat_map(|y| (0..patch.side).map(move |x| (x, y))) {
                write(&[scene.layers[layer]
                    .sample(place + axis.rotate(Vec2::new(along(x), along(y))).extend(0.0))]);
            }
        }
    }
}

impl<'a> NeighbourLookup<'a> {
    pub(crate) fn new(set: InstructionSet, index: &'a SpatialIndex) -> Self {
        Self { set, grid: index.grid().unwrap_or(&index.anchored), verticals: &index.verticals }
    }

    /// Writes the nearest neighbours to the start of `found`, and returns their number.
    fn list(&self, agent: &Observer<'_>, list: &Neighbours, found: &mut [NearbyAgent]) -> usize {
        let teams = match list.teams {
            Teams::All => u32::MAX,
            Teams::Own => agent.team_bit,
            Teams::Others => !agent.team_bit,
        };
        let (own, height) = (agent.view.ids[agent.row].slot, agent.view.place(agent.row).z);
        let accept = |id, grid_index: usize| {
            id != own
                && self
                    .verticals
                    .get(grid_index)
                    .is_none_or(|lift| (lift[0] - height).abs() < FLOOR_GAP)
        };
        self.grid.nearest_to(self.set, (agent.position(), list.range), teams, accept, found)
    }
}

fn into_frame(axis: Vec2, vector: Vec2) -> Vec2 {
    Vec2::new(axis.dot(vector), axis.perp_dot(vector))
}
