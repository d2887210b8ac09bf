//! Whatever is done to a file, its reader neither panics nor takes much memory. `THRONG_SEEDS` tries more.

use std::panic::catch_unwind;
use std::path::Path;
use std::{env, fs};

use fastrand::Rng;
use throng::*;

use crate::{HELD, MOST_HELD, QUIET};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples");
/// Words that readers have to take care with.
const AWKWARD: [&str; 24] = [
    "0",
    "-1",
    "1",
    "2",
    "0.0001",
    "1e-40",
    "1e39",
    "NaN",
    "inf",
    "4294967295",
    "2000000000",
    "18446744073709551616",
    "",
    "é",
    "\u{FEFF}",
    "\"",
    "(",
    ")",
    "{",
    "<",
    "&",
    ",",
    "\n",
    "\\",
];
const MOST_BYTES: isize = 64 << 20;

/// Changes up to three words, lines or bytes.
fn mutated(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(1..=3) {
        let by_line = random.usize(..4) == 0;
        let is_part = |byte: &u8| {
            if by_line {
                *byte != b'\n'
            } else {
                byte.is_ascii_alphanumeric() || b"._-".contains(byte)
            }
        };
        let mut piece = |bytes: &[u8]| {
            let at = random.usize(..=bytes.len());
            let before = bytes[..at].iter().rev().take_while(|byte| is_part(byte)).count();
            at - before..at + bytes[at..].iter().take_while(|byte| is_part(byte)).count()
        };
        let (place, other) = (piece(&bytes), bytes[piece(&bytes)].to_vec());
        match random.usize(..8) {
            0..3 => _ = bytes.splice(place, random.choice(AWKWARD).unwrap().bytes()),
            3..5 => _ = bytes.splice(place, other),
            5 => _ = bytes.splice(place.start..place.start, other.repeat(random.usize(1..300))),
            6 => _ = bytes.splice(place.start..bytes.len().min(place.start + 1), [random.u8(..)]),
            _ if random.usize(..4) == 0 => bytes.truncate(place.end),
            _ => _ = bytes.drain(place),
        }
    }
    bytes
}

fn try_reader(name: &str, sample: impl AsRef<[u8]>, read: fn(&Path) -> Result<()>) {
    let (_turn, folder) = (QUIET.read(), tempfile::tempdir().unwrap());
    let (file, seeds) = (folder.path().join(name), env::var("THRONG_SEEDS"));
    fs::write(&file, &sample).unwrap();
    read(&file).unwrap();
    let mut refused = 0;
    for seed in 0..seeds.map_or(300, |seeds| seeds.parse().unwrap()) {
        let bytes = mutated(sample.as_ref(), &mut Rng::with_seed(seed));
        fs::write(&file, &bytes).unwrap();
        let before = HELD.get();
        MOST_HELD.set(before);
        let (outcome, text) = (catch_unwind(|| read(&file)), String::from_utf8_lossy(&bytes));
        let error = outcome.unwrap_or_else(|_| panic!("{name}, seed {seed}:\n{text}")).err();
        assert!(
            MOST_HELD.get() - before < MOST_BYTES + 64 * bytes.len() as isize,
            "{name}, seed {seed}:\n{text}"
        );
        assert!(
            error.as_ref().is_none_or(|error| error.kind() != ErrorKind::Panicked),
            "{name}, seed {seed}: {error:?}\n{text}"
        );
        refused += usize::from(error.is_some());
    }
    assert!(refused > 20, "{name}");
}

fn example(name: &str) -> Vec<u8> {
    fs::read(Path::new(EXAMPLES).join(name)).unwrap()
}

fn step_a_little(mut simulation: Simulation) -> Result<()> {
    (0..4).try_for_each(|_| simulation.step().map(drop))
}

fn walk_on(file: &Path) -> Result<()> {
    let mut simulation = Simulation::new(Settings::default().threads(1).map(Map::load(file)?))?;
    let crowd = simulation.add_crowd(Crowd::default().radius(0.1))?;
    simulation.scatter(crowd, Scatter::count(3).random_goals())?;
    step_a_little(simulation)
}

fn run_scene(text: &str, beside: &Path) -> Result<()> {
    let scene = Scene::from_toml_at(text, beside.with_file_name("scene.toml"))?;
    step_a_little(scene.start(scene.settings().threads(1))?)
}

