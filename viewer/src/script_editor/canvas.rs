//! The canvas that the nodes lie on: panning and zooming, the selection, and what the pointer does
//! there.

use std::collections::{BTreeMap, BTreeSet};

use egui::emath::TSTransform;
use egui::{
    Color32, CornerRadius, Frame, Id, Key, Margin, Modifiers, Pos2, Rect, Response, Stroke, Ui,
    Vec2, pos2, vec2,
};
use egui_snarl::ui::{
    BackgroundPattern, NodeLayout, PinPlacement, SelectionStyle, SnarlStyle, SnarlWidget,
};
use egui_snarl::{InPinId, NodeId, OutPinId, Snarl};

use super::debugger::Debugger;
use super::edits::Edits;
use super::nodes::Nodes;
use super::pins::{Drawn, Socket};
use super::search::Search;
use super::sheet::Sheet;

const MIN_SCALE: f32 = 0.15;
/// Nodes know their sizes only after they have been drawn a few times.
const FITTING_FRAMES: u8 = 3;

pub(super) struct Canvas {
    id: Id,
    /// egui-snarl's graph of the nodes' ids. It only mirrors the sheet.
    snarl: Snarl<String>,
    selection: BTreeSet<String>,
    /// How far the selection has been dragged, which becomes an edit when it is let go.
    dragged: Vec2,
    /// The pin that the pointer was pressed on.
    wiring: Option<Socket>,
    /// Where on the canvas the pointer was pressed to select a rectangle.
    corner: Option<Pos2>,
    search: Option<Search>,
    /// The nodes of the last frame, on the canvas and from back to front.
    rects: Vec<(String, Rect)>,
    pins: Drawn,
    to_window: TSTransform,
    /// The canvas's rectangle in the window.
    area: Rect,
    fitting: u8,
    revealing: Option<String>,
}

impl Canvas {
    pub(super) fn new(id: Id, sheet: &Sheet) -> Self {
        let mut canvas = Self {
            id,
            snarl: Snarl::new(),
            selection: BTreeSet::new(),
            dragged: Vec2::ZERO,
            wiring: None,
            corner: None,
            search: None,
            rects: Vec::new(),
            pins: Drawn::default(),
            to_window: TSTransform::IDENTITY,
            area: Rect::ZERO,
            fitting: FITTING_FRAMES,
            revealing: None,
        };
        canvas.follow(sheet);
        canvas
    }

    /// Copies the sheet's nodes and wires. Nodes that stay keep their numbers, by which egui
    /// identifies their widgets.
    pub(super) fn follow(&mut self, sheet: &Sheet) {
        let mut numbers: BTreeMap<String, NodeId> =
            self.snarl.node_ids().map(|(number, id)| (id.clone(), number)).collect();
        numbers
            .extract_if(.., |id, _| !sheet.faces.contains_key(id))
            .for_each(|(_, gone)| _ = self.snarl.remove_node(gone));
        for id in sheet.faces.keys() {
            numbers
                .entry(id.clone())
                .or_insert_with(|| self.snarl.insert_node(Pos2::ZERO, id.clone()));
        }
        Vec::from_iter(self.snarl.wires())
            .into_iter()
            .for_each(|(from, to)| _ = self.snarl.disconnect(from, to));
        for (id, node) in &sheet.graph.nodes {
            for wire in &node.wires {
                let input = sheet.faces[id].inputs.iter().position(|pin| pin.name == wire.input);
                let output = sheet
                    .faces
                    .get(&wire.from)
                    .and_then(|face| face.outputs.iter().position(|pin| pin.name == wire.output));
                if let Some((input, output)) = input.zip(output) {
                    self.snarl.connect(
                        OutPinId { node: numbers[&wire.from], output },
                        InPinId { node: numbers[id], input },
                    );
                }
            }
        }
        self.selection.retain(|id| sheet.faces.contains_key(id));
    }

    pub(super) fn is_wiring(&self, ui: &Ui) -> bool {
        self.wiring.is_some()
            && ui.input(|input| input.pointer.primary_down() || input.pointer.primary_released())
    }

    /// Selects `nodes`, or keeps the selection if there are none.
    pub(super) fn select_any(&mut self, nodes: BTreeSet<String>) {
        if !nodes.is_empty() {
            self.revealing = nodes.first().cloned();
            self.selection = nodes;
        }
    }

    pub(super) fn fit(&mut self) {
        self.fitting = 1;
    }

    /// Brings a node into view, unless it is there.
    pub(super) fn reveal(&mut self, node: String) {
        self.revealing = Some(node);
    }

