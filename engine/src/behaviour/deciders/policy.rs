//! The selector that runs the child that a learned policy chooses.

use throng_systems::decide::{Bytecode, NodeKind, Operand};

use super::Part;
use crate::Result;
use crate::behaviour::blackboard::HIDDEN;
use crate::behaviour::compile::{Compiler, Cursor, check_children};
use crate::behaviour::leaves::learned::{ASK, GOAL, POLICY};
use crate::behaviour::ports::given_ports;
use crate::behaviour::xml::Element;

pub(super) static SELECTOR: Part = Part {
    add: Some(selector),
    ..Part::new("PolicySelector", "Runs the child that a learned policy chooses", &[POLICY, GOAL])
        .with_nodes()
};

/// Compiles to a leaf that asks the policy on every tick, followed by a switch on the answer. The
/// answer is read at once, so all such selectors share one key.
fn selector(compiler: &mut Compiler<'_>, element: &Element, at: Cursor) -> Result<()> {
    let key = format!("@{HIDDEN}choice");
    let answer = format!("{{{key}}}");
    let ports: Vec<_> = given_ports(element).chain([("choice", answer.as_str())]).collect();
    let (question, origin) =
        (Element::new(ASK.name, &ports, element.line), compiler.origin(element, at));
    let leaf = check_children(element, 2..=usize::MAX)
        .and_then(|()| compiler.bind(&ASK, &question, &origin))
        .and_then(|leaf| match (&leaf.policy, element.children.len()) {
            (Some(policy), children) if policy.checked.network.outputs() != children => {
                Err(policy
                    .output_mismatch(&format!("there are {children} children to choose from")))
            }
            _ => Ok(leaf),
        })
        .map_err(|error| compiler.error_at(element, at, error))?;

    let below = compiler.node(element, at, NodeKind::Reactive { swap: false })?;
    let asking = compiler.program.add_leaf(leaf, false);
    compiler.node(&question, below, asking)?;
    let code = compiler.read(element, at, |keys, tree| {
        let key = keys.key(&key, false)?;
        Ok(tree.add_code(
            Bytecode::default().with_result(Operand::Blackboard(keys.layout.keys[key].column as _)),
        ))
    })?;
    let below =
        compiler.node(&Element::new("Switch", &[], element.line), below, NodeKind::Switch(code))?;
    element.children.iter().try_for_each(|child| compiler.add(child, below))
}
