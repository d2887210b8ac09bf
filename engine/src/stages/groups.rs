//! Has each group whose turn it is review its formation, and gives its members their orders.

use throng_jobs::Scheduler;
use throng_systems::math::{Vec2, Vec3};
use throng_systems::motion::formation::{Array, Crumb, Room, least_room};
use throng_systems::nav::{Terrain, WaypointPool};

use super::{Scratch, views};
use crate::AgentId;
use crate::state::{Command, Group, State, Turns, ask_if_wanted};
use crate::store::{Footing, OrderKind, Slots, View};

const CHUNK_GROUPS: usize = 256;
const REVIEWS_PER_SECOND: f32 = 5.0;
/// The share of its slowest member's speed at which a group marches, so that stragglers can catch up.
const MARCH: f32 = 0.8;
/// The share of the way to its slot that a follower makes up in a second.
const EAGERNESS: f32 = 1.5;
/// Metres per second from which a leader without a path counts as moving.
const MOVING: f32 = 0.1;

pub(crate) fn groups(scheduler: &mut Scheduler, state: &mut State, scratch: &Scratch) {
    if state.groups.all.is_empty() {
        return;
    }
    let State { groups, crowds, slots, navigation, tick, avoidance, .. } = state;
    groups.all.retain(|group| !group.members.is_empty());
    let (tick, period) = (*tick, Turns::new(REVIEWS_PER_SECOND, avoidance.dt, 0).period);
    let review = Review {
        views: views(crowds, &scratch.arena),
        slots,
        map: navigation
            .as_ref()
            .map(|navigation| (navigation.map.terrain(), &navigation.waypoints)),
        seconds: period as f32 * avoidance.dt,
        arrival_radius: crowds.iter().map(|crowd| crowd.rules.arrival_radius).fold(0.0, f32::max),
    };
    let mut phase = scheduler.phase("groups");
    phase.job(
        "groups",
        1000 * groups.all.len() / period as usize,
        groups.all.chunks_mut(CHUNK_GROUPS),
        move |groups, _| {
            groups
                .iter_mut()
                .filter(|group| (group.id.0 + tick) % period == 0)
                .for_each(|group| review.run(group));
        },
    );
    phase.run();

    scheduler.serial("groups", || {
        let crowds = scratch
            .arena
            .alloc_slice_fill_iter(crowds.iter_mut().map(|crowd| crowd.table.columns()));
        for group in &mut groups.all {
            for (at, command) in group
                .members
                .iter()
                .filter_map(|&member| slots.find(member))
                .zip(group.commands.drain(..))
            {
                let (columns, row) = (&mut crowds[at.crowd.index()], at.row as usize);
                match command {
                    Command::Keep => {}
                    Command::Pace(pace) => columns.orders[row].pace = pace,
                    Command::Steer(point, pace) => columns.steer(row, point, pace),
                    Command::Travel(goal) => columns.go(
                        row,
                        goal,
                        navigation.as_ref().map(|navigation| navigation.map.terrain()),
                    ),
                    Command::Stand => columns.give(row, OrderKind::None, Vec3::ZERO, 0.0),
                }
                ask_if_wanted(columns, row, navigation.as_mut());
            }
        }
    });
}

#[derive(Clone, Copy)]
struct Review<'a> {
    views: &'a [View<'a>],
    slots: &'a Slots,
    map: Option<(&'a Terrain, &'a WaypointPool)>,
    /// From one review of a group to its next.
    seconds: f32,
    /// The largest of any crowd.
    arrival_radius: f32,
}

