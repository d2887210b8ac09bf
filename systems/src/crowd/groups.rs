//! Updating a group: its heading, its clearance, its slots, and each member's order.

use super::{AgentId, GoalKind, Order, OrderKind, View};
use crate::math::{Vec2, Vec3};
use crate::motion::formation::{
    Clearance, FormationLayout, FormationShape, Trail, TrailPoint, min_clearance,
};
use crate::nav::{Terrain, WaypointPool};
use crate::spatial::WallSubset;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The fraction of its slowest member's speed at which a group moves, so that stragglers can catch up.
const GROUP_PACE: f32 = 0.8;
/// The fraction of the distance to its slot that a follower makes up in a second.
const SLOT_GAIN: f32 = 1.5;
/// The speed from which a leader without a path counts as moving, in m/s.
const MOVING_SPEED: f32 = 0.1;
/// The most points ahead at which clearance is measured.
const MAX_CLEARANCE_SAMPLES: f32 = 32.0;
/// A group breaks ranks this many metres before a link, where each member queues for itself.
const LINK_DISTANCE: f32 = 20.0;
/// The most points of a trail.
const MAX_TRAIL_POINTS: f32 = 512.0;

/// A leader and its followers.
#[derive(Clone)]
pub struct Group {
    /// Counts from 0 in the order of forming.
    pub id: u64,
    /// The leader, then the followers by slot; empty once the group has ended.
    pub members: Vec<AgentId>,
    /// The formation.
    pub shape: FormationShape,
    /// Metres between slots.
    pub spacing: f32,
    /// The radius of the widest member.
    pub radius: f32,
    /// The direction that the group faces; zero until its first review.
    pub heading: Vec2,
    /// Where the leader has been.
    pub trail: Trail,
    /// The number of files for which slots were last assigned; `None` if they must be assigned anew.
    pub files: Option<usize>,
    /// Whether the leader has arrived and the followers have their last orders.
    pub is_dismissed: bool,
    /// The orders from the latest review, by member.
    pub commands: Vec<MemberOrder>,
}

/// What one member of a group is to do.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum MemberOrder {
    /// Keep its order.
    Keep,
    /// Lead at this fraction of its top speed.
    Pace(f32),
    /// Head straight for a point, at this fraction of its top speed.
    Steer(Vec3, f32),
    /// Go to a goal by a path.
    Travel(Vec3, GoalKind),
    /// Stop.
    Stand,
}

/// Reviews groups. It only reads agents, so any number of groups can be reviewed in parallel.
#[derive(Clone, Copy)]
pub struct GroupReview<'a> {
    /// Gives a living agent's crowd and row.
    pub locate: &'a (dyn Fn(AgentId) -> (&'a View<'a>, usize) + Sync),
    /// `None` on open ground.
    pub map: Option<(&'a Terrain, &'a WaypointPool)>,
    /// Seconds from one review of a group to its next.
    pub seconds: f32,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    view: &'a View<'a>,
    row: usize,
    place: Vec3,
    order: &'a Order,
    radius: f32,
    top_speed: f32,
}

