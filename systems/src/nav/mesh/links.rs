//! Off-mesh links, and the obstacles that close them.

use std::sync::Arc;

use glam::Vec3;

use super::poly_mesh::PolyMesh;

use crate::nav::region_index::RegionIndex;
use crate::nav::{Area, Region};

/// A one-way connection between two points of a mesh that does not go over its ground, such as a
/// jump or a ladder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OffMeshLink {
    /// The start, on the mesh.
    pub from: Vec3,
    /// The end, on the mesh.
    pub to: Vec3,
    /// The widest body that may take the link, in metres.
    pub width: f32,
    /// The same if there is room at both its ends.
    pub most_width: f32,
    /// The area whose cost the link's length is charged at.
    pub area: Area,
    /// The caller's id for the link.
    pub name: u32,
    /// Whether it is gone. It keeps its place in the list, by which waypoints name links, until another takes that.
    pub is_removed: bool,
    /// How agents cross it.
    pub rules: LinkRules,
}

/// How agents cross a link. By default they go in single file at their own speed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkRules {
    /// The most agents on it at once.
    pub capacity: Option<u32>,
    /// In m/s.
    pub speed: Option<f32>,
    /// The seconds that a crossing takes.
    pub duration: Option<f32>,
    /// The metres across which agents go side by side.
    pub breadth: Option<f32>,
    /// Whether the host moves those on it.
    pub is_hosted: bool,
    /// Whether it was made for a jump or a drop, and comes and goes with the tiles at its ends.
    pub is_generated: bool,
    /// The metres above its higher end at which such a link passes.
    pub lift: f32,
}

impl OffMeshLink {
    /// Tells the two directions of a link apart, as 0 and 1.
    #[inline]
    pub fn side(&self) -> u8 {
        u8::from(self.from.to_array() > self.to.to_array())
    }
}

impl PolyMesh {
    /// The tiles that may hold the ends of a link.
    fn tiles_at_link(&self, number: u32) -> impl Iterator<Item = u32> + use<> {
        let (link, tiling) = (self.links[number as usize], self.layout.tiling);
        let ends = [link.from, link.to].map(|end| end.truncate().as_dvec2());
        ends.into_iter().flat_map(move |end| tiling.in_box(end - 0.05, end + 0.05))
    }

    pub(super) fn drop_graphs_at_link(&mut self, number: u32) {
        self.tiles_at_link(number).for_each(|tile| self.tiles[tile as usize].drop_graphs());
    }

    /// Puts `link` in the list, in place of another or at its end. The tiles know nothing of it.
    pub(super) fn list_link(&mut self, number: u32, link: OffMeshLink) {
        let links = Arc::make_mut(&mut self.links);
        links.resize(links.len().max(number as usize + 1), link);
        links[number as usize] = link;
        self.obstacles_on_links.resize(links.len(), 0);
        self.forget_connectivity();
    }

    /// As [`Self::list_link`], for a mesh that has `obstacles` and is searched. Returns the tiles to survey.
    pub(super) fn set_link(
        &mut self,
        number: u32,
        link: OffMeshLink,
        obstacles: &RegionIndex,
    ) -> Vec<u32> {
        let old = ((number as usize) < self.links.len()).then(|| self.tiles_at_link(number));
        let mut tiles: Vec<u32> = old.into_iter().flatten().collect();
        for &tile in &tiles {
            Arc::make_mut(&mut self.layout).links[tile as usize].retain(|&listed| listed != number);
        }
        self.list_link(number, link);
        for tile in self.tiles_at_link(number).filter(|_| !link.is_removed) {
            let listed = &mut Arc::make_mut(&mut self.layout).links[tile as usize];
            if let Err(at) = listed.binary_search(&number) {
                listed.insert(at, number);
            }
            tiles.push(tile);
        }
        let near =
            obstacles.in_box(link.from.min(link.to).truncate(), link.from.max(link.to).truncate());
        self.obstacles_on_links[number as usize] =
            near.filter(|obstacle| self.lies_across(obstacle, &link)).count() as i32;
        tiles
    }

    /// Adds `change` to the count of obstacles on each link that `obstacle` lies across.
    pub(super) fn count_on_links(&mut self, obstacle: &Region, change: i32) {
        let (low, high) = obstacle.bounds();
        for (link, number) in Arc::clone(&self.links).iter().zip(0..) {
            let [from, to] = [link.from, link.to].map(Vec3::truncate);
            if from.min(to).cmple(high).all()
                && from.max(to).cmpge(low).all()
                && self.lies_across(obstacle, link)
            {
                self.obstacles_on_links[number as usize] += change;
                self.drop_graphs_at_link(number);
            }
        }
    }

    fn lies_across(&self, obstacle: &Region, link: &OffMeshLink) -> bool {
        let heights = if self.detail.is_some() {
            self.blocked_heights(obstacle)
        } else {
            Region::ALL_HEIGHTS
        };
        obstacle.is_pierced_by([link.from, link.to], heights)
    }
}
