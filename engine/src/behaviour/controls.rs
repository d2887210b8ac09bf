//! The nodes that the evaluator runs itself (controls, decorators and scripts), and how each is
//! parsed.

use std::ops::RangeInclusive;

use throng_io::{excerpt, slip_for};
use throng_systems::decide::{Bytecode, Hooks, NodeKind, Status, Tree};

use super::blackboard::looks_like;
use super::loops::{self, Item};
use super::misreadings::enum_cause;
use super::ports::{KeyBinder, Port, PortType, braced, parse_bool};
use super::script;
use super::script::{Emitter, Term};
use super::xml::Element;
use crate::core::limits::{MILLISECONDS, NUMBER, TIMES};
use crate::core::pack_number;
use crate::core::{parse_choice, parse_number};
use crate::{Error, Result, ValueKind};

/// The declaration of a type of node that the evaluator runs itself.
pub(super) struct Control {
    pub(super) name: &'static str,
    /// One line for editors, which says what the node does.
    pub(super) help: &'static str,
    pub(super) children: RangeInclusive<usize>,
    pub(super) ports: &'static [Port<'static>],
    /// Whether this is one of BehaviorTree.CPP's first nodes, which editors know without a palette.
    pub(super) is_standard: bool,
    read: fn(&mut Reader<'_, '_>) -> Result<NodeKind>,
}

const SOME: RangeInclusive<usize> = 1..=usize::MAX;
const ONE: RangeInclusive<usize> = 1..=1;
const NONE: RangeInclusive<usize> = 0..=0;

/// A port whose text the node parses itself.
const fn custom(name: &'static str, help: &'static str) -> Port<'static> {
    Port::new(name, PortType::Custom, help)
}

const MSEC: Port<'_> = Port::new("msec", PortType::Number(MILLISECONDS), "Simulated milliseconds");
const CASE: &str = "The value for which the child of this number runs";
const CASES: [Port<'_>; 7] = [
    custom("variable", "The {key} or value to compare"),
    custom("case_1", CASE),
    custom("case_2", CASE),
    custom("case_3", CASE),
    custom("case_4", CASE),
    custom("case_5", CASE),
    custom("case_6", CASE),
];

const fn standard(
    name: &'static str,
    help: &'static str,
    children: RangeInclusive<usize>,
    ports: &'static [Port<'static>],
    read: fn(&mut Reader<'_, '_>) -> Result<NodeKind>,
) -> Control {
    Control { name, help, children, ports, is_standard: true, read }
}

const fn switch(name: &'static str, cases: usize) -> Control {
    let help = "Runs the child of the first case that equals the variable, or else the last";
    standard(name, help, cases + 1..=cases + 1, CASES.split_at(cases + 1).0, |node| node.switch())
}

const fn retry(name: &'static str, help: &'static str) -> Control {
    const PORTS: &[Port<'_>] =
        &[Port::new("num_attempts", PortType::Number(TIMES), "How often; -1 is for ever")];
    standard(name, help, ONE, PORTS, |node| node.repeat(true))
}

const fn each_item(
    name: &'static str,
    ports: &'static [Port<'static>],
    read: fn(&mut Reader<'_, '_>) -> Result<NodeKind>,
) -> Control {
    let help = "Runs its child for each item of a queue, unless it fails";
    Control { is_standard: false, ..standard(name, help, ONE, ports, read) }
}

