//! The agents of one cluster and their neighbours, lane by lane.

use bumpalo::Bump;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec2;

use super::exchange::{HOLDS, PRIORITY};
use super::half_planes::{HalfPlane, Pair, TINY, parting_offset};
use super::{Avoidance, Storeyed, Traffic};
use crate::math::lanes::{Floats, Mask, Vectors, Words};
use crate::math::{LANES, set_bits};
use crate::spatial::candidates::Candidate;
use crate::spatial::nearest::Nearest;
use crate::spatial::screens::{Screen, Screens};
use crate::spatial::{Cluster, MAX_NEIGHBOURS, Sieve, Walls};
use crate::stack::Stack;

/// Walls are listed lane by lane for a cluster that is spread over more of their cells than this.
const MOST_WALL_CELLS: f32 = 200.0;

/// The agents of one cluster.
#[derive(Clone, Copy)]
pub(super) struct Agents<'a, S: Simd> {
    pub(super) index: usize,
    pub(super) cluster: &'a Cluster,
    pub(super) position: Vectors<S>,
    pub(super) velocity: Vectors<S>,
    pub(super) radius: Floats<S>,
    pub(super) max_speed: Floats<S>,
    /// Those of the intents.
    pub(super) flags: Words<S>,
    /// The lanes that avoidance moves.
    pub(super) moving: Mask<S>,
}

impl<S: Simd> Agents<'_, S> {
    #[inline(always)]
    pub(super) fn place(&self, lane: usize) -> usize {
        self.cluster.place[lane % LANES] as usize
    }

    /// The moving lanes that have `flag`.
    #[inline(always)]
    pub(super) fn with(&self, flag: u32) -> Mask<S> {
        self.moving & (self.flags & flag).simd_eq(flag)
    }

    /// Their ranks and marks.
    #[inline(always)]
    pub(super) fn badges(&self, simd: S, traffic: &Traffic<'_>) -> (Words<S>, Words<S>) {
        let (mut ranks, mut marks) = ([0; LANES], [0; LANES]);
        for lane in 0..LANES {
            let badge = traffic.exchanges[self.place(lane)].badge;
            (ranks[lane], marks[lane]) = (badge.rank.0, badge.marks);
        }
        (Words::load_array(simd, ranks), Words::load_array(simd, marks))
    }
}

/// The neighbours of one cluster.
pub(super) struct Neighbourhood<'a, S: Simd> {
    pub(super) nearest: Nearest<'a, S>,
    /// One per rank of neighbour.
    pub(super) pairs: Stack<'a, Pair<S>>,
    screens: Screens<'a>,
}

