//! What a metre of ground costs an agent.

use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A kind of ground; 0 is the plain kind.
pub type Area = u16;

/// The cost of a metre of each area; infinite where the agent may not go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AreaCosts {
    by_area: Vec<f32>,
    least: f32,
    is_even: bool,
}

impl AreaCosts {
    /// There is one positive cost for each area of the map.
    pub fn new(by_area: Vec<f32>) -> Self {
        let least = by_area.iter().copied().fold(f32::MAX, f32::min);
        Self { is_even: by_area.iter().all(|&cost| cost == least), least, by_area }
    }
}

/// A further cost per metre, not negative, that varies from place to place.
#[derive(Clone, Copy)]
pub struct Surcharge<'a> {
    /// Its value at a point.
    pub at: &'a (dyn Fn(Vec2) -> f32 + Sync),
    /// Metres between samples.
    pub spacing: f32,
}

/// All that a path pays.
#[derive(Clone, Copy)]
pub struct Costs<'a> {
    /// For the ground.
    pub areas: &'a AreaCosts,
    /// On top of that.
    pub surcharge: Option<Surcharge<'a>>,
}

impl Costs<'_> {
    /// What a metre of forbidden ground costs an agent that is on it.
    pub(super) const FORBIDDEN: f32 = 1e5;

    /// Whether the shortest path is also the cheapest.
    #[inline]
    pub fn is_even(&self) -> bool {
        self.areas.is_even && self.surcharge.is_none()
    }

    /// The least that any metre costs.
    #[inline]
    pub fn least(&self) -> f64 {
        f64::from(self.areas.least)
    }

    #[inline]
    pub(super) fn of_area(&self, area: Area) -> f32 {
        self.areas.by_area[usize::from(area)]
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

    /// The surcharge summed along a line, and the number of samples that took.
    #[inline]
    pub(super) fn surcharge_along(&self, from: Vec2, to: Vec2) -> (f32, i64) {
        let Some(Surcharge { at, spacing }) = self.surcharge else { return (0.0, 0) };
        let length = from.distance(to);
        let samples = (length / spacing) as u32 + 1;
        let value = |sample: u32| at(from.lerp(to, (sample as f32 + 0.5) / samples as f32));
        ((0..samples).map(value).sum::<f32>() * length / samples as f32, i64::from(samples))
    }
}
