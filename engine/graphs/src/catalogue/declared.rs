//! The types of node that come with a graph's own variables, functions, leaves and messages.

use super::{Context, Entry, Flow, Pin, Spec, Unset, checked_read};
use crate::compile::identifier;
use crate::problem::unknown;
use crate::value::quote_for_lua;
use crate::{Graph, Literal, Parameter, PinType, Role, Scope, Signature, Variable};

/// The verbs of the node kinds that read or write a variable.
const VARIABLE_VERBS: [&str; 2] = ["get", "set"];

impl Role {
    /// The verbs of the node kinds that belong to a signature of this role.
    pub(crate) fn verbs(self) -> &'static [&'static str] {
        match self {
            Self::Function => &["function", "call", "return"],
            Self::Leaf => &["leaf_start", "leaf_tick", "leaf_halt", "get_port", "set_port"],
            Self::Message => &["on_message", "publish"],
        }
    }
}

/// Every node kind that the graph's declarations could give. Some have no spec, such as `set_port`
/// for an input.
pub(super) fn kinds(graph: &Graph) -> Vec<String> {
    let mut kinds: Vec<String> = graph
        .variables
        .keys()
        .flat_map(|name| VARIABLE_VERBS.map(|verb| format!("{verb} {name}")))
        .collect();
    for ((role, name), signature) in &graph.signatures {
        for verb in role.verbs() {
            if verb.ends_with("_port") {
                kinds.extend(
                    signature.parameters().map(|port| format!("{verb} {name} {}", port.name)),
                );
            } else {
                kinds.push(format!("{verb} {name}"));
            }
        }
    }
    kinds
}

/// The spec of a declared kind, or why there is none. `None` if `kind` does not have the form of a
/// declared kind.
pub(super) fn spec(graph: &Graph, kind: &str) -> Option<Result<Spec, String>> {
    let (verb, name, port) = match kind.split(' ').collect::<Vec<_>>()[..] {
        [verb, name, port] if verb.ends_with("_port") => (verb, name, port),
        [verb, name] if !verb.ends_with("_port") => (verb, name, ""),
        _ => return None,
    };
    let subject = Subject { kind, verb, name };
    if VARIABLE_VERBS.contains(&verb) {
        let found = graph.variables.get(name).map(|variable| subject.of_variable(variable));
        return Some(
            found.ok_or_else(|| {
                unknown("variable", name, graph.variables.keys().map(String::as_str))
            }),
        );
    }
    let role = [Role::Function, Role::Leaf, Role::Message]
        .into_iter()
        .find(|role| role.verbs().contains(&verb))?;
    let Some(signature) = graph.signature(role, name) else {
        let known = graph.signatures.keys().filter(|key| key.0 == role);
        return Some(Err(unknown(role.name(), name, known.map(|key| key.1.as_str()))));
    };
    Some(match role {
        Role::Function => Ok(Spec { group: "Functions", ..subject.of_function(signature) }),
        Role::Message => Ok(Spec { group: "Messages", ..subject.of_message(signature) }),
        Role::Leaf if port.is_empty() => subject.of_leaf(signature),
        Role::Leaf => subject.of_port(signature, port),
    })
}

struct Subject<'a> {
    kind: &'a str,
    verb: &'a str,
    name: &'a str,
}

fn pins(parameters: &[Parameter]) -> Vec<Pin> {
    parameters.iter().map(|parameter| Pin::new(&parameter.name, parameter.kind)).collect()
}

/// The placeholders of `count` pins, numbered from `first`.
fn placeholders(first: usize, count: usize) -> Vec<String> {
    (first..first + count).map(|index| format!("${index}")).collect()
}

