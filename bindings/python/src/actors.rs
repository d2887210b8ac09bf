//! The class `Actors`: the agents that a leaf is called for, as arrays.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::thread::{self, ThreadId};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use throng::{Actor, Batch, Outcome, ValueKind};

use crate::arguments::{for_each_agent, places, truths};
use crate::error::{Failure, Fallible, guarded};
use crate::leaves::Names;
use crate::map::Map;
use crate::messages::read_message;
use crate::reads::status_number;
use crate::records::{Ids, Numbers, Points, id_array, optional_id_array, place_array, point_array};
use crate::values::{read_values, value_array};

/// Up to 64 agents of one crowd, for which a leaf is called. It is valid in that call only, and on its thread.
///
/// Arrays have an item for each agent, and so do arguments, unless they have one for all. `where` picks the agents
/// that a method acts on. It acts on one after another, up to the first error.
#[pyclass(frozen, module = "throng")]
pub(crate) struct Actors {
    /// A `Batch`, or null while a method has it and once the call has ended.
    batch: AtomicPtr<()>,
    thread: ThreadId,
    pub(crate) names: Arc<Names>,
    pub(crate) count: usize,
    /// The steps that have been taken before this one.
    #[pyo3(get)]
    tick: u64,
    /// The seconds between two ticks of these agents' tree.
    #[pyo3(get)]
    interval: f32,
}

/// Ends the loan of a batch, also if a panic unwinds.
struct Loan<'a>(&'a Actors);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.batch.store(ptr::null_mut(), Ordering::Relaxed);
    }
}

