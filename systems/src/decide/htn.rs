//! Hierarchical task networks. A block of agents plans together: a set of agents descends into each method
//! whose test it passes, and the agents that fail backtrack to the next method.

use super::evaluate::Evaluator;
use super::planner::{HASHES, mix_hash};
use super::selectors::filter_lanes;
use super::{BLOCK, Column, ExceededLimit, PlanStep, Planner, Tree, TreeHost};
use crate::math::set_bits;

/// A task of the network.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// The index of one of the planner's steps.
    Primitive(u16),
    /// The index of one of the network's lists of methods.
    Compound(usize),
}

/// One way to do a compound task.
#[derive(Debug)]
pub struct Method {
    /// The index of the bytecode for its precondition.
    pub test: Option<u32>,
    /// Its subtasks, in order.
    pub tasks: Vec<Task>,
}

/// An HTN domain. Its first compound task is the root.
#[derive(Debug)]
pub struct Htn {
    compounds: Vec<Vec<Method>>,
    /// The blackboard columns that effects write.
    pub(super) effect_columns: Vec<usize>,
    /// The other columns that planning reads.
    input_columns: Vec<usize>,
}

impl Htn {
    /// `tree` holds the bytecode that the methods and steps refer to.
    pub fn new(compounds: Vec<Vec<Method>>, steps: &[PlanStep], tree: &Tree) -> Self {
        let tests = compounds
            .iter()
            .flatten()
            .map(|method| method.test)
            .chain(steps.iter().flat_map(|step| [step.test, step.effect]));
        let mut effect_columns: Vec<_> = steps
            .iter()
            .filter_map(|step| step.effect)
            .flat_map(|code| tree.code(code).writes())
            .collect();
        let mut input_columns: Vec<_> = tests
            .flatten()
            .flat_map(|code| tree.code(code).reads())
            .filter(|column| !effect_columns.contains(column))
            .collect();
        for columns in [&mut effect_columns, &mut input_columns] {
            columns.sort_unstable();
            columns.dedup();
        }
        Self { compounds, effect_columns, input_columns }
    }
}

/// A choice point of the search, to backtrack to.
struct ChoicePoint {
    agents: u64,
    /// The tasks that are still to do, as the head of a linked list.
    agenda: Option<usize>,
    /// The number of alternatives for the first of those tasks that have been tried.
    tried: usize,
    /// The lengths of the plan, of the links and of the saved columns at this point.
    lengths: [usize; 3],
}

