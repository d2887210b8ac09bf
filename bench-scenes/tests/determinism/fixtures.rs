//! Saves and recordings of every released version still open, whole.

use std::ffi::OsStr;
use std::fs;

use cbor4ii::core::Value;
use lz4_flex::frame::FrameDecoder;
use throng::*;

use crate::saves::{blank, hash_after};

/// Each was taken after this many steps.
const STEPS: u64 = 60;

fn fixtures(extension: &str) -> Vec<(String, Vec<u8>)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/determinism/fixtures");
    let files: Vec<_> = (fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()))
        .filter(|path| path.extension() == Some(OsStr::new(extension)))
        .map(|path| (path.display().to_string(), fs::read(path).unwrap()))
        .collect();
    assert!(!files.is_empty());
    files
}

/// Read by the layout in `docs/saving.md`.
fn content(file: &[u8]) -> Value {
    cbor4ii::serde::from_reader(FrameDecoder::new(&file[12..file.len() - 8])).unwrap()
}

/// The path of the first thing in `old` that `new` lacks. New fields are welcome.
fn first_loss(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Map(old), Value::Map(new)) => old.iter().find_map(|(key, old)| {
            let new = new.iter().find(|entry| entry.0 == *key);
            let below = new.map_or(Some(String::new()), |entry| first_loss(old, &entry.1))?;
            Some(format!("{key:?} {below}"))
        }),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (old.iter().zip(new))
            .enumerate()
            .find_map(|(index, (old, new))| Some(format!("{index} {}", first_loss(old, new)?))),
        (Value::Float(old), Value::Float(new)) if old.to_bits() == new.to_bits() => None,
        _ => (old != new).then(String::new),
    }
}

#[test]
fn old_saves_lose_no_field_and_go_on() {
    for (name, bytes) in fixtures("save") {
        let mut simulation = blank();
        simulation.load_bytes(&bytes).expect(&name);
        assert!(simulation.tick() == STEPS && simulation.agent_count() > 0, "{name}");
        let (old, saved_again) = (content(&bytes), |simulation: &Simulation| {
            content(&simulation.snapshot().unwrap().to_bytes().unwrap())
        });
        assert_eq!(first_loss(&old, &saved_again(&simulation)), None, "{name}");
        hash_after(&mut simulation, 30);
        assert!(first_loss(&old, &saved_again(&simulation)).is_some(), "{name}");
    }
}

/// A later version may take other steps, and then says so.
#[test]
fn old_recordings_play() {
    for (name, bytes) in fixtures("recording") {
        let (recording, mut simulation) = (Recording::from_bytes(&bytes).expect(&name), blank());
        let divergence = simulation.replay(&recording).expect(&name);
        assert_eq!(simulation.tick(), divergence.map_or(STEPS, |divergence| divergence.tick));
    }
}
