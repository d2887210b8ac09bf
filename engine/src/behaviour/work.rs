//! The context in which a leaf is called for a block of agents.

use std::any::Any;

use throng_systems::crowd::{Columns, CrowdConfig, GoalOccupancy, OrderKind, purpose};
use throng_systems::decide::{BLOCK, Column, StatusMasks};
use throng_systems::math::{InstructionSet, Random, Vec2, set_bits};
use throng_systems::nav::Terrain;
use throng_systems::sense::{InfluenceMap, MemoryRecord};

use super::Inbox;
use super::brain::Brain;
use super::compile::BoundLeaf;
use super::ports::Bound;
use super::request::Request;
use crate::core::limits::COORDINATE;
use crate::core::{Raw, Texts, unpack_agent};
use crate::groups::Units;
use crate::learning::Nearby;
use crate::messages::Bus;
use crate::navigation::CoverClaims;
use crate::objects::Objects;
use crate::world::Slots;
use crate::{AgentId, Map, ValueKind};

/// A read-only view of the simulation, which all trees and scripts share during one tick.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) terrain: Option<&'a Terrain>,
    pub(crate) layers: &'a [InfluenceMap],
    pub(crate) cover: &'a CoverClaims,
    pub(crate) objects: &'a Objects,
    pub(crate) units: &'a Units,
    pub(crate) bus: &'a Bus,
    pub(crate) texts: &'a Texts,
    pub(crate) map: Option<&'a Map>,
    pub(crate) occupancy: &'a GoalOccupancy,
    /// `None` between ticks, when leaves are only halted.
    pub(crate) nearby: Option<Nearby<'a>>,
    pub(crate) slots: &'a Slots,
    /// The simulation's Lua scripts. Only their own leaves downcast this, so trees do not depend on
    /// `lua`.
    pub(crate) scripts: &'a (dyn Any + Sync),
    pub(crate) seed: u64,
    pub(crate) tick: u64,
    pub(crate) dt: f32,
    /// These agents think once in this many turns: 1, or more for far agents.
    pub(crate) stride: u32,
}

impl Surroundings<'_> {
    /// The instruction set for SIMD code.
    #[inline]
    pub(super) fn set(&self) -> InstructionSet {
        self.nearby.map_or_else(InstructionSet::baseline, |nearby| nearby.set)
    }

    /// A new random stream for an agent. `draws` counts the agent's streams in this tick.
    #[inline]
    pub(super) fn random(&self, agent: AgentId, draws: &mut u32) -> Random {
        *draws += 1;
        Random::keyed(self.seed, [purpose::LEAF, self.tick, u64::from(*draws), agent.to_bits()])
    }
}

/// The context of one call of one leaf. A lane is an agent's index in its block, and a set of
/// agents is a mask of lanes.
///
/// A leaf writes only its own agents' columns and blackboards, and may stamp influence layers. Any
/// other change goes into the outbox.
pub(super) struct Work<'a> {
    pub(super) world: &'a Surroundings<'a>,
    pub(super) config: &'a CrowdConfig,
    pub(super) brain: &'a Brain,
    pub(super) leaf: &'a BoundLeaf,
    /// The leaf's index among the leaves of its tree.
    pub(super) number: u32,
    pub(super) columns: Columns<'a>,
    pub(super) recollections: &'a [MemoryRecord],
    pub(super) board: &'a mut [Column],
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

impl<'a> Work<'a> {
    /// The bindings of the leaf's first `N` ports, in the order of their declaration.
    #[inline(always)]
    pub(super) fn ports<const N: usize>(&self) -> [Bound; N] {
        std::array::from_fn(|index| self.leaf.ports[index])
    }

    #[inline(always)]
    pub(super) fn raw(&self, port: Bound, lane: usize) -> Option<Raw> {
        match port {
            Bound::Literal(raw, _) => Some(raw),
            Bound::Column(slot, ValueKind::Number, limit) => {
                Some([limit.clamp(self.board[slot][lane]), 0.0])
            }
            Bound::Column(slot, ..) => Some([self.board[slot][lane], self.board[slot + 1][lane]]),
            Bound::Absent | Bound::Index(_) => None,
        }
    }

