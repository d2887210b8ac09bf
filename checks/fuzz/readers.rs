//! Gives libFuzzer's inputs to the readers; the first byte chooses which. `docs/testing.md` has the command.
#![no_main]

#[path = "../../engine/tests/allocations/samples.rs"]
mod samples;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::fuzz_target;
use samples::Reader;
use tempfile::TempDir;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/readers");

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
static READERS: LazyLock<Vec<(&str, Reader)>> = LazyLock::new(|| {
    let mut readers = Vec::new();
    fs::create_dir_all(CORPUS).unwrap();
    let add = &mut |name, sample: &[u8], read| {
        let seed = [&[readers.len() as u8], sample].concat();
        fs::write(Path::new(CORPUS).join(format!("{}-{name}", readers.len())), seed).unwrap();
        readers.push((name, read));
    };
    samples::maps(add);
    samples::levels(add);
    samples::tables_and_messages(add);
    samples::trees(add);
    samples::scenes(add);
    samples::networks(add);
    #[cfg(feature = "lua")]
    samples::scripts(add);
    readers
});
/// The endings of the files to try; all of them if empty.
static ONLY: LazyLock<String> = LazyLock::new(|| env::var("THRONG_READERS").unwrap_or_default());

fuzz_target!(init: LazyLock::force(&READERS), |input: &[u8]| {
    let Some((&choice, content)) = input.split_first() else { return };
    let Some((name, read)) = READERS.get(usize::from(choice)) else { return };
    if ONLY.is_empty() || ONLY.split(',').any(|ending| name.ends_with(ending)) {
        let file = FOLDER.path().join(name);
        fs::write(&file, content).unwrap();
        // libFuzzer's panic hook aborts, even where the engine would catch the panic.
        let _ = read(&file);
    }
});
