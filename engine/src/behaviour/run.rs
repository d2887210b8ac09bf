//! What the built-in leaves do, for a block of agents at a time.

use throng_systems::decide::{Column, Leaves, Verdict};
use throng_systems::math::{Random, Vec2, Vec3, set_bits};
use throng_systems::nav::Terrain;
use throng_systems::sense::InfluenceMap;

use super::leaf::{Leaf, Number, Point};
use crate::limits::COORDINATE;
use crate::map::{pick_place, reach_from};
use crate::state::purpose;
use crate::store::{Columns, Order, OrderKind};

/// What all trees read in one tick.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) terrain: Option<&'a Terrain>,
    pub(crate) layers: &'a [InfluenceMap],
    pub(crate) seed: u64,
    pub(crate) tick: u64,
    pub(crate) dt: f32,
}

/// One block of agents, as the leaves see it.
pub(super) struct Block<'a, 'rows> {
    pub(super) surroundings: &'a Surroundings<'a>,
    pub(super) leaves: &'a [Leaf],
    pub(super) layers: &'a [usize],
    /// Steps between two ticks of the tree.
    pub(super) period: u64,
    pub(super) columns: Columns<'rows>,
    pub(super) board: &'a mut [Column],
}

/// What a steering action makes of an agent's situation.
enum Course {
    Toward(Vec2),
    Done(bool),
}

/// A tick as two whole numbers, each of which a column holds exactly.
fn split_tick(tick: u64) -> (f32, f32) {
    ((tick >> 24) as f32, (tick & 0xFF_FFFF) as f32)
}

/// Asks `outcome` of each agent: success, failure, or `None` to keep running.
#[inline(always)]
fn each(agents: u64, mut outcome: impl FnMut(usize) -> Option<bool>) -> Verdict {
    let mut verdict = Verdict::default();
    for lane in set_bits(agents) {
        let outcome = outcome(lane);
        verdict.success |= u64::from(outcome == Some(true)) << lane;
        verdict.failure |= u64::from(outcome == Some(false)) << lane;
    }
    verdict
}

/// Does `act` for each agent, which then succeeds.
#[inline(always)]
fn succeed(agents: u64, act: impl FnMut(usize)) -> Verdict {
    set_bits(agents).for_each(act);
    Verdict { success: agents, failure: 0 }
}

