//! Forward chaining over the working memory. The children of a rule system's node are its rules' actions.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::choosers::lanes_with;
use super::evaluate::Pass;
use super::facts::{Bindings, Facts, MOST_PATTERNS, Match};
use super::{BLOCK, Column, Excess, Kind, Leaves, Pattern, Verdict};
use crate::math::set_bits;

/// The work that a firing counts for, in facts tried.
const FIRING: i64 = 10;
/// The facts that a lone match may try.
const MATCH_BUDGET: i64 = 100_000;

/// Which of the rules of equal priority that match fires first. Ties go to the earlier rule, then to newer facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The earlier rule.
    Order,
    /// The one with the newest facts.
    Recency,
    /// The one with the most conditions.
    Specificity,
}

/// When it fires, it binds its variables, retracts, runs its effect, asserts, and runs its action.
#[derive(Debug)]
pub struct Rule {
    /// The higher fires first.
    pub priority: i32,
    /// What must match.
    pub when: Vec<Pattern>,
    /// The code that must then hold.
    pub test: Option<u32>,
    /// What to remove.
    pub retracts: Vec<Pattern>,
    /// A code.
    pub effect: Option<u32>,
    /// What to add.
    pub asserts: Vec<Pattern>,
}

/// A node that fires rules until none is left to.
#[derive(Debug)]
pub struct RuleSet {
    /// One for each child.
    pub rules: Vec<Rule>,
    /// How conflicts are resolved.
    pub resolution: Resolution,
    /// The work for one agent in one tick.
    pub budget: u32,
}

/// Serial numbers, newest first and then in the order of the patterns.
type Recency = [[u32; MOST_PATTERNS]; 2];

/// A rule and facts that it could fire for.
struct Activation {
    rule: usize,
    node: usize,
    found: Match,
    recency: Recency,
}

/// Trades the values in `bindings` for those on the blackboard.
fn trade(bindings: &mut Bindings, board: &mut [Column], lane: usize) {
    for (slot, width, bits) in bindings {
        for (column, half) in board[*slot..][..*width].iter_mut().zip(bits) {
            *half = std::mem::replace(&mut column[lane], f32::from_bits(*half)).to_bits();
        }
    }
}

fn recency(facts: &Facts<&mut [[u32; BLOCK]]>, found: &Match) -> Recency {
    let serials: [u32; MOST_PATTERNS] = std::array::from_fn(|index| {
        found.places.get(index).map_or(0, |&place| facts.serial(place.into()))
    });
    let mut newest_first = serials;
    newest_first.sort_unstable_by_key(|&serial| Reverse(serial));
    [newest_first, serials]
}

