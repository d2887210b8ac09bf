//! Runs sight, hearing and smell for the agents whose turn it is, and updates their memories.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::{Phase, take_front};
use throng_systems::crowd::{CHUNK_ROWS, CrowdConfig, Percept, Senses, View};
use throng_systems::decide::BLOCK;
use throng_systems::math::{InstructionSet, Vec3, prefetch, prefetch_all, set_bits};
use throng_systems::nav::Terrain;
use throng_systems::sense::{
    Hearing, InfluenceSampler, MemoryChange, MemoryRecord, NOBODY, Observer, PerceptionMemory,
    Sense, Sight, Sighting, Sound, SoundIndex, Visibles,
};
use throng_systems::spatial::{Occluders, Rays};

use super::ray_test::{RayTest, ask};
use super::target_grid::TargetGrid;
use crate::AgentId;
use crate::world::{ChunkIndex, PerChunk, Slots, SpatialIndex};

/// Walls beyond this many make a sound no fainter.
const MAX_WALLS: u32 = 16;

/// For each memory record, this many of the loudest sounds are tested against the walls. Fainter
/// sounds are drowned out.
const SOUNDS_PER_RECORD: usize = 4;

/// For each kind of change to a memory, whether a tree, a script or the host wants a message about
/// it.
pub(crate) type WantedChanges = [bool; 4];
/// The changes to the memories of one chunk, each with its observer.
pub(crate) type MemoryChanges = Vec<(AgentId, MemoryChange, MemoryRecord)>;

/// Everything that the `senses` job reads.
#[derive(Clone, Copy)]
pub(crate) struct Sensing<'a> {
    pub(crate) instruction_set: InstructionSet,
    pub(crate) index: &'a SpatialIndex,
    pub(crate) targets: &'a TargetGrid,
    pub(crate) far_stride: u32,
    pub(crate) terrain: Option<&'a Terrain>,
    pub(crate) ray_test: Option<&'a dyn RayTest>,
    pub(crate) crowds: &'a [(&'a CrowdConfig, View<'a>)],
    pub(crate) slots: &'a Slots,
    pub(crate) sounds: &'a SoundIndex,
    pub(crate) layers: &'a [InfluenceSampler<'a>],
    pub(crate) tick: u64,
}

/// Consecutive rows of a crowd, with the percepts and memories that the job writes.
struct SensingChunk<'a> {
    config: &'a CrowdConfig,
    view: &'a View<'a>,
    first_row: usize,
    percepts: &'a mut [Percept],
    memory_records: &'a mut [MemoryRecord],
    wanted: WantedChanges,
    index: &'a ChunkIndex,
    changes: &'a mut MemoryChanges,
}

/// The senses of one agent, or of all in a crowd whose agents do not differ.
struct Observers<'a> {
    senses: &'a Senses,
    /// The sight of other teams, and then of its own.
    sights: [Option<Sight>; 2],
    hearing: Option<Hearing>,
    smell_threshold: f32,
    view: &'a View<'a>,
    eye_height: f32,
}

impl<'a> Observers<'a> {
    /// `present` has the bits of all teams that have agents.
    #[inline]
    fn new(
        config: &CrowdConfig,
        senses: &'a Senses,
        view: &'a View<'a>,
        row: Option<usize>,
        present: u32,
    ) -> Self {
        let own = row.map_or(config.attributes, |row| view.attributes_of(row, config));
        // Other teams are searched first, so that an agent's own team cannot fill its memory.
        let sights = [!own.team_bit(), own.team_bit()].map(|teams| {
            senses
                .sight
                .map(|sight| Sight { teams: sight.teams & teams & present, ..own.sight(sight) })
                .filter(|sight| sight.teams != 0)
        });
        let hearing = row.map_or(senses.hearing, |row| view.hearing(row, config));
        Self {
            senses,
            sights,
            hearing,
            smell_threshold: own.smell_threshold,
            view,
            eye_height: config.eye_height,
        }
    }
}

/// Buffers that each agent of a chunk uses in turn.
struct Buffers<'a> {
    sightings: ArenaVec<'a, Sighting>,
    sounds: ArenaVec<'a, (f32, Sound)>,
    noticed: ArenaVec<'a, MemoryRecord>,
}

