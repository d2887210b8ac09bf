//! The clips that an agent plays. An animator sets a target for each one's weight, and the weights move straight
//! toward those. That one rule makes cross-fades, also interrupted ones, and damps blends.

use std::hash::{Hash, Hasher};

use super::BitHash;
use super::bit_hash::{hash_fields, hash_plainly};
use super::gait::{Gait, wrapped};
use crate::decide::TreeStates;
use crate::spatial::{RowSwap, swap_rows};

/// The most clips that an agent plays at once.
pub const TRACKS: usize = 4;
/// The share by which a sum of steps may fall short of an end, by rounding.
const SLACK: f32 = 1e-4;

/// What moves a clip on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Timing {
    /// The clock, again and again.
    #[default]
    Loop,
    /// The clock, up to the clip's end.
    Once,
    /// The agent's gait phase.
    Gait,
    /// The animator, which gives each time.
    Given,
}

/// A clip that an animator asks for.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    /// The clip's number.
    pub clip: u16,
    /// What moves it on.
    pub timing: Timing,
    /// As [`Track::length`].
    pub length: f32,
    /// The share of the clip at which it starts, or is now if its time is given.
    pub time: f32,
    /// The weight that it is to have.
    pub weight: f32,
}

/// A clip that is playing. A track is free while its three weights are 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Track {
    /// The clip's number.
    pub clip: u16,
    /// What moves it on.
    pub timing: Timing,
    /// Whether the clip has started again on another track, so that this one only fades out.
    pub is_replaced: bool,
    /// Seconds if the clock moves it on, and the metres of its stride if the gait does.
    pub length: f32,
    /// The share of the clip that has been played.
    pub time: f32,
    /// What the last step added to that, whole cycles included.
    pub advance: f32,
    /// Its weight now.
    pub weight: f32,
    /// Its weight before the last step.
    pub earlier_weight: f32,
    /// The weight that it moves toward.
    pub target: f32,
}

/// One agent's clips. Once it has any, their weights add up to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Playback {
    /// In no order.
    pub tracks: [Track; TRACKS],
    /// The seconds in which a weight goes from 0 to 1.
    pub fade: f32,
}

hash_plainly!(Timing);
hash_fields!(Track {
    clip,
    timing,
    is_replaced,
    length,
    time,
    advance,
    weight,
    earlier_weight,
    target
});
hash_fields!(Playback { tracks, fade });

impl Track {
    /// Whether it plays no clip.
    #[inline]
    pub fn is_free(&self) -> bool {
        self.weight + self.earlier_weight + self.target == 0.0
    }

    #[inline]
    fn plays(&self, cue: &Cue) -> bool {
        (self.clip, self.timing) == (cue.clip, cue.timing) && !self.is_replaced && !self.is_free()
    }

    #[inline]
    fn follow(&mut self, cue: &Cue) {
        (self.length, self.target) = (cue.length, self.target + cue.weight);
        if cue.timing == Timing::Given {
            (self.advance, self.time) = (self.advance + (cue.time - self.time), cue.time);
        }
    }

    /// Its time and its weight a share of a step ago.
    #[inline]
    pub fn earlier(&self, steps_ago: f32) -> (f32, f32) {
        let time = self.time - self.advance * steps_ago;
        let time = match self.timing {
            Timing::Loop | Timing::Gait => wrapped(time),
            Timing::Once | Timing::Given => time.clamp(0.0, 1.0),
        };
        (time, self.weight + (self.earlier_weight - self.weight) * steps_ago)
    }
}

impl Playback {
    /// The mean stride of the clips that follow the gait, by their weights.
    #[inline]
    pub fn stride(&self) -> Option<f32> {
        let walking = self.tracks.iter().filter(|track| track.timing == Timing::Gait);
        let (metres, weight) = walking.fold((0.0, 0.0), |(metres, weight), track| {
            (metres + track.length * track.weight, weight + track.weight)
        });
        (weight > SLACK).then(|| metres / weight)
    }

    /// Begins a step of `dt` seconds, which the `gait` has taken already: moves each clip on.
    #[inline]
    pub fn advance(&mut self, gait: &Gait, dt: f32) {
        for track in &mut self.tracks {
            track.earlier_weight = track.weight;
            (track.time, track.advance) = match track.timing {
                _ if track.is_free() => {
                    *track = Track::default();
                    continue;
                }
                Timing::Loop => (wrapped(track.time + dt / track.length), dt / track.length),
                Timing::Once => {
                    let time = track.time + dt / track.length;
                    let time = if time < 1.0 - SLACK { time } else { 1.0 };
                    (time, time - track.time)
                }
                Timing::Gait => (gait.phase, gait.advance),
                Timing::Given => (track.time, 0.0),
            };
        }
    }

