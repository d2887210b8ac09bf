//! Whatever is done to a file, its reader neither panics nor takes much memory. `THRONG_SEEDS` tries more.

use std::panic::catch_unwind;
use std::{env, fs};

use fastrand::Rng;
use throng::ErrorKind;

use crate::samples::{self, Reader};
use crate::{HELD, MOST_HELD, QUIET};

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

fn try_reader(name: &str, sample: &[u8], read: Reader) {
    let (_turn, folder) = (QUIET.read(), tempfile::tempdir().unwrap());
    let (file, seeds) = (folder.path().join(name), env::var("THRONG_SEEDS"));
    fs::write(&file, sample).unwrap();
    read(&file).unwrap();
    let mut refused = 0;
    for seed in 0..seeds.map_or(300, |seeds| seeds.parse().unwrap()) {
        let bytes = mutated(sample, &mut Rng::with_seed(seed));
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

#[test]
fn maps() {
    samples::maps(&mut try_reader);
}

#[test]
fn levels() {
    samples::levels(&mut try_reader);
}

#[test]
fn tables_and_messages() {
    samples::tables_and_messages(&mut try_reader);
}

#[test]
fn trees() {
    samples::trees(&mut try_reader);
}

#[test]
fn scenes() {
    samples::scenes(&mut try_reader);
}

#[cfg(feature = "lua")]
#[test]
fn scripts() {
    samples::scripts(&mut try_reader);
}

#[test]
fn networks() {
    samples::networks(&mut try_reader);
}
