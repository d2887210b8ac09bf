//! Lets the agents whose turn it is look, listen and sniff, and keeps their memories.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use throng_jobs::{Phase, take_front};
use throng_systems::decide::BLOCK;
use throng_systems::math::{InstructionSet, Vec3, prefetch, prefetch_all, set_bits};
use throng_systems::nav::Terrain;
use throng_systems::sense::{
    Change, Hearing, Memory, NOBODY, Observer, Recollection, Sampler, Sense, Sight, Sighting,
    Sound, Soundscape,
};
use throng_systems::spatial::NeighbourGrid;

use super::sought::Sought;
use super::{CHUNK_ROWS, ChunkScratch, TURNING_SPEED};
use crate::AgentId;
use crate::describe::Senses;
use crate::state::{Bus, Rules, SENSED, Scripts};
use crate::store::{Percept, Slots, View};

/// Behind more walls than this, a sound is no fainter.
const MOST_WALLS: u32 = 16;

/// For each recollection, so many of the loudest sounds are tried against the walls. They drown the rest.
const TRIES: usize = 4;

/// What there is to notice.
#[derive(Clone, Copy)]
pub(super) struct Scenery<'a> {
    pub(super) set: InstructionSet,
    pub(super) grid: &'a NeighbourGrid,
    pub(super) sought: &'a Sought,
    pub(super) far_stride: u32,
    pub(super) terrain: Option<&'a Terrain>,
    pub(super) crowds: &'a [(&'a Rules, View<'a>)],
    pub(super) slots: &'a Slots,
    pub(super) sounds: &'a Soundscape,
    pub(super) layers: &'a [Sampler<'a>],
    pub(super) tick: u64,
}

/// Consecutive rows of a crowd.
struct Sensers<'a> {
    rules: &'a Rules,
    view: &'a View<'a>,
    first_row: usize,
    percepts: &'a mut [Percept],
    recollections: &'a mut [Recollection],
    /// By change, whether anybody wants to hear of it.
    is_told: [bool; SENSED.len()],
    notes: &'a mut ChunkScratch,
}

/// Lists that each agent of a chunk uses in turn.
struct Lists<'a> {
    sightings: ArenaVec<'a, Sighting>,
    sounds: ArenaVec<'a, (f32, Sound)>,
    noticed: ArenaVec<'a, Recollection>,
}

impl<'a> Scenery<'a> {
    /// `memories` has an entry for each crowd, with empty columns for those without senses.
    pub(super) fn add_job(
        self,
        phase: &mut Phase<'a>,
        memories: impl IntoIterator<Item = (&'a mut [Percept], &'a mut [Recollection])>,
        (bus, scripts): (&Bus, &Scripts),
        mut notes: &'a mut [ChunkScratch],
    ) {
        let sensing = self.crowds.iter().filter(|(rules, _)| rules.senses.is_some());
        let turns: usize =
            sensing.map(|(rules, view)| view.ids.len() / rules.thinking.period as usize).sum();
        let work = self.crowds.iter().zip(memories).flat_map(
            |((rules, view), (percepts, recollections))| {
                let notes = take_front(&mut notes, view.ids.len().div_ceil(CHUNK_ROWS));
                let is_told = std::array::from_fn(|message_type| {
                    bus.has_subscribers(message_type)
                        || scripts.subscribe_to(SENSED[message_type])
                        || rules
                            .brain
                            .as_ref()
                            .is_some_and(|brain| brain.inbox(message_type).is_some())
                });
                let chunks = percepts
                    .chunks_mut(CHUNK_ROWS)
                    .zip(recollections.chunks_mut(CHUNK_ROWS * rules.memory().max(1)));
                chunks.zip(notes).zip((0..).step_by(CHUNK_ROWS)).map(
                    move |(((percepts, recollections), notes), first_row)| Sensers {
                        rules,
                        view,
                        first_row,
                        percepts,
                        recollections,
                        is_told,
                        notes,
                    },
                )
            },
        );
        phase.job("senses", 200 * turns, work, move |chunk, arena| self.run(chunk, arena));
    }

    fn run(&self, chunk: Sensers<'_>, arena: &Bump) {
        let Sensers { rules, view, first_row, percepts, recollections, is_told, notes } = chunk;
        let Some(senses) = &rules.senses else { return };
        // Other teams first, so that an agent's own cannot hide them.
        let present = self.crowds.iter().fold(0, |teams, (rules, _)| teams | rules.team_bit);
        let sights = [!rules.team_bit, rules.team_bit].map(|teams| {
            senses
                .sight
                .map(|sight| Sight { teams: sight.teams & teams & present, ..sight })
                .filter(|sight| sight.teams != 0)
        });
        let lists = &mut Lists {
            sightings: ArenaVec::new_in(arena),
            sounds: ArenaVec::new_in(arena),
            noticed: ArenaVec::new_in(arena),
        };
        let offsets = (0..percepts.len()).step_by(BLOCK);
        for offset in offsets.filter(|offset| rules.thinking.include(first_row + offset, self.tick))
        {
            let count = BLOCK.min(percepts.len() - offset);
            let is_skipped =
                !rules.thinking.include_far(first_row + offset, self.tick, self.far_stride);
            let turn =
                u64::MAX >> (BLOCK - count) & !if is_skipped { notes.far_at(offset) } else { 0 };
            // Blocks with a turn lie apart, where the CPU does not look ahead by itself.
            let next = rules.thinking.next_row(offset);
            if next + BLOCK <= percepts.len() && notes.far.is_empty() {
                prefetch_all(&percepts[next..][..BLOCK]);
                prefetch_all(&view.positions[first_row + next..][..BLOCK]);
                prefetch_all(&view.velocities[first_row + next..][..BLOCK]);
                prefetch_all(&view.ids[first_row + next..][..BLOCK]);
            }
            set_bits(turn)
                .for_each(|lane| prefetch(&recollections[(offset + lane) * senses.memory]));
            for at in set_bits(turn).map(|lane| offset + lane) {
                let (percept, row) = (&mut percepts[at], first_row + at);
                let room = &mut recollections[at * senses.memory..][..senses.memory];
                let tell = |change: Change, known: &Recollection| {
                    notes
                        .changes
                        .extend(is_told[change as usize].then(|| (view.ids[row], change, *known)))
                };
                let mut memory =
                    Memory { room, count: percept.remembered.into(), now: self.tick as u32, tell };
                self.take_turn((senses, &sights), (view, row), percept, &mut memory, lists);
                let nearest = memory.room[..memory.count].first().filter(|known| known.is_visible);
                percept.seen = nearest.map(|known| (AgentId::from_bits(known.who), known.position));
                percept.remembered = memory.count as u8;
            }
        }
    }

