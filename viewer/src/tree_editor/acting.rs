//! Carries out what the user has asked for.

use anyhow::{Context as _, Result, ensure};
use egui::{Context, Id, Key};

use super::TreeEditor;
use super::canvas::Aim;
use super::catalogue::{NodeType, Role};
use super::commands::{Action, Command};
use super::edits::Head;
use super::file::{NodeId, TreeFile};
use super::look::Caption;
use super::splices::{Fragment, Spot};
use crate::editing::{Choice, Picker};

/// What a line of the picker does.
#[derive(Clone)]
pub(super) enum Pick {
    /// The type of node chosen for a command on a node.
    Type(Command, NodeId, Head),
    Node(NodeId),
}

impl TreeEditor {
    /// Whether a command can be done to the selected node.
    pub(super) fn allows(&self, command: Command) -> bool {
        let Some((sheet, index)) = self.selected.and_then(|id| self.locate(id)) else {
            return false;
        };
        let (elements, is_own) = (&self.sheets[sheet].file.elements, sheet == 0);
        let element = &elements[index];
        let siblings = element.parent.map_or(&[][..], |parent| &elements[parent].children);
        match command {
            Command::AddChild => is_own && self.catalogue.has_room(element),
            Command::Paste => is_own && self.copied.is_some(),
            _ if element.is_tree() => false,
            Command::Copy | Command::Breakpoint => true,
            Command::Fold => !element.children.is_empty(),
            Command::Open => self.callee(element).is_some(),
            Command::Earlier => is_own && siblings.first() != Some(&index),
            Command::Later => is_own && siblings.last() != Some(&index),
            Command::Unwrap => is_own && !element.children.is_empty(),
            _ => is_own,
        }
    }

    pub(super) fn act(&mut self, action: Action, context: &Context) -> Result<()> {
        match action {
            Action::Do(command) => self.run(command, context)?,
            Action::Select(node) => self.selected = node,
            Action::Walk(key) => self.walk(key),
            Action::GoTo(node) => self.go_to(node),
            Action::Back => self.trail.pop().into_iter().for_each(|call| self.go_to(call)),
            Action::Fit => self.canvas.aim(Aim::Fit),
            Action::Find => {
                self.picker = Some(Picker::new(self.canvas.anchor, self.nodes_to_find()))
            }
            Action::Move(node, spot) => {
                self.commit(self.file().with_moved(self.own(node)?, spot)?, None);
                self.go_to(node);
            }
            Action::Paste(text) => self.paste(&text)?,
            Action::ToggleBreakpoint(node) => self.debugger.borrow_mut().toggle(node),
            Action::SetAttribute { node, name, value, gesture } => {
                self.commit(
                    self.file().with_attribute(self.own(node)?, &name, value.as_deref())?,
                    gesture,
                );
            }
            Action::AddTree => self.add_tree()?,
            Action::RenameTree(tree, name) => {
                let is_type = |name: &str| self.catalogue.supplies(name);
                self.commit(
                    self.file().with_tree_renamed(self.own(tree)?, name.trim(), is_type)?,
                    None,
                );
            }
            Action::RemoveTree(tree) => {
                self.commit(self.file().without_tree(self.own(tree)?)?, None)
            }
            Action::MakeMain(tree) => {
                let name = self.file().elements[self.own(tree)?].node_type();
                self.commit(self.file().with_main(name)?, None);
            }
        }
        Ok(())
    }

    /// The index of a node that may be edited.
    fn own(&self, node: NodeId) -> Result<usize> {
        self.file().find(node).context("that node is in another file; open that file to edit it")
    }

    fn commit(&mut self, file: TreeFile, gesture: Option<Id>) {
        if file.text() == self.document.text() {
            return;
        }
        self.document.edit(file.text().to_owned(), gesture);
        if let Some(source) = &self.source {
            self.debugger.borrow_mut().identities.record(source, &file);
        }
        self.sheets[0].file = file;
    }

    fn run(&mut self, command: Command, context: &Context) -> Result<()> {
        let Some(node) = self.selected.filter(|_| self.allows(command)) else { return Ok(()) };
        let Some((sheet, index)) = self.locate(node) else { return Ok(()) };
        let file = &self.sheets[sheet].file;
        let (element, parent) =
            (&file.elements[index], &file.elements[file.elements[index].parent.unwrap_or(0)]);
        let position = parent.children.partition_point(|&sibling| sibling < index);
        match command {
            Command::AddChild | Command::AddSibling | Command::Wrap | Command::Retype => {
                let holder =
                    self.catalogue.of(if command == Command::AddChild { element } else { parent });
                self.picker = Some(Picker::new(
                    self.canvas.anchor,
                    self.types_to_pick(command, node, holder),
                ));
            }
            Command::Earlier => {
                self.act(Action::Move(node, Spot::Before(parent.children[position - 1])), context)?
            }
            Command::Later => {
                self.act(Action::Move(node, Spot::After(parent.children[position + 1])), context)?
            }
            Command::Duplicate => self.insert(Spot::After(index), &file.copy(index))?,
            Command::Copy | Command::Cut => {
                let text = file.copy(index).text("");
                context.copy_text(text.clone());
                self.copied = Some(text);
                if command == Command::Cut {
                    self.run(Command::Delete, context)?;
                }
            }
            Command::Paste => self.paste(&self.copied.clone().unwrap_or_default())?,
            Command::Unwrap => {
                let first = file.elements[index + 1].id;
                self.commit(file.with_unwrapped(index)?, None);
                self.go_to(first);
            }
            Command::Delete => {
                let neighbour =
                    parent.children.get(position + 1).or(parent.children[..position].last());
                let next = neighbour.map_or(parent.id, |&neighbour| file.elements[neighbour].id);
                self.commit(file.without(index)?, None);
                self.go_to(next);
            }
            Command::Breakpoint => self.debugger.borrow_mut().toggle(node),
            Command::Fold => {
                if !self.folded.remove(&node) {
                    self.folded.insert(node);
                }
                self.canvas.aim(Aim::Reveal(node));
            }
            Command::Open => {
                if let Some(tree) = self.callee(element) {
                    self.trail.push(node);
                    self.go_to(tree);
                }
            }
        }
        Ok(())
    }

