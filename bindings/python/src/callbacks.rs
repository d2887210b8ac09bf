//! The Python functions that a simulation calls, and what they leave for the call that ran them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Weak;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{mem, ptr};

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};
use throng::{Message, Subscription};

use crate::error::{Failure, Fallible, guarded};
use crate::messages::message_record;

thread_local! {
    /// The addresses of the `Callbacks` that this thread is in.
    static ENTERED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// A call of a method that gave the simulation something of the host's, such as a leaf.
pub(crate) struct Registration {
    pub(crate) method: &'static str,
    pub(crate) arguments: Py<PyDict>,
    pub(crate) subscription: Option<Subscription>,
}

/// Only its simulation owns it, so that Python's collector can see through it. The engine's closures hold it weakly.
#[derive(Default)]
pub(crate) struct Callbacks {
    /// No Python code may run while it is locked.
    registrations: Mutex<BTreeMap<u64, Registration>>,
    next: AtomicU64,
    pending: Mutex<Pending>,
}

/// What waits until the simulation is unlocked.
#[derive(Default)]
pub(crate) struct Pending {
    /// The first exception of a leaf or a ray test.
    raised: Option<PyErr>,
    /// Delivered messages, each batch with its handler's registration.
    mail: Vec<(u64, Vec<Message>)>,
}

impl Callbacks {
    /// A number to [register](Self::register) under, once the engine has accepted the closure that uses it.
    pub(crate) fn reserve(&self) -> u64 {
        self.next.fetch_add(1, Ordering::Relaxed)
    }

    pub(crate) fn register(&self, number: u64, registration: Registration) {
        self.registrations.lock().insert(number, registration);
    }

    pub(crate) fn remove(&self, is_meant: impl Fn(u64, &Registration) -> bool) {
        let removed: Vec<_> = self
            .registrations
            .lock()
            .extract_if(.., |&number, own| is_meant(number, own))
            .collect();
        // Dropping a function may run Python code, so it comes after the lock.
        drop(removed);
    }

    /// The calls that would give another simulation the same leaves, components and ray test.
    pub(crate) fn recipe(&self, py: Python<'_>) -> Vec<(&'static str, Py<PyDict>)> {
        let all = self.registrations.lock();
        let kept = all.values().filter(|own| own.subscription.is_none());
        kept.map(|own| (own.method, own.arguments.clone_ref(py))).collect()
    }

    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        let Some(all) = self.registrations.try_lock() else { return Ok(()) };
        all.values().try_for_each(|own| visit.call(&own.arguments))
    }

    /// The argument `name` of a registration, unless that has ended or the argument is None.
    fn function<'py>(&self, py: Python<'py>, number: u64, name: &str) -> Option<Bound<'py, PyAny>> {
        let arguments = self.registrations.lock().get(&number)?.arguments.bind(py).clone();
        arguments.get_item(name).ok().flatten().filter(|function| !function.is_none())
    }

    /// Runs `call` with such a function, from within the engine and on any thread. False if it has raised an exception.
    pub(crate) fn enter(
        own: &Weak<Self>,
        (number, name): (u64, &str),
        call: impl FnOnce(Bound<'_, PyAny>) -> Fallible<()>,
    ) -> bool {
        Python::attach(|py| {
            let Some(own) = own.upgrade() else { return false };
            let Some(function) = own.function(py, number, name) else { return false };
            ENTERED.with_borrow_mut(|entered| entered.push(own.address()));
            let mut error = guarded(|| call(function)).err().map(PyErr::from);
            let has_returned = error.is_none();
            let mut pending = own.pending.lock();
            pending.raised = pending.raised.take().or_else(|| error.take());
            drop(pending);
            drop(error);
            ENTERED.with_borrow_mut(Vec::pop);
            has_returned
        })
    }

    fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// A callback would wait for ever for the lock of its own simulation.
    pub(crate) fn check_outside(&self) -> Fallible<()> {
        match ENTERED.with_borrow(|entered| entered.contains(&self.address())) {
            true => Err(Failure::invalid(
                "a leaf or a ray test cannot call its own simulation; use its argument, or a remote",
            )),
            false => Ok(()),
        }
    }

    pub(crate) fn post(&self, number: u64, messages: &[Message]) {
        self.pending.lock().mail.push((number, messages.to_vec()));
    }

    pub(crate) fn has_pending(&self) -> bool {
        let pending = self.pending.lock();
        pending.raised.is_some() || !pending.mail.is_empty()
    }

    pub(crate) fn take_pending(&self) -> Pending {
        mem::take(&mut self.pending.lock())
    }

    /// Calls the handlers for all mail, and then raises the first exception.
    pub(crate) fn settle(
        &self,
        py: Python<'_>,
        Pending { mut raised, mail }: Pending,
    ) -> PyResult<()> {
        for (number, messages) in mail {
            for message in messages {
                let Some(handler) = self.function(py, number, "handler") else { break };
                let called =
                    message_record(py, &message).and_then(|record| Ok(handler.call1((record,))?));
                raised = raised.or(called.err().map(PyErr::from));
            }
        }
        raised.map_or(Ok(()), Err)
    }
}
