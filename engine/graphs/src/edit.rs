//! Edits that must keep a graph's nodes, wires and declarations consistent.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalogue::RUN;
use crate::model::{MAX_COORDINATE, check_name};
use crate::{Graph, IdSource, Node, Pin, PinType, Role, Spec, Wire};

impl Graph {
    /// Adds a node, and returns its id.
    pub fn add_node(&mut self, ids: &mut IdSource, kind: &str, at: [i32; 2]) -> String {
        let id = ids.fresh(self);
        self.nodes.insert(
            id.clone(),
            Node { kind: kind.to_owned(), at: clamp_position(at), ..Node::default() },
        );
        id
    }

    /// Moves some nodes, within the range of coordinates that a file allows.
    pub fn move_nodes(&mut self, ids: &BTreeSet<String>, by: [i32; 2]) {
        for (_, node) in self.nodes.iter_mut().filter(|(id, _)| ids.contains(*id)) {
            node.at = clamp_position([0, 1].map(|axis| node.at[axis].saturating_add(by[axis])));
        }
    }

    /// Removes a node, with the wires from and to it.
    pub fn remove_node(&mut self, id: &str) {
        self.nodes.remove(id);
        self.nodes.values_mut().for_each(|node| node.wires.retain(|wire| wire.from != id));
    }

    /// Adds copies of some nodes, and returns their ids. The copies keep the wires among them, and
    /// the data wires from other nodes.
    pub fn duplicate(
        &mut self,
        ids: &mut IdSource,
        originals: &BTreeSet<String>,
    ) -> BTreeSet<String> {
        let mut copies = BTreeMap::new();
        for id in originals {
            let Some(node) = self.nodes.get(id).cloned() else { continue };
            let copy = ids.fresh(self);
            self.nodes.insert(copy.clone(), node);
            copies.insert(id.clone(), copy);
        }
        for (_, node) in
            self.nodes.iter_mut().filter(|(id, _)| copies.values().any(|copy| copy == *id))
        {
            let rewire = |wire: Wire| match copies.get(&wire.from) {
                Some(copy) => Some(Wire { from: copy.clone(), ..wire }),
                None => (wire.input != RUN).then_some(wire),
            };
            node.wires = std::mem::take(&mut node.wires).into_iter().filter_map(rewire).collect();
        }
        copies.into_values().collect()
    }

    /// Adds a wire that ends at the node `to`, and removes any wire or literal that it replaces.
    /// Fails if the types differ or the wire would close a cycle.
    pub fn connect(&mut self, to: &str, wire: Wire) -> Result<(), String> {
        let (wanted, given) = self.wire_types(to, &wire).ok_or("there is no such pin")?;
        if !wanted.accepts(given) {
            return Err(format!(
                "`{}` takes {}, not {}",
                wire.input,
                wanted.phrase(),
                given.phrase()
            ));
        }
        let is_execution = wanted == PinType::Execution;
        if self.depends_on(&wire.from, to, is_execution) {
            let remedy =
                if is_execution { "use a loop node" } else { "keep the value in a variable" };
            return Err(format!("that wire would close a cycle; {remedy} instead"));
        }
        for (id, node) in &mut self.nodes {
            node.wires.retain(|old| match is_execution {
                true => (&old.from, &old.output) != (&wire.from, &wire.output),
                false => id != to || old.input != wire.input,
            });
        }
        if let Some(node) = self.nodes.get_mut(to) {
            node.literals.remove(&wire.input);
            node.wires.insert(wire);
        }
        Ok(())
    }

    /// The types of a wire's input and output, if both pins exist.
    fn wire_types(&self, to: &str, wire: &Wire) -> Option<(PinType, PinType)> {
        let spec = |id: &str| self.spec(&self.nodes.get(id)?.kind).ok();
        let (target, source) = (spec(to)?, spec(&wire.from)?);
        Some((
            target.inputs[target.input(&wire.input)?].kind,
            source.outputs[source.output(&wire.output)?].kind,
        ))
    }

    /// Whether execution wires, or else data wires, lead from `source` to `node`. A node depends on
    /// itself.
    fn depends_on(&self, node: &str, source: &str, by_execution: bool) -> bool {
        let (mut stack, mut seen) = (vec![node], BTreeSet::new());
        while let Some(id) = stack.pop() {
            if let Some(node) = self.nodes.get(id).filter(|_| seen.insert(id)) {
                let wires = node.wires.iter().filter(|wire| (wire.input == RUN) == by_execution);
                stack.extend(wires.map(|wire| wire.from.as_str()));
            }
        }
        seen.contains(source)
    }

