//! The cheapest grid paths beside the `pathfinding` crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use throng::{Area, Map, Outline, PathFinder, Scenario, Search};

/// Rows taken from each scenario, evenly spaced, because the peer needs milliseconds for one.
const ROWS: usize = 100;
/// The rows are repeated until the peer has taken so long, or ours would be timed over a few microseconds.
const LEAST_SECONDS: f64 = 0.05;
const STRAIGHT: u64 = 1_000_000_000;
const DIAGONAL: u64 = 1_414_213_562;

/// The peer's best layout: cells as indices into a padded array.
struct PeerGrid {
    pitch: i32,
    /// Twice the cost of a metre, or 0 for a wall.
    costs: Vec<u8>,
    least: u64,
}

/// What is painted on a map.
#[derive(Clone, Copy, Debug)]
enum Costs {
    None,
    /// Mud of cost 3 in the middle, a tenth of the map across.
    OnePatch,
    /// 150 patches of costs 0.5, 2 and 4, each a twelfth of the map across.
    Everywhere,
}

impl Costs {
    fn paint(self, mut map: Map) -> Result<Map> {
        let [width, height] = map.bounds()[1];
        let patches: Vec<([f32; 2], f32, f32)> = match self {
            Self::None => Vec::new(),
            Self::OnePatch => vec![([0.45; 2], 0.1, 3.0)],
            // Steps of these two lengths cover a square evenly.
            Self::Everywhere => (0..150)
                .map(|at| {
                    (
                        [0.754_877_7, 0.569_840_3].map(|step| (at as f32 * step).fract() * 0.92),
                        0.08,
                        [0.5, 2.0, 4.0][at % 3],
                    )
                })
                .collect(),
        };
        for ([x, y], side, cost) in patches {
            let outline = Outline::rectangle(
                [x * width, y * height],
                [(x + side) * width, (y + side) * height],
            );
            map = map.with_area(Area::named("patch").cost(cost), outline)?;
        }
        Ok(map)
    }
}

impl PeerGrid {
    fn new(map: &Map) -> Self {
        let [pitch, rows] = map.bounds()[1].map(|side| side as i32 + 2);
        let cost = |index: i32| {
            let cost = map.cost([index % pitch, index / pitch].map(|step| step as f32 - 0.5));
            cost.map_or(0, |cost| (2.0 * cost) as u8)
        };
        let costs: Vec<u8> = (0..pitch * rows).map(cost).collect();
        let least = costs.iter().copied().filter(|&cost| cost > 0).min().unwrap_or(1).into();
        Self { pitch, costs, least }
    }

    fn index(&self, [x, y]: [f32; 2]) -> i32 {
        (y as i32 + 1) * self.pitch + x as i32 + 1
    }

    /// Four times the cost of a step between two cells.
    fn step_cost(&self, from: i32, to: i32, is_diagonal: bool) -> u64 {
        u64::from(self.costs[from as usize] + self.costs[to as usize])
            * if is_diagonal { DIAGONAL } else { STRAIGHT }
    }

    /// The cost of straight and diagonal legs between the middles of cells.
    fn price(&self, waypoints: &[[f32; 2]]) -> f64 {
        let leg_cost = |leg: &[[f32; 2]]| {
            let [x, y] = [0, 1].map(|axis| (leg[1][axis] - leg[0][axis]) as i32);
            let (first, step) = (self.index(leg[0]), x.signum() + y.signum() * self.pitch);
            (0..x.abs().max(y.abs()))
                .map(|done| {
                    self.step_cost(first + done * step, first + (done + 1) * step, x * y != 0)
                })
                .sum::<u64>()
        };
        waypoints.windows(2).map(leg_cost).sum::<u64>() as f64 / (4 * STRAIGHT) as f64
    }

    fn cheapest(&self, start: [f32; 2], goal: [f32; 2]) -> Option<f64> {
        let pitch = self.pitch;
        let [start, goal] = [start, goal].map(|point| self.index(point));
        let is_open = |cell: i32| self.costs[cell as usize] > 0;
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
                (cell + dx + dy, self.step_cost(cell, cell + dx + dy, dx != 0 && dy != 0))
            })
        };
        let octile = |&cell: &i32| {
            let (dx, dy) =
                ((cell % pitch).abs_diff(goal % pitch), (cell / pitch).abs_diff(goal / pitch));
            (u64::from(dx.abs_diff(dy)) * STRAIGHT + u64::from(dx.min(dy)) * DIAGONAL)
                * 2
                * self.least
        };
        let (_, cost) =
            pathfinding::prelude::astar(&start, successors, octile, |&cell| cell == goal)
                .filter(|_| is_open(start))?;
        Some(cost as f64 / (4 * STRAIGHT) as f64)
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

    [Costs::None, Costs::OnePatch, Costs::Everywhere]
        .into_iter()
        .try_for_each(|costs| compare(folder, &scenarios, costs))
}

fn compare(folder: &Path, scenarios: &[PathBuf], costs: Costs) -> Result<()> {
    println!("\npaths: µs for each, with costs: {costs:?}");
    println!("{:<24}{:>12}{:>9}{:>8}{:>12}", "map", "pathfinding", "Throng", "times", "prepare ms");
    let (mut log_ratios, mut worst) = (0.0, 1.0_f64);
    for path in scenarios {
        let text = fs::read_to_string(path)?;
        let name = text
            .split_whitespace()
            .find(|word| word.ends_with(".map"))
            .and_then(|word| word.rsplit('/').next());
        let name = name.with_context(|| format!("{} names no map", path.display()))?;
        let start = Instant::now();
        let map = costs.paint(Map::load_grid(folder.join(name), 1.0)?)?;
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
                turn.iter().map(|row| peer.cheapest(row.start, row.goal)).collect();
            theirs += start.elapsed().as_secs_f64();
            let start = Instant::now();
            let found = turn.iter().map(|row| {
                Ok(finder.find(row.start, row.goal)?.map(|path| path.waypoints.clone()))
            });
            let found: Vec<_> = found.collect::<Result<_>>()?;
            ours += start.elapsed().as_secs_f64();
            for ((row, found), expected) in turn.iter().zip(found).zip(expected) {
                let [found, expected] = [found.map(|path| peer.price(&path)), expected]
                    .map(|cost| cost.map_or(0.5, |cost| cost + 1e-9));
                let most = if matches!(costs, Costs::None) { 1.000_001 } else { 1.01 };
                ensure!(
                    (0.999_999..most).contains(&(found / expected)),
                    "{row:?}: {found}, not {expected}"
                );
                worst = worst.max(found / expected);
            }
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
        "geometric mean: {:.1} times; the worst path costs {:.2}% too much",
        (log_ratios / scenarios.len() as f64).exp(),
        (worst - 1.0) * 100.0
    );
    Ok(())
}
