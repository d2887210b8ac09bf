//! Goal-oriented action planning: A* from a goal back to the facts as they are.

use std::cell::RefCell;
use std::sync::{Arc, PoisonError, RwLock};

use glam::Vec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::evaluate::Pass;
use super::planner::{SIGNS, mix};
use super::{BLOCK, Column, Excess, Leaves, Planner};
use crate::math::set_bits;
use crate::search::{Frontier, Graph, Progress, Search, Strategy};

/// The most answers that are kept for other agents.
const MOST_SHARED: usize = 1 << 16;

/// The truth of some of up to 64 facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Literals {
    /// The facts that it speaks of.
    pub named: u64,
    /// Those of them that are true.
    pub truths: u64,
}

impl Literals {
    fn unmet(self, facts: u64) -> u64 {
        (self.truths ^ facts) & self.named
    }

    fn contradicts(self, other: Self) -> bool {
        self.unmet(other.truths) & other.named != 0
    }
}

/// One of a planner's steps.
#[derive(Debug)]
pub struct GoapAction {
    /// What must be so before it.
    pub needs: Literals,
    /// What is so after it.
    pub makes: Literals,
    /// A code.
    pub cost: u32,
}

/// Something to bring about.
#[derive(Debug)]
pub struct GoapGoal {
    /// What must be so.
    pub needs: Literals,
    /// A code. Unless it gives more than 0, the goal is not pursued.
    pub priority: u32,
}

/// The facts, the goal's index, and the bits of each action's cost.
type Question = (u64, usize, SmallVec<[u32; 16]>);
/// `None` if there is no plan.
type Answer = Result<Option<Arc<[u16]>>, Excess>;

/// Facts, goals and actions.
#[derive(Debug, Default)]
pub struct Goap {
    /// The code for the truth of each.
    pub facts: Vec<u32>,
    /// Of equal priorities, the earlier comes first.
    pub goals: Vec<GoapGoal>,
    /// In the order of the planner's steps.
    pub actions: Vec<GoapAction>,
    /// An answer follows from its question alone, so it does not matter who finds it first, or when it is dropped.
    shared: RwLock<FxHashMap<Question, Answer>>,
}

/// What must be so before the actions that have been chosen, as the states of a search.
struct Regression<'a> {
    actions: &'a [GoapAction],
    costs: &'a [u32],
    facts: u64,
    /// By fact, the least cost of an action that changes it.
    cheapest: [f32; 64],
    states: RefCell<(Vec<Literals>, FxHashMap<Literals, u32>)>,
}

impl Regression<'_> {
    fn number(&self, needs: Literals) -> u32 {
        let (list, numbers) = &mut *self.states.borrow_mut();
        *numbers.entry(needs).or_insert_with(|| {
            list.push(needs);
            list.len() as u32 - 1
        })
    }

    /// No plan for `needs` costs less.
    fn estimate(&self, needs: Literals) -> f32 {
        set_bits(needs.unmet(self.facts)).map(|fact| self.cheapest[fact]).fold(0.0, f32::max)
    }
}

impl Graph for Regression<'_> {
    fn is_goal(&self, state: u32) -> bool {
        self.states.borrow().0[state as usize].unmet(self.facts) == 0
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        let after = self.states.borrow().0[frontier.current().state as usize];
        frontier.charge(self.actions.len() as i64 / 4);
        for (index, GoapAction { needs, makes, .. }) in self.actions.iter().enumerate() {
            let rest =
                Literals { named: after.named & !makes.named, truths: after.truths & !makes.named };
            let before =
                Literals { named: rest.named | needs.named, truths: rest.truths | needs.truths };
            if rest != after
                && !makes.contradicts(after)
                && !needs.contradicts(rest)
                && self.estimate(before).is_finite()
            {
                // The point of entry is free to carry the action.
                frontier.offer(
                    self.number(before),
                    Vec2::splat(index as f32),
                    f32::from_bits(self.costs[index]).into(),
                    self.estimate(before).into(),
                );
            }
        }
    }
}

impl Goap {
    fn search(&self, (facts, goal, costs): &Question, planner: &Planner) -> Answer {
        let mut graph = Regression {
            actions: &self.actions,
            costs,
            facts: *facts,
            cheapest: [f32::INFINITY; 64],
            states: RefCell::default(),
        };
        for (action, &cost) in self.actions.iter().zip(costs) {
            set_bits(action.makes.unmet(*facts)).for_each(|fact| {
                graph.cheapest[fact] = graph.cheapest[fact].min(f32::from_bits(cost))
            });
        }
        let mut search = Search::default();
        search.begin(Strategy::A_STAR, None);
        search.add_start(graph.number(self.goals[*goal].needs), Vec2::ZERO, 0.0, 0.0);
        match search.resume(&graph, &mut planner.budget.into()) {
            Progress::Pending => Err(Excess::Work),
            Progress::Unreachable => Ok(None),
            Progress::Found => {
                let plan: Arc<[u16]> = search
                    .trace_back()
                    .filter(|visit| visit.state != visit.parent_state)
                    .map(|visit| visit.entry.x as u16)
                    .collect();
                if plan.len() > planner.most_steps { Err(Excess::Steps) } else { Ok(Some(plan)) }
            }
        }
    }

