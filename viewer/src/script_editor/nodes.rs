//! Drawing nodes for egui-snarl, and turning what is done to them into edits.

use std::collections::BTreeSet;

use egui::containers::menu::{MenuConfig, SubMenuButton};
use egui::emath::TSTransform;
use egui::{
    Color32, Frame, Label, PopupCloseBehavior, Rect, RichText, Sense, Stroke, StrokeKind, TextEdit,
    Ui, WidgetInfo, WidgetType, vec2,
};
use egui_snarl::ui::{AnyPins, SnarlPin, SnarlViewer};
use egui_snarl::{InPin, InPinId, NodeId, OutPin, OutPinId, Snarl};
use throng_graphs::{Pin, PinType, Unset, Wire};

use super::debugger::Debugger;
use super::edits::Edits;
use super::pins::{Drawn, Look, Socket};
use super::sheet::Sheet;
use super::{WRONG, literals};

const LIT: Color32 = Color32::from_rgb(255, 214, 64);

/// The width of comments and errors.
const NOTE_WIDTH: f32 = 200.0;
/// The gap between a node's inputs and its outputs.
const GUTTER: f32 = 14.0;
/// The most characters of a value beside a pin. A tooltip has the rest.
const VALUE_LENGTH: usize = 15;

/// What drawing the nodes reads and writes in one frame.
pub(super) struct Nodes<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) debugger: &'a mut Debugger,
    pub(super) edits: &'a mut Edits,
    pub(super) selection: &'a BTreeSet<String>,
    pub(super) wiring: Option<&'a Socket>,
    pub(super) pins: &'a Drawn,
    /// A pan and zoom that replace the user's.
    pub(super) view: Option<TSTransform>,
    pub(super) to_window: TSTransform,
    pub(super) rects: Vec<(String, Rect)>,
    /// The pin of a wire that was dropped on empty canvas.
    pub(super) dropped: Option<Socket>,
}

impl Nodes<'_> {
    fn input(&self, snarl: &Snarl<String>, pin: InPinId) -> Socket {
        let node = snarl[pin.node].clone();
        let Pin { name, kind, .. } = self.sheet.faces[&node].inputs[pin.input].clone();
        Socket { node, pin: name, kind, is_input: true }
    }

    fn output(&self, snarl: &Snarl<String>, pin: OutPinId) -> Socket {
        let node = snarl[pin.node].clone();
        let Pin { name, kind, .. } = self.sheet.faces[&node].outputs[pin.output].clone();
        Socket { node, pin: name, kind, is_input: false }
    }

    fn wire(&self, from: &OutPin, to: &InPin, snarl: &Snarl<String>) -> (String, Wire) {
        let (from, to) = (self.output(snarl, from.id), self.input(snarl, to.id));
        (to.node, Wire { input: to.pin, from: from.node, output: from.pin })
    }

    fn look(&self, socket: Socket, is_wired: bool) -> Look {
        let is_dimmed = self.wiring.is_some_and(|from| {
            !from.fits(&socket) && (&from.node, &from.pin) != (&socket.node, &socket.pin)
        });
        Look { socket, is_wired, is_dimmed, drawn: self.pins.clone() }
    }

    fn errors(&self, id: &str) -> Vec<String> {
        let lead = format!("{}: ", self.sheet.faces[id].title);
        let problems =
            self.sheet.problems.iter().filter(|problem| problem.node.as_deref() == Some(id));
        let causes = problems.map(|problem| problem.message.trim_start_matches(&lead).to_owned());
        causes.chain(self.debugger.error_of(id)).collect()
    }

    /// Shows the value that went through a pin in the traced step.
    fn show_value(&self, ui: &mut Ui, socket: &Socket) {
        let Some(run) = self.debugger.run_of(&socket.node) else { return };
        let values = if socket.is_input { &run.inputs } else { &run.outputs };
        let Some((_, value)) = values.iter().find(|(pin, _)| *pin == socket.pin) else { return };
        let more = if value.chars().nth(VALUE_LENGTH).is_some() { "…" } else { "" };
        let short: String = value.chars().take(VALUE_LENGTH).chain(more.chars()).collect();
        let badge = ui.label(
            RichText::new(short.replace('\n', " "))
                .color(LIT)
                .background_color(Color32::from_gray(14)),
        );
        let label = format!("{}: {} = {value}", self.sheet.faces[&socket.node].title, socket.pin);
        badge.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, &label));
        badge.on_hover_text(value);
    }

    /// Shows the literal of an input that has no wire.
    fn show_literal(&mut self, ui: &mut Ui, socket: &Socket, unset: &Unset) {
        let own = self.sheet.graph.nodes[&socket.node].literals.get(&socket.pin);
        let mut new = None;
        match (own, unset) {
            (Some(value), _) | (_, Unset::Value(value)) => {
                new = literals::field(ui, value).map(Some)
            }
            (_, Unset::Me) => {
                _ = ui
                    .weak("me")
                    .on_hover_text("The agent of the leaf. A handler needs a wire here.")
            }
            _ if socket.kind == PinType::Agent => _ = ui.weak("none"),
            _ if socket.kind.zero().is_some() => {
                let button = ui
                    .small_button(RichText::new("optional").weak())
                    .on_hover_text("Click to give it a value");
                new = button.clicked().then(|| socket.kind.zero());
            }
            _ => {}
        }
        if own.is_some()
            && *unset == Unset::Nothing
            && ui.small_button("×").on_hover_text("Leave it out").clicked()
        {
            new = Some(None);
        }
        let Some(new) = new else { return };
        let (pin, gesture) = (socket.pin.clone(), Some(ui.id().with(&socket.pin)));
        self.edits.change_node(&socket.node, gesture, |node| match new {
            Some(value) => _ = node.literals.insert(pin, value),
            None => _ = node.literals.remove(&pin),
        });
    }

    fn show_breakpoint(&mut self, ui: &mut Ui, id: &str) {
        let (rect, ring) = ui.allocate_exact_size(vec2(11.0, 15.0), Sense::click());
        let (is_set, label) = (
            self.debugger.has_breakpoint(id),
            format!("Breakpoint on {}", self.sheet.faces[id].title),
        );
        ring.widget_info(|| WidgetInfo::selected(WidgetType::Checkbox, true, is_set, &label));
        let fill = if is_set { Color32::from_rgb(255, 48, 48) } else { Color32::TRANSPARENT };
        let ink = Color32::from_white_alpha(if is_set || ring.hovered() { 255 } else { 70 });
        ui.painter().circle(
            rect.center(),
            if is_set { 5.5 } else { 4.0 },
            fill,
            Stroke::new(1.0, ink),
        );
        if ring.on_hover_text("Breakpoint (F9)").clicked() {
            self.debugger.toggle_breakpoint(id);
        }
    }

    fn edit_comment(&mut self, ui: &mut Ui, id: &str) {
        // The file keeps no spaces at the ends of lines, so what is being typed is held here.
        let field_id = ui.id().with(("comment", id));
        let mut draft = ui
            .data_mut(|data| data.remove_temp::<String>(field_id))
            .unwrap_or_else(|| self.comment(id));
        let field =
            TextEdit::multiline(&mut draft).id(field_id).hint_text("Comment").desired_rows(2);
        let field = ui.add(field.desired_width(NOTE_WIDTH));
        if field.changed() {
            let lines = draft.lines().map(|line| format!(" {line}")).collect();
            self.edits.change_node(id, Some(field_id), |node| node.margin.comments = lines);
        }
        if field.has_focus() {
            ui.data_mut(|data| data.insert_temp(field_id, draft));
        }
    }

    fn comment(&self, id: &str) -> String {
        let lines = self.sheet.graph.nodes[id].margin.comments.iter();
        lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
    }
}

