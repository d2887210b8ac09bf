//! Changes to living agents give equal bits everywhere, and are in saves and recordings.

use super::*;

fn arena(settings: Settings) -> (Simulation, Vec<CrowdId>) {
    let map = Map::from_grid(60, 60, 1.0, |column, row| is_open(column, row).is_some()).unwrap();
    let mut simulation = Simulation::new(settings.dt(0.1).map(map)).unwrap();
    let senses =
        Crowd::default().sight(Sight::default()).hearing(Hearing::default()).avoids([0, 1]);
    let crowds = [
        senses.clone().notices([2]),
        senses.team(1).turn_rate(300.0).memory(2, 1.0),
        Crowd::default().hold(true),
    ];
    let crowds: Vec<_> =
        crowds.into_iter().map(|crowd| simulation.add_crowd(crowd).unwrap()).collect();
    for (&crowd, count) in crowds.iter().zip([1100, 100, 20]) {
        simulation.scatter(crowd, Scatter::count(count).speeds(1.0, 2.0).random_goals()).unwrap();
    }
    (simulation, crowds)
}

/// A step, and then a change of each kind to those near a random spot.
fn play(simulation: &mut Simulation, crowds: &[CrowdId]) {
    simulation.step().unwrap();
    let (mut random, mut hits) = (fastrand::Rng::with_seed(simulation.tick()), Vec::new());
    let spot = [(); 2].map(|()| 60.0 * random.f32());
    simulation.query(Query::nearest(spot, 14), &mut hits).unwrap();
    let attributes = [
        Attribute::Speed(3.0 * random.f32()),
        Attribute::Radius(0.2 + 0.3 * random.f32()),
        Attribute::Team(2),
        Attribute::Priority(random.u32(..8)),
        Attribute::AvoidanceLayer(random.u32(..3)),
        Attribute::Hold(random.bool()),
        Attribute::SightRange(20.0 * random.f32()),
        Attribute::HearingThreshold(20.0),
    ];
    // Only now and then, so that some neighbour lists last.
    for (hit, attribute) in hits.iter().zip(attributes).filter(|_| random.u8(..6) == 0) {
        _ = simulation.set_attribute(hit.agent, attribute);
    }
    simulation
        .apply_impulse_batch(hits[6..].iter().map(|hit| (hit.agent, [7.0, hit.distance])))
        .unwrap();
    if simulation.tick().is_multiple_of(3) {
        simulation.transfer(hits[5].agent, crowds[random.usize(..3)]).unwrap();
        simulation.make_sound(spot, 50.0, Some(hits[2].agent)).unwrap();
    }
}

#[test]
fn attributes_impulses_and_transfers() {
    check_all("gameplay", |settings, upset| {
        let (mut simulation, crowds) = arena(settings);
        let step = |_| {
            play(&mut simulation, &crowds);
            upset(&mut simulation);
            simulation.state_hash()
        };
        (0..60).map(step).collect()
    });
}

#[test]
fn leaves_that_read_and_change_others() {
    let tree = "<root><BehaviorTree><Sequence><Script code='health += 1'/>
        <PickTarget within='1.5' side='others' score='-other.health' who='{prey}'/><KnockBack who='{prey}' speed='3'/>
        <Script code='health += 1; side := random() > 0.5'/><Transfer who='{prey}' crowd='{side}'/><SetAgent speed='1.1'/>
        <PickSpot pattern='ring' within='2' spacing='2' score='-spot.agents' point='{spot}'/><MoveTo goal='{spot}'/>
        </Sequence></BehaviorTree></root>";
    check_all("leaves", |settings, upset| {
        let mut simulation = Simulation::new(settings.dt(0.1)).unwrap();
        simulation.add_key_component("health", 0_u8).unwrap();
        for (team, count) in [(0, 4200), (1, 40)] {
            let crowd = simulation.add_crowd(
                Crowd::default().team(team).behaviour(Behaviour::from_xml(tree).unwrap()),
            );
            simulation
                .scatter(crowd.unwrap(), Scatter::count(count).area([0.0; 2], [90.0; 2]))
                .unwrap();
        }
        each_hash(&mut simulation, 8, upset)
    });
}

#[test]
fn they_are_recorded_as_calls_and_read_back_from_a_save() {
    let (mut simulation, crowds) = arena(Settings::default());
    simulation.start_recording();
    (0..40).for_each(|_| play(&mut simulation, &crowds));
    let (recording, save) =
        (simulation.finish_recording().unwrap(), simulation.snapshot().unwrap());
    let (recording, save) = (recording.to_bytes().unwrap(), save.to_bytes().unwrap());
    assert!(recording.len() < 2 * save.len(), "it holds more than its first save");
    let mut other = Simulation::new(Settings::default()).unwrap();
    assert_eq!(other.replay(&Recording::from_bytes(&recording).unwrap()).unwrap(), None);
    other.load_bytes(&save).unwrap();
    for agent in crowds.iter().flat_map(|&crowd| simulation.agents_of(crowd).unwrap()) {
        assert_eq!(other.agent(agent).unwrap(), simulation.agent(agent).unwrap());
    }
}
