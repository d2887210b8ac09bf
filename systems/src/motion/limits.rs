//! Limits on acceleration and turning, and reversing for a vehicle that cannot make a turn.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::avoidance_record::REVERSES;
use super::half_planes::HalfPlane;
use super::neighbourhood::ClusterAgents;
use crate::math::lanes::{Floats, Vectors, max, min};

/// The fraction of its speed at which a vehicle takes a sharp turn or reverses.
const CRAWL_SPEED: f32 = 0.4;
/// The longest wall horizon that limits can ask for, in seconds.
const MAX_WALL_HORIZON: f32 = 1.2;
/// The fraction of its acceleration that an agent plans to brake with.
const BRAKING: f32 = 0.8;

/// The failed tries at a turn after which a vehicle ignores its turning limit.
const MAX_TRIES: f32 = 2.5;
/// The seconds for which it then ignores the limit.
const FREE_TURN_SECONDS: f32 = 5.0;
/// Above this speed, in m/s, a vehicle is never stalled, however fast it wants to go.
const STALL_SPEED: f32 = 0.08;

/// How fast an agent can speed up and turn; `None` is no limit. Only a wall or a contact makes it brake harder.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MotionLimits {
    /// In m/s². With a limit on turning, it applies along the facing direction.
    pub acceleration: Option<f32>,
    /// Radians per second.
    pub turn_rate: Option<f32>,
    /// Metres.
    pub turning_radius: Option<f32>,
}

impl MotionLimits {
    /// Whether the agent can move only along its facing direction.
    pub fn limits_turning(&self) -> bool {
        self.turn_rate.is_some() || self.turning_radius.is_some()
    }

    /// The highest speed from which the agent can stop within `distance`.
    pub fn max_speed_to_stop(&self, distance: f32) -> f32 {
        self.acceleration
            .map_or(f32::INFINITY, |acceleration| (2.0 * BRAKING * acceleration * distance).sqrt())
    }

    /// The seconds that the agent needs to stop or swerve before a wall.
    #[inline(always)]
    pub(super) fn wall_horizon<S: Simd>(&self, max_speed: Floats<S>) -> Floats<S> {
        let simd = max_speed.token();
        let to_stop = max_speed * self.acceleration.map_or(0.0, f32::recip);
        let to_swerve =
            Floats::splat(simd, self.turning_radius.unwrap_or(0.0)) / (max_speed + 1e-6);
        min(max(to_stop, to_swerve), Floats::splat(simd, MAX_WALL_HORIZON))
    }

    /// The velocity and the new facing of agents that turn toward the `chosen` velocity. They obey the `hard`
    /// planes by slowing down, since they cannot move sideways.
    #[simd]
    pub(super) fn drive<S: Simd>(
        &self,
        simd: S,
        dt: f32,
        agents: &ClusterAgents<'_, S>,
        hard: &[HalfPlane<S>],
        [chosen, preferred, facing]: [Vectors<S>; 3],
    ) -> (Vectors<S>, Vectors<S>) {
        let reverses = agents.with_flag(REVERSES);
        // A vehicle that reverses from something straight ahead swings right, as an oncoming one will too.
        let is_straight = preferred.normalize_or_zero().dot(facing).simd_gt(0.9);
        let wanted = (preferred - preferred.perp())
            .clamp_length_max(preferred.length())
            .where_else(is_straight, preferred)
            .where_else(reverses, chosen);
        let direction =
            wanted.normalize_or_zero().where_else(wanted.dot(wanted).simd_gt(1e-8), facing);
        let min_factor =
            Floats::splat(simd, if self.turning_radius.is_some() { CRAWL_SPEED } else { 0.0 });
        let mut speed = wanted.length()
            * reverses
                .select(Floats::splat(simd, -CRAWL_SPEED), max(direction.dot(facing), min_factor));
        if self.turning_radius.is_some() {
            // Where avoidance asks for a small step aside, a vehicle has to roll on to turn at all.
            let creeps = !reverses & direction.dot(facing).simd_lt(0.98);
            speed = creeps.select(max(speed, preferred.length() * (0.5 * CRAWL_SPEED)), speed);
        }
        if let Some(acceleration) = self.acceleration {
            let now = agents.velocity.dot(facing);
            speed = min(max(speed, now - acceleration * dt), now + acceleration * dt);
        }

        let mut turned = self.turn_toward(simd, dt, facing, direction, speed);
        let mut allowed = allowed_speed(simd, hard, turned, speed);
        if self.turning_radius.is_some() {
            // A shorter step turns less, which may shorten the step again. In that case, go straight on.
            turned = self
                .turn_toward(simd, dt, facing, direction, allowed * 0.9)
                .where_else(!allowed.simd_eq(speed), turned);
            let again = allowed_speed(simd, hard, turned, allowed);
            let is_consistent = again.abs().simd_ge(allowed.abs() * 0.9);
            turned = turned.where_else(is_consistent, facing);
            allowed = is_consistent.select(again, allowed_speed(simd, hard, facing, speed));
        }
        (turned * allowed, turned)
    }

