//! Limits on acceleration and turning, and backing up for a vehicle that cannot make a turn.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::exchange::REVERSES;
use super::half_planes::HalfPlane;
use super::neighbourhood::Agents;
use crate::math::lanes::{Floats, Vectors, max, min};

/// The share of its speed at which a vehicle takes a sharp turn, and backs up.
const CRAWL: f32 = 0.4;
/// The most seconds that limits add to the look for walls.
const MOST_FORESIGHT: f32 = 1.2;
/// The share of its acceleration that an agent plans to brake with.
const BRAKING: f32 = 0.8;

/// Failed tries at a turn after which a vehicle shuffles, and for how long.
const MOST_TRIES: f32 = 2.5;
const SHUFFLE_SECONDS: f32 = 5.0;
/// Metres per second above which it is getting on, however fast it would like to go.
const STANDING: f32 = 0.08;

/// What an agent can do. Only a wall or a contact makes it brake harder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Agility {
    /// Metres per second squared. With a limit on turning, it is that along the way that it faces.
    pub acceleration: Option<f32>,
    /// Radians per second.
    pub turn_rate: Option<f32>,
    /// Metres.
    pub turning_radius: Option<f32>,
}

impl Agility {
    /// Whether the agent moves only along the way that it faces.
    pub fn limits_turning(&self) -> bool {
        self.turn_rate.is_some() || self.turning_radius.is_some()
    }

    /// The most speed from which it can stop within `distance`.
    pub fn most_speed(&self, distance: f32) -> f32 {
        self.acceleration.map_or(f32::INFINITY, |most| (2.0 * BRAKING * most * distance).sqrt())
    }

    /// The seconds that it needs to stop or swerve before a wall.
    #[inline(always)]
    pub(super) fn foresight<S: Simd>(&self, max_speed: Floats<S>) -> Floats<S> {
        let simd = max_speed.token();
        let to_stop = max_speed * self.acceleration.map_or(0.0, f32::recip);
        let to_swerve =
            Floats::splat(simd, self.turning_radius.unwrap_or(0.0)) / (max_speed + 1e-6);
        min(max(to_stop, to_swerve), Floats::splat(simd, MOST_FORESIGHT))
    }

    /// The velocity and the new facing of agents that turn toward the `chosen` velocity. They obey the
    /// `hard` planes by slowing down, since they cannot step aside.
    #[simd]
    pub(super) fn drive<S: Simd>(
        &self,
        simd: S,
        dt: f32,
        agents: &Agents<'_, S>,
        hard: &[HalfPlane<S>],
        [chosen, preferred, facing]: [Vectors<S>; 3],
    ) -> (Vectors<S>, Vectors<S>) {
        let reverses = agents.with(REVERSES);
        // One that backs up from something straight ahead swings to the right, as the other will.
        let is_straight = preferred.unit().dot(facing).simd_gt(0.9);
        let wanted = (preferred - preferred.perp())
            .at_most(preferred.length())
            .where_else(is_straight, preferred)
            .where_else(reverses, chosen);
        let way = wanted.unit().where_else(wanted.dot(wanted).simd_gt(1e-8), facing);
        let least = Floats::splat(simd, if self.turning_radius.is_some() { CRAWL } else { 0.0 });
        let mut speed = wanted.length()
            * reverses.select(Floats::splat(simd, -CRAWL), max(way.dot(facing), least));
        if self.turning_radius.is_some() {
            // Where avoidance asks for a small step aside, a vehicle has to roll on to turn at all.
            let creeps = !reverses & way.dot(facing).simd_lt(0.98);
            speed = creeps.select(max(speed, preferred.length() * (0.5 * CRAWL)), speed);
        }
        if let Some(acceleration) = self.acceleration {
            let now = agents.velocity.dot(facing);
            speed = min(max(speed, now - acceleration * dt), now + acceleration * dt);
        }

        let mut turned = self.turned(simd, dt, facing, way, speed);
        let mut allowed = along(simd, hard, turned, speed);
        if self.turning_radius.is_some() {
            // A shorter step turns less, which may shorten it again; then it goes straight on.
            turned = self
                .turned(simd, dt, facing, way, allowed * 0.9)
                .where_else(!allowed.simd_eq(speed), turned);
            let again = along(simd, hard, turned, allowed);
            let is_sound = again.abs().simd_ge(allowed.abs() * 0.9);
            turned = turned.where_else(is_sound, facing);
            allowed = is_sound.select(again, along(simd, hard, facing, speed));
        }
        (turned * allowed, turned)
    }

