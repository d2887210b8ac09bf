//! Describes the types of node for an editor, as a `TreeNodesModel`.

use quick_xml::escape::escape;

use super::controls::CONTROLS;
use super::leaves::{self, LeafFn};
use super::library::GUARDED_TRANSITION;
use super::ports::{IfMissing, Port, PortType};
use super::{HostLeaf, deciders};

/// The editor that a palette is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Editor {
    /// Groot2, which knows the standard nodes and gets only the attributes of BehaviorTree.CPP's
    /// models.
    Groot,
    /// An editor that gets every node, and Throng's further attributes.
    Any,
}

pub(crate) fn palette(host_leaves: &[HostLeaf], editor: Editor) -> String {
    let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<root BTCPP_format=\"4\">\n  <TreeNodesModel>\n".to_owned();
    let is_free = |name: &str| host_leaves.iter().all(|leaf| leaf.name() != name);
    let is_full = editor == Editor::Any;
    let mut add = |role: &str, name: &str, help: &str, more: &str, ports: &[Port<'_>]| {
        let named = ports.iter().filter(|port| !port.name.is_empty());
        let ports: String = named.map(|&named| port(named, is_full)).collect();
        let help = match help {
            "" => String::new(),
            help => format!(" help=\"{}\"", escape(help)),
        };
        let more = if is_full { format!("{more}{help}") } else { String::new() };
        xml += &format!("    <{role} ID=\"{}\"{more}>\n{ports}    </{role}>\n", escape(name));
    };
    for control in
        CONTROLS.iter().filter(|control| (is_full || !control.is_standard) && is_free(control.name))
    {
        let (role, more) = match *control.children.end() {
            0 if control.name == "ScriptCondition" => ("Condition", String::new()),
            0 => ("Action", String::new()),
            1 => ("Decorator", String::new()),
            usize::MAX => ("Control", String::new()),
            most => ("Control", format!(" max_children=\"{most}\"")),
        };
        add(role, control.name, control.help, &more, control.ports);
    }
    for part in deciders::all()
        .flat_map(|decider| [decider].into_iter().chain(decider.parts()))
        .filter(|part| is_free(part.name))
    {
        let held: Vec<_> = part.holds.iter().map(|held| held.name).collect();
        let more = match held.is_empty() {
            true => String::new(),
            false => format!(" parts=\"{}\"", held.join(" ")),
        };
        let role = if part.has_children() { "Control" } else { "Action" };
        if part.name == "Transition" && !is_full {
            add("Action", part.name, part.help, &more, part.ports);
            add(role, GUARDED_TRANSITION, part.help, &more, part.ports);
        } else {
            add(role, part.name, part.help, &more, part.ports);
        }
    }
    for leaf in leaves::all().filter(|leaf| is_free(leaf.name)) {
        let role = if matches!(leaf.run, LeafFn::Condition(_)) { "Condition" } else { "Action" };
        add(role, leaf.name, leaf.help, "", leaf.ports);
    }
    for leaf in host_leaves {
        let role = if leaf.is_instant() { "Condition" } else { "Action" };
        add(role, leaf.name(), "", "", &leaf.ports().collect::<Vec<_>>());
    }
    xml + "  </TreeNodesModel>\n</root>\n"
}

fn port(Port { name, port_type, if_missing, help }: Port<'_>, is_full: bool) -> String {
    let tag = if matches!(port_type, PortType::Output(_)) { "output_port" } else { "input_port" };
    let (kind, help) = match port_type {
        PortType::Number(_) => ("number".to_owned(), help.to_owned()),
        PortType::Input(kind) | PortType::Output(kind) => (kind.to_string(), help.to_owned()),
        PortType::Choice(words) => ("text".to_owned(), format!("{help}: {}", words.join(", "))),
        _ => ("text".to_owned(), help.to_owned()),
    };
    let default = match if_missing {
        IfMissing::Default(text) => format!(" default=\"{}\"", escape(text)),
        IfMissing::Error if is_full => " required=\"true\"".to_owned(),
        _ => String::new(),
    };
    format!(
        "      <{tag} name=\"{}\" type=\"{kind}\"{default}>{}</{tag}>\n",
        escape(name),
        escape(help)
    )
}
