//! Spreading out agents that were spawned in a pile. To separate by avoidance, each would need all the others
//! as neighbours.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::AgentId;
use crate::math::{IVec2, Vec3, floored};
use crate::nav::Terrain;

/// A pile is a group of more than this many new agents, in adjoining overfull squares of 1 m.
pub const PILE_THRESHOLD: usize = 256;
/// A square can be overfull only with more than this many agents. It is a quarter of a pile, since one spot
/// may touch four squares.
const MAX_IN_SQUARE: usize = PILE_THRESHOLD / 4;
/// Such a square is overfull if its agents' bodies need more than this many square metres.
const MAX_AREA: f32 = 4.0;
/// With small bodies it is also overfull if that many agents share one subcell. There are this many subcells
/// to a metre.
const SUBCELLS_PER_METRE: f32 = 16.0;
/// The distance between the spots that a pile is spread over, in radii.
const SPACING: f32 = 2.2;

/// The column, row and height of a cube of 1 m.
type Square = [i32; 3];

/// An agent that was spawned since the last step.
#[derive(Clone, Copy)]
pub struct Newcomer {
    /// The agent's id.
    pub agent: AgentId,
    /// Where it stands.
    pub place: Vec3,
    /// Metres.
    pub radius: f32,
}

/// Where a member of a pile is to go.
pub struct Relocation {
    /// The agent's id.
    pub agent: AgentId,
    /// Its new position.
    pub spot: Vec3,
    /// Metres within which its nearest neighbours will be.
    pub search_radius: f32,
}

impl Newcomer {
    #[inline]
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
        if pile.len() <= PILE_THRESHOLD {
            continue;
        }
        pile.sort_unstable_by_key(|member| member.agent);
        let widest = pile.iter().map(|member| member.radius).fold(0.0, f32::max);
        // A few very large bodies must not scatter the rest.
        let radius = widest.min(0.75 * (area(&pile) / pile.len() as f32).sqrt());
        let spots = spots_round(terrain, pile[0].place, radius, pile.len());
        // If there are too few spots, the agents share them evenly.
        for (rank, &Newcomer { agent, .. }) in pile.iter().enumerate() {
            let spot = spots[rank * spots.len() / pile.len()];
            moves.push(Relocation { agent, spot, search_radius: 4.0 * SPACING * radius });
        }
    }
    moves
}

/// The agents that are in overfull squares. There are at most `count` that are `movable`.
fn overfull_squares(
    movable: impl Iterator<Item = Newcomer> + Clone,
    count: usize,
) -> BTreeMap<Square, Vec<Newcomer>> {
    // Counting by hash rules out most agents at little cost.
    let mut counts = vec![0; (count / 16).next_power_of_two()];
    let last = counts.len() - 1;
    let bucket = |agent: &Newcomer| {
        let [x, y, floor] = agent.square();
        FxBuildHasher.hash_one((x, y, floor)) as usize & last
    };
    movable.clone().for_each(|agent| counts[bucket(&agent)] += 1);
    let mut squares = BTreeMap::<_, Vec<_>>::new();
    if counts.iter().any(|&count| count > MAX_IN_SQUARE) {
        let suspects = movable.filter(|agent| counts[bucket(agent)] > MAX_IN_SQUARE);
        suspects.for_each(|agent| squares.entry(agent.square()).or_default().push(agent));
    }
    squares.retain(|_, members| {
        members.len() > MAX_IN_SQUARE && (area(members) > MAX_AREA || share_a_spot(members))
    });
    squares
}

/// The total area of the squares that enclose the members' bodies, in m².
fn area(members: &[Newcomer]) -> f32 {
    members.iter().map(|member| 4.0 * member.radius * member.radius).sum()
}

fn share_a_spot(members: &[Newcomer]) -> bool {
    let mut spots: Vec<_> = members
        .iter()
        .map(|agent| floored(agent.place.truncate() * SUBCELLS_PER_METRE).to_array())
        .collect();
    spots.sort_unstable();
    spots.chunk_by(|a, b| a == b).any(|sharing| sharing.len() > MAX_IN_SQUARE)
}

/// Removes the first of `squares` and all that are connected to it without a wall between, and returns their agents.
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

/// The nearest lattice points that a body can walk to from `start`, row by row: from one to `max_count` of them.
fn spots_round(terrain: Option<&Terrain>, start: Vec3, radius: f32, max_count: usize) -> Vec<Vec3> {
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
    while taken.len() < max_count
        && let Some(Reverse((_, index))) = open.pop()
    {
        let (node, place) = found[index];
        taken.push((node, place));
        for next in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| node + step) {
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
