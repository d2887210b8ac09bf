//! The dialogue that asks for a file's name, or whether to save edits.

use egui::{Id, Key, Modal, TextEdit};

#[derive(Clone, Copy)]
pub(super) enum Topic {
    Open,
    NewTree,
    NewScript,
    /// A file for the tree that is shown.
    SaveAs,
    /// Closing the tab with this index, or with `None` the window, while there are unsaved edits.
    Closing(Option<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Yes,
    Discard,
    Cancel,
}

pub(super) struct Question {
    pub(super) topic: Topic,
    /// The name that is being typed, or the names of the files with unsaved edits.
    pub(super) text: String,
    /// What was wrong with the last answer.
    pub(super) fault: Option<String>,
}

impl Question {
    pub(super) fn new(topic: Topic, text: String) -> Self {
        Self { topic, text, fault: None }
    }

    /// Draws the dialogue, and returns the answer once there is one.
    pub(super) fn show(&mut self, context: &egui::Context) -> Option<Answer> {
        let modal = Modal::new(Id::new("question")).show(context, |ui| self.pose(ui));
        modal.inner.or(modal.should_close().then_some(Answer::Cancel))
    }

    fn pose(&mut self, ui: &mut egui::Ui) -> Option<Answer> {
        let (heading, yes) = match self.topic {
            Topic::Open => ("Tree or visual script to open", "Open"),
            Topic::NewTree => ("File for the new tree", "Create"),
            Topic::NewScript => ("File for the new script", "Create and restart"),
            Topic::SaveAs => ("File for this tree", "Write it"),
            Topic::Closing(_) => ("There are edits that are not saved", "Save and close"),
        };
        ui.set_width(420.0);
        let (heading, is_closing) = (ui.heading(heading), matches!(self.topic, Topic::Closing(_)));
        if is_closing {
            ui.label(&self.text);
        } else {
            let field = TextEdit::singleline(&mut self.text).desired_width(f32::INFINITY);
            ui.add(field).labelled_by(heading.id).request_focus();
        }
        self.fault
            .iter()
            .for_each(|fault| _ = ui.colored_label(ui.visuals().error_fg_color, fault));
        let is_entered = !is_closing && ui.input(|input| input.key_pressed(Key::Enter));
        let choices =
            [(yes, Answer::Yes), ("Discard them", Answer::Discard), ("Cancel", Answer::Cancel)];
        let offered =
            choices.into_iter().filter(|(_, answer)| is_closing || *answer != Answer::Discard);
        let clicked = ui.horizontal(|ui| {
            offered.fold(None, |last, (label, answer)| {
                ui.button(label).clicked().then_some(answer).or(last)
            })
        });
        clicked.inner.or(is_entered.then_some(Answer::Yes))
    }
}