    fn answer(&self, question: &Question, planner: &Planner) -> Answer {
        let known =
            self.shared.read().unwrap_or_else(PoisonError::into_inner).get(question).cloned();
        known.unwrap_or_else(|| {
            let answer = self.search(question, planner);
            let mut shared = self.shared.write().unwrap_or_else(PoisonError::into_inner);
            if shared.len() >= MOST_SHARED {
                shared.clear();
            }
            shared.insert(question.clone(), answer.clone());
            answer
        })
    }

    /// The goals that an agent would pursue, most pressing first.
    fn unmet_goals(
        &self,
        Survey { facts, priorities }: &Survey,
        lane: usize,
    ) -> SmallVec<[usize; 8]> {
        let is_wanted = |&goal: &usize| {
            priorities[goal][lane] > 0.0 && self.goals[goal].needs.unmet(facts[lane]) != 0
        };
        let mut goals: SmallVec<[usize; 8]> = (0..self.goals.len()).filter(is_wanted).collect();
        goals.sort_unstable_by_key(|&goal| (!priorities[goal][lane].to_bits(), goal));
        goals
    }
}

/// How things stand for a block.
struct Survey {
    facts: [u64; BLOCK],
    /// By goal.
    priorities: SmallVec<[Column; 4]>,
}

impl<L: Leaves> Pass<'_, L> {
    /// Also returns those whose facts or order of goals have changed since the last call.
    fn survey(&mut self, node: usize, agents: u64, goap: &Goap) -> (Survey, u64) {
        let mut survey = Survey {
            facts: [0; BLOCK],
            priorities: goap.goals.iter().map(|goal| *self.run(goal.priority, agents)).collect(),
        };
        for (fact, &code) in goap.facts.iter().enumerate() {
            set_bits(self.test(code, agents)).for_each(|lane| survey.facts[lane] |= 1 << fact);
        }
        let mut signs = [0; BLOCK];
        for lane in set_bits(agents) {
            let (facts, goals) = (survey.facts[lane], goap.unmet_goals(&survey, lane));
            signs[lane] = [facts as u32, (facts >> 32) as u32]
                .into_iter()
                .chain(goals.iter().map(|&goal| goal as u32 + 1))
                .fold(1, mix);
        }
        (survey, self.renew_signs(node, SIGNS, agents, &signs))
    }

    /// As [`Self::review_htn`]. Those with no goal to pursue get a plan without steps.
    pub(super) fn review_goap(
        &mut self,
        node: usize,
        agents: u64,
        planner: &Planner,
        goap: &Goap,
    ) -> u64 {
        let (survey, changed) = self.survey(node, agents, goap);
        let mut planning = changed | agents & !self.running[node];
        let costs: Vec<Column> = goap
            .actions
            .iter()
            .filter(|_| planning != 0)
            .map(|action| *self.run(action.cost, planning))
            .collect();
        for lane in set_bits(planning) {
            let goals = goap.unmet_goals(&survey, lane);
            let mut question = (
                survey.facts[lane],
                0,
                costs
                    .iter()
                    .map(|costs| if costs[lane] > 0.0 { costs[lane].to_bits() } else { 0 })
                    .collect(),
            );
            let plan = goals.iter().find_map(|&goal| {
                question.1 = goal;
                goap.answer(&question, planner)
                    .map_err(|excess| self.exceed(node, 1 << lane, excess))
                    .ok()
                    .flatten()
            });
            if plan.is_some() || goals.is_empty() {
                self.adopt(node, 1 << lane, plan.as_deref().unwrap_or_default());
                planning &= !(1 << lane);
            }
        }
        planning
    }
}

#[cfg(test)]
mod tests {
    use super::super::Domain;
    use super::*;

    #[test]
    fn equal_questions_share_one_plan() {
        let only = |fact: u32| Literals { named: 1 << fact, truths: 1 << fact };
        let actions = vec![GoapAction { needs: only(0), makes: only(1), cost: 0 }];
        let goap = Goap {
            actions,
            goals: vec![GoapGoal { needs: only(1), priority: 0 }],
            ..Goap::default()
        };
        let planner = Planner {
            steps: Vec::new(),
            domain: Domain::Goap(Goap::default()),
            most_steps: 4,
            budget: 100,
        };
        let ask = |facts, cost: f32| {
            goap.answer(&(facts, 0, [cost.to_bits()].into_iter().collect()), &planner).unwrap()
        };
        let plan = ask(1, 1.0).unwrap();
        assert!(
            Arc::ptr_eq(&plan, &ask(1, 1.0).unwrap())
                && !Arc::ptr_eq(&plan, &ask(1, 2.0).unwrap())
                && ask(0, 1.0).is_none()
        );
    }
}
