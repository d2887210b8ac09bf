//! Reading levels, baking them, and keeping the result in a file.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use tempfile::TempDir;
use throng::{Bake, BakedLevel, ErrorKind, Level, Result};
use throng_systems::math::Random;

type Triangle = [[f32; 3]; 3];

fn with_file<T>(name: &str, bytes: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read(&folder.path().join(name))
}

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Level> {
    with_file(name, bytes, |path| Level::load(path, 1.0))
}

fn load_baked(bytes: &[u8]) -> Result<BakedLevel> {
    with_file("level.navmesh", bytes, |path| BakedLevel::load(path))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

/// The areas that face up and down, seen from above.
fn facing(level: &Level) -> [f32; 2] {
    let area =
        |[a, b, c]: Triangle| ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0;
    [1.0, -1.0].map(|sign| level.triangles().map(|corners| (sign * area(corners)).max(0.0)).sum())
}

/// A rectangle that rises by `rise` along x.
fn floor([x, y, z]: [f32; 3], [length, width, rise]: [f32; 3]) -> Vec<Triangle> {
    let [a, b] = [[x, y, z], [x + length, y, z + rise]];
    let [c, d] = [[x + length, y + width, z + rise], [x, y + width, z]];
    vec![[a, b, c], [a, c, d]]
}

fn bake(triangles: &[Triangle], settings: &Bake) -> Result<BakedLevel> {
    BakedLevel::bake(&Level::from_triangles(triangles.iter().copied())?, settings)
}

#[test]
fn obj_files_are_read_as_exporters_write_them() {
    let plain = "v 0 1 0\nv 4 1 0\nv 4 1 -2\nv 0 1 -2\nf 1 2 3 4\n";
    let expected = Level::from_triangles(floor([0.0, 0.0, 1.0], [4.0, 2.0, 0.0])).unwrap();
    for text in [
        plain,
        &format!("\u{FEFF}{}", plain.replace('\n', "\r\n")),
        &plain.replace("1 2 3 4", "1/1/1 2//1 3/2 4/1/1 # a floor"),
        &plain.replace("1 2 3 4", "-4 -3 \\\n-2\t-1\nv 9 9 9"),
        &plain.replace("-2\n", "-2e0 0.5 0.5 0.5\nvt 0 0\nvn 0 1 0\nusemtl stone\nl 1 2\n"),
        &format!("{plain}f 1 1 2\nf 1 2 2 1\n"),
        &format!("f 1 2 3 4\n{}", plain.replace("f 1 2 3 4\n", "")),
    ] {
        assert_eq!(load("level.OBJ", text).unwrap(), expected, "{text}");
    }
    let halved = with_file("level.obj", plain, |path| Level::load(path, 0.5)).unwrap();
    assert_eq!(halved.bounds(), [[0.0, 0.0, 0.5], [2.0, 1.0, 0.5]]);
}

#[test]
fn a_concave_face_is_covered_exactly_from_whichever_corner_it_starts() {
    let comb = [0, 0, 3, 0, 5, 0, 5, 3, 4, 3, 4, 1, 3, 1, 3, 3, 2, 3, 2, 1, 1, 1, 1, 3, 0, 3];
    let vertices: String = comb.chunks(2).map(|at| format!("v {} 0 -{}\n", at[0], at[1])).collect();
    for start in 0..13 {
        for (step, areas) in [(1, [11.0, 0.0]), (12, [0.0, 11.0])] {
            let face: String =
                (0..13).map(|at| format!(" {}", (start + at * step) % 13 + 1)).collect();
            assert_eq!(facing(&load("comb.obj", format!("{vertices}f{face}")).unwrap()), areas);
        }
    }
}

#[test]
fn a_faulty_level_is_refused_with_its_line_and_cause() {
    for (fault, cause) in [
        ("f 1 2 4", ":4: a face names vertex 4, but there are 3"),
        ("f 0 1 2", ":4: a face names vertex 0"),
        ("f -4 1 2", ":4: a face names vertex -4"),
        ("f 1 2", ":4: a face needs at least three"),
        ("v 1,5 0 0", ":4: `1,5` is not a number"),
        ("v nan 0 0", ":4: `nan` is not a number"),
        ("v 1 2", ":4: a vertex needs"),
        ("v,1,2,3", ":4: cannot read"),
        ("v 1e9 0 0\nf 1 3 4", ":5: at scale 1.0: a coordinate"),
        ("", "level.obj: the level has no faces"),
    ] {
        assert_refused(load("level.obj", format!("v 0 0 0\nv 1 0 0\nv 0 0 -1\n{fault}")), cause);
    }
    assert_refused(load("level.fbx", ""), ".obj, .glb or .gltf");
    assert_refused(Level::load("level.obj", 0.0), "scale is 0.0");
    assert_refused(Level::from_triangles([[[f32::NAN; 3]; 3]]), "triangle 0");
}

/// The JSON and the buffer of a 4 by 2 m floor. `BUFFER` stands for the buffer's address.
fn gltf_parts(nodes: &str, mode: u8, indices: &[u32], index_size: usize) -> (String, Vec<u8>) {
    let corners = [0.0_f32, 0.0, 0.0, 4.0, 0.0, 0.0, 4.0, 0.0, -2.0, 0.0, 0.0, -2.0];
    let mut buffer: Vec<u8> = corners.iter().flat_map(|part| part.to_le_bytes()).collect();
    buffer
        .extend(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(index_size)));
    let (length, count, kind) = (buffer.len(), indices.len(), 5121 + index_size / 2 * 2);
    let json = format!(
        r#"{{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":[{nodes}],
        "meshes":[{{"primitives":[{{"attributes":{{"POSITION":0}},"indices":1,"mode":{mode}}}]}}],
        "accessors":[{{"bufferView":0,"componentType":5126,"count":4,"type":"VEC3"}},
        {{"bufferView":0,"byteOffset":48,"componentType":{kind},"count":{count},"type":"SCALAR"}}],
        "bufferViews":[{{"buffer":0,"byteLength":{length}}}],
        "buffers":[{{"uri":"BUFFER","byteLength":{length}}}]}}"#
    );
    (json, buffer)
}

