//! Task networks and goal-oriented planners.

use throng_io::{excerpt, unknown_name};
use throng_systems::decide::{
    Domain, Goap, GoapAction, GoapGoal, Htn, Literals, Method, NodeKind, PlanStep, Planner, Task,
};

use super::{IF, Part, items, port, text, whole};
use crate::behaviour::compile::{Compiler, Cursor};
use crate::behaviour::ports::Port;
use crate::behaviour::script;
use crate::behaviour::xml::Element;
use crate::{Error, Result};

const STEPS: Port<'_> = port("max_steps", "The longest plan").with_default("16");
const HTN_BUDGET: Port<'_> =
    port("budget", "The tasks and methods that one plan may try").with_default("1000");
const GOAP_BUDGET: Port<'_> =
    port("budget", "The work that one search may take; some 10 ns each").with_default("20000");
const EFFECT: Port<'_> =
    port("effect", "Statements that run when it succeeds, and are tried while planning").optional();
const DO: Port<'_> = port("do", "The names of tasks and compounds, parted by commas").optional();
const IS: Port<'_> = port("is", "The condition that it stands for");
const NEEDS: Port<'_> = port("needs", "Facts that must hold, such as: armed, !hurt");
const MAKES: Port<'_> = port("makes", "Facts that hold after it");
const COST: Port<'_> = port("cost", "An expression").with_default("1");
const PRIORITY: Port<'_> =
    port("priority", "An expression; with 0 or less the goal is not pursued").with_default("1");

static TASK: Part = Part::new(
    "Task",
    "A step of a plan, which its nodes carry out. It needs a name",
    &[IF, EFFECT],
)
.with_nodes();
static METHOD: Part = Part::new("Method", "One way to do a compound's job", &[IF, DO]);
static COMPOUND: Part = Part {
    holds: &[&METHOD],
    ..Part::new("Compound", "A job, whose methods are tried in order. It needs a name", &[])
};
pub(super) static HTN: Part = Part {
    holds: &[&COMPOUND, &TASK],
    add: Some(htn),
    ..Part::new(
        "HtnPlanner",
        "Plans for its first compound, and runs the plan",
        &[STEPS, HTN_BUDGET],
    )
};
static FACT: Part = Part::new("Fact", "Gives a condition a name, for goals and operators", &[IS]);
static GOAL: Part =
    Part::new("Goal", "Facts that the planner tries to make true", &[NEEDS, PRIORITY]);
static OPERATOR: Part = Part::new(
    "Operator",
    "An action of a plan, with the facts that it needs and makes",
    &[NEEDS.optional(), MAKES, COST, IF],
)
.with_nodes();
pub(super) static GOAP: Part = Part {
    holds: &[&FACT, &GOAL, &OPERATOR],
    add: Some(goap),
    ..Part::new(
        "GoapPlanner",
        "Finds the cheapest operators that meet its most pressing goal",
        &[STEPS, GOAP_BUDGET],
    )
};

/// Adds the planner's node, with each `action` as a child.
fn finish(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    action: &Part,
    budget: Port<'_>,
    steps: Vec<PlanStep>,
    domain: Domain,
) -> Result<()> {
    let (most_steps, budget) = compiler.read(element, at, |_, _| {
        Ok((whole(element, STEPS, 1..=256)?, whole(element, budget, 1..=1_000_000)?))
    })?;
    let (planner, planners) = (
        Planner { steps, domain, max_steps: most_steps as usize, budget: budget as u32 },
        &mut compiler.program.tree.tables.planners,
    );
    let kind = NodeKind::Planner { number: planners.len() as u32, counters: planner.counters() };
    planners.push(planner);
    let below = compiler.node(element, at, kind)?;
    action.within(element).try_for_each(|action| compiler.add_sequence(action, below))
}

fn htn(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    compiler.require_part(element, at, &COMPOUND)?;
    let (names, primitives) = (
        compiler.names(TASK.within(element).chain(COMPOUND.within(element)), at)?,
        TASK.within(element).count(),
    );
    let task = |name: &str| match names.iter().position(|known| *known == name) {
        Some(index) => {
            Ok(index.checked_sub(primitives).map_or(Task::Primitive(index as u16), Task::Compound))
        }
        None => Err(Error::format(unknown_name("task", name, names.iter().copied()))),
    };
    let (mut steps, mut compounds) = (Vec::new(), Vec::new());
    for part in TASK.within(element) {
        let test = compiler.code(part, at, text(part, IF), script::condition)?;
        steps.push(PlanStep {
            test,
            effect: compiler.code(part, at, text(part, EFFECT), script::statements)?,
        });
    }
    for compound in COMPOUND.within(element) {
        compiler.require_part(compound, at, &METHOD)?;
        let method = |part: &Element| {
            let tasks =
                compiler.read(part, at, |_, _| items(text(part, DO)).map(task).collect())?;
            Ok(Method { test: compiler.code(part, at, text(part, IF), script::condition)?, tasks })
        };
        compounds.push(compound.children.iter().map(method).collect::<Result<_>>()?);
    }
    let domain = Domain::Htn(Htn::new(compounds, &steps, &compiler.program.tree));
    finish(compiler, element, at, &TASK, HTN_BUDGET, steps, domain)
}

