//! Layers keep only the tiles that hold something, which changes none of their values.

use super::*;

/// Ground of 75 by 50 m, and a bridge over it at a height of 4 m. Its ramp crosses the edge of a tile.
pub fn bridge() -> Map {
    let parts = [
        slab([0.0, 0.0, 75.0, 50.0], [0.0; 2]),
        slab([22.0, 26.0, 40.0, 38.0], [0.0, 4.0]),
        slab([40.0, 26.0, 70.0, 38.0], [4.0; 2]),
    ];
    Map::from_baked(&level(parts.concat())).unwrap()
}

pub fn whole_layer(simulation: &Simulation, layer: &str, height: Option<f32>) -> Vec<f32> {
    let (grid, mut values) = (simulation.influence_grid(layer).unwrap(), Vec::new());
    simulation.read_influence(layer, 0..grid.columns, 0..grid.rows, height, &mut values).unwrap();
    values
}

fn live_cells(simulation: &Simulation, layer: &str) -> usize {
    simulation.influence_grid(layer).unwrap().live_cells
}

#[test]
fn tiles_that_come_and_go_equal_a_plain_grid_while_doors_move() {
    let is_open = |x: usize, y: usize| (!x.is_multiple_of(16) || y % 7 > 2).then_some(1.0);
    compare_with_a_plain_grid(&Map::from_cells(130, 70, Cells::squares(1.0), is_open).unwrap());
    let hexagons = Cells::hexagons(1.37).origin([-0.61, 0.23]);
    compare_with_a_plain_grid(&Map::from_cells(94, 60, hexagons, is_open).unwrap());
}

/// The reference keeps every cell, and asks the map about every line in every step.
fn compare_with_a_plain_grid(map: &Map) {
    const SIZE: [usize; 2] = [130, 70];
    let (mut simulation, _) = start(map, Crowd::default());
    let layer = Influence::named("a").cell_size(1.0).area([0.0; 2], [130.0, 70.0]);
    simulation.add_influence(layer.spread(10.0).half_life(0.1)).unwrap();
    let (random, mut plain) = (&mut fastrand::Rng::with_seed(1), vec![0.0_f32; SIZE[0] * SIZE[1]]);
    let centre = |cell: usize| [(cell % SIZE[0]) as f32 + 0.5, (cell / SIZE[0]) as f32 + 0.5, 1.0];
    let (mut door, mut live) = (None, Vec::new());
    for step in 0..260 {
        // Next to a corner of four tiles.
        let [x, y] = [3, 2].map(|corners| 32 * random.usize(1..=corners) + random.usize(..8) - 4);
        let stamped = (step % 9 == 0 && step < 200).then_some(y * SIZE[0] + x);
        if step % 6 == 0 {
            door.into_iter().for_each(|door| simulation.remove_obstacle(door).unwrap());
            let outline =
                Outline::rectangle([3.1, y as f32 - 0.2], [x as f32 + 9.0, y as f32 + 0.2]);
            door = Some(simulation.add_obstacle(Obstacle::new(outline)).unwrap());
        }
        let map = simulation.map().unwrap();
        let next = |cell: usize| {
            let sides =
                [cell + 1, cell.wrapping_sub(1), cell + SIZE[0], cell.wrapping_sub(SIZE[0])];
            let joined = sides.into_iter().filter(|&other| {
                other < plain.len()
                    && plain[other] != plain[cell]
                    && (centre(other)[0] - centre(cell)[0]).abs() < 2.0
                    && map.is_in_sight(centre(cell.min(other)), centre(cell.max(other))).unwrap()
            });
            let inflow: f32 = joined.map(|other| plain[other] - plain[cell]).sum();
            let value =
                (plain[cell] + inflow * 0.2) * 0.5 + 64.0 * f32::from(stamped == Some(cell));
            if value < 1e-12 { 0.0 } else { value }
        };
        plain = (0..plain.len()).map(next).collect();
        stamped
            .into_iter()
            .for_each(|_| simulation.stamp("a", [x as f32 + 0.5, y as f32 + 0.5], 64.0).unwrap());
        simulation.step().unwrap();
        assert!(whole_layer(&simulation, "a", None) == plain, "step {step}");
        live.push(live_cells(&simulation, "a") / 1024);
    }
    assert!(live[0] == 1 && live.iter().any(|&tiles| tiles > 8) && live[259] == 0, "{live:?}");
}

