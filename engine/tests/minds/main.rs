//! Trees, senses and messages, through the public API.

mod command;
mod conformance;
mod files;
mod host;
mod leaves;
mod machines;
mod messages;
mod networks;
mod nodes;
mod observations;
mod planners;
mod policies;
mod random_trees;
mod reference;
mod rules;
mod search;
mod senses;
mod tactics;

use std::sync::{Arc, Mutex};

use throng::*;

fn tree(nodes: &str) -> Result<Behaviour> {
    Behaviour::from_xml(&format!(
        "<root BTCPP_format=\"4\">\n<BehaviorTree ID=\"Main\">\n{nodes}\n</BehaviorTree></root>"
    ))
}

fn thinking(nodes: &str) -> Crowd {
    Crowd::default().behaviour(tree(nodes).unwrap())
}

/// 40 m square, with a wall along x = 20 up to y = 30.
fn walled() -> Simulation {
    let map = Map::from_grid(40, 40, 1.0, |column, row| column != 20 || row >= 30).unwrap();
    Simulation::new(Settings::default().dt(0.1).threads(1).map(map)).unwrap()
}

fn add(simulation: &mut Simulation, crowd: Crowd, position: [f32; 2]) -> AgentId {
    let crowd = simulation.add_crowd(crowd).unwrap();
    simulation.spawn(crowd, Agent::at(position)).unwrap()
}

fn run(simulation: &mut Simulation, steps: usize) {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
}

fn distance(simulation: &Simulation, agent: AgentId, [x, y]: [f32; 2]) -> f32 {
    let position = simulation.agent(agent).unwrap().position;
    (position[0] - x).hypot(position[1] - y)
}

/// Open ground with steps of 0.1 s.
fn open() -> Simulation {
    Simulation::new(Settings::default().dt(0.1).threads(1)).unwrap()
}

/// A crowd that thinks in every step.
fn alert(nodes: &str) -> Crowd {
    thinking(nodes).think_rate(10.0)
}

/// Steps, and returns all events.
fn events_of(simulation: &mut Simulation, steps: usize) -> Vec<Event> {
    let step = |_| {
        simulation.step().unwrap();
        simulation.events().to_vec()
    };
    (0..steps).flat_map(step).collect()
}

/// A list that leaves and handlers on any thread add to.
struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn share(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Logs the messages of a type until the subscription is dropped.
fn listen(simulation: &mut Simulation, message_type: &str, log: &Log<Message>) -> Subscription {
    let log = log.share();
    simulation
        .subscribe(message_type, move |messages| {
            messages.iter().for_each(|message| log.push(message.clone()))
        })
        .unwrap()
}

/// An action that never ends, and logs its starts and halts with their ticks.
struct Endless(Log<(u64, &'static str)>);

impl Leaf for Endless {
    fn start(&self, batch: &mut Batch<'_>) {
        (0..batch.count()).for_each(|_| self.0.push((batch.tick(), "start")));
    }

    fn tick(&self, _: &mut Batch<'_>) {}

    fn halt(&self, batch: &mut Batch<'_>) {
        (0..batch.count()).for_each(|_| self.0.push((batch.tick(), "halt")));
    }
}

fn with_endless() -> (Simulation, Log<(u64, &'static str)>) {
    let (mut simulation, log) = (open(), Log::new());
    simulation.add_leaf(LeafType::action("Endless"), Endless(log.share())).unwrap();
    (simulation, log)
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error:?} lacks {cause:?}");
}

/// Logs its port `say`. As the action `Do` it logs that with `+` when it starts and with `-` when it is halted, and
/// succeeds once its port `until` is true.
struct Speaker(Log<String>);

impl Speaker {
    fn say(&self, batch: &mut Batch<'_>, sign: &str) {
        batch.each(|actor| {
            let Some(Value::Text(text)) = actor.get("say") else { panic!() };
            self.0.push(format!("{sign}{text}"));
            if sign.is_empty() { Outcome::Success } else { Outcome::Running }
        });
    }
}

impl Leaf for Speaker {
    fn start(&self, batch: &mut Batch<'_>) {
        self.say(batch, "+");
    }

    fn tick(&self, batch: &mut Batch<'_>) {
        batch.each(|actor| {
            if actor.number("until").is_some_and(|truth| truth != 0.0) {
                Outcome::Success
            } else {
                Outcome::Running
            }
        });
    }

    fn halt(&self, batch: &mut Batch<'_>) {
        self.say(batch, "-");
    }
}

/// One agent that thinks in every step, with the leaves `Say` and `Do`, and the message `bell`.
struct Stage {
    simulation: Simulation,
    agent: AgentId,
    log: Log<String>,
}

impl Stage {
    fn new(nodes: &str) -> Self {
        let (mut simulation, log) = (open(), Log::new());
        let speaker = Speaker(log.share());
        simulation
            .add_leaf(
                LeafType::instant("Say").input("say", ValueKind::Text),
                move |batch: &mut Batch<'_>| speaker.say(batch, ""),
            )
            .unwrap();
        simulation
            .add_leaf(
                LeafType::action("Do")
                    .input("say", ValueKind::Text)
                    .input("until", ValueKind::Number),
                Speaker(log.share()),
            )
            .unwrap();
        simulation
            .add_message_type(MessageType::named("bell").argument("note", ValueKind::Number))
            .unwrap();
        let agent = add(&mut simulation, alert(nodes).stand_ins(true), [0.0; 2]);
        Self { simulation, agent, log }
    }

    fn set(&mut self, key: &str, value: f32) -> &mut Self {
        self.simulation.set_value(self.agent, key, value).unwrap();
        self
    }

    /// What is logged in so many steps.
    fn after(&mut self, steps: usize) -> String {
        run(&mut self.simulation, steps);
        self.log.take().join(" ")
    }
}
