//! A search over portals, from a goal outward, a tile at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};

use fearless_simd::prelude::*;
use glam::Vec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::landmarks::Bounds;
use super::{End, GateCosts, Metric, PortalTable, Tiles};
use crate::math::lanes::{Floats, Mask, Vectors, Words, dispatch, max, min};
use crate::math::{LANES, set_bits};

/// The weight of the estimates, and so the most by which a path can be too costly: on a mesh, and on a grid. There
/// countless paths tie, and the weight spares the search most of them.
const WEIGHTS: [f32; 2] = [1.001, 1.008];
/// A portal's cost changes only if it falls by more than that of this share of the portals' spacing. Otherwise
/// rounding would reopen tile after tile.
const TOLERANCE: f32 = 0.015;
/// A tile takes in all portals whose estimated totals are within so many spacings of the least.
const BAND: f32 = 16.0;
/// A search is worth turning to another start within so many spacings of its own.
const NEARBY: f32 = 30.0;
/// The parent of a portal that leads to the goal within one tile.
const GOAL: u32 = u32::MAX >> 1;
/// Units of work for relaxing a tile and for first reaching a gate, and the gates of a row that take one unit.
const TILE_WORK: i64 = 8;
const GATE_WORK: i64 = 3;
const GATES_PER_UNIT: usize = 8;

/// A gate that the search has reached. The arrays have an entry for each of its two sides.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Reached {
    id: u64,
    /// Its index in the table of the first tile, and in that of the start's tile if it borders that.
    index: u16,
    exit: Option<u16>,
    tiles: [u32; 2],
    /// The lanes whose costs have yet to be carried into the tile.
    pending: [u16; 2],
    /// The key with which those are queued.
    keys: [f32; 2],
}

/// The start toward which a search heads.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Heading {
    point: Vec2,
    bounds: Option<Bounds>,
}

/// The part of a path that lies in one tile.
#[derive(Clone, Copy, Debug)]
pub(in crate::nav) struct Leg {
    pub(in crate::nav) tile: u32,
    /// The numbers in the tile of the portals by which it enters and leaves; `None` for the start and the goal.
    pub(in crate::nav) portals: [Option<usize>; 2],
    pub(in crate::nav) cost: f32,
}

/// A resumable search. With a start it is A*, and without one it floods the map and can then serve any start.
///
/// Gates get slots as they are reached, and here a portal is sixteen times the slot plus the lane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::nav) struct PortalSearch {
    slots: FxHashMap<u64, u32>,
    gates: Vec<Reached>,
    /// The least known cost from each portal to the goal.
    costs: Vec<GateCosts>,
    /// The next portal on that way, times two, plus the side of its own gate on which the way leads.
    parents: Vec<[u32; LANES]>,
    /// A weighted lower bound on the cost from the start.
    estimates: Vec<GateCosts>,
    /// The bits of a key, above twice a slot plus a side.
    queue: BinaryHeap<Reverse<u64>>,
    heading: Option<Heading>,
    /// The costs from the start to the gates of its tile.
    exits: Vec<GateCosts>,
    /// The cost of the best whole path so far.
    best: f32,
    tolerance: f32,
}

impl PortalSearch {
    /// Units of work for each tile of a flood, about.
    pub(in crate::nav) const FLOOD_WORK: i64 = 50;
    /// The bytes that a finished flood takes for each tile, about.
    pub(in crate::nav) const FLOOD_BYTES: usize = 340;

    /// Starts from `goal`. The `start` comes with the cost of the best path that passes no portal. Returns `None` if
    /// a tile has no table, as all the methods do.
    pub(in crate::nav) fn begin(
        &mut self,
        tiles: &dyn Tiles,
        goal: &End,
        start: Option<(&End, f32)>,
    ) -> Option<()> {
        self.slots.clear();
        self.gates.clear();
        self.costs.clear();
        self.parents.clear();
        self.estimates.clear();
        self.queue.clear();
        let (metric, (last, _)) = (&tiles.metric(), tiles.table(goal.tile)?);
        (self.heading, self.best) = (None, f32::INFINITY);
        self.tolerance = TOLERANCE * metric.spacing * metric.min_cost;
        if let Some(start) = start {
            self.head_for(tiles, goal, start)?;
        }
        dispatch!(metric.set, simd => for (index, costs) in goal.costs.iter().enumerate() {
            let slot = self.reach(simd, metric, goal.tile, last, index);
            self.lower(slot, goal.tile, costs.load(simd), Words::splat(simd, GOAL));
        });
        Some(())
    }

