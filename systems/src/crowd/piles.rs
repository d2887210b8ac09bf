//! Spreading out agents that were spawned in a pile. To part by themselves, each would have to heed all the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::AgentId;
use crate::math::{IVec2, Vec3, floored};
use crate::nav::Terrain;

/// A pile is more newcomers than this, in square metres that adjoin and are overfull.
pub const MOST_IN_A_PILE: usize = 256;
/// A square is overfull with more than this, whose bodies need more square metres than that. One spot may be in four.
const MOST_IN_A_SQUARE: usize = MOST_IN_A_PILE / 4;
const MOST_AREA: f32 = 4.0;
/// With small bodies it is overfull too if that many are in one square of so many to a metre.
const FINE: f32 = 16.0;
/// In radii, from each spot that a pile is spread over to the next.
const SPACING: f32 = 2.2;

/// A column, a row and a floor, each of a metre.
type Square = [i32; 3];

/// An agent that was spawned since the last step.
#[derive(Clone, Copy)]
pub struct Newcomer {
    /// Who.
    pub agent: AgentId,
    /// Where it stands.
    pub place: Vec3,
    /// Metres.
    pub radius: f32,
}

/// Where a member of a pile is to go.
pub struct Relocation {
    /// Who.
    pub agent: AgentId,
    /// Where to.
    pub spot: Vec3,
    /// Metres within which its nearest neighbours will be.
    pub neighbour_range: f32,
}

impl Newcomer {
    fn square(&self) -> Square {
        let cell = floored(self.place.truncate());
        [cell.x, cell.y, (self.place.z + 0.5) as i32]
    }
}

/// Finds the piles among at most `count` agents that are `movable`, and a spot for each member.
pub fn spread(
    movable: impl Iterator<Item = Newcomer> + Clone,
    count: usize,
    terrain: Option<&Terrain>,
) -> Vec<Relocation> {
    let (mut squares, mut moves) = (overfull_squares(movable, count), Vec::new());
    while let Some(mut pile) = take_pile(&mut squares, terrain) {
        if pile.len() <= MOST_IN_A_PILE {
            continue;
        }
        pile.sort_unstable_by_key(|member| member.agent);
        let widest = pile.iter().map(|member| member.radius).fold(0.0, f32::max);
        // A few giants must not scatter the rest.
        let radius = widest.min(0.75 * (area(&pile) / pile.len() as f32).sqrt());
        let spots = spots_round(terrain, pile[0].place, radius, pile.len());
        // Where the ground runs out, they share it evenly.
        for (rank, &Newcomer { agent, .. }) in pile.iter().enumerate() {
            let spot = spots[rank * spots.len() / pile.len()];
            moves.push(Relocation { agent, spot, neighbour_range: 4.0 * SPACING * radius });
        }
    }
    moves
}

/// The agents that are in overfull squares. There are at most `count` that are `movable`.
fn overfull_squares(
    movable: impl Iterator<Item = Newcomer> + Clone,
    count: usize,
) -> BTreeMap<Square, Vec<Newcomer>> {
    // Counting by hash clears most at little cost.
    let mut counts = vec![0; (count / 16).next_power_of_two()];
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
    let start = terrain.and_then(|terrain| terrain.standing_place(start, radius)).unwrap_or(start);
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
