//! From keys, buttons and sticks to actions.

use std::collections::{BTreeMap, BTreeSet};

use throng_io::unknown_name;
use throng_systems::math::Vec2;

use super::at_least_zero;
use super::bindings::{Binding, Bindings, normalise_control};
use crate::{Error, Result};

/// A control is down if its absolute value is at least this.
const DOWN_THRESHOLD: f32 = 0.5;
/// The share of a stick's travel that counts as none.
const DEAD_ZONE: f32 = 0.15;

/// Maps a player's controls to actions. The host tells it what changes, reads the actions, and ends the frame.
///
/// ```
/// use throng::{Bindings, Input};
///
/// let mut input = Input::default();
/// input.add(Bindings::named("on foot").bind("jump", "Space").bind("dash", "W, W"))?;
/// input.activate("on foot")?;
/// input.set("Space", 1.0);
/// assert!(input.was_pressed("jump"));
/// input.end_frame(1.0 / 60.0);
/// assert!(input.is_down("jump") && !input.was_pressed("jump"));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Input {
    contexts: Vec<Context>,
    /// Indices of contexts; the last is on top.
    active: Vec<usize>,
    /// The value of each control that is not 0.
    controls: BTreeMap<String, f32>,
    /// Controls that completed a chord, and so mean nothing by themselves until they are let go.
    consumed: BTreeSet<String>,
    /// Recent presses and releases, the latest last.
    changes: Vec<Change>,
    /// The sum of the frame times, in seconds.
    now: f64,
    values: BTreeMap<String, f32>,
    pressed: BTreeSet<String>,
    released: BTreeSet<String>,
}

#[derive(Clone, Debug)]
struct Context {
    bindings: Bindings,
    /// Each binding, with whether its chord or sequence has been entered and is still held.
    triggers: Vec<(Binding, bool)>,
}

/// A control has gone down or come up.
#[derive(Clone, Debug)]
struct Change {
    control: String,
    time: f64,
    /// All controls that were down after the change.
    down: Vec<String>,
}

impl Change {
    fn is_press(&self) -> bool {
        self.down.contains(&self.control)
    }
}

impl Context {
    /// Whether this context hides `control` from the contexts below it.
    fn hides(&self, control: &str) -> bool {
        let uses = |(binding, _): &(Binding, bool)| binding.lone_control() == Some(control);
        self.bindings.is_exclusive || self.triggers.iter().any(uses)
    }

    /// Whether the last of `changes` completes a sequence of `chords`. Between two chords there may
    /// be releases, and presses of some of the second chord's controls.
    fn is_entered(&self, chords: &[Vec<String>], changes: &[Change]) -> bool {
        let (Some((chord, before)), Some((last, earlier))) =
            (chords.split_last(), changes.split_last())
        else {
            return false;
        };
        let is_whole = |change: &Change| chord.iter().all(|control| change.down.contains(control));
        // A release can complete a chord, as in going from `Down+Right` to `Right`.
        let is_left_over = before.last().is_some_and(|wider| {
            wider.contains(&last.control) && chord.iter().all(|control| wider.contains(control))
        });
        if !is_whole(last)
            || !if last.is_press() { chord.contains(&last.control) } else { is_left_over }
        {
            return false;
        }
        let may_pass = |change: &&Change| {
            !change.is_press() || chord.contains(&change.control) && !is_whole(change)
        };
        let first = earlier.len() - earlier.iter().rev().take_while(may_pass).count();
        before.is_empty()
            || (first.max(1)..=earlier.len()).any(|end| {
                last.time - earlier[end - 1].time <= f64::from(self.bindings.sequence_gap)
                    && self.is_entered(before, &earlier[..end])
            })
    }
}

impl Input {
    /// Adds a context, which is not active, or replaces the one with its name.
    pub fn add(&mut self, bindings: Bindings) -> Result<()> {
        let triggers = bindings.checked()?.into_iter().map(|binding| (binding, false)).collect();
        let known = self.index(&bindings.name);
        let context = Context { bindings, triggers };
        match known {
            Ok(index) => self.contexts[index] = context,
            Err(_) => self.contexts.push(context),
        }
        self.refresh();
        Ok(())
    }

    fn index(&self, name: &str) -> Result<usize> {
        let names = || self.contexts.iter().map(|context| context.bindings.name.as_str());
        let index = names().position(|known| known == name);
        index.ok_or_else(|| Error::invalid(unknown_name("context", name, names())))
    }

    /// Puts a context on top of the active ones. A control that is down already presses none of its actions.
    pub fn activate(&mut self, context: &str) -> Result<()> {
        let index = self.index(context)?;
        self.active.retain(|&other| other != index);
        self.active.push(index);
        self.refresh();
        Ok(())
    }

    /// Takes a context from among the active ones, if it is there.
    pub fn deactivate(&mut self, context: &str) -> Result<()> {
        let index = self.index(context)?;
        self.active.retain(|&other| other != index);
        self.contexts[index].triggers.iter_mut().for_each(|(_, is_held)| *is_held = false);
        self.refresh();
        Ok(())
    }

