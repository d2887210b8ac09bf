//! Steering behaviours (Reynolds, 1999), each of which asks for a velocity, and their blend.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec3;

use super::guides::{Polyline, VectorField};
use crate::math::lanes::{Floats, Mask, Vectors, dispatch, min};
use crate::math::lanes3::{Column3, Vectors3};
use crate::math::{InstructionSet, LANES};

/// The most seconds for which another agent's motion is predicted.
const MAX_PREDICTION: f32 = 4.0;

/// The target of a steering behaviour.
#[derive(Clone, Copy, Debug)]
pub enum SteeringTarget {
    /// A fixed point. Its z is NaN if it has no height.
    Point(Vec3),
    /// The goal of the agent's order.
    Goal,
    /// The agent's target agent.
    Agent,
}

/// One steering behaviour. In each step it either asks for a velocity or is inactive.
#[derive(Clone, Debug)]
pub enum SteeringBehaviour {
    /// Takes the velocity that the agent's order asks for.
    Order,
    /// Heads straight for the target.
    Seek(SteeringTarget),
    /// Heads straight away from the target, while it is within this many metres.
    Flee(SteeringTarget, f32),
    /// Heads for the target, and slows down over this many metres before it.
    Arrive(SteeringTarget, f32),
    /// Heads for the predicted position of the target agent.
    Pursue,
    /// Heads away from that predicted position, while the target agent is within this many metres.
    Evade(f32),
    /// Takes the target agent's velocity.
    MatchVelocity,
    /// Follows a heading that drifts by about this many radians in a second.
    Wander(f32),
    /// Follows the heading that flocking gives.
    Flock,
    /// Follows a polyline.
    FollowPath(Polyline),
    /// Follows a vector field.
    FollowField(VectorField),
}

/// A behaviour in a blend.
#[derive(Clone, Debug)]
pub struct WeightedBehaviour {
    /// The behaviour.
    pub behaviour: SteeringBehaviour,
    /// Its weight in a weighted blend.
    pub weight: f32,
    /// The fraction of the top speed that it asks for.
    pub pace: f32,
}

/// The steering behaviours of a crowd, and how they are combined into one preferred velocity.
#[derive(Clone, Debug)]
pub struct SteeringBlend {
    /// The behaviours, highest priority first.
    pub behaviours: Vec<WeightedBehaviour>,
    /// If true, the first active behaviour decides. Otherwise the weighted mean of the active ones does.
    pub by_priority: bool,
    /// Whether the agents steer in 3D.
    pub flies: bool,
    /// The square of the speed from which an agent can stop within a metre.
    pub braking: f32,
    /// Seconds per step.
    pub dt: f32,
}

/// What one agent's behaviours read. A target's z is NaN if the target is at the agent's own height.
#[derive(Clone, Copy, Debug)]
pub struct SteeringInput {
    /// The agent's position.
    pub position: Vec3,
    /// Its top speed.
    pub max_speed: f32,
    /// The velocity that its order asks for.
    pub order: Option<Vec3>,
    /// The goal of its order.
    pub goal: Option<Vec3>,
    /// The position and velocity of its target agent.
    pub target_agent: Option<[Vec3; 2]>,
    /// The heading that flocking gives it, or zero for none.
    pub flock: Vec3,
    /// A random number from -1 to 1, drawn anew for each step.
    pub noise: f32,
    /// Its state from the last step.
    pub memory: SteeringMemory,
}

/// The state that behaviours keep for an agent between steps.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct SteeringMemory {
    /// The wander direction, of unit length.
    pub heading: Vec3,
    /// One more than the index of the polyline's leg that the agent is on, or 0 until it has found the nearest.
    pub leg: u32,
}

/// The inputs of sixteen agents, one per lane. After [`SteeringBlend::run`] it holds their velocities too.
#[derive(Clone, Debug, Default)]
pub struct SteeringBatch {
    position: Column3,
    max_speed: [f32; LANES],
    /// In: the order's velocity. Out: the blended velocity.
    velocity: Column3,
    goal: Column3,
    target_agent: [Column3; 2],
    flock: Column3,
    noise: [f32; LANES],
    heading: Column3,
    legs: [u32; LANES],
    /// Masks of the lanes that have an order, a goal and a target agent.
    has: [u64; 3],
    /// The mask of lanes in which some behaviour is active, other than the order at full speed.
    steered: u64,
}

