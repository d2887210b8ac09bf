//! Avoidance for one agent at a time, by brute force: the reference that tests hold the SIMD
//! kernel to, bit for bit. The tick does not use it, but debug drawings do.

use glam::Vec2;

use super::half_planes::{
    CONTACT_STEPS, HARD_CORE, NO_LIMIT, RECOVERY, SLACK, TINY, parting_offset, wall_limit,
};
use super::linear_program::{MAX_ROUNDS, NEAR_ENOUGH, PARALLEL, TOLERANCE};
use super::{Avoidance, Intent};
use crate::math::{max, min};
use crate::spatial::{Body, MAX_NEIGHBOURS, Walls};

/// The velocities `v` with `normal · v >= offset`.
#[derive(Clone, Copy, Debug)]
pub struct HalfPlane {
    /// Of unit length.
    pub normal: Vec2,
    /// Metres per second.
    pub offset: f32,
}

impl HalfPlane {
    /// How far `velocity` lies on the forbidden side.
    pub fn violation(&self, velocity: Vec2) -> f32 {
        self.offset - self.normal.dot(velocity)
    }

    /// A velocity on its edge.
    pub fn point(&self, along: f32) -> Vec2 {
        self.normal * self.offset + self.normal.perp() * along
    }
}

/// The `k` other bodies whose edges are nearest to the centre of `own` and closer than `limit`.
pub fn neighbours(bodies: &[Body], own: &Body, k: usize, limit: f32) -> Vec<Body> {
    let edge = |other: &Body| (other.position - own.position).length() - other.signed_radius.abs();
    let mut near: Vec<Body> =
        bodies.iter().filter(|other| other.id != own.id && edge(other) < limit).copied().collect();
    let squared = |other: &Body| other.position.distance_squared(own.position);
    near.sort_by(|a, b| {
        edge(a).total_cmp(&edge(b)).then(squared(a).total_cmp(&squared(b))).then(a.id.cmp(&b.id))
    });
    near.truncate(k);
    near
}

/// The metres within which the gap rule applies, and within which neighbours count.
fn reaches(settings: &Avoidance, own: &Body, max_speed: f32) -> (f32, f32) {
    let stride = max_speed * (CONTACT_STEPS * settings.dt);
    (stride, own.signed_radius.abs() + stride.max(settings.range))
}

/// What the walls, and what its neighbours, leave of the velocities of `own`.
pub fn bounds(
    settings: &Avoidance,
    bodies: &[Body],
    walls: Option<&Walls>,
    own: &Body,
    max_speed: f32,
) -> [Vec<HalfPlane>; 2] {
    let (radius, mut hard) = (own.signed_radius.abs(), Vec::new());
    if let Some(walls) = walls {
        walls.visit_near(own.position, radius + max_speed * settings.wall_horizon, |away| {
            let (normal, offset) = wall_limit(away, radius, max_speed, 1.0 / settings.wall_horizon);
            hard.push(HalfPlane { normal, offset });
        });
    }
    let near = neighbours(bodies, own, settings.neighbours, reaches(settings, own, max_speed).1);
    let is_seen = |other: &&Body| !walls.is_some_and(|walls| is_hidden(walls, own, other));
    [hard, near.iter().filter(is_seen).map(|other| orca(settings, own, other)).collect()]
}

/// The velocity that `own` takes among `bodies`.
pub fn velocity(
    settings: &Avoidance,
    bodies: &[Body],
    walls: Option<&Walls>,
    own: &Body,
    intent: &Intent,
) -> Vec2 {
    let Intent { preferred, max_speed, .. } = *intent;
    if max_speed == 0.0 || own.signed_radius < 0.0 {
        return Vec2::ZERO;
    }
    let [mut hard, soft] = bounds(settings, bodies, walls, own, max_speed);
    let (stride, limit) = reaches(settings, own, max_speed);
    let mut near = neighbours(bodies, own, settings.neighbours, limit);
    if let Some((offset, radii, _)) = near.get(settings.neighbours - 1).map(|last| pair(own, last))
    {
        let within = radii + max_speed * settings.dt;
        if offset.length_squared() < within * within {
            near = neighbours(bodies, own, MAX_NEIGHBOURS, limit);
        }
    }
    let allowed = nearest_allowed(&[&hard[..], &soft].concat(), preferred, max_speed);
    let mut chosen =
        allowed.unwrap_or_else(|start| least_violating(&hard, &soft, start, max_speed));
    if let Some(pressure) = intent.pressure(allowed.is_err()) {
        chosen += (preferred - chosen) * pressure;
    }

    for other in &near {
        let touching = pair(own, other).1 * HARD_CORE + stride;
        if (other.position - own.position).length_squared() < touching * touching {
            hard.push(contact(settings, own, other, max_speed));
        }
    }
    nearest_allowed(&hard, chosen, max_speed).unwrap_or(Vec2::ZERO)
}

/// Whether `own` and `other` are on opposite sides of a wall that the line between them meets.
fn is_hidden(walls: &Walls, own: &Body, other: &Body) -> bool {
    let [from, to] = [own.position, other.position].map(|end| end.as_dvec2());
    walls.segments().map(|ends| ends.map(|end| end.as_dvec2())).any(|[a, b]| {
        (b - a).perp_dot(from - a) * (b - a).perp_dot(to - a) < 0.0
            && (to - from).perp_dot(a - from) * (to - from).perp_dot(b - from) <= 0.0
    })
}

