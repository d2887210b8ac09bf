//! Sounds, and who hears them. Loudness falls by 6 dB with each doubling of distance beyond a metre.

use std::hash::{Hash, Hasher};

use bumpalo::collections::Vec as ArenaVec;
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// Sounds are indexed in this many classes of loudness. Each spans a factor of four in pressure.
const CLASSES: usize = 18;
/// The least side of a cell, in metres.
const MIN_CELL_SIZE: f32 = 4.0;

/// One sound.
#[derive(Clone, Copy, Debug)]
pub struct Sound {
    /// The id of the agent that made it, or [`NOBODY`](super::NOBODY).
    pub source: u64,
    /// That agent's team bit. All bits are set if no agent made it.
    pub teams: u32,
    /// Where it is made.
    pub position: Vec3,
    /// The metres above that from which it spreads.
    pub lift: f32,
    /// Its pressure at a metre, as a multiple of that at 0 dB.
    pub pressure: f32,
    /// The first step in which it can be heard. It may wrap.
    pub step: u32,
}

/// The hearing parameters of a crowd.
#[derive(Clone, Copy, Debug)]
pub struct Hearing {
    /// The faintest pressure that is heard.
    pub threshold: f32,
    /// The fraction of the pressure that gets through a wall.
    pub wall_transmission: f32,
}

impl Hearing {
    /// The pressure of a level in `decibels`, as a multiple of that at 0 dB.
    pub fn pressure(decibels: f32) -> f32 {
        libm::exp10f(decibels / 20.0)
    }

    /// The pressure of `sound` at `position` if no wall is between.
    #[inline]
    fn unobstructed_pressure(sound: &Sound, position: Vec3) -> f32 {
        sound.pressure / position.distance(sound.position).max(1.0)
    }

    /// The fewest walls behind which `pressure` is not heard, or `None` if that is more than `max_walls`.
    pub fn walls_to_mute(&self, pressure: f32, max_walls: u32) -> Option<u32> {
        (0..=max_walls)
            .zip(std::iter::successors(Some(pressure), |left| Some(left * self.wall_transmission)))
            .find(|(_, left)| *left < self.threshold)
            .map(|(walls, _)| walls)
    }
}

/// The recent sounds, indexed by loudness and position. Add sounds, call [`Self::reindex`], and then listen.
#[derive(Clone, Debug, Default)]
pub struct SoundIndex {
    /// Sorted by key: class, row, column.
    sounds: Vec<([i32; 3], Sound)>,
    /// The classes that have sounds.
    classes: Vec<LoudnessClass>,
    teams: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LoudnessClass {
    number: i32,
    loudest: f32,
    /// The side of a cell, in metres: wide enough to hold a few sounds, but no wider than they carry.
    cell_size: f32,
}

impl LoudnessClass {
    fn of(sound: &Sound) -> usize {
        // By the exponent of the pressure.
        ((sound.pressure.to_bits() >> 23).saturating_sub(127) as usize / 2).min(CLASSES - 1)
    }

    fn key(self, point: Vec2) -> [i32; 3] {
        let cell = (point / self.cell_size).floor().as_ivec2();
        [self.number, cell.y, cell.x]
    }
}

/// How a [`SoundIndex`] has indexed its sounds, without the sounds.
#[derive(Serialize, Deserialize)]
pub struct SoundKeys {
    keys: Vec<[i32; 3]>,
    classes: Vec<LoudnessClass>,
    teams: u32,
}

impl SoundIndex {
    /// The sounds, in the order of the index.
    pub fn iter(&self) -> impl Iterator<Item = &Sound> {
        self.sounds.iter().map(|(_, sound)| sound)
    }

    /// A copy of the index.
    pub fn keys(&self) -> SoundKeys {
        let keys = self.sounds.iter().map(|&(key, _)| key).collect();
        SoundKeys { keys, classes: self.classes.clone(), teams: self.teams }
    }

    /// Takes on an index of the same sounds. `None` if it is of another number.
    pub fn set_keys(&mut self, SoundKeys { keys, classes, teams }: SoundKeys) -> Option<()> {
        (keys.len() == self.sounds.len()).then_some(())?;
        self.sounds.iter_mut().zip(keys).for_each(|((own, _), key)| *own = key);
        (self.classes, self.teams) = (classes, teams);
        Some(())
    }

