//! What steering behaviours, a crowd's model and its limits make of the wish that an order gives.

use std::ops::Range;

use throng_systems::math::{InstructionSet, LANES, Random, Vec2, Vec3, direction};
use throng_systems::motion::{Blend, Choice, Company, Gait, Member, Situation, Situations};
use throng_systems::nav::{Terrain, WaypointPool};

use super::marks::Mark;
use super::steer::{Wish, offset_to};
use crate::state::{Nature, Rules, purpose};
use crate::store::{Columns, Footing, OrderKind};

/// Seconds ahead to the point that stands for a velocity; no step is longer.
const LEAD: f32 = 1.0;
/// Seconds for which a wanderer's or a boid's way must be free of walls.
const FEELER: f32 = 2.0;
/// The progress that a behaviour counts as at least: enough for no jam, which only orders can have.
const STEERED_PROGRESS: f32 = 0.16;

/// One block of a crowd that has helms.
pub(super) struct Helmsman<'a, 'company> {
    pub(super) set: InstructionSet,
    pub(super) dt: f32,
    pub(super) seed: u64,
    pub(super) tick: u64,
    pub(super) terrain: Option<&'a Terrain>,
    pub(super) pool: Option<&'a WaypointPool>,
    pub(super) rules: &'a Rules,
    pub(super) company: &'a mut Company<'company>,
    pub(super) crowd_places: Range<u32>,
    /// The place of the chunk's first agent, and each row's offset from it.
    pub(super) places: (usize, &'a [u16]),
    /// Empty unless the crowd steers by other agents.
    pub(super) marks: &'a [Option<Mark>],
    /// Whether it is the block's turn to look around.
    pub(super) surveys: bool,
}

impl Helmsman<'_, '_> {
    pub(super) fn adjust(&mut self, block: &mut Columns<'_>, wishes: &mut [Wish]) {
        let conduct = &self.rules.conduct;
        if let Some(blend) = &conduct.blend {
            for (first, wishes) in (0..).step_by(LANES).zip(wishes.chunks_mut(LANES)) {
                self.blend(blend, block, first, wishes);
            }
        }
        for (row, wish) in wishes.iter_mut().enumerate() {
            match conduct.nature {
                _ if Footing::crossing_at(block.footings, row).is_some() => {}
                Nature::Pedestrian => self.walk(block, row, wish),
                Nature::Kinematic => self.glide(block, row, wish),
                _ => {}
            }
            self.limit(block, row, wish);
            self.align(block, row, wish);
        }
    }

    fn flies(&self) -> bool {
        self.terrain.is_some_and(Terrain::is_air)
    }

    fn member(&self, block: &Columns<'_>, row: usize) -> Member {
        let (view, physique) = (block.view(), block.physiques[row]);
        let index = self.places.0 + usize::from(self.places.1[row]);
        Member {
            index,
            place: view.place(row),
            velocity: view.velocity(row),
            radius: physique.radius,
            speed: physique.max_speed,
        }
    }

