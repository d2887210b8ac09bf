//! The sounds that listeners have yet to take their turn at.

use throng_systems::sense::{Hearing, NOBODY, Sound};

use super::State;
use crate::limits::LOUDNESS;
use crate::{AgentId, Place, Result};

impl State {
    pub(crate) fn make_sound(
        &mut self,
        place: Place,
        decibels: f32,
        maker: Option<AgentId>,
    ) -> Result<()> {
        let (place, pressure) =
            (place.checked("place")?, Hearing::pressure(LOUDNESS.check("loudness", decibels)?));
        let crowd = maker
            .map(|maker| self.slots.locate(maker))
            .transpose()?
            .map(|at| &self.crowds[at.crowd.index()]);
        let ground = || {
            self.terrain().and_then(|terrain| terrain.settle(place)).map_or(0.0, |ground| ground.z)
        };
        let has_heights = self.terrain().is_some_and(|terrain| terrain.has_heights());
        self.sounds.add(Sound {
            who: maker.map_or(NOBODY, AgentId::to_bits),
            teams: crowd.map_or(u32::MAX, |crowd| crowd.rules.team_bit),
            place: if has_heights && !place.z.is_nan() { place } else { place.with_z(ground()) },
            pressure,
            step: self.tick as u32,
        });
        Ok(())
    }

    /// Drops the sounds that all have had their turn at, and files the rest.
    pub(crate) fn file_sounds(&mut self) {
        let ears = self.crowds.iter().filter_map(|crowd| {
            Some((crowd.rules.thinking.period, crowd.rules.senses.as_ref()?.hearing?))
        });
        let (period, faintest) = ears.fold((0, f32::MAX), |(longest, faintest), (period, ears)| {
            (longest.max(period), faintest.min(ears.threshold))
        });
        // Twice, since an agent that moves to another row can miss a turn.
        self.sounds.file(
            self.tick as u32,
            (2 * period as u32).saturating_mul(self.far_stride()),
            faintest,
        );
    }
}