pub(super) static CONTROLS: &[Control] = &[
    standard("Sequence", "Runs its children in turn while they succeed", SOME, &[], |_| {
        Ok(NodeKind::Sequence { swap: false })
    }),
    standard("Fallback", "Tries its children in turn until one succeeds", SOME, &[], |_| {
        Ok(NodeKind::Sequence { swap: true })
    }),
    standard(
        "ReactiveSequence",
        "A sequence that starts from its first child on every tick",
        SOME,
        &[],
        |_| Ok(NodeKind::Reactive { swap: false }),
    ),
    standard(
        "ReactiveFallback",
        "A fallback that starts from its first child on every tick",
        SOME,
        &[],
        |_| Ok(NodeKind::Reactive { swap: true }),
    ),
    standard(
        "AsyncSequence",
        "A sequence that waits a tick after each child that ends at once",
        SOME,
        &[],
        |_| Ok(NodeKind::Yielding { swap: false, remembers: false }),
    ),
    standard(
        "AsyncFallback",
        "A fallback that waits a tick after each child that ends at once",
        SOME,
        &[],
        |_| Ok(NodeKind::Yielding { swap: true, remembers: false }),
    ),
    standard(
        "SequenceWithMemory",
        "A sequence that resumes at the same child after it fails or is halted",
        SOME,
        &[],
        |_| Ok(NodeKind::Yielding { swap: false, remembers: true }),
    ),
    standard("SequenceStar", "What format 3 calls SequenceWithMemory", SOME, &[], |_| {
        Ok(NodeKind::Yielding { swap: false, remembers: true })
    }),
    standard(
        "Parallel",
        "Ticks all its children until enough have succeeded or failed",
        SOME,
        &[
            custom("success_count", "The children that must succeed; -1 is all").with_default("-1"),
            custom("failure_count", "The children that must fail; -1 is all").with_default("1"),
            custom("success_threshold", "What format 3 calls success_count").optional(),
            custom("failure_threshold", "What format 3 calls failure_count").optional(),
        ],
        |node| {
            let [(successes, skips_succeed), (failures, _)] =
                [node.quota(&[2, 0])?, node.quota(&[3, 1])?];
            let too_many = node.element.children.len() as u16 + 1 - successes;
            Ok(NodeKind::Parallel { successes, failures: failures.min(too_many), skips_succeed })
        },
    ),
    standard(
        "ParallelAll",
        "Runs all its children to their ends",
        SOME,
        &[custom("max_failures", "It fails if so many children did").with_default("1")],
        |node| Ok(NodeKind::ParallelAll { failures: node.quota(&[0])?.0 }),
    ),
    standard(
        "IfThenElse",
        "Its first child picks the second, or else the third",
        2..=3,
        &[],
        |_| Ok(NodeKind::IfThenElse),
    ),
    standard(
        "WhileDoElse",
        "Its first child picks the second or the third, anew on every tick",
        2..=3,
        &[],
        |_| Ok(NodeKind::WhileDoElse),
    ),
    switch("Switch2", 2),
    switch("Switch3", 3),
    switch("Switch4", 4),
    switch("Switch5", 5),
    switch("Switch6", 6),
    standard(
        "Inverter",
        "Turns its child's success into failure, and failure into success",
        ONE,
        &[],
        |_| Ok(NodeKind::Inverter),
    ),
    standard("ForceSuccess", "Succeeds however its child ends", ONE, &[], |_| {
        Ok(NodeKind::Force { swap: false })
    }),
    standard("ForceFailure", "Fails however its child ends", ONE, &[], |_| {
        Ok(NodeKind::Force { swap: true })
    }),
    standard(
        "Repeat",
        "Runs its child until it has succeeded a number of times",
        ONE,
        &[Port::new("num_cycles", PortType::Number(TIMES), "How often; -1 is for ever")],
        |node| node.repeat(false),
    ),
    retry("RetryUntilSuccessful", "Runs its child until it succeeds, for a number of attempts"),
    retry("RetryUntilSuccesful", "How early files spell RetryUntilSuccessful"),
    standard(
        "KeepRunningUntilFailure",
        "Runs its child again and again until it fails",
        ONE,
        &[],
        |_| Ok(NodeKind::KeepRunning),
    ),
    standard(
        "Delay",
        "Waits, then runs its child",
        ONE,
        &[Port { name: "delay_msec", ..MSEC }],
        |node| node.number(0).map(NodeKind::Delay),
    ),
    standard("Timeout", "Halts its child and fails after a time", ONE, &[MSEC], |node| {
        node.number(0).map(NodeKind::Timeout)
    }),
    standard(
        "RunOnce",
        "Lets its child finish only once",
        ONE,
        &[custom("then_skip", "true to be skipped afterwards, false to repeat the result")
            .with_default("true")],
        |node| Ok(NodeKind::RunOnce { then_skip: parse_bool("then_skip", node.text(0)?)? }),
    ),
    standard(
        "Precondition",
        "Starts its child only if a script holds",
        ONE,
        &[
            custom("if", "The condition for starting its child"),
            custom("else", "SUCCESS, FAILURE, RUNNING or SKIPPED").with_default("FAILURE"),
        ],
        |node| {
            Ok(NodeKind::Precondition {
                test: node.script(0, script::condition)?,
                otherwise: node.status(1)?,
            })
        },
    ),
    standard("AlwaysSuccess", "Succeeds at once", NONE, &[], |_| {
        Ok(NodeKind::Constant(Status::Success))
    }),
    standard("AlwaysFailure", "Fails at once", NONE, &[], |_| {
        Ok(NodeKind::Constant(Status::Failure))
    }),
    standard("Sleep", "Runs for a time, then succeeds", NONE, &[MSEC], |node| {
        node.number(0).map(NodeKind::Sleep)
    }),
    standard(
        "Script",
        "Runs statements, such as ammo -= 1",
        NONE,
        &[custom("code", "Statements, parted by ;").with_default("")],
        |node| node.script(0, script::statements).map(NodeKind::Script),
    ),
    standard(
        "ScriptCondition",
        "Succeeds if an expression holds, such as health < 30",
        NONE,
        &[custom("code", "The condition that must hold")],
        |node| node.script(0, script::statements_and_condition).map(NodeKind::Condition),
    ),
    standard(
        "SetBlackboard",
        "Gives a key a value",
        NONE,
        &[
            custom("output_key", "The key to write"),
            custom("value", "A literal or a {key}").with_default(""),
        ],
        |node| node.set(Some(node.text(1)?)),
    ),
    standard(
        "UnsetBlackboard",
        "Gives a key what it held before it was written, which no case of a switch equals",
        NONE,
        &[custom("key", "The key to reset")],
        |node| node.set(None),
    ),
    Control {
        is_standard: false,
        ..standard(
            "TryCatch",
            "A sequence whose last child runs only if another fails, to clean up",
            2..=usize::MAX,
            &[custom("catch_on_halt", "true to tick the last child once on a halt too")
                .with_default("false")],
            |node| {
                Ok(NodeKind::TryCatch {
                    catch_on_halt: parse_bool("catch_on_halt", node.text(0)?)?,
                })
            },
        )
    },
    each_item("LoopInt", &Item::Int.ports(), |node| node.each(Item::Int)),
    each_item("LoopBool", &Item::Bool.ports(), |node| node.each(Item::Bool)),
    each_item("LoopDouble", &Item::Double.ports(), |node| node.each(Item::Double)),
    each_item("LoopString", &Item::String.ports(), |node| node.each(Item::String)),
    Control {
        is_standard: false,
        ..standard(
            "Cooldown",
            "Fails for a time after its child has succeeded",
            ONE,
            &[MSEC],
            |node| node.number(0).map(NodeKind::Cooldown),
        )
    },
    Control {
        is_standard: false,
        ..standard(
            "RandomChoice",
            "Draws one child and runs it to its end",
            SOME,
            &[Port::new(
                "weights",
                PortType::Custom,
                "An expression for each child, parted by ; (equal by default)",
            )
            .optional()],
            |node| node.scores().map(NodeKind::Random),
        )
    },
    Control {
        is_standard: false,
        ..standard(
            "UtilitySelector",
            "Tries its children by falling score, anew on every tick",
            SOME,
            &[
                Port::new("scores", PortType::Custom, "An expression for each child, parted by ;"),
                Port::new(
                    "bonus",
                    PortType::Number(NUMBER),
                    "Added to the score of the running child",
                )
                .with_default("0"),
            ],
            |node| {
                let bonus = node.number(1)?;
                node.scores().map(|_| NodeKind::Utility(bonus))
            },
        )
    },
];

