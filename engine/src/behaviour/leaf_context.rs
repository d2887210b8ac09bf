//! The context in which a leaf is called for a block of agents.

use throng_systems::crowd::{Columns, CrowdConfig, OrderKind};
use throng_systems::decide::{BLOCK, Column, StatusMasks};
use throng_systems::math::{Random, Vec2, Vec3, distance_squared, set_bits};
use throng_systems::nav::Terrain;
use throng_systems::sense::{InfluenceMap, MemoryRecord};

use super::Inbox;
use super::bound_tree::BoundTree;
use super::compile::BoundLeaf;
use super::environment::Environment;
use super::ports::Binding;
use super::request::Request;
use crate::core::limits::COORDINATE;
use crate::core::{PackedValue, pack_number, pack_point, unpack_agent, unpack_point};
use crate::world::{ComponentRows, Location};
use crate::{AgentId, ValueKind};

/// The context of one call of one leaf. A lane is an agent's index in its block, and a set of
/// agents is a mask of lanes.
///
/// A leaf writes only its own agents' columns and blackboards, and may stamp influence layers. Any
/// other change goes into the outbox.
pub(super) struct LeafContext<'a> {
    pub(super) env: &'a Environment<'a>,
    pub(super) config: &'a CrowdConfig,
    pub(super) bound_tree: &'a BoundTree,
    pub(super) leaf: &'a BoundLeaf,
    /// The leaf's index among the leaves of its tree.
    pub(super) leaf_index: u32,
    pub(super) columns: Columns<'a>,
    pub(super) memory_records: &'a [MemoryRecord],
    /// The crowd's components, and the block's first row in them.
    pub(super) components: &'a mut dyn ComponentRows,
    pub(super) first_row: usize,
    pub(super) blackboard: &'a mut [Column],
    pub(super) inboxes: &'a [Inbox],
    /// For each inbox, the mask of the agents that have taken a message from it in this tick.
    pub(super) taken: &'a mut [u64],
    pub(super) draws: &'a mut [u32; BLOCK],
    /// Scratch columns for the leaf's script or policy.
    pub(super) registers: &'a mut [Column],
    pub(super) outbox: &'a mut Vec<Request>,
}

/// Calls `outcome` for each agent: `Some(true)` is success, `Some(false)` failure, and `None`
/// running.
#[inline(always)]
pub(super) fn each(agents: u64, mut outcome: impl FnMut(usize) -> Option<bool>) -> StatusMasks {
    let mut result = StatusMasks::default();
    for lane in set_bits(agents) {
        let outcome = outcome(lane);
        result.success |= u64::from(outcome == Some(true)) << lane;
        result.failure |= u64::from(outcome == Some(false)) << lane;
    }
    result
}

/// Calls `act` for each agent, and all of them succeed.
#[inline(always)]
pub(super) fn succeed(agents: u64, act: impl FnMut(usize)) -> StatusMasks {
    set_bits(agents).for_each(act);
    StatusMasks { success: agents, ..StatusMasks::default() }
}

/// Calls `act` for each agent. An agent succeeds if `act` returns `Some`, and fails otherwise.
#[inline(always)]
pub(super) fn attempt(agents: u64, mut act: impl FnMut(usize) -> Option<()>) -> StatusMasks {
    each(agents, |lane| Some(act(lane).is_some()))
}

impl<'a> LeafContext<'a> {
    /// The bindings of the leaf's first `N` ports, in the order of their declaration.
    #[inline(always)]
    pub(super) fn ports<const N: usize>(&self) -> [Binding; N] {
        std::array::from_fn(|index| self.leaf.ports[index])
    }

    #[inline(always)]
    pub(super) fn raw(&self, port: Binding, lane: usize) -> Option<PackedValue> {
        match port {
            Binding::Literal(raw, _) => Some(raw),
            Binding::Column(column, ValueKind::Number, limit) => {
                Some(pack_number(limit.clamp(self.blackboard[column][lane])))
            }
            Binding::Column(column, kind, _) => {
                Some(kind.gather(|part| self.blackboard[column + part][lane]))
            }
            Binding::Absent | Binding::Index(_) => None,
        }
    }

    /// The number in a port; `None` if the tree leaves the port out.
    #[inline(always)]
    pub(super) fn optional_number(&self, port: Binding, lane: usize) -> Option<f32> {
        self.raw(port, lane).map(|raw| raw[0])
    }

    #[inline(always)]
    pub(super) fn number(&self, port: Binding, lane: usize) -> f32 {
        self.optional_number(port, lane).unwrap_or(0.0)
    }

    /// The point in a port; `None` if the tree leaves the port out, or its key is not set.
    #[inline(always)]
    pub(super) fn point(&self, port: Binding, lane: usize) -> Option<Vec2> {
        self.place(port, lane).map(Vec3::truncate)
    }

    /// The same with its height, which is NaN if it has none or the map is flat.
    #[inline(always)]
    pub(super) fn place(&self, port: Binding, lane: usize) -> Option<Vec3> {
        self.raw(port, lane).and_then(unpack_point).map(|place| self.on_map(place))
    }

