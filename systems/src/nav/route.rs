//! An agent's path, and moving along it.

use glam::Vec2;

use crate::spatial::Walls;

/// Marks the end of a list of waypoints.
const END: u32 = u32::MAX;
/// An agent this close to a turn, in metres, cuts it if it can.
const TURN_RADIUS: f32 = 1.0;
/// An agent that makes good less than this share of its speed is held up.
const HELD_UP: f32 = 0.7;
/// And one below this has all but stopped.
const STOPPED: f32 = 0.1;

#[derive(Clone, Copy, Debug)]
struct Link {
    point: Vec2,
    next: u32,
}

/// The waypoints of all routes as linked lists in one array, so that a new path allocates nothing.
#[derive(Debug)]
pub struct WaypointPool {
    links: Vec<Link>,
    free: u32,
}

impl Default for WaypointPool {
    fn default() -> Self {
        Self { links: Vec::new(), free: END }
    }
}

impl WaypointPool {
    fn store(&mut self, points: &[Vec2]) -> u32 {
        points.iter().rev().fold(END, |next, &point| {
            let Some(spare) = self.links.get_mut(self.free as usize) else {
                self.links.push(Link { point, next });
                return self.links.len() as u32 - 1;
            };
            let next_free = std::mem::replace(spare, Link { point, next }).next;
            std::mem::replace(&mut self.free, next_free)
        })
    }

    fn release(&mut self, mut head: u32) {
        while let Some(link) = self.links.get_mut(head as usize) {
            let next = std::mem::replace(&mut link.next, self.free);
            (self.free, head) = (head, next);
        }
    }
}

/// Where a route stands with the planner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RouteState {
    /// No path is needed.
    #[default]
    Unused,
    /// A path is needed and has not been asked for.
    Wanted,
    /// The request is queued.
    Pending,
    /// The agent is on its path.
    Following,
}

/// One agent's way to its goal.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    /// The waypoint in hand, copied here so that most ticks never read the pool.
    waypoint: Vec2,
    /// The direction in which the agent set out for it.
    approach: Vec2,
    next: u32,
    head: u32,
    /// Counts requests, so that a search for an old one is known for what it is.
    pub serial: u32,
    /// Whether a planner holds a ticket of this agent; there is never more than one.
    pub queued: bool,
    /// Waypoints count only while this is [`RouteState::Following`].
    pub state: RouteState,
}

impl Default for Route {
    fn default() -> Self {
        let (waypoint, approach) = (Vec2::ZERO, Vec2::ZERO);
        Self {
            waypoint,
            approach,
            next: END,
            head: END,
            serial: 0,
            queued: false,
            state: RouteState::Unused,
        }
    }
}

impl Route {
    /// Sets out from `position` along `waypoints`, of which there is at least one.
    pub fn follow(&mut self, position: Vec2, waypoints: &[Vec2], pool: &mut WaypointPool) {
        self.release(pool);
        self.head = pool.store(&waypoints[1..]);
        (self.waypoint, self.approach, self.next) =
            (waypoints[0], waypoints[0] - position, self.head);
        self.state = RouteState::Following;
    }

    /// Gives the waypoints back to the pool.
    pub fn release(&mut self, pool: &mut WaypointPool) {
        pool.release(self.head);
        (self.head, self.next) = (END, END);
    }

    /// The waypoint to head for, once any that `position` has reached is passed.
    #[inline(always)]
    pub fn waypoint(&mut self, position: Vec2, radius: f32, pool: &WaypointPool) -> Vec2 {
        if position.distance_squared(self.waypoint) < 0.25 * radius * radius {
            self.advance(position, pool);
        }
        self.waypoint
    }

    fn advance(&mut self, position: Vec2, pool: &WaypointPool) {
        if let Some(link) = pool.links.get(self.next as usize) {
            (self.waypoint, self.approach, self.next) =
                (link.point, link.point - position, link.next);
        }
    }

    /// The checks that cost a look at the walls, to be made a few times a second. An agent cuts a
    /// turn that it is near, past or held up at; one swept out of sight of its path wants another.
    #[inline]
    pub fn review(
        &mut self,
        position: Vec2,
        radius: f32,
        progress: f32,
        walls: &Walls,
        pool: &WaypointPool,
    ) {
        let ahead = self.waypoint - position;
        let held_up = progress < HELD_UP;
        let at_turn =
            ahead.length_squared() < TURN_RADIUS * TURN_RADIUS || ahead.dot(self.approach) < 0.0;
        if !(held_up || at_turn) {
            return;
        }
        let next = pool.links.get(self.next as usize);
        if next.is_some_and(|next| walls.is_clear(position, next.point, 0.9 * radius)) {
            self.advance(position, pool);
            return;
        }
        // A stopped agent may be caught on a corner that its line of sight just clears.
        let clearance = if progress < STOPPED { 0.5 * radius } else { 0.0 };
        if !walls.is_clear(position, self.waypoint, clearance) {
            self.state = RouteState::Wanted;
        }
    }

    /// The waypoints still ahead.
    pub fn remaining<'a>(&self, pool: &'a WaypointPool) -> impl Iterator<Item = Vec2> + use<'a> {
        let first = Link { point: self.waypoint, next: self.next };
        let first = (self.state == RouteState::Following).then_some(first);
        std::iter::successors(first, |link| pool.links.get(link.next as usize).copied())
            .map(|link| link.point)
    }

    /// The point that lies `distance` further along the path from `position`, or its end.
    pub fn point_ahead(
        &self,
        mut position: Vec2,
        mut distance: f32,
        pool: &WaypointPool,
    ) -> Option<Vec2> {
        let mut reached = None;
        for waypoint in self.remaining(pool) {
            let leg = position.distance(waypoint);
            if leg > distance {
                return Some(position + (waypoint - position) * (distance / leg));
            }
            (position, distance, reached) = (waypoint, distance - leg, Some(waypoint));
        }
        reached
    }

    /// The direction in which the agent set out for the waypoint in hand.
    pub fn approach(&self) -> Vec2 {
        self.approach
    }
}