impl<'a> Block<'a, '_> {
    #[inline(always)]
    fn number(&self, number: Number, lane: usize) -> f32 {
        match number {
            Number::Literal(value) => value,
            Number::Column(slot, limit) => limit.clamp(self.board[slot][lane]),
        }
    }

    /// `None` for a key that has not been written yet.
    #[inline(always)]
    fn point(&self, point: Point, lane: usize) -> Option<Vec2> {
        match point {
            Point::Literal(point) => Some(point),
            Point::Columns(slot) => {
                Some(Vec2::new(self.board[slot][lane], self.board[slot + 1][lane]))
                    .filter(|point| point.x.is_finite())
            }
        }
    }

    fn store_point(&mut self, slot: usize, lane: usize, point: Vec2) {
        (self.board[slot][lane], self.board[slot + 1][lane]) = point.into();
    }

    fn layer(&self, layer: usize) -> &'a InfluenceMap {
        &self.surroundings.layers[self.layers[layer]]
    }

    fn random(&self, leaf: u32, lane: usize) -> Random {
        let Surroundings { seed, tick, .. } = *self.surroundings;
        Random::keyed(
            seed,
            [purpose::LEAF, tick, u64::from(leaf), self.columns.ids[lane].to_bits()],
        )
    }

    /// Trees know no heights, so the goal has none.
    fn order(&mut self, lane: usize, kind: OrderKind, goal: Vec2, pace: f32) {
        self.columns.give(lane, kind, goal.extend(f32::NAN), pace);
    }

    fn pick_point(
        &self,
        leaf: u32,
        lane: usize,
        around: Option<Point>,
        within: f32,
    ) -> Option<Vec2> {
        let (place, radius) =
            (self.columns.view().start(lane), self.columns.physiques[lane].radius);
        let centre = around.map_or(Some(place.truncate()), |around| self.point(around, lane))?;
        let reachable = reach_from(self.surroundings.terrain, place, radius);
        let is_near = |to: &Vec3| to.truncate().distance_squared(centre) <= within * within;
        let [low, high, home] = [-within, within, 0.0].map(|by| (centre + by).extend(f32::NAN));
        let picked = pick_place(&mut self.random(leaf, lane), (low, high), home, |to| {
            Some(to).filter(is_near).and_then(&reachable)
        });
        picked.map(|place| place.truncate().map(|coordinate| COORDINATE.clamp(coordinate)))
    }

    /// Where a steering action leads. `running` says whether it has already given an order.
    fn course(&self, leaf: Leaf, lane: usize, running: bool) -> Course {
        let (position, order) = (self.columns.positions[lane], &self.columns.orders[lane]);
        if running && (order.kind != OrderKind::Steer || order.progress < Order::BLOCKED_BELOW) {
            return Course::Done(false);
        }
        // Further than the agent can get before it thinks again.
        let stride =
            self.columns.physiques[lane].max_speed * self.surroundings.dt * self.period as f32;
        let ahead = |direction: Vec2| Course::Toward(position + direction * (2.0 * stride + 1.0));
        match leaf {
            Leaf::Chase { reach, .. } => {
                let is_near = |point: Vec2| position.distance(point) <= self.number(reach, lane);
                match self.columns.percepts[lane].seen {
                    Some((_, quarry)) if is_near(quarry) => Course::Done(true),
                    Some((_, quarry)) => Course::Toward(quarry),
                    None if running && position.distance(order.aim) > stride => {
                        Course::Toward(order.aim)
                    }
                    None => Course::Done(false),
                }
            }
            Leaf::Flee { from, distance, .. } => match self.point(from, lane) {
                Some(from) if position.distance(from) >= self.number(distance, lane) => {
                    Course::Done(true)
                }
                Some(from) => ahead((position - from).normalize_or(Vec2::X)),
                None => Course::Done(false),
            },
            Leaf::FollowInfluence { layer, sign, .. } => match self.layer(layer).uphill(position) {
                Vec2::ZERO => Course::Done(true),
                uphill => ahead(uphill * sign),
            },
            _ => Course::Done(false),
        }
    }
}

impl Leaves for Block<'_, '_> {
    fn enter(&mut self, index: u32, agents: u64) -> Verdict {
        match self.leaves[index as usize] {
            Leaf::Constant(holds) => Verdict::of_condition(agents, if holds { agents } else { 0 }),
            Leaf::IsAbove { value, threshold } => {
                each(agents, |lane| Some(self.number(value, lane) > self.number(threshold, lane)))
            }
            Leaf::Chance { probability } => each(agents, |lane| {
                Some(self.random(index, lane).unit() < self.number(probability, lane))
            }),
            Leaf::CanSee { within, position } => each(agents, |lane| {
                let seen = self.columns.percepts[lane].seen.map(|(_, at)| at);
                let seen = seen.filter(|&at| {
                    self.columns.positions[lane].distance(at) <= self.number(within, lane)
                });
                if let Some((slot, at)) = position.zip(seen) {
                    self.store_point(slot, lane, at);
                }
                Some(seen.is_some())
            }),
            Leaf::Locate { position } => succeed(agents, |lane| {
                self.store_point(position, lane, self.columns.positions[lane])
            }),
            Leaf::PickPoint { around, within, point } => each(agents, |lane| {
                let picked = self.pick_point(index, lane, around, self.number(within, lane));
                Some(picked.map(|picked| self.store_point(point, lane, picked)).is_some())
            }),
            Leaf::NextHop { other, tactic, point } => each(agents, |lane| {
                let (own, known) = (
                    self.columns.positions[lane],
                    self.surroundings.terrain.zip(self.point(other, lane)),
                );
                let hop = known.and_then(|(terrain, other)| tactic.next_hop(terrain, own, other));
                Some(hop.map(|hop| self.store_point(point, lane, hop)).is_some())
            }),
            Leaf::Stamp { layer, amount } => {
                let layer = self.layer(layer);
                succeed(agents, |lane| {
                    layer.stamp(self.columns.positions[lane], self.number(amount, lane))
                })
            }
            Leaf::SampleInfluence { layer, value } => {
                let layer = self.layer(layer);
                succeed(agents, |lane| {
                    self.board[value][lane] = layer.sample(self.columns.positions[lane])
                })
            }
            Leaf::Sleep { msec, .. } => {
                each(agents, |lane| (self.number(msec, lane) == 0.0).then_some(true))
            }
            Leaf::MoveTo { goal, .. } => each(agents, |lane| {
                let (Some(goal), order) = (self.point(goal, lane), &self.columns.orders[lane])
                else {
                    return Some(false);
                };
                (order.kind == OrderKind::Arrived && self.columns.goals[lane] == goal)
                    .then_some(true)
            }),
            leaf @ (Leaf::Chase { .. } | Leaf::Flee { .. } | Leaf::FollowInfluence { .. }) => {
                each(agents, |lane| match self.course(leaf, lane, false) {
                    Course::Done(success) => Some(success),
                    Course::Toward(_) => None,
                })
            }
        }
    }

