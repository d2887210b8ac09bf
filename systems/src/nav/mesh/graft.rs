//! Adding ground to a mesh, and joining it to the ground that it touches.

use std::sync::Arc;

use glam::DVec2;

use super::index::Line;
use super::poly_mesh::{Location, PolyMesh};
use crate::math::geometry::edges;
use crate::nav::Area;
use crate::nav::polygons::WALL;

/// Points within so many metres of one another count as one.
const SNAP: f64 = 4e-6;

/// A convex outline, the heights that it spans, and the area to give to the ground in it.
pub(super) type Paint = (Vec<DVec2>, [f32; 2], Area);

impl PolyMesh {
    pub(super) fn outline(&self, polygon: u32) -> Vec<DVec2> {
        self.polygons.corners(polygon).iter().map(|corner| corner.point).collect()
    }

    fn ends_of(&self, polygon: u32, edge: usize) -> [DVec2; 2] {
        let corners = self.polygons.corners(polygon);
        [corners[edge].point, corners[(edge + 1) % corners.len()].point]
    }

    /// Adds the polygons of `addition`, which overlap none of the mesh's on their floors. They are given the `paints`. The
    /// index does not know them until [`Self::take_stock`].
    pub(super) fn graft(&mut self, mut addition: Self, paints: &[Paint]) {
        let sources: Vec<u32> = match self.detail.as_mut().zip(addition.detail.as_ref()) {
            Some((own, new)) => (0..addition.polygons.len())
                .map(|polygon| Arc::make_mut(own).add(new.triangles(polygon)))
                .collect(),
            None => Vec::new(),
        };
        addition.fit_lists();
        for (outline, heights, area) in paints {
            addition
                .cut_inside(outline, *heights)
                .into_iter()
                .for_each(|polygon| addition.set_area(polygon, *area));
        }
        addition.dice(self.layout.tiling.origin, self.layout.tiling.side);
        let added = self.polygons.append(&addition.polygons);
        self.fit_lists();
        for ((&polygon, &source), &area) in added.iter().zip(&addition.sources).zip(&addition.areas)
        {
            (self.areas[polygon as usize], self.sources[polygon as usize]) =
                (area, sources.get(source as usize).copied().unwrap_or(0));
        }
        for &polygon in &added {
            let mut edge = 0;
            while edge < self.polygons.corners(polygon).len() {
                edge += usize::from(
                    self.polygons.corners(polygon)[edge].neighbour != WALL
                        || self.join(polygon, edge),
                );
            }
        }
    }

    /// A wall that runs back along a wall of `polygon`, on the same floor: its polygon and its edge.
    fn facing_wall(&self, polygon: u32, edge: usize) -> Option<(u32, usize)> {
        let [start, end] = self.ends_of(polygon, edge);
        let (line, length) = (Line::from_to(start, end), start.distance(end));
        let faces = |other: u32, [from, to]: [DVec2; 2]| {
            let (first, last) = (line.ahead(to).max(0.0), line.ahead(from).min(length));
            // The longer of the two has the surer direction.
            let (along, ends) = if from.distance(to) > length {
                (Line::from_to(from, to), [start, end])
            } else {
                (line, [from, to])
            };
            let height = |polygon: u32| {
                self.height(Location { polygon, point: start + line.along * first.midpoint(last) })
            };
            last - first > SNAP
                && ends.iter().all(|&end| along.left(end).abs() < SNAP)
                && self.detail.as_ref().is_none_or(|detail| {
                    (height(polygon) - height(other)).abs() < 0.5 * detail.headroom
                })
        };
        let near = self.index.in_box(start.min(end) - SNAP, start.max(end) + SNAP);
        near.into_iter().filter(|&other| other != polygon).find_map(|other| {
            let mut walls = edges(self.polygons.corners(other));
            Some((
                other,
                walls.position(|(from, to)| {
                    from.neighbour == WALL && faces(other, [from.point, to.point])
                })?,
            ))
        })
    }

    /// Takes a step toward opening a wall of `polygon` to the ground that faces it. Returns whether the edge is done.
    fn join(&mut self, polygon: u32, edge: usize) -> bool {
        let Some((other, twin)) = self.facing_wall(polygon, edge) else { return true };
        let ([start, end], [from, to]) = (self.ends_of(polygon, edge), self.ends_of(other, twin));
        let line = Line::from_to(start, end);
        // Neighbours share whole edges, so whichever reaches further is split.
        match [line.ahead(to), line.ahead(from) - line.ahead(end)] {
            [late, _] if late > SNAP => self.polygons.split_edge(polygon, edge, to),
            [late, _] if late < -SNAP => self.polygons.split_edge(other, twin, start),
            [_, beyond] if beyond < -SNAP => self.polygons.split_edge(polygon, edge, from),
            [_, beyond] if beyond > SNAP => self.polygons.split_edge(other, twin, end),
            _ => {
                let next = (edge + 1) % self.polygons.corners(polygon).len();
                self.polygons.move_corner(polygon, edge, to);
                self.polygons.move_corner(polygon, next, from);
                self.polygons.corners_mut(polygon)[edge].neighbour = other;
                self.polygons.corners_mut(other)[twin].neighbour = polygon;
                self.polygons.renumber(polygon, edge);
                self.polygons.renumber(polygon, next);
                return true;
            }
        }
        false
    }

    /// Makes a root of every polygon that has changed, and frees those that are gone. Returns all of these, and their tiles.
    pub(super) fn take_stock(&mut self) -> (Vec<u32>, Vec<u32>) {
        let mut changed = self.polygons.take_changed();
        changed.sort_unstable();
        changed.dedup();
        for &root in
            changed.iter().filter(|&&root| root < self.index.root_count()).collect::<Vec<_>>()
        {
            self.index.merge(root);
        }
        let mut tiles = Vec::new();
        for &polygon in &changed {
            self.index.set_root(polygon, polygon);
            if self.polygons.corners(polygon).is_empty() {
                self.polygons.release(polygon);
            } else {
                let tile = self.layout.tiling.at(self.centre(polygon));
                self.members[polygon as usize].tile = tile;
                Arc::make_mut(&mut self.layout).roots[tile as usize].push(polygon);
            }
            tiles.push(self.members[polygon as usize].tile);
        }
        tiles.sort_unstable();
        tiles.dedup();
        for &tile in &tiles {
            let roots = &mut Arc::make_mut(&mut self.layout).roots[tile as usize];
            roots.retain(|&root| {
                !self.polygons.corners(root).is_empty() && self.members[root as usize].tile == tile
            });
            roots.sort_unstable();
            roots.dedup();
        }
        (changed, tiles)
    }

    /// Has the layout and the index list the roots that `ground` has in some `tiles`.
    pub(super) fn take_roots(&mut self, tiles: &[u32], ground: &Self) {
        for &tile in tiles {
            let roots = &ground.layout.roots[tile as usize];
            Arc::make_mut(&mut self.layout).roots[tile as usize].clone_from(roots);
            self.index.grid.copy_tile(tile, &ground.index.grid);
        }
    }
}