impl<'a> Sensing<'a> {
    /// Adds the `senses` job to `phase`. `memories` has an entry for each crowd, with empty columns
    /// for a crowd without senses. `wanted_by` takes the index of a crowd.
    pub(crate) fn add_job(
        self,
        phase: &mut Phase<'a>,
        memories: impl IntoIterator<Item = (&'a mut [Percept], &'a mut [MemoryRecord])>,
        wanted_by: impl Fn(usize) -> WantedChanges,
        changes: &'a mut PerChunk<MemoryChanges>,
    ) {
        let sensing = self.crowds.iter().filter(|(config, _)| config.senses.is_some());
        let turns: usize =
            sensing.map(|(config, view)| view.ids.len() / config.thinking.period as usize).sum();
        let mut per_chunk = (&self.index.chunks[..], &mut changes[..]);
        let work = self.crowds.iter().zip(memories).enumerate().flat_map(
            |(crowd, ((config, view), (percepts, memory_records)))| {
                let count = view.ids.len().div_ceil(CHUNK_ROWS);
                let outputs = per_chunk
                    .0
                    .split_off(..count)
                    .unwrap_or_default()
                    .iter()
                    .zip(take_front(&mut per_chunk.1, count));
                let wanted = wanted_by(crowd);
                let chunks = percepts
                    .chunks_mut(CHUNK_ROWS)
                    .zip(memory_records.chunks_mut(CHUNK_ROWS * config.memory_capacity().max(1)));
                chunks.zip(outputs).zip((0..).step_by(CHUNK_ROWS)).map(
                    move |(((percepts, memory_records), (index, changes)), first_row)| {
                        SensingChunk {
                            config,
                            view,
                            first_row,
                            percepts,
                            memory_records,
                            wanted,
                            index,
                            changes,
                        }
                    },
                )
            },
        );
        phase.job("senses", 200 * turns, work, move |chunk, arena| self.run(chunk, arena));
    }

    fn run(&self, chunk: SensingChunk<'_>, arena: &Bump) {
        let SensingChunk {
            config,
            view,
            first_row,
            percepts,
            memory_records,
            wanted,
            index,
            changes,
        } = chunk;
        let Some(senses) = &config.senses else { return };
        let present = self.crowds.iter().fold(0, |teams, (config, _)| teams | config.teams);
        let shared = Observers::new(config, senses, view, None, present);
        let buffers = &mut Buffers {
            sightings: ArenaVec::new_in(arena),
            sounds: ArenaVec::new_in(arena),
            noticed: ArenaVec::new_in(arena),
        };
        let offsets = (0..percepts.len()).step_by(BLOCK);
        for offset in offsets.filter(|offset| config.thinking.is_due(first_row + offset, self.tick))
        {
            let count = BLOCK.min(percepts.len() - offset);
            let is_skipped =
                !config.thinking.is_due_when_far(first_row + offset, self.tick, self.far_stride);
            let turn =
                u64::MAX >> (BLOCK - count) & !if is_skipped { index.far_at(offset) } else { 0 };
            // The blocks whose turn it is are not adjacent, so the CPU does not prefetch them by
            // itself.
            let next = config.thinking.next_row(offset);
            if next + BLOCK <= percepts.len() && index.far.is_empty() {
                prefetch_all(&percepts[next..][..BLOCK]);
                prefetch_all(&view.positions[first_row + next..][..BLOCK]);
                prefetch_all(&view.velocities[first_row + next..][..BLOCK]);
                prefetch_all(&view.ids[first_row + next..][..BLOCK]);
            }
            set_bits(turn).for_each(|lane| {
                prefetch(&memory_records[(offset + lane) * senses.memory_capacity])
            });
            for at in set_bits(turn).map(|lane| offset + lane) {
                let (percept, row) = (&mut percepts[at], first_row + at);
                let records =
                    &mut memory_records[at * senses.memory_capacity..][..senses.memory_capacity];
                let on_change = |change: MemoryChange, known: &MemoryRecord| {
                    changes.extend(wanted[change as usize].then(|| (view.ids[row], change, *known)))
                };
                let mut memory = PerceptionMemory {
                    records,
                    count: percept.remembered.into(),
                    now: self.tick as u32,
                    on_change,
                };
                let own = (!view.attributes.is_empty())
                    .then(|| Observers::new(config, senses, view, Some(row), present));
                self.take_turn(own.as_ref().unwrap_or(&shared), row, percept, &mut memory, buffers);
                let nearest =
                    memory.records[..memory.count].first().filter(|known| known.is_visible);
                percept.seen = nearest
                    .map(|known| (AgentId::from_bits(known.source), known.position.truncate()));
                percept.remembered = memory.count as u8;
            }
        }
    }

    /// Runs all senses of one agent, and then expires its old memory records.
    #[inline]
    fn take_turn(
        &self,
        &Observers { senses, ref sights, ref hearing, smell_threshold, view, eye_height }: &Observers<'_>,
        row: usize,
        percept: &mut Percept,
        memory: &mut PerceptionMemory<'_, impl FnMut(MemoryChange, &MemoryRecord)>,
        buffers: &mut Buffers<'_>,
    ) {
        let (id, position) = (view.ids[row], view.place(row));
        let eye = position + Vec3::Z * eye_height;
        if senses.sight.is_some() {
            let known = &memory.records[..memory.count];
            let farthest = known.get(senses.max_visible - 1).filter(|last| last.is_visible);
            let hint = farthest
                .map_or(f32::INFINITY, |last| 1.25 * last.position.distance(position) + 0.3);
            let observer =
                Observer { id: id.slot, position, eye: eye.z, facing: view.facings[row], hint };
            self.look(sights, observer, known, senses.max_visible, buffers);
            if memory.count + buffers.noticed.len() > 0 {
                memory.see(&buffers.noticed);
            }
        }
        if let Some(layer) =
            senses.smell.filter(|&layer| self.layers[layer].sample(position) > smell_threshold)
        {
            let source = position
                + (self.layers[layer].uphill(position) * self.layers[layer].cell_size())
                    .extend(0.0);
            memory.notice(MemoryRecord::new((NOBODY, u32::MAX), source, Sense::Smell, memory.now));
        }
        if let Some(hearing) = hearing {
            let since = std::mem::replace(&mut percept.unheard_from, memory.now.wrapping_add(1));
            self.listen(hearing, senses, id, [position, eye], since, buffers);
            buffers.noticed.iter().rev().for_each(|&heard| memory.notice(heard));
        }
        memory.expire(senses.memory_steps);
    }