    pub(super) fn take_pick(&mut self, pick: Pick) -> Result<()> {
        let (command, node, head) = match pick {
            Pick::Type(command, node, head) => (command, node, head),
            Pick::Node(node) => {
                self.go_to(node);
                return Ok(());
            }
        };
        let index = self.file().find(node).context("the node is gone")?;
        let file = match command {
            Command::AddChild => return self.insert(Spot::Into(index), &head.node()),
            Command::AddSibling => return self.insert(Spot::After(index), &head.node()),
            Command::Wrap => self.file().with_wrapped(index, &head)?,
            _ => self.file().with_type(index, &head)?,
        };
        self.commit(file, None);
        self.go_to(self.file().elements[index].id);
        Ok(())
    }

    fn insert(&mut self, spot: Spot, fragment: &Fragment) -> Result<()> {
        self.commit(self.file().with_inserted(spot, fragment)?, None);
        self.go_to(fragment.id());
        Ok(())
    }

    /// Pastes into the selected node if it has room for a child, and otherwise after it.
    fn paste(&mut self, text: &str) -> Result<()> {
        let index = self.own(self.selected.context("select the node to paste at")?)?;
        let element = &self.file().elements[index];
        let has_room = self.catalogue.has_room(element);
        ensure!(
            has_room || !element.is_tree(),
            "a tree has one node at its top; select a node to paste at"
        );
        self.insert(
            if has_room { Spot::Into(index) } else { Spot::After(index) },
            &Fragment::parse(text)?,
        )
    }

    fn add_tree(&mut self) -> Result<()> {
        let is_free =
            |name: &String| self.sheets.iter().all(|sheet| sheet.file.tree_named(name).is_none());
        let name = (1..).map(|number| format!("Tree{number}")).find(is_free).unwrap_or_default();
        let mut file = self.file().with_tree(&name)?;
        // Nothing calls the new tree, so the engine could no longer tell which is the main one.
        if let Some(main) = self
            .main
            .as_ref()
            .filter(|main| file.main().is_none() && file.tree_named(main).is_some())
        {
            file = file.with_main(main).context("the main tree has no ID")?;
        }
        let added = file.tree_named(&name).map(|tree| file.elements[tree].id);
        self.commit(file, None);
        added.into_iter().for_each(|tree| self.go_to(tree));
        Ok(())
    }

    fn walk(&mut self, key: Key) {
        let Some((sheet, index)) = self.selected.and_then(|id| self.locate(id)) else {
            self.selected = self.shown;
            return;
        };
        let elements = &self.sheets[sheet].file.elements;
        let parent = elements[index].parent.filter(|_| !elements[index].is_tree());
        let mut siblings = parent.iter().flat_map(|&parent| &elements[parent].children).copied();
        let next = match key {
            Key::ArrowLeft => parent,
            Key::ArrowRight => elements[index].children.first().copied(),
            Key::ArrowUp => siblings.rfind(|&sibling| sibling < index),
            _ => siblings.find(|&sibling| sibling > index),
        };
        if let Some(next) = next {
            self.go_to(elements[next].id);
        }
    }

    /// The types to offer. The parts of the `holder` come first, and the parts of other deciders
    /// last.
    fn types_to_pick(
        &self,
        command: Command,
        node: NodeId,
        holder: Option<&NodeType>,
    ) -> Vec<Choice<Pick>> {
        let fits = |known: &&NodeType| command != Command::Wrap || known.max_children > 0;
        let mut types: Vec<_> = self.catalogue.types.iter().filter(fits).collect();
        types.sort_by_key(|known| {
            (holder.is_none_or(|holder| !holder.parts.contains(&known.name)), known.role)
        });
        let choice = |known: &NodeType| {
            let ports: Vec<_> = known.ports.iter().map(|port| port.name.as_str()).collect();
            let ports = if ports.is_empty() {
                String::new()
            } else {
                format!("\nPorts: {}", ports.join(", "))
            };
            let is_modelled =
                !known.is_supplied && !matches!(known.role, Role::Call | Role::Unknown);
            Choice {
                value: Pick::Type(command, node, known.head()),
                name: known.name.clone(),
                group: format!(
                    "{}{}",
                    if is_modelled { "the file's " } else { "" },
                    known.role.name()
                ),
                help: format!("{}{ports}", known.help()).trim().to_owned(),
            }
        };
        types.into_iter().filter(|known| !known.name.is_empty()).map(choice).collect()
    }

    fn nodes_to_find(&self) -> Vec<Choice<Pick>> {
        let mut choices = Vec::new();
        for file in self.sheets.iter().map(|sheet| &sheet.file) {
            for tree in file.trees() {
                choices.extend(file.elements[tree + 1..file.elements[tree].end].iter().map(
                    |node| {
                        let caption = Caption::of(node).to_string();
                        Choice {
                            value: Pick::Node(node.id),
                            group: format!("line {}", node.line),
                            help: format!("In the tree {}", file.elements[tree].node_type()),
                            name: caption,
                        }
                    },
                ));
            }
        }
        choices
    }
}
