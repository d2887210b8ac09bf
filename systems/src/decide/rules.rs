//! Forward chaining over the working memory. The children of a rule system's node are its rules' actions.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::evaluate::Evaluator;
use super::facts::{Bindings, MAX_PATTERNS, Match, WorkingMemory};
use super::selectors::filter_lanes;
use super::{BLOCK, Column, ExceededLimit, NodeKind, Pattern, StatusMasks, TreeHost};
use crate::math::set_bits;

/// The work that one firing counts as, in facts tried.
const FIRING_COST: i64 = 10;
/// The number of facts that a `Match` node may try.
const MATCH_BUDGET: i64 = 100_000;

/// Conflict resolution: which of the matching rules of equal priority fires first. Ties go to the earlier
/// rule, then to newer facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictResolution {
    /// The earlier rule.
    Order,
    /// The rule with the newest facts.
    Recency,
    /// The rule with the most conditions.
    Specificity,
}

/// A production rule. When it fires, it binds its variables, retracts, runs its effect, asserts, and runs its action.
#[derive(Debug)]
pub struct Rule {
    /// A rule of higher priority fires first.
    pub priority: i32,
    /// The patterns that must match.
    pub when: Vec<Pattern>,
    /// The bytecode index of a condition that must then hold.
    pub test: Option<u32>,
    /// The facts to remove.
    pub retracts: Vec<Pattern>,
    /// The bytecode index of a script to run.
    pub effect: Option<u32>,
    /// The facts to add.
    pub asserts: Vec<Pattern>,
}

/// A node that fires rules until none can fire.
#[derive(Debug)]
pub struct RuleSet {
    /// One rule for each child.
    pub rules: Vec<Rule>,
    /// How conflicts are resolved.
    pub resolution: ConflictResolution,
    /// The most work for one agent in one tick, in facts tried.
    pub budget: u32,
}

/// The serial numbers of a match's facts: sorted newest first, and then in the order of the patterns.
type Recency = [[u32; MAX_PATTERNS]; 2];

/// A rule, and a match that it could fire for.
struct Activation {
    rule: usize,
    node: usize,
    found: Match,
    recency: Recency,
}

/// Swaps the values in `bindings` with those on the blackboard.
fn swap_bindings(bindings: &mut Bindings, blackboard: &mut [Column], lane: usize) {
    for (first_column, width, bits) in bindings {
        for (column, half) in blackboard[*first_column..][..*width].iter_mut().zip(bits) {
            *half = std::mem::replace(&mut column[lane], f32::from_bits(*half)).to_bits();
        }
    }
}

fn recency(facts: &WorkingMemory<&mut [[u32; BLOCK]]>, found: &Match) -> Recency {
    let serials: [u32; MAX_PATTERNS] = std::array::from_fn(|index| {
        found.slots.get(index).map_or(0, |&slot| facts.serial(slot.into()))
    });
    let mut newest_first = serials;
    newest_first.sort_unstable_by_key(|&serial| Reverse(serial));
    [newest_first, serials]
}

