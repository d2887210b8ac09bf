//! Adding a node by its name, and wiring it to the pin that the search began at.

use egui::{Context, Pos2, vec2};
use throng_graphs::{Graph, Pin, PinType, Spec, Wire};

use super::edits::Edits;
use super::pins::Socket;
use crate::editing::{Choice, Picked, Picker};

/// The approximate width of a node. A new node goes this far left of a wire that was drawn from an
/// input.
const NODE_WIDTH: f32 = 170.0;

pub(super) struct Search {
    /// Each choice is a kind of node, and its pin for the wire.
    picker: Picker<(String, Option<String>)>,
    from: Option<Socket>,
    on_canvas: Pos2,
}

impl Search {
    pub(super) fn new(
        graph: &Graph,
        from: Option<Socket>,
        in_window: Pos2,
        on_canvas: Pos2,
    ) -> Self {
        let mut offers: Vec<(Option<Pin>, Spec)> = (graph.catalogue().into_iter())
            .filter_map(|spec| match &from {
                None => Some((None, spec)),
                Some(from) if from.is_input => {
                    Some((Some(spec.output_for(from.kind)?.clone()), spec))
                }
                Some(from) => Some((Some(spec.input_for(from.kind)?.clone()), spec)),
            })
            .collect();
        // Nodes with a pin of exactly this type come before nodes that take any type.
        offers.sort_by_key(|(pin, _)| pin.as_ref().is_some_and(|pin| pin.kind == PinType::Any));
        let choice = |(pin, spec): (Option<Pin>, Spec)| Choice {
            value: (spec.kind, pin.map(|pin| pin.name)),
            name: spec.title,
            group: spec.group.to_owned(),
            help: spec.help,
        };
        Self {
            picker: Picker::new(in_window, offers.into_iter().map(choice).collect()),
            from,
            on_canvas,
        }
    }

    /// Draws the search, and returns whether it is still open.
    pub(super) fn show(&mut self, context: &Context, edits: &mut Edits) -> bool {
        let (kind, pin) = match self.picker.show(context) {
            Picked::Waiting => return true,
            Picked::Nothing => return false,
            Picked::One(choice) => choice,
        };
        let from = self.from.take();
        let shift = from.as_ref().map_or(vec2(0.0, 0.0), |from| {
            vec2(if from.is_input { -NODE_WIDTH } else { 0.0 }, -36.0)
        });
        let at = self.on_canvas + shift;
        edits.attempt(None, move |graph, ids| {
            let id = graph.add_node(ids, &kind, [at.x, at.y].map(|part| part.round() as i32));
            match from.zip(pin) {
                None => Ok(()),
                Some((end, output)) if end.is_input => {
                    graph.connect(&end.node, Wire { input: end.pin, from: id, output })
                }
                Some((start, input)) => {
                    graph.connect(&id, Wire { input, from: start.node, output: start.pin })
                }
            }
        });
        false
    }
}