/// The gap rule between `own` and `other`.
fn contact(settings: &Avoidance, own: &Body, other: &Body, max_speed: f32) -> HalfPlane {
    let ((offset, radii, share), per_step) = (pair(own, other), 1.0 / settings.dt);
    let normal = offset * (-1.0 / offset.length());
    let closing = own.velocity - other.velocity;
    let (ours, theirs) = (normal.dot(own.velocity), normal.dot(own.velocity - closing));
    let together = max(min(ours, theirs), 0.0) + min(max(ours, theirs), 0.0);
    let gap = (offset.length() - radii * HARD_CORE) * per_step;
    let allowed = min(max(together - gap * share, -gap), 0.0);
    let sunk = -gap - radii * (SLACK * per_step);
    HalfPlane { normal, offset: allowed + min(max(sunk, 0.0), max_speed * RECOVERY) }
}

/// The offset to `other`, the sum of the radii, and the share of the avoiding that falls to `own`.
fn pair(own: &Body, other: &Body) -> (Vec2, f32, f32) {
    let mut offset = other.position - own.position;
    if offset.length_squared() < TINY {
        offset = parting_offset(own.id, other.id);
    }
    let share = if other.signed_radius < 0.0 { 1.0 } else { 0.5 };
    (offset, own.signed_radius.abs() + other.signed_radius.abs(), share)
}

/// The ORCA constraint that `other` puts on `own`.
pub fn orca(settings: &Avoidance, own: &Body, other: &Body) -> HalfPlane {
    let (offset, radii, share) = pair(own, other);
    let closing = own.velocity - other.velocity;
    let (distance2, radii2) = (offset.length_squared(), radii * radii);
    let overlapping = distance2 <= radii2;
    let rate = 1.0 / if overlapping { settings.dt } else { settings.horizon };
    let from_tip = closing - offset * rate;
    let ahead = from_tip.dot(offset);
    let at_tip = ahead < 0.0 && ahead * ahead > radii2 * from_tip.length_squared();
    let (normal, change) = if overlapping || at_tip {
        let length = (from_tip.length_squared() + TINY).sqrt();
        (from_tip * (1.0 / length), radii * rate - length)
    } else {
        let leg = (distance2 - radii2).sqrt();
        let leg = if offset.perp_dot(from_tip) > 0.0 { leg } else { -leg };
        let normal =
            Vec2::new(-(offset.x * radii + offset.y * leg), offset.x * leg - offset.y * radii);
        let normal = normal * (1.0 / distance2);
        (normal, -closing.dot(normal))
    };
    HalfPlane { normal, offset: normal.dot(own.velocity) + share * change }
}

/// The velocity nearest `target` that obeys `planes`; if there is none, the last one tried.
pub fn nearest_allowed(planes: &[HalfPlane], target: Vec2, max_speed: f32) -> Result<Vec2, Vec2> {
    let (mut velocity, mut taken) = (target, Vec::new());
    for _ in 0..MAX_ROUNDS {
        let Some(plane) = most_violated(planes, velocity, max_speed * TOLERANCE) else {
            return Ok(velocity);
        };
        let (low, high) = span(&plane, &taken, max_speed).ok_or(velocity)?;
        velocity = plane.point(min(max(plane.normal.perp_dot(target), low), high));
        taken.push(plane);
    }
    Err(velocity)
}

/// The velocity that obeys `hard` and whose worst violation of `soft` is least.
pub fn least_violating(
    hard: &[HalfPlane],
    soft: &[HalfPlane],
    start: Vec2,
    max_speed: f32,
) -> Vec2 {
    let (mut velocity, mut depth, mut taken) = (start, NO_LIMIT / 2.0, Vec::<HalfPlane>::new());
    let tolerance = max_speed * TOLERANCE;
    for _ in 0..MAX_ROUNDS {
        let Some(plane) = most_violated(soft, velocity, depth + max_speed * NEAR_ENOUGH) else {
            break;
        };
        let mut limits = hard.to_vec();
        for earlier in &taken {
            let normal = earlier.normal - plane.normal;
            if normal.length_squared() > TINY {
                let scale = 1.0 / (normal.length_squared() + TINY * TINY).sqrt();
                let offset = (earlier.offset - plane.offset) * scale;
                limits.push(HalfPlane { normal: normal * scale, offset });
            }
        }
        let mut best = plane.normal * max_speed;
        for (index, limit) in limits.iter().enumerate() {
            if limit.violation(best) > tolerance {
                let Some((low, high)) = span(limit, &limits[..index], max_speed) else {
                    return velocity;
                };
                best =
                    limit.point(if limit.normal.perp_dot(plane.normal) > 0.0 { high } else { low });
            }
        }
        (velocity, depth) = (best, plane.violation(best));
        taken.push(plane);
    }
    velocity
}

fn most_violated(planes: &[HalfPlane], velocity: Vec2, mut above: f32) -> Option<HalfPlane> {
    let mut worst = None;
    for plane in planes {
        if plane.violation(velocity) > above {
            (worst, above) = (Some(*plane), plane.violation(velocity));
        }
    }
    worst
}

/// The stretch of the plane's edge that `others` and the top speed allow.
fn span(plane: &HalfPlane, others: &[HalfPlane], max_speed: f32) -> Option<(f32, f32)> {
    let half_chord2 = max_speed * max_speed - plane.offset * plane.offset;
    if half_chord2 < 0.0 {
        return None;
    }
    let (mut low, mut high) = (-half_chord2.sqrt(), half_chord2.sqrt());
    for other in others {
        let slope = plane.normal.perp_dot(other.normal);
        let slope = if slope.abs() < PARALLEL { PARALLEL } else { slope };
        let crossing = other.violation(plane.normal * plane.offset) / slope;
        if slope > 0.0 && crossing > low {
            low = crossing;
        } else if slope < 0.0 && crossing < high {
            high = crossing;
        }
    }
    (low <= high).then_some((low, high))
}
