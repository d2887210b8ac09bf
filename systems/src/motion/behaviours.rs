//! Steering behaviours (Reynolds, 1999), each of which asks for a velocity, and their blend.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::guides::{Current, Track};
use crate::math::lanes::{Floats, Mask, Vectors, dispatch, min};
use crate::math::lanes3::{Column3, Vectors3};
use crate::math::{InstructionSet, LANES};

/// The most seconds for which another agent's motion is foreseen.
const MOST_LEAD: f32 = 4.0;

/// What a behaviour is about.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Subject {
    /// A fixed place; without a height, z is NaN.
    Point(Vec3),
    /// The goal of the agent's order.
    Goal,
    /// Another agent.
    Mark,
}

/// One behaviour. Each either asks for a velocity or has nothing to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rule {
    /// What the agent's order asks for.
    Order,
    /// Straight for the subject.
    Seek(Subject),
    /// Straight away, while within so many metres.
    Flee(Subject, f32),
    /// For the subject, slowing over the last so many metres.
    Arrive(Subject, f32),
    /// For where the mark will be.
    Pursue,
    /// Away from there, while the mark is within so many metres.
    Evade(f32),
    /// The mark's velocity.
    MatchVelocity,
    /// Along its heading, which drifts by about so many radians in a second.
    Wander(f32),
    /// Along the heading that its flock gives it.
    Flock,
    /// Along a line.
    FollowPath(Track),
    /// Along the vectors of a field.
    FollowField(Current),
}

/// A behaviour in a blend.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ingredient {
    /// The behaviour.
    pub rule: Rule,
    /// How much it counts in a weighted blend.
    pub weight: f32,
    /// The share of the top speed that it asks for.
    pub pace: f32,
}

/// The behaviours of a crowd.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blend {
    /// In the order of their priority.
    pub ingredients: Vec<Ingredient>,
    /// Whether the first that has something to say decides; otherwise their weighted mean does.
    pub by_priority: bool,
    /// Whether heights count.
    pub flies: bool,
    /// The square of the speed from which an agent stops within a metre.
    pub braking: f32,
    /// Seconds per step.
    pub dt: f32,
}

/// What one agent's behaviours read. A height is NaN for "its own".
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    /// Where it is.
    pub place: Vec3,
    /// Its top speed.
    pub speed: f32,
    /// The velocity that its order asks for.
    pub order: Option<Vec3>,
    /// The goal of that.
    pub goal: Option<Vec3>,
    /// The place and velocity of the agent that it steers by.
    pub mark: Option<[Vec3; 2]>,
    /// The way that its flock leads; zero for none.
    pub flock: Vec3,
    /// From -1 to 1, drawn anew for each step.
    pub noise: f32,
    /// What it carries from step to step.
    pub memory: Memory,
}

/// What behaviours keep for an agent.
#[derive(
    Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub struct Memory {
    /// The way that it wanders, of unit length.
    pub heading: Vec3,
    /// One more than the leg of its line that it is on; 0 until it has found the nearest.
    pub leg: u32,
}

/// Sixteen situations, lane by lane, and then the velocities that they lead to.
#[derive(Clone, Debug, Default)]
pub struct Situations {
    place: Column3,
    speed: [f32; LANES],
    /// In: the order's. Out: the blend's.
    velocity: Column3,
    goal: Column3,
    mark: [Column3; 2],
    flock: Column3,
    noise: [f32; LANES],
    heading: Column3,
    legs: [u32; LANES],
    /// Masks of the lanes that have an order, a goal and a mark.
    has: [u64; 3],
    /// And of those for which a behaviour other than the order has something to say.
    steered: u64,
}

impl Situations {
    /// Fills a lane that has not been set before.
    #[inline]
    pub fn set(&mut self, lane: usize, situation: &Situation, flies: bool) {
        let Situation { place, speed, order, goal, mark, flock, noise, memory } = *situation;
        let levelled = |to: Vec3| if flies && !to.z.is_nan() { to } else { to.with_z(place.z) };
        let [mark_place, mark_velocity] = mark.unwrap_or_default();
        self.place.set(lane, place);
        self.velocity.set(lane, order.unwrap_or_default());
        self.goal.set(lane, levelled(goal.unwrap_or(place)));
        self.mark[0].set(lane, levelled(mark_place));
        self.mark[1].set(lane, if flies { mark_velocity } else { mark_velocity.with_z(0.0) });
        self.flock.set(lane, flock);
        self.heading.set(lane, memory.heading);
        (self.speed[lane], self.noise[lane], self.legs[lane]) = (speed, noise, memory.leg);
        for (lanes, has) in
            self.has.iter_mut().zip([order.is_some(), goal.is_some(), mark.is_some()])
        {
            *lanes |= u64::from(has) << lane;
        }
    }

    /// After the blend: a lane's velocity, unless it is just the order's, and its new memory.
    #[inline]
    pub fn get(&self, lane: usize) -> (Option<Vec3>, Memory) {
        let memory = Memory { heading: self.heading.get(lane), leg: self.legs[lane] };
        ((self.steered >> lane & 1 != 0).then(|| self.velocity.get(lane)), memory)
    }
}

impl Blend {
    /// Finds the velocity for each lane.
    pub fn run(&self, set: InstructionSet, situations: &mut Situations) {
        dispatch!(set, simd => self.run_with(simd, situations));
    }

