//! State machines, and layers that subsume one another.

use throng_io::unknown_name;
use throng_systems::decide::{NodeKind, Status, Transition};

use super::{IF, Part, bare, items, port, text};
use crate::behaviour::compile::{Compiler, Cursor};
use crate::behaviour::ports::{Port, parse_bool};
use crate::behaviour::script;
use crate::behaviour::xml::Element;
use crate::core::parse_choice;
use crate::{Error, Result};

const INITIAL: Port<'_> =
    port("initial", "The name of the state to start in; by default the first").optional();
const HISTORY: Port<'_> =
    port("history", "Whether it starts again in the state that it was halted in")
        .with_default("false");
const CURRENT: Port<'_> =
    port("state", "A {key} that gets the name of each state that is entered").optional();
const ENDS: Port<'_> =
    port("ends", "success or failure: it ends the machine so, once its nodes have ended")
        .optional();
const TO: Port<'_> = port("to", "The name of a state of this machine, or of one above or below it");
const MESSAGE: Port<'_> = port("message", "The type of a message that must have come").optional();
const ARGUMENTS: Port<'_> = port("arguments", "The keys to store its arguments in").optional();
const SENDER: Port<'_> = port("sender", "The key to store its sender in").optional();
const AFTER: Port<'_> =
    port("after_msec", "Simulated milliseconds that must have passed in the state").optional();
const PROBABILITY: Port<'_> =
    port("probability", "From 0 to 1, drawn each time that all else holds").optional();
const ON: Port<'_> =
    port("on", "success, failure or end: how the state's nodes must have ended").optional();
const WHEN: Port<'_> = port("when", "The condition for taking over").with_default("true");
const WHILE: Port<'_> =
    port("while", "The condition for keeping control; by default the same").optional();

static ENTER: Part =
    Part::new("Enter", "Its nodes are ticked once when the state is entered", &[]).with_nodes();
static EXIT: Part =
    Part::new("Exit", "Its nodes are ticked once when the state is left", &[]).with_nodes();
static TRANSITION: Part = Part::new(
    "Transition",
    "A way out of a state. Nodes inside it are further conditions",
    &[TO, IF, MESSAGE, ARGUMENTS, SENDER, AFTER, PROBABILITY, ON],
)
.with_nodes();
static STATE: Part = Part {
    holds: &[&ENTER, &EXIT, &TRANSITION],
    ..Part::new("State", "A mode of a state machine. It needs a name", &[ENDS]).with_nodes()
};
pub(super) static MACHINE: Part = Part {
    holds: &[&STATE],
    add: Some(machine),
    ..Part::new(
        "StateMachine",
        "Stays in one of its states until a transition leads to another",
        &[INITIAL, HISTORY, CURRENT],
    )
};
static LAYER: Part = Part::new(
    "Layer",
    "Takes over from the layers after it when its condition holds",
    &[WHEN, WHILE],
)
.with_nodes();
pub(super) static SUBSUMPTION: Part = Part {
    holds: &[&LAYER],
    add: Some(subsumption),
    ..Part::new(
        "Subsumption",
        "Gives control to the first of its layers whose condition holds",
        &[],
    )
};

/// The outermost state machine that is being compiled, and the machines nested in it. A transition
/// may lead to a state of any of them, so targets are resolved at the end.
#[derive(Default)]
pub(in crate::behaviour) struct Machines {
    /// The nodes of the machines that enclose the current element, outermost first.
    open: Vec<u32>,
    /// Each state's name and node, and the machines that enclose it.
    states: Vec<(String, u32, Vec<u32>)>,
    /// Each transition's index, element and position, and the machines that enclose it.
    transitions: Vec<(usize, Element, Cursor, Vec<u32>)>,
}

fn machine(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    compiler.require_part(element, at, &STATE)?;
    let names: Vec<_> = compiler.names(STATE.within(element), at)?;
    let kind = compiler.read(element, at, |_, _| {
        let first =
            Some(text(element, INITIAL)).filter(|name| !name.is_empty()).unwrap_or(names[0]);
        let initial = names
            .iter()
            .position(|name| *name == first)
            .ok_or_else(|| Error::format(unknown_name("state", first, names.iter().copied())))?;
        Ok(NodeKind::Machine {
            initial: initial as u32,
            history: parse_bool("history", text(element, HISTORY))?,
        })
    })?;
    let below = compiler.node(element, at, kind)?;
    compiler.machines.open.push(below.parent);
    element.children.iter().zip(names).try_for_each(|(child, name)| {
        state(compiler, child, below, name, text(element, CURRENT))
    })?;
    compiler.machines.open.pop();
    if compiler.machines.open.is_empty() { link(compiler) } else { Ok(()) }
}