impl<L: TreeHost> Evaluator<'_, L> {
    fn hash_columns(&self, columns: &[usize]) -> [u32; BLOCK] {
        columns.iter().fold([0; BLOCK], |hashes, &column| {
            std::array::from_fn(|lane| {
                mix_hash(hashes[lane], self.blackboard[column][lane].to_bits())
            })
        })
    }

    /// Returns the agents for which the keys that effects write have changed since the last call.
    pub(super) fn update_effects_hash(&mut self, node: usize, agents: u64, htn: &Htn) -> u64 {
        self.update_hashes(node, HASHES + 1, agents, &self.hash_columns(&htn.effect_columns))
    }

    /// Plans for the agents that have no plan or an outdated one. Returns the agents that are left without a plan.
    pub(super) fn replan_htn(
        &mut self,
        node: usize,
        agents: u64,
        planner: &Planner,
        htn: &Htn,
    ) -> u64 {
        let (first_saved, inputs_changed) = (
            self.tree.nodes[node].counter as usize + planner.first_domain_counter(),
            self.update_hashes(node, HASHES, agents, &self.hash_columns(&htn.input_columns)),
        );
        let mut planning =
            agents & !self.running[node] | self.update_effects_hash(node, agents, htn);
        let to_verify = inputs_changed & !planning;
        if to_verify != 0 {
            // A plan stays valid if planning again, with its effects so far undone, gives the same plan.
            let swap_saved = |evaluator: &mut Self| {
                for ((&column, kept), lane) in htn
                    .effect_columns
                    .iter()
                    .zip(first_saved..)
                    .flat_map(|pair| set_bits(to_verify).map(move |lane| (pair, lane)))
                {
                    let then = f32::from_bits(evaluator.counters[kept][lane]);
                    evaluator.counters[kept][lane] =
                        std::mem::replace(&mut evaluator.blackboard[column][lane], then).to_bits();
                }
            };
            swap_saved(self);
            planning |= to_verify;
            self.decompose(to_verify, planner, htn, |evaluator, agents, plan| {
                planning &= !evaluator.agents_with_plan(node, agents, plan)
            });
            swap_saved(self);
        }
        if planning == 0 {
            return 0;
        }
        for (&column, kept) in htn.effect_columns.iter().zip(first_saved..) {
            set_bits(planning).for_each(|lane| {
                self.counters[kept][lane] = self.blackboard[column][lane].to_bits()
            });
        }
        let [over_budget, too_long] =
            self.decompose(planning, planner, htn, |evaluator, agents, plan| {
                evaluator.set_plan(node, agents, plan);
                planning &= !agents;
            });
        self.report_limit(node, over_budget, ExceededLimit::Work);
        self.report_limit(node, too_long, ExceededLimit::Steps);
        planning
    }

    /// Calls `found` with the first plan of each set of agents. Effects are applied to the blackboard, and
    /// then undone. Returns the agents that exceeded the budget of work, and those that exceeded the most
    /// steps.
    fn decompose(
        &mut self,
        agents: u64,
        planner: &Planner,
        htn: &Htn,
        mut found: impl FnMut(&mut Self, u64, &[u16]),
    ) -> [u64; 2] {
        let (mut plan, mut links, mut saved) =
            (Vec::new(), vec![(Task::Compound(0), None)], Vec::<(usize, Column)>::new());
        let (mut choices, mut open, mut work, mut exceeded) = (
            vec![ChoicePoint { agents, agenda: Some(0), tried: 0, lengths: [0, 1, 0] }],
            agents,
            [0; BLOCK],
            [0; 2],
        );
        while let Some(choice) = choices.last_mut() {
            plan.truncate(choice.lengths[0]);
            links.truncate(choice.lengths[1]);
            saved
                .drain(choice.lengths[2]..)
                .rev()
                .for_each(|(column, values)| self.blackboard[column] = values);
            let (agents, alternative) = (choice.agents & open, choice.tried);
            choice.tried += 1;
            let (passed, agenda, cost) =
                match choice.agenda.map(|link| links[link]).filter(|_| agents != 0) {
                    Some((Task::Primitive(index), rest)) if alternative == 0 => {
                        let PlanStep { test, effect } = planner.steps[usize::from(index)];
                        let passed = self.test_optional(test, agents);
                        if let Some(effect) = effect.filter(|_| passed != 0) {
                            saved.extend(
                                self.tree
                                    .code(effect)
                                    .writes()
                                    .map(|column| (column, self.blackboard[column])),
                            );
                            self.run(effect, passed);
                        }
                        plan.push(index);
                        (passed, rest, 1)
                    }
                    Some((Task::Compound(index), rest))
                        if alternative < htn.compounds[index].len() =>
                    {
                        let Method { test, tasks } = &htn.compounds[index][alternative];
                        let link = |next, &task| {
                            links.push((task, next));
                            Some(links.len() - 1)
                        };
                        (
                            self.test_optional(*test, agents),
                            tasks.iter().rev().fold(rest, link),
                            1 + tasks.len() as u32 / 8,
                        )
                    }
                    task => {
                        if task.is_none() && agents != 0 {
                            found(self, agents, &plan);
                            open &= !agents;
                        }
                        choices.pop();
                        continue;
                    }
                };
            exceeded[0] |= filter_lanes(agents, |lane| {
                work[lane] += cost;
                work[lane] > planner.budget
            });
            exceeded[1] |= if plan.len() > planner.max_steps { passed & !exceeded[0] } else { 0 };
            open &= !(exceeded[0] | exceeded[1]);
            choices.push(ChoicePoint {
                agents: passed,
                agenda,
                tried: 0,
                lengths: [plan.len(), links.len(), saved.len()],
            });
        }
        exceeded
    }
}
