//! Checking how a crowd is to move: its model, limits and steering behaviours.

use throng_systems::crowd::{MotionConfig, MotionModel};
use throng_systems::motion::{
    AvoidanceConfig, MotionLimits, SteeringBehaviour, SteeringBlend, WeightedBehaviour,
};
use throng_systems::nav::Terrain;
use throng_systems::spatial::CollisionLayers;

use crate::{Error, Model, Result, Steer, Target};

/// A boid's default acceleration, in top speeds per second.
const BOID_ACCELERATION: f32 = 2.0;

/// The part of a [`Crowd`](crate::Crowd) that is about how it moves.
#[derive(Clone, Debug, Default)]
pub(crate) struct MotionOptions {
    pub(crate) model: Model,
    pub(crate) priority: u32,
    pub(crate) layer: u32,
    pub(crate) avoids: Option<Vec<u32>>,
    pub(crate) acceleration: Option<f32>,
    pub(crate) turn_rate: Option<f32>,
    pub(crate) turning_radius: Option<f32>,
    pub(crate) steering: Vec<Steer>,
    pub(crate) blend: crate::Blend,
}

impl MotionOptions {
    /// Refuses options that do not go together; their ranges must have been checked. `speed` is the crowd's, in
    /// metres per second.
    pub(crate) fn checked(
        &self,
        speed: f32,
        terrain: Option<&Terrain>,
        dt: f32,
    ) -> Result<MotionConfig> {
        let (model, avoidance) = self.model.kernels();
        let character = match &self.model {
            Model::Character(_) if terrain.is_some_and(Terrain::is_air) => {
                return Err(Error::invalid("a character needs ground, and the map is an airspace"));
            }
            Model::Character(character) => Some(character.0),
            _ => None,
        };
        let motion_limits = motion_limits(self, speed, model)?;
        let checked: Vec<_> =
            self.steering.iter().map(|steer| steer.checked()).collect::<Result<_>>()?;
        let aligns = checked.iter().any(Option::is_none);
        if aligns && motion_limits.turning_radius.is_some() {
            return Err(Error::invalid(
                "a vehicle faces the way that it drives, so it cannot align",
            ));
        }
        let has_target = |target| self.steering.iter().any(|steer| steer.target() == Some(target));
        let plain = |behaviour| WeightedBehaviour { behaviour, weight: 1.0, pace: 1.0 };
        let mut behaviours: Vec<_> = checked.into_iter().flatten().collect();
        let count = |behaviours: &[WeightedBehaviour], is: fn(&SteeringBehaviour) -> bool| {
            behaviours.iter().filter(|part| is(&part.behaviour)).count()
        };
        if count(&behaviours, |behaviour| matches!(behaviour, SteeringBehaviour::FollowPath(_))) > 1
        {
            return Err(Error::invalid("a crowd can follow only one path"));
        }
        let steers = !behaviours.is_empty() || matches!(model, MotionModel::Boid(_));
        if count(&behaviours, |behaviour| matches!(behaviour, SteeringBehaviour::Order)) == 0
            && !has_target(Target::Goal)
        {
            behaviours.push(plain(SteeringBehaviour::Order));
        }
        behaviours
            .extend(matches!(model, MotionModel::Boid(_)).then(|| plain(SteeringBehaviour::Flock)));
        let bits = |layers: &Vec<u32>| layers.iter().fold(0, |all, layer| all | 1 << layer);
        Ok(MotionConfig {
            model,
            avoidance: AvoidanceConfig { model: avoidance, limits: motion_limits },
            wanders: count(&behaviours, |behaviour| {
                matches!(behaviour, SteeringBehaviour::Wander(_))
            }) > 0,
            blend: steers.then(|| SteeringBlend {
                behaviours,
                by_priority: self.blend == crate::Blend::Priority,
                flies: terrain.is_some_and(Terrain::is_air),
                braking: motion_limits.max_speed_to_stop(1.0).min(1e9).powi(2),
                dt,
            }),
            aligns,
            character,
            has_targets: has_target(Target::Agent),

            layers: CollisionLayers {
                layer: 1 << self.layer,
                mask: self.avoids.as_ref().map_or(u32::MAX, bits),
            },
        })
    }
}

fn motion_limits(options: &MotionOptions, speed: f32, model: MotionModel) -> Result<MotionLimits> {
    let mut motion_limits = MotionLimits {
        acceleration: options.acceleration,
        turn_rate: options.turn_rate.map(f32::to_radians),
        turning_radius: options.turning_radius,
    };
    match model {
        MotionModel::Boid(_) => {
            _ = motion_limits.acceleration.get_or_insert(BOID_ACCELERATION * speed.max(0.5))
        }
        _ if motion_limits != MotionLimits::default()
            && matches!(options.model, Model::Character(_)) =>
        {
            return Err(Error::invalid(
                "a character has no turn_rate or turning_radius, and its acceleration is a parameter of its model",
            ));
        }
        MotionModel::Kinematic if motion_limits != MotionLimits::default() => {
            return Err(Error::invalid(
                "a kinematic body has no acceleration, turn_rate or turning_radius; for a vehicle that others make way for, use a priority",
            ));
        }
        _ => {}
    }
    Ok(motion_limits)
}
