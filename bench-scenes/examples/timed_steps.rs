//! The Rust side of `bindings/python/benches/overhead.py`.
//!
//! For each number on standard input it takes so many steps of `open`, reads the positions after each,
//! and prints the seconds that this took and the hash.

use std::hint::black_box;
use std::time::Instant;
use std::{env, io};

use anyhow::{Result, bail};
use throng_scenes::{Opened, Size};

fn main() -> Result<()> {
    let [_, agents, threads] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: timed_steps AGENTS THREADS");
    };
    let (size, threads) = (Size { agents: Some(agents.parse()?), density: None }, threads.parse()?);
    let scene = Opened::named("open".as_ref(), size)?;
    let mut simulation = scene.start(None, |settings| settings.threads(threads))?;
    let mut positions = Vec::new();
    for line in io::stdin().lines() {
        let (steps, start): (u64, _) = (line?.trim().parse()?, Instant::now());
        for _ in 0..steps {
            simulation.step()?;
            simulation.read_positions(&mut positions);
            black_box(&positions);
        }
        let seconds = start.elapsed().as_secs_f64();
        println!("{seconds} {:016x}", simulation.state_hash());
    }
    Ok(())
}