    /// The number in a port; `None` if the tree leaves the port out.
    #[inline(always)]
    pub(super) fn given(&self, port: Bound, lane: usize) -> Option<f32> {
        self.raw(port, lane).map(|raw| raw[0])
    }

    #[inline(always)]
    pub(super) fn number(&self, port: Bound, lane: usize) -> f32 {
        self.given(port, lane).unwrap_or(0.0)
    }

    /// The point in a port; `None` if the tree leaves the port out, or its key is not set.
    #[inline(always)]
    pub(super) fn point(&self, port: Bound, lane: usize) -> Option<Vec2> {
        self.raw(port, lane).map(Vec2::from).filter(|point| point.is_finite())
    }

    /// The point in a port, or where the agent is if the port is not given.
    #[inline(always)]
    pub(super) fn point_or_here(&self, port: Bound, lane: usize) -> Option<Vec2> {
        if matches!(port, Bound::Absent) {
            Some(self.columns.positions[lane])
        } else {
            self.point(port, lane)
        }
    }

    pub(super) fn agent(&self, port: Bound, lane: usize) -> Option<AgentId> {
        self.raw(port, lane).and_then(unpack_agent)
    }

    /// The mask of the team in a port, or of all teams if the tree leaves the port out.
    #[inline]
    pub(super) fn teams(&self, port: Bound, lane: usize) -> u32 {
        self.given(port, lane).map_or(u32::MAX, |team| 1 << team as u32)
    }

    /// Writes to a port, if it is bound to a key. A number is the first element of `raw`.
    #[inline(always)]
    pub(super) fn store(&mut self, port: Bound, lane: usize, raw: impl Into<Raw>) {
        if let Bound::Column(slot, kind, _) = port {
            let raw = raw.into();
            self.board[slot + kind.width() - 1][lane] = raw[1];
            self.board[slot][lane] = raw[0];
        }
    }

    /// Seconds between two ticks of the tree.
    pub(super) fn interval(&self) -> f32 {
        self.world.dt * self.config.thinking.period as f32 * self.world.stride as f32
    }

    /// The influence layer in a port. Prefetches the cells at the points in the port `at`.
    #[inline(always)]
    pub(super) fn fetched_layer(
        &self,
        layer: Bound,
        at: Bound,
        agents: u64,
        is_stamped: bool,
    ) -> &'a InfluenceMap {
        let layer = self.layer(layer);
        let points = set_bits(agents).filter_map(|lane| self.point_or_here(at, lane));
        points.for_each(|point| layer.prefetch(point, is_stamped));
        layer
    }

    pub(super) fn layer(&self, port: Bound) -> &'a InfluenceMap {
        &self.world.layers[port.index()]
    }

    /// An agent's memory records: agents in sight, nearest first, and then the rest, newest first.
    #[inline]
    pub(super) fn memory(&self, lane: usize) -> &'a [MemoryRecord] {
        let size = self.config.memory_capacity();
        let count = self.columns.percepts.get(lane).map_or(0, |percept| percept.remembered.into());
        &self.recollections[lane * size..][..count]
    }

    #[inline]
    pub(super) fn random(&mut self, lane: usize) -> Random {
        self.world.random(self.columns.ids[lane], &mut self.draws[lane])
    }

    /// Gives an agent an order. A tree's points are 2D, so the goal has no height.
    #[inline]
    pub(super) fn order(&mut self, lane: usize, kind: OrderKind, goal: Vec2, pace: f32) {
        self.columns.set_order(
            lane,
            kind,
            goal.map(|coordinate| COORDINATE.clamp(coordinate)).extend(f32::NAN),
            pace,
        );
    }

    pub(super) fn stop(&mut self, lane: usize) {
        self.order(lane, OrderKind::None, Vec2::ZERO, 0.0);
    }
}
