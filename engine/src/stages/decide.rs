//! Ticks the behaviour trees of the agents whose turn it is.

use throng_jobs::Scheduler;
use throng_systems::decide::BLOCK;

use super::CHUNK_ROWS;
use crate::behaviour::Surroundings;
use crate::state::{CrowdState, State};

pub(crate) fn decide(scheduler: &mut Scheduler, state: &mut State) {
    let State { crowds, navigation, layers, seed, tick, avoidance, .. } = state;
    let terrain = navigation.as_ref().map(|navigation| navigation.map.terrain());
    let surroundings = Surroundings { terrain, layers, seed: *seed, tick: *tick, dt: avoidance.dt };
    let thinking = crowds.iter().filter(|crowd| crowd.minds.is_some());
    let thoughts: usize =
        thinking.map(|crowd| crowd.table.len() / crowd.rules.thinking.period as usize).sum();

    let with_minds = crowds.iter_mut().filter_map(|CrowdState { rules, table, minds }| {
        let (rules, brain) = (&*rules, rules.brain.as_ref()?);
        let chunks =
            table.columns().chunks(CHUNK_ROWS).zip(minds.as_mut()?.chunks(CHUNK_ROWS / BLOCK));
        Some(chunks.map(move |chunk| (rules, brain, chunk)))
    });
    let mut phase = scheduler.phase("decide");
    phase.job(
        "trees",
        60 * thoughts,
        with_minds.flatten(),
        move |(rules, brain, ((first_row, columns), minds)), _| {
            for ((offset, block), mind) in columns.chunks(BLOCK).zip(minds) {
                if rules.thinking.include(first_row + offset, surroundings.tick) {
                    brain.think(&surroundings, rules.thinking.period, block, mind);
                }
            }
        },
    );
    phase.run();
}
