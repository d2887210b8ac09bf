//! Influence layers.

use serde::Deserialize;

use super::durable::{self, Column, LayerCells, LayerKind, StampedLayer, sparse};
use super::{item, setting_for};
use crate::{Error, Result};

#[derive(Deserialize)]
pub(super) struct Layers {
    maps: Vec<InfluenceMap>,
    names: Vec<String>,
    /// A layer, and the two that it is made of.
    combinations: Vec<(usize, Combination, [usize; 2])>,
}

#[derive(Deserialize)]
enum Combination {
    Sum,
    Difference,
    Tension,
}

#[derive(Deserialize)]
struct InfluenceMap {
    frame: Frame,
    values: Vec<f32>,
    /// In 4096ths.
    stamps: Vec<u32>,
    /// A fifth of the share of a cell that is mixed with its neighbours in a step.
    exchange: f32,
    /// The share that survives a step.
    retention: f32,
}

#[derive(Deserialize)]
struct Frame {
    origin: [f32; 2],
    cells_per_metre: f32,
    size: [u32; 2],
    /// The length of a stored row. There is a spare row above and below.
    pitch: usize,
}

impl Layers {
    pub(super) fn name(&self, layer: usize) -> Result<String> {
        item(&self.names, layer, "layer").cloned()
    }

    pub(super) fn migrate(&self, dt: f32) -> Result<Vec<durable::Layer>> {
        let layer = |(index, map): (usize, &InfluenceMap)| {
            let kind = match self.combinations.iter().find(|combination| combination.0 == index) {
                None => LayerKind::Stamped(map.migrate(dt)),
                Some((_, how, [first, second])) => {
                    let (first, second) = (self.name(*first)?, self.name(*second)?);
                    match how {
                        Combination::Sum => LayerKind::Sum(first, second),
                        Combination::Difference => LayerKind::Difference(first, second),
                        Combination::Tension => LayerKind::Tension(first, second),
                    }
                }
            };
            Ok(durable::Layer { name: self.name(index)?, kind, cells: map.migrate_cells()? })
        };
        self.maps.iter().enumerate().map(layer).collect()
    }
}

impl InfluenceMap {
    /// On a level, a layer had one value for all floors.
    fn migrate_cells(&self) -> Result<LayerCells> {
        const SIDE: usize = LayerCells::TILE_SIDE;
        let ([columns, rows], pitch) = (self.frame.size.map(|own| own as usize), self.frame.pitch);
        if !(1..=pitch).contains(&columns) || self.values.len() / pitch != rows + 2 {
            return Err(Error::format("a layer lacks cells"));
        }
        let (mut tiles, mut values, mut stamps) = (Vec::new(), Vec::new(), Vec::new());
        for top in (0..rows).step_by(SIDE) {
            for left in (0..columns).step_by(SIDE) {
                let cells = (0..SIDE * SIDE).map(|at| (left + at % SIDE, top + at / SIDE));
                let stored =
                    cells.map(|(x, y)| (x < columns && y < rows).then(|| (y + 1) * pitch + x));
                // A combination has no stamps.
                let read = |at: usize| (self.values[at], self.stamps.get(at).copied().unwrap_or(0));
                let own = stored.map(|at| at.map_or((0.0, 0), read));
                if own.clone().any(|cell| cell != (0.0, 0)) {
                    tiles.push([left as i32, top as i32, -1]);
                    values.extend(own.clone().map(|cell| cell.0));
                    stamps.extend(own.map(|cell| cell.1));
                }
            }
        }
        let amounts =
            stamps.into_iter().map(|units| (units > 0).then(|| f64::from(units) / 4096.0));
        Ok(LayerCells { tiles: Column(tiles), values: Column(values), stamps: sparse(amounts) })
    }

    fn migrate(&self, dt: f32) -> StampedLayer {
        let Frame { origin, cells_per_metre, size, .. } = self.frame;
        let cell_size = setting_for(cells_per_metre, 1.0 / cells_per_metre, f32::recip);
        // The middle of the last cell, which no rounding can take into another.
        let high = [0, 1].map(|axis| origin[axis] + (size[axis] as f32 - 0.5) * cell_size);
        let exchange = |spread: f32| (spread * dt).min(1.0) / 5.0;
        let retention = |half_life: f32| libm::exp2f(-dt / half_life);
        let half_life = (dt / libm::log2f(self.retention).abs()).clamp(1e-3, 1e9);
        StampedLayer {
            area: [origin, high],
            cell_size,
            spread: setting_for(self.exchange, 5.0 * self.exchange / dt, exchange),
            half_life: setting_for(self.retention, half_life, retention).max(1e-3),
        }
    }
}
