//! Who is near a point, for handlers. The tick's own grid is out of date by the time that they run.

use throng_systems::math::Vec2;
use throng_systems::spatial::CellList;

use crate::AgentId;
use crate::world::World;

/// Holds for as long as agents move only as it is told.
#[derive(Default)]
pub(super) struct Census {
    /// Made for the first question.
    sorted: Option<CellList<AgentId>>,
    /// Those spawned or teleported since.
    moved: Vec<AgentId>,
}

impl Census {
    pub(super) fn note_move(&mut self, agent: AgentId) {
        self.moved.extend(self.sorted.as_ref().map(|_| agent));
    }

    /// Those of `teams` whose centres are `within` so many metres, nearest first, and the work of finding them.
    pub(super) fn nearby(
        &mut self,
        world: &World,
        centre: Vec2,
        within: f32,
        teams: u32,
    ) -> (Vec<AgentId>, usize) {
        let views: Vec<_> = world.crowds.iter().map(|crowd| crowd.table.view()).collect();
        let sorted = self.sorted.get_or_insert_with(|| {
            let agents = views.iter().flat_map(|view| view.positions.iter().zip(view.ids));
            CellList::new(agents.map(|(&point, &agent)| (point, agent)))
        });
        let mut candidates = self.moved.clone();
        let rows = sorted.gather(centre, within, &mut candidates);
        let measure = |&agent: &AgentId| {
            let at = world.slots.find(agent)?;
            let distance = views[at.crowd.index()].positions[at.row as usize].distance(centre);
            let is_wanted = world.crowds[at.crowd.index()].config.team_bit & teams != 0;
            // Positive floats order like their bits.
            (is_wanted && distance <= within).then_some((distance.to_bits(), agent))
        };
        let mut found: Vec<_> = candidates.iter().filter_map(measure).collect();
        found.sort_unstable();
        found.dedup();
        let work = candidates.len() + rows;
        (found.into_iter().map(|(_, agent)| agent).collect(), work)
    }
}
