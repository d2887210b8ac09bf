//! The part of steering that only some crowds need: behaviours, the model, limits and alignment.

use super::models::boids;
use super::preferred_velocity::offset_to;
use super::{
    Columns, CrowdConfig, MotionModel, OrderKind, PreferredVelocity, VerticalState, purpose,
};
use std::ops::Range;

use crate::math::{InstructionSet, LANES, Random, Vec2, Vec3, direction};
use crate::motion::{Blend, Choice, Company, Member, Situation, Situations};
use crate::nav::{Terrain, WaypointPool};

/// Seconds ahead to the point that stands for a velocity; no step is longer.
const LEAD: f32 = 1.0;
/// Seconds for which a wanderer's or a boid's way must be free of walls.
const FEELER: f32 = 2.0;
/// The progress that a behaviour counts as at least: enough for no jam, which only orders can have.
const STEERED_PROGRESS: f32 = 0.16;

/// The agent that another steers by, as it is now.
#[derive(Clone, Copy)]
pub struct SteeringTarget {
    /// Where it is.
    pub place: Vec3,
    /// Metres per second.
    pub velocity: Vec3,
    /// Of unit length.
    pub facing: Vec2,
}

/// Steers one block of a crowd whose agents have a [`SteeringState`](super::SteeringState).
pub struct SteeringPass<'a, 'query> {
    /// The instruction set to compute with.
    pub set: InstructionSet,
    /// Seconds per step.
    pub dt: f32,
    /// The simulation's seed.
    pub seed: u64,
    /// Steps taken.
    pub tick: u64,
    /// `None` on open ground.
    pub terrain: Option<&'a Terrain>,
    /// The waypoints of all routes.
    pub pool: Option<&'a WaypointPool>,
    /// The crowd's settings.
    pub config: &'a CrowdConfig,
    /// Finds an agent's neighbours.
    pub company: &'a mut Company<'query>,
    /// The indices of the whole crowd in the neighbour grid.
    pub crowd_indices: Range<u32>,
    /// The chunk's first index in the neighbour grid.
    pub first_index: usize,
    /// Each row's index in the neighbour grid, counted from `first_index`.
    pub offsets: &'a [u16],
    /// By row; empty unless the crowd steers by other agents.
    pub targets: &'a [Option<SteeringTarget>],
    /// Whether it is the block's turn to look around.
    pub surveys: bool,
}

impl SteeringPass<'_, '_> {
    /// Changes what the orders of a block ask for.
    pub fn adjust(&mut self, block: &mut Columns<'_>, preferences: &mut [PreferredVelocity]) {
        let motion = &self.config.motion;
        if let Some(blend) = &motion.blend {
            for (first, preferences) in (0..).step_by(LANES).zip(preferences.chunks_mut(LANES)) {
                self.blend(blend, block, first, preferences);
            }
        }
        for (row, preferred) in preferences.iter_mut().enumerate() {
            if VerticalState::crossing_at(block.verticals, row).is_none() {
                motion.model.adjust(self, block, row, preferred);
            }
            self.limit(block, row, preferred);
            self.align(block, row, preferred);
        }
    }

    pub(super) fn flies(&self) -> bool {
        self.terrain.is_some_and(Terrain::is_air)
    }

    pub(super) fn member(&self, block: &Columns<'_>, row: usize) -> Member {
        let (view, body) = (block.view(), block.bodies[row]);
        let index = self.first_index + usize::from(self.offsets[row]);
        Member {
            index,
            place: view.place(row),
            velocity: view.velocity(row),
            radius: body.radius,
            speed: body.max_speed,
        }
    }

