//! A raid on a granary, which plays itself: a game written against Throng's first release.
//!
//! Raiders find the gate shut, open it at the winch, fill their sacks and go home, while the watch
//! raises the alarm and hides. The game is saved in the middle, and played to its end twice.
//!
//! Every later release must build and pass this file unedited. So it asserts what the manual
//! promises, with wide margins, and no hash, position or number of steps.

use std::sync::mpsc;

use throng::{
    Agent, AgentId, Batch, Behaviour, ComponentId, Crowd, Event, LeafType, Map, Message,
    MessageType, Obstacle, Outcome, Outline, Phase, Result, Settings, Sight, Simulation, System,
    Value, ValueKind,
};

const RAIDERS: usize = 4;
const SACKS_EACH: f32 = 10.0;
const WINCH: [f32; 2] = [17.0, 3.0];
/// Simulated seconds. The raid takes about a twentieth of this.
const TIME_LIMIT: f32 = 600.0;

/// A raider goes where the player says until it is in the granary, and then acts by itself.
const RAIDER: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Raider">
    <Sequence>
      <Locate position="{here}"/>
      <ScriptCondition code="x(here) > 30"/>
      <Plunder sacks="{sacks}"/>
      <RetryUntilSuccessful num_attempts="-1">
        <MoveTo goal="{camp}"/>
      </RetryUntilSuccessful>
      <SendMessage type="delivery" arguments="sacks={sacks}"/>
      <Script code="sacks := 0"/>
    </Sequence>
  </BehaviorTree>
</root>"#;

/// A watchman hides when it sees a raider, or is told of one.
const WATCHMAN: &str = r#"
<root BTCPP_format="4">
  <BehaviorTree ID="Watchman">
    <Sequence>
      <Fallback>
        <ReceiveMessage type="alarm"/>
        <Sequence>
          <CanSee team="0"/>
          <SendMessage type="alarm" team="1"/>
        </Sequence>
      </Fallback>
      <RetryUntilSuccessful num_attempts="-1">
        <MoveTo goal="38;18"/>
      </RetryUntilSuccessful>
      <Despawn/>
    </Sequence>
  </BehaviorTree>
</root>"#;

/// The action that fills a sack on each tick, until the raider can carry no more.
fn plunder(batch: &mut Batch<'_>) {
    batch.each(|raider| {
        let sacks = raider.number("sacks").unwrap_or(0.0) + 1.0;
        raider.set("sacks", sacks).expect("the port holds a number");
        if sacks < SACKS_EACH { Outcome::Running } else { Outcome::Success }
    });
}

struct Game {
    world: Simulation,
    /// The metres that each agent has walked.
    walked: ComponentId<f32>,
    raiders: Vec<AgentId>,
}

impl Game {
    /// An empty world with the game's code, which no save holds.
    fn new(settings: Settings) -> Result<Self> {
        let mut world = Simulation::new(settings)?;
        world.add_leaf(LeafType::action("Plunder").output("sacks", ValueKind::Number), plunder)?;
        let walked = world.add_component("walked", 0.0_f32)?;
        world.add_system(System::named("walk").phase(Phase::End), move |chunk| {
            for (metres, [x, y]) in chunk.column(walked)?.iter_mut().zip(chunk.velocities()) {
                *metres += (x * x + y * y).sqrt() * chunk.dt();
            }
            Ok(())
        })?;
        Ok(Self { world, walked, raiders: Vec::new() })
    }

    /// The camp lies west of a wall with one gate, and the granary east of it.
    fn start() -> Result<Self> {
        let map = Map::from_grid(40, 20, 1.0, |x, y| x != 20 || (7..13).contains(&y))?;
        let mut game = Self::new(Settings::default().map(map).dt(0.1))?;
        let world = &mut game.world;
        let gate = Outline::rectangle([20.0, 7.0], [21.0, 13.0]);
        world.add_obstacle(Obstacle::new(gate).name("gate"))?;
        world.add_message_type(MessageType::named("alarm"))?;
        world.add_message_type(
            MessageType::named("delivery").argument("sacks", ValueKind::Number),
        )?;

        let raiders = Crowd::default().team(0).speed(3.0).value("camp", [0.0, 0.0]);
        let raiders = world.add_crowd(raiders.behaviour(Behaviour::from_xml(RAIDER)?))?;
        for place in 0..RAIDERS {
            let camp = [4.0, 7.0 + 2.0 * place as f32];
            let raider = world.spawn(raiders, Agent::at(camp))?;
            world.set_value(raider, "camp", camp)?;
            game.raiders.push(raider);
        }

        // The second watchman is too far off to see a raider, and depends on the alarm.
        let watch = Crowd::default().team(1).sight(Sight::default().range(6.0).angle(360.0));
        let watch = world.add_crowd(watch.speed(3.0).behaviour(Behaviour::from_xml(WATCHMAN)?))?;
        world.spawn_batch(watch, [Agent::at([25.0, 13.0]), Agent::at([38.0, 1.0])])?;
        Ok(game)
    }

