//! Maps for agents that fly.

use throng_systems::math::Vec3;
use throng_systems::nav::Terrain;
use throng_systems::nav::octree::{Octree, Solid};

use super::Map;
use crate::core::limits::CELL_SIZE;
use crate::{Error, Level, Outline, Place, Result};

/// A box of air, and the solids in it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Airspace {
    corners: [[f32; 3]; 2],
    voxel_size: f32,
    solids: Vec<Outline>,
    levels: Vec<Level>,
}

impl Airspace {
    /// The empty box between two opposite corners, with z up.
    pub fn between(corner: impl Into<[f32; 3]>, opposite: impl Into<[f32; 3]>) -> Self {
        Self {
            corners: [corner.into(), opposite.into()],
            voxel_size: 0.5,
            solids: Vec::new(),
            levels: Vec::new(),
        }
    }

    /// The side of the smallest cube, from 0.01 to 1000 m; 0.5 by default. A solid fills every cube
    /// that it reaches into.
    pub fn voxel_size(self, metres: f32) -> Self {
        Self { voxel_size: metres, ..self }
    }

    /// Fills an outline between its heights.
    pub fn solid(mut self, outline: Outline) -> Self {
        self.solids.push(outline);
        self
    }

    /// Makes every triangle of a level solid.
    pub fn level(mut self, level: Level) -> Self {
        self.levels.push(level);
        self
    }
}

impl Map {
    /// A sparse voxel octree. Every agent on this map flies.
    pub fn from_airspace(airspace: Airspace) -> Result<Self> {
        let [a, b] =
            airspace.corners.map(|corner| Place::xyz(corner).checked("a corner of the airspace"));
        let (a, b): (Vec3, Vec3) = (a?, b?);
        let triangles = airspace.levels.iter().flat_map(|level| level.corners());
        let mut solids: Vec<Solid> = triangles.map(|&corners| Solid::Triangle(corners)).collect();
        for outline in &airspace.solids {
            solids.extend(outline.region()?.prisms());
        }
        let voxel = CELL_SIZE.check("voxel_size", airspace.voxel_size)?;
        Self::from_terrain(Terrain::air(
            Octree::new(a.min(b), a.max(b), voxel, &solids).map_err(Error::invalid)?,
        ))
    }
}