/// The facts of a GOAP planner that have been found so far. Each fact is one bit of the world
/// state.
struct Facts<'a> {
    /// Each fact's name and condition. The condition of a bare key is the key's name.
    known: Vec<(&'a str, &'a str)>,
    codes: Vec<u32>,
    /// The number of facts that `<Fact>` elements declare. These facts come first.
    declared: usize,
}

impl<'a> Facts<'a> {
    fn index(
        &mut self,
        compiler: &mut Compiler<'_>,
        part: &Element,
        at: Cursor,
        fact: (&'a str, &'a str),
    ) -> Result<usize> {
        if let Some(index) = self.known.iter().position(|known| known.0 == fact.0) {
            return Ok(index);
        }
        if self.known.len() == u64::BITS as usize {
            return Err(compiler.error_at(
                part,
                at,
                Error::format("a planner may have at most 64 facts, and each `if` is one"),
            ));
        }
        self.codes.extend(compiler.code(part, at, fact.1, script::condition)?);
        self.known.push(fact);
        Ok(self.known.len() - 1)
    }

    /// Reads a list such as `armed, !hurt`.
    fn literals(
        &mut self,
        compiler: &mut Compiler<'_>,
        part: &'a Element,
        at: Cursor,
        port: Port<'_>,
    ) -> Result<Literals> {
        let mut literals = Literals::default();
        for item in items(text(part, port.optional())) {
            let name = item.strip_prefix('!').unwrap_or(item).trim();
            let is_name = name.starts_with(|first: char| !first.is_numeric())
                && name.chars().all(|letter| letter.is_alphanumeric() || "_@".contains(letter));
            let bit = if is_name && !["true", "false"].contains(&name) {
                1 << self.index(compiler, part, at, (name, name))?
            } else {
                0
            };
            if bit & !literals.mask == 0 {
                let cause = format!(
                    "`{}` in `{}` must be a key or a <Fact>, named once; write them as in `armed, !hurt`",
                    excerpt(item),
                    port.name
                );
                return Err(compiler.error_at(part, at, Error::format(cause)));
            }
            literals = Literals {
                mask: literals.mask | bit,
                values: literals.values | if item.starts_with('!') { 0 } else { bit },
            };
        }
        Ok(literals)
    }

    /// The index, condition and truth value of each fact in `literals`.
    fn of(&self, literals: Literals) -> impl Iterator<Item = (usize, &str, bool)> {
        let named =
            self.known.iter().enumerate().filter(move |(index, _)| literals.mask >> index & 1 == 1);
        named.map(move |(index, fact)| (index, fact.1, literals.values >> index & 1 == 1))
    }
}

fn goap(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    [&GOAL, &OPERATOR].into_iter().try_for_each(|part| compiler.require_part(element, at, part))?;
    let names = compiler.names(FACT.within(element), at)?;
    let (mut facts, mut goap, mut steps) = (
        Facts { known: Vec::new(), codes: Vec::new(), declared: names.len() },
        Goap::default(),
        Vec::new(),
    );
    for (part, name) in FACT.within(element).zip(names) {
        facts.index(compiler, part, at, (name, text(part, IS)))?;
    }
    for part in GOAL.within(element) {
        goap.goals.push(GoapGoal {
            conditions: facts.literals(compiler, part, at, NEEDS)?,
            priority: compiler.number(part, at, PRIORITY)?,
        });
    }
    for part in OPERATOR.within(element) {
        let (mut needs, makes) = (
            facts.literals(compiler, part, at, NEEDS)?,
            facts.literals(compiler, part, at, MAKES)?,
        );
        if let Some(condition) = Some(text(part, IF)).filter(|condition| !condition.is_empty()) {
            let bit = 1 << facts.index(compiler, part, at, (condition, condition))?;
            needs = Literals { mask: needs.mask | bit, values: needs.values | bit };
        }
        let test: Vec<_> = facts
            .of(needs)
            .map(|(_, condition, truth)| format!("{}({condition})", if truth { "" } else { "!" }))
            .collect();
        // An operator's nodes must make a declared fact true themselves.
        let effect: String = facts
            .of(makes)
            .filter(|fact| fact.0 >= facts.declared)
            .map(|(_, key, truth)| format!("{key} := {truth};"))
            .collect();
        let test = compiler.code(part, at, &test.join(" && "), script::condition)?;
        steps
            .push(PlanStep { test, effect: compiler.code(part, at, &effect, script::statements)? });
        goap.actions.push(GoapAction {
            preconditions: needs,
            effects: makes,
            cost: compiler.number(part, at, COST)?,
        });
    }
    goap.facts = facts.codes;
    finish(compiler, element, at, &OPERATOR, GOAP_BUDGET, steps, Domain::Goap(goap))
}
