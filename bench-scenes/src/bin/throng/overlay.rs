//! What pictures show besides walls and agents: a layer, smart objects, messages, and where agents were despawned.

use std::sync::mpsc::{self, Receiver};

use anyhow::Result;
use throng::{AgentId, Event, Message, Simulation, Subscription};

use crate::picture::crowd_colour;

/// Seconds for which a message shows.
const LINE_SECONDS: f32 = 0.3;
/// Indices into the colours of crowds.
const GREY: usize = 0;
const AMBER: usize = 3;

/// A line with round ends, in metres.
pub struct Mark {
    pub start: [f32; 2],
    pub line: [f32; 2],
    pub radius: f32,
    pub colour: usize,
    pub strength: f32,
}

#[derive(Default)]
pub struct Overlay {
    /// The influence layer to shade the ground by.
    pub layer: Option<String>,
    messages: Option<(Subscription, Receiver<[AgentId; 2]>)>,
    /// The recent messages: each with its tick, sender and recipient.
    lines: Vec<(u64, [AgentId; 2])>,
    despawned: Vec<([f32; 2], f32)>,
}

impl Overlay {
    /// An overlay that shades by `layer`, and draws each message of `message_type` that has one
    /// recipient.
    pub fn new(
        simulation: &mut Simulation,
        layer: Option<&str>,
        message_type: Option<&str>,
    ) -> Result<Self> {
        layer.map(|layer| simulation.influence(layer, [0.0; 2])).transpose()?;
        let (sender, receiver) = mpsc::channel();
        let pass_on = move |messages: &[Message]| {
            messages
                .iter()
                .filter_map(|message| Some([message.sender()?, message.recipient()?]))
                .for_each(|ends| _ = sender.send(ends));
        };
        let messages = message_type
            .map(|name| simulation.subscribe(name, pass_on))
            .transpose()?
            .map(|subscription| (subscription, receiver));
        Ok(Self { layer: layer.map(str::to_owned), messages, ..Self::default() })
    }

    /// Records the last step's messages and despawns. Call it after each step.
    pub fn after_step(&mut self, simulation: &Simulation) {
        self.lines
            .retain(|(tick, _)| (simulation.tick() - tick) as f32 * simulation.dt() < LINE_SECONDS);
        self.lines.extend(
            self.messages
                .iter()
                .flat_map(|(_, receiver)| receiver.try_iter())
                .map(|ends| (simulation.tick(), ends)),
        );
        self.despawned.extend(simulation.events().iter().filter_map(|event| {
            if let Event::Despawned { position, height, .. } = event {
                Some((*position, *height))
            } else {
                None
            }
        }));
    }

    /// Those at the heights that a picture `shows`.
    pub fn marks(&self, simulation: &Simulation, shows: impl Fn(f32) -> bool) -> Vec<Mark> {
        let objects = simulation.objects().filter_map(|(object, _)| simulation.object(object).ok());
        let slots = objects
            .flat_map(|object| object.slots)
            .filter(|slot| slot.height().is_none_or(&shows))
            .map(|slot| Mark {
                start: slot.xy(),
                line: [0.0; 2],
                radius: 0.6,
                colour: AMBER,
                strength: 0.75,
            });
        let crosses =
            self.despawned.iter().filter(|(_, height)| shows(*height)).flat_map(|&([x, y], _)| {
                [-0.25, 0.25].map(|rise| Mark {
                    start: [x - 0.25, y - rise],
                    line: [0.5, 2.0 * rise],
                    radius: 0.06,
                    colour: GREY,
                    strength: 0.7,
                })
            });
        let lines = self.lines.iter().filter_map(|(_, ends)| {
            let [from, to] = ends.map(|agent| simulation.agent(agent).ok());
            let (from, to) =
                from.zip(to).filter(|(from, to)| shows(from.height) || shows(to.height))?;
            let line = [0, 1].map(|axis| to.position[axis] - from.position[axis]);
            Some(Mark {
                start: from.position,
                line,
                radius: 0.03,
                colour: crowd_colour(from.crowd, simulation),
                strength: 0.5,
            })
        });
        slots.chain(crosses).chain(lines).collect()
    }
}