    /// Adds a sound. It cannot be heard before the next [`Self::reindex`].
    pub fn add(&mut self, sound: Sound) {
        self.sounds.push(([0; 3], sound));
    }

    /// Whether there are no sounds.
    pub fn is_empty(&self) -> bool {
        self.sounds.is_empty()
    }

    /// Drops the sounds that are `lifetime` steps old, and indexes the rest. `faintest` is the lowest
    /// threshold of any listener.
    pub fn reindex(&mut self, now: u32, lifetime: u32, faintest: f32) {
        self.sounds.retain(|entry| now.wrapping_sub(entry.1.step) < lifetime);
        let mut extents = [(Vec2::MAX, Vec2::MIN, 0.0_f32, 0_u32); CLASSES];
        for (_, sound) in &self.sounds {
            let ((low, high, loudest, count), point) =
                (&mut extents[LoudnessClass::of(sound)], sound.position.truncate());
            (*low, *high, *loudest, *count) =
                (low.min(point), high.max(point), loudest.max(sound.pressure), *count + 1);
        }
        let class = |number: usize| {
            let (low, high, loudest, count) = extents[number];
            let spacing = if count < 64 {
                f32::MAX
            } else {
                4.0 * ((high - low + 1.0).element_product() / count as f32).sqrt()
            };
            LoudnessClass {
                number: number as i32,
                loudest,
                cell_size: spacing.min(loudest / faintest).max(MIN_CELL_SIZE),
            }
        };
        let classes: [LoudnessClass; CLASSES] = std::array::from_fn(class);
        self.sounds.iter_mut().for_each(|(key, sound)| {
            *key = classes[LoudnessClass::of(sound)].key(sound.position.truncate())
        });
        self.sounds.sort_by_key(|entry| entry.0);
        self.classes.clear();
        self.classes.extend(classes.into_iter().filter(|class| class.loudest > 0.0));
        self.teams = self.sounds.iter().fold(0, |teams, entry| teams | entry.1.teams);
    }

    /// Calls `visit` with the pressure of each sound, and the sound, loudest first, until it returns false.
    /// It visits the sounds of `teams` that pass `accepts` and would reach `threshold` at `position` if there
    /// were no walls. The search widens only as far as it must. `ranked` is scratch.
    pub fn listen(
        &self,
        (position, teams, threshold): (Vec3, u32, f32),
        accepts: impl Fn(&Sound) -> bool,
        ranked: &mut ArenaVec<'_, (f32, Sound)>,
        mut visit: impl FnMut(f32, &Sound) -> bool,
    ) {
        let (mut upper, mut lower) = (
            f32::INFINITY,
            self.classes
                .iter()
                .fold(0.0, |lower, class| (class.loudest / class.cell_size).max(lower)),
        );
        while upper > threshold && self.teams & teams != 0 {
            lower = lower.max(threshold);
            ranked.clear();
            for class in &self.classes {
                let reach = class.loudest / lower * 1.001 + 0.1;
                let [low, high] = [-reach, reach].map(|by| class.key(position.truncate() + by));
                let mut rest = &self.sounds[self.sounds.partition_point(|entry| entry.0 < low)..];
                while let [(key, sound), later @ ..] = rest
                    && *key <= high
                {
                    if !(low[2]..=high[2]).contains(&key[2]) {
                        let next = [key[0], key[1] + i32::from(key[2] > high[2]), low[2]];
                        rest = &rest[rest.partition_point(|entry| entry.0 < next)..];
                        continue;
                    }
                    let pressure = Hearing::unobstructed_pressure(sound, position);
                    ranked.extend(
                        (sound.teams & teams != 0
                            && (lower..upper).contains(&pressure)
                            && accepts(sound))
                        .then_some((pressure, *sound)),
                    );
                    rest = later;
                }
            }
            ranked.sort_unstable_by_key(|(pressure, sound)| {
                (!pressure.to_bits(), sound.source, sound.position.to_array().map(f32::to_bits))
            });
            if !ranked.iter().all(|(pressure, sound)| visit(*pressure, sound)) {
                return;
            }
            (upper, lower) = (lower, lower / 3.0);
        }
    }
}

impl Hash for Sound {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (
            self.source,
            self.teams,
            self.step,
            self.lift.to_bits(),
            self.position.extend(self.pressure).to_array().map(f32::to_bits),
        )
            .hash(hasher);
    }
}

impl Hash for SoundIndex {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.sounds.hash(hasher);
    }
}
