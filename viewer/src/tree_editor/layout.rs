//! Where the boxes of a tree go: a column for each set of siblings, a row for each leaf, and a parent amid its children.

use std::collections::HashSet;

use egui::{Rect, Vec2, pos2, vec2};

use super::file::{Element, NodeId, TreeFile};

/// A box's height. All lengths here are in points, at a zoom of 1.
const HEIGHT: f32 = 40.0;
const WIDTHS: (f32, f32) = (100.0, 240.0);
pub(super) const GAP: Vec2 = vec2(34.0, 10.0);

/// A tree with more nodes is folded when it is first shown.
const MAX_UNFOLDED: usize = 200;

pub(super) struct Placed {
    /// The index of the box's element.
    pub(super) index: usize,
    pub(super) rect: Rect,
    /// The index of the parent's box in the layout.
    pub(super) parent: Option<usize>,
}

/// The tree's own box and then its nodes' boxes in document order, except those below a `folded`
/// node.
pub(super) fn lay_out(file: &TreeFile, tree: usize, folded: &HashSet<NodeId>) -> Vec<Placed> {
    let mut layout = Layout { file, folded, boxes: Vec::new(), next_top: 0.0 };
    layout.place(tree, None, 0.0, width_of(&file.elements[tree]));
    layout.boxes
}

/// The nodes to fold so that a tree shows as many levels as fit in `MAX_UNFOLDED` nodes, and at
/// least two.
pub(super) fn first_folds(file: &TreeFile, tree: usize) -> Vec<NodeId> {
    let below = |level: &[usize]| {
        Vec::from_iter(level.iter().flat_map(|&node| &file.elements[node].children).copied())
    };
    let mut level = below(&below(&[tree]));
    let mut shown = level.len();
    loop {
        let next = below(&level);
        shown += next.len();
        if next.is_empty() || shown > MAX_UNFOLDED {
            let parents = level
                .iter()
                .map(|&node| &file.elements[node])
                .filter(|node| !node.children.is_empty());
            return parents.map(|node| node.id).collect();
        }
        level = next;
    }
}

/// The width for a node's caption and result. It is estimated from the number of letters, since
/// measuring thousands of nodes would be slow. It grows in steps, so that the boxes seldom move
/// while the user types.
fn width_of(element: &Element) -> f32 {
    let title = element.node_type().len()
        + element.attribute("name").map_or(0, |name| 1 + name.len())
        + if element.is_call() { "SubTree ".len() } else { 0 };
    let ports =
        element.attributes.iter().filter(|known| !matches!(known.name.as_str(), "ID" | "name"));
    let detail: usize = ports.map(|port| port.name.len() + port.value.len() + "=, ".len()).sum();
    let wanted = (44.0 + 7.5 * title as f32).max(76.0 + 5.5 * detail as f32);
    ((wanted / 20.0).ceil() * 20.0).clamp(WIDTHS.0, WIDTHS.1)
}

struct Layout<'a> {
    file: &'a TreeFile,
    folded: &'a HashSet<NodeId>,
    boxes: Vec<Placed>,
    next_top: f32,
}

impl Layout<'_> {
    /// Places an element and all below it, and returns the top of its box.
    fn place(&mut self, index: usize, parent: Option<usize>, left: f32, width: f32) -> f32 {
        let (element, own) = (&self.file.elements[index], self.boxes.len());
        self.boxes.push(Placed { index, rect: Rect::NOTHING, parent });
        let children = if self.folded.contains(&element.id) { &[] } else { &element.children[..] };
        let widest =
            children.iter().map(|&child| width_of(&self.file.elements[child])).fold(0.0, f32::max);
        let mut tops = children
            .iter()
            .map(|&child| self.place(child, Some(own), left + width + GAP.x, widest));
        let top = match tops.next() {
            Some(first) => tops.fold(first, |_, later| later).midpoint(first),
            None => {
                self.next_top += HEIGHT + GAP.y;
                self.next_top
            }
        };
        self.boxes[own].rect = Rect::from_min_size(pos2(left, top), vec2(width, HEIGHT));
        top
    }
}
