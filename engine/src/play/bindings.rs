//! Which controls mean which actions, in one context.

use throng_io::excerpt;

use crate::core::limits::{DURATION, NUMBER};
use crate::{Error, Result};

/// The actions of one context of an [`Input`](crate::Input), such as being on foot or in a menu.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bindings {
    pub(super) name: String,
    /// Each binding as it was given: an action, its trigger and a scale.
    entries: Vec<(String, String, f32)>,
    pub(super) is_exclusive: bool,
    pub(super) sequence_gap: f32,
}

/// A binding whose trigger has been parsed.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub(super) action: String,
    /// The sequence of chords. A chord is the controls that are down together.
    pub(super) chords: Vec<Vec<String>>,
    pub(super) scale: f32,
}

impl Binding {
    /// The trigger's control, unless the trigger is a chord or a sequence.
    pub(super) fn lone_control(&self) -> Option<&str> {
        (self.chords.len() == 1 && self.last().len() == 1).then(|| self.last()[0].as_str())
    }

    /// The last chord, whose controls keep the action on.
    pub(super) fn last(&self) -> &[String] {
        self.chords.last().map_or(&[], Vec::as_slice)
    }
}

/// A control's name in lower case, since names match in any case.
pub(super) fn normalise_control(control: &str) -> String {
    control.trim().to_lowercase()
}

impl Bindings {
    /// A context with no actions yet.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), entries: Vec::new(), is_exclusive: false, sequence_gap: 0.3 }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each action, a trigger of it and its scale, in the order in which they were bound.
    #[doc(hidden)]
    pub fn triggers(&self) -> impl Iterator<Item = (&str, &str, f32)> {
        self.entries
            .iter()
            .map(|(action, trigger, scale)| (action.as_str(), trigger.as_str(), *scale))
    }

    /// Adds a trigger to an action: a control as the host names it (`Space`), a chord (`Ctrl+S`), or a
    /// sequence of either (`Down, Right, A+B`).
    pub fn bind(self, action: impl Into<String>, trigger: impl Into<String>) -> Self {
        self.bind_scaled(action, trigger, 1.0)
    }

    /// As [`Self::bind`], for a trigger that adds so many times its control's value to the action's.
    pub fn bind_scaled(
        mut self,
        action: impl Into<String>,
        trigger: impl Into<String>,
        scale: f32,
    ) -> Self {
        self.entries.push((action.into(), trigger.into(), scale));
        self
    }

    /// Whether the context hides all controls from the contexts below it, and not only the controls
    /// that it uses.
    pub fn exclusive(self, is_exclusive: bool) -> Self {
        Self { is_exclusive, ..self }
    }

    /// The most seconds from one press of a sequence to the next, from 0.001; 0.3 by default.
    pub fn sequence_gap(self, seconds: f32) -> Self {
        Self { sequence_gap: seconds, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.checked().map(drop)
    }

    pub(super) fn checked(&self) -> Result<Vec<Binding>> {
        DURATION.check("sequence_gap", self.sequence_gap)?;
        let read = |(action, trigger, scale): &(String, String, f32)| {
            let chord = |chord: &str| chord.split('+').map(normalise_control).collect::<Vec<_>>();
            let chords: Vec<_> = trigger.split(',').map(chord).collect();
            if chords.iter().flatten().any(String::is_empty) {
                return Err(Error::invalid(format!(
                    "the trigger `{}` of `{}` lacks the name of a control; write one such as `Space`, `Ctrl+S` or `Down, Right`",
                    excerpt(trigger),
                    excerpt(action)
                )));
            }
            Ok(Binding { action: action.clone(), chords, scale: NUMBER.check("scale", *scale)? })
        };
        self.entries.iter().map(read).collect()
    }
}
