//! Changes to a navigation mesh. Each mends the cut meshes that agents use, in the tiles that it touches.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::graft::Paint;
use super::index::RootGrid;
use super::poly_mesh::{Cuts, PolyMesh};
use super::tiles::Layout;
use super::{DetailMesh, NavMesh, OffMeshLink};
use crate::math::set_bits;
use crate::nav::bake::Surface;
use crate::nav::tessellate::tessellate;
use crate::nav::{Area, Region};

/// The most tiles that one piece of new ground may span.
const MAX_ADDED_TILES: f64 = 65_536.0;
const ALL_HEIGHTS: [f32; 2] = [f32::MIN, f32::MAX];

/// How a mesh differs from one that is made anew with the same ground, links, patches and obstacles.
#[derive(Serialize, Deserialize)]
pub(in crate::nav) struct MeshHistory {
    bounds: (Vec3, Vec3),
    ground: Option<ReshapedGround>,
    /// Of each kept mesh, with its index.
    cuts: Vec<(usize, Cuts)>,
}

#[derive(Serialize, Deserialize)]
struct ReshapedGround {
    cuts: Cuts,
    grid: RootGrid,
    layout: Arc<Layout>,
    detail: Option<Arc<DetailMesh>>,
}

impl NavMesh {
    /// Gives `area` to the ground in `region` for good. All that was prepared is dropped.
    pub(in crate::nav) fn paint(&mut self, region: &Region, area: Area) {
        self.carved.iter_mut().for_each(|carved| **carved = Default::default());
        let is_first = self.painted.is_empty();
        if self.original.lattice.is_none() && (!self.is_reshaped || self.detail().is_some()) {
            Arc::make_mut(&mut self.painted).push((region.clone(), area));
        }
        if self.is_reshaped {
            self.kept = 0;
            return self.reshape(region.bounds(), |ground| {
                ground.paint(region, area, ground.near_region(region))
            });
        }
        if is_first && !self.painted.is_empty() {
            self.unpainted = Some(Arc::clone(&self.original));
        }
        (self.diced, self.base) = Default::default();
        let original = Arc::make_mut(&mut self.original);
        original.paint(region, area, original.near_region(region));
        // The pieces stay in the parts that they were cut from, and no more is asked of the original.
        original.polygons.take_changed();
    }

    /// Has edits mend the cut meshes whose bits are set in `variants`.
    pub(in crate::nav) fn keep(&mut self, variants: u16) {
        self.kept = variants;
    }

    /// Takes out the kept meshes for an edit. What a mended mesh looks like depends on when it was made, so any other,
    /// which a mere query may have made, is dropped.
    fn take_kept(&mut self) -> Vec<(usize, Box<PolyMesh>)> {
        self.carved.get_or_insert_default();
        set_bits(self.kept.into()).for_each(|variant| _ = self.variant(variant));
        let mut old = self.carved.replace(Box::default()).unwrap_or_default();
        set_bits(self.kept.into())
            .filter_map(|variant| Some((variant, old[variant].take()?)))
            .collect()
    }

    /// Makes a `change` to each of the `kept` meshes, given the one that it was cut from, and puts them back. The
    /// change returns any tiles to survey besides those whose polygons it has changed.
    fn mend(
        &mut self,
        kept: Vec<(usize, Box<PolyMesh>)>,
        change: impl Fn(&mut PolyMesh, &PolyMesh, &Self) -> Vec<u32>,
    ) {
        for (variant, mut poly_mesh) in kept {
            let tiles = change(&mut poly_mesh, self.diced(variant), self);
            poly_mesh.survey_changes(&tiles);
            self.carved.get_or_insert_default()[variant] = OnceLock::from(poly_mesh);
        }
    }

    pub(in crate::nav) fn add_obstacle(&mut self, number: u64, obstacle: &Arc<Region>) {
        let kept = self.take_kept();
        self.overlay.obstacles.insert(number, obstacle);
        self.mend(kept, |poly_mesh, _, _| {
            poly_mesh.carve(obstacle);
            Vec::new()
        });
    }

    pub(in crate::nav) fn remove_obstacle(&mut self, number: u64) {
        let (kept, obstacle) = (self.take_kept(), self.overlay.obstacles.remove(number));
        self.mend(kept, |poly_mesh, uncut, own| {
            if let Some(obstacle) = &obstacle {
                poly_mesh.count_on_links(obstacle, -1);
                poly_mesh.recut(obstacle.bounds(), &[], uncut, &own.overlay);
            }
            Vec::new()
        });
    }

