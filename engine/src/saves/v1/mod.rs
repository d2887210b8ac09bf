//! Reads format version 1 into the durable types.
//!
//! Version 1 was a dump of the engine's own structs. The types here have the names that those had, and only the
//! fields that are durable. Where a durable type has the same keys, it stands in. Nothing here may follow a change
//! elsewhere in the engine.

mod agents;
mod crowds;
mod groups;
mod layers;
mod map;
mod messages;
mod minds;
mod objects;
mod recording;
mod scripts;
mod tree_layout;
mod trees;
mod values;
mod zones;

use std::collections::BTreeMap;

pub(super) use recording::Recording;
use serde::Deserialize;
use serde_bytes::ByteBuf;
use values::{AgentId, Event, Texts, item, unwrap_tick};

use super::durable;
use crate::{Error, Result};

/// The content of a save file.
#[derive(Deserialize)]
pub(super) struct Save {
    state: State,
    /// By crowd.
    trees: Vec<Option<trees::SavedBrain>>,
    scripts: Vec<scripts::SavedScript>,
    policies: Vec<scripts::SavedPolicy>,
}

#[derive(Deserialize)]
struct State {
    avoidance: Avoidance,
    seed: u64,
    tick: u64,
    slots: agents::Slots,
    crowds: Vec<crowds::CrowdState>,
    navigation: Option<map::Navigation>,
    layers: layers::Layers,
    sounds: agents::Soundscape,
    bus: messages::Bus,
    shelter: objects::Shelter,
    objects: objects::Objects,
    units: groups::Units,
    components: Vec<Component>,
    texts: Texts,
    leaving: Vec<AgentId>,
    newcomers: Vec<AgentId>,
    untold: Vec<Event>,
    zones: zones::Zones,
    scripts: scripts::Scripts,
    groups: groups::Groups,
    departures: agents::Departures,
    carriages: BTreeMap<AgentId, agents::Carriage>,
    detail: Option<Detail>,
    is_sleepless: bool,
    potentials: Vec<(usize, crowds::Potentials)>,
    scatters: u64,
}

#[derive(Deserialize)]
struct Avoidance {
    dt: f32,
    neighbours: usize,
    range: f32,
    horizon: f32,
}

#[derive(Deserialize)]
struct Detail {
    within: f32,
    points: Vec<[f32; 2]>,
    agents: Vec<AgentId>,
    think_every: u32,
    neighbour_gap: f32,
}

#[derive(Deserialize)]
struct Component {
    name: String,
    columns: Vec<(usize, ByteBuf)>,
}

impl Save {
    pub(super) fn migrate(self) -> Result<durable::World> {
        let Self { state, trees, scripts, policies } = self;
        if trees.len() != state.crowds.len() {
            return Err(Error::format("the trees do not match the crowds"));
        }
        let crowds = state.crowds.iter().zip(trees);
        let crowds = crowds.map(|(crowd, tree)| crowd.migrate(tree, &state, &policies));
        let crowds: Vec<_> = crowds.collect::<Result<_>>()?;
        let (navigation, dt) = (state.navigation.as_ref(), state.avoidance.dt);
        Ok(durable::World {
            settings: durable::Settings {
                dt,
                seed: state.seed,
                neighbours: state.avoidance.neighbours,
                neighbour_gap: state.avoidance.range,
                horizon: state.avoidance.horizon,
                sleeping: !state.is_sleepless,
                path_budget: navigation.and_then(|navigation| navigation.budget),
                flow_field_memory: navigation.map(|navigation| navigation.fields.limit),
            },
            tick: state.tick,
            scatters: state.scatters,
            population: agents::population(&state),
            layers: state.layers.migrate(dt)?,
            message_types: state.bus.migrate(&state.texts),
            sounds: state.sounds.migrate(state.tick),
            scripts: state.scripts.migrate(scripts, &state.bus, &state.texts)?,
            objects: state.objects.migrate(&state.slots, &crowds)?,
            detail: state.detail.map(Detail::migrate),
            map: state.navigation.map(map::Navigation::migrate).transpose()?,
            zones: state.zones.migrate(dt),
            policies: policies.into_iter().map(scripts::SavedPolicy::migrate).collect(),
            components: (state.components.into_iter())
                .map(|Component { name, columns }| durable::Component { name, crowds: columns })
                .collect(),
            groups: state.groups.migrate(),
            units: state.units.migrate(&state.texts),
            followers: Default::default(),
            cover_claims: state.shelter.migrate(),
            pending_events: state.untold.into_iter().map(Event::migrate).collect(),
            crowds,
        })
    }
}

impl Detail {
    fn migrate(self) -> durable::Detail {
        let Self { within, points, agents, think_every, neighbour_gap } = self;
        let observing_agents = agents.into_iter().map(AgentId::bits).collect();
        durable::Detail { within, observers: points, observing_agents, think_every, neighbour_gap }
    }
}

/// The setting that `convert` turned into `stored`. Version 1 kept only the result, such as a cosine for an angle.
/// Of the numbers near `estimate` that give that result, this is the one with the fewest decimals.
fn setting_for<T: PartialEq>(stored: T, estimate: f32, convert: impl Fn(f32) -> T) -> f32 {
    let short = (0..8).map(|decimals| rounded(estimate, decimals));
    let mut candidates = short.chain([estimate, estimate.next_down(), estimate.next_up()]);
    candidates.find(|&setting| convert(setting) == stored).unwrap_or(estimate)
}

fn rounded(number: f32, decimals: i32) -> f32 {
    let scale = 10_f64.powi(decimals);
    ((f64::from(number) * scale).round() / scale) as f32
}
