//! The values that pass between scripts and the engine.

use std::hash::{Hash, Hasher};

use throng_io::unknown_name;

use crate::{AgentId, Error, Place, Result, Status, Value};

/// What a script is given for a height of 0 m, since a z of 0 means none.
const GROUND_LEVEL: f32 = 1e-6;

/// A Lua value as plain data. It refers to no VM, so it can be stored, saved and hashed. The
/// accessors take the `name` of the argument, for their errors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ScriptValue {
    Nil,
    Boolean(bool),
    Number(f64),
    /// A z of 0 means that the point has no height.
    Point([f32; 3]),
    Text(String),
    Agent(AgentId),
    List(Vec<ScriptValue>),
    Record(Vec<(String, ScriptValue)>),
}

impl ScriptValue {
    pub(super) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Record(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub(super) fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// A point that keeps its floor when a script passes it back.
    pub(super) fn with_height(place: Option<Place>) -> Self {
        let height =
            |place: Place| place.height().map_or(0.0, |z| if z == 0.0 { GROUND_LEVEL } else { z });
        place.map_or(Self::Nil, |place| Self::Point([place.xy()[0], place.xy()[1], height(place)]))
    }

    /// The budget units that passing this value costs.
    pub(super) fn size(&self) -> usize {
        1 + match self {
            Self::Text(text) => text.len() / 16,
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Record(fields) => fields.iter().map(|field| field.1.size()).sum(),
            _ => 0,
        }
    }

    pub(super) fn expected(&self, name: &str, wanted: &str) -> Error {
        let given = match self {
            Self::Nil => "nil".to_owned(),
            Self::Boolean(truth) => truth.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Point(_) => "a point".to_owned(),
            Self::Text(_) => "a text".to_owned(),
            Self::Agent(_) => "an agent".to_owned(),
            Self::List(_) | Self::Record(_) => "a table".to_owned(),
        };
        Error::invalid(format!("`{name}` is {given}, but must be {wanted}"))
    }

    /// `None` for nil.
    pub(super) fn given(&self) -> Option<&Self> {
        (*self != Self::Nil).then_some(self)
    }

    pub(super) fn truth(&self, name: &str) -> Result<bool> {
        let Self::Boolean(truth) = self else { return Err(self.expected(name, "true or false")) };
        Ok(*truth)
    }

    pub(super) fn number(&self, name: &str) -> Result<f32> {
        let Self::Number(number) = self else { return Err(self.expected(name, "a number")) };
        Ok(*number as f32)
    }

    pub(super) fn whole(&self, name: &str) -> Result<u32> {
        match *self {
            Self::Number(number) if f64::from(number as u32) == number => Ok(number as u32),
            _ => Err(self.expected(name, "a whole number, 0 or more")),
        }
    }

    pub(super) fn text(&self, name: &str) -> Result<&str> {
        let Self::Text(text) = self else { return Err(self.expected(name, "a text")) };
        Ok(text)
    }

    pub(super) fn agent(&self, name: &str) -> Result<AgentId> {
        let Self::Agent(agent) = self else { return Err(self.expected(name, "an agent")) };
        Ok(*agent)
    }

    pub(super) fn place(&self, name: &str) -> Result<Place> {
        match (self, self.items()) {
            (&Self::Point([x, y, 0.0]), _) => Ok([x, y].into()),
            (&Self::Point(point), _) => Ok(Place::xyz(point)),
            (_, &[Self::Number(x), Self::Number(y)]) => Ok([x as f32, y as f32].into()),
            (_, &[Self::Number(x), Self::Number(y), Self::Number(z)]) => {
                Ok(Place::xyz([x as f32, y as f32, z as f32]))
            }
            _ => Err(self.expected(name, "a point, such as {3, 4}")),
        }
    }

    pub(super) fn point(&self, name: &str) -> Result<[f32; 2]> {
        self.place(name).map(Place::xy)
    }

    /// The column and the row of a level's tile.
    pub(super) fn tile(&self) -> Result<[i32; 2]> {
        let pair = self.point("tile")?;
        let tile = pair.map(|number| number as i32);
        (tile.map(|number| number as f32) == pair)
            .then_some(tile)
            .ok_or_else(|| self.expected("tile", "two whole numbers"))
    }

    /// The items of a list. Any other value counts as a list of one.
    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// The fields of a table with named keys. Nil has none.
    pub(super) fn fields(&self, name: &str) -> Result<&[(String, Self)]> {
        match self {
            Self::Record(fields) => Ok(fields),
            Self::Nil => Ok(&[]),
            _ => Err(self.expected(name, "a table with named keys")),
        }
    }

    /// The table's value for each of the `known` keys. Any other key is an error.
    pub(super) fn options<const N: usize>(&self, known: [&str; N]) -> Result<[Option<&Self>; N]> {
        let mut options = [None; N];
        for (key, value) in self.fields("options")? {
            let index = known.iter().position(|known| known == key);
            let unknown = || Error::invalid(unknown_name("option", key, known));
            options[index.ok_or_else(unknown)?] = Some(value);
        }
        Ok(options)
    }

    /// Converts to a value that an agent's blackboard or a message can hold.
    pub(crate) fn value(&self, name: &str) -> Result<Value> {
        match self {
            Self::Boolean(truth) => Ok((*truth).into()),
            Self::Number(number) => Ok((*number as f32).into()),
            Self::Text(text) => Ok(text.as_str().into()),
            Self::Agent(agent) => Ok((*agent).into()),
            Self::Point(_) | Self::List(_) => self.place(name).map(Into::into),
            _ => Err(self.expected(name, "a number, a point, a text or an agent")),
        }
    }
}

macro_rules! script_values_from {
    ($($value:ident: $type:ty => $script_value:expr),* $(,)?) => {$(
        impl From<$type> for ScriptValue {
            fn from($value: $type) -> Self {
                $script_value
            }
        }
    )*};
}

script_values_from! {
    _nothing: () => Self::Nil,
    truth: bool => Self::Boolean(truth),
    number: f64 => Self::Number(number),
    number: f32 => Self::Number(number.into()),
    number: u32 => Self::Number(number.into()),
    number: usize => Self::Number(number as f64),
    text: &str => Self::Text(text.to_owned()),
    agent: AgentId => Self::Agent(agent),
    point: [f32; 2] => Self::Point([point[0], point[1], 0.0]),
    point: [f32; 3] => Self::Point(point),
    place: Place => Self::Point([place.xy()[0], place.xy()[1], place.height().unwrap_or(0.0)]),
    status: Status => Self::Text(format!("{status:?}").to_lowercase()),
    value: Value => match value {
        Value::Number(number) => number.into(),
        Value::Point(point) => point.into(),
Value::Place([x, y, _]) => [x, y].into(),
        Value::Text(text) => Self::Text(text),
        Value::Agent(agent) => agent.into(),
    },
}

impl<T: Into<Self>> From<Option<T>> for ScriptValue {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}

impl Hash for ScriptValue {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Nil => 0_u8.hash(hasher),
            Self::Boolean(truth) => (1_u8, truth).hash(hasher),
            Self::Number(number) => (2_u8, number.to_bits()).hash(hasher),
            Self::Point(point) => (3_u8, point.map(f32::to_bits)).hash(hasher),
            Self::Text(text) => (4_u8, text).hash(hasher),
            Self::Agent(agent) => (5_u8, agent).hash(hasher),
            Self::List(items) => (6_u8, items).hash(hasher),
            Self::Record(fields) => (7_u8, fields).hash(hasher),
        }
    }
}
