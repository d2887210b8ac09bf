//! Bringing agents in over time.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use throng_systems::math::{Random, Vec3};

use super::scatter::Plan;
use super::zones::Zone;
use super::{State, purpose};
use crate::limits::{RATE, TIME};
use crate::{CrowdId, Error, Event, Result, Source, SourceId};

/// Misses in a row after which a source waits for the next step.
const MAX_MISSES: usize = 40;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Spring {
    plan: Plan,
    start: u64,
    per_tick: f64,
    /// Agents brought in so far.
    done: usize,
    /// The bodies near it after this step's move, each with its radius.
    pub(crate) present: Vec<(Vec3, f32)>,
}

impl Hash for Spring {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.plan.crowd, self.plan.scatter.count, self.start, self.per_tick.to_bits(), self.done)
            .hash(hasher);
    }
}

impl Spring {
    pub(crate) fn to_come(&self) -> usize {
        self.plan.scatter.count - self.done
    }

    /// How many should come in at the end of step `tick`: whole groups, unless they are the last.
    fn due(&self, tick: u64) -> usize {
        let Some(elapsed) = (tick + 1).checked_sub(self.start) else { return 0 };
        let so_far = ((elapsed as f64 * self.per_tick + 1e-6) as usize).saturating_add(1);
        so_far
            .min(self.plan.scatter.count)
            .next_multiple_of(self.plan.group_size())
            .min(self.plan.scatter.count)
            - self.done
    }

    /// Whether a body could be in the way of one that comes in at the end of step `tick`.
    #[inline]
    pub(crate) fn is_hindered_by(&self, place: Vec3, radius: f32, tick: u64) -> bool {
        let (point, (low, high)) = (place.truncate(), self.plan.area);
        point.distance(point.clamp(low.truncate(), high.truncate())) < radius + self.plan.radius
            && self.due(tick) > 0
    }
}

impl State {
    pub(crate) fn add_source(&mut self, crowd: CrowdId, source: &Source) -> Result<SourceId> {
        let (plan, rate) = (self.plan(crowd, &source.scatter)?, RATE.check("rate", source.rate)?);
        let start = self.tick_after(TIME.check("start", source.start)?);
        let needed = plan.group_size().min(source.scatter.count);
        let spots = self.random_spots(
            &plan,
            needed,
            &mut self.occupied(&plan, &[]),
            20_000,
            &mut Random::keyed(0, [0]),
        );
        if spots.len() < needed {
            return Err(Error::invalid(format!(
                "the source's area has no room for {needed} of radius {}",
                plan.radius
            )));
        }
        let bounds = (plan.area.0.truncate() - plan.radius, plan.area.1.truncate() + plan.radius);
        self.zones.list(Zone::Source(self.zones.sources.len() as u32), bounds);
        let per_tick = f64::from(rate) * f64::from(self.avoidance.dt);
        self.zones.sources.push(Spring { plan, start, per_tick, done: 0, present: Vec::new() });
        Ok(SourceId(self.zones.sources.len() as u32 - 1))
    }

    /// Brings in those who are due and have room.
    pub(crate) fn run_sources(&mut self, events: &mut Vec<Event>) {
        // Sources may overlap, so each must keep clear of those that the others have just brought.
        let mut newcomers: Vec<(Vec3, f32)> = Vec::new();
        for number in 0..self.zones.sources.len() {
            let source = &mut self.zones.sources[number];
            let due = source.due(self.tick);
            if due == 0 {
                continue;
            }
            let mut present = std::mem::take(&mut source.present);
            present.extend(
                newcomers
                    .iter()
                    .filter(|&&(place, radius)| source.is_hindered_by(place, radius, self.tick)),
            );
            let (plan, mut random) = (
                source.plan.clone(),
                Random::keyed(self.seed, [purpose::SOURCE, self.tick, number as u64]),
            );
            let mut spots = self.random_spots(
                &plan,
                due,
                &mut self.occupied(&plan, &present),
                MAX_MISSES * plan.group_size(),
                &mut random,
            );
            if spots.len() < due {
                spots.truncate(spots.len() / plan.group_size() * plan.group_size());
            }
            // The plan and the spots are sound, so only a full simulation can refuse; then they wait.
            let ids = self.spawn_planned(&plan, &spots, &mut random).unwrap_or_default();
            newcomers.extend(spots.iter().map(|&spot| (spot, plan.radius)));
            events.extend(
                ids.iter().map(|&agent| Event::Entered { agent, source: SourceId(number as u32) }),
            );
            present.clear();
            let source = &mut self.zones.sources[number];
            (source.done, source.present) = (source.done + ids.len(), present);
        }
    }
}
