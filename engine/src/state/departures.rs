//! Agents that wait to set out, and the choice of an exit.

use std::collections::{BTreeMap, BTreeSet};

use throng_systems::math::Vec3;
use throng_systems::nav::{Extent, Finish};

use super::zones::Doorway;
use super::{Navigation, State};
use crate::AgentId;
use crate::store::{Location, OrderKind};

/// Those with a start delay.
#[derive(Default, Hash)]
pub(crate) struct Departures {
    /// The tick, and the bits of the goal.
    waiting: BTreeMap<AgentId, (u64, Option<[u32; 3]>)>,
    by_tick: BTreeSet<(u64, AgentId)>,
}

impl Departures {
    pub(super) fn add(&mut self, agent: AgentId, tick: u64, goal: Option<Vec3>) {
        self.waiting.insert(agent, (tick, goal.map(bytemuck::cast)));
        self.by_tick.insert((tick, agent));
    }

    /// Returns the tick and the goal that `agent` was waiting for.
    pub(super) fn cancel(&mut self, agent: AgentId) -> Option<(u64, Option<Vec3>)> {
        let (tick, goal) = self.waiting.remove(&agent)?;
        self.by_tick.remove(&(tick, agent));
        Some((tick, goal.map(bytemuck::cast)))
    }

    pub(crate) fn next_due(&self, tick: u64) -> Option<AgentId> {
        self.by_tick.first().filter(|next| next.0 <= tick).map(|next| next.1)
    }
}

impl State {
    /// Sends off those whose wait is over.
    pub(crate) fn depart(&mut self) {
        while let Some(agent) = self.departures.next_due(self.tick) {
            let goal = self.departures.cancel(agent).and_then(|(_, goal)| goal);
            self.set_out(agent, goal);
        }
    }

    /// Sends an agent to `goal`, or without one to its nearest exit, if its crowd has any.
    pub(super) fn set_out(&mut self, agent: AgentId, goal: Option<Vec3>) {
        let Some(at) = self.slots.find(agent) else { return };
        // With no way to any exit it is bound for the first, and so reports that it is unreachable.
        let first = self.crowds[at.crowd.index()]
            .rules
            .exits
            .first()
            .map(|&exit| self.zones.exits[exit as usize].middle);
        if let Some(goal) = goal.or_else(|| self.nearest_exit(at)).or(first) {
            _ = self
                .change(agent, |columns, row, _| columns.give(row, OrderKind::Travel, goal, 1.0));
        }
    }

    /// Gives another exit to an agent that is cut off from the one that it was bound for. Tells whether.
    pub(crate) fn seek_other_exit(&mut self, agent: AgentId) -> bool {
        let Some(at) = self.slots.find(agent) else { return false };
        let crowd = &self.crowds[at.crowd.index()];
        let old = self.zones.exit_at(crowd.table.view().goal(at.row as usize), &crowd.rules.exits);
        let new = old.and_then(|_| self.nearest_exit(at));
        let differs = new.is_some_and(|goal| {
            self.zones.exit_at(goal, &self.crowds[at.crowd.index()].rules.exits) != old
        });
        if differs {
            self.set_out(agent, new);
        }
        differs
    }

    /// The place to make for in the exit to which an agent's path is shortest.
    fn nearest_exit(&mut self, Location { crowd, row }: Location) -> Option<Vec3> {
        let (crowd, row) = (&self.crowds[crowd.index()], row as usize);
        let (view, rules) = (crowd.table.view(), &crowd.rules);
        let (start, radius) = (view.start(row), view.physiques[row].radius);
        let exits = rules.exits.iter().map(|&exit| &self.zones.exits[exit as usize]);
        // In a wide exit each takes the part that is nearest, well inside.
        let near_side = |exit: &Doorway, from: Vec3| {
            let ((low, high), middle) = (exit.ground.region.bounds(), exit.middle.truncate());
            let inset = radius + rules.arrival_radius;
            let place = from
                .truncate()
                .clamp((low + inset).min(middle), (high - inset).max(middle))
                .extend(exit.middle.z);
            let is_sound = |navigation: &Navigation| {
                navigation.map.terrain().is_clear(exit.middle, place, radius)
                    && navigation.map.terrain().has_room(place, radius)
            };
            if exit.ground.holds(place) && self.navigation.as_ref().is_none_or(is_sound) {
                place
            } else {
                exit.middle
            }
        };
        let bound = |exit: &Doorway| {
            start.truncate().distance(
                start
                    .truncate()
                    .clamp(exit.ground.region.bounds().0, exit.ground.region.bounds().1),
            )
        };
        let mut untried: Vec<_> = exits.map(|exit| (bound(exit), exit)).collect();
        let mut best: Option<(f32, Vec3)> = None;
        // No path is shorter than the straight line, so most exits need no search.
        while let Some(next) =
            (0..untried.len()).min_by(|&a, &b| untried[a].0.total_cmp(&untried[b].0))
        {
            let (least, exit) = untried.swap_remove(next);
            if best.is_some_and(|(length, _)| length <= least) {
                break;
            }
            let (mut length, mut last_turn) = (0.0, start);
            if let Some(navigation) = &self.navigation {
                let profile = &navigation.profiles[usize::from(view.routes[row].terms.profile)];
                let query = profile.query(
                    [start, near_side(exit, start)],
                    radius,
                    Finish::Walkable { corner_spread: 0.0, lane: 0.0 },
                );
                if !self.finder.find(navigation.map.terrain(), &query)
                    || self.finder.extent() == Extent::Partial
                {
                    continue;
                }
                for turn in self.finder.path().split_last().map_or(&[][..], |(_, turns)| turns) {
                    (length, last_turn) = (length + last_turn.distance(turn.point), turn.point);
                }
            }
            let goal = near_side(exit, last_turn);
            length += last_turn.distance(goal);
            if best.is_none_or(|(shortest, _)| length < shortest) {
                best = Some((length, goal));
            }
        }
        best.map(|(_, goal)| goal)
    }
}
