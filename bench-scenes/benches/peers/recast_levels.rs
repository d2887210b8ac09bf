//! Baking levels beside Recast.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use throng::{BakedLevel, Level};

use crate::recast::{self, Recast, Setup};

/// Bakes by each side, taken in turn; the quickest counts.
const ROUNDS: usize = 5;
/// The share by which the walkable areas may differ.
const AREA_TOLERANCE: f64 = 0.05;

/// Metres per unit: 1, but for a level that is known to need another.
fn scale_of(name: &str) -> f32 {
    if name == "fdm6.obj" { 0.05 } else { 1.0 }
}

/// Prints a row, and returns our area as a share of Recast's.
fn compare(driver: &Path, file: &Path, setup: Setup) -> Result<f64> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let level = Level::load(file, scale_of(&name))?;
    let (settings, mut recast) =
        (setup.for_throng().threads(1), Recast::start(driver, &level, setup)?);
    let (ours, theirs) = (BakedLevel::bake(&level, &settings)?, recast.bake()?);
    let (mut our_ms, mut their_ms) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        BakedLevel::bake(&level, &settings)?;
        our_ms = our_ms.min(start.elapsed().as_secs_f64() * 1e3);
        their_ms = their_ms.min(recast.bake()?.seconds * 1e3);
    }

    let share = ours.area() / theirs.area;
    println!(
        "{name:<16} {:>8.1} {:>8.1} {:>+6.1}% {:>8} {:>7} {our_ms:>8.1} {their_ms:>7.1} ",
        ours.area(),
        theirs.area,
        (share - 1.0) * 100.0,
        ours.polygon_count(),
        theirs.polygons,
    );
    Ok(share)
}

pub fn beside_recast(folder: &Path) -> Result<()> {
    let driver = recast::install()?;
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let is_level = |file: &PathBuf| {
        file.extension()
            .is_some_and(|found| ["obj", "glb", "gltf"].iter().any(|kind| found == *kind))
    };
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some(entry.ok()?.path())).filter(is_level).collect();
    files.sort();
    let mut worst = 0.0_f64;
    for (title, setup) in [("Throng's", Setup::PEOPLE), ("RecastDemo's", Setup::DEMO)] {
        println!("\nlevels: baked on one thread with {title} defaults");
        println!(
            "{:<16} {:>8} {:>8} {:>7} {:>8} {:>7} {:>8} {:>7} ",
            "level", "m²", "Recast", "", "polygons", "Recast", "ms", "Recast"
        );
        for file in &files {
            worst = worst.max((compare(&driver, file, setup)? - 1.0).abs());
        }
    }
    ensure!(worst <= AREA_TOLERANCE, "an area differs from Recast's by {:.1}%", worst * 100.0);
    Ok(())
}