fn state(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    name: &str,
    current: &str,
) -> Result<()> {
    let ending = compiler.read(element, at, |_, _| {
        refuse_conditions(element)?;
        let endings = [("success", Some(Status::Success)), ("failure", Some(Status::Failure))];
        Some(text(element, ENDS))
            .filter(|ends| !ends.is_empty())
            .map_or(Ok(None), |ends| parse_choice("value for `ends`", ends, &endings))
    })?;
    let needs_checks = |transition: &Element| {
        !transition.children.is_empty()
            || [IF, PROBABILITY].iter().any(|&port| !text(transition, port).is_empty())
    };
    let polls = TRANSITION
        .within(element)
        .any(|transition| text(transition, MESSAGE).is_empty() && needs_checks(transition));
    let below = compiler.node(element, at, NodeKind::State { polls, ending })?;
    compiler.machines.states.push((name.to_owned(), below.parent, compiler.machines.open.clone()));
    if !current.is_empty() {
        let inside =
            compiler.node(&Element::new(ENTER.name, &[], element.line), below, NodeKind::Entry)?;
        compiler.add(
            &Element::new(
                "SetBlackboard",
                &[("output_key", current), ("value", name)],
                element.line,
            ),
            inside,
        )?;
    }
    let (mut nodes, mut triggers) = (Vec::new(), Vec::new());
    for child in &element.children {
        if TRANSITION.is(child) {
            let trigger = trigger(compiler, child, below, element, &mut triggers)?;
            transition(compiler, child, below, trigger)?;
        } else if ENTER.is(child) || EXIT.is(child) {
            let inside = compiler.node(
                child,
                below,
                if ENTER.is(child) { NodeKind::Entry } else { NodeKind::Exit },
            )?;
            child.children.iter().try_for_each(|node| compiler.add(node, inside))?;
        } else {
            nodes.push(child);
        }
    }
    compiler.add_as_one(&nodes, below)
}

fn refuse_conditions(element: &Element) -> Result<()> {
    match ["_skipIf", "_failureIf", "_successIf", "_while"]
        .into_iter()
        .find(|hook| element.attribute(hook).is_some_and(|text| !text.trim().is_empty()))
    {
        Some(hook) => {
            Err(Error::format(format!("it cannot have `{hook}`; give a transition an `if`")))
        }
        None => Ok(()),
    }
}

/// The node that receives a transition's message. All transitions of `state` that wait for one type
/// of message share that node.
fn trigger<'a>(
    compiler: &mut Compiler<'_>,
    transition: &'a Element,
    at: Cursor,
    state: &Element,
    known: &mut Vec<(&'a str, u32)>,
) -> Result<Option<u32>> {
    let message_type = text(transition, MESSAGE);
    if !message_type.is_empty() && known.iter().all(|known| known.0 != message_type) {
        let sharing = TRANSITION.within(state).filter(|other| text(other, MESSAGE) == message_type);
        let mut arguments: Vec<_> =
            sharing.clone().flat_map(|other| items(text(other, ARGUMENTS))).collect();
        arguments.sort_unstable();
        arguments.dedup();
        let mut senders: Vec<_> =
            sharing.map(|other| text(other, SENDER)).filter(|sender| !sender.is_empty()).collect();
        senders.dedup();
        let named =
            |argument: &'_ str| argument.split('=').next().map(|name| name.trim().to_owned());
        if senders.len() > 1 || arguments.windows(2).any(|pair| named(pair[0]) == named(pair[1])) {
            let cause = "a state's transitions for one type of message must store its sender and each argument in the same key";
            return Err(compiler.error_at(transition, at, Error::format(cause)));
        }
        if let Some(Err(error)) =
            compiler.context.map(|context| context.message_type(message_type, true))
        {
            return Err(compiler.error_at(transition, at, error));
        }
        let sender = senders.pop().unwrap_or_default();
        let inside =
            compiler.node(&Element::new("Trigger", &[], transition.line), at, NodeKind::Trigger)?;
        compiler.add(
            &Element::new(
                "ReceiveMessage",
                &[("type", message_type), ("arguments", &arguments.join(", ")), ("sender", sender)],
                transition.line,
            ),
            inside,
        )?;
        known.push((message_type, inside.parent));
    }
    Ok(known.iter().find(|known| known.0 == message_type).map(|known| known.1))
}

