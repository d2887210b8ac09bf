use super::*;

const SQUARE_2: &str = "mesh\n2\n4 2\n0 0 3 0 1 -1\n1 0 2 0 -1\n1 1 3 0 1 -1\n0 1 2 1 -1\n\
                        3 0 1 2 1 -1 -1\n3 0 2 3 -1 0 -1\n";
const SQUARE_3: &str = "mesh\n3\n4 2\n0 0\n1 0\n1 1\n0 1\n1 3 1 2 3 2 0 0\n1 3 1 3 4 0 1 0\n";

fn neighbours(text: &str) -> Vec<Vec<u32>> {
    let mesh = parse_mesh(text).unwrap();
    let across = |polygon| mesh.corners(polygon).iter().map(|corner| corner.across).collect();
    (0..mesh.len()).map(across).collect()
}

#[test]
fn both_formats_give_the_same_square() {
    assert_eq!(neighbours(SQUARE_2), [[WALL, WALL, 1], [0, WALL, WALL]]);
    assert_eq!(neighbours(SQUARE_3), neighbours(SQUARE_2));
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
fn garbled_meshes_never_panic() {
    for seed in 0..20_000 {
        let mut random = throng_systems::math::Random::keyed(seed, []);
        let mut words: Vec<&str> =
            [SQUARE_2, SQUARE_3][random.below(2)].split_whitespace().collect();
        for _ in 0..1 + random.below(4) {
            let at = 2 + random.below(words.len() - 2);
            words[at] = ["-1", "0", "1", "2", "3", "4"][random.below(6)];
        }
        let _ = parse_mesh(&words.join(" "));
    }
}