impl Review<'_> {
    fn find(&self, member: AgentId) -> (&View<'_>, usize) {
        let at = self.slots.find(member).expect("an agent leaves its group when it is despawned");
        (&self.views[at.crowd.index()], at.row as usize)
    }

    fn is_clear(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        self.map.is_none_or(|(terrain, _)| terrain.is_clear(from, to, radius))
    }

    /// The leader's place so many metres further on.
    fn ahead(&self, (view, row): (&View<'_>, usize), metres: f32) -> Vec2 {
        let (position, order) = (view.positions[row], &view.orders[row]);
        let on_path =
            self.map.and_then(|(_, pool)| view.routes[row].point_ahead(position, metres, pool));
        match order.is_travelling() && !order.is_steered {
            true => on_path.unwrap_or(position + (order.aim - position).clamp_length_max(metres)),
            false
                if view.velocities[row].length() > MOVING
                    && (!order.has_arrived() || order.is_steered)
                    && !order.is_hindered =>
            {
                position + view.velocities[row].normalize() * metres
            }
            false => position,
        }
    }

    /// The room beside `place` for one that goes the `way`, up to `most`.
    fn room(&self, place: Vec3, way: Vec2, radius: f32, most: f32) -> Room {
        let mut room = [most; 2];
        if let Some((terrain, _)) = self.map {
            terrain.visit_true_walls(place, radius, most + radius, &mut |away| {
                let to_the_right = way.perp_dot(away);
                if to_the_right.abs() >= way.dot(away).abs() {
                    let side = &mut room[usize::from(to_the_right > 0.0)];
                    *side = side.min((to_the_right.abs() - radius).max(0.0));
                }
            });
        }
        room
    }

    fn run(&self, group: &mut Group) {
        let leader @ (view, row) = self.find(group.members[0]);
        let (place, order, followers) =
            (view.place(row), view.orders[row], group.members.len() - 1);
        let course = (self.ahead(leader, 2.0 * group.spacing) - place.truncate()).try_normalize();
        if order.has_arrived() && course.is_none() && group.is_dismissed {
            return;
        }
        self.turn(group, course, view.facing(row));

        let whole = Array::new(group.shape, followers, group.spacing);
        let (most, step) =
            (whole.width()[0].max(whole.width()[1]), (0.5 * group.spacing).min(2.0 * group.radius));
        let head = Crumb {
            place,
            way: group.heading,
            room: self.room(place, group.heading, group.radius, most),
        };
        group.trail.extend(head, step, (followers + 3) as f32 * group.spacing);
        let distance_of =
            |&member: &AgentId| self.find(member).0.place(self.find(member).1).distance(place);
        let depth = group.members[1..].iter().map(distance_of).fold(0.0, f32::max);
        let mut room = group
            .trail
            .back_from(head)
            .take_while(|(along, _)| *along <= depth + step)
            .fold(head.room, |room, (_, crumb)| least_room(room, crumb.room));
        // Far enough ahead for the wings to fall in.
        let (mut last, look) = (
            place.truncate(),
            if self.map.is_some() && most > 0.0 { 1.5 * most + 2.0 * group.spacing } else { 0.0 },
        );
        for metres in (1..=(look / step) as u32).map(|sample| sample as f32 * step) {
            let point = self.ahead(leader, metres);
            let Some(way) = (point - std::mem::replace(&mut last, point)).try_normalize() else {
                break;
            };
            room = least_room(room, self.room(point.extend(place.z), way, group.radius, most));
        }
        let array = whole.within(room);
        if group.files.replace(array.files()) != Some(array.files()) {
            self.give_out_slots(group, &array, head);
        }

        let is_there = order.has_arrived() && course.is_none();
        group.is_dismissed = is_there;
        group.commands.push(Command::Keep);
        let (mut lag, mut slowest) = (0.0_f32, view.physiques[row].max_speed);
        for index in 0..followers {
            let (own, slot) =
                (self.find(group.members[index + 1]), self.slot(group, &array, head, index));
            let top_speed = own.0.physiques[own.1].max_speed;
            if top_speed > 0.0 {
                (lag, slowest) =
                    (lag.max(own.0.place(own.1).distance(slot.0)), slowest.min(top_speed));
            }
            let command = if is_there {
                Command::Travel(slot.0)
            } else {
                self.follow(group, leader, own, (index, slot), head)
            };
            group.commands.push(command);
        }
        if order.is_travelling() && slowest > 0.0 {
            let patience = (1.2 - lag / (3.0 * group.spacing)).clamp(0.3, 1.0);
            group.commands[0] =
                Command::Pace(MARCH * patience * slowest / view.physiques[row].max_speed);
        }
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

    /// The place of a slot, and the way that it moves.
    fn slot(&self, group: &Group, array: &Array, head: Crumb, index: usize) -> (Vec3, Vec2) {
        let (offset, terrain) = (array.slot(index), self.map.map(|(terrain, _)| terrain));
        let (middle, way) = group.trail.behind(head, offset.x);
        let slot = middle + (way.perp() * offset.y).extend(0.0);
        let Some(terrain) = terrain else { return (slot, way) };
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
        (terrain.standing_spot(reached, group.radius).unwrap_or(known), way)
    }

    /// From the front, each slot goes to the nearest follower that has none.
    fn give_out_slots(&self, group: &mut Group, array: &Array, head: Crumb) {
        for index in 1..group.members.len() {
            let slot = self.slot(group, array, head, index - 1).0;
            let distance = |at: &usize| {
                self.find(group.members[*at])
                    .0
                    .place(self.find(group.members[*at]).1)
                    .distance_squared(slot)
            };
            let nearest =
                (index..group.members.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            group.members.swap(index, nearest.unwrap_or(index));
        }
    }

    /// What takes a follower to its slot.
    fn follow(
        &self,
        group: &Group,
        (lead, leader): (&View<'_>, usize),
        (view, row): (&View<'_>, usize),
        (index, (slot, way)): (usize, (Vec3, Vec2)),
        head: Crumb,
    ) -> Command {
        let (place, physique, order) = (view.place(row), view.physiques[row], &view.orders[row]);
        let speed = lead.velocities[leader].dot(group.heading).max(0.0);
        if physique.max_speed == 0.0 || Footing::crossing_at(view.footings, row).is_some() {
            return Command::Keep;
        }
        let is_halted = speed < MOVING && !lead.orders[leader].is_travelling();
        let near_enough =
            if order.kind == OrderKind::None { 0.5 * group.spacing } else { 0.3 * physique.radius };
        if is_halted
            && (place.distance(slot) < near_enough
                || order.progress < 0.1 && place.distance(slot) < 0.5 * group.spacing)
        {
            return if order.kind == OrderKind::None { Command::Keep } else { Command::Stand };
        }
        let is_in_reach = |point: &Vec3| self.is_clear(place, *point, 0.8 * physique.radius);
        let crumbs = group.trail.back_from(head).map(|(_, crumb)| crumb.place);
        let flies = self.map.is_some_and(|(terrain, _)| terrain.is_air());
        let velocity = if is_in_reach(&slot) {
            (way * speed).extend(lead.velocity(leader).z)
                + (slot - place) * EAGERNESS.min(0.5 / self.seconds)
        } else if let Some(crumb) =
            crumbs.filter(|crumb| crumb.distance(place) > physique.radius).find(is_in_reach)
        {
            (crumb - place).normalize() * physique.max_speed
        } else {
            // By a path to the leader, unless it is so near that the follower could seem to arrive there.
            let is_far = place.distance(head.place)
                > self.arrival_radius + 2.0 * physique.max_speed * self.seconds;
            return Command::Travel(if is_far || !lead.orders[leader].has_goal() {
                head.place
            } else {
                lead.goal(leader)
            });
        };
        let velocity = if flies { velocity } else { velocity.with_z(0.0) };
        // The nearer of two aims goes first in a jam, so this keeps the order of march.
        let far = lead.positions[leader].distance(lead.orders[leader].aim).min(1000.0) * 1.01
            + physique.max_speed
            + (index + 1) as f32;
        let point = place + velocity.normalize_or_zero() * far;
        Command::Steer(
            if flies { point } else { point.with_z(f32::NAN) },
            (velocity.length() / physique.max_speed).min(1.0),
        )
    }
}
