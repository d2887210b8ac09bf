//! Bringing agents in over time.

use throng_systems::crowd::purpose;
use throng_systems::math::{Random, Vec3};

use super::scatter::ScatterPlan;
use super::spawn::Spawning;
use crate::core::limits::{RATE, TIME};
use crate::groups::Groups;
use crate::zones::{Dispatcher, Spawner};
use crate::{CrowdId, Error, Event, Result, Source, SourceId};

/// Misses in a row after which a source waits for the next step.
const MAX_MISSES: usize = 40;

impl Spawning {
    /// Checks a source, including that its area has room for one group, and adds its zone.
    pub(crate) fn add_source(
        &mut self,
        dispatcher: &mut Dispatcher<'_>,
        crowd: CrowdId,
        source: &Source,
    ) -> Result<SourceId> {
        let plan = ScatterPlan::new(dispatcher.world, dispatcher.map(), crowd, &source.scatter)?;
        let (rate, time) = (RATE.check("rate", source.rate)?, dispatcher.world.time);
        let start = time.tick_after(TIME.check("start", source.start)?);
        let (count, group_size, radius) = (source.scatter.count, plan.group_size(), plan.radius);
        let (placement, needed) = (plan.placement(dispatcher.terrain()), group_size.min(count));
        let spots = placement.random_spots(
            needed,
            &mut placement.occupied(&[]),
            20_000,
            &mut Random::keyed(0, [0]),
        );
        if spots.len() < needed {
            return Err(Error::invalid(format!(
                "the source's area has no room for {needed} of radius {radius}"
            )));
        }
        let spawner = plan.spawner(start, rate, time.dt);
        self.source_plans.push(plan);
        Ok(dispatcher.zones.add_source(spawner))
    }

    /// Spawns the agents that are due and have room, each with an event.
    pub(crate) fn run_sources(
        &mut self,
        dispatcher: &mut Dispatcher<'_>,
        groups: &mut Groups,
        events: &mut Vec<Event>,
    ) {
        let (seed, tick) = (dispatcher.world.seed, dispatcher.world.time.tick);
        // Sources may overlap, so each must keep clear of the agents that the others have just
        // spawned.
        let mut newcomers: Vec<(Vec3, f32)> = Vec::new();
        for number in 0..dispatcher.zones.sources.len() {
            let source = &mut dispatcher.zones.sources[number];
            let due = source.due(tick);
            if due == 0 {
                continue;
            }
            let mut present = std::mem::take(&mut source.present);
            present.extend(
                newcomers
                    .iter()
                    .filter(|&&(place, radius)| source.is_hindered_by(place, radius, tick)),
            );
            let (plan, mut random) = (
                self.source_plans[number].clone(),
                Random::keyed(seed, [purpose::SOURCE, tick, number as u64]),
            );
            let placement = plan.placement(dispatcher.terrain());
            let mut spots = placement.random_spots(
                due,
                &mut placement.occupied(&present),
                MAX_MISSES * plan.group_size(),
                &mut random,
            );
            if spots.len() < due {
                spots.truncate(spots.len() / plan.group_size() * plan.group_size());
            }
            // The plan and the spots are valid, so this fails only if the simulation is full. The
            // agents then wait.
            let ids = self
                .spawn_planned(dispatcher, groups, &plan, &spots, &mut random)
                .unwrap_or_default();
            newcomers.extend(spots.iter().map(|&spot| (spot, plan.radius)));
            events.extend(
                ids.iter().map(|&agent| Event::Entered { agent, source: SourceId(number as u32) }),
            );
            present.clear();
            let source = &mut dispatcher.zones.sources[number];
            (source.done, source.present) = (source.done + ids.len(), present);
        }
    }
}

impl ScatterPlan {
    /// The source that brings its agents in from the tick `start`, at `rate` a second.
    pub(crate) fn spawner(&self, start: u64, rate: f32, dt: f32) -> Spawner {
        Spawner {
            area: self.area,
            radius: self.radius,
            count: self.scatter.count,
            group_size: self.group_size(),
            start,
            per_tick: f64::from(rate) * f64::from(dt),
            done: 0,
            present: Vec::new(),
        }
    }
}
