//! Spatial queries beside a test of every agent, and the cost of changes to agents.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use throng::{Attribute, Hits, Impulse, Query, Simulation};

use crate::timed::{Timed, one_thread};

const QUERIES: usize = 2000;
const ROUNDS: usize = 21;

/// The median milliseconds of each piece of `work`, which follow one another after each step.
fn medians<const N: usize>(
    simulation: &mut Simulation,
    mut work: impl FnMut(&mut Simulation, usize) -> Result<()>,
) -> Result<[f64; N]> {
    let mut times = [[0.0; ROUNDS]; N];
    for round in 0..ROUNDS {
        simulation.step()?;
        for (piece, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            work(simulation, piece)?;
            times[round] = 1e3 * start.elapsed().as_secs_f64();
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1))
}

pub fn beside_brute_force() -> Result<()> {
    println!("\n{QUERIES} queries round agents of `open` at 0.5 per m², on one thread; ms");
    for (agents, radius) in [(20_000, 2.0), (20_000, 5.0), (20_000, 10.0), (1_000_000, 5.0)] {
        let mut timed = Timed::new("open", agents, Some(0.5), one_thread())?;
        let centres: Vec<[f32; 2]> =
            timed.positions().into_iter().step_by(agents / QUERIES).collect();
        let (mut batch, mut hits, mut positions, mut counts) =
            (Hits::default(), Vec::new(), Vec::new(), [0; 2]);
        let all = |query: fn([f32; 2], f32) -> Query| {
            centres.iter().map(move |&centre| query(centre, radius))
        };
        let [sort, batched, single, nearest, rays, brute] =
            medians(&mut timed.simulation, |simulation, piece| {
                match piece {
                    0 => simulation.query(Query::within([0.0; 2], 0.0), &mut hits)?,
                    1 => simulation
                        .query_batch(all(Query::within), &mut batch)
                        .map(|()| counts[0] = batch.all().len())?,
                    2 => all(Query::within)
                        .try_for_each(|query| simulation.query(query, &mut hits))?,
                    3 => simulation
                        .query_batch(all(|centre, _| Query::nearest(centre, 8)), &mut batch)?,
                    4 => simulation.query_batch(
                        all(|[x, y], _| Query::ray([x + 1.0, y], [x + 24.0, y + 18.0]).limit(1)),
                        &mut batch,
                    )?,
                    _ if agents > 20_000 => {}
                    _ => {
                        simulation.read_positions(&mut positions);
                        let count = |&[x, y]: &[f32; 2]| {
                            let is_near = |[a, b]: &&[f32; 2]| {
                                ((a - x) * (a - x) + (b - y) * (b - y)).sqrt() <= radius
                            };
                            black_box(&positions).iter().filter(is_near).count()
                        };
                        counts[1] = centres.iter().map(count).sum();
                    }
                }
                Ok(())
            })?;
        ensure!(counts[1] == 0 || counts[0] == counts[1], "brute force finds others: {counts:?}");
        let brute = if counts[1] == 0 {
            String::new()
        } else {
            format!(", counting by brute force {brute:.1}")
        };
        println!(
            "  {agents} agents, {radius} m, {} hits each: first sort {sort:.2}, batch {batched:.2}, one by one {single:.2}{brute}; \
             8 nearest {nearest:.2}, first on a ray of 30 m {rays:.2}",
            counts[0] / QUERIES
        );
    }
    changes()
}

fn changes() -> Result<()> {
    let (mut timed, mut ids, mut turn) =
        (Timed::new("open", 20_000, Some(0.5), one_thread())?, Vec::new(), 0);
    timed.simulation.read_ids(&mut ids);
    // It ends within one step.
    let impulse = Impulse::new([4.0, 0.0]).braking(5.0 / timed.simulation.dt());
    let some = || ids.iter().copied().step_by(ids.len() / QUERIES);
    let [step, batched, single, knocked, sliding] =
        medians(&mut timed.simulation, |simulation, piece| {
            turn += 1;
            let speed = Attribute::Speed(1.0 + (turn % 2) as f32);
            match piece {
                1 => simulation.set_attribute_batch(some().map(|agent| (agent, speed)))?,
                2 => some().try_for_each(|agent| simulation.set_attribute(agent, speed))?,

                3 => simulation.apply_impulse_batch(some().map(|agent| (agent, impulse)))?,
                _ => _ = simulation.step()?,
            }
            Ok(())
        })?;
    println!(
        "  {QUERIES} of 20000 agents: speeds in a batch {batched:.2}, one by one {single:.2}; impulses {knocked:.2}, \
         and a step with them {sliding:.2} against {step:.2}"
    );
    Ok(())
}
