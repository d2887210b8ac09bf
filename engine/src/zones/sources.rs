//! A source's timetable, and the bodies that are in its way.

use std::hash::{Hash, Hasher};

use throng_systems::crowd::Zone;
use throng_systems::math::{Vec2, Vec3};

use super::state::Zones;
use crate::SourceId;

/// When a source's agents are due, and where they come in.
#[derive(Clone)]
pub(crate) struct Spawner {
    /// The low and high corners of the box in which agents are spawned.
    pub(crate) area: (Vec3, Vec3),
    /// The radius of the new agents, in metres.
    pub(crate) radius: f32,
    /// The number of agents to spawn in all.
    pub(crate) count: usize,
    /// Agents come in whole groups of this size.
    pub(crate) group_size: usize,
    /// The tick in which the first agent is due.
    pub(crate) start: u64,
    pub(crate) per_tick: f64,
    /// The number of agents spawned so far.
    pub(crate) spawned: usize,
    /// The bodies near the area after this step's move, each with its radius.
    pub(crate) nearby_bodies: Vec<(Vec3, f32)>,
}

impl Hash for Spawner {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.count, self.start, self.per_tick.to_bits(), self.spawned).hash(hasher);
    }
}

impl Spawner {
    pub(crate) fn remaining(&self) -> usize {
        self.count - self.spawned
    }

    /// The number of agents to spawn at the end of step `tick`. It is a multiple of the group size,
    /// except for the last agents.
    pub(crate) fn due(&self, tick: u64) -> usize {
        let Some(elapsed) = (tick + 1).checked_sub(self.start) else { return 0 };
        let so_far = ((elapsed as f64 * self.per_tick + 1e-6) as usize).saturating_add(1);
        so_far
            .min(self.count)
            .next_multiple_of(self.group_size)
            .min(self.count)
            .saturating_sub(self.spawned)
    }

    /// The corners of the ground that a new agent may cover.
    pub(super) fn bounds(&self) -> (Vec2, Vec2) {
        (self.area.0.truncate() - self.radius, self.area.1.truncate() + self.radius)
    }

    /// Whether a body could be in the way of an agent that is spawned at the end of step `tick`.
    #[inline]
    pub(crate) fn is_blocked_by(&self, place: Vec3, radius: f32, tick: u64) -> bool {
        let (point, (low, high)) = (place.truncate(), self.area);
        point.distance(point.clamp(low.truncate(), high.truncate())) < radius + self.radius
            && self.due(tick) > 0
    }
}

impl Zones {
    pub(crate) fn add_source(&mut self, source: Spawner) -> SourceId {
        let index = self.sources.len() as u32;
        self.add_to_grid(Zone::Source(index), source.bounds());
        self.sources.push(source);
        SourceId(index)
    }
}
