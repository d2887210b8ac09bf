//! An agent's working memory, and the matching of patterns against it.

use std::ops::{ControlFlow, Deref, DerefMut};

use smallvec::SmallVec;

use super::{BLOCK, Column};
use crate::math::set_bits;

/// The most facts in an agent's working memory.
pub const MAX_FACTS: usize = 64;
/// The most arguments of a fact.
pub const MAX_ARGUMENTS: usize = 3;
/// The most patterns in one match that are not negated.
pub const MAX_PATTERNS: usize = 5;

/// The layout of a working memory, in words: the mask of used slots (two words), the number of facts asserted
/// so far, and the number of matches that have fired. After this header come the facts, and then those
/// matches.
const USED_SLOTS: usize = 0;
const SERIAL: usize = 2;
const FIRED: usize = 3;
const HEADER_WORDS: usize = 4;
/// The words of a fact: its serial number, its relation and its arguments.
const FACT_WORDS: usize = 2 + 3 * MAX_ARGUMENTS;
const FIRED_PER_FACT: usize = 4;

pub(super) fn word_count(capacity: usize) -> usize {
    if capacity == 0 { 0 } else { HEADER_WORDS + capacity * (FACT_WORDS + 2 * FIRED_PER_FACT) }
}

/// The bits of a value's columns.
type Bits = [u32; 3];

/// A relation that holds of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fact {
    /// The id of the relation.
    pub relation: u32,
    /// The bits of each argument's columns. Unused columns and arguments are 0.
    pub arguments: [Bits; MAX_ARGUMENTS],
}

/// The content of a working memory.
#[derive(Clone, Debug, Default)]
pub struct FactList {
    /// Oldest first.
    pub facts: Vec<Fact>,
    /// Each match that has fired: the node of its rule, and the indices of the facts that it matched.
    pub firings: Vec<(usize, Vec<u8>)>,
}

/// An argument of a pattern. A key is given by its first column and the number of its columns.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// Matches anything.
    Any,
    /// Matches this value.
    Constant([f32; 3]),
    /// Matches the value that a blackboard key holds.
    Key(usize, usize),
    /// Matches anything, but the same value wherever it appears. The match writes that value to a key.
    Variable(usize, usize),
}

/// A fact whose arguments may be wildcards or variables.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// The id of the relation.
    pub relation: u32,
    /// The arguments; no more than [`MAX_ARGUMENTS`].
    pub terms: Vec<Term>,
    /// Whether no fact may match it. Such patterns come after the others.
    pub is_negated: bool,
}

/// The bound variables: each one's first column, width and value.
pub(super) type Bindings = SmallVec<[(usize, usize, Bits); 6]>;

impl Term {
    /// The value that the term requires, or `None` if it matches anything.
    fn value(self, (blackboard, lane): (&[Column], usize), bindings: &Bindings) -> Option<Bits> {
        // Adding 0 turns -0 into 0.
        let bits = |value: [f32; 3]| value.map(|half| (half + 0.0).to_bits());
        match self {
            Self::Any => None,
            Self::Constant(value) => Some(bits(value)),
            Self::Key(column, width) => Some(bits(
                [0, 1, 2]
                    .map(|part| if part < width { blackboard[column + part][lane] } else { 0.0 }),
            )),
            Self::Variable(column, _) => {
                bindings.iter().find(|binding| binding.0 == column).map(|binding| binding.2)
            }
        }
    }
}

/// The slots of the facts that a list of patterns has matched, and the variables that it has bound.
#[derive(Clone, Default)]
pub(super) struct Match {
    pub(super) slots: SmallVec<[u8; MAX_PATTERNS]>,
    pub(super) bindings: Bindings,
}

impl Match {
    /// The slots packed into one word: six bits each, below a leading 1.
    pub(super) fn key(&self) -> u32 {
        self.slots.iter().fold(1, |word, &slot| word << 6 | u32::from(slot))
    }
}

/// A view of one agent's working memory, which is one lane of a block's counters.
pub(super) struct WorkingMemory<W> {
    pub(super) words: W,
    pub(super) lane: usize,
    pub(super) capacity: usize,
}

impl<W: Deref<Target = [[u32; BLOCK]]>> WorkingMemory<W> {
    fn word(&self, index: usize) -> u32 {
        self.words[index][self.lane]
    }

