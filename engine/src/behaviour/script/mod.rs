//! Parses BehaviorTree.CPP's scripts and compiles them to bytecode in one pass.

mod emit;
mod tokens;

use throng_io::excerpt;
use throng_systems::decide::{Bytecode, Unary};
use tokens::{Token, tokens};

use super::ports::KeyBinder;
use crate::core::limits::NUMBER;
use crate::core::pack_number;
use crate::{Error, Result, ValueKind};

pub(super) use emit::{Emitter, Term};

const MAX_DEPTH: usize = 64;
/// Bounds a script's memory: each token can take a register and a constant of 256 bytes.
const MAX_TOKENS: usize = 4096;

/// The binary operators, from the lowest precedence to the highest.
const BINARY_OPERATORS: [&[&str]; 8] =
    [&["||"], &["&&"], COMPARISONS, &["|", "^"], &["&"], &[".."], &["+", "-"], &["*", "/", "%"]];
const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">="];
const ASSIGNMENTS: &[&str] = &[":=", "=", "+=", "-=", "*=", "/="];

/// Compiles statements that are separated by `;`.
pub(super) fn statements(keys: &mut KeyBinder<'_>, script: &str) -> Result<Bytecode> {
    Parser::new(keys, script)?.statements()
}

/// Compiles one expression to bytecode that returns its truth value.
pub(super) fn condition(keys: &mut KeyBinder<'_>, script: &str) -> Result<Bytecode> {
    Parser::new(keys, script)?.condition()
}

/// The same, but statements may come before the expression.
pub(super) fn statements_and_condition(keys: &mut KeyBinder<'_>, script: &str) -> Result<Bytecode> {
    let mut parser = Parser::new(keys, script)?;
    while parser.is_before_last_part() {
        parser.statement()?;
        parser.end_of_part()?;
    }
    parser.condition()
}

/// Compiles numeric expressions that are separated by `;`, each to its own bytecode.
pub(super) fn numbers(keys: &mut KeyBinder<'_>, script: &str) -> Result<Vec<Bytecode>> {
    let (mut parser, mut codes) = (Parser::new(keys, script)?, Vec::new());
    while parser.has_more() {
        codes.push(parser.number()?);
    }
    Ok(codes)
}

/// What a script about a candidate is for.
#[derive(Clone, Copy, Debug)]
pub(super) enum ScriptRole {
    Filter,
    Score,
    Statements,
}

/// What a script calls its candidate, and a function that gives the key for the name of a field.
type Fields<'a> = (&'a str, &'a mut dyn FnMut(&mut KeyBinder<'_>, &str) -> Result<usize>);

/// Compiles a script that can name the `fields` of a candidate.
pub(super) fn about<'a>(
    keys: &'a mut KeyBinder<'_>,
    fields: Fields<'a>,
    role: ScriptRole,
    script: &'a str,
) -> Result<Bytecode> {
    let mut parser = Parser { fields: Some(fields), ..Parser::new(keys, script)? };
    match role {
        ScriptRole::Filter => parser.condition(),
        ScriptRole::Statements => parser.statements(),
        ScriptRole::Score => {
            let code = parser.number()?;
            if parser.has_more() { Err(parser.expected("the end of the score")) } else { Ok(code) }
        }
    }
}

struct Parser<'a, 'k> {
    fields: Option<Fields<'a>>,
    tokens: Vec<(Token<'a>, &'a str)>,
    next: usize,
    depth: usize,
    out: Emitter<'a, 'k>,
}