    fn start(&mut self, index: u32, agents: u64) {
        let leaf = self.leaves[index as usize];
        for lane in set_bits(agents) {
            match leaf {
                Leaf::Sleep { msec, wake_tick } => {
                    // Less a little, so that a whole number of steps does not round up to one more.
                    let steps = self.number(msec, lane) / 1000.0 / self.surroundings.dt - 1e-3;
                    let tick = self.surroundings.tick + steps.ceil() as u64;
                    self.store_point(wake_tick, lane, split_tick(tick).into());
                }
                Leaf::MoveTo { goal, pace } => {
                    if let Some(goal) = self.point(goal, lane) {
                        self.order(lane, OrderKind::Travel, goal, self.number(pace, lane));
                    }
                }
                Leaf::Chase { pace, .. }
                | Leaf::Flee { pace, .. }
                | Leaf::FollowInfluence { pace, .. } => {
                    if let Course::Toward(point) = self.course(leaf, lane, false) {
                        self.order(lane, OrderKind::Steer, point, self.number(pace, lane));
                    }
                }
                _ => {}
            }
        }
    }

    fn resume(&mut self, index: u32, agents: u64) -> Verdict {
        match self.leaves[index as usize] {
            Leaf::Sleep { wake_tick, .. } => {
                let (now, high, low) = (
                    split_tick(self.surroundings.tick),
                    &self.board[wake_tick],
                    &self.board[wake_tick + 1],
                );
                each(agents, |lane| (now >= (high[lane], low[lane])).then_some(true))
            }
            Leaf::MoveTo { .. } => each(agents, |lane| match self.columns.orders[lane].kind {
                OrderKind::Travel => None,
                OrderKind::Arrived => Some(true),
                OrderKind::Blocked => {
                    self.halt(index, 1 << lane);
                    Some(false)
                }
                OrderKind::Unreachable | OrderKind::Partial => {
                    // The tree moves on, so no change to the map must send the agent off again.
                    self.columns.orders[lane].pace = 0.0;
                    Some(false)
                }
                OrderKind::None | OrderKind::Steer => Some(false),
            }),
            leaf => each(agents, |lane| match self.course(leaf, lane, true) {
                Course::Toward(point) => {
                    (self.columns.goals[lane], self.columns.orders[lane].aim) = (point, point);
                    None
                }
                Course::Done(success) => {
                    self.halt(index, 1 << lane);
                    Some(success)
                }
            }),
        }
    }

    /// Stops the agents, unless something else has given them another kind of order since.
    fn halt(&mut self, index: u32, agents: u64) {
        for lane in set_bits(agents) {
            let order = &self.columns.orders[lane];
            let is_own = match self.leaves[index as usize] {
                Leaf::Sleep { .. } => false,
                Leaf::MoveTo { .. } => order.is_travelling(),
                _ => order.kind == OrderKind::Steer,
            };
            if is_own {
                self.order(lane, OrderKind::None, Vec2::ZERO, 0.0);
            }
        }
    }
}
