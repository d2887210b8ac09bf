//! Files are read as people save them, and a bad one is refused with its name, line and cause.

use std::fs;

use throng::*;

const MAP: &str = "type octile\nheight 3\nwidth 6\nmap\n..@...\n..T.S.\n......\n";
const CSV: &str = "x,y,goal_x,goal_y,radius\n0.5,0.5,5.5,0.5,0.3\n1.25,2,4,1.5,\n";
const SCENE: &str =
    "dt = 0.1\n[map]\nfile = \"yard.map\"\n[[crowd]]\nagents = \"crowd.csv\"\nspeed = 2\n";

/// Starts the scene with one of its files replaced.
fn start(name: &str, content: impl AsRef<[u8]>) -> Result<Simulation> {
    let folder = tempfile::Builder::new().prefix("café scenes").tempdir().unwrap();
    for (name, content) in [
        ("yard.map", MAP.as_bytes()),
        ("crowd.csv", CSV.as_bytes()),
        ("scene.toml", SCENE.as_bytes()),
        (name, content.as_ref()),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let scene = Scene::load(folder.path().join("scene.toml"))?;
    scene.start(scene.settings().threads(1))
}

fn hash_after_walking(mut simulation: Simulation) -> u64 {
    (0..30).for_each(|_| _ = simulation.step().unwrap());
    simulation.state_hash()
}

fn by_api() -> u64 {
    let map = Map::from_grid(6, 3, 1.0, |column, row| column != 2 || row == 2).unwrap();
    let mut simulation = Simulation::new(Settings::default().dt(0.1).map(map)).unwrap();
    let crowd = simulation.add_crowd(Crowd::default().speed(2.0)).unwrap();
    let agents = [
        Agent::at([0.5, 0.5]).goal([5.5, 0.5]).radius(0.3),
        Agent::at([1.25, 2.0]).goal([4.0, 1.5]),
    ];
    simulation.spawn_batch(crowd, agents).unwrap();
    hash_after_walking(simulation)
}

#[test]
fn every_file_may_have_any_ordinary_encoding() {
    for (name, text) in [("yard.map", MAP), ("crowd.csv", CSV), ("scene.toml", SCENE)] {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| {
            format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
        };
        let variants: [Vec<u8>; 7] = [
            text.into(),
            format!("\u{FEFF}{text}").into(),
            text.replace('\n', "\r\n").trim_end().into(),
            text.replace('\n', "\r").into(),
            format!("\n{}", text.replace('\n', "  \n\n")).into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(
                start(name, variant).map(hash_after_walking),
                Ok(by_api()),
                "{name}, variant {index}"
            );
        }
    }
}

/// The text of a scene whose second line is a comment with these bytes.
fn decoded(comment: &[u8]) -> Result<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [b"dt = 0.1\r\n# ", comment].concat()).unwrap();
    Ok(Scene::load(&file)?.text().replace("dt = 0.1\n# ", ""))
}

#[test]
fn a_code_page_gives_the_letters_that_were_typed() {
    let western = ["Café", "Anaïs", "Forlì £5", "µm µm", "Þór ½", "São João", "5° m²", "Größe ÄÖÜ"];
    for text in western.into_iter().chain([&*western.join(" ")]) {
        // These letters have the same numbers in Windows-1252 as in Unicode.
        let bytes: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
        assert_eq!(decoded(&bytes).as_deref(), Ok(text));
    }
    let cases: [(&[u8], _); 6] = [
        (b"\x84Gro\xDF\x93", "„Groß“"),
        (b"CAF\xC9\x92S Jos\xE9", "CAFÉ’S José"),
        (b"\x805 \x96 c\x9Cur", "€5 – cœur"),
        // The bytes of `ß“` are also a letter of UTF-8.
        (b"T\xFCr f\xFCr G\xE4ste, \x84zu Fu\xDF\x93", "Tür für Gäste, „zu Fuß“"),
        (b"\xC8\xE2\xE0\xED \xE8 \xCC\xE0\xF0\xE8\xFF", "Иван и Мария"),
        (&b"\x82\xB3\x82\xAD\x82\xE7 ".repeat(3), &"さくら ".repeat(3)),
    ];
    for (bytes, text) in cases {
        assert_eq!(decoded(bytes).as_deref(), Ok(text));
    }
}