    /// Whether most of what the search has found would serve a start at `point` too.
    pub(in crate::nav) fn heads_near(&self, tiles: &dyn Tiles, point: Vec2) -> bool {
        self.heading.is_some_and(|own| own.point.distance(point) < NEARBY * tiles.metric().spacing)
    }

    /// Turns the search toward a start, and returns the work done. It keeps the costs to its `goal` that it has found,
    /// since they hold for any start.
    pub(in crate::nav) fn head_for(
        &mut self,
        tiles: &dyn Tiles,
        goal: &End,
        (start, direct): (&End, f32),
    ) -> Option<i64> {
        let (metric, (first, _), (last, _)) =
            (&tiles.metric(), tiles.table(start.tile)?, tiles.table(goal.tile)?);
        let known = self.gates.len();
        self.queue.clear();
        self.exits.clone_from(&start.costs);
        self.gates.iter_mut().for_each(|gate| (gate.exit, gate.keys) = (None, [f32::INFINITY; 2]));
        dispatch!(metric.set, simd => {
            let is_far = start.point.distance(goal.point) > 8.0 * metric.spacing;
            let bounds = match metric.landmarks.filter(|_| is_far) {
                Some((landmarks, share)) => landmarks.bounds(simd, (start, first), (goal, last), share),
                None => None,
            };
            (self.heading, self.best) = (Some(Heading { point: start.point, bounds }), direct);
            for (index, exits) in start.costs.iter().enumerate() {
                let slot = self.reach(simd, metric, start.tile, first, index);
                self.gates[slot].exit = Some(index as u16);
                self.best = self.best.min((self.costs[slot].load(simd) + exits.load(simd)).reduce_min());
            }
            for slot in 0..known {
                let Reached { index, tiles: [tile, _], .. } = self.gates[slot];
                self.estimates[slot] = self.estimate(simd, metric, tiles.table(tile)?.0, index.into());
                let totals = self.costs[slot].load(simd) + self.estimates[slot].load(simd);
                self.enqueue(slot, 0, totals);
                self.enqueue(slot, 1, totals);
            }
            Some(GATE_WORK * known as i64)
        })
    }

    /// Continues while `budget` is positive, and returns whether the search is over.
    pub(in crate::nav) fn resume(&mut self, tiles: &dyn Tiles, budget: &mut i64) -> Option<bool> {
        let metric = &tiles.metric();
        let band = match self.heading {
            Some(_) => BAND * metric.spacing * metric.min_cost,
            None => f32::INFINITY,
        };
        dispatch!(metric.set, simd => {
            while *budget > 0 {
                let Some(Reverse(entry)) = self.queue.pop() else { return Some(true) };
                let (key, slot, side) = (f32::from_bits((entry >> 32) as u32), entry as u32 >> 1, entry as usize & 1);
                if key >= self.best {
                    self.queue.clear();
                    return Some(true);
                }
                let gate = &self.gates[slot as usize];
                if gate.keys[side] == key {
                    let tile = gate.tiles[side];
                    *budget -= self.relax(simd, metric, tile, tiles.table(tile)?, key + band);
                }
            }
            Some(false)
        })
    }

    /// The slot of the gate at `index` in the `table` of `tile`.
    #[inline(always)]
    fn reach<S: Simd>(
        &mut self,
        simd: S,
        metric: &Metric<'_>,
        tile: u32,
        table: &PortalTable,
        index: usize,
    ) -> usize {
        let (gate, new) = (table.gates[index], self.gates.len());
        let slot = *self.slots.entry(gate.id).or_insert(new as u32) as usize;
        if slot == new {
            let (tiles, keys) = ([tile, gate.beyond], [f32::INFINITY; 2]);
            self.gates.push(Reached {
                id: gate.id,
                index: index as u16,
                exit: None,
                tiles,
                pending: [0; 2],
                keys,
            });
            self.costs.push(GateCosts::NONE);
            self.parents.push([0; LANES]);
            self.estimates.push(self.estimate(simd, metric, table, index));
        }
        slot
    }