impl<'a> GroupReview<'a> {
    /// Fills `group.commands`.
    pub fn run(&self, group: &mut Group) {
        let leader = self.find(group.members[0]);
        let course =
            (self.ahead(leader, 2.0 * group.spacing) - leader.place.truncate()).try_normalize();
        let has_arrived = leader.order.kind == OrderKind::Arrived && course.is_none();
        if std::mem::replace(&mut group.is_dismissed, has_arrived) && has_arrived {
            return;
        }
        self.turn(group, course, leader.view.facings[leader.row]);
        let (layout, head) = self.fit(group, leader);
        if group.files.replace(layout.files()) != Some(layout.files()) {
            self.assign_slots(group, &layout, head);
        }

        group.commands.push(MemberOrder::Keep);
        let (mut lag, mut slowest) = (0.0_f32, leader.top_speed);
        let is_at_link = self.takes_link(leader, LINK_DISTANCE);
        let mut is_split = is_at_link;
        for index in 0..group.members.len() - 1 {
            let (own, slot) =
                (self.find(group.members[index + 1]), self.slot(group, &layout, head, index));
            let queues =
                leader.order.is_travelling() && (is_at_link || self.takes_link(own, f32::INFINITY));
            is_split |= queues;
            let goes_first = queues
                || course.is_some_and(|course| self.blocks_leader(group, [leader, own], course));
            if own.top_speed > 0.0 && !goes_first {
                (lag, slowest) = (lag.max(own.place.distance(slot.0)), slowest.min(own.top_speed));
            }
            group.commands.push(if has_arrived {
                MemberOrder::Travel(slot.0, GoalKind::Goal)
            } else if goes_first {
                MemberOrder::Travel(leader.view.goal(leader.row), GoalKind::Leader)
            } else {
                self.follow(group, [leader, own], (index, slot), head)
            });
        }
        if leader.order.is_travelling() && slowest > 0.0 {
            let wait_factor = (1.2 - lag / (3.0 * group.spacing)).clamp(0.3, 1.0);
            // A leader who waited at a link would be in everybody's way.
            let pace =
                if is_split { 1.0 } else { GROUP_PACE * wait_factor * slowest / leader.top_speed };
            group.commands[0] = MemberOrder::Pace(pace);
        }
    }

