//! Type-checks the operations of a script and emits their bytecode.

use throng_io::unknown_name;
use throng_systems::decide::{
    Binary, Bytecode, Operand, TextOperation, UNSET, UNSET_NUMBER, Unary,
};

use crate::ValueKind::{Number, Point, Text};
use crate::behaviour::misreadings::Doubt;
use crate::behaviour::ports::{Binding, KeyBinder};
use crate::core::limits::{COORDINATE, NUMBER};
use crate::core::{PackedValue, pack_number, parse_number};
use crate::{Error, Result, ValueKind};

/// Each function and its number of arguments.
const FUNCTIONS: [(&str, usize); 14] = [
    ("min", 2),
    ("max", 2),
    ("clamp", 3),
    ("abs", 1),
    ("floor", 1),
    ("sqrt", 1),
    ("sin", 1),
    ("cos", 1),
    ("random", 0),
    ("point", 2),
    ("x", 1),
    ("y", 1),
    ("z", 1),
    ("distance", 2),
];

#[derive(Clone, Copy, Debug)]
enum Typing {
    Is(ValueKind),
    /// The text literal with this index among the layout's.
    Quoted(usize),
    /// The kind of the key with this index, which may be undecided.
    Like(usize),
}

/// The value of an expression.
#[derive(Clone, Copy, Debug)]
pub(in crate::behaviour) struct Term {
    /// The operand for each column of the value. Its last is repeated for those that its kind lacks.
    parts: [Operand; 3],
    typing: Typing,
}

impl Term {
    pub(in crate::behaviour) fn number(operand: Operand) -> Self {
        Self { parts: [operand; 3], typing: Typing::Is(Number) }
    }
}

/// Builds one script's bytecode, and records the kinds that the script needs its keys to have.
pub(in crate::behaviour) struct Emitter<'a, 'k> {
    pub(in crate::behaviour) keys: &'a mut KeyBinder<'k>,
    pub(in crate::behaviour) code: Bytecode,
}

impl<'a, 'k> Emitter<'a, 'k> {
    pub(in crate::behaviour) fn new(keys: &'a mut KeyBinder<'k>) -> Self {
        Self { keys, code: Bytecode::default() }
    }

    pub(in crate::behaviour) fn kind(&self, term: Term) -> Option<ValueKind> {
        match term.typing {
            Typing::Is(kind) => Some(kind),
            Typing::Quoted(_) => Some(Text),
            Typing::Like(key) => self.keys.layout.kind(key),
        }
    }

    pub(in crate::behaviour) fn literal(&mut self, raw: PackedValue, kind: ValueKind) -> Term {
        Term {
            parts: [0, 1, 2].map(|part| self.code.constant(raw[part.min(kind.width() - 1)])),
            typing: Typing::Is(kind),
        }
    }

    /// A text in quotes.
    pub(super) fn text(&mut self, text: &str) -> Result<Term> {
        let raw = self.keys.layout.literal("a text", text, Text)?;
        let typing = Typing::Quoted(self.keys.layout.texts.len() - 1);
        Ok(Term { typing, ..self.literal(raw, Text) })
    }

    /// A literal that takes the kind of a key.
    pub(in crate::behaviour) fn literal_for(&mut self, key: usize, text: &str) -> Result<Term> {
        let raw = self.keys.layout.literal_for(key, text)?;
        Ok(Term {
            typing: Typing::Like(key),
            ..self.literal(raw, self.keys.layout.keys[key].kind())
        })
    }

    /// The value that a key holds before it is written. A number can also be marked as `unset`.
    pub(in crate::behaviour) fn blank_for(&mut self, key: usize, unset: bool) -> Term {
        let kind = self.keys.layout.keys[key].kind();
        let raw = if unset && kind == Number { [UNSET_NUMBER; 3] } else { kind.initial() };
        Term { typing: Typing::Like(key), ..self.literal(raw, kind) }
    }

    /// Whether a term is set: a number that has not been unset, or anything else that is true.
    pub(in crate::behaviour) fn has_value(&mut self, term: Term) -> Term {
        if self.kind(term).is_some_and(|kind| kind != Number) {
            return Term::number(self.truth(term));
        }
        // Only a division tells the two zeros apart.
        let [one, unset] = [1.0, 1.0 / UNSET_NUMBER].map(|value| self.code.constant(value));
        let inverse = self.code.binary(Binary::Divide, one, term.parts[0]);
        Term::number(self.code.binary(Binary::Less, unset, inverse))
    }

