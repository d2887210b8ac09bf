use throng_systems::nav::any_angle::AnyAngleSearch;
use throng_systems::search::Progress;

use super::*;

const SQUARE_2: &str = "mesh\n2\n4 2\n0 0 3 0 1 -1\n1 0 2 0 -1\n1 1 3 0 1 -1\n0 1 2 1 -1\n\
                        3 0 1 2 1 -1 -1\n3 0 2 3 -1 0 -1\n";
const SQUARE_3: &str = "mesh\n3\n4 2\n0 0\n1 0\n1 1\n0 1\n1 3 1 2 3 2 0 0\n1 3 1 3 4 0 1 0\n";

fn neighbours(text: &str) -> Vec<Vec<u32>> {
    let mesh = parse_mesh(text).unwrap();
    let across = |polygon| mesh.corners(polygon).iter().map(|corner| corner.neighbour).collect();
    (0..mesh.len()).map(across).collect()
}

#[test]
fn both_formats_give_the_same_square() {
    assert_eq!(neighbours(SQUARE_2), [[WALL, WALL, 1], [0, WALL, WALL]]);
    assert_eq!(neighbours(SQUARE_3), neighbours(SQUARE_2));
}

#[test]
fn a_mirrored_mesh_below_a_title_is_joined_alike() {
    let mirrored =
        format!("Mesh of the yard\n{}", SQUARE_3.replace("\n1 0\n1 1\n", "\n-1 0\n-1 1\n"));
    assert_eq!(neighbours(&mirrored), [[1, WALL, WALL], [WALL, WALL, 0]]);
}

#[test]
fn one_way_edges_and_unwalkable_polygons_are_walls() {
    assert_eq!(neighbours(&SQUARE_3.replace("3 2 0 0", "3 -2 0 0")), [[WALL; 3]; 2]);
    assert_eq!(neighbours(&SQUARE_2.replace("-1 0 -1", "-1 -1 -1")), [[WALL; 3]; 2]);
    assert_eq!(neighbours(&SQUARE_3.replace("1 3 1 2 3", "0 3 1 2 3")), [[WALL; 3]]);
}

#[test]
fn polygons_without_area_still_join_their_neighbours() {
    // Two flat triangles lie between one triangle below the x axis and three above it.
    let stacked = "mesh 3 6 6  0 0  1 0  2 0  3 0  1 -1  1 1
        1 3 1 4 3 2 3 6   1 3 1 3 2 4 1 5   1 3 1 5 4 1 0 0
        1 3 1 2 6 0 2 5   1 3 2 3 6 4 2 6   1 3 3 4 6 5 1 0";
    assert_eq!(neighbours(stacked)[0], [WALL, WALL, 3, 2, 1]);
    // The middle triangle has two corners on one spot.
    let needle = "mesh 3 5 3  0 0  1 0  1 1  0 1  1 1
        1 3 1 2 3 2 0 0   1 3 1 3 5 3 1 0   1 3 1 5 4 0 2 0";
    assert_eq!(neighbours(needle), neighbours(SQUARE_3));
}