    #[inline]
    fn take_turn(
        &self,
        (senses, sights): (&Senses, &[Option<Sight>; 2]),
        (view, row): (&View<'_>, usize),
        percept: &mut Percept,
        memory: &mut Memory<'_, impl FnMut(Change, &Recollection)>,
        lists: &mut Lists<'_>,
    ) {
        let (id, position, speed) =
            (view.ids[row], view.positions[row], view.velocities[row].length());
        if let Some(helm) = view.helms.get(row) {
            percept.facing = helm.facing;
        } else if speed > TURNING_SPEED {
            percept.facing = view.velocities[row] / speed;
        }
        if senses.sight.is_some() {
            self.look(
                sights,
                &Observer { id: id.slot, position, facing: percept.facing },
                (&memory.room[..memory.count], senses.most_in_sight),
                lists,
            );
            if memory.count + lists.noticed.len() > 0 {
                memory.see(&lists.noticed);
            }
        }
        if let Some((layer, _)) = senses
            .smell
            .filter(|&(layer, threshold)| self.layers[layer].sample(position) > threshold)
        {
            let source =
                position + self.layers[layer].uphill(position) * self.layers[layer].cell_size();
            memory.notice(Recollection::new((NOBODY, u32::MAX), source, Sense::Smell, memory.now));
        }
        if let Some(hearing) = &senses.hearing {
            let since = std::mem::replace(&mut percept.unheard_from, memory.now.wrapping_add(1));
            self.listen((hearing, senses), (id, view.place(row)), since, lists);
            lists.noticed.iter().rev().for_each(|&heard| memory.notice(heard));
        }
        memory.fade(senses.span);
    }

    /// Lists those in sight, nearest first, given what is `known` and the `most` to keep.
    #[inline]
    fn look(
        &self,
        sights: &[Option<Sight>; 2],
        observer: &Observer,
        (known, most): (&[Recollection], usize),
        lists: &mut Lists<'_>,
    ) {
        let who = |slot: u32| self.slots.id_at(slot).to_bits();
        let was_seen =
            |slot: u32| known.iter().any(|known| known.is_visible && known.who == who(slot));
        let is_unhidden = |other: &Sighting, range| self.is_in_sight(observer, other, range);
        let Lists { sightings, noticed, .. } = lists;
        sightings.clear();
        for sight in sights.iter().flatten() {
            if sightings.len() < most {
                let are_few = sight.teams & !self.sought.teams == 0;
                sight.look(
                    (self.set, if are_few { &self.sought.grid } else { self.grid }),
                    (observer, most - sightings.len()),
                    was_seen,
                    is_unhidden,
                    sightings,
                );
            }
        }
        sightings.sort_unstable_by_key(|other| (other.distance.to_bits(), other.id));
        noticed.clear();
        for other in sightings {
            noticed.push(Recollection {
                radius: other.radius,
                ..Recollection::new(
                    (who(other.id), other.team_bit),
                    other.position,
                    Sense::Sight,
                    self.tick as u32,
                )
            });
        }
    }

    /// On a level, sight runs along the floor.
    #[inline]
    fn is_in_sight(&self, observer: &Observer, other: &Sighting, range: f32) -> bool {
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

    /// Lists the sounds that an agent hears of those from the step `since` on, as many as it can keep in mind.
    fn listen(
        &self,
        (hearing, senses): (&Hearing, &Senses),
        (id, place): (AgentId, Vec3),
        since: u32,
        lists: &mut Lists<'_>,
    ) {
        let is_behind =
            |source: Vec3, count: u32| match self.terrain.map(|terrain| (terrain, terrain.walls()))
            {
                Some((_, Some(walls))) if count == 1 => {
                    !walls.is_clear(place.truncate(), source.truncate(), 0.0)
                }
                Some((_, Some(walls))) => {
                    walls.count_between(place.truncate(), source.truncate(), count) == count
                }
                Some((terrain, None)) => count == 1 && !terrain.is_clear(place, source, 0.0),
                None => false,
            };
        let mut tries = TRIES * senses.memory;
        let is_news = |sound: &Sound| {
            sound.step.wrapping_sub(since).cast_signed() >= 0 && sound.who != id.to_bits()
        };
        lists.noticed.clear();
        self.sounds.listen(
            (place, senses.teams, hearing.threshold),
            is_news,
            &mut lists.sounds,
            |pressure, sound| {
                if hearing
                    .walls_to_mute(pressure, MOST_WALLS)
                    .is_none_or(|count| !is_behind(sound.place, count))
                {
                    lists.noticed.push(Recollection::new(
                        (sound.who, sound.teams),
                        sound.place.truncate(),
                        Sense::Hearing,
                        self.tick as u32,
                    ));
                }
                tries -= 1;
                tries > 0 && lists.noticed.len() < senses.memory
            },
        );
    }
}
