//! Parts of the summary that only some runs have: how an evacuation went.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng::{Event, Simulation};
use throng_scenes::quality::peak_density;

/// The side of the squares in which density is counted, in metres, and the seconds between counts.
const SQUARE: f32 = 2.0;
const COUNT_EVERY: f32 = 1.0;

/// Records when agents leave, in a scene that has exits.
#[derive(Serialize, Deserialize)]
pub struct Evacuation {
    /// For each exit, the times in seconds at which agents left by it.
    times: Vec<Vec<f64>>,
    peak_density: f64,
}

impl Evacuation {
    pub fn new(simulation: &Simulation) -> Option<Self> {
        let times: Vec<_> = simulation.exits().map(|_| Vec::new()).collect();
        (!times.is_empty()).then_some(Self { times, peak_density: 0.0 })
    }

    pub fn add_step(&mut self, simulation: &Simulation) {
        // Round to the millisecond, which hides that 0.1 is no exact `f32`.
        let seconds = (simulation.tick() as f64 * f64::from(simulation.dt()) * 1e3).round() / 1e3;
        for event in simulation.events() {
            if let Event::Exited { exit, .. } = event {
                self.times.get_mut(exit.index()).into_iter().for_each(|own| own.push(seconds));
            }
        }
        if (simulation.tick() - 1).is_multiple_of((COUNT_EVERY / simulation.dt()).round() as u64) {
            let (mut positions, mut heights) = (Vec::new(), Vec::new());
            simulation.read_positions(&mut positions);
            simulation.read_heights(&mut heights);
            self.peak_density = self.peak_density.max(peak_density(&positions, &heights, SQUARE));
        }
    }

    pub fn into_json(self, simulation: &Simulation) -> Value {
        let flow = |times: &[f64]| match times {
            [first, .., last] if last > first => Some((times.len() - 1) as f64 / (last - first)),
            _ => None,
        };
        let exits = simulation.exits().zip(&self.times).map(|((_, name), times)| json!({ "name": name, "left": times.len(), "flow": flow(times), "last": times.last() }));
        let mut all = self.times.concat();
        all.sort_by(f64::total_cmp);
        let remaining = simulation.agent_count() + simulation.report().agents_to_come;
        let time_of =
            |percent: usize| all.get(((all.len() + remaining) * percent).div_ceil(100).max(1) - 1);
        json!({
            "left": all.len(),
            "remaining": remaining,
            "time": time_of(100),
            "time_95": time_of(95),
            "time_50": time_of(50),
            "last": all.last(),
            "flow": flow(&all),
            "peak_density": self.peak_density,
            "exits": exits.collect::<Vec<_>>(),
        })
    }
}
