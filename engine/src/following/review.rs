//! Keeps followers' goals with their targets.
//!
//! A far follower heads for its target's anchor. A near one is given a place on a ring round the target.

use std::f32::consts::{PI, TAU};

use throng_systems::crowd::{Approach, Columns, FOLLOWER_TOLERANCE, GoalKind, OrderKind, Turns};
use throng_systems::decide::BLOCK;
use throng_systems::math::{Vec2, Vec3, direction};
use throng_systems::motion::surround::spread_bearings;
use throng_systems::nav::Terrain;

use super::state::{Follow, Following, Quarry, head_for};
use crate::AgentId;
use crate::core::{Time, Workers};
use crate::navigation::{Navigation, request_path_if_needed};
use crate::world::{Location, Slots, World};

const REVIEWS_PER_SECOND: f32 = 5.0;
/// A follower is near within so many metres beyond its reach.
const NEAR: f32 = 8.0;
/// The anchor catches up when the target is so many metres from it, or less if the target stands or a wall parts them.
const ANCHOR_STRAY: [f32; 2] = [4.0, 0.5];
/// A target stands if it is slower than this share of its follower's top speed. Only then is it surrounded.
const STANDING_SHARE: f32 = 0.3;
/// The seconds ahead of a moving target at which its followers aim.
const LEAD_SECONDS: f32 = 0.5;
/// Places on the ring are at least and at most so far apart, in the followers' radii.
const SPACING: [f32; 2] = [2.4, 12.0];
/// The most radians round the ring that a follower is sent at once, so that it walks round the target and not into it.
const MAX_ARC: f32 = 1.0;

/// A chain of followers that is longer than this counts as a ring.
const MAX_CHAIN: usize = 64;

/// An agent as the review sees it.
#[derive(Clone, Copy)]
struct Body {
    place: Vec3,
    velocity: Vec2,
    radius: f32,
    max_speed: f32,
}

/// A follower that is near its target, and has it in sight.
struct Near {
    at: Location,
    body: Body,
    /// The radius of its ring.
    ring: f32,
    distance: f32,
    bearing: f32,
    is_in_reach: bool,
}

struct Review<'a, 'b> {
    crowds: &'a mut [Columns<'b>],
    slots: &'a Slots,
    navigation: Option<&'a mut Navigation>,
    orders: &'a mut [Option<Follow>],
}

/// The `follow` stage. Each block of followers and each target has its turn five times a second.
pub(crate) fn review_followers(
    Workers { scheduler, arena, .. }: &mut Workers,
    world: &mut World,
    navigation: Option<&mut Navigation>,
    Following { orders, quarries }: &mut Following,
) {
    if quarries.is_empty() {
        return;
    }
    scheduler.serial("follow", || {
        arena.reset();
        let Time { tick, dt } = world.time;
        let period = Turns::new(REVIEWS_PER_SECOND, dt, 0).period;
        let crowds =
            arena.alloc_slice_fill_iter(world.crowds.iter_mut().map(|crowd| crowd.table.columns()));
        let mut review = Review { crowds, slots: &world.slots, navigation, orders };
        let mut last: Option<(AgentId, Option<Body>, &mut Quarry)> = None;
        for crowd in 0..review.crowds.len() {
            let rows = review.crowds[crowd].ids.len();
            for row in (BLOCK * (tick % period) as usize..rows)
                .step_by(BLOCK * period as usize)
                .flat_map(|first| first..rows.min(first + BLOCK))
            {
                if review.crowds[crowd].goal_kinds[row] != GoalKind::Followed {
                    continue;
                }
                let Some(order) = review
                    .orders
                    .get(review.crowds[crowd].ids[row].slot as usize)
                    .copied()
                    .flatten()
                else {
                    continue;
                };
                if last.as_ref().is_none_or(|last| last.0 != order.target) {
                    let target = review.slots.find(order.target).map(|at| review.body(at));
                    let place = target.map_or(Vec3::ZERO, |target| target.place);
                    last = Some((
                        order.target,
                        target,
                        quarries.entry(order.target).or_insert_with(|| Quarry::at(place, tick)),
                    ));
                }
                if let Some((_, target, quarry)) = &mut last {
                    quarry.last_wanted = tick;
                    review.see_to_follower((crowd, row), order, *target, quarry);
                }
            }
        }
        let mut near = bumpalo::collections::Vec::new_in(arena);
        // Rows move, so a follower can miss a turn. A second without any is long enough.
        quarries.retain(|&id, quarry| {
            if let Some(at) =
                review.slots.find(id).filter(|_| (tick + u64::from(id.slot)) % period == 0)
            {
                review.see_to_target((id, review.body(at)), quarry, &mut near);
                review.stand_ground(at, &near);
            }
            tick < quarry.last_wanted + 5 * period
        });
    });
}

impl Review<'_, '_> {
    fn terrain(&self) -> Option<&Terrain> {
        self.navigation.as_deref().map(Navigation::terrain)
    }

