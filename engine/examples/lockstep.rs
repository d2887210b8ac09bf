//! Two peers that never wait for each other. Each guesses that the other does nothing, and rolls back when an input comes late.

use std::collections::{BTreeMap, VecDeque};

use throng::{AgentId, Crowd, Map, Result, Scatter, Settings, Simulation, Snapshot};

/// The steps that each player's packets take.
const LAG: [u64; 2] = [3, 7];
const STEPS: u64 = 200;

/// A player's order to all its agents, before the step from `tick`.
#[derive(Clone, Copy)]
struct Input {
    tick: u64,
    player: usize,
    goal: [f32; 2],
}

struct Peer {
    simulation: Simulation,
    armies: Vec<Vec<AgentId>>,
    /// By tick and player, so that both peers apply them in one order.
    inputs: BTreeMap<(u64, usize), [f32; 2]>,
    /// From before each of the last steps.
    history: VecDeque<Snapshot>,
    rollbacks: usize,
}

impl Peer {
    fn new(threads: usize) -> Result<Self> {
        let map = Map::from_grid(60, 60, 1.0, |column, row| column % 10 > 2 || row % 10 > 2)?;
        let mut simulation = Simulation::new(Settings::default().map(map).threads(threads))?;
        let crowd = simulation.add_crowd(Crowd::default())?;
        let armies = (0..2)
            .map(|_| simulation.scatter(crowd, Scatter::count(300)))
            .collect::<Result<_>>()?;
        Ok(Self {
            simulation,
            armies,
            inputs: BTreeMap::new(),
            history: VecDeque::new(),
            rollbacks: 0,
        })
    }

    fn receive(&mut self, Input { tick, player, goal }: Input) -> Result<()> {
        self.inputs.insert((tick, player), goal);
        if let Some(index) = self.history.iter().position(|snapshot| snapshot.tick() == tick) {
            self.simulation.restore(&self.history[index])?;
            self.history.truncate(index);
            self.rollbacks += 1;
        }
        Ok(())
    }

    fn advance_to(&mut self, end: u64) -> Result<()> {
        for tick in self.simulation.tick()..end {
            self.history.retain(|snapshot| snapshot.tick() + LAG[0].max(LAG[1]) >= tick);
            self.history.push_back(self.simulation.snapshot()?);
            for (&(_, player), &goal) in self.inputs.range((tick, 0)..(tick + 1, 0)) {
                self.simulation
                    .move_to_batch(self.armies[player].iter().map(|&agent| (agent, goal)))?;
            }
            self.simulation.step()?;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let inputs: Vec<Input> = (0..12)
        .map(|turn| Input {
            tick: 15 * turn,
            player: turn as usize % 2,
            goal: [5.0, 35.0].map(|start| (start + 10.0 * turn as f32) % 60.0),
        })
        .collect();
    let (mut peers, mut steps_apart) = ([Peer::new(1)?, Peer::new(2)?], 0);
    for now in 0..STEPS {
        for (player, peer) in peers.iter_mut().enumerate() {
            let arrival = |input: &Input| {
                input.tick + if input.player == player { 0 } else { LAG[input.player] }
            };
            inputs
                .iter()
                .filter(|input| arrival(input) == now)
                .try_for_each(|&input| peer.receive(input))?;
            peer.advance_to(now + 1)?;
        }
        steps_apart +=
            usize::from(peers[0].simulation.state_hash() != peers[1].simulation.state_hash());
    }
    for peer in &peers {
        println!("{:016x} after {} rollbacks", peer.simulation.state_hash(), peer.rollbacks);
    }
    assert!(steps_apart > 0, "the guesses were wrong at times");
    assert_eq!(peers[0].simulation.state_hash(), peers[1].simulation.state_hash());
    Ok(())
}