#[test]
fn a_bad_byte_in_utf8_is_refused_with_its_line() {
    for (comment, line) in [
        (&b"Caf\xC3\xA9\n# Jos\xE9"[..], 3),
        (b"Gr\xF6\xDFe\r# Caf\xC3\xA9", 2),
        (b"\xE5\x90\x88\n\n# \xE8\xA8", 4),
    ] {
        let error = decoded(comment).unwrap_err();
        assert!(error.to_string().contains("the file is UTF-8, but a character"), "{error}");
        assert_eq!(error.line(), Some(line));
    }
    let marked = start("crowd.csv", b"\xEF\xBB\xBFname,x,y\n\xC4\xD6\xDC\xE4\xF6,1,1").unwrap_err();
    assert_eq!(marked.line(), Some(2));
    assert_eq!(decoded("\u{FFFD}".as_bytes()).as_deref(), Ok("\u{FFFD}"));
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_by_name() {
    let bytes: Vec<u8> = CSV.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let error = start("crowd.csv", bytes).unwrap_err().to_string();
    assert!(error.contains("UTF-16 without a byte order mark"), "{error}");
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    let variants: [&[u8]; 8] = [
        b"type,x,y,goal_x,goal_y,radius\nchild,0.5,0.5,5.5,0.5,0.3\nAverage adult,1.25,2,4,1.5,nan\n",
        b"id;x;y;goal_x;goal_y;radius;ori_x;ori_y;x_m\n#1;0.5;0.5;5.5;0.5;0.3\n# 7;1;1\n#2;1.25;2;4;1.5;NA\n",
        b"# columns: id, x, y\nx_m,y_m,goal_x,goal_y,radius (metres),relay,vx,vy\n0.5,0.5,5.5,0.5,0.3\n1.250,2,4,1.5\n",
        b"note,x,y,goal_x,goal_y,radius\n\"two\nlines\",0.5,0.5,5.5,0.5,0.3\n\"\"\"Al\"\" Lee\",1.25,2,4,1.5\n",
        b"Caf\xE9 crowd, take 2;;\n\nX; Y; Goal X; goal-y; Radius (m)\n0,5;0,5;5,5;0,5;0,3\n;;;;\n1,25;2;4;1,5;\n",
        b"name\tgoal_y\tgoal_x\ty\tx\tradius\nAda\t.5\t5.5\t5e-1\t+0.5\t0.3\nBo\t1.5\t4.0\t2\t1.25\n",
        b"\"x\",\"y\",\"goal_x\",\"goal_y\",\"radius\",\n\"0,5\",\"0,5\",\"5,5\",\"0,5\",\"0,3\",\n\"1,25\",2,4,\"1,5\",,\n",
        b"# x, y, goal_x, goal_y, radius\n0.5, 0.5, 5.5, 0.5, 0.3\n# the second\n1.25, 2, 4, 1.5\n",
    ];
    for variant in variants {
        assert_eq!(
            start("crowd.csv", variant).map(hash_after_walking),
            Ok(by_api()),
            "{}",
            variant.escape_ascii()
        );
    }
}

#[test]
fn every_format_skips_the_same_titles() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let long = "A line of notes\n".repeat(200);
    for title in [
        "Type of a yard, seen from above\n\n",
        "Mesh, version 2 (March 3, 2024)\n2024-03-03 10:15\n=====\n",
        "# version 2\n# mesh\nPolygon of the hall;;\n",
        &long,
    ] {
        for (name, text) in [("yard.map", MAP), ("crowd.csv", CSV)] {
            let titled = start(name, format!("{title}{text}"));
            assert_eq!(titled.map(hash_after_walking), Ok(by_api()), "{title}");
        }
        for (name, text) in [
            ("a.wkt", "POLYGON ((0 0, 4 0, 0 3, 0 0))"),
            ("a.mesh", "mesh\n3\n3 1\n0 0\n4 0\n0 3\n1 3 1 2 3 0 0 0"),
        ] {
            let map = Map::load(write(name, format!("{title}{text}")));
            assert_eq!(map.map(|map| map.bounds()), Ok([[0.0; 2], [4.0, 3.0]]), "{title}");
        }
        let scenario = |rows: &str| Scenario::load(write("a.scen", format!("{title}{rows}")), None);
        for rows in ["version 1\n0 a.map 5 3 0 0 2 0 6", "0 a.map 5 3 0 0 2 0 6"] {
            assert_eq!(scenario(rows).map(|read| read.rows()[0].goal), Ok([2.5, 0.5]), "{title}");
        }
        // A faulty first row is no title.
        let error = scenario("0 a.map 5 3 0 x 2\n0 a.map 5 3 0 0 2 0 6").unwrap_err();
        assert_eq!(error.line(), Some(title.lines().count() + 1));
    }
}