    /// `facing`, turned toward `way` as far as a step at `speed` allows.
    #[inline(always)]
    fn turned<S: Simd>(
        &self,
        simd: S,
        dt: f32,
        facing: Vectors<S>,
        way: Vectors<S>,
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
        let sine = facing.perp_dot(way).simd_gt(0.0).select(sine, -sine);
        way.where_else(
            way.dot(facing).simd_ge(cosine)
                & (facing.perp_dot(way).abs().simd_le(sine.abs()) | cosine.simd_lt(0.0)),
            (facing * cosine + facing.perp() * sine).unit(),
        )
    }
}

/// As much of `speed` along `way` as all the planes allow. Standing still always is.
#[inline(always)]
fn along<S: Simd>(
    simd: S,
    planes: &[HalfPlane<S>],
    way: Vectors<S>,
    speed: Floats<S>,
) -> Floats<S> {
    let mut share = Floats::splat(simd, 1.0);
    for plane in planes {
        let (wanted, allowed) =
            (plane.normal.dot(way) * speed, min(plane.offset, Floats::splat(simd, 0.0)));
        // Rounding must not stop one that runs along a wall.
        share = wanted
            .simd_lt(allowed - speed.abs() * 1e-5)
            .select(min(allowed / wanted, share), share);
    }
    speed * share
}

/// Whether a vehicle goes forward or backs up.
#[derive(
    Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub struct Gear {
    /// Seconds for which it has been unable to move.
    stalled: f32,
    /// Metres that it has yet to back up.
    backing: f32,
    /// Times that it has lately backed up though it faced its way, which count down as it drives on.
    tries: f32,
    /// Seconds for which it may yet shuffle.
    shuffling: f32,
}

impl Gear {
    /// Whether it is backing up.
    pub fn reverses(self) -> bool {
        self.backing > 0.0
    }

    /// Whether backing up has failed so often that it edges on in any direction, as a body with no limit does.
    pub fn shuffles(self) -> bool {
        self.shuffling > 0.0
    }

    /// The gear for the next `dt` of a vehicle of turning `radius` that wants to go at `wanted` speed
    /// to a point at `offset`, which it must hit if it is given a `tolerance`.
    pub fn after(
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
        if self.shuffles() {
            // It stays ready to, since tight spots come in runs.
            return Self {
                shuffling: self.shuffling - dt,
                tries: MOST_TRIES - 1.0,
                ..Self::default()
            };
        }
        let stalled = if speed < (0.05 * wanted).min(STANDING) { self.stalled + dt } else { 0.0 };
        let centre = facing.perp() * radius.copysign(facing.perp_dot(offset));
        let depth = radius - offset.distance(centre);
        if self.reverses() {
            let is_inside = tolerance.is_some() && depth > 0.0;
            let backing = if stalled > 0.6 {
                0.0
            } else {
                (self.backing - speed * dt).max(if is_inside { 1e-3 } else { 0.0 })
            };
            return Self { stalled: if backing > 0.0 { stalled } else { 0.0 }, backing, ..self };
        }
        let aim = facing.dot(offset.normalize_or_zero());
        // Waiting in a queue is no reason to back up, until it has lasted.
        let is_stuck = stalled > if aim > 0.99 { 2.0 } else { 0.6 };
        let cannot_turn_in = tolerance.is_some_and(|tolerance| depth > 0.8 * tolerance + 1e-3);
        if !is_stuck && !cannot_turn_in {
            return Self {
                stalled,
                tries: (self.tries - 0.1 * speed * dt / radius).max(0.0),
                ..self
            };
        }
        // Turning about takes several goes.
        let tries = self.tries + if aim > 0.5 || cannot_turn_in { 1.0 } else { 0.5 };
        match tries > MOST_TRIES {
            true => Self { shuffling: SHUFFLE_SECONDS, ..Self::default() },
            false => Self {
                backing: radius * if is_stuck { 0.6 } else { 0.1 },
                tries,
                ..Self::default()
            },
        }
    }
}
