//! Spreading out agents that were spawned in a pile. To part by themselves, each would have to heed all the others.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use throng_systems::math::{Vec3, direction, floored};

use super::State;
use crate::store::View;
use crate::{AgentId, Event, Place};

/// More newcomers than this in a square one or two bodies wide are a pile.
const MOST_IN_A_SQUARE: usize = 256;
/// The disc that a pile is spread over has this many times the area of its bodies.
const ROOMINESS: f32 = 1.6;
/// Turning by this from each to the next covers a disc evenly.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

/// The binary exponent of a body's radius, a column, a row and a floor.
type Square = [i32; 4];

impl State {
    /// Whether so many have come since the last step that they could be a pile.
    pub(crate) fn may_have_piles(&mut self) -> bool {
        if self.newcomers.len() <= MOST_IN_A_SQUARE {
            self.newcomers.clear();
        }
        !self.newcomers.is_empty()
    }

    pub(crate) fn spread_piles(&mut self, events: &mut Vec<Event>) {
        let piled = self.perhaps_piled();
        for pile in piled.chunk_by(|a, b| a.0 == b.0).filter(|pile| pile.len() > MOST_IN_A_SQUARE) {
            for (rank, &(_, agent, from, radius)) in pile.iter().enumerate() {
                let way = direction((rank as f64 * GOLDEN_ANGLE % std::f64::consts::TAU) as f32);
                let rim = from + way.extend(0.0) * radius * (ROOMINESS * pile.len() as f32).sqrt();
                let wall = self.terrain().and_then(|terrain| terrain.raycast(from, rim));
                let reach = from.distance(wall.map_or(rim, |hit| hit.point)) - radius;
                let share = (rank as f32 / pile.len() as f32).sqrt();
                let to = from + way.extend(0.0) * reach.max(0.0) * share;
                // One that finds no ground there stays.
                if self.teleport(agent, Place::xyz(to)).is_ok() {
                    events.push(Event::Displaced { agent });
                }
            }
        }
    }

    /// Takes the newcomers, and gives all that are in piles and a few more, sorted, with place and radius.
    fn perhaps_piled(&mut self) -> Vec<(Square, AgentId, Vec3, f32)> {
        let newcomers = std::mem::take(&mut self.newcomers);
        let views: Vec<View<'_>> = self.crowds.iter().map(|crowd| crowd.table.view()).collect();
        let bodies = newcomers.iter().filter_map(|&agent| {
            let at = self.slots.find(agent)?;
            let (view, row) = (&views[at.crowd.index()], at.row as usize);
            let (place, body) = (view.place(row), view.physiques[row]);
            let layers = self.crowds[at.crowd.index()].rules.conduct.layers;
            let exponent = body.radius.to_bits() >> 23;
            let side = 4.0 * f32::from_bits(exponent << 23);
            let cell = floored(place.truncate() / side);
            let square = [exponent as i32, cell.x, cell.y, (place.z / side) as i32];
            (body.max_speed > 0.0 && layers.meets(layers)).then_some((
                square,
                agent,
                place,
                body.radius,
            ))
        });
        // Counting by hash clears most at little cost.
        let mut counts = vec![0; (newcomers.len() / 16).next_power_of_two()];
        let last = counts.len() - 1;
        let tally = |square: Square| FxBuildHasher.hash_one(square) as usize & last;
        bodies.clone().for_each(|body| counts[tally(body.0)] += 1);
        if counts.iter().all(|&count| count <= MOST_IN_A_SQUARE) {
            return Vec::new();
        }
        let mut piled: Vec<_> =
            bodies.filter(|body| counts[tally(body.0)] > MOST_IN_A_SQUARE).collect();
        piled.sort_unstable_by_key(|body| (body.0, body.1));
        piled
    }
}
