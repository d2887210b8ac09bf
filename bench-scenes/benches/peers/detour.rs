//! Paths on baked levels beside Detour.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use throng::{BakedLevel, Level, Map, PathFinder, Place, Search};

use crate::recast::{self, Recast, Setup};

const LEVELS: [&str; 3] = ["nav_test.obj", "dungeon.obj", "zdm2.glb"];
const QUERIES: usize = 1000;
/// Each side answers all queries this often in a turn, and its quickest turn counts.
const REPEATS: usize = 5;
const TURNS: usize = 9;

type Pair = [[f32; 3]; 2];

/// The length of a path seen from above.
fn length(finder: &mut PathFinder, [start, goal]: Pair) -> Result<Option<f64>> {
    let leg = |leg: &[[f32; 2]]| f64::from((leg[1][0] - leg[0][0]).hypot(leg[1][1] - leg[0][1]));
    Ok(finder
        .find(Place::xyz(start), Place::xyz(goal))?
        .map(|path| path.waypoints.windows(2).map(leg).sum()))
}

fn seconds_per_query(finder: &mut PathFinder, pairs: &[Pair]) -> Result<f64> {
    let start = Instant::now();
    for &[from, to] in pairs.iter().cycle().take(REPEATS * pairs.len()) {
        black_box(finder.find(Place::xyz(from), Place::xyz(to))?);
    }
    Ok(start.elapsed().as_secs_f64() / (REPEATS * pairs.len()) as f64)
}

fn compare(driver: &Path, file: &Path, setup: Setup) -> Result<()> {
    let level = Level::load(file, 1.0)?;
    let map = Map::from_baked(&BakedLevel::bake(&level, &setup.for_throng())?)?;
    let mut recast = Recast::start(driver, &level, setup)?;
    recast.bake()?;
    let mut finders = [
        PathFinder::new(&map, Search::Auto)?,
        PathFinder::for_body(&map, Search::Auto, setup.radius)?,
        PathFinder::new(&map, Search::AnyAngle)?,
    ];

    // Only pairs that both sides connect: Detour is slow to find that there is no path.
    let point = |seed| -> Result<[f32; 3]> {
        let place = map.random_place(0.0, seed)?.unwrap_or(Place::xyz([0.0; 3]));
        Ok([place.xy()[0], place.xy()[1], place.height().unwrap_or(0.0)])
    };
    let drawn: Vec<Pair> = (0..20 * QUERIES as u64)
        .map(|pair| Ok([point(2 * pair)?, point(2 * pair + 1)?]))
        .collect::<Result<_>>()?;
    let (mut pairs, mut totals) = (Vec::new(), [0.0; 3]);
    for (&pair, theirs) in drawn.iter().zip(recast.query(&drawn, 1)?.1) {
        let lengths = [theirs, length(&mut finders[0], pair)?, length(&mut finders[2], pair)?];
        if lengths.iter().all(Option::is_some) && pairs.len() < QUERIES {
            pairs.push(pair);
            totals
                .iter_mut()
                .zip(lengths.into_iter().flatten())
                .for_each(|(total, length)| *total += length);
        }
    }

    let (mut theirs, mut ours) = (f64::MAX, [f64::MAX; 3]);
    for _ in 0..TURNS {
        theirs = theirs.min(recast.query(&pairs, REPEATS)?.0);
        for (least, finder) in ours.iter_mut().zip(&mut finders) {
            *least = least.min(seconds_per_query(finder, &pairs)?);
        }
    }
    let [point, body, any_angle] = ours.map(|seconds| seconds * 1e6);
    println!(
        "{:<14}{:>7.2}{body:>8.2}{:>7.2}{point:>7.2}{any_angle:>11.2}{:>+15.1}%{:>+7.1}%",
        file.file_name().unwrap_or_default().to_string_lossy(),
        theirs * 1e6,
        theirs / ours[1],
        (totals[0] / totals[2] - 1.0) * 100.0,
        (totals[1] / totals[2] - 1.0) * 100.0,
    );
    Ok(())
}

pub fn beside_detour(folder: &Path) -> Result<()> {
    let driver = recast::install()?;
    for (title, setup) in [("Throng's", Setup::PEOPLE), ("RecastDemo's", Setup::DEMO)] {
        println!(
            "\nmeshes: µs per path with its end points looked up, baked with {title} defaults"
        );
        println!(
            "level          Detour    body  times  point  any-angle  Detour's excess  Throng's"
        );
        LEVELS.iter().try_for_each(|name| compare(&driver, &folder.join(name), setup))?;
    }
    Ok(())
}
