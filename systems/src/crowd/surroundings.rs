//! What an agent does about bodies that stand in its way for good: it goes round them, or it rests against them.
//!
//! Agents that stay at one goal, or at goals close together, form a *heap*. One that comes up against a heap that
//! covers its goal *settles* there, unless the heap has room nearer, and moves up when the way ahead opens.

use smallvec::SmallVec;

use super::{Approach, Columns, OrderKind};
use crate::math::lanes::dispatch;
use crate::math::{InstructionSet, Vec2, direction, set_bits};
use crate::motion::body_flags::{ARRIVED, DRIVES, HOLDS, RESTS, SETTLED};
use crate::motion::right_of_way::PRIORITY_SHIFT;
use crate::motion::{Blocker, BodyRecord, Detour};
use crate::nav::{Footing, Terrain};
use crate::spatial::{CollisionFilter, NeighbourGrid};

/// An agent that makes less than this share of its speed against standing bodies goes round them, or settles.
const HELD_UP_PROGRESS: f32 = 0.3;
/// The stalled seconds after which it gives up looking for room in its heap. That is before it would be blocked.
const SEARCH_SECONDS: f32 = 4.5;
/// How far one that searches looks for others who get through, in its radii.
const SIGHT_RADII: f32 = 60.0;
/// The reviews after which a search may be given up. A retry starts out overdue, and so lasts 5 s.
const SPENT_REVIEWS: u16 = Detour::OVERDUE + 25;
/// The reviews at which one that has given up searches again, 60 s later.
const RETRY_REVIEWS: u16 = SPENT_REVIEWS + 300;
/// One that has searched for too long gives up if it has room for less than this share of its speed.
const HEMMED_IN_SPEED: f32 = 0.15;
/// The credit that an agent earns in about 10 s of being kept off its spot. It then stays where it is, so that two
/// never fight over the way to their spots for ever.
const KEPT_OFF_CREDIT: f32 = 3.0;
/// The share of the ground that bodies cover in a heap that is full.
const FULL_COVER: f32 = 0.58;
/// The room that a vehicle needs to move up in a heap, in its radii.
const VEHICLE_BERTH: f32 = 3.0;

/// The bodies around the agents, as they were at the start of the step. The slices go by grid index.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// The grid of the neighbour lists.
    pub grid: &'a NeighbourGrid,
    /// The most metres that any agent is from its place in the grid.
    pub drift: f32,
    /// Which agents can collide.
    pub filter: CollisionFilter<'a>,
    /// All agents.
    pub bodies: &'a [BodyRecord],
    /// The aims of those that have arrived or settled.
    pub aims: &'a [Vec2],
    /// `None` on open ground.
    pub terrain: Option<&'a Terrain>,
}

/// One agent that looks around.
struct Looker {
    grid_index: usize,
    footing: Footing,
    radius: f32,
    /// The room that it needs to move up: its radius, or more for a body that cannot sidestep.
    berth: f32,
    /// Toward the next point of its path, of unit length.
    course: Vec2,
    /// Where its order leads in the end.
    aim: Vec2,
    /// Where it wants to stand, if it can settle short of that.
    spot: Option<Vec2>,
}

/// What it finds.
#[derive(Default)]
struct Findings {
    /// Those that it must go round, the nearest first.
    blockers: SmallVec<[Blocker; 16]>,
    /// Whether a member of its heap is among them.
    is_at_heap: bool,
    /// Whether it touches a member of its heap that is ahead of it.
    touches_heap: bool,
    /// Whether anybody at all is within a radius along its course.
    is_barred: bool,
    /// Whether one close by is nearer its spot, or it is nearly there. If not it never rests, or two side by side could
    /// each wait for the other.
    is_outdone: bool,
    /// Whether one of those that bar it has arrived too.
    is_taken: bool,
    /// Whether its course is barred by one ahead that is stuck where the looker would be too.
    is_behind_stuck: bool,
    /// Whether it is barred by such a one, or by one that will not make way.
    is_shut_in: bool,
}

/// Whether `body` will not make way for the `other`.
fn is_fixed(body: &BodyRecord, other: &BodyRecord) -> bool {
    body.flags & HOLDS != 0 || body.rank >> PRIORITY_SHIFT > other.rank >> PRIORITY_SHIFT
}

