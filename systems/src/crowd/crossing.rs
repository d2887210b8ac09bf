//! Crossing a link. An agent on one keeps to its line, and stops short of anybody in its way, who then makes room.

use super::{Columns, Crossing, Integration, View};
use crate::math::lanes::dispatch;
use crate::math::{Vec2, Vec3, direction, mask_where, set_bits};
use crate::motion::BodyRecord;

use crate::motion::right_of_way::LINK_RANK;
use crate::nav::{OffMeshLink, Terrain};

/// The share of two radii's sum that an agent on a link keeps from another.
pub(super) const CLEARANCE: f32 = 0.96;
/// For each second that an agent is held up, it may leave the link this many metres further from its end.
const LANDING_GROWTH: f32 = 1.0;
/// Each time that it has been held up for so many seconds, it tries to land beside the end, by so many of its radii.
const SIDESTEP_SECONDS: f32 = 4.0;
const SIDESTEP_RADII: f32 = 2.5;
/// An agent that has less than this share of its step free is held up.
pub(super) const HELD_UP: f32 = 0.3;
/// The metres beyond its reach within which it looks for others, who move in the same step.
const LOOKOUT: f32 = 0.5;

impl View<'_> {
    /// How the agent in `row` crosses the link that it is on.
    #[inline(always)]
    pub fn crossing(&self, row: usize) -> Option<Crossing> {
        self.is_on_link.get(row)?.then(|| self.crossings[row])
    }
}

impl Columns<'_> {
    /// A bit for each row of a block that is on a link.
    #[inline(always)]
    pub fn on_links(&self) -> u64 {
        if self.is_on_link.iter().fold(false, |any, own| any | own) {
            mask_where(&*self.is_on_link, |&own| own)
        } else {
            0
        }
    }

    /// Puts the agent in `row` on a link, or takes it off.
    pub fn set_crossing(&mut self, row: usize, crossing: Option<Crossing>) {
        (self.is_on_link[row], self.crossings[row]) =
            (crossing.is_some(), crossing.unwrap_or(Crossing::NONE));
    }
}

impl OffMeshLink {
    /// The metres from its start within which a body of `radius` can step onto it.
    #[inline]
    pub fn boarding_reach(&self, radius: f32) -> f32 {
        (2.0 * radius + 0.1).max(self.rules.breadth.map_or(0.0, |breadth| 0.5 * breadth - radius))
    }

    /// How a body of `radius` that steps onto it at `place` crosses.
    pub fn crossing(&self, place: Vec3, radius: f32, terrain: &Terrain) -> Crossing {
        // The end may be by a wall, in which the body must not land.
        let landing = |end: Vec3| {
            terrain.standing_place(end, radius).filter(|own| terrain.is_same_floor(own.z, end.z))
        };
        let end = landing(self.to).unwrap_or(self.to);
        let (from, to) = match self.rules.breadth {
            None => (self.from, end),
            Some(_) => (
                place,
                landing(terrain.slide(end, (place - self.from).with_z(0.0), radius)).unwrap_or(end),
            ),
        };
        let speed = self
            .rules
            .duration
            .map(|seconds| place.distance(to).max(1e-3) / seconds)
            .or(self.rules.speed);
        // A leap goes up, over and down, since the straight line would cut through the ledge.
        let peak = from.z.max(to.z) + self.rules.lift;
        let corners = match self.rules.is_generated {
            true if peak > from.z + 0.05 => [from.with_z(peak), to.with_z(peak)],
            true => [to.with_z(peak), to],
            false => [to; 2],
        };
        Crossing {
            link: self.name,
            corners,
            speed: speed.unwrap_or(0.0),
            side: self.side(),
            is_hosted: self.rules.is_hosted,
            ..Crossing::between(from, to)
        }
    }
}

impl Crossing {
    /// The metres that an agent at `place` has still to go.
    pub fn metres_left(&self, place: Vec3) -> f32 {
        let [first, second] = self.corners;
        place.distance(first) + first.distance(second) + second.distance(self.to)
    }

    /// The share of the way that an agent at `place` has come, from 0 to 1.
    pub fn progress(&self, place: Vec3) -> f32 {
        let along = (place - self.from).dot((self.corners[0] - self.from).normalize_or_zero());
        let (along, before) = (along.max(0.0), f32::from(self.earlier_legs) / f32::from(u16::MAX));
        before + (1.0 - before) * along / (along + self.metres_left(place)).max(1e-6)
    }

    /// Begins a new leg at `place`.
    fn begin_leg(&mut self, place: Vec3) {
        self.earlier_legs = (self.progress(place) * f32::from(u16::MAX) + 0.5) as u16;
        self.from = place;
    }

    /// The metres for which an agent at `place` has left the start of its leg free. Until it is on the line, it still needs that.
    pub fn metres_cleared(&self, place: Vec3) -> f32 {
        let (offset, direction) =
            (place - self.from, (self.corners[0] - self.from).normalize_or_zero());
        let along = offset.dot(direction);
        (along - 2.0 * offset.distance(direction * along)).max(0.0)
    }

    /// The step that the agent in `row` takes in `dt` seconds if nobody is in its way.
    pub fn step(&self, columns: &Columns<'_>, row: usize, dt: f32) -> Vec3 {
        let (place, body, pace) =
            (columns.view().place(row), columns.bodies[row], columns.orders[row].pace);
        // An agent that is told to stop still has to leave the link.
        let length = dt
            * if self.speed > 0.0 {
                self.speed
            } else {
                body.max_speed * if pace > 0.0 { pace } else { 1.0 }
            };
        let along = (place - self.from).dot((self.corners[0] - self.from).normalize_or_zero());
        let aim = self.from.move_towards(self.corners[0], along.max(0.0) + body.radius.max(length));
        if self.is_hosted { Vec3::ZERO } else { (aim - place).clamp_length_max(length) }
    }

