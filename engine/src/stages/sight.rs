//! Lets the agents whose turn it is look around.

use bumpalo::Bump;
use throng_jobs::Phase;
use throng_systems::decide::BLOCK;
use throng_systems::math::InstructionSet;
use throng_systems::nav::Terrain;
use throng_systems::sense::{Observer, Sighting};
use throng_systems::spatial::NeighbourGrid;

use super::{CHUNK_ROWS, TURNING_SPEED};
use crate::state::Rules;
use crate::store::{Percept, Slots, View};

/// What there is to see.
#[derive(Clone, Copy)]
pub(super) struct Scenery<'a> {
    pub(super) set: InstructionSet,
    pub(super) grid: &'a NeighbourGrid,
    pub(super) terrain: Option<&'a Terrain>,
    pub(super) crowds: &'a [(&'a Rules, View<'a>)],
    pub(super) slots: &'a Slots,
    pub(super) tick: u64,
}

impl<'a> Scenery<'a> {
    /// `percepts` has one column for each crowd, empty for those without eyes.
    pub(super) fn add_job(
        self,
        phase: &mut Phase<'a>,
        percepts: impl IntoIterator<Item = &'a mut [Percept]>,
    ) {
        let crowds = self.crowds;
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

    /// On a level, sight runs along the floor.
    #[inline]
    fn is_in_sight(&self, observer: &Observer, other: Sighting, range: f32) -> bool {
        let Some(terrain) = self.terrain else { return true };
        if let Some(walls) = terrain.walls() {
            return walls.is_clear(observer.position, other.position, 0.0);
        }
        let place = |slot: u32| {
            let at = self.slots.find(self.slots.id_at(slot))?;
            Some(self.crowds[at.crowd.index()].1.place(at.row as usize))
        };
        place(observer.id)
            .zip(place(other.id))
            .is_some_and(|(from, to)| from.distance(to) <= range && terrain.is_clear(from, to, 0.0))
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
                if let Some(helm) = view.helms.get(row) {
                    percept.facing = helm.facing;
                } else if speed > TURNING_SPEED {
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
        let is_in_sight =
            |observer: &Observer, other| self.is_in_sight(observer, other, sight.range);
        sight.look(self.set, self.grid, is_in_sight, observers, arena, |percept, seen| {
            percept.seen = seen.map(|seen| (self.slots.id_at(seen.id), seen.position));
        });
    }
}
