//! Spending less on agents that nobody watches.

use crate::saves::Call;
use crate::{Detail, Result, Simulation};

impl Simulation {
    /// Sets the level of detail from the next step on, or with `None` gives all agents the full one. It is
    /// cheap enough to call before every step, as a camera moves. It is an input like any order: peers in
    /// lockstep must all set the same.
    pub fn set_detail(&mut self, detail: Option<Detail>) -> Result<()> {
        self.state.logged(|| Call::SetDetail(detail.clone())).set_detail(detail)
    }

    /// The level of detail in force.
    pub fn detail(&self) -> Option<&Detail> {
        self.state.detail.as_ref()
    }
}
