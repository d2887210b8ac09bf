//! Waypoints, and the pool that stores them for all routes.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Marks the end of a list of waypoints, and a waypoint that is not reached by an off-mesh link.
pub(super) const NONE: u32 = u32::MAX;

/// A point of a path, and the off-mesh link that leads to it, if any.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waypoint {
    /// The position in metres.
    pub point: Vec3,
    pub(in crate::nav) link: u32,
}

impl Waypoint {
    /// A waypoint that is reached in a straight line.
    #[inline]
    pub fn at(point: Vec3) -> Self {
        Self { point, link: NONE }
    }

    #[inline(always)]
    pub(in crate::nav) fn is_over_link(&self) -> bool {
        self.link != NONE
    }

    /// The off-mesh link by which the waypoint is reached, as an index into the map's links.
    #[inline(always)]
    pub fn link(&self) -> Option<u32> {
        self.is_over_link().then_some(self.link)
    }
}

/// The waypoints of all routes as linked lists in one array, so that a new path allocates nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WaypointPool {
    /// Each waypoint with the index of the next.
    pub(super) entries: Vec<(Waypoint, u32)>,
    free: u32,
}

impl Default for WaypointPool {
    fn default() -> Self {
        Self { entries: Vec::new(), free: NONE }
    }
}

impl WaypointPool {
    pub(super) fn store(&mut self, waypoints: &[Waypoint]) -> u32 {
        waypoints.iter().rev().fold(NONE, |next, &waypoint| {
            let Some(spare) = self.entries.get_mut(self.free as usize) else {
                self.entries.push((waypoint, next));
                return self.entries.len() as u32 - 1;
            };
            let next_free = std::mem::replace(spare, (waypoint, next)).1;
            std::mem::replace(&mut self.free, next_free)
        })
    }

    pub(super) fn release(&mut self, mut head: u32) {
        while let Some(entry) = self.entries.get_mut(head as usize) {
            let next = std::mem::replace(&mut entry.1, self.free);
            (self.free, head) = (head, next);
        }
    }
}