impl Subject<'_> {
    fn spec(
        &self,
        title: String,
        help: &str,
        flow: Flow,
        pins: [Vec<Pin>; 2],
        lua: String,
    ) -> Spec {
        Spec { help: help.to_owned(), lua, ..Spec::new(self.kind.to_owned(), title, flow, pins) }
    }

    fn of_variable(&self, variable: &Variable) -> Spec {
        let (name, &Variable { scope, kind, .. }) = (self.name, variable);
        let (key, field) = (quote_for_lua(name), format!("v.{}_local", identifier(name)));
        let initial = variable.initial.as_ref().map_or_else(|| kind.zero_in_lua(), Literal::lua);
        let owner = (scope == Scope::Agent)
            .then(|| Pin { unset: Unset::Me, ..Pin::new("agent", PinType::Agent) });
        let (mut inputs, value) = (Vec::from_iter(owner), Pin::new("value", kind));
        let help = match scope {
            Scope::Local => {
                "A variable that each call of a handler, leaf or function has for itself."
            }
            Scope::Scene => "A key of the scene's blackboard. Leaves can only read it.",
            Scope::Agent => "A key of an agent's blackboard, which its tree must name.",
        };
        let spec = if self.verb == "get" {
            let read = |source: String| {
                checked_read("$value", &source, kind, &initial, &format!("`{name}`"))
            };
            let lua = match scope {
                Scope::Local => format!("$value = if {field} == nil then {initial} else {field}"),
                Scope::Scene => read(format!("throng.scene_value({key})")),
                Scope::Agent => read(format!("@agent:value({key})")),
            };
            self.spec(format!("Get {name}"), help, Flow::Pure, [inputs, vec![value]], lua)
        } else {
            let (lua, context) = match scope {
                Scope::Local => (format!("{field} = $value"), Context::Anywhere),
                Scope::Scene => {
                    (format!("throng.set_scene_value({key}, $value)"), Context::Handler)
                }
                Scope::Agent => (format!("@agent:set_value({key}, $value)"), Context::Anywhere),
            };
            inputs.push(value);
            Spec {
                context,
                ..self.spec(format!("Set {name}"), help, Flow::Action, [inputs, Vec::new()], lua)
            }
        };
        Spec { group: "Variables", ..spec }
    }

    fn of_function(&self, Signature { inputs, outputs, .. }: &Signature) -> Spec {
        let name = self.name.to_owned();
        let assign = |targets: Vec<String>, source: String| match targets.is_empty() {
            true => source,
            false => format!("{} = {source}", targets.join(", ")),
        };
        match self.verb {
            "function" => {
                let lua = assign(
                    placeholders(1, inputs.len()),
                    if inputs.is_empty() { "" } else { "..." }.into(),
                );
                let (title, flow) =
                    (format!("Function {name}"), Flow::Entry(Entry::Function(name)));
                self.spec(
                    title,
                    "Where the function begins.",
                    flow,
                    [Vec::new(), pins(inputs)],
                    lua,
                )
            }
            "call" => {
                let arguments =
                    [vec!["me".to_owned()], placeholders(1, inputs.len())].concat().join(", ");
                let call = format!("functions[{}]({arguments})", quote_for_lua(&name));
                let lua = assign(placeholders(inputs.len() + 2, outputs.len()), call);
                let (title, flow) = (format!("Call {name}"), Flow::Call(name));
                self.spec(
                    title,
                    "Runs the function, and then goes on.",
                    flow,
                    [pins(inputs), pins(outputs)],
                    lua,
                )
            }
            _ => {
                let (title, lua) =
                    (format!("Return from {name}"), placeholders(1, outputs.len()).join(", "));
                let help = "Ends the function with these results.";
                let spec = self.spec(title, help, Flow::Return, [pins(outputs), Vec::new()], lua);
                Spec { context: Context::FunctionBody(name), ..spec }
            }
        }
    }

    fn of_message(&self, Signature { inputs: arguments, .. }: &Signature) -> Spec {
        let (name, mut all) = (self.name, pins(arguments));
        let optional = |(name, kind)| Pin { unset: Unset::Nothing, ..Pin::new(name, kind) };
        let numbered =
            (1..).zip(arguments).map(|(index, argument)| (format!("${index}"), argument));
        if self.verb == "on_message" {
            let mut lua = String::from("$sender, $recipient = event.sender, event.recipient\n");
            for (target, Parameter { name, kind }) in numbered {
                let source = format!("event.arguments[{}]", quote_for_lua(name));
                let message = quote_for_lua(&format!("the message has no argument `{name}`"));
                // Only points and agents can be unset.
                let otherwise = match kind {
                    PinType::Point | PinType::Agent => kind.zero_in_lua(),
                    _ => format!("error({message}, 0)"),
                };
                lua += &checked_read(&target, &source, *kind, &otherwise, &format!("`{name}`"));
            }
            all.extend([("sender", PinType::Agent), ("recipient", PinType::Agent)].map(optional));
            // Each point comes again with its height, unless an argument has that name.
            for Parameter { name, .. } in arguments.iter().filter(|own| own.kind == PinType::Point)
            {
                let pin = format!("{name}_place");
                if arguments.iter().all(|own| own.name != pin) {
                    all.push(Pin::new(&pin, PinType::Point));
                    lua += &format!(
                        "${} = event.places[{}] or vector.zero\n",
                        all.len(),
                        quote_for_lua(name)
                    );
                }
            }
            let flow = Flow::Entry(Entry::Handler("subscribe", name.to_owned()));
            let help = "Runs for each such message that is delivered, whomever it is for.";
            return self.spec(format!("On message {name}"), help, flow, [Vec::new(), all], lua);
        }
        let fields: Vec<String> = numbered
            .map(|(source, argument)| format!("[{}] = {source}", quote_for_lua(&argument.name)))
            .collect();
        let lua = format!(
            "throng.publish({}, {{ {} }}, {{ by = $sender, to = $recipient, near = $only_near, \
             within = $only_within, teams = $only_team, after = $after_seconds }})",
            quote_for_lua(name),
            fields.join(", ")
        );
        let options = [
            ("sender", PinType::Agent),
            ("recipient", PinType::Agent),
            ("only_near", PinType::Point),
            ("only_within", PinType::Number),
            ("only_team", PinType::Number),
            ("after_seconds", PinType::Number),
        ];
        all.extend(options.map(optional));
        let help = "Sends a message: to one agent, to those near a point, or to all. A leaf's agent is its sender.";
        self.spec(format!("Publish {name}"), help, Flow::Action, [all, Vec::new()], lua)
    }

    fn of_leaf(&self, signature: &Signature) -> Result<Spec, String> {
        let name = self.name;
        let (stage, help) = match self.verb {
            "leaf_tick" => {
                ("tick", "Runs in each tick of the leaf; in the first only if it has no start.")
            }
            _ if signature.is_instant => {
                return Err(format!("`{name}` is instant, so it has no start or halt"));
            }
            "leaf_start" => {
                ("start", "Runs in the first tick of the leaf. End with Keep running to go on.")
            }
            _ => ("halt", "Runs when the tree breaks the leaf off."),
        };
        let reads = (2..)
            .zip(&signature.inputs)
            .map(|(index, port)| format!("${index} = {}\n", read_port(port)));
        let lua = format!("$1 = me\n{}", reads.collect::<String>());
        let outputs = [vec![Pin::new("me", PinType::Agent)], pins(&signature.inputs)].concat();
        let flow = Flow::Entry(Entry::Leaf(name.to_owned(), stage));
        Ok(Spec {
            group: "Leaves",
            ..self.spec(format!("Leaf {name}: {stage}"), help, flow, [Vec::new(), outputs], lua)
        })
    }

    fn of_port(&self, signature: &Signature, port: &str) -> Result<Spec, String> {
        let (leaf, is_read) = (self.name, self.verb == "get_port");
        let ports =
            || signature.parameters().skip(if is_read { 0 } else { signature.inputs.len() });
        let found = ports().find(|known| known.name == port).ok_or_else(|| {
            unknown(
                if is_read { "port" } else { "output port" },
                port,
                ports().map(|known| known.name.as_str()),
            )
        })?;
        let value = vec![Pin::new("value", found.kind)];
        let spec = if is_read {
            let (title, lua) =
                (format!("Get {leaf}.{port}"), format!("$value = {}", read_port(found)));
            self.spec(title, "What a port of the leaf holds.", Flow::Pure, [Vec::new(), value], lua)
        } else {
            let (title, lua) =
                (format!("Set {leaf}.{port}"), format!("me:set({}, $value)", quote_for_lua(port)));
            self.spec(
                title,
                "Writes to an output port of the leaf.",
                Flow::Action,
                [value, Vec::new()],
                lua,
            )
        };
        Ok(Spec { group: "Leaves", context: Context::Leaf(Some(leaf.to_owned())), ..spec })
    }
}

fn read_port(port: &Parameter) -> String {
    format!("me:get({}) or {}", quote_for_lua(&port.name), port.kind.zero_in_lua())
}