    /// The weighted lower bounds on the cost from the start to the gate at `index` in `table`.
    #[inline(always)]
    fn estimate<S: Simd>(
        &self,
        simd: S,
        metric: &Metric<'_>,
        table: &PortalTable,
        index: usize,
    ) -> GateCosts {
        let Some(Heading { point, bounds }) = &self.heading else { return GateCosts([0.0; LANES]) };
        let [x, y] = &table.points[index];
        let offset = Vectors::load(simd, x, y) - Vectors::splat(simd, *point);
        let (x, y) = (offset.x.abs(), offset.y.abs());
        let metres = match metric.is_octile {
            true => max(x, y) + min(x, y) * (std::f32::consts::SQRT_2 - 1.0),
            false => offset.length(),
        };
        let mut estimate = metres * metric.min_cost;
        if let Some(((landmarks, _), bounds)) = metric.landmarks.zip(bounds.as_ref()) {
            estimate = landmarks.raise(estimate, table.gates[index].id, bounds);
        }
        GateCosts((estimate * WEIGHTS[usize::from(metric.is_octile)]).to_array())
    }

    /// Carries the pending portals whose estimated totals are within `limit` across `tile`. Returns the work done.
    #[inline(always)]
    fn relax<S: Simd>(
        &mut self,
        simd: S,
        metric: &Metric<'_>,
        tile: u32,
        (table, factor): (&PortalTable, f32),
        limit: f32,
    ) -> i64 {
        let (known, stride, mut first_row) = (self.gates.len(), table.gates.len().div_ceil(2), 0);
        let mut slots = SmallVec::<[usize; 8]>::new();
        // Each has the index of its row's first entry, its cost and its number.
        let mut sources = SmallVec::<[(u32, f32, u32); 64]>::new();
        for (index, gate) in table.gates.iter().enumerate() {
            let slot = self.reach(simd, metric, tile, table, index);
            let side = usize::from(self.gates[slot].tiles[1] == tile);
            if let pending @ 1.. = self.gates[slot].pending[side] {
                let totals = self.costs[slot].load(simd) + self.estimates[slot].load(simd);
                let taken = pending & totals.simd_le(limit).to_bitmask() as u16;
                for lane in set_bits(taken.into()) {
                    let row = first_row + (gate.lanes & ((1 << lane) - 1)).count_ones();
                    sources.push((
                        row * stride as u32,
                        self.costs[slot].0[lane],
                        (slot * LANES + lane) as u32,
                    ));
                }
                self.gates[slot].pending[side] = pending & !taken;
                self.enqueue(slot, side, totals);
            }
            first_row += gate.lanes.count_ones();
            slots.push(slot);
        }
        for (column, slots) in slots.chunks(2).enumerate() {
            let mut least = [(Floats::splat(simd, f32::INFINITY), Words::splat(simd, 0)); 2];
            for &(row, cost, portal) in &sources {
                let entries = table.rows[row as usize + column].unpack(simd, factor);
                for ((least, parents), entry) in least.iter_mut().zip(entries) {
                    let total = entry + cost;
                    *parents = total.simd_lt(*least).select(Words::splat(simd, portal), *parents);
                    *least = min(total, *least);
                }
            }
            for (&slot, (costs, parents)) in slots.iter().zip(least) {
                self.lower(slot, tile, costs, parents);
            }
        }
        TILE_WORK
            + GATE_WORK * (self.gates.len() - known) as i64
            + (sources.len() * slots.len() / GATES_PER_UNIT) as i64
    }

    /// Takes those of `costs`, by way of `parents` across `tile`, that are lower than a gate's own.
    #[inline(always)]
    fn lower<S: Simd>(&mut self, slot: usize, tile: u32, costs: Floats<S>, parents: Words<S>) {
        let (simd, gate) = (costs.token(), &mut self.gates[slot]);
        let before = self.costs[slot].load(simd);
        let is_lower = (costs + self.tolerance).simd_lt(before);
        let lanes = is_lower.to_bitmask() as u16;
        if lanes == 0 {
            return;
        }
        let (side, costs) = (usize::from(gate.tiles[1] == tile), is_lower.select(costs, before));
        gate.pending[side] &= !lanes;
        gate.pending[1 - side] |= lanes;
        self.costs[slot].0 = costs.to_array();
        let earlier = Words::load_array_ref(simd, &self.parents[slot]);
        self.parents[slot] = is_lower.select(parents << 1 | side as u32, earlier).to_array();
        if let Some(exit) = gate.exit {
            self.best =
                self.best.min((costs + self.exits[usize::from(exit)].load(simd)).reduce_min());
        }
        self.enqueue(slot, 1 - side, costs + self.estimates[slot].load(simd));
    }

