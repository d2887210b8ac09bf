//! Who waits for whom among the agents that are on links.

use smallvec::SmallVec;

use super::crossing::{CLEARANCE, HELD_UP, free_share};
use super::{Columns, Crossing};
use crate::math::Vec3;
use crate::spatial::{CollisionLayers, SpatialHash};

/// An agent that is on a link.
#[derive(Clone, Copy)]
pub struct Rider {
    place: Vec3,
    /// What it moves by if nobody is in its way.
    step: Vec3,
    radius: f32,
    layers: CollisionLayers,
    crossing: Crossing,
}

impl Rider {
    /// The agent in `row`, if it is on a link. A step lasts `dt` seconds.
    pub fn of(columns: &Columns<'_>, row: usize, layers: CollisionLayers, dt: f32) -> Option<Self> {
        let (crossing, radius) = (columns.view().crossing(row)?, columns.bodies[row].radius);
        Some(Self {
            place: columns.view().place(row),
            step: crossing.step(columns, row, dt),
            radius,
            layers,
            crossing,
        })
    }

    /// The metres that it has still to go.
    pub fn metres_left(&self) -> f32 {
        self.crossing.metres_left(self.place)
    }

    /// The share of its step that `other` leaves free. If that `goes_first` over another link, its landing stays free too.
    fn room_beside(&self, other: &Self, goes_first: bool, tolerance: f32) -> f32 {
        let core = CLEARANCE * (self.radius + other.radius);
        let room = |place: Vec3, step: Vec3| {
            let offset = place - self.place;
            free_share(step, (offset.truncate(), offset.z), core, tolerance)
        };
        // Two that meet share the gap.
        let meets = self.step.dot(other.step) < 0.0;
        let own = room(other.place, if meets { 2.0 * self.step } else { self.step });
        let is_due = goes_first
            && self.crossing.link != other.crossing.link
            && other.metres_left() < 2.0 * tolerance.min(core + 1.0);
        if is_due { own.min(room(other.crossing.to, self.step)) } else { own }
    }
}

/// The share of its next step that each of the `riders` can take. Heights that differ by the `tolerance` are apart. Where some
/// would wait for each other in a ring, the earliest in the list goes on, so that links never lock.
pub fn share_room(riders: &[Rider], tolerance: f32) -> Vec<f32> {
    let mut near = SpatialHash::default();
    riders.iter().enumerate().for_each(|(index, rider)| near.insert(rider.place.truncate(), index));
    let widest = riders.iter().map(|rider| rider.radius).fold(0.0, f32::max);
    let limits_of = |(index, rider): (usize, &Rider)| {
        let reach = 3.0 * (rider.radius + widest) + 2.0 * rider.step.length() + 2.0;
        let others = near.within(rider.place.truncate(), reach).map(|(_, other)| other);
        let mut limits: SmallVec<[(f32, usize); 4]> = others
            .filter(|&other| other != index && rider.layers.collides_with(riders[other].layers))
            .map(|other| (rider.room_beside(&riders[other], other < index, tolerance), other))
            .filter(|&(room, _)| room < 1.0)
            .collect();
        limits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        limits
    };
    let mut limits: Vec<_> = riders.iter().enumerate().map(limits_of).collect();

    let (mut is_clear, mut chain) = (vec![false; riders.len()], Vec::new());
    for first in 0..riders.len() {
        chain.push(first);
        while let Some(&last) = chain.last() {
            let awaited =
                limits[last].first().filter(|&&(room, other)| room < HELD_UP && !is_clear[other]);
            let Some(&(_, awaited)) = awaited else {
                chain.drain(..).for_each(|rider| is_clear[rider] = true);
                break;
            };
            let Some(start) = chain.iter().position(|&rider| rider == awaited) else {
                chain.push(awaited);
                continue;
            };
            let at = (start..chain.len()).min_by_key(|&at| chain[at]).unwrap_or(start);
            limits[chain[at]].remove(0);
            chain.truncate(at + 1);
        }
    }
    limits.iter().map(|own| own.first().map_or(1.0, |&(room, _)| room)).collect()
}
