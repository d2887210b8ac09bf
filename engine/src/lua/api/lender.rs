//! Lets handlers call the public API in the middle of a step, when the simulation itself is borrowed.

use crate::state::State;
use crate::{Result, Settings, Simulation};

/// An empty simulation that holds another's state for the length of a call. It is scratch.
#[derive(Default)]
pub(crate) struct Lender(Option<Box<Simulation>>);

/// Gives the state back when it is dropped, and so also after a panic.
struct Loan<'a>(&'a mut Simulation, &'a mut State);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        std::mem::swap(self.0.state.unlogged(), self.1);
    }
}

impl Lender {
    pub(super) fn lend<T>(
        &mut self,
        state: &mut State,
        call: impl FnOnce(&mut Simulation) -> Result<T>,
    ) -> Result<T> {
        let simulation = match &mut self.0 {
            Some(simulation) => simulation,
            empty => empty.insert(Box::new(Simulation::new(Settings::default().threads(1))?)),
        };
        std::mem::swap(simulation.state.unlogged(), state);
        call(Loan(simulation, state).0)
    }
}
