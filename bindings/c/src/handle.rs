//! The lock that gives a simulation to one call at a time.

use std::sync::{Mutex, MutexGuard, TryLockError};

use throng::Simulation;

use crate::components::Components;
use crate::failure::{Failure, Result, guard};
use crate::pointers::Out;
use crate::pool::ResultPool;
use crate::queries::Answers;
use crate::{ThrongResult, ThrongSimulation};

/// A simulation, and the memory that C's reads of it need.
pub(crate) struct HandleState {
    pub(crate) simulation: Simulation,
    /// Buffers for columns that C reads, kept so that reading each frame allocates nothing.
    pub(crate) pairs: Vec<[f32; 2]>,
    pub(crate) heights: Vec<f32>,
    pub(crate) components: Components,
    pub(crate) answers: Answers,
    /// The texts and lists that C has been given since the last step.
    pub(crate) pool: ResultPool,
}

impl HandleState {
    /// The simulation, for a call that steps it. The texts and lists of earlier results are freed.
    pub(crate) fn for_step(&mut self) -> &mut Simulation {
        self.pool = ResultPool::default();
        &mut self.simulation
    }
}

impl ThrongSimulation {
    pub(crate) fn new(simulation: Simulation) -> Self {
        let state = HandleState {
            simulation,
            pairs: vec![],
            heights: vec![],
            answers: Answers::default(),
            components: Components::default(),
            pool: ResultPool::default(),
        };
        Self(Mutex::new(state))
    }

    /// Takes the lock even after a panic. It never waits, since a callback would wait for ever.
    pub(crate) fn lock_even_if_poisoned(&self) -> Result<MutexGuard<'_, HandleState>> {
        match self.0.try_lock() {
            Ok(state) => Ok(state),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => Err(Failure::new(
                ThrongResult::Busy,
                "the simulation is in another call; its callbacks and other threads must wait for that to end",
            )),
        }
    }
}

impl Out<ThrongSimulation> {
    /// Runs the body of an exported function that takes a simulation.
    pub(crate) fn with(self, body: impl FnOnce(&mut Simulation) -> Result) -> ThrongResult {
        guard(|| body(&mut self.lock()?.simulation))
    }

    /// As [`Self::with`], for a body whose results point to texts or lists.
    pub(crate) fn pooled(
        self,
        body: impl FnOnce(&mut Simulation, &ResultPool) -> Result,
    ) -> ThrongResult {
        guard(|| {
            let HandleState { simulation, pool, .. } = &mut *self.lock()?;
            body(simulation, pool)
        })
    }

    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, HandleState>> {
        let handle = self.shared("simulation")?;
        let state = handle.lock_even_if_poisoned()?;
        if handle.0.is_poisoned() {
            let text = "a call broke off with a panic; restore a snapshot or load a save to go on";
            return Err(Failure::new(ThrongResult::Panicked, text));
        }
        Ok(state)
    }

    /// As [`Self::with`], for a body that replaces all state. Its success makes the simulation usable
    /// after a panic.
    pub(crate) fn replace(self, body: impl FnOnce(&mut HandleState) -> Result) -> ThrongResult {
        guard(|| {
            let handle = self.shared("simulation")?;
            let mut state = handle.lock_even_if_poisoned()?;
            body(&mut state).map(|()| handle.0.clear_poison())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No input is known to cause a panic, so C cannot test this.
    #[test]
    fn after_a_panic_only_a_restore_that_succeeds_goes_on() -> throng::Result<()> {
        let mut simulation = ThrongSimulation::new(Simulation::new(Default::default())?);
        let pointer = &raw mut simulation;
        let handle = || Out::for_test(pointer);
        assert_eq!(handle().with(|_| panic!("a bug")), ThrongResult::Panicked);
        assert_eq!(handle().replace(|_| Err(Failure::invalid(""))), ThrongResult::InvalidValue);
        assert_eq!(handle().with(|_| Ok(())), ThrongResult::Panicked);
        assert_eq!(handle().replace(|_| Ok(())), ThrongResult::Ok);
        assert_eq!(handle().with(|_| Ok(())), ThrongResult::Ok);
        Ok(())
    }
}
