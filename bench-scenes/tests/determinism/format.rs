//! A save's durable part holds all that a host can read, and its resume part makes a run go on bit for bit.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use throng::*;
use throng_scenes::BUILT_IN;

use crate::cbor::{Value, field, pack, unpack};
use crate::old_files::{Host, every_save};
use crate::read_back::{ReadBack, assert_same_lines};
use crate::saves::{blank, hash_after, start};

fn bytes_of(simulation: &Simulation) -> Vec<u8> {
    simulation.snapshot().unwrap().to_bytes().unwrap()
}

/// Changes the CBOR value that a resume part's bytes hold.
fn edit_inside(resume: &mut Value, edit: impl FnOnce(&mut Value)) {
    let Value::Bytes(bytes) = field(resume, "bytes") else { panic!("it has no bytes") };
    let mut content = Value::read(&mut &bytes[..]);
    edit(&mut content);
    *bytes = content.to_bytes();
}

/// The ways in which another release can find a resume part to be of no use.
const SPOILERS: [fn(&mut Value); 6] = [
    |resume| *resume = Value::null(),
    |resume| *field(resume, "layout") = Value::Integer(1_000_000),
    |resume| *field(resume, "bytes") = Value::Bytes(b"not CBOR".to_vec()),
    // As if a column had been added or renamed since.
    |resume| {
        edit_inside(resume, |content| {
            let Value::Array(crowds) = field(content, "crowds") else { panic!("no crowds") };
            let Value::Map(columns) = field(&mut crowds[0], "columns") else { panic!("no map") };
            columns[0].0 = Value::Text("renamed".to_owned());
        })
    },
    // As if an optional field had been renamed, which serde by itself would take for `None`.
    |resume| {
        edit_inside(resume, |content| {
            let Value::Map(fields) = content else { panic!("no map") };
            fields.push((Value::Text("renamed".to_owned()), Value::Integer(1)));
        })
    },
    // It decodes, and all but the last of it fits.
    |resume| {
        edit_inside(resume, |content| *field(content, "message_types") = Value::Array(Vec::new()))
    },
];

/// The built-in scenes, and the old saves after some steps, which give them paths and jams again.
fn scenes() -> impl Iterator<Item = (&'static str, Simulation)> {
    let built_in = BUILT_IN.iter().map(|scene| (scene.name, start(scene.name, 200)));
    let couriers = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples/animation/couriers.toml");
    let couriers = throng::Scene::load(couriers).unwrap();
    let built_in = built_in.chain([("couriers", couriers.start(couriers.settings()).unwrap())]);
    built_in.chain(every_save().map(|(name, host)| (name, host.simulation))).map(
        |(name, mut simulation)| {
            hash_after(&mut simulation, 23);
            (name, simulation)
        },
    )
}

