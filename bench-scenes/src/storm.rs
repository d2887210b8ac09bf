//! An order storm: everybody on a large map is given a goal in one tick.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use throng::{AgentId, Crowd, Map, Place, Scatter, Settings, Simulation, Status};

/// The side of the maps in metres, and of the grid in cells.
const SIDE: usize = 1024;
/// Metres from one building to the next.
const PLOT: usize = 16;
/// The number of ticks that are timed to find how long a tick usually takes.
const STEADY_TICKS: usize = 30;
const MAX_TICKS: usize = 10_000;

/// One building in each plot, as its columns and rows. None touches another.
fn buildings() -> Vec<[std::ops::Range<usize>; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut span = |plot: usize| {
        let start = random.usize(1..=6);
        plot * PLOT + start..plot * PLOT + random.usize(start + 4..PLOT)
    };
    let plots = SIDE / PLOT;
    (0..plots * plots).map(|plot| [span(plot % plots), span(plot / plots)]).collect()
}

/// A town of 4,096 buildings on 1,024 by 1,024 cells.
pub fn town_grid() -> Result<Map> {
    let buildings = buildings();
    Ok(Map::from_grid(SIDE, SIDE, 1.0, |column, row| {
        let [columns, rows] = &buildings[row / PLOT * (SIDE / PLOT) + column / PLOT];
        !(columns.contains(&column) && rows.contains(&row))
    })?)
}

/// The same town as a mesh.
pub fn town_mesh() -> Result<Map> {
    let ring = |[x, y]: [std::ops::Range<usize>; 2]| {
        [[x.start, y.start], [x.end, y.start], [x.end, y.end], [x.start, y.end]]
            .map(|corner| corner.map(|part| part as f32))
            .to_vec()
    };
    Ok(Map::from_polygons(&[[[0..SIDE, 0..SIDE]]
        .into_iter()
        .chain(buildings())
        .map(ring)
        .collect()])?)
}

/// A crowd that waits for orders.
pub struct Storm {
    simulation: Simulation,
    agents: Vec<AgentId>,
}

/// The measurements of one storm.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The median time of a tick after all agents had their answer.
    pub steady: Duration,
    /// The longest tick until all agents had their answer. The first tick includes giving the
    /// orders.
    pub worst: Duration,
    /// The most work on paths in one tick.
    pub most_work: u64,
    /// The ticks after which 99% of the agents had a path, and after which all had.
    pub delays: [usize; 2],
    /// The ticks after which 99% of the agents had moved.
    pub delay_to_motion: usize,
    /// The most flow fields at one time.
    pub flow_fields: usize,
    /// Agents that were told at any time that there is no path.
    pub unreachable: usize,
}

impl Storm {
    /// Scatters `agents` over a map that is all connected.
    pub fn new(map: Map, agents: usize, settings: Settings) -> Result<Self> {
        let mut simulation = Simulation::new(settings.map(map))?;
        let crowd = simulation.add_crowd(Crowd::default())?;
        let agents = simulation.scatter(crowd, Scatter::count(agents))?;
        // The first tick sizes every buffer.
        simulation.step()?;
        Ok(Self { simulation, agents })
    }

    /// Shares the agents out among so many random `goals`, and steps until all have their answer.
    pub fn order(&mut self, goals: u64) -> Result<Outcome> {
        let Self { simulation, agents } = self;
        let map = simulation.map().context("a storm needs a map")?;
        let place =
            |goal| map.random_place(1.0, goals << 32 | goal)?.context("the map has no room");
        let goals: Vec<Place> = (0..goals).map(place).collect::<Result<_>>()?;
        let start = Instant::now();
        simulation.move_to_batch(agents.iter().copied().zip(goals.iter().copied().cycle()))?;
        let (mut ordering, mut outcome) = (start.elapsed(), Outcome::default());

        let (mut statuses, mut velocities, mut has_moved) =
            (Vec::new(), Vec::new(), vec![false; agents.len()]);
        let mut waiting = agents.len();
        while waiting > 0 {
            ensure!(outcome.delays[1] < MAX_TICKS, "{waiting} agents got no answer");
            outcome.delays[0] += usize::from(waiting > agents.len() / 100);
            outcome.delays[1] += 1;
            outcome.delay_to_motion +=
                usize::from(has_moved.iter().filter(|&&moved| !moved).count() > agents.len() / 100);
            let report = simulation.step()?;
            outcome.worst = outcome.worst.max(report.duration + std::mem::take(&mut ordering));
            outcome.most_work = outcome.most_work.max(report.path_work);
            outcome.flow_fields = outcome.flow_fields.max(report.flow_fields);
            simulation.read_statuses(&mut statuses);
            simulation.read_velocities(&mut velocities);
            let count = |wanted| statuses.iter().filter(|&&status| status == wanted).count();
            (waiting, outcome.unreachable) =
                (count(Status::Pending), outcome.unreachable.max(count(Status::Unreachable)));
            has_moved
                .iter_mut()
                .zip(&velocities)
                .for_each(|(moved, [x, y])| *moved |= x.hypot(*y) > 0.1);
        }
        Ok(Outcome { steady: median_tick(simulation)?, ..outcome })
    }
}

fn median_tick(simulation: &mut Simulation) -> Result<Duration> {
    let mut ticks: Vec<Duration> =
        (0..STEADY_TICKS).map(|_| Ok(simulation.step()?.duration)).collect::<Result<_>>()?;
    ticks.sort();
    Ok(ticks[STEADY_TICKS / 2])
}
