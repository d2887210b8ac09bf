//! The description of an influence layer.

use throng_systems::sense::{Combination, InfluenceMap};

use crate::core::limits::{CELL_SIZE, DURATION, MAX_CELLS, SPREAD, check_area};
use crate::{Error, Map, Result};

/// A named layer of amounts on the ground, which agents stamp and sample. It spreads between cells
/// that no wall separates, and fades. On a level each floor has its own values. In the air it is one layer
/// for all heights, and ignores solids.
#[derive(Clone, Debug)]
#[must_use]
pub struct Influence {
    pub(crate) name: String,
    pub(crate) cell_size: Option<f32>,
    pub(crate) spread: f32,
    pub(crate) half_life: f32,
    pub(crate) area: Option<[[f32; 2]; 2]>,
    pub(crate) parts: Option<(Combination, [String; 2])>,
}

impl Influence {
    /// A layer that behaviours and the host refer to by `name`.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            cell_size: None,
            spread: 1.0,
            half_life: 5.0,
            area: None,
            parts: None,
        }
    }

    /// Makes it the sum of two earlier layers that have the same cells. Such a combination is worked out anew
    /// in each step, takes no stamps, and has no cells, spread or half-life of its own.
    pub fn sum(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self { parts: Some((Combination::Sum, [first.into(), second.into()])), ..self }
    }

    /// As [`Self::sum`], but the first less the second, which shows which side holds the ground.
    pub fn difference(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self { parts: Some((Combination::Difference, [first.into(), second.into()])), ..self }
    }

    /// As [`Self::sum`], but their sum less their absolute difference, which is high where the two
    /// meet.
    pub fn tension(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self { parts: Some((Combination::Tension, [first.into(), second.into()])), ..self }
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

    /// Checks the description and makes the empty layer. An area or a cell size that was left to
    /// the map is written back into the description.
    pub(crate) fn build(&mut self, map: Option<&Map>, dt: f32) -> Result<InfluenceMap> {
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
        let mixing = (SPREAD.check("spread", self.spread)? * dt).min(1.0);
        let retention = libm::exp2f(-dt / DURATION.check("half_life", self.half_life)?);
        (self.area, self.cell_size) = (Some([low.into(), high.into()]), Some(cell_size));
        let terrain = map.map(Map::terrain);
        let layer = InfluenceMap::new(
            low,
            size,
            cell_size,
            mixing,
            retention,
            terrain.and_then(|own| own.walls()),
        );
        let Some(floors) = terrain.and_then(|own| own.floor_grid(low, size, cell_size)) else {
            return Ok(layer);
        };
        if floors.spots().len() > MAX_CELLS {
            return Err(Error::invalid(format!(
                "the layer would have {} cells on all its floors, but the most is {MAX_CELLS}; change its area or cell_size",
                floors.spots().len()
            )));
        }
        Ok(layer.with_floors(floors))
    }
}
