//! The rows of a very large crowd are kept in spatial order, and nobody can tell but by the chunks of a system.

use fastrand::Rng;
use throng::*;

const AGENTS: usize = 135_000;
/// The first agents of a second crowd take their turns when a single crowd's do, if it starts at this one.
const SPLIT: usize = 1081 * 64;

const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Roam"><Sequence>
    <Script code="rounds += 1"/>
    <PickPoint within="9" point="{to}"/>
    <Timeout msec="700"><ForceSuccess><MoveTo goal="{to}"/></ForceSuccess></Timeout>
</Sequence></BehaviorTree></root>"#;

/// Agents in no spatial order, as crowds that end at each of `ends`. A system adds up how far each has come east, and
/// notes the area that its chunk covers.
fn scattered(ends: &[usize], threads: usize) -> (Simulation, [ComponentId<f32>; 2]) {
    let settings = Settings::default().dt(0.1).threads(threads);
    let (mut simulation, mut random) = (Simulation::new(settings).unwrap(), Rng::with_seed(1));
    let [east, area] = ["east", "area"].map(|name| simulation.add_component(name, 0.0).unwrap());
    let system = move |chunk: &mut Chunk<'_>| {
        let extent = |axis: usize| {
            let along = || chunk.positions().iter().map(|position| position[axis]);
            along().fold(f32::MIN, f32::max) - along().fold(f32::MAX, f32::min)
        };
        let covered = extent(0) * extent(1);
        chunk.column(area)?.fill(covered);
        chunk.velocities().iter().zip(chunk.column(east)?).for_each(|([x, _], east)| *east += x);
        Ok(())
    };
    simulation.add_system(System::named("notes"), system).unwrap();
    let mut cells: Vec<usize> = (0..AGENTS).collect();
    random.shuffle(&mut cells);
    let mut start = 0;
    for &end in ends {
        let crowd = Crowd::default()
            .think_rate(3.0)
            .sight(Sight::default().range(3.0))
            .notices([0])
            .value("rounds", 0.0)
            .behaviour(Behaviour::from_xml(TREE).unwrap());
        let crowd = simulation.add_crowd(crowd).unwrap();
        let agent = |cell: &usize| Agent::at([cell % 400, cell / 400].map(|at| at as f32 * 1.5));
        simulation.spawn_batch(crowd, cells[start..end].iter().map(agent)).unwrap();
        start = end;
    }
    (simulation, [east, area])
}

fn run(simulation: &mut Simulation, steps: usize) {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
}

/// What the bulk reads give, with what is read agent by agent for some of them.
fn everything(simulation: &Simulation, east: ComponentId<f32>) -> impl PartialEq + use<> {
    let (mut ids, mut positions, mut facings, mut sums) = (vec![], vec![], vec![], vec![]);
    simulation.read_ids(&mut ids);
    simulation.read_positions(&mut positions);
    simulation.read_facings(&mut facings);
    simulation.read_component(east, &mut sums).unwrap();
    let listed = simulation.crowds().flat_map(|crowd| simulation.agents_of(crowd).unwrap());
    assert!(listed.eq(ids.iter().copied()));
    let mind = |at: usize| {
        let (agent, mut memory) = (ids[at], Vec::new());
        assert_eq!(simulation.agent(agent).unwrap().position, positions[at]);
        assert_eq!(*simulation.component(agent, east).unwrap(), sums[at]);
        simulation.read_memory(agent, &mut memory).unwrap();
        let running: Vec<_> = simulation.running_nodes(agent).unwrap().collect();
        (simulation.number(agent, "rounds").unwrap(), running, memory)
    };
    let minds: Vec<_> = (0..ids.len()).step_by(37).map(mind).collect();
    assert!(minds.iter().all(|mind| mind.0 > 1.0) && minds.iter().any(|mind| !mind.2.is_empty()));
    (ids, positions, facings, sums, minds)
}

fn median(simulation: &Simulation, component: ComponentId<f32>) -> f32 {
    let mut values = Vec::new();
    simulation.read_component(component, &mut values).unwrap();
    *values.select_nth_unstable_by(AGENTS / 2, f32::total_cmp).1
}

#[test]
fn a_crowd_whose_rows_move_does_what_two_smaller_crowds_do() {
    let (mut whole, [east, area]) = scattered(&[AGENTS], 2);
    let (mut halves, _) = scattered(&[SPLIT, AGENTS], 1);
    run(&mut whole, 8);
    let half_sorted = whole.snapshot().unwrap().to_bytes().unwrap();
    run(&mut whole, 32);
    run(&mut halves, 40);
    let areas = [median(&whole, area), median(&halves, area)];
    assert!(areas[0] < 0.1 * areas[1], "{areas:?}");
    assert!(everything(&whole, east) == everything(&halves, east));

    halves.load_bytes(&half_sorted).unwrap();
    run(&mut halves, 32);
    assert_eq!(halves.state_hash(), whole.state_hash());
    assert!(everything(&whole, east) == everything(&halves, east));

    // A newcomer is listed last. Once one has gone the order is another, but still that of all reads.
    let (crowd, mut ids) = (whole.crowds().next().unwrap(), Vec::new());
    let newcomer = whole.spawn(crowd, Agent::at([-9.0, 0.0])).unwrap();
    whole.read_ids(&mut ids);
    assert!(ids.iter().map(|id| id.index()).eq(0..=newcomer.index()));
    whole.despawn(ids[5]).unwrap();
    run(&mut whole, 15);
    everything(&whole, east);
}