    /// Fills `noticed` with at most `limit` agents in sight, nearest first. Agents that are `known`
    /// to be visible stay so up to the longer range.
    #[inline]
    fn look(
        &self,
        sights: &[Option<Sight>; 2],
        observer: Observer,
        known: &[MemoryRecord],
        limit: usize,
        buffers: &mut Buffers<'_>,
    ) {
        let id_bits = |slot: u32| self.slots.id_at(slot).to_bits();
        let was_seen =
            |slot: u32| known.iter().any(|known| known.is_visible && known.source == id_bits(slot));
        let blocked = |others: &[Sighting], occluders: &mut Occluders| {
            let rays = &Rays::new(
                observer.position.with_z(observer.eye),
                others.iter().map(|own| own.position.with_z(own.eye)),
            );
            match self.ray_test {
                Some(test) => ask(test, rays),
                None => self
                    .terrain
                    .map_or(0, |own| own.blocked_noting(self.instruction_set, rays, occluders)),
            }
        };
        let are_rays_cheap =
            self.ray_test.is_none() && self.terrain.is_some_and(|terrain| terrain.solids.is_some());
        let Buffers { sightings, noticed, .. } = buffers;
        sightings.clear();
        for (index, sight) in
            sights.iter().enumerate().filter_map(|(index, sight)| Some((index, sight.as_ref()?)))
        {
            let is_in_target_grid = sight.teams & !self.targets.teams == 0;
            let (grid, heights) = match self.index.grid().filter(|_| !is_in_target_grid) {
                Some(grid) => (grid, &self.targets.heights_of_all[..]),
                None => (&self.targets.grid, &self.targets.heights[..]),
            };
            // Its own team may be what filled its memory.
            let hint =
                if index == 0 && sights[1].is_some() { f32::INFINITY } else { observer.hint };
            let visibles = Visibles { set: self.instruction_set, grid, heights, are_rays_cheap };
            sight.look(
                visibles,
                (&Observer { hint, ..observer }, limit - sightings.len()),
                was_seen,
                blocked,
                sightings,
            );
        }
        if sights.iter().all(Option::is_some) {
            sightings.sort_unstable_by_key(|other| (other.distance.to_bits(), other.id));
        }
        noticed.clear();
        for other in sightings {
            noticed.push(MemoryRecord {
                radius: other.radius,
                ..MemoryRecord::new(
                    (id_bits(other.id), other.team_bit),
                    other.position,
                    Sense::Sight,
                    self.tick as u32,
                )
            });
        }
    }

    /// Fills `noticed` with the sounds that an agent hears, from step `since` on, and no more than
    /// its memory holds.
    fn listen(
        &self,
        hearing: &Hearing,
        senses: &Senses,
        id: AgentId,
        [place, ear]: [Vec3; 2],
        since: u32,
        buffers: &mut Buffers<'_>,
    ) {
        let is_behind = |sound: &Sound, count: u32| {
            let source = sound.position + Vec3::Z * sound.lift;
            match self.ray_test {
                Some(test) => count == 1 && ask(test, &Rays::new(ear, [source])) != 0,
                None => self.terrain.is_some_and(|terrain| {
                    terrain.is_behind_walls(self.instruction_set, [ear, source], count)
                }),
            }
        };
        let mut tries = SOUNDS_PER_RECORD * senses.memory_capacity;
        let is_new = |sound: &Sound| {
            sound.step.wrapping_sub(since).cast_signed() >= 0 && sound.source != id.to_bits()
        };
        buffers.noticed.clear();
        self.sounds.listen(
            (place, senses.teams, hearing.threshold),
            is_new,
            &mut buffers.sounds,
            |pressure, sound| {
                if hearing
                    .walls_to_mute(pressure, MAX_WALLS)
                    .is_none_or(|count| !is_behind(sound, count))
                {
                    buffers.noticed.push(MemoryRecord::new(
                        (sound.source, sound.teams),
                        sound.position,
                        Sense::Hearing,
                        self.tick as u32,
                    ));
                }
                tries -= 1;
                tries > 0 && buffers.noticed.len() < senses.memory_capacity
            },
        );
    }
}
