//! A crowd's avoidance model and motion limits. Crowds with different configs can share a cluster.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::prelude::*;
use glam::Vec2;

use super::body_record::body_flags::{PRESSES, RESTS, YIELDS};
use super::half_planes::{HalfPlane, NeighbourPair};
use super::limits::{DriveLanes, Manoeuvre, MotionLimits};
use super::neighbourhood::ClusterAgents;
use super::velocity_obstacles::best_sampled_velocity;
use super::{AvoidanceContext, AvoidanceSettings, SocialForce};
use crate::math::lanes::{Floats, Mask, Vectors, Words};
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
                AvoidanceModel::Vo | AvoidanceModel::Rvo => {
                    let (horizon, shares) = (settings.horizon, config.model == AvoidanceModel::Rvo);
                    best_sampled_velocity(simd, agents, constraints, preferred, horizon, shares)
                }
                AvoidanceModel::SocialForce(force) => {
                    force.velocity(simd, settings, agents, constraints, preferred)
                }
            };
            // Agents rest, make way and get out of jams by ORCA. Social forces are meant to hold an agent up a while.
            let is_jammed = match config.model {
                AvoidanceModel::SocialForce(_) => agents.stalled().simd_ge(0.6),
                _ => agents.stance.has(PRESSES),
            };
            let lanes = *lanes & !agents.stance.has(RESTS | YIELDS) & !is_jammed;
            (velocity, uses_orca) = (chosen.where_else(lanes, velocity), uses_orca & !lanes);
        }
        (velocity, uses_orca, inverse_horizon)
    }

    /// The `chosen` velocities within the limits on acceleration of the agents that can move in any direction.
    #[inline(always)]
    pub(super) fn limit_acceleration(
        &self,
        simd: S,
        dt: f32,
        agents: &ClusterAgents<'_, S>,
        mut chosen: Vectors<S>,
    ) -> Vectors<S> {
        for &(lanes, AvoidanceConfig { limits, .. }) in &self.0 {
            if let Some(acceleration) = limits.acceleration.filter(|_| !limits.limits_turning()) {
                let change = (chosen - agents.velocity)
                    .clamp_length_max(Floats::splat(simd, acceleration * dt));
                chosen = (agents.velocity + change)
                    .clamp_length_max(agents.max_speed)
                    .where_else(lanes, chosen);
            }
        }
        chosen
    }

    /// Replaces the `allowed` velocities of the agents with a limit on turning by what they can do about them.
    #[inline(always)]
    pub(super) fn drive(
        &self,
        simd: S,
        context: &AvoidanceContext<'_>,
        dt: f32,
        agents: &ClusterAgents<'_, S>,
        hard: &[HalfPlane<S>],
        [mut allowed, preferred]: [Vectors<S>; 2],
    ) -> Vectors<S> {
        for &(lanes, AvoidanceConfig { limits, .. }) in &self.0 {
            if limits.limits_turning() {
                let zero = Floats::splat(simd, 0.0);
                let mut drive =
                    DriveLanes { facing: Vectors::splat(simd, Vec2::X), shunt: zero, wedged: zero };
                for lane in set_bits(lanes.to_bitmask()) {
                    let (facing, Manoeuvre { shunt, wedged }) =
                        context.drives[agents.grid_index(lane)].get();
                    drive.facing.set(lane, facing);
                    (drive.shunt[lane], drive.wedged[lane]) = (shunt, wedged);
                }
                let velocity =
                    limits.drive(simd, dt, agents, hard, [allowed, preferred], &mut drive);
                for lane in set_bits(lanes.to_bitmask()) {
                    let manoeuvre =
                        Manoeuvre { shunt: drive.shunt[lane], wedged: drive.wedged[lane] };
                    context.drives[agents.grid_index(lane)].set(drive.facing.get(lane), manoeuvre);
                }
                allowed = velocity.where_else(lanes, allowed);
            }
        }
        allowed
    }
}
