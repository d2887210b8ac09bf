//! A body that a player moves: its inertia, its jumps, and keeping it out of others.

use std::hash::{Hash, Hasher};

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::Exchange;
use super::half_planes::HARD_CORE;
use crate::math::lanes::dispatch;
use crate::math::{InstructionSet, set_bits};
use crate::spatial::{NeighbourGrid, Sieve};

/// Metres per second below which it is idle.
const STILL: f32 = 0.05;
/// Times its walking speed above which it runs; over 1, so that rounding does not decide.
const RUNNING_ABOVE: f32 = 1.05;
/// Seconds for which a jump that is asked for in the air waits for the ground.
const JUMP_PATIENCE: f32 = 0.15;
/// Metres per second of others that the search for them allows for.
const OTHERS_SPEED: f32 = 15.0;

/// What a character can do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Physics {
    /// Its running speed, in walking speeds.
    pub run_factor: f32,
    /// m/s², toward the velocity that it is asked for.
    pub acceleration: f32,
    /// m/s², when it is asked for none.
    pub braking: f32,
    /// The share of its acceleration that it has in the air.
    pub air_control: f32,
    /// Metres.
    pub jump_height: f32,
    /// m/s².
    pub gravity: f32,
}

/// The states of its movement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Movement {
    /// Standing.
    #[default]
    Idle,
    /// At up to its walking speed.
    Walk,
    /// Faster.
    Run,
    /// In the air and rising.
    Jump,
    /// In the air and not rising.
    Fall,
}

/// What a character has besides an agent's place and velocity.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Carriage {
    /// Where the player wants it to go, of at most unit length.
    pub heading: Vec2,
    /// Whether at its running speed.
    pub runs: bool,
    /// Seconds for which a jump is still wanted.
    jump_wanted: f32,
    /// Its state.
    pub movement: Movement,
    /// Metres from its place on the map up to its feet.
    pub lift: f32,
    /// Metres per second upward, in the air.
    pub climb: f32,
    /// Seconds that are left of a leap along a link.
    pub leap: f32,
    /// Whether something held it back in the last step.
    pub is_touching: bool,
}

impl Hash for Carriage {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { heading, runs, jump_wanted, movement, lift, climb, leap, is_touching } = *self;
        let numbers = [heading.x, heading.y, jump_wanted, lift, climb, leap].map(f32::to_bits);
        (numbers, runs, movement, is_touching).hash(hasher);
    }
}

impl Carriage {
    /// That of a body on the ground at `speed`, given its `walking` speed.
    pub fn grounded(speed: f32, walking: f32) -> Self {
        let movement = match speed {
            ..STILL => Movement::Idle,
            _ if speed > RUNNING_ABOVE * walking => Movement::Run,
            _ => Movement::Walk,
        };
        Self { movement, ..Self::default() }
    }

    /// Has it jump as soon as it can, if that is soon.
    pub fn ask_to_jump(&mut self) {
        self.jump_wanted = JUMP_PATIENCE;
    }

    /// Whether its feet are off the ground.
    pub fn is_airborne(&self) -> bool {
        matches!(self.movement, Movement::Jump | Movement::Fall)
    }

    /// Jumps if it should and can, and tells whether.
    pub fn take_off(&mut self, physics: &Physics, dt: f32) -> bool {
        let jumps = self.jump_wanted > 0.0 && !self.is_airborne() && physics.jump_height > 0.0;
        self.jump_wanted = if jumps { 0.0 } else { (self.jump_wanted - dt).max(0.0) };
        if jumps {
            self.movement = Movement::Jump;
            self.climb = (2.0 * physics.gravity * physics.jump_height).sqrt();
        }
        jumps
    }

    /// Begins a leap to ground that is `rise` metres higher and `length` away. It is as low an arc as
    /// gets there at `speed`, and one that is jumped clears both ends by the height of a jump.
    pub fn begin_leap(&mut self, physics: &Physics, (length, rise): (f32, f32), speed: f32) {
        let over = if self.is_airborne() { physics.jump_height } else { 0.0 };
        let fall_time = |drop: f32| (2.0 * drop / physics.gravity).sqrt();
        let least = fall_time(rise.max(0.0) + over) + fall_time((-rise).max(0.0) + over);
        self.leap = least.max(length / speed).max(1e-3);
        self.climb = rise / self.leap + 0.5 * physics.gravity * self.leap;
        self.movement = Movement::Fall;
    }

