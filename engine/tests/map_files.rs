//! A scene file gives every kind of map just as the API does, and a bad one names its cause.

use std::fs;

use throng::*;

const YARD: &str = "POLYGON ((0 0, 20 0, 20 10, 0 10, 0 0), (8 3, 12 3, 12 7, 8 7, 8 3))";
const MESH: &str = "mesh\n2\n4 1\n0 0 1 0\n20 0 1 0\n20 10 1 0\n0 10 1 0\n4 0 1 2 3 -1 -1 -1 -1\n";
const FLOOR: &str = "v 0 0 0\nv 40 0 0\nv 40 0 -20\nv 0 0 -20\nf 1 2 3 4\n";
const CROWD: &str = "[[crowd]]\ncount = 12\ngoal = \"random\"\n";

fn grey(column: usize, row: usize) -> u8 {
    [255, 0, 51, 255][if row > 2 { column / 5 } else { 0 }]
}

fn start(scene: &str) -> Result<Simulation> {
    let folder = tempfile::tempdir().unwrap();
    let mut picture = Vec::new();
    let greys: Vec<u8> = (0..200).map(|at| grey(at % 20, at / 20)).collect();
    png::Encoder::new(&mut picture, 20, 10)
        .write_header()
        .unwrap()
        .write_image_data(&greys)
        .unwrap();
    let table = "x,y,z,goal_x,goal_y,goal_z\n1,1,2,18,8,5\n";
    let texts = [
        ("yard.wkt", YARD),
        ("yard.mesh", MESH),
        ("floor.obj", FLOOR),
        ("crowd.csv", table),
        ("scene.toml", scene),
    ];
    for (name, content) in texts
        .map(|(name, text)| (name, text.as_bytes()))
        .into_iter()
        .chain([("yard.PNG", &picture[..])])
    {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let scene = Scene::load(folder.path().join("scene.toml"))?;
    scene.start(scene.settings().threads(1))
}

fn by_api(map: Map, crowd: Crowd, prepare: impl FnOnce(&mut Simulation)) -> Simulation {
    let mut simulation = Simulation::new(Settings::default().threads(1).map(map)).unwrap();
    prepare(&mut simulation);
    let crowd = simulation.add_crowd(crowd).unwrap();
    simulation.scatter(crowd, Scatter::count(12).random_goals()).unwrap();
    simulation
}

fn hash_after_walking(mut simulation: Simulation) -> u64 {
    (0..60).for_each(|_| _ = simulation.step().unwrap());
    simulation.state_hash()
}

#[test]
fn each_kind_of_map_equals_its_twin_from_the_api() -> Result<()> {
    let costs = |column, row| (grey(column, row) > 0).then(|| 255.0 / f32::from(grey(column, row)));
    let corners = [[0.0, 0.0], [20.0, 0.0], [20.0, 10.0], [0.0, 10.0]];
    let [a, b, c, d] = corners.map(|[x, y]| [x, y, 0.0]);
    let level = Level::from_triangles([[a, b, c], [a, c, d]])?;
    let (yard, tower) =
        (Map::from_wkt(YARD)?, Outline::rectangle([8.0, 0.0], [9.0, 10.0]).heights(0.0, 4.0));
    let graph = Waypoints::at([[4.0, 1.0], [16.0, 1.0], [16.0, 9.0]])
        .edge(0, 1, 1.0)
        .one_way_edge(1, 2, 3.0);
    let cases = [
        ("file = 'yard.PNG'".into(), Map::from_cells(20, 10, Cells::squares(1.0), costs)?),
        ("file = 'yard.PNG'\ncells = 'hexagons'\ncell_size = 2\norigin = [-5, 3]".into(), Map::from_cells(20, 10, Cells::hexagons(2.0).origin([-5.0, 3.0]), costs)?),
        ("file = 'yard.wkt'\ncell_size = 1.0".into(), yard.clone()),
        (format!("walkable = '{YARD}'"), yard.clone()),
        ("file = 'yard.mesh'".into(), Map::from_mesh(&corners, &[vec![0, 1, 2, 3]])?),
        ("file = 'floor.obj'\nscale = 0.5\nbake = { radius = 0.2 }".into(), Map::from_baked(&BakedLevel::bake(&level, &Bake::default().radius(0.2))?)?),
        (
            "air = { corners = [[0, 0, 0], [20, 10, 6]], voxel_size = 1 }\nsolid = [{ box = [[8, 0], [9, 10]], heights = [0, 4] }]".into(),
            Map::from_airspace(Airspace::between([0.0; 3], [20.0, 10.0, 6.0]).voxel_size(1.0).solid(tower))?,
        ),
        ("file = 'yard.wkt'\nwaypoints = { radius = 0.3 }".into(), yard.clone().with_waypoints(Waypoints::from_corners(0.3))?),
        ("file = 'yard.wkt'\nwaypoints = { points = [[4, 1], [16, 1], [16, 9]], edges = [[0, 1]], one_way = [[1, 2, 3]] }".into(), yard.with_waypoints(graph)?),
    ];
    let mut hashes = Vec::new();
    for (keys, map) in cases {
        let keys: String = keys;
        hashes.push(hash_after_walking(by_api(map, Crowd::default(), |_| {})));
        assert_eq!(
            Some(&hash_after_walking(start(&format!("[map]\n{keys}\n{CROWD}"))?)),
            hashes.last(),
            "{keys}"
        );
    }
    hashes.dedup();
    assert_eq!(hashes.len(), 8);
    Ok(())
}

const FULL: &str = r#"[map]
file = "yard.wkt"
[[map.area]]
name = "mud"
cost = 4
flags = ["soft"]
polygon = [[0, 0], [9, 0], [0, 9]]
[[map.link]]
from = [7, 5]
to = [13, 5]
name = "tunnel"
one_way = true
[[obstacle]]
name = "gate"
box = [[10, 7], [10.2, 10]]
open = true
toggle_at = [0.5]
[[influence]]
name = "fear"
[[crowd]]
count = 12
goal = "random"
routing = { search = "astar", partial = true, costs = { soft = 9 }, influence = { fear = 2 } }
"#;

#[test]
fn areas_links_obstacles_and_routings_equal_their_twins() -> Result<()> {
    let mud = Outline::polygon([[0.0, 0.0], [9.0, 0.0], [0.0, 9.0]]);
    let tunnel = Link::between([7.0, 5.0], [13.0, 5.0]).one_way(true).area(Area::named("tunnel"));
    let map = Map::from_wkt(YARD)?
        .with_area(Area::named("mud").cost(4.0).flag("soft"), mud)?
        .with_link(tunnel)?;
    let routing =
        Routing::from(Search::AStar).partial(true).cost("soft", 9.0).influence("fear", 2.0);
    let twin = by_api(map, Crowd::default().routing(routing), |simulation| {
        let gate = Obstacle::new(Outline::rectangle([10.0, 7.0], [10.2, 10.0]))
            .name("gate")
            .open(true)
            .toggle_at([0.5]);
        simulation.add_obstacle(gate).unwrap();
        simulation.add_influence(Influence::named("fear")).unwrap();
    });
    assert_eq!(hash_after_walking(start(FULL)?), hash_after_walking(twin));
    Ok(())
}

#[test]
fn a_table_gives_heights() -> Result<()> {
    let mut simulation =
        start("[map.air]\ncorners = [[0, 0, 0], [20, 10, 6]]\n[[crowd]]\nagents = 'crowd.csv'")?;
    let mut heights = Vec::new();
    for (steps, height) in [(0, 2.0), (500, 5.0)] {
        (0..steps).for_each(|_| _ = simulation.step().unwrap());
        simulation.read_heights(&mut heights);
        assert!((heights[0] - height).abs() < 0.25);
    }
    Ok(())
}

#[test]
fn faults_name_the_line_and_the_cause() {
    let cases = [
        ("yard.wkt", "yard.svg", 2, "must end in .map"),
        ("file = \"yard.wkt\"", "walkable = '''\nPOLYGON ((0 0, 9 0,\n9 x))'''", 4, "`x`"),
        ("file = \"yard.wkt\"", "file = 'yard.wkt'\ncell_size = 2", 3, "only with a .map or .png"),
        ("yard.wkt", "yard.PNG", 8, "links need a navigation mesh"),
        ("cost = 4", "cost = 0", 5, "from 0.001"),
        ("[9, 0], [0, 9]", "[9, 0], [5, 0]", 3, "not in a line"),
        ("polygon", "poligon", 7, "did you mean `polygon`"),
        ("[7, 5]", "[10, 5]", 8, "not within 1 m"),
        ("toggle_at = [0.5]", "toggle_at = [-1]", 17, "toggle_at is -1"),
        ("astar", "a-star", 23, "did you mean `astar`"),
        ("astar", "any-angle", 20, "needs a mesh without links"),
        ("soft = 9", "sift = 9", 20, "did you mean `soft`"),
        ("fear = 2", "fears = 2", 20, "did you mean `fear`"),
        ("count = 12", "count = 12\nheights = [0, 1]", 20, "need a level or an airspace"),
    ];
    for (old, new, line, cause) in cases {
        let error = start(&FULL.replace(old, new)).unwrap_err();
        assert!(
            error.line() == Some(line) && error.to_string().contains(cause),
            "{error} lacks line {line} or {cause:?}"
        );
    }
}

#[test]
fn a_scene_damaged_at_any_byte_never_panics() {
    let mut refused = 0;
    for (before, after) in (0..FULL.len()).map(|at| FULL.split_at(at)) {
        for damaged in [
            format!("{before}{}", &after[1..]),
            format!("{before}9{after}"),
            format!("{before}-{after}"),
        ] {
            refused += usize::from(start(&damaged).map(hash_after_walking).is_err());
        }
    }
    assert!(refused > 500);
}

#[test]
fn a_refused_call_changes_nothing() -> Result<()> {
    let mut simulation = start(FULL)?;
    let (mut ids, gate) = (Vec::new(), simulation.obstacle_named("gate")?);
    simulation.read_ids(&mut ids);
    simulation.remove_obstacle(gate)?;
    let (before, line) = (simulation.state_hash(), Outline::rectangle([1.0, 1.0], [1.0, 5.0]));
    let refusals = [
        (simulation.set_open(gate, true), "does not exist"),
        (simulation.add_obstacle(Obstacle::new(line)).map(drop), "encloses no ground"),
        (simulation.teleport(ids[0], [10.0, 5.0]), "in a wall"),
        (simulation.teleport(ids[0], Place::xyz([1.0, 1.0, f32::NAN])), "z is NaN"),
        (simulation.set_routing(ids[0], Routing::default().avoid("lava")), "unknown area or flag"),
        (simulation.move_to_batch([(ids[0], [1.0, 1.0]), (ids[1], [f32::NAN, 1.0])]), "item 1"),
        (simulation.replace_map(Map::from_wkt(YARD)?, [0.0; 2], [9.0; 2]), "as many links"),
    ];
    for (outcome, cause) in refusals {
        assert!(
            outcome.as_ref().is_err_and(|error| error.to_string().contains(cause)),
            "{outcome:?} lacks {cause:?}"
        );
    }
    assert_eq!(simulation.state_hash(), before);
    Ok(())
}

#[test]
fn a_slip_in_a_ring_is_refused_but_a_slight_crossing_is_not() {
    let hall = "(0 0, 20 0, 20 5, 5 5, 5 20, 0 20, 0 0)";
    for (rings, cause) in [
        ("(1 2, 9 0, 0 9, 9 9)".into(), "(1, 2), crosses itself"),
        (
            format!("{hall}, (1 1, 2 1, 2 2), (10 10, 15 10, 15 15)"),
            "ring 3 of polygon 1, from (10, 10), is a hole",
        ),
        (format!("{hall}, (19 1, 30 1, 30 4, 19 4)"), "lies mostly outside"),
        (format!("{hall}, (1 1, 4 1, 4 4, 1 4), (2 2, 3 2, 3 3)"), "(2, 2), lies inside a hole"),
        ("(6.4 50.9, 6.401 50.9, 6.401 50.901)".into(), "in degrees"),
    ] {
        let error = Map::from_wkt(&format!("POLYGON ({rings})")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let exit = start("[[exit]]\nname = 'a'\npolygon = [[0, 0], [9, 9], [9, 0], [0, 5]]");
    assert!(exit.unwrap_err().to_string().contains("the outline crosses itself"));
    assert!(Map::from_wkt("POLYGON ((0 0, 9.1 0, 9 -0.1, 9 9, 0 9))").is_ok());
    let parted = Map::from_wkt(&format!("POLYGON ({hall}, (9 -1, 10 -1, 10 6, 9 6))")).unwrap();
    assert!(!parted.connects([2.0, 2.0], [18.0, 2.0], 0.1).unwrap());
}

#[test]
fn a_level_with_z_up_is_refused_until_that_is_said() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.obj");
    fs::write(&file, "v 0 0 0\nv 20 0 0\nv 20 10 0\nv 0 10 0\nv 0 0 3\nf 1 2 3 4\nf 1 2 5")
        .unwrap();
    let scene = |up| {
        let text = format!("[map]\nfile = 'plan.obj'\n{up}");
        Scene::from_toml_at(&text, folder.path().join("scene.toml"))
    };
    assert!(scene("").unwrap_err().to_string().contains("z seems to be up"));
    let simulation = Simulation::new(scene("up = 'Z'")?.settings().threads(1))?;
    assert!(simulation.map().unwrap().is_walkable([18.0, 8.0]));
    assert_eq!(
        Level::load_with_up(&file, 1.0, Up::Y)?.bounds(),
        [[0.0, -3.0, 0.0], [20.0, 0.0, 10.0]]
    );
    let corridor =
        "v 0 0 0\nv 40 0 0\nv 40 0 -3\nv 0 0 -3\nv 0 8 0\nv 0 8 -3\nf 1 2 3 4\nf 1 5 2\nf 4 3 6";
    fs::write(&file, corridor).unwrap();
    assert!(Level::load(&file, 1.0).is_ok());
    Ok(())
}

#[test]
fn tables_of_more_bodies_than_the_map_could_hold_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), format!("x,y\n{}", "5,5\n".repeat(1000))).unwrap();
    let text = format!("[map]\nwalkable = '{YARD}'\n{}", "[[crowd]]\nagents = 'a.csv'\n".repeat(2));
    let scene = Scene::from_toml_at(&text, folder.path().join("scene.toml")).unwrap();
    let error = scene.start(scene.settings()).unwrap_err().to_string();
    assert!(error.contains("cover 393 m², but the whole map has 200 m²"), "{error}");
}
