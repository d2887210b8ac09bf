//! An agent's working memory, and the matching of patterns against it.

use std::ops::{ControlFlow, Deref, DerefMut};

use smallvec::SmallVec;

use super::{BLOCK, Column};
use crate::math::set_bits;

/// The most facts of an agent, arguments of a fact, and patterns that one match needs facts for.
pub const MOST_FACTS: usize = 64;
#[expect(missing_docs, reason = "see above")]
pub const MOST_ARGUMENTS: usize = 3;
#[expect(missing_docs, reason = "see above")]
pub const MOST_PATTERNS: usize = 5;

/// The words of a memory: which places are taken (two), the facts asserted so far, the number of matches that have
/// fired, the facts, and those matches.
const TAKEN: usize = 0;
const SERIAL: usize = 2;
const FIRED: usize = 3;
const HEAD: usize = 4;
/// A fact's are its serial number, its relation and its arguments.
const FACT_WORDS: usize = 2 + 2 * MOST_ARGUMENTS;
const FIRED_PER_FACT: usize = 4;

pub(super) fn words(capacity: usize) -> usize {
    if capacity == 0 { 0 } else { HEAD + capacity * (FACT_WORDS + 2 * FIRED_PER_FACT) }
}

/// The bits of a value's two columns.
type Bits = [u32; 2];

/// A relation that holds of some values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fact {
    /// Its number.
    pub relation: u32,
    /// The bits of each value's two columns; 0 where it has fewer.
    pub arguments: [Bits; MOST_ARGUMENTS],
}

/// An argument of a pattern. A key is given by its first column and the number of its columns.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// Anything.
    Any,
    /// This value.
    Constant([f32; 2]),
    /// The value that a key holds.
    Key(usize, usize),
    /// Anything, but the same wherever it appears. The match writes it to a key.
    Variable(usize, usize),
}

/// A fact with gaps.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Its number.
    pub relation: u32,
    /// No more than [`MOST_ARGUMENTS`].
    pub terms: Vec<Term>,
    /// Whether no fact may match it. Such patterns come after the others.
    pub is_negated: bool,
}

/// The variables that have values: each one's first column, width and value.
pub(super) type Bindings = SmallVec<[(usize, usize, Bits); 6]>;

impl Term {
    /// `None` if anything will do.
    fn value(self, (board, lane): (&[Column], usize), bindings: &Bindings) -> Option<Bits> {
        // The sum makes -0 the same as 0.
        let bits = |value: [f32; 2]| value.map(|half| (half + 0.0).to_bits());
        match self {
            Self::Any => None,
            Self::Constant(value) => Some(bits(value)),
            Self::Key(slot, width) => Some(bits([
                board[slot][lane],
                if width == 2 { board[slot + 1][lane] } else { 0.0 },
            ])),
            Self::Variable(slot, _) => {
                bindings.iter().find(|binding| binding.0 == slot).map(|binding| binding.2)
            }
        }
    }
}

/// The facts that patterns have matched.
#[derive(Clone, Default)]
pub(super) struct Match {
    pub(super) places: SmallVec<[u8; MOST_PATTERNS]>,
    pub(super) bindings: Bindings,
}

impl Match {
    /// Six bits for each place, below a 1.
    pub(super) fn word(&self) -> u32 {
        self.places.iter().fold(1, |word, &place| word << 6 | u32::from(place))
    }
}

/// One agent's memory.
pub(super) struct Facts<W> {
    pub(super) words: W,
    pub(super) lane: usize,
    pub(super) capacity: usize,
}

impl<W: Deref<Target = [[u32; BLOCK]]>> Facts<W> {
    fn word(&self, index: usize) -> u32 {
        self.words[index][self.lane]
    }

    fn taken(&self) -> u64 {
        if self.capacity == 0 {
            0
        } else {
            u64::from(self.word(TAKEN + 1)) << 32 | u64::from(self.word(TAKEN))
        }
    }

    /// Higher for later facts.
    pub(super) fn serial(&self, place: usize) -> u32 {
        self.word(HEAD + place * FACT_WORDS)
    }

    fn fact(&self, place: usize) -> Fact {
        let first = HEAD + place * FACT_WORDS + 1;
        Fact {
            relation: self.word(first),
            arguments: std::array::from_fn(|index| {
                [1, 2].map(|half| self.word(first + 2 * index + half))
            }),
        }
    }

    pub(super) fn list(&self) -> Vec<Fact> {
        let mut places: Vec<_> = set_bits(self.taken()).collect();
        places.sort_by_key(|&place| self.serial(place));
        places.into_iter().map(|place| self.fact(place)).collect()
    }

    fn of_relation(&self, relation: u32) -> impl Iterator<Item = usize> {
        set_bits(self.taken())
            .filter(move |place| self.word(HEAD + place * FACT_WORDS + 1) == relation)
    }

    /// Whether a fact of the pattern's relation fits it. It may add to `bindings` either way.
    fn fits(
        &self,
        place: usize,
        pattern: &Pattern,
        board: &[Column],
        bindings: &mut Bindings,
    ) -> bool {
        pattern.terms.iter().zip(self.fact(place).arguments).all(|(&term, argument)| {
            let wanted = term.value((board, self.lane), bindings);
            if let (Term::Variable(slot, width), None) = (term, wanted) {
                bindings.push((slot, width, argument));
            }
            wanted.is_none_or(|wanted| wanted == argument)
        })
    }

