//! Agents that an impulse has knocked back. They slide and brake, stop at walls, and pass their momentum on to
//! those whom they hit. They move one by one after all others have, so no two ever pass through each other.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::integrate::slide_along_walls;
use super::{AgentId, Columns, CrowdConfig, MAX_COORDINATE, MotionModel};
use crate::math::{Vec2, Vec3, sweep_through_disc};
use crate::nav::Terrain;

/// A knock-back ends below this many m/s.
const LEAST_SPEED: f32 = 0.05;
/// One that is held up by another goes on after that has moved, up to this many times in a step.
const PASSES: usize = 8;
/// A slide along walls is split into substeps of half a radius, but into no more than this many.
const MAX_SUBSTEPS: f32 = 1024.0;
/// A body is in the way only if more than this share of a step leads toward it.
const GLANCING: f32 = 1e-3;

/// How an agent slides.
#[derive(Clone, Copy, Debug)]
pub struct Knockback {
    /// Metres per second.
    pub velocity: Vec2,
    /// The m/s that it loses in a second.
    pub braking: f32,
}

impl Knockback {
    /// The same after braking for so many seconds.
    fn after(self, seconds: f32) -> Self {
        Self { velocity: self.velocity.move_towards(Vec2::ZERO, self.braking * seconds), ..self }
    }
}

impl std::hash::Hash for Knockback {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        [self.velocity.x, self.velocity.y, self.braking].map(f32::to_bits).hash(hasher);
    }
}

/// The index of a crowd, and a row of it.
pub type CrowdRow = (usize, usize);

/// The bodies near a slider.
pub type NearbyRows = SmallVec<[CrowdRow; 32]>;

/// An agent that slides in this step.
#[derive(Clone, Copy)]
struct Slider {
    at: CrowdRow,
    knockback: Knockback,
    /// What is left of the step for it.
    seconds: f32,
    /// The metres that it has slid in this step.
    metres: f32,
}

/// One step of all knock-backs.
pub struct Sliding<'a, 'c> {
    crowds: &'a mut [(&'c CrowdConfig, Columns<'c>)],
    terrain: Option<&'a Terrain>,
    dt: f32,
    sliders: Vec<Slider>,
    by_row: FxHashMap<CrowdRow, usize>,
    /// The most metres that any has slid in this step.
    furthest: f32,
    /// Who has hit whom, or a wall, and the m/s at which they closed.
    pub bumps: Vec<(AgentId, Option<AgentId>, f32)>,
}

impl<'a, 'c> Sliding<'a, 'c> {
    /// A step of `dt` seconds in which nobody slides yet.
    pub fn new(
        crowds: &'a mut [(&'c CrowdConfig, Columns<'c>)],
        terrain: Option<&'a Terrain>,
        dt: f32,
    ) -> Self {
        let (sliders, by_row, bumps) = Default::default();
        Self { crowds, terrain, dt, sliders, by_row, furthest: 0.0, bumps }
    }

    /// Adds an agent's knock-back, unless it cannot be moved.
    pub fn add(&mut self, at: CrowdRow, knockback: Knockback) {
        if self.is_movable(at) {
            // Half of the braking comes before the move, so that the distance does not depend on the length of a step.
            self.slider(at, knockback.after(0.5 * self.dt), self.dt);
        }
    }

    /// Moves all. `near` lists at least those whose bodies were within a distance of a point before any slid.
    pub fn run(&mut self, near: impl Fn(Vec2, f32) -> NearbyRows) {
        for _ in 0..PASSES {
            // Those who are hit join the list, and so slide in the same pass.
            let mut next = 0;
            while let Some(&Slider { at: (crowd, row), knockback, seconds, .. }) =
                self.sliders.get(next)
            {
                if seconds > 0.0 {
                    let columns = &self.crowds[crowd].1;
                    let reach = columns.bodies[row].radius + knockback.velocity.length() * seconds;
                    let mut others = near(columns.positions[row], reach + self.furthest);
                    others.retain(|other| self.can_touch((crowd, row), *other));
                    self.slide(next, &others);
                }
                next += 1;
            }
        }
    }

    /// The knock-backs that go on after this step's braking.
    pub fn braked(&self) -> impl Iterator<Item = (AgentId, Knockback)> {
        self.sliders.iter().filter_map(|&Slider { at, knockback, .. }| {
            let braked = knockback.after(0.5 * self.dt);
            (braked.velocity.length() > LEAST_SPEED).then(|| (self.id(at), braked))
        })
    }

    fn id(&self, (crowd, row): CrowdRow) -> AgentId {
        self.crowds[crowd].1.ids[row]
    }

    fn body(&self, (crowd, row): CrowdRow) -> (Vec3, f32) {
        let columns = &self.crowds[crowd].1;
        let height = columns.verticals.get(row).map_or(0.0, |vertical| vertical.height);
        (columns.positions[row].extend(height), columns.bodies[row].radius)
    }

    fn is_movable(&self, (crowd, row): CrowdRow) -> bool {
        let (config, view) = (self.crowds[crowd].0, self.crowds[crowd].1.view());
        !view.attributes_of(row, config).hold
            && view.crossing(row).is_none()
            && view.routes.get(row).is_none_or(|route| !route.is_stranded)
    }

