//! The host that made the old files, and the two texts that are kept beside them.

use std::sync::{Arc, Mutex};

use throng::*;

use crate::read_back::{ReadBack, agent, list, maybe, speed_now, value};

/// The arguments that the old files' types of message have.
const ARGUMENTS: [&str; 4] = ["level", "place", "word", "who"];

/// A simulation with the leaves and components that the old files need.
pub struct Host {
    pub simulation: Simulation,
    pub coins: ComponentId<u32>,
    pub friend: ComponentId<Option<AgentId>>,
}

/// Adds 1 to its port `count` in each tick until that is 25, and 100 if it starts or is halted.
struct Count;

fn add_to_count(batch: &mut Batch<'_>, amount: f32) {
    batch.each(|actor| {
        let count = actor.number("count").unwrap() + amount;
        actor.set("count", count).unwrap();
        if count % 100.0 < 25.0 { Outcome::Running } else { Outcome::Success }
    });
}

impl Leaf for Count {
    fn start(&self, batch: &mut Batch<'_>) {
        add_to_count(batch, 100.0);
    }

    fn tick(&self, batch: &mut Batch<'_>) {
        add_to_count(batch, 1.0);
    }

    fn halt(&self, batch: &mut Batch<'_>) {
        add_to_count(batch, 100.0);
    }
}

impl Host {
    pub fn new(settings: Settings) -> Self {
        let mut simulation = Simulation::new(settings.threads(1)).unwrap();
        let count = LeafType::action("Count").output("count", ValueKind::Number);
        simulation.add_leaf(count, Count).unwrap();
        let coins = simulation.add_component("coins", 0).unwrap();
        let friend = simulation.add_component("friend", None).unwrap();
        Self { simulation, coins, friend }
    }

    pub fn load(bytes: &[u8]) -> Self {
        let mut host = Self::new(Settings::default());
        host.simulation.load_bytes(bytes).unwrap();
        host
    }

    /// What `read` gives, and the components that are not at their initial values.
    pub fn read_back(&self, read: fn(&Simulation) -> ReadBack) -> ReadBack {
        let (mut text, mut ids) = (read(&self.simulation), Vec::new());
        self.simulation.read_ids(&mut ids);
        ids.sort();
        for id in ids {
            let coins = *self.simulation.component(id, self.coins).unwrap();
            let friend = *self.simulation.component(id, self.friend).unwrap();
            if coins != 0 || friend.is_some() {
                let subject = format!("agent {} components", agent(id));
                text.add(&subject, "coins", coins);
                text.add(&subject, "friend", maybe(friend.map(agent)));
            }
        }
        text
    }

    /// The text of `NAME.txt`: all that can be read, and then what only adding things shows.
    pub fn contents(mut self) -> String {
        let mut text = self.read_back(ReadBack::of);
        let (simulation, mut ids) = (&mut self.simulation, Vec::new());
        simulation.read_ids(&mut ids);
        let first = simulation.agent(*ids.iter().min().unwrap()).unwrap();
        let place = Place::xyz([first.position[0], first.position[1], first.height]);
        let crowds: Vec<_> = simulation.crowds().collect();
        let newcomers: Vec<_> = (crowds.iter().chain(&[first.crowd; 2]))
            .map(|&crowd| simulation.spawn(crowd, Agent::at(place)).unwrap())
            .collect();
        for &id in &newcomers[..crowds.len()] {
            let state = simulation.agent(id).unwrap();
            let subject = format!("newcomer {} to crowd {}", agent(id), state.crowd.index());
            text.add(&subject, "radius", state.radius);
            text.add(&subject, "speed", speed_now(&state));
            let mut keys: Vec<_> = simulation.keys(id).into_iter().flatten().collect();
            keys.sort_unstable();
            for key in keys {
                let held = value(simulation.value(id, key).unwrap().as_ref());
                if !["0", "-", "''"].contains(&&*held) {
                    text.add(&subject, key, held);
                }
            }
        }
        let pair = &newcomers[crowds.len()..];
        text.add("next", "agents", list(pair.iter().copied().map(agent)));
        let group = simulation.form_group(pair, Formation::line());
        text.add("next", "group", maybe(group.ok().map(GroupId::to_bits)));
        let object = simulation.add_object(SmartObject::new("probe", [place]));
        text.add("next", "object", maybe(object.ok().map(ObjectId::to_bits)));
        let beside = first.position.map(|part| part + 0.1);
        let obstacle = Obstacle::new(Outline::rectangle(first.position, beside));
        let obstacle = simulation.add_obstacle(obstacle);
        text.add("next", "obstacle", maybe(obstacle.ok().map(ObstacleId::to_bits)));
        for name in own_message_types(simulation) {
            let room = (0..50).take_while(|_| simulation.publish(&Message::new(&name)).is_ok());
            text.add("room for messages, up to 50", &name, room.count());
        }
        text.to_string()
    }

