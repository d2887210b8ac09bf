//! From where each agent wants to go to its input for avoidance, sixteen agents at a time.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::{Columns, CrowdConfig, Headway, MotionModel, PreferredVelocity};
use crate::decide::BLOCK;
use crate::math::lanes::{
    Flags, Floats, Mask, Vectors, Words, clamp, dispatch, load_rows, max, min, or_zero, padded,
    pick, store_rows, to_records,
};
use crate::math::{InstructionSet, LANES, Vec2};
use crate::motion::body_flags::{DRIVES, HOLDS, PRESSES, RESTS, SLEEPS, YIELDS};
use crate::motion::body_record::{Field, UNIT};
use crate::motion::own_flags::{
    self, AT_HEAP, EXCUSED, HAS_CONFIG, INSIDE_TURN, IS_BOUND, ON_LINK,
};
use crate::motion::report_flags::{CONTESTED, MEETS_STANDING, PILED};
use crate::motion::right_of_way::{HIGHEST_RANK, PRIORITY_SHIFT, metres_of, rank_of};
use crate::motion::{AvoidanceRecord, BodyRecord};

/// An agent presses if it makes less than this share of the speed that it wants.
const PRESSING_PROGRESS: f32 = 0.6;
/// The time constant of that share, in seconds.
const PROGRESS_SECONDS: f32 = 0.4;
/// An agent has got somewhere when it has made this many seconds of its way.
const GAIN_SECONDS: f32 = 0.25;
/// The most seconds of lost way that it has to make up first.
const MAX_SETBACK_SECONDS: f32 = 3.0;
/// The metres by which a body's rank is raised, in its radii, since a large one finds less room to make way.
const HEAD_START_RADII: f32 = 8.0;
/// The same for a body that cannot sidestep, in metres.
const VEHICLE_HEAD_START: f32 = 15.0;
/// The metres of credit that an agent earns while it waits, for each metre that it could have walked.
const WAITING_CREDIT: f32 = 0.25;
/// Each time that an agent has failed to make way for this many seconds, it takes the right of way.
const TAKEOVER_SECONDS: f32 = 6.0;
/// The metres by which it then outranks the other.
const TAKEOVER_MARGIN: f32 = 2.0;
/// An agent at its heap presses only after this many stalled seconds, by when it has mostly settled.
const MEEK_SECONDS: f32 = 4.8;
/// The time constant with which an agent turns to face its way, in seconds.
const TURNING_SECONDS: f32 = 0.135;

/// Where an agent's order leads, whatever its model and behaviours make of that.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Way {
    /// The next point of its path.
    pub point: Vec2,
    /// The metres that are left from there, as far as its rank goes.
    pub beyond: f32,
    /// The [`body_flags`](crate::motion::body_flags) that follow from its order.
    pub flags: u32,
}

/// What the rows of one block want.
pub struct Intents {
    /// Where each heads for, and how fast.
    pub preferred: [PreferredVelocity; BLOCK],
    /// Where each one's order leads.
    pub ways: [Way; BLOCK],
}

impl Default for Intents {
    fn default() -> Self {
        Self { preferred: [PreferredVelocity::default(); BLOCK], ways: [Way::default(); BLOCK] }
    }
}

/// Turns a crowd's [`Intents`] into the records that avoidance reads, and updates its headway and facings.
pub struct IntentPass<'a> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// Seconds per step.
    pub dt: f32,
    /// The crowd's settings.
    pub config: &'a CrowdConfig,
}

/// Sixteen agents, and what they are trying to do.
struct Movers<S: Simd> {
    velocity: Vectors<S>,
    flags: Words<S>,
    /// The speed that each wants on its own account.
    speed: Floats<S>,
    /// The direction in which each is trying to get on, and the speed at which it wants to.
    effort: (Vectors<S>, Floats<S>),
    yields: Mask<S>,
}

