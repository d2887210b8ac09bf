//! Lines and fields that a user draws for agents to follow.

use fearless_simd::prelude::*;
use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::math::LANES;
use crate::math::lanes::{Floats, Mask, Vectors, max, min};

/// An agent aims as far along a line as it goes in so many seconds.
const LEAD: f32 = 0.5;
/// Metres from the end of an open line at which it has nothing more to say.
const AT_END: f32 = 0.25;

/// A line through some points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track {
    /// Each one's start, direction and length.
    legs: Vec<(Vec2, Vec2, f32)>,
    is_loop: bool,
}

impl Track {
    /// `None` unless two of the points differ.
    pub fn new(points: &[Vec2], is_loop: bool) -> Option<Self> {
        let ends = points.iter().skip(1).chain(points.first().filter(|_| is_loop));
        let legs = points.iter().zip(ends).filter_map(|(&from, &to)| {
            Some((from, (to - from).try_normalize()?, from.distance(to)))
        });
        Some(Self { legs: legs.collect(), is_loop }).filter(|track| !track.legs.is_empty())
    }

    fn nearest_leg(&self, point: Vec2) -> usize {
        let distance = |leg: &usize| {
            let (start, way, length) = self.legs[*leg];
            point.distance_squared(start + way * way.dot(point - start).clamp(0.0, length))
        };
        (0..self.legs.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }

    /// The velocity toward a point a little further along, and the lanes that are not yet done. `legs`
    /// is as [`Memory::leg`](super::Memory::leg), and one past the last once an agent is done.
    #[inline(always)]
    pub(super) fn follow<S: Simd>(
        &self,
        simd: S,
        position: Vectors<S>,
        speed: Floats<S>,
        per_step: f32,
        legs: &mut [u32; LANES],
    ) -> (Vectors<S>, Mask<S>) {
        let (count, lead) = (self.legs.len(), speed * LEAD.max(1.0 / per_step));
        let (mut start, mut way, mut length) = (position, position, lead);
        let mut goes_on = 0;
        for (lane, kept) in legs.iter_mut().enumerate().filter(|(lane, _)| speed[*lane] > 0.0) {
            let point = position.at(lane);
            let mut leg =
                kept.checked_sub(1).map_or_else(|| self.nearest_leg(point), |leg| leg as usize);
            for _ in 0..count {
                let Some(&(start, way, length)) = self.legs.get(leg) else { break };
                let is_passed = match leg + 1 == count && !self.is_loop {
                    true => point.distance(start + way * length) < AT_END,
                    false => way.dot(point - start) + lead[lane] > length,
                };
                if !is_passed {
                    break;
                }
                leg = if self.is_loop { (leg + 1) % count } else { leg + 1 };
            }
            *kept = leg as u32 + 1;
            if let Some(leg) = self.legs.get(leg) {
                start.set(lane, leg.0);
                way.set(lane, leg.1);
                (length[lane], goes_on) = (leg.2, goes_on | 1 << lane);
            }
        }
        // The point of the leg that is `lead` away, or from further off one that leads in at a slant.
        let (beside, zero) = (way.perp_dot(position - start), Floats::splat(simd, 0.0));
        let ahead = max(lead * lead - beside * beside, lead * lead * 0.1).sqrt();
        let along = min(max(way.dot(position - start) + ahead, zero), length);
        let offset = start + way * along - position;
        (offset.unit() * min(speed, offset.length() * per_step), Mask::from_bitmask(simd, goes_on))
    }
}

/// A box of cells that each hold a vector.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Current {
    low: Vec2,
    cells_per_metre: Vec2,
    size: IVec2,
    vectors: Vec<Vec2>,
}

impl Current {
    /// `vectors` fill whole rows of `columns`, from the low corner. Any longer than 1 is shortened.
    pub fn new((low, high): (Vec2, Vec2), columns: usize, vectors: &[Vec2]) -> Self {
        let size = IVec2::new(columns as i32, (vectors.len() / columns) as i32);
        let vectors = vectors.iter().map(|vector| vector.clamp_length_max(1.0)).collect();
        Self { low, cells_per_metre: size.as_vec2() / (high - low), size, vectors }
    }

    /// The vector between those of the four nearest cells' centres, and the lanes that are in the box.
    #[inline(always)]
    pub(super) fn sample<S: Simd>(&self, simd: S, position: Vectors<S>) -> (Vectors<S>, Mask<S>) {
        let x = (position.x - self.low.x) * self.cells_per_metre.x;
        let y = (position.y - self.low.y) * self.cells_per_metre.y;
        let size = self.size.as_vec2();
        let is_inside = x.simd_ge(0.0) & y.simd_ge(0.0) & x.simd_le(size.x) & y.simd_le(size.y);
        let (left, bottom) = ((x - 0.5).floor(), (y - 0.5).floor());
        let mut corners = [Vectors::zero(simd); 4];
        for lane in 0..LANES {
            let first = Vec2::new(left[lane], bottom[lane]).clamp(Vec2::NEG_ONE, size).as_ivec2();
            for (corner, step) in
                corners.iter_mut().zip([IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE])
            {
                let cell = (first + step).clamp(IVec2::ZERO, self.size - 1);
                corner.set(lane, self.vectors[(cell.y * self.size.x + cell.x) as usize]);
            }
        }
        let (across, up) = (x - 0.5 - left, y - 0.5 - bottom);
        let below = corners[0] + (corners[1] - corners[0]) * across;
        let above = corners[2] + (corners[3] - corners[2]) * across;
        (below + (above - below) * up, is_inside)
    }
}