impl SteeringBatch {
    /// Fills a lane that has not been set before.
    #[inline]
    pub fn set(&mut self, lane: usize, input: &SteeringInput, flies: bool) {
        let SteeringInput { position, max_speed, order, goal, target_agent, flock, noise, memory } =
            *input;
        let with_height =
            |to: Vec3| if flies && !to.z.is_nan() { to } else { to.with_z(position.z) };
        let [target_position, target_velocity] = target_agent.unwrap_or_default();
        self.position.set(lane, position);
        self.velocity.set(lane, order.unwrap_or_default());
        self.goal.set(lane, with_height(goal.unwrap_or(position)));
        self.target_agent[0].set(lane, with_height(target_position));
        self.target_agent[1]
            .set(lane, if flies { target_velocity } else { target_velocity.with_z(0.0) });
        self.flock.set(lane, flock);
        self.heading.set(lane, memory.heading);
        (self.max_speed[lane], self.noise[lane], self.legs[lane]) = (max_speed, noise, memory.leg);
        for (lanes, has) in
            self.has.iter_mut().zip([order.is_some(), goal.is_some(), target_agent.is_some()])
        {
            *lanes |= u64::from(has) << lane;
        }
    }

    /// After the blend: a lane's velocity, or `None` if the order's stands, and its new memory.
    #[inline]
    pub fn get(&self, lane: usize) -> (Option<Vec3>, SteeringMemory) {
        let memory = SteeringMemory { heading: self.heading.get(lane), leg: self.legs[lane] };
        ((self.steered >> lane & 1 != 0).then(|| self.velocity.get(lane)), memory)
    }
}

impl SteeringBlend {
    /// Finds the velocity for each lane.
    pub fn run(&self, set: InstructionSet, batch: &mut SteeringBatch) {
        dispatch!(set, simd => self.run_with(simd, batch));
    }

    #[simd]
    fn run_with<S: Simd>(&self, simd: S, batch: &mut SteeringBatch) {
        let (mut sum, mut total) = (Vectors3::flat(Vectors::zero(simd)), Floats::splat(simd, 0.0));
        let top_speed = Floats::load_array_ref(simd, &batch.max_speed);
        for WeightedBehaviour { behaviour, weight, pace } in &self.behaviours {
            let (velocity, mut is_active) =
                self.evaluate(simd, behaviour, batch, top_speed * *pace);
            is_active &= if self.by_priority {
                total.simd_eq(0.0)
            } else {
                Mask::splat(simd, *weight > 0.0)
            };
            let weight = Floats::splat(simd, if self.by_priority { 1.0 } else { *weight });
            sum = (sum + velocity * weight).where_else(is_active, sum);
            total = is_active.select(total + weight, total);
            if !matches!(behaviour, SteeringBehaviour::Order) || *pace < 1.0 {
                batch.steered |= is_active.to_bitmask();
            }
        }
        batch.velocity.store(sum * (Floats::splat(simd, 1.0) / (total + 1e-20)));
    }

