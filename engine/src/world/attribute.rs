//! The settings that can be changed for one living agent.

use throng_io::unknown_name;
use throng_systems::crowd::{Attributes, BodyParams, CrowdConfig};

use crate::core::limits::{
    AMOUNT, DISTANCE, LOUDNESS, MAX_LAYER, MAX_PRIORITY, RADIUS, SPEED, check_team, check_whole,
};
use crate::{Error, Result};

/// A setting of one agent, with a new value. Each means what the [`Crowd`](crate::Crowd)'s setting of that name does, and
/// has its range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Attribute {
    /// Its top speed, in metres per second. With 0 it stands, but can be knocked back.
    Speed(f32),
    /// Its radius, in metres.
    Radius(f32),
    /// The team that others see it as.
    Team(u32),
    /// Of two agents, the one of lower priority does all the avoiding.
    Priority(u32),
    /// The avoidance layer that it is on.
    AvoidanceLayer(u32),
    /// Whether it never moves and is never pushed. It keeps its speed and its order for afterwards.
    Hold(bool),
    /// The metres within which others come into sight. The range at which they are lost changes in proportion.
    SightRange(f32),
    /// The faintest sound that it hears, in decibels. Each 6 more halve its range.
    HearingThreshold(f32),
    /// The value above which it smells its layer.
    SmellThreshold(f32),
}

impl Attribute {
    /// The names that trees, scripts and tables give the attributes, in the order of the variants.
    pub const NAMES: [&str; 9] = [
        "speed",
        "radius",
        "team",
        "priority",
        "avoidance_layer",
        "hold",
        "sight_range",
        "hearing_threshold",
        "smell_threshold",
    ];

    /// The attribute with one of the [names](Self::NAMES). For `hold` the value is 1 or 0.
    pub fn named(name: &str, value: f32) -> Result<Self> {
        let whole = || match value as u32 {
            whole if whole as f32 == value => Ok(whole),
            _ => Err(Error::invalid(format!(
                "{name} is {value}, but must be a whole number, 0 or more"
            ))),
        };
        let attribute = match name {
            "speed" => Self::Speed(value),
            "radius" => Self::Radius(value),
            "team" => Self::Team(whole()?),
            "priority" => Self::Priority(whole()?),
            "avoidance_layer" => Self::AvoidanceLayer(whole()?),
            "hold" => Self::Hold(check_whole(name, whole()?, 0..=1)? == 1),
            "sight_range" => Self::SightRange(value),
            "hearing_threshold" => Self::HearingThreshold(value),
            "smell_threshold" => Self::SmellThreshold(value),
            _ => return Err(Error::invalid(unknown_name("attribute", name, Self::NAMES))),
        };
        attribute.check_range().map(|()| attribute)
    }

    /// Its name and its value, as [`Self::named`] takes them.
    pub(crate) fn parts(self) -> (&'static str, f32) {
        let (index, value) = match self {
            Self::Speed(speed) => (0, speed),
            Self::Radius(radius) => (1, radius),
            Self::Team(team) => (2, team as f32),
            Self::Priority(priority) => (3, priority as f32),
            Self::AvoidanceLayer(layer) => (4, layer as f32),
            Self::Hold(hold) => (5, hold.into()),
            Self::SightRange(range) => (6, range),
            Self::HearingThreshold(decibels) => (7, decibels),
            Self::SmellThreshold(value) => (8, value),
        };
        (Self::NAMES[index], value)
    }

    pub(crate) fn check_range(self) -> Result<()> {
        let (name, _) = self.parts();
        match self {
            Self::Speed(speed) => SPEED.check(name, speed).map(drop),
            Self::Radius(radius) => RADIUS.check(name, radius).map(drop),
            Self::Team(team) => check_team(team).map(drop),
            Self::Priority(priority) => check_whole(name, priority, 0..=MAX_PRIORITY).map(drop),
            Self::AvoidanceLayer(layer) => check_whole(name, layer, 0..=MAX_LAYER).map(drop),
            Self::Hold(_) => Ok(()),
            Self::SightRange(range) => DISTANCE.check(name, range).map(drop),
            Self::HearingThreshold(decibels) => LOUDNESS.check(name, decibels).map(drop),
            Self::SmellThreshold(value) => AMOUNT.check(name, value).map(drop),
        }
    }

    /// Fails if the value is out of range, or is for a sense that a crowd with this `config` lacks.
    pub(crate) fn check(self, config: &CrowdConfig) -> Result<()> {
        let senses = config.senses.as_ref();
        let lacking = match self {
            Self::SightRange(_) if senses.is_none_or(|own| own.sight.is_none()) => "sight",
            Self::HearingThreshold(_) if senses.is_none_or(|own| own.hearing.is_none()) => {
                "hearing"
            }
            Self::SmellThreshold(_) if senses.is_none_or(|own| own.smell.is_none()) => "smell",
            _ => return self.check_range(),
        };
        Err(Error::invalid(format!(
            "the agent has no {}, because its crowd has no `{lacking}`",
            self.parts().0
        )))
    }

    /// Whether it is held in the column of attributes alone, and not in the agent's body.
    pub(crate) fn needs_column(self) -> bool {
        !matches!(self, Self::Speed(_) | Self::Radius(_))
    }

    /// The same attribute with the value that an agent has.
    pub(crate) fn read(self, own: &Attributes, body: BodyParams) -> Self {
        match self {
            Self::Speed(_) => Self::Speed(top_speed(own, body)),
            Self::Radius(_) => Self::Radius(body.radius),
            Self::Team(_) => Self::Team(own.team.into()),
            Self::Priority(_) => Self::Priority(own.priority.into()),
            Self::AvoidanceLayer(_) => Self::AvoidanceLayer(own.layer.into()),
            Self::Hold(_) => Self::Hold(own.hold),
            Self::SightRange(_) => Self::SightRange(own.sight_range),
            Self::HearingThreshold(_) => Self::HearingThreshold(own.hearing_threshold),
            Self::SmellThreshold(_) => Self::SmellThreshold(own.smell_threshold),
        }
    }

    /// Writes a checked value.
    pub(crate) fn write(self, attributes: &mut Attributes, body: &mut BodyParams) {
        match self {
            Self::Speed(speed) => attributes.speed = speed,
            Self::Radius(radius) => body.radius = radius,
            Self::Team(team) => attributes.team = team as u8,
            Self::Priority(priority) => attributes.priority = priority as u8,
            Self::AvoidanceLayer(layer) => attributes.layer = layer as u8,
            Self::Hold(hold) => attributes.hold = hold,
            Self::SightRange(range) => attributes.sight_range = range,
            Self::HearingThreshold(decibels) => attributes.hearing_threshold = decibels,
            Self::SmellThreshold(value) => attributes.smell_threshold = value,
        }
        if matches!(self, Self::Speed(_) | Self::Hold(_)) {
            body.max_speed = attributes.max_speed();
        }
    }
}

/// An agent's top speed, which it keeps while it holds.
#[inline]
pub(crate) fn top_speed(own: &Attributes, body: BodyParams) -> f32 {
    if own.hold { own.speed } else { body.max_speed }
}
