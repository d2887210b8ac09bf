//! Gaits, and animators, which are compiled anew.

use std::sync::Arc;

use throng_systems::crowd::{AnimatorStates, Gait, Playback, TRACKS, Timing, Track};

use super::{damaged, documents, durable, ensure, ensure_rows, tree_states, trees};
use crate::animation::BoundAnimator;
use crate::state::State;
use crate::{Animator, Behaviour, CrowdId, Result};

/// By their saved numbers.
const TIMINGS: [Timing; 4] = [Timing::Loop, Timing::Once, Timing::Gait, Timing::Given];

pub(super) fn capture_gaits(gaits: &[Gait]) -> durable::Gaits {
    durable::Gaits {
        preferred_velocities: gaits.iter().map(|gait| gait.preferred.into()).collect(),
        earlier_facings: gaits.iter().map(|gait| gait.facings[0].into()).collect(),
        facings: gaits.iter().map(|gait| gait.facings[1].into()).collect(),
        phases: gaits.iter().map(|gait| gait.phase).collect(),
        advances: gaits.iter().map(|gait| gait.advance).collect(),
    }
}

pub(super) fn write_gaits(gaits: &mut [Gait], saved: &durable::Gaits) -> Result<()> {
    let durable::Gaits { preferred_velocities, earlier_facings, facings, phases, advances } = saved;
    let vectors = [preferred_velocities, earlier_facings, facings];
    ensure_rows("gaits", gaits.len(), &vectors.map(|column| column.len()))?;
    ensure_rows("gaits", gaits.len(), &[phases.len(), advances.len()])?;
    let numbers = vectors.into_iter().flat_map(|column| column.as_flattened());
    let are_finite = numbers.chain(phases.iter()).chain(advances.iter()).all(|own| own.is_finite());
    ensure(are_finite, "a gait is not finite")?;
    for (row, gait) in gaits.iter_mut().enumerate() {
        *gait = Gait {
            preferred: preferred_velocities[row].into(),
            facings: [earlier_facings[row].into(), facings[row].into()],
            phase: phases[row],
            advance: advances[row],
        };
    }
    Ok(())
}

pub(super) fn capture(state: &State, crowd: CrowdId) -> Option<durable::Animator> {
    let animator = state.animations.animator(crowd)?;
    let states = state.world.crowds[crowd.index()].animator_states.as_ref()?;
    let tracks = || states.playbacks.iter().flat_map(|playback| &playback.tracks);
    let number =
        |track: &Track| TIMINGS.iter().take_while(|&&own| own != track.timing).count() as u8;
    Some(durable::Animator {
        machines: trees::capture(&animator.machines, &states.machines, state),
        fades: states.playbacks.iter().map(|playback| playback.fade).collect(),
        tracks: durable::Tracks {
            clips: tracks().map(|track| track.clip).collect(),
            timings: tracks().map(number).collect(),
            replaced: tracks().map(|track| track.is_replaced.into()).collect(),
            lengths: tracks().map(|track| track.length).collect(),
            times: tracks().map(|track| [track.time, track.advance]).collect(),
            weights: tracks().map(|own| [own.earlier_weight, own.weight, own.target]).collect(),
        },
    })
}

/// The crowds must have their agents and their trees.
pub(super) fn restore(state: &mut State, crowds: &[durable::Crowd]) -> Result<()> {
    for (saved, crowd) in crowds.iter().zip((0..).map(CrowdId)) {
        let (Some(saved), rows) = (&saved.animator, saved.agents.indices.len()) else { continue };
        let library = Arc::new(documents::restore(&saved.machines.documents)?);
        let animator = Animator::new(Behaviour::new(library, None)?)?;
        let animator = BoundAnimator::new(animator, state.trees.get(crowd), &state.texts)?;
        let states = AnimatorStates {
            machines: tree_states::restore(&animator.machines, &saved.machines, rows, state)?,
            playbacks: playbacks(saved, rows, animator.animator.clips().len())?,
        };
        state.animations.set_animator(crowd, animator)?;
        state.world.crowds[crowd.index()].animator_states = Some(states);
    }
    Ok(())
}

fn playbacks(saved: &durable::Animator, rows: usize, clip_count: usize) -> Result<Vec<Playback>> {
    let durable::Tracks { clips, timings, replaced, lengths, times, weights } = &saved.tracks;
    let counts =
        [clips.len(), timings.len(), replaced.len(), lengths.len(), times.len(), weights.len()];
    ensure_rows("an animator", rows, &[saved.fades.len()])?;
    ensure_rows("an animator's tracks", rows * TRACKS, &counts)?;
    let track = |index: usize| {
        let ([time, advance], [earlier_weight, weight, target]) = (times[index], weights[index]);
        let track = Track {
            clip: clips[index],
            timing: *TIMINGS.get(usize::from(timings[index]))?,
            is_replaced: replaced[index] != 0,
            length: lengths[index],
            time,
            advance,
            weight,
            earlier_weight,
            target,
        };
        let are_shares = weights[index].iter().chain([&time]).all(|own| (0.0..1.1).contains(own));
        let can_play = usize::from(track.clip) < clip_count && track.length.is_normal();
        (are_shares && advance.is_finite() && (track.is_free() || can_play)).then_some(track)
    };
    let playback = |row: usize| {
        let mut playback = Playback { fade: saved.fades[row], ..Playback::default() };
        for (own, index) in playback.tracks.iter_mut().zip(row * TRACKS..) {
            *own = track(index)?;
        }
        playback.fade.is_finite().then_some(playback)
    };
    (0..rows).map(playback).collect::<Option<_>>().ok_or_else(|| damaged("a clip is out of range"))
}