    /// Has the next [`Self::play`] start this cue's clip anew, even if it is playing.
    pub fn rewind(&mut self, cue: &Cue) {
        self.tracks.iter_mut().for_each(|track| track.is_replaced |= track.plays(cue));
    }

    /// Makes `cues` the clips to play, and fades all others out over `fade` seconds. Their weights must add up to 1.
    #[inline]
    pub fn play(&mut self, cues: [Cue; 2], fade: f32, gait: &Gait) {
        self.fade = fade;
        // Found first, since a track whose only weight is its target would then look free.
        let found = cues.map(|cue| self.find(&cue));
        self.tracks.iter_mut().for_each(|track| track.target = 0.0);
        let wanted = || cues.iter().zip(found).filter(|(cue, _)| cue.weight > 0.0);
        for (cue, track) in wanted().filter_map(|(cue, track)| Some((cue, track?))) {
            self.tracks[track].follow(cue);
        }
        for (cue, _) in wanted().filter(|(_, track)| track.is_none()) {
            let track = self.find(cue).unwrap_or_else(|| self.start(cue, gait));
            self.tracks[track].follow(cue);
        }
    }

    #[inline]
    fn find(&self, cue: &Cue) -> Option<usize> {
        self.tracks.iter().position(|track| track.plays(cue))
    }

    /// Gives a clip a free track, or else that of the faintest clip which is fading out.
    fn start(&mut self, cue: &Cue, gait: &Gait) -> usize {
        let claim = |track: &Track| match track.target > 0.0 {
            true => f32::INFINITY,
            false => track.weight + track.earlier_weight,
        };
        let claims = self.tracks.each_ref().map(claim);
        let index = (0..TRACKS).min_by(|&a, &b| claims[a].total_cmp(&claims[b])).unwrap_or(0);
        let (time, advance) = match cue.timing {
            Timing::Gait => (gait.phase, gait.advance),
            Timing::Loop => (wrapped(cue.time), 0.0),
            Timing::Once | Timing::Given => (cue.time, 0.0),
        };
        let lost = self.tracks[index].weight;
        self.tracks[index] =
            Track { clip: cue.clip, timing: cue.timing, time, advance, ..Track::default() };
        if lost > 0.0 {
            let total: f32 = self.tracks.iter().map(|track| track.weight).sum();
            self.tracks.iter_mut().for_each(|track| track.weight /= total.max(SLACK));
        }
        index
    }

    /// Whether the clip of a cue has played to its end.
    #[inline]
    pub fn has_ended(&self, cue: &Cue) -> bool {
        self.find(cue).is_none_or(|track| self.tracks[track].time >= 1.0)
    }

    /// Ends a step of `dt` seconds: moves the weights toward their targets. An agent's first clips need no fade.
    #[inline]
    pub fn fade(&mut self, dt: f32) {
        let is_first = self.tracks.iter().all(|track| track.weight == 0.0);
        let gap: f32 = self.tracks.iter().map(|track| (track.target - track.weight).abs()).sum();
        let seconds_left = 0.5 * gap * self.fade;
        for track in &mut self.tracks {
            if is_first {
                (track.weight, track.earlier_weight) = (track.target, track.target);
            } else if seconds_left <= dt * (1.0 + SLACK) {
                track.weight = track.target;
            } else {
                track.weight += (track.target - track.weight) * (dt / seconds_left);
            }
        }
    }
}

/// What each agent of a crowd keeps for its animator, in the order of the crowd's rows.
#[derive(Clone, Debug)]
pub struct AnimatorStates {
    /// The state machines and their keys.
    pub machines: TreeStates,
    /// The clips.
    pub playbacks: Vec<Playback>,
}

impl AnimatorStates {
    /// The states of agents that play nothing yet.
    pub fn new(machines: TreeStates) -> Self {
        Self { playbacks: vec![Playback::default(); machines.rows()], machines }
    }

    /// Appends `count` rows in the initial state.
    pub fn grow(&mut self, count: usize) {
        self.machines.grow(count);
        self.playbacks.resize(self.machines.rows(), Playback::default());
    }

    /// Removes a row and moves the last row into the gap.
    pub fn swap_remove(&mut self, row: usize) {
        self.machines.swap_remove(row);
        self.playbacks.swap_remove(row);
    }

    /// Has pairs of rows change places, one pair after another.
    pub fn swap_rows(&mut self, swaps: &[RowSwap]) {
        self.machines.swap_rows(swaps);
        swap_rows(&mut self.playbacks, swaps);
    }
}

impl Hash for AnimatorStates {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.machines.hash(hasher);
        Playback::hash_column(&self.playbacks, hasher);
    }
}
