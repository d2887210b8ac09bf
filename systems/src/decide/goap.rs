//! Goal-oriented action planning: a regressive A* search, from a goal back to the current facts.

use std::cell::RefCell;
use std::sync::{Arc, PoisonError, RwLock};

use glam::Vec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::planner::{HASHES, mix_hash};
use super::{BLOCK, Column, ExceededLimit, Planner, TreeHost};
use crate::math::set_bits;
use crate::search::{Frontier, Graph, Progress, Search, Strategy};

/// The most plans in the cache that agents share.
const MAX_CACHED_PLANS: usize = 1 << 16;

/// A partial world state: the truth values of some of up to 64 facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Literals {
    /// The facts that have a value.
    pub mask: u64,
    /// The facts in `mask` that are true.
    pub values: u64,
}

impl Literals {
    fn unmet(self, facts: u64) -> u64 {
        (self.values ^ facts) & self.mask
    }

    fn contradicts(self, other: Self) -> bool {
        self.unmet(other.values) & other.mask != 0
    }
}

/// An action, which is one of the planner's steps.
#[derive(Debug)]
pub struct GoapAction {
    /// What must hold before the action.
    pub preconditions: Literals,
    /// What holds after it.
    pub effects: Literals,
    /// The index of the bytecode that gives its cost.
    pub cost: u32,
}

/// A goal to plan for.
#[derive(Debug)]
pub struct GoapGoal {
    /// What must hold for the goal to be met.
    pub conditions: Literals,
    /// The index of the bytecode that gives its priority. The goal is pursued only if that is above 0.
    pub priority: u32,
}

/// The facts, the goal's index, and the bits of each action's cost.
type PlanKey = (u64, usize, SmallVec<[u32; 16]>);
/// `Ok(None)` if there is no plan.
type PlanResult = Result<Option<Arc<[u16]>>, ExceededLimit>;

/// A GOAP domain: facts, goals and actions, with a cache of plans.
#[derive(Debug, Default)]
pub struct Goap {
    /// For each fact, the index of the bytecode that tests it.
    pub facts: Vec<u32>,
    /// The goals. Of two with equal priority, the earlier comes first.
    pub goals: Vec<GoapGoal>,
    /// The actions, in the order of the planner's steps.
    pub actions: Vec<GoapAction>,
    /// A plan follows from its key alone, so it does not matter which agent finds it first, or when it is dropped.
    cache: RwLock<FxHashMap<PlanKey, PlanResult>>,
}

/// The search graph. A state is what must hold before the actions that have been chosen so far.
struct Regression<'a> {
    actions: &'a [GoapAction],
    costs: &'a [u32],
    facts: u64,
    /// For each fact, the least cost of an action that changes it.
    cheapest: [f32; 64],
    states: RefCell<(Vec<Literals>, FxHashMap<Literals, u32>)>,
}

impl Regression<'_> {
    fn state_id(&self, conditions: Literals) -> u32 {
        let (list, ids) = &mut *self.states.borrow_mut();
        *ids.entry(conditions).or_insert_with(|| {
            list.push(conditions);
            list.len() as u32 - 1
        })
    }

    /// A lower bound on the cost of a plan that meets `conditions`.
    fn heuristic(&self, conditions: Literals) -> f32 {
        set_bits(conditions.unmet(self.facts)).map(|fact| self.cheapest[fact]).fold(0.0, f32::max)
    }
}

impl Graph for Regression<'_> {
    fn is_goal(&self, state: u32) -> bool {
        self.states.borrow().0[state as usize].unmet(self.facts) == 0
    }

    fn expand(&self, frontier: &mut Frontier<'_>) {
        let after = self.states.borrow().0[frontier.current().state as usize];
        frontier.charge(self.actions.len() as i64 / 4);
        for (index, GoapAction { preconditions, effects, .. }) in self.actions.iter().enumerate() {
            let rest =
                Literals { mask: after.mask & !effects.mask, values: after.values & !effects.mask };
            let before = Literals {
                mask: rest.mask | preconditions.mask,
                values: rest.values | preconditions.values,
            };
            if rest != after
                && !effects.contradicts(after)
                && !preconditions.contradicts(rest)
                && self.heuristic(before).is_finite()
            {
                // This graph has no use for the entry point, so it carries the action's index.
                frontier.offer(
                    self.state_id(before),
                    Vec2::splat(index as f32),
                    f32::from_bits(self.costs[index]).into(),
                    self.heuristic(before).into(),
                );
            }
        }
    }
}

impl Goap {
    fn search(&self, (facts, goal, costs): &PlanKey, planner: &Planner) -> PlanResult {
        let mut graph = Regression {
            actions: &self.actions,
            costs,
            facts: *facts,
            cheapest: [f32::INFINITY; 64],
            states: RefCell::default(),
        };
        for (action, &cost) in self.actions.iter().zip(costs) {
            set_bits(action.effects.unmet(*facts)).for_each(|fact| {
                graph.cheapest[fact] = graph.cheapest[fact].min(f32::from_bits(cost))
            });
        }
        let mut search = Search::default();
        search.begin(Strategy::A_STAR, None);
        search.add_start(graph.state_id(self.goals[*goal].conditions), Vec2::ZERO, 0.0, 0.0);
        match search.resume(&graph, &mut planner.budget.into()) {
            Progress::Pending => Err(ExceededLimit::Work),
            Progress::Unreachable => Ok(None),
            Progress::Found => {
                let plan: Arc<[u16]> = search
                    .trace_back()
                    .filter(|visit| visit.state != visit.parent_state)
                    .map(|visit| visit.entry.x as u16)
                    .collect();
                if plan.len() > planner.max_steps {
                    Err(ExceededLimit::Steps)
                } else {
                    Ok(Some(plan))
                }
            }
        }
    }