    /// Up to sixteen rows from `first`.
    fn blend(
        &mut self,
        blend: &Blend,
        block: &mut Columns<'_>,
        first: usize,
        preferences: &mut [PreferredVelocity],
    ) {
        let mut situations = Situations::default();
        for (lane, preferred) in preferences.iter().enumerate() {
            situations.set(lane, &self.situation(block, first + lane, preferred), blend.flies);
        }
        blend.run(self.set, &mut situations);
        for (lane, preferred) in preferences.iter_mut().enumerate() {
            let (row, (velocity, memory)) = (first + lane, situations.get(lane));
            let can_steer = VerticalState::crossing_at(block.verticals, row).is_none()
                && block.bodies[row].max_speed > 0.0
                && !block.steering[row].follows;
            let (place, order) = (block.view().place(row), &mut block.orders[row]);
            block.steering[row].memory = memory;
            order.is_steered = false;
            if let Some(velocity) = velocity.filter(|_| can_steer) {
                // Slower than this it would only keep others awake.
                order.is_steered = velocity.length_squared() > 1e-4;
                (preferred.point, preferred.speed) = (
                    place + velocity * LEAD,
                    if order.is_steered { velocity.length() } else { 0.0 },
                );
                order.is_asleep &= !order.is_steered;
                if !order.is_travelling() {
                    order.progress = order.progress.max(STEERED_PROGRESS);
                }
            }
        }
    }

    fn situation(
        &mut self,
        block: &mut Columns<'_>,
        row: usize,
        preferred: &PreferredVelocity,
    ) -> Situation {
        let (motion, member) = (&self.config.motion, self.member(block, row));
        let flock = match motion.model {
            MotionModel::Boid(flocking) => {
                boids::flock_heading(self, flocking, block, row, &member)
            }
            _ => Vec3::ZERO,
        };
        let mut steering = block.steering[row];
        if motion.wanders && self.surveys {
            let heading = steering.memory.heading;
            steering.memory.heading =
                (heading + self.turned_from_walls(&member, heading) * 0.6).normalize_or(heading);
        }
        block.steering[row] = steering;
        let noise = || {
            Random::keyed(self.seed, [purpose::WANDER, self.tick, block.ids[row].to_bits()])
                .between(-1.0, 1.0)
        };
        let order = &block.orders[row];
        let is_homing = order.is_travelling()
            && order.aim.distance(member.place.truncate()) < member.speed * FEELER;
        Situation {
            place: member.place,
            speed: member.speed,
            order: (preferred.speed > 0.0)
                .then(|| preferred.velocity_from(member.place, self.flies(), self.dt)),
            goal: match order.kind {
                OrderKind::None => None,
                OrderKind::Steer => Some(block.view().aim(row)),
                _ => Some(block.view().goal(row)),
            },
            mark: self.targets.get(row).copied().flatten().map(|mark| [mark.place, mark.velocity]),
            // Near its goal it leaves the flock, or it would circle there.
            flock: if is_homing { Vec3::ZERO } else { flock },
            noise: if motion.wanders { noise() } else { 0.0 },
            memory: steering.memory,
        }
    }

    /// The way nearest `heading` that no wall bars for a while.
    pub(super) fn turned_from_walls(&self, member: &Member, heading: Vec3) -> Vec3 {
        let Some(terrain) = self.terrain else { return heading };
        let swerve = self.config.motion.manner.agility.turning_radius.unwrap_or(0.0);
        let reach = member.radius + member.speed * FEELER + swerve;
        // The side to try first varies, or all would circle one way.
        let side = if heading.x * heading.y < 0.0 { 1.0 } else { -1.0 };
        let turned = |degrees: f32| {
            direction(degrees.to_radians() * side).rotate(heading.truncate()).extend(heading.z)
        };
        let level = heading.with_z(0.0).normalize_or(Vec3::X);
        let tilted = [0.0, 0.5, -0.5].map(|rise| (level + Vec3::Z * rise).normalize());
        let is_free = |way: &Vec3, reach: f32| {
            let end = member.place + *way * reach;
            terrain.is_clear(
                member.place,
                if self.flies() { end } else { end.with_z(f32::NAN) },
                0.0,
            )
        };
        if is_free(&heading, reach) {
            return heading;
        }
        let turns = [25.0, -25.0, 50.0, -50.0, 80.0, -80.0, 115.0, -115.0, 150.0, -150.0]
            .into_iter()
            .map(turned);
        let ways = tilted.into_iter().filter(|_| self.flies()).chain(turns);
        [1.0, 0.3]
            .into_iter()
            .find_map(|share| ways.clone().find(|way| is_free(way, reach * share)))
            .unwrap_or(-heading)
    }

