//! What one agent remembers of others.

use std::hash::{Hash, Hasher};

use glam::Vec2;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The most that an agent can keep in mind.
pub const MOST_RECOLLECTIONS: usize = 32;
/// Stands for the maker of a sound or smell that is nobody in particular.
pub const NOBODY: u64 = u64::MAX;

/// How something was noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Sense {
    #[default]
    Sight,
    Hearing,
    Smell,
}

/// What is known of one other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recollection {
    /// Its id, or [`NOBODY`].
    pub who: u64,
    /// The bit of its team; all for nobody.
    pub teams: u32,
    /// Where it was last noticed.
    pub position: Vec2,
    /// The step in which it was last noticed or was lost from sight. It may wrap.
    pub step: u32,
    /// The step in which it was last heard, if it was.
    pub heard: Option<u32>,
    /// Of its body when it was last seen; metres.
    pub radius: f32,
    /// How.
    pub sense: Sense,
    /// Whether it was in sight at the last look.
    pub is_visible: bool,
}

impl Recollection {
    /// Of something that is noticed in this `step`.
    #[inline]
    pub fn new((who, teams): (u64, u32), position: Vec2, sense: Sense, step: u32) -> Self {
        Self {
            who,
            teams,
            position,
            step,
            heard: (sense == Sense::Hearing).then_some(step),
            radius: 0.0,
            sense,
            is_visible: sense == Sense::Sight,
        }
    }
}

impl Hash for Recollection {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { who, teams, position, step, heard, radius, sense, is_visible } = *self;
        (
            who,
            teams,
            position.extend(radius).to_array().map(f32::to_bits),
            step,
            heard,
            sense,
            is_visible,
        )
            .hash(hasher);
    }
}

/// What becomes of a recollection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Change {
    Seen,
    Lost,
    Heard,
    Forgotten,
}

/// Recollections in a fixed room: those in sight, nearest first, and then the rest, newest first.
/// Each `Seen` is followed by one `Lost`, and whatever leaves is `Forgotten`.
pub struct Memory<'a, Tell> {
    /// Not empty.
    pub room: &'a mut [Recollection],
    /// How much of the room is in use.
    pub count: usize,
    /// The number of this step.
    pub now: u32,
    /// Hears of each change.
    pub tell: Tell,
}

impl<Tell: FnMut(Change, &Recollection)> Memory<'_, Tell> {
    /// Takes in a look, which found no more than there is room for, nearest first.
    pub fn see(&mut self, sighted: &[Recollection]) {
        // Filled in place, since a move would copy all of its room.
        let mut old = SmallVec::<[_; MOST_RECOLLECTIONS]>::new();
        old.extend_from_slice(&self.room[..self.count]);
        self.count = sighted.len();
        for known in old.iter().filter(|known| sighted.iter().all(|other| other.who != known.who)) {
            let step = if known.is_visible { self.now } else { known.step };
            let out_of_sight = Recollection { step, is_visible: false, ..*known };
            if known.is_visible {
                (self.tell)(Change::Lost, &out_of_sight);
            }
            match self.room.get_mut(self.count) {
                Some(place) => (*place, self.count) = (out_of_sight, self.count + 1),
                None => (self.tell)(Change::Forgotten, &out_of_sight),
            }
        }
        for (place, &new) in self.room.iter_mut().zip(sighted) {
            let before = old.iter().find(|known| known.who == new.who);
            *place = Recollection { heard: before.and_then(|known| known.heard), ..new };
            if !before.is_some_and(|known| known.is_visible) {
                (self.tell)(Change::Seen, place);
            }
        }
    }

    /// Takes in a sound or a smell. It displaces the oldest of those out of sight, but none in sight.
    pub fn notice(&mut self, new: Recollection) {
        let Recollection { who, sense, .. } = new;
        if sense == Sense::Hearing {
            (self.tell)(Change::Heard, &new);
        }
        let known = &self.room[..self.count];
        let visible = known.partition_point(|known| known.is_visible);
        let is_same =
            |known: &Recollection| known.who == who && (who != NOBODY || known.sense == sense);
        let replaced =
            known.iter().position(is_same).unwrap_or(self.count.min(self.room.len() - 1));
        if replaced < visible {
            self.room[..visible]
                .iter_mut()
                .filter(|known| known.who == who)
                .for_each(|known| known.heard = new.heard);
            return;
        }
        if replaced < self.count && !is_same(&self.room[replaced]) {
            (self.tell)(Change::Forgotten, &self.room[replaced]);
        }
        self.room.copy_within(visible..replaced, visible + 1);
        (self.room[visible], self.count) = (new, self.count.max(replaced + 1));
    }

    /// Drops what has been out of sight and unnoticed for `span` steps.
    pub fn fade(&mut self, span: u32) {
        while let [.., last] = &self.room[..self.count]
            && !last.is_visible
            && self.now.wrapping_sub(last.step) >= span
        {
            (self.tell)(Change::Forgotten, last);
            self.count -= 1;
        }
    }
}
