//! Sounds, and who hears them. Loudness falls by 6 dB with each doubling of distance beyond a metre.

use std::hash::{Hash, Hasher};

use glam::{IVec2, Vec2, Vec3};

/// Sounds are filed in cells at least as wide as they carry: this many metres, or 4, 16, ... times that.
const LEAST_CELL: f32 = 8.0;

/// One sound.
#[derive(Clone, Copy, Debug)]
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
#[derive(Clone, Copy, Debug)]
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
    pub fn in_the_open(sound: &Sound, place: Vec3) -> f32 {
        sound.pressure / place.distance(sound.place).max(1.0)
    }

    /// Whether a pressure is still heard behind so many walls.
    pub fn hears_through(&self, pressure: f32, walls: u32) -> bool {
        (0..walls).fold(pressure, |left, _| left * self.leak) >= self.threshold
    }
}

/// The recent sounds, filed by how far they carry and where they are.
#[derive(Debug, Default)]
pub struct Soundscape {
    /// In the order of their keys: class, row, column.
    sounds: Vec<([i32; 3], Sound)>,
    /// One bit for each class that occurs.
    classes: u32,
    teams: u32,
}

fn cell(point: Vec2, class: i32) -> IVec2 {
    (point / (LEAST_CELL * (1_u64 << (2 * class)) as f32)).floor().as_ivec2()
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
        (self.classes, self.teams) = (0, 0);
        for (key, sound) in &mut self.sounds {
            let carries = sound.pressure / faintest * 1.001;
            let class = (0..15)
                .find(|class| LEAST_CELL * (1 << (2 * class)) as f32 >= carries)
                .unwrap_or(15);
            let cell = cell(sound.place.truncate(), class);
            *key = [class, cell.y, cell.x];
            (self.classes, self.teams) = (self.classes | 1 << class, self.teams | sound.teams);
        }
        self.sounds.sort_by_key(|filed| filed.0);
    }

    /// Shows `visit` each sound of `teams` that may carry to `point`.
    #[inline]
    pub fn visit_near(&self, point: Vec2, teams: u32, mut visit: impl FnMut(&Sound)) {
        let classes = if self.teams & teams == 0 { 0 } else { self.classes };
        for class in crate::math::set_bits(classes.into()).map(|class| class as i32) {
            let own = cell(point, class);
            for row in own.y - 1..=own.y + 1 {
                let first = self.sounds.partition_point(|filed| filed.0 < [class, row, own.x - 1]);
                let near = self.sounds[first..]
                    .iter()
                    .take_while(|filed| filed.0 <= [class, row, own.x + 1]);
                near.filter(|filed| filed.1.teams & teams != 0).for_each(|filed| visit(&filed.1));
            }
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
