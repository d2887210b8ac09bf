//! Spreading out agents that were spawned in a pile. To part by themselves, each would have to heed all the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::f32::consts::PI;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use throng_systems::math::{IVec2, Vec3, floored};
use throng_systems::nav::Terrain;

use super::{CrowdState, Nature, State};
use crate::store::View;
use crate::{AgentId, CrowdId, Error, Event, Place, Result};

/// A pile is more newcomers than this, in square metres that adjoin and are overfull.
const MOST_IN_A_PILE: usize = 256;
/// A square is overfull with more than this, whose bodies need more square metres than that. One spot may be in four.
const MOST_IN_A_SQUARE: usize = MOST_IN_A_PILE / 4;
const MOST_AREA: f32 = 4.0;
/// With small bodies it is overfull too if that many are in one square of so many to a metre.
const FINE: f32 = 16.0;
/// In radii, from each spot that a pile is spread over to the next.
const SPACING: f32 = 2.2;

/// A column, a row and a floor, each of a metre.
type Square = [i32; 3];

#[derive(Clone, Copy)]
struct Newcomer {
    agent: AgentId,
    place: Vec3,
    radius: f32,
}

impl Newcomer {
    fn square(&self) -> Square {
        let cell = floored(self.place.truncate());
        [cell.x, cell.y, (self.place.z + 0.5) as i32]
    }
}

impl State {
    /// Whether so many have come since the last step that they could be a pile. If not, they are forgotten.
    pub(crate) fn may_have_piles(&mut self) -> bool {
        if self.newcomers.len() <= MOST_IN_A_PILE {
            self.newcomers.clear();
        }
        !self.newcomers.is_empty()
    }

    /// Refuses a crowd that a flat map could not hold, with the others on its layer, even if all within its bounds were ground.
    pub(crate) fn check_fit(&self, crowd: CrowdId) -> Result<()> {
        let layers = self.crowds[crowd.index()].rules.conduct.layers;
        let Some(terrain) = self.terrain().filter(|terrain| !terrain.has_heights()) else {
            return Ok(());
        };
        let (low, high) = terrain.bounds();
        let room = (high - low).truncate().element_product();
        let needs_room = |CrowdState { rules, .. }: &&CrowdState| {
            rules.conduct.layers == layers && rules.conduct.nature != Nature::Kinematic
        };
        let bodies =
            self.crowds.iter().filter(needs_room).flat_map(|crowd| crowd.table.view().physiques);
        let (count, needed) = bodies.fold((0, 0.0), |(count, area), body| {
            (count + 1, area + PI * body.radius * body.radius)
        });
        if count > MOST_IN_A_PILE && layers.meets(layers) && needed > room {
            return Err(Error::invalid(format!(
                "the bodies of {count} agents cover {needed:.0} m², but the whole map has {room:.0} m²"
            )));
        }
        Ok(())
    }

    pub(crate) fn spread_piles(&mut self, events: &mut Vec<Event>) {
        let mut squares = self.overfull_squares();
        while let Some(mut pile) = take_pile(&mut squares, self.terrain()) {
            if pile.len() <= MOST_IN_A_PILE {
                continue;
            }
            pile.sort_unstable_by_key(|member| member.agent);
            let widest = pile.iter().map(|member| member.radius).fold(0.0, f32::max);
            // A few giants must not scatter the rest.
            let radius = widest.min(0.75 * (area(&pile) / pile.len() as f32).sqrt());
            let spots = spots_round(self.terrain(), pile[0].place, radius, pile.len());
            // Where the ground runs out, they share it evenly.
            for (rank, &Newcomer { agent, .. }) in pile.iter().enumerate() {
                let spot = spots[rank * spots.len() / pile.len()];
                if self.teleport(agent, Place::xyz(spot)).is_ok() {
                    events.push(Event::Displaced { agent });
                    self.expect_neighbours(agent, 4.0 * SPACING * radius);
                }
            }
        }
    }

    /// Spares an agent's first search for neighbours its whole range, in which thousands of small bodies may be.
    fn expect_neighbours(&mut self, agent: AgentId, within: f32) {
        if let Some(at) = self.slots.find(agent) {
            self.crowds[at.crowd.index()].table.columns().reaches[at.row as usize] = within;
        }
    }

