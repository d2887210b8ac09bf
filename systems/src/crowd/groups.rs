//! One review of one group: its heading, the room that it has, its slots, and what each member is to do.

use super::{AgentId, GoalKind, Order, OrderKind, VerticalState, View};
use crate::math::{Vec2, Vec3};
use crate::motion::formation::{Array, Crumb, Room, Shape, Trail, least_room};
use crate::nav::{Terrain, WaypointPool};
use crate::spatial::Excerpt;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The share of its slowest member's speed at which a group marches, so that stragglers can catch up.
const GROUP_PACE: f32 = 0.8;
/// The share of the way to its slot that a follower makes up in a second.
const EAGERNESS: f32 = 1.5;
/// Metres per second from which a leader without a path counts as moving.
const MOVING: f32 = 0.1;
/// The most places ahead at which room is measured, and the most crumbs of a trail.
const MOST_LOOKS: f32 = 32.0;
const MOST_CRUMBS: f32 = 512.0;

/// A leader and its followers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Group {
    /// Counts from 0 in the order of forming.
    pub id: u64,
    /// The leader, then the followers by slot; empty once the group has ended.
    pub members: Vec<AgentId>,
    /// The formation.
    pub shape: Shape,
    /// Metres between slots.
    pub spacing: f32,
    /// The radius of the widest member.
    pub radius: f32,
    /// The way that the group faces; zero until its first review.
    pub heading: Vec2,
    /// Where the leader has been.
    pub trail: Trail,
    /// The number of files that slots were last given out for; `None` if they must be given out anew.
    pub files: Option<usize>,
    /// Whether the leader has arrived and the followers have their last orders.
    pub is_dismissed: bool,
    /// What a review has just decided, by member.
    pub commands: Vec<MemberOrder>,
}

/// What one member of a group is to do.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum MemberOrder {
    /// Keep its order.
    Keep,
    /// Lead at this share of its top speed.
    Pace(f32),
    /// Head straight for a point, at this share of its top speed.
    Steer(Vec3, f32),
    /// Go to a goal by a path.
    Travel(Vec3, GoalKind),
    /// Stop.
    Stand,
}