#[test]
fn faults_name_their_line_and_cause() {
    for (from, to, message) in [
        ("mesh", "type", "line 1: this is no Polyanya mesh"),
        ("mesh\n3", "mesh\n1", "line 2: the format is `1`, but must be 2 or 3"),
        ("4 2\n", "2000000000 2000000000\n", "line 9: vertex 13: the file ends where x should be"),
        ("4 2\n", "-4 2\n", "line 3: the vertex count is `-4`"),
        ("4 2\n", "4 3\n", "line 9: polygon 3: the file ends where the walkable flag should be"),
        ("\n1 1\n", "\n1 one\n", "line 6: vertex 3: y is `one`, but must be a number"),
        ("\n1 1\n", "\n1e9 1\n", "line 6: vertex 3: x is 1000000000.0, but must be from"),
        ("1 3 4 0", "1 3 5 0", "line 9: polygon 2: a vertex is `5`, but must be a whole number"),
        ("3 2 0 0", "3 7 0 0", "line 8: polygon 1: a neighbour is `7`"),
        ("3 2 0 0", "3 2 2 0", "line 8: polygon 1 names a neighbour that does not share"),
        ("1 3 4 0", "1 4 3 0", "line 9: polygon 2 runs clockwise"),
        ("4 0 1 0\n", "4 0 1 0\n\n1", "line 11: the mesh goes on after its 2 polygons"),
        ("\n1 3 1", "\n0 3 1", "the mesh has no walkable polygon"),
    ] {
        let error = parse_mesh(&SQUARE_3.replace(from, to)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn garbled_meshes_are_refused_or_sound() {
    let mut accepted = 0;
    for seed in 0..20_000 {
        let mut random = throng_systems::math::Random::keyed(seed, []);
        let mut words: Vec<&str> =
            [SQUARE_2, SQUARE_3][random.below(2)].split_whitespace().collect();
        for _ in 0..1 + random.below(4) {
            let at = 2 + random.below(words.len() - 2);
            words[at] = ["-1", "0", "1", "2", "3", "4"][random.below(6)];
        }
        let text = words.join(" ");
        let Ok(mesh) = parse_mesh(&text) else { continue };
        accepted += 1;
        for polygon in 0..mesh.len() {
            assert!(mesh.area(polygon) > 0.0, "{text}");
            for (from, to) in edges(mesh.corners(polygon)).filter(|edge| edge.0.neighbour != WALL) {
                let mut beyond = edges(mesh.corners(from.neighbour));
                let back = beyond.find(|(a, b)| (a.point, b.point) == (to.point, from.point));
                assert_eq!(back.map(|edge| edge.0.neighbour), Some(polygon), "{text}");
            }
        }
    }
    assert!((1000..19_000).contains(&accepted), "{accepted}");
}

/// For each row of a scenario: the shortest length found, and the length stated.
fn lengths(mesh_name: &str, scenario_name: &str) -> Vec<(f64, f64)> {
    let folder = std::env::var("THRONG_DATA").unwrap();
    let read = |name| std::fs::read_to_string(format!("{folder}/meshes/{name}")).unwrap();
    let mesh = parse_mesh(&read(mesh_name)).unwrap();
    let holders = |x: f64, y: f64| -> Vec<(u32, DVec2)> {
        let point = DVec2::new(x, y).as_vec2().as_dvec2();
        let holds = |&polygon: &u32| {
            edges(mesh.corners(polygon))
                .all(|(from, to)| (to.point - from.point).perp_dot(point - from.point) >= 0.0)
        };
        (0..mesh.len()).filter(holds).map(|polygon| (polygon, point)).collect()
    };
    let mut search = AnyAngleSearch::default();
    let row = |line: &str| {
        let numbers: Vec<f64> =
            line.split_whitespace().skip(4).map(|word| word.parse().unwrap()).collect();
        let mut found = Vec::new();
        let goals = holders(numbers[2], numbers[3]);
        for start in holders(numbers[0], numbers[1]) {
            for &goal in &goals {
                let mut budget = i64::MAX;
                search.begin(&mesh, start, goal);
                assert_eq!(search.resume(&mesh, |_| true, &mut budget), Progress::Found);
                let legs = search.path().windows(2);
                found.push(legs.map(|leg| leg[0].1.distance(leg[1].1)).sum::<f64>());
            }
        }
        assert!(!found.is_empty(), "{line}: an end is off the mesh");
        // Whichever polygon an end on an edge or a vertex is given to, the length is the same.
        assert!(found.iter().all(|length| (length - found[0]).abs() < 1e-6), "{line}: {found:?}");
        (found[0], numbers[4])
    };
    read(scenario_name).lines().skip(1).map(row).collect()
}

#[test]
#[ignore = "needs the data folder named by THRONG_DATA"]
fn iron_harvest_paths_have_their_published_lengths() {
    let rows = lengths("scene_mp_2p_01.mesh", "scene_mp_2p_01.mesh.scen");
    assert_eq!(rows.len(), 2000);
    for (row, (found, stated)) in rows.iter().enumerate() {
        assert!((found - stated).abs() < 1e-6, "row {row}: {found} for {stated}");
    }
}

#[test]
#[ignore = "needs the data folder named by THRONG_DATA"]
fn both_arena_meshes_give_the_lengths_of_a_visibility_search() {
    for name in ["arena.mesh", "arena-merged.mesh"] {
        let rows = lengths(name, "arena.scen");
        let sum: f64 = rows.iter().map(|row| row.0).sum();
        let figures = [rows[2].0, rows[159].0, sum].map(|length| format!("{length:.6}"));
        assert_eq!(figures, ["3.162278", "60.453057", "4852.609808"], "{name}");
    }
}
