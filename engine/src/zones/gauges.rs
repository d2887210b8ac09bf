//! Gauges, which measure density, speed and flow.

use std::hash::{Hash, Hasher};

use throng_systems::crowd::Zone;
use throng_systems::nav::Terrain;

use super::shape::ZoneShape;
use super::state::Zones;
use crate::core::Time;
use crate::core::limits::TIME;
use crate::{Error, Gauge, GaugeId, Reading, Result};

/// A gauge and its sums so far.
#[derive(Clone)]
pub(crate) struct GaugeState {
    pub(crate) shape: ZoneShape,
    pub(crate) ticks: std::ops::Range<u64>,
    pub(crate) steps: u64,
    /// The number of agents in this step.
    pub(crate) current: u64,
    /// The most agents in any step.
    pub(crate) peak: u64,
    /// The sum of the agents of all steps.
    pub(crate) total: u64,
    /// The sum of their speeds, in metres per second.
    pub(crate) speed_sum: f64,
}

impl GaugeState {
    pub(crate) fn is_on(&self, tick: u64) -> bool {
        self.ticks.contains(&tick)
    }

    pub(crate) fn count(&mut self, speed: f32) {
        (self.current, self.speed_sum) = (self.current + 1, self.speed_sum + f64::from(speed));
    }

    pub(crate) fn end_step(&mut self, tick: u64) {
        self.steps += u64::from(self.is_on(tick));
        (self.peak, self.total, self.current) =
            (self.peak.max(self.current), self.total + self.current, 0);
    }

    pub(super) fn reading(&self, gauge: GaugeId) -> Reading {
        let area = self.shape.region.area();
        let (density, speed) = (
            self.total as f64 / self.steps.max(1) as f64 / area,
            self.speed_sum / self.total.max(1) as f64,
        );
        Reading {
            gauge,
            steps: self.steps,
            name: self.shape.name.clone(),
            density,
            peak_density: self.peak as f64 / area,
            speed,
            flow: density * speed,
        }
    }
}

impl Zones {
    pub(crate) fn add_gauge(
        &mut self,
        gauge: &Gauge,
        terrain: Option<&Terrain>,
        time: Time,
    ) -> Result<GaugeId> {
        let shape = ZoneShape::new(
            "a gauge",
            &gauge.name,
            &gauge.outline,
            terrain,
            self.gauges.iter().map(|gauge| &gauge.shape),
        )?;
        let [from, until] =
            [TIME.check("during", gauge.times[0])?, TIME.check("during", gauge.times[1])?];
        if until <= from {
            return Err(Error::invalid(format!(
                "the gauge would measure from {from} until {until} s, which is never"
            )));
        }
        let ticks = time.tick_after(from)..time.tick_after(until);
        Ok(self.push_gauge(GaugeState {
            shape,
            ticks,
            steps: 0,
            current: 0,
            peak: 0,
            total: 0,
            speed_sum: 0.0,
        }))
    }

    pub(crate) fn push_gauge(&mut self, gauge: GaugeState) -> GaugeId {
        let number = self.gauges.len() as u32;
        self.add_to_grid(Zone::Gauge(number), gauge.shape.region.bounds());
        self.gauges.push(gauge);
        GaugeId(number)
    }
}

impl Hash for GaugeState {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { shape, ticks, steps, peak, total, speed_sum, .. } = self;
        (shape, ticks, steps, peak, total, speed_sum.to_bits()).hash(hasher);
    }
}