impl Surroundings<'_> {
    /// Updates the approach of an agent that has met standing bodies, has settled or is stuck. Whether a heap is full is
    /// costly to tell, and is asked only in a `review`.
    pub(super) fn approach(
        &self,
        columns: &mut Columns<'_>,
        (row, grid_index): (usize, usize),
        review: bool,
    ) -> Approach {
        let (order, headway, view) = (columns.orders[row], columns.headways[row], columns.view());
        let (place, radius) = (view.place(row), view.bodies[row].radius);
        let position = place.truncate();
        let next = view
            .routes
            .get(row)
            .map_or(order.aim, |route| route.target(position, radius, order.aim).0);
        let spot = match order.kind {
            OrderKind::None => None,
            OrderKind::Steer => view.destination(row).or(Some(order.aim)),
            _ => Some(order.aim),
        };
        let drives = self.bodies[grid_index].flags & DRIVES != 0;
        let footing = self.terrain.map_or(place.into(), |terrain| view.footing(row, terrain));
        let looker = Looker {
            grid_index,
            footing,
            radius,
            berth: if drives { VEHICLE_BERTH * radius } else { radius },
            course: (next - position).normalize_or_zero(),
            aim: order.aim,
            spot: spot.filter(|_| view.goal_kinds[row].is_destination()),
        };
        let found = self.look(&looker);
        let is_walled = |heading: Vec2| {
            self.terrain.is_some_and(|terrain| {
                let reach = 1.3 * terrain.clearance(radius).max(0.3 * radius);
                let height = if terrain.is_air() { place.z } else { f32::NAN };
                !terrain.is_clear(footing, (position + heading * reach).extend(height), 0.0)
            })
        };
        if order.approach == Approach::Settled {
            let stays = found.is_barred && found.is_outdone || is_walled(looker.course);
            return if stays { Approach::Settled } else { Approach::Direct };
        }

        let (detour, distance) = (&mut columns.detours[row], position.distance(order.aim));
        let barring = found.blockers.iter().find(|blocker| blocker.bars(looker.course, radius));
        let speed = columns.bodies[row].max_speed * order.pace;
        let is_hemmed_in = review && columns.velocities[row].length() < HEMMED_IN_SPEED * speed;
        // It takes the side on which others get through, and looks again every tenth review.
        let is_way_left =
            || Some(looker.course.perp_dot(self.last_passer(&looker, speed)? - position) > 0.0);
        let sees_a_way = || is_way_left().is_some();
        match order.approach {
            Approach::Stuck if found.is_shut_in && detour.reviews < RETRY_REVIEWS => {
                detour.reviews += 1;
                return Approach::Stuck;
            }
            Approach::Stuck => {
                detour.reviews = if sees_a_way() { 0 } else { Detour::OVERDUE };
                columns.headways[row].progress = 0.0;
                return Approach::Direct;
            }
            Approach::RoundBlockers if order.is_travelling() => {
                let is_spent = detour.reviews >= SPENT_REVIEWS
                    || found.is_behind_stuck && !detour.is_overdue();
                let gives_up =
                    found.is_shut_in && (detour.has_failed() || is_spent && is_hemmed_in);
                if (gives_up || review && detour.reviews == Detour::OVERDUE - 1) && sees_a_way() {
                    detour.reviews = 0;
                } else if gives_up {
                    detour.start_distance = distance;
                    detour.reviews = SPENT_REVIEWS;
                    return Approach::Stuck;
                } else if review
                    && detour.reviews % 10 == 9
                    && is_way_left() == Some(!detour.goes_left)
                {
                    (detour.goes_left, detour.turned) = (!detour.goes_left, 0.0);
                }
            }
            _ => {}
        }
        let is_held_up = headway.progress < HELD_UP_PROGRESS;
        let may_settle = found.touches_heap && found.is_barred && found.is_outdone && review;
        let has_tried = order.has_arrived()
            || order.approach.is_detour() && detour.has_failed()
            || detour.is_overdue()
            || headway.stalled > SEARCH_SECONDS;
        let is_kept_off = order.has_arrived() && found.is_taken && headway.credit > KEPT_OFF_CREDIT;
        if (may_settle && has_tried || is_kept_off) && (is_held_up || drives) {
            return Approach::Settled;
        }
        let before = *detour;
        let start = |goes_left: bool| before.next(looker.course, distance, radius, goes_left);
        let mut detours = order.approach.is_detour() && !found.blockers.is_empty();
        if let Some(spot) = looker.spot.filter(|_| found.is_at_heap || found.touches_heap) {
            let is_open = !found
                .blockers
                .iter()
                .any(|blocker| blocker.is_within(blocker.combined_radius, looker.course, distance));
            detours &= !(is_open && detour.has_served(distance));
            if review && !has_tried && (detours || !is_open) {
                let mass = self.lopsidedness(&looker, spot);
                if mass.is_none() && may_settle && (is_held_up || drives) {
                    return Approach::Settled;
                }
                if let Some(mass) = mass.filter(|_| !detours) {
                    *detour = start(mass.perp_dot(position - spot) < 0.0);
                }
                detours = mass.is_some();
            }
            detours &= !has_tried;
        } else if let Some(blocker) = barring.filter(|_| !detours && review && is_held_up) {
            let goes_left = is_way_left().unwrap_or(looker.course.perp_dot(blocker.offset) < 0.0);
            (*detour, detours) = (start(goes_left), true);
        } else if detour.has_failed() {
            detours = false;
        } else if barring.is_none() {
            detours &= !detour.has_served(distance);
        }
        if detours && !detour.has_failed() {
            detour.reviews = detour.reviews.saturating_add(review.into());
            detour.follow(radius, &found.blockers, is_walled);
        }
        match (detours, found.is_at_heap) {
            (true, true) => Approach::RoundHeap,
            (true, false) => Approach::RoundBlockers,
            (false, true) => Approach::AtHeap,
            (false, false) => Approach::Direct,
        }
    }

    fn look(&self, looker: &Looker) -> Findings {
        let Looker {
            footing: footing @ Footing { place, .. }, radius, berth, course, spot, ..
        } = *looker;
        let mut found = Findings::default();
        self.visit(looker, place.truncate(), (1.0 + Detour::REACH) * radius, |other, body| {
            let other_radius = body.signed_radius.abs();
            let blocker = Blocker {
                offset: body.position - place.truncate(),
                combined_radius: radius + other_radius,
            };
            let is_barring = blocker.is_within(
                0.95 * blocker.combined_radius + (berth - radius) * 0.3,
                course,
                berth,
            );
            let stands = body.flags & (RESTS | ARRIVED | SETTLED) != 0;
            let is_in_sight = |terrain: &Terrain| {
                let height =
                    if terrain.is_air() { self.filter.heights[other].height } else { f32::NAN };
                terrain.is_clear(footing, body.position.extend(height), 0.0)
            };
            if !(stands || is_barring) || !self.terrain.is_none_or(is_in_sight) {
                return;
            }
            found.is_barred |= is_barring;
            let is_nearer = |spot: Vec2| {
                body.position.distance_squared(spot) < place.truncate().distance_squared(spot)
            };
            found.is_outdone |= spot.is_none_or(|spot| {
                is_nearer(spot) || place.truncate().distance(spot) < 4.0 * berth
            });
            found.is_taken |= is_barring && body.flags & ARRIVED != 0;
            let is_fixed = is_fixed(body, &self.bodies[looker.grid_index]);
            let is_stuck =
                body.flags & (ARRIVED | SETTLED) == SETTLED && self.shares_fate(looker, other);
            if stands && blocker.bars(course, radius) {
                // Along the sum of their ways, so that of two only one is behind.
                let onward = (looker.aim - place.truncate()).normalize_or_zero()
                    + (self.aims[other] - body.position).normalize_or_zero();
                found.is_behind_stuck |= is_stuck && blocker.offset.dot(onward) > 0.0;
                found.is_shut_in |= is_fixed || found.is_behind_stuck;
            }
            let is_on_spot =
                spot.is_some_and(|spot| body.position.distance(spot) < blocker.combined_radius);
            // The further one stands from its aim, the larger its heap, and the more aims that covers.
            let covers = |spot: Vec2| {
                let aim = self.aims[other];
                aim.distance(spot)
                    < 0.4 * aim.distance(body.position) + 0.9 * blocker.combined_radius
            };
            let is_of_heap = stands
                && (is_fixed && is_on_spot
                    || body.flags & ARRIVED != 0 && spot.is_some_and(covers));
            let is_solid = is_of_heap && (is_on_spot || body.flags & SETTLED != 0);
            found.is_at_heap |= is_solid;
            found.touches_heap |= is_of_heap
                && blocker.offset.dot(course) > 0.0
                && blocker.offset.length() < blocker.combined_radius + berth - 0.6 * radius;
            found
                .blockers
                .extend((stands && (is_fixed || is_stuck) || is_solid).then_some(blocker));
        });
        // The order of the grid must not show in the result.
        let key = |blocker: &Blocker| {
            [blocker.offset.length() - blocker.combined_radius, blocker.offset.x, blocker.offset.y]
        };
        found.blockers.sort_unstable_by(|a, b| {
            key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        found
    }

    /// Whether the looker could do no better than the `other`, which is stuck: it is as wide, of the same priority
    /// and layers, and bound for about the same place.
    fn shares_fate(&self, looker: &Looker, other: usize) -> bool {
        let (own, body) = (&self.bodies[looker.grid_index], &self.bodies[other]);
        looker.radius >= body.signed_radius.abs()
            && own.rank >> PRIORITY_SHIFT == body.rank >> PRIORITY_SHIFT
            && self.filter.layers.get(looker.grid_index) == self.filter.layers.get(other)
            && self.aims[other].distance(looker.aim) < 0.7 * own.position.distance(looker.aim)
    }

    /// Where somebody beyond those who will not make way heads for the looker's aim at half of its `speed` or more: the
    /// last who got through. There is then a way, and the looker is only in the queue for it.
    fn last_passer(&self, looker: &Looker, speed: f32) -> Option<Vec2> {
        let (position, own) = (looker.footing.place.truncate(), &self.bodies[looker.grid_index]);
        let distance = position.distance(looker.aim);
        // The least distance from the aim of those in the way.
        let (mut line, mut movers) = (distance, SmallVec::<[_; 64]>::new());
        self.visit(looker, position, SIGHT_RADII * looker.radius, |_, body| {
            let way = looker.aim - body.position;
            if body.flags & RESTS != 0 && is_fixed(body, own) && way.length() > 0.3 * distance {
                line = line.min(way.length());
            } else if body.velocity.dot(way) > 0.5 * speed * way.length() {
                movers.push([way.length(), body.position.x, body.position.y]);
            }
        });
        let passers = movers.into_iter().filter(|&[left, ..]| left < line - 2.0 * looker.radius);
        passers.max_by_key(|passer| passer.map(f32::to_bits)).map(|[_, x, y]| Vec2::new(x, y))
    }

    /// The direction from `spot` in which the bodies lie that are nearer it than the looker is; `None` if they
    /// fill that ground.
    fn lopsidedness(&self, looker: &Looker, spot: Vec2) -> Option<Vec2> {
        const RAYS: u32 = 12;
        let distance = looker.footing.place.truncate().distance(spot);
        let inner = distance - 2.2 * looker.berth;
        if inner <= 0.0 {
            return None;
        }
        // Summed as whole numbers, so that the order does not matter.
        let (mut covered, mut moment) = (0_i64, [0_i64; 2]);
        self.visit(looker, spot, distance, |_, body| {
            let offset = (body.position - spot) / distance;
            if offset.length_squared() < 1.0 {
                let share = (body.signed_radius / distance).powi(2) * 1e9;
                covered += share as i64;
                (0..2).for_each(|axis| moment[axis] += (offset[axis] * share) as i64);
            }
        });
        let centre = spot.extend(looker.footing.place.z);
        let free = |ray: u32| {
            let end = centre
                + (direction(std::f32::consts::TAU * ray as f32 / RAYS as f32) * inner).extend(0.0);
            let hit = self.terrain.and_then(|terrain| terrain.raycast(centre, end));
            hit.map_or(inner, |hit| hit.point.truncate().distance(spot)) / distance
        };
        let room = (0..RAYS).map(|ray| free(ray).powi(2)).sum::<f32>() / RAYS as f32;
        (covered as f32 * 1e-9 < FULL_COVER * room)
            .then(|| Vec2::from(moment.map(|sum| sum as f32)))
    }

    /// Calls `visit` with each body that the looker can collide with whose edge is within `reach` of `centre`.
    fn visit(
        &self,
        looker: &Looker,
        centre: Vec2,
        reach: f32,
        mut visit: impl FnMut(usize, &BodyRecord),
    ) {
        let (low, high) =
            self.grid.with_slack(centre - reach - self.drift, centre + reach + self.drift);
        dispatch!(self.set, simd => self.grid.visit_box(simd, low, high, u32::MAX, |_, cluster, used| {
            for lane in set_bits(used & cluster.touching(simd, low, high)) {
                let other = cluster.grid_index[lane] as usize;
                let body = &self.bodies[other];
                if (body.position.distance(centre) < reach + body.signed_radius.abs())
                    & (other != looker.grid_index)
                    & self.filter.can_collide(looker.grid_index, other)
                {
                    visit(other, body);
                }
            }
        }));
    }
}
