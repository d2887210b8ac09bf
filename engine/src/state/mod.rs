//! Everything that affects the future, and the changes that may be made to it between stages.

mod agents;
mod bodies;
mod brains;
mod bus;
mod components;
mod conduct;
mod crowds;
mod delivery;
mod departures;
mod edits;
mod groups;
mod handover;
mod hash;
mod heaps;
mod layers;
mod navigation;
mod objects;
mod obstacles;
mod piles;
mod potentials;
mod requests;
mod scatter;
mod scripts;
mod shelter;
mod sounds;
mod sources;
mod texts;
mod turns;
mod units;
mod zones;

use std::collections::BTreeMap;

pub(crate) use agents::ask_if_wanted;
pub(crate) use bus::{Bus, Channel, Letter, Post, SENSED, Subscriber};
pub(crate) use components::{Components, RUN_ROWS, Run, unknown as unknown_component};
pub(crate) use conduct::{Conduct, Nature};
pub(crate) use crowds::{CrowdState, Rules};
pub(crate) use edits::Edit;
pub(crate) use groups::{Command, Group};
pub(crate) use heaps::Heaps;
pub(crate) use layers::Layers;
pub(crate) use navigation::Navigation;
pub(crate) use objects::{Customer, Objects};
pub(crate) use potentials::Potentials;
pub(crate) use requests::Request;
pub(crate) use scripts::{SavedScript, Scripts};
pub(crate) use shelter::Shelter;
pub(crate) use texts::Texts;
pub(crate) use turns::Turns;
pub(crate) use units::{Directive, Unit, Units, Word};
pub(crate) use zones::{Doorway, Zone, Zones};

use serde::{Deserialize, Serialize};
use throng_systems::Spare;
use throng_systems::math::Vec2;
use throng_systems::motion::Avoidance;
use throng_systems::motion::character::Carriage;
use throng_systems::nav::{Finder, Terrain};
use throng_systems::sense::Soundscape;

use crate::behaviour::{HostLeaf, Traces};
use crate::learning::Policies;
use crate::store::Slots;
use crate::{AgentId, Detail, Event, Map, Result, Settings};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) avoidance: Avoidance,
    pub(crate) seed: u64,
    /// Steps taken.
    pub(crate) tick: u64,
    pub(crate) slots: Slots,
    pub(crate) crowds: Vec<CrowdState>,
    /// `None` on open ground.
    pub(crate) navigation: Option<Navigation>,
    pub(crate) layers: Layers,
    pub(crate) sounds: Soundscape,
    pub(crate) bus: Bus,
    pub(crate) shelter: Shelter,
    pub(crate) objects: Objects,
    pub(crate) units: Units,
    #[serde(skip)]
    pub(crate) host_leaves: Vec<HostLeaf>,
    /// A save has their sources instead.
    #[serde(skip)]
    pub(crate) policies: Policies,
    pub(crate) components: Components,
    pub(crate) texts: Texts,
    /// For the host to read; nothing follows from them.
    #[serde(skip)]
    pub(crate) traces: Traces,
    /// Stays true if a leaf panics as it is halted, which may be between steps.
    #[serde(skip)]
    pub(crate) is_halting: bool,
    /// Those that trees or systems have asked to be despawned at the end of this step.
    pub(crate) leaving: Vec<AgentId>,
    /// Those spawned since the last step began.
    newcomers: Vec<AgentId>,
    /// What has come of halts, for the end of the step.
    pub(crate) untold: Vec<Event>,
    pub(crate) heaps: Heaps,
    pub(crate) zones: Zones,
    pub(crate) scripts: Scripts,
    pub(crate) groups: groups::Groups,
    pub(crate) departures: departures::Departures,
    /// Those of the characters that are under a player's control.
    pub(crate) carriages: BTreeMap<AgentId, Carriage>,
    pub(crate) detail: Option<Detail>,
    /// Whether agents at rest stay awake.
    pub(crate) is_sleepless: bool,
    /// Those of each crowd that has any, by its index.
    pub(crate) potentials: Vec<(usize, Potentials)>,
    /// Memory for choosing exits, which carries nothing from one search to the next.
    #[serde(skip)]
    finder: Spare<Finder>,
    /// Scatters so far; it keys the next one's random numbers.
    scatters: u64,
}

/// Keys that keep the random numbers of different uses apart.
pub(crate) mod purpose {
    pub(crate) const SCATTER: u64 = 1;
    pub(crate) const LANE: u64 = 2;
    pub(crate) const LEAF: u64 = 3;
    pub(crate) const FACING: u64 = 4;
    pub(crate) const WANDER: u64 = 5;
    pub(crate) const SOURCE: u64 = 6;
    pub(crate) const SCRIPT: u64 = 7;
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
            layers: Default::default(),
            sounds: Soundscape::default(),
            bus: Bus::default(),
            shelter: Shelter::default(),
            objects: Objects::default(),
            units: Units::default(),
            host_leaves: Vec::new(),
            policies: Policies::default(),
            texts: Texts::default(),
            traces: Traces::default(),
            is_halting: false,
            leaving: Vec::new(),
            newcomers: Vec::new(),
            untold: Vec::new(),
            scatters: 0,
            heaps: Heaps::default(),
            zones: Zones::default(),
            scripts: Scripts::default(),
            groups: Default::default(),
            departures: Default::default(),
            carriages: BTreeMap::new(),
            detail: None,
            is_sleepless: !settings.sleeping,
            potentials: Vec::new(),
            finder: Spare::default(),
            components: Components::default(),
        })
    }

    pub(crate) fn map(&self) -> Option<&Map> {
        self.navigation.as_ref().map(|navigation| &navigation.map)
    }

    pub(crate) fn terrain(&self) -> Option<&Terrain> {
        self.map().map(Map::terrain)
    }

    pub(crate) fn set_detail(&mut self, detail: Option<Detail>) -> Result<()> {
        detail.iter().try_for_each(Detail::check)?;
        self.detail = detail;
        Ok(())
    }

    /// Where the observers of `detail` are.
    pub(crate) fn observers<'a>(&'a self, detail: &'a Detail) -> impl Iterator<Item = Vec2> + 'a {
        let living = detail.agents.iter().filter_map(|&agent| self.slots.find(agent));
        let followed =
            living.map(|at| self.crowds[at.crowd.index()].table.view().positions[at.row as usize]);
        detail.points.iter().copied().map(Vec2::from).chain(followed)
    }

    /// The turns to think of which far agents take one.
    pub(crate) fn far_stride(&self) -> u32 {
        self.detail.as_ref().map_or(1, |detail| detail.think_every)
    }

    /// The first tick that begins so many `seconds` from now, or later.
    pub(crate) fn tick_after(&self, seconds: f32) -> u64 {
        // Less a little, so that a whole number of steps does not round up to one more.
        self.tick + (f64::from(seconds) / f64::from(self.avoidance.dt) * (1.0 - 1e-6)).ceil() as u64
    }

    /// Frees what it holds only to be fast.
    pub(crate) fn release_scratch(&mut self) {
        self.finder = Spare::default();
        if let Some(navigation) = &mut self.navigation {
            navigation.planners = navigation.planners.clone();
        }
        self.potentials
            .iter_mut()
            .for_each(|(_, potentials)| potentials.concourse.release_scratch());
        self.scripts.release_scratch();
        self.crowds.iter_mut().for_each(|crowd| crowd.table.columns().reaches.fill(f32::INFINITY));
    }
}
