//! The words and colours for a node, which the graph and the outline share.

use std::fmt;

use egui::{Color32, Painter, Pos2, Sense, Stroke, Ui, vec2};
use throng::Outcome;

use super::catalogue::Role;
use super::check::Problem;
use super::debugger::Light;
use super::file::Element;

pub(super) const ERROR: Color32 = Color32::from_rgb(255, 110, 110);
const WARNING: Color32 = Color32::from_rgb(255, 170, 70);
const BREAKPOINT: Color32 = Color32::from_rgb(255, 50, 60);
/// The most letters of ports in a caption. The side panel has them all.
const DETAIL_LETTERS: usize = 120;

/// What a node is called.
pub(super) struct Caption {
    /// Its type, and its name if it has one.
    pub(super) title: String,
    /// Its ports.
    pub(super) detail: String,
}

impl Caption {
    pub(super) fn new<'a>(
        node_type: &str,
        attributes: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let (mut title, mut ports) = (node_type.to_owned(), Vec::new());
        for (name, value) in attributes.filter(|(name, value)| *name != "ID" && !value.is_empty()) {
            let value = value.split_whitespace().collect::<Vec<_>>().join(" ");
            match name {
                "name" => title = format!("{node_type} {value}"),
                "code" => ports.push(value),
                _ => ports.push(format!("{name}={value}")),
            }
        }
        let mut detail = ports.join(", ");
        if let Some((cut, _)) = detail.char_indices().nth(DETAIL_LETTERS) {
            detail.replace_range(cut.., "…");
        }
        Self { title, detail }
    }

    pub(super) fn of(element: &Element) -> Self {
        let kind = match element.node_type() {
            name if element.is_tree() => format!("Tree {name}"),
            name if element.is_call() => format!("SubTree {name}"),
            "" => element.tag.clone(),
            name => name.to_owned(),
        };
        Self::new(
            kind.trim_end(),
            element.attributes.iter().map(|known| (known.name.as_str(), known.value.as_str())),
        )
    }

    /// What a screen reader says.
    pub(super) fn label(&self, light: Option<&Light>) -> String {
        light.map_or(self.to_string(), |light| format!("{self}: {}", light.word()))
    }
}

impl fmt::Display for Caption {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}{}{}",
            self.title,
            if self.detail.is_empty() { "" } else { " " },
            self.detail
        )
    }
}

fn result(outcome: Option<Outcome>) -> (&'static str, Color32) {
    match outcome {
        Some(Outcome::Running) => ("running", Color32::from_rgb(250, 205, 60)),
        Some(Outcome::Success) => ("success", Color32::from_rgb(80, 200, 120)),
        Some(Outcome::Failure) => ("failure", Color32::from_rgb(235, 95, 90)),
        Some(_) => ("skipped", Color32::from_gray(160)),
        None => ("halted", Color32::from_rgb(180, 140, 250)),
    }
}

impl Light {
    fn look(&self) -> (&'static str, Color32) {
        let is_transition =
            self.visit.as_ref().is_some_and(|visit| visit.node_type() == "Transition");
        match self.outcome {
            Some(Outcome::Success) if is_transition => ("taken", result(self.outcome).1),
            Some(Outcome::Failure) if is_transition => {
                ("not taken", result(Some(Outcome::Skipped)).1)
            }
            outcome => result(outcome),
        }
    }

    pub(super) fn word(&self) -> &'static str {
        self.look().0
    }

    /// The result's colour, which is fainter if the result is from an earlier tick.
    pub(super) fn colour(&self) -> Color32 {
        self.look().1.gamma_multiply(if self.is_fresh { 1.0 } else { 0.45 })
    }

    pub(super) fn reason(&self) -> String {
        match &self.visit {
            Some(visit) => format!("{} in step {}: {}", self.word(), visit.tick() + 1, visit.why()),
            None => "running since before the agent was inspected".to_owned(),
        }
    }
}

impl Problem {
    pub(super) fn colour(&self) -> Color32 {
        if self.is_error { ERROR } else { WARNING }
    }
}

impl Role {
    pub(super) fn colour(self) -> Color32 {
        match self {
            Self::Control => Color32::from_rgb(90, 150, 235),
            Self::Decorator => Color32::from_rgb(70, 185, 195),
            Self::Call => Color32::from_rgb(215, 130, 190),
            Self::Action => Color32::from_gray(235),
            Self::Condition => Color32::from_rgb(195, 165, 125),
            Self::Part => Color32::from_rgb(130, 130, 225),
            Self::Unknown => Color32::from_gray(170),
        }
    }
}

/// Says what the colours of results mean.
pub(super) fn legend(ui: &mut Ui) {
    ui.spacing_mut().item_spacing.x = 4.0;
    for outcome in [
        Some(Outcome::Running),
        Some(Outcome::Success),
        Some(Outcome::Failure),
        None,
        Some(Outcome::Skipped),
    ] {
        let (word, colour) = result(outcome);
        let (swatch, _) = ui.allocate_exact_size(vec2(8.0, 8.0), Sense::hover());
        ui.painter().rect_filled(swatch, 2.0, colour);
        ui.small(word).on_hover_text("A faint colour is a result of an earlier tick");
    }
}

/// The dot that is filled while a node has a breakpoint.
pub(super) fn paint_dot(
    painter: &Painter,
    centre: Pos2,
    radius: f32,
    is_set: bool,
    is_hovered: bool,
) {
    if is_set {
        painter.circle(centre, radius * 1.15, BREAKPOINT, Stroke::new(1.0, Color32::WHITE));
    } else {
        let colour = if is_hovered { BREAKPOINT } else { Color32::from_gray(115) };
        painter.circle_stroke(centre, radius, Stroke::new(1.0, colour));
    }
}
