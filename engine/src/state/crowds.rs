//! A crowd as the tick sees it: checked rules, a table and minds.

use serde::{Deserialize, Serialize};
use throng_systems::decide::Minds;
use throng_systems::motion::{Choice, Gait};
use throng_systems::sense::Recollection;

use super::turns::Turns;
use super::{Conduct, Potentials, State};
use crate::behaviour::{Brain, Recipe};
use crate::describe::Senses;
use crate::limits::{AMOUNT, DISTANCE, RADIUS, RATE, SHARE, SPEED, check_team};
use crate::store::{NewRow, Table};
use crate::{Behaviour, Crowd, CrowdId, Error, ErrorKind, Model, Result};

const REVIEWS_PER_SECOND: f32 = 5.0;
const SURVEYS_PER_SECOND: f32 = 10.0;

/// A [`Crowd`] that has been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(crate) radius: f32,
    pub(crate) speed: f32,
    pub(crate) arrival_radius: f32,
    pub(crate) leave_on_arrival: bool,
    pub(crate) hold: bool,
    /// Their numbers, in order.
    pub(crate) exits: Vec<u32>,
    pub(crate) team_bit: u32,
    pub(crate) corner_spread: f32,
    /// Of its routing.
    pub(crate) profile: u16,
    /// For sensing and deciding.
    pub(crate) thinking: Turns,
    /// For the checks on route and right of way that are too dear for every tick.
    pub(crate) reviews: Turns,
    /// For looking at all those around, and for walls ahead.
    pub(crate) surveys: Turns,
    pub(crate) conduct: Conduct,
    /// Its index among the potential fields.
    pub(crate) potentials: Option<usize>,
    pub(crate) senses: Option<Senses>,
    /// A layer's number, and what each agent adds to it in each of its turns to think.
    pub(crate) scent: Option<(usize, f32)>,
    /// A save has its source instead.
    #[serde(skip)]
    pub(crate) brain: Option<Brain>,
}

