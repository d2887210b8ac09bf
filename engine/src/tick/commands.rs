//! Commands in the tick: from other threads, from timetables and from the host's systems.

use super::Runtime;
use crate::Phase;
use crate::command::Command;
use crate::host::run_system;
use crate::spawning::spread_piles;
use crate::state::State;

impl Runtime {
    /// The `commands` stage: carries out the commands that other threads have queued, makes
    /// the edits and ends the start delays that are due, and spreads piles of new agents.
    pub(super) fn take_commands(&mut self, state: &mut State, waiting: Vec<Command>) {
        let (Self { workers, events, .. }, tick) = (self, state.world.time.tick);
        if !waiting.is_empty()
            || state.obstacles().is_toggle_due(tick)
            || state.navigation.as_ref().is_some_and(|navigation| navigation.timetable.is_due(tick))
            || state.zones.departures.has_work(tick)
        {
            workers.scheduler.serial("commands", || {
                state.apply_all(waiting, events);
                events.extend(std::iter::from_fn(|| state.toggle_next()));
                state.make_due_changes(events);
                state.order_context().0.start_due_agents();
            });
        }
        spread_piles(
            workers,
            &mut state.world,
            state.navigation.as_mut(),
            &mut state.spawning,
            events,
        );
    }

    /// Runs the host's systems of one phase, and carries out the commands of each. Adds to
    /// `deferred` the commands that must wait for the end of the step.
    pub(super) fn run_systems(
        &mut self,
        phase: Phase,
        state: &mut State,
        deferred: &mut Vec<Command>,
    ) {
        let Self { workers, systems, events, .. } = self;
        for host in systems.iter().filter(|host| host.system.phase == phase) {
            let map = state.navigation.as_ref().map(|navigation| &navigation.map);
            let mut commands =
                run_system(workers, host, &mut state.world, map, &state.trees, &state.texts);
            if commands.iter().any(|list| !list.is_empty()) {
                workers.scheduler.serial(host.system.name, || {
                    for list in &mut commands {
                        deferred.extend(list.extract_if(.., |command| command.is_deferred()));
                    }
                    state.apply_all(commands.into_iter().flatten(), events);
                    if phase == Phase::End {
                        state.despawn_leavers(events);
                    }
                });
            }
        }
    }

    pub(super) fn take_deferred_commands(&mut self, state: &mut State, deferred: Vec<Command>) {
        if !deferred.is_empty() {
            self.workers
                .scheduler
                .serial("commands", || state.apply_all(deferred, &mut self.events));
        }
    }
}
