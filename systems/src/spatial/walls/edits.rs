//! Adding and removing walls.

use glam::{DVec2, Vec2};

use super::{MAX_IN_WIDE_CELL, Walls, to_stored_form};
use crate::math::geometry::clip;

/// The part of a segment that is in a box.
fn within(segment: [DVec2; 2], (low, high): (DVec2, DVec2)) -> Option<[DVec2; 2]> {
    let between = |part, axis: usize| {
        clip(clip(part, |point| point[axis] - low[axis])?, |point| high[axis] - point[axis])
    };
    between(between(segment, 0)?, 1)
}

impl Walls {
    /// Adds a segment, and returns its id.
    pub fn add(&mut self, ends: [Vec2; 2]) -> u32 {
        let id = self.free_ids.pop().unwrap_or(self.segments.len() as u32);
        self.segments.resize(self.segments.len().max(id as usize + 1), [0.0; 4]);
        self.is_of_ground.resize(self.segments.len(), false);
        (self.segments[id as usize], self.is_of_ground[id as usize]) =
            (to_stored_form(ends), false);
        self.edit_lists(ends, |members| members.push(id));
        let is_full = |cell| self.list(cell).len() > MAX_IN_WIDE_CELL;
        if let Some(cell_size) =
            self.narrow_cell_size.filter(|_| self.cells_listing(ends).any(is_full))
        {
            let segments: Vec<_> = self.segments_with_ids().collect();
            self.rebuild_cells(
                segments.into_iter(),
                self.size.as_vec2() / self.cells_per_metre,
                cell_size,
            );
            self.narrow_cell_size = None;
        }
        id
    }

    /// Removes the segment to which [`Self::add`] gave `id`. `ends` must be as they were given to it.
    pub fn remove(&mut self, id: u32, ends: [Vec2; 2]) {
        // After a rebuild its cells were found from the stored form, whose end may be rounded differently.
        for ends in [ends, self.ends(id)] {
            self.edit_lists(ends, |members| members.retain(|&member| member != id));
        }
        self.free_ids.push(id);
    }

    fn edit_lists(&mut self, ends: [Vec2; 2], change: impl Fn(&mut Vec<u32>)) {
        for cell in self.cells_listing(ends).collect::<Vec<_>>() {
            let mut members = self.list(cell).to_vec();
            change(&mut members);
            self.set_list(cell, members.into_iter());
        }
        if self.garbage > self.lists.len() / 2 + self.list_starts.len() / 8 {
            let old = std::mem::replace(&mut self.lists, vec![0]);
            for start in self.list_starts.iter_mut().filter(|start| **start != 0) {
                let from = std::mem::replace(start, self.lists.len() as u32) as usize;
                self.lists.extend_from_slice(&old[from..=from + old[from] as usize]);
            }
            self.garbage = 0;
        }
    }

    /// Takes account of a change to the ground within a box. `outline` gives at least the ground's walls in any box.
    pub fn renew_ground(
        &mut self,
        (low, high): (Vec2, Vec2),
        outline: impl FnOnce((Vec2, Vec2)) -> Vec<[Vec2; 2]>,
    ) {
        // Walls are cut only along fixed lines, or each edit would leave more pieces. An odd offset keeps those off walls.
        let (side, offset) = (f64::from(self.renewal_side), 0.0371);
        let low = ((low.as_dvec2() / side - offset).floor() + offset) * side;
        let high = ((high.as_dvec2() / side - offset).ceil() + offset) * side;
        // The new pieces overlap the old, so that rounding leaves no slit.
        let overlap = 1e-4 * side + 4e-7 * low.abs().max(high.abs()).max_element();
        let (near, mut ids) = (((low - overlap).as_vec2(), (high + overlap).as_vec2()), Vec::new());
        self.visit_lists_in(near.0, near.1, |list| ids.extend_from_slice(list));
        ids.retain(|&id| self.is_of_ground[id as usize]);
        ids.sort_unstable();
        ids.dedup();
        let mut pieces = Vec::new();
        for id in ids {
            let [start, end] = self.ends(id).map(|end| end.as_dvec2());
            let Some([enters, leaves]) = within([start, end], (low, high)) else { continue };
            self.remove(id, self.ends(id));
            let is_beyond =
                |end: DVec2| end != end.clamp(low - 1.5 * overlap, high + 1.5 * overlap);
            pieces.extend(is_beyond(start).then_some([start, enters]));
            pieces.extend(is_beyond(end).then_some([leaves, end]));
        }
        let inside = |wall: [Vec2; 2]| {
            let wall = wall.map(|end| end.as_dvec2());
            within(wall, (low, high)).and(within(wall, (low - overlap, high + overlap)))
        };
        pieces.extend(outline(near).into_iter().filter_map(inside));
        for [start, end] in pieces.into_iter().map(|piece| piece.map(|end| end.as_vec2())) {
            if start != end {
                let id = self.add([start, end]);
                self.is_of_ground[id as usize] = true;
            }
        }
    }
}