    fn body(&self, at: Location) -> Body {
        let (crowd, row) = at.indices();
        let view = self.crowds[crowd].view();
        Body {
            place: view.start(row),
            velocity: view.velocities[row],
            radius: view.bodies[row].radius,
            max_speed: view.bodies[row].max_speed,
        }
    }

    /// Whether a line touches ground that a follower must avoid.
    fn is_barred(&self, (crowd, row): (usize, usize), from: Vec3, to: Vec3) -> bool {
        self.navigation.as_deref().is_some_and(|navigation| {
            let profile = usize::from(self.crowds[crowd].routes[row].context.profile);
            navigation.terrain().meets_forbidden(from, to, &navigation.profiles[profile].areas)
        })
    }

    /// Whether the chain of targets that begins at `agent` ends in one that goes its own way.
    fn is_led(&self, agent: AgentId) -> bool {
        let target_of = |agent: &AgentId| {
            let (crowd, row) = self.slots.find(*agent)?.indices();
            let order = (*self.orders.get(agent.slot as usize)?)?;
            (self.crowds[crowd].goal_kinds[row] == GoalKind::Followed).then_some(order.target)
        };
        std::iter::successors(Some(agent), target_of).nth(MAX_CHAIN).is_none()
    }

    /// Sends a follower to `goal`, unless it is bound for somewhere within `tolerance` metres of that.
    fn send(&mut self, (crowd, row): (usize, usize), goal: Vec3, tolerance: f32) {
        let (old_goal, old_order) =
            (self.crowds[crowd].view().goal(row), self.crowds[crowd].orders[row]);
        if old_goal.distance_squared(goal) <= tolerance * tolerance {
            return;
        }
        // A path whose end moves in small steps is kept, and would so be drawn over such ground.
        let needs_search = self.is_barred((crowd, row), old_goal, goal);
        let columns = &mut self.crowds[crowd];
        head_for(columns, row, goal, self.navigation.as_deref_mut());
        if needs_search {
            columns.restart_travel(row);
            request_path_if_needed(columns, row, self.navigation.as_deref_mut());
        }
        // One that is cut off stands until it has a path. To set out each time would take it ever further astray.
        if matches!(old_order.kind, OrderKind::Unreachable | OrderKind::Partial) {
            columns.orders[row] = old_order;
        }
    }

    fn see_to_follower(
        &mut self,
        (crowd, row): (usize, usize),
        order: Follow,
        target: Option<Body>,
        quarry: &mut Quarry,
    ) {
        let columns = &mut self.crowds[crowd];
        let (Some(target), agent) = (target, columns.ids[row]) else { return columns.stop(row) };
        let near = NEAR + order.reach + target.radius + columns.bodies[row].radius;
        if columns.view().start(row).distance_squared(target.place) < near * near {
            return quarry.near.push(agent);
        }
        self.orders[agent.slot as usize] = Some(Follow { is_in_reach: false, ..order });
        self.send((crowd, row), quarry.anchor, 0.0);
    }

    fn see_to_target(
        &mut self,
        (id, target): (AgentId, Body),
        quarry: &mut Quarry,
        near: &mut bumpalo::collections::Vec<'_, Near>,
    ) {
        let is_clear = |terrain: Option<&Terrain>, from: Vec3, to: Vec3| {
            terrain.is_none_or(|terrain| terrain.is_clear(from, to, 0.0))
        };
        let stray = target.place.distance(quarry.anchor);
        let is_settled = || {
            target.velocity.length() < 0.1 || !is_clear(self.terrain(), target.place, quarry.anchor)
        };
        if stray > ANCHOR_STRAY[0] || stray > ANCHOR_STRAY[1] && is_settled() {
            let retired = std::mem::replace(&mut quarry.last_anchor, quarry.anchor);
            if let Some(Navigation { flow_fields, map, .. }) = self.navigation.as_deref_mut() {
                flow_fields.move_goal(map.terrain(), quarry.anchor, target.place);
                (retired != quarry.anchor).then(|| flow_fields.retire(retired));
            }
            quarry.anchor = target.place;
        }
        near.clear();
        quarry.near.sort_unstable();
        quarry.near.dedup();
        for (agent, at) in
            quarry.near.drain(..).filter_map(|agent| Some((agent, self.slots.find(agent)?)))
        {
            let ((crowd, row), body) = (at.indices(), self.body(at));
            let is_in_sight = is_clear(self.terrain(), body.place, target.place);
            let is_barred = is_in_sight && self.is_barred((crowd, row), body.place, target.place);
            let is_own = |order: &&mut Follow| {
                order.target == id && self.crowds[crowd].goal_kinds[row] == GoalKind::Followed
            };
            let Some(order) = self.orders[agent.slot as usize].as_mut().filter(is_own) else {
                continue;
            };
            let (offset, touching) = (body.place - target.place, body.radius + target.radius);
            // Bodies never quite touch, so the least reach is that of the tolerance.
            let reach = order.reach.max(2.0 * FOLLOWER_TOLERANCE * body.radius);
            order.is_in_reach = is_in_sight && offset.length() <= touching + reach;
            match (is_in_sight && !is_barred, order.is_in_reach) {
                (true, _) => {
                    let ring = touching
                        + (reach - 1.6 * FOLLOWER_TOLERANCE * body.radius).min(0.9 * reach);
                    near.push(Near {
                        at,
                        body,
                        ring,
                        distance: offset.length(),
                        bearing: libm::atan2f(offset.y, offset.x),
                        is_in_reach: order.is_in_reach,
                    })
                }
                (false, true) if !self.is_barred((crowd, row), body.place, body.place) => {
                    self.send((crowd, row), body.place, body.radius)
                }
                (false, _) => self.send((crowd, row), quarry.anchor, 0.0),
            }
        }
        // Agents in a ring who aimed ahead of each other would run off together.
        let velocity = if self.is_led(id) { target.velocity } else { Vec2::ZERO };
        self.place_round(Body { velocity, ..target }, near);
    }

