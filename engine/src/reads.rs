//! Reading a simulation: one agent at a time, or all at once.

use throng_systems::math::Vec3;
use throng_systems::nav::{Extent, Request};

use crate::store::{Footing, OrderKind, View};
use crate::{
    AgentId, CrowdId, ExitId, GaugeId, GroupId, LinkId, Map, ObstacleId, Reading, Result,
    Simulation,
};

/// How an agent stands with its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It has none.
    Idle,
    /// It waits for a path. It heads straight for its goal meanwhile, unless that was unreachable.
    Pending,
    /// It is on its way.
    Moving,
    /// It has reached its goal.
    Arrived,
    /// No path leads to its goal, and it goes or has gone as near as it can.
    Partial,
    /// No path leads to its goal, and it stands.
    Unreachable,
    /// It has made no headway for some seconds, and keeps trying.
    Blocked,
}

/// One agent as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AgentState {
    /// The crowd that it belongs to.
    pub crowd: CrowdId,
    /// That of its crowd.
    pub team: u32,
    /// Metres.
    pub position: [f32; 2],
    /// Its z: that of its feet on a level, that of its centre in the air, and 0 on the flat.
    pub height: f32,
    /// The link that it is on.
    pub link: Option<LinkId>,
    /// Over the last step, in metres per second.
    pub velocity: [f32; 2],
    /// The way that it faces, of unit length; see [`Simulation::read_facings`].
    pub facing: [f32; 2],
    /// Metres.
    pub radius: f32,
    /// Its top speed; 0 if it holds its ground.
    pub speed: f32,
    /// How it stands with its order.
    pub status: Status,
    /// `None` while it is idle.
    pub goal: Option<[f32; 2]>,
    /// The nearest agent in sight when it last looked, which may have left since.
    pub sees: Option<AgentId>,
    /// The group that it leads or follows in.
    pub group: Option<GroupId>,
}

pub(crate) fn status(view: &View<'_>, row: usize) -> Status {
    let route = view.routes.get(row).map(|route| (route.extent, route.request));
    match view.orders[row].kind {
        OrderKind::None => Status::Idle,
        OrderKind::Travel | OrderKind::Unreachable
            if matches!(route, Some((None, Request::Wanted | Request::Pending))) =>
        {
            Status::Pending
        }
        OrderKind::Travel if matches!(route, Some((Some(Extent::Partial), _))) => Status::Partial,
        OrderKind::Partial => Status::Partial,
        OrderKind::Travel | OrderKind::Steer => Status::Moving,
        OrderKind::Blocked => Status::Blocked,
        OrderKind::Arrived => Status::Arrived,
        OrderKind::Unreachable => Status::Unreachable,
    }
}

impl Simulation {
    /// Seconds per step.
    pub fn dt(&self) -> f32 {
        self.state.avoidance.dt
    }

    /// Steps taken.
    pub fn tick(&self) -> u64 {
        self.state.tick
    }

    /// The map with its obstacles as they are now, unless the ground is open.
    pub fn map(&self) -> Option<&Map> {
        self.state.map()
    }

    /// The obstacle that has `name`.
    pub fn obstacle_named(&self, name: &str) -> Result<ObstacleId> {
        self.state.obstacle_named(name)
    }

    /// Whether an obstacle is open.
    pub fn is_open(&self, obstacle: ObstacleId) -> Result<bool> {
        self.state.is_open(obstacle)
    }

    /// Whether the [layers](crate::Crowd::avoidance_layer) of two crowds have their agents avoid each other.
    #[doc(hidden)]
    pub fn avoid_each_other(&self, a: CrowdId, b: CrowdId) -> Result<bool> {
        Ok(self
            .state
            .crowd(a)?
            .rules
            .conduct
            .layers
            .meets(self.state.crowd(b)?.rules.conduct.layers))
    }

    /// Each exit and its name, in the order in which they were added.
    pub fn exits(&self) -> impl Iterator<Item = (ExitId, &str)> {
        (0..).map(ExitId).zip(self.state.zones.exits.iter().map(|exit| exit.ground.name.as_str()))
    }