    /// A place below all nodes.
    pub(super) fn free_spot(&self) -> [i32; 2] {
        self.bounds().map_or([0, 0], |bounds| [bounds.left() as i32, bounds.bottom() as i32 + 60])
    }

    pub(super) fn node_rect(&self, node: &str) -> Option<Rect> {
        self.rects.iter().find(|(id, _)| id == node).map(|&(_, rect)| self.to_window * rect)
    }

    pub(super) fn pin_position(&self, node: &str, pin: &str) -> Option<Pos2> {
        let pins = self.pins.borrow();
        pins.iter()
            .find(|(socket, _)| socket.node == node && socket.pin == pin)
            .map(|(_, rect)| self.to_window * rect.center())
    }

    fn bounds(&self) -> Option<Rect> {
        self.rects.iter().map(|&(_, rect)| rect).reduce(Rect::union)
    }

    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        sheet: &Sheet,
        debugger: &mut Debugger,
        edits: &mut Edits,
    ) {
        self.area = ui.available_rect_before_wrap();
        let view = self.wanted_view(ui);
        self.take_press(ui);
        self.place_nodes(sheet);
        self.pins.borrow_mut().clear();
        let mut nodes = Nodes {
            sheet,
            debugger,
            edits,
            selection: &self.selection,
            wiring: self.wiring.as_ref(),
            pins: &self.pins,
            view,
            to_window: self.to_window,
            rects: Vec::new(),
            dropped: None,
        };
        let ground = ui.scope(|ui| {
            // Otherwise a drag on a node's text would select the text, and not move the node.
            ui.style_mut().interaction.selectable_labels = false;
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            SnarlWidget::new().id(self.id).style(style()).show(&mut self.snarl, &mut nodes, ui)
        });
        let Nodes { to_window, rects, dropped, .. } = nodes;
        (self.to_window, self.rects) = (to_window, rects);
        self.take_drag(ui, sheet, edits);
        self.take_click(&ground.inner, dropped, sheet);
        self.take_keys(ui, debugger, edits);
        self.search.take_if(|search| !search.show(ui.ctx(), edits));
    }

    /// The pan and zoom that fit the graph or reveal a node; `None` to keep the user's.
    fn wanted_view(&mut self, ui: &Ui) -> Option<TSTransform> {
        let centred =
            |point: Pos2, scale: f32| TSTransform::new(self.area.center() - point * scale, scale);
        if self.fitting > 0 {
            self.fitting -= 1;
            ui.ctx().request_repaint();
            let bounds = self.bounds()?.expand(24.0);
            return Some(centred(
                bounds.center(),
                (self.area.size() / bounds.size()).min_elem().clamp(MIN_SCALE, 1.0),
            ));
        }
        // A new node has no rectangle until it has been drawn.
        let rect = self.node_rect(self.revealing.as_ref()?)?;
        self.revealing = None;
        let centre = self.to_window.inverse() * rect.center();
        (!self.area.contains_rect(rect)).then(|| centred(centre, self.to_window.scaling))
    }

    /// Where the pointer is on the canvas, unless it is off it or over a pop-up.
    fn pointer(&self, ui: &Ui) -> Option<Pos2> {
        let at =
            ui.input(|input| input.pointer.interact_pos()).filter(|&at| self.area.contains(at))?;
        let is_covered = ui
            .ctx()
            .layer_id_at(at)
            .is_some_and(|layer| layer.id != self.id && layer != ui.layer_id());
        (!is_covered).then(|| self.to_window.inverse() * at)
    }

    fn take_press(&mut self, ui: &Ui) {
        let (is_pressed, is_primary, adds) = ui.input(|input| {
            (input.pointer.any_pressed(), input.pointer.primary_pressed(), input.modifiers.shift)
        });
        let Some(at) = self.pointer(ui).filter(|_| is_pressed) else { return };
        // The same radius within which egui hits a widget.
        let reach = ui.style().interaction.interact_radius / self.to_window.scaling;
        let pins = self.pins.borrow();
        let near = pins
            .iter()
            .map(|(socket, rect)| (socket, rect.distance_to_pos(at)))
            .filter(|pin| is_primary && pin.1 <= reach);
        self.wiring = near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(socket, _)| socket.clone());
        match self.rects.iter().rfind(|(_, rect)| rect.contains(at)) {
            _ if self.wiring.is_some() => {}
            Some((id, _)) if adds => {
                _ = self.selection.remove(id) || self.selection.insert(id.clone())
            }
            Some((id, _)) if !self.selection.contains(id) => self.selection = [id.clone()].into(),
            Some(_) => {}
            None => self.corner = (adds && is_primary).then_some(at),
        }
    }

    fn position(&self, sheet: &Sheet, id: &str) -> Pos2 {
        let [x, y] = sheet.graph.nodes[id].at;
        pos2(x as f32, y as f32)
            + if self.selection.contains(id) { self.dragged } else { Vec2::ZERO }
    }

    fn place_nodes(&mut self, sheet: &Sheet) {
        let places: Vec<Pos2> = self.snarl.nodes().map(|id| self.position(sheet, id)).collect();
        self.snarl.nodes_info_mut().zip(places).for_each(|(node, place)| node.pos = place);
    }

    fn take_drag(&mut self, ui: &Ui, sheet: &Sheet, edits: &mut Edits) {
        let shift = self
            .snarl
            .nodes_pos()
            .map(|(at, id)| at - self.position(sheet, id))
            .find(|&shift| shift != Vec2::ZERO);
        self.dragged += shift.unwrap_or_default();
        if ui.input(|input| input.pointer.primary_down()) {
            return;
        }
        if self.wiring.take().is_some() {
            // With Ctrl held, egui-snarl takes wires off an input by itself.
            self.follow(sheet);
        }
        if let Some((corner, opposite)) =
            self.corner.take().zip(ui.input(|input| input.pointer.interact_pos()))
        {
            let frame = Rect::from_two_pos(corner, self.to_window.inverse() * opposite);
            self.selection.extend(
                self.rects
                    .iter()
                    .filter(|(_, rect)| rect.intersects(frame))
                    .map(|(id, _)| id.clone()),
            );
        }
        let (moved, selection) = (std::mem::take(&mut self.dragged).round(), &self.selection);
        if moved != Vec2::ZERO {
            let selection = selection.clone();
            edits.change(None, move |graph, _| {
                graph.move_nodes(&selection, [moved.x as i32, moved.y as i32])
            });
        }
    }

    fn take_click(&mut self, ground: &Response, dropped: Option<Socket>, sheet: &Sheet) {
        if ground.clicked() {
            self.selection.clear();
        }
        if let Some(at) = ground
            .ctx
            .pointer_interact_pos()
            .filter(|_| dropped.is_some() || ground.secondary_clicked())
        {
            self.search =
                Some(Search::new(&sheet.graph, dropped, at, self.to_window.inverse() * at));
        }
    }

    fn take_keys(&mut self, ui: &Ui, debugger: &mut Debugger, edits: &mut Edits) {
        if self.pointer(ui).is_none()
            || self.wiring.is_some()
            || ui.ctx().egui_wants_keyboard_input()
        {
            return;
        }
        let is_pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
        if is_pressed(Modifiers::NONE, Key::Delete) || is_pressed(Modifiers::NONE, Key::Backspace) {
            edits.remove(&self.selection);
        } else if is_pressed(Modifiers::COMMAND, Key::D) {
            edits.duplicate(&self.selection);
        } else if is_pressed(Modifiers::COMMAND, Key::A) {
            self.selection = self.snarl.nodes().cloned().collect();
        } else if is_pressed(Modifiers::NONE, Key::F9) {
            self.selection.iter().for_each(|node| debugger.toggle_breakpoint(node));
        }
    }
}