/// Reviews groups. It only reads agents, so any number of groups can be reviewed side by side.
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
        let is_there = leader.order.kind == OrderKind::Arrived && course.is_none();
        if std::mem::replace(&mut group.is_dismissed, is_there) && is_there {
            return;
        }
        self.turn(group, course, leader.view.facing(leader.row));
        let (array, head) = self.fit(group, leader);
        if group.files.replace(array.files()) != Some(array.files()) {
            self.give_out_slots(group, &array, head);
        }

        group.commands.push(MemberOrder::Keep);
        let (mut lag, mut slowest) = (0.0_f32, leader.top_speed);
        for index in 0..group.members.len() - 1 {
            let (own, slot) =
                (self.find(group.members[index + 1]), self.slot(group, &array, head, index));
            let leads_the_way =
                course.is_some_and(|course| self.bars_the_way(group, [leader, own], course));
            if own.top_speed > 0.0 && !leads_the_way {
                (lag, slowest) = (lag.max(own.place.distance(slot.0)), slowest.min(own.top_speed));
            }
            group.commands.push(if is_there {
                MemberOrder::Travel(slot.0, GoalKind::Goal)
            } else if leads_the_way {
                MemberOrder::Travel(leader.view.goal(leader.row), GoalKind::Leader)
            } else {
                self.follow(group, [leader, own], (index, slot), head)
            });
        }
        if leader.order.is_travelling() && slowest > 0.0 {
            let patience = (1.2 - lag / (3.0 * group.spacing)).clamp(0.3, 1.0);
            group.commands[0] =
                MemberOrder::Pace(GROUP_PACE * patience * slowest / leader.top_speed);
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

    /// The leader's place so many metres further on.
    fn ahead(&self, Member { view, row, order, .. }: Member<'_>, metres: f32) -> Vec2 {
        let (position, velocity) = (view.positions[row], view.velocities[row]);
        if order.is_travelling() && !order.is_steered {
            let on_path =
                self.map.and_then(|(_, pool)| view.routes[row].point_ahead(position, metres, pool));
            return on_path.unwrap_or(position + (order.aim - position).clamp_length_max(metres));
        }
        let is_moving = velocity.length() > MOVING
            && (!order.has_arrived() || order.is_steered)
            && !order.is_hindered;
        if is_moving { position + velocity.normalize() * metres } else { position }
    }

    /// The room beside `place` for one that goes the `way`, up to `most`. `near` may have the walls that matter.
    fn room(
        &self,
        (place, way): (Vec3, Vec2),
        radius: f32,
        most: f32,
        near: Option<&Excerpt>,
    ) -> Room {
        let mut room = [most; 2];
        let mut narrow = |away: Vec2| {
            let to_the_right = way.perp_dot(away);
            if to_the_right.abs() >= way.dot(away).abs() {
                let side = &mut room[usize::from(to_the_right > 0.0)];
                *side = side.min((to_the_right.abs() - radius).max(0.0));
            }
        };
        match (near, self.map) {
            (Some(walls), _) => walls.visit_near(place.truncate(), most + radius, narrow),
            (None, Some((terrain, _))) => {
                terrain.visit_uneroded_walls(place, radius, most + radius, &mut narrow)
            }
            (None, None) => {}
        }
        room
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

    /// Extends the trail, and fits the formation to the least room from its last member to some way ahead.
    fn fit(&self, group: &mut Group, leader: Member<'_>) -> (Array, Crumb) {
        let (place, followers) = (leader.place, group.members.len() - 1);
        let whole = Array::new(group.shape, followers, group.spacing);
        let (most, length) =
            (whole.width()[0].max(whole.width()[1]), (followers + 3) as f32 * group.spacing);
        let step = (0.5 * group.spacing).min(2.0 * group.radius).max(length / MOST_CRUMBS);
        // Far enough ahead for the wings to fall in.
        let look =
            if self.map.is_some() && most > 0.0 { 1.5 * most + 2.0 * group.spacing } else { 0.0 };
        let stride = step.max(look / MOST_LOOKS);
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
            .map(|walls| walls.excerpt(low - most - group.radius, high + most + group.radius));
        let head = Crumb {
            place,
            way: group.heading,
            room: self.room((place, group.heading), group.radius, most, near.as_ref()),
        };
        group.trail.extend(head, step, length);

        let depth = group.members[1..]
            .iter()
            .map(|&member| self.find(member).place.distance(place))
            .fold(0.0, f32::max);
        let behind = group.trail.back_from(head).take_while(|(along, _)| *along <= depth + step);
        let mut room = behind.fold(head.room, |room, (_, crumb)| least_room(room, crumb.room));
        let mut last = place.truncate();
        for point in points {
            let Some(way) = (point - std::mem::replace(&mut last, point)).try_normalize() else {
                break;
            };
            room = least_room(
                room,
                self.room((point.extend(place.z), way), group.radius, most, near.as_ref()),
            );
        }
        (whole.within(room), head)
    }

    /// The place of a slot, and the way that it moves.
    fn slot(&self, group: &Group, array: &Array, head: Crumb, index: usize) -> (Vec3, Vec2) {
        let offset = array.slot(index);
        let (middle, way) = group.trail.behind(head, offset.x);
        let slot = middle + (way.perp() * offset.y).extend(0.0);
        let Some((terrain, _)) = self.map else { return (slot, way) };
        // Past the end of the trail, a slot may be beyond a wall.
        let known = group
            .trail
            .back_from(head)
            .take_while(|(along, _)| *along <= offset.x)
            .last()
            .map_or(head.place, |(_, crumb)| crumb.place);
        let reached = terrain
            .raycast(known, slot)
            .map_or(slot, |hit| hit.point + (known - hit.point).clamp_length_max(group.radius));
        (terrain.standing_place(reached, group.radius).unwrap_or(known), way)
    }

    /// From the front, each slot goes to the nearest follower that has none.
    fn give_out_slots(&self, group: &mut Group, array: &Array, head: Crumb) {
        for index in 1..group.members.len() {
            let slot = self.slot(group, array, head, index - 1).0;
            let distance = |at: &usize| self.find(group.members[*at]).place.distance_squared(slot);
            let nearest =
                (index..group.members.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            group.members.swap(index, nearest.unwrap_or(index));
        }
    }

    /// Whether a follower is ahead of its leader where the two cannot pass, so that it must go first.
    fn bars_the_way(&self, group: &Group, [leader, own]: [Member<'_>; 2], course: Vec2) -> bool {
        let is_tight = |member: Member<'_>| {
            self.room((member.place, course), group.radius, 2.0 * group.radius, None)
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

    /// What takes a follower to its slot.
    fn follow(
        &self,
        group: &Group,
        [leader, own]: [Member<'_>; 2],
        (index, (slot, way)): (usize, (Vec3, Vec2)),
        head: Crumb,
    ) -> MemberOrder {
        let (Member { place, order, radius, top_speed, .. }, lead) =
            (own, leader.view.velocity(leader.row));
        if top_speed == 0.0 || VerticalState::crossing_at(own.view.verticals, own.row).is_some() {
            return MemberOrder::Keep;
        }
        let speed = lead.truncate().dot(group.heading).max(0.0);
        let is_idle = order.kind == OrderKind::None;
        let near_enough =
            if is_idle || order.progress < 0.1 { 0.5 * group.spacing } else { 0.3 * radius };
        if speed < MOVING && !leader.order.is_travelling() && place.distance(slot) < near_enough {
            return if is_idle { MemberOrder::Keep } else { MemberOrder::Stand };
        }
        let is_in_reach = |point: &Vec3| {
            self.map.is_none_or(|(terrain, _)| terrain.is_clear(place, *point, 0.8 * radius))
        };
        let mut crumbs = group
            .trail
            .back_from(head)
            .map(|(_, crumb)| crumb.place)
            .filter(|crumb| crumb.distance(place) > radius);
        let velocity = if is_in_reach(&slot) {
            (way * speed).extend(lead.z) + (slot - place) * EAGERNESS.min(0.5 / self.seconds)
        } else if let Some(crumb) = crumbs.find(is_in_reach) {
            (crumb - place).normalize() * top_speed
        } else {
            return MemberOrder::Travel(head.place, GoalKind::Leader);
        };
        let flies = self.map.is_some_and(|(terrain, _)| terrain.is_air());
        let velocity = if flies { velocity } else { velocity.with_z(0.0) };
        // The nearer of two aims goes first in a jam, so this keeps the order of march.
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