    /// Keeps an idle target from making way for followers that close in. Their places would move with it, and they would
    /// drive it before them.
    fn stand_ground(&mut self, target: Location, near: &[Near]) {
        let is_pressed = near.iter().any(|own| {
            let (crowd, row) = own.at.indices();
            self.crowds[crowd].orders[row].is_travelling()
        });
        let (crowd, row) = target.indices();
        let order = &mut self.crowds[crowd].orders[row];
        if order.kind == OrderKind::None {
            order.approach = if is_pressed && !order.is_steered {
                Approach::Surrounded
            } else {
                Approach::Direct
            };
        }
    }

    /// Gives the nearest followers places that surround a standing target, and the rest the nearest point of their ring.
    fn place_round(&mut self, target: Body, near: &mut [Near]) {
        let speed = target.velocity.length();
        near.sort_by(|a, b| (a.distance - a.ring).total_cmp(&(b.distance - b.ring)));
        let mut free = TAU;
        let takes_place = |own: &&Near| {
            free -= SPACING[0] * own.body.radius / own.ring;
            free >= 0.0 && speed <= STANDING_SHARE * own.body.max_speed
        };
        let count = near.iter().take_while(takes_place).count();
        near[..count].sort_by(|a, b| a.bearing.total_cmp(&b.bearing));
        let mut places: smallvec::SmallVec<[f32; 64]> =
            near[..count].iter().map(|own| own.bearing).collect();
        spread_bearings(
            &mut places,
            near[..count]
                .iter()
                .map(|own| SPACING[1] * own.body.radius / own.ring)
                .fold(0.0, f32::max),
        );
        for (index, own) in near.iter().enumerate() {
            let arc = places
                .get(index)
                .map_or(0.0, |place| (place - own.bearing + PI).rem_euclid(TAU) - PI);
            // On its way round it keeps outside those who have their places. It never backs off to the ring.
            let ring = if arc.abs() > MAX_ARC {
                own.ring + 2.0 * own.body.radius
            } else {
                own.ring.min(own.distance.max(target.radius + 1.2 * own.body.radius))
            };
            let is_closing = own.distance > own.ring;
            let lead = if is_closing {
                target.velocity * LEAD_SECONDS
            } else {
                target.velocity * (0.5 * LEAD_SECONDS)
            };
            let spots =
                [(arc.clamp(-MAX_ARC, MAX_ARC), lead), (0.0, Vec2::ZERO)].map(|(arc, lead)| {
                    target.place + (direction(own.bearing + arc) * ring + lead).extend(0.0)
                });
            let has_room = |spot: Vec3| match self.terrain() {
                Some(terrain) => terrain.standing_place(spot, own.body.radius).filter(|&spot| {
                    terrain.is_clear(target.place, spot, 0.0)
                        && !self.is_barred(own.at.indices(), own.body.place, spot)
                }),
                None => Some(spot),
            };
            let tolerance = if index < count {
                FOLLOWER_TOLERANCE * 0.5 * own.body.radius
            } else {
                0.5 * own.body.radius + 0.2 * (own.distance - own.ring).max(0.0)
            };
            let (crowd, row) = own.at.indices();
            if self.crowds[crowd].goals[row].distance(spots[0].truncate()) > tolerance {
                let goal = spots.into_iter().find_map(has_room).unwrap_or(target.place);
                self.send((crowd, row), goal, tolerance);
            }
            // One that was jostled out of reach is still near enough to its place to rest.
            let columns = &mut self.crowds[crowd];
            let order = columns.orders[row];
            if index < count
                && !own.is_in_reach
                && order.kind == OrderKind::Arrived
                && order.approach != Approach::Settled
            {
                columns.restart_travel(row);
            }
        }
    }
}
