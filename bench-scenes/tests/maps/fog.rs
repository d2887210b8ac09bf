//! Fog of war is what a team's agents see, on every kind of map.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::layers::{bridge, whole_layer};
use super::*;

/// The range and the angle of each of a team's crowds.
const SIGHTS: [(f32, f32); 3] = [(9.0, 360.0), (23.0, 70.0), (6.0, 250.0)];

fn is_open(column: usize, row: usize) -> Option<f32> {
    (column % 12 > 2 || row % 9 > 2).then_some(1.0)
}

/// Team 2 has fog, and the crowds that are returned. The last crowd is of another team.
fn foggy(map: Option<&Map>) -> (Simulation, Vec<CrowdId>) {
    let settings = Settings::default().dt(0.1).threads(1);
    let mut simulation =
        Simulation::new(map.into_iter().cloned().fold(settings, Settings::map)).unwrap();
    simulation
        .add_influence(Influence::fog("fog", 2).cell_size(1.0).area([0.0, 0.0], [75.0, 50.0]))
        .unwrap();
    let eye_height = if map.is_some_and(Map::is_airspace) { 0.0 } else { 1.5 };
    let crowds = (SIGHTS.map(|sight| (2, sight)).into_iter().chain([(1, SIGHTS[0])])).map(
        |(team, (range, angle))| {
            let crowd =
                Crowd::default().team(team).sight(Sight::default().range(range).angle(angle));
            simulation.add_crowd(crowd.eye_height(eye_height)).unwrap()
        },
    );
    let crowds = crowds.collect();
    (simulation, crowds)
}

/// Whether an agent surely sees a place, and whether it may: the two differ only at the rim of its cone.
fn brute_force(
    map: Option<&Map>,
    agent: &AgentState,
    (range, angle): (f32, f32),
    [x, y, z]: [f32; 3],
) -> [bool; 2] {
    let ([own_x, own_y], eye) =
        (agent.position, if map.is_some_and(Map::is_airspace) { 0.0 } else { 1.5 });
    let z = if z.is_nan() { agent.height } else { z };
    let (dx, dy, dz) = (x - own_x, y - own_y, z - agent.height);
    let bearing = (agent.facing[0] * dy - agent.facing[1] * dx)
        .atan2(agent.facing[0] * dx + agent.facing[1] * dy);
    let is_home = [own_x.floor(), own_y.floor()] == [x.floor(), y.floor()] && dz.abs() < 1.0;
    [-1e-3, 1e-3].map(|slack| {
        is_home
            || (dx * dx + dy * dy + dz * dz).sqrt() <= range + slack
                && (angle == 360.0 || bearing.abs() <= angle.to_radians() / 2.0 + slack)
                && map.is_none_or(|map| {
                    map.is_in_sight([own_x, own_y, agent.height + eye], [x, y, z + eye]).unwrap()
                })
    })
}

/// Each cell's centre. On a level, the ground of each of its floors; elsewhere the height is NaN.
fn places(simulation: &Simulation) -> Vec<[f32; 3]> {
    let level = simulation.map().filter(|map| map.heights().is_some() && !map.is_airspace());
    let centres = (0..75 * 50).map(|cell| [(cell % 75) as f32 + 0.5, (cell / 75) as f32 + 0.5]);
    let on_floors = |[x, y]: [f32; 2]| {
        let Some(level) = level else { return vec![[x, y, f32::NAN]] };
        let spot = |z| simulation.highest_spot_place("fog", Place::xyz([x, y, z]), 0.0).unwrap();
        let spots = level.floors([x, y]).into_iter().filter_map(spot);
        spots.map(|spot| [spot.xy()[0], spot.xy()[1], spot.height().unwrap()]).collect()
    };
    centres.flat_map(on_floors).collect()
}

fn fog_at(simulation: &Simulation, [x, y, z]: [f32; 3]) -> f32 {
    simulation
        .influence("fog", if z.is_nan() { [x, y].into() } else { Place::xyz([x, y, z]) })
        .unwrap()
}