    /// Shows `found` each way of extending `partial` to all `patterns`. Each fact tried takes one off `budget`, and
    /// it breaks off when that is spent.
    pub(super) fn find(
        &self,
        patterns: &[Pattern],
        board: &[Column],
        partial: &mut Match,
        budget: &mut i64,
        found: &mut impl FnMut(&Match),
    ) -> ControlFlow<()> {
        let Some((pattern, rest)) = patterns.split_first() else {
            found(partial);
            return ControlFlow::Continue(());
        };
        let bound = partial.bindings.len();
        for place in self.of_relation(pattern.relation) {
            *budget -= 1;
            if *budget < 0 {
                return ControlFlow::Break(());
            }
            let fits = self.fits(place, pattern, board, &mut partial.bindings);
            if fits && !pattern.is_negated {
                partial.places.push(place as u8);
                self.find(rest, board, partial, budget, found)?;
                partial.places.pop();
            }
            partial.bindings.truncate(bound);
            if fits && pattern.is_negated {
                return ControlFlow::Continue(());
            }
        }
        if pattern.is_negated {
            self.find(rest, board, partial, budget, found)
        } else {
            ControlFlow::Continue(())
        }
    }

    fn first_fired(&self) -> usize {
        HEAD + self.capacity * FACT_WORDS
    }

    pub(super) fn has_fired(&self, rule: u32, found: &Match) -> bool {
        let mut entries = (self.first_fired()..).step_by(2).take(self.word(FIRED) as usize);
        entries.any(|entry| self.word(entry) == rule && self.word(entry + 1) == found.word())
    }
}

impl<W: DerefMut<Target = [[u32; BLOCK]]>> Facts<W> {
    fn write(&mut self, first: usize, words: impl IntoIterator<Item = u32>) {
        self.words[first..]
            .iter_mut()
            .zip(words)
            .for_each(|(column, word)| column[self.lane] = word);
    }

    fn set_taken(&mut self, taken: u64) {
        self.write(TAKEN, [taken as u32, (taken >> 32) as u32]);
    }

    /// Adds a fact unless it is known. False if there is no room.
    pub(super) fn assert(&mut self, pattern: &Pattern, board: &[Column]) -> bool {
        let value = |index| {
            pattern
                .terms
                .get(index)
                .and_then(|term: &Term| term.value((board, self.lane), &Bindings::new()))
                .unwrap_or_default()
        };
        let (fact, place) = (
            Fact { relation: pattern.relation, arguments: std::array::from_fn(value) },
            self.taken().trailing_ones() as usize,
        );
        if self.of_relation(fact.relation).any(|known| self.fact(known) == fact) {
            return true;
        }
        if place < self.capacity {
            self.write(SERIAL, [self.word(SERIAL).wrapping_add(1)]);
            self.write(
                HEAD + place * FACT_WORDS,
                [self.word(SERIAL), fact.relation]
                    .into_iter()
                    .chain(fact.arguments.into_iter().flatten()),
            );
            self.set_taken(self.taken() | 1 << place);
        }
        place < self.capacity
    }

    /// Removes all facts that fit.
    pub(super) fn retract(&mut self, pattern: &Pattern, board: &[Column]) {
        let fitting = self
            .of_relation(pattern.relation)
            .filter(|&place| self.fits(place, pattern, board, &mut Bindings::new()));
        let gone = fitting.fold(0_u64, |gone, place| gone | 1 << place);
        self.set_taken(self.taken() & !gone);
        self.forget_fired(|_, word| {
            std::iter::successors(Some(word), |rest| Some(rest >> 6))
                .take_while(|&rest| rest > 1)
                .any(|rest| gone >> (rest & 63) & 1 == 1)
        });
    }

    /// Keeps a rule from firing again for these facts, while they last. False if there is no room.
    pub(super) fn mark_fired(&mut self, rule: u32, found: &Match) -> bool {
        let count = self.word(FIRED);
        let has_room = (count as usize) < FIRED_PER_FACT * self.capacity;
        if has_room {
            self.write(self.first_fired() + 2 * count as usize, [rule, found.word()]);
            self.write(FIRED, [count + 1]);
        }
        has_room
    }

    /// Lets those of `rules` that matched no fact fire again.
    pub(super) fn rearm(&mut self, rules: std::ops::Range<u32>) {
        self.forget_fired(|rule, word| word == 1 && rules.contains(&rule));
    }

    pub(super) fn forget_fired(&mut self, goes: impl Fn(u32, u32) -> bool) {
        let (first, mut kept) = (self.first_fired(), 0);
        for entry in (first..).step_by(2).take(self.word(FIRED) as usize) {
            let (rule, word) = (self.word(entry), self.word(entry + 1));
            self.write(first + 2 * kept, [rule, word]);
            kept += usize::from(!goes(rule, word));
        }
        self.write(FIRED, [kept as u32]);
    }
}