    fn find(&self, member: AgentId) -> Member<'a> {
        let (view, row) = (self.locate)(member);
        let body = view.bodies[row];
        Member {
            view,
            row,
            place: view.place(row),
            order: &view.orders[row],
            radius: body.radius,
            top_speed: body.max_speed,
        }
    }

    /// Whether a member is on a link, or its path takes one that starts within so many `metres` of it.
    fn takes_link(&self, Member { view, row, place, .. }: Member<'_>, metres: f32) -> bool {
        let Some((terrain, pool)) = self.map.filter(|(terrain, _)| !terrain.links().is_empty())
        else {
            return false;
        };
        let mut links = view.routes[row]
            .remaining(pool)
            .filter_map(|waypoint| terrain.links().get(waypoint.link()? as usize));
        view.crossing(row).is_some() || links.any(|link| link.from.distance(place) < metres)
    }

    /// The leader's position after it has gone `metres` further.
    fn ahead(&self, Member { view, row, order, .. }: Member<'_>, metres: f32) -> Vec2 {
        let (position, velocity) = (view.positions[row], view.velocities[row]);
        if order.is_travelling() && !order.is_steered {
            let on_path =
                self.map.and_then(|(_, pool)| view.routes[row].point_ahead(position, metres, pool));
            return on_path.unwrap_or(position + (order.aim - position).clamp_length_max(metres));
        }
        let is_moving = velocity.length() > MOVING_SPEED
            && (!order.has_arrived() || order.is_steered)
            && !view.yielding[row].is_active();
        if is_moving { position + velocity.normalize() * metres } else { position }
    }

    /// The clearance beside `place` for a body that moves in `direction`, up to `limit`. `near`, if given,
    /// holds the walls that matter.
    fn clearance(
        &self,
        (place, direction): (Vec3, Vec2),
        radius: f32,
        limit: f32,
        near: Option<&WallSubset>,
    ) -> Clearance {
        let mut clearance = [limit; 2];
        let mut narrow = |away: Vec2| {
            let to_the_right = direction.perp_dot(away);
            if to_the_right.abs() >= direction.dot(away).abs() {
                let side = &mut clearance[usize::from(to_the_right > 0.0)];
                *side = side.min((to_the_right.abs() - radius).max(0.0));
            }
        };
        match (near, self.map) {
            (Some(walls), _) => walls.visit_near(place.truncate(), limit + radius, narrow),
            (None, Some((terrain, _))) => {
                terrain.visit_uneroded_walls(place.into(), radius, limit + radius, &mut narrow)
            }
            (None, None) => {}
        }
        clearance
    }

    /// Swings the group's heading toward the leader's `course`, or turns it about.
    fn turn(&self, group: &mut Group, course: Option<Vec2>, facing: Vec2) {
        match course {
            Some(course) if course.dot(group.heading) > 0.0 => {
                group.heading =
                    group.heading.lerp(course, (1.5 * self.seconds).min(1.0)).normalize_or(course);
            }
            None if group.heading != Vec2::ZERO => {}
            _ => {
                (group.heading, group.files) = (course.unwrap_or(facing), None);
                group.trail.clear();
            }
        }
    }

    /// Extends the trail, and fits the formation to the least clearance between its last member and a point ahead.
    fn fit(&self, group: &mut Group, leader: Member<'_>) -> (FormationLayout, TrailPoint) {
        let (place, followers) = (leader.place, group.members.len() - 1);
        let whole = FormationLayout::new(group.shape, followers, group.spacing);
        let (limit, length) =
            (whole.width()[0].max(whole.width()[1]), (followers + 3) as f32 * group.spacing);
        let step = (0.5 * group.spacing).min(2.0 * group.radius).max(length / MAX_TRAIL_POINTS);
        // Look far enough ahead for the formation's wings to fall in.
        let look =
            if self.map.is_some() && limit > 0.0 { 1.5 * limit + 2.0 * group.spacing } else { 0.0 };
        let stride = step.max(look / MAX_CLEARANCE_SAMPLES);
        let points: SmallVec<[Vec2; 32]> = (1..=(look / stride) as u32)
            .map(|sample| self.ahead(leader, sample as f32 * stride))
            .collect();
        let (low, high) =
            points.iter().fold((place.truncate(), place.truncate()), |(low, high), &point| {
                (low.min(point), high.max(point))
            });
        let near = self
            .map
            .and_then(|(terrain, _)| terrain.walls())
            .map(|walls| walls.subset(low - limit - group.radius, high + limit + group.radius));
        let head = TrailPoint {
            position: place,
            direction: group.heading,
            clearance: self.clearance((place, group.heading), group.radius, limit, near.as_ref()),
        };
        group.trail.extend(head, step, length);

        let depth = group.members[1..]
            .iter()
            .map(|&member| self.find(member).place.distance(place))
            .fold(0.0, f32::max);
        let behind = group.trail.back_from(head).take_while(|(along, _)| *along <= depth + step);
        let mut clearance = behind.fold(head.clearance, |clearance, (_, trail_point)| {
            min_clearance(clearance, trail_point.clearance)
        });
        let mut last = place.truncate();
        for point in points {
            let Some(direction) = (point - std::mem::replace(&mut last, point)).try_normalize()
            else {
                break;
            };
            clearance = min_clearance(
                clearance,
                self.clearance(
                    (point.extend(place.z), direction),
                    group.radius,
                    limit,
                    near.as_ref(),
                ),
            );
        }
        (whole.narrowed_to(clearance), head)
    }

    /// The position of a slot, and its direction of travel.
    fn slot(
        &self,
        group: &Group,
        layout: &FormationLayout,
        head: TrailPoint,
        index: usize,
    ) -> (Vec3, Vec2) {
        let offset = layout.slot(index);
        let (middle, direction) = group.trail.behind(head, offset.x);
        let slot = middle + (direction.perp() * offset.y).extend(0.0);
        let Some((terrain, _)) = self.map else { return (slot, direction) };
        // Past the end of the trail, a slot may be beyond a wall.
        let known = group
            .trail
            .back_from(head)
            .take_while(|(along, _)| *along <= offset.x)
            .last()
            .map_or(head.position, |(_, trail_point)| trail_point.position);
        let reached = terrain
            .raycast(known, slot)
            .map_or(slot, |hit| hit.point + (known - hit.point).clamp_length_max(group.radius));
        (terrain.standing_place(reached, group.radius).unwrap_or(known), direction)
    }

    /// From the front, each slot goes to the nearest follower that has none.
    fn assign_slots(&self, group: &mut Group, layout: &FormationLayout, head: TrailPoint) {
        for index in 1..group.members.len() {
            let slot = self.slot(group, layout, head, index - 1).0;
            let distance = |at: &usize| self.find(group.members[*at]).place.distance_squared(slot);
            let nearest =
                (index..group.members.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            group.members.swap(index, nearest.unwrap_or(index));
        }
    }

    /// Whether a follower is ahead of its leader where the two cannot pass, so that it must go first.
    fn blocks_leader(&self, group: &Group, [leader, own]: [Member<'_>; 2], course: Vec2) -> bool {
        let is_tight = |member: Member<'_>| {
            self.clearance((member.place, course), group.radius, 2.0 * group.radius, None)
                .iter()
                .sum::<f32>()
                < 2.0 * group.radius
        };
        let offset = (own.place - leader.place).truncate();
        leader.order.is_travelling()
            && offset.dot(course) > 0.0
            && offset.length() < (group.members.len() + 2) as f32 * group.spacing
            && (is_tight(own) || is_tight(leader))
    }

    /// The order that takes a follower to its slot.
    fn follow(
        &self,
        group: &Group,
        [leader, own]: [Member<'_>; 2],
        (index, (slot, direction)): (usize, (Vec3, Vec2)),
        head: TrailPoint,
    ) -> MemberOrder {
        let (Member { place, order, radius, top_speed, .. }, leader_velocity) =
            (own, leader.view.velocity(leader.row));
        if top_speed == 0.0 || own.view.crossing(own.row).is_some() {
            return MemberOrder::Keep;
        }
        let speed = leader_velocity.truncate().dot(group.heading).max(0.0);
        let is_idle = order.kind == OrderKind::None;
        let near_enough = if is_idle || own.view.headways[own.row].progress < 0.1 {
            0.5 * group.spacing
        } else {
            0.3 * radius
        };
        if speed < MOVING_SPEED
            && !leader.order.is_travelling()
            && place.distance(slot) < near_enough
        {
            return if is_idle { MemberOrder::Keep } else { MemberOrder::Stand };
        }
        let is_in_reach = |point: &Vec3| {
            self.map.is_none_or(|(terrain, _)| terrain.is_clear(place, *point, 0.8 * radius))
        };
        // The foremost point of the trail that it can see. From that point itself it goes on to the next.
        let mut next = head.position;
        let mut trail_points =
            group.trail.back_from(head).map(|(_, TrailPoint { position, .. })| {
                (position, std::mem::replace(&mut next, position))
            });
        let velocity = if is_in_reach(&slot) {
            (direction * speed).extend(leader_velocity.z)
                + (slot - place) * SLOT_GAIN.min(0.5 / self.seconds)
        } else if let Some((seen, next)) = trail_points.find(|(point, _)| is_in_reach(point)) {
            let point = if seen.distance(place) > 2.0 * radius { seen } else { next };
            (point - place).normalize_or_zero() * top_speed
        } else {
            return MemberOrder::Travel(head.position, GoalKind::Leader);
        };
        let flies = self.map.is_some_and(|(terrain, _)| terrain.is_air());
        let velocity = if flies { velocity } else { velocity.with_z(0.0) };
        // Of two that cross, the one nearer its aim goes first, so this distance keeps the members in slot order.
        let far = leader.place.truncate().distance(leader.order.aim).min(1000.0) * 1.01
            + top_speed
            + (index + 1) as f32;
        let point = place + velocity.normalize_or_zero() * far;
        MemberOrder::Steer(
            if flies { point } else { point.with_z(f32::NAN) },
            (velocity.length() / top_speed).min(1.0),
        )
    }
}