fn all_maps() -> Vec<Option<Map>> {
    let pillar = Outline::rectangle([30.2, 10.2], [36.7, 30.7]).heights(0.0, 6.0);
    let air = Airspace::between([0.0; 3], [75.0, 50.0, 12.0]).solid(pillar);
    let grid = Map::from_cells(75, 50, Cells::squares(1.0), is_open).unwrap();
    let mesh = Map::from_cells(38, 29, Cells::hexagons(2.0), is_open).unwrap();
    vec![None, Some(grid), Some(mesh), Some(bridge()), Some(Map::from_airspace(air).unwrap())]
}

#[test]
fn fog_equals_brute_force_on_every_kind_of_map() {
    for (kind, map) in all_maps().into_iter().enumerate() {
        let ((mut simulation, crowds), random) =
            (foggy(map.as_ref()), &mut fastrand::Rng::with_seed(3));
        let places = places(&simulation);
        let (mut was_seen, mut counts) = (vec![false; places.len()], [0; 3]);
        for round in 0..6 {
            // A wall, and then a crate that eyes look over.
            if map.is_some() && (2..4).contains(&round) {
                let outline = Outline::rectangle(
                    [20.3, 3.3 + 8.0 * round as f32],
                    [50.6, 4.6 + 8.0 * round as f32],
                );
                let outline = if round == 3 { outline.heights(0.0, 1.0) } else { outline };
                simulation.add_obstacle(Obstacle::new(outline)).unwrap();
            }
            let mut agents = Vec::new();
            for turn in 0..8 {
                let place = match simulation.map() {
                    Some(map) => map.random_place(0.3, random.u64(..)).unwrap().unwrap(),
                    None => [random.f32() * 85.0 - 5.0, random.f32() * 60.0 - 5.0].into(),
                };
                let id = simulation
                    .spawn(crowds[turn % 4], Agent::at(place).facing(random.f32() * 360.0))
                    .unwrap();
                agents.push((id, simulation.agent(id).unwrap(), SIGHTS.get(turn % 4)));
            }
            simulation.step().unwrap();
            for (&place, was_seen) in places.iter().zip(&mut was_seen) {
                let own = agents.iter().filter_map(|(_, state, sight)| {
                    Some(brute_force(simulation.map(), state, *(*sight)?, place))
                });
                let [must, may] =
                    own.fold([false; 2], |all, own| [all[0] | own[0], all[1] | own[1]]);
                let value = fog_at(&simulation, place);
                let is_visible = must || may && value == Influence::VISIBLE;
                let expected = if is_visible { 1.0 } else { 0.5 * f32::from(*was_seen) };
                assert_eq!(value, expected, "map {kind}, round {round}, {place:?}");
                *was_seen |= is_visible;
                counts[(2.0 * value) as usize] += 1;
            }
            agents.iter().for_each(|agent| simulation.despawn(agent.0).unwrap());
        }
        assert!(counts.iter().all(|&count| count > 1000), "map {kind}: {counts:?}");
    }
}

#[test]
fn in_a_dense_crowd_only_what_a_neighbour_in_the_cell_cannot_see_is_missed() {
    // Lines are shared only where heights count.
    let [[_, missed_on_flat], [seen, missed]] = [false, true].map(seen_and_missed_by_a_crowd);
    assert!(
        missed_on_flat == 0 && seen > 300 && missed < seen / 50,
        "{missed_on_flat}, {seen}, {missed}"
    );
}