    pub(in crate::nav) fn add_patch(&mut self, number: u64, region: &Arc<Region>, area: Area) {
        let (kept, under) = (self.take_kept(), self.original.near_region(region));
        let ground = under.into_iter().map(|polygon| self.original.area(polygon));
        self.overlay.patches.insert(number, region, area, ground);
        self.mend(kept, |poly_mesh, _, _| {
            poly_mesh.paint(region, area, poly_mesh.near_region(region));
            Vec::new()
        });
    }

    pub(in crate::nav) fn remove_patch(&mut self, number: u64) {
        let (kept, region) = (self.take_kept(), self.overlay.patches.remove(number));
        self.mend(kept, |poly_mesh, uncut, own| {
            region
                .iter()
                .for_each(|region| poly_mesh.recut(region.bounds(), &[], uncut, &own.overlay));
            Vec::new()
        });
    }

    /// Puts `link` in the list, in place of another or at its end.
    pub(in crate::nav) fn set_link(&mut self, number: u32, link: OffMeshLink) {
        let kept = self.take_kept();
        Arc::make_mut(&mut self.original).list_link(number, link);
        self.mend(kept, |poly_mesh, _, own| {
            poly_mesh.set_link(number, link, &own.overlay.obstacles)
        });
    }

    /// Drops the tables of the tiles for whose areas `is_stale` holds.
    pub(in crate::nav) fn drop_tables(&mut self, is_stale: impl Fn(&[Area]) -> bool) {
        let kept = self.take_kept();
        self.mend(kept, |poly_mesh, _, _| {
            poly_mesh
                .tiles
                .iter_mut()
                .filter(|tile| is_stale(&tile.areas))
                .for_each(|tile| tile.drop_graphs());
            Vec::new()
        });
    }

    /// The tiles that have `area`, on their ground or on a link.
    pub(in crate::nav) fn tiles_with(&self, area: Area) -> impl Iterator<Item = u32> {
        let tiles = self.poly_mesh(0.0, false).tiles.iter().zip(0..);
        tiles.filter(move |(tile, _)| tile.areas.contains(&area)).map(|(_, number)| number)
    }

    /// Makes a `change` to the ground within a box.
    fn reshape(&mut self, within: (Vec2, Vec2), change: impl FnOnce(&mut PolyMesh)) {
        let mut kept = self.take_kept();
        // The subdivided meshes have other roots than the ground, and are cut anew.
        kept.retain(|&(variant, _)| variant < super::TIER_WIDTHS.len());
        if !self.is_reshaped {
            let mut ground = self.diced(0).clone();
            self.links().iter().zip(0..).for_each(|(&link, number)| ground.list_link(number, link));
            (self.original, self.unpainted, self.is_reshaped) = (Arc::new(ground), None, true);
            if self.detail().is_none() {
                self.painted = Arc::default();
            }
        }
        // Nothing else may share the heights, or they would be copied whole.
        (self.diced, self.base) = Default::default();
        kept.iter_mut().for_each(|(_, poly_mesh)| poly_mesh.detail = None);
        let ground = Arc::make_mut(&mut self.original);
        change(ground);
        let (changed, tiles) = ground.take_stock();
        for &tile in &tiles {
            ground.index.grid.renew(
                ground.layout.tiling,
                tile,
                &ground.polygons,
                &ground.layout.roots[tile as usize],
            );
        }
        ground.survey_changes(&tiles);
        self.mend(kept, |poly_mesh, ground, own| {
            poly_mesh.detail.clone_from(&ground.detail);
            poly_mesh.take_roots(&tiles, ground);
            poly_mesh.recut(within, &changed, ground, &own.overlay);
            tiles.clone()
        });
    }

