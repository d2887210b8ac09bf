//! Rule systems, and the nodes that use their working memory.

use throng_io::excerpt;
use throng_systems::decide::{
    ConflictResolution, MAX_ARGUMENTS, MAX_FACTS, MAX_PATTERNS, NodeKind, Pattern, Rule, RuleSet,
    Term,
};

use super::{IF, Part, items, port, text, whole};
use crate::behaviour::blackboard::HIDDEN;
use crate::behaviour::compile::{Compiler, Cursor};
use crate::behaviour::ports::{KeyBinder, Port, braced};
use crate::behaviour::script;
use crate::behaviour::script::Emitter;
use crate::behaviour::xml::Element;
use crate::core::parse_choice;
use crate::{Error, Result};

const MEMORY: Port<'_> = port("memory", "The facts that an agent has room for").with_default("16");
const BUDGET: Port<'_> =
    port("budget", "The work of one tick: 1 for each fact that is tried, 10 for each firing")
        .with_default("5000");
const RESOLVE: Port<'_> = port("resolve", "order, recency or specificity").with_default("order");
const FACTS: Port<'_> = port("facts", "Such as: saw({who}, 3), alert");
const WHEN: Port<'_> = port("when", "Patterns, such as: saw(?who, _), !friend(?who)").optional();
const PRIORITY: Port<'_> =
    port("priority", "A whole number; the higher fires first").with_default("0");
const RETRACTS: Port<'_> = port("retract", "Patterns of facts to remove").optional();
const EFFECT: Port<'_> = port("effect", "Statements that run after that").optional();
const ASSERTS: Port<'_> = port("assert", "Facts to add after that").optional();

static RULE: Part = Part::new(
    "Rule",
    "Fires once each time that facts come to match it",
    &[WHEN, IF, PRIORITY, RETRACTS, EFFECT, ASSERTS],
)
.with_nodes();
pub(super) static RULES: Part = Part {
    holds: &[&RULE],
    add: Some(rules),
    ..Part::new("RuleSystem", "Fires its rules until none is left", &[RESOLVE, MEMORY, BUDGET])
};
pub(super) static ASSERT: Part = Part {
    add: Some(|compiler, element, at| add_fact_node(compiler, element, at, FactOperation::Assert)),
    ..Part::new("AssertFacts", "Adds facts to the working memory", &[FACTS])
};
pub(super) static RETRACT: Part = Part {
    add: Some(|compiler, element, at| add_fact_node(compiler, element, at, FactOperation::Retract)),
    ..Part::new("RetractFacts", "Removes facts from the working memory", &[FACTS])
};
pub(super) static MATCH: Part = Part {
    add: Some(|compiler, element, at| add_fact_node(compiler, element, at, FactOperation::Match)),
    ..Part::new("MatchFacts", "Succeeds if the working memory has such facts", &[FACTS])
};

#[derive(Clone, Copy, PartialEq)]
enum FactOperation {
    Assert,
    Retract,
    Match,
}

fn add_fact_node(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    operation: FactOperation,
) -> Result<()> {
    let (patterns, capacity) = (
        patterns(compiler, element, at, FACTS, operation)?,
        whole(element, MEMORY, 1..=MAX_FACTS as i64)?,
    );
    let parts = &mut compiler.program.tree.tables;
    let number = parts.patterns.len() as u32;
    parts.patterns.push(patterns);
    parts.fact_capacity = parts.fact_capacity.max(capacity as usize);
    let kind = match operation {
        FactOperation::Assert => NodeKind::Assert(number),
        FactOperation::Retract => NodeKind::Retract(number),
        FactOperation::Match => NodeKind::Match(number),
    };
    compiler.node(element, at, kind).map(drop)
}

fn rules(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    compiler.require_part(element, at, &RULE)?;
    let (resolution, capacity, budget) = compiler.read(element, at, |_, _| {
        let choices = [
            ("order", ConflictResolution::Order),
            ("recency", ConflictResolution::Recency),
            ("specificity", ConflictResolution::Specificity),
        ];
        Ok((
            parse_choice("value for `resolve`", text(element, RESOLVE), &choices)?,
            whole(element, MEMORY, 1..=MAX_FACTS as i64)?,
            whole(element, BUDGET, 1..=1_000_000)?,
        ))
    })?;
    let rule = |part: &Element| {
        compiler.read(part, at, |_, _| check_variables(part))?;
        Ok(Rule {
            priority: compiler
                .read(part, at, |_, _| whole(part, PRIORITY, -1_000_000..=1_000_000))?
                as i32,
            when: patterns(compiler, part, at, WHEN, FactOperation::Match)?,
            test: compiler.code(part, at, text(part, IF), script::condition)?,
            retracts: patterns(compiler, part, at, RETRACTS, FactOperation::Retract)?,
            effect: compiler.code(part, at, text(part, EFFECT), script::statements)?,
            asserts: patterns(compiler, part, at, ASSERTS, FactOperation::Assert)?,
        })
    };
    let rules = element.children.iter().map(rule).collect::<Result<_>>()?;
    let parts = &mut compiler.program.tree.tables;
    parts.rule_sets.push(RuleSet { rules, resolution, budget: budget as u32 });
    parts.fact_capacity = parts.fact_capacity.max(capacity as usize);
    let kind = NodeKind::Rules(parts.rule_sets.len() as u32 - 1);
    let below = compiler.node(element, at, kind)?;
    element.children.iter().try_for_each(|rule| compiler.add_sequence(rule, below))
}

