//! How an agent deals with those around it: right of way, rank, nudges and detours.

use super::{
    BodyParams, Columns, CrowdConfig, Heaps, JamState, MotionModel, OrderKind, VerticalState,
    goal_key,
};
use crate::math::Vec2;
use crate::motion::{Badge, Claim, Exchange, Intent, Rank, Side, Stance};
use crate::nav::WaypointPool;

/// The progress that going round counts as: enough for no jam, and too little to stop jostling.
const DETOUR_PROGRESS: f32 = 0.16;
/// An agent more than this many radii beyond where it may join a heap goes round it.
const SKIRTING_RADII: f32 = 0.5;

/// A block of agents, once steering has had its say.
pub struct Steered<'a> {
    /// The crowd's settings.
    pub config: &'a CrowdConfig,
    /// Those who have settled round shared goals.
    pub heaps: &'a Heaps,
    /// Whether right of way is reviewed in this tick.
    pub review: bool,
    /// Whether avoidance treats the crowd otherwise than by plain ORCA.
    pub has_manner: bool,
}

impl Steered<'_> {
    /// What [`Self::take_stance`] comes to for one that sleeps, and has no helm.
    #[inline(always)]
    pub fn of_sleeper(&self, block: &Columns<'_>, row: usize) -> Exchange {
        let motion = &self.config.motion;
        let max_speed = block.bodies[row].max_speed * motion.haste();
        let (goal, has_arrived) = (goal_key(block.goals[row]), block.orders[row].has_arrived());
        Exchange::new(
            Intent::new(Vec2::ZERO, max_speed, 0.0),
            Badge::new(Rank::LOWEST, motion.priority).with_stance(
                Claim::NONE,
                goal,
                has_arrived,
                max_speed == 0.0,
            ),
        )
    }

    /// Fills in what an agent brings to avoidance, given its preferred velocity and its new progress.
    /// Tells whether it is in a jam.
    #[inline(always)]
    pub fn take_stance(
        &self,
        block: &mut Columns<'_>,
        row: usize,
        (mut preferred, mut progress): (Vec2, f32),
        pool: Option<&WaypointPool>,
        (exchange, stance): (&mut Exchange, &mut Stance),
    ) -> bool {
        let (motion, order, route) =
            (&self.config.motion, &mut block.orders[row], block.routes.get(row));
        let (position, goal, JamState { claim, nudge, detour, .. }) =
            (block.positions[row], block.goals[row], block.jams[row]);
        let BodyParams { radius, max_speed } = block.bodies[row];
        let max_speed = if matches!(motion.model, MotionModel::Kinematic) {
            0.0
        } else {
            max_speed * motion.haste()
        };
        let is_on_link = VerticalState::crossing_at(block.verticals, row).is_some();
        let is_in_jam = claim.is_in_jam(order.progress) & (max_speed > 0.0);
        let is_held_up =
            (order.progress < motion.held_up_below()) | (detour.side != Side::None) | is_on_link;
        let has_rank = is_held_up
            | order.is_travelling()
            | (order.kind == OrderKind::Steer)
            | order.is_steered;
        let own_rank = Rank::new(
            order.aim.distance_squared(position),
            block.ids[row].slot,
            motion.priority,
            claim.is_favoured(),
        );
        let rank = if has_rank { own_rank } else { Rank::LOWEST };
        *stance = Stance { claim, side: detour.side, ..Stance::default() };
        if is_held_up | is_in_jam {
            stance.course = preferred.normalize_or_zero();
            stance.skirts_heap = self.heaps.has(goal_key(goal))
                && position.distance(goal)
                    > self.heaps.reach(goal_key(goal), radius) + SKIRTING_RADII * radius;
        }
        if is_in_jam && stance.side == Side::None {
            if !order.is_steered && !matches!(motion.model, MotionModel::PotentialField) {
                let ahead = route.zip(pool).and_then(|(route, pool)| {
                    route.point_ahead(position, Claim::COURSE_LENGTH, pool)
                });
                stance.course = (ahead.unwrap_or(order.aim) - position).normalize_or_zero();
            }
            if let Some(retreat) = claim.retreat(stance.course, max_speed * order.pace) {
                // Backing out is no setback, unless even that fails.
                let is_stuck = block.velocities[row].dot(retreat) < 0.1 * retreat.length_squared();
                (preferred, progress) = (retreat, if is_stuck { progress } else { order.progress });
            }
        }
        let is_nudged = nudge.rank() > rank;
        if is_nudged {
            preferred = nudge.obey(preferred, max_speed);
        }
        order.progress = if detour.is_hopeful() { progress.max(DETOUR_PROGRESS) } else { progress };
        // With a limit on turning, those who have come to rest could never settle among others.
        let is_parked =
            !order.is_travelling() && order.kind != OrderKind::Steer && !order.is_steered;
        let gear = block.steering.get(row).map_or([false; 2], |steering| {
            [steering.gear.reverses(), steering.gear.shuffles() || is_parked]
        });
        let intent = Intent::new(preferred, max_speed, block.neighbour_ranges[row])
            .in_jam(is_in_jam & self.review, claim.is_own())
            .jostling(is_held_up | is_nudged)
            .on_link(is_on_link)
            .with_manner(self.has_manner, gear);
        let badge = Badge::new(rank.max(nudge.rank()), motion.priority);
        *exchange = Exchange::new(
            intent,
            badge.with_stance(claim, goal_key(goal), order.has_arrived(), max_speed == 0.0),
        );
        is_in_jam
    }
}