    /// The text of `NAME.steps.txt`: the messages, events and changes of each step that do not depend on motion.
    pub fn steps(&mut self, count: usize, mut step: impl FnMut(&mut Simulation, usize)) -> String {
        let (mut text, delivered) = (String::new(), Arc::new(Mutex::new(Vec::new())));
        let names = own_message_types(&self.simulation);
        let subscribe = |name: &String| {
            let delivered = Arc::clone(&delivered);
            let note =
                move |all: &[Message]| delivered.lock().unwrap().extend(all.iter().map(message));
            self.simulation.subscribe(name, note).unwrap()
        };
        let _subscriptions: Vec<_> = names.iter().map(subscribe).collect();
        let mut earlier = self.read_back(ReadBack::without_motion);
        for index in 0..count {
            step(&mut self.simulation, index);
            let now = self.read_back(ReadBack::without_motion);
            let mut lines = std::mem::take(&mut *delivered.lock().unwrap());
            lines.extend(self.simulation.events().iter().filter_map(event));
            lines.extend(now.changes_since(&earlier).to_string().lines().map(str::to_owned));
            text.extend(lines.iter().map(|line| format!("{} {line}\n", self.simulation.tick())));
            earlier = now;
        }
        text
    }
}

fn own_message_types(simulation: &Simulation) -> Vec<String> {
    let is_own = |name: &&str| ["bell", "note"].contains(name);
    simulation.message_types().filter(is_own).map(str::to_owned).collect()
}

fn message(message: &Message) -> String {
    let [by, to] = [message.sender(), message.recipient()].map(|id| maybe(id.map(agent)));
    let arguments = list(ARGUMENTS.map(|name| value(message.get(name))));
    format!("message {} by {by} to {to}: {arguments}", message.type_name())
}

/// Errors go by their kind and line, since their wording may change.
fn event(event: &Event) -> Option<String> {
    Some(match event {
        Event::Toggled { obstacle, open, .. } => {
            format!("toggled {} to {open}", obstacle.to_bits())
        }
        Event::Despawned { agent: id, .. } => format!("despawned {}", agent(*id)),
        Event::Spawned { agent: id, .. } => format!("spawned {}", agent(*id)),
        Event::ScriptSpawned { agent: id, .. } => format!("script spawned {}", agent(*id)),
        Event::Promoted { agent: id, unit, .. } => {
            format!("promoted {} in unit {}", agent(*id), unit.to_bits())
        }
        Event::Printed { script, agent: id, text, .. } => {
            format!("{script} printed for {}: {text}", maybe(id.map(agent)))
        }
        Event::ScriptFailed { agent: id, times, error, .. } => {
            let (id, line) = (maybe(id.map(agent)), maybe(error.line()));
            format!("script failed for {id}, {times} times: {:?} in line {line}", error.kind())
        }
        Event::Overflow { message_type, unsent, undelivered, .. } => {
            format!("overflow of {message_type}: {unsent} unsent, {undelivered} undelivered")
        }
        Event::Rejected { agent: id, error, .. } => {
            format!("rejected for {}: {:?}", maybe(id.map(agent)), error.kind())
        }
        Event::OverBudget { agent: id, .. } => format!("over budget for {}", agent(*id)),
        Event::PolicyFailed { agent: id, .. } => format!("policy failed for {}", agent(*id)),
        _ => return None,
    })
}