    /// `facing`, turned toward `direction` as far as a step at `speed` allows.
    #[inline(always)]
    fn turn_toward<S: Simd>(
        &self,
        simd: S,
        dt: f32,
        facing: Vectors<S>,
        direction: Vectors<S>,
        speed: Floats<S>,
    ) -> Vectors<S> {
        let mut angle =
            Floats::splat(simd, self.turn_rate.map_or(1e3, |rate| (rate * dt).min(1e3)));
        if let Some(radius) = self.turning_radius {
            angle = min(angle, speed.abs() * (dt / radius));
        }
        // Half the angle stands in for its tangent, which errs toward turning less.
        let (half, one) = (angle * 0.5, Floats::splat(simd, 1.0));
        let scale = one / (one + half * half);
        let (cosine, sine) = ((one - half * half) * scale, angle * scale);
        let sine = facing.perp_dot(direction).simd_gt(0.0).select(sine, -sine);
        direction.where_else(
            direction.dot(facing).simd_ge(cosine)
                & (facing.perp_dot(direction).abs().simd_le(sine.abs()) | cosine.simd_lt(0.0)),
            (facing * cosine + facing.perp() * sine).normalize_or_zero(),
        )
    }
}

/// As much of `speed` along `direction` as all the planes allow. Standing still is always allowed.
#[inline(always)]
fn allowed_speed<S: Simd>(
    simd: S,
    planes: &[HalfPlane<S>],
    direction: Vectors<S>,
    speed: Floats<S>,
) -> Floats<S> {
    let mut fraction = Floats::splat(simd, 1.0);
    for plane in planes {
        let (wanted, allowed) =
            (plane.normal.dot(direction) * speed, min(plane.offset, Floats::splat(simd, 0.0)));
        // Rounding must not stop an agent that moves along a wall.
        fraction = wanted
            .simd_lt(allowed - speed.abs() * 1e-5)
            .select(min(allowed / wanted, fraction), fraction);
    }
    speed * fraction
}

/// The state by which a vehicle decides whether to drive forward, reverse or ignore its turning limit.
#[derive(
    Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub struct ReverseState {
    /// Seconds for which the vehicle has been unable to move.
    stalled_seconds: f32,
    /// Metres that it has yet to reverse.
    reverse_distance: f32,
    /// Its recent tries at a turn. The count decays as it drives forward.
    tries: f32,
    /// Seconds for which it may still ignore its turning limit.
    free_turn_seconds: f32,
}

impl ReverseState {
    /// Whether the vehicle is reversing.
    pub fn is_reversing(self) -> bool {
        self.reverse_distance > 0.0
    }

    /// Whether reversing has failed so often that the vehicle may move in any direction for a while.
    pub fn turns_freely(self) -> bool {
        self.free_turn_seconds > 0.0
    }

    /// The state for the next `dt` seconds of a vehicle with turning `radius` that wants to drive at `wanted`
    /// speed to a point at `offset`. With a `tolerance`, it must come that close to the point.
    pub fn updated(
        self,
        dt: f32,
        radius: f32,
        [facing, velocity, offset]: [Vec2; 3],
        wanted: f32,
        tolerance: Option<f32>,
    ) -> Self {
        if wanted <= 0.0 {
            return Self::default();
        }
        let speed = velocity.length();
        if self.turns_freely() {
            // Keep the tries high, since one tight spot is often followed by another.
            return Self {
                free_turn_seconds: self.free_turn_seconds - dt,
                tries: MAX_TRIES - 1.0,
                ..Self::default()
            };
        }
        let stalled_seconds =
            if speed < (0.05 * wanted).min(STALL_SPEED) { self.stalled_seconds + dt } else { 0.0 };
        let centre = facing.perp() * radius.copysign(facing.perp_dot(offset));
        let depth = radius - offset.distance(centre);
        if self.is_reversing() {
            let is_inside = tolerance.is_some() && depth > 0.0;
            let reverse_distance = if stalled_seconds > 0.6 {
                0.0
            } else {
                (self.reverse_distance - speed * dt).max(if is_inside { 1e-3 } else { 0.0 })
            };
            return Self {
                stalled_seconds: if reverse_distance > 0.0 { stalled_seconds } else { 0.0 },
                reverse_distance,
                ..self
            };
        }
        let aim = facing.dot(offset.normalize_or_zero());
        // Waiting in a queue is a reason to reverse only after a longer time.
        let is_stuck = stalled_seconds > if aim > 0.99 { 2.0 } else { 0.6 };
        let cannot_turn_in = tolerance.is_some_and(|tolerance| depth > 0.8 * tolerance + 1e-3);
        if !is_stuck && !cannot_turn_in {
            return Self {
                stalled_seconds,
                tries: (self.tries - 0.1 * speed * dt / radius).max(0.0),
                ..self
            };
        }
        // Turning round takes several tries, so each counts half.
        let tries = self.tries + if aim > 0.5 || cannot_turn_in { 1.0 } else { 0.5 };
        match tries > MAX_TRIES {
            true => Self { free_turn_seconds: FREE_TURN_SECONDS, ..Self::default() },
            false => Self {
                reverse_distance: radius * if is_stuck { 0.6 } else { 0.1 },
                tries,
                ..Self::default()
            },
        }
    }
}
