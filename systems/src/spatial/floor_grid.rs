//! Square cells over a level, each with a node for every floor in it.

use std::ops::RangeInclusive;

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::math::floored;

/// The nodes lie in *planes* of one node to a cell, row after row. The first plane has each cell's lowest floor, the next
/// the floor above that, and so on. Where a ramp passes over other ground, it thus goes from one plane to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FloorGrid {
    origin: Vec2,
    cell_size: f32,
    size: IVec2,
    /// Two heights in one cell are of one floor if they differ by less than this many metres.
    tolerance: f32,
    /// For each node, the ground nearest the middle of its cell; NaN if it has none.
    spots: Vec<Vec3>,
    /// For each node, the plane of the neighbour on each side; `u8::MAX` behind a wall.
    neighbours: Vec<[u8; 4]>,
}

impl FloorGrid {
    /// The step to each side of a cell.
    pub const SIDES: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

    /// One plane without ground.
    pub fn new(origin: Vec2, size: IVec2, cell_size: f32, tolerance: f32) -> Self {
        let cells = size.element_product() as usize;
        Self {
            origin,
            cell_size,
            size,
            tolerance,
            spots: vec![Vec3::NAN; cells],
            neighbours: vec![[u8::MAX; 4]; cells],
        }
    }

    /// The number of nodes in a plane.
    #[inline]
    pub fn cells(&self) -> usize {
        self.size.element_product() as usize
    }

    /// The ground of each node.
    #[inline]
    pub fn spots(&self) -> &[Vec3] {
        &self.spots
    }

    /// The side of a cell, in metres.
    pub fn cell_size(&self) -> f32 {
        self.cell_size
    }

    /// The middle of a cell.
    pub fn centre(&self, cell: IVec2) -> Vec2 {
        self.origin + (cell.as_vec2() + 0.5) * self.cell_size
    }

    /// The columns and the rows of the cells that touch a box.
    pub fn span(&self, (low, high): (Vec2, Vec2)) -> [RangeInclusive<i32>; 2] {
        let [low, high] =
            [low, high].map(|corner| floored((corner - self.origin) / self.cell_size));
        [0, 1].map(|axis| low[axis].max(0)..=high[axis].min(self.size[axis] - 1))
    }

    /// Those cells, row after row.
    pub fn cells_in(&self, bounds: (Vec2, Vec2)) -> impl Iterator<Item = IVec2> + use<> {
        let [columns, rows] = self.span(bounds);
        rows.flat_map(move |y| columns.clone().map(move |x| IVec2::new(x, y)))
    }

