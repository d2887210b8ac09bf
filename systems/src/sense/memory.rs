//! Perception memory: what one agent remembers of the agents that it has sensed.

use std::hash::{Hash, Hasher};

use glam::Vec3;
use smallvec::SmallVec;

/// The most records that an agent's memory can hold.
pub const MAX_MEMORY_RECORDS: usize = 32;
/// The source of a sound or smell that no particular agent made.
pub const NOBODY: u64 = u64::MAX;

/// How something was noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Sense {
    #[default]
    Sight,
    Hearing,
    Smell,
}

/// What an agent remembers of one other agent, or of a sound or smell without a source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MemoryRecord {
    /// The other agent's id, or [`NOBODY`].
    pub source: u64,
    /// Its team bit. All bits are set for [`NOBODY`].
    pub teams: u32,
    /// Where it was last noticed.
    pub position: Vec3,
    /// The step in which it was last noticed or was lost from sight. It may wrap.
    pub step: u32,
    /// The step in which it was last heard, if it `was_heard`. An `Option` would make the record a fifth larger.
    pub heard_step: u32,
    /// Whether it has been heard.
    pub was_heard: bool,
    /// Its radius when it was last seen, in metres.
    pub radius: f32,
    /// The sense that last noticed it.
    pub sense: Sense,
    /// Whether it was in sight at the last look.
    pub is_visible: bool,
}

impl MemoryRecord {
    /// The step in which it was last heard, if it was.
    #[inline]
    pub fn heard(&self) -> Option<u32> {
        self.was_heard.then_some(self.heard_step)
    }

    /// A record of something that is noticed in this `step`.
    #[inline]
    pub fn new((source, teams): (u64, u32), position: Vec3, sense: Sense, step: u32) -> Self {
        Self {
            source,
            teams,
            position,
            step,
            heard_step: if sense == Sense::Hearing { step } else { 0 },
            was_heard: sense == Sense::Hearing,
            radius: 0.0,
            sense,
            is_visible: sense == Sense::Sight,
        }
    }
}

impl Hash for MemoryRecord {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            source,
            teams,
            position,
            step,
            heard_step,
            was_heard,
            radius,
            sense,
            is_visible,
        } = *self;
        (
            source,
            teams,
            position.extend(radius).to_array().map(f32::to_bits),
            step,
            heard_step,
            was_heard,
            sense,
            is_visible,
        )
            .hash(hasher);
    }
}

/// A change to a memory record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum MemoryChange {
    Seen,
    Lost,
    Heard,
    Forgotten,
}

/// Updates one agent's records within a fixed capacity. The visible ones come first, nearest first, and then
/// the rest, newest first. Each `Seen` is followed by one `Lost`, and every record that is dropped is
/// `Forgotten`.
pub struct PerceptionMemory<'a, OnChange> {
    /// The storage, which must not be empty.
    pub records: &'a mut [MemoryRecord],
    /// The number of records in use.
    pub count: usize,
    /// The number of this step.
    pub now: u32,
    /// Called for each change.
    pub on_change: OnChange,
}

impl<OnChange: FnMut(MemoryChange, &MemoryRecord)> PerceptionMemory<'_, OnChange> {
    /// Merges in the result of a look: the `sighted` agents, nearest first, which must fit the capacity.
    pub fn see(&mut self, sighted: &[MemoryRecord]) {
        // Filled in place, since a move would copy its whole inline capacity.
        let mut old = SmallVec::<[_; MAX_MEMORY_RECORDS]>::new();
        old.extend_from_slice(&self.records[..self.count]);
        self.count = sighted.len();
        for known in
            old.iter().filter(|known| sighted.iter().all(|other| other.source != known.source))
        {
            let step = if known.is_visible { self.now } else { known.step };
            let out_of_sight = MemoryRecord { step, is_visible: false, ..*known };
            if known.is_visible {
                (self.on_change)(MemoryChange::Lost, &out_of_sight);
            }
            match self.records.get_mut(self.count) {
                Some(slot) => (*slot, self.count) = (out_of_sight, self.count + 1),
                None => (self.on_change)(MemoryChange::Forgotten, &out_of_sight),
            }
        }
        for (slot, &new) in self.records.iter_mut().zip(sighted) {
            let before = old.iter().find(|known| known.source == new.source);
            let (heard_step, was_heard) =
                before.map_or((0, false), |known| (known.heard_step, known.was_heard));
            *slot = MemoryRecord { heard_step, was_heard, ..new };
            if !before.is_some_and(|known| known.is_visible) {
                (self.on_change)(MemoryChange::Seen, slot);
            }
        }
    }

    /// Records a sound or a smell. If the memory is full, it replaces the oldest record out of sight, but
    /// never a visible one.
    pub fn notice(&mut self, new: MemoryRecord) {
        let MemoryRecord { source, sense, .. } = new;
        if sense == Sense::Hearing {
            (self.on_change)(MemoryChange::Heard, &new);
        }
        let known = &self.records[..self.count];
        let visible = known.partition_point(|known| known.is_visible);
        let is_same = |known: &MemoryRecord| {
            known.source == source && (source != NOBODY || known.sense == sense)
        };
        let replaced =
            known.iter().position(is_same).unwrap_or(self.count.min(self.records.len() - 1));
        if replaced < visible {
            self.records[..visible].iter_mut().filter(|known| known.source == source).for_each(
                |known| (known.heard_step, known.was_heard) = (new.heard_step, new.was_heard),
            );
            return;
        }
        if replaced < self.count && !is_same(&self.records[replaced]) {
            (self.on_change)(MemoryChange::Forgotten, &self.records[replaced]);
        }
        self.records.copy_within(visible..replaced, visible + 1);
        (self.records[visible], self.count) = (new, self.count.max(replaced + 1));
    }

    /// Drops the records that have been out of sight and unnoticed for `lifetime` steps.
    pub fn expire(&mut self, lifetime: u32) {
        while let [.., last] = &self.records[..self.count]
            && !last.is_visible
            && self.now.wrapping_sub(last.step) >= lifetime
        {
            (self.on_change)(MemoryChange::Forgotten, last);
            self.count -= 1;
        }
    }
}