impl Actors {
    /// Calls `function` with the agents of `batch`.
    pub(crate) fn lend<'py>(
        batch: &mut Batch<'_>,
        names: &Arc<Names>,
        function: &Bound<'py, PyAny>,
    ) -> Fallible<Bound<'py, PyAny>> {
        let (count, tick, interval) = (batch.count(), batch.tick(), batch.interval());
        let (batch, thread) = (AtomicPtr::new(ptr::from_mut(batch).cast()), thread::current().id());
        let actors = Bound::new(
            function.py(),
            Self { batch, thread, names: names.clone(), count, tick, interval },
        )?;
        let _loan = Loan(actors.get());
        Ok(function.call1((&actors,))?)
    }

    /// The result of `read` for each agent. It must run no Python code.
    #[expect(unsafe_code, reason = "a Python object cannot hold a borrow")]
    pub(crate) fn each<T>(&self, mut read: impl FnMut(&mut Actor<'_>) -> T) -> Fallible<Vec<T>> {
        let is_own_thread = thread::current().id() == self.thread;
        let pointer = if is_own_thread {
            self.batch.swap(ptr::null_mut(), Ordering::Relaxed)
        } else {
            ptr::null_mut()
        };
        // SAFETY: it is not null only while `lend` holds the batch's one borrow and waits, on this thread. The swap keeps any
        // other call from it, and `read` can keep nothing of it.
        let Some(batch) = (unsafe { pointer.cast::<Batch<'_>>().as_mut() }) else {
            return Err(Failure::invalid(
                "actors are valid only in their leaf's call, and on its thread",
            ));
        };
        let mut results = Vec::with_capacity(self.count);
        let done = guarded(|| {
            batch.each(|actor| {
                results.push(read(actor));
                Outcome::Running
            });
            Ok(())
        });
        self.batch.store(pointer, Ordering::Relaxed);
        done.map(|()| results)
    }

    /// Calls `act` for each agent that `mask` picks, with its index, up to the first error.
    pub(crate) fn act(
        &self,
        mask: Option<&Bound<'_, PyAny>>,
        mut act: impl FnMut(&mut Actor<'_>, usize) -> throng::Result<()>,
    ) -> Fallible<()> {
        let mask = mask
            .map(|mask| for_each_agent("truths in `where`", mask, self.count, truths))
            .transpose()?;
        let (mut index, mut done) = (0, Ok(()));
        self.each(|actor| {
            if done.is_ok() && mask.as_ref().is_none_or(|mask| mask[index]) {
                done = act(actor, index);
            }
            index += 1;
        })?;
        Ok(done?)
    }

    /// Does `work` for which any one of the agents will do. It must run no Python code.
    pub(crate) fn once<T>(
        &self,
        work: impl FnOnce(&mut Actor<'_>) -> throng::Result<T>,
    ) -> Fallible<T> {
        let mut work = Some(work);
        let result =
            self.each(|actor| work.take().map(|work| work(actor)))?.into_iter().flatten().next();
        Ok(result.ok_or_else(|| Failure::invalid("the leaf has no agents"))??)
    }

    fn kind(&self, port: &str) -> Fallible<ValueKind> {
        self.names
            .ports
            .get(port)
            .copied()
            .ok_or_else(|| Failure::invalid(format!("the leaf has no port `{port}`")))
    }
}

#[pymethods]
impl Actors {
    fn __len__(&self) -> usize {
        self.count
    }

    /// Each agent's id.
    fn ids<'py>(&self, py: Python<'py>) -> Fallible<Ids<'py>> {
        Ok(id_array(py, self.each(|actor| actor.id())?))
    }

    /// Each agent's x and y.
    fn positions<'py>(&self, py: Python<'py>) -> Fallible<Points<'py>> {
        Ok(point_array(py, self.each(|actor| actor.position())?)?)
    }

    /// Each agent's z, which is 0 on flat ground.
    fn heights<'py>(&self, py: Python<'py>) -> Fallible<Numbers<'py>> {
        Ok(self.each(|actor| actor.here().height().unwrap_or(0.0))?.into_pyarray(py))
    }

    /// Each agent's velocity over the last step.
    fn velocities<'py>(&self, py: Python<'py>) -> Fallible<Points<'py>> {
        Ok(point_array(py, self.each(|actor| actor.velocity())?)?)
    }

    /// Each agent's `Status`, as a number.
    fn statuses<'py>(&self, py: Python<'py>) -> Fallible<Bound<'py, PyArray1<u8>>> {
        let statuses = self.each(|actor| actor.status())?.into_iter().map(status_number);
        Ok(statuses.collect::<Fallible<Vec<_>>>()?.into_pyarray(py))
    }

    /// The id of the nearest agent that each has in sight, or `NOBODY`.
    fn sees<'py>(&self, py: Python<'py>) -> Fallible<Ids<'py>> {
        Ok(optional_id_array(py, self.each(|actor| actor.sees())?))
    }

    /// The x, y and z at which that was seen, with NaN for what is not known.
    fn sees_at<'py>(&self, py: Python<'py>) -> Fallible<Points<'py>> {
        Ok(place_array(py, self.each(|actor| actor.sees_place())?)?)
    }

    /// The map, unless the ground is open.
    #[getter]
    fn map(&self) -> Fallible<Option<Map>> {
        self.once(|actor| Ok(actor.map().cloned().map(Map)))
    }

    /// A new number from 0 up to 1 for each agent, which follows from the simulation's seed.
    fn random<'py>(&self, py: Python<'py>) -> Fallible<Numbers<'py>> {
        Ok(self.each(|actor| actor.random())?.into_pyarray(py))
    }

    /// The values of a port, in the form of `Simulation.values`.
    fn get<'py>(&self, py: Python<'py>, port: &str) -> Fallible<Bound<'py, PyAny>> {
        value_array(py, self.each(|actor| actor.get(port))?, self.kind(port)?)
    }

    /// A port that holds a point, as a row of x, y and z for each agent, with NaN for what is not set.
    fn places<'py>(&self, py: Python<'py>, port: &str) -> Fallible<Points<'py>> {
        if self.kind(port)? != ValueKind::Point {
            return Err(Failure::invalid(format!("the port `{port}` holds no point")));
        }
        Ok(place_array(py, self.each(|actor| actor.place(port))?)?)
    }

    /// Writes to an output port. Nothing happens if the tree binds no key to it.
    #[pyo3(signature = (port, values, *, r#where=None))]
    fn set(
        &self,
        port: &str,
        values: &Bound<'_, PyAny>,
        r#where: Option<&Bound<'_, PyAny>>,
    ) -> Fallible<()> {
        let values = read_values(values, self.kind(port)?, self.count)?;
        self.act(r#where, |actor, index| actor.set(port, values[index].clone()))
    }

    /// Sends agents to goals by paths. Repeating an agent's order costs nothing.
    #[pyo3(signature = (goals, *, r#where=None))]
    fn move_to(
        &self,
        goals: &Bound<'_, PyAny>,
        r#where: Option<&Bound<'_, PyAny>>,
    ) -> Fallible<()> {
        let goals = for_each_agent("goals", goals, self.count, places)?;
        self.act(r#where, |actor, index| actor.move_to(goals[index]))
    }

    /// Ends agents' orders.
    #[pyo3(signature = (*, r#where=None))]
    fn stop(&self, r#where: Option<&Bound<'_, PyAny>>) -> Fallible<()> {
        self.act(r#where, |actor, _| {
            actor.stop();
            Ok(())
        })
    }

    /// Has agents removed at the end of this step.
    #[pyo3(signature = (*, r#where=None))]
    fn despawn(&self, r#where: Option<&Bound<'_, PyAny>>) -> Fallible<()> {
        self.act(r#where, |actor, _| {
            actor.despawn();
            Ok(())
        })
    }

    /// Has each agent publish this message as its sender. It takes the options of `Simulation.publish`.
    #[pyo3(signature = (r#type, arguments=None, *, r#where=None, **options))]
    fn publish(
        &self,
        r#type: &str,
        arguments: Option<&Bound<'_, PyMapping>>,
        r#where: Option<&Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Fallible<()> {
        let message = read_message(r#type, arguments, options)?;
        self.act(r#where, |actor, _| actor.publish(&message))
    }
}
