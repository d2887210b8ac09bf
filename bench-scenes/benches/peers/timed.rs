//! Timing simulations. They take turns of ten steps, so that the machine's drift falls on all alike.

use anyhow::{Context, Result, ensure};
use throng::{Settings, Simulation};
use throng_scenes::quality::worst_overlap_where;
use throng_scenes::{Size, built_in};

pub const AGENTS: usize = 100_000;
pub const TURNS: usize = 10;
pub const STEPS_PER_TURN: usize = 10;

/// A simulation and the time that it has taken.
pub struct Timed {
    pub simulation: Simulation,
    pub seconds: f64,
}

impl Timed {
    pub fn new(
        scene: &str,
        agents: usize,
        density: Option<f32>,
        settings: Settings,
    ) -> Result<Self> {
        let size = Size { agents: Some(agents), density };
        Ok(Self::of(built_in(scene).context("no such scene")?.start(size, 1, settings)?))
    }

    pub fn of(simulation: Simulation) -> Self {
        Self { simulation, seconds: 0.0 }
    }

    /// The overlap now, and the hash.
    pub fn quality(&self) -> String {
        format!(
            "overlap {:.1}%, hash {:016x}",
            100.0 * self.overlap(),
            self.simulation.state_hash()
        )
    }

    pub fn step(&mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            self.seconds += self.simulation.step()?.duration.as_secs_f64();
        }
        Ok(())
    }

    pub fn nanos_per_agent_step(&self) -> f64 {
        self.seconds * 1e9 / (self.simulation.agent_count() as f64 * self.simulation.tick() as f64)
    }

    pub fn positions(&self) -> Vec<[f32; 2]> {
        let mut positions = Vec::new();
        self.simulation.read_positions(&mut positions);
        positions
    }

    pub fn goals(&self) -> Result<Vec<[f32; 2]>> {
        let mut ids = Vec::new();
        self.simulation.read_ids(&mut ids);
        ids.iter()
            .map(|&id| self.simulation.agent(id)?.goal.context("an agent has no goal"))
            .collect()
    }

    pub fn overlap(&self) -> f64 {
        let (mut radii, mut heights) = (Vec::new(), Vec::new());
        self.simulation.read_radii(&mut radii);
        self.simulation.read_heights(&mut heights);
        // Half a metre apart, one is above the other.
        worst_overlap_where(&self.positions(), &radii, |a, b| (heights[a] - heights[b]).abs() < 0.5)
    }
}

/// Without sleeping, which would flatter the figures.
pub fn one_thread() -> Settings {
    Settings::default().sleeping(false).threads(1)
}

pub fn same_hashes(runs: &[Timed]) -> Result<()> {
    let hash = |timed: &Timed| timed.simulation.state_hash();
    ensure!(runs.iter().all(|timed| hash(timed) == hash(&runs[0])), "the hashes differ");
    Ok(())
}

pub fn in_turns(runs: &mut [Timed]) -> Result<[f64; 2]> {
    for _ in 0..TURNS {
        runs.iter_mut().try_for_each(|timed| timed.step(STEPS_PER_TURN))?;
    }
    Ok([0, 1].map(|index| runs[index].nanos_per_agent_step()))
}
