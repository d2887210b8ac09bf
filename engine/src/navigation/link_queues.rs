//! The queues at links, and whose turn it is.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::ScratchSpace;
use throng_systems::crowd::{Columns, Crossing, Rider, share_room};
use throng_systems::math::Vec3;
use throng_systems::motion::report_flags::MEETS_STANDING;
use throng_systems::nav::{OffMeshLink, Terrain, WaypointPool};

use crate::world::World;
use crate::{AgentId, Event, LinkId};

/// An agent joins a queue this many metres from its end.
const JOINING_DISTANCE: f32 = 2.0;
/// The agent with n ahead of it waits this many of its radii from the link, times the root of n.
const QUEUE_SPREAD: f32 = 2.6;
/// While it is the other side's turn, all wait this many of their radii further off, so that those who come have room.
const LANDING_RADII: f32 = 5.0;
/// So many at the head of a queue then step back, at this share of their speed. They push the rest.
const STEPPING_BACK: (usize, f32) = (12, 0.6);
/// A turn lasts this many seconds once somebody waits at the other end, or so many times as long as a crossing.
const TURN_SECONDS: f32 = 10.0;
const TURN_CROSSINGS: f32 = 3.0;
/// In single file, the last on a link must be this many of the next one's radii along it.
const HEADWAY_RADII: f32 = 1.5;
/// Once a link has been empty for this many seconds though some wait for it, they are held up and not in a queue.
const IDLE_SECONDS: f32 = 3.0;

/// The traffic at one link.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Traffic {
    /// The side whose turn it is.
    side: u8,
    /// The seconds for which somebody has waited at the other.
    seconds: f32,
    /// The seconds for which nobody has been on it.
    idle: f32,
    /// How many are on it, and the metres that the last of them has left free.
    riders: (u32, f32),
    /// For each side, the distances of those in its queue, in rising order.
    queues: [Vec<f32>; 2],
}

/// An agent that is on a link or in its queue.
#[derive(Clone, Copy)]
struct User {
    agent: AgentId,
    /// The id of the link.
    link: u32,
    side: u8,
    /// The index of the one-way link that it waits for.
    awaited: Option<u32>,
    /// Its distance from the start of the link, or what it has cleared of the leg that it is on.
    metres: f32,
}

/// The links that are in use, by their ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LinkQueues {
    traffic: BTreeMap<u32, Traffic>,
    /// Those noted in this step.
    #[serde(skip)]
    users: ScratchSpace<Vec<User>>,
}

impl Hash for LinkQueues {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for (link, Traffic { side, seconds, idle, riders, queues }) in &self.traffic {
            (
                link,
                side,
                seconds.to_bits(),
                idle.to_bits(),
                (riders.0, riders.1.to_bits()),
                queues.each_ref().map(|queue| bytemuck::cast_slice::<_, u32>(queue)),
            )
                .hash(hasher);
        }
    }
}

/// What an agent does in a queue.
pub(crate) enum Queueing {
    MovesUp,
    Stands,
    /// It heads for a point, at a share of its speed.
    StepsBack(Vec3, f32),
}

impl LinkQueues {
    /// What the agent in `row` does about the `link` that it heads for; `None` if it is not yet in the queue.
    pub(crate) fn queueing(
        &self,
        link: &OffMeshLink,
        columns: &Columns<'_>,
        row: usize,
    ) -> Option<Queueing> {
        let (place, radius, traffic) =
            (columns.view().place(row), columns.bodies[row].radius, self.traffic.get(&link.name));
        let (distance, queue) = (
            place.distance(link.from),
            traffic.map_or(&[][..], |own| &own.queues[usize::from(link.side())]),
        );
        if distance
            > queue.last().map_or(0.0, |&last| last.min(4.0 * radius * queue.len() as f32))
                + link.boarding_reach(radius)
                + JOINING_DISTANCE
        {
            return None;
        }
        // It has moved since its distance was noted.
        let ahead = queue.partition_point(|&other| other < distance - 0.4 * radius);
        let is_opposed = traffic.is_some_and(|own| own.side != link.side());
        let head = match is_opposed {
            true => link.boarding_reach(radius) + LANDING_RADII * radius,
            false => 0.7 * link.boarding_reach(radius),
        };
        let boarders = link
            .rules
            .breadth
            .filter(|_| !is_opposed)
            .map_or(0, |breadth| (0.25 * breadth / radius).powi(2) as usize);
        let own = head
            + QUEUE_SPREAD
                * radius
                * ((ahead.saturating_sub(boarders) as f32).sqrt() - 0.5).max(0.0);
        Some(match distance > own {
            true if ahead <= boarders || columns.yielding[row].report & MEETS_STANDING == 0 => {
                Queueing::MovesUp
            }
            false if is_opposed && ahead < STEPPING_BACK.0 && distance < head - radius => {
                let away = (place - link.from)
                    .truncate()
                    .normalize_or((link.from - link.to).truncate().normalize_or_zero());
                Queueing::StepsBack(place + away.extend(0.0) * head, STEPPING_BACK.1)
            }
            _ => Queueing::Stands,
        })
    }