    /// Has the bounds hold `addition`, unless it is too large to add.
    fn make_room(&mut self, addition: &PolyMesh) -> Result<(), &'static str> {
        let (low, high) = addition.bounds();
        if ((high - low).truncate().as_dvec2() / self.tiling().side + 1.0).element_product()
            > MAX_ADDED_TILES
        {
            return Err("the ground is too large to add at once");
        }
        self.bounds = (self.bounds.0.min(low), self.bounds.1.max(high));
        Ok(())
    }

    /// Removes the ground of `region`. On a level it keeps back from it as from an obstacle.
    pub(in crate::nav) fn close_ground(&mut self, region: &Region) {
        self.reshape(region.bounds(), |ground| match ground.lattice {
            Some(_) => {
                let inside = ground.cut_region(region, ground.near_region(region));
                ground.remove(&inside);
            }
            None => ground.cut_out(region),
        });
    }

    /// Makes ground of all of `region` on a flat mesh. What was ground keeps its area.
    pub(in crate::nav) fn open_ground(&mut self, region: &Region) -> Result<(), &'static str> {
        let (low, high) = region.bounds();
        let polygons = match self.original.lattice {
            Some(cells) => {
                let is_new = |centre: Vec2| {
                    region.contains(centre) && self.original.locate(centre.extend(0.0)).is_none()
                };
                let near = cells.near(low.as_dvec2(), high.as_dvec2());
                let new: Vec<_> =
                    near.filter(|&cell| is_new(cells.centre(cell).as_vec2())).collect();
                let Some(polygons) = cells.polygons(&new) else { return Ok(()) };
                polygons
            }
            None => tessellate(&[vec![
                region.corners().iter().map(|corner| corner.as_dvec2()).collect(),
            ]])
            .map_err(|_| "the outline encloses no ground")?,
        };
        let addition = PolyMesh::new(polygons, Vec::new(), None);
        self.make_room(&addition)?;
        self.reshape(region.bounds(), |ground| {
            let mut kept_areas = Vec::new();
            for piece in
                region.pieces.iter().filter(|_| ground.lattice.is_none()).collect::<Vec<_>>()
            {
                let inside = ground.cut_inside(piece, ALL_HEIGHTS);
                let painted = inside.iter().filter(|&&polygon| ground.area(polygon) != 0);
                kept_areas.extend(
                    painted.map(|&polygon| {
                        (ground.outline(polygon), ALL_HEIGHTS, ground.area(polygon))
                    }),
                );
                ground.remove(&inside);
            }
            ground.graft(addition, &kept_areas);
        });
        Ok(())
    }

    /// Replaces the ground of all floors in a box of a level by `surface`. No polygon of the bake may cross the box's sides.
    pub(in crate::nav) fn replace_tile(
        &mut self,
        [low, high]: [DVec2; 2],
        surface: Option<&Surface>,
    ) -> Result<(), &'static str> {
        let addition = surface.filter(|surface| !surface.polygons.is_empty()).map(|surface| {
            PolyMesh::new(
                surface.polygons.clone(),
                Vec::new(),
                Some(DetailMesh::new(&surface.detail, 0.0, 0.0)),
            )
        });
        addition.iter().try_for_each(|addition| self.make_room(addition))?;
        let painted = self.painted_areas(low, high);
        self.reshape((low.as_vec2(), high.as_vec2()), |ground| {
            let inside = ground
                .cut_inside(&[low, low.with_x(high.x), high, low.with_y(high.y)], ALL_HEIGHTS);
            ground.remove(&inside);
            if let Some(detail) = &mut ground.detail {
                inside.iter().for_each(|&polygon| {
                    Arc::make_mut(detail).release(ground.sources[polygon as usize])
                });
            }
            addition.into_iter().for_each(|addition| ground.graft(addition, &painted));
        });
        Ok(())
    }

    /// The areas that were painted on a level in a box, oldest first. A tile that is loaded there gets them.
    fn painted_areas(&self, low: DVec2, high: DVec2) -> Vec<Paint> {
        let is_near = |(region, _): &&(Region, Area)| {
            region.bounds().0.as_dvec2().cmple(high).all()
                && region.bounds().1.as_dvec2().cmpge(low).all()
        };
        let near = self.painted.iter().filter(is_near);
        near.flat_map(|(region, area)| {
            region.pieces.iter().map(|piece| (piece.clone(), region.heights, *area))
        })
        .collect()
    }

    pub(in crate::nav) fn history(&self) -> MeshHistory {
        let PolyMesh { index, layout, detail, .. } = &*self.original;
        let ground = || ReshapedGround {
            cuts: self.original.cuts(),
            grid: index.grid.clone(),
            layout: Arc::clone(layout),
            detail: detail.clone(),
        };
        MeshHistory {
            bounds: self.bounds,
            ground: self.is_reshaped.then(ground),
            cuts: set_bits(self.kept.into())
                .map(|variant| (variant, self.variant(variant).cuts()))
                .collect(),
        }
    }

    /// The reverse of [`Self::history`]. `None` if it does not fit.
    pub(in crate::nav) fn set_history(&mut self, history: MeshHistory) -> Option<()> {
        if let Some(ReshapedGround { cuts, grid, layout, detail }) = history.ground {
            let ground = Arc::make_mut(&mut self.original);
            (ground.index.grid, ground.layout, ground.detail) = (grid, layout, detail);
            ground.set_cuts(cuts);
            (self.diced, self.base, self.unpainted) = Default::default();
            (self.is_reshaped, self.carved) = (true, Some(Box::default()));
        }
        self.bounds = history.bounds;
        for (variant, cuts) in history.cuts {
            self.base.get(variant)?;
            let (mut poly_mesh, _) = self.with_links(variant);
            poly_mesh.set_cuts(cuts);
            self.carved.get_or_insert_default()[variant] = OnceLock::from(poly_mesh);
            self.kept |= 1 << variant;
        }
        Some(())
    }
}
