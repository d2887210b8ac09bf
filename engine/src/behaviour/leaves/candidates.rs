//! Scripts about a candidate: another agent, as `other.health`, or a place, as `spot.distance`.
//!
//! Each field that they name is a hidden key. In each round every agent's next candidate is written to those keys, and the
//! scripts run for the whole block.

use throng_systems::decide::{BLOCK, Bytecode};
use throng_systems::math::set_bits;

use crate::behaviour::bind_context::BindContext;
use crate::behaviour::leaf_context::LeafContext;
use crate::behaviour::ports::{Binding, KeyBinder};
use crate::behaviour::script::{self, ScriptRole};
use crate::core::PackedValue;
use crate::core::limits::NUMBER;
use crate::{Error, Result, ValueKind};

/// What a leaf's scripts are about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::behaviour) enum Subject {
    Other,
    Spot,
}

/// Something that a script can know of a candidate.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Field {
    Position,
    Distance,
    Who,
    Velocity,
    Facing,
    Team,
    Crowd,
    Speed,
    Radius,
    /// A key of the other's blackboard.
    Key(String),
    Hidden,
    Agents,
    /// The value of the influence layer with this index.
    Layer(usize),
}

impl Subject {
    fn prefix(self) -> &'static str {
        if self == Self::Other { "other" } else { "spot" }
    }

    /// The field of this `name`, and its kind unless that follows from its uses.
    fn field(
        self,
        name: &str,
        context: Option<&BindContext<'_>>,
    ) -> Result<(Field, Option<ValueKind>)> {
        use ValueKind::{Agent, Number, Point};
        let (field, kind) = match (self, name) {
            (_, "position") => (Field::Position, Point),
            (_, "distance") => (Field::Distance, Number),
            (Self::Other, "who") => (Field::Who, Agent),
            (Self::Other, "velocity") => (Field::Velocity, Point),
            (Self::Other, "facing") => (Field::Facing, Point),
            (Self::Other, "team") => (Field::Team, Number),
            (Self::Other, "crowd") => (Field::Crowd, Number),
            (Self::Other, "speed") => (Field::Speed, Number),
            (Self::Other, "radius") => (Field::Radius, Number),
            (Self::Other, _) => return Ok((Field::Key(name.to_owned()), None)),
            (Self::Spot, "hidden") => (Field::Hidden, Number),
            (Self::Spot, "agents") => (Field::Agents, Number),
            (Self::Spot, _) => {
                let layer = context.map_or(Ok(0), |context| context.layer(name, false));
                let remedy = "a spot has `position`, `distance`, `hidden`, `agents` and each layer";
                (Field::Layer(layer.map_err(|error: Error| error.about(remedy))?), Number)
            }
        };
        Ok((field, Some(kind)))
    }
}

/// A leaf's scripts about its candidates.
#[derive(Default)]
pub(in crate::behaviour) struct BoundCandidate {
    filter: Option<Bytecode>,
    score: Option<Bytecode>,
    statements: Option<Bytecode>,
    /// Each with its hidden key.
    fields: Vec<(Field, Binding)>,
}

impl BoundCandidate {
    /// Compiles one of the scripts, unless its `text` is empty.
    pub(in crate::behaviour) fn add(
        &mut self,
        (subject, role): (Subject, ScriptRole),
        text: &str,
        keys: &mut KeyBinder<'_>,
        context: Option<&BindContext<'_>>,
    ) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let mut bind = |keys: &mut KeyBinder<'_>, name: &str| {
            let (field, kind) = subject.field(name, context)?;
            let key = keys.hidden_key(&format!("{}.{name}", subject.prefix()))?;
            kind.into_iter().try_for_each(|kind| keys.layout.require(key, kind, keys.origin))?;
            if self.fields.iter().all(|known| known.0 != field) {
                let own = &keys.layout.keys[key];
                self.fields.push((field, Binding::Column(own.column, own.kind(), NUMBER)));
            }
            Ok(key)
        };
        let code = Some(script::about(keys, (subject.prefix(), &mut bind), role, text)?);
        match role {
            ScriptRole::Filter => self.filter = code,
            ScriptRole::Score => self.score = code,
            ScriptRole::Statements => self.statements = code,
        }
        Ok(())
    }

    pub(in crate::behaviour) fn registers(&self) -> usize {
        let all = [&self.filter, &self.score, &self.statements].into_iter().flatten();
        all.map(Bytecode::registers).max().unwrap_or(0)
    }

    /// The keys of other agents that the scripts read, with their kinds.
    pub(in crate::behaviour) fn other_keys(
        &self,
    ) -> impl Iterator<Item = (String, Option<ValueKind>)> {
        self.fields.iter().filter_map(|(field, key)| match field {
            Field::Key(name) => Some((name.clone(), key.kind())),
            _ => None,
        })
    }

    pub(in crate::behaviour) fn counts_agents(&self) -> bool {
        self.has(&Field::Agents)
    }

    pub(super) fn asks_if_hidden(&self) -> bool {
        self.has(&Field::Hidden)
    }

    fn has(&self, field: &Field) -> bool {
        self.fields.iter().any(|own| own.0 == *field)
    }

    pub(super) fn has_scripts(&self) -> bool {
        self.filter.is_some() || self.score.is_some()
    }
}