impl<L: TreeHost> Evaluator<'_, L> {
    fn working_memory(
        &mut self,
        lane: usize,
    ) -> (WorkingMemory<&mut [[u32; BLOCK]]>, &mut [Column]) {
        (
            WorkingMemory {
                words: &mut self.counters[self.tree.first_fact_counter()..],
                lane,
                capacity: self.tree.tables.fact_capacity,
            },
            self.blackboard,
        )
    }

    /// Asserts, retracts or matches, as the node's kind says.
    #[inline(never)]
    pub(super) fn fact_node(&mut self, node: usize, agents: u64, number: u32) -> StatusMasks {
        let (kind, patterns, mut over_budget) =
            (self.tree.nodes[node].kind, &self.tree.tables.patterns[number as usize], 0);
        let success = filter_lanes(agents, |lane| {
            let (mut facts, blackboard) = self.working_memory(lane);
            match kind {
                NodeKind::Assert(_) => {
                    patterns.iter().all(|pattern| facts.assert(pattern, blackboard))
                }
                NodeKind::Retract(_) => {
                    patterns.iter().for_each(|pattern| facts.retract(pattern, blackboard));
                    true
                }
                _ => {
                    let mut newest: Option<Match> = None;
                    let mut keep = |found: &Match| {
                        if newest
                            .as_ref()
                            .is_none_or(|newest| recency(&facts, found) > recency(&facts, newest))
                        {
                            newest = Some(found.clone());
                        }
                    };
                    let is_complete = facts
                        .find(
                            patterns,
                            blackboard,
                            &mut Match::default(),
                            &mut { MATCH_BUDGET },
                            &mut keep,
                        )
                        .is_continue();
                    over_budget |= u64::from(!is_complete) << lane;
                    newest
                        .filter(|_| is_complete)
                        .map(|mut found| swap_bindings(&mut found.bindings, blackboard, lane))
                        .is_some()
                }
            }
        });
        self.report_limit(node, over_budget, ExceededLimit::Work);
        self.report_limit(
            node,
            if let NodeKind::Assert(_) = kind { agents & !success } else { 0 },
            ExceededLimit::Facts,
        );
        StatusMasks::from_condition(agents, success)
    }

    /// The node's own mask holds the agents for which some rule has fired since it started.
    #[inline(never)]
    pub(super) fn rules(&mut self, node: usize, agents: u64, number: u32) -> StatusMasks {
        let (tree, fresh) = (self.tree, agents & !self.running[node]);
        let rule_set = &tree.tables.rule_sets[number as usize];
        *self.own_mask(node) &= !fresh;
        set_bits(fresh)
            .for_each(|lane| self.working_memory(lane).0.rearm(node as u32..tree.nodes[node].end));
        let mut idle = tree.children(node).fold(fresh, |idle, child| {
            idle | self.tick(child, agents & self.running[child]).ended()
        });
        let (mut budgets, mut agenda, mut result) =
            ([i64::from(rule_set.budget); BLOCK], Vec::new(), StatusMasks::default());
        while idle != 0 {
            agenda.clear();
            let (mut spans, mut over_budget) = ([(0, 0); BLOCK], 0);
            for lane in set_bits(idle) {
                let first = agenda.len();
                over_budget |= u64::from(!self.list_activations(
                    (node, rule_set),
                    lane,
                    &mut budgets[lane],
                    &mut agenda,
                )) << lane;
                spans[lane] = (first, agenda.len());
            }
            self.report_limit(node, over_budget, ExceededLimit::Work);
            let chosen =
                self.choose_activations(rule_set, idle & !over_budget, &mut agenda, &mut spans);
            result.failure |= over_budget;
            result |=
                StatusMasks::from_condition(idle & !over_budget & !chosen, *self.own_mask(node));
            *self.own_mask(node) |= chosen;
            idle = 0;
            for (child, rule) in tree.children(node).zip(&rule_set.rules) {
                let firing = filter_lanes(chosen, |lane| agenda[spans[lane].0].node == child);
                set_bits(firing).for_each(|lane| budgets[lane] -= FIRING_COST);
                let fired = self.fire((child, rule), firing, |lane| &agenda[spans[lane].0].found);
                self.report_limit(node, firing & !fired, ExceededLimit::Facts);
                result.failure |= firing & !fired;
                idle |= self.tick(child, fired).ended();
            }
        }
        result
    }

    /// Appends an agent's matches that have not fired yet, best first. Returns false if its budget is spent.
    fn list_activations(
        &mut self,
        (node, rule_set): (usize, &RuleSet),
        lane: usize,
        budget: &mut i64,
        agenda: &mut Vec<Activation>,
    ) -> bool {
        let (tree, first) = (self.tree, agenda.len());
        let (mut facts, blackboard) = self.working_memory(lane);
        let mut still_matching = SmallVec::<[(u32, u32); 16]>::new();
        let is_complete =
            tree.children(node).zip(&rule_set.rules).enumerate().all(|(index, (child, rule))| {
                let mut list = |found: &Match| {
                    if facts.has_fired(child as u32, found) {
                        still_matching.push((child as u32, found.key()));
                    } else {
                        agenda.push(Activation {
                            rule: index,
                            node: child,
                            found: found.clone(),
                            recency: recency(&facts, found),
                        });
                    }
                };
                *budget >= 0
                    && facts
                        .find(&rule.when, blackboard, &mut Match::default(), budget, &mut list)
                        .is_continue()
            });
        if is_complete {
            // A match that a negated pattern has broken counts as new when it holds again.
            facts.forget_fired(|rule, word| {
                tree.nodes[rule as usize].parent as usize == node
                    && !still_matching.contains(&(rule, word))
            });
        }
        agenda[first..].sort_unstable_by_key(|activation| {
            let rule = &rule_set.rules[activation.rule];
            let score = match rule_set.resolution {
                ConflictResolution::Order => [0; MAX_PATTERNS],
                ConflictResolution::Recency => activation.recency[0],
                ConflictResolution::Specificity => {
                    [rule.when.len() as u32 + u32::from(rule.test.is_some()); MAX_PATTERNS]
                }
            };
            (Reverse((rule.priority, score)), activation.rule, Reverse(activation.recency))
        });
        is_complete
    }

    /// Advances each agent's span of the agenda to the first activation whose test holds, and leaves its
    /// variables bound. Returns the agents that have one.
    fn choose_activations(
        &mut self,
        rule_set: &RuleSet,
        agents: u64,
        agenda: &mut [Activation],
        spans: &mut [(usize, usize); BLOCK],
    ) -> u64 {
        let (mut chosen, mut trying) = (0, agents);
        loop {
            trying = filter_lanes(trying & !chosen, |lane| spans[lane].0 < spans[lane].1);
            let Some(rule) = set_bits(trying).next().map(|lane| agenda[spans[lane].0].rule) else {
                return chosen;
            };
            let asked = filter_lanes(trying, |lane| agenda[spans[lane].0].rule == rule);
            set_bits(asked).for_each(|lane| {
                swap_bindings(&mut agenda[spans[lane].0].found.bindings, self.blackboard, lane)
            });
            chosen |= self.test_optional(rule_set.rules[rule].test, asked);
            for lane in set_bits(asked & !chosen) {
                swap_bindings(&mut agenda[spans[lane].0].found.bindings, self.blackboard, lane);
                spans[lane].0 += 1;
            }
        }
    }

    /// Fires a rule for `agents`, up to its action. Returns the agents whose working memory had room.
    fn fire<'m>(
        &mut self,
        (node, rule): (usize, &Rule),
        agents: u64,
        found: impl Fn(usize) -> &'m Match,
    ) -> u64 {
        let marked = filter_lanes(agents, |lane| {
            let (mut facts, blackboard) = self.working_memory(lane);
            facts
                .mark_fired(node as u32, found(lane))
                .then(|| {
                    rule.retracts.iter().for_each(|pattern| facts.retract(pattern, blackboard))
                })
                .is_some()
        });
        rule.effect
            .filter(|_| marked != 0)
            .into_iter()
            .for_each(|effect| _ = self.run(effect, marked));
        filter_lanes(marked, |lane| {
            let (mut facts, blackboard) = self.working_memory(lane);
            rule.asserts.iter().all(|pattern| facts.assert(pattern, blackboard))
        })
    }
}