    /// Up to sixteen rows from `first`.
    fn blend(&mut self, blend: &Blend, block: &mut Columns<'_>, first: usize, wishes: &mut [Wish]) {
        let mut situations = Situations::default();
        for (lane, wish) in wishes.iter().enumerate() {
            situations.set(lane, &self.situation(block, first + lane, wish), blend.flies);
        }
        blend.run(self.set, &mut situations);
        for (lane, wish) in wishes.iter_mut().enumerate() {
            let (row, (velocity, memory)) = (first + lane, situations.get(lane));
            let can_steer = Footing::crossing_at(block.footings, row).is_none()
                && block.physiques[row].max_speed > 0.0
                && !block.helms[row].follows;
            let (place, order) = (block.view().place(row), &mut block.orders[row]);
            block.helms[row].memory = memory;
            order.is_steered = false;
            if let Some(velocity) = velocity.filter(|_| can_steer) {
                // Slower than this it would only keep others awake.
                order.is_steered = velocity.length_squared() > 1e-4;
                (wish.point, wish.speed) = (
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

    fn situation(&mut self, block: &mut Columns<'_>, row: usize, wish: &Wish) -> Situation {
        let (conduct, member) = (&self.rules.conduct, self.member(block, row));
        let mut helm = block.helms[row];
        if let Nature::Boid(flocking) = conduct.nature
            && (self.surveys || helm.flock == Vec3::ZERO)
        {
            let kept =
                if self.flies() { Vec3::new(1.0, 1.0, 0.8) } else { Vec3::new(1.0, 1.0, 0.0) };
            let own = (member.velocity * kept).normalize_or(helm.facing.extend(0.0));
            let heading =
                flocking.heading(self.set, self.company, &member, own, self.crowd_places.clone());
            helm.flock = self.turned_from_walls(&member, (heading * kept).normalize_or(own));
        }
        if conduct.wanders && self.surveys {
            let heading = helm.memory.heading;
            helm.memory.heading =
                (heading + self.turned_from_walls(&member, heading) * 0.6).normalize_or(heading);
        }
        block.helms[row] = helm;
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
            order: (wish.speed > 0.0)
                .then(|| wish.velocity_from(member.place, self.flies(), self.dt)),
            goal: match order.kind {
                OrderKind::None => None,
                OrderKind::Steer => Some(block.view().aim(row)),
                _ => Some(block.view().goal(row)),
            },
            mark: self.marks.get(row).copied().flatten().map(|mark| [mark.place, mark.velocity]),
            // Near its goal it leaves the flock, or it would circle there.
            flock: if is_homing { Vec3::ZERO } else { helm.flock },
            noise: if conduct.wanders { noise() } else { 0.0 },
            memory: helm.memory,
        }
    }

    /// The way nearest `heading` that no wall bars for a while.
    fn turned_from_walls(&self, member: &Member, heading: Vec3) -> Vec3 {
        let Some(terrain) = self.terrain else { return heading };
        let swerve = self.rules.conduct.manner.agility.turning_radius.unwrap_or(0.0);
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

    /// Slows a pedestrian to suit the crowd ahead.
    fn walk(&mut self, block: &mut Columns<'_>, row: usize, wish: &mut Wish) {
        let position = block.positions[row];
        let offset = wish.point.truncate() - position;
        let Some(way) = offset.try_normalize().filter(|_| wish.speed > 0.0) else { return };
        let gait = block.helms[row].gait.filter(|_| !self.surveys).unwrap_or_else(|| {
            let after_turn = block
                .routes
                .get(row)
                .zip(self.pool)
                .and_then(|(route, pool)| route.remaining(pool).nth(1));
            let bend = after_turn.map_or(0.0, |next| {
                way.perp_dot((next.point - wish.point).truncate().normalize_or_zero())
            });
            Gait::in_crowd(self.set, self.company, &self.member(block, row), way).before_bend(bend)
        });
        block.helms[row].gait = Some(gait);
        wish.speed = wish.speed.min(block.physiques[row].max_speed * gait.pace);
        // It bears less as it nears its goal, or it would circle that.
        let leftward = gait.leftward * (position.distance(block.orders[row].aim) * 0.5).min(1.0);
        wish.point += (offset.perp() * leftward).extend(0.0);
    }

    /// Fixes the velocity of a kinematic body, which avoidance does not move.
    fn glide(&self, block: &mut Columns<'_>, row: usize, wish: &mut Wish) {
        if let Some(place) = block.helms[row].driven_to {
            (wish.point, wish.speed) = (place, f32::MAX);
        }
        let velocity = wish.velocity_from(block.view().place(row), self.flies(), self.dt);
        wish.speed = velocity.length();
    }

    fn limit(&self, block: &mut Columns<'_>, row: usize, wish: &mut Wish) {
        let (conduct, place, order) =
            (&self.rules.conduct, block.view().place(row), block.orders[row]);
        let (agility, velocity) = (conduct.manner.agility, block.view().velocity(row));
        let must_stop = order.has_goal() && !order.is_steered && !self.rules.leave_on_arrival;
        let left = if must_stop {
            offset_to(block.view().aim(row), place, self.flies()).length()
        } else {
            f32::MAX
        };
        if let Choice::Social(force) = conduct.manner.choice {
            wish.speed = (wish.speed * force.haste()).min(left / force.relaxation);
        }
        wish.speed = wish.speed.min(agility.most_speed(left));
        if let Some(acceleration) =
            agility.acceleration.filter(|_| self.flies() && order.is_steered)
        {
            let wanted = wish.velocity_from(place, true, self.dt);
            let climb = wanted
                .z
                .clamp(velocity.z - acceleration * self.dt, velocity.z + acceleration * self.dt);
            (wish.point, wish.speed) =
                (place + wanted.with_z(climb) * LEAD, wanted.with_z(climb).length());
        }
        if agility.turning_radius.is_some()
            && wish.speed > 0.0
            && order.has_goal()
            && wish.point.truncate() != order.aim
        {
            wish.point += self.berth(block, row, wish.point).extend(0.0);
        }
        let (offset, helm) = ((wish.point - place).truncate(), &mut block.helms[row]);
        if let Some(radius) = agility.turning_radius {
            let is_last =
                order.has_goal() && !order.is_steered && wish.point.truncate() == order.aim;
            let motion = [helm.facing, velocity.truncate(), offset];
            helm.gear = helm.gear.after(
                self.dt,
                radius,
                motion,
                wish.speed,
                is_last.then_some(self.rules.arrival_radius),
            );
        }
        if agility != Default::default() {
            // Gathering speed and coming round are no lack of progress, though backing up is.
            let expected =
                agility.acceleration.map_or(wish.speed, |most| wish.speed.min(0.5 * most));
            let is_coming_round = agility.turning_radius.is_none()
                && agility.turn_rate.is_some()
                && helm.facing.dot(offset.normalize_or_zero()) < 0.3;
            let share = match helm.gear.reverses() {
                true => 0.1,
                false if is_coming_round => order.progress,
                false => velocity.truncate().length() / expected.max(1e-6),
            };
            wish.made = offset.normalize_or_zero() * (share * wish.speed);
        }
    }

    /// How far to take a turn of its path out from the corner. A vehicle that grazed that could not slide round.
    fn berth(&self, block: &Columns<'_>, row: usize, turn: Vec3) -> Vec2 {
        let (Some(terrain), radius, mut out) =
            (self.terrain, block.physiques[row].radius, Vec2::ZERO)
        else {
            return Vec2::ZERO;
        };
        terrain.visit_true_walls(turn, radius, 2.0 * radius, &mut |away| {
            out += away.normalize_or_zero() * (2.0 * radius - away.length())
        });
        out.clamp_length_max(0.8 * radius)
    }

    fn align(&self, block: &mut Columns<'_>, row: usize, wish: &Wish) {
        let (conduct, helm) = (&self.rules.conduct, &mut block.helms[row]);
        let mark = self.marks.get(row).copied().flatten().filter(|_| conduct.aligns);
        let turn_rate = conduct.manner.agility.turn_rate;
        let Some(Mark { facing, .. }) = mark.filter(|_| turn_rate.is_none() || wish.speed == 0.0)
        else {
            return helm.is_aligned = false;
        };
        let most =
            direction(turn_rate.map_or(f32::MAX, |rate| rate * self.dt).min(std::f32::consts::PI));
        let turn = Vec2::new(most.x, most.y.copysign(helm.facing.perp_dot(facing)));
        helm.facing = if turn_rate.is_none() || helm.facing.dot(facing) >= most.x {
            facing
        } else {
            turn.rotate(helm.facing).normalize()
        };
        helm.is_aligned = true;
    }
}
