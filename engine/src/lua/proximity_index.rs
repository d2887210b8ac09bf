//! Finds the agents near a point, for handlers. The tick's neighbour grid is out of date by the
//! time that handlers run.

use throng_systems::math::Vec2;
use throng_systems::spatial::CellList;

use crate::AgentId;
use crate::world::World;

/// A spatial index of all agents. It stays valid as long as every spawn and teleport is reported to
/// [`Self::note_move`].
#[derive(Default)]
pub(super) struct ProximityIndex {
    /// Built on the first query.
    sorted: Option<CellList<AgentId>>,
    /// The agents that have been spawned or teleported since the index was built.
    moved: Vec<AgentId>,
}

impl ProximityIndex {
    pub(super) fn note_move(&mut self, agent: AgentId) {
        self.moved.extend(self.sorted.as_ref().map(|_| agent));
    }

    /// The agents of `teams` whose centres are at most `within` metres away, nearest first, and the
    /// budget units that the search cost.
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
