//! How a crowd moves: its model, limits and steering, checked.

use serde::{Deserialize, Serialize};
use throng_systems::motion::character::Physics;
use throng_systems::motion::{Agility, Blend, Choice, Flocking, Gait, Ingredient, Manner, Rule};
use throng_systems::nav::Terrain;
use throng_systems::spatial::Layers;

use crate::limits::{ACCELERATION, RANGE, TURN_RATE, check_layer, check_priority};
use crate::{Crowd, Error, Model, Result, Target};

/// Progress below which an agent jostles: some 2.5 s after it stops dead.
const HELD_UP_BELOW: f32 = 0.2;
/// A boid's default acceleration, in top speeds per second.
const BOID_AGILITY: f32 = 2.0;

/// What a model adds to steering.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Nature {
    Plain,
    Boid(Flocking),
    Pedestrian,
    /// It goes down a potential field.
    Descending,
    Kinematic,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Conduct {
    pub(crate) nature: Nature,
    pub(crate) manner: Manner,
    pub(crate) blend: Option<Blend>,
    pub(crate) aligns: bool,
    /// Whether any behaviour steers by another agent.
    pub(crate) has_marks: bool,
    pub(crate) wanders: bool,
    pub(crate) priority: u8,
    pub(crate) layers: Layers,
    /// Set if players can move its agents, which are then kinematic.
    pub(crate) character: Option<Physics>,
}

impl Conduct {
    pub(super) fn new(crowd: &Crowd, terrain: Option<&Terrain>, dt: f32) -> Result<Self> {
        let (nature, choice) = match &crowd.model {
            Model::Orca => (Nature::Plain, Choice::Orca),
            Model::Rvo => (Nature::Plain, Choice::Rvo),
            Model::Vo => (Nature::Plain, Choice::Vo),
            Model::SocialForce(force) => (Nature::Plain, Choice::Social(force.checked()?)),
            Model::Boids(boids) => (Nature::Boid(boids.checked()?), Choice::Orca),
            Model::PotentialField(_) => (Nature::Descending, Choice::Orca),
            Model::Pedestrian(_) => (Nature::Pedestrian, Choice::OrcaWithin(Gait::HORIZON)),
            Model::Kinematic | Model::Character(_) => (Nature::Kinematic, Choice::Orca),
        };
        let character = match &crowd.model {
            Model::Character(_) if terrain.is_some_and(Terrain::is_air) => {
                return Err(Error::invalid("a character needs ground, and the map is an airspace"));
            }
            Model::Character(character) => Some(character.checked()?),
            _ => None,
        };
        let agility = agility(crowd, nature)?;
        let checked: Vec<_> =
            crowd.steering.iter().map(|steer| steer.checked()).collect::<Result<_>>()?;
        let aligns = checked.iter().any(Option::is_none);
        if aligns && agility.turning_radius.is_some() {
            return Err(Error::invalid(
                "a vehicle faces the way that it drives, so it cannot align",
            ));
        }
        let has_target = |target| crowd.steering.iter().any(|steer| steer.target() == Some(target));
        let plain = |rule| Ingredient { rule, weight: 1.0, pace: 1.0 };
        let mut ingredients: Vec<_> = checked.into_iter().flatten().collect();
        let count = |ingredients: &[Ingredient], is: fn(&Rule) -> bool| {
            ingredients.iter().filter(|part| is(&part.rule)).count()
        };
        if count(&ingredients, |rule| matches!(rule, Rule::FollowPath(_))) > 1 {
            return Err(Error::invalid("a crowd can follow only one path"));
        }
        let steers = !ingredients.is_empty() || matches!(nature, Nature::Boid(_));
        if count(&ingredients, |rule| matches!(rule, Rule::Order)) == 0 && !has_target(Target::Goal)
        {
            ingredients.push(plain(Rule::Order));
        }
        ingredients.extend(matches!(nature, Nature::Boid(_)).then(|| plain(Rule::Flock)));
        let bits = |layers: &Vec<u32>| {
            layers.iter().try_fold(0, |all, &layer| Ok(all | check_layer(layer)?))
        };
        Ok(Self {
            nature,
            manner: Manner { choice, agility },
            wanders: count(&ingredients, |rule| matches!(rule, Rule::Wander(_))) > 0,
            blend: steers.then(|| Blend {
                ingredients,
                by_priority: crowd.blend == crate::Blend::Priority,
                flies: terrain.is_some_and(Terrain::is_air),
                braking: agility.most_speed(1.0).min(1e9).powi(2),
                dt,
            }),
            aligns,
            character,
            has_marks: has_target(Target::Agent),
            priority: check_priority(crowd.priority)?,
            layers: Layers {
                own: check_layer(crowd.layer)?,
                avoids: crowd.avoids.as_ref().map_or(Ok(u32::MAX), bits)?,
            },
        })
    }

    /// Whether avoidance treats it otherwise than by plain ORCA.
    pub(crate) fn has_manner(&self) -> bool {
        self.manner != Manner::default()
    }

    pub(crate) fn needs_helms(&self) -> bool {
        self.nature != Nature::Plain
            || self.blend.is_some()
            || self.aligns
            || self.manner.agility != Agility::default()
            || matches!(self.manner.choice, Choice::Social(_))
    }

    /// The progress below which its agents jostle.
    #[inline]
    pub(crate) fn held_up_below(&self) -> f32 {
        if matches!(self.nature, Nature::Pedestrian) { Gait::HELD_UP_BELOW } else { HELD_UP_BELOW }
    }

    /// How many times its own speed an agent may go at.
    pub(crate) fn haste(&self) -> f32 {
        if let Choice::Social(force) = self.manner.choice { force.haste() } else { 1.0 }
    }
}

fn agility(crowd: &Crowd, nature: Nature) -> Result<Agility> {
    let mut agility = Agility {
        acceleration: crowd
            .acceleration
            .map(|most| ACCELERATION.check("acceleration", most))
            .transpose()?,
        turn_rate: crowd
            .turn_rate
            .map(|most| TURN_RATE.check("turn_rate", most).map(f32::to_radians))
            .transpose()?,
        turning_radius: crowd
            .turning_radius
            .map(|least| RANGE.check("turning_radius", least))
            .transpose()?,
    };
    match nature {
        Nature::Boid(_) => {
            _ = agility.acceleration.get_or_insert(BOID_AGILITY * crowd.speed.max(0.5))
        }
        _ if agility != Agility::default() && matches!(crowd.model, Model::Character(_)) => {
            return Err(Error::invalid(
                "a character has no turn_rate or turning_radius, and its acceleration is a parameter of its model",
            ));
        }
        Nature::Kinematic if agility != Agility::default() => {
            return Err(Error::invalid(
                "a kinematic body has no acceleration, turn_rate or turning_radius; for a vehicle that others make way for, use a priority",
            ));
        }
        _ => {}
    }
    Ok(agility)
}