#[test]
fn a_vast_layer_its_combination_and_its_save_hold_only_what_is_stamped() {
    let mut simulation = Simulation::new(Settings::default().dt(0.1).threads(1)).unwrap();
    for name in ["a", "b"] {
        simulation
            .add_influence(Influence::named(name).area([0.0; 2], [8000.0; 2]).half_life(0.1))
            .unwrap();
    }
    simulation.add_influence(Influence::named("lead").difference("a", "b")).unwrap();
    simulation.stamp("a", [16.0, 16.0], 8.0).unwrap();
    simulation.stamp("b", [7984.0, 7984.0], 2.0).unwrap();
    // These stamps are for tiles that are not there yet.
    let bytes = simulation.snapshot().unwrap().to_bytes().unwrap();
    assert!(bytes.len() < 10_000, "{}", bytes.len());
    simulation.load_bytes(&bytes).unwrap();
    simulation.step().unwrap();
    assert_eq!(["a", "b", "lead"].map(|name| live_cells(&simulation, name)), [1024, 1024, 2048]);
    assert_eq!(
        [16.0, 4000.0, 7984.0].map(|at| simulation.influence("lead", [at; 2]).unwrap()),
        [8.0, 0.0, -2.0]
    );
    (0..60).for_each(|_| _ = simulation.step().unwrap());
    assert_eq!(["a", "b", "lead"].map(|name| live_cells(&simulation, name)), [0; 3]);
}

#[test]
fn on_a_level_amounts_cross_tiles_and_floors_without_loss() {
    let (mut simulation, _) = start(&bridge(), Crowd::default());
    let layer = Influence::named("a").cell_size(1.0).area([0.0; 2], [75.0, 50.0]);
    simulation.add_influence(layer.spread(10.0).half_life(1e9)).unwrap();
    simulation.stamp("a", Place::xyz([50.5, 29.5, 4.0]), 1000.0).unwrap();
    simulation.step().unwrap();
    assert_eq!(live_cells(&simulation, "a"), 1024, "the ground below takes nothing");
    for step in 0..1500 {
        if step == 700 {
            simulation
                .add_obstacle(Obstacle::new(Outline::rectangle([63.0, 20.0], [65.0, 40.0])))
                .unwrap();
        }
        simulation.step().unwrap();
    }
    // Each floor of a cell shows at several of these heights, and counts once.
    let slices: Vec<_> =
        (0..9).map(|z| whole_layer(&simulation, "a", Some(0.5 * z as f32))).collect();
    let of_cell = |cell: usize| {
        let mut floors: Vec<f32> =
            slices.iter().map(|slice| slice[cell]).filter(|&own| own > 0.0).collect();
        floors.dedup();
        floors.into_iter().map(f64::from).sum::<f64>()
    };
    let total: f64 = (0..75 * 50).map(of_cell).sum();
    assert!((total - 1000.0).abs() < 0.5, "{total}");
    assert!(simulation.influence("a", Place::xyz([15.0, 32.0, 0.0])).unwrap() > 1e-3);
}

#[test]
fn a_window_has_the_values_of_single_reads() {
    let (mut simulation, _) = start(&bridge(), Crowd::default());
    simulation.add_influence(Influence::named("a").cell_size(0.5).spread(10.0)).unwrap();
    simulation.stamp("a", Place::xyz([48.0, 32.0, 4.0]), 9.0).unwrap();
    simulation.stamp("a", Place::xyz([49.0, 31.0, 0.0]), 5.0).unwrap();
    (0..9).for_each(|_| _ = simulation.step().unwrap());
    let (grid, mut values) = (simulation.influence_grid("a").unwrap(), Vec::new());
    for height in [None, Some(0.0), Some(4.0)] {
        simulation.read_influence("a", 90..101, 58..70, height, &mut values).unwrap();
        let single = |at: usize| {
            let centre =
                |axis: usize, cell: usize| grid.origin[axis] + (cell as f32 + 0.5) * grid.cell_size;
            let [x, y] = [centre(0, 90 + at % 11), centre(1, 58 + at / 11)];
            simulation
                .influence("a", height.map_or([x, y].into(), |z| Place::xyz([x, y, z])))
                .unwrap()
        };
        assert_eq!(values, (0..11 * 12).map(single).collect::<Vec<_>>());
        assert!(values.iter().any(|&value| value > 0.1));
    }
    let mut refusal = |columns, height| {
        simulation.read_influence("a", columns, 0..1, height, &mut values).unwrap_err().to_string()
    };
    assert!(refusal(0..grid.columns + 1, None).contains("the columns are"));
    assert!(refusal(0..1, Some(f32::NAN)).contains("height is NaN"));
    assert_eq!(values.len(), 11 * 12);
}