#[test]
fn maps() {
    try_reader("a.map", example("market.map"), walk_on);
    let wkt = "GEOMETRYCOLLECTION (POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (3 3, 3 5, 5 4, 3 3)),\n\
               MULTIPOLYGON (((9 2, 14 2, 14 6, 9 6, 9 2)), ((20 0, 24 0, 22 3.5, 20 0))))";
    try_reader("a.wkt", wkt, walk_on);
    let old = "mesh\n2\n4 2\n0 0 3 0 1 -1\n9 0 2 0 -1\n9 9 3 0 1 -1\n0 9 2 1 -1\n3 0 1 2 1 -1 -1\n3 0 2 3 -1 0 -1\n";
    try_reader("a.mesh", old, walk_on);
    try_reader(
        "a.mesh",
        "mesh\n3\n4 2\n0 0\n9 0\n9 9\n0 9\n1 3 1 2 3 2 0 0\n1 3 1 3 4 0 1 0\n",
        walk_on,
    );
    let rows = "version 1\n0 a.map 5 3 0 0 2 0 6\n1\ta b.map\t5\t3\t0\t0\t4\t2\t4.82\n";
    try_reader("a.scen", rows, |file| Scenario::load(file, None).map(drop));
}

#[test]
fn levels() {
    let obj = "v 0 0 0\nv 0 0 3\nv 2 0 3\nv 1.5 0 1\nv 3 0.2 0 # up\nf 1/1 2/2 3/3 4/4 5/5\nf -1 -2 \\\n-3\n";
    try_reader("a.obj", obj, |file| Level::load(file, 1.0).map(drop));
    let gltf = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], "scale": [2, 1, 2]}, {"mesh": 0, "translation": [1, 0, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 4}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 0, 1]},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5121, "count": 3, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteOffset": 0, "byteLength": 39}],
        "buffers": [{"byteLength": 39, "uri": "data:;base64,AAAAAAAAAAAAAAAAAAAAAAAAAAAAAIA/AACAPwAAAAAAAAAAAAEC"}]}"#;
    try_reader("a.gltf", gltf, |file| Level::load(file, 1.0).map(drop));
    try_reader("a.navmesh", include_bytes!("../ramp-v1.navmesh"), walk_on);
}

#[test]
fn tables_and_messages() {
    let table = "Agents\nX (m);y;goal_x;goal_y;radius;speed\n1,5;2;40;12;;\n\"3\";2,5;;;0,4;1,1\n";
    try_reader("a.csv", table, |file| run_scene("[[crowd]]\nagents = 'a.csv'", file));
    let message = Message::new("alarm").with("level", 2.0).with("at", [1.0, 2.0]).with("by", "x");
    try_reader("a.json", message.near([0.0; 2], 5.0).to_json(), |file| {
        Message::from_json(&String::from_utf8_lossy(&fs::read(file).unwrap())).map(drop)
    });
}

#[test]
fn trees() {
    let scene = |file: &Path| {
        let crowd = "count = 3\ntree = 'a.xml'\nstand_ins = true\nsight = {}\nthink_rate = 30";
        run_scene(&format!("[[crowd]]\n{crowd}"), file)
    };
    let tree = r#"<root BTCPP_format="4" main_tree_to_execute="A"><BehaviorTree ID="A"><Sequence>
        <Script code="n := (1 + 2) * -3.5 / 4; m := n > 0 &amp;&amp; !(n == 2) ? 0x1F | 2 : 7; t := 'a'"/>
        <Parallel success_count="1" _skipIf="m &lt;= 1"><SubTree ID="B" to="{n}" _autoremap="true"/>
            <Repeat num_cycles="3"><MoveTo goal="1;2" pace="0.5" _post="m += 1"/></Repeat></Parallel>
        </Sequence></BehaviorTree>
        <BehaviorTree ID="B"><Switch2 variable="{to}" case_1="1" case_2="2"><CanSee/><Sleep msec="50"/><Shout/></Switch2></BehaviorTree></root>"#;
    try_reader("a.xml", tree, scene);
    for name in ["machine", "subsumption", "rules", "htn", "goap", "duel", "command"] {
        let tree = example(&format!("deciders/{name}.xml"));
        try_reader("a.xml", tree, |file| Behaviour::load(file).map(drop));
    }
}

#[test]
fn scenes() {
    for name in ["fair.toml", "harbour.toml", "shop/shop.toml"] {
        try_reader("a.toml", example(name), |file| {
            let text = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
            let folder = if text.contains("shopper.xml") { "shop/a.toml" } else { "a.toml" };
            Scene::from_toml_at(&text, Path::new(EXAMPLES).join(folder)).map(drop)
        });
    }
}

#[cfg(feature = "lua")]
#[test]
fn scripts() {
    try_reader("a.lua", example("lua/club.lua"), |file| Script::load(file).map(drop));
    try_reader("a.graph", example("graphs/club.graph"), |file| Script::load(file).map(drop));
}