fn show_name(ui: &mut Ui, socket: &Socket) {
    let is_plain = socket.kind == PinType::Execution && matches!(&*socket.pin, "run" | "then");
    let name = if is_plain { " ".to_owned() } else { socket.pin.replace('_', " ") };
    ui.label(RichText::new(name).color(Color32::from_gray(200)))
        .on_hover_text(socket.kind.phrase());
}

impl SnarlViewer<String> for Nodes<'_> {
    fn title(&mut self, id: &String) -> String {
        self.sheet.faces[id].title.clone()
    }

    fn header_frame(
        &mut self,
        frame: Frame,
        node: NodeId,
        _: &[InPin],
        _: &[OutPin],
        snarl: &Snarl<String>,
    ) -> Frame {
        let face = &self.sheet.faces[&snarl[node]];
        frame.fill(face.colour.gamma_multiply(if face.is_idle { 0.35 } else { 1.0 }))
    }

    fn show_header(
        &mut self,
        node: NodeId,
        _: &[InPin],
        _: &[OutPin],
        ui: &mut Ui,
        snarl: &mut Snarl<String>,
    ) {
        let (id, face) = (&snarl[node], &self.sheet.faces[&snarl[node]]);
        self.show_breakpoint(ui, id);
        let (ink, remark) =
            if face.is_idle { (150, "\nNo run comes to this node yet.") } else { (245, "") };
        ui.label(RichText::new(&face.title).color(Color32::from_gray(ink)))
            .on_hover_text(format!("{}{remark}", face.help));
    }

    fn inputs(&mut self, id: &String) -> usize {
        self.sheet.faces[id].inputs.len()
    }

    fn show_input(
        &mut self,
        pin: &InPin,
        ui: &mut Ui,
        snarl: &mut Snarl<String>,
    ) -> impl SnarlPin + 'static {
        let (socket, is_wired) = (self.input(snarl, pin.id), !pin.remotes.is_empty());
        show_name(ui, &socket);
        if !is_wired {
            self.show_literal(
                ui,
                &socket,
                &self.sheet.faces[&socket.node].inputs[pin.id.input].unset,
            );
        } else if self.debugger.lit() == Some(&socket.node) {
            // Other nodes do not repeat a value that is shown at the wire's far end, since that
            // would widen them.
            self.show_value(ui, &socket);
        }
        self.look(socket, is_wired)
    }

    fn outputs(&mut self, id: &String) -> usize {
        self.sheet.faces[id].outputs.len()
    }

    fn show_output(
        &mut self,
        pin: &OutPin,
        ui: &mut Ui,
        snarl: &mut Snarl<String>,
    ) -> impl SnarlPin + 'static {
        let socket = self.output(snarl, pin.id);
        show_name(ui, &socket);
        self.show_value(ui, &socket);
        ui.add_space(GUTTER);
        self.look(socket, !pin.remotes.is_empty())
    }

    fn has_footer(&mut self, id: &String) -> bool {
        !self.errors(id).is_empty()
    }

    fn show_footer(
        &mut self,
        node: NodeId,
        _: &[InPin],
        _: &[OutPin],
        ui: &mut Ui,
        snarl: &mut Snarl<String>,
    ) {
        let id = &snarl[node];
        ui.vertical(|ui| {
            ui.set_width(NOTE_WIDTH);
            self.errors(id)
                .into_iter()
                .for_each(|error| _ = ui.add(Label::new(RichText::new(error).color(WRONG)).wrap()));
            if let Some(mended) = self
                .sheet
                .graph
                .mended(id)
                .filter(|_| ui.button("Remove what does not fit").clicked())
            {
                self.edits.change_node(id, None, |node| *node = mended);
            }
        });
    }

    fn final_node_rect(
        &mut self,
        node: NodeId,
        rect: Rect,
        ui: &mut Ui,
        snarl: &mut Snarl<String>,
    ) {
        let id = &snarl[node];
        let outlines = [
            (self.debugger.lit() == Some(id), Stroke::new(3.0, LIT)),
            (self.selection.contains(id), Stroke::new(1.5, Color32::from_rgb(150, 200, 255))),
            (!self.errors(id).is_empty(), Stroke::new(1.5, WRONG)),
        ];
        if let Some((_, stroke)) = outlines.into_iter().find(|(applies, _)| *applies) {
            ui.painter().rect_stroke(rect, 6, stroke, StrokeKind::Outside);
        }
        let comment = self.comment(id);
        if !comment.is_empty() {
            let (font, ink) = (egui::TextStyle::Body.resolve(ui.style()), Color32::from_gray(160));
            let text = ui.painter().layout(comment, font, ink, rect.width().max(2.0 * NOTE_WIDTH));
            ui.painter().galley(rect.min - vec2(0.0, text.size().y + 5.0), text, ink);
        }
        self.rects.push((id.clone(), rect));
    }

    fn has_dropped_wire_menu(&mut self, pins: AnyPins<'_>, snarl: &mut Snarl<String>) -> bool {
        self.dropped = match pins {
            AnyPins::In(pins) => pins.first().map(|&pin| self.input(snarl, pin)),
            AnyPins::Out(pins) => pins.first().map(|&pin| self.output(snarl, pin)),
        };
        // The canvas opens its own menu.
        false
    }

    fn has_node_menu(&mut self, _: &String) -> bool {
        true
    }

    fn show_node_menu(
        &mut self,
        node: NodeId,
        _: &[InPin],
        _: &[OutPin],
        ui: &mut Ui,
        snarl: &mut Snarl<String>,
    ) {
        let id = &snarl[node];
        let item = |ui: &mut Ui, label, keys| {
            ui.add(egui::Button::new(label).shortcut_text(keys)).clicked()
        };
        if item(ui, "Duplicate", "Ctrl+D") {
            self.edits.duplicate(self.selection);
        }
        if item(ui, "Delete", "Del") {
            self.edits.remove(self.selection);
        }
        if item(ui, "Breakpoint", "F9") {
            self.debugger.toggle_breakpoint(id);
        }
        let stays_open = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        SubMenuButton::new("Comment").config(stays_open).ui(ui, |ui| self.edit_comment(ui, id));
    }

    fn connect(&mut self, from: &OutPin, to: &InPin, snarl: &mut Snarl<String>) {
        let (to, wire) = self.wire(from, to, snarl);
        self.edits.attempt(None, move |graph, _| graph.connect(&to, wire));
    }

    fn disconnect(&mut self, from: &OutPin, to: &InPin, snarl: &mut Snarl<String>) {
        let (to, wire) = self.wire(from, to, snarl);
        self.edits.change_node(&to, None, move |node| _ = node.wires.remove(&wire));
    }

    fn drop_inputs(&mut self, pin: &InPin, snarl: &mut Snarl<String>) {
        let Socket { node, pin, .. } = self.input(snarl, pin.id);
        self.edits
            .change_node(&node, None, move |node| node.wires.retain(|wire| wire.input != pin));
    }

    fn drop_outputs(&mut self, pin: &OutPin, snarl: &mut Snarl<String>) {
        let Socket { node: from, pin, .. } = self.output(snarl, pin.id);
        self.edits.change(None, move |graph, _| {
            graph
                .nodes
                .values_mut()
                .for_each(|node| node.wires.retain(|wire| wire.from != from || wire.output != pin));
        });
    }

    fn current_transform(&mut self, to_window: &mut TSTransform, _: &mut Snarl<String>) {
        *to_window = self.view.unwrap_or(*to_window);
        self.to_window = *to_window;
    }
}