    fn limit(&self, block: &mut Columns<'_>, row: usize, preferred: &mut PreferredVelocity) {
        let (motion, place, order) =
            (&self.config.motion, block.view().place(row), block.orders[row]);
        let (agility, velocity) = (motion.manner.agility, block.view().velocity(row));
        let must_stop = order.has_goal() && !order.is_steered && !self.config.leave_on_arrival;
        let left = if must_stop {
            offset_to(block.view().aim(row), place, self.flies()).length()
        } else {
            f32::MAX
        };
        if let Choice::Social(force) = motion.manner.choice {
            preferred.speed = (preferred.speed * force.haste()).min(left / force.relaxation);
        }
        preferred.speed = preferred.speed.min(agility.most_speed(left));
        if let Some(acceleration) =
            agility.acceleration.filter(|_| self.flies() && order.is_steered)
        {
            let wanted = preferred.velocity_from(place, true, self.dt);
            let climb = wanted
                .z
                .clamp(velocity.z - acceleration * self.dt, velocity.z + acceleration * self.dt);
            (preferred.point, preferred.speed) =
                (place + wanted.with_z(climb) * LEAD, wanted.with_z(climb).length());
        }
        if agility.turning_radius.is_some()
            && preferred.speed > 0.0
            && order.has_goal()
            && preferred.point.truncate() != order.aim
        {
            preferred.point += self.corner_offset(block, row, preferred.point).extend(0.0);
        }
        let (offset, steering) = ((preferred.point - place).truncate(), &mut block.steering[row]);
        if let Some(radius) = agility.turning_radius {
            let is_last =
                order.has_goal() && !order.is_steered && preferred.point.truncate() == order.aim;
            let motion = [steering.facing, velocity.truncate(), offset];
            steering.gear = steering.gear.after(
                self.dt,
                radius,
                motion,
                preferred.speed,
                is_last.then_some(self.config.arrival_radius),
            );
        }
        if agility != Default::default() {
            // Gathering speed and coming round are no lack of progress, though backing up is.
            let expected = agility
                .acceleration
                .map_or(preferred.speed, |most| preferred.speed.min(0.5 * most));
            let is_coming_round = agility.turning_radius.is_none()
                && agility.turn_rate.is_some()
                && steering.facing.dot(offset.normalize_or_zero()) < 0.3;
            let share = match steering.gear.reverses() {
                true => 0.1,
                false if is_coming_round => order.progress,
                false => velocity.truncate().length() / expected.max(1e-6),
            };
            preferred.made = offset.normalize_or_zero() * (share * preferred.speed);
        }
    }

    /// How far to take a turn of its path out from the corner. A vehicle that grazed that could not slide round.
    fn corner_offset(&self, block: &Columns<'_>, row: usize, turn: Vec3) -> Vec2 {
        let (Some(terrain), radius, mut out) = (self.terrain, block.bodies[row].radius, Vec2::ZERO)
        else {
            return Vec2::ZERO;
        };
        terrain.visit_uneroded_walls(turn, radius, 2.0 * radius, &mut |away| {
            out += away.normalize_or_zero() * (2.0 * radius - away.length())
        });
        out.clamp_length_max(0.8 * radius)
    }

    fn align(&self, block: &mut Columns<'_>, row: usize, preferred: &PreferredVelocity) {
        let (motion, steering) = (&self.config.motion, &mut block.steering[row]);
        let mark = self.targets.get(row).copied().flatten().filter(|_| motion.aligns);
        let turn_rate = motion.manner.agility.turn_rate;
        let Some(SteeringTarget { facing, .. }) =
            mark.filter(|_| turn_rate.is_none() || preferred.speed == 0.0)
        else {
            return steering.is_aligned = false;
        };
        let most =
            direction(turn_rate.map_or(f32::MAX, |rate| rate * self.dt).min(std::f32::consts::PI));
        let turn = Vec2::new(most.x, most.y.copysign(steering.facing.perp_dot(facing)));
        steering.facing = if turn_rate.is_none() || steering.facing.dot(facing) >= most.x {
            facing
        } else {
            turn.rotate(steering.facing).normalize()
        };
        steering.is_aligned = true;
    }
}