#[test]
fn faults_name_the_file_the_line_and_the_cause() {
    let cases = [
        ("scene.toml", SCENE.replace("speed", "sped"), 6, "did you mean `speed`"),
        ("scene.toml", SCENE.replace("speed = 2", "radius = -1"), 6, "radius is -1.0"),
        ("scene.toml", SCENE.replace("= 2", "= nan"), 6, "speed is NaN"),
        ("scene.toml", SCENE.replace("= 2", "= \"fast\""), 6, "must be a number"),
        ("scene.toml", SCENE.replace("= 2", "= 2,5"), 6, "malformed TOML"),
        (
            "scene.toml",
            SCENE.replace("speed = 2", "on_arrival = \"leaves\""),
            6,
            "did you mean `leave`",
        ),
        ("scene.toml", SCENE.replace("speed = 2", "count = 5"), 4, "not both"),
        ("scene.toml", SCENE.replace("agents = \"crowd.csv\"", "count = 900"), 4, "of 900 agents"),
        ("scene.toml", SCENE.replace("crowd.csv", "lost.csv"), 5, "lost.csv: cannot read"),
        ("scene.toml", format!("format = 2\nnew_key = 1\n{SCENE}"), 1, "reads format 1"),
        ("crowd.csv", CSV.replace("1.25", "2.5").replace(",2,", ",1.5,"), 3, "in a wall"),
        ("crowd.csv", CSV.replace("\n1.25", "\n\n\nNaN"), 5, "x is NaN"),
        ("crowd.csv", CSV.replace("1.25", "#N/A"), 3, "x is `#N/A`"),
        ("crowd.csv", CSV.replace('.', ","), 2, "semicolons"),
        ("crowd.csv", CSV.replace(',', ";").replace("1.25", "1,250"), 3, "mixes points and commas"),
        ("crowd.csv", CSV.replace("goal_", "target "), 1, "if `target x` is the goal"),
        ("crowd.csv", CSV.replace("radius", "raduis"), 1, "did you mean `radius`"),
        ("crowd.csv", CSV.replace("radius", "radius (cm)"), 1, "must be in m"),
        ("crowd.csv", CSV.replace(",4,", ",,"), 3, "only one of"),
        ("crowd.csv", "x,y\n5,1\n\"1,200\",2\n".into(), 3, "thousands separator"),
        ("crowd.csv", "x;y\n1.200;2\n5;1\n".into(), 2, "thousands separator"),
        ("crowd.csv", "x,y,name\n1,1,\"Big Al\n4,1,Bo\n".into(), 3, "not closed"),
        ("crowd.csv", "name,floor,x,y,note\n \"Lee, Ann\",2,1,1\n".into(), 2, "cut in two"),
        ("crowd.csv", "name,x,y\nAl,1,1\nSum,1,1\n,,\n".into(), 3, "sums up"),
        ("crowd.csv", "x,y,goal_pos_x,goal_pos_y\n1,1,2,2\n".into(), 1, "is the goal"),
        ("crowd.csv", "name,x,y\nAl,1,1\nTotal,1,1\n".into(), 3, "sums up"),
        ("crowd.csv", "name,x,y\nAl,1,1\nBo,4,2\nMean,2.5,1.5\nSD,1,1\n".into(), 4, "sums up"),
        ("crowd.csv", "name,x,y\nTotal:,4,2\nAl,1,1\n# end".into(), 2, "sums up"),
        ("crowd.csv", "x,y,exit_pos_x,exit_pos_y\n".into(), 1, "is the goal"),
        ("crowd.csv", "x,y,premovement_time\n".into(), 1, "call that column delay"),
        ("crowd.csv", "x,y,x_end,y_end\n".into(), 1, "if `x_end` is the goal"),
        ("crowd.csv", "x,y,Velocity\n".into(), 1, "call that column speed"),
        ("scene.toml", format!("steps = 1.000\n{SCENE}"), 1, "thousands separator"),
        ("scene.toml", SCENE.replace("\"yard.map\"", "“yard.map”"), 3, "straight quotes"),
        ("scene.toml", SCENE.replace("speed", "\u{A0}speed"), 6, "no-break space"),
        ("crowd.csv", CSV.replace("1.25", "1.\u{0}25"), 3, "NUL character"),
        ("scene.toml", SCENE.replace("yard.map", "maps\\new.map"), 3, "backslash"),
        ("scene.toml", SCENE.replace("yard.map", "yards.map"), 3, "did you mean `yard.map`"),
        ("scene.toml", "[[crowd]]\ncount = 3e7\n".repeat(2), 3, "60000000 agents"),
        ("crowd.csv", "1,1,2,2\n".into(), 1, "needs a header"),
        ("yard.map", MAP.replace("..T.S.", "..T.S"), 6, "5 cells"),
        ("yard.map", MAP.replace('T', "#"), 6, "column 3 is '#'"),
        ("yard.map", MAP.replace("height 3", "height 4"), 7, "ends after 3 rows"),
        ("yard.map", MAP.replace("height 3", "height 4000000000"), 4, "each side must be"),
    ];
    for (name, content, line, cause) in cases {
        let error = start(name, content).unwrap_err();
        let placed =
            error.file().is_some_and(|file| file.ends_with(name)) && error.line() == Some(line);
        assert!(
            placed && error.to_string().contains(cause),
            "{error} lacks {name}:{line} or {cause:?}"
        );
    }
    assert!(
        start("yard.map", b"\x89PNG\r\n\x1A\n\0\0")
            .unwrap_err()
            .to_string()
            .contains("not a text file")
    );
}

#[test]
fn a_file_damaged_at_any_byte_never_panics() {
    let mut refused = 0;
    for (name, text) in [("yard.map", MAP), ("crowd.csv", CSV), ("scene.toml", SCENE)] {
        for at in 0..text.len() {
            let (before, after) = text.split_at(at);
            for damaged in
                [before.into(), format!("{before}{}", &after[1..]), format!("{before}é\"-9{after}")]
            {
                refused += usize::from(start(name, damaged).map(hash_after_walking).is_err());
            }
        }
    }
    assert!(refused > 300);
}
