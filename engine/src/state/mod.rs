//! Everything that affects the future, and the changes that may be made to it between stages.

mod agents;
mod crowds;
mod edits;
mod hash;
mod heaps;
mod navigation;
mod obstacles;
mod scatter;
mod turns;

pub(crate) use crowds::{CrowdState, Rules};
pub(crate) use edits::Edit;
pub(crate) use heaps::Heaps;
pub(crate) use navigation::Navigation;
use throng_systems::motion::Avoidance;
use throng_systems::nav::Terrain;
use throng_systems::sense::InfluenceMap;

use crate::error::unknown_name;
use crate::store::Slots;
use crate::{Error, Influence, Map, Result, Settings};

pub(crate) struct State {
    pub(crate) avoidance: Avoidance,
    pub(crate) seed: u64,
    /// Steps taken.
    pub(crate) tick: u64,
    pub(crate) slots: Slots,
    pub(crate) crowds: Vec<CrowdState>,
    /// `None` on open ground.
    pub(crate) navigation: Option<Navigation>,
    pub(crate) layers: Vec<InfluenceMap>,
    pub(crate) heaps: Heaps,
    layer_names: Vec<String>,
    /// Scatters so far; it keys the next one's random numbers.
    scatters: u64,
}

/// Keys that keep the random numbers of different uses apart.
pub(crate) mod purpose {
    pub(crate) const SCATTER: u64 = 1;
    pub(crate) const LANE: u64 = 2;
    pub(crate) const LEAF: u64 = 3;
}

impl State {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            avoidance: settings.avoidance()?,
            seed: settings.seed,
            tick: 0,
            slots: Slots::default(),
            crowds: Vec::new(),
            navigation: settings.map.clone().map(|map| Navigation::new(map, settings)),
            layers: Vec::new(),
            layer_names: Vec::new(),
            scatters: 0,
            heaps: Heaps::default(),
        })
    }

    pub(crate) fn map(&self) -> Option<&Map> {
        self.navigation.as_ref().map(|navigation| &navigation.map)
    }

    pub(crate) fn terrain(&self) -> Option<&Terrain> {
        self.map().map(Map::terrain)
    }

    pub(crate) fn add_layer(&mut self, layer: &Influence) -> Result<()> {
        if self.layer_names.contains(&layer.name) {
            return Err(Error::invalid(format!(
                "there is already an influence layer `{}`",
                layer.name
            )));
        }
        self.layers.push(layer.build(self.map(), self.avoidance.dt)?);
        self.layer_names.push(layer.name.clone());
        Ok(())
    }

    pub(crate) fn layer_index(&self, name: &str) -> Result<usize> {
        let names = || self.layer_names.iter().map(String::as_str);
        let unknown = || Error::invalid(unknown_name("influence layer", name, names()));
        names().position(|known| known == name).ok_or_else(unknown)
    }
}