impl IntentPass<'_> {
    /// Writes each row's records at its entry of `offsets`.
    pub fn run(
        &self,
        block: &mut Columns<'_>,
        intents: &Intents,
        offsets: &[u16],
        (bodies, records): (&mut [BodyRecord], &mut [AvoidanceRecord]),
    ) {
        dispatch!(self.set, simd => for (first, offsets) in (0..).step_by(LANES).zip(offsets.chunks(LANES)) {
            let [motion, stance, input] = self.run_lanes(simd, block, intents, first);
            let [motion, stance, input] = [to_records(simd, motion), to_records(simd, stance), to_records(simd, input)];
            // Spare lanes have the offset of the last row, so write in reverse order to let its own records win.
            for (lane, &offset) in padded(offsets, &mut None).iter().enumerate().rev() {
                let (a, b) = (lane % 4, lane / 4);
                // Each half on its own: to join them first would stall on store forwarding.
                let halves: &mut [[f32; 4]; 2] = bytemuck::cast_mut(&mut bodies[usize::from(offset)]);
                (halves[0], halves[1]) = (motion[a][b], stance[a][b]);
                records[usize::from(offset)].set_input(bytemuck::cast(input[a][b]));
            }
        });
    }

    /// The two halves of the body records, and the inputs, of the sixteen rows from `first`.
    #[inline(always)]
    fn run_lanes<S: Simd>(
        &self,
        simd: S,
        block: &mut Columns<'_>,
        intents: &Intents,
        first: usize,
    ) -> [[Floats<S>; 4]; 3] {
        let (motion, zero) = (&self.config.motion, Floats::splat(simd, 0.0));
        let position = Vectors::load_interleaved(simd, &block.positions[first..]);
        let velocity = Vectors::load_interleaved(simd, &block.velocities[first..]);
        let Vectors { x: radius, y: max_speed } =
            Vectors::load_interleaved(simd, &block.bodies[first..]);
        let [x, y, _, speed] = load_rows(simd, &intents.preferred[first..]);
        let offset = Vectors { x, y } - position;
        let [x, y, beyond, flags] = load_rows(simd, &intents.ways[first..]);
        let (way, mut flags) = (Vectors { x, y } - position, flags.to_bits());
        let [x, y, inherited, report] = load_rows(simd, &block.yielding[first..]);
        let (aside, inherited, report) = (Vectors { x, y }, inherited.to_bits(), report.to_bits());

        let (distance, way_left) = (offset.length(), way.length());
        let speed = min(speed, distance * (1.0 / self.dt));
        let is_under_way = speed.simd_gt(1e-6);
        let course = offset * or_zero(is_under_way, (zero + 1.0) / distance);
        let max_speed = max_speed * motion.speed_factor();
        let mut preferred = course * speed;
        let mut movers = Movers {
            velocity,
            flags,
            speed,
            effort: (way * ((zero + 1.0) / (way_left + 1e-9)), speed),
            yields: Mask::splat(simd, false),
        };
        let (mut intent, urge2) = (course, aside.dot(aside));
        if urge2.simd_gt(0.0).any_true() {
            // The velocity nearest its own that also goes aside, eased in as the urge grows.
            let urge = urge2.sqrt();
            let direction = aside * ((zero + 1.0) / (urge + 1e-9));
            let lacking = max(urge * max_speed - preferred.dot(direction), zero);
            let eased = preferred + direction * (lacking * min(urge * 3.0, zero + 1.0));
            preferred = eased.clamp_length_max(max_speed).where_else(urge2.simd_gt(0.0), preferred);
            movers.yields = lacking.simd_gt(0.0) & preferred.dot(direction).simd_gt(0.0);
            intent = direction.where_else(movers.yields, course);
            movers.effort.0 = direction.where_else(movers.yields, movers.effort.0);
            movers.effort.1 = movers.yields.select(urge * max_speed, speed);
        }

        let limits = motion.avoidance.limits;
        let head_start = radius * HEAD_START_RADII
            + if limits.limits_turning() { VEHICLE_HEAD_START } else { 0.0 };
        let left = way_left + beyond - head_start;
        let is_cornered = urge2.simd_gt(0.1) & inherited.has(!0);
        let owed = is_cornered.select(metres_of(inherited) + left + TAKEOVER_MARGIN, zero);
        let [progress, _, stalled, credit] =
            self.update_headway(simd, block, first, &movers, (report, owed));
        let lowest = Words::splat(simd, u32::from(motion.priority) << PRIORITY_SHIFT);
        let is_meek = flags.has(AT_HEAP) & stalled.simd_le(MEEK_SECONDS);
        let mut rank =
            is_under_way.select(rank_of(motion.priority, credit - left), lowest).max(inherited);
        let is_held_up = progress.simd_lt(PRESSING_PROGRESS)
            | report.has(CONTESTED | MEETS_STANDING)
            | flags.has(ON_LINK);
        let is_held_up = is_held_up & !is_meek;
        // One that yields soon passes the push on. In a stream that nobody opposes it does so only if it is stuck, or
        // one hitch would send a wave back through all.
        let is_unopposed = is_under_way & !report.has(Field::SIDE.mask());
        let passes_on = progress.simd_lt(-0.1) & !is_unopposed | stalled.simd_gt(0.5);
        let mut presses = movers.yields & passes_on | !movers.yields & is_under_way & is_held_up;
        // An agent that was put where another is needs room all round, as one that is wedged does.
        let is_piled = report.has(PILED);
        (presses, rank) =
            (presses | is_piled, is_piled.select(rank_of(motion.priority, zero), rank));
        let stalled = is_piled.select(zero + Headway::BLOCKED_SECONDS, stalled);
        let mut holds = max_speed.simd_eq(0.0);
        if motion.model == MotionModel::Kinematic {
            (rank, presses, holds) =
                (Words::splat(simd, HIGHEST_RANK), is_under_way, Mask::splat(simd, true));
        }
        flags = (flags.with(RESTS, !is_under_way & !movers.yields).with(PRESSES, presses))
            .with(YIELDS, movers.yields)
            .with(HOLDS, holds)
            | (u32::from(motion.has_avoidance_config()) * HAS_CONFIG)
            | (u32::from(limits.limits_turning()) * DRIVES);

        let facing = Vectors::load_interleaved(simd, &block.facings[first..]);
        if let Some(turning_radius) = limits.turning_radius {
            // How deep the point lies inside the circle on which the vehicle would turn toward it.
            let (ahead, beside) =
                (facing.dot(offset), facing.perp_dot(offset).abs() - turning_radius);
            let depth = -(ahead * ahead + beside * beside).sqrt() + turning_radius;
            let tolerance = (beyond.simd_gt(0.0) & !flags.has(AT_HEAP))
                .select(radius, zero + 0.8 * self.config.arrival_radius);
            flags = flags.with(INSIDE_TURN, is_under_way & depth.simd_gt(tolerance + 1e-3));
        } else if !limits.limits_turning() {
            let look = velocity + course * (speed * 0.3);
            self.turned(facing, look, max_speed).store_interleaved(&mut block.facings[first..]);
        }

        let directions = (course * UNIT).pack_bytes() >> 16 | (intent * UNIT).pack_bytes();
        let signed_radius = (holds | flags.has(SLEEPS)).select(-radius, radius);
        let hint = Floats::load_array_ref(simd, padded(&block.search_radii[first..], &mut None));
        let shared = flags & (ON_LINK - 1)
            | Field::STALL.bits(stalled)
            | report & (Field::LANE.mask() | Field::SIDE.mask());
        let hint = Floats::from_bits(hint.to_bits() & !own_flags::ALL | flags & own_flags::ALL);
        [
            [position.x, position.y, velocity.x, velocity.y],
            [
                signed_radius,
                Floats::from_bits(rank),
                Floats::from_bits(directions),
                Floats::from_bits(shared),
            ],
            [preferred.x, preferred.y, max_speed, hint],
        ]
    }

    /// Updates the [`Headway`](super::Headway) of the rows from `first` by their last step, and returns it. An agent
    /// that cannot make way takes the right of way, with the credit that it is `owed`.
    #[inline(always)]
    fn update_headway<S: Simd>(
        &self,
        simd: S,
        block: &mut Columns<'_>,
        first: usize,
        movers: &Movers<S>,
        (report, owed): (Words<S>, Floats<S>),
    ) -> [Floats<S>; 4] {
        let (dt, zero, (direction, wanted)) = (self.dt, Floats::splat(simd, 0.0), movers.effort);
        let [progress, lead, stalled, credit] = load_rows(simd, &block.headways[first..]);
        let is_trying =
            (wanted.simd_gt(1e-6) | movers.flags.has(IS_BOUND)) & !movers.flags.has(EXCUSED);
        let made = is_trying
            .select(clamp(movers.velocity.dot(direction) / (wanted + 1e-6), -1.0, 1.0), zero + 1.0);
        let own_way = movers.yields.select(zero - 1.0, max(made, zero));
        // Rounded, so that a long stall cannot decay into slow subnormal numbers.
        let progress =
            (progress + (own_way - progress) * (dt / (dt + PROGRESS_SECONDS)) + 2.0) - 2.0;

        // To make way is headway too, but not to regain what it lost by standing back.
        let lead = max(
            (movers.yields & stalled.simd_lt(1.0)).select(max(lead, zero), lead) + made * dt,
            zero - MAX_SETBACK_SECONDS,
        );
        let has_gained = lead.simd_gt(GAIN_SECONDS) | !is_trying;
        // A detour or a manoeuvre gains nothing for a while, so time passes more slowly for one that moves.
        let limits = self.config.motion.avoidance.limits;
        let mut is_busy = movers.velocity.dot(movers.velocity).simd_gt(wanted * wanted * 0.04);
        if limits.limits_turning() {
            is_busy |= Vectors::load_interleaved(simd, &block.facings[first..])
                .dot(direction)
                .abs()
                .simd_lt(0.9);
        }
        let before = stalled;
        let stalled = or_zero(!has_gained, stalled + is_busy.select(zero + 0.2 * dt, zero + dt));
        let awaited = Field::STALL.get(report.with(Field::STALL.mask(), movers.flags.has(HOLDS)));
        let stalled =
            awaited.simd_gt(Headway::BLOCKED_SECONDS + 1.0).select(stalled, min(awaited, stalled));

        // The rate differs a little between agents, so that no two stay tied.
        let spare = &mut None;
        let ids = padded(&block.ids[first..], spare);
        let lot = ((Words::from_fn(simd, |lane| ids[lane].slot) * 0x9E37_79B1) >> 24).to_floats()
            * (0.3 / 256.0);
        let waited = or_zero(!movers.yields, max(progress * (-1.0 / 0.45) + 1.0, zero));
        let credit = credit + waited * movers.speed * (lot + 1.0) * (WAITING_CREDIT * dt);
        // One that waits for the next in a chain to make way is more patient, so that the last takes over first.
        let turns = pick(report.has(CONTESTED), 0.2 / TAKEOVER_SECONDS, 1.0 / TAKEOVER_SECONDS);
        let is_turn = Words::truncating(stalled * turns).simd_gt(Words::truncating(before * turns));
        let credit = is_turn.select(max(owed, credit), credit);
        let headway = [progress, or_zero(!has_gained, lead), stalled, credit];
        store_rows(simd, headway, &mut block.headways[first..]);
        headway
    }

    /// `facing`, turned smoothly toward `look`: the more slowly, the shorter that is beside the top speed.
    #[inline(always)]
    fn turned<S: Simd>(
        &self,
        facing: Vectors<S>,
        look: Vectors<S>,
        max_speed: Floats<S>,
    ) -> Vectors<S> {
        let (length, sine) = (look.length(), facing.perp_dot(look));
        let sine =
            facing.dot(look).simd_lt(0.0).select(sine.simd_lt(0.0).select(-length, length), sine);
        let turn =
            sine / max(max_speed * 0.5, length + 1e-9) * (self.dt / TURNING_SECONDS).min(1.0);
        (facing + facing.perp() * turn)
            .normalize_or_zero()
            .where_else(turn.abs().simd_gt(1e-5), facing)
    }
}