    /// Its next velocity, if nothing is in the way.
    pub fn accelerate(&self, physics: &Physics, velocity: Vec2, walking: f32, dt: f32) -> Vec2 {
        let wanted = self.heading * walking * if self.runs { physics.run_factor } else { 1.0 };
        let rate = match (self.is_airborne(), wanted == Vec2::ZERO) {
            (true, true) => 0.0,
            (true, false) => physics.acceleration * physics.air_control,
            (false, true) => physics.braking,
            (false, false) => physics.acceleration,
        };
        velocity + (wanted - velocity).clamp_length_max(rate * dt)
    }

    /// Ends a step in which its place rose by `rise` metres at a level `speed`. If it has landed, tells
    /// how fast it was falling.
    pub fn finish_step(
        &mut self,
        physics: &Physics,
        (speed, walking): (f32, f32),
        rise: f32,
        dt: f32,
    ) -> Option<f32> {
        let mut landing = None;
        if self.is_airborne() {
            // Exact for constant gravity, so a jump is as high whatever the length of a step.
            self.lift += (self.climb - 0.5 * physics.gravity * dt) * dt - rise;
            self.climb -= physics.gravity * dt;
            let was_leaping = self.leap > 0.0;
            self.leap = (self.leap - dt).max(0.0);
            if self.leap > 0.0 || self.lift > 0.0 && !was_leaping {
                self.movement = if self.climb > 0.0 { Movement::Jump } else { Movement::Fall };
                return None;
            }
            landing = Some((-self.climb).max(0.0));
            (self.lift, self.climb) = (0.0, 0.0);
        }
        self.movement = Self::grounded(speed, walking).movement;
        landing
    }
}

/// One who limits a character's step.
#[derive(Clone, Copy, Debug)]
pub struct Bystander {
    /// Its id.
    pub id: u32,
    /// Of unit length.
    toward: Vec2,
    /// Metres that the step may go that way.
    room: f32,
}

/// All those near a character, by id.
#[derive(Debug, Default)]
pub struct Bystanders(Vec<Bystander>);

impl Bystanders {
    /// Those whom the body at `place` could touch in a `step`, where avoidance has just sent them.
    /// None of them has counted on more than that it stands still.
    pub fn of(
        set: InstructionSet,
        (grid, sieve, exchanges): (&NeighbourGrid, Sieve<'_>, &[Exchange]),
        (place, position, radius): (usize, Vec2, f32),
        step: Vec2,
        dt: f32,
    ) -> Self {
        let reach = radius + 2.0 * step.length() + OTHERS_SPEED * dt;
        let ((low, high), mut found) =
            (grid.with_slack(position - reach, position + reach), vec![]);
        dispatch!(set, simd => grid.visit_box(simd, low, high, u32::MAX, |_, cluster, used| {
            for lane in set_bits(used) {
                let (other, size) = (cluster.place[lane] as usize, cluster.signed_radius[lane]);
                let there = Vec2::new(cluster.x[lane], cluster.y[lane]);
                let offset = there + exchanges[other].outcome().velocity * dt - position;
                let gap = (offset.length() - HARD_CORE * (radius + size.abs())).max(0.0);
                // One that never gives way may be a character too, which takes the other half.
                let room = if size < 0.0 { 0.5 * gap } else { gap };
                // Who else is in the clusters depends on scratch.
                let is_near = there.distance(position) < reach + size.abs();
                if other != place && is_near && room < step.length() && sieve.lets_meet(place, other) {
                    let toward = offset.normalize_or_zero();
                    found.push(Bystander { id: cluster.id[lane], toward, room });
                }
            }
        }));
        found.sort_unstable_by_key(|bystander| bystander.id);
        Self(found)
    }

    /// The first whom `step` goes too far toward.
    pub fn in_the_way(&self, step: Vec2) -> Option<&Bystander> {
        self.0.iter().find(|other| step.dot(other.toward) > other.room + 1e-4)
    }

    /// About the nearest step to `step` that goes too far toward nobody.
    pub fn slide(&self, mut step: Vec2) -> Vec2 {
        for other in (0..4).flat_map(|_| &self.0) {
            step -= other.toward * (step.dot(other.toward) - other.room).max(0.0);
        }
        let shares = self.0.iter().filter(|other| step.dot(other.toward) > other.room + 1e-5);
        step * shares.map(|other| other.room / step.dot(other.toward)).fold(1.0, f32::min)
    }
}