    fn cached_plan(&self, key: &PlanKey, planner: &Planner) -> PlanResult {
        let cached = self.cache.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        cached.unwrap_or_else(|| {
            let plan_result = self.search(key, planner);
            let mut cache = self.cache.write().unwrap_or_else(PoisonError::into_inner);
            if cache.len() >= MAX_CACHED_PLANS {
                cache.clear();
            }
            cache.insert(key.clone(), plan_result.clone());
            plan_result
        })
    }

    /// The goals that an agent would pursue, highest priority first.
    fn unmet_goals(
        &self,
        WorldState { facts, priorities }: &WorldState,
        lane: usize,
    ) -> SmallVec<[usize; 8]> {
        let is_wanted = |&goal: &usize| {
            priorities[goal][lane] > 0.0 && self.goals[goal].conditions.unmet(facts[lane]) != 0
        };
        let mut goals: SmallVec<[usize; 8]> = (0..self.goals.len()).filter(is_wanted).collect();
        goals.sort_unstable_by_key(|&goal| (!priorities[goal][lane].to_bits(), goal));
        goals
    }
}

/// The current facts and goal priorities of a block of agents.
struct WorldState {
    facts: [u64; BLOCK],
    /// One column per goal.
    priorities: SmallVec<[Column; 4]>,
}

impl<L: TreeHost> Evaluator<'_, L> {
    /// Evaluates the facts and priorities. Also returns the agents whose facts or order of goals have changed
    /// since the last call.
    fn sense_world_state(&mut self, node: usize, agents: u64, goap: &Goap) -> (WorldState, u64) {
        let mut state = WorldState {
            facts: [0; BLOCK],
            priorities: goap.goals.iter().map(|goal| *self.run(goal.priority, agents)).collect(),
        };
        for (fact, &code) in goap.facts.iter().enumerate() {
            set_bits(self.test(code, agents)).for_each(|lane| state.facts[lane] |= 1 << fact);
        }
        let mut hashes = [0; BLOCK];
        for lane in set_bits(agents) {
            let (facts, goals) = (state.facts[lane], goap.unmet_goals(&state, lane));
            hashes[lane] = [facts as u32, (facts >> 32) as u32]
                .into_iter()
                .chain(goals.iter().map(|&goal| goal as u32 + 1))
                .fold(1, mix_hash);
        }
        (state, self.update_hashes(node, HASHES, agents, &hashes))
    }

    /// As [`Self::replan_htn`]. Agents with no goal to pursue get an empty plan.
    pub(super) fn replan_goap(
        &mut self,
        node: usize,
        agents: u64,
        planner: &Planner,
        goap: &Goap,
    ) -> u64 {
        let (state, changed) = self.sense_world_state(node, agents, goap);
        let mut planning = changed | agents & !self.running[node];
        let costs: Vec<Column> = goap
            .actions
            .iter()
            .filter(|_| planning != 0)
            .map(|action| *self.run(action.cost, planning))
            .collect();
        for lane in set_bits(planning) {
            let goals = goap.unmet_goals(&state, lane);
            let mut key = (
                state.facts[lane],
                0,
                costs
                    .iter()
                    .map(|costs| if costs[lane] > 0.0 { costs[lane].to_bits() } else { 0 })
                    .collect(),
            );
            let plan = goals.iter().find_map(|&goal| {
                key.1 = goal;
                goap.cached_plan(&key, planner)
                    .map_err(|limit| self.report_limit(node, 1 << lane, limit))
                    .ok()
                    .flatten()
            });
            if plan.is_some() || goals.is_empty() {
                self.set_plan(node, 1 << lane, plan.as_deref().unwrap_or_default());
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
    fn equal_keys_share_one_plan() {
        let only = |fact: u32| Literals { mask: 1 << fact, values: 1 << fact };
        let actions = vec![GoapAction { preconditions: only(0), effects: only(1), cost: 0 }];
        let goap = Goap {
            actions,
            goals: vec![GoapGoal { conditions: only(1), priority: 0 }],
            ..Goap::default()
        };
        let planner = Planner {
            steps: Vec::new(),
            domain: Domain::Goap(Goap::default()),
            max_steps: 4,
            budget: 100,
        };
        let ask = |facts, cost: f32| {
            goap.cached_plan(&(facts, 0, [cost.to_bits()].into_iter().collect()), &planner).unwrap()
        };
        let plan = ask(1, 1.0).unwrap();
        assert!(
            Arc::ptr_eq(&plan, &ask(1, 1.0).unwrap())
                && !Arc::ptr_eq(&plan, &ask(1, 2.0).unwrap())
                && ask(0, 1.0).is_none()
        );
    }
}