/// Parses the ports of one node. Its methods take the index of a port in the node's declaration.
struct Reader<'a, 'k> {
    element: &'a Element,
    ports: &'static [Port<'static>],
    keys: &'a mut KeyBinder<'k>,
    tree: &'a mut Tree,
}

impl Control {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        CONTROLS.iter().find(|control| control.name == name)
    }

    /// Parses an element of this type, adds its bytecode to `tree`, and returns the kind of its
    /// node.
    pub(super) fn read(
        &self,
        element: &Element,
        keys: &mut KeyBinder<'_>,
        tree: &mut Tree,
    ) -> Result<NodeKind> {
        (self.read)(&mut Reader { element, ports: self.ports, keys, tree })
    }
}

impl<'a> Reader<'a, '_> {
    fn text(&self, port: usize) -> Result<&'a str> {
        self.ports[port].text(self.element).map(Option::unwrap_or_default)
    }

    fn number(&mut self, port: usize) -> Result<u32> {
        let bound = self.keys.port(&self.ports[port], self.element)?;
        Ok(self.tree.add_code(Emitter::new(self.keys).of_port(bound)))
    }

    fn status(&self, port: usize) -> Result<Status> {
        let statuses = [
            ("SUCCESS", Status::Success),
            ("FAILURE", Status::Failure),
            ("RUNNING", Status::Running),
            ("SKIPPED", Status::Skipped),
        ];
        parse_choice(&format!("value for `{}`", self.ports[port].name), self.text(port)?, &statuses)
    }

    fn each(&mut self, item: Item) -> Result<NodeKind> {
        loops::compile(item, [self.text(0)?, self.text(1)?], self.status(2)?, self.keys, self.tree)
    }

    fn repeat(&mut self, swap: bool) -> Result<NodeKind> {
        let times = self.number(0)?;
        Ok(NodeKind::Repeat { swap, times, varies: self.tree.code(times).reads().next().is_some() })
    }

    fn script(
        &mut self,
        port: usize,
        read: fn(&mut KeyBinder<'_>, &str) -> Result<Bytecode>,
    ) -> Result<u32> {
        let text = self.text(port)?;
        Ok(self.tree.add_code(read(self.keys, text)?))
    }

    /// The number of children in the first of `ports` that has a value, and whether that value was
    /// negative. A value of -1 means all children.
    fn quota(&self, ports: &[usize]) -> Result<(u16, bool)> {
        let port = ports
            .iter()
            .copied()
            .find(|&port| self.text(port).is_ok_and(|text| !text.is_empty()))
            .unwrap_or(0);
        let (text, children) = (self.text(port)?, self.element.children.len() as i64);
        let given = text.trim().parse::<i32>().map(i64::from).unwrap_or(0);
        let quota = if given < 0 { children + given + 1 } else { given };
        if !(1..=children).contains(&quota) {
            return Err(Error::format(format!(
                "the port `{}` is `{}`, but must be a whole number from 1 to {children}, or from -1 to -{children}",
                self.ports[port].name,
                excerpt(text)
            )));
        }
        Ok((quota as u16, given < 0))
    }

    /// Compiles the first port's expression for each child, and returns the index of the first
    /// child's bytecode.
    fn scores(&mut self) -> Result<u32> {
        let (children, text) = (self.element.children.len(), self.text(0)?);
        let codes = match text {
            "" => vec![script::numbers(self.keys, "1")?.remove(0); children],
            text => script::numbers(self.keys, text)?,
        };
        if codes.len() != children {
            return Err(Error::format(format!(
                "it has {children} children, but {} `{}`; part them with `;`",
                codes.len(),
                self.ports[0].name
            )));
        }
        Ok(codes.into_iter().map(|code| self.tree.add_code(code)).reduce(u32::min).unwrap_or(0))
    }

    fn switch(&mut self) -> Result<NodeKind> {
        let texts: Vec<&str> =
            (0..self.ports.len()).map(|port| self.text(port)).collect::<Result<_>>()?;
        let key =
            braced("variable", texts[0]).map(|name| self.keys.key(name, false)).transpose()?;
        if key.is_none() && looks_like(texts[0]) == ValueKind::Text {
            return Err(Error::format(format!(
                "the `variable` is the text `{0}`; for the key, write `{{{0}}}`",
                excerpt(texts[0])
            )));
        }
        let mut out = Emitter::new(self.keys);
        let variable = operand(&mut out, "variable", texts[0], None)?;
        let default = out.literal(pack_number((texts.len() - 1) as f32), ValueKind::Number);
        let (mut choice, kind) = (default, out.kind(variable));
        for (index, text) in texts[1..].iter().enumerate().rev() {
            let is_word = braced("", text).is_none() && looks_like(text) == ValueKind::Text;
            if let Some(key) = key.filter(|_| is_word && kind == Some(ValueKind::Number)) {
                return Err(Error::format(enum_cause(
                    &excerpt(&out.keys.layout.keys[key].name),
                    text,
                )));
            }
            let (case, own) = (
                operand(&mut out, self.ports[index + 1].name, text, key)?,
                out.literal(pack_number(index as f32), ValueKind::Number),
            );
            let mut matches = out.infix("==", variable, case)?;
            if let Some(number) = parse_number(text).filter(|_| kind == Some(ValueKind::Text)) {
                // The texts `1` and `1.0` match too.
                let (spelt, number) =
                    (out.parsed(variable)?, out.literal(pack_number(number), ValueKind::Number));
                let is_equal = out.infix("==", spelt, number)?;
                matches = out.infix("||", matches, is_equal)?;
            }
            choice = out.select(matches, own, choice)?;
        }
        let is_set = out.has_value(variable);
        let choice = out.select(is_set, choice, default)?;
        let choice = out.number(choice)?;
        Ok(NodeKind::Switch(self.tree.add_code(out.code.with_result(choice))))
    }

    /// Compiles an assignment to the key that the first port names. Without a `value` the key is
    /// unset.
    fn set(&mut self, value: Option<&str>) -> Result<NodeKind> {
        let name = self.text(0)?;
        let key = self.keys.key(braced(self.ports[0].name, name).unwrap_or(name.trim()), true)?;
        let mut out = Emitter::new(self.keys);
        let value = match value.filter(|text| !text.is_empty()) {
            Some(text) => operand(&mut out, "value", text, Some(key))?,
            None => out.blank_for(key, value.is_none()),
        };
        out.assign(key, value)?;
        Ok(NodeKind::Script(self.tree.add_code(out.code)))
    }
}

