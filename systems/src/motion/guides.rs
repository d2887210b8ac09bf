//! Polylines and vector fields that a user gives agents to follow.

use fearless_simd::prelude::*;
use glam::{IVec2, Vec2};

use crate::math::LANES;
use crate::math::lanes::{Floats, Mask, Vectors, max, min};

/// An agent aims as far along a polyline as it travels in this many seconds.
const LOOK_AHEAD_SECONDS: f32 = 0.5;
/// Within this many metres of the end of an open polyline, an agent has finished it.
const END_TOLERANCE: f32 = 0.25;

/// An open or closed line through points, with at least one leg.
#[derive(Clone, Debug)]
pub struct Polyline {
    /// Each leg's start, unit direction and length.
    legs: Vec<(Vec2, Vec2, f32)>,
    is_loop: bool,
}

impl Polyline {
    /// `None` unless two of the points differ.
    pub fn new(points: &[Vec2], is_loop: bool) -> Option<Self> {
        let ends = points.iter().skip(1).chain(points.first().filter(|_| is_loop));
        let legs = points.iter().zip(ends).filter_map(|(&from, &to)| {
            Some((from, (to - from).try_normalize()?, from.distance(to)))
        });
        Some(Self { legs: legs.collect(), is_loop }).filter(|polyline| !polyline.legs.is_empty())
    }

    fn nearest_leg(&self, point: Vec2) -> usize {
        let distance = |leg: &usize| {
            let (start, direction, length) = self.legs[*leg];
            point.distance_squared(
                start + direction * direction.dot(point - start).clamp(0.0, length),
            )
        };
        (0..self.legs.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }

    /// The velocity toward a point a little further along, and the lanes that have not finished. `legs` holds
    /// each lane's [`SteeringMemory::leg`](super::SteeringMemory::leg), which is past the last leg once the
    /// agent has finished.
    #[inline(always)]
    pub(super) fn follow<S: Simd>(
        &self,
        simd: S,
        position: Vectors<S>,
        speed: Floats<S>,
        inverse_dt: f32,
        legs: &mut [u32; LANES],
    ) -> (Vectors<S>, Mask<S>) {
        let (count, look_ahead) =
            (self.legs.len(), speed * LOOK_AHEAD_SECONDS.max(1.0 / inverse_dt));
        let (mut start, mut direction, mut length) = (position, position, look_ahead);
        let mut unfinished = 0;
        for (lane, stored_leg) in legs.iter_mut().enumerate().filter(|(lane, _)| speed[*lane] > 0.0)
        {
            let point = position.get(lane);
            let mut leg = stored_leg
                .checked_sub(1)
                .map_or_else(|| self.nearest_leg(point), |leg| leg as usize);
            for _ in 0..count {
                let Some(&(start, direction, length)) = self.legs.get(leg) else { break };
                let is_passed = match leg + 1 == count && !self.is_loop {
                    true => point.distance(start + direction * length) < END_TOLERANCE,
                    false => direction.dot(point - start) + look_ahead[lane] > length,
                };
                if !is_passed {
                    break;
                }
                leg = if self.is_loop { (leg + 1) % count } else { leg + 1 };
            }
            *stored_leg = leg as u32 + 1;
            if let Some(leg) = self.legs.get(leg) {
                start.set(lane, leg.0);
                direction.set(lane, leg.1);
                (length[lane], unfinished) = (leg.2, unfinished | 1 << lane);
            }
        }
        // Aim at the point of the leg that is `look_ahead` away. From further off, approach the leg at a slant.
        let (beside, zero) = (direction.perp_dot(position - start), Floats::splat(simd, 0.0));
        let ahead =
            max(look_ahead * look_ahead - beside * beside, look_ahead * look_ahead * 0.1).sqrt();
        let along = min(max(direction.dot(position - start) + ahead, zero), length);
        let offset = start + direction * along - position;
        (
            offset.normalize_or_zero() * min(speed, offset.length() * inverse_dt),
            Mask::from_bitmask(simd, unfinished),
        )
    }
}

/// A rectangular grid of vectors of at most unit length.
#[derive(Clone, Debug)]
pub struct VectorField {
    low: Vec2,
    cells_per_metre: Vec2,
    size: IVec2,
    vectors: Vec<Vec2>,
}

impl VectorField {
    /// `vectors` fill whole rows of `columns` cells, starting at the low corner. Vectors longer than 1 are shortened.
    pub fn new((low, high): (Vec2, Vec2), columns: usize, vectors: &[Vec2]) -> Self {
        let size = IVec2::new(columns as i32, (vectors.len() / columns) as i32);
        let vectors = vectors.iter().map(|vector| vector.clamp_length_max(1.0)).collect();
        Self { low, cells_per_metre: size.as_vec2() / (high - low), size, vectors }
    }

    /// The bilinear interpolation between the four nearest cells' centres, and the lanes that are inside the field.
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
