//! Sounds, memories and influence layers.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use throng_systems::math::{IVec2, Vec3};
use throng_systems::sense;
use throng_systems::sense::NOBODY;

use super::LayerKind;
use crate::command::Command;
use crate::core::limits::{COORDINATE, DISTANCE};
use crate::core::remembered_agent;
use crate::{AgentId, Error, Influence, InfluenceGrid, Place, RayTest, Result, Simulation};

/// How something was noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sense {
    /// By sight.
    Sight,
    /// By hearing.
    Hearing,
    /// By smell.
    Smell,
}

/// What an agent remembers of one other agent, sound or smell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recollection {
    /// The agent that was noticed, which may be gone; `None` for a smell, or a sound that nobody
    /// made.
    pub who: Option<AgentId>,
    /// That agent's team.
    pub team: Option<u32>,
    /// Whether it was in sight at the last look.
    pub is_visible: bool,
    /// How it was last noticed.
    pub sense: Sense,
    /// Where it was last noticed. For a smell, this is one cell up the gradient.
    pub position: [f32; 2],
    /// The z of that.
    pub height: f32,
    /// The steps that had been taken before the one in which it was last noticed, or was lost from sight.
    pub tick: u64,
}

impl Simulation {
    /// Makes a sound of 0 to 200 dB at a metre, which listeners hear in their next turns. A sound
    /// without a `maker` belongs to all teams.
    pub fn make_sound(
        &mut self,
        place: impl Into<Place>,
        decibels: f32,
        maker: Option<AgentId>,
    ) -> Result<()> {
        let place = place.into();
        self.state
            .logged(|| Command::MakeSound(place, decibels, maker))
            .make_sound(place, decibels, maker)
    }

    /// Fills `memory` with what an agent remembers: the agents in sight, nearest first, and then
    /// the rest, newest first.
    pub fn read_memory(&self, agent: AgentId, memory: &mut Vec<Recollection>) -> Result<()> {
        let (crowd, row) = self.state.world.locate(agent)?;
        let now = self.state.world.time.tick;
        let count =
            crowd.table.view().percepts.get(row).map_or(0, |percept| percept.remembered.into());
        memory.clear();
        memory.extend(
            crowd.memory_records[row * crowd.config.memory_capacity()..][..count].iter().map(
                |record| Recollection {
                    who: remembered_agent(record),
                    team: (record.source != NOBODY).then(|| record.teams.trailing_zeros()),
                    is_visible: record.is_visible,
                    sense: match record.sense {
                        sense::Sense::Sight => Sense::Sight,
                        sense::Sense::Hearing => Sense::Hearing,
                        sense::Sense::Smell => Sense::Smell,
                    },
                    position: record.position.truncate().into(),
                    height: if record.position.z.is_nan() { 0.0 } else { record.position.z },
                    tick: now - u64::from((now as u32).wrapping_sub(record.step)),
                },
            ),
        );
        Ok(())
    }

    /// Has sight and hearing ask `test` what blocks them, in place of the map. A blocked sound loses as much as in one
    /// wall. Snapshots, saves and recordings do not hold the test, so set it again after a load.
    pub fn set_ray_test(&mut self, test: Option<Arc<dyn RayTest>>) {
        self.runtime.ray_test = test;
    }

    /// Adds an influence layer. Add layers before the crowds that name them.
    pub fn add_influence(&mut self, layer: Influence) -> Result<()> {
        self.state.add_influence(&layer)
    }

    /// The names of the influence layers, in the order in which they were added.
    pub fn influence_layers(&self) -> impl Iterator<Item = &str> {
        self.state.layers.names()
    }

    /// The cells of an influence layer.
    pub fn influence_grid(&self, layer: &str) -> Result<InfluenceGrid> {
        let index = self.state.layers.index(layer)?;
        let map = &self.state.layers.maps[index];
        let tiling = map.tiling();
        Ok(InfluenceGrid {
            origin: tiling.bounds().0.into(),
            cell_size: tiling.cell_size(),
            columns: tiling.size().x as usize,
            rows: tiling.size().y as usize,
            live_cells: map.live_nodes(),
            fog_team: match self.state.layers.descriptions[index].kind {
                LayerKind::Fog { team } => Some(team),
                _ => None,
            },
        })
    }

