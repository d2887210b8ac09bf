//! Letting one call at a time have a simulation.

use std::sync::{Mutex, MutexGuard, TryLockError};

use throng::Simulation;

use crate::failure::{Failure, Result, guard};
use crate::pointers::Out;
use crate::texts::Texts;
use crate::{ThrongResult, ThrongSimulation};

/// A simulation, and the memory that C's reads of it need.
pub(crate) struct Session {
    pub(crate) simulation: Simulation,
    /// Columns on their way to C, kept so that reading each frame allocates nothing.
    pub(crate) pairs: Vec<[f32; 2]>,
    pub(crate) heights: Vec<f32>,
    /// What C has read since the last step.
    pub(crate) texts: Texts,
}

impl ThrongSimulation {
    pub(crate) fn new(simulation: Simulation) -> Self {
        let session =
            Session { simulation, pairs: vec![], heights: vec![], texts: Texts::default() };
        Self(Mutex::new(session))
    }

    /// It never waits, since a callback would wait for ever.
    pub(crate) fn lock_even_if_broken(&self) -> Result<MutexGuard<'_, Session>> {
        match self.0.try_lock() {
            Ok(session) => Ok(session),
            Err(TryLockError::Poisoned(broken)) => Ok(broken.into_inner()),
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

    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, Session>> {
        let handle = self.shared("simulation")?;
        let session = handle.lock_even_if_broken()?;
        if handle.0.is_poisoned() {
            let text = "a call broke off with a panic; restore a snapshot or load a save to go on";
            return Err(Failure::new(ThrongResult::Panicked, text));
        }
        Ok(session)
    }

    /// As [`Self::with`], for a body that replaces all state, and so mends what a panic left.
    pub(crate) fn replace(self, body: impl FnOnce(&mut Session) -> Result) -> ThrongResult {
        guard(|| {
            let handle = self.shared("simulation")?;
            let mut session = handle.lock_even_if_broken()?;
            body(&mut session).map(|()| handle.0.clear_poison())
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
