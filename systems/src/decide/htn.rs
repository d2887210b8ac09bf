//! Hierarchical task networks. A block plans as one: a set of agents goes down each method whose test it passes,
//! and those that get stuck come back for the next.

use super::choosers::lanes_with;
use super::evaluate::Pass;
use super::planner::{SIGNS, mix};
use super::{BLOCK, Column, Excess, Leaves, Planner, Step, Tree};
use crate::math::set_bits;

/// Something to do.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// One of the planner's steps.
    Primitive(u16),
    /// One of the network's lists of methods.
    Compound(usize),
}

/// One way to do a compound task.
#[derive(Debug)]
pub struct Method {
    /// The code that must hold.
    pub test: Option<u32>,
    /// What to do, in order.
    pub tasks: Vec<Task>,
}

/// A network, whose first compound task is the one to plan for.
#[derive(Debug)]
pub struct Htn {
    compounds: Vec<Vec<Method>>,
    /// The columns that effects write, and the other ones that planning reads.
    pub(super) affected: Vec<usize>,
    sensed: Vec<usize>,
}

impl Htn {
    /// `tree` has the codes.
    pub fn new(compounds: Vec<Vec<Method>>, steps: &[Step], tree: &Tree) -> Self {
        let tests = compounds
            .iter()
            .flatten()
            .map(|method| method.test)
            .chain(steps.iter().flat_map(|step| [step.test, step.effect]));
        let mut affected: Vec<_> = steps
            .iter()
            .filter_map(|step| step.effect)
            .flat_map(|code| tree.code(code).writes())
            .collect();
        let mut sensed: Vec<_> = tests
            .flatten()
            .flat_map(|code| tree.code(code).reads())
            .filter(|column| !affected.contains(column))
            .collect();
        for columns in [&mut affected, &mut sensed] {
            columns.sort_unstable();
            columns.dedup();
        }
        Self { compounds, affected, sensed }
    }
}

/// A point of the search to come back to.
struct Choice {
    agents: u64,
    /// The tasks still to do, as the first of a chain of links.
    agenda: Option<usize>,
    /// The ways of doing the first of those that have been tried.
    tried: usize,
    /// The lengths of the plan, of the links and of the saved columns here.
    marks: [usize; 3],
}

impl<L: Leaves> Pass<'_, L> {
    fn signs_of(&self, columns: &[usize]) -> [u32; BLOCK] {
        columns.iter().fold([0; BLOCK], |signs, &column| {
            std::array::from_fn(|lane| mix(signs[lane], self.board[column][lane].to_bits()))
        })
    }

    /// Returns those for which the keys that effects write have changed since the last call.
    pub(super) fn note_effects(&mut self, node: usize, agents: u64, htn: &Htn) -> u64 {
        self.renew_signs(node, SIGNS + 1, agents, &self.signs_of(&htn.affected))
    }

    /// Plans for those who have no plan or whose plan is out of date. Returns those that are left without.
    pub(super) fn review_htn(
        &mut self,
        node: usize,
        agents: u64,
        planner: &Planner,
        htn: &Htn,
    ) -> u64 {
        let (spare, surprised) = (
            self.tree.nodes[node].counter as usize + planner.first_spare(),
            self.renew_signs(node, SIGNS, agents, &self.signs_of(&htn.sensed)),
        );
        let mut planning = agents & !self.running[node] | self.note_effects(node, agents, htn);
        let doubting = surprised & !planning;
        if doubting != 0 {
            // A plan stands if it would be made again, with its own effects so far undone.
            let trade = |pass: &mut Self| {
                for ((&column, kept), lane) in htn
                    .affected
                    .iter()
                    .zip(spare..)
                    .flat_map(|pair| set_bits(doubting).map(move |lane| (pair, lane)))
                {
                    let then = f32::from_bits(pass.counters[kept][lane]);
                    pass.counters[kept][lane] =
                        std::mem::replace(&mut pass.board[column][lane], then).to_bits();
                }
            };
            trade(self);
            planning |= doubting;
            self.decompose(doubting, planner, htn, |pass, agents, plan| {
                planning &= !pass.following(node, agents, plan)
            });
            trade(self);
        }
        if planning == 0 {
            return 0;
        }
        for (&column, kept) in htn.affected.iter().zip(spare..) {
            set_bits(planning)
                .for_each(|lane| self.counters[kept][lane] = self.board[column][lane].to_bits());
        }
        let [overworked, overlong] =
            self.decompose(planning, planner, htn, |pass, agents, plan| {
                pass.adopt(node, agents, plan);
                planning &= !agents;
            });
        self.exceed(node, overworked, Excess::Work);
        self.exceed(node, overlong, Excess::Steps);
        planning
    }

    /// Shows `found` the first plan of each set of agents. Effects are tried on the blackboard, and undone. Returns
    /// those that gave up for lack of work, and of room for steps.
    fn decompose(
        &mut self,
        agents: u64,
        planner: &Planner,
        htn: &Htn,
        mut found: impl FnMut(&mut Self, u64, &[u16]),
    ) -> [u64; 2] {
        let (mut plan, mut links, mut saved) =
            (Vec::new(), vec![(Task::Compound(0), None)], Vec::<(usize, Column)>::new());
        let (mut choices, mut open, mut work, mut excess) = (
            vec![Choice { agents, agenda: Some(0), tried: 0, marks: [0, 1, 0] }],
            agents,
            [0; BLOCK],
            [0; 2],
        );
        while let Some(choice) = choices.last_mut() {
            plan.truncate(choice.marks[0]);
            links.truncate(choice.marks[1]);
            saved
                .drain(choice.marks[2]..)
                .rev()
                .for_each(|(column, values)| self.board[column] = values);
            let (agents, way) = (choice.agents & open, choice.tried);
            choice.tried += 1;
            let (passed, agenda, cost) =
                match choice.agenda.map(|link| links[link]).filter(|_| agents != 0) {
                    Some((Task::Primitive(index), rest)) if way == 0 => {
                        let Step { test, effect } = planner.steps[usize::from(index)];
                        let passed = self.pass_test(test, agents);
                        if let Some(effect) = effect.filter(|_| passed != 0) {
                            saved.extend(
                                self.tree
                                    .code(effect)
                                    .writes()
                                    .map(|column| (column, self.board[column])),
                            );
                            self.run(effect, passed);
                        }
                        plan.push(index);
                        (passed, rest, 1)
                    }
                    Some((Task::Compound(index), rest)) if way < htn.compounds[index].len() => {
                        let Method { test, tasks } = &htn.compounds[index][way];
                        let link = |next, &task| {
                            links.push((task, next));
                            Some(links.len() - 1)
                        };
                        (
                            self.pass_test(*test, agents),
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
            excess[0] |= lanes_with(agents, |lane| {
                work[lane] += cost;
                work[lane] > planner.budget
            });
            excess[1] |= if plan.len() > planner.most_steps { passed & !excess[0] } else { 0 };
            open &= !(excess[0] | excess[1]);
            choices.push(Choice {
                agents: passed,
                agenda,
                tried: 0,
                marks: [plan.len(), links.len(), saved.len()],
            });
        }
        excess
    }
}
