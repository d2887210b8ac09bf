//! Agents that wait to set out, and the choice of an exit.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav::{Extent, Finish, Terrain};

use super::State;
use super::zones::Doorway;
use crate::AgentId;
use crate::store::{Errand, Location, OrderKind};

/// The most who choose an exit in one tick, and one more for every so many agents. The rest wait their turn.
const LEAST_CHOICES: usize = 2000;
const AGENTS_PER_CHOICE: usize = 50;

/// Those with a start delay, or an exit to choose.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Departures {
    /// The tick, and the bits of the goal.
    waiting: BTreeMap<AgentId, (u64, Option<[u32; 3]>)>,
    by_tick: BTreeSet<(u64, AgentId)>,
}

impl Departures {
    pub(super) fn add(&mut self, agent: AgentId, tick: u64, goal: Option<Vec3>) {
        self.cancel(agent);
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
        let mut choices = LEAST_CHOICES + self.slots.living() / AGENTS_PER_CHOICE;
        while let Some(agent) = self.departures.next_due(self.tick).filter(|_| choices > 0) {
            let goal = self.departures.cancel(agent).and_then(|(_, goal)| goal);
            choices -= usize::from(goal.is_none());
            self.set_out(agent, goal);
        }
    }

    /// Has all who are bound for an exit choose anew, since the map has changed.
    pub(super) fn review_exits(&mut self) {
        for view in self
            .crowds
            .iter()
            .filter(|crowd| crowd.rules.exits.len() > 1)
            .map(|crowd| crowd.table.view())
        {
            for (&agent, _) in view
                .ids
                .iter()
                .zip(view.struggles)
                .filter(|(_, struggle)| struggle.errand == Errand::Exit)
            {
                if !self.departures.waiting.contains_key(&agent) {
                    self.departures.add(agent, self.tick, None);
                }
            }
        }
    }

    /// Sends an agent to `goal`, or without one to its nearest exit, if its crowd has any.
    pub(super) fn set_out(&mut self, agent: AgentId, goal: Option<Vec3>) {
        let Some(at) = self.slots.find(agent) else { return };
        let crowd = &self.crowds[at.crowd.index()];
        if let Some(goal) = goal {
            return self.send_off(agent, goal, Errand::Goal);
        }
        if crowd.table.view().struggles[at.row as usize].errand == Errand::Exit {
            _ = self.choose_exit_again(agent);
        } else if let Some(first) =
            crowd.rules.exits.first().map(|&exit| &self.zones.exits[exit as usize])
        {
            // With no way to any exit it is bound for the first, and so reports that it is unreachable.
            let first = first.spots[0].extend(first.height);
            let goal = self.nearest_exit(at).unwrap_or(first);
            self.send_off(agent, goal, Errand::Exit);
        }
    }

    fn send_off(&mut self, agent: AgentId, goal: Vec3, errand: Errand) {
        _ = self.change(agent, |columns, row, _| {
            columns.give(row, OrderKind::Travel, goal, 1.0);
            columns.struggles[row].errand = errand;
        });
    }

    /// Sends one that is bound for an exit to a place that is now better, and tells whether there is one.
    pub(crate) fn choose_exit_again(&mut self, agent: AgentId) -> bool {
        let Some(at) = self.slots.find(agent) else { return false };
        let (view, row) = (self.crowds[at.crowd.index()].table.view(), at.row as usize);
        let (old, radius, is_bound) = (
            view.goals[row],
            view.physiques[row].radius,
            view.struggles[row].errand == Errand::Exit,
        );
        let new = is_bound
            .then(|| self.nearest_exit(at))
            .flatten()
            .filter(|goal| goal.truncate().distance(old) > radius);
        new.map(|goal| self.send_off(agent, goal, Errand::Exit)).is_some()
    }

    /// The place to make for in the exit to which an agent's path is shortest.
    fn nearest_exit(&mut self, Location { crowd, row }: Location) -> Option<Vec3> {
        let (crowd, row) = (&self.crowds[crowd.index()], row as usize);
        let (view, terrain) = (
            crowd.table.view(),
            self.navigation.as_ref().map(|navigation| navigation.map.terrain()),
        );
        let (start, radius) = (view.start(row), view.physiques[row].radius);
        let bound = |exit: &Doorway| {
            let (low, high) = exit.ground.region.bounds();
            start.truncate().distance(start.truncate().clamp(low, high))
        };
        let mut untried: Vec<_> = crowd
            .rules
            .exits
            .iter()
            .map(|&exit| &self.zones.exits[exit as usize])
            .map(|exit| (bound(exit), exit))
            .collect();
        let mut best: Option<(f32, Vec3)> = None;
        // No path is shorter than the straight line, so most exits need no search.
        while let Some(next) =
            (0..untried.len()).min_by(|&a, &b| untried[a].0.total_cmp(&untried[b].0))
        {
            let (least, exit) = untried.swap_remove(next);
            if best.is_some_and(|(length, _)| length <= least) {
                break;
            }
            let Some(mut goal) = near_side(exit, terrain, start, radius) else { continue };
            let (mut length, mut last_turn) = (0.0, start);
            if let Some(navigation) = &self.navigation {
                let (terrain, profile) = (
                    navigation.map.terrain(),
                    &navigation.profiles[usize::from(view.routes[row].terms.profile)],
                );
                let query = profile.query(
                    [start, goal],
                    radius,
                    Finish::Walkable { corner_spread: 0.0, lane: 0.0 },
                );
                if !self.finder.find(terrain, &query) || self.finder.extent() == Extent::Partial {
                    continue;
                }
                // A wide exit may be nearer from one of the turns.
                for turn in self.finder.path().split_last().map_or(&[][..], |(_, turns)| turns) {
                    (length, last_turn) = (length + last_turn.distance(turn.point), turn.point);
                    if let Some(near) = near_side(exit, Some(terrain), turn.point, radius)
                        .filter(|&near| terrain.is_clear(turn.point, near, 0.0))
                    {
                        goal = near;
                        break;
                    }
                }
            }
            length += last_turn.distance(goal);
            if best.is_none_or(|(shortest, _)| length < shortest) {
                best = Some((length, goal));
            }
        }
        best.map(|(_, goal)| goal)
    }
}

/// The place in `exit` for a body of `radius` to make for: a little past the nearest point that it can get to.
fn near_side(exit: &Doorway, terrain: Option<&Terrain>, from: Vec3, radius: f32) -> Option<Vec3> {
    let (point, [rim, past]) = (from.truncate(), exit.way_in(from.truncate(), radius));
    let Some(terrain) = terrain else { return Some(past.extend(0.0)) };
    let standing = |point: Vec2| {
        let place = terrain
            .standing_spot(terrain.with_height(point.extend(exit.height), from, radius), radius)?;
        Some(place).filter(|&place| {
            exit.takes(place, Vec2::ZERO, radius) && terrain.connects(from, place, radius)
        })
    };
    [past, rim.lerp(past, 0.1), rim].into_iter().find_map(standing).or_else(|| {
        let island = terrain.island(from, radius);
        let is_joined = |spot: &Vec2| {
            terrain.has_heights() || terrain.island(spot.extend(0.0), radius) == island
        };
        let mut spots: Vec<Vec2> = exit.spots.iter().copied().filter(is_joined).collect();
        spots.sort_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        spots.into_iter().find_map(standing)
    })
}
