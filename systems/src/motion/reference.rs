//! Plain ORCA's constraints for one agent at a time, by brute force. The tick does not use them, but tests and
//! debug drawings do.

use glam::Vec2;

use super::AvoidanceSettings;
use super::half_planes::{PARTING_SECONDS, TINY, separation_offset, wall_constraint};
use crate::spatial::Walls;

/// One agent.
#[derive(Clone, Copy, Debug)]
pub struct Disc {
    /// Metres.
    pub position: Vec2,
    /// Metres per second.
    pub velocity: Vec2,
    /// Metres.
    pub radius: f32,
    /// Whether it does half of the avoiding.
    pub gives_way: bool,
    /// Unique among all agents.
    pub id: u32,
}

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
pub fn neighbours(bodies: &[Disc], own: &Disc, k: usize, limit: f32) -> Vec<Disc> {
    let edge = |other: &Disc| (other.position - own.position).length() - other.radius;
    let mut near: Vec<Disc> =
        bodies.iter().filter(|other| other.id != own.id && edge(other) < limit).copied().collect();
    let squared = |other: &Disc| other.position.distance_squared(own.position);
    near.sort_by(|a, b| {
        edge(a).total_cmp(&edge(b)).then(squared(a).total_cmp(&squared(b))).then(a.id.cmp(&b.id))
    });
    near.truncate(k);
    near
}

/// The constraints on the velocity of `own`: the hard ones from walls, and the soft ones from neighbours.
pub fn constraints(
    settings: &AvoidanceSettings,
    bodies: &[Disc],
    walls: Option<&Walls>,
    own: &Disc,
    max_speed: f32,
) -> [Vec<HalfPlane>; 2] {
    let (radius, mut hard) = (own.radius, Vec::new());
    if let Some(walls) = walls {
        walls.visit_near(own.position, radius + max_speed * settings.wall_horizon, |away| {
            let (normal, offset) =
                wall_constraint(away, radius, max_speed, 1.0 / settings.wall_horizon);
            hard.push(HalfPlane { normal, offset });
        });
    }
    let near = neighbours(bodies, own, settings.neighbours, radius + settings.range);
    let is_visible =
        |other: &&Disc| walls.is_none_or(|walls| walls.is_clear(own.position, other.position, 0.0));
    [hard, near.iter().filter(is_visible).map(|other| orca(settings, own, other)).collect()]
}

/// The offset to `other`, the combined radius, and the share of the avoiding that falls to `own`.
fn pair(own: &Disc, other: &Disc) -> (Vec2, f32, f32) {
    let mut offset = other.position - own.position;
    if offset.length_squared() < TINY {
        offset = separation_offset(own.id, other.id);
    }
    let share = if other.gives_way { 0.5 } else { 1.0 };
    (offset, own.radius + other.radius, share)
}

/// The ORCA constraint that `other` puts on `own`.
pub fn orca(settings: &AvoidanceSettings, own: &Disc, other: &Disc) -> HalfPlane {
    let (offset, combined_radius, share) = pair(own, other);
    let relative_velocity = own.velocity - other.velocity;
    let (distance2, combined_radius2) =
        (offset.length_squared(), combined_radius * combined_radius);
    let overlapping = distance2 <= combined_radius2;
    let inverse_time =
        1.0 / if overlapping { settings.dt.max(PARTING_SECONDS) } else { settings.horizon };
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
