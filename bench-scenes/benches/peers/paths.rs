//! Optimal grid paths beside the `pathfinding` crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use throng::{Map, PathFinder, Scenario, Search};

/// Rows taken from each scenario, evenly spaced, because the peer needs milliseconds for one.
const ROWS: usize = 100;
/// The rows are repeated until the peer has taken so long, or ours would be timed over a few microseconds.
const LEAST_SECONDS: f64 = 0.05;
const STRAIGHT: u64 = 1_000_000_000;
const DIAGONAL: u64 = 1_414_213_562;

/// The peer's best layout: cells as indices into a padded array of flags.
struct PeerGrid {
    pitch: i32,
    open: Vec<bool>,
}

impl PeerGrid {
    fn new(map: &Map) -> Self {
        let [pitch, rows] = map.bounds()[1].map(|side| side as i32 + 2);
        let is_open = |index: i32| {
            map.is_walkable([index % pitch, index / pitch].map(|step| step as f32 - 0.5))
        };
        Self { pitch, open: (0..pitch * rows).map(is_open).collect() }
    }

    fn length(&self, start: [f32; 2], goal: [f32; 2]) -> Option<f64> {
        let pitch = self.pitch;
        let [start, goal] = [start, goal].map(|[x, y]| (y as i32 + 1) * pitch + x as i32 + 1);
        let is_open = |cell: i32| self.open[cell as usize];
        let moves = [
            (1, 0),
            (-1, 0),
            (0, pitch),
            (0, -pitch),
            (1, pitch),
            (1, -pitch),
            (-1, pitch),
            (-1, -pitch),
        ];
        let successors = |&cell: &i32| {
            let allowed = moves.into_iter().filter(move |(dx, dy)| {
                is_open(cell + dx + dy) && is_open(cell + dx) && is_open(cell + dy)
            });
            allowed.map(move |(dx, dy)| {
                (cell + dx + dy, if dx != 0 && dy != 0 { DIAGONAL } else { STRAIGHT })
            })
        };
        let octile = |&cell: &i32| {
            let (dx, dy) =
                ((cell % pitch).abs_diff(goal % pitch), (cell / pitch).abs_diff(goal / pitch));
            u64::from(dx.abs_diff(dy)) * STRAIGHT + u64::from(dx.min(dy)) * DIAGONAL
        };
        let (_, cost) =
            pathfinding::prelude::astar(&start, successors, octile, |&cell| cell == goal)
                .filter(|_| is_open(start))?;
        Some(cost as f64 / STRAIGHT as f64)
    }
}

/// Compares on the map that each scenario in `folder` names.
pub fn beside_pathfinding(folder: &Path) -> Result<()> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut scenarios: Vec<PathBuf> =
        entries.filter_map(|entry| Some(entry.ok()?.path())).collect();
    scenarios.retain(|path| path.to_string_lossy().ends_with(".scen"));
    scenarios.sort();
    ensure!(!scenarios.is_empty(), "{} has no .scen files", folder.display());

    println!(
        "\n{:<24}{:>12}{:>9}{:>8}{:>12}",
        "µs per optimal path", "pathfinding", "Throng", "times", "prepare ms"
    );
    let mut log_ratios = 0.0;
    for path in &scenarios {
        let text = fs::read_to_string(path)?;
        let name = text
            .split_whitespace()
            .find(|word| word.ends_with(".map"))
            .and_then(|word| word.rsplit('/').next());
        let name = name.with_context(|| format!("{} names no map", path.display()))?;
        let start = Instant::now();
        let map = Map::load_grid(folder.join(name), 1.0)?;
        let mut finder = PathFinder::new(&map, Search::default())?;
        let prepare_ms = start.elapsed().as_secs_f64() * 1e3;
        let scenario = Scenario::load(path, Some(&map))?;
        let rows: Vec<_> =
            scenario.rows().iter().step_by(scenario.rows().len().div_ceil(ROWS).max(1)).collect();
        let peer = PeerGrid::new(&map);
        let (mut theirs, mut ours, mut queries) = (0.0, 0.0, 0);
        for turn in rows.chunks(10).cycle() {
            if queries % rows.len() == 0 && theirs > LEAST_SECONDS {
                break;
            }
            queries += turn.len();
            let start = Instant::now();
            let expected: Vec<_> =
                turn.iter().map(|row| peer.length(row.start, row.goal)).collect();
            theirs += start.elapsed().as_secs_f64();
            let start = Instant::now();
            for (row, expected) in turn.iter().zip(expected) {
                let found = finder.find(row.start, row.goal)?.map(|path| path.length);
                ensure!(
                    (found.unwrap_or(-1.0) - expected.unwrap_or(-1.0)).abs() < 1e-5,
                    "{row:?}: {found:?}, not {expected:?}"
                );
            }
            ours += start.elapsed().as_secs_f64();
        }
        let name = name.trim_end_matches(".map");
        let micros = |seconds: f64| seconds * 1e6 / queries as f64;
        println!(
            "{name:<24}{:>12.1}{:>9.2}{:>8.1}{prepare_ms:>12.0}",
            micros(theirs),
            micros(ours),
            theirs / ours
        );
        log_ratios += (theirs / ours).ln();
    }
    println!(
        "geometric mean: {:.1} times, with equal lengths",
        (log_ratios / scenarios.len() as f64).exp()
    );
    Ok(())
}
