//! A crowd as the tick sees it: checked rules, a table and minds.

use throng_systems::decide::Minds;
use throng_systems::sense;

use super::State;
use super::turns::Turns;
use crate::behaviour::Brain;
use crate::limits::{DISTANCE, RADIUS, RATE, SPEED, check_team};
use crate::store::Table;
use crate::{Crowd, CrowdId, Error, ErrorKind, Result};

const REVIEWS_PER_SECOND: f32 = 5.0;

/// A [`Crowd`] that has been checked.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) radius: f32,
    pub(crate) speed: f32,
    pub(crate) arrival_radius: f32,
    pub(crate) leave_on_arrival: bool,
    pub(crate) hold: bool,
    pub(crate) team_bit: u32,
    pub(crate) corner_spread: f32,
    /// Of its routing.
    pub(crate) profile: u16,
    /// For looking and deciding.
    pub(crate) thinking: Turns,
    /// For the checks on route and right of way that are too dear for every tick.
    pub(crate) reviews: Turns,
    pub(crate) sight: Option<sense::Sight>,
    pub(crate) brain: Option<Brain>,
}

pub(crate) struct CrowdState {
    pub(crate) rules: Rules,
    pub(crate) table: Table,
    /// Present if the rules have a brain.
    pub(crate) minds: Option<Minds>,
}

impl State {
    pub(crate) fn add_crowd(&mut self, crowd: &Crowd) -> Result<CrowdId> {
        let turns = |rate: f32| Turns::new(rate, self.avoidance.dt, self.crowds.len());
        let mut rules = Rules {
            profile: 0,
            radius: RADIUS.check("radius", crowd.radius)?,
            speed: SPEED.check("speed", crowd.speed)?,
            arrival_radius: DISTANCE.check("arrival_radius", crowd.arrival_radius)?,
            leave_on_arrival: crowd.leave_on_arrival,
            hold: crowd.hold,
            team_bit: check_team(crowd.team)?,
            corner_spread: DISTANCE.check("corner_spread", crowd.corner_spread)?,
            thinking: turns(RATE.check("think_rate", crowd.think_rate)?),
            reviews: turns(REVIEWS_PER_SECOND),
            sight: crowd.sight.as_ref().map(|sight| sight.checked()).transpose()?,
            brain: Brain::for_crowd(crowd, |name| self.layer_index(name))?,
        };
        if self.terrain().and_then(|terrain| terrain.network()).is_none() {
            crowd.behaviour.iter().try_for_each(|tree| tree.check_without_waypoints())?;
        }
        // Last, because it keeps the routing.
        rules.profile = self.profile(&crowd.routing)?;
        let table = Table::new(self.terrain(), rules.sight.is_some());
        let minds = rules.brain.as_ref().map(Brain::empty_minds);
        self.crowds.push(CrowdState { rules, table, minds });
        Ok(CrowdId(self.crowds.len() as u32 - 1))
    }

    pub(crate) fn crowd(&self, crowd: CrowdId) -> Result<&CrowdState> {
        self.crowds.get(crowd.index()).ok_or_else(|| {
            Error::new(ErrorKind::StaleId, format!("this simulation has no crowd {}", crowd.0))
        })
    }
}
