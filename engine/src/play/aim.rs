//! Aim assist: bending a player's aim toward its likely target.

use throng_systems::math::{Vec2, direction};

use crate::core::limits::{ANGLE, RANGE, SHARE, check_point, check_teams};
use crate::{AgentId, Result, Simulation};

/// The share of the turning speed that is lost when the aim is exactly on a target, at full
/// strength.
const FRICTION: f32 = 0.6;

/// Helps a player to aim at agents, as seen from above.
#[derive(Clone, Debug)]
#[must_use]
pub struct AimAssist {
    range: f32,
    angle: f32,
    strength: f32,
    teams: Option<Vec<u32>>,
}

/// An aim after assistance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Aim {
    /// The direction of the aim, of unit length.
    pub direction: [f32; 2],
    /// The agent that the aim is drawn to.
    pub target: Option<AgentId>,
    /// What to multiply the speed of turning by, so that the aim lingers on the target.
    pub sensitivity: f32,
}

impl Default for AimAssist {
    fn default() -> Self {
        Self { range: 20.0, angle: 30.0, strength: 0.7, teams: None }
    }
}

impl AimAssist {
    /// How far off a target may be, from 0.01 to 1000 m; 20 by default.
    pub fn range(self, metres: f32) -> Self {
        Self { range: metres, ..self }
    }

    /// The whole width of the cone round the aim that a target must be in, from 0 to 360°; 30 by default.
    pub fn angle(self, degrees: f32) -> Self {
        Self { angle: degrees, ..self }
    }

    /// The strength of the pull, from 0 for none to 1; 0.7 by default. The pull fades toward the
    /// rim of the cone.
    pub fn strength(self, strength: f32) -> Self {
        Self { strength, ..self }
    }

    /// The teams that are targets; all by default.
    pub fn teams(self, teams: impl IntoIterator<Item = u32>) -> Self {
        Self { teams: Some(teams.into_iter().collect()), ..self }
    }

    /// The assisted aim of an agent that points in a direction. The target is the agent in sight
    /// that is nearest in angle and in distance, each as a share of its limit. This looks at all
    /// agents, so use it for only a few.
    pub fn aim(
        &self,
        simulation: &Simulation,
        agent: AgentId,
        pointing: impl Into<[f32; 2]>,
    ) -> Result<Aim> {
        let (range, strength) =
            (RANGE.check("range", self.range)?, SHARE.check("strength", self.strength)?);
        let widest = ANGLE.check("angle", self.angle)?.to_radians() / 2.0;
        let (teams, state) = (check_teams(self.teams.as_deref())?, &*simulation.state);
        let (crowd, row) = state.world.locate(agent)?;
        let own = crowd.table.view();
        let (from, facing) = (own.place(row), own.facings[row]);
        let pointing: Vec2 = check_point("the direction", pointing.into())?.normalize_or(facing);

        let mut candidates = Vec::new();
        for crowd in state.world.crowds.iter().filter(|crowd| crowd.config.teams & teams != 0) {
            let view = crowd.table.view();
            for (row, offset) in
                view.positions.iter().map(|&position| position - from.truncate()).enumerate()
            {
                if offset.length_squared() <= range * range
                    && view.ids[row] != agent
                    && view.team_bit(row, &crowd.config) & teams != 0
                {
                    let turn = libm::atan2f(pointing.perp_dot(offset), pointing.dot(offset));
                    let score = turn.abs() / widest + offset.length() / range;
                    candidates.extend(
                        (turn.abs() < widest)
                            .then(|| (score, view.ids[row], turn, view.place(row))),
                    );
                }
            }
        }
        candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let is_in_sight =
            |place| state.terrain().is_none_or(|terrain| terrain.is_clear(from, place, 0.0));
        let Some(&(_, target, turn, _)) =
            candidates.iter().find(|candidate| is_in_sight(candidate.3))
        else {
            return Ok(Aim { direction: pointing.into(), target: None, sensitivity: 1.0 });
        };
        let pull = strength * (1.0 - (turn / widest) * (turn / widest));
        Ok(Aim {
            direction: pointing.rotate(direction(turn * pull)).into(),
            target: Some(target),
            sensitivity: 1.0 - FRICTION * pull,
        })
    }
}
