//! Who an agent sees: range, cone, then walls.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use fearless_simd::{dispatch, prelude::*, u32x16};
use glam::Vec2;

use crate::math::lanes::Floats;
use crate::math::{InstructionSet, LANES, set_bits};
use crate::spatial::NeighbourGrid;

/// The eyes of a crowd.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// From centre to centre, in metres.
    pub range: f32,
    /// The cosine of half the cone's angle; below -1 to see all round.
    pub cone_cosine: f32,
    /// One bit for each team that is looked for.
    pub teams: u32,
}

/// An agent that looks.
#[derive(Clone, Copy, Debug)]
pub struct Observer {
    /// It does not see itself.
    pub id: u32,
    /// Where it stands.
    pub position: Vec2,
    /// The cone's axis, of unit length.
    pub facing: Vec2,
}

/// An agent that is seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// Who.
    pub id: u32,
    /// Where.
    pub position: Vec2,
}

impl Sight {
    /// Calls `report` with each observer's tag and the nearest agent that it sees; of two equally
    /// near, the one with the lower id. `is_in_sight` tells whether nothing stands between two.
    #[inline]
    pub fn look<Tag>(
        &self,
        set: InstructionSet,
        grid: &NeighbourGrid,
        is_in_sight: impl Fn(&Observer, Sighting) -> bool,
        observers: impl Iterator<Item = (Tag, Observer)>,
        arena: &Bump,
        mut report: impl FnMut(Tag, Option<Sighting>),
    ) {
        let mut in_cone = ArenaVec::with_capacity_in(64, arena);
        for (tag, observer) in observers {
            self.list_in_cone(set, grid, &observer, &mut in_cone);
            let sighting = |(rank, position): (u64, Vec2)| Sighting { id: rank as u32, position };
            let is_visible = |&&found: &&(u64, Vec2)| is_in_sight(&observer, sighting(found));
            // Usually the nearest is in plain sight, and the rest need no sorting.
            let mut seen = in_cone.iter().min_by_key(|found| found.0).filter(is_visible).copied();
            if seen.is_none() && in_cone.len() > 1 {
                in_cone.sort_unstable_by_key(|found| found.0);
                seen = in_cone[1..].iter().find(is_visible).copied();
            }
            report(tag, seen.map(sighting));
        }
    }

    /// Lists the agents in the cone, each with a rank: its distance's bits, then its id.
    fn list_in_cone(
        &self,
        set: InstructionSet,
        grid: &NeighbourGrid,
        observer: &Observer,
        found: &mut ArenaVec<'_, (u64, Vec2)>,
    ) {
        found.clear();
        let Observer { id, position, facing } = *observer;
        let (low, high) = self.cone_box(facing);
        let (low, high) = grid.with_slack(position + low, position + high);
        dispatch!(set.0, simd => grid.visit_box(
            simd,
            low,
            high,
            self.teams,
            #[inline(always)]
            |_, cluster, _| {
                let teams = u32x16::load_array_ref(simd, &cluster.team_bit) & self.teams;
                let dx = Floats::load_array_ref(simd, &cluster.x) - position.x;
                let dy = Floats::load_array_ref(simd, &cluster.y) - position.y;
                let distance = (dx * dx + dy * dy).sqrt();
                let inside = distance.simd_le(self.range)
                    & (dx * facing.x + dy * facing.y).simd_ge(distance * self.cone_cosine);
                for lane in set_bits((inside & !teams.simd_eq(0)).to_bitmask()) {
                    let lane = lane % LANES;
                    if cluster.id[lane] != id {
                        let rank = u64::from(distance[lane].to_bits()) << 32 | u64::from(cluster.id[lane]);
                        found.push((rank, Vec2::new(cluster.x[lane], cluster.y[lane])));
                    }
                }
            },
        ));
    }

    /// A box round the cone, relative to the observer.
    #[inline]
    fn cone_box(&self, facing: Vec2) -> (Vec2, Vec2) {
        let cosine = self.cone_cosine.max(-1.0);
        let side = facing.perp() * (1.0 - cosine * cosine).sqrt();
        let (left, right) = (facing * cosine + side, facing * cosine - side);
        // The arc reaches full range along each axis that lies inside the cone.
        let high = Vec2::select(facing.cmpge(Vec2::splat(cosine)), Vec2::ONE, left.max(right));
        let low = Vec2::select(facing.cmple(Vec2::splat(-cosine)), Vec2::NEG_ONE, left.min(right));
        ((low.min(Vec2::ZERO) - 0.01) * self.range, (high.max(Vec2::ZERO) + 0.01) * self.range)
    }
}