fn placed(nodes: &str) -> (String, Vec<u8>) {
    gltf_parts(nodes, 4, &[0, 1, 2, 0, 2, 3], 2)
}

fn embedded((json, buffer): (String, Vec<u8>)) -> String {
    json.replace(
        "BUFFER",
        &format!("data:application/gltf-buffer;base64,{}", BASE64.encode(buffer)),
    )
}

fn binary((json, buffer): (String, Vec<u8>)) -> Vec<u8> {
    let chunk =
        |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let json = json.replace(r#""uri":"BUFFER","#, "");
    let chunks = [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", &buffer)].concat();
    [b"glTF\x02\0\0\0", &(chunks.len() as u32 + 12).to_le_bytes()[..], &chunks].concat()
}

const ONE_NODE: &str = r#"{"mesh":0}"#;

#[test]
fn gltf_files_give_one_floor_in_every_packing() {
    for (mode, indices) in [(4, &[0, 1, 2, 0, 2, 3][..]), (5, &[0, 1, 3, 2]), (6, &[0, 1, 2, 3])] {
        for index_size in [1, 2, 4] {
            let parts = gltf_parts(ONE_NODE, mode, indices, index_size);
            let beside = with_file("a.gltf", parts.0.replace("BUFFER", "a%20b.bin"), |path| {
                assert_refused(Level::load(path, 1.0), "`a b.bin` is missing");
                fs::write(path.with_file_name("a b.bin"), &parts.1).unwrap();
                Level::load(path, 1.0)
            });
            let whole = [load("a.gltf", embedded(parts.clone())), load("a.glb", binary(parts))];
            for level in whole.into_iter().chain([beside]).map(Result::unwrap) {
                assert_eq!(facing(&level), [8.0, 0.0]);
                assert_eq!(level.bounds(), [[0.0; 3], [4.0, 2.0, 0.0]]);
            }
        }
    }
}

#[test]
fn gltf_nodes_place_their_meshes_and_a_mirrored_floor_still_faces_up() {
    for (nodes, area, bounds) in [
        (r#"{"mesh":0,"scale":[-2,1,1]}"#, 16.0, [[-8.0, 0.0, 0.0], [0.0, 2.0, 0.0]]),
        (r#"{"mesh":0},{"mesh":0,"translation":[9,9,9]}"#, 8.0, [[0.0; 3], [4.0, 2.0, 0.0]]),
        (
            r#"{"children":[1],"rotation":[0,0.707,0,0.707]},{"mesh":0,"translation":[1,3,0]}"#,
            8.0,
            [[-2.0, 1.0, 3.0], [0.0, 5.0, 3.0]],
        ),
        (
            r#"{"mesh":0,"children":[1]},{"mesh":0,"matrix":[1,0,0,0,0,1,0,0,0,0,-1,0,0,3,0,1]}"#,
            16.0,
            [[0.0, -2.0, 0.0], [4.0, 2.0, 3.0]],
        ),
    ] {
        let level = load("a.glb", binary(placed(nodes))).unwrap();
        assert_eq!(facing(&level), [area, 0.0], "{nodes}");
        assert_eq!(level.bounds().map(|corner| corner.map(|at| (at * 1e4).round() / 1e4)), bounds);
    }
}

#[test]
fn empty_scenes_animations_and_counts_with_a_point_do_not_disturb_a_gltf_level() {
    let plain = embedded(placed(ONE_NODE));
    let animated = r#""animations":[{"samplers":[],"channels":[{"sampler":0,
        "target":{"path":"pointer","extensions":{"KHR_animation_pointer":{}}}}]}],"asset""#;
    for json in [
        plain.replace(r#""scenes":["#, r#""scene":1,"scenes":[{"name":"Empty"},"#),
        plain.replace(r#""asset""#, animated),
        plain.replace(r#""count":4"#, r#""count":4.0"#).replace("[0]", "[0e0]"),
    ] {
        assert_eq!(facing(&load("a.gltf", json).unwrap()), [8.0, 0.0]);
    }
}

#[test]
fn gltf_files_that_lie_or_are_cut_short_are_refused() {
    let json = embedded(placed(ONE_NODE));
    for (true_part, lie, cause) in [
        (r#""count":4"#, r#""count":18446744073709551615"#, "past the end"),
        (r#""count":4"#, r#""count":3"#, "vertex 3 is named"),
        (r#""count":4"#, r#""count":4.5"#, "`4.5`, expected u64 at line 3"),
        (r#""POSITION":0"#, r#""POSITION":7"#, "accessor 7 is named"),
        (r#""POSITION":0"#, r#""POSITION":1"#, "does not suit"),
        (r#""buffer":0,"#, r#""buffer":0,"byteOffset":8,"#, "shorter than"),
        (ONE_NODE, r#"{"children":[0]}"#, "more than once"),
        ("data:", "file:", "relative"),
        (r#""asset""#, r#""extensionsRequired":["KHR_draco_mesh_compression"],"asset""#, "Draco"),
        #[cfg(not(feature = "meshopt"))]
        (r#""asset""#, r#""extensionsRequired":["EXT_meshopt_compression"],"asset""#, "meshopt"),
    ] {
        assert_refused(load("a.gltf", json.replace(true_part, lie)), cause);
    }
    let whole = binary(placed(ONE_NODE));
    for at in 0..whole.len() {
        assert!(load("a.glb", &whole[..at]).is_err());
        for byte in [0, b'9', 0xff] {
            // Some changes leave a valid file; none may panic.
            let _ = load("a.glb", [&whole[..at], &[byte], &whole[at + 1..]].concat());
        }
    }
}

#[test]
fn slope_climb_and_headroom_decide_what_is_walkable() {
    let ground = floor([0.0; 3], [10.0, 10.0, 0.0]);
    let area = |extra: Vec<Triangle>| {
        bake(&[ground.clone(), extra].concat(), &Bake::default()).unwrap().area()
    };
    // The rim of a floor counts as a ledge, which takes a cell besides the radius.
    let (alone, twice_as_long) = (9.25 * 9.25, 19.25 * 9.25);
    assert_eq!(area(Vec::new()), alone);
    assert_eq!(area(floor([10.0, 0.0, 0.0], [10.0, 10.0, 10.0])), twice_as_long);
    assert!(area(floor([10.0, 0.0, 0.0], [10.0, 10.0, 10.5])) < alone + 2.0);
    assert_eq!(area(floor([10.0, 0.0, 0.5], [10.0, 10.0, 0.0])), twice_as_long);
    assert!(area(floor([10.0, 0.0, 0.55], [10.0, 10.0, 0.0])) < 2.0 * alone + 2.0);
    assert_eq!(area(floor([0.0, 0.0, 1.85], [10.0, 10.0, 0.0])), 2.0 * alone);
    assert_eq!(area(floor([0.0, 0.0, 1.75], [10.0, 10.0, 0.0])), alone);
}

#[test]
fn the_relief_follows_hills_as_closely_far_from_the_origin() {
    let height = |x: f32, y: f32| (x / 2.0).sin() * (y / 3.0).cos();
    let baked = [0.0, 5120.0, -160_000.0].map(|far: f32| {
        let point = |x: i32, y: i32| {
            let [x, y] = [x, y].map(|steps| steps as f32 / 2.0);
            [far + x, far + y, height(x, y)]
        };
        let squares = (0..40).flat_map(|x| (0..40).map(move |y| (x, y)));
        let hills = squares.flat_map(|(x, y)| {
            let [a, b, c, d] = [point(x, y), point(x + 1, y), point(x + 1, y + 1), point(x, y + 1)];
            [[a, b, c], [a, c, d]]
        });
        let baked = bake(&hills.collect::<Vec<_>>(), &Bake::default()).unwrap();
        for (_, [a, b, c]) in baked.relief() {
            let [x, y, z] =
                [0, 1, 2].map(|axis| a[axis] + (b[axis] - a[axis] + c[axis] - a[axis]) / 3.0);
            assert!((z - height(x - far, y - far)).abs() < 0.2, "{z} at {x}, {y}");
        }
        (baked.polygon_count(), baked.area())
    });
    assert_eq!(baked, [baked[0]; 3]);
}

fn random_platform(random: &mut Random) -> Vec<Triangle> {
    let [x, y, z] = [14.0, 14.0, 2.0].map(|most| random.between(-most, most));
    floor([x, y, z], [6.0, 6.0, 2.0].map(|most| random.between(0.1, most)))
}

#[test]
fn a_rebake_equals_a_new_bake_on_any_threads_and_in_any_order() {
    let mut random = Random::keyed(1, [0]);
    let settings = Bake::default().tile_size(32).threads(1);
    let mut pieces = vec![floor([-8.0, -8.0, 0.0], [16.0, 16.0, 0.0])];
    let mut baked = bake(&pieces.concat(), &settings).unwrap();
    for edit in 0..40 {
        let changed = if edit % 3 == 2 {
            pieces.swap_remove(1 + random.below(pieces.len() - 1))
        } else {
            pieces.push(random_platform(&mut random));
            pieces[pieces.len() - 1].clone()
        };
        let level = Level::from_triangles(pieces.concat()).unwrap();
        let [[left, bottom, _], _, [right, top, _]] = changed[0];
        assert!(baked.rebake(&level, [right, bottom], [left, top]).unwrap() <= 9);
        let backward: Vec<Triangle> =
            level.triangles().collect::<Vec<_>>().into_iter().rev().collect();
        let anew = bake(&backward, &settings.clone().threads(1 + edit % 4)).unwrap();
        assert!(baked.to_bytes() == anew.to_bytes(), "edit {edit}");
    }
    let (level, before) = (Level::from_triangles(pieces.concat()).unwrap(), baked.to_bytes());
    assert_eq!(baked.rebake(&level, [900.0, 900.0], [1e5, 1e5]), Ok(0));
    assert_refused(baked.rebake(&level, [f32::NAN, 0.0], [0.0; 2]), "the box");
    assert!(baked.to_bytes() == before);
}

#[test]
fn what_cannot_be_baked_is_refused_with_a_remedy() {
    let (ground, usual) = (floor([0.0; 3], [10.0, 10.0, 0.0]), Bake::default);
    for (settings, cause) in [
        (usual().radius(-1.0), "radius is -1.0"),
        (usual().radius(20.0).cell_size(0.1), "radius is 200 cells"),
        (usual().radius(6.0), "nothing in the level is walkable"),
        (usual().height(20.0), "change it or cell_height"),
        (usual().climb(2.0), "less than height"),
        (usual().slope(f32::NAN), "slope is NaN"),
        (usual().cell_size(0.0), "cell_size is 0.0"),
        (usual().tile_size(65_600), "tile_size is 65600"),
        (usual().threads(0), "threads is 0"),
    ] {
        assert_refused(bake(&ground, &settings), cause);
    }
    assert_refused(bake(&floor([0.0; 3], [9e3, 9e3, 0.0]), &usual()), "give a scale");
    assert_refused(bake(&floor([0.0; 3], [9.0, 9.0, 9e3]), &usual()), "raise cell_height");
    let tower = |floors: u16| {
        let storey = |storey: u16| floor([0.0, 0.0, f32::from(storey) * 3.0], [2.0, 2.0, 0.0]);
        bake(&(0..floors).flat_map(storey).collect::<Vec<_>>(), &usual())
    };
    assert_eq!(tower(62).unwrap().area(), 62.0 * 1.25 * 1.25);
    assert_refused(tower(63), "more than 62 floors");
}

/// Written by the first release of the format. Every later release must read it.
const VERSION_1: &[u8] = include_bytes!("ramp-v1.navmesh");

#[test]
fn a_saved_mesh_comes_back_whole_and_can_be_baked_again() {
    let level = Level::from_triangles(floor([0.0; 3], [4.0, 2.0, 1.0])).unwrap();
    let baked = BakedLevel::bake(&level, &Bake::default().tile_size(16)).unwrap();
    let mut loaded = load_baked(&baked.to_bytes()).unwrap();
    assert!(loaded.relief().eq(baked.relief()));
    loaded.rebake(&level, [0.0; 2], [0.1; 2]).unwrap();
    assert_eq!(loaded.to_bytes(), baked.to_bytes());

    let old = load_baked(VERSION_1).unwrap();
    assert_eq!((old.polygon_count(), old.area()), (2, 3.25 * 1.25));
    assert_eq!(baked.save("no/such/folder.navmesh").unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_damaged_or_newer_mesh_file_is_refused() {
    let changed = |at: usize, bytes: &[u8]| {
        [&VERSION_1[..at], bytes, &VERSION_1[at + bytes.len()..]].concat()
    };
    let resealed = |mut file: Vec<u8>| {
        file.truncate(file.len() - 8);
        file.extend(xxhash_rust::xxh3::xxh3_64(&file).to_le_bytes());
        file
    };
    for (at, byte) in VERSION_1.iter().enumerate() {
        assert!(load_baked(&VERSION_1[..at]).is_err());
        assert!(load_baked(&changed(at, &[byte ^ 4])).is_err());
        for byte in [0, 1, 0x7f, 0x80, 0xff] {
            // With the checksum put right some changes are valid; none may panic.
            let _ = load_baked(&resealed(changed(at, &[byte])));
        }
    }
    assert_refused(load_baked(&VERSION_1[..99]), "damaged or cut short");
    assert_refused(load_baked(b"v 0 0 0"), "not a .navmesh file");
    assert_refused(load_baked(&changed(8, &[3])), "format version 3");
    assert_refused(load_baked(&resealed(changed(40, &[0xff; 4]))), "ends early");
}

#[test]
fn a_level_is_turned_over_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let level = |text: String| {
        std::fs::write(folder.path().join("floor.obj"), text).unwrap();
        Level::load(folder.path().join("floor.obj"), 1.0).unwrap()
    };
    let area = |level: Level| BakedLevel::bake(&level, &Bake::default()).map(|baked| baked.area());
    let floor = "v 0 0 0\nv 0 0 4\nv 4 0 4\nv 4 0 0\n";
    let (up, down) = (level(format!("{floor}f 1 2 3 4")), level(format!("{floor}f 4 3 2 1")));
    assert_refused(area(down.clone()), "flip");
    assert_eq!(area(down.flipped()).unwrap(), area(up).unwrap());
}

#[test]
fn gltf_nodes_and_materials_mean_what_the_standard_says() {
    let read = |nodes: &str, edit: (&str, &str)| {
        load("a.gltf", embedded(placed(nodes)).replace(edit.0, edit.1))
    };
    let (plain, same) = (read(ONE_NODE, ("", "")).unwrap(), ("", ""));
    assert_eq!(read(r#"{"mesh":0,"extras":"a note"}"#, same).unwrap(), plain);

    // In single precision the offsets would not cancel.
    let far = r#"{"translation":[50000000.25,0,0],"children":[1]},{"mesh":0,"translation":[-50000000,0,0]}"#;
    assert_eq!(read(far, same).unwrap().bounds()[0][0], 0.25);

    let skin = (r#""meshes""#, r#""skins":[{"joints":[1]}],"meshes""#);
    assert_eq!(read(r#"{"mesh":0,"skin":0,"translation":[0,7,0]},{}"#, skin).unwrap(), plain);

    let hidden = r#"{"mesh":0,"children":[1]},{"mesh":0,"translation":[9,0,0],"extensions":{"KHR_node_visibility":{"visible":false}}}"#;
    let requires = |name: &str| format!(r#""extensionsRequired":["{name}"],"asset""#);
    assert_eq!(read(hidden, (r#""asset""#, &requires("KHR_node_visibility"))).unwrap(), plain);
    assert_refused(read(ONE_NODE, (r#""asset""#, &requires("ACME_portals"))), "ACME_portals");

    let upside_down = r#"{"mesh":0,"rotation":[1,0,0,0]}"#;
    assert_eq!(facing(&read(upside_down, same).unwrap()), [0.0, 8.0]);
    let both =
        (r#""mode":4}]}]"#, r#""mode":4,"material":0}]}],"materials":[{"doubleSided":true}]"#);
    assert_eq!(facing(&read(upside_down, both).unwrap())[0], 8.0);
}
