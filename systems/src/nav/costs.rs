//! What a metre of ground costs an agent.

use std::hash::{BuildHasher, Hasher};

use glam::Vec3;
use rustc_hash::FxBuildHasher;

use super::InfluenceCosts;

/// A kind of ground; 0 is the default kind.
pub type Area = u16;

/// A tile with so many areas is priced anew when any cost changes.
pub(super) const MANY_AREAS: usize = 8;

/// The cost of a metre of each area; infinite where the agent may not go.
#[derive(Clone, Debug, PartialEq)]
pub struct AreaCosts {
    by_area: Vec<f32>,
    min_cost: f32,
    is_uniform: bool,
    /// Whether they are worth preparing a whole map for.
    is_common: bool,
    /// A hash of all the costs.
    key: u64,
    /// If they have changed, the costs that landmarks were made for, and the least share of those that any area has kept.
    surveyed: Option<(Box<Self>, f32)>,
}

impl AreaCosts {
    /// `by_area` has one positive cost for each area of the map.
    pub fn new(by_area: Vec<f32>) -> Self {
        let min_cost = by_area.iter().copied().fold(f32::MAX, f32::min);
        let key = FxBuildHasher.hash_one(bytemuck::cast_slice::<_, u32>(&by_area));
        Self {
            is_uniform: by_area.iter().all(|&cost| cost == min_cost),
            is_common: true,
            surveyed: None,
            key,
            min_cost,
            by_area,
        }
    }

    /// The same costs, for so few agents that only the tiles which they search are prepared.
    pub fn rare(self) -> Self {
        Self { is_common: false, ..self }
    }

    /// The same costs, for searches that go on with the landmarks that were made for the costs `by_area`. Those may
    /// lack the areas that only patches and links have.
    pub fn surveyed_as(self, by_area: &[f32]) -> Self {
        let share =
            self.by_area.iter().zip(by_area).map(|(now, then)| now / then).fold(1.0, f32::min);
        Self { surveyed: Some((Box::new(Self::new(by_area.to_vec())), share)), ..self }
    }

    /// `costs`, to be used as these were, and with their landmarks.
    pub fn replaced_by(&self, costs: Self) -> Self {
        Self { is_common: self.is_common, ..costs.surveyed_as(&self.surveyed().by_area) }
    }

    /// The costs that landmarks are made for.
    #[inline]
    pub fn surveyed(&self) -> &Self {
        self.surveyed.as_ref().map_or(self, |(earlier, _)| earlier)
    }

    /// The cost of each area.
    pub fn by_area(&self) -> &[f32] {
        &self.by_area
    }

    /// No area costs less than this share of its surveyed cost.
    #[inline]
    pub(super) fn least_share(&self) -> f32 {
        self.surveyed.as_ref().map_or(1.0, |&(_, share)| share)
    }

    /// A number that tells the surveyed costs from others, unless they are rare.
    #[inline]
    pub(super) fn key(&self) -> Option<u64> {
        self.is_common.then_some(self.surveyed().key)
    }

    #[inline]
    pub(super) fn of(&self, area: Area) -> f32 {
        self.by_area[usize::from(area)]
    }

    #[inline]
    pub(super) fn least(&self) -> f32 {
        self.min_cost
    }

    #[inline]
    pub(super) fn is_uniform(&self) -> bool {
        self.is_uniform
    }

    pub(super) fn forbids_any(&self) -> bool {
        self.by_area.contains(&f32::INFINITY)
    }

    /// The highest cost of an area that is not forbidden.
    pub(super) fn most_allowed(&self) -> f32 {
        self.by_area.iter().copied().filter(|cost| cost.is_finite()).fold(1.0, f32::max)
    }

    /// The cost of `areas`, if it is finite and the same for all.
    #[inline]
    pub(super) fn common_cost(&self, areas: &[Area]) -> Option<f32> {
        let cost = areas.first().map_or(1.0, |&area| self.of(area));
        (cost.is_finite() && areas.iter().all(|&area| self.of(area) == cost)).then_some(cost)
    }

    /// A number that is equal for routings to which `areas` cost the same.
    #[inline]
    pub(super) fn key_of(&self, areas: &[Area]) -> u64 {
        let mut hasher = FxBuildHasher.build_hasher();
        match areas.len() {
            ..MANY_AREAS => {
                areas.iter().for_each(|&area| hasher.write_u32(self.of(area).to_bits()))
            }
            _ => hasher.write_u64(self.key),
        }
        hasher.finish()
    }
}

/// The cost per metre of a path: the area's cost plus any extra cost.
#[derive(Clone, Copy)]
pub struct Costs<'a> {
    /// The cost of each area.
    pub areas: &'a AreaCosts,
    /// Added to the area's cost.
    pub extra_cost: Option<&'a InfluenceCosts>,
}

impl Costs<'_> {
    /// What a metre of forbidden ground costs an agent that is on it.
    pub(super) const FORBIDDEN: f32 = 1e5;

    /// Whether every metre costs the same, so that the shortest path is also the cheapest.
    #[inline]
    pub fn is_uniform(&self) -> bool {
        self.areas.is_uniform && self.extra_cost.is_none()
    }

    /// The lowest cost of any metre.
    #[inline]
    pub fn min_cost(&self) -> f64 {
        f64::from(self.areas.min_cost)
    }

    #[inline]
    pub(super) fn of_area(&self, area: Area) -> f32 {
        self.areas.of(area)
    }

    #[inline]
    pub(super) fn is_forbidden(&self, area: Area) -> bool {
        self.of_area(area) == f32::INFINITY
    }

    /// As [`Self::of_area`], but finite, so that an agent pushed onto forbidden ground can leave.
    #[inline]
    pub(super) fn crossing_cost(&self, area: Area) -> f32 {
        crate::math::min(self.of_area(area), Self::FORBIDDEN)
    }

    /// The extra cost summed along a line, and the number of samples taken.
    #[inline]
    pub(super) fn extra_cost_along(&self, from: Vec3, to: Vec3) -> (f32, i64) {
        self.extra_cost.map_or((0.0, 0), |influence| influence.along(from, to, 0.0))
    }
}
