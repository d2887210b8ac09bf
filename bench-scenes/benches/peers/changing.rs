//! The scenes whose maps and goals keep changing, beside RVO2's bare step.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use throng::{AgentId, Simd, Status};

use crate::rvo2::Rvo2;
use crate::timed::{AGENTS, Timed, one_thread};

/// Each scene runs for 30 s, in so many turns of so many steps. RVO2 takes a few steps between them.
const TURNS: usize = 10;
const STEPS: usize = 90;
const PEER_STEPS: usize = 3;
const STEPS_PER_SECOND: usize = 30;

/// For each time that an agent had to wait for a path, the step in which it began and the steps that it waited.
fn waits(mut timed: Timed) -> Result<Vec<(usize, usize)>> {
    let (mut since, mut waits) = (HashMap::<AgentId, usize>::new(), Vec::new());
    let (mut ids, mut statuses, mut answered) = (Vec::new(), Vec::new(), 0);
    for step in 0..TURNS * STEPS {
        answered += timed.simulation.step()?.paths_answered;
        timed.simulation.read_ids(&mut ids);
        timed.simulation.read_statuses(&mut statuses);
        let pending = ids.iter().zip(&statuses).filter(|(_, status)| **status == Status::Pending);
        let now: HashMap<_, _> =
            pending.map(|(&id, _)| (id, since.remove(&id).unwrap_or(step))).collect();
        waits.extend(
            std::mem::replace(&mut since, now).into_values().map(|first| (first, step - first)),
        );
    }
    waits.extend(since.into_values().map(|first| (first, TURNS * STEPS - first)));
    println!("  {answered} paths were found, {} of them for agents that had none", waits.len());
    Ok(waits)
}

pub fn beside_rvo2(driver: &Path) -> Result<()> {
    let open = Timed::new("open", AGENTS, None, one_thread())?;
    let mut peer = Rvo2::start(driver, &open.positions(), &open.goals()?)?;
    for (scene, agents) in [("horde", 100_000), ("rts", 20_000), ("stealth", 20_000)] {
        println!("\n{scene}: {agents} agents, one thread");
        let start = |simd: Simd| Timed::new(scene, agents, None, one_thread().simd(simd));
        let mut runs = Simd::available()
            .into_iter()
            .rev()
            .take(2)
            .map(|simd| Ok((start(simd)?, Vec::new(), 0)))
            .collect::<Result<Vec<_>>>()?;
        let mut peer_seconds = 0.0;
        for _ in 0..TURNS {
            peer_seconds += peer.step(PEER_STEPS)?;
            for (timed, ticks, lives) in &mut runs {
                for _ in 0..STEPS {
                    let report = timed.simulation.step()?;
                    ticks.push(report.duration.as_secs_f64());
                    *lives += report.agents;
                }
            }
        }
        let peer_nanos = peer_seconds * 1e9 / (AGENTS * TURNS * PEER_STEPS) as f64;
        for (timed, ticks, lives) in &mut runs {
            let nanos = ticks.iter().sum::<f64>() * 1e9 / *lives as f64;
            let later = &mut ticks[STEPS_PER_SECOND..];
            later.sort_by(f64::total_cmp);
            println!(
                "  {}: {nanos:.0} ns an agent, {:.1} times RVO2's {peer_nanos:.0}; the worst tick is {:.1} times the median; {}",
                timed.simulation.simd(),
                peer_nanos / nanos,
                later[later.len() - 1] / later[later.len() / 2],
                timed.quality()
            );
        }
        let waits = waits(start(Simd::default())?)?;
        // At first all agents get an order at once.
        for seconds in [0, 10] {
            let waits = waits.iter().filter(|wait| wait.0 >= seconds * STEPS_PER_SECOND);
            let soon = waits.clone().filter(|wait| 2 * wait.1 <= STEPS_PER_SECOND).count();
            println!(
                "  from {seconds} s on, {:.2}% of those had it within 0.5 s",
                100.0 * soon as f64 / waits.count() as f64
            );
        }
        let first =
            waits.iter().filter(|wait| wait.0 < STEPS_PER_SECOND).map(|wait| wait.0 + wait.1).max();
        println!(
            "  the orders of the first second all had a path after {} steps",
            first.unwrap_or(0)
        );
    }
    Ok(())
}
