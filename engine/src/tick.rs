//! One step of the simulation, from start to end.

use throng_jobs::{Mailbox, Scheduler};
use throng_profiling::Plot;
use throng_systems::math::InstructionSet;

use crate::host::HostSystem;
use crate::remote::Command;
use crate::stages::{self, Scratch};
use crate::state::{Navigation, State};
use crate::{Event, Phase, StepReport};

/// What a step works with besides the state. Of it only the host's systems affect the result.
pub(crate) struct Runtime {
    pub(crate) scheduler: Scheduler,
    pub(crate) set: InstructionSet,
    pub(crate) scratch: Scratch,
    pub(crate) mailbox: Mailbox<Command>,
    pub(crate) systems: Vec<HostSystem>,
    pub(crate) events: Vec<Event>,
    pub(crate) report: StepReport,
}

pub(crate) fn step(state: &mut State, runtime: &mut Runtime, commands: Vec<Command>) {
    let Runtime { scheduler, set, scratch, systems, events, report, .. } = runtime;
    scheduler.begin_tick();
    events.clear();
    let mut deferred = Vec::new();
    (report.path_work, report.paths_answered) = (0, 0);

    // Spawns, orders, doors and start delays.
    stages::commands(scheduler, state, commands, events);
    stages::systems(scheduler, (systems, Phase::Start), state, events, &mut deferred);
    stages::start_scripts(scheduler, state, events);
    // What changes to the map mean for each agent.
    stages::revise(scheduler, state, scratch);
    // Agents sorted into space.
    stages::index(scheduler, *set, state, scratch);
    stages::index_sought(scheduler, *set, state, scratch);
    // Senses, influence and path searches, side by side.
    stages::perceive(scheduler, *set, state, scratch, events, report);
    // Messages, to trees and to the host's handlers.
    stages::deliver(scheduler, *set, state, scratch);
    // Behaviour trees, which give orders and send messages.
    stages::decide(scheduler, *set, state, scratch, events);
    stages::systems(scheduler, (systems, Phase::Decide), state, events, &mut deferred);
    // Leaders' orders to their followers, and fields that lead round the crowd.
    stages::groups(scheduler, state, scratch);
    stages::potentials(scheduler, state, scratch);
    // Orders and players' controls to preferred velocities, those to safe ones, and those to positions.
    stages::characters(scheduler, state, events);
    stages::marks(scheduler, state, scratch);
    stages::steer(scheduler, *set, state, scratch);
    stages::avoid(scheduler, *set, state, scratch);
    stages::contacts(scheduler, *set, state, scratch, events);
    stages::integrate(scheduler, *set, state, scratch);
    // Path requests, events, sources and departures, merged in chunk order.
    stages::publish(scheduler, state, scratch, events);
    stages::systems(scheduler, (systems, Phase::End), state, events, &mut deferred);
    state.tick += 1;
    // Systems' spawns and scripts' handlers, which find the world as a host does between steps.
    stages::deferred_commands(scheduler, state, deferred, events);
    stages::scripts(scheduler, state, events);
    state.sweep_texts();

    report.tick = state.tick;
    report.agents = state.slots.living();
    report.agents_to_come = state.zones.sources.iter().map(|source| source.to_come()).sum();
    report.pending_paths = state.navigation.as_ref().map_or(0, Navigation::pending);
    report.flow_fields =
        state.navigation.as_ref().map_or(0, |navigation| navigation.fields.ready());
    scheduler.plot(Plot::Agents, report.agents);
    scheduler.plot(Plot::PendingPaths, report.pending_paths);
    scheduler.plot(Plot::ArenaBytes, scheduler.arena_bytes());
    scheduler.swap_stage_times(&mut report.stages);
    report.duration = scheduler.end_tick();
}
