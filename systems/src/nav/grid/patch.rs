//! Eight-way paths within a square of sixteen by sixteen nodes, a row to a SIMD vector.

use fearless_simd::prelude::*;
use glam::IVec2;

use super::search::STEPS;
use crate::math::InstructionSet;
use crate::math::LANES;
use crate::math::lanes::{Floats, dispatch, min};
use crate::nav::index::GateCosts;

const DIAGONAL: f32 = std::f32::consts::SQRT_2;

/// A number for each node, row after row.
pub(super) type Rows = [GateCosts; LANES];

/// Half the cost of a straight step at each node; infinite where a body may not go.
#[derive(Debug)]
pub(super) struct Patch(pub(super) Rows);

#[inline(always)]
pub(super) fn value_at(rows: &Rows, node: IVec2) -> f32 {
    let row = rows.get(node.y as usize);
    row.and_then(|row| row.0.get(node.x as usize)).copied().unwrap_or(f32::INFINITY)
}

/// `costs`, lowered by going `SPAN` nodes left or right. `spans` has the cost to each node from so far to its left.
/// Also returns the same for twice the span.
#[inline(always)]
fn spread<S: Simd, const SPAN: usize>(
    (costs, spans): (Floats<S>, Floats<S>),
) -> (Floats<S>, Floats<S>) {
    let from_left = costs.shift_elements_right::<SPAN>(f32::INFINITY) + spans;
    let from_right = (costs + spans).shift_elements_left::<SPAN>(f32::INFINITY);
    (
        min(costs, min(from_left, from_right)),
        spans + spans.shift_elements_right::<SPAN>(f32::INFINITY),
    )
}

/// `costs`, lowered by going any distance along a row whose nodes have these `halves`.
#[inline(always)]
fn spread_along<S: Simd>(costs: Floats<S>, halves: Floats<S>) -> Floats<S> {
    let steps = halves + halves.shift_elements_right::<1>(f32::INFINITY);
    spread::<S, 8>(spread::<S, 4>(spread::<S, 2>(spread::<S, 1>((costs, steps))))).0
}

/// The costs in a row by one step from the `costs` of the row beside it. The halves are those of the two.
#[inline(always)]
fn step_across<S: Simd>(costs: Floats<S>, from: Floats<S>, to: Floats<S>) -> Floats<S> {
    let (straight, none) = (from + to, Floats::splat(costs.token(), f32::INFINITY));
    // A diagonal step needs all four nodes of its square.
    let is_open = straight.simd_lt(f32::INFINITY);
    let leaving = costs + is_open.select(from * DIAGONAL, none);
    let nearer = min(
        leaving.shift_elements_left::<1>(f32::INFINITY),
        leaving.shift_elements_right::<1>(f32::INFINITY),
    );
    min(costs + straight, nearer + is_open.select(to * DIAGONAL, none))
}

impl Patch {
    /// Units of work for [`Self::costs_to`].
    pub(super) const WORK: i64 = 40;

    /// The least cost between each node and `goal`. Sweeps go up and down until no row changes.
    pub(super) fn costs_to(&self, set: InstructionSet, goal: IVec2) -> Rows {
        let (mut rows, first) = ([GateCosts::NONE; LANES], goal.y as usize);
        rows[first].0[goal.x as usize] = 0.0;
        dispatch!(set, simd => {
            rows[first].0 = spread_along(rows[first].load(simd), self.0[first].load(simd)).to_array();
            // The rows that have yet to be carried up, and down.
            let mut pending: [u32; 2] = [1 << first & 0x7FFF, 1 << first & 0xFFFE];
            while pending != [0; 2] {
                for way in 0..2 {
                    while pending[way] != 0 {
                        let from = if way == 0 { pending[0].trailing_zeros() } else { pending[1].ilog2() } as usize % LANES;
                        let to = (if way == 0 { from + 1 } else { from - 1 }) % LANES;
                        pending[way] &= !(1 << from);
                        let (halves, before) = (self.0[to].load(simd), rows[to].load(simd));
                        let after = step_across(rows[from].load(simd), self.0[from].load(simd), halves);
                        // Equal ways differ by rounding.
                        if (after * 1.000_002).simd_lt(before).any_true() {
                            rows[to].0 = spread_along(min(after, before), halves).to_array();
                            pending = [pending[0] | 1 << to & 0x7FFF, pending[1] | 1 << to & 0xFFFE];
                        }
                    }
                }
            }
        });
        rows
    }

    /// The cost of one of [`STEPS`].
    #[inline(always)]
    fn step_cost(&self, from: IVec2, step: IVec2) -> f32 {
        let cost = value_at(&self.0, from) + value_at(&self.0, from + step);
        if step.x == 0 || step.y == 0 {
            return cost;
        }
        let beside =
            value_at(&self.0, from + step * IVec2::X) + value_at(&self.0, from + step * IVec2::Y);
        if beside < f32::INFINITY { cost * DIAGONAL } else { f32::INFINITY }
    }

    /// The cost of a straight or diagonal line.
    #[inline]
    pub(super) fn line_cost(&self, from: IVec2, to: IVec2) -> f32 {
        let step = (to - from).signum();
        (0..(to - from).abs().max_element())
            .map(|done| self.step_cost(from + step * done, step))
            .sum()
    }

    /// Calls `visit` with each node after `from` on the way to the goal of `costs`. Of equal ways it keeps its
    /// `heading`. Returns `None` if there is no way, or if rounding hides it.
    pub(super) fn descend(
        &self,
        costs: &Rows,
        mut from: IVec2,
        mut heading: IVec2,
        mut visit: impl FnMut(IVec2),
    ) -> Option<()> {
        while let left @ f32::MIN_POSITIVE.. = value_at(costs, from) {
            let leads_on = |&step: &IVec2| {
                let rest = value_at(costs, from + step);
                rest < left && rest + self.step_cost(from, step) <= left * 1.000_01
            };
            heading =
                Some(heading).filter(leads_on).or_else(|| STEPS.into_iter().find(leads_on))?;
            from += heading;
            visit(from);
        }
        Some(())
    }
}