    /// Whether those on a `link` leave room for a body of `radius` to step on.
    pub(crate) fn has_room(&self, link: &OffMeshLink, radius: f32) -> bool {
        self.traffic.get(&link.name).is_none_or(
            |&Traffic { side, riders: (count, last), .. }| {
                count == 0
                    || side == link.side()
                        && link.rules.capacity.is_none_or(|most| count < most)
                        && has_headway(link, radius, last)
            },
        )
    }

    /// Whether nobody has got onto a `link` for a while.
    pub(crate) fn is_stalled(&self, link: &OffMeshLink) -> bool {
        self.traffic.get(&link.name).is_some_and(|own| own.idle > IDLE_SECONDS)
    }

    /// Notes an agent at `place` that waits for the one-way link at `index`.
    pub(crate) fn note_waiting(
        &mut self,
        agent: AgentId,
        place: Vec3,
        index: u32,
        link: &OffMeshLink,
    ) {
        self.users.push(User {
            agent,
            link: link.name,
            side: link.side(),
            awaited: Some(index),
            metres: place.distance(link.from),
        });
    }

    /// Notes an agent at `place` that is on a link.
    pub(crate) fn note_crossing(&mut self, agent: AgentId, place: Vec3, crossing: &Crossing) {
        self.users.push(User {
            agent,
            link: crossing.link,
            side: crossing.side,
            awaited: None,
            metres: crossing.metres_cleared(place),
        });
    }

