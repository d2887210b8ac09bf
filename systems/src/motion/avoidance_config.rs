//! A crowd's avoidance model and motion limits. Crowds with different configs can share a cluster.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::prelude::*;
use glam::Vec2;

use super::avoidance_record::TURNS_FREELY;
use super::half_planes::{HalfPlane, NeighbourPair};
use super::limits::MotionLimits;
use super::neighbourhood::ClusterAgents;
use super::velocity_obstacles::best_sampled_velocity;
use super::{AvoidanceContext, AvoidanceSettings, SocialForce};
use crate::math::lanes::{Floats, Mask, Vectors, Words, max};
use crate::math::set_bits;

/// The algorithm that picks an agent's velocity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AvoidanceModel {
    /// ORCA with the shared horizon.
    #[default]
    Orca,
    /// ORCA with a horizon of this many seconds.
    OrcaWithHorizon(f32),
    /// Sampled velocity obstacles.
    Vo,
    /// Sampled reciprocal velocity obstacles.
    Rvo,
    /// The social force model.
    SocialForce(SocialForce),
}

/// How one crowd avoids. The default is plain ORCA without limits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AvoidanceConfig {
    /// The algorithm that picks a velocity.
    pub model: AvoidanceModel,
    /// The limits on acceleration and turning.
    pub limits: MotionLimits,
}

/// An agent's facing direction, which avoidance turns. It is atomic for the same reason as an
/// [`AvoidanceRecord`](super::AvoidanceRecord).
#[derive(Debug, Default)]
pub struct AtomicFacing(AtomicU64);

impl AtomicFacing {
    /// The direction, of unit length.
    #[inline]
    pub fn get(&self) -> Vec2 {
        bytemuck::cast(self.0.load(Relaxed))
    }

    /// Sets the direction, which must have unit length.
    #[inline]
    pub fn set(&self, facing: Vec2) {
        self.0.store(bytemuck::cast(facing), Relaxed);
    }
}

/// For one cluster: each config other than the default, with the lanes that use it.
pub(super) struct ConfigLanes<'a, S: Simd>(ArenaVec<'a, (Mask<S>, AvoidanceConfig)>);

impl<'a, S: Simd> ConfigLanes<'a, S> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self(ArenaVec::new_in(arena))
    }

    /// Finds the config of each lane in `remaining`.
    #[inline(always)]
    pub(super) fn group_by_crowd(
        &mut self,
        simd: S,
        context: &AvoidanceContext<'_>,
        agents: &ClusterAgents<'_, S>,
        mut remaining: Mask<S>,
    ) {
        self.0.clear();
        while let Some(lane) = set_bits(remaining.to_bitmask()).next() {
            let crowd = context.configs.partition_point(|(grid_indices, _)| {
                grid_indices.end <= agents.cluster.grid_index[lane]
            });
            let ((grid_indices, config), grid_index) =
                (&context.configs[crowd], Words::load_array_ref(simd, &agents.cluster.grid_index));
            let lanes = remaining
                & (grid_index - grid_indices.start).simd_lt(grid_indices.end - grid_indices.start);
            self.0.push((lanes, *config));
            remaining &= !lanes;
        }
    }

    /// The seconds for which each lane's velocity must be free of walls.
    #[inline(always)]
    pub(super) fn wall_horizons(
        &self,
        simd: S,
        agents: &ClusterAgents<'_, S>,
        min_horizon: f32,
    ) -> Floats<S> {
        let mut horizons = Floats::splat(simd, min_horizon);
        for (lanes, config) in &self.0 {
            horizons = (*lanes & !agents.with_flag(TURNS_FREELY))
                .select(max(config.limits.wall_horizon(agents.max_speed), horizons), horizons);
        }
        horizons
    }

    /// Returns the velocities that models other than ORCA pick, the lanes that are left to ORCA, and the
    /// reciprocal of those lanes' horizon.
    #[inline(always)]
    pub(super) fn choose_velocity(
        &self,
        simd: S,
        settings: &AvoidanceSettings,
        agents: &ClusterAgents<'_, S>,
        constraints: (&[NeighbourPair<S>], &[HalfPlane<S>]),
        preferred: Vectors<S>,
    ) -> (Vectors<S>, Mask<S>, Floats<S>) {
        let (mut velocity, mut uses_orca) = (preferred, agents.moving);
        let mut inverse_horizon = Floats::splat(simd, 1.0 / settings.horizon);
        for (lanes, config) in &self.0 {
            let chosen = match config.model {
                AvoidanceModel::Orca => continue,
                AvoidanceModel::OrcaWithHorizon(horizon) => {
                    inverse_horizon = lanes.select(
                        Floats::splat(simd, 1.0 / horizon.max(settings.dt)),
                        inverse_horizon,
                    );
                    continue;
                }
                AvoidanceModel::Vo => best_sampled_velocity(
                    simd,
                    agents,
                    constraints,
                    preferred,
                    settings.horizon,
                    false,
                ),
                AvoidanceModel::Rvo => best_sampled_velocity(
                    simd,
                    agents,
                    constraints,
                    preferred,
                    settings.horizon,
                    true,
                ),
                AvoidanceModel::SocialForce(force) => {
                    force.velocity(simd, settings, agents, constraints, preferred)
                }
            };
            // Agents at rest make way by ORCA, which leaves them still when no agent needs their space.
            let lanes = *lanes & preferred.dot(preferred).simd_gt(0.0);
            (velocity, uses_orca) = (chosen.where_else(lanes, velocity), uses_orca & !lanes);
        }
        (velocity, uses_orca, inverse_horizon)
    }

    /// Returns the `chosen` velocities within each crowd's limits, and the lanes with a turning limit, whose
    /// velocities already obey the `hard` planes.
    #[inline(always)]
    pub(super) fn apply_limits(
        &self,
        simd: S,
        context: &AvoidanceContext<'_>,
        dt: f32,
        agents: &ClusterAgents<'_, S>,
        hard: &[HalfPlane<S>],
        [chosen, preferred]: [Vectors<S>; 2],
    ) -> (Vectors<S>, Mask<S>) {
        let (mut limited, mut turns) = (chosen, Mask::splat(simd, false));
        for &(lanes, AvoidanceConfig { limits, .. }) in &self.0 {
            if let Some(acceleration) = limits.acceleration {
                let change = (chosen - agents.velocity)
                    .clamp_length_max(Floats::splat(simd, acceleration * dt));
                limited = (agents.velocity + change)
                    .clamp_length_max(agents.max_speed)
                    .where_else(lanes, limited);
            }
            if limits.limits_turning() {
                let lanes = lanes & !agents.with_flag(TURNS_FREELY);
                let mut facing = Vectors::splat(simd, Vec2::X);
                for lane in set_bits(lanes.to_bitmask()) {
                    facing.set(lane, context.facings[agents.grid_index(lane)].get());
                }
                let (velocity, facing) =
                    limits.drive(simd, dt, agents, hard, [chosen, preferred, facing]);
                for lane in set_bits(lanes.to_bitmask()) {
                    context.facings[agents.grid_index(lane)].set(facing.get(lane));
                }
                (limited, turns) = (velocity.where_else(lanes, limited), turns | lanes);
            }
        }
        (limited, turns)
    }
}