fn seen_and_missed_by_a_crowd(has_low_obstacle: bool) -> [usize; 2] {
    let map = Map::from_cells(75, 50, Cells::squares(1.0), is_open).unwrap();
    let (mut simulation, crowds) = foggy(Some(&map));
    if has_low_obstacle {
        let outline = Outline::rectangle([70.0, 4.0], [71.0, 5.0]).heights(0.0, 1.0);
        simulation.add_obstacle(Obstacle::new(outline)).unwrap();
    }
    let random = &mut fastrand::Rng::with_seed(4);
    let agents =
        (0..150).map(|_| Agent::at([28.0 + 7.0 * random.f32(), 30.3 + 5.0 * random.f32()]));
    let ids = simulation.spawn_batch(crowds[0], agents).unwrap();
    let mut by_cell = std::collections::BTreeMap::<_, Vec<_>>::new();
    for agent in ids.into_iter().map(|id| simulation.agent(id).unwrap()) {
        by_cell.entry(agent.position.map(|at| at as i32)).or_default().push(agent);
    }
    simulation.step().unwrap();
    let (mut seen, mut missed) = (0, 0);
    for place in places(&simulation) {
        let sees =
            |agent: &AgentState, range: f32| brute_force(Some(&map), agent, (range, 360.0), place);
        let is_visible = fog_at(&simulation, place) == 1.0;
        let may = by_cell.values().flatten().any(|agent| sees(agent, 9.0)[1]);
        let must = by_cell.values().any(|cell| {
            cell.iter().any(|own| sees(own, 9.0)[0]) && cell.iter().all(|own| sees(own, 99.0)[0])
        });
        assert!(must <= is_visible && is_visible <= may, "{place:?}");
        (seen, missed) = (seen + usize::from(is_visible), missed + usize::from(may && !is_visible));
    }
    [seen, missed]
}

#[test]
fn fog_follows_an_agents_own_range_and_team() {
    let (mut simulation, crowds) = foggy(None);
    let agent = simulation.spawn(crowds[3], Agent::at([30.5, 20.5])).unwrap();
    let mut after = |attribute: Attribute| {
        simulation.set_attribute(agent, attribute).unwrap();
        simulation.step().unwrap();
        [33.5, 37.5, 45.5].map(|x| simulation.influence("fog", [x, 20.5]).unwrap())
    };
    assert_eq!(after(Attribute::Team(1)), [0.0; 3]);
    assert_eq!(after(Attribute::Team(2)), [1.0, 1.0, 0.0]);
    assert_eq!(after(Attribute::SightRange(4.0)), [1.0, 0.5, 0.0]);
    assert_eq!(after(Attribute::SightRange(16.0)), [1.0; 3]);
    assert_eq!(after(Attribute::Team(0)), [0.5; 3]);
}

#[test]
fn a_floor_hides_the_one_above() {
    let (mut simulation, crowds) = foggy(Some(&Map::from_baked(&level(two_floors())).unwrap()));
    simulation.spawn(crowds[0], Agent::at(Place::xyz([8.0, 4.0, 0.0]))).unwrap();
    simulation.step().unwrap();
    assert_eq!([0.0, 4.0].map(|z| fog_at(&simulation, [10.5, 4.5, z])), [1.0, 0.0]);
}

#[test]
fn the_hosts_rays_count_and_their_number_goes_by_cells_and_not_by_agents() {
    let rays_for = |agents: usize| {
        let (mut simulation, _) = foggy(None);
        let crowd = Crowd::default().team(2).notices([]).sight(Sight::default().angle(360.0));
        let crowd = simulation.add_crowd(crowd).unwrap();
        let rays = Arc::new(AtomicUsize::new(0));
        let counted = rays.clone();
        simulation.set_ray_test(Some(Arc::new(
            move |_: [f32; 3], ends: &[[f32; 3]], blocked: &mut [bool]| {
                counted.fetch_add(ends.len(), Relaxed);
                ends.iter().zip(blocked).for_each(|(end, blocked)| *blocked = end[0] > 45.0);
            },
        )));
        let random = &mut fastrand::Rng::with_seed(5);
        let at = |_| Agent::at([38.0 + 4.0 * random.f32(), 14.0 + 4.0 * random.f32()]).radius(0.01);
        simulation.spawn_batch(crowd, (0..agents).map(at)).unwrap();
        simulation.step().unwrap();
        assert_eq!(
            [44.5, 45.5].map(|x| simulation.influence("fog", [x, 16.0]).unwrap()),
            [1.0, 0.0]
        );
        rays.load(Relaxed)
    };
    // Alone, each would take 314.
    assert!(rays_for(4000) < 4000 * 10, "{}", rays_for(4000));
}