    pub(in crate::behaviour) fn key(&self, key: usize) -> Term {
        let known = &self.keys.layout.keys[key];
        Term {
            parts: [0, 1, 2].map(|part| {
                Operand::Blackboard((known.column + part.min(known.kind().width() - 1)) as u32)
            }),
            typing: Typing::Like(key),
        }
    }

    /// Bytecode that returns the number that a port is bound to.
    pub(in crate::behaviour) fn of_port(mut self, port: Binding) -> Bytecode {
        let value = match port {
            Binding::Column(column, ..) => Operand::Blackboard(column as u32),
            Binding::Literal([number, ..], _) => self.code.constant(number),
            Binding::Absent | Binding::Index(_) => self.code.constant(0.0),
        };
        self.code.with_result(value)
    }

    fn expect(&mut self, term: Term, kind: ValueKind) -> Result<[Operand; 3]> {
        match (term.typing, self.kind(term)) {
            (Typing::Like(key), _) => self.keys.layout.require(key, kind, self.keys.origin)?,
            (_, Some(other)) if other != kind => {
                return Err(Error::format(format!(
                    "{} stands where {} is needed",
                    other.with_article(),
                    kind.with_article()
                )));
            }
            _ => {}
        }
        Ok(term.parts)
    }

    pub(in crate::behaviour) fn number(&mut self, term: Term) -> Result<Operand> {
        self.expect(term, Number).map(|parts| parts[0])
    }

    /// Unifies the kinds of two terms, and returns the shared kind. An undecided kind counts as a
    /// number.
    fn unify(&mut self, a: Term, b: Term) -> Result<ValueKind> {
        match (self.kind(a), self.kind(b), a.typing, b.typing) {
            (_, Some(kind), Typing::Like(_), Typing::Is(_) | Typing::Quoted(_))
            | (None, Some(kind), ..) => self.expect(a, kind).map(|_| kind),
            (Some(kind), ..) => self.expect(b, kind).map(|_| kind),
            (None, None, a, b) => {
                if let (Typing::Like(a), Typing::Like(b)) = (a, b) {
                    self.keys.layout.unify(a, b);
                }
                Ok(Number)
            }
        }
    }

    /// Unifies the kinds of two keys.
    pub(in crate::behaviour) fn unify_keys(&mut self, a: usize, b: usize) -> Result<()> {
        self.unify(self.key(a), self.key(b)).map(drop)
    }

    /// Builds a value of the same kind as `model`, by calling `part` for each of its columns.
    fn by_parts(
        &mut self,
        model: Term,
        mut part: impl FnMut(&mut Bytecode, usize) -> Operand,
    ) -> Term {
        let (mut parts, width) =
            ([part(&mut self.code, 0); 3], self.kind(model).map_or(1, ValueKind::width));
        for index in 1..3 {
            parts[index] =
                if index < width { part(&mut self.code, index) } else { parts[index - 1] };
        }
        Term { parts, ..model }
    }

    /// A term's truth value. It is true for a number other than 0, a point or an agent that is set,
    /// and a text that is not empty.
    pub(super) fn truth(&mut self, term: Term) -> Operand {
        if self.kind(term) != Some(Point) {
            return term.parts[0];
        }
        let sum = self.code.binary(Binary::Add, term.parts[0], term.parts[1]);
        is_set(&mut self.code, sum)
    }

    fn not(&mut self, operand: Operand) -> Operand {
        let zero = self.code.constant(0.0);
        self.code.binary(Binary::Equal, operand, zero)
    }

    pub(super) fn prefix(&mut self, operator: &str, term: Term) -> Result<Term> {
        if operator == "!" {
            let truth = self.truth(term);
            return Ok(Term::number(self.not(truth)));
        }
        let minus_one = self.literal(pack_number(-1.0), Number);
        self.infix(if operator == "~" { "^" } else { "*" }, term, minus_one)
    }

