//! Lets the agents whose turn it is look around.

use bumpalo::Bump;
use throng_jobs::Phase;
use throng_systems::decide::BLOCK;
use throng_systems::math::InstructionSet;
use throng_systems::sense::Observer;
use throng_systems::spatial::{NeighbourGrid, Walls};

use super::CHUNK_ROWS;
use crate::state::Rules;
use crate::store::{Percept, Slots, View};

/// Slower than this, in m/s, an agent is being nudged and keeps facing the way it did.
const TURNING_SPEED: f32 = 0.05;

/// What there is to see.
#[derive(Clone, Copy)]
pub(super) struct Scenery<'a> {
    pub(super) set: InstructionSet,
    pub(super) grid: &'a NeighbourGrid,
    pub(super) walls: Option<&'a Walls>,
    pub(super) slots: &'a Slots,
    pub(super) tick: u64,
}

impl<'a> Scenery<'a> {
    /// `percepts` has one column for each of `crowds`, empty for those without eyes.
    pub(super) fn add_job(
        self,
        phase: &mut Phase<'a>,
        crowds: &'a [(&'a Rules, View<'a>)],
        percepts: impl IntoIterator<Item = &'a mut [Percept]>,
    ) {
        let seeing = crowds.iter().filter(|(rules, _)| rules.sight.is_some());
        let looks: usize =
            seeing.map(|(rules, view)| view.ids.len() / rules.thinking.period as usize).sum();
        let work = crowds.iter().zip(percepts).flat_map(|(crowd, percepts)| {
            percepts
                .chunks_mut(CHUNK_ROWS)
                .zip((0..).step_by(CHUNK_ROWS))
                .map(move |chunk| (crowd, chunk))
        });
        phase.job(
            "sight",
            200 * looks,
            work,
            move |((rules, view), (percepts, first_row)), arena| {
                self.look(rules, view, first_row, percepts, arena);
            },
        );
    }

    fn look(
        &self,
        rules: &Rules,
        view: &View<'_>,
        first_row: usize,
        percepts: &mut [Percept],
        arena: &Bump,
    ) {
        let Some(sight) = &rules.sight else { return };
        let blocks = percepts.chunks_mut(BLOCK).zip((first_row..).step_by(BLOCK));
        let due = blocks.filter(|(_, first_row)| rules.thinking.include(*first_row, self.tick));
        let observers = due.flat_map(|(block, first_row)| block.iter_mut().zip(first_row..)).map(
            |(percept, row)| {
                let speed = view.velocities[row].length();
                if speed > TURNING_SPEED {
                    percept.facing = view.velocities[row] / speed;
                }
                let observer = Observer {
                    id: view.ids[row].slot,
                    position: view.positions[row],
                    facing: percept.facing,
                };
                (percept, observer)
            },
        );
        sight.look(self.set, self.grid, self.walls, observers, arena, |percept, seen| {
            percept.seen = seen.map(|seen| (self.slots.id_at(seen.id), seen.position));
        });
    }
}
