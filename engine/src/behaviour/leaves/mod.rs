//! The built-in leaves. A leaf is one entry in a file's `LEAVES` and one function in that file.

mod basic;
pub(super) mod candidates;
mod changing;
mod command;
mod influence;
pub(super) mod learned;
mod messages;
mod moving;
mod sensing;
pub(super) mod spots;
mod tactics;
mod targets;

use throng_systems::decide::{LeafCall, StatusMasks};

use super::bind_context::BindContext;
use super::compile::BoundLeaf;
use super::leaf_context::LeafContext;
use super::library::Library;
use super::ports::{Port, PortType, given_ports};
use crate::behaviour::xml::Element;
use crate::core::limits::{DISTANCE, Limit, SHARE, TEAM};
use crate::{Result, ValueKind};

/// The declaration of a built-in leaf. The compiler and the palette know the leaf only by this.
pub(super) struct BuiltInLeaf {
    pub(super) name: &'static str,
    /// One line for editors, which says what the node does.
    pub(super) help: &'static str,
    pub(super) ports: &'static [Port<'static>],
    pub(super) requirement: Requirement,
    pub(super) run: LeafFn,
}

/// What a leaf needs of its crowd or map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Requirement {
    None,
    Sight,
    Senses,
    Turning,
    Waypoints,
    Cover,
    /// The copy of other agents.
    Others,
}

/// A leaf's function. It is given the mask of the agents to run for, and returns their statuses.
#[derive(Clone, Copy)]
pub(super) enum LeafFn {
    Condition(fn(&mut LeafContext<'_>, u64) -> StatusMasks),
    /// An action that ends at once.
    Instant(fn(&mut LeafContext<'_>, u64) -> StatusMasks),
    Action(fn(&mut LeafContext<'_>, LeafCall, u64) -> StatusMasks),
    /// An action that needs no ticks until a message comes.
    Waiting(fn(&mut LeafContext<'_>, LeafCall, u64) -> StatusMasks),
}

pub(super) fn all() -> impl Iterator<Item = &'static BuiltInLeaf> {
    [
        basic::LEAVES,
        moving::LEAVES,
        sensing::LEAVES,
        influence::LEAVES,
        changing::LEAVES,
        targets::LEAVES,
        spots::LEAVES,
        tactics::LEAVES,
        messages::LEAVES,
        command::LEAVES,
        learned::LEAVES,
    ]
    .into_iter()
    .flatten()
}

const fn leaf(
    name: &'static str,
    help: &'static str,
    ports: &'static [Port<'static>],
    run: LeafFn,
) -> BuiltInLeaf {
    BuiltInLeaf { name, help, ports, requirement: Requirement::None, run }
}

impl BuiltInLeaf {
    /// Whether an `element` that does not fit this leaf may be another application's node of the
    /// same name.
    pub(super) fn may_be_foreign(&self, element: &Element, library: &Library) -> bool {
        let long_names = self.ports.iter().map(|port| port.name).filter(|name| name.len() > 3);
        let is_typo = |given: &str| {
            throng_io::slip_for(given, long_names.clone(), 1).is_some_and(|meant| meant != given)
        };
        let is_declared_otherwise = library
            .model(self.name)
            .iter()
            .any(|(port, _)| self.ports.iter().all(|own| own.name != port));
        is_declared_otherwise
            || library.has_host_nodes && !given_ports(element).any(|(given, _)| is_typo(given))
    }

    const fn requiring(self, requirement: Requirement) -> Self {
        Self { requirement, ..self }
    }
}

/// Refuses the ports of a leaf that chooses among agents or places, if they do not go together or do not suit the crowd.
pub(super) fn check_choices(
    leaf: &BuiltInLeaf,
    bound: &BoundLeaf,
    context: Option<&BindContext<'_>>,
) -> Result<()> {
    let requirement = match leaf.name {
        "CountAgents" | "PickTarget" => targets::requirement(bound)?,
        "PickSpot" => spots::requirement(bound)?,
        _ => return Ok(()),
    };
    context.map_or(Ok(()), |context| context.check_requirement(requirement))
}

const fn number(name: &'static str, limit: Limit, help: &'static str) -> Port<'static> {
    Port::new(name, PortType::Number(limit), help)
}

const fn metres(name: &'static str) -> Port<'static> {
    number(name, DISTANCE, "Metres")
}

const fn point(name: &'static str, help: &'static str) -> Port<'static> {
    Port::new(name, PortType::Input(ValueKind::Point), help)
}

const fn output(name: &'static str, kind: ValueKind, help: &'static str) -> Port<'static> {
    Port::new(name, PortType::Output(kind), help)
}

const PACE: Port<'_> = number("pace", SHARE, "A share of the agent's top speed").with_default("1");
const AROUND: Port<'_> = point("around", "The centre; by default the agent").optional();
const WHO: Port<'_> =
    Port::new("who", PortType::Input(ValueKind::Agent), "By default the agent itself").optional();
const ONLY_TEAM: Port<'_> = number("team", TEAM, "Only this team").optional();
/// A hidden port that holds the point to which the leaf last sent the agent.
const CHOSEN: Port<'_> = Port::new("", PortType::Hidden(ValueKind::Point), "").optional();
const FOUND: Port<'_> = output("point", ValueKind::Point, "What it found");
