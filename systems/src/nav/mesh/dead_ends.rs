//! Parts of a mesh that have one way in, which a search for a goal outside them can skip.
//!
//! A depth-first walk numbers the polygons, so that each polygon's descendants are a range. If none
//! of them has a neighbour earlier than the polygon's parent, that parent is an articulation point:
//! the only way into the range.

use crate::nav::polygons::{Polygons, WALL};

#[derive(Clone, Copy, Debug, Default)]
struct Branch {
    /// The polygon's number in the walk, from 1. Its descendants have the numbers that follow.
    first: u32,
    descendants: u32,
    /// The polygon that is the only way into this one and its descendants, or [`WALL`].
    articulation: u32,
}

#[derive(Clone, Debug)]
pub(super) struct DeadEnds(Vec<Branch>);

impl DeadEnds {
    pub(super) fn new(polygons: &Polygons) -> Self {
        let (mut branches, mut count) = (vec![Branch::default(); polygons.len() as usize], 0);
        // The walk's stack: a polygon, its next edge, and the earliest number among its
        // descendants' neighbours.
        let mut stack: Vec<(u32, usize, u32)> = Vec::new();
        let mut roots: Vec<u32> = (0..polygons.len()).collect();
        // A dead end that holds the walk's root is never skipped, so the root is the largest
        // polygon, which is seldom in one.
        let largest =
            roots.iter().copied().max_by(|&a, &b| polygons.area(a).total_cmp(&polygons.area(b)));
        roots.extend(largest);
        while let Some(root) = roots.pop() {
            let mut next = Some(root).filter(|&root| branches[root as usize].first == 0);
            loop {
                if let Some(polygon) = next.take() {
                    count += 1;
                    branches[polygon as usize] =
                        Branch { first: count, descendants: 0, articulation: WALL };
                    stack.push((polygon, 0, count));
                }
                let Some((polygon, edge, earliest)) = stack.last_mut() else { break };
                if let Some(corner) = polygons.corners(*polygon).get(*edge) {
                    *edge += 1;
                    match branches.get(corner.neighbour as usize).map(|branch| branch.first) {
                        Some(0) => next = Some(corner.neighbour),
                        first => *earliest = first.map_or(*earliest, |first| first.min(*earliest)),
                    }
                    continue;
                }
                let (done, reached) = (*polygon as usize, *earliest);
                stack.pop();
                branches[done].descendants = count - branches[done].first;
                if let Some((parent, _, earliest)) = stack.last_mut() {
                    *earliest = reached.min(*earliest);
                    if reached >= branches[*parent as usize].first {
                        branches[done].articulation = *parent;
                    }
                }
            }
        }
        Self(branches)
    }

    /// Whether a step between two polygons enters a dead end that does not hold `goal`.
    #[inline(always)]
    pub(super) fn leads_nowhere(&self, [from, to]: [u32; 2], goal: u32) -> bool {
        let Branch { first, descendants, articulation } = self.0[to as usize];
        articulation == from && self.0[goal as usize].first.wrapping_sub(first) > descendants
    }
}
