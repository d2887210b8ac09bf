//! How a crowd avoids, if not by plain ORCA. Crowds of any manner can share a cluster.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::agility::Agility;
use super::exchange::SHUFFLES;
use super::half_planes::{HalfPlane, Pair};
use super::neighbourhood::Agents;
use super::sampled::sample;
use super::{Avoidance, SocialForce, Traffic};
use crate::math::lanes::{Floats, Mask, Vectors, Words, max};
use crate::math::set_bits;

/// How a velocity is picked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Choice {
    /// By ORCA.
    #[default]
    Orca,
    /// By ORCA that looks this many seconds ahead.
    OrcaWithin(f32),
    /// By trying velocities against velocity obstacles.
    Vo,
    /// Against reciprocal ones.
    Rvo,
    /// By forces.
    Social(SocialForce),
}

/// A crowd's model and limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manner {
    /// The model.
    pub choice: Choice,
    /// The limits.
    pub agility: Agility,
}

/// The way that an agent faces, which avoidance turns. Atomic as an [`Exchange`](super::Exchange) is.
#[derive(Debug, Default)]
pub struct Facing(AtomicU64);

impl Facing {
    /// Of unit length.
    #[inline]
    pub fn get(&self) -> Vec2 {
        bytemuck::cast(self.0.load(Relaxed))
    }

    /// To a vector of unit length.
    #[inline]
    pub fn set(&self, facing: Vec2) {
        self.0.store(bytemuck::cast(facing), Relaxed);
    }
}

/// The lanes of a cluster that belong to each crowd with a manner.
pub(super) struct Mannered<'a, S: Simd>(ArenaVec<'a, (Mask<S>, Manner)>);

impl<'a, S: Simd> Mannered<'a, S> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self(ArenaVec::new_in(arena))
    }

    #[inline(always)]
    pub(super) fn sort_out(
        &mut self,
        simd: S,
        traffic: &Traffic<'_>,
        agents: &Agents<'_, S>,
        mut left: Mask<S>,
    ) {
        self.0.clear();
        while let Some(lane) = set_bits(left.to_bitmask()).next() {
            let crowd = traffic
                .manners
                .partition_point(|(places, _)| places.end <= agents.cluster.place[lane]);
            let ((places, manner), place) =
                (&traffic.manners[crowd], Words::load_array_ref(simd, &agents.cluster.place));
            let lanes = left & (place - places.start).simd_lt(places.end - places.start);
            self.0.push((lanes, *manner));
            left &= !lanes;
        }
    }

    /// The seconds for which each lane's velocity must be free of walls.
    #[inline(always)]
    pub(super) fn wall_horizons(&self, simd: S, agents: &Agents<'_, S>, least: f32) -> Floats<S> {
        let mut horizons = Floats::splat(simd, least);
        for (lanes, manner) in &self.0 {
            horizons = (*lanes & !agents.with(SHUFFLES))
                .select(max(manner.agility.foresight(agents.max_speed), horizons), horizons);
        }
        horizons
    }

    /// The velocities that other models pick, the lanes that are left to ORCA, and the reciprocal
    /// of their horizon.
    #[inline(always)]
    pub(super) fn choose(
        &self,
        simd: S,
        settings: &Avoidance,
        agents: &Agents<'_, S>,
        around: (&[Pair<S>], &[HalfPlane<S>]),
        preferred: Vectors<S>,
    ) -> (Vectors<S>, Mask<S>, Floats<S>) {
        let (mut velocity, mut by_orca) = (preferred, agents.moving);
        let mut per_horizon = Floats::splat(simd, 1.0 / settings.horizon);
        for (lanes, manner) in &self.0 {
            let chosen = match manner.choice {
                Choice::Orca => continue,
                Choice::OrcaWithin(horizon) => {
                    per_horizon = lanes
                        .select(Floats::splat(simd, 1.0 / horizon.max(settings.dt)), per_horizon);
                    continue;
                }
                Choice::Vo => sample(simd, agents, around, preferred, settings.horizon, false),
                Choice::Rvo => sample(simd, agents, around, preferred, settings.horizon, true),
                Choice::Social(force) => force.velocity(simd, settings, agents, around, preferred),
            };
            // Agents at rest make way by ORCA, which leaves them still when nobody needs their room.
            let lanes = *lanes & preferred.dot(preferred).simd_gt(0.0);
            (velocity, by_orca) = (chosen.where_else(lanes, velocity), by_orca & !lanes);
        }
        (velocity, by_orca, per_horizon)
    }

    /// The `chosen` velocities within each crowd's limits, and the lanes that turn as they go, whose
    /// velocities already obey the `hard` planes.
    #[inline(always)]
    pub(super) fn limit(
        &self,
        simd: S,
        traffic: &Traffic<'_>,
        dt: f32,
        agents: &Agents<'_, S>,
        hard: &[HalfPlane<S>],
        [chosen, preferred]: [Vectors<S>; 2],
    ) -> (Vectors<S>, Mask<S>) {
        let (mut limited, mut turns) = (chosen, Mask::splat(simd, false));
        for &(lanes, Manner { agility, .. }) in &self.0 {
            if let Some(acceleration) = agility.acceleration {
                let change =
                    (chosen - agents.velocity).at_most(Floats::splat(simd, acceleration * dt));
                limited =
                    (agents.velocity + change).at_most(agents.max_speed).where_else(lanes, limited);
            }
            if agility.limits_turning() {
                let lanes = lanes & !agents.with(SHUFFLES);
                let mut facing = Vectors::splat(simd, Vec2::X);
                for lane in set_bits(lanes.to_bitmask()) {
                    facing.set(lane, traffic.facings[agents.place(lane)].get());
                }
                let (velocity, facing) =
                    agility.drive(simd, dt, agents, hard, [chosen, preferred, facing]);
                for lane in set_bits(lanes.to_bitmask()) {
                    traffic.facings[agents.place(lane)].set(facing.at(lane));
                }
                (limited, turns) = (velocity.where_else(lanes, limited), turns | lanes);
            }
        }
        (limited, turns)
    }
}
