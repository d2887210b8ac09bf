//! Scalar, brute-force avoidance for one agent at a time: the reference that the SIMD kernel must equal bit
//! for bit. The tick does not use it, but tests and debug drawings do.

use glam::Vec2;

use super::half_planes::{
    CONTACT_STEPS, HARD_CORE, NO_LIMIT, RECOVERY, SLACK, TINY, separation_offset, wall_constraint,
};
use super::linear_program::{INFEASIBLE_TOLERANCE, MAX_ROUNDS, PARALLEL, TOLERANCE};
use super::{AvoidanceInput, AvoidanceSettings};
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

    /// The velocity on the plane's edge that is `along` from the edge's point nearest the origin.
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

/// The gap below which the gap rule applies, and the distance within which neighbours count, in metres.
fn ranges(settings: &AvoidanceSettings, own: &Body, max_speed: f32) -> (f32, f32) {
    let stride = max_speed * (CONTACT_STEPS * settings.dt);
    (stride, own.signed_radius.abs() + stride.max(settings.range))
}

/// The constraints on the velocity of `own`: the hard ones from walls, and the soft ones from neighbours.
pub fn constraints(
    settings: &AvoidanceSettings,
    bodies: &[Body],
    walls: Option<&Walls>,
    own: &Body,
    max_speed: f32,
) -> [Vec<HalfPlane>; 2] {
    let (radius, mut hard) = (own.signed_radius.abs(), Vec::new());
    if let Some(walls) = walls {
        walls.visit_near(own.position, radius + max_speed * settings.wall_horizon, |away| {
            let (normal, offset) =
                wall_constraint(away, radius, max_speed, 1.0 / settings.wall_horizon);
            hard.push(HalfPlane { normal, offset });
        });
    }
    let near = neighbours(bodies, own, settings.neighbours, ranges(settings, own, max_speed).1);
    let is_visible = |other: &&Body| !walls.is_some_and(|walls| is_hidden(walls, own, other));
    [hard, near.iter().filter(is_visible).map(|other| orca(settings, own, other)).collect()]
}

