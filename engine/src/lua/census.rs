//! Who is near a point, for handlers. The tick's own grid is out of date by the time that they run.

use throng_systems::math::Vec2;

use crate::AgentId;
use crate::state::State;

/// Metres.
const CELL_SIZE: f32 = 4.0;

/// Holds for as long as agents move only as it is told.
#[derive(Default)]
pub(super) struct Census {
    /// By row and column of cells. It is made for the first question.
    sorted: Option<Vec<([i32; 2], AgentId)>>,
    /// Those spawned or teleported since.
    moved: Vec<AgentId>,
}

fn cell(point: Vec2) -> [i32; 2] {
    [point.y, point.x].map(|metres| (metres / CELL_SIZE).floor() as i32)
}

impl Census {
    pub(super) fn note_move(&mut self, agent: AgentId) {
        self.moved.extend(self.sorted.as_ref().map(|_| agent));
    }

    /// Those of `teams` whose centres are `within` so many metres, nearest first, and the work of finding them.
    pub(super) fn nearby(
        &mut self,
        state: &State,
        (centre, within): (Vec2, f32),
        teams: u32,
    ) -> (Vec<AgentId>, usize) {
        let views: Vec<_> = state.crowds.iter().map(|crowd| crowd.table.view()).collect();
        let sorted = self.sorted.get_or_insert_with(|| {
            let agents = views.iter().flat_map(|view| view.positions.iter().zip(view.ids));
            let mut sorted: Vec<_> = agents.map(|(&point, &agent)| (cell(point), agent)).collect();
            sorted.sort_unstable();
            sorted
        });
        // With room for rounding.
        let [[bottom, left], [top, right]] =
            [-1.0, 1.0].map(|way| cell(centre + way * (within + 0.1)));
        let mut candidates = self.moved.clone();
        for row in bottom..=top {
            let rest = &sorted[sorted.partition_point(|entry| entry.0 < [row, left])..];
            let run = rest.iter().take_while(|entry| entry.0 <= [row, right]);
            candidates.extend(run.map(|entry| entry.1));
        }
        let measure = |&agent: &AgentId| {
            let at = state.slots.find(agent)?;
            let distance = views[at.crowd.index()].positions[at.row as usize].distance(centre);
            let is_wanted = state.crowds[at.crowd.index()].rules.team_bit & teams != 0;
            // Positive floats order like their bits.
            (is_wanted && distance <= within).then_some((distance.to_bits(), agent))
        };
        let mut found: Vec<_> = candidates.iter().filter_map(measure).collect();
        found.sort_unstable();
        found.dedup();
        let work = candidates.len() + (top - bottom) as usize;
        (found.into_iter().map(|(_, agent)| agent).collect(), work)
    }
}
