//! A pop-up list with fuzzy search, for the type of a new node.

use egui::{Area, Frame, Id, Key, Modifiers, Order, Pos2, ScrollArea, TextEdit};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

const WIDTH: f32 = 300.0;
const HEIGHT: f32 = 280.0;

/// One line of a [`Picker`].
pub struct Choice<T> {
    /// The value that picking this line returns.
    pub value: T,
    /// The name that is shown and searched.
    pub name: String,
    /// Its kind, which is searched too.
    pub group: String,
    /// The tooltip.
    pub help: String,
}

/// What became of a [`Picker`] in one frame.
pub enum Picked<T> {
    /// The picker is still open.
    Waiting,
    /// The user closed it without a choice.
    Nothing,
    /// The user's choice.
    One(T),
}

/// An open list.
pub struct Picker<T> {
    at: Pos2,
    choices: Vec<Choice<T>>,
    query: String,
    /// The index of the highlighted line, among the lines that match.
    highlighted: usize,
    is_new: bool,
}

impl<T: Clone> Picker<T> {
    /// Opens a picker at a point of the window.
    pub fn new(at: Pos2, choices: Vec<Choice<T>>) -> Self {
        Self { at, choices, query: String::new(), highlighted: 0, is_new: true }
    }

    /// The indices of the matching choices, best first. Of equal matches the shortest comes first.
    fn matches(&self) -> Vec<usize> {
        let (matcher, query) = (SkimMatcherV2::default().ignore_case(), self.query.trim());
        if query.is_empty() {
            return (0..self.choices.len()).collect();
        }
        let rank = |(index, choice): (usize, &Choice<T>)| {
            let by_name = matcher.fuzzy_match(&choice.name, query);
            let score = by_name.or_else(|| matcher.fuzzy_match(&choice.group, query))?;
            Some((by_name.is_none(), -score, choice.name.len(), index))
        };
        let mut ranks: Vec<_> = self.choices.iter().enumerate().filter_map(rank).collect();
        ranks.sort_unstable();
        ranks.into_iter().map(|(.., index)| index).collect()
    }

    /// Draws the picker. Typing searches, the arrow keys and Enter pick, and Escape or a click
    /// outside closes it.
    pub fn show(&mut self, context: &egui::Context) -> Picked<T> {
        let [up, down, enter, escape] = [Key::ArrowUp, Key::ArrowDown, Key::Enter, Key::Escape]
            .map(|key| context.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let area = Area::new(Id::new("picker")).order(Order::Foreground).fixed_pos(self.at);
        let shown = area.show(context, |ui| {
            Frame::popup(ui.style()).show(ui, |ui| self.list(ui, [up, down, enter])).inner
        });
        let is_left = !std::mem::take(&mut self.is_new) && shown.response.clicked_elsewhere();
        match shown.inner {
            Some(index) => Picked::One(self.choices[index].value.clone()),
            None if escape || is_left => Picked::Nothing,
            None => Picked::Waiting,
        }
    }

    fn list(&mut self, ui: &mut egui::Ui, [up, down, enter]: [bool; 3]) -> Option<usize> {
        ui.set_width(WIDTH);
        let field = TextEdit::singleline(&mut self.query).hint_text("Search").desired_width(WIDTH);
        let field = ui.add(field);
        field.request_focus();
        let matches = self.matches();
        let moved = (self.highlighted + usize::from(down)).saturating_sub(up.into());
        self.highlighted =
            if field.changed() { 0 } else { moved.min(matches.len().saturating_sub(1)) };
        let mut picked = matches.get(self.highlighted).copied().filter(|_| enter);
        let (height, is_moved) = (ui.spacing().interact_size.y, up || down || field.changed());
        let mut list = ScrollArea::vertical().max_height(HEIGHT).min_scrolled_height(HEIGHT);
        if is_moved {
            let top = self.highlighted as f32 * (height + ui.spacing().item_spacing.y);
            list = list.vertical_scroll_offset((top - HEIGHT / 2.0).max(0.0));
        }
        list.show_rows(ui, height, matches.len(), |ui, rows| {
            for position in rows {
                let choice = &self.choices[matches[position]];
                let button = egui::Button::selectable(position == self.highlighted, &choice.name)
                    .right_text(egui::RichText::new(&choice.group).weak())
                    .min_size(egui::vec2(ui.available_width(), 0.0));
                let mut line = ui.add(button.truncate());
                if !choice.help.is_empty() {
                    line = line.on_hover_text(&choice.help);
                }
                picked = picked.or(line.clicked().then_some(matches[position]));
            }
            if matches.is_empty() {
                ui.weak("Nothing matches");
            }
        });
        picked
    }
}