    /// Fills `values` with a window of a layer's [cells](Self::influence_grid), row after row. On a level they are those
    /// of the floor at `height`, or without one the strongest of all floors.
    pub fn read_influence(
        &self,
        layer: &str,
        columns: Range<usize>,
        rows: Range<usize>,
        height: Option<f32>,
        values: &mut Vec<f32>,
    ) -> Result<()> {
        let map = &self.state.layers.maps[self.state.layers.index(layer)?];
        let size = map.tiling().size();
        for (name, range, count) in [("columns", &columns, size.x), ("rows", &rows, size.y)] {
            if range.start > range.end || range.end > count as usize {
                return Err(Error::invalid(format!(
                    "the {name} are {range:?}, but must lie within the layer's 0..{count}"
                )));
            }
        }
        let height = height.map_or(Ok(f32::NAN), |height| COORDINATE.check("height", height))?;
        values.clear();
        values.reserve(columns.len() * rows.len());
        for row in rows {
            let cells = columns.clone().map(|column| IVec2::new(column as i32, row as i32));
            values.extend(cells.map(|cell| map.sampler().sample_cell(cell, height)));
        }
        Ok(())
    }

    /// Adds `amount`, from 0 to 100,000, to an influence layer at `point`. It shows after the next step.
    /// On a level, a point without a height is on all floors.
    pub fn stamp(&mut self, layer: &str, point: impl Into<Place>, amount: f32) -> Result<()> {
        let point = point.into();
        self.state
            .logged(|| Command::Stamp(layer.to_owned(), point, amount))
            .layers
            .stamp(layer, point, amount)
    }

    /// The value of an influence layer at `point`. On a level, a point without a height gives the strongest of all floors.
    pub fn influence(&self, layer: &str, point: impl Into<Place>) -> Result<f32> {
        self.state.layers.sample(layer, point.into())
    }

    /// The centre of the layer's highest walkable cell `within` so many metres of `centre`. Of
    /// equal cells, the nearest wins. On a level it looks on the floor of `centre`, or on all if that has no height.
    pub fn highest_spot(
        &self,
        layer: &str,
        centre: impl Into<Place>,
        within: f32,
    ) -> Result<Option<[f32; 2]>> {
        Ok(self.highest_spot_place(layer, centre, within)?.map(Place::xy))
    }

    /// As [`Self::highest_spot`], with the height of the spot's floor on a level.
    pub fn highest_spot_place(
        &self,
        layer: &str,
        centre: impl Into<Place>,
        within: f32,
    ) -> Result<Option<Place>> {
        self.best_spot(layer, centre.into(), within, 1.0)
    }

    /// As [`Self::highest_spot`], for the lowest.
    pub fn lowest_spot(
        &self,
        layer: &str,
        centre: impl Into<Place>,
        within: f32,
    ) -> Result<Option<[f32; 2]>> {
        Ok(self.lowest_spot_place(layer, centre, within)?.map(Place::xy))
    }

    /// As [`Self::highest_spot_place`], for the lowest.
    pub fn lowest_spot_place(
        &self,
        layer: &str,
        centre: impl Into<Place>,
        within: f32,
    ) -> Result<Option<Place>> {
        self.best_spot(layer, centre.into(), within, -1.0)
    }

    fn best_spot(
        &self,
        layer: &str,
        centre: Place,
        within: f32,
        sign: f32,
    ) -> Result<Option<Place>> {
        let disc = (centre.checked("centre")?, DISTANCE.check("within", within)?);
        let is_walkable = |spot: Vec3| {
            self.state.terrain().is_none_or(|terrain| terrain.snap_to_ground(spot).is_some())
        };
        let found = self.state.layers.maps[self.state.layers.index(layer)?].sampler().best_cell(
            disc,
            sign,
            is_walkable,
        );
        Ok(found.map(|(spot, _)| Place::from_vec3(spot)))
    }
}
