//! The types of node that an editor does not know, as a `TreeNodesModel`.

use quick_xml::escape::escape;

use super::controls::CONTROLS;
use super::leaves::{self, Run};
use super::ports::{Form, Lack, Port};
use super::{HostLeaf, deciders};

pub(crate) fn palette(host_leaves: &[HostLeaf]) -> String {
    let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<root BTCPP_format=\"4\">\n  <TreeNodesModel>\n".to_owned();
    let is_free = |name: &str| host_leaves.iter().all(|leaf| leaf.name() != name);
    for control in CONTROLS.iter().filter(|control| !control.is_standard && is_free(control.name)) {
        let role = if *control.children.end() == 1 { "Decorator" } else { "Control" };
        xml += &node(role, control.name, control.ports.iter().copied());
    }
    for part in deciders::all()
        .flat_map(|decider| [decider].into_iter().chain(decider.parts()))
        .filter(|part| is_free(part.name))
    {
        xml += &node(
            if part.has_children() { "Control" } else { "Action" },
            part.name,
            part.ports.iter().copied(),
        );
    }
    for leaf in leaves::all().filter(|leaf| is_free(leaf.name)) {
        let role = if matches!(leaf.run, Run::Condition(_)) { "Condition" } else { "Action" };
        xml += &node(role, leaf.name, leaf.ports.iter().copied());
    }
    for leaf in host_leaves {
        xml += &node(
            if leaf.is_instant() { "Condition" } else { "Action" },
            leaf.name(),
            leaf.ports(),
        );
    }
    xml + "  </TreeNodesModel>\n</root>\n"
}

fn node<'a>(role: &str, name: &str, ports: impl Iterator<Item = Port<'a>>) -> String {
    let ports: String = ports.filter(|port| !port.name.is_empty()).map(port).collect();
    format!("    <{role} ID=\"{}\">\n{ports}    </{role}>\n", escape(name))
}

fn port(Port { name, form, lack, help }: Port<'_>) -> String {
    let tag = if matches!(form, Form::Output(_)) { "output_port" } else { "input_port" };
    let (kind, help) = match form {
        Form::Number(_) => ("number".to_owned(), help.to_owned()),
        Form::Input(kind) | Form::Output(kind) => (kind.to_string(), help.to_owned()),
        Form::Choice(words) => ("text".to_owned(), format!("{help}: {}", words.join(", "))),
        _ => ("text".to_owned(), help.to_owned()),
    };
    let default = if let Lack::Gives(text) = lack {
        format!(" default=\"{}\"", escape(text))
    } else {
        String::new()
    };
    format!(
        "      <{tag} name=\"{}\" type=\"{kind}\"{default}>{}</{tag}>\n",
        escape(name),
        escape(help)
    )
}
