//! The sounds that some listener has yet to hear.

use throng_systems::nav::Terrain;
use throng_systems::sense::{Hearing, NOBODY, Sound, SoundIndex};

use crate::core::limits::LOUDNESS;
use crate::world::World;
use crate::{AgentId, Place, Result};

/// A sound within so many metres of a floor is made on it.
const ON_GROUND: f32 = 0.3;

/// Checks and adds a sound from the host.
pub(crate) fn make_sound(
    sounds: &mut SoundIndex,
    world: &World,
    terrain: Option<&Terrain>,
    place: Place,
    decibels: f32,
    maker: Option<AgentId>,
) -> Result<()> {
    let (place, pressure) =
        (place.checked("place")?, Hearing::pressure(LOUDNESS.check("decibels", decibels)?));
    let made_by = maker.map(|maker| world.locate(maker)).transpose()?;
    let ground =
        || terrain.and_then(|terrain| terrain.snap_to_ground(place)).map_or(0.0, |ground| ground.z);
    let has_heights = terrain.is_some_and(|terrain| terrain.has_heights());
    let position = if has_heights && !place.z.is_nan() { place } else { place.with_z(ground()) };
    // A place on the ground stands for somebody there, and one in the air for itself.
    let is_grounded = terrain.is_some_and(|terrain| {
        !has_heights
            || place.z.is_nan()
            || terrain
                .floors_at(place.truncate())
                .iter()
                .any(|floor| (floor - place.z).abs() < ON_GROUND)
    });
    sounds.add(Sound {
        source: maker.map_or(NOBODY, AgentId::to_bits),
        teams: made_by
            .map_or(u32::MAX, |(crowd, row)| crowd.table.view().team_bit(row, &crowd.config)),
        position,
        lift: terrain.filter(|_| is_grounded).map_or(0.0, Terrain::eye_height),
        pressure,
        step: world.time.tick as u32,
    });
    Ok(())
}

/// Drops the sounds that every listener has had its turn at, and indexes the rest.
pub(crate) fn reindex_sounds(sounds: &mut SoundIndex, world: &World) {
    let listeners = world
        .crowds
        .iter()
        .filter_map(|crowd| Some((crowd, crowd.config.senses.as_ref()?.hearing?)));
    let (period, faintest) =
        listeners.clone().fold((1, f32::MAX), |(longest, faintest), (crowd, hearing)| {
            let own = crowd
                .table
                .view()
                .attributes
                .iter()
                .map(|own| own.hearing_threshold)
                .reduce(f32::min);
            let threshold = own.map_or(hearing.threshold, Hearing::pressure);
            (longest.max(crowd.config.thinking.period), faintest.min(threshold))
        });
    // An agent that is far, or that keeps moving to other rows, can miss any number of turns.
    let now = world.time.tick as u32;
    let waits = (listeners.flat_map(|(crowd, _)| crowd.table.view().percepts))
        .map(|percept| now.wrapping_sub(percept.unheard_from).cast_signed() + 1);
    let span = match world.time.tick.is_multiple_of(period) {
        true => waits.fold(0, i32::max).cast_unsigned(),
        false => u32::MAX,
    };
    sounds.reindex(now, span, faintest);
}