/// Loads into a host that has the old saves' leaf and components only if the save needs them, since they are hashed.
fn load(name: &str, bytes: &[u8]) -> Simulation {
    let mut simulation =
        if name.starts_with("v1-") { Host::new(Settings::default()).simulation } else { blank() };
    simulation.load_bytes(bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
    simulation
}

fn assert_resumes(name: &str, simulation: &mut Simulation) {
    let mut resumed = load(name, &bytes_of(simulation));
    assert_eq!(resumed.state_hash(), simulation.state_hash(), "{name}");
    assert_eq!(hash_after(&mut resumed, 30), hash_after(simulation, 30), "{name}, later");
}

#[test]
fn every_feature_resumes_bit_for_bit() {
    for (name, mut simulation) in scenes() {
        (0..2).for_each(|_| assert_resumes(name, &mut simulation));
    }
}

/// No old save has areas that are still to be painted, or obstacles that came with a map.
#[test]
fn painted_and_reused_maps_resume_bit_for_bit() {
    let [a, b, c, d] = [[0.0, 0.0, 0.0], [30.0, 0.0, 0.0], [30.0, 30.0, 3.0], [0.0, 30.0, 3.0]];
    let slope = Level::from_triangles([[a, b, c], [a, c, d]]).unwrap();
    let is_open = |column: usize, row: usize| column % 8 != 4 || row % 8 > 2;
    let wkt = "POLYGON ((0 0, 30 0, 30 30, 0 30, 0 0), (9 9, 9 14, 15 13, 14 9, 9 9))";
    let cost = |column, row| is_open(column, row).then_some(1.0);
    let maps = [
        ("squares", Map::from_grid(30, 30, 1.0, is_open)),
        ("hexagons", Map::from_cells(30, 34, Cells::hexagons(1.0), cost)),
        ("mesh", Map::from_wkt(wkt)),
        ("level", Map::from_baked(&BakedLevel::bake(&slope, &Bake::default()).unwrap())),
    ];
    for (name, map) in maps {
        let patches = [
            ("mud", [[3.3, 2.1], [22.7, 6.2], [11.0, 24.4]]),
            ("ice", [[1.0, 20.0], [27.0, 3.0], [25.0, 17.0]]),
        ];
        let map = patches.into_iter().fold(map.unwrap(), |map, (area, corners)| {
            map.with_area(Area::named(area).cost(area.len() as f32), Outline::polygon(corners))
                .unwrap()
        });
        let wall = |x: f32| Obstacle::new(Outline::rectangle([x, 17.0], [x + 0.7, 26.0]));
        let mut first = Simulation::new(Settings::default().threads(1).map(map)).unwrap();
        first.add_obstacle(wall(17.0)).unwrap();
        let mut map = first.map().unwrap().clone();
        if name == "mesh" {
            map = map.with_waypoints(Waypoints::from_corners(0.25)).unwrap();
        }
        let mut simulation =
            Simulation::new(Settings::default().threads(1).map(map).path_budget(3000)).unwrap();
        let doors = [2.0, 6.0, 23.0].map(|x| simulation.add_obstacle(wall(x)).unwrap());
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation.scatter(crowd, Scatter::count(80).random_goals()).unwrap();
        for is_open in [true, false, true] {
            assert_resumes(name, &mut simulation);
            simulation.set_open(doors[0], is_open).unwrap();
        }
        assert_resumes(name, &mut simulation);
    }
}

#[test]
fn without_its_resume_part_a_save_reads_back_the_same_and_runs_on() {
    let mut changed_by_it = 0;
    for (name, mut original) in scenes() {
        let (content, expected) =
            (unpack(&bytes_of(&original)), ReadBack::of(&original).to_string());
        let [dropped, others @ ..] = SPOILERS.map(|spoil| {
            let mut content = content.clone();
            spoil(field(&mut content, "resume"));
            load(name, &pack(&content))
        });
        assert_same_lines(&ReadBack::of(&dropped).to_string(), &expected, name);
        // What cannot be read back is the same too. Only the requests for paths have grown.
        let [before, after] = [content, unpack(&bytes_of(&dropped))].map(|mut content| {
            let world = field(&mut content, "world");
            *field(field(world, "population"), "path_requests") = Value::null();
            world.clone()
        });
        assert!(before == after, "{name} is saved otherwise");
        for other in others {
            assert_eq!(other.state_hash(), dropped.state_hash(), "{name} has kept some of it");
        }
        changed_by_it += usize::from(dropped.state_hash() != original.state_hash());

        // A jam takes some seconds to sort itself out afresh.
        let [walked, walked_without] = [&mut original, &mut { dropped }].map(metres_walked);
        assert!(
            (walked_without - walked).abs() <= walked / 3.0 + 1.0,
            "{name}: {walked_without} of {walked} m"
        );
    }
    assert!(changed_by_it > 30, "only {changed_by_it} scenes had a use for it");
}

/// The sum of how far each agent that stays gets from its place in 60 steps.
fn metres_walked(simulation: &mut Simulation) -> f32 {
    let mut ids = Vec::new();
    simulation.read_ids(&mut ids);
    let starts: Vec<_> = ids.iter().map(|&id| simulation.agent(id).unwrap().position).collect();
    hash_after(simulation, 60);
    let distance = |(&id, [x, y]): (&AgentId, [f32; 2])| {
        let end = simulation.agent(id).ok()?.position;
        Some((end[0] - x).hypot(end[1] - y))
    };
    ids.iter().zip(starts).filter_map(distance).sum()
}

/// Collects, for each path of keys, the indices that lead to the first value there that is not empty.
fn list_values(
    value: &Value,
    name: &str,
    at: &mut Vec<usize>,
    found: &mut BTreeMap<String, Vec<usize>>,
) {
    let children: Vec<(String, &Value)> = match value {
        Value::Map(entries) => {
            entries.iter().map(|(key, child)| (format!("{name}.{key:?}"), child)).collect()
        }
        // A short list may be a tuple, whose items differ in meaning.
        Value::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| (format!("{name}[{}]", index.min(1)), item))
            .collect(),
        _ => Vec::new(),
    };
    if !wrong_values(value).is_empty() {
        found.entry(name.to_owned()).or_insert_with(|| at.clone());
    }
    for (index, (name, child)) in children.into_iter().enumerate() {
        at.push(index);
        list_values(child, &name, at, found);
        at.pop();
    }
}

