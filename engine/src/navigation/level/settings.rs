//! The settings of a bake.

use std::ops::RangeInclusive;

use throng_jobs::Executor;
use throng_systems::nav::Leaps;
use throng_systems::nav::bake::{BakeConfig, MAX_EROSION, MAX_HEADROOM, MAX_TILE_SIDE};

use crate::core::Threads;
use crate::core::limits::{CELL_SIZE, DISTANCE, LEAP};
use crate::{Error, Result};

const MIN_TILE_SIDE: u16 = 16;
/// A tolerance in cells, so that rounding does not turn a length of exactly two cells into three,
/// or into one.
const SLACK: f32 = 1e-3;
/// A tolerance in degrees, so that a ramp of exactly the steepest slope is walkable however its
/// corners round.
const SLOPE_SLACK: f64 = 0.01;

/// The size of the agents that walk a [`Level`](crate::Level), and how finely to bake it. The
/// defaults suit people.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bake {
    pub(super) radius: f32,
    pub(super) height: f32,
    pub(super) climb: f32,
    pub(super) slope: f32,
    pub(super) cell_height: f32,
    pub(super) tile_size: u32,
    pub(super) jump_reach: f32,
    pub(super) jump_height: f32,
    pub(super) drop_height: f32,
    cell_size: Option<f32>,
    threads: Option<usize>,
}

impl Default for Bake {
    fn default() -> Self {
        Self {
            radius: Self::DEFAULT_RADIUS,
            height: 1.8,
            climb: 0.5,
            slope: 45.0,
            cell_height: 0.05,
            tile_size: 128,
            jump_reach: 0.0,
            jump_height: 0.0,
            drop_height: 0.0,
            cell_size: None,
            threads: None,
        }
    }
}

impl Bake {
    pub(crate) const DEFAULT_RADIUS: f32 = 0.25;

    /// How far the mesh keeps from walls and ledges, rounded up to at most 127 cells; 0.25 m by
    /// default, like an agent's radius. It may be 0.
    pub fn radius(self, metres: f32) -> Self {
        Self { radius: metres, ..self }
    }

    /// The headroom that a floor needs, rounded up to between 2 and 255 cell heights; 1.8 m by
    /// default.
    pub fn height(self, metres: f32) -> Self {
        Self { height: metres, ..self }
    }

    /// The highest step, rounded down to cell heights and less than the height; 0.5 m by default.
    pub fn climb(self, metres: f32) -> Self {
        Self { climb: metres, ..self }
    }

    /// The steepest walkable slope, from 0 to 89 degrees; 45 by default. A slope must also rise
    /// no more than the climb over two cells.
    pub fn slope(self, degrees: f32) -> Self {
        Self { slope: degrees, ..self }
    }

    /// The width of a voxel, at least 0.01 m. By default the radius is cut into 2 to 32 cells of
    /// 0.05 to 0.15 m where it can be, which gives 0.125 m for the default radius.
    pub fn cell_size(self, metres: f32) -> Self {
        Self { cell_size: Some(metres), ..self }
    }

    /// The height of a voxel, at least 0.01 m; 0.05 m by default.
    pub fn cell_height(self, metres: f32) -> Self {
        Self { cell_height: metres, ..self }
    }

    /// The cells along a tile, from 16 to 1024; 128 by default. Smaller tiles are quicker to bake
    /// again, and give more polygons.
    pub fn tile_size(self, cells: u32) -> Self {
        Self { tile_size: cells, ..self }
    }

    /// The widest gap that agents jump across, up to 20 m. With the default of 0 they jump across none.
    pub fn jump_reach(self, metres: f32) -> Self {
        Self { jump_reach: metres, ..self }
    }

    /// The highest ledge that agents jump up to, up to 20 m. With the default of 0 they jump up to none.
    pub fn jump_height(self, metres: f32) -> Self {
        Self { jump_height: metres, ..self }
    }

    /// The highest ledge that agents drop from, up to 20 m; never less than the jump height, and 0 by default.
    pub fn drop_height(self, metres: f32) -> Self {
        Self { drop_height: metres, ..self }
    }

    /// `None` if agents neither jump nor drop.
    pub(crate) fn leaps(&self) -> Option<Leaps> {
        let leaps = Leaps {
            reach: self.jump_reach,
            up: self.jump_height,
            down: self.drop_height.max(self.jump_height),
            climb: self.climb,
        };
        (leaps.reach + leaps.down > 0.0).then_some(leaps)
    }

    /// Threads that bake, the caller's included, from 1 to 1024; by default one per core. The
    /// result does not depend on them.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    pub(super) fn executor(&self) -> Result<Box<dyn Executor>> {
        Threads { count: self.threads, ..Threads::default() }.start()
    }

    /// Checks the settings that affect the result, and converts them to cells.
    pub(crate) fn config(&self) -> Result<BakeConfig> {
        let radius = DISTANCE.check("radius", self.radius)?;
        let height = DISTANCE.check("height", self.height)?;
        let climb = DISTANCE.check("climb", self.climb)?;
        for (name, metres) in [
            ("jump_reach", self.jump_reach),
            ("jump_height", self.jump_height),
            ("drop_height", self.drop_height),
        ] {
            LEAP.check(name, metres)?;
        }
        let fitting = (radius / (radius / 0.15 - SLACK).ceil().clamp(2.0, 32.0)).max(0.05);
        let cell_size = CELL_SIZE.check("cell_size", self.cell_size.unwrap_or(fitting))?;
        let cell_height = CELL_SIZE.check("cell_height", self.cell_height)?;
        if !(0.0..=89.0).contains(&self.slope) {
            let message = format!("slope is {:?}, but must be from 0 to 89 degrees", self.slope);
            return Err(Error::invalid(message));
        }
        if climb >= height {
            let message = format!("climb is {climb:?}, but must be less than height, {height:?}");
            return Err(Error::invalid(message));
        }
        let erosion = (radius / cell_size - SLACK).ceil();
        let headroom = (height / cell_height - SLACK).ceil();
        let headroom = check_cells("height", headroom, 2..=MAX_HEADROOM, "it or cell_height")?;
        let sides = MIN_TILE_SIDE..=MAX_TILE_SIDE;
        Ok(BakeConfig {
            cell_size,
            cell_height,
            tile_side: check_cells("tile_size", self.tile_size as f32, sides, "it")?,
            erosion: check_cells("radius", erosion, 0..=MAX_EROSION, "it or cell_size")?,
            headroom,
            climb: ((climb / cell_height + SLACK) as u16).min(headroom - 1),
            slope_cosine: libm::cos((f64::from(self.slope) + SLOPE_SLACK).to_radians()),
        })
    }
}

fn check_cells(name: &str, cells: f32, legal: RangeInclusive<u16>, remedy: &str) -> Result<u16> {
    if legal.contains(&(cells as u16)) {
        return Ok(cells as u16);
    }
    let (least, most) = legal.into_inner();
    Err(Error::invalid(format!(
        "{name} is {} cells, but must be from {least} to {most}; change {remedy}",
        cells as u32
    )))
}
