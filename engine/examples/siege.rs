//! A siege, whose rules are in the host. siege.cpp and siege.py print the same.

use throng::{Attribute, Hit, Outline, Query, Result, Scene, Simulation};

const SCENE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples/siege/siege.toml");
const WEAK_SPOT: [f32; 2] = [30.0, 15.0];
const TAR: [f32; 2] = [24.0, 15.0];
const CHAPEL: [f32; 2] = [35.0, 15.0];

/// The raiders that a query finds, nearest first.
fn raiders(simulation: &Simulation, query: Query) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    simulation.query(query.teams([0]), &mut hits)?;
    Ok(hits)
}

fn main() -> Result<()> {
    let scene = Scene::load(SCENE)?;
    let mut simulation = scene.start(scene.settings())?;
    let guards = simulation.crowds().nth(1).expect("the scene has guards");
    let mut wall = 1500_usize; // The blows that it can take.
    let (mut slows, mut knocks, mut converts, mut breaches) = (0, 0, 0, 0);

    for tick in 1..=400 {
        simulation.step()?;

        // Each raider at the weak spot strikes it, until it falls.
        if wall > 0 {
            wall = wall.saturating_sub(raiders(&simulation, Query::within(WEAK_SPOT, 3.0))?.len());
            if wall == 0 {
                simulation.set_walkable(Outline::rectangle([29.0, 13.0], [32.0, 17.0]), true)?;
                breaches += 1;
            }
        }

        // Tar slows those whom it hits for good.
        if tick % 50 == 0 {
            for hit in raiders(&simulation, Query::within(TAR, 3.0))? {
                simulation.set_attribute(hit.agent, Attribute::Speed(1.0))?;
                slows += 1;
            }
        }

        // A stone falls on the raider nearest to the weak spot, and scatters those round them.
        if tick % 30 == 0 {
            for target in raiders(&simulation, Query::nearest(WEAK_SPOT, 1))? {
                let centre = simulation.agent(target.agent)?.position;
                for hit in raiders(&simulation, Query::within(centre, 2.5))? {
                    let [x, y] = simulation.agent(hit.agent)?.position;
                    let away = [3.0 * (x - centre[0]), 3.0 * (y - centre[1])];
                    simulation.apply_impulse(hit.agent, away)?;
                    knocks += 1;
                }
            }
        }

        // The priest wins over the nearest raider that he can see.
        if tick % 10 == 0 {
            for hit in raiders(&simulation, Query::within(CHAPEL, 6.0).in_sight().limit(1))? {
                simulation.transfer(hit.agent, guards)?;
                converts += 1;
            }
        }
    }

    let mut picks = 0;
    for guard in simulation.agents_of(guards)? {
        picks += simulation.number(guard, "picks")? as u32;
    }
    print!("{slows} slowed, {knocks} knocked back, {converts} converted, ");
    println!("{picks} targets picked, {breaches} breach");
    println!("{} agents left, hash {:016x}", simulation.agent_count(), simulation.state_hash());
    assert!(
        ![slows, knocks, converts, picks, breaches].contains(&0),
        "a rule never came into play"
    );
    Ok(())
}
