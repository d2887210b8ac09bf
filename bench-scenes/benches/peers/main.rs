//! Installs the peers, runs them interleaved with Throng, and prints ratios, quality and hashes.
//!
//! `cargo bench --bench peers [-- PART...]`. The parts `paths`, `levels` and `meshes` need `THRONG_DATA` to
//! name a folder with Moving AI files in `grid/` and 3D levels in `levels/`.

mod changing;
mod chart;
mod crowds;
mod detour;
mod edits;
mod paths;
mod queries;
mod recast;
mod recast_levels;
mod rvo2;
mod scaling;
mod storms;
mod timed;
mod trees;

use std::env;
use std::path::PathBuf;

use anyhow::{Result, bail};

const PARTS: [&str; 18] = [
    "crowds",
    "steadiness",
    "uneven",
    "battle",
    "embedding",
    "models",
    "threads",
    "million",
    "levers",
    "chart",
    "trees",
    "queries",
    "storms",
    "paths",
    "edits",
    "changing",
    "levels",
    "meshes",
];

fn main() -> Result<()> {
    // `cargo test --all-targets` runs benchmarks too, but without this flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let mut parts: Vec<String> =
        env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if parts.is_empty() {
        parts = PARTS.map(String::from).into();
    }
    let data = env::var_os("THRONG_DATA").map(PathBuf::from);
    for part in parts {
        match (part.as_str(), &data) {
            ("crowds", _) => {
                let driver = rvo2::install()?;
                crowds::beside_rvo2(&driver, 0.5, true)?;
                crowds::beside_rvo2(&driver, 2.0, false)?;
            }
            ("battle", _) => crowds::battle()?,
            ("embedding", _) => {
                crowds::snapshots()?;
                crowds::a_few(&rvo2::install()?)?;
            }
            ("models", _) => crowds::models()?,
            ("threads", _) => scaling::threads()?,
            ("million", _) => scaling::million()?,
            ("levers", _) => scaling::levers()?,
            ("chart", _) => chart::draw(&rvo2::install()?)?,
            ("steadiness", _) => crowds::steadiness()?,
            ("uneven", _) => crowds::uneven()?,
            ("trees", _) => trees::beside_bonsai()?,
            ("queries", _) => queries::beside_brute_force()?,
            ("edits", _) => edits::on_small_and_large_maps()?,
            ("changing", _) => changing::beside_rvo2(&rvo2::install()?)?,
            ("storms", data) => storms::run(data.as_deref())?,
            ("paths", Some(data)) => paths::beside_pathfinding(&data.join("grid"))?,
            ("levels", Some(data)) => recast_levels::beside_recast(&data.join("levels"))?,
            ("meshes", Some(data)) => detour::beside_detour(&data.join("levels"))?,
            ("paths" | "levels" | "meshes", None) => {
                println!("\n{part}: skipped, because THRONG_DATA is not set")
            }
            (other, _) => bail!("unknown part `{other}`; the parts are {}", PARTS.join(", ")),
        }
    }
    Ok(())
}
