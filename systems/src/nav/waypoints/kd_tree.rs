//! A k-d tree that lists points in order of distance.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::Vec2;

const POINTS_PER_LEAF: usize = 8;

/// An item that a walk through the tree reaches.
pub(super) enum TreeItem {
    /// The bounding box of some points. The visitor returns whether to enter it.
    Cell(Vec2, Vec2),
    /// A point's number. The visitor returns whether to go on.
    Point(u32),
}

#[derive(Clone, Debug)]
struct Cell {
    low: Vec2,
    high: Vec2,
    span: Range<usize>,
    /// The index of the first of two consecutive child cells; 0 for a leaf.
    children: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct KdTree {
    points: Vec<(Vec2, u32)>,
    cells: Vec<Cell>,
}

impl KdTree {
    pub fn new(points: &[Vec2]) -> Self {
        Self::of_some(points, 0..points.len() as u32)
    }

    /// A tree of only the points with these numbers.
    pub fn of_some(points: &[Vec2], numbers: impl Iterator<Item = u32>) -> Self {
        let points = numbers.map(|number| (points[number as usize], number)).collect();
        let mut tree = Self { points, cells: Vec::new() };
        tree.add_cell(0..tree.points.len());
        let mut next = 0;
        while let Some(Cell { low, high, span, .. }) = tree.cells.get(next).cloned() {
            if span.len() > POINTS_PER_LEAF {
                let (axis, middle) = ((high - low).max_position(), span.start + span.len() / 2);
                tree.points[span.clone()].sort_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
                tree.cells[next].children = tree.cells.len();
                tree.add_cell(span.start..middle);
                tree.add_cell(middle..span.end);
            }
            next += 1;
        }
        tree
    }

    /// Calls `meet` with cells and points in order of distance from `centre`. Ties between points
    /// break by number.
    pub fn walk(&self, centre: Vec2, mut meet: impl FnMut(TreeItem) -> bool) {
        const POINT: u32 = 1 << 31;
        let key = |at: Vec2, item: u32| {
            Reverse(u64::from(at.distance_squared(centre).to_bits()) << 32 | u64::from(item))
        };
        let mut open = BinaryHeap::with_capacity(64);
        open.extend((centre.is_finite() && !self.cells.is_empty()).then_some(Reverse(0_u64)));
        while let Some(Reverse(item)) = open.pop() {
            let item = item as u32;
            if item & POINT != 0 {
                if !meet(TreeItem::Point(item ^ POINT)) {
                    return;
                }
                continue;
            }
            let cell = &self.cells[item as usize];
            if !meet(TreeItem::Cell(cell.low, cell.high)) {
                continue;
            }
            if cell.children == 0 {
                for &(point, number) in &self.points[cell.span.clone()] {
                    open.push(key(point, number | POINT));
                }
            } else {
                for child in cell.children..cell.children + 2 {
                    let Cell { low, high, .. } = self.cells[child];
                    open.push(key(centre.clamp(low, high), child as u32));
                }
            }
        }
    }

    /// Calls `visit` with the points in order of distance from `centre`, while it returns true.
    pub fn visit_nearest(&self, centre: Vec2, mut visit: impl FnMut(u32) -> bool) {
        self.walk(centre, |item| match item {
            TreeItem::Cell(..) => true,
            TreeItem::Point(number) => visit(number),
        });
    }

    fn add_cell(&mut self, span: Range<usize>) {
        let corners = self.points[span.clone()].iter().map(|&(point, _)| (point, point));
        if let Some((low, high)) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
            self.cells.push(Cell { low, high, span, children: 0 });
        }
    }
}
