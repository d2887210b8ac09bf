//! Sounds, and who hears them. Loudness falls by 6 dB with each doubling of distance beyond a metre.

use std::hash::{Hash, Hasher};

use bumpalo::collections::Vec as ArenaVec;
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// Sounds are filed by loudness, in classes that each have pressures up to four times those of the last.
const CLASSES: usize = 18;
/// Metres.
const LEAST_CELL: f32 = 4.0;

/// One sound.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sound {
    /// Its maker's id, or [`NOBODY`](super::NOBODY).
    pub who: u64,
    /// The bit of its maker's team; all for nobody.
    pub teams: u32,
    /// Where it is made.
    pub place: Vec3,
    /// Its pressure at a metre, as a multiple of that at 0 dB.
    pub pressure: f32,
    /// The first step in which it can be heard. It may wrap.
    pub step: u32,
}

/// The ears of a crowd.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hearing {
    /// The faintest pressure that is heard.
    pub threshold: f32,
    /// The share of the pressure that gets through a wall.
    pub leak: f32,
}

impl Hearing {
    /// The pressure of so many decibels, as a multiple of that at 0 dB.
    pub fn pressure(decibels: f32) -> f32 {
        libm::exp10f(decibels / 20.0)
    }

    /// What is left of `sound` at `place` if no wall is between.
    #[inline]
    fn in_the_open(sound: &Sound, place: Vec3) -> f32 {
        sound.pressure / place.distance(sound.place).max(1.0)
    }

    /// The fewest walls behind which a pressure is not heard; `None` if that is above `most`.
    pub fn walls_to_mute(&self, pressure: f32, most: u32) -> Option<u32> {
        (0..=most)
            .zip(std::iter::successors(Some(pressure), |left| Some(left * self.leak)))
            .find(|(_, left)| *left < self.threshold)
            .map(|(walls, _)| walls)
    }
}

/// The recent sounds, filed by how loud they are and where.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Soundscape {
    /// In the order of their keys: class, row, column.
    sounds: Vec<([i32; 3], Sound)>,
    /// Those that have sounds.
    classes: Vec<Class>,
    teams: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Class {
    number: i32,
    loudest: f32,
    /// Metres: so wide that a cell holds a few sounds, but no wider than they carry.
    cell: f32,
}

impl Class {
    fn of(sound: &Sound) -> usize {
        // By the exponent of the pressure.
        ((sound.pressure.to_bits() >> 23).saturating_sub(127) as usize / 2).min(CLASSES - 1)
    }

    fn key(self, point: Vec2) -> [i32; 3] {
        let cell = (point / self.cell).floor().as_ivec2();
        [self.number, cell.y, cell.x]
    }
}

impl Soundscape {
    /// Adds a sound, which nobody hears before the next [`Self::file`].
    pub fn add(&mut self, sound: Sound) {
        self.sounds.push(([0; 3], sound));
    }

    /// Whether it has no sounds.
    pub fn is_empty(&self) -> bool {
        self.sounds.is_empty()
    }

    /// Drops the sounds that are `span` steps old, and files the rest. No listener hears a fainter
    /// pressure than `faintest`.
    pub fn file(&mut self, now: u32, span: u32, faintest: f32) {
        self.sounds.retain(|filed| now.wrapping_sub(filed.1.step) < span);
        let mut spans = [(Vec2::MAX, Vec2::MIN, 0.0_f32, 0_u32); CLASSES];
        for (_, sound) in &self.sounds {
            let ((low, high, loudest, count), point) =
                (&mut spans[Class::of(sound)], sound.place.truncate());
            (*low, *high, *loudest, *count) =
                (low.min(point), high.max(point), loudest.max(sound.pressure), *count + 1);
        }
        let class = |number: usize| {
            let (low, high, loudest, count) = spans[number];
            let spacing = if count < 64 {
                f32::MAX
            } else {
                4.0 * ((high - low + 1.0).element_product() / count as f32).sqrt()
            };
            Class {
                number: number as i32,
                loudest,
                cell: spacing.min(loudest / faintest).max(LEAST_CELL),
            }
        };
        let classes: [Class; CLASSES] = std::array::from_fn(class);
        self.sounds
            .iter_mut()
            .for_each(|(key, sound)| *key = classes[Class::of(sound)].key(sound.place.truncate()));
        self.sounds.sort_by_key(|filed| filed.0);
        self.classes.clear();
        self.classes.extend(classes.into_iter().filter(|class| class.loudest > 0.0));
        self.teams = self.sounds.iter().fold(0, |teams, filed| teams | filed.1.teams);
    }

    /// Shows `take` each sound of `teams` that `counts` and in the open would reach `threshold` at `place`, with
    /// that pressure, loudest first, for as long as it returns true. It looks no further than it must.
    pub fn listen(
        &self,
        (place, teams, threshold): (Vec3, u32, f32),
        counts: impl Fn(&Sound) -> bool,
        ranked: &mut ArenaVec<'_, (f32, Sound)>,
        mut take: impl FnMut(f32, &Sound) -> bool,
    ) {
        let (mut done, mut bar) = (
            f32::INFINITY,
            self.classes.iter().fold(0.0, |bar, class| (class.loudest / class.cell).max(bar)),
        );
        while done > threshold && self.teams & teams != 0 {
            bar = bar.max(threshold);
            ranked.clear();
            for class in &self.classes {
                let reach = class.loudest / bar * 1.001 + 0.1;
                let [low, high] = [-reach, reach].map(|by| class.key(place.truncate() + by));
                let mut rest = &self.sounds[self.sounds.partition_point(|filed| filed.0 < low)..];
                while let [(key, sound), later @ ..] = rest
                    && *key <= high
                {
                    if !(low[2]..=high[2]).contains(&key[2]) {
                        let next = [key[0], key[1] + i32::from(key[2] > high[2]), low[2]];
                        rest = &rest[rest.partition_point(|filed| filed.0 < next)..];
                        continue;
                    }
                    let pressure = Hearing::in_the_open(sound, place);
                    ranked.extend(
                        (sound.teams & teams != 0
                            && (bar..done).contains(&pressure)
                            && counts(sound))
                        .then_some((pressure, *sound)),
                    );
                    rest = later;
                }
            }
            ranked.sort_unstable_by_key(|(pressure, sound)| {
                (!pressure.to_bits(), sound.who, sound.place.to_array().map(f32::to_bits))
            });
            if !ranked.iter().all(|(pressure, sound)| take(*pressure, sound)) {
                return;
            }
            (done, bar) = (bar, bar / 3.0);
        }
    }
}

impl Hash for Sound {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (
            self.who,
            self.teams,
            self.step,
            self.place.extend(self.pressure).to_array().map(f32::to_bits),
        )
            .hash(hasher);
    }
}

impl Hash for Soundscape {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.sounds.hash(hasher);
    }
}