impl<L: Leaves> Pass<'_, L> {
    fn facts(&mut self, lane: usize) -> (Facts<&mut [[u32; BLOCK]]>, &mut [Column]) {
        (
            Facts {
                words: &mut self.counters[self.tree.first_fact_counter()..],
                lane,
                capacity: self.tree.parts.facts,
            },
            self.board,
        )
    }

    /// Asserts, retracts or matches, as the node's kind says.
    #[inline(never)]
    pub(super) fn consult(&mut self, node: usize, agents: u64, number: u32) -> Verdict {
        let (kind, patterns, mut overworked) =
            (self.tree.nodes[node].kind, &self.tree.parts.patterns[number as usize], 0);
        let success = lanes_with(agents, |lane| {
            let (mut facts, board) = self.facts(lane);
            match kind {
                Kind::Assert(_) => patterns.iter().all(|pattern| facts.assert(pattern, board)),
                Kind::Retract(_) => {
                    patterns.iter().for_each(|pattern| facts.retract(pattern, board));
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
                    let is_whole = facts
                        .find(
                            patterns,
                            board,
                            &mut Match::default(),
                            &mut { MATCH_BUDGET },
                            &mut keep,
                        )
                        .is_continue();
                    overworked |= u64::from(!is_whole) << lane;
                    newest
                        .filter(|_| is_whole)
                        .map(|mut found| trade(&mut found.bindings, board, lane))
                        .is_some()
                }
            }
        });
        self.exceed(node, overworked, Excess::Work);
        self.exceed(
            node,
            if let Kind::Assert(_) = kind { agents & !success } else { 0 },
            Excess::Facts,
        );
        Verdict::of_condition(agents, success)
    }

    /// Its own mask holds those for which some rule has fired since it started.
    #[inline(never)]
    pub(super) fn rules(&mut self, node: usize, agents: u64, number: u32) -> Verdict {
        let (tree, fresh) = (self.tree, agents & !self.running[node]);
        let set = &tree.parts.rule_sets[number as usize];
        *self.own(node) &= !fresh;
        set_bits(fresh)
            .for_each(|lane| self.facts(lane).0.rearm(node as u32..tree.nodes[node].end));
        let mut idle = tree.children(node).fold(fresh, |idle, child| {
            idle | self.tick(child, agents & self.running[child]).ended()
        });
        let (mut budgets, mut agenda, mut verdict) =
            ([i64::from(set.budget); BLOCK], Vec::new(), Verdict::default());
        while idle != 0 {
            agenda.clear();
            let (mut spans, mut overworked) = ([(0, 0); BLOCK], 0);
            for lane in set_bits(idle) {
                let first = agenda.len();
                overworked |= u64::from(!self.list_activations(
                    (node, set),
                    lane,
                    &mut budgets[lane],
                    &mut agenda,
                )) << lane;
                spans[lane] = (first, agenda.len());
            }
            self.exceed(node, overworked, Excess::Work);
            let chosen = self.choose(set, idle & !overworked, &mut agenda, &mut spans);
            verdict.failure |= overworked;
            verdict |= Verdict::of_condition(idle & !overworked & !chosen, *self.own(node));
            *self.own(node) |= chosen;
            idle = 0;
            for (child, rule) in tree.children(node).zip(&set.rules) {
                let firing = lanes_with(chosen, |lane| agenda[spans[lane].0].node == child);
                set_bits(firing).for_each(|lane| budgets[lane] -= FIRING);
                let fired = self.fire((child, rule), firing, |lane| &agenda[spans[lane].0].found);
                self.exceed(node, firing & !fired, Excess::Facts);
                verdict.failure |= firing & !fired;
                idle |= self.tick(child, fired).ended();
            }
        }
        verdict
    }

    /// Appends the matches of an agent that have yet to fire, best first. False if its budget is spent.
    fn list_activations(
        &mut self,
        (node, set): (usize, &RuleSet),
        lane: usize,
        budget: &mut i64,
        agenda: &mut Vec<Activation>,
    ) -> bool {
        let (tree, first) = (self.tree, agenda.len());
        let (mut facts, board) = self.facts(lane);
        let mut spent = SmallVec::<[(u32, u32); 16]>::new();
        let is_whole =
            tree.children(node).zip(&set.rules).enumerate().all(|(index, (child, rule))| {
                let mut list = |found: &Match| {
                    if facts.has_fired(child as u32, found) {
                        spent.push((child as u32, found.word()));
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
                        .find(&rule.when, board, &mut Match::default(), budget, &mut list)
                        .is_continue()
            });
        if is_whole {
            // A match that a `!` has broken is a new one when it holds again.
            facts.forget_fired(|rule, word| {
                tree.nodes[rule as usize].parent as usize == node && !spent.contains(&(rule, word))
            });
        }
        agenda[first..].sort_unstable_by_key(|activation| {
            let rule = &set.rules[activation.rule];
            let merit = match set.resolution {
                Resolution::Order => [0; MOST_PATTERNS],
                Resolution::Recency => activation.recency[0],
                Resolution::Specificity => {
                    [rule.when.len() as u32 + u32::from(rule.test.is_some()); MOST_PATTERNS]
                }
            };
            (Reverse((rule.priority, merit)), activation.rule, Reverse(activation.recency))
        });
        is_whole
    }

    /// Moves each agent's span of the agenda on to the first activation whose test holds, and leaves its variables
    /// bound. Returns those that have one.
    fn choose(
        &mut self,
        set: &RuleSet,
        agents: u64,
        agenda: &mut [Activation],
        spans: &mut [(usize, usize); BLOCK],
    ) -> u64 {
        let (mut chosen, mut trying) = (0, agents);
        loop {
            trying = lanes_with(trying & !chosen, |lane| spans[lane].0 < spans[lane].1);
            let Some(rule) = set_bits(trying).next().map(|lane| agenda[spans[lane].0].rule) else {
                return chosen;
            };
            let asked = lanes_with(trying, |lane| agenda[spans[lane].0].rule == rule);
            set_bits(asked).for_each(|lane| {
                trade(&mut agenda[spans[lane].0].found.bindings, self.board, lane)
            });
            chosen |= self.pass_test(set.rules[rule].test, asked);
            for lane in set_bits(asked & !chosen) {
                trade(&mut agenda[spans[lane].0].found.bindings, self.board, lane);
                spans[lane].0 += 1;
            }
        }
    }

    /// Returns those that had room for it.
    fn fire<'m>(
        &mut self,
        (node, rule): (usize, &Rule),
        agents: u64,
        found: impl Fn(usize) -> &'m Match,
    ) -> u64 {
        let marked = lanes_with(agents, |lane| {
            let (mut facts, board) = self.facts(lane);
            facts
                .mark_fired(node as u32, found(lane))
                .then(|| rule.retracts.iter().for_each(|pattern| facts.retract(pattern, board)))
                .is_some()
        });
        rule.effect
            .filter(|_| marked != 0)
            .into_iter()
            .for_each(|effect| _ = self.run(effect, marked));
        lanes_with(marked, |lane| {
            let (mut facts, board) = self.facts(lane);
            rule.asserts.iter().all(|pattern| facts.assert(pattern, board))
        })
    }
}
