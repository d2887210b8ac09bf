//! Leaves that are written in Python.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyMapping;
use throng::{Batch, Leaf, LeafType, Outcome, ValueKind};

use crate::actors::Actors;
use crate::arguments::{for_each_agent, numbers};
use crate::callbacks::{Callbacks, Registration};
use crate::components::Components;
use crate::error::{Failure, Fallible};
use crate::records::fields;
use crate::simulation::Simulation;

/// By their values in `throng.Outcome`, which let False and True stand for the first two.
pub(crate) const OUTCOMES: [Outcome; 4] =
    [Outcome::Failure, Outcome::Success, Outcome::Running, Outcome::Skipped];

/// The names that a leaf can use.
pub(crate) struct Names {
    pub(crate) ports: BTreeMap<String, ValueKind>,
    pub(crate) components: Components,
}

pub(crate) fn check_callable(name: &str, function: &Bound<'_, PyAny>) -> Fallible<()> {
    match function.is_callable() {
        true => Ok(()),
        false => Err(PyTypeError::new_err(format!("`{name}` must be a function")).into()),
    }
}

struct PythonLeaf {
    callbacks: Weak<Callbacks>,
    number: u64,
    names: Arc<Names>,
    has_start: bool,
    has_halt: bool,
}

fn read_outcomes(name: &str, returned: &Bound<'_, PyAny>) -> Fallible<Vec<Outcome>> {
    let refusal =
        || Failure::invalid("a leaf must return an Outcome or a truth, for each agent or for all");
    let outcome = |number: f32| (0u8..).zip(OUTCOMES).find(|own| f32::from(own.0) == number);
    numbers(name, returned)?
        .into_iter()
        .map(|number| Ok(outcome(number).ok_or_else(refusal)?.1))
        .collect()
}

impl PythonLeaf {
    /// All agents fail if the function raises an exception.
    fn decide(&self, name: &str, batch: &mut Batch<'_>) {
        let mut outcomes = Vec::new();
        Callbacks::enter(&self.callbacks, (self.number, name), |function| {
            let returned = Actors::lend(batch, &self.names, &function)?;
            outcomes = for_each_agent("outcomes", &returned, batch.count(), read_outcomes)?;
            Ok(())
        });
        let mut outcomes = outcomes.into_iter();
        batch.each(|_| outcomes.next().unwrap_or(Outcome::Failure));
    }
}

impl Leaf for PythonLeaf {
    fn start(&self, batch: &mut Batch<'_>) {
        self.decide(if self.has_start { "start" } else { "tick" }, batch);
    }

    fn tick(&self, batch: &mut Batch<'_>) {
        self.decide("tick", batch);
    }

    fn halt(&self, batch: &mut Batch<'_>) {
        if self.has_halt {
            Callbacks::enter(&self.callbacks, (self.number, "halt"), |function| {
                Actors::lend(batch, &self.names, &function).map(drop)
            });
        }
    }
}

#[pymethods]
impl Simulation {
    /// Adds a leaf that trees can name, before the crowds that use it. `tick` gets `Actors`, and returns an `Outcome` or a
    /// truth for each or one for all. `start` takes the place of the first tick, and `halt` is called when an action is cut
    /// short. An `instant` leaf, such as a condition, has only `tick`. `inputs` and `outputs` give the kind of each port:
    /// "number", "point", "text" or "agent". To query or read other agents, give `reads_others`: a list, perhaps empty, of their keys.
    #[pyo3(signature = (name, tick, *, start=None, halt=None, instant=false, inputs=None, outputs=None, reads_others=None))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn add_leaf(
        &self,
        py: Python<'_>,
        name: &str,
        tick: &Bound<'_, PyAny>,
        start: Option<&Bound<'_, PyAny>>,
        halt: Option<&Bound<'_, PyAny>>,
        instant: bool,
        inputs: Option<&Bound<'_, PyMapping>>,
        outputs: Option<&Bound<'_, PyMapping>>,
        reads_others: Option<Vec<String>>,
    ) -> Fallible<()> {
        for (name, function) in [("tick", Some(tick)), ("start", start), ("halt", halt)] {
            function.map_or(Ok(()), |function| check_callable(name, function))?;
        }
        if instant && start.or(halt).is_some() {
            return Err(Failure::invalid("an instant leaf has no `start` or `halt`"));
        }
        let mut leaf_type = if instant { LeafType::instant(name) } else { LeafType::action(name) };
        let mut ports = BTreeMap::new();
        for (given, is_output) in [(inputs, false), (outputs, true)] {
            for item in given.map(|given| given.items()).transpose()?.into_iter().flatten() {
                let (port, kind): (String, String) = item.extract()?;
                let kind: ValueKind = kind.parse()?;
                leaf_type = if is_output {
                    leaf_type.output(&port, kind)
                } else {
                    leaf_type.input(&port, kind)
                };
                ports.insert(port, kind);
            }
        }
        if let Some(keys) = &reads_others {
            leaf_type = leaf_type.reads_others(keys.iter().map(String::as_str));
        }
        let arguments = fields!(
            py,
            name = name,
            tick = tick,
            start = start,
            halt = halt,
            instant = instant,
            inputs = inputs,
            outputs = outputs,
            reads_others = reads_others
        )
        .unbind();
        let number = self.callbacks.reserve();
        let leaf = PythonLeaf {
            callbacks: Arc::downgrade(&self.callbacks),
            number,
            names: Arc::new(Names { ports, components: self.components.clone() }),
            has_start: start.is_some(),
            has_halt: halt.is_some(),
        };
        self.call(py, |engine| engine.add_leaf(leaf_type, leaf))?;
        self.callbacks
            .register(number, Registration { method: "add_leaf", arguments, subscription: None });
        Ok(())
    }
}
