//! Limits on acceleration and turning, and the manoeuvres of a body that cannot sidestep.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::body_record::body_flags::YIELDS;
use super::body_record::own_flags::INSIDE_TURN;
use super::half_planes::HalfPlane;
use super::neighbourhood::ClusterAgents;
use crate::math::lanes::{Floats, Vectors, clamp, max, min, or_negated, or_zero};

/// The fraction of its speed at which a vehicle takes a sharp turn or reverses.
const CRAWL_SPEED: f32 = 0.35;
/// A vehicle that has been wedged for this many seconds turns on the spot, as it could by many short moves.
const PIVOT_SECONDS: f32 = 1.0;
/// It then turns as fast as it would at this fraction of its speed.
const PIVOT_SPEED: f32 = 0.6;
/// The fraction of its acceleration that an agent plans to brake with.
const BRAKING: f32 = 0.8;

/// How far a vehicle has got with turning in a tight spot.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Manoeuvre {
    /// The metres that it has yet to go in the other gear.
    pub shunt: f32,
    /// The seconds for which it has had next to no room in either gear.
    pub wedged: f32,
}

/// The facing and the manoeuvre of an agent with a limit on turning, on their way through avoidance. It is atomic
/// for the same reason as an [`AvoidanceRecord`](super::AvoidanceRecord).
#[derive(Debug, Default)]
pub struct AtomicDrive(AtomicU64, AtomicU64);

impl AtomicDrive {
    /// The facing, of unit length, and the manoeuvre.
    #[inline]
    pub fn get(&self) -> (Vec2, Manoeuvre) {
        (bytemuck::cast(self.0.load(Relaxed)), bytemuck::cast(self.1.load(Relaxed)))
    }

    /// Sets what [`Self::get`] returns.
    #[inline]
    pub fn set(&self, facing: Vec2, manoeuvre: Manoeuvre) {
        self.0.store(bytemuck::cast(facing), Relaxed);
        self.1.store(bytemuck::cast(manoeuvre), Relaxed);
    }
}

/// One [`AtomicDrive`] per lane.
pub(super) struct DriveLanes<S: Simd> {
    pub(super) facing: Vectors<S>,
    pub(super) shunt: Floats<S>,
    pub(super) wedged: Floats<S>,
}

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

    /// The velocity of agents that turn toward the `wanted` velocity and move only along their facing. They obey
    /// the `hard` planes by slowing down.
    ///
    /// An agent that yields to one ahead of it leads with its rear. A vehicle that is stopped before it has come
    /// round *shunts*: it goes a set distance in the other gear, and keeps turning the same way.
    #[simd]
    pub(super) fn drive<S: Simd>(
        &self,
        simd: S,
        dt: f32,
        agents: &ClusterAgents<'_, S>,
        hard: &[HalfPlane<S>],
        [wanted, preferred]: [Vectors<S>; 2],
        drive: &mut DriveLanes<S>,
    ) -> Vectors<S> {
        let (zero, pace) = (Floats::splat(simd, 0.0), wanted.length());
        let has_way = preferred.dot(preferred).simd_gt(0.0);
        let is_wanted = has_way & pace.simd_gt(preferred.length() * 0.02);
        // Avoidance may ask for a small step back, which is no reason to turn about.
        let is_onward = wanted.dot(preferred).simd_gt(0.0);
        let backs = (agents.stance.has(YIELDS)
            | preferred.dot(drive.facing).simd_gt(0.0) & !is_onward)
            & wanted.dot(drive.facing).simd_lt(pace * -0.3);
        let end = or_negated(!backs, zero + 1.0);
        let nose = drive.facing * end;
        let direction = wanted.normalize_or_zero().where_else(is_wanted, nose);
        let alignment = direction.dot(nose);
        let mut speed = max(wanted.dot(nose), zero);
        let crawl = min(max(pace, preferred.length() * 0.15), agents.max_speed * CRAWL_SPEED);
        if self.turning_radius.is_some() {
            let is_inside = agents.with_flag(INSIDE_TURN)
                & !agents.stance.has(YIELDS)
                & drive.wedged.simd_le(PIVOT_SECONDS);
            drive.shunt = or_zero(
                is_wanted,
                is_inside.select(max(drive.shunt, agents.radius * 0.3), drive.shunt),
            );
            speed = alignment.simd_lt(0.98).select(max(speed, crawl), speed);
            speed = drive.shunt.simd_gt(0.0).select(-crawl, speed);
        }
        let geared = or_zero(is_wanted, speed);
        speed = geared;
        if let Some(acceleration) = self.acceleration {
            let now = agents.velocity.dot(nose);
            speed = min(max(speed, now - acceleration * dt), now + acceleration * dt);
        }

        let mut turned = self.turn_toward(simd, dt, nose, direction, speed);
        let mut allowed = allowed_speed(simd, hard, turned, speed);
        if let Some(radius) = self.turning_radius {
            // A shorter step turns less, which may shorten the step again. In that case, go straight on.
            turned = self
                .turn_toward(simd, dt, nose, direction, allowed * 0.9)
                .where_else(!allowed.simd_eq(speed), turned);
            let again = allowed_speed(simd, hard, turned, allowed);
            let is_consistent = again.abs().simd_ge(allowed.abs() * 0.9);
            turned = turned.where_else(is_consistent, nose);
            allowed = is_consistent.select(again, allowed_speed(simd, hard, nose, speed));

            let is_stopped = (speed * geared).simd_gt(0.0)
                & allowed.abs().simd_lt(min(speed.abs() * 0.5, geared.abs() * 0.2));
            let left = max(drive.shunt + min(allowed, zero) * dt, zero);
            // The further it has yet to turn, the longer the shunt.
            let angle = ((zero + 1.0) - alignment) * 2.0;
            let length =
                min(max(angle, zero).sqrt() * 0.35, zero + 0.5) * radius + agents.radius * 0.1;
            drive.shunt = is_stopped.select(or_zero(drive.shunt.simd_eq(0.0), length), left);

            // It counts as wedged for as long as it gets less than three quarters of the speed that it is geared for.
            let room = min(allowed.abs() * 1.3 / (geared.abs() + 1e-9), zero + 2.0);
            let wedged = clamp(drive.wedged + (-room + 1.0) * dt, 0.0, 1.5 * PIVOT_SECONDS);
            let is_lost = agents.stalled().simd_gt(3.0 * PIVOT_SECONDS);
            drive.wedged = or_zero(has_way, is_lost.select(zero + 1.5 * PIVOT_SECONDS, wedged));
            let pivots = drive.wedged.simd_gt(PIVOT_SECONDS);
            let direction = direction
                .where_else(is_wanted & (backs | is_onward), preferred.normalize_or_zero());
            let pivoted =
                self.turn_toward(simd, dt, nose, direction, agents.max_speed * PIVOT_SPEED);
            let onward = allowed_speed(
                simd,
                hard,
                pivoted,
                or_zero(alignment.simd_gt(0.9), max(speed, zero)),
            );
            (turned, allowed) =
                (pivoted.where_else(pivots, turned), pivots.select(onward, allowed));
            drive.shunt = or_zero(!pivots, drive.shunt);
        }
        drive.facing = turned * end;
        turned * allowed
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
        // A graze must not stop an agent, until it has sunk in so far that it is told to move out.
        let graze = plane.offset.simd_gt(0.0).select(speed.abs() * 1e-5, speed.abs() * 0.02);
        fraction =
            wanted.simd_lt(allowed - graze).select(min(allowed / wanted, fraction), fraction);
    }
    speed * fraction
}
