//! Building an agent's avoidance record and jam input from its order: claims, rank, nudges and detours.

use super::{
    BodyParams, Columns, CrowdConfig, GoalOccupancy, JamState, MotionModel, OrderKind,
    VerticalState, goal_key,
};
use crate::math::Vec2;
use crate::motion::{
    AvoidanceInput, AvoidanceRecord, DetourSide, JamClaim, JamInput, NeighbourInfo, NudgeRank,
};
use crate::nav::WaypointPool;

/// The least progress of an agent on a detour: enough to be in no jam, and too little to stop nudging.
const DETOUR_PROGRESS: f32 = 0.16;
/// An agent that is more than this many radii beyond its settle distance goes round the agents that have settled.
const GO_ROUND_RADII: f32 = 0.5;

/// Builds the avoidance records of the agents that the fast path leaves, after steering.
pub struct RecordBuilder<'a> {
    /// The crowd's settings.
    pub config: &'a CrowdConfig,
    /// The agents that have settled around shared goals.
    pub occupancy: &'a GoalOccupancy,
    /// Whether jam claims are updated in this tick.
    pub review: bool,
    /// Whether the crowd's avoidance differs from plain ORCA without limits.
    pub has_config: bool,
}

impl RecordBuilder<'_> {
    /// The record that [`Self::build`] would give an agent that is asleep and has no steering state.
    #[inline(always)]
    pub fn sleeper_record(&self, block: &Columns<'_>, row: usize) -> AvoidanceRecord {
        let motion = &self.config.motion;
        let max_speed = block.bodies[row].max_speed * motion.speed_factor();
        let (goal, has_arrived) = (goal_key(block.goals[row]), block.orders[row].has_arrived());
        AvoidanceRecord::new(
            AvoidanceInput::new(Vec2::ZERO, max_speed, 0.0),
            NeighbourInfo::new(NudgeRank::LOWEST, motion.priority).with_jam_input(
                JamClaim::NONE,
                goal,
                has_arrived,
                max_speed == 0.0,
            ),
        )
    }

    /// Fills in an agent's record and jam input, given its preferred velocity and its new progress. Returns
    /// whether it is in a jam.
    #[inline(always)]
    pub fn build(
        &self,
        block: &mut Columns<'_>,
        row: usize,
        (mut preferred, mut progress): (Vec2, f32),
        pool: Option<&WaypointPool>,
        (record, jam_input): (&mut AvoidanceRecord, &mut JamInput),
    ) -> bool {
        let (motion, order, route) =
            (&self.config.motion, &mut block.orders[row], block.routes.get(row));
        let (position, goal, JamState { claim, nudge, detour, .. }) =
            (block.positions[row], block.goals[row], block.jams[row]);
        let BodyParams { radius, max_speed } = block.bodies[row];
        let max_speed = if matches!(motion.model, MotionModel::Kinematic) {
            0.0
        } else {
            max_speed * motion.speed_factor()
        };
        let is_on_link = VerticalState::crossing_at(block.verticals, row).is_some();
        let is_in_jam = claim.is_in_jam(order.progress) & (max_speed > 0.0);
        let is_held_up = (order.progress < motion.nudge_below())
            | (detour.side != DetourSide::None)
            | is_on_link;
        let has_rank = is_held_up
            | order.is_travelling()
            | (order.kind == OrderKind::Steer)
            | order.is_steered;
        let own_rank = NudgeRank::new(
            order.aim.distance_squared(position),
            block.ids[row].slot,
            motion.priority,
            claim.is_favoured(),
        );
        let rank = if has_rank { own_rank } else { NudgeRank::LOWEST };
        *jam_input = JamInput { claim, side: detour.side, ..JamInput::default() };
        if is_held_up | is_in_jam {
            jam_input.course = preferred.normalize_or_zero();
            jam_input.goes_round_arrived = self.occupancy.is_occupied(goal_key(goal))
                && position.distance(goal)
                    > self.occupancy.settle_distance(goal_key(goal), radius)
                        + GO_ROUND_RADII * radius;
        }
        if is_in_jam && jam_input.side == DetourSide::None {
            if !order.is_steered && !matches!(motion.model, MotionModel::PotentialField) {
                let ahead = route.zip(pool).and_then(|(route, pool)| {
                    route.point_ahead(position, JamClaim::COURSE_LENGTH, pool)
                });
                jam_input.course = (ahead.unwrap_or(order.aim) - position).normalize_or_zero();
            }
            if let Some(retreat) = claim.retreat(jam_input.course, max_speed * order.pace) {
                // Backing out does not lower the agent's progress, unless even that fails.
                let is_stuck = block.velocities[row].dot(retreat) < 0.1 * retreat.length_squared();
                (preferred, progress) = (retreat, if is_stuck { progress } else { order.progress });
            }
        }
        let is_nudged = nudge.rank() > rank;
        if is_nudged {
            preferred = nudge.apply(preferred, max_speed);
        }
        order.progress =
            if detour.is_within_time() { progress.max(DETOUR_PROGRESS) } else { progress };
        // Agents at rest ignore their turning limit, or they could never settle among others.
        let is_parked =
            !order.is_travelling() && order.kind != OrderKind::Steer && !order.is_steered;
        let reverse_flags = block.steering.get(row).map_or([false; 2], |steering| {
            [steering.reverse.is_reversing(), steering.reverse.turns_freely() || is_parked]
        });
        let input = AvoidanceInput::new(preferred, max_speed, block.search_radii[row])
            .in_jam(is_in_jam & self.review, claim.is_own())
            .nudging(is_held_up | is_nudged)
            .on_link(is_on_link)
            .with_config(self.has_config, reverse_flags);
        let info = NeighbourInfo::new(rank.max(nudge.rank()), motion.priority);
        *record = AvoidanceRecord::new(
            input,
            info.with_jam_input(claim, goal_key(goal), order.has_arrived(), max_speed == 0.0),
        );
        is_in_jam
    }
}
