//! The influence layers, by name.

use serde::{Deserialize, Serialize};
use throng_io::unknown_name;
use throng_systems::sense::{Combination, InfluenceMap};

use super::State;
use crate::describe::check_name;
use crate::{Error, Influence, Result};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layers {
    pub(crate) maps: Vec<InfluenceMap>,
    names: Vec<String>,
    /// The number of each that is a combination, and those of its parts, which are lower.
    pub(crate) combinations: Vec<(usize, Combination, [usize; 2])>,
}

impl Layers {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize> {
        let unknown = || Error::invalid(unknown_name("influence layer", name, self.names()));
        self.names().position(|known| known == name).ok_or_else(unknown)
    }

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

impl State {
    pub(crate) fn add_layer(&mut self, layer: &Influence) -> Result<()> {
        check_name("influence layer", &layer.name, self.layers.names())?;
        let map = match &layer.parts {
            None => layer.build(self.map(), self.avoidance.dt)?,
            Some((how, [first, second])) => {
                let parts = [self.layers.index(first)?, self.layers.index(second)?];
                let [a, b] = parts.map(|part| &self.layers.maps[part]);
                if !a.matches(b) {
                    return Err(Error::invalid(format!(
                        "the layers `{first}` and `{second}` cannot be combined; give them the same area and cell_size"
                    )));
                }
                let mut map = a.blank();
                map.combine([a, b]).for_each(|(cells, parts)| how.fill(cells, parts));
                self.layers.combinations.push((self.layers.maps.len(), *how, parts));
                map
            }
        };
        self.layers.maps.push(map);
        self.layers.names.push(layer.name.clone());
        Ok(())
    }
}