/// Compiles a `{key}` or a literal. A literal that is `meant_for` a key takes that key's kind.
fn operand(
    out: &mut Emitter<'_, '_>,
    port: &str,
    text: &str,
    meant_for: Option<usize>,
) -> Result<Term> {
    match (braced(port, text), meant_for) {
        (Some(name), _) => out.keys.key(name, false).map(|key| out.key(key)),
        (None, Some(key)) => out.literal_for(key, text),
        (None, None) => out
            .keys
            .layout
            .literal(port, text, looks_like(text))
            .map(|raw| out.literal(raw, looks_like(text))),
    }
}

/// The attributes that any node may have: four pre-conditions, and then four scripts that run
/// afterwards.
const HOOKS: [&str; 8] = [
    "_failureIf",
    "_successIf",
    "_skipIf",
    "_while",
    "_onSuccess",
    "_onFailure",
    "_post",
    "_onHalted",
];

/// Adds the bytecode of a node's pre- and post-conditions to `tree`.
pub(super) fn read_hooks(
    element: &Element,
    keys: &mut KeyBinder<'_>,
    tree: &mut Tree,
) -> Result<Hooks> {
    for (name, _) in element
        .attributes
        .iter()
        .filter(|(name, _)| name.starts_with('_') && !HOOKS.contains(&name.as_str()))
    {
        let is_meant = |hook: &&str| slip_for(name, [*hook], hook.len() / 6).is_some();
        if let Some(hook) = HOOKS.into_iter().find(is_meant) {
            return Err(Error::format(format!(
                "unknown attribute `{}`; did you mean `{hook}`?",
                excerpt(name)
            )));
        }
    }
    let mut codes = [None; HOOKS.len()];
    for (index, hook) in HOOKS.into_iter().enumerate() {
        if let Some(text) = element.attribute(hook).filter(|text| !text.trim().is_empty()) {
            let code = if index < 4 {
                script::condition(keys, text)
            } else {
                script::statements(keys, text)
            };
            codes[index] = Some(tree.add_code(code.map_err(|error| error.about(hook))?));
        }
    }
    let [failure_if, success_if, skip_if, only_while, on_success, on_failure, post, on_halted] =
        codes;
    Ok(Hooks {
        failure_if,
        success_if,
        skip_if,
        only_while,
        on_success,
        on_failure,
        post,
        on_halted,
    })
}