/// Reads a list such as `saw(?who, _), !friend(?who), alert`.
fn patterns(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    port: Port<'_>,
    operation: FactOperation,
) -> Result<Vec<Pattern>> {
    let mut relations = std::mem::take(&mut compiler.program.relations);
    let patterns = compiler.read(element, at, |keys, _| {
        let mut depth = 0;
        let parts = text(element, port).split(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        });
        let read = |item| {
            pattern(keys, &mut relations, item, operation)
                .map_err(|error| error.about(format_args!("`{}`", excerpt(item))))
        };
        let mut patterns: Vec<_> = parts
            .map(str::trim)
            .filter(|item| !item.is_empty())
            .map(read)
            .collect::<Result<_>>()?;
        patterns.sort_by_key(|pattern| pattern.is_negated);
        if operation == FactOperation::Match
            && (patterns.len() > 4 * MAX_PATTERNS
                || patterns.get(MAX_PATTERNS).is_some_and(|pattern| !pattern.is_negated))
        {
            return Err(Error::format(format!(
                "`{}` may have {} patterns, and {MAX_PATTERNS} without `!`",
                port.name,
                4 * MAX_PATTERNS
            )));
        }
        Ok(patterns)
    });
    compiler.program.relations = relations;
    patterns
}

fn pattern(
    keys: &mut KeyBinder<'_>,
    relations: &mut Vec<(String, Vec<usize>)>,
    item: &str,
    operation: FactOperation,
) -> Result<Pattern> {
    let (rest, is_negated) = item.strip_prefix('!').map_or((item, false), |rest| (rest, true));
    let (name, list) =
        rest.strip_suffix(')').and_then(|open| open.split_once('(')).unwrap_or((rest, ""));
    let (name, arguments): (_, Vec<_>) = (name.trim(), items(list).collect());
    if name.is_empty()
        || !name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        || list.contains(['(', ')'])
        || list.contains(',') && list.split(',').count() != arguments.len()
        || arguments.len() > MAX_ARGUMENTS
    {
        return Err(Error::format(format!(
            "a fact is a name and up to {MAX_ARGUMENTS} arguments, as in `saw(?who, 3)`"
        )));
    }
    if operation != FactOperation::Match && is_negated
        || operation == FactOperation::Assert && arguments.contains(&"_")
    {
        return Err(Error::format(
            "only a pattern that is matched can have `!`, and a fact that is asserted cannot have `_`",
        ));
    }
    if relations.iter().all(|known| known.0 != name) {
        let add_kind_key =
            |index| keys.key(&format!("@{HIDDEN}argument {} of {name}", index + 1), true);
        relations.push((
            name.to_owned(),
            (0..arguments.len()).map(add_kind_key).collect::<Result<_>>()?,
        ));
    }
    let relation = relations.iter().position(|known| known.0 == name).unwrap_or_default();
    let kind_keys = &relations[relation].1;
    if kind_keys.len() != arguments.len() {
        return Err(Error::format(format!("`{name}` has {} arguments elsewhere", kind_keys.len())));
    }
    let term = |(&text, &kind_key): (&&str, &usize)| {
        let variable = text.strip_prefix('?');
        let Some(name) = variable.or(braced("", text)) else {
            return if text == "_" {
                Ok(Term::Any)
            } else if !is_literal(text) {
                Err(Error::format(format!(
                    "`{}` is not a literal, a {{key}} or a ?variable; work it out in `effect`, or put a text in quotes",
                    excerpt(text)
                )))
            } else {
                keys.layout.literal_for(kind_key, text.trim_matches('\'')).map(Term::Constant)
            };
        };
        let binds = variable.is_some() && operation == FactOperation::Match;
        let key = keys.key(name, binds)?;
        Emitter::new(keys).unify_keys(kind_key, key)?;
        let (column, width) = (keys.layout.keys[key].column, keys.layout.keys[key].kind().width());
        Ok(if binds { Term::Variable(column, width) } else { Term::Key(column, width) })
    };
    Ok(Pattern {
        relation: relation as u32,
        terms: arguments.iter().zip(kind_keys).map(term).collect::<Result<_>>()?,
        is_negated,
    })
}

/// Whether `text` is a word, a quoted text, a number or a point.
fn is_literal(text: &str) -> bool {
    text.starts_with('\'') && text.ends_with('\'')
        || text.chars().all(|letter| letter.is_alphanumeric() || "_ ".contains(letter))
        || text.split(';').all(|part| part.trim().parse::<f32>().is_ok())
}

/// Refuses a `?variable` that a rule uses in `assert` or `retract` but does not bind in `when`.
fn check_variables(rule: &Element) -> Result<()> {
    let variables = |port| {
        text(rule, port).split(['(', ')', ',']).map(str::trim).filter(|word| word.starts_with('?'))
    };
    let unbound = variables(RETRACTS)
        .chain(variables(ASSERTS))
        .find(|&word| variables(WHEN).all(|bound| bound != word));
    unbound.map_or(Ok(()), |word| {
        Err(Error::format(format!(
            "`when` has no `{}`; write `_` for anything, or a {{key}}",
            excerpt(word)
        )))
    })
}