    fn used_slots(&self) -> u64 {
        if self.capacity == 0 {
            0
        } else {
            u64::from(self.word(USED_SLOTS + 1)) << 32 | u64::from(self.word(USED_SLOTS))
        }
    }

    /// The serial number of a fact, which is higher for later facts.
    pub(super) fn serial(&self, slot: usize) -> u32 {
        self.word(HEADER_WORDS + slot * FACT_WORDS)
    }

    fn fact(&self, slot: usize) -> Fact {
        let first = HEADER_WORDS + slot * FACT_WORDS + 1;
        Fact {
            relation: self.word(first),
            arguments: std::array::from_fn(|index| {
                [1, 2, 3].map(|part| self.word(first + 3 * index + part))
            }),
        }
    }

    pub(super) fn list(&self) -> FactList {
        let mut slots: Vec<_> = set_bits(self.used_slots()).collect();
        slots.sort_by_key(|&slot| self.serial(slot));
        let firing = |entry: usize| {
            let key = self.word(entry + 1);
            let matched = (0..key.ilog2() / 6).rev().map(|fact| (key >> (6 * fact) & 63) as usize);
            let indices = matched.filter_map(|slot| slots.iter().position(|&used| used == slot));
            (self.word(entry) as usize, indices.map(|index| index as u8).collect())
        };
        let fired = if self.capacity == 0 { 0 } else { self.word(FIRED) as usize };
        FactList {
            facts: slots.iter().map(|&slot| self.fact(slot)).collect(),
            firings: (self.first_fired()..).step_by(2).take(fired).map(firing).collect(),
        }
    }

    fn of_relation(&self, relation: u32) -> impl Iterator<Item = usize> {
        set_bits(self.used_slots())
            .filter(move |slot| self.word(HEADER_WORDS + slot * FACT_WORDS + 1) == relation)
    }

    /// Whether the fact in `slot`, which has the pattern's relation, matches the pattern. It may add to
    /// `bindings` either way.
    fn unify(
        &self,
        slot: usize,
        pattern: &Pattern,
        blackboard: &[Column],
        bindings: &mut Bindings,
    ) -> bool {
        pattern.terms.iter().zip(self.fact(slot).arguments).all(|(&term, argument)| {
            let wanted = term.value((blackboard, self.lane), bindings);
            if let (Term::Variable(column, width), None) = (term, wanted) {
                bindings.push((column, width, argument));
            }
            wanted.is_none_or(|wanted| wanted == argument)
        })
    }

    /// Calls `found` with each way of extending `partial` to all `patterns`. Each fact that is tried takes
    /// one off `budget`, and the search breaks off when that is spent.
    pub(super) fn find(
        &self,
        patterns: &[Pattern],
        blackboard: &[Column],
        partial: &mut Match,
        budget: &mut i64,
        found: &mut impl FnMut(&Match),
    ) -> ControlFlow<()> {
        let Some((pattern, rest)) = patterns.split_first() else {
            found(partial);
            return ControlFlow::Continue(());
        };
        let bound = partial.bindings.len();
        for slot in self.of_relation(pattern.relation) {
            *budget -= 1;
            if *budget < 0 {
                return ControlFlow::Break(());
            }
            let matches = self.unify(slot, pattern, blackboard, &mut partial.bindings);
            if matches && !pattern.is_negated {
                partial.slots.push(slot as u8);
                self.find(rest, blackboard, partial, budget, found)?;
                partial.slots.pop();
            }
            partial.bindings.truncate(bound);
            if matches && pattern.is_negated {
                return ControlFlow::Continue(());
            }
        }
        if pattern.is_negated {
            self.find(rest, blackboard, partial, budget, found)
        } else {
            ControlFlow::Continue(())
        }
    }

    fn first_fired(&self) -> usize {
        HEADER_WORDS + self.capacity * FACT_WORDS
    }

    pub(super) fn has_fired(&self, rule: u32, found: &Match) -> bool {
        let mut entries = (self.first_fired()..).step_by(2).take(self.word(FIRED) as usize);
        entries.any(|entry| self.word(entry) == rule && self.word(entry + 1) == found.key())
    }
}

impl<W: DerefMut<Target = [[u32; BLOCK]]>> WorkingMemory<W> {
    fn write(&mut self, first: usize, words: impl IntoIterator<Item = u32>) {
        self.words[first..]
            .iter_mut()
            .zip(words)
            .for_each(|(column, word)| column[self.lane] = word);
    }

