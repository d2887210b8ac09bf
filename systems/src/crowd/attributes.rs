//! The settings of a crowd that can be changed for one living agent.

use super::bit_hash::hash_fields;
use super::{CrowdConfig, View};
use crate::math::Vec2;
use crate::sense::{Hearing, Sight};
use crate::spatial::{Body, CollisionLayers};

/// One agent's settings. A table gets a column of them only once an agent differs from its crowd.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes {
    /// Its top speed in m/s while it does not hold.
    pub speed: f32,
    /// Metres; 0 without eyes.
    pub sight_range: f32,
    /// Decibels; 0 without ears.
    pub hearing_threshold: f32,
    /// The value of the layer above which it is smelt; 0 without a nose.
    pub smell_threshold: f32,
    /// From 0 to 31.
    pub team: u8,
    /// Of two agents, the one of lower priority does all the avoiding.
    pub priority: u8,
    /// The collision layer that it is on, from 0 to 31.
    pub layer: u8,
    /// Whether it never moves and is never pushed.
    pub hold: bool,
}

hash_fields!(Attributes {
    speed,
    sight_range,
    hearing_threshold,
    smell_threshold,
    team,
    priority,
    layer,
    hold
});

impl Attributes {
    /// The bit of its team.
    #[inline(always)]
    pub fn team_bit(&self) -> u32 {
        1 << self.team
    }

    /// Its top speed as avoidance has it.
    pub fn max_speed(&self) -> f32 {
        if self.hold { 0.0 } else { self.speed }
    }

    /// A crowd's `sight` with this range. The range at which others are lost keeps its ratio to that.
    #[inline]
    pub fn sight(&self, sight: Sight) -> Sight {
        if self.sight_range == sight.range {
            return sight;
        }
        let ratio = if sight.range > 0.0 { sight.lose_range / sight.range } else { 1.0 };
        Sight { range: self.sight_range, lose_range: self.sight_range * ratio, ..sight }
    }
}

impl<'a> View<'a> {
    /// The attributes of the agent in `row`, whose crowd has this `config`.
    #[inline(always)]
    pub fn attributes_of(&self, row: usize, config: &CrowdConfig) -> Attributes {
        *self.attributes.get(row).unwrap_or(&config.attributes)
    }

    /// The bit of its team.
    #[inline(always)]
    pub fn team_bit(&self, row: usize, config: &CrowdConfig) -> u32 {
        self.attributes_of(row, config).team_bit()
    }

    /// Its collision layer, and the layers that it avoids.
    #[inline]
    pub fn layers(&self, row: usize, config: &CrowdConfig) -> CollisionLayers {
        CollisionLayers {
            layer: 1 << self.attributes_of(row, config).layer,
            ..config.motion.layers
        }
    }

    /// Its sight, if it has eyes.
    #[inline]
    pub fn sight(&self, row: usize, config: &CrowdConfig) -> Option<Sight> {
        Some(self.attributes_of(row, config).sight(config.senses.as_ref()?.sight?))
    }

    /// Its hearing, if it has ears.
    #[inline]
    pub fn hearing(&self, row: usize, config: &CrowdConfig) -> Option<Hearing> {
        let hearing = config.senses.as_ref()?.hearing?;
        Some(match self.attributes_of(row, config).hearing_threshold {
            own if own == config.attributes.hearing_threshold => hearing,
            own => Hearing { threshold: Hearing::pressure(own), ..hearing },
        })
    }

    /// Each row as a neighbour grid stores it, at its entry of `places`. `team_bit` is the crowd's.
    #[inline(always)]
    pub fn grid_bodies(
        &self,
        places: &'a [Vec2],
        team_bit: u32,
    ) -> impl Iterator<Item = Body> + use<'a> {
        let attributes = self.attributes;
        places.iter().zip(self.velocities).zip(self.bodies).zip(self.ids).enumerate().map(
            move |(row, (((&position, &velocity), body), id))| Body {
                position,
                velocity,
                radius: body.radius,
                id: id.slot,
                team_bit: attributes.get(row).map_or(team_bit, Attributes::team_bit),
            },
        )
    }
}
