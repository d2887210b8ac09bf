//! What agents remember, and the sounds that they have yet to hear.

use throng_systems::crowd::Percept;
use throng_systems::sense::{MemoryRecord, NOBODY, Sense, Sound};

use super::durable::{self, NO_AGENT, NO_TEAM, labels, sparse};
use super::{Convert, convert_variants, damaged, ensure, ensure_near, ensure_rows};
use super::{entries, members, unwrap_tick};
use crate::Result;
use crate::core::remembered_agent;
use crate::state::State;
use crate::world::CrowdState;

convert_variants!(Sense => durable::Sense { Sight => Sight, Hearing => Hearing, Smell => Smell });

pub(super) fn capture(crowd: &CrowdState, now: u64) -> durable::Perception {
    let percepts = crowd.table.view().percepts;
    let rooms = percepts.iter().zip(crowd.memory_records.chunks(crowd.config.memory_capacity()));
    let records: Vec<&MemoryRecord> =
        rooms.flat_map(|(percept, room)| &room[..percept.remembered.into()]).collect();
    let all = records.iter();
    durable::Perception {
        unheard_from: percepts.iter().map(|own| unwrap_tick(own.unheard_from, now)).collect(),
        memory_counts: percepts.iter().map(|percept| percept.remembered).collect(),
        memories: durable::Memories {
            who: all
                .clone()
                .map(|own| remembered_agent(own).capture().unwrap_or(NO_AGENT))
                .collect(),
            teams: all.clone().map(|own| capture_team(own.teams).unwrap_or(NO_TEAM)).collect(),
            positions: all.clone().map(|own| own.position.into()).collect(),
            radii: all.clone().map(|own| own.radius).collect(),
            ticks: all.clone().map(|own| unwrap_tick(own.step, now)).collect(),
            heard_ticks: sparse(all.clone().map(|own| Some(unwrap_tick(own.heard()?, now)))),
            senses: labels(all.map(|own| Some(own.sense.capture()))),
            in_sight: (0..records.len()).filter(|&row| records[row].is_visible).collect(),
        },
    }
}

/// Writes the durable fields of the percepts.
pub(super) fn write(percepts: &mut [Percept], saved: &durable::Perception) -> Result<()> {
    let durable::Perception { unheard_from, memory_counts, .. } = saved;
    let lengths = [unheard_from.len(), memory_counts.len()];
    ensure_rows("senses", percepts.len(), &lengths)?;
    for (row, percept) in percepts.iter_mut().enumerate() {
        percept.unheard_from = unheard_from[row] as u32;
        percept.remembered = memory_counts[row];
    }
    Ok(())
}

/// Call it after [`write()`].
pub(super) fn restore_memories(crowd: &mut CrowdState, saved: &durable::Perception) -> Result<()> {
    let count = saved.memory_counts.iter().map(|&count| usize::from(count)).sum();
    let records = restore_records(&saved.memories, count)?;
    let rooms = crowd.memory_records.chunks_mut(crowd.config.memory_capacity().max(1));
    let mut rest = &records[..];
    for (percept, room) in crowd.table.columns().percepts.iter_mut().zip(rooms) {
        let own;
        (own, rest) = rest.split_at(percept.remembered.into());
        ensure(own.len() <= room.len(), "an agent has too many memories")?;
        room[..own.len()].copy_from_slice(own);
        let nearest = own.first().filter(|nearest| nearest.is_visible);
        percept.seen = nearest
            .and_then(|nearest| Some((remembered_agent(nearest)?, nearest.position.truncate())));
    }
    Ok(())
}

fn restore_records(saved: &durable::Memories, count: usize) -> Result<Vec<MemoryRecord>> {
    let durable::Memories { who, teams, positions, radii, ticks, .. } = saved;
    let lengths = [who.len(), teams.len(), positions.len(), radii.len(), ticks.len()];
    ensure_rows("memories", count, &lengths)?;
    ensure_near(
        "a memory",
        positions
            .iter()
            .flat_map(|own| &own[..if own[2].is_nan() { 2 } else { 3 }])
            .chain(radii.iter()),
    )?;
    let record = |row: usize| {
        Ok(MemoryRecord {
            source: if who[row] == NO_AGENT { NOBODY } else { who[row] },
            teams: restore_team(Some(teams[row]).filter(|&team| team != NO_TEAM))?,
            position: positions[row].into(),
            step: ticks[row] as u32,
            radius: radii[row],
            ..MemoryRecord::default()
        })
    };
    let mut records: Vec<_> = (0..count).map(record).collect::<Result<_>>()?;
    for (row, tick) in entries(&saved.heard_ticks, count)? {
        (records[row].heard_step, records[row].was_heard) = (tick as u32, true);
    }
    for (sense, rows) in &saved.senses {
        members(rows, count)?.for_each(|row| records[row].sense = Sense::restore(sense));
    }
    members(&saved.in_sight, count)?.for_each(|row| records[row].is_visible = true);
    Ok(records)
}

/// `bits` has one team's bit, or all for nobody.
fn capture_team(bits: u32) -> Option<u8> {
    (bits != u32::MAX).then(|| bits.trailing_zeros() as u8)
}

fn restore_team(team: Option<u8>) -> Result<u32> {
    let bits = team.map_or(Some(u32::MAX), |team| 1_u32.checked_shl(team.into()));
    bits.ok_or_else(|| damaged("a team is out of range"))
}

pub(super) fn capture_sounds(state: &State) -> Vec<durable::Sound> {
    let sound = |sound: &Sound| durable::Sound {
        maker: Some(sound.source).filter(|&maker| maker != NOBODY),
        team: capture_team(sound.teams),
        place: sound.position.into(),
        lift: sound.lift,
        pressure: sound.pressure,
        tick: unwrap_tick(sound.step, state.world.time.tick),
    };
    state.sounds.iter().map(sound).collect()
}

pub(super) fn restore_sounds(state: &mut State, saved: &[durable::Sound]) -> Result<()> {
    for sound in saved {
        ensure_near("a sound", sound.place.iter().chain([&sound.lift]))?;
        ensure((0.0..1e11).contains(&sound.pressure), "a sound's pressure is out of range")?;
        state.sounds.add(Sound {
            source: sound.maker.unwrap_or(NOBODY),
            teams: restore_team(sound.team)?,
            position: sound.place.into(),
            lift: sound.lift,
            pressure: sound.pressure,
            step: sound.tick as u32,
        });
    }
    Ok(())
}
