//! The built-in scenes. Each makes its own map and scales with its number of agents.

mod battle;
mod city;
mod evacuation;
mod flight;
mod horde;
mod hunt;
mod jams;
mod open;
mod rts;
mod stealth;
mod uneven;

use anyhow::{Result, ensure};
pub use hunt::quarry;
use throng::{Settings, Simulation};

/// The most agents of a scene. More are refused at once, before they exhaust memory.
const MAX_AGENTS: usize = 50_000_000;

/// How large to make a scene. What is left out takes the scene's own default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// The number of agents.
    pub agents: Option<usize>,
    /// Agents per m² of the ground that they start on.
    pub density: Option<f32>,
}

/// What a scene is built from.
#[derive(Clone, Copy)]
struct Parameters {
    agents: usize,
    density: f32,
    seed: u64,
}

/// A scene that needs no files.
pub struct BuiltIn {
    /// The scene's name for `throng run`.
    pub name: &'static str,
    /// One line about the scene.
    pub summary: &'static str,
    /// The default number of agents.
    pub agents: usize,
    /// The default density.
    pub density: f32,
    /// The default number of steps.
    pub steps: u64,
    build: fn(Parameters, Settings) -> Result<Simulation>,
}

/// Every built-in scene.
pub const BUILT_IN: [BuiltIn; 13] = [
    BuiltIn {
        name: "open",
        summary: "avoidance alone: everyone walks in a random direction on open ground",
        agents: 100_000,
        density: 0.5,
        steps: 100,
        build: open::build,
    },
    BuiltIn {
        name: "city",
        summary: "the whole tick: citizens on errands, guards on patrol and thieves on the run",
        agents: 100_000,
        density: 0.3,
        steps: 600,
        build: city::build,
    },
    BuiltIn {
        name: "horde",
        summary: "zombies who chase four players, die and rise again, while barricades come and go",
        agents: 100_000,
        density: 0.3,
        steps: 600,
        build: horde::build,
    },
    BuiltIn {
        name: "rts",
        summary: "squads and tanks on new orders over mud, roads and bridges, while buildings and walls come and go",
        agents: 20_000,
        density: 0.06,
        steps: 900,
        build: rts::build,
    },
    BuiltIn {
        name: "circle",
        summary: "a ring of agents who all cross to the opposite side",
        agents: 250,
        density: 1.0,
        steps: 1200,
        build: jams::circle,
    },
    BuiltIn {
        name: "doorway",
        summary: "a room that empties through one door",
        agents: 200,
        density: 1.5,
        steps: 900,
        build: jams::doorway,
    },
    BuiltIn {
        name: "flight",
        summary: "drones that fly among towers, over walls and under bridges",
        agents: 10_000,
        density: 0.1,
        steps: 600,
        build: flight::drones,
    },
    BuiltIn {
        name: "flock",
        summary: "birds that flock among the same towers",
        agents: 10_000,
        density: 0.1,
        steps: 900,
        build: flight::flock,
    },
    BuiltIn {
        name: "evacuation",
        summary: "people who leave rooms along a corridor after an alarm, by the nearest exit",
        agents: 1200,
        density: 0.5,
        steps: 2400,
        build: evacuation::build,
    },
    BuiltIn {
        name: "hunt",
        summary: "hounds that follow the scent of deer round fences which come and go",
        agents: 300,
        density: 0.015,
        steps: 900,
        build: hunt::build,
    },
    BuiltIn {
        name: "stealth",
        summary: "guards on three floors who see, hear, investigate, search and return, and the thieves that they hunt",
        agents: 120,
        density: 0.015,
        steps: 1200,
        build: stealth::build,
    },
    BuiltIn {
        name: "battle",
        summary: "two armies whose commanders search, whose squads plan and whose soldiers fight",
        agents: 576,
        density: 0.035,
        steps: 1800,
        build: battle::build,
    },
    BuiltIn {
        name: "uneven",
        summary: "half of the agents in one jam, and half spread over 10 km",
        agents: 100_000,
        density: 3.0,
        steps: 100,
        build: uneven::build,
    },
];

/// The scene called `name`, in any letter case.
pub fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|scene| scene.name.eq_ignore_ascii_case(name))
}

impl BuiltIn {
    /// Builds the scene. It sets the seed, step length and map of `settings`, and keeps the other
    /// settings.
    pub fn start(&self, size: Size, seed: u64, settings: Settings) -> Result<Simulation> {
        let (agents, density) =
            (size.agents.unwrap_or(self.agents), size.density.unwrap_or(self.density));
        ensure!(
            (1..=MAX_AGENTS).contains(&agents),
            "agents is {agents}, but must be from 1 to {MAX_AGENTS}"
        );
        ensure!(
            (0.001..=4.0).contains(&density),
            "density is {density}, but must be from 0.001 to 4 per m²"
        );
        (self.build)(Parameters { agents, density, seed }, settings.seed(seed))
    }
}

/// The unit vector at a share of a full turn. The platform's `sin` differs between CPUs.
fn direction(turns: f64) -> [f32; 2] {
    let (sin, cos) = libm::sincos(turns * std::f64::consts::TAU);
    [cos as f32, sin as f32]
}
