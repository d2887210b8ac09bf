//! A host with its own component, system and executor: walkers that tire, rest and go on.

use std::thread;

use throng::{Chunk, Crowd, Executor, Phase, Result, Scatter, Settings, Simulation, System};

/// Stands in for a game's job system.
struct Jobs;

impl Executor for Jobs {
    fn workers(&self) -> usize {
        2
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        thread::scope(|scope| {
            (1..tasks).for_each(|index| _ = scope.spawn(move || task(index)));
            task(0);
        });
    }
}

/// The hash after 10 s, and how many are out of breath then.
fn run(settings: Settings) -> Result<(u64, usize)> {
    let mut simulation = Simulation::new(settings.dt(0.1))?;
    let breath = simulation.add_component("breath", 1.0_f32)?;
    let breathe = move |chunk: &mut Chunk<'_>| {
        for ((&agent, [x, y]), breath) in
            chunk.ids().iter().zip(chunk.velocities()).zip(chunk.column(breath)?)
        {
            let effort = (x * x + y * y) * (1.0 + (agent.index() % 5) as f32 / 4.0);
            *breath = (*breath + (0.1 - 0.2 * effort) * chunk.dt()).clamp(0.0, 1.0);
            if *breath == 0.0 {
                chunk.stop(agent);
            } else if *breath > 0.4 {
                chunk.move_to(agent, [1000.0, 0.0]);
            }
        }
        Ok(())
    };
    simulation.add_system(System::named("breathe").phase(Phase::Decide), breathe)?;
    let walkers = simulation.add_crowd(Crowd::default())?;
    simulation.scatter(walkers, Scatter::count(5000))?;
    for _ in 0..100 {
        simulation.step()?;
    }
    let mut breaths = Vec::new();
    simulation.read_component(breath, &mut breaths)?;
    Ok((simulation.state_hash(), breaths.iter().filter(|&&breath| breath < 0.2).count()))
}

fn main() -> Result<()> {
    let (hash, winded) = run(Settings::default().executor(Jobs))?;
    println!("{winded} of 5,000 are out of breath; the hash is {hash:016x}");
    assert!(winded > 0);
    assert_eq!(run(Settings::default().threads(1))?, (hash, winded), "one thread gives the same");
    Ok(())
}
