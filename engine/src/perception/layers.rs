//! The influence layers, by name.

use std::sync::Arc;

use throng_io::unknown_name;
use throng_systems::math::Vec2;
use throng_systems::nav::Terrain;
use throng_systems::sense::{Combination, InfluenceMap};
use throng_systems::spatial::{FloorGrid, Tiling};

use super::influence::LayerKind;
use crate::core::limits::{AMOUNT, MAX_CELLS, RATE, check_team};
use crate::core::{Workers, check_memory, check_name};
use crate::{Error, Influence, Map, Place, Result};

/// All influence layers, in the order in which they were added.
#[derive(Clone, Default)]
pub(crate) struct InfluenceLayers {
    pub(crate) maps: Vec<InfluenceMap>,
    /// What each was made from, with its area and cell size filled in.
    pub(crate) descriptions: Vec<Influence>,
    /// For each combined layer: its index, the operation, and the indices of its two parts, which
    /// are lower.
    pub(crate) combinations: Vec<(usize, Combination, [usize; 2])>,
}

impl InfluenceLayers {
    /// Adds `amount` to a layer at `point`.
    pub(crate) fn stamp(&self, layer: &str, point: Place, amount: f32) -> Result<()> {
        self.maps[self.index_to_stamp(layer)?]
            .stamp(point.checked("point")?, AMOUNT.check("amount", amount)?);
        Ok(())
    }

    pub(crate) fn sample(&self, layer: &str, point: Place) -> Result<f32> {
        Ok(self.maps[self.index(layer)?].sample(point.checked("point")?))
    }

    /// Takes account of an edit to the map in a box.
    pub(crate) fn update_ground(&mut self, terrain: &Terrain, bounds: (Vec2, Vec2)) {
        if terrain.floor_tolerance().is_none() {
            return self.maps.iter_mut().for_each(|map| map.update_walls(bounds, terrain.walls()));
        }
        for floors in self.floor_grids() {
            let (tiling, changed) = (*floors.tiling(), terrain.surveyed_box(&floors, bounds));
            drop(floors);
            let mut maps: Vec<_> =
                self.maps.iter_mut().filter(|map| *map.tiling() == tiling).collect();
            InfluenceMap::update_floors(&mut maps, changed, |own| {
                terrain.survey_floors(own, bounds)
            });
        }
    }

    /// On a level, the floors for each set of cells that a layer has.
    pub(crate) fn floor_grids(&self) -> Vec<Arc<FloorGrid>> {
        let mut grids: Vec<Arc<FloorGrid>> = Vec::new();
        for floors in self.maps.iter().filter_map(InfluenceMap::floors) {
            if grids.iter().all(|known| known.tiling() != floors.tiling()) {
                grids.push(floors.clone());
            }
        }
        grids
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.descriptions.iter().map(|layer| layer.name.as_str())
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize> {
        let unknown = || Error::invalid(unknown_name("influence layer", name, self.names()));
        self.names().position(|known| known == name).ok_or_else(unknown)
    }

    /// As [`Self::index`], but refuses a layer that takes no stamps.
    pub(crate) fn index_to_stamp(&self, name: &str) -> Result<usize> {
        let index = self.index(name)?;
        let cause = match self.descriptions[index].kind {
            LayerKind::Stamped => return Ok(index),
            LayerKind::Fog { .. } => "fog of war, which takes no stamps",
            LayerKind::Combined(..) => {
                "a combination, which takes no stamps; stamp one of its parts"
            }
        };
        Err(Error::invalid(format!("the layer `{name}` is {cause}")))
    }

    pub(crate) fn add(&mut self, layer: &Influence, map: Option<&Map>, dt: f32) -> Result<()> {
        check_name("influence layer", &layer.name, self.names())?;
        if layer.rate.is_some() && !matches!(layer.kind, LayerKind::Fog { .. }) {
            return Err(Error::invalid("only fog has a rate; other layers change in every step"));
        }
        let mut layer = layer.clone();
        let map = match layer.kind {
            LayerKind::Stamped => {
                let (mixing, retention) = layer.mixing_and_retention(dt)?;
                self.empty_map(layer.tiling(map)?, map)?.stamped(mixing, retention)
            }
            LayerKind::Fog { team } => {
                check_team(team)?;
                layer.rate.map(|rate| RATE.check("rate", rate)).transpose()?;
                self.empty_map(layer.tiling(map)?, map)?
            }
            LayerKind::Combined(how, [ref first, ref second]) => {
                let parts = [self.index(first)?, self.index(second)?];
                let [a, b] = parts.map(|part| &self.maps[part]);
                if a.tiling() != b.tiling() {
                    return Err(Error::invalid(format!(
                        "the layers `{first}` and `{second}` cannot be combined; give them the same area and cell_size"
                    )));
                }
                let mut map = self.empty_map(*a.tiling(), map)?;
                map.combine(how, [a, b]).for_each(|chunk| chunk.run());
                self.combinations.push((self.maps.len(), how, parts));
                map
            }
        };
        self.maps.push(map);
        self.descriptions.push(layer);
        Ok(())
    }

    /// On a level it shares the floors of any layer with the same cells.
    fn empty_map(&self, tiling: Tiling, map: Option<&Map>) -> Result<InfluenceMap> {
        if let Some(alike) = self.maps.iter().find(|own| *own.tiling() == tiling) {
            return Ok(InfluenceMap::new(tiling, alike.floors().cloned()));
        }
        let terrain = map.map(Map::terrain).filter(|own| own.floor_tolerance().is_some());
        let nodes = terrain.map_or(0, |own| own.estimate_nodes(&tiling));
        if nodes > MAX_CELLS {
            return Err(Error::invalid(format!(
                "the layer would have about {nodes} cells on all its floors, but the most is {MAX_CELLS}; change its area or cell_size"
            )));
        }
        check_memory(format_args!("the layer's {nodes} cells"), nodes * FloorGrid::NODE_BYTES)?;
        Ok(InfluenceMap::new(tiling, terrain.and_then(|own| own.floor_grid(tiling)).map(Arc::new)))
    }
}

/// The stage that works out each combination from its parts, once those are updated.
pub(crate) fn combine_layers(workers: &mut Workers, layers: &mut InfluenceLayers) {
    for &(layer, how, parts) in &layers.combinations {
        let (earlier, rest) = layers.maps.split_at_mut(layer);
        let (mut phase, cells) = (workers.scheduler.phase("combine"), rest[0].live_nodes());
        let work = rest[0].combine(how, parts.map(|part| &earlier[part]));
        phase.job("influence", cells / 4, work, move |chunk, _| chunk.run());
        phase.run();
    }
}

impl std::hash::Hash for InfluenceLayers {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.maps.iter().for_each(|map| map.hash(hasher));
    }
}
