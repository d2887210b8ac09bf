//! Which polygons connect, for bodies of every width at once.
//!
//! Polygons are joined across their edges, widest first, in a union-find forest that is never
//! flattened. Each step up a tree is thus no wider than the step before, and a body's island is the
//! highest ancestor that the body is narrow enough to reach.

use crate::nav::polygons::{Polygons, WALL};

#[derive(Clone, Debug)]
pub(super) struct Islands {
    /// For each polygon, its parent and the width at which the two were joined.
    joins: Vec<(u32, f32)>,
    /// For each root, the area of its tree in m².
    surface_areas: Vec<f32>,
    /// Every finite width, narrowest first.
    widths: Vec<f32>,
}

impl Islands {
    /// Each of `bridges` is a width and two more polygons to join for bodies up to that width.
    pub(super) fn new(polygons: &Polygons, bridges: impl Iterator<Item = (f32, u32, u32)>) -> Self {
        let mut islands = Self {
            joins: (0..polygons.len()).map(|polygon| (polygon, -1.0)).collect(),
            surface_areas: (0..polygons.len())
                .map(|polygon| polygons.area(polygon) as f32)
                .collect(),
            widths: Vec::new(),
        };
        let portals = (0..polygons.len()).flat_map(|polygon| {
            let onward = polygons.corners(polygon).iter();
            let onward =
                onward.filter(move |corner| corner.neighbour != WALL && corner.neighbour > polygon);
            onward.map(move |corner| (corner.width, polygon, corner.neighbour))
        });
        let (mut sizes, mut narrow) = (vec![1; polygons.len() as usize], Vec::new());
        for (width, a, b) in portals.chain(bridges) {
            match width {
                f32::INFINITY => islands.join(width, a, b, &mut sizes),
                _ => narrow.push((width, a, b)),
            }
        }
        narrow.sort_by(|a, b| a.0.total_cmp(&b.0));
        narrow.iter().rev().for_each(|&(width, a, b)| islands.join(width, a, b, &mut sizes));
        islands.widths = narrow.iter().map(|gap| gap.0).collect();
        islands
    }

    fn join(&mut self, width: f32, a: u32, b: u32, sizes: &mut [u32]) {
        let (a, b) = (self.label(a, 0.0) as usize, self.label(b, 0.0) as usize);
        if a != b {
            let (small, large) = if sizes[a] < sizes[b] { (a, b) } else { (b, a) };
            self.joins[small] = (large as u32, width);
            sizes[large] += sizes[small];
            self.surface_areas[large] += self.surface_areas[small];
        }
    }

    #[inline]
    pub(super) fn label(&self, mut polygon: u32, width: f32) -> u32 {
        while self.joins[polygon as usize].1 >= width {
            polygon = self.joins[polygon as usize].0;
        }
        polygon
    }

    /// The area in m² that a point can reach from `polygon`.
    pub(super) fn surface_area(&self, polygon: u32) -> f32 {
        self.surface_areas[self.label(polygon, 0.0) as usize]
    }

    pub(super) fn class(&self, width: f32) -> u32 {
        self.widths.partition_point(|&gap| gap < width) as u32
    }
}