    /// Moves the far end aside. An agent that `is_stuck` at `place` first goes aside too.
    fn sidestep(&mut self, (place, radius): (Vec3, f32), is_stuck: bool, terrain: &Terrain) {
        // The golden angle, so that no two tries are alike.
        let angle = 2.4 * (self.waited / SIDESTEP_SECONDS).floor();
        let aside = (direction(angle) * (SIDESTEP_RADII * radius)).extend(0.0);
        let to = terrain
            .standing_place(terrain.slide(self.to, aside, radius), radius)
            .unwrap_or(self.to);
        let over =
            if self.corners[0] == self.to { to } else { to.with_z(self.corners[0].z.max(to.z)) };
        self.begin_leg(place);
        self.to = to;
        self.corners = if is_stuck { [place + aside, over] } else { [over, to] };
    }
}

/// The share of a `step` that a body can take toward another, which is at a horizontal `offset` and so many metres' `rise`.
/// They touch within `core` metres of each other, unless their heights differ by the `tolerance`.
#[inline]
pub(super) fn free_share(
    step: Vec3,
    (offset, rise): (Vec2, f32),
    core: f32,
    tolerance: f32,
) -> f32 {
    let (closes, toward) = (rise * step.z > 0.0, step.truncate().dot(offset.normalize_or_zero()));
    match rise.abs() >= tolerance {
        true if closes && offset.distance(step.truncate()) < core => {
            (rise.abs() - tolerance) / step.z.abs()
        }
        false if closes && offset.length() < 0.9 * core => 0.0,
        false if toward > 0.0 => (offset.length() - core).max(0.0) / toward,
        _ => 1.0,
    }
}

impl Integration<'_> {
    /// Where the agent in `row`, which is at `grid_index`, gets to on its link in this step.
    pub(super) fn cross(
        &self,
        columns: &mut Columns<'_>,
        (row, grid_index): (usize, usize),
        mut crossing: Crossing,
        terrain: &Terrain,
    ) -> Vec3 {
        let (place, radius, step) = (
            columns.view().place(row),
            columns.bodies[row].radius,
            crossing.step(columns, row, self.dt),
        );
        let on_ground = self.room_on_ground(grid_index, place, step, terrain);
        let (before, stalled) = (crossing.waited, &mut columns.headways[row].stalled);
        if on_ground < HELD_UP {
            (crossing.waited, *stalled) = (before + self.dt, *stalled + self.dt);
        } else {
            *stalled = 0.0;
        }
        let (share, corner) = (on_ground.min(crossing.room), crossing.corners[0]);
        let turns = !crossing.is_hosted && place.distance(corner) <= 1.001 * share * step.length();
        if turns {
            crossing.begin_leg(corner);
            crossing.corners = [crossing.corners[1], crossing.to];
        } else if (crossing.waited / SIDESTEP_SECONDS).floor() > (before / SIDESTEP_SECONDS).floor()
        {
            crossing.sidestep((place, radius), *stalled > 0.9 * SIDESTEP_SECONDS, terrain);
        }
        columns.set_crossing(row, Some(crossing));
        if turns { corner } else { place + step * share }
    }

    /// The share of a `step` that those who are not on links leave free.
    fn room_on_ground(&self, grid_index: usize, place: Vec3, step: Vec3, terrain: &Terrain) -> f32 {
        let (all, own) = (&self.surroundings, &self.surroundings.bodies[grid_index]);
        let (radius, tolerance) =
            (own.signed_radius.abs(), terrain.floor_tolerance().unwrap_or(f32::INFINITY));
        let reach = radius + step.truncate().length() + LOOKOUT;
        let (low, high) =
            all.grid.with_slack(own.position - reach - all.drift, own.position + reach + all.drift);
        let mut least = 1.0_f32;
        let mut limit = |other: usize, body: &BodyRecord| {
            let offset =
                body.position + self.records[other].output().velocity * self.dt - own.position;
            let rise = all.filter.heights.get(other).map_or(0.0, |range| range.height - place.z);
            let core = CLEARANCE * (radius + body.signed_radius.abs());
            least = least.min(free_share(step, (offset, rise), core, tolerance));
        };
        dispatch!(all.set, simd => all.grid.visit_box(simd, low, high, u32::MAX, |_, cluster, used| {
            for other in set_bits(used).map(|lane| cluster.grid_index[lane] as usize) {
                let body = &all.bodies[other];
                // Test the distance, because which other agents share the clusters depends on scratch.
                if body.rank != LINK_RANK && body.position.distance(own.position) < reach + body.signed_radius.abs() && all.filter.can_collide(grid_index, other) {
                    limit(other, body);
                }
            }
        }));
        least
    }
}

/// Takes an agent off its link if it is at the far end, or is held up on the ground close by. Returns whether it did.
pub(super) fn land(
    columns: &mut Columns<'_>,
    row: usize,
    crossing: Crossing,
    terrain: &Terrain,
) -> bool {
    let (place, radius) = (columns.view().place(row), columns.bodies[row].radius);
    let offset = crossing.to - place;
    let is_close = crossing.waited > 0.0
        && offset.truncate().length() < 2.0 * radius + LANDING_GROWTH * crossing.waited;
    let is_on_ground = || {
        terrain.snap_to_ground(place).is_some_and(|ground| (ground.z - place.z).abs() < 0.1)
            && terrain.has_room(place, radius)
            && terrain.is_clear(place, crossing.to, 0.0)
    };
    let has_landed = !crossing.is_hosted && (offset.length() < 0.02 || is_close && is_on_ground());
    columns.set_crossing(row, (!has_landed).then_some(crossing));
    has_landed
}
