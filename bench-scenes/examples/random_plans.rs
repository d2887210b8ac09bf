//! Runs a range of random plans, and reports the share in which everybody arrives.
//!
//! Each plan that fails, or takes over three quarters of its time, is left in a numbered folder under FOLDER, for
//! `throng run FOLDER/N/scene.toml --gif N.gif`.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use throng_scenes::plans::Plan;

fn main() -> Result<()> {
    let [_, first, count, folder] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: random_plans FIRST COUNT FOLDER");
    };
    let (first, count): (u64, u64) = (first.parse()?, count.parse()?);
    let (mut failed, mut overlap, mut time) = (0, 0.0_f64, 0.0);
    for seed in first..first + count {
        let folder = Path::new(folder).join(seed.to_string());
        let outcome = Plan::random(seed).run(&folder).with_context(|| format!("plan {seed}"))?;
        match outcome.holds() && outcome.share_of_time < 0.75 {
            true => fs::remove_dir_all(folder)?,
            false => println!("plan {seed}: {outcome:.3?}"),
        }
        failed += u64::from(!outcome.holds());
        (overlap, time) = (overlap.max(outcome.overlap), time + outcome.share_of_time);
    }
    println!(
        "{} of {count} plans hold; worst overlap {:.1}%; mean share of the time {:.3}",
        count - failed,
        100.0 * overlap,
        time / count as f32
    );
    ensure!(1000 * failed <= count, "more than one plan in a thousand failed");
    Ok(())
}