/// The velocity that `own` takes among `bodies`.
pub fn velocity(
    settings: &AvoidanceSettings,
    bodies: &[Body],
    walls: Option<&Walls>,
    own: &Body,
    input: &AvoidanceInput,
) -> Vec2 {
    let AvoidanceInput { preferred, max_speed, .. } = *input;
    if max_speed == 0.0 || own.signed_radius < 0.0 {
        return Vec2::ZERO;
    }
    let [mut hard, soft] = constraints(settings, bodies, walls, own, max_speed);
    let (stride, limit) = ranges(settings, own, max_speed);
    let mut near = neighbours(bodies, own, settings.neighbours, limit);
    if let Some((offset, combined_radius, _)) =
        near.get(settings.neighbours - 1).map(|last| pair(own, last))
    {
        let within = combined_radius + max_speed * settings.dt;
        if offset.length_squared() < within * within {
            near = neighbours(bodies, own, MAX_NEIGHBOURS, limit);
        }
    }
    let allowed = nearest_allowed(&[&hard[..], &soft].concat(), preferred, max_speed);
    let mut chosen =
        allowed.unwrap_or_else(|start| least_violating(&hard, &soft, start, max_speed));
    if let Some(pressure) = input.pressure(allowed.is_err()) {
        chosen += (preferred - chosen) * pressure;
    }

    for other in &near {
        let touching = pair(own, other).1 * HARD_CORE + stride;
        if (other.position - own.position).length_squared() < touching * touching {
            hard.push(gap_constraint(settings, own, other, max_speed));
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
fn gap_constraint(
    settings: &AvoidanceSettings,
    own: &Body,
    other: &Body,
    max_speed: f32,
) -> HalfPlane {
    let ((offset, combined_radius, share), inverse_dt) = (pair(own, other), 1.0 / settings.dt);
    let normal = offset * (-1.0 / offset.length());
    let relative_velocity = own.velocity - other.velocity;
    let (ours, theirs) = (normal.dot(own.velocity), normal.dot(own.velocity - relative_velocity));
    let common_speed = max(min(ours, theirs), 0.0) + min(max(ours, theirs), 0.0);
    let gap = (offset.length() - combined_radius * HARD_CORE) * inverse_dt;
    let allowed = min(max(common_speed - gap * share, -gap), 0.0);
    let penetration = -gap - combined_radius * (SLACK * inverse_dt);
    HalfPlane { normal, offset: allowed + min(max(penetration, 0.0), max_speed * RECOVERY) }
}

/// The offset to `other`, the combined radius, and the share of the avoiding that falls to `own`.
fn pair(own: &Body, other: &Body) -> (Vec2, f32, f32) {
    let mut offset = other.position - own.position;
    if offset.length_squared() < TINY {
        offset = separation_offset(own.id, other.id);
    }
    let share = if other.signed_radius < 0.0 { 1.0 } else { 0.5 };
    (offset, own.signed_radius.abs() + other.signed_radius.abs(), share)
}

/// The ORCA constraint that `other` puts on `own`.
pub fn orca(settings: &AvoidanceSettings, own: &Body, other: &Body) -> HalfPlane {
    let (offset, combined_radius, share) = pair(own, other);
    let relative_velocity = own.velocity - other.velocity;
    let (distance2, combined_radius2) =
        (offset.length_squared(), combined_radius * combined_radius);
    let overlapping = distance2 <= combined_radius2;
    let inverse_time = 1.0 / if overlapping { settings.dt } else { settings.horizon };
    let from_cutoff = relative_velocity - offset * inverse_time;
    let ahead = from_cutoff.dot(offset);
    let on_cutoff = ahead < 0.0 && ahead * ahead > combined_radius2 * from_cutoff.length_squared();
    let (normal, change) = if overlapping || on_cutoff {
        let length = (from_cutoff.length_squared() + TINY).sqrt();
        (from_cutoff * (1.0 / length), combined_radius * inverse_time - length)
    } else {
        let leg = (distance2 - combined_radius2).sqrt();
        let leg = if offset.perp_dot(from_cutoff) > 0.0 { leg } else { -leg };
        let normal = Vec2::new(
            -(offset.x * combined_radius + offset.y * leg),
            offset.x * leg - offset.y * combined_radius,
        );
        let normal = normal * (1.0 / distance2);
        (normal, -relative_velocity.dot(normal))
    };
    HalfPlane { normal, offset: normal.dot(own.velocity) + share * change }
}

/// The velocity nearest `target` that obeys `planes`; if there is none, the last one tried.
pub fn nearest_allowed(planes: &[HalfPlane], target: Vec2, max_speed: f32) -> Result<Vec2, Vec2> {
    let (mut velocity, mut working_set) = (target, Vec::new());
    for _ in 0..MAX_ROUNDS {
        let Some(plane) = most_violated(planes, velocity, max_speed * TOLERANCE) else {
            return Ok(velocity);
        };
        let (low, high) = interval(&plane, &working_set, max_speed).ok_or(velocity)?;
        velocity = plane.point(min(max(plane.normal.perp_dot(target), low), high));
        working_set.push(plane);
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
    let (mut velocity, mut depth, mut working_set) =
        (start, NO_LIMIT / 2.0, Vec::<HalfPlane>::new());
    let tolerance = max_speed * TOLERANCE;
    for _ in 0..MAX_ROUNDS {
        let Some(plane) = most_violated(soft, velocity, depth + max_speed * INFEASIBLE_TOLERANCE)
        else {
            break;
        };
        let mut limits = hard.to_vec();
        for earlier in &working_set {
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
                let Some((low, high)) = interval(limit, &limits[..index], max_speed) else {
                    return velocity;
                };
                best =
                    limit.point(if limit.normal.perp_dot(plane.normal) > 0.0 { high } else { low });
            }
        }
        (velocity, depth) = (best, plane.violation(best));
        working_set.push(plane);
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

/// The interval of the plane's edge that `others` and the top speed allow.
fn interval(plane: &HalfPlane, others: &[HalfPlane], max_speed: f32) -> Option<(f32, f32)> {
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
