//! `throng path`: answers the queries of a Moving AI scenario.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use throng::{Map, PathFinder, Scenario, ScenarioRow, Search};

/// Rows that a thread takes at a time. Files list short queries first, so equal parts would be
/// unequal work.
const BATCH: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// A grid, a mesh or a level
    map: PathBuf,
    /// A .scen file of queries on that map
    scen: PathBuf,
    /// auto, jump-points, astar, weighted-astar:W, dijkstra, breadth-first, depth-first or any-angle.
    /// By default the fastest that finds the shortest path
    #[arg(long, value_name = "NAME")]
    search: Option<Search>,
    /// Threads that share the queries
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Print every length and the timings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let start = Instant::now();
    let map = Map::load(&arguments.map)?;
    let optimal = if map.cells().is_some() { Search::Auto } else { Search::AnyAngle };
    let search = arguments.search.unwrap_or(optimal);
    // All finders share the data that the first one prepares.
    PathFinder::new(&map, search)?;
    let prepare_ms = start.elapsed().as_secs_f64() * 1e3;
    let scenario = Scenario::load(&arguments.scen, Some(&map))?;
    let rows = scenario.rows();

    let start = Instant::now();
    let lengths = find_lengths(&map, rows, search, arguments.threads)?;
    let query_us = start.elapsed().as_secs_f64() * 1e6 / rows.len().max(1) as f64;

    let no_path = lengths.iter().filter(|length| length.is_none()).count();
    // Files state as few as two decimals or six digits.
    let differs = |row: &ScenarioRow, length: f64| {
        (length - row.length).abs() > 0.006_f64.max(row.length * 6e-6)
    };
    let differing = rows
        .iter()
        .zip(&lengths)
        .filter(|(row, found)| found.is_some_and(|found| differs(row, found)))
        .count();
    if arguments.json {
        let summary = json!({
            "queries": rows.len(),
            "no_path": no_path,
            "differing": differing,
            "prepare_ms": prepare_ms,
            "query_us": query_us,
            "lengths": lengths,
        });
        writeln!(out, "{summary}")?;
    } else {
        let matching = rows.len() - no_path - differing;
        writeln!(
            out,
            "{} queries: {matching} have the stated length, {differing} differ, {no_path} have no path",
            rows.len()
        )?;
        writeln!(
            out,
            "{prepare_ms:.1} ms to read and prepare the map, {query_us:.1} µs per query"
        )?;
    }
    Ok(())
}

fn find_lengths(
    map: &Map,
    rows: &[ScenarioRow],
    search: Search,
    threads: u16,
) -> Result<Vec<Option<f64>>> {
    let mut lengths = vec![None; rows.len()];
    let batches = Mutex::new(rows.chunks(BATCH).zip(lengths.chunks_mut(BATCH)));
    let next_batch = || batches.lock().ok()?.next();
    let work = || -> Result<()> {
        let mut finder = PathFinder::new(map, search)?;
        while let Some((rows, lengths)) = next_batch() {
            for (row, length) in rows.iter().zip(lengths) {
                *length = finder.find(row.start, row.goal)?.map(|path| path.length);
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let spawn =
            |_| thread::Builder::new().spawn_scoped(scope, work).context("cannot start a thread");
        let others = (1..threads).map(spawn).collect::<Result<Vec<_>>>()?;
        work()?;
        others
            .into_iter()
            .try_for_each(|other| other.join().map_err(|_| anyhow!("a search thread failed"))?)
    })?;
    Ok(lengths)
}