fn wrong_values(value: &Value) -> Vec<Value> {
    match value {
        Value::Integer(number) => {
            [0, number.wrapping_add(1), u32::MAX.into()].map(Value::Integer).into()
        }
        Value::Text(_) => vec![Value::Text("other".to_owned())],
        Value::Array(items) if !items.is_empty() => {
            [items[1..].to_vec(), [items, &items[..1]].concat()].map(Value::Array).into()
        }
        Value::Bytes(bytes) if !bytes.is_empty() => {
            [Vec::new(), vec![0; bytes.len()], vec![0xFF; bytes.len()]].map(Value::Bytes).into()
        }
        _ => Vec::new(),
    }
}

/// Each count, index, name, list and column in turn, as a faulty writer might get it wrong.
#[test]
fn a_wrong_durable_part_is_refused_or_runs_but_never_panics() {
    let (mut tried, mut refused, mut run, mut panics) = (BTreeSet::new(), 0, 0, Vec::new());
    let mut saves: Vec<_> =
        every_save().map(|(name, host)| (name, bytes_of(&host.simulation))).collect();
    saves.sort_by_key(|(_, bytes)| bytes.len());
    for (name, bytes) in saves {
        let (mut content, mut found) = (unpack(&bytes), BTreeMap::new());
        *field(&mut content, "resume") = Value::null();
        list_values(&content, "", &mut Vec::new(), &mut found);
        found.retain(|keys, _| tried.insert(keys.clone()));
        for (keys, at) in found {
            for wrong in wrong_values(follow(&mut content, &at)) {
                let right = std::mem::replace(follow(&mut content, &at), wrong);
                let (file, mut simulation) =
                    (pack(&content), Host::new(Settings::default()).simulation);
                *follow(&mut content, &at) = right;
                let before = simulation.state_hash();
                let outcome =
                    catch_unwind(AssertUnwindSafe(|| match simulation.load_bytes(&file) {
                        Ok(()) => {
                            hash_after(&mut simulation, 7);
                            run += 1;
                        }
                        Err(_) => {
                            assert_eq!(simulation.state_hash(), before);
                            refused += 1;
                        }
                    }));
                panics.extend(outcome.err().map(|_| format!("{name}: {keys}")));
            }
        }
    }
    assert!(panics.is_empty(), "{panics:#?}");
    assert!(refused > 300 && run > 300, "{refused} were refused, and {run} ran");
}

fn follow<'a>(value: &'a mut Value, at: &[usize]) -> &'a mut Value {
    at.iter().fold(value, |value, &index| match value {
        Value::Map(entries) => &mut entries[index].1,
        Value::Array(items) => &mut items[index],
        _ => panic!("a value has no children"),
    })
}
