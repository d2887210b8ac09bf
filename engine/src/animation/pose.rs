//! The clips that an agent shows.

use throng_systems::crowd::{Playback, TRACKS};

/// One clip of a [`Pose`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PlayingClip {
    /// Its index among the [clips](crate::Animator::clips) of the crowd's animator.
    pub clip: u32,
    /// The share of the clip that has been played, from 0 to 1.
    pub time: f32,
    /// Its share of the pose.
    pub weight: f32,
}

/// The clips that a renderer mixes for one agent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose([PlayingClip; TRACKS]);

impl Pose {
    /// The most clips of a pose.
    pub const MAX_CLIPS: usize = TRACKS;

    /// Its clips, the heaviest first. Their weights add up to 1. There are none until an animator has chosen some, which
    /// it first does in the agent's first step.
    pub fn clips(&self) -> &[PlayingClip] {
        &self.0[..self.0.partition_point(|clip| clip.weight > 0.0)]
    }

    /// The pose of a share of a step ago.
    pub(super) fn of(playback: &Playback, steps_ago: f32) -> Self {
        let mut clips = playback.tracks.map(|track| match track.earlier(steps_ago) {
            (time, weight) if weight > 0.0 => PlayingClip { clip: track.clip.into(), time, weight },
            _ => PlayingClip::default(),
        });
        clips.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        // A clip that has lost its track leaves the earlier weights short of 1.
        let total: f32 = clips.iter().map(|clip| clip.weight).sum();
        clips.iter_mut().filter(|clip| clip.weight > 0.0).for_each(|clip| clip.weight /= total);
        Self(clips)
    }
}