/// The candidates of each agent of a block, nearest first.
pub(super) struct Candidates<C> {
    all: Vec<C>,
    /// Where those of each lane begin and end.
    ranges: [[usize; 2]; BLOCK],
}

impl<C: Copy> Candidates<C> {
    /// Has `append` add the candidates of each of the `agents`.
    pub(super) fn gather(agents: u64, mut append: impl FnMut(usize, &mut Vec<C>)) -> Self {
        let (mut all, mut ranges) = (Vec::new(), [[0; 2]; BLOCK]);
        for lane in set_bits(agents) {
            let first = all.len();
            append(lane, &mut all);
            ranges[lane] = [first, all.len()];
        }
        Self { all, ranges }
    }

    /// Runs the leaf's scripts for each candidate, and calls `keep` with the lane and the score of those that pass. `read` gives a
    /// field as a kind of value; a candidate that lacks it is left out.
    pub(super) fn judge(
        &self,
        context: &mut LeafContext<'_>,
        read: impl Fn(&LeafContext<'_>, usize, &C, (&Field, ValueKind)) -> Option<PackedValue>,
        mut keep: impl FnMut(usize, C, f32),
    ) {
        let (scripts, set) = (&context.leaf.candidate, context.env.instruction_set());
        let mut left = throng_systems::math::mask_where(&self.ranges, |[first, end]| first < end);
        let mut round = 0;
        while left != 0 {
            let mut kept = left;
            for lane in set_bits(left) {
                let [first, end] = self.ranges[lane];
                left ^= u64::from(first + round + 1 == end) << lane;
                for (field, key) in &scripts.fields {
                    match key.kind().and_then(|kind| {
                        read(context, lane, &self.all[first + round], (field, kind))
                    }) {
                        Some(value) => context.store(*key, lane, value),
                        None => kept &= !(1 << lane),
                    }
                }
            }
            let LeafContext { env, columns, draws, outbox, blackboard, registers, .. } = context;
            let mut ask =
                |lane: usize, ask| env.answer(ask, columns.ids[lane], &mut draws[lane], outbox);
            if let Some(filter) = &scripts.filter {
                kept = filter.test((set, kept), blackboard, registers, &mut ask);
            }
            let last = scripts.score.as_ref().or(scripts.statements.as_ref()).filter(|_| kept != 0);
            let scores = last
                .map_or(&[0.0; BLOCK], |code| code.run((set, kept), blackboard, registers, ask));
            set_bits(kept)
                .for_each(|lane| keep(lane, self.all[self.ranges[lane][0] + round], scores[lane]));
            round += 1;
        }
        // Saves leave hidden keys out, so they must hold nothing between two leaves.
        for &(_, key) in &scripts.fields {
            if let Binding::Column(column, kind, _) = key {
                context.blackboard[column..][..kind.width()].fill([kind.initial()[0]; BLOCK]);
            }
        }
    }

    /// Each lane's candidate with the highest score, and that score. Of equal ones it is the first.
    pub(super) fn best(
        &self,
        context: &mut LeafContext<'_>,
        read: impl Fn(&LeafContext<'_>, usize, &C, (&Field, ValueKind)) -> Option<PackedValue>,
    ) -> [Option<(C, f32)>; BLOCK] {
        let mut best = [None; BLOCK];
        self.judge(context, read, |lane, candidate, score| {
            if best[lane].is_none_or(|(_, highest)| score > highest) {
                best[lane] = Some((candidate, score));
            }
        });
        best
    }
}