    #[simd]
    fn run_with<S: Simd>(&self, simd: S, lanes: &mut Situations) {
        let (mut sum, mut total) = (Vectors3::flat(Vectors::zero(simd)), Floats::splat(simd, 0.0));
        let top_speed = Floats::load_array_ref(simd, &lanes.speed);
        for Ingredient { rule, weight, pace } in &self.ingredients {
            let (velocity, mut speaks) = self.ask(simd, rule, lanes, top_speed * *pace);
            speaks &= if self.by_priority {
                total.simd_eq(0.0)
            } else {
                Mask::splat(simd, *weight > 0.0)
            };
            let weight = Floats::splat(simd, if self.by_priority { 1.0 } else { *weight });
            sum = (sum + velocity * weight).where_else(speaks, sum);
            total = speaks.select(total + weight, total);
            if !matches!(rule, Rule::Order) || *pace < 1.0 {
                lanes.steered |= speaks.to_bitmask();
            }
        }
        lanes.velocity.store(sum * (Floats::splat(simd, 1.0) / (total + 1e-20)));
    }

    /// The velocity that `rule` asks for at `speed`, and the lanes for which it has something to say.
    #[inline(always)]
    fn ask<S: Simd>(
        &self,
        simd: S,
        rule: &Rule,
        lanes: &mut Situations,
        speed: Floats<S>,
    ) -> (Vectors3<S>, Mask<S>) {
        let (place, all) = (lanes.place.load(simd), Mask::splat(simd, true));
        let has_mark = Mask::from_bitmask(simd, lanes.has[2]);
        let per_step = 1.0 / self.dt;
        match rule {
            Rule::Order => {
                (at_most(lanes.velocity.load(simd), speed), Mask::from_bitmask(simd, lanes.has[0]))
            }
            Rule::Seek(subject) => {
                let (offset, exists) = self.offset_to(simd, *subject, lanes);
                (offset.scaled_to(min(speed, offset.length() * per_step)), exists)
            }
            Rule::Flee(subject, within) => {
                let (offset, exists) = self.offset_to(simd, *subject, lanes);
                (away_from(offset, lanes, speed), exists & offset.length().simd_lt(*within))
            }
            Rule::Arrive(subject, slowing) => {
                let (offset, exists) = self.offset_to(simd, *subject, lanes);
                let distance = offset.length();
                let in_time = min((distance * self.braking).sqrt(), distance * per_step);
                (
                    offset
                        .scaled_to(min(speed, min(speed * distance / slowing.max(1e-6), in_time))),
                    exists,
                )
            }
            Rule::Pursue | Rule::Evade(_) => {
                let offset = lanes.mark[0].load(simd) - place;
                let (distance, velocity) = (offset.length(), lanes.mark[1].load(simd));
                // The mark's own approach shortens the lead, or the point could lie behind the agent.
                let closing =
                    -(offset.level.dot(velocity.level) + offset.z * velocity.z) / (distance + 1e-6);
                let rate =
                    speed + closing.simd_gt(0.0).select(closing, Floats::splat(simd, 0.0)) + 1e-6;
                let offset =
                    offset + velocity * min(distance / rate, Floats::splat(simd, MOST_LEAD));
                match rule {
                    Rule::Evade(within) => {
                        (away_from(offset, lanes, speed), has_mark & distance.simd_lt(*within))
                    }
                    _ => (offset.scaled_to(min(speed, offset.length() * per_step)), has_mark),
                }
            }
            Rule::MatchVelocity => (at_most(lanes.mark[1].load(simd), speed), has_mark),
            Rule::Wander(drift) => {
                let heading = lanes.heading.load(simd);
                // The noise has a variance of a third.
                let turn =
                    Floats::load_array_ref(simd, &lanes.noise) * (drift * (3.0 * self.dt).sqrt());
                let level = heading.level + heading.level.perp() * turn;
                let heading = Vectors3 { level, z: heading.z * (1.0 - self.dt).max(0.5) }
                    .scaled_to(Floats::splat(simd, 1.0));
                lanes.heading.store(heading);
                (heading * speed, all)
            }
            Rule::Flock => (
                lanes.flock.load(simd) * speed,
                lanes.flock.load(simd).length_squared().simd_gt(0.0),
            ),
            Rule::FollowPath(track) => {
                let (velocity, goes_on) =
                    track.follow(simd, place.level, speed, per_step, &mut lanes.legs);
                (Vectors3::flat(velocity), goes_on)
            }
            Rule::FollowField(current) => {
                let (share, is_inside) = current.sample(simd, place.level);
                (Vectors3::flat(share * speed), is_inside)
            }
        }
    }

    #[inline(always)]
    fn offset_to<S: Simd>(
        &self,
        simd: S,
        subject: Subject,
        lanes: &Situations,
    ) -> (Vectors3<S>, Mask<S>) {
        let place = lanes.place.load(simd);
        let (target, exists) = match subject {
            Subject::Point(point) => {
                let z = if self.flies && !point.z.is_nan() {
                    Floats::splat(simd, point.z)
                } else {
                    place.z
                };
                (Vectors3 { level: Vectors::splat(simd, point.truncate()), z }, u64::MAX)
            }
            Subject::Goal => (lanes.goal.load(simd), lanes.has[1]),
            Subject::Mark => (lanes.mark[0].load(simd), lanes.has[2]),
        };
        (target - place, Mask::from_bitmask(simd, exists & 0xFFFF))
    }
}

#[inline(always)]
fn at_most<S: Simd>(velocity: Vectors3<S>, speed: Floats<S>) -> Vectors3<S> {
    velocity.scaled_to(speed).where_else(velocity.length().simd_gt(speed), velocity)
}

/// One that is right on the spot takes its own heading.
#[inline(always)]
fn away_from<S: Simd>(offset: Vectors3<S>, lanes: &Situations, speed: Floats<S>) -> Vectors3<S> {
    offset.scaled_to(-speed).where_else(
        offset.length_squared().simd_gt(1e-10),
        lanes.heading.load(speed.token()) * speed,
    )
}
