//! The costs between the portals of one tile.

use std::sync::Arc;

use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::math::lanes::{Floats, Words};
use crate::math::{LANES, set_bits};

/// A stored cost is a float of 16 bits, good to 0.05%: the cost times this, less the two high bits of the exponent.
const PACKING_FACTOR: f32 = (1_u128 << 89) as f32;
const HIGH_EXPONENT: u32 = 0x6000_0000;

/// A cost for each portal of a gate; infinite where there is no way.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(align(64))]
pub(in crate::nav) struct GateCosts(pub(in crate::nav) [f32; LANES]);

impl GateCosts {
    pub(in crate::nav) const NONE: Self = Self([f32::INFINITY; LANES]);

    #[inline(always)]
    pub(in crate::nav) fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }
}

/// Up to sixteen portals that two tiles share.
#[derive(Clone, Copy, Debug)]
pub(in crate::nav) struct Gate {
    /// The same in both tiles, and unique on the map.
    pub(in crate::nav) id: u64,
    /// The other tile.
    pub(in crate::nav) beyond: u32,
    /// A bit for each lane that has a portal.
    pub(in crate::nav) lanes: u16,
}

/// The costs to one portal from those of two gates, which take the low and the high halves of the words.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Packed([u32; LANES]);

impl Packed {
    fn new([low, high]: [&GateCosts; 2]) -> Self {
        let pack = |cost: f32| {
            ((cost * PACKING_FACTOR).to_bits().max(HIGH_EXPONENT) + 0x1000) >> 13 & 0xFFFF
        };
        Self(std::array::from_fn(|lane| pack(low.0[lane]) | pack(high.0[lane]) << 16))
    }

    /// The costs times `factor`.
    #[inline(always)]
    pub(super) fn unpack<S: Simd>(&self, simd: S, factor: f32) -> [Floats<S>; 2] {
        let (words, factor) = (Words::load_array_ref(simd, &self.0), factor / PACKING_FACTOR);
        [
            Floats::from_bits(words << 16 >> 3 | HIGH_EXPONENT) * factor,
            Floats::from_bits(words >> 16 << 13 | HIGH_EXPONENT) * factor,
        ]
    }
}

/// A tile's gates, and the cost of the cheapest way within the tile between any two portals. A portal's number in
/// its tile is sixteen times the index of its gate, plus its lane.
#[derive(Clone, Debug)]
pub(in crate::nav) struct PortalTable {
    pub(in crate::nav) gates: SmallVec<[Gate; 4]>,
    /// For each gate, the x and the y of its portals.
    pub(super) points: Vec<[[f32; LANES]; 2]>,
    /// A row for each portal, with an entry for each two gates.
    pub(super) rows: Arc<[Packed]>,
}

impl PortalTable {
    /// `costs_to` fills in the costs to a portal from those of each gate.
    pub(in crate::nav) fn new(
        gates: SmallVec<[Gate; 4]>,
        points: Vec<[[f32; LANES]; 2]>,
        mut costs_to: impl FnMut(usize, &mut [GateCosts]),
    ) -> Self {
        let (mut rows, mut row) =
            (Vec::new(), vec![GateCosts::NONE; gates.len().next_multiple_of(2)]);
        for (index, gate) in gates.iter().enumerate() {
            for lane in set_bits(gate.lanes.into()) {
                costs_to(index * LANES + lane, &mut row[..gates.len()]);
                rows.extend(row.chunks_exact(2).map(|pair| Packed::new([&pair[0], &pair[1]])));
            }
        }
        Self { gates, points, rows: rows.into() }
    }

    /// The table of a tile that differs from this one only in where it lies.
    pub(in crate::nav) fn moved(
        &self,
        gates: SmallVec<[Gate; 4]>,
        points: Vec<[[f32; LANES]; 2]>,
    ) -> Self {
        Self { gates, points, rows: Arc::clone(&self.rows) }
    }
}
