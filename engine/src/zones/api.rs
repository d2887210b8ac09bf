//! Exits and gauges.

use crate::navigation::Navigation;
use crate::state::State;
use crate::{Exit, ExitId, Gauge, GaugeId, Reading, Result, Simulation};

impl Simulation {
    /// Adds an exit. Add exits before the crowds that leave by them.
    pub fn add_exit(&mut self, exit: Exit) -> Result<ExitId> {
        let State { zones, navigation, .. } = &mut *self.state;
        zones.add_exit(&exit, navigation.as_ref().map(Navigation::terrain))
    }

    /// Adds a gauge, which [`Self::readings`] reports on.
    pub fn add_gauge(&mut self, gauge: Gauge) -> Result<GaugeId> {
        let State { zones, navigation, world, .. } = &mut *self.state;
        zones.add_gauge(&gauge, navigation.as_ref().map(Navigation::terrain), world.time)
    }

    /// Each exit and its name, in the order in which they were added.
    pub fn exits(&self) -> impl Iterator<Item = (ExitId, &str)> {
        (0..).map(ExitId).zip(self.state.zones.exits.iter().map(|exit| exit.shape.name.as_str()))
    }

    /// What each gauge has measured, in the order in which they were added.
    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        self.state
            .zones
            .gauges
            .iter()
            .zip(0..)
            .map(|(gauge, number)| gauge.reading(GaugeId(number)))
    }
}
