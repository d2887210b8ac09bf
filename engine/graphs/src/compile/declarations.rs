//! Checking variables and signatures.

use crate::{Graph, Problem, Role, Scope, Signature, Variable};

/// The most inputs of a signature, and the most outputs. The engine's messages have the same limit.
const MAX_PARAMETERS: usize = 16;

impl Role {
    /// The names that a parameter cannot have, because the role's nodes use them for other things.
    pub(crate) fn reserved(self) -> &'static [&'static str] {
        match self {
            Self::Function => &["run", "then"],
            Self::Leaf => &["then", "me", "name", "ID"],
            Self::Message => &[
                "run",
                "then",
                "sender",
                "recipient",
                "only_near",
                "only_within",
                "only_team",
                "after_seconds",
            ],
        }
    }
}

pub(super) fn check(graph: &Graph, problems: &mut Vec<Problem>) {
    for (name, variable) in &graph.variables {
        let cause = variable_error(variable).map(|cause| format!("the variable `{name}` {cause}"));
        problems.extend(cause.map(|cause| Problem::at(variable.margin.line, cause)));
    }
    for ((role, name), signature) in &graph.signatures {
        let subject = format!("the {} `{name}`", role.name());
        let mut report =
            |line, cause: &str| problems.push(Problem::at(line, format!("{subject} {cause}")));
        check_parameters(*role, signature, &mut report);
        let (verbs, entry) = match role {
            Role::Function => (&["function"][..], format!("Function {name}")),
            Role::Leaf => {
                (&["leaf_tick", "leaf_start", "leaf_halt"][..], format!("Leaf {name}: tick"))
            }
            Role::Message => continue,
        };
        let mut repeated = Vec::new();
        for verb in verbs {
            let kind = format!("{verb} {name}");
            let mut entries = graph.nodes.iter().filter(|(_, node)| node.kind == kind);
            if entries.next().is_none() && *verb == verbs[0] {
                report(
                    signature.margin.line,
                    &format!("has nowhere to begin; add the node \"{entry}\""),
                );
            }
            repeated.extend(entries);
        }
        problems.extend(repeated.into_iter().map(|(id, node)| Problem {
            node: Some(id.clone()),
            ..Problem::at(
                node.margin.line,
                format!("{subject} has such a node already; remove one"),
            )
        }));
    }
}

fn variable_error(&Variable { scope, kind, ref initial, .. }: &Variable) -> Option<String> {
    match initial {
        _ if !scope.types().contains(&kind) => {
            Some(format!("is {}, which only a local one can be", kind.phrase()))
        }
        Some(_) if scope == Scope::Agent => {
            Some("gets its initial value from its crowd; remove this one".into())
        }
        Some(value) if value.kind() != kind => Some(format!(
            "is {}, but its initial value is {}",
            kind.phrase(),
            value.kind().phrase()
        )),
        _ => None,
    }
}

fn check_parameters(role: Role, signature: &Signature, report: &mut impl FnMut(usize, &str)) {
    if signature.inputs.len().max(signature.outputs.len()) > MAX_PARAMETERS {
        return report(
            signature.margin.line,
            &format!("can have {MAX_PARAMETERS} inputs and as many outputs at most"),
        );
    }
    for (index, parameter) in signature.parameters().enumerate() {
        let (name, line) = (&parameter.name, signature.margin.line_of(&parameter.name));
        if role.reserved().contains(&name.as_str()) {
            report(line, &format!("cannot have a `{name}`, since that name is reserved"));
        } else if signature.parameters().take(index).any(|earlier| earlier.name == *name) {
            report(line, &format!("has `{name}` twice"));
        } else if !role.types().contains(&parameter.kind) {
            report(
                line,
                &format!(
                    "cannot take {}; make `{name}` a number, point, text or agent",
                    parameter.kind.phrase()
                ),
            );
        }
    }
}