    /// Puts the facts of `list` into the first slots of an empty memory. `None` if they do not fit.
    pub(super) fn fill(&mut self, list: &FactList) -> Option<()> {
        let count = list.facts.len();
        (self.capacity > 0 && count <= self.capacity).then_some(())?;
        for (slot, fact) in list.facts.iter().enumerate() {
            let arguments = fact.arguments.into_iter().flatten();
            let words = [slot as u32 + 1, fact.relation].into_iter().chain(arguments);
            self.write(HEADER_WORDS + slot * FACT_WORDS, words);
            self.set_used_slots(self.used_slots() | 1 << slot);
        }
        self.write(SERIAL, [count as u32]);
        list.firings.iter().try_for_each(|(rule, slots)| {
            let exist =
                slots.len() <= MAX_PATTERNS && slots.iter().all(|&slot| usize::from(slot) < count);
            let found = Match { slots: slots[..].into(), ..Match::default() };
            (exist && self.mark_fired(*rule as u32, &found)).then_some(())
        })
    }

    fn set_used_slots(&mut self, used: u64) {
        self.write(USED_SLOTS, [used as u32, (used >> 32) as u32]);
    }

    /// Adds a fact unless it is already known. Returns false if the memory is full.
    pub(super) fn assert(&mut self, pattern: &Pattern, blackboard: &[Column]) -> bool {
        let value = |index| {
            pattern
                .terms
                .get(index)
                .and_then(|term: &Term| term.value((blackboard, self.lane), &Bindings::new()))
                .unwrap_or_default()
        };
        let (fact, slot) = (
            Fact { relation: pattern.relation, arguments: std::array::from_fn(value) },
            self.used_slots().trailing_ones() as usize,
        );
        if self.of_relation(fact.relation).any(|known| self.fact(known) == fact) {
            return true;
        }
        if slot < self.capacity {
            self.write(SERIAL, [self.word(SERIAL).wrapping_add(1)]);
            self.write(
                HEADER_WORDS + slot * FACT_WORDS,
                [self.word(SERIAL), fact.relation]
                    .into_iter()
                    .chain(fact.arguments.into_iter().flatten()),
            );
            self.set_used_slots(self.used_slots() | 1 << slot);
        }
        slot < self.capacity
    }

    /// Removes all facts that match `pattern`.
    pub(super) fn retract(&mut self, pattern: &Pattern, blackboard: &[Column]) {
        let matching = self
            .of_relation(pattern.relation)
            .filter(|&slot| self.unify(slot, pattern, blackboard, &mut Bindings::new()));
        let removed = matching.fold(0_u64, |removed, slot| removed | 1 << slot);
        self.set_used_slots(self.used_slots() & !removed);
        self.forget_fired(|_, word| {
            std::iter::successors(Some(word), |rest| Some(rest >> 6))
                .take_while(|&rest| rest > 1)
                .any(|rest| removed >> (rest & 63) & 1 == 1)
        });
    }

    /// Refraction: keeps a rule from firing again for these facts while they last. Returns false if the list is full.
    pub(super) fn mark_fired(&mut self, rule: u32, found: &Match) -> bool {
        let count = self.word(FIRED);
        let has_room = (count as usize) < FIRED_PER_FACT * self.capacity;
        if has_room {
            self.write(self.first_fired() + 2 * count as usize, [rule, found.key()]);
            self.write(FIRED, [count + 1]);
        }
        has_room
    }

    /// Lets the `rules` that fired without matching any fact fire again.
    pub(super) fn rearm(&mut self, rules: std::ops::Range<u32>) {
        self.forget_fired(|rule, word| word == 1 && rules.contains(&rule));
    }

    pub(super) fn forget_fired(&mut self, should_forget: impl Fn(u32, u32) -> bool) {
        let (first, mut kept) = (self.first_fired(), 0);
        for entry in (first..).step_by(2).take(self.word(FIRED) as usize) {
            let (rule, word) = (self.word(entry), self.word(entry + 1));
            self.write(first + 2 * kept, [rule, word]);
            kept += usize::from(!should_forget(rule, word));
        }
        self.write(FIRED, [kept as u32]);
    }
}
