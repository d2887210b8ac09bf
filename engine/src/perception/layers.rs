//! The influence layers, by name.

use throng_io::unknown_name;
use throng_systems::math::Vec2;
use throng_systems::nav::Terrain;
use throng_systems::sense::{Combination, InfluenceMap};

use crate::core::limits::AMOUNT;
use crate::core::{Workers, check_name};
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
        for layer in &mut self.maps {
            match layer.floors().map(|floors| terrain.surveyed_box(floors, bounds)) {
                Some(changed) => {
                    layer.update_floors(changed, |floors| terrain.survey_floors(floors, bounds))
                }
                None => layer.update_walls(bounds, terrain.walls()),
            }
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.descriptions.iter().map(|layer| layer.name.as_str())
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize> {
        let unknown = || Error::invalid(unknown_name("influence layer", name, self.names()));
        self.names().position(|known| known == name).ok_or_else(unknown)
    }

    /// As [`Self::index`], but refuses a combined layer.
    pub(crate) fn index_to_stamp(&self, name: &str) -> Result<usize> {
        let index = self.index(name)?;
        if self.maps[index].is_combination() {
            return Err(Error::invalid(format!(
                "the layer `{name}` is a combination, which takes no stamps; stamp one of its parts"
            )));
        }
        Ok(index)
    }
}

impl InfluenceLayers {
    pub(crate) fn add(&mut self, layer: &Influence, map: Option<&Map>, dt: f32) -> Result<()> {
        check_name("influence layer", &layer.name, self.names())?;
        let mut layer = layer.clone();
        let map = match &layer.parts {
            None => layer.build(map, dt)?,
            Some((how, [first, second])) => {
                let parts = [self.index(first)?, self.index(second)?];
                let [a, b] = parts.map(|part| &self.maps[part]);
                if !a.has_same_layout(b) {
                    return Err(Error::invalid(format!(
                        "the layers `{first}` and `{second}` cannot be combined; give them the same area and cell_size"
                    )));
                }
                let mut map = a.empty_combination();
                map.combine([a, b]).for_each(|(cells, parts)| how.fill(cells, parts));
                self.combinations.push((self.maps.len(), *how, parts));
                map
            }
        };
        self.maps.push(map);
        self.descriptions.push(layer);
        Ok(())
    }
}

/// The stage that works out each combination from its parts, once those are updated.
pub(crate) fn combine_layers(workers: &mut Workers, layers: &mut InfluenceLayers) {
    for &(layer, how, parts) in &layers.combinations {
        let (earlier, rest) = layers.maps.split_at_mut(layer);
        let (mut phase, cells) = (workers.scheduler.phase("combine"), rest[0].cell_count());
        let work = rest[0].combine(parts.map(|part| &earlier[part]));
        phase.job("influence", cells / 4, work, move |(cells, parts), _| how.fill(cells, parts));
        phase.run();
    }
}

impl std::hash::Hash for InfluenceLayers {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        for (value, stamps) in self.maps.iter().flat_map(|layer| layer.cells()) {
            hasher.write_u64(u64::from(value.to_bits()) << 32 | u64::from(stamps));
        }
    }
}