#[test]
fn a_scout_from_a_scene_file_explores_by_its_fog() {
    let scene = Scene::from_toml_at(
        r#"dt = 0.1
        [map]
        walkable = "POLYGON ((0 0, 50 0, 50 40, 0 40))"
        [[influence]]
        name = "fog"
        fog = 3
        rate = 2
        "#,
        "scene.toml",
    )
    .unwrap();
    let mut simulation = scene.start(scene.settings()).unwrap();
    let tree = "<root><BehaviorTree><Sequence><SampleInfluence layer='fog' value='{here}'/>\
        <FindSpot layer='fog' best='lowest' within='70' point='{to}'/><MoveTo goal='{to}'/></Sequence></BehaviorTree></root>";
    let crowd = Crowd::default().team(3).speed(5.0).sight(Sight::default().angle(360.0));
    let crowd = simulation.add_crowd(crowd.behaviour(Behaviour::from_xml(tree).unwrap())).unwrap();
    let scout = simulation.spawn(crowd, Agent::at([5.0, 5.0])).unwrap();
    let mut last = whole_layer(&simulation, "fog", None);
    for tick in 0..1200 {
        simulation.step().unwrap();
        let fog = whole_layer(&simulation, "fog", None);
        assert!(tick % 5 == 0 || fog == last, "it is updated twice a second");
        last = fog;
    }
    assert!(last.iter().all(|&value| value >= Influence::EXPLORED));
    assert_eq!(simulation.number(scout, "here").unwrap(), 1.0);
    assert_eq!(simulation.influence_grid("fog").unwrap().fog_team, Some(3));
}

#[test]
fn wrong_fog_is_refused() {
    let (mut simulation, _) = foggy(Some(&yards()[0]));
    let mut refusal = |layer| simulation.add_influence(layer).unwrap_err().to_string();
    assert!(refusal(Influence::fog("a", 32)).contains("team is 32"));
    assert!(refusal(Influence::fog("a", 0).rate(f32::NAN)).contains("rate is NaN"));
    assert!(refusal(Influence::named("a").rate(1.0)).contains("only fog"));
    assert!(
        simulation.stamp("fog", [1.0, 1.0], 1.0).unwrap_err().to_string().contains("fog of war")
    );
    assert!(simulation.add_crowd(Crowd::default().scent("fog", 1.0)).is_err());
    assert_eq!(simulation.influence_layers().count(), 1);
    for keys in
        ["fog = 32", "fog = -1", "fog = 'red'", "fog = 0\nspread = 1", "fog = 0\nsum = ['a', 'b']"]
    {
        assert!(
            Scene::from_toml_at(&format!("[[influence]]\nname = 'f'\n{keys}"), "scene.toml")
                .is_err(),
            "{keys}"
        );
    }
}

#[test]
fn an_observation_tells_the_seen_from_the_explored_and_the_unknown() {
    let (mut simulation, crowds) = foggy(None);
    let scout = simulation.spawn(crowds[0], Agent::at([10.5, 25.5])).unwrap();
    simulation.step().unwrap();
    simulation.teleport(scout, [30.5, 25.5]).unwrap();
    simulation.step().unwrap();
    let patch = simulation.observe(&Observation::default().patch("fog", 3, 20.0), &[scout], None);
    assert_eq!(
        patch.unwrap(),
        [0.0, 0.0, 0.0, Influence::EXPLORED, Influence::VISIBLE, 0.0, 0.0, 0.0, 0.0]
    );
}
