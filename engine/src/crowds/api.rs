//! Adding crowds.

use crate::{Crowd, CrowdId, Result, Simulation};

impl Simulation {
    /// Adds a crowd that has no agents yet.
    pub fn add_crowd(&mut self, crowd: Crowd) -> Result<CrowdId> {
        self.state.add_crowd(&crowd)
    }
}
