//! What the agents of a crowd share.

use std::ffi::c_char;

use bytemuck::CheckedBitPattern;
use throng::{Crowd, Hearing, Model, Sight};

use crate::failure::{Failure, Result};
use crate::pointers::{In, Out};
use crate::types::{Builder, enum_from_u32, set_bits};
use crate::{
    ThrongBehaviour, ThrongBool, ThrongResult, ThrongRouting, ThrongSimulation, ThrongValue,
};

/// Names a crowd. Ids count from 0 in the order in which crowds were added.
pub type ThrongCrowdId = u32;

/// How the agents of a crowd move among others.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum ThrongModel {
    /// Optimal reciprocal collision avoidance, which is the fastest and the smoothest.
    Orca = 0,
    /// Reciprocal velocity obstacles.
    Rvo = 1,
    /// Velocity obstacles.
    Vo = 2,
    /// Forces toward the goal and away from others.
    SocialForce = 3,
    /// Flocking.
    Boids = 4,
    /// Agents go down a field in which crowded ground costs more.
    PotentialField = 5,
    /// Speed falls with the density ahead, as that of measured people does.
    Pedestrian = 6,
    /// Bodies that avoid nobody, and that all others make way for; see `throng_drive`.
    Kinematic = 7,
}

/// What a group of agents has in common.
#[repr(C)]
pub struct ThrongCrowd {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The motion model, as a `ThrongModel`; ORCA by default.
    pub model: u32,
    /// The agents' radius in metres; 0.25 by default, and for pedestrians 0.17.
    pub radius: f32,
    /// The top speed in metres per second; 1.4 by default.
    pub speed: f32,
    /// How near its goal an agent's centre must come; 0.25 m by default.
    pub arrival_radius: f32,
    /// Whether agents are despawned when they arrive.
    pub leave_on_arrival: ThrongBool,
    /// Whether agents never move and are never pushed.
    pub hold: ThrongBool,
    /// The crowd's priority, up to 7. Of two agents, the one of lower priority does all the avoiding.
    pub priority: u32,
    /// The avoidance layer that the crowd is on, up to 31.
    pub avoidance_layer: u32,
    /// A bit for each layer that its agents pass through.
    pub ignored_layers: u32,
    /// The team that others see the agents as, up to 31.
    pub team: u32,
    /// A bit for each team that its agents neither see nor hear.
    pub ignored_teams: u32,
    /// The greatest acceleration in metres per second squared; by default there is no limit.
    pub acceleration: f32,
    /// The fastest turn in degrees per second. If it is set, agents move only the way that they face.
    pub turn_rate: f32,
    /// The radius of the tightest turn in metres. If it is set, the agents are vehicles.
    pub turning_radius: f32,
    /// Metres out from a corner that agents may turn, each in its own lane.
    pub corner_spread: f32,
    /// How often each agent senses and ticks its tree per second; 5 by default.
    pub think_rate: f32,
    /// The range of sight in metres. Agents see only if it is set.
    pub sight_range: f32,
    /// The whole cone of sight in degrees; 120 by default.
    pub sight_angle: f32,
    /// The faintest sound that is heard, in decibels. Agents hear only if it is set; with 35 a voice
    /// carries 18 m.
    pub hearing_threshold: f32,
    /// How its agents choose their way; may be null.
    pub routing: In<ThrongRouting>,
    /// The crowd's behaviour tree; may be null.
    pub behaviour: In<ThrongBehaviour>,
    /// The starting values of the blackboard's keys, by name.
    pub values: In<ThrongValue>,
    /// The length of `values`.
    pub value_count: usize,
    /// Any motion model by the name that scene files use, such as "character", in place of `model`; may
    /// be null.
    pub model_name: In<c_char>,
    /// Any keys of a scene's `[[crowd]]` but those about its agents; may be null. The fields above go
    /// first where they are set.
    pub keys: In<c_char>,
    /// The folder that files in `keys` are relative to; by default the working one.
    pub folder: In<c_char>,
}

impl ThrongCrowd {
    fn convert_model(&self) -> Result<Model> {
        match self.model_name.optional_text("model_name")? {
            Some(_) if self.model != 0 => {
                return Err(Failure::invalid("`model` and `model_name` are both set; keep one"));
            }
            Some(name) => return Ok(name.parse()?),
            None => {}
        }
        Ok(match enum_from_u32("model", self.model)? {
            ThrongModel::Orca => Model::Orca,
            ThrongModel::Rvo => Model::Rvo,
            ThrongModel::Vo => Model::Vo,
            ThrongModel::SocialForce => Model::SocialForce(Default::default()),
            ThrongModel::Boids => Model::Boids(Default::default()),
            ThrongModel::PotentialField => Model::PotentialField(Default::default()),
            ThrongModel::Pedestrian => Model::Pedestrian(Default::default()),
            ThrongModel::Kinematic => Model::Kinematic,
        })
    }

    fn convert(&self) -> Result<Crowd> {
        let sight = Sight::default().unless_zero(self.sight_angle, Sight::angle);
        let behaviour = self.behaviour.given().map(|tree| tree.get("behaviour")).transpose()?;
        let keys = self.keys.optional_text("keys")?.unwrap_or("");
        let has_model = self.model != 0 || self.model_name.given().is_some();
        let crowd = Crowd::from_toml(keys, self.folder.folder()?)?
            .if_some(has_model.then_some(self.convert_model()?), Crowd::model)
            .unless_zero(self.radius, Crowd::radius)
            .unless_zero(self.speed, Crowd::speed)
            .unless_zero(self.arrival_radius, Crowd::arrival_radius)
            .unless_zero(self.leave_on_arrival != 0, Crowd::leave_on_arrival)
            .unless_zero(self.hold != 0, Crowd::hold)
            .unless_zero(self.priority, Crowd::priority)
            .unless_zero(self.avoidance_layer, Crowd::avoidance_layer)
            .unless_zero(self.ignored_layers, |crowd, mask| crowd.avoids(set_bits(!mask)))
            .unless_zero(self.team, Crowd::team)
            .unless_zero(self.ignored_teams, |crowd, mask| crowd.notices(set_bits(!mask)))
            .unless_zero(self.acceleration, Crowd::acceleration)
            .unless_zero(self.turn_rate, Crowd::turn_rate)
            .unless_zero(self.turning_radius, Crowd::turning_radius)
            .unless_zero(self.corner_spread, Crowd::corner_spread)
            .unless_zero(self.think_rate, Crowd::think_rate)
            .unless_zero(self.sight_range, |crowd, range| crowd.sight(sight.range(range)))
            .unless_zero(self.hearing_threshold, |crowd, decibels| {
                crowd.hearing(Hearing::default().threshold(decibels))
            })
            .if_some(self.routing.given().map(In::routing).transpose()?, Crowd::routing)
            .if_some(behaviour.map(|tree| tree.0.clone()), Crowd::behaviour);
        let values = self.values.read_all("values", self.value_count)?;
        values.iter().try_fold(crowd, |crowd, value| {
            Ok(crowd.value(value.name.text("name")?, value.convert()?))
        })
    }
}

/// Adds a crowd that has no agents yet. `crowd` may be null. First add the leaves and message types
/// that its tree names.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_crowd(
    simulation: Out<ThrongSimulation>,
    crowd: In<ThrongCrowd>,
    mut id: Out<ThrongCrowdId>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let crowd = crowd.read_or_default("crowd")?.convert()?;
        id.slot("id")?.write(simulation.add_crowd(crowd)?.index() as u32);
        Ok(())
    })
}