    /// `place`, without a height if the map is flat.
    #[inline(always)]
    pub(super) fn on_map(&self, place: Vec3) -> Vec3 {
        if self.env.terrain.is_some_and(Terrain::has_heights) {
            place
        } else {
            place.with_z(f32::NAN)
        }
    }

    /// Where the agent is, as [`Self::place`] would give it.
    #[inline(always)]
    pub(super) fn here(&self, lane: usize) -> Vec3 {
        self.on_map(self.columns.view().place(lane))
    }

    /// The place in a port, or where the agent is if the port is not given.
    #[inline(always)]
    pub(super) fn place_or_here(&self, port: Binding, lane: usize) -> Option<Vec3> {
        if matches!(port, Binding::Absent) { Some(self.here(lane)) } else { self.place(port, lane) }
    }

    /// `place`, on the floor that the agent would walk to if it has no height.
    #[inline(always)]
    pub(super) fn on_floor(&self, place: Vec3, lane: usize) -> Vec3 {
        let terrain = self.env.terrain.filter(|terrain| place.z.is_nan() && terrain.has_heights());
        terrain.map_or(place, |terrain| {
            terrain.with_height(
                place,
                self.columns.view().start(lane),
                self.columns.bodies[lane].radius,
            )
        })
    }

    /// The metres from the agent to `place`; seen from above if that has no height.
    #[inline(always)]
    pub(super) fn distance_to(&self, place: Vec3, lane: usize) -> f32 {
        distance_squared(self.columns.view().place(lane), place).sqrt()
    }

    pub(super) fn agent(&self, port: Binding, lane: usize) -> Option<AgentId> {
        self.raw(port, lane).and_then(unpack_agent)
    }

    /// The agent in a port if it lives, or the agent itself if the tree leaves the port out.
    pub(super) fn living_or_self(&self, port: Binding, lane: usize) -> Option<(AgentId, Location)> {
        let agent = if matches!(port, Binding::Absent) {
            self.columns.ids[lane]
        } else {
            self.agent(port, lane)?
        };
        Some((agent, self.env.slots.find(agent)?))
    }

    /// The mask of the team in a port, or of all teams if the tree leaves the port out.
    #[inline]
    pub(super) fn teams(&self, port: Binding, lane: usize) -> u32 {
        self.optional_number(port, lane).map_or(u32::MAX, |team| 1 << team as u32)
    }

    /// Writes to a port, if it is bound to a key.
    #[inline(always)]
    pub(super) fn store(&mut self, port: Binding, lane: usize, raw: PackedValue) {
        if let Binding::Column(column, kind, _) = port {
            (0..3)
                .filter(|&part| part < kind.width())
                .for_each(|part| self.blackboard[column + part][lane] = raw[part]);
        }
    }

    #[inline(always)]
    pub(super) fn store_number(&mut self, port: Binding, lane: usize, number: f32) {
        self.store(port, lane, pack_number(number));
    }

    #[inline(always)]
    pub(super) fn store_place(&mut self, port: Binding, lane: usize, place: Vec3) {
        self.store(port, lane, pack_point(self.on_map(place)));
    }

    /// Seconds between two ticks of the tree.
    pub(super) fn interval(&self) -> f32 {
        self.env.dt * self.config.thinking.period as f32 * self.env.stride as f32
    }

    /// The influence layer in a port. Prefetches the cells at the points in the port `at`.
    #[inline(always)]
    pub(super) fn prefetched_layer(
        &self,
        layer: Binding,
        at: Binding,
        agents: u64,
        is_stamped: bool,
    ) -> &'a InfluenceMap {
        let layer = self.layer(layer);
        let points = set_bits(agents).filter_map(|lane| self.place_or_here(at, lane));
        points.for_each(|point| layer.prefetch(point, is_stamped));
        layer
    }

    pub(super) fn layer(&self, port: Binding) -> &'a InfluenceMap {
        &self.env.layers[port.index()]
    }

    /// An agent's memory records: agents in sight, nearest first, and then the rest, newest first.
    #[inline]
    pub(super) fn memory(&self, lane: usize) -> &'a [MemoryRecord] {
        let size = self.config.memory_capacity();
        let count = self.columns.percepts.get(lane).map_or(0, |percept| percept.remembered.into());
        &self.memory_records[lane * size..][..count]
    }

    #[inline]
    pub(super) fn random(&mut self, lane: usize) -> Random {
        self.env.random(self.columns.ids[lane], &mut self.draws[lane])
    }

    /// Gives an agent an order.  The goal's height may be NaN.
    #[inline]
    pub(super) fn order(&mut self, lane: usize, kind: OrderKind, goal: Vec3, pace: f32) {
        self.columns.set_order(
            lane,
            kind,
            goal.truncate().map(|coordinate| COORDINATE.clamp(coordinate)).extend(goal.z),
            pace,
        );
    }

    pub(super) fn stop(&mut self, lane: usize) {
        self.order(lane, OrderKind::None, Vec2::ZERO.extend(f32::NAN), 0.0);
    }
}
