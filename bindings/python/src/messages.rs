//! Publishing and subscribing.

use std::sync::{Arc, Weak};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use throng::{AgentId, Message};

use crate::arguments::{Integer, agent_id, optional_agent, place, whole};
use crate::callbacks::{Callbacks, Registration};
use crate::error::{Failure, Fallible};
use crate::leaves::check_callable;
use crate::records::{fields, owned, record};
use crate::simulation::Simulation;
use crate::values::{read_any_value, to_python};

pub(crate) fn read_message(
    type_name: &str,
    arguments: Option<&Bound<'_, PyMapping>>,
    options: Option<&Bound<'_, PyDict>>,
) -> Fallible<Message> {
    let mut message = Message::new(type_name);
    for item in arguments.map(|given| given.items()).transpose()?.into_iter().flatten() {
        let (name, value): (String, Bound<'_, PyAny>) = item.extract()?;
        message = message.with(&name, read_any_value(&name, &value)?);
    }
    let (mut near, mut within) = (None, None);
    for (name, value) in options.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
        match name.extract::<String>()?.as_str() {
            "by" => message = message.by(agent_id(value.extract()?)?),
            "to" => message = message.to(agent_id(value.extract()?)?),
            "after" => message = message.after(value.extract()?),
            "near" => near = Some(place("near", &value)?),
            "within" => within = Some(value.extract()?),
            "teams" => {
                let teams = value.try_iter()?.map(|team| whole("a team", team?.extract()?));
                message = message.teams(teams.collect::<Fallible<Vec<u32>>>()?);
            }
            other => {
                let choices = "by, to, near, within, teams and after";
                let cause = format!("a message has no option `{other}`, but only {choices}");
                return Err(PyTypeError::new_err(cause).into());
            }
        }
    }
    match (near, within, message.recipient()) {
        (None, None, _) => Ok(message),
        (Some(centre), Some(within), None) => Ok(message.near(centre, within)),
        _ => Err(Failure::invalid("`near` and `within` go together, and not with `to`")),
    }
}

pub(crate) fn message_record<'py>(
    py: Python<'py>,
    message: &Message,
) -> Fallible<Bound<'py, PyAny>> {
    let arguments = PyDict::new(py);
    for (name, value) in message.arguments() {
        arguments.set_item(name, to_python(py, Some(value))?)?;
    }
    let [sender, recipient] =
        [message.sender(), message.recipient()].map(|own| own.map(AgentId::to_bits));
    Ok(record(
        "Message",
        &fields!(py, type = message.type_name(), arguments = arguments, sender = sender, recipient = recipient),
    )?)
}

/// Keeps a handler subscribed until it is closed, or the simulation is gone.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Subscription {
    callbacks: Weak<Callbacks>,
    number: u64,
}

#[pymethods]
impl Subscription {
    /// Ends the subscription. Its handler is not called again.
    fn close(&self) {
        if let Some(callbacks) = self.callbacks.upgrade() {
            callbacks.remove(|number, _| number == self.number);
        }
    }
}

#[pymethods]
impl Simulation {
    /// Queues a message for the next step. An argument that is an agent must be a `numpy.uint64`, as `ids()` holds.
    ///
    /// The options are the sender `by`; one agent `to`, or a place `near` with `within`; a list of `teams`; and a delay
    /// `after`. With `now` it is delivered before the call returns.
    #[pyo3(signature = (r#type, arguments=None, *, now=false, **options))]
    fn publish(
        &self,
        py: Python<'_>,
        r#type: &str,
        arguments: Option<&Bound<'_, PyMapping>>,
        now: bool,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let message = read_message(r#type, arguments, options)?;
        self.call(
            py,
            |engine| if now { engine.publish_now(&message) } else { engine.publish(&message) },
        )
    }

    /// Has `handler` called with each `Message` of a type, or with each that reaches `agent`. It is called after the step
    /// that delivered it and before the next, so it may use the simulation.
    #[pyo3(signature = (r#type, handler, *, agent=None))]
    fn subscribe(
        &self,
        py: Python<'_>,
        r#type: &str,
        handler: &Bound<'_, PyAny>,
        agent: Option<Integer>,
    ) -> Fallible<Subscription> {
        check_callable("handler", handler)?;
        let (agent, number) = (optional_agent(agent)?, self.callbacks.reserve());
        let callbacks = Arc::downgrade(&self.callbacks);
        let post = move |messages: &[Message]| {
            callbacks.upgrade().iter().for_each(|own| own.post(number, messages))
        };
        let subscription = self.call(py, |engine| match agent {
            Some(agent) => engine.subscribe_agent(agent, r#type, post),
            None => engine.subscribe(r#type, post),
        })?;
        let arguments = fields!(py, handler = handler).unbind();
        self.callbacks.register(
            number,
            Registration { method: "subscribe", arguments, subscription: Some(subscription) },
        );
        Ok(Subscription { callbacks: Arc::downgrade(&self.callbacks), number })
    }

    /// The names of the types of message: the built-in ones, and then those that were added.
    fn message_types(&self, py: Python<'_>) -> Fallible<Vec<String>> {
        self.call(py, |engine| Ok(owned(engine.message_types())))
    }
}
