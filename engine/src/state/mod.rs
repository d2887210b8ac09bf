//! Everything that affects the future, and the changes to it that concern several features.
//!
//! Only the tick, the API and saves see all of it. A feature's stage borrows the parts that it needs.

mod additions;
mod agents;
mod animators;
mod changes;
mod commands;
mod crowds;
mod edits;
mod hash;
mod host_state;
mod messages;
mod orders;
mod requests;
mod scripts;
mod transfer;
mod trees;

use std::sync::Arc;

use throng_systems::nav::Terrain;
use throng_systems::sense::SoundIndex;

pub use self::additions::Added;
use crate::animation::Animations;
use crate::behaviour::Trees;
use crate::core::Texts;
use crate::following::Following;
use crate::groups::{Groups, Units};
use crate::learning::Policies;
use crate::lua::Scripts;
use crate::messages::Bus;
use crate::motion::Motion;
use crate::navigation::{CoverClaims, Navigation};
use crate::objects::Objects;
use crate::perception::InfluenceLayers;
use crate::spawning::Spawning;
use crate::world::World;
use crate::zones::Zones;
use crate::{AgentId, Crowd, Event, Map, Result, Settings};

/// The whole state of a simulation: one or two fields for each feature.
#[derive(Clone)]
pub(crate) struct State {
    pub(crate) world: World,
    /// What each crowd was added with, apart from its tree. Only saves read it.
    pub(crate) crowd_settings: Vec<Arc<Crowd>>,
    /// `None` on open ground.
    pub(crate) navigation: Option<Navigation>,
    pub(crate) cover: CoverClaims,
    pub(crate) layers: InfluenceLayers,
    pub(crate) sounds: SoundIndex,
    pub(crate) zones: Zones,
    pub(crate) motion: Motion,
    pub(crate) following: Following,
    pub(crate) groups: Groups,
    pub(crate) units: Units,
    pub(crate) spawning: Spawning,
    pub(crate) objects: Objects,
    pub(crate) bus: Bus,
    pub(crate) texts: Texts,
    pub(crate) policies: Policies,
    pub(crate) trees: Trees,
    pub(crate) animations: Animations,
    pub(crate) scripts: Scripts,
    /// The agents that trees or systems want despawned at the end of this step.
    pub(crate) leaving: Vec<AgentId>,
    /// Events that arose outside a stage, such as from halts. The step adds them to its own.
    pub(crate) pending_events: Vec<Event>,
}

impl State {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let avoidance = settings.avoidance()?;
        let navigate = |map| Navigation::new(map, settings.path_budget, settings.field_memory);
        Ok(Self {
            world: World::new(settings.seed, avoidance.dt),
            crowd_settings: Vec::new(),
            navigation: settings.map.clone().map(navigate),
            motion: Motion::new(avoidance, settings.sleeping),
            cover: CoverClaims::default(),
            layers: InfluenceLayers::default(),
            sounds: SoundIndex::default(),
            zones: Zones::default(),
            following: Following::default(),
            groups: Groups::default(),
            units: Units::default(),
            spawning: Spawning::default(),
            objects: Objects::default(),
            bus: Bus::default(),
            texts: Texts::default(),
            policies: Policies::default(),
            trees: Trees::default(),
            animations: Animations::default(),
            scripts: Scripts::default(),
            leaving: Vec::new(),
            pending_events: Vec::new(),
        })
    }

    pub(crate) fn map(&self) -> Option<&Map> {
        self.navigation.as_ref().map(|navigation| &navigation.map)
    }

    pub(crate) fn terrain(&self) -> Option<&Terrain> {
        self.map().map(Map::terrain)
    }

    /// Frees the memory that is held only for speed.
    pub(crate) fn release_scratch(&mut self) {
        self.world.release_scratch();
        self.navigation.iter_mut().for_each(Navigation::release_scratch);
        self.zones.release_scratch();
        self.motion.release_scratch();
        self.scripts.release_scratch();
    }
}