    /// Sets a control's value: 0 or 1 for a key, -1 to 1 for an axis of a stick, any number for a
    /// mouse's motion. A control is down from 0.5 either way. Set changes in the order in which
    /// they happened.
    pub fn set(&mut self, control: &str, value: f32) {
        let (control, value) =
            (normalise_control(control), if value.is_finite() { value } else { 0.0 });
        let old = match value {
            0.0 => self.controls.remove(&control),
            _ => self.controls.insert(control.clone(), value),
        };
        match (old.unwrap_or(0.0).abs() >= DOWN_THRESHOLD, value.abs() >= DOWN_THRESHOLD) {
            (false, true) => self.record_change(control),
            (true, false) => {
                self.consumed.remove(&control);
                for (binding, is_held) in
                    self.contexts.iter_mut().flat_map(|context| &mut context.triggers)
                {
                    *is_held &= !binding.last().contains(&control);
                }
                self.record_change(control);
            }
            _ => {}
        }
        let begun = self.refresh();
        self.pressed.extend(begun);
    }

    /// Lets go of all controls, as when the window loses the focus.
    pub fn release_all(&mut self) {
        self.controls.clone().into_keys().for_each(|control| self.set(&control, 0.0));
    }

    /// Records that a control has gone down or come up, which may complete chords and sequences.
    fn record_change(&mut self, control: String) {
        let triggers = self.active.iter().flat_map(|&index| &self.contexts[index].triggers);
        let compound =
            triggers.map(|(binding, _)| binding).filter(|binding| binding.lone_control().is_none());
        let parts: Vec<_> = compound.flat_map(|binding| binding.chords.iter().flatten()).collect();
        // Controls that are in no chord or sequence, such as mouse motion, do not break a sequence.
        if !parts.contains(&&control) {
            return;
        }
        let down = self.controls.iter().filter(|(_, value)| value.abs() >= DOWN_THRESHOLD);
        let change = Change {
            control: control.clone(),
            time: self.now,
            down: down.map(|(name, _)| name.clone()).collect(),
        };
        let is_press = change.is_press();
        // No trigger needs more history than a press and a release of each of its controls.
        self.changes.drain(..self.changes.len().saturating_sub(2 * parts.len()));
        self.changes.push(change);
        for &index in self.active.iter().rev() {
            let context = &mut self.contexts[index];
            let size = |binding: &Binding| {
                context.is_entered(&binding.chords, &self.changes).then(|| binding.last().len())
            };
            let sizes: Vec<_> = context.triggers.iter().map(|(binding, _)| size(binding)).collect();
            let widest = sizes.iter().copied().max().flatten();
            for ((_, is_held), size) in context.triggers.iter_mut().zip(sizes) {
                *is_held |= size.is_some() && size == widest;
            }
            if is_press && widest > Some(1) {
                self.consumed.insert(control);
                break;
            } else if context.hides(&control) {
                break;
            }
        }
    }

    /// Works out the actions anew, and returns those that have gone down.
    fn refresh(&mut self) -> Vec<String> {
        let mut values = BTreeMap::new();
        for (depth, &index) in self.active.iter().enumerate() {
            let above = || self.active[depth + 1..].iter().map(|&index| &self.contexts[index]);
            for (binding, is_held) in &self.contexts[index].triggers {
                let is_hidden = |control: &String| above().any(|context| context.hides(control));
                let is_on = binding
                    .lone_control()
                    .map_or(*is_held, |control| !self.consumed.contains(control));
                let key = binding
                    .last()
                    .last()
                    .filter(|_| is_on && !binding.last().iter().any(is_hidden));
                let value = key.and_then(|key| self.controls.get(key));
                if let Some(value) = value {
                    *values.entry(binding.action.clone()).or_default() += value * binding.scale;
                }
            }
        }
        let only_in = |a: &BTreeMap<String, f32>, b: &BTreeMap<String, f32>| -> Vec<String> {
            let is_down = |values: &BTreeMap<String, f32>, action: &String| {
                values.get(action).is_some_and(|value| value.abs() >= DOWN_THRESHOLD)
            };
            a.keys().filter(|action| is_down(a, action) && !is_down(b, action)).cloned().collect()
        };
        let begun = only_in(&values, &self.values);
        self.released.extend(only_in(&self.values, &values));
        self.values = values;
        begun
    }

    /// The sum of what an action's triggers give it; 0 for one that no active context has.
    pub fn value(&self, action: &str) -> f32 {
        self.values.get(action).copied().unwrap_or(0.0)
    }

    /// Two actions as a stick: of at most unit length, and zero within 0.15 of the middle.
    pub fn stick(&self, x: &str, y: &str) -> [f32; 2] {
        let stick = Vec2::new(self.value(x), self.value(y));
        let length = ((stick.length() - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0);
        (stick.normalize_or_zero() * length).into()
    }

    /// Whether an action's value is 0.5 or more, either way.
    pub fn is_down(&self, action: &str) -> bool {
        self.value(action).abs() >= DOWN_THRESHOLD
    }

    /// Whether an action went down in this frame, however briefly.
    pub fn was_pressed(&self, action: &str) -> bool {
        self.pressed.contains(action)
    }

    /// Whether an action came up in this frame.
    pub fn was_released(&self, action: &str) -> bool {
        self.released.contains(action)
    }

    /// Ends a frame that lasted so many `seconds`.
    pub fn end_frame(&mut self, seconds: f32) {
        self.now += f64::from(at_least_zero(seconds));
        self.pressed.clear();
        self.released.clear();
    }
}
