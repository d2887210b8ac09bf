//! The description of a smart object.

use crate::Place;

/// Something that agents walk to and use, such as a till or a bench. It tells them where to stand, for how
/// long, and where to queue. Trees ask for one by its kind, with `UseObject`.
#[derive(Clone, Debug)]
#[must_use]
pub struct SmartObject {
    pub(crate) kind: String,
    pub(crate) slots: Vec<Place>,
    pub(crate) duration: f32,
    pub(crate) queue: Vec<Place>,
    pub(crate) spacing: f32,
}

impl SmartObject {
    /// An object of this `kind`, with a slot for one user at each of these walkable places.
    pub fn new(kind: impl Into<String>, slots: impl IntoIterator<Item = impl Into<Place>>) -> Self {
        Self {
            kind: kind.into(),
            slots: slots.into_iter().map(Into::into).collect(),
            duration: 1.0,
            queue: Vec::new(),
            spacing: 0.8,
        }
    }

    /// How long a use takes from when the user has arrived; 1 s by default.
    pub fn duration(self, seconds: f32) -> Self {
        Self { duration: seconds, ..self }
    }

    /// The line on which agents wait for a slot, from its head to its tail. Without one nobody waits.
    pub fn queue(self, line: impl IntoIterator<Item = impl Into<Place>>) -> Self {
        Self { queue: line.into_iter().map(Into::into).collect(), ..self }
    }

    /// The distance between two agents in the queue, from 0.01 to 1000 m; 0.8 by default.
    pub fn spacing(self, metres: f32) -> Self {
        Self { spacing: metres, ..self }
    }
}