    /// What each gauge has measured, in the order in which they were added.
    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        self.state
            .zones
            .gauges
            .iter()
            .zip(0..)
            .map(|(gauge, number)| gauge.reading(GaugeId(number)))
    }

    /// Fills `members` with a group's leader and then its followers, whose order changes with their slots.
    pub fn read_group(&self, group: GroupId, members: &mut Vec<AgentId>) -> Result<()> {
        self.state.groups.members(group).map(|own| own.clone_into(members))
    }

    /// The number of living agents.
    pub fn agent_count(&self) -> usize {
        self.state.slots.living()
    }

    /// Whether `agent` is alive.
    pub fn contains(&self, agent: AgentId) -> bool {
        self.state.slots.find(agent).is_some()
    }

    /// A hash of all that changes as the simulation runs. It is equal for equal inputs on any
    /// threads, schedule and instruction set, but may differ between versions of Throng. Settings, the map,
    /// trees and scripts are not in it, and show only in what they do.
    pub fn state_hash(&self) -> u64 {
        self.state.hash()
    }

    /// Every crowd, in the order in which they were added; after a load, those of the save.
    pub fn crowds(&self) -> impl Iterator<Item = CrowdId> + use<> {
        (0..self.state.crowds.len() as u32).map(CrowdId)
    }

    /// The living agents of a crowd.
    pub fn agents_of(&self, crowd: CrowdId) -> Result<impl Iterator<Item = AgentId>> {
        Ok(self.state.crowd(crowd)?.table.view().ids.iter().copied())
    }

    /// One agent. For many, the `read_` methods are far faster.
    pub fn agent(&self, agent: AgentId) -> Result<AgentState> {
        let location = self.state.slots.locate(agent)?;
        let (view, row) =
            (self.state.crowds[location.crowd.index()].table.view(), location.row as usize);
        let status = status(&view, row);
        Ok(AgentState {
            crowd: location.crowd,
            team: self.state.crowds[location.crowd.index()].rules.team_bit.trailing_zeros(),
            group: self.state.groups.of(agent),
            position: view.positions[row].into(),
            height: view.place(row).z,
            link: Footing::crossing_at(view.footings, row).map(|on| LinkId(on.link)),
            velocity: view.velocities[row].into(),
            facing: view.facing(row).into(),
            radius: view.physiques[row].radius,
            speed: view.physiques[row].max_speed,
            status,
            goal: (status != Status::Idle).then(|| view.goals[row].into()),
            sees: view.percepts.get(row).and_then(|percept| percept.seen).map(|(seen, _)| seen),
        })
    }

    /// Fills `waypoints` with the rest of an agent's path. Without a map, or until the path has
    /// been found, there are none. One that follows a flow field knows only the next stretch.
    pub fn read_path(&self, agent: AgentId, waypoints: &mut Vec<[f32; 2]>) -> Result<()> {
        self.read_route(agent, waypoints, |point| point.truncate().into())
    }

    /// Fills `heights` with the z of each of those waypoints.
    pub fn read_path_heights(&self, agent: AgentId, heights: &mut Vec<f32>) -> Result<()> {
        self.read_route(agent, heights, |point| point.z)
    }

    fn read_route<T>(
        &self,
        agent: AgentId,
        out: &mut Vec<T>,
        part: impl Fn(Vec3) -> T,
    ) -> Result<()> {
        let location = self.state.slots.locate(agent)?;
        out.clear();
        if let Some(navigation) = &self.state.navigation {
            let route = &self.state.crowds[location.crowd.index()].table.view().routes
                [location.row as usize];
            out.extend(route.remaining(&navigation.waypoints).map(|waypoint| part(waypoint.point)));
        }
        Ok(())
    }

    /// Fills `ids` with every living agent, crowd after crowd. All the bulk reads share this
    /// order, which holds until an agent is spawned, is despawned or leaves.
    pub fn read_ids(&self, ids: &mut Vec<AgentId>) {
        self.read(ids, |_, view| view.ids.iter().copied());
    }

    /// Fills `crowds` with each agent's crowd.
    pub fn read_crowds(&self, crowds: &mut Vec<CrowdId>) {
        self.read(crowds, |crowd, view| std::iter::repeat_n(crowd, view.ids.len()));
    }

    /// Fills `positions` with each agent's position.
    pub fn read_positions(&self, positions: &mut Vec<[f32; 2]>) {
        self.read(positions, |_, view| view.positions.iter().map(|position| position.to_array()));
    }

    /// Fills `heights` with each agent's z.
    pub fn read_heights(&self, heights: &mut Vec<f32>) {
        self.read_earlier_heights(0.0, heights);
    }

    pub(crate) fn read_earlier_heights(&self, seconds_ago: f32, heights: &mut Vec<f32>) {
        self.read(heights, |_, view| {
            let height = move |row| {
                view.footings
                    .get(row)
                    .map_or(0.0, |on: &Footing| on.height - on.climb * seconds_ago)
            };
            (0..view.ids.len()).map(height)
        });
    }

    /// Fills `velocities` with each agent's velocity over the last step.
    pub fn read_velocities(&self, velocities: &mut Vec<[f32; 2]>) {
        self.read(velocities, |_, view| view.velocities.iter().map(|velocity| velocity.to_array()));
    }

    /// Fills `facings` with the way that each agent faces, of unit length: the way that it moves, unless
    /// it aligns or backs up. At rest it keeps that if its crowd has steering, limits or eyes, and
    /// otherwise faces along x.
    pub fn read_facings(&self, facings: &mut Vec<[f32; 2]>) {
        self.read(facings, |_, view| (0..view.ids.len()).map(move |row| view.facing(row).into()));
    }

    /// Fills `radii` with each agent's radius.
    pub fn read_radii(&self, radii: &mut Vec<f32>) {
        self.read(radii, |_, view| view.physiques.iter().map(|physique| physique.radius));
    }

    /// Fills `statuses` with how each agent stands with its order.
    pub fn read_statuses(&self, statuses: &mut Vec<Status>) {
        self.read(statuses, |_, view| (0..view.ids.len()).map(move |row| status(&view, row)));
    }

    /// Agents move in a straight line within a step, so no earlier position need be stored.
    pub(crate) fn read_earlier_positions(&self, seconds_ago: f32, positions: &mut Vec<[f32; 2]>) {
        self.read(positions, |_, view| {
            let motions = view.positions.iter().zip(view.velocities);
            motions
                .map(move |(&position, &velocity)| (position - velocity * seconds_ago).to_array())
        });
    }

    fn read<'a, T, I: Iterator<Item = T>>(
        &'a self,
        out: &mut Vec<T>,
        column: impl Fn(CrowdId, View<'a>) -> I,
    ) {
        out.clear();
        for (crowd, index) in self.state.crowds.iter().zip(0..) {
            out.extend(column(CrowdId(index), crowd.table.view()));
        }
    }
}
