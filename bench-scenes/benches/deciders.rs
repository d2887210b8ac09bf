//! Each decider on the tree of its example, and a search of Connect Four.

#[path = "../../engine/examples/connect_four.rs"]
#[expect(dead_code, reason = "only its game is needed")]
mod connect_four;

use std::time::Duration;

use anyhow::Result;
use criterion::{Criterion, Throughput};
use throng::{Mcts, Scatter, Scene};

const AGENTS: usize = 4096;

/// Times the `trees` stage of an example whose first crowd has been given more agents.
fn example(criterion: &mut Criterion, name: &str) -> Result<()> {
    let scene = Scene::load(format!(
        "{}/../docs/examples/deciders/{name}.toml",
        env!("CARGO_MANIFEST_DIR")
    ))?;
    let (mut simulation, mut crowds) = (scene.start(scene.settings().threads(1))?, Vec::new());
    simulation.step()?;
    simulation.read_crowds(&mut crowds);
    let added = simulation.scatter(crowds[0], Scatter::count(AGENTS))?;
    if simulation.ranks().next().is_some() {
        let squads: Vec<_> = added
            .chunks(6)
            .map(|members| simulation.form_unit(members))
            .collect::<Result<_, _>>()?;
        squads.chunks(3).try_for_each(|parts| simulation.join_units(parts).map(drop))?;
    }
    let mut step = || {
        simulation.step().map_or(Duration::ZERO, |report| {
            report.stages().filter(|stage| stage.0 == "trees").map(|stage| stage.1).sum()
        })
    };
    let mut group = criterion.benchmark_group("deciders");
    group
        .throughput(Throughput::Elements(AGENTS as u64))
        .sample_size(10)
        .warm_up_time(Duration::from_millis(20))
        .measurement_time(Duration::from_millis(200));
    group.bench_function(name, |bench| bench.iter_custom(|steps| (0..steps).map(|_| step()).sum()));
    Ok(())
}

fn main() -> Result<()> {
    let criterion = &mut Criterion::default().configure_from_args();
    ["machine", "subsumption", "rules", "htn", "goap", "duel", "command"]
        .into_iter()
        .try_for_each(|name| example(criterion, name))?;
    let (game, search) = (connect_four::ConnectFour::default(), Mcts::default().iterations(1000));
    criterion
        .benchmark_group("deciders")
        .throughput(Throughput::Elements(1000))
        .bench_function("mcts", |bench| bench.iter(|| search.search(&game)));
    criterion.final_summary();
    Ok(())
}
