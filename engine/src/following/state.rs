//! Who follows whom.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::crowd::{Columns, GoalKind};
use throng_systems::math::Vec3;

use crate::AgentId;
use crate::navigation::{Navigation, request_path_if_needed};
use crate::world::World;

/// One agent's order to follow.
#[derive(Clone, Copy)]
pub(crate) struct Follow {
    pub(crate) target: AgentId,
    /// The widest gap between the two bodies, in metres.
    pub(crate) reach: f32,
    pub(crate) is_in_reach: bool,
}

/// An agent that is followed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Quarry {
    /// The goal of all followers that are not yet near, so that they share a flow field. It moves in steps.
    pub(super) anchor: Vec3,
    /// Where it was before. Followers may still ask for that, until each has had its review.
    pub(super) last_anchor: Vec3,
    /// The followers that were found to be near since its last review.
    pub(super) near: Vec<AgentId>,
    /// The tick at which a follower was last seen to.
    pub(super) last_wanted: u64,
}

impl Quarry {
    pub(super) fn at(anchor: Vec3, tick: u64) -> Self {
        Self { anchor, last_anchor: anchor, near: Vec::new(), last_wanted: tick }
    }
}

/// All orders to follow.
#[derive(Clone, Default)]
pub(crate) struct Following {
    /// By the slot of the follower's id. An entry counts only while the agent's goal is [`GoalKind::Followed`], so any
    /// other order ends it.
    pub(super) orders: Vec<Option<Follow>>,
    pub(crate) quarries: BTreeMap<AgentId, Quarry>,
}

impl Following {
    /// The order of `agent`, whose goal is of this kind.
    #[inline]
    pub(crate) fn order_of(&self, agent: AgentId, goal_kind: GoalKind) -> Option<Follow> {
        self.orders
            .get(agent.slot as usize)
            .copied()
            .flatten()
            .filter(|_| goal_kind == GoalKind::Followed)
    }

    /// Notes an `order`, and returns the anchor of its target; `None` if that is gone.
    pub(crate) fn record(&mut self, world: &World, agent: AgentId, order: Follow) -> Option<Vec3> {
        let slot = agent.slot as usize;
        self.orders.resize(self.orders.len().max(slot + 1), None);
        self.orders[slot] = Some(order);
        let (place, tick) =
            (world.slots.find(order.target).map(|at| world.position(at)), world.time.tick);
        let quarry = self
            .quarries
            .entry(order.target)
            .or_insert_with(|| Quarry::at(place.unwrap_or_default(), tick));
        quarry.last_wanted = tick;
        place.map(|_| quarry.anchor)
    }

    /// Has `agent` follow `target` at `pace`. If that is gone, the agent stops.
    pub(crate) fn begin(
        &mut self,
        world: &mut World,
        navigation: Option<&mut Navigation>,
        agent: AgentId,
        (target, reach): (AgentId, f32),
        pace: f32,
    ) {
        let Some((crowd, row)) = world.slots.find(agent).map(|at| at.indices()) else { return };
        let old = self
            .order_of(agent, world.crowds[crowd].table.view().goal_kinds[row])
            .filter(|old| old.target == target);
        let is_in_reach = old.is_some_and(|old| old.is_in_reach && old.reach <= reach);
        let anchor = self.record(world, agent, Follow { target, reach, is_in_reach });
        let columns = &mut world.crowds[crowd].table.columns();
        let Some(anchor) = anchor else { return columns.stop(row) };
        if old.is_none() {
            head_for(columns, row, anchor, navigation);
        }
        columns.orders[row].pace = pace;
    }

    /// Feeds the orders that count to `hasher`.
    pub(crate) fn hash(&self, world: &World, hasher: &mut impl Hasher) {
        for (target, Quarry { anchor, last_anchor, near, last_wanted }) in &self.quarries {
            (
                target,
                [anchor, last_anchor].map(|place| place.to_array().map(f32::to_bits)),
                near,
                last_wanted,
            )
                .hash(hasher);
        }
        self.all(world).for_each(|(agent, order)| {
            (agent, order.target, order.reach.to_bits(), order.is_in_reach).hash(hasher)
        });
    }

    /// Each follower with its order.
    pub(crate) fn all(&self, world: &World) -> impl Iterator<Item = (AgentId, Follow)> {
        let views =
            world.crowds.iter().map(|crowd| crowd.table.view()).filter(|_| !self.orders.is_empty());
        views
            .flat_map(|view| view.ids.iter().zip(view.goal_kinds))
            .filter_map(|(&agent, &kind)| Some((agent, self.order_of(agent, kind)?)))
    }
}

/// Sends a follower to `goal` at the pace that it has, if it has one.
pub(super) fn head_for(
    columns: &mut Columns<'_>,
    row: usize,
    goal: Vec3,
    navigation: Option<&mut Navigation>,
) {
    let pace = columns.orders[row].pace;
    columns.go(row, (goal, GoalKind::Followed), navigation.as_deref().map(Navigation::terrain));
    columns.orders[row].pace = if pace > 0.0 { pace } else { 1.0 };
    request_path_if_needed(columns, row, navigation);
}
