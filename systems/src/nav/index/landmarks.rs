//! Lower bounds on the cost between portals, from their costs to a few far-flung ones (Goldberg and Harrelson, 2005).
//!
//! They need costs that are the same both ways. They stay valid while no way gets cheaper, and can be scaled down if
//! some does. New ground ends their use.

use fearless_simd::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{End, GateCosts, PortalSearch, PortalTable, Tiles};
use crate::math::lanes::{Floats, max, min};
use crate::math::{LANES, set_bits};

const COUNT: usize = 16;
/// A search uses this many: those that bound its whole path best.
const ACTIVE: usize = 6;

/// Each portal's cost to each landmark, or 0 if it has no way there.
#[derive(Debug, Default)]
pub(in crate::nav) struct Landmarks {
    /// By the id of a gate, its index in `costs`.
    slots: FxHashMap<u64, u32>,
    costs: Vec<[GateCosts; COUNT]>,
}

/// What one landmark tells of the cost from a start to any portal: it is at least `offset` plus `sign` times the
/// portal's cost to the landmark.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Bound {
    landmark: usize,
    sign: f32,
    offset: f32,
}

pub(super) type Bounds = [Bound; ACTIVE];

impl Landmarks {
    /// Places each landmark as far as can be from the earlier ones, on the largest connected part of the map.
    pub(in crate::nav) fn new(tiles: &dyn Tiles) -> Option<Self> {
        let (mut own, mut portals, mut search) =
            (Self::default(), Vec::new(), PortalSearch::default());
        for tile in 0..tiles.count() as u32 {
            for gate in tiles.table(tile)?.0.gates.iter().filter(|gate| gate.beyond > tile) {
                let slot = own.slots.len();
                own.slots.insert(gate.id, slot as u32);
                portals.extend(set_bits(gate.lanes.into()).map(|lane| (tile, *gate, lane, slot)));
            }
        }
        let mut costs_to = |portal: usize| {
            let (tile, gate, lane, _) = portals[portal];
            search.flood_from_portal(tiles, tile, gate.id, lane);
            portals
                .iter()
                .map(|&(_, gate, lane, _)| search.cost_at(gate.id, lane))
                .collect::<Vec<_>>()
        };
        let reach = |costs: &Vec<f32>| costs.iter().filter(|cost| cost.is_finite()).count();
        let mut nearest: Vec<f32> = Vec::new();
        for sample in [3, 5, 1, 7, 2, 4, 6, 0].into_iter().filter(|_| !portals.is_empty()) {
            if 2 * reach(&nearest) <= portals.len() {
                nearest =
                    std::cmp::max_by_key(nearest, costs_to(sample * portals.len() / 8), reach);
            }
        }
        own.costs = vec![[GateCosts([0.0; LANES]); COUNT]; own.slots.len()];
        for landmark in 0..COUNT {
            let reached = (0..nearest.len()).filter(|&portal| nearest[portal].is_finite());
            let costs = costs_to(reached.max_by(|&a, &b| nearest[a].total_cmp(&nearest[b]))?);
            for ((&(_, _, lane, slot), nearest), cost) in
                portals.iter().zip(&mut nearest).zip(costs)
            {
                *nearest = if landmark == 0 { cost } else { nearest.min(cost) };
                own.costs[slot][landmark].0[lane] = if cost.is_finite() { cost } else { 0.0 };
            }
        }
        Some(own)
    }

    #[inline(always)]
    fn of_gate(&self, id: u64) -> Option<&[GateCosts; COUNT]> {
        Some(&self.costs[*self.slots.get(&id)? as usize])
    }

    /// The best bounds for a path between two ends, each with the table of its tile. Ways may have fallen to a `share` of their cost.
    #[inline(always)]
    pub(super) fn bounds<S: Simd>(
        &self,
        simd: S,
        start: (&End, &PortalTable),
        goal: (&End, &PortalTable),
        share: f32,
    ) -> Option<Bounds> {
        let [from, to] = [start, goal].map(
            #[inline(always)]
            |(end, table)| {
                let mut nearest = (f32::INFINITY, 0);
                for (index, costs) in end.costs.iter().enumerate() {
                    let least = costs.load(simd).reduce_min();
                    nearest = if least < nearest.0 { (least, index) } else { nearest };
                }
                let lane =
                    end.costs.get(nearest.1)?.0.iter().position(|&cost| cost == nearest.0)?;
                Some(self.of_gate(table.gates[nearest.1].id)?.each_ref().map(|costs| costs.0[lane]))
            },
        );
        let (from, to) = (from?, to?);
        let mut order: [u32; COUNT] =
            std::array::from_fn(|at| (to[at] - from[at]).abs().to_bits() & !15 | at as u32);
        order.sort_unstable();
        let mut bounds: Bounds = std::array::from_fn(|rank| {
            let landmark = order[COUNT - 1 - rank] as usize & 15;
            Bound { landmark, sign: share.copysign(to[landmark] - from[landmark]), offset: 0.0 }
        });
        // A path leaves the start's tile by some portal, so the least offset over those holds.
        let mut offsets = [Floats::splat(simd, f32::INFINITY); ACTIVE];
        for (gate, costs) in start.1.gates.iter().zip(&start.0.costs) {
            let known = self.of_gate(gate.id)?;
            for (offset, bound) in offsets.iter_mut().zip(&bounds) {
                *offset =
                    min(*offset, costs.load(simd) - known[bound.landmark].load(simd) * bound.sign);
            }
        }
        for (offset, bound) in offsets.into_iter().zip(&mut bounds) {
            // Less a margin for rounding.
            bound.offset = offset.reduce_min() - 1e-5 * from[bound.landmark];
        }
        Some(bounds)
    }

    /// `estimate`, raised to what the `bounds` give for the portals of a gate.
    #[inline(always)]
    pub(super) fn raise<S: Simd>(
        &self,
        mut estimate: Floats<S>,
        gate: u64,
        bounds: &Bounds,
    ) -> Floats<S> {
        if let Some(known) = self.of_gate(gate) {
            for bound in bounds {
                estimate = max(
                    estimate,
                    known[bound.landmark].load(estimate.token()) * bound.sign + bound.offset,
                );
            }
        }
        estimate
    }
}