fn transition(
    compiler: &mut Compiler<'_>,
    element: &Element,
    at: Cursor,
    trigger: Option<u32>,
) -> Result<()> {
    let on = compiler.read(element, at, |_, _| match (text(element, ON), trigger) {
        _ if trigger.is_none()
            && !(text(element, ARGUMENTS).is_empty() && text(element, SENDER).is_empty()) =>
        {
            Err(Error::format("`arguments` and `sender` need a `message`"))
        }
        _ if text(element, PROBABILITY)
            .parse()
            .is_ok_and(|chance: f32| !(0.0..=1.0).contains(&chance)) =>
        {
            Err(Error::format("`probability` must be from 0 to 1"))
        }
        ("", _) => refuse_conditions(element).map(|()| [false; 2]),
        (_, Some(_)) => Err(Error::format("give it either `on` or a `message`")),
        (on, None) => refuse_conditions(element).and(parse_choice(
            "value for `on`",
            on,
            &[("success", [true, false]), ("failure", [false, true]), ("end", [true; 2])],
        )),
    })?;
    let condition = match (text(element, IF), bare(element, PROBABILITY)) {
        (condition, "") => condition.to_owned(),
        ("", chance) => format!("random() < ({chance})"),
        (condition, chance) => format!("({condition}) && random() < ({chance})"),
    };
    let test = compiler.code(element, at, &condition, script::condition)?;
    let after = (!text(element, AFTER).is_empty())
        .then(|| compiler.number(element, at, AFTER))
        .transpose()?;
    let transitions = &mut compiler.program.tree.tables.transitions;
    transitions.push(Transition { target: 0, trigger, after, test, on });
    let number = transitions.len() - 1;
    compiler.machines.transitions.push((
        number,
        Element::new(TRANSITION.name, &[("to", text(element, TO))], element.line),
        at,
        compiler.machines.open.clone(),
    ));
    let inside = compiler.node(element, at, NodeKind::Transition(number as u32))?;
    element.children.iter().try_for_each(|child| compiler.add(child, inside))
}

/// Resolves each transition's target: a state of its own machine, else of the nearest enclosing
/// machine, else the only state of that name.
fn link(compiler: &mut Compiler<'_>) -> Result<()> {
    let Machines { states, transitions, .. } = std::mem::take(&mut compiler.machines);
    for (number, element, at, holders) in transitions {
        let name = text(&element, TO);
        let named: Vec<_> = states.iter().filter(|state| state.0 == name).collect();
        let above = named
            .iter()
            .filter(|state| holders.starts_with(&state.2))
            .max_by_key(|state| state.2.len());
        let target = match (above, &named[..]) {
            (Some(state), _) | (None, [state]) => Ok(state.1),
            (None, []) => {
                Err(unknown_name("state", name, states.iter().map(|state| state.0.as_str())))
            }
            _ => {
                Err(format!("several machines have a state `{name}`; rename the one that is meant"))
            }
        };
        compiler.program.tree.tables.transitions[number].target =
            target.map_err(|cause| compiler.error_at(&element, at, Error::format(cause)))?;
    }
    Ok(())
}

fn subsumption(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    compiler.require_part(element, at, &LAYER)?;
    let below = compiler.node(element, at, NodeKind::Reactive { swap: true })?;
    for layer in &element.children {
        let when =
            compiler.code(layer, below, text(layer, WHEN), script::condition)?.unwrap_or_default();
        let stays =
            compiler.code(layer, below, text(layer, WHILE), script::condition)?.unwrap_or(when);
        if layer.children.is_empty() {
            return Err(compiler.error_at(layer, below, Error::format("it needs a node to run")));
        }
        let inside = compiler.node(layer, below, NodeKind::Layer { when, stays })?;
        compiler.add_as_one(&layer.children.iter().collect::<Vec<_>>(), inside)?;
    }
    Ok(())
}
