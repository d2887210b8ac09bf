//! How an agent deals with those around it: right of way, rank, nudges and detours.

use throng_systems::math::Vec2;
use throng_systems::motion::{Intent, Rank, Side, Stance};

use crate::state::Heaps;
use crate::store::{Order, OrderKind, Physique};

/// Progress below which an agent jostles: some 2.5 s after it stops dead.
const HELD_UP_BELOW: f32 = 0.2;
/// The progress that going round counts as: enough for no jam, and too little to stop jostling.
const DETOUR_PROGRESS: f32 = 0.16;
/// An agent more than this many radii beyond where it may join a heap goes round it.
const SKIRTING_RADII: f32 = 4.0;

/// One agent, once steering has had its say.
pub(super) struct Steered<'a> {
    pub(super) order: &'a mut Order,
    pub(super) id: u32,
    pub(super) position: Vec2,
    pub(super) physique: Physique,
    pub(super) preferred: Vec2,
    pub(super) progress: f32,
    pub(super) reach_hint: f32,
    pub(super) is_on_link: bool,
}

impl Steered<'_> {
    /// Fills in what it brings to avoidance. Tells whether it is in a jam, for which it has a `course`.
    #[inline(always)]
    pub(super) fn take_stance(
        self,
        heaps: &Heaps,
        review: bool,
        course: impl FnOnce(&Order) -> Vec2,
        (intent, stance): (&mut Intent, &mut Stance),
    ) -> bool {
        let Self {
            order,
            id,
            position,
            physique: Physique { radius, max_speed },
            mut preferred,
            mut progress,
            ..
        } = self;
        let is_in_jam = order.claim.is_in_jam(order.progress) && max_speed > 0.0;
        let is_held_up =
            order.progress < HELD_UP_BELOW || order.detour.side != Side::None || self.is_on_link;
        *stance = Stance {
            claim: order.claim,
            goal: order.goal_key(),
            has_arrived: order.has_arrived(),
            holds: max_speed == 0.0,
            side: order.detour.side,
            ..Stance::default()
        };
        if is_held_up || order.is_travelling() || order.kind == OrderKind::Steer {
            stance.rank =
                Rank::new(order.aim.distance_squared(position), id, order.claim.is_favoured());
        }
        if is_held_up {
            stance.course = preferred.normalize_or_zero();
            stance.skirts_heap = heaps.has(stance.goal)
                && position.distance(order.goal)
                    > heaps.reach(stance.goal, radius) + SKIRTING_RADII * radius;
        }
        if is_in_jam && stance.side == Side::None {
            stance.course = course(order);
            if let Some(retreat) = order.claim.retreat(stance.course, max_speed * order.pace) {
                (preferred, progress) = (retreat, order.progress);
            }
        }
        let is_nudged = order.nudge.rank() > stance.rank;
        if is_nudged {
            (preferred, stance.rank) = (order.nudge.obey(preferred, max_speed), order.nudge.rank());
        }
        order.progress =
            if order.detour.is_hopeful() { progress.max(DETOUR_PROGRESS) } else { progress };
        *intent = Intent::new(preferred, max_speed, self.reach_hint)
            .in_jam(is_in_jam && review, order.claim.is_own())
            .jostling(is_held_up || is_nudged)
            .on_link(self.is_on_link);
        is_in_jam
    }
}
