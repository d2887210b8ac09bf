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

/// Flat ground of 250 by 250 m, with a pit of its own size in each block of 12.5 m.
fn town() -> Result<Level> {
    let (mut random, mut triangles) = (fastrand::Rng::with_seed(1), Vec::new());
    for [x, y] in (0..400).map(|block| [block % 20, block / 20].map(|count| count as f32 * 12.5)) {
        let [xs, ys] = [x, y].map(|low| {
            [low, low + 0.5 + 3.0 * random.f32(), low + 12.0 - 3.0 * random.f32(), low + 12.5]
        });
        for [column, row] in (0..9).filter(|&part| part != 4).map(|part| [part % 3, part / 3]) {
            let [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]]
                .map(|[right, up]| [xs[column + right], ys[row + up], 0.0]);
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    Ok(Level::from_triangles(triangles)?)
}

/// The milliseconds and the megabytes that it takes to prepare a map for bodies of `radius`. Memory is the growth of the
/// process over many copies, since a small one would fit into what has been freed.
fn preparation(make: impl Fn() -> throng::Result<Map>, radius: f32) -> Result<(f64, f64)> {
    let resident = || -> Result<f64> {
        let pages = std::fs::read_to_string("/proc/self/statm")?;
        Ok(pages.split(' ').nth(1).unwrap_or_default().parse::<f64>()? * 4096.0 / 1e6)
    };
    let (first, start, mut sizes) = (resident()?, Instant::now(), Vec::new());
    while sizes.len() < 4 || resident()? < first + 60.0 {
        sizes.push(resident()?);
        // To free them would leave room for the next map's.
        std::mem::forget(PathFinder::for_body(&make()?, Search::Auto, radius)?);
    }
    let later = &sizes[sizes.partition_point(|&size| size < first + 20.0).min(sizes.len() - 1)..];
    Ok((
        start.elapsed().as_secs_f64() * 1e3 / sizes.len() as f64,
        (resident()? - later[0]) / later.len() as f64,
    ))
}

fn compare(driver: &Path, (name, level): &(&str, Level), setup: Setup) -> Result<()> {
    let baked = BakedLevel::bake(level, &setup.for_throng())?;
    let (map, (millis, megabytes)) =
        (Map::from_baked(&baked)?, preparation(|| Map::from_baked(&baked), setup.radius)?);
    let mut recast = Recast::start(driver, level, setup)?;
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
        "{name:<14}{:>7.2}{body:>8.2}{:>7.2}{point:>7.2}{any_angle:>11.2}{:>+15.1}%{:>+7.1}%{millis:>14.1}{megabytes:>7.2}",
        theirs * 1e6,
        theirs / ours[1],
        (totals[0] / totals[2] - 1.0) * 100.0,
        (totals[1] / totals[2] - 1.0) * 100.0,
    );
    Ok(())
}

pub fn beside_detour(folder: &Path) -> Result<()> {
    let (driver, mut levels) = (recast::install()?, Vec::new());
    for name in LEVELS {
        levels.push((name, Level::load(folder.join(name), 1.0)?));
    }
    levels.push(("town", town()?));
    for (title, setup) in [("Throng's", Setup::PEOPLE), ("RecastDemo's", Setup::DEMO)] {
        println!(
            "\nmeshes: µs per path with its end points looked up, baked with {title} defaults"
        );
        println!(
            "level          Detour    body  times  point  any-angle  Detour's excess  Throng's  ms to prepare     MB"
        );
        levels.iter().try_for_each(|level| compare(&driver, level, setup))?;
    }
    Ok(())
}