    pub(in crate::behaviour) fn infix(&mut self, operator: &str, a: Term, b: Term) -> Result<Term> {
        let (a, b) = match (self.kind(a), self.kind(b)) {
            _ if !super::COMPARISONS.contains(&operator) => (a, b),
            (_, Some(Number)) => (self.beside_number(a)?, b),
            (Some(Number), _) => (a, self.beside_number(b)?),
            _ => (a, b),
        };
        let (operation, a, b) = match operator {
            ".." => {
                let (a, b) = (self.spelt(a), self.spelt(b));
                return self.on_texts(TextOperation::Join, a, b);
            }
            "+" if self.unify(a, b)? == Text => return self.on_texts(TextOperation::Join, a, b),
            "<" | ">" | "<=" | ">=" if self.kind(a).or(self.kind(b)) == Some(Text) => {
                let (order, zero) =
                    (self.on_texts(TextOperation::Compare, a, b)?, self.code.constant(0.0));
                return self.infix(operator, Term::number(order.parts[0]), Term::number(zero));
            }
            "+" | "-" | "*" | "/" => return self.arithmetic(operator, a, b),
            "==" | "!=" => {
                let is_same = self.equality(a, b)?;
                return Ok(Term::number(if operator == "==" {
                    is_same
                } else {
                    self.not(is_same)
                }));
            }
            "&&" => (Binary::And, Term::number(self.truth(a)), Term::number(self.truth(b))),
            "||" => (Binary::Or, Term::number(self.truth(a)), Term::number(self.truth(b))),
            "<" => (Binary::Less, a, b),
            ">" => (Binary::Less, b, a),
            "<=" => (Binary::LessOrEqual, a, b),
            ">=" => (Binary::LessOrEqual, b, a),
            "%" => (Binary::Remainder, a, b),
            "&" => (Binary::BitAnd, a, b),
            "|" => (Binary::BitOr, a, b),
            _ => (Binary::BitXor, a, b),
        };
        let (a, b) = (self.number(a)?, self.number(b)?);
        Ok(Term::number(self.code.binary(operation, a, b)))
    }

    /// What a term counts as when it is compared with a number: a text as the number that it spells.
    fn beside_number(&mut self, term: Term) -> Result<Term> {
        let layout = &mut *self.keys.layout;
        match term.typing {
            Typing::Quoted(text) if parse_number(&layout.texts[text]).is_none() => return Ok(term),
            Typing::Like(key) if layout.kind(key).is_none() => {
                // It may yet turn out to be a text.
                layout.hint(key, Number);
                return Ok(Term::number(term.parts[0]));
            }
            Typing::Like(key) => {
                layout.evidence.doubts.push((key, Doubt::Parsed, self.keys.origin.clone()))
            }
            _ => {}
        }
        if self.kind(term) == Some(Text) { self.parsed(term) } else { Ok(term) }
    }

    /// The number that a text spells, or NaN.
    pub(in crate::behaviour) fn parsed(&mut self, text: Term) -> Result<Term> {
        self.on_texts(TextOperation::Parse, text, text).map(|own| Term::number(own.parts[0]))
    }

    pub(in crate::behaviour) fn on_texts(
        &mut self,
        operation: TextOperation,
        a: Term,
        b: Term,
    ) -> Result<Term> {
        let ([a, b, _], [c, d, _]) = (self.expect(a, Text)?, self.expect(b, Text)?);
        let [low, high] = self.code.text(operation, [a, b], [c, d]);
        Ok(Term { parts: [low, high, high], typing: Typing::Is(Text) })
    }

    /// A number as a text. Any other term stays as it is.
    fn spelt(&mut self, term: Term) -> Term {
        if self.kind(term).is_some_and(|kind| kind != Number) {
            return term;
        }
        // This leaves the kind of a key undecided, since it may yet turn out to be a text.
        let number = [self.code.unary(Unary::Clamp(NUMBER.max()), term.parts[0]); 2];
        let [low, high] = self.code.text(TextOperation::Spell, number, number);
        Term { parts: [low, high, high], typing: Typing::Is(Text) }
    }

    fn equality(&mut self, a: Term, b: Term) -> Result<Operand> {
        let kind = self.unify(a, b)?;
        if kind == Number {
            return Ok(self.code.binary(Binary::NearlyEqual, a.parts[0], b.parts[0]));
        }
        let [first, second] =
            [0, 1].map(|part| self.code.binary(Binary::Equal, a.parts[part], b.parts[part]));
        let is_same = self.code.binary(Binary::And, first, second);
        if kind != Point {
            return Ok(is_same);
        }
        let rise = self.code.binary(Binary::Subtract, a.parts[2], b.parts[2]);
        let rise = or_zero(&mut self.code, rise);
        let is_level = self.not(rise);
        Ok(self.code.binary(Binary::And, is_same, is_level))
    }

    /// Points can be added and subtracted, and multiplied and divided by a number on their right.
    fn arithmetic(&mut self, operator: &str, a: Term, b: Term) -> Result<Term> {
        let operation = match operator {
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "*" => Binary::Multiply,
            _ => Binary::Divide,
        };
        if matches!(operator, "+" | "-") {
            self.unify(a, b)?;
        } else {
            self.number(b)?;
        }
        if self.kind(a).is_some_and(|kind| kind != Point) {
            self.number(a)?;
        }
        Ok(self.by_parts(a, |code, part| {
            let (own, other) = (a.parts[part], b.parts[part]);
            let plain = code.binary(operation, own, other);
            if part < 2 || matches!(operator, "*" | "/") {
                return plain;
            }
            // An offset without a height leaves a point's height as it is.
            let (has_own, has_other) = (is_set(code, own), is_set(code, other));
            let result = code.select(has_other, plain, own);
            if operator == "+" { code.select(has_own, result, other) } else { result }
        }))
    }