impl<'a, S: Simd> Neighbourhood<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, traffic: &Traffic<'a>, arena: &'a Bump) -> Self {
        Self {
            nearest: Nearest::new(simd, traffic.grid, traffic.sieve, arena),
            pairs: Stack::new(arena, Pair::unseen(simd)),
            screens: Screens::new(arena),
        }
    }

    /// The lanes that have a neighbour of `rank`.
    #[inline(always)]
    pub(super) fn has_rank(&self, rank: usize) -> Mask<S> {
        self.nearest.count.cast_signed().simd_gt(rank as i32)
    }

    #[inline(always)]
    pub(super) fn place(&self, rank: usize, lane: usize) -> usize {
        self.nearest.candidates.place(self.nearest.ranked[rank][lane % LANES] as usize)
    }

    /// The ranks and marks of the neighbours of one `rank`, in some `lanes`; elsewhere zeros.
    #[inline(always)]
    pub(super) fn badges(
        &self,
        simd: S,
        traffic: &Traffic<'_>,
        rank: usize,
        lanes: Mask<S>,
    ) -> (Words<S>, Words<S>) {
        let (mut ranks, mut marks) = ([0; LANES], [0; LANES]);
        for lane in set_bits(lanes.to_bitmask()) {
            let badge = traffic.exchanges[self.place(rank, lane)].badge;
            (ranks[lane % LANES], marks[lane % LANES]) = (badge.rank.0, badge.marks);
        }
        (Words::load_array(simd, ranks), Words::load_array(simd, marks))
    }

    /// One lane's neighbours that are behind no wall, nearest first.
    #[inline(always)]
    pub(super) fn seen_by(&self, lane: usize) -> impl Iterator<Item = Candidate> + Clone {
        let ranked = self.nearest.of_lane(lane).zip(&*self.pairs);
        ranked.filter(move |(_, pair)| pair.is_seen.test(lane)).map(|(other, _)| other)
    }

    /// Finds the neighbours whose edges are within `limit`; `hint` guesses how far the last is.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        simd: S,
        traffic: &Traffic<'_>,
        settings: &Avoidance,
        agents: &Agents<'_, S>,
        (limit, hint): (Floats<S>, Floats<S>),
    ) {
        let (Agents { index, moving, .. }, neighbours) = (*agents, settings.neighbours);
        self.nearest.search(simd, traffic.grid, index, neighbours, moving, limit, hint);
        self.gather(simd, agents);
        if let Some(last) = self.pairs.get(neighbours - 1) {
            // Where even the last is within a step, others may be too, and the gap rule needs them all.
            let (near, usual) = (last.radii + agents.max_speed * settings.dt, self.nearest.count);
            let is_thronged = last.is_seen & last.distance2.simd_lt(near * near);
            if is_thronged.any_true() {
                // Three times as many are seldom over twice as far.
                let (grid, hint) = (traffic.grid, (self.nearest.reach + agents.radius) * 2.0);
                self.nearest.search(simd, grid, index, MAX_NEIGHBOURS, moving, limit, hint);
                self.nearest.count = is_thronged.select(self.nearest.count, usual);
                self.gather(simd, agents);
            }
        }
    }

    /// Pairs each lane with its neighbour of each rank.
    #[simd]
    fn gather(&mut self, simd: S, agents: &Agents<'_, S>) {
        let Nearest { candidates, ranked, count, .. } = &self.nearest;
        let (Agents { position, velocity, radius, .. }, mut left) = (*agents, count.cast_signed());
        let mut on_one_spot = Mask::splat(simd, false);
        self.pairs.clear();
        candidates.visit_bodies(
            simd,
            ranked,
            self.pairs.add(count.reduce_max() as usize),
            #[inline(always)]
            |pair, [place, motion], signed_radius| {
                let (offset, is_seen) = (place - position, left.simd_gt(0));
                let share = signed_radius
                    .simd_lt(0.0)
                    .select(Floats::splat(simd, 1.0), Floats::splat(simd, 0.5));
                let (distance2, radii) = (offset.dot(offset), radius + signed_radius.abs());
                let closing = velocity - motion;
                *pair = Pair { offset, distance2, closing, radii, share, duty: share, is_seen };
                on_one_spot |= distance2.simd_lt(TINY) & is_seen;
                left -= 1;
            },
        );
        if on_one_spot.any_true() {
            self.part(on_one_spot.to_bitmask());
        }
    }

    /// Replaces the offsets of `lanes` that are zero.
    #[cold]
    fn part(&mut self, lanes: u64) {
        let Nearest { candidates, ranked, .. } = &self.nearest;
        for (pair, indices) in self.pairs.iter_mut().zip(ranked) {
            for lane in set_bits(lanes) {
                if pair.distance2[lane] < TINY && pair.is_seen.test(lane) {
                    let offset =
                        parting_offset(candidates.id(lane), candidates.id(indices[lane] as usize));
                    pair.offset.set(lane, offset);
                    pair.distance2[lane] = offset.length_squared();
                }
            }
        }
    }

    /// Marks the neighbours that are behind one of `walls`. Returns the lanes that may have a wall
    /// within `caution`.
    #[simd]
    pub(super) fn hide_behind(
        &mut self,
        simd: S,
        walls: &Walls,
        agents: &Agents<'_, S>,
        [largest_radius, caution]: [Floats<S>; 2],
    ) -> u64 {
        let (Vectors { x, y }, has_any) = (agents.position, self.has_rank(0));
        let reach = has_any.select(self.nearest.reach + largest_radius, Floats::splat(simd, 0.0));
        let (widest, mut may_be_near) = (reach.max(caution), 0);
        self.screens.clear();
        let whole = (
            Vec2::new((x - widest).reduce_min(), (y - widest).reduce_min()),
            Vec2::new((x + widest).reduce_max(), (y + widest).reduce_max()),
        );
        if walls.cells_across(whole.1 - whole.0) <= MOST_WALL_CELLS {
            self.screens.add(walls, whole.0, whole.1);
        } else {
            for lane in 0..LANES {
                may_be_near |=
                    u64::from(walls.may_be_near(agents.position.at(lane), caution[lane])) << lane;
            }
            // Lanes go by x, so those of one knot of a sparse crowd follow one another.
            let mut knot: Option<(Vec2, Vec2)> = None;
            for lane in set_bits(has_any.to_bitmask()) {
                let (low, high) = (
                    agents.position.at(lane) - reach[lane],
                    agents.position.at(lane) + reach[lane],
                );
                let before =
                    knot.take_if(|knot| low.cmpgt(knot.1).any() || high.cmplt(knot.0).any());
                before.into_iter().for_each(|(low, high)| self.screens.add(walls, low, high));
                knot = Some(knot.map_or((low, high), |knot| (knot.0.min(low), knot.1.max(high))));
            }
            knot.into_iter().for_each(|(low, high)| self.screens.add(walls, low, high));
        }
        for &number in self.screens.numbers() {
            let screen = Screen::new(simd, walls, number, agents.position);
            may_be_near |= screen.may_be_within(caution).to_bitmask();
            if screen.distance_squared.simd_lt(reach * reach).any_true() {
                for pair in &mut *self.pairs {
                    pair.is_seen &= !screen.hides(pair.offset, pair.distance2);
                }
            }
        }
        may_be_near
    }

    /// On a map with heights a look costs more, so it is taken only past one of a lane's near `walls`.
    #[inline(always)]
    pub(super) fn hide_past(
        &mut self,
        walls: &[HalfPlane<S>],
        agents: &Agents<'_, S>,
        map: &Storeyed<'_>,
        sieve: Sieve<'_>,
    ) {
        for rank in 0..self.pairs.len() {
            let (Pair { offset, is_seen, .. }, mut is_past) =
                (self.pairs[rank], Mask::splat(agents.radius.token(), false));
            for wall in walls {
                is_past |= wall.normal.dot(offset).simd_lt(-agents.radius);
            }
            for lane in set_bits((is_past & is_seen).to_bitmask()) {
                let position = agents.position.at(lane);
                let from = position.extend(sieve.storeys[agents.place(lane)].height);
                let to = (position + offset.at(lane))
                    .extend(sieve.storeys[self.place(rank, lane)].height);
                self.pairs[rank].is_seen.set(lane, (map.is_clear)(from, to));
            }
        }
    }

    /// Leaves all the avoiding to the lower of two priorities, and wakes it if it is in the way.
    #[simd]
    pub(super) fn apply_priorities(
        &mut self,
        simd: S,
        traffic: &Traffic<'_>,
        agents: &Agents<'_, S>,
        wish: Vectors<S>,
    ) {
        let own = agents.badges(simd, traffic).1 & PRIORITY;
        for rank in 0..self.pairs.len() {
            let Pair { offset, radii, share, duty, is_seen, .. } = self.pairs[rank];
            let marks = self.badges(simd, traffic, rank, is_seen).1;
            let is_lower = is_seen & own.simd_gt(marks & PRIORITY) & (marks & HOLDS).simd_eq(0);
            let duty = (marks & PRIORITY).simd_gt(own).select(Floats::splat(simd, 1.0), duty);
            self.pairs[rank].duty = is_lower.select(Floats::splat(simd, 0.0), duty);
            let is_ahead =
                wish.dot(offset).simd_gt(0.0) & wish.unit().perp_dot(offset).abs().simd_lt(radii);
            for lane in set_bits((is_lower & is_ahead & share.simd_eq(1.0)).to_bitmask()) {
                traffic.exchanges[self.place(rank, lane)].wake();
            }
        }
    }
}