    fn load(save: &[u8], raiders: &[AgentId]) -> Result<Self> {
        let mut game = Self::new(Settings::default())?;
        game.world.load_bytes(save)?;
        game.raiders = raiders.to_vec();
        Ok(game)
    }

    fn seconds(&self) -> f32 {
        self.world.tick() as f32 * self.world.dt()
    }

    fn say(&self, news: &str) {
        println!("{:5.1} s  {news}", self.seconds());
    }

    fn step(&mut self) -> Result<()> {
        assert!(self.seconds() < TIME_LIMIT, "the raid is stuck");
        self.world.step()?;
        for event in self.world.events() {
            match event {
                Event::Despawned { agent, .. } => {
                    self.say(&format!("Watchman {} hides", agent.index()))
                }
                Event::Rejected { error, .. } => return Err(error.clone()),
                _ => {}
            }
        }
        Ok(())
    }

    fn wait_for(&mut self, is_awaited: impl Fn(&Event) -> bool) -> Result<()> {
        self.step()?;
        while !self.world.events().iter().any(&is_awaited) {
            self.step()?;
        }
        Ok(())
    }

    /// The player's part, which ends while the first sacks are being filled.
    fn break_in(&mut self) -> Result<()> {
        let (chief, gate) = (self.raiders[0], self.world.obstacle_named("gate")?);
        let granary = [[34.0, 9.0], [34.0, 11.0], [34.0, 13.0], [34.0, 15.0]];
        self.world.move_to_batch(self.raiders.iter().copied().zip(granary))?;
        self.wait_for(|event| matches!(event, Event::Unreachable { .. }))?;
        self.say("The gate is shut, so the chief goes to the winch");

        self.world.move_to(chief, WINCH)?;
        self.wait_for(|event| matches!(event, Event::Arrived { agent, .. } if *agent == chief))?;
        for &raider in &self.raiders {
            assert!(self.world.agent(raider)?.position[0] < 20.0, "nobody passes a shut gate");
        }

        // The others have kept their orders, and set out by themselves.
        self.world.set_open(gate, true)?;
        self.world.move_to(chief, granary[0])?;
        self.say("The gate opens");
        while self.world.number(chief, "sacks")? == 0.0 {
            self.step()?;
        }
        self.say("The chief fills a sack");
        Ok(())
    }

    /// Plays until all are home, and returns the hash of the end.
    fn finish(&mut self) -> Result<u64> {
        assert!(self.world.is_open(self.world.obstacle_named("gate")?)?);
        let (sender, deliveries) = mpsc::channel::<Message>();
        let _subscription = self.world.subscribe("delivery", move |messages| {
            for message in messages {
                sender.send(message.clone()).expect("the game listens");
            }
        })?;
        let mut away = self.raiders.clone();
        while !away.is_empty() || self.world.agent_count() > RAIDERS {
            self.step()?;
            for delivery in deliveries.try_iter() {
                let raider = delivery.sender().expect("a tree signs its messages");
                let metres = *self.world.component(raider, self.walked)?;
                self.say(&format!("Raider {} is home after {metres:.0} m", raider.index()));
                assert_eq!(delivery.get("sacks"), Some(&Value::Number(SACKS_EACH)));
                assert!(metres > 40.0, "the way there and back is over 50 m");
                assert!(away.contains(&raider), "each comes home once");
                away.retain(|&other| other != raider);
            }
        }
        self.say("The raid is won");
        Ok(self.world.state_hash())
    }
}

fn main() -> Result<()> {
    let mut game = Game::start()?;
    game.break_in()?;
    let save = game.world.snapshot()?.to_bytes()?;
    game.say("Saved");
    let end = game.finish()?;

    let mut loaded = Game::load(&save, &game.raiders)?;
    loaded.say("Loaded into a new simulation");
    assert_eq!(loaded.finish()?, end, "a saved game comes to the same end");
    Ok(())
}
