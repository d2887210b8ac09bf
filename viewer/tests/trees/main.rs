//! The editor and debugger of behaviour trees, used as a person would.

mod bench;
mod debugging;
mod editing;
mod engine;
mod random_edits;
mod real_files;
mod text;

use throng::{Agent, AgentId, Behaviour, Crowd, CrowdId, Settings, Simulation};

/// A file whose one tree has these nodes, from its third line on.
fn tree(nodes: &str) -> String {
    let lines: String = nodes.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "<root BTCPP_format=\"4\">\n  <BehaviorTree ID=\"Main\">\n{lines}  </BehaviorTree>\n</root>\n"
    )
}

fn sequence(nodes: &[&str]) -> String {
    tree(&format!("<Sequence>\n  {}\n</Sequence>", nodes.join("\n  ")))
}

/// One watched agent, which thinks in every step of 0.1 s and whose key `n` starts as 1.
fn world(behaviour: Behaviour) -> (Simulation, CrowdId, AgentId) {
    let mut simulation = Simulation::new(Settings::default().dt(0.1).threads(1)).unwrap();
    let crowd = Crowd::default().behaviour(behaviour).think_rate(10.0).value("n", 1.0);
    let crowd = simulation.add_crowd(crowd).unwrap();
    let agent = simulation.spawn(crowd, Agent::at([0.0, 0.0])).unwrap();
    simulation.watch(agent, true).unwrap();
    (simulation, crowd, agent)
}
