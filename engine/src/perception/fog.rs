//! The stage that updates fog of war.

use throng_systems::crowd::CrowdConfig;
use throng_systems::math::{InstructionSet, Vec2};
use throng_systems::nav::Terrain;
use throng_systems::sense::{FogScratch, LinesOfSight, Viewer};
use throng_systems::spatial::{Rays, Walls};

use super::influence::LayerKind;
use super::layers::InfluenceLayers;
use super::ray_test::{RayTest, ask};
use crate::core::Workers;
use crate::world::World;

/// A rough cost of one viewer.
const VIEWER_NANOSECONDS: usize = 1000;

/// What blocks the agents' own sight.
struct Blockers<'a> {
    set: InstructionSet,
    terrain: Option<&'a Terrain>,
    ray_test: Option<&'a dyn RayTest>,
}

impl LinesOfSight for Blockers<'_> {
    fn blocked(&self, rays: &Rays) -> u32 {
        match self.ray_test {
            Some(test) => ask(test, rays),
            None => self.terrain.map_or(0, |terrain| terrain.blocked(self.set, rays)),
        }
    }

    fn only_walls(&self) -> Option<Option<&Walls>> {
        let is_flat = self.terrain.is_none_or(|terrain| !terrain.has_sight_heights());
        (is_flat && self.ray_test.is_none()).then(|| self.terrain.and_then(Terrain::walls))
    }

    fn is_in_wall(&self, point: Vec2) -> bool {
        self.ray_test.is_none() && self.terrain.is_some_and(|terrain| terrain.is_in_wall(point))
    }
}

/// The agents of a team that have sight.
fn viewers(world: &World, team: u32) -> impl Iterator<Item = Viewer> {
    let has_sight = move |config: &CrowdConfig| {
        config.teams >> team & 1 == 1
            && config.senses.as_ref().is_some_and(|own| own.sight.is_some())
    };
    world.crowds.iter().filter(move |crowd| has_sight(&crowd.config)).flat_map(move |crowd| {
        let (config, view) = (&crowd.config, crowd.table.view());
        (0..view.ids.len()).filter_map(move |row| {
            (view.team_bit(row, config) == 1 << team).then_some(())?;
            Some(Viewer {
                id: view.ids[row].slot,
                position: view.place(row),
                eye_height: config.eye_height,
                facing: view.facings[row],
                sight: view.sight(row, config)?,
            })
        })
    })
}

/// Updates each layer of fog that is due, from where the agents stand and face.
pub(crate) fn update_fog(
    Workers { scheduler, instruction_set, .. }: &mut Workers,
    world: &World,
    (terrain, ray_test): (Option<&Terrain>, Option<&dyn RayTest>),
    InfluenceLayers { maps, descriptions, .. }: &mut InfluenceLayers,
    scratch: &mut FogScratch,
) {
    let blockers = &Blockers { set: *instruction_set, terrain, ray_test };
    for (map, description) in maps.iter_mut().zip(descriptions) {
        let LayerKind::Fog { team } = description.kind else { continue };
        let period = description.rate.map_or(1.0, |rate| (1.0 / (rate * world.time.dt)).round());
        if world.time.tick.is_multiple_of((period as u64).max(1)) {
            let mut phase = scheduler.phase("fog");
            let pages =
                map.lift_fog(viewers(world, team), terrain.and_then(Terrain::walls), scratch);
            let nanoseconds = VIEWER_NANOSECONDS.saturating_mul(world.slots.living());
            phase.job("influence", nanoseconds, pages, move |page, arena| {
                page.run(blockers.set, blockers, arena)
            });
            phase.run();
        }
    }
}