impl Rules {
    /// The recollections that each agent has room for.
    #[inline]
    pub(crate) fn memory(&self) -> usize {
        self.senses.as_ref().map_or(0, |senses| senses.memory)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CrowdState {
    pub(crate) rules: Rules,
    pub(crate) table: Table,
    /// Present if the rules have a brain.
    pub(crate) minds: Option<Minds>,
    /// The room of each row in turn, of which its percept tells how much is in use.
    pub(crate) recollections: Vec<Recollection>,
}

impl CrowdState {
    /// Makes room for so many more agents.
    pub(super) fn reserve(&mut self, agents: usize) {
        self.table.reserve(agents);
        self.recollections.reserve(agents * self.rules.memory());
    }

    /// Appends idle agents.
    pub(super) fn extend(&mut self, rows: &[NewRow]) {
        self.table.extend(rows);
        self.minds.iter_mut().for_each(|minds| minds.grow(rows.len()));
        self.recollections.resize(self.table.len() * self.rules.memory(), Recollection::default());
    }

    /// Removes a row and moves the last one into its place.
    pub(super) fn swap_remove(&mut self, row: usize) {
        self.table.swap_remove(row);
        self.minds.iter_mut().for_each(|minds| minds.swap_remove(row));
        let (size, kept) = (self.rules.memory(), self.table.len() * self.rules.memory());
        self.recollections.copy_within(kept.., row * size);
        self.recollections.truncate(kept);
    }
}

impl State {
    pub(crate) fn add_crowd(&mut self, crowd: &Crowd) -> Result<CrowdId> {
        let turns = |rate: f32| Turns::new(rate, self.avoidance.dt, self.crowds.len());
        let mut rules = Rules {
            profile: 0,
            potentials: None,
            radius: RADIUS.check(
                "radius",
                crowd.radius.unwrap_or(if matches!(crowd.model, Model::Pedestrian(_)) {
                    Gait::RADIUS
                } else {
                    0.25
                }),
            )?,
            speed: SPEED.check("speed", crowd.speed)?,
            arrival_radius: DISTANCE.check("arrival_radius", crowd.arrival_radius)?,
            leave_on_arrival: crowd.leave_on_arrival,
            hold: crowd.hold,
            exits: self.zones.resolve(&crowd.exits)?,
            team_bit: check_team(crowd.team)?,
            corner_spread: DISTANCE.check("corner_spread", crowd.corner_spread)?,
            thinking: turns(RATE.check("think_rate", crowd.think_rate)?),
            reviews: turns(REVIEWS_PER_SECOND),
            surveys: turns(SURVEYS_PER_SECOND),
            conduct: Conduct::new(crowd, self.terrain(), self.avoidance.dt)?,
            senses: Senses::of(crowd, self.avoidance.dt, |name| self.layers.index(name))?,
            scent: None,
            brain: None,
        };
        if let Some((layer, per_second)) = &crowd.scent {
            let amount = AMOUNT.check("scent", *per_second)?
                * self.avoidance.dt
                * rules.thinking.period as f32;
            rules.scent = Some((self.layers.index_to_stamp(layer)?, amount));
        }
        let behaviour = match (&crowd.behaviour, &crowd.policy) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid(
                    "a crowd has a tree or a policy, not both; a tree can use one by <FollowPolicy>",
                ));
            }
            (None, Some(name)) => Some(Behaviour::following(&self.policies.named(name)?.name)?),
            (behaviour, None) => behaviour.clone(),
        };
        if let Some((key, _)) = crowd.blackboard.first().filter(|_| behaviour.is_none()) {
            return Err(Error::invalid(format!(
                "the crowd sets the key `{key}`, but has no behaviour tree"
            )));
        }
        let recipe = |behaviour| Recipe {
            behaviour,
            values: crowd.blackboard.clone(),
            stand_ins: crowd.stand_ins,
            is_learning: crowd.is_learning,
        };
        // The user has not written a policy's tree, so its lines mean nothing.
        let placed = |error: Error| if crowd.policy.is_some() { error.unplaced() } else { error };
        let brain = behaviour
            .map(|behaviour| Brain::new(recipe(behaviour), self, &rules, true))
            .transpose()
            .map_err(placed)?;
        let field = match &crowd.model {
            Model::PotentialField(model) => {
                Some(Potentials::check(model, rules.radius, self.terrain())?)
            }
            _ => None,
        };
        // Last, because it keeps the routing.
        rules.profile = self.profile(&crowd.routing)?;
        if let Some((field, navigation)) = field.zip(self.navigation.as_ref()) {
            let costs = navigation.profiles[usize::from(rules.profile)].costs();
            rules.potentials = Some(self.potentials.len());
            self.potentials.push((
                self.crowds.len(),
                Potentials::new(navigation.map.terrain(), costs, rules.radius, field),
            ));
        }
        let table = Table::new(self.terrain(), rules.senses.is_some(), rules.conduct.needs_helms());
        let id = CrowdId(self.crowds.len() as u32);
        self.crowds.push(CrowdState { rules, table, minds: None, recollections: Vec::new() });
        brain.into_iter().for_each(|brain| self.install(id, brain));
        Ok(id)
    }

    pub(crate) fn set_panic(&mut self, crowd: CrowdId, panic: f32) -> Result<()> {
        self.crowd(crowd)?;
        let Choice::Social(force) = &mut self.crowds[crowd.index()].rules.conduct.manner.choice
        else {
            return Err(Error::invalid(format!(
                "crowd {} cannot panic, because its model is not social_force",
                crowd.0
            )));
        };
        force.panic = SHARE.check("panic", panic)?;
        Ok(())
    }

    pub(crate) fn crowd_sizes(&self) -> Vec<usize> {
        self.crowds.iter().map(|crowd| crowd.table.len()).collect()
    }

    pub(crate) fn crowd(&self, crowd: CrowdId) -> Result<&CrowdState> {
        self.crowds.get(crowd.index()).ok_or_else(|| {
            Error::new(ErrorKind::StaleId, format!("this simulation has no crowd {}", crowd.0))
        })
    }
}