impl<'a, 'k> Parser<'a, 'k> {
    fn new(keys: &'a mut KeyBinder<'k>, script: &'a str) -> Result<Self> {
        let tokens = tokens(script)?;
        if tokens.len() > MAX_TOKENS {
            return Err(Error::format(format!(
                "a script may have at most {MAX_TOKENS} words and signs"
            )));
        }
        Ok(Self { fields: None, tokens, next: 0, depth: 0, out: Emitter::new(keys) })
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn has_more(&mut self) -> bool {
        while self.take(&[";"]).is_some() {}
        self.peek() != Token::End
    }

    /// Whether at least two statements are left.
    fn is_before_last_part(&mut self) -> bool {
        let is_parting =
            |(token, _): &(Token<'_>, &str)| matches!(token, Token::Operator(";") | Token::End);
        self.has_more()
            && self.tokens[self.next..]
                .iter()
                .skip_while(|own| !is_parting(own))
                .any(|own| !is_parting(own))
    }

    fn take(&mut self, operators: &[&str]) -> Option<&'static str> {
        let Token::Operator(operator) = self.peek() else { return None };
        operators.contains(&operator).then(|| {
            self.next += 1;
            operator
        })
    }

    fn expect(&mut self, operator: &str) -> Result<()> {
        self.take(&[operator]).map(drop).ok_or_else(|| self.expected(&format!("`{operator}`")))
    }

    fn expected(&self, wanted: &str) -> Error {
        let remedy =
            if self.peek() == Token::Operator("=") { "; to compare, write `==`" } else { "" };
        Error::format(match self.tokens[self.next].1 {
            "" => format!("the script ends where {wanted} is expected"),
            rest => format!("expected {wanted} before `{}`{remedy}", excerpt(rest)),
        })
    }

    fn end_of_part(&mut self) -> Result<()> {
        if self.peek() == Token::End { Ok(()) } else { self.expect(";") }
    }

    fn statements(mut self) -> Result<Bytecode> {
        while self.has_more() {
            self.statement()?;
            self.end_of_part()?;
        }
        Ok(self.out.code)
    }

    /// One numeric expression, as bytecode of its own.
    fn number(&mut self) -> Result<Bytecode> {
        let value = self.expression()?;
        self.end_of_part()?;
        let number = self.out.number(value)?;
        let bounded = self.out.code.unary(Unary::Clamp(NUMBER.max()), number);
        Ok(std::mem::take(&mut self.out.code).with_result(bounded))
    }

    /// The key for a `field` of a candidate that is called `subject`.
    fn field(&mut self, subject: &str, field: &str) -> Result<usize> {
        match &mut self.fields {
            Some((known, bind)) if *known == subject => bind(self.out.keys, field),
            Some((known, _)) => Err(Error::format(format!(
                "this node calls its candidate `{known}`, not `{}`",
                excerpt(subject)
            ))),
            None => Err(Error::format(format!(
                "`{}.` can stand only in PickTarget, CountAgents, ReadAgent and PickSpot",
                excerpt(subject)
            ))),
        }
    }

    fn condition(mut self) -> Result<Bytecode> {
        let value = self.expression()?;
        self.end_of_part()?;
        if self.has_more() {
            return Err(self.expected("the end of the condition"));
        }
        let truth = self.out.truth(value);
        Ok(self.out.code.with_result(truth))
    }

    /// Returns the value of an expression, or of the key that is assigned to.
    fn statement(&mut self) -> Result<Term> {
        let (Token::Name(name), Some(&(Token::Operator(operator), _))) =
            (self.peek(), self.tokens.get(self.next + 1))
        else {
            return self.expression();
        };
        if !ASSIGNMENTS.contains(&operator) {
            return self.expression();
        }
        if name.contains('.') {
            return Err(Error::format(format!(
                "`{}` can only be read; send a message to change it",
                excerpt(name)
            )));
        }
        self.next += 2;
        // Only `:=` counts as writing a key. The other assignments need the key to get its first
        // value elsewhere.
        let is_plain = matches!(operator, ":=" | "=");
        let (key, value) =
            (self.out.keys.key(name, operator == ":=")?, self.nested(Self::statement)?);
        let value = if is_plain {
            value
        } else {
            self.out.infix(&operator[..1], self.out.key(key), value)?
        };
        self.out.assign(key, value).map(|()| self.out.key(key))
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Term>) -> Result<Term> {
        if self.depth == MAX_DEPTH {
            return Err(Error::format(format!("the script is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let term = read(self);
        self.depth -= 1;
        term
    }

    fn expression(&mut self) -> Result<Term> {
        self.nested(|parser| {
            let test = parser.operations(0)?;
            if parser.take(&["?"]).is_none() {
                return Ok(test);
            }
            let yes = parser.expression()?;
            parser.expect(":")?;
            let no = parser.expression()?;
            parser.out.select(test, yes, no)
        })
    }

    /// Parses values joined by operators of this precedence `level` or higher. `a < b < c` means `a
    /// < b && b < c`.
    fn operations(&mut self, level: usize) -> Result<Term> {
        let Some(&operators) = BINARY_OPERATORS.get(level) else { return self.value() };
        let (mut left, mut compared) = (self.operations(level + 1)?, None);
        while let Some(operator) = self.take(operators) {
            let right = self.operations(level + 1)?;
            let joined = self.out.infix(operator, compared.unwrap_or(left), right)?;
            left = if compared.is_some() { self.out.infix("&&", left, joined)? } else { joined };
            compared = (operators == COMPARISONS).then_some(right);
        }
        Ok(left)
    }

    fn value(&mut self) -> Result<Term> {
        if let Some(operator) = self.take(&["-", "!", "~", "+"]) {
            let term = self.nested(Self::value)?;
            return if operator == "+" { Ok(term) } else { self.out.prefix(operator, term) };
        }
        let token = self.peek();
        if token == Token::End || matches!(token, Token::Operator(operator) if operator != "(") {
            return Err(self.expected("a value"));
        }
        self.next += 1;
        match token {
            Token::Number(number) => Ok(self.out.literal(pack_number(number), ValueKind::Number)),
            Token::Text(text) => self.out.text(text),
            Token::Name(name) if self.take(&["("]).is_some() => {
                let mut arguments = Vec::new();
                while self.take(&[")"]).is_none() {
                    if !arguments.is_empty() {
                        self.take(&[","]).ok_or_else(|| self.expected("`,` or `)`"))?;
                    }
                    arguments.push(self.expression()?);
                }
                self.out.call(name, &arguments)
            }
            Token::Name(name) => match name.split_once('.') {
                Some((subject, field)) => self.field(subject, field),
                None => self.out.keys.key(name, false),
            }
            .map(|key| self.out.key(key)),
            Token::Operator(_) | Token::End => {
                let inner = self.expression()?;
                self.expect(")").map(|()| inner)
            }
        }
    }
}