#[test]
fn spots_and_cover_points_have_the_height_of_their_floor() {
    let (mut simulation, _) = start(&bridge(), Crowd::default());
    simulation.add_influence(Influence::named("a")).unwrap();
    simulation.stamp("a", Place::xyz([60.0, 32.0, 4.0]), 9.0).unwrap();
    simulation
        .add_obstacle(Obstacle::new(
            Outline::rectangle([52.0, 30.0], [53.0, 34.0]).heights(3.5, 7.0),
        ))
        .unwrap();
    simulation.step().unwrap();
    let is_at = |place: Place, z: f32| (place.height().unwrap() - z).abs() < 0.2;
    let highest = simulation.highest_spot_place("a", [58.0, 32.0], 5.0).unwrap().unwrap();
    assert!(is_at(highest, 4.0) && distance(highest.xy(), [60.0, 32.0]) < 1.0);
    assert_eq!(simulation.highest_spot("a", [58.0, 32.0], 5.0).unwrap(), Some(highest.xy()));
    assert!(is_at(simulation.lowest_spot_place("a", highest.xy(), 0.1).unwrap().unwrap(), 0.0));

    let (map, centre) = (simulation.map().unwrap(), Place::xyz([52.5, 32.0, 4.0]));
    let cover = map.cover_places(centre, 3.0).unwrap();
    assert!(!cover.is_empty() && cover.iter().all(|&place| is_at(place, 4.0)), "{cover:?}");
    assert!(cover.iter().map(|place| place.xy()).eq(map.cover_points(centre, 3.0).unwrap()));
}

/// The field's box has 36 million cells, of which only those along the corridor have ground.
#[test]
fn a_potential_field_covers_only_tiles_with_ground() {
    let corridor = "POLYGON ((0 0, 3000 0, 3000 4, 4 4, 4 3000, 0 3000))";
    let field = Crowd::default().model(PotentialField::default());
    let (mut simulation, crowd) = start(&Map::from_wkt(corridor).unwrap(), field.clone());
    let agent = simulation.spawn(crowd, Agent::at([40.0, 2.0]).goal([2.0, 40.0])).unwrap();
    (0..30).for_each(|_| _ = simulation.step().unwrap());
    let flow = |point: [f32; 2]| simulation.flow(agent, point).unwrap().unwrap();
    assert!(flow([2900.0, 2.0])[0] < -0.9 && flow([2.0, 2900.0])[1] < -0.9);
    assert_eq!(journey(&mut simulation, agent).0.last().unwrap().status, Status::Arrived);

    let square = Map::from_wkt("POLYGON ((0 0, 1500 0, 1500 1500, 0 1500))").unwrap();
    let refusal = start(&square, Crowd::default()).0.add_crowd(field).unwrap_err();
    assert!(refusal.to_string().contains("with ground"), "{refusal}");
}

/// They would take over a terabyte.
#[test]
#[cfg(target_os = "linux")]
fn agents_that_cannot_fit_in_memory_are_refused() {
    let writes: String = (0..5000).map(|key| format!("<Script code='k{key} := 1'/>")).collect();
    let tree = format!("<root><BehaviorTree><Sequence>{writes}</Sequence></BehaviorTree></root>");
    let crowd = Crowd::default().behaviour(Behaviour::from_xml(&tree).unwrap());
    let (mut simulation, crowd) = start(&yards()[0], crowd);
    let refusal = simulation.scatter(crowd, Scatter::count(50_000_000)).unwrap_err();
    assert!(refusal.to_string().contains("MB of memory"), "{refusal}");
    assert_eq!(simulation.agent_count(), 0);
}
