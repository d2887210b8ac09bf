//! The description of an influence layer.

use throng_systems::sense::{Combination, EXPLORED, VISIBLE};
use throng_systems::spatial::Tiling;

use crate::core::limits::{CELL_SIZE, DURATION, MAX_CELLS, SPREAD, check_area};
use crate::{Error, Map, Result};

/// A named layer of amounts on the ground, which agents stamp and sample. It spreads between cells
/// that no wall separates, and fades. On a level each floor has its own values. In the air it is one layer
/// for all heights, and ignores solids. It takes memory and time only where it holds something.
#[derive(Clone, Debug)]
#[must_use]
pub struct Influence {
    pub(crate) name: String,
    pub(crate) cell_size: Option<f32>,
    pub(crate) spread: f32,
    pub(crate) half_life: f32,
    pub(crate) area: Option<[[f32; 2]; 2]>,
    pub(crate) rate: Option<f32>,
    pub(crate) kind: LayerKind,
}

/// Where a layer's values come from.
#[derive(Clone, Debug)]
pub(crate) enum LayerKind {
    Stamped,
    Fog { team: u32 },
    Combined(Combination, [String; 2]),
}

/// The cells of an influence layer. Cell (column, row) covers x from `origin[0] + column * cell_size`, and y likewise.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct InfluenceGrid {
    /// The low corner of the first cell.
    pub origin: [f32; 2],
    /// The width of a cell, in metres.
    pub cell_size: f32,
    /// The number of cells along x.
    pub columns: usize,
    /// The number of cells along y.
    pub rows: usize,
    /// The cells that take memory now, on all floors. They come and go in tiles of 1,024.
    pub live_cells: usize,
    /// The team whose fog of war the layer is, if it is one.
    pub fog_team: Option<u32>,
}

impl Influence {
    /// The value of [fog](Self::fog) where its team sees now.
    pub const VISIBLE: f32 = VISIBLE;
    /// The value of fog where its team has seen, but does not now.
    pub const EXPLORED: f32 = EXPLORED;

    /// A layer that behaviours and the host refer to by `name`.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            cell_size: None,
            spread: 1.0,
            half_life: 5.0,
            area: None,
            rate: None,
            kind: LayerKind::Stamped,
        }
    }

    /// The fog of war of a team, from 0 to 31: a layer that is 1 where an agent of the team sees now, 0.5 where one has
    /// seen, and 0 elsewhere. A cell is seen if another agent at its centre would come into [sight](crate::Sight). Fog
    /// takes no stamps, and neither spreads nor fades.
    pub fn fog(name: impl Into<String>, team: u32) -> Self {
        Self { kind: LayerKind::Fog { team }, ..Self::named(name) }
    }

    /// How many times a second [fog](Self::fog) is updated, from 0.001 to 10,000; by default in every step.
    pub fn rate(self, per_second: f32) -> Self {
        Self { rate: Some(per_second), ..self }
    }

    /// Makes it the sum of two earlier layers that have the same cells. Such a combination is worked out anew
    /// in each step, takes no stamps, and has no cells, spread or half-life of its own.
    pub fn sum(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self { kind: LayerKind::Combined(Combination::Sum, [first.into(), second.into()]), ..self }
    }

    /// As [`Self::sum`], but the first less the second, which shows which side holds the ground.
    pub fn difference(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self {
            kind: LayerKind::Combined(Combination::Difference, [first.into(), second.into()]),
            ..self
        }
    }

    /// As [`Self::sum`], but their sum less their absolute difference, which is high where the two
    /// meet.
    pub fn tension(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self {
            kind: LayerKind::Combined(Combination::Tension, [first.into(), second.into()]),
            ..self
        }
    }

    /// The width of a cell; by default that of a square grid's cells, or else 1 m.
    pub fn cell_size(self, metres: f32) -> Self {
        Self { cell_size: Some(metres), ..self }
    }

    /// How many times a second a cell is levelled with its four neighbours, at most once a step;
    /// 1 by default.
    pub fn spread(self, per_second: f32) -> Self {
        Self { spread: per_second, ..self }
    }

    /// The time in which the layer's total halves; 5 s by default.
    pub fn half_life(self, seconds: f32) -> Self {
        Self { half_life: seconds, ..self }
    }

    /// The box that it covers, by two opposite corners. The default is the map; open ground needs
    /// one. Outside it the layer reads 0 and takes no stamps.
    pub fn area(self, corner: impl Into<[f32; 2]>, opposite: impl Into<[f32; 2]>) -> Self {
        Self { area: Some([corner.into(), opposite.into()]), ..self }
    }

    /// The shares of a cell that a step of `dt` seconds mixes with its neighbours, and that it leaves.
    pub(crate) fn mixing_and_retention(&self, dt: f32) -> Result<(f32, f32)> {
        let mixing = (SPREAD.check("spread", self.spread)? * dt).min(1.0);
        Ok((mixing, libm::exp2f(-dt / DURATION.check("half_life", self.half_life)?)))
    }

    /// Checks the area and the cell size. One that was left to the map is written back into the description.
    pub(crate) fn tiling(&mut self, map: Option<&Map>) -> Result<Tiling> {
        let no_area = || Error::invalid("an influence layer on open ground needs an area");
        let (low, high) =
            check_area("area", self.area.or(map.map(Map::bounds)).ok_or_else(no_area)?)?;
        let cell_size =
            self.cell_size.unwrap_or(map.and_then(|map| map.terrain().cell_size()).unwrap_or(1.0));
        let size = ((high - low) / CELL_SIZE.check("cell_size", cell_size)?).ceil().as_ivec2();
        let cells = (size.x as u64).next_multiple_of(16) * size.y as u64;
        if !(1..=MAX_CELLS as u64).contains(&cells) {
            return Err(Error::invalid(format!(
                "the layer would be {} by {} cells, but must have from 1 to {MAX_CELLS}; change \
                 its area or cell_size",
                size.x, size.y
            )));
        }
        (self.area, self.cell_size) = (Some([low.into(), high.into()]), Some(cell_size));
        Ok(Tiling::new(low, size, cell_size))
    }
}
