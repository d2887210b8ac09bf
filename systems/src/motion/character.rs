//! The character controller of a player's body: acceleration, jumps, and sliding along other agents.

use std::hash::{Hash, Hasher};

use glam::Vec2;

use super::half_planes::HARD_CORE;
use super::{AvoidanceRecord, BodyRecord};
use crate::math::lanes::dispatch;
use crate::math::{InstructionSet, set_bits};
use crate::spatial::{CollisionFilter, NeighbourGrid};

/// The speed below which a character is idle, in m/s.
const IDLE_SPEED: f32 = 0.05;
/// A character runs above this multiple of its walking speed. It is over 1, so that rounding does not decide.
const RUNNING_ABOVE: f32 = 1.05;
/// The seconds for which a jump that is asked for in the air stays buffered.
const JUMP_BUFFER_SECONDS: f32 = 0.15;
/// The highest speed of other agents that the search for contacts allows for, in m/s.
const MAX_OTHER_SPEED: f32 = 15.0;

/// The movement parameters of a character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CharacterPhysics {
    /// The running speed, as a multiple of the walking speed.
    pub run_factor: f32,
    /// In m/s², toward the velocity that the input asks for.
    pub acceleration: f32,
    /// In m/s², when there is no input.
    pub braking: f32,
    /// The fraction of the acceleration that is available in the air.
    pub air_control: f32,
    /// Metres.
    pub jump_height: f32,
    /// m/s².
    pub gravity: f32,
}

/// What a character is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MovementState {
    /// Standing.
    #[default]
    Idle,
    /// Moving at up to the walking speed.
    Walk,
    /// Moving faster than the walking speed.
    Run,
    /// In the air and rising.
    Jump,
    /// In the air and not rising.
    Fall,
}

/// A character's input and vertical motion. Its position and horizontal velocity are those of its agent.
#[derive(Clone, Copy, Debug, Default)]
pub struct CharacterController {
    /// The player's movement input, of at most unit length.
    pub input: Vec2,
    /// Whether the player wants to run.
    pub runs: bool,
    /// The seconds for which a requested jump stays buffered.
    pub jump_buffer: f32,
    /// What the character is doing.
    pub movement: MovementState,
    /// The height of its feet above its position on the map, in metres.
    pub height_above_ground: f32,
    /// Its upward speed while airborne, in m/s.
    pub vertical_speed: f32,
    /// The seconds that are left of a leap along a link.
    pub leap_seconds: f32,
    /// Whether something blocked it in the last step.
    pub is_touching: bool,
}

impl Hash for CharacterController {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            input,
            runs,
            jump_buffer,
            movement,
            height_above_ground,
            vertical_speed,
            leap_seconds,
            is_touching,
        } = *self;
        let numbers =
            [input.x, input.y, jump_buffer, height_above_ground, vertical_speed, leap_seconds]
                .map(f32::to_bits);
        (numbers, runs, movement, is_touching).hash(hasher);
    }
}

impl CharacterController {
    /// The state of a character that moves on the ground at `speed`.
    pub fn grounded(speed: f32, walking_speed: f32) -> Self {
        let movement = match speed {
            ..IDLE_SPEED => MovementState::Idle,
            _ if speed > RUNNING_ABOVE * walking_speed => MovementState::Run,
            _ => MovementState::Walk,
        };
        Self { movement, ..Self::default() }
    }

    /// Has the character stand on the ground, and keeps its input.
    pub fn stand(&mut self) {
        *self = Self { input: self.input, runs: self.runs, ..Self::default() };
    }

    /// Buffers a jump, which happens if the character is on the ground soon enough.
    pub fn request_jump(&mut self) {
        self.jump_buffer = JUMP_BUFFER_SECONDS;
    }

    /// Whether the character's feet are off the ground.
    pub fn is_airborne(&self) -> bool {
        matches!(self.movement, MovementState::Jump | MovementState::Fall)
    }

    /// Starts a buffered jump if the character is on the ground, and returns whether it did.
    pub fn try_jump(&mut self, physics: &CharacterPhysics, dt: f32) -> bool {
        let jumps = self.jump_buffer > 0.0 && !self.is_airborne() && physics.jump_height > 0.0;
        self.jump_buffer = if jumps { 0.0 } else { (self.jump_buffer - dt).max(0.0) };
        if jumps {
            self.movement = MovementState::Jump;
            self.vertical_speed = (2.0 * physics.gravity * physics.jump_height).sqrt();
        }
        jumps
    }

    /// Begins a leap to ground that is `rise` metres higher and `length` metres away. The arc is the lowest
    /// that gets there at no more than `speed`. If the character has jumped, it clears both ends by the jump
    /// height.
    pub fn begin_leap(
        &mut self,
        physics: &CharacterPhysics,
        (length, rise): (f32, f32),
        speed: f32,
    ) {
        let over = if self.is_airborne() { physics.jump_height } else { 0.0 };
        let fall_time = |drop: f32| (2.0 * drop / physics.gravity).sqrt();
        let least = fall_time(rise.max(0.0) + over) + fall_time((-rise).max(0.0) + over);
        self.leap_seconds = least.max(length / speed).max(1e-3);
        self.vertical_speed = rise / self.leap_seconds + 0.5 * physics.gravity * self.leap_seconds;
        self.movement = MovementState::Fall;
    }