    /// The nodes of a cell that have ground, from the lowest.
    #[inline]
    pub fn nodes(&self, cell: IVec2) -> impl Iterator<Item = usize> + use<'_> {
        let all =
            ((cell.y * self.size.x + cell.x) as usize..self.spots.len()).step_by(self.cells());
        all.take_while(|&node| !self.spots[node].z.is_nan())
    }

    /// The node of a cell that is nearest `height`, or the lowest if that is NaN.
    #[inline]
    pub fn nearest(&self, cell: IVec2, height: f32) -> Option<usize> {
        let gap = |node: usize| (self.spots[node].z - height).abs();
        self.nodes(cell).reduce(|best, node| if gap(node) < gap(best) { node } else { best })
    }

    /// As [`Self::nearest`], unless that node is of another floor.
    #[inline]
    pub fn node_at(&self, cell: IVec2, height: f32) -> Option<usize> {
        let reach = self.tolerance + 0.7 * self.cell_size;
        self.nearest(cell, height)
            .filter(|&node| height.is_nan() || (self.spots[node].z - height).abs() < reach)
    }

    /// The node that ground leads to on a `side`.
    #[inline]
    pub fn neighbour(&self, node: usize, side: usize) -> Option<usize> {
        let (plane, step) = (self.neighbours[node][side], Self::SIDES[side]);
        let cell =
            (node % self.cells()).wrapping_add_signed((step.y * self.size.x + step.x) as isize);
        (plane != u8::MAX).then(|| usize::from(plane) * self.cells() + cell)
    }

    /// If floors lie above one another, visits the nodes to which ground within `reach` leads from `centre`, which is in `cell`.
    pub fn visit_joined(
        &self,
        cell: IVec2,
        centre: Vec3,
        reach: f32,
        mut visit: impl FnMut(usize),
    ) {
        let Some(first) = self.nearest(cell, centre.z).filter(|_| self.spots.len() > self.cells())
        else {
            return;
        };
        let [columns, rows] = self.span((
            centre.truncate() - reach - self.cell_size,
            centre.truncate() + reach + self.cell_size,
        ));
        let (corner, size) = (
            IVec2::new(*columns.start(), *rows.start()),
            IVec2::new(columns.count() as i32, rows.count() as i32),
        );
        let area = size.element_product() as usize;
        let (mut is_met, mut open) =
            (vec![false; area * (self.spots.len() / self.cells())], vec![(first, cell)]);
        while let Some((node, cell)) = open.pop() {
            for (side, step) in Self::SIDES.into_iter().enumerate() {
                let (local, Some(next)) = (cell + step - corner, self.neighbour(node, side)) else {
                    continue;
                };
                let at = usize::from(self.neighbours[node][side]) * area
                    + (local.y * size.x + local.x) as usize;
                if self.spots[next].distance(centre) <= reach
                    && !std::mem::replace(&mut is_met[at], true)
                {
                    visit(next);
                    open.push((next, cell + step));
                }
            }
        }
    }

    /// Replaces the floors of a cell. Of the `spots` that are of one floor, the nearest to the middle counts.
    pub fn set_floors(&mut self, cell: IVec2, spots: &mut [Vec3]) {
        let (centre, cells, first) =
            (self.centre(cell), self.cells(), (cell.y * self.size.x + cell.x) as usize);
        spots.sort_by_key(|spot| {
            [spot.truncate().distance(centre), spot.z, spot.x, spot.y].map(f32::to_bits)
        });
        let mut floors = smallvec::SmallVec::<[Vec3; 8]>::new();
        for &spot in &*spots {
            if floors.len() < usize::from(u8::MAX)
                && floors.iter().all(|floor| (floor.z - spot.z).abs() >= self.tolerance)
            {
                floors.push(spot);
            }
        }
        floors.sort_by(|a, b| a.z.total_cmp(&b.z));
        let length = self.spots.len().max(floors.len() * cells);
        self.spots.resize(length, Vec3::NAN);
        self.neighbours.resize(length, [u8::MAX; 4]);
        for (plane, node) in (first..length).step_by(cells).enumerate() {
            self.spots[node] = floors.get(plane).copied().unwrap_or(Vec3::NAN);
        }
    }

    /// Joins each node of a cell to one of the next cell in x, and in y, if the way between their spots `is_open`.
    pub fn join(&mut self, cell: IVec2, is_open: impl Fn(Vec3, Vec3) -> bool) {
        let (cells, planes, size) = (self.cells(), self.spots.len() / self.cells(), self.size);
        for side in [0, 2].into_iter().filter(|&side| (cell + Self::SIDES[side]).cmplt(size).all())
        {
            let [here, there] =
                [cell, cell + Self::SIDES[side]].map(|cell| (cell.y * size.x + cell.x) as usize);
            for plane in 0..planes {
                (
                    self.neighbours[plane * cells + here][side],
                    self.neighbours[plane * cells + there][side + 1],
                ) = (u8::MAX, u8::MAX);
            }
            for node in (0..self.nodes(cell).count()).map(|plane| plane * cells + here) {
                let next =
                    self.nearest(cell + Self::SIDES[side], self.spots[node].z).filter(|&next| {
                        self.neighbours[next][side + 1] == u8::MAX
                            && is_open(self.spots[node], self.spots[next])
                    });
                if let Some(next) = next {
                    (self.neighbours[node][side], self.neighbours[next][side + 1]) =
                        ((next / cells) as u8, (node / cells) as u8);
                }
            }
        }
    }
}
