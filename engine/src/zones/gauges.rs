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
    pub(crate) ground: ZoneShape,
    pub(crate) ticks: std::ops::Range<u64>,
    pub(crate) steps: u64,
    /// The number of agents in this step.
    pub(crate) present: u64,
    /// The most agents in any step.
    pub(crate) most: u64,
    /// The sum of the agents of all steps.
    pub(crate) total: u64,
    /// The sum of their speeds, in metres per second.
    pub(crate) speeds: f64,
}

impl GaugeState {
    pub(crate) fn is_on(&self, tick: u64) -> bool {
        self.ticks.contains(&tick)
    }

    pub(crate) fn count(&mut self, speed: f32) {
        (self.present, self.speeds) = (self.present + 1, self.speeds + f64::from(speed));
    }

    pub(crate) fn end_step(&mut self, tick: u64) {
        self.steps += u64::from(self.is_on(tick));
        (self.most, self.total, self.present) =
            (self.most.max(self.present), self.total + self.present, 0);
    }

    pub(crate) fn reading(&self, gauge: GaugeId) -> Reading {
        let area = self.ground.region.area();
        let (density, speed) = (
            self.total as f64 / self.steps.max(1) as f64 / area,
            self.speeds / self.total.max(1) as f64,
        );
        Reading {
            gauge,
            steps: self.steps,
            name: self.ground.name.clone(),
            density,
            peak_density: self.most as f64 / area,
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
        let ground = ZoneShape::new(
            "a gauge",
            &gauge.name,
            &gauge.outline,
            terrain,
            self.gauges.iter().map(|gauge| &gauge.ground),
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
            ground,
            ticks,
            steps: 0,
            present: 0,
            most: 0,
            total: 0,
            speeds: 0.0,
        }))
    }

    pub(crate) fn push_gauge(&mut self, gauge: GaugeState) -> GaugeId {
        let number = self.gauges.len() as u32;
        self.list(Zone::Gauge(number), gauge.ground.region.bounds());
        self.gauges.push(gauge);
        GaugeId(number)
    }
}

impl Hash for GaugeState {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { ground, ticks, steps, most, total, speeds, .. } = self;
        (ground, ticks, steps, most, total, speeds.to_bits()).hash(hasher);
    }
}
