//! A run that can be played again and checked step by step.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Call;
use super::file::RECORDING;
use super::journal::{Entry, Journal};
use crate::formats::text::read_binary;
use crate::formats::write_whole;
use crate::{Error, ErrorKind, Result, SceneValue, Simulation};

/// The state before a run's first step, all that the host did from then on, and the hash after each step.
#[derive(Clone)]
pub struct Recording(Content);

#[derive(Clone, Serialize, Deserialize)]
struct Content {
    /// Of the `throng` crate that made it.
    version: String,
    steps: Vec<Entry>,
}

/// The first step of a replay that ended otherwise than it was recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The simulation's [`tick`](Simulation::tick) after that step.
    pub tick: u64,
    /// The hash that it had then; `None` if the step had panicked.
    pub recorded: Option<u64>,
    /// The one that it has now.
    pub replayed: u64,
}

impl Recording {
    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_binary(path.as_ref(), Self::from_bytes)
    }

    /// Reads the content of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        RECORDING.decode(bytes).map(Self)
    }

    /// Writes a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.to_bytes()?)
    }

    /// The content of such a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        RECORDING.encode(&self.0)
    }

    /// The number of its steps.
    pub fn step_count(&self) -> usize {
        self.0.steps.len()
    }

    /// The version of Throng that made it. Another may take other steps from the same inputs.
    pub fn version(&self) -> &str {
        &self.0.version
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Recording").field("steps", &self.step_count()).finish_non_exhaustive()
    }
}

impl Simulation {
    /// Begins a new recording with the next step. Each step then costs a [hash](Self::state_hash) more.
    pub fn start_recording(&mut self) {
        self.state.journal = Some(Journal::default());
    }

    /// Ends the recording, which holds all up to the last step, even one that panicked.
    pub fn finish_recording(&mut self) -> Result<Recording> {
        let journal = self.state.journal.take();
        let steps = journal
            .ok_or_else(|| Error::invalid("nothing is being recorded; call start_recording first"))?
            .entries;
        Ok(Recording(Content { version: env!("CARGO_PKG_VERSION").to_owned(), steps }))
    }

    /// Plays a recording in place of the present state, up to its end or to the first step that differs. Add the
    /// host's leaves, components and systems first, as for [`Self::load`].
    pub fn replay(&mut self, recording: &Recording) -> Result<Option<Divergence>> {
        (0..recording.step_count())
            .find_map(|index| self.replay_step(recording, index).transpose())
            .transpose()
    }

    /// Plays one step of a recording, for a host that draws each. Play them in order, from 0.
    pub fn replay_step(
        &mut self,
        recording: &Recording,
        index: usize,
    ) -> Result<Option<Divergence>> {
        let missing = || {
            Error::invalid(format!(
                "the recording has {} steps, and none with the index {index}",
                recording.step_count()
            ))
        };
        let Entry { save, calls, commands, hash } =
            recording.0.steps.get(index).ok_or_else(missing)?.clone();
        save.map_or(Ok(()), |save| self.load_bytes(&save))?;
        // A call that is refused was refused then too, or else shows in the hash.
        calls.into_iter().for_each(|call| _ = self.repeat(call));
        // What the host's code sends meanwhile is in the recording already.
        self.runtime.mailbox.take_waiting();
        self.step_with(commands)?;
        let replayed = self.state_hash();
        Ok((hash != Some(replayed)).then_some(Divergence {
            tick: self.tick(),
            recorded: hash,
            replayed,
        }))
    }

    fn repeat(&mut self, call: Call) -> Result<()> {
        match call {
            Call::Spawn(crowd, agents) => self.spawn_batch(crowd, agents).map(drop),
            Call::Scatter(crowd, scatter) => self.scatter(crowd, scatter).map(drop),
            Call::Despawn(agents) => self.despawn_batch(&agents),
            Call::Order(agent, Some(goal)) => self.move_to(agent, goal),
            Call::Order(agent, None) => self.stop(agent),
            Call::MoveTo(orders) => self.move_to_batch(orders),
            Call::MoveAt(orders) => self.move_at_batch(orders),
            Call::Teleport(agent, place) => self.teleport(agent, place),
            Call::Drive(agent, place) => self.drive(agent, place),
            Call::Control(agent, controls) => self.control(agent, controls),
            Call::ReleaseControl(agent) => self.release_control(agent),
            Call::SetDetail(detail) => self.set_detail(detail),
            Call::WritePositions(places) => self.write_positions(places),
            Call::WriteVelocities(velocities) => self.write_velocities(velocities),
            Call::SetTarget(agent, target) => self.set_target(agent, target),
            Call::SetRouting(agent, routing) => self.set_routing(agent, routing),
            Call::SetPanic(crowd, panic) => self.set_panic(crowd, panic),
            Call::SetValue(agent, key, value) => self.set_value(agent, &key, value),
            Call::SetSceneValue(key, value) => self.set_scene_value(&key, SceneValue(value)),
            Call::SetComponent { agent, component, value } => {
                let at = self.state.slots.locate(agent)?;
                let loaded = self.state.components.load_one(&component, at, &value);
                loaded.ok_or_else(|| Error::new(ErrorKind::StaleId, "no such component"))
            }
            Call::FormGroup(members, formation) => self.form_group(&members, formation).map(drop),
            Call::SetFormation(group, formation) => self.set_formation(group, formation),
            Call::Disband(group) => self.disband(group),
            Call::OrderUnit(unit, task, place) => self.order_unit(unit, &task, place),
            Call::AddObstacle(obstacle) => self.add_obstacle(obstacle).map(drop),
            Call::RemoveObstacle(obstacle) => self.remove_obstacle(obstacle),
            Call::SetOpen(obstacle, open) => self.set_open(obstacle, open),
            Call::Publish(message) => self.publish(&message),
            Call::PublishNow(message) => self.publish_now(&message),
            Call::MakeSound(place, decibels, maker) => self.make_sound(place, decibels, maker),
            Call::Stamp(layer, point, amount) => self.stamp(&layer, point, amount),
        }
    }
}