    /// The character's next velocity, if nothing is in the way.
    pub fn accelerate(
        &self,
        physics: &CharacterPhysics,
        velocity: Vec2,
        walking_speed: f32,
        dt: f32,
    ) -> Vec2 {
        let wanted = self.input * walking_speed * if self.runs { physics.run_factor } else { 1.0 };
        let rate = match (self.is_airborne(), wanted == Vec2::ZERO) {
            (true, true) => 0.0,
            (true, false) => physics.acceleration * physics.air_control,
            (false, true) => physics.braking,
            (false, false) => physics.acceleration,
        };
        velocity + (wanted - velocity).clamp_length_max(rate * dt)
    }

    /// Ends a step in which the character moved at a horizontal `speed` and its position on the map rose by
    /// `rise` metres. If it has landed, returns the speed of its fall.
    pub fn finish_step(
        &mut self,
        physics: &CharacterPhysics,
        (speed, walking_speed): (f32, f32),
        rise: f32,
        dt: f32,
    ) -> Option<f32> {
        let mut landing = None;
        if self.is_airborne() {
            // Exact for constant gravity, so a jump is as high whatever the length of a step.
            self.height_above_ground +=
                (self.vertical_speed - 0.5 * physics.gravity * dt) * dt - rise;
            self.vertical_speed -= physics.gravity * dt;
            let was_leaping = self.leap_seconds > 0.0;
            self.leap_seconds = (self.leap_seconds - dt).max(0.0);
            if self.leap_seconds > 0.0 || self.height_above_ground > 0.0 && !was_leaping {
                self.movement = if self.vertical_speed > 0.0 {
                    MovementState::Jump
                } else {
                    MovementState::Fall
                };
                return None;
            }
            landing = Some((-self.vertical_speed).max(0.0));
            (self.height_above_ground, self.vertical_speed) = (0.0, 0.0);
        }
        self.movement = Self::grounded(speed, walking_speed).movement;
        landing
    }
}

/// The limit that one nearby agent puts on a character's step.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// The agent's id.
    pub id: u32,
    /// The unit vector toward the agent.
    direction: Vec2,
    /// The metres that the step may go in that direction.
    max_distance: f32,
}

/// The contacts of one character, sorted by id.
#[derive(Debug, Default)]
pub struct Contacts(Vec<Contact>);

impl Contacts {
    /// Finds the agents that the character at `grid_index` could touch in a `step`, at the positions to which
    /// avoidance has just sent them. They have assumed only that the character stands still.
    pub fn find(
        set: InstructionSet,
        (grid, drift, filter): (&NeighbourGrid, f32, CollisionFilter<'_>),
        (bodies, records): (&[BodyRecord], &[AvoidanceRecord]),
        (grid_index, position, radius): (usize, Vec2, f32),
        step: Vec2,
        dt: f32,
    ) -> Self {
        let reach = radius + 2.0 * step.length() + MAX_OTHER_SPEED * dt;
        let ((low, high), mut found) =
            (grid.with_slack(position - reach - drift, position + reach + drift), vec![]);
        dispatch!(set, simd => {
            grid.visit_box(simd, low, high, u32::MAX, |_, cluster, used| {
                for lane in set_bits(used) {
                    let other = cluster.grid_index[lane] as usize;
                    let BodyRecord { position: there, signed_radius, .. } = bodies[other];
                    let offset = there + records[other].output().velocity * dt - position;
                    let gap =
                        (offset.length() - HARD_CORE * (radius + signed_radius.abs())).max(0.0);
                    // An agent that never gives way may be a character too, and take the other half of the gap.
                    let max_distance = if signed_radius < 0.0 { 0.5 * gap } else { gap };
                    // Test the distance, because which other agents share the clusters depends on scratch.
                    let is_near = there.distance(position) < reach + signed_radius.abs();
                    if other != grid_index
                        && is_near
                        && max_distance < step.length()
                        && filter.can_collide(grid_index, other)
                    {
                        let direction = offset.normalize_or_zero();
                        found.push(Contact { id: cluster.id[lane], direction, max_distance });
                    }
                }
            })
        });
        found.sort_unstable_by_key(|contact| contact.id);
        Self(found)
    }

    /// The first contact whose limit `step` exceeds.
    pub fn first_violated(&self, step: Vec2) -> Option<&Contact> {
        self.0.iter().find(|other| step.dot(other.direction) > other.max_distance + 1e-4)
    }

    /// Approximately the nearest step to `step` that exceeds no contact's limit.
    pub fn slide(&self, mut step: Vec2) -> Vec2 {
        for other in (0..4).flat_map(|_| &self.0) {
            step -= other.direction * (step.dot(other.direction) - other.max_distance).max(0.0);
        }
        let violated =
            self.0.iter().filter(|other| step.dot(other.direction) > other.max_distance + 1e-5);
        step * violated
            .map(|other| other.max_distance / step.dot(other.direction))
            .fold(1.0, f32::min)
    }
}
