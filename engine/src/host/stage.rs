//! Runs one of the host's systems over its chunks.

use super::system::HostSystem;
use crate::behaviour::Trees;
use crate::command::Command;
use crate::core::{Texts, Workers};
use crate::world::{PAGE_ROWS, World};
use crate::{Chunk, CrowdId, Map};

/// Runs a system over the chunks of its crowds in parallel, and returns each chunk's commands. The
/// system itself changes only components.
pub(crate) fn run_system(
    workers: &mut Workers,
    HostSystem { system, work }: &HostSystem,
    world: &mut World,
    map: Option<&Map>,
    trees: &Trees,
    texts: &Texts,
) -> Vec<Vec<Command>> {
    let World { crowds, components, slots, time, query_index, .. } = world;
    let crowds = &crowds[..];
    let chosen = crowds
        .iter()
        .zip((0..).map(CrowdId))
        .filter(|(_, id)| system.crowds.is_empty() || system.crowds.contains(id));
    let starts: Vec<_> = chosen
        .flat_map(|(crowd, id)| {
            (0..crowd.table.len())
                .step_by(PAGE_ROWS)
                .map(move |first| (id, crowd.table.view(), first))
        })
        .collect();
    let mut commands: Vec<Vec<Command>> = vec![Vec::new(); starts.len()];
    let keys: &[u64] = &components.keys().collect::<Vec<_>>();
    let mut pages: Vec<Vec<_>> =
        components.pages().map(|crowds| crowds.into_iter().map(Vec::into_iter).collect()).collect();
    let chunks: Vec<_> = starts
        .into_iter()
        .zip(&mut commands)
        .map(|((crowd, view, first), commands)| Chunk {
            system: system.name,
            crowd,
            view,
            rows: first..view.ids.len().min(first + PAGE_ROWS),
            crowds,
            slots,
            texts,
            query_index,
            set: workers.instruction_set,
            trees,
            map,
            tick: time.tick,
            dt: time.dt,
            pages: pages.iter_mut().map(|crowds| crowds[crowd.index()].next()).collect(),
            keys,
            commands,
        })
        .collect();
    let (agents, mut phase) = (
        chunks.iter().map(|chunk| chunk.rows.len()).sum::<usize>(),
        workers.scheduler.phase("systems"),
    );
    phase.job(system.name, 50 * agents, chunks, |mut chunk, _| {
        if let Err(error) = work(&mut chunk) {
            chunk.commands.push(Command::ReportError(
                error.about(format_args!("the system `{}`", system.name)),
            ));
        }
    });
    phase.run();
    commands
}
