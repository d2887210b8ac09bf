//! What the user can ask for, and the words and keys for it.

use egui::{Button, Event, Id, InputState, Key, KeyboardShortcut, Modifiers, Ui};

use super::file::NodeId;
use super::splices::Spot;

/// Something to do to the selected node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    AddChild,
    AddSibling,
    Wrap,
    Retype,
    Earlier,
    Later,
    Duplicate,
    Cut,
    Copy,
    Paste,
    Unwrap,
    Delete,
    Breakpoint,
    Fold,
    Open,
}

/// Each command's label and shortcut, in the order of the menu.
const COMMANDS: [(Command, &str, Modifiers, Key); 15] = [
    (Command::AddChild, "Add child", Modifiers::NONE, Key::A),
    (Command::AddSibling, "Add sibling", Modifiers::NONE, Key::S),
    (Command::Wrap, "Wrap in parent", Modifiers::NONE, Key::W),
    (Command::Retype, "Change type", Modifiers::NONE, Key::T),
    (Command::Earlier, "Move up", Modifiers::ALT, Key::ArrowUp),
    (Command::Later, "Move down", Modifiers::ALT, Key::ArrowDown),
    (Command::Duplicate, "Duplicate", Modifiers::COMMAND, Key::D),
    (Command::Cut, "Cut", Modifiers::COMMAND, Key::X),
    (Command::Copy, "Copy", Modifiers::COMMAND, Key::C),
    (Command::Paste, "Paste", Modifiers::COMMAND, Key::V),
    (Command::Unwrap, "Replace by its children", Modifiers::NONE, Key::U),
    (Command::Delete, "Delete", Modifiers::NONE, Key::Delete),
    (Command::Breakpoint, "Toggle breakpoint", Modifiers::NONE, Key::B),
    (Command::Fold, "Fold or unfold", Modifiers::NONE, Key::H),
    (Command::Open, "Open subtree", Modifiers::NONE, Key::Enter),
];

/// Something that a frame's input asks for. It is done after the frame has been drawn.
pub(super) enum Action {
    Do(Command),
    Select(Option<NodeId>),
    /// Selects the neighbour in the direction of an arrow key.
    Walk(Key),
    /// Shows a node or a tree, wherever it is.
    GoTo(NodeId),
    Back,
    Fit,
    Find,
    Move(NodeId, Spot),
    Paste(String),
    ToggleBreakpoint(NodeId),
    SetAttribute {
        node: NodeId,
        name: String,
        value: Option<String>,
        gesture: Option<Id>,
    },
    AddTree,
    RenameTree(NodeId, String),
    RemoveTree(NodeId),
    MakeMain(NodeId),
}

impl Command {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        COMMANDS.into_iter().map(|(command, ..)| command)
    }
}

/// A line for each command, of which only the `allowed` can be chosen.
pub(super) fn menu(ui: &mut Ui, allowed: &[Command], actions: &mut Vec<Action>) {
    for (command, label, modifiers, key) in COMMANDS {
        if matches!(
            command,
            Command::Earlier | Command::Duplicate | Command::Unwrap | Command::Breakpoint
        ) {
            ui.separator();
        }
        let keys = ui.ctx().format_shortcut(&KeyboardShortcut::new(modifiers, key));
        if ui
            .add_enabled(allowed.contains(&command), Button::new(label).shortcut_text(keys))
            .clicked()
        {
            actions.push(Action::Do(command));
        }
    }
}

/// A button for each of the `wanted` commands.
pub(super) fn buttons(
    ui: &mut Ui,
    wanted: &[Command],
    allowed: &[Command],
    actions: &mut Vec<Action>,
) {
    for (command, label, modifiers, key) in
        COMMANDS.into_iter().filter(|(command, ..)| wanted.contains(command))
    {
        let keys = ui.ctx().format_shortcut(&KeyboardShortcut::new(modifiers, key));
        let button = ui.add_enabled(allowed.contains(&command), Button::new(label));
        if button.on_hover_text(format!("Key: {keys}")).clicked() {
            actions.push(Action::Do(command));
        }
    }
}

/// Takes the editor's keys out of the input.
pub(super) fn take_keys(input: &mut InputState, actions: &mut Vec<Action>) {
    input.events.retain(|event| {
        let action = match event {
            Event::Cut => Some(Action::Do(Command::Cut)),
            Event::Copy => Some(Action::Do(Command::Copy)),
            Event::Paste(text) => Some(Action::Paste(text.clone())),
            Event::Key { key, pressed: true, modifiers, .. } => action_of(*key, *modifiers),
            _ => None,
        };
        action.map(|action| actions.push(action)).is_none()
    });
}

fn action_of(pressed: Key, held: Modifiers) -> Option<Action> {
    let command = COMMANDS
        .into_iter()
        .find(|&(_, _, modifiers, key)| key == pressed && held.matches_exact(modifiers));
    command.map(|(command, ..)| Action::Do(command)).or(match pressed {
        Key::F if held.command_only() => Some(Action::Find),
        _ if held.any() => None,
        Key::F => Some(Action::Fit),
        Key::Backspace => Some(Action::Back),
        Key::ArrowUp | Key::ArrowDown | Key::ArrowLeft | Key::ArrowRight => {
            Some(Action::Walk(pressed))
        }
        _ => None,
    })
}