    /// A copy of a node without the wires and literals that fit no pin; `None` if they all fit, or
    /// if the node's type is unknown.
    pub fn mended(&self, id: &str) -> Option<Node> {
        let old = self.nodes.get(id)?;
        let (spec, mut node) = (self.spec(&old.kind).ok()?, old.clone());
        let is_unknown =
            |id: &str| self.nodes.get(id).is_some_and(|node| self.spec(&node.kind).is_err());
        node.wires.retain(|wire| {
            is_unknown(&wire.from)
                || self.wire_types(id, wire).is_some_and(|(wanted, given)| wanted.accepts(given))
        });
        node.literals.retain(|name, value| {
            spec.input(name).is_some_and(|pin| spec.inputs[pin].kind.accepts(value.kind()))
        });
        (node.wires != old.wires || node.literals != old.literals).then_some(node)
    }

    /// Renames a variable, also in its nodes.
    pub fn rename_variable(&mut self, old: &str, new: &str) -> Result<(), String> {
        if self.variables.contains_key(check_name(new)?) {
            return Err(format!("there is a variable `{new}` already"));
        }
        let variable = self.variables.remove(old).ok_or("there is no such variable")?;
        self.variables.insert(new.to_owned(), variable);
        self.rename_subject(&["get", "set"], &[old], new);
        Ok(())
    }

    /// Renames a function, leaf or message, also in its nodes.
    pub fn rename_signature(&mut self, role: Role, old: &str, new: &str) -> Result<(), String> {
        if self.signature(role, check_name(new)?).is_some() {
            return Err(format!("there is a {} `{new}` already", role.name()));
        }
        let signature =
            self.signatures.remove(&(role, old.to_owned())).ok_or("there is no such name")?;
        self.signatures.insert((role, new.to_owned()), signature);
        self.rename_subject(role.verbs(), &[old], new);
        Ok(())
    }

    /// Renames a parameter of the signature with this `name`. Its pins keep their wires and
    /// literals.
    pub fn rename_parameter(
        &mut self,
        role: Role,
        name: &str,
        old: &str,
        new: &str,
    ) -> Result<(), String> {
        let signature =
            self.signatures.get_mut(&(role, name.to_owned())).ok_or("there is no such name")?;
        if role.reserved().contains(&check_name(new)?)
            || signature.parameters().any(|other| other.name == new)
        {
            return Err(format!("the name `{new}` is taken"));
        }
        let renamed = |pin: &mut String| {
            if pin == old {
                new.clone_into(pin);
            }
        };
        signature
            .inputs
            .iter_mut()
            .chain(&mut signature.outputs)
            .for_each(|parameter| renamed(&mut parameter.name));
        self.rename_subject(role.verbs(), &[name, old], new);
        let kinds: Vec<String> = role.verbs().iter().map(|verb| format!("{verb} {name}")).collect();
        let own: BTreeSet<String> = self
            .nodes
            .iter()
            .filter(|(_, node)| kinds.contains(&node.kind))
            .map(|(id, _)| id.clone())
            .collect();
        for (id, node) in &mut self.nodes {
            let mut wires = Vec::from_iter(std::mem::take(&mut node.wires));
            wires
                .iter_mut()
                .filter(|wire| own.contains(&wire.from))
                .for_each(|wire| renamed(&mut wire.output));
            if own.contains(id) {
                wires.iter_mut().for_each(|wire| renamed(&mut wire.input));
                node.margin.inner.iter_mut().for_each(|(key, _)| renamed(key));
                let value = node.literals.remove(old);
                node.literals.extend(value.map(|value| (new.to_owned(), value)));
            }
            node.wires.extend(wires);
        }
        Ok(())
    }

    /// Renames a word in nodes' kinds. In each kind that is one of `verbs` followed by the words of
    /// `path`, `new` replaces the last word of `path`.
    fn rename_subject(&mut self, verbs: &[&str], path: &[&str], new: &str) {
        for node in self.nodes.values_mut() {
            let mut words: Vec<&str> = node.kind.split(' ').collect();
            if verbs.contains(&words[0]) && words[1..].starts_with(path) {
                words[path.len()] = new;
                node.kind = words.join(" ");
            }
        }
    }
}

fn clamp_position(at: [i32; 2]) -> [i32; 2] {
    at.map(|part| part.clamp(-MAX_COORDINATE, MAX_COORDINATE))
}

impl Spec {
    /// The input that a wire from an output of this type should go to: the first of the same type,
    /// or else one that takes any type.
    pub fn input_for(&self, output: PinType) -> Option<&Pin> {
        let exact = self.inputs.iter().find(|pin| pin.kind == output);
        exact.or_else(|| self.inputs.iter().find(|pin| pin.kind.accepts(output)))
    }

    /// The first output that an input of this type accepts.
    pub fn output_for(&self, input: PinType) -> Option<&Pin> {
        self.outputs.iter().find(|pin| input.accepts(pin.kind))
    }
}