    /// Ends the step: settles whose turn it is at each link, and lets those step on for whom there is room.
    pub(crate) fn admit(
        &mut self,
        world: &mut World,
        terrain: &Terrain,
        pool: &WaypointPool,
        events: &mut Vec<Event>,
    ) {
        let mut users = std::mem::take(&mut *self.users);
        users.sort_unstable_by(|a, b| {
            (a.link, a.awaited.is_some())
                .cmp(&(b.link, b.awaited.is_some()))
                .then(a.metres.total_cmp(&b.metres))
                .then(a.agent.cmp(&b.agent))
        });
        self.traffic.retain(|link, _| users.binary_search_by_key(link, |user| user.link).is_ok());
        let mut riders: Vec<AgentId> =
            users.iter().filter(|user| user.awaited.is_none()).map(|user| user.agent).collect();
        for own in users.chunk_by(|a, b| a.link == b.link) {
            let (crossing, waiting) =
                own.split_at(own.partition_point(|user| user.awaited.is_none()));
            let traffic = self
                .traffic
                .entry(own[0].link)
                .or_insert_with(|| Traffic { side: own[0].side, ..Traffic::default() });
            for (queue, side) in traffic.queues.iter_mut().zip(0..) {
                queue.clear();
                queue.extend(
                    waiting.iter().filter(|user| user.side == side).map(|user| user.metres),
                );
            }
            traffic.riders =
                (crossing.len() as u32, crossing.first().map_or(0.0, |user| user.metres));
            // A player may have stepped on out of turn.
            traffic.side = crossing.first().map_or(traffic.side, |user| user.side);
            traffic.idle = if crossing.is_empty() { traffic.idle + world.time.dt } else { 0.0 };
            let Some(link) = waiting
                .first()
                .and_then(|user| user.awaited)
                .map(|index| &terrain.links()[index as usize])
            else {
                continue;
            };
            let (side, length) = (traffic.side, link.from.distance(link.to));
            let crossing_seconds =
                link.rules.duration.unwrap_or(length / link.rules.speed.unwrap_or(1.0));
            traffic.seconds = if traffic.queues[usize::from(1 - side)].is_empty() {
                0.0
            } else {
                traffic.seconds + world.time.dt
            };
            let is_over = traffic.seconds > TURN_SECONDS.max(TURN_CROSSINGS * crossing_seconds);
            if crossing.is_empty()
                && traffic.seconds > 0.0
                && (is_over || traffic.queues[usize::from(side)].is_empty())
            {
                (traffic.side, traffic.seconds, traffic.idle) = (1 - side, 0.0, 0.0);
            } else if is_over || crossing.iter().any(|user| user.side != side) {
                continue;
            }
            let (mut count, mut last) =
                (crossing.len(), crossing.first().map_or(f32::INFINITY, |user| user.metres));
            for user in waiting.iter().filter(|user| user.side == traffic.side) {
                let is_full = link.rules.capacity.is_some_and(|most| count >= most as usize);
                if is_full || link.rules.breadth.is_none() && last == 0.0 {
                    break;
                }
                if board(world, terrain, pool, user, last).is_some() {
                    events.push(Event::LinkEntered { agent: user.agent, link: LinkId(user.link) });
                    (count, last) = (count + 1, 0.0);
                    riders.push(user.agent);
                    traffic.riders = (count as u32, last);
                }
            }
        }
        users.clear();
        *self.users = users;
        give_room(world, &riders, terrain);
    }
}

/// Tells each of the `agents`, who are on links, how much of its next step the others leave free.
fn give_room(world: &mut World, agents: &[AgentId], terrain: &Terrain) {
    let rider = |&agent: &AgentId| {
        let (crowd, row) = world.slots.find(agent)?.indices();
        let own = &mut world.crowds[crowd];
        let columns = own.table.columns();
        Some((
            Rider::of(&columns, row, columns.view().layers(row, &own.config), world.time.dt)?,
            (agent, crowd, row),
        ))
    };
    let mut found: Vec<_> = agents.iter().filter_map(rider).collect();
    found.sort_by_cached_key(|(rider, (agent, ..))| (rider.metres_left().to_bits(), *agent));
    let (riders, rows): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let rooms = share_room(&riders, terrain.floor_tolerance().unwrap_or(f32::INFINITY));
    for ((_, crowd, row), room) in rows.into_iter().zip(rooms) {
        world.crowds[crowd].table.columns().crossings[row].room = room;
    }
}

/// Whether a body of `radius` can step onto a `link` behind one who has left the `last` so many metres free.
fn has_headway(link: &OffMeshLink, radius: f32, last: f32) -> bool {
    link.rules.breadth.is_some()
        || last >= (HEADWAY_RADII * radius).min(link.from.distance(link.to))
}

/// Puts an agent on the link that it waits for, if it is near enough and the `last` on it, so many metres along, has left room.
fn board(
    world: &mut World,
    terrain: &Terrain,
    pool: &WaypointPool,
    user: &User,
    last: f32,
) -> Option<()> {
    let (link, (crowd, row)) =
        (&terrain.links()[user.awaited? as usize], world.slots.find(user.agent)?.indices());
    let columns = &mut world.crowds[crowd].table.columns();
    let (place, radius) = (columns.view().place(row), columns.bodies[row].radius);

    let is_near = place.truncate().distance(link.from.truncate()) <= link.boarding_reach(radius);
    (has_headway(link, radius, last)
        && is_near
        && columns.routes[row].link_ahead(pool)?.link() == user.awaited
        && terrain.is_clear(place, link.from, 0.0))
    .then(|| {
        columns.routes[row].pass_link(pool);
        columns.set_crossing(row, Some(link.crossing(place, radius, terrain)));
    })
}