    /// Takes the newcomers, and gives those that are in overfull squares.
    fn overfull_squares(&mut self) -> BTreeMap<Square, Vec<Newcomer>> {
        let newcomers = std::mem::take(&mut self.newcomers);
        let views: Vec<View<'_>> = self.crowds.iter().map(|crowd| crowd.table.view()).collect();
        let movable = newcomers.iter().filter_map(|&agent| {
            let at = self.slots.find(agent)?;
            let (view, row) = (&views[at.crowd.index()], at.row as usize);
            let (body, layers) =
                (view.physiques[row], self.crowds[at.crowd.index()].rules.conduct.layers);
            (body.max_speed > 0.0 && layers.meets(layers)).then(|| Newcomer {
                agent,
                place: view.place(row),
                radius: body.radius,
            })
        });
        // Counting by hash clears most at little cost.
        let mut counts = vec![0; (newcomers.len() / 16).next_power_of_two()];
        let last = counts.len() - 1;
        let tally = |one: &Newcomer| FxBuildHasher.hash_one(one.square()) as usize & last;
        movable.clone().for_each(|one| counts[tally(&one)] += 1);
        let mut squares = BTreeMap::<_, Vec<_>>::new();
        if counts.iter().any(|&count| count > MOST_IN_A_SQUARE) {
            let suspects = movable.filter(|one| counts[tally(one)] > MOST_IN_A_SQUARE);
            suspects.for_each(|one| squares.entry(one.square()).or_default().push(one));
        }
        squares.retain(|_, members| {
            members.len() > MOST_IN_A_SQUARE && (area(members) > MOST_AREA || share_a_spot(members))
        });
        squares
    }
}

/// Of the squares round their bodies, in m².
fn area(members: &[Newcomer]) -> f32 {
    members.iter().map(|member| 4.0 * member.radius * member.radius).sum()
}

fn share_a_spot(members: &[Newcomer]) -> bool {
    let mut spots: Vec<_> =
        members.iter().map(|one| floored(one.place.truncate() * FINE).to_array()).collect();
    spots.sort_unstable();
    spots.chunk_by(|a, b| a == b).any(|sharing| sharing.len() > MOST_IN_A_SQUARE)
}

/// The first of `squares`, and all that it touches through others without a wall between.
fn take_pile(
    squares: &mut BTreeMap<Square, Vec<Newcomer>>,
    terrain: Option<&Terrain>,
) -> Option<Vec<Newcomer>> {
    let (mut open, mut pile) = (vec![squares.pop_first()?.1], Vec::new());
    while let Some(members) = open.pop() {
        let ([x, y, floor], here) = (members[0].square(), members[0].place);
        for beside in (0..9).map(|at| [x + at % 3 - 1, y + at / 3 - 1, floor]) {
            let is_clear = |others: &Vec<Newcomer>| {
                terrain.is_none_or(|terrain| terrain.is_clear(here, others[0].place, 0.0))
            };
            if squares.get(&beside).is_some_and(is_clear) {
                open.extend(squares.remove(&beside));
            }
        }
        pile.extend(members);
    }
    Some(pile)
}

/// From one to `most` spots of a lattice that a body can walk to from `start`: the nearest, row by row.
fn spots_round(terrain: Option<&Terrain>, start: Vec3, radius: f32, most: usize) -> Vec<Vec3> {
    let start = terrain.and_then(|terrain| terrain.standing_spot(start, radius)).unwrap_or(start);
    let step_to = |from: Vec3, node: IVec2| {
        let wanted = (start.truncate() + node.as_vec2() * (SPACING * radius)).extend(from.z);
        let Some(terrain) = terrain else { return Some(wanted) };
        let to =
            if terrain.has_heights() { terrain.slide(from, wanted - from, radius) } else { wanted };
        (to.truncate().distance(wanted.truncate()) < 0.1 * radius
            && terrain.has_room(to, 0.98 * radius)
            && terrain.is_clear(from, to, 0.0))
        .then_some(to)
    };
    let (mut found, mut known) = (vec![(IVec2::ZERO, start)], FxHashSet::from_iter([IVec2::ZERO]));
    let (mut open, mut taken) = (BinaryHeap::from([Reverse((0, 0))]), Vec::new());
    while taken.len() < most
        && let Some(Reverse((_, index))) = open.pop()
    {
        let (node, place) = found[index];
        taken.push((node, place));
        for next in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|way| node + way) {
            if let Some(to) = (!known.contains(&next)).then(|| step_to(place, next)).flatten() {
                known.insert(next);
                open.push(Reverse((next.as_dvec2().length_squared() as u64, found.len())));
                found.push((next, to));
            }
        }
    }
    // Agents that were spawned one after another then stand side by side.
    taken.sort_unstable_by_key(|(node, _)| (node.y, node.x));
    taken.into_iter().map(|(_, place)| place).collect()
}
