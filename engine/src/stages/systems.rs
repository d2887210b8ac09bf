//! Runs the host's systems of one phase, and carries out what each asks for.

use throng_jobs::Scheduler;

use super::commands::carry_out;
use crate::host::HostSystem;
use crate::remote::Command;
use crate::state::{RUN_ROWS, State};
use crate::{Chunk, CrowdId, Event, Phase};

/// Adds to `deferred` the commands that must wait for [`deferred_commands`].
pub(crate) fn systems(
    scheduler: &mut Scheduler,
    (all, phase): (&[HostSystem], Phase),
    state: &mut State,
    events: &mut Vec<Event>,
    deferred: &mut Vec<Command>,
) {
    for host in all.iter().filter(|host| host.system.phase == phase) {
        let mut commands = run(scheduler, host, state);
        if commands.iter().any(|list| !list.is_empty()) {
            scheduler.serial(host.system.name, || {
                for list in &mut commands {
                    deferred.extend(list.extract_if(.., |command| command.waits_for_the_end()));
                }
                carry_out(state, commands.into_iter().flatten(), events);
                if phase == Phase::End {
                    state.despawn_leavers(events);
                }
            });
        }
    }
}

pub(crate) fn deferred_commands(
    scheduler: &mut Scheduler,
    state: &mut State,
    deferred: Vec<Command>,
    events: &mut Vec<Event>,
) {
    if !deferred.is_empty() {
        scheduler.serial("commands", || carry_out(state, deferred, events));
    }
}

/// Returns each chunk's commands.
fn run(
    scheduler: &mut Scheduler,
    HostSystem { system, work }: &HostSystem,
    state: &mut State,
) -> Vec<Vec<Command>> {
    let State { crowds, components, slots, texts, navigation, tick, avoidance, .. } = state;
    let (crowds, map) = (&crowds[..], navigation.as_ref().map(|navigation| &navigation.map));
    let chosen = crowds
        .iter()
        .zip((0..).map(CrowdId))
        .filter(|(_, id)| system.crowds.is_empty() || system.crowds.contains(id));
    let starts: Vec<_> = chosen
        .flat_map(|(crowd, id)| {
            (0..crowd.table.len())
                .step_by(RUN_ROWS)
                .map(move |first| (id, crowd.table.view(), first))
        })
        .collect();
    let mut commands: Vec<Vec<Command>> = vec![Vec::new(); starts.len()];
    let keys: &[u64] = &components.keys().collect::<Vec<_>>();
    let mut runs: Vec<Vec<_>> =
        components.runs().map(|crowds| crowds.into_iter().map(Vec::into_iter).collect()).collect();
    let chunks: Vec<_> = starts
        .into_iter()
        .zip(&mut commands)
        .map(|((crowd, view, first), commands)| Chunk {
            system: system.name,
            crowd,
            view,
            rows: first..view.ids.len().min(first + RUN_ROWS),
            crowds,
            slots,
            texts,
            map,
            tick: *tick,
            dt: avoidance.dt,
            runs: runs.iter_mut().map(|crowds| crowds[crowd.index()].next()).collect(),
            keys,
            commands,
        })
        .collect();
    let (agents, mut phase) =
        (chunks.iter().map(|chunk| chunk.rows.len()).sum::<usize>(), scheduler.phase("systems"));
    phase.job(system.name, 50 * agents, chunks, |mut chunk, _| {
        if let Err(error) = work(&mut chunk) {
            chunk
                .commands
                .push(Command::Complain(error.about(format_args!("the system `{}`", system.name))));
        }
    });
    phase.run();
    commands
}