    pub(in crate::behaviour) fn select(&mut self, test: Term, yes: Term, no: Term) -> Result<Term> {
        self.unify(yes, no)?;
        let test = self.truth(test);
        Ok(self.by_parts(yes, |code, part| code.select(test, yes.parts[part], no.parts[part])))
    }

    pub(in crate::behaviour) fn assign(&mut self, key: usize, value: Term) -> Result<()> {
        let kind = self.unify(self.key(key), value)?;
        if let (Typing::Quoted(text), layout) = (value.typing, &mut *self.keys.layout) {
            layout.evidence.literals.push((key, layout.texts[text].clone()));
        }
        let value = self.by_parts(value, |code, part| match (kind, value.parts[part]) {
            (Number, computed @ Operand::Register(_)) => {
                code.unary(Unary::Clamp(NUMBER.max()), computed)
            }
            (Point, any) => code.unary(Unary::ClampCoordinate(COORDINATE.max()), any),
            (_, plain) => plain,
        });
        let column = self.keys.layout.keys[key].column;
        (0..kind.width()).for_each(|part| self.code.store(column + part, value.parts[part]));
        Ok(())
    }

    pub(super) fn call(&mut self, name: &str, arguments: &[Term]) -> Result<Term> {
        let unknown =
            || Error::format(unknown_name("function", name, FUNCTIONS.map(|function| function.0)));
        let (_, count) =
            FUNCTIONS.into_iter().find(|function| function.0 == name).ok_or_else(unknown)?;
        if arguments.len() != count && (name, arguments.len()) != ("point", 3) {
            return Err(Error::format(format!(
                "`{name}` takes {count} arguments, but has {}",
                arguments.len()
            )));
        }
        let kind = if matches!(name, "x" | "y" | "z" | "distance") { Point } else { Number };
        let given: Vec<_> =
            arguments.iter().map(|&term| self.expect(term, kind)).collect::<Result<_>>()?;
        let (code, number) = (&mut self.code, |index: usize| given[index][0]);
        Ok(Term::number(match name {
            "min" => code.binary(Binary::Min, number(0), number(1)),
            "max" => code.binary(Binary::Max, number(0), number(1)),
            "clamp" => {
                let raised = code.binary(Binary::Max, number(0), number(1));
                code.binary(Binary::Min, raised, number(2))
            }
            "abs" => code.unary(Unary::Abs, number(0)),
            "floor" => code.unary(Unary::Floor, number(0)),
            "sqrt" => code.unary(Unary::Sqrt, number(0)),
            "sin" => code.unary(Unary::Sin, number(0)),
            "cos" => code.unary(Unary::Cos, number(0)),
            "random" => code.random(),
            "point" => {
                let height = given.get(2).map_or_else(|| code.constant(UNSET), |own| own[0]);
                return Ok(Term {
                    parts: [number(0), number(1), height],
                    typing: Typing::Is(Point),
                });
            }
            // The copy puts the value in a register, so that an assignment clamps it.
            "x" | "y" => code.unary(Unary::Copy, given[0][usize::from(name == "y")]),
            "z" => or_zero(code, given[0][2]),
            _ => {
                let [across, along, up] = [0, 1, 2].map(|axis| {
                    let offset = code.binary(Binary::Subtract, given[0][axis], given[1][axis]);
                    let offset = if axis == 2 { or_zero(code, offset) } else { offset };
                    code.binary(Binary::Multiply, offset, offset)
                });
                let sum = code.binary(Binary::Add, across, along);
                let sum = code.binary(Binary::Add, sum, up);
                code.unary(Unary::Sqrt, sum)
            }
        }))
    }
}

/// Whether a coordinate is finite.
fn is_set(code: &mut Bytecode, coordinate: Operand) -> Operand {
    let (size, most) = (code.unary(Unary::Abs, coordinate), code.constant(f32::MAX));
    code.binary(Binary::Less, size, most)
}

/// A height, or 0 if it is not set.
fn or_zero(code: &mut Bytecode, height: Operand) -> Operand {
    let (test, zero) = (is_set(code, height), code.constant(0.0));
    code.select(test, height, zero)
}