    fn can_touch(&self, a: CrowdRow, b: CrowdRow) -> bool {
        let [own, other] = [a, b]
            .map(|(crowd, row)| self.crowds[crowd].1.view().layers(row, self.crowds[crowd].0));
        a != b && own.collides_with(other)
    }

    /// The index of the slider at a row. A new one has this `knockback` and so many `seconds`.
    fn slider(&mut self, at: CrowdRow, knockback: Knockback, seconds: f32) -> usize {
        *self.by_row.entry(at).or_insert_with(|| {
            self.sliders.push(Slider { at, knockback, seconds, metres: 0.0 });
            self.sliders.len() - 1
        })
    }

    /// Moves one slider until its time is up, or it meets a wall or one of the `others`.
    fn slide(&mut self, index: usize, others: &[CrowdRow]) {
        let Slider { at, knockback: Knockback { velocity, .. }, seconds, .. } = self.sliders[index];
        let (start, radius) = self.body(at);
        let substeps = self.terrain.map_or(1.0, |_| {
            (2.0 * velocity.length() * seconds / radius).ceil().clamp(1.0, MAX_SUBSTEPS)
        });
        let (mut place, mut done, interval) = (start, 0.0, seconds / substeps);
        let (mut hit, mut deflected) = (None, None);
        while done < substeps && hit.is_none() && deflected.is_none() {
            let wanted = (place + (velocity * interval).extend(0.0))
                .map(|part| part.clamp(-MAX_COORDINATE, MAX_COORDINATE));
            let to =
                self.terrain.map_or(wanted, |own| slide_along_walls(own, place, wanted, radius));
            hit = self.first_hit((place, radius), (to - place).truncate(), others);
            if hit.is_none() && (to - wanted).truncate().length() > 0.01 * radius {
                deflected =
                    Some(((to - place).truncate() / interval).clamp_length_max(velocity.length()));
            }
            let share = hit.map_or(1.0, |(share, _)| share);
            (place, done) = (if share < 1.0 { place.lerp(to, share) } else { to }, done + share);
        }
        let ((crowd, row), slider, moved) = (at, &mut self.sliders[index], place - start);
        (slider.seconds, slider.metres) =
            ((substeps - done) * interval, slider.metres + moved.length());
        self.furthest = self.furthest.max(slider.metres);
        let columns = &mut self.crowds[crowd].1;
        columns.shift(row, place);
        columns.velocities[row] += moved.truncate() / self.dt;
        if let Some(vertical) = columns.verticals.get_mut(row) {
            vertical.climb += moved.z / self.dt;
        }
        if let Some(along) = deflected {
            slider.knockback.velocity = along;
            self.bumps.push((self.id(at), None, velocity.distance(along)));
        }
        if let Some((_, other)) = hit {
            self.collide(index, other);
        }
    }

    /// The share of a `step` after which a body first touches one of the `others`, and that one.
    fn first_hit(
        &self,
        (place, radius): (Vec3, f32),
        step: Vec2,
        others: &[CrowdRow],
    ) -> Option<(f32, CrowdRow)> {
        let tolerance = self.terrain.and_then(Terrain::floor_tolerance);
        let hit = |&other: &CrowdRow| {
            let (centre, size) = self.body(other);
            let (offset, reach) = ((centre - place).truncate(), radius + size);
            let is_in_way = (centre.z - place.z).abs() < tolerance.unwrap_or(reach)
                && offset.dot(step) > GLANCING * offset.length() * step.length();
            let [enter, _] = sweep_through_disc(offset, step, reach).filter(|_| is_in_way)?;
            (enter < 1.0).then_some((if enter > 0.0 { enter } else { 0.0 }, other))
        };
        others
            .iter()
            .filter_map(hit)
            .min_by_key(|&(share, other)| (share.to_bits(), self.id(other)))
    }

    /// Has a slider and the body that it touches go on at one speed along the line between them. Masses go by area.
    fn collide(&mut self, index: usize, other: CrowdRow) {
        let Slider { at, knockback, seconds, .. } = self.sliders[index];
        let ((place, radius), (centre, size)) = (self.body(at), self.body(other));
        let normal = (centre - place).truncate().normalize_or_zero();
        let [own, others] = [at, other].map(|(crowd, row)| {
            self.crowds[crowd].1.view().attributes_of(row, self.crowds[crowd].0).priority
        });
        let gives_way = self.by_row.contains_key(&other)
            || others <= own
                && self.is_movable(other)
                && self.crowds[other.0].0.motion.model != MotionModel::Kinematic;
        let at_rest = Knockback { velocity: Vec2::ZERO, ..knockback };
        let pushed = gives_way.then(|| self.slider(other, at_rest, seconds));
        let ahead = pushed.map_or(Vec2::ZERO, |pushed| self.sliders[pushed].knockback.velocity);
        let closing = (knockback.velocity - ahead).dot(normal).max(0.0);
        let passed = pushed.map_or(0.0, |_| radius * radius / (radius * radius + size * size));
        self.sliders[index].knockback.velocity -= normal * (closing * (1.0 - passed));
        if let Some(pushed) = pushed {
            let pushed = &mut self.sliders[pushed];
            pushed.knockback.velocity += normal * (closing * passed);
            // One that had come to rest in this step is moved on.
            if ahead == Vec2::ZERO {
                pushed.seconds = pushed.seconds.max(seconds);
            }
        }
        self.bumps.push((self.id(at), Some(self.id(other)), closing));
    }
}
