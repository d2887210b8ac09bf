//! Installs the peers, runs them interleaved with Throng, and prints ratios, quality and hashes.
//!
//! `cargo bench --bench peers [-- PART...]`, where a part is `crowds`, `threads`, `million`,
//! `paths` or `levels`. The last two need `THRONG_DATA` to name a folder with Moving AI files in
//! `grid/` and 3D levels in `levels/`.

mod crowds;
mod paths;
mod recast;
mod recast_levels;
mod rvo2;

use std::env;
use std::path::Path;

use anyhow::{Result, bail};

const PARTS: [&str; 5] = ["crowds", "threads", "million", "paths", "levels"];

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
    for part in parts {
        match part.as_str() {
            "crowds" => {
                let driver = rvo2::install()?;
                crowds::beside_rvo2(&driver, 0.5, true)?;
                crowds::beside_rvo2(&driver, 2.0, false)?;
            }
            "threads" => crowds::threads()?,
            "million" => crowds::million()?,
            "paths" => match env::var_os("THRONG_DATA") {
                Some(folder) => paths::beside_pathfinding(&Path::new(&folder).join("grid"))?,
                None => println!("\npaths: skipped, because THRONG_DATA is not set"),
            },
            "levels" => match env::var_os("THRONG_DATA") {
                Some(folder) => recast_levels::beside_recast(&Path::new(&folder).join("levels"))?,
                None => println!("\nlevels: skipped, because THRONG_DATA is not set"),
            },
            other => bail!("unknown part `{other}`; the parts are {}", PARTS.join(", ")),
        }
    }
    Ok(())
}
