//! Which parts of tiles connect, for bodies of every width at once.
//!
//! Parts are joined, widest first, in a union-find forest that is never flattened. Each step up a tree is thus no
//! wider than the step before, and a body's island is the highest ancestor that the body is narrow enough to reach.

use super::tiles::{Membership, Tile};

#[derive(Clone, Debug)]
pub(super) struct Islands {
    /// For each tile, the number of its first part.
    first_parts: Vec<u32>,
    /// For each part, its parent and the width at which the two were joined.
    joins: Vec<(u32, f32)>,
    /// For each root, the area of its tree in m².
    surface_areas: Vec<f32>,
}

impl Islands {
    /// Each of `bridges` is a width and two more polygons to join for bodies up to that width.
    pub(super) fn new(
        tiles: &[Tile],
        bridges: impl Iterator<Item = (f32, [Membership; 2])>,
    ) -> Self {
        let (mut first_parts, mut surface_areas) = (Vec::with_capacity(tiles.len()), Vec::new());
        for tile in tiles {
            first_parts.push(surface_areas.len() as u32);
            surface_areas.extend_from_slice(&tile.part_sizes);
        }
        let count = surface_areas.len();
        let joins = (0..count as u32).map(|part| (part, -1.0)).collect();
        let mut islands = Self { first_parts: Vec::new(), joins, surface_areas };
        let number = |tile: u32, part: u32| first_parts[tile as usize] + part;
        let edges = tiles.iter().zip(0..).flat_map(|(own, tile)| {
            own.joins.iter().map(move |join| {
                (join.width, [number(tile, join.own_part), number(join.tile, join.part)])
            })
        });
        let bridges =
            bridges.map(|(width, ends)| (width, ends.map(|end| number(end.tile, end.part))));
        let (mut sizes, mut narrow) = (vec![1; count], Vec::new());
        for (width, parts) in edges.chain(bridges) {
            match width {
                f32::INFINITY => islands.join(width, parts, &mut sizes),
                _ => narrow.push((width, parts)),
            }
        }
        narrow.retain(|&(_, [a, b])| islands.root(a, 0.0) != islands.root(b, 0.0));
        narrow.sort_by(|a, b| b.0.total_cmp(&a.0));
        narrow.into_iter().for_each(|(width, parts)| islands.join(width, parts, &mut sizes));
        Self { first_parts, ..islands }
    }

    fn join(&mut self, width: f32, parts: [u32; 2], sizes: &mut [u32]) {
        let [a, b] = parts.map(|part| self.root(part, 0.0) as usize);
        if a != b {
            let (small, large) = if sizes[a] < sizes[b] { (a, b) } else { (b, a) };
            self.joins[small] = (large as u32, width);
            sizes[large] += sizes[small];
            self.surface_areas[large] += self.surface_areas[small];
        }
    }

    #[inline]
    fn root(&self, mut part: u32, width: f32) -> u32 {
        while self.joins[part as usize].1 >= width {
            part = self.joins[part as usize].0;
        }
        part
    }

    #[inline]
    pub(super) fn label(&self, polygon: Membership, width: f32) -> u32 {
        self.root(self.first_parts[polygon.tile as usize] + polygon.part, width)
    }

    /// The area in m² that a point can reach from `polygon`.
    pub(super) fn surface_area(&self, polygon: Membership) -> f32 {
        self.surface_areas[self.label(polygon, 0.0) as usize]
    }
}