    /// Queues one side of a gate by the least of its pending portals' `totals`.
    #[inline(always)]
    fn enqueue<S: Simd>(&mut self, slot: usize, side: usize, totals: Floats<S>) {
        let (simd, gate) = (totals.token(), &mut self.gates[slot]);
        let is_pending = Mask::from_bitmask(simd, gate.pending[side].into());
        let key = is_pending.select(totals, Floats::splat(simd, f32::INFINITY)).reduce_min();
        if std::mem::replace(&mut gate.keys[side], key) != key && key < self.best {
            self.queue.push(Reverse(u64::from(key.to_bits()) << 32 | (2 * slot + side) as u64));
        }
    }

    /// Fills `legs` with the first `most` of the best path from `start`, which costs `direct` if it passes no portal.
    /// Leaves it empty if there is no path. The search must be over.
    pub(in crate::nav) fn trace(
        &self,
        tiles: &dyn Tiles,
        (start, direct): (&End, f32),
        most: usize,
        legs: &mut Vec<Leg>,
    ) -> Option<()> {
        let (mut least, mut first, (table, _)) = (direct, None, tiles.table(start.tile)?);
        dispatch!(tiles.metric().set, simd => for (index, (gate, exits)) in table.gates.iter().zip(&start.costs).enumerate() {
            let Some(&slot) = self.slots.get(&gate.id) else { continue };
            let totals = self.costs[slot as usize].load(simd) + exits.load(simd);
            if totals.reduce_min() < least {
                least = totals.reduce_min();
                let lane = totals.simd_eq(least).to_bitmask().trailing_zeros() as usize;
                first = Some((index * LANES + lane, slot as usize * LANES + lane));
            }
        });
        legs.clear();
        let Some((own, mut portal)) = first else {
            legs.extend(direct.is_finite().then_some(Leg {
                tile: start.tile,
                portals: [None; 2],
                cost: direct,
            }));
            return Some(());
        };
        legs.push(Leg {
            tile: start.tile,
            portals: [None, Some(own)],
            cost: start.costs[own / LANES].0[own % LANES],
        });
        let cost_of = |portal: usize| self.costs[portal / LANES].0[portal % LANES];
        while legs.len() < most {
            let parent = self.parents[portal / LANES][portal % LANES];
            let (tile, next) =
                (self.gates[portal / LANES].tiles[parent as usize & 1], (parent >> 1) as usize);
            let gates = &tiles.table(tile)?.0.gates;
            let number = |portal: usize| {
                let index =
                    gates.iter().position(|gate| gate.id == self.gates[portal / LANES].id)?;
                Some(index * LANES + portal % LANES)
            };
            if next == GOAL as usize {
                legs.push(Leg {
                    tile,
                    portals: [Some(number(portal)?), None],
                    cost: cost_of(portal),
                });
                break;
            }
            let portals = [Some(number(portal)?), Some(number(next)?)];
            legs.push(Leg { tile, portals, cost: cost_of(portal) - cost_of(next) });
            portal = next;
        }
        Some(())
    }

    /// Frees what only an unfinished search needs.
    pub(in crate::nav) fn finish(&mut self) {
        (self.estimates, self.queue) = Default::default();
        self.gates.shrink_to_fit();
        self.costs.shrink_to_fit();
        self.parents.shrink_to_fit();
    }

    /// Finds the exact cost from every portal to the one in `lane` of the gate `id` of `tile`.
    pub(super) fn flood_from_portal(
        &mut self,
        tiles: &dyn Tiles,
        tile: u32,
        id: u64,
        lane: usize,
    ) -> Option<()> {
        let gates = &tiles.table(tile)?.0.gates;
        let (index, mut costs) =
            (gates.iter().position(|gate| gate.id == id)?, vec![GateCosts::NONE; gates.len()]);
        costs[index].0[lane] = 0.0;
        self.begin(tiles, &End { tile, costs, ..End::default() }, None)?;
        // It has yet to spread into its own tile too.
        (self.tolerance, self.gates[index].pending[0], self.gates[index].keys[0]) =
            (0.0, 1 << lane, 0.0);
        self.queue.push(Reverse(2 * index as u64));
        self.resume(tiles, &mut { i64::MAX }).map(drop)
    }

    /// The least known cost from the portal in `lane` of the gate `id`.
    pub(super) fn cost_at(&self, id: u64, lane: usize) -> f32 {
        self.slots.get(&id).map_or(f32::INFINITY, |&slot| self.costs[slot as usize].0[lane])
    }
}

impl Hash for PortalSearch {
    /// The rest follows from the map, the ends and the work done.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.gates.len(), self.queue.len(), self.best.to_bits()).hash(hasher);
    }
}
