//! A long run in which all that a host can change keeps changing.

use fastrand::Rng;
use throng::*;

use crate::{HELD, QUIET};

const SIDE: usize = 48;
const MOST_AGENTS: usize = 60;
const MOST_OBSTACLES: usize = 6;

/// Pillars, which lie otherwise in each `version`.
fn map(cells: Cells, version: usize) -> Map {
    let is_open = |column: usize, row: usize| (column + version) % 11 > 1 || row % 9 > 1;
    Map::from_cells(SIDE, SIDE, cells, |column, row| is_open(column, row).then_some(1.0)).unwrap()
}

/// Each `version` has a text of its own, which must be freed in the end.
fn tree(version: u64) -> Behaviour {
    let leaf = if cfg!(feature = "lua") { "<Toss/>" } else { "" };
    Behaviour::from_xml(&format!(
        r#"<root><BehaviorTree><Sequence>
            <Script code="mood := 'mood {version}'"/>{leaf}<Stamp layer="bustle"/><MakeSound/>
            <ForceSuccess><CanSee/></ForceSuccess><PickPoint within="20" point="{{to}}"/>
            <Timeout msec="{}"><MoveTo goal="{{to}}"/></Timeout>
        </Sequence></BehaviorTree></root>"#,
        2000 + version % 9000
    ))
    .unwrap()
}

#[cfg(feature = "lua")]
fn script(version: u64) -> Script {
    let text =
        format!("throng.instant('Toss', function() return throng.random() < 0.9{version} end)");
    Script::from_text("toss", &text).unwrap()
}

struct Host {
    simulation: Simulation,
    random: Rng,
    cells: Cells,
    /// The first has the tree.
    crowds: [CrowdId; 3],
    obstacles: Vec<ObstacleId>,
}

impl Host {
    fn new(cells: Cells) -> Result<Self> {
        let mut simulation =
            Simulation::new(Settings::default().dt(0.1).threads(1).map(map(cells, 0)))?;
        simulation.add_influence(Influence::named("bustle").cell_size(4.0))?;
        #[cfg(feature = "lua")]
        simulation.add_script(script(0))?;
        let thinkers = Crowd::default().sight(Sight::default()).hearing(Hearing::default());
        let crowds = [
            simulation.add_crowd(thinkers.behaviour(tree(0)))?,
            simulation.add_crowd(Crowd::default().radius(0.4).leave_on_arrival(true))?,
            simulation.add_crowd(Crowd::default().model(Pedestrian::default()))?,
        ];
        Ok(Self { simulation, random: Rng::with_seed(1), cells, crowds, obstacles: Vec::new() })
    }

    /// Does one thing at random, or more often nothing.
    fn meddle(&mut self, agents: &[AgentId]) -> Result<()> {
        let Self { simulation, random, cells, crowds, obstacles } = self;
        let ([x, y], tick) = ([(); 2].map(|()| random.f32() * 38.0 + 1.0), simulation.tick());
        let (agent, crowd) = (random.choice(agents).copied(), crowds[random.usize(..3)]);
        match (random.u32(..1000), agent) {
            (0..80, _) if agents.len() < MOST_AGENTS => {
                simulation.spawn(crowd, Agent::at([x, y]).goal([y, x]))?;
            }
            (80..110, Some(agent)) => simulation.despawn(agent)?,
            (110..310, Some(agent)) => simulation.move_to(agent, [x, y])?,
            (310..320, Some(agent)) => simulation.stop(agent)?,
            (320..330, Some(agent)) => simulation.teleport(agent, [x, y])?,
            (330..340, _) if obstacles.len() < MOST_OBSTACLES => {
                let far = [x + 0.2 + 6.0 * random.f32(), y + 0.2 + 6.0 * random.f32()];
                obstacles
                    .push(simulation.add_obstacle(Obstacle::new(Outline::rectangle([x, y], far)))?);
            }
            (330..345, _) if !obstacles.is_empty() => simulation
                .remove_obstacle(obstacles.swap_remove(random.usize(..obstacles.len())))?,
            (345..355, _) if !obstacles.is_empty() => {
                simulation.set_open(obstacles[0], random.bool())?
            }
            (355..360, _) => simulation.set_behaviour(crowds[0], tree(tick))?,
            #[cfg(feature = "lua")]
            (360..362, _) => simulation.set_script(script(tick))?,
            (362, _) => {
                simulation.replace_map(map(*cells, random.usize(..11)), [-9.0; 2], [99.0; 2])?
            }
            (363, _) => simulation.load_bytes(&simulation.snapshot()?.to_bytes()?)?,
            _ => {}
        }
        Ok(())
    }
}

/// Returns the most bytes held in each tenth of the run.
fn soak(cells: Cells, ticks: usize) -> [isize; 10] {
    let (_turn, before, mut host) = (QUIET.read(), HELD.get(), Host::new(cells).unwrap());
    let (mut agents, mut numbers, mut arrivals) = (Vec::new(), Vec::new(), 0);
    let held = [(); 10].map(|()| {
        let tick = |_| {
            host.simulation.read_ids(&mut agents);
            // A place at random may be in a wall.
            if let Err(error) = host.meddle(&agents) {
                assert!(error.to_string().contains("wall"), "{error}");
            }
            host.simulation.step().unwrap();
            for read in [Simulation::read_positions, Simulation::read_velocities] {
                read(&host.simulation, &mut numbers);
                assert!(numbers.as_flattened().iter().all(|number| number.abs() < 99.0));
            }
            for event in host.simulation.events() {
                assert!(!matches!(event, Event::ScriptFailed { .. }), "{event:?}");
                arrivals += usize::from(matches!(event, Event::Arrived { .. }));
            }
            HELD.get() - before
        };
        (0..ticks / 10).map(tick).max().unwrap()
    });
    assert!(arrivals > ticks / 100, "{arrivals} arrivals");
    held
}

fn stays_flat(cells: Cells) {
    let held = soak(cells, 100_000);
    let [early, late] = [&held[..5], &held[5..]].map(|half| half.iter().max().unwrap());
    println!("bytes held: {held:?}");
    assert!(*late < early + early / 8, "{held:?}");
}

#[test]
#[ignore = "long"]
fn a_hundred_thousand_ticks_on_a_grid() {
    stays_flat(Cells::squares(1.0));
}

#[test]
#[ignore = "long"]
fn a_hundred_thousand_ticks_on_a_mesh() {
    stays_flat(Cells::hexagons(1.0));
}
