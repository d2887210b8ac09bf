//! `throng bake`, as a script sees it.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;
use throng::BakedLevel;

const YARD: &str = "v 0 0 0\nv 40 0 0\nv 40 0 -20\nv 0 0 -20\nf 1 2 3 4\n";

fn bake(arguments: &str) -> (TempDir, Output) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("yard.obj"), YARD).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    command.current_dir(&folder).args(["bake", "yard.obj"]).args(arguments.split(' '));
    (folder, command.output().unwrap())
}

#[test]
fn it_reports_saves_and_draws_the_mesh() {
    let (folder, output) = bake("--scale 0.5 --radius 0.5 --out a.navmesh --image a.png --json");
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    let saved = BakedLevel::load(folder.path().join("a.navmesh")).unwrap();
    assert_eq!(summary["area"], 18.75 * 8.75);
    assert_eq!(summary["polygons"], saved.polygon_count());
    assert!(summary["bake_ms"].is_f64());
    assert!(fs::read(folder.path().join("a.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_refused_bake_leaves_the_folder_as_it_was() {
    for (arguments, cause) in [
        ("--out ./yard.obj", "a file of its own"),
        ("--out a --image a", "a file of its own"),
        ("--out a --image missing/a.png", "no folder"),
        ("--out a --radius -1", "radius is -1.0"),
        ("--out a --scale 1000", "give a scale"),
    ] {
        let (folder, output) = bake(arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && errors.contains(cause), "{errors}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(folder.path().join("yard.obj")).unwrap(), YARD);
    }
}