fn style() -> SnarlStyle {
    let margin = Margin::symmetric(8, 4);
    SnarlStyle {
        node_layout: Some(NodeLayout::coil().with_min_pin_row_height(18.0)),
        node_frame: Some(
            Frame::NONE.fill(Color32::from_gray(38)).corner_radius(6).inner_margin(margin),
        ),
        header_frame: Some(
            Frame::NONE
                .corner_radius(CornerRadius { nw: 6, ne: 6, sw: 0, se: 0 })
                .inner_margin(margin),
        ),
        header_drag_space: Some(Vec2::ZERO),
        collapsible: Some(false),
        pin_size: Some(13.0),
        pin_placement: Some(PinPlacement::Edge),
        wire_width: Some(2.0),
        wire_frame_size: Some(50.0),
        bg_frame: Some(Frame::NONE.fill(Color32::from_gray(18))),
        bg_pattern: Some(BackgroundPattern::grid(vec2(40.0, 40.0), 0.0)),
        bg_pattern_stroke: Some(Stroke::new(1.0, Color32::from_gray(26))),
        min_scale: Some(MIN_SCALE),
        max_scale: Some(1.5),
        // The selection is the canvas's own, since that of egui-snarl cannot be set.
        select_style: Some(SelectionStyle::default()),
        ..SnarlStyle::new()
    }
}