    /// The velocity that one behaviour asks for at `speed`, and the lanes in which it is active.
    #[inline(always)]
    fn evaluate<S: Simd>(
        &self,
        simd: S,
        behaviour: &SteeringBehaviour,
        batch: &mut SteeringBatch,
        speed: Floats<S>,
    ) -> (Vectors3<S>, Mask<S>) {
        let (position, all) = (batch.position.load(simd), Mask::splat(simd, true));
        let has_target_agent = Mask::from_bitmask(simd, batch.has[2]);
        let inverse_dt = 1.0 / self.dt;
        match behaviour {
            SteeringBehaviour::Order => (
                clamp_length_max(batch.velocity.load(simd), speed),
                Mask::from_bitmask(simd, batch.has[0]),
            ),
            SteeringBehaviour::Seek(target) => {
                let (offset, exists) = self.offset_to(simd, *target, batch);
                (offset.with_length(min(speed, offset.length() * inverse_dt)), exists)
            }
            SteeringBehaviour::Flee(target, within) => {
                let (offset, exists) = self.offset_to(simd, *target, batch);
                (away_from(offset, batch, speed), exists & offset.length().simd_lt(*within))
            }
            SteeringBehaviour::Arrive(target, slowing) => {
                let (offset, exists) = self.offset_to(simd, *target, batch);
                let distance = offset.length();
                let in_time = min((distance * self.braking).sqrt(), distance * inverse_dt);
                (
                    offset.with_length(min(
                        speed,
                        min(speed * distance / slowing.max(1e-6), in_time),
                    )),
                    exists,
                )
            }
            SteeringBehaviour::Pursue | SteeringBehaviour::Evade(_) => {
                let offset = batch.target_agent[0].load(simd) - position;
                let (distance, velocity) = (offset.length(), batch.target_agent[1].load(simd));
                // If the target is approaching, predict less far ahead, or the point could lie behind the agent.
                let closing =
                    -(offset.xy.dot(velocity.xy) + offset.z * velocity.z) / (distance + 1e-6);
                let rate =
                    speed + closing.simd_gt(0.0).select(closing, Floats::splat(simd, 0.0)) + 1e-6;
                let offset =
                    offset + velocity * min(distance / rate, Floats::splat(simd, MAX_PREDICTION));
                match behaviour {
                    SteeringBehaviour::Evade(within) => (
                        away_from(offset, batch, speed),
                        has_target_agent & distance.simd_lt(*within),
                    ),
                    _ => (
                        offset.with_length(min(speed, offset.length() * inverse_dt)),
                        has_target_agent,
                    ),
                }
            }
            SteeringBehaviour::MatchVelocity => {
                (clamp_length_max(batch.target_agent[1].load(simd), speed), has_target_agent)
            }
            SteeringBehaviour::Wander(drift) => {
                let heading = batch.heading.load(simd);
                // The noise has a variance of a third.
                let turn =
                    Floats::load_array_ref(simd, &batch.noise) * (drift * (3.0 * self.dt).sqrt());
                let xy = heading.xy + heading.xy.perp() * turn;
                let heading = Vectors3 { xy, z: heading.z * (1.0 - self.dt).max(0.5) }
                    .with_length(Floats::splat(simd, 1.0));
                batch.heading.store(heading);
                (heading * speed, all)
            }
            SteeringBehaviour::Flock => (
                batch.flock.load(simd) * speed,
                batch.flock.load(simd).length_squared().simd_gt(0.0),
            ),
            SteeringBehaviour::FollowPath(polyline) => {
                let (velocity, is_unfinished) =
                    polyline.follow(simd, position.xy, speed, inverse_dt, &mut batch.legs);
                (Vectors3::flat(velocity), is_unfinished)
            }
            SteeringBehaviour::FollowField(field) => {
                let (vector, is_inside) = field.sample(simd, position.xy);
                (Vectors3::flat(vector * speed), is_inside)
            }
        }
    }

    #[inline(always)]
    fn offset_to<S: Simd>(
        &self,
        simd: S,
        target: SteeringTarget,
        batch: &SteeringBatch,
    ) -> (Vectors3<S>, Mask<S>) {
        let position = batch.position.load(simd);
        let (target_position, exists) = match target {
            SteeringTarget::Point(point) => {
                let z = if self.flies && !point.z.is_nan() {
                    Floats::splat(simd, point.z)
                } else {
                    position.z
                };
                (Vectors3 { xy: Vectors::splat(simd, point.truncate()), z }, u64::MAX)
            }
            SteeringTarget::Goal => (batch.goal.load(simd), batch.has[1]),
            SteeringTarget::Agent => (batch.target_agent[0].load(simd), batch.has[2]),
        };
        (target_position - position, Mask::from_bitmask(simd, exists & 0xFFFF))
    }
}

#[inline(always)]
fn clamp_length_max<S: Simd>(velocity: Vectors3<S>, speed: Floats<S>) -> Vectors3<S> {
    velocity.with_length(speed).where_else(velocity.length().simd_gt(speed), velocity)
}

/// The velocity away from `offset`. An agent that is exactly on the target takes its wander heading.
#[inline(always)]
fn away_from<S: Simd>(offset: Vectors3<S>, batch: &SteeringBatch, speed: Floats<S>) -> Vectors3<S> {
    offset.with_length(-speed).where_else(
        offset.length_squared().simd_gt(1e-10),
        batch.heading.load(speed.token()) * speed,
    )
}
