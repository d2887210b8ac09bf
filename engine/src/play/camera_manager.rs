//! Running cameras, and blending from one to the next.

use std::f32::consts::{PI, TAU};

use throng_systems::math::{Vec2, Vec3, direction};
use throng_systems::nav::Terrain;

use super::camera::Rig;
use super::{Camera, at_least_zero, spring_arm};
use crate::core::limits::LAG;
use crate::{Map, Place, Result};

/// Degrees up or down that a player can look.
const MAX_PITCH: f32 = 85.0;
/// The time constant, in seconds, with which a freed arm extends and the field of view changes.
const EASING_SECONDS: f32 = 0.3;
/// The degrees by which the hardest shake turns the view, and the seconds that it lasts.
const SHAKE_ANGLE: f32 = 4.0;
const SHAKE_SECONDS: f32 = 0.8;

/// Where to draw from in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// The position of the eye.
    pub position: [f32; 3],
    /// The direction of the view, of unit length.
    pub forward: [f32; 3],
    /// The view's up direction, of unit length and perpendicular to `forward`.
    pub up: [f32; 3],
    /// The vertical field of view, in degrees.
    pub field_of_view: f32,
}

/// One camera's view. Yaw and pitch are in radians, and the field of view is in degrees.
#[derive(Clone, Copy, Debug)]
struct Pose {
    position: Vec3,
    yaw: f32,
    pitch: f32,
    field_of_view: f32,
}

/// A camera that is in use.
#[derive(Clone, Debug)]
struct Shot {
    camera: Camera,
    /// The seconds over which the camera blends in.
    blend: f32,
    /// The seconds since the blend began.
    age: f32,
    /// The smoothed position of the subject, or on a track the smoothed distance along the rail as
    /// x; `None` before the first frame.
    smoothed: Option<Vec3>,
    /// The share of the arm that is extended.
    arm: f32,
    /// The share of the widening that is on.
    widened: f32,
}

/// A player's view: a camera, or a blend of those that it has lately been switched between.
///
/// ```
/// use throng::{Camera, CameraManager};
///
/// let mut cameras = CameraManager::new(Camera::first_person())?;
/// cameras.blend_to(Camera::overhead().distance(10.0).height(0.0), 1.0)?;
/// let view = cameras.update(1.0, [3.0, 4.0, 0.0], [0.0; 3], None)?;
/// assert_eq!(view.position, [3.0, 4.0, 10.0]);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CameraManager {
    /// The cameras in use. Each is blended over all before it.
    shots: Vec<Shot>,
    /// The player's yaw and pitch, in degrees.
    look: [f32; 2],
    /// Radians from the player's yaw to the last view's yaw. They differ on a track.
    yaw_offset: f32,
    /// The strength of the shaking, from 0 to 1.
    shake: f32,
    /// Seconds of shaking.
    phase: f32,
}

impl CameraManager {
    /// A manager that starts with `camera`, looking along x.
    pub fn new(camera: Camera) -> Result<Self> {
        let mut manager =
            Self { shots: Vec::new(), look: [0.0; 2], yaw_offset: 0.0, shake: 0.0, phase: 0.0 };
        manager.blend_to(camera, 0.0).map(|()| manager)
    }

    /// Changes to another camera over 0 to 60 `seconds`, smoothly even in the midst of another change.
    pub fn blend_to(&mut self, camera: Camera, seconds: f32) -> Result<()> {
        camera.check()?;
        let blend = LAG.check("the time to blend", seconds)?;
        self.shots.push(Shot { camera, blend, age: 0.0, smoothed: None, arm: 1.0, widened: 0.0 });
        Ok(())
    }

    /// Turns the player's look by so many degrees to the left and upward. It stays within 85° of level.
    pub fn turn(&mut self, left: f32, up: f32) {
        if left.is_finite() && up.is_finite() {
            self.look = [
                (self.look[0] + left).rem_euclid(360.0),
                (self.look[1] + up).clamp(-MAX_PITCH, MAX_PITCH),
            ];
        }
    }

    /// The player's look: degrees counter-clockwise from x, and above level.
    pub fn look(&self) -> [f32; 2] {
        self.look
    }

    /// The [heading](crate::Controls::heading) for a `stick` whose x is to the right in the view, and y away from the eye.
    pub fn heading(&self, stick: impl Into<[f32; 2]>) -> [f32; 2] {
        let ([right, ahead], forward) =
            (stick.into(), direction(self.look[0].to_radians() + self.yaw_offset));
        (forward * ahead - forward.perp() * right).into()
    }

    /// Adds to the shaking, of which 1 is the most and fades in 0.8 s. It only turns the view, and so
    /// moves it into no wall.
    pub fn shake(&mut self, strength: f32) {
        self.shake = (self.shake + at_least_zero(strength)).min(1.0);
    }

    /// The view after a frame of so many `seconds`, of a subject with its `feet` at a point.
    pub fn update(
        &mut self,
        seconds: f32,
        feet: impl Into<[f32; 3]>,
        velocity: impl Into<[f32; 3]>,
        map: Option<&Map>,
    ) -> Result<Viewpoint> {
        let (feet, seconds) = (Place::xyz(feet).checked("the subject")?, at_least_zero(seconds));
        let speed = at_least_zero(Vec3::from(velocity.into()).truncate().length());
        self.shots.iter_mut().for_each(|shot| shot.age += seconds);
        self.shots.drain(..self.shots.iter().rposition(|shot| shot.age >= shot.blend).unwrap_or(0));
        let (look, terrain) = (self.look.map(f32::to_radians), map.map(Map::terrain));
        let mut pose = self.shots[0].pose(seconds, feet, speed, look, terrain);
        for shot in &mut self.shots[1..] {
            let share = shot.age / shot.blend;
            pose = pose.toward(
                shot.pose(seconds, feet, speed, look, terrain),
                share * share * (3.0 - 2.0 * share),
            );
        }

        self.yaw_offset = pose.yaw - look[0];
        self.shake = (self.shake - seconds / SHAKE_SECONDS).max(0.0);
        self.phase = if self.shake > 0.0 { (self.phase + seconds) % 1000.0 } else { 0.0 };
        // Each axis has two sines, whose rates share no period.
        let [yaw, pitch, roll] =
            [[47.0, 83.0], [53.0, 97.0], [41.0, 71.0]].map(|rates: [f32; 2]| {
                let wave = rates.map(|rate| libm::sinf(rate * self.phase));
                SHAKE_ANGLE.to_radians() * self.shake * self.shake * wave[0].midpoint(wave[1])
            });
        let (forward, up) = axes(pose.yaw + yaw, pose.pitch + pitch);
        let roll = direction(roll);
        Ok(Viewpoint {
            position: pose.position.into(),
            forward: forward.into(),
            up: (up * roll.x + forward.cross(up) * roll.y).into(),
            field_of_view: pose.field_of_view,
        })
    }
}

/// The forward and up vectors of a view.
fn axes(yaw: f32, pitch: f32) -> (Vec3, Vec3) {
    let (level, Vec2 { x: cos, y: sin }) = (direction(yaw), direction(pitch));
    ((level * cos).extend(sin), (-level * sin).extend(cos))
}

/// The share of a gap that exponential smoothing closes in so many `seconds`. The motion is the
/// same at any frame rate.
fn smoothing_factor(seconds: f32, lag: f32) -> f32 {
    if lag > 0.0 { 1.0 - libm::expf(-seconds / lag) } else { 1.0 }
}

impl Pose {
    fn toward(self, other: Self, share: f32) -> Self {
        let turn = (other.yaw - self.yaw + PI).rem_euclid(TAU) - PI;
        Self {
            position: self.position.lerp(other.position, share),
            yaw: self.yaw + turn * share,
            pitch: self.pitch + (other.pitch - self.pitch) * share,
            field_of_view: self.field_of_view + (other.field_of_view - self.field_of_view) * share,
        }
    }
}

impl Shot {
    fn pose(
        &mut self,
        seconds: f32,
        feet: Vec3,
        speed: f32,
        [yaw, pitch]: [f32; 2],
        terrain: Option<&Terrain>,
    ) -> Pose {
        let Camera { rig, height, distance, lag, field_of_view, widening } = &self.camera;
        let head = feet + Vec3::Z * height;
        self.widened += ((speed / widening.1.max(1e-3)).min(1.0) - self.widened)
            * smoothing_factor(seconds, EASING_SECONDS);
        let pose = Pose {
            position: head,
            yaw,
            pitch,
            field_of_view: field_of_view + widening.0 * self.widened,
        };
        let mut smooth = |aim: Vec3| {
            *self.smoothed.insert(
                self.smoothed.map_or(aim, |last| last.lerp(aim, smoothing_factor(seconds, *lag))),
            )
        };
        match rig {
            Rig::FirstPerson => pose,
            Rig::Follow => {
                let end = smooth(head) - axes(yaw, pitch).0 * distance;
                // The arm shortens at once, and extends slowly.
                let free = spring_arm::free_share(terrain, feet, head, end);
                self.arm = free
                    .min(self.arm + (free - self.arm) * smoothing_factor(seconds, EASING_SECONDS));
                Pose { position: head.lerp(end, self.arm), ..pose }
            }
            Rig::Overhead => {
                Pose { position: smooth(head) + Vec3::Z * distance, pitch: -PI / 2.0, ..pose }
            }
            Rig::Track(points) => {
                let position =
                    point_along(points, smooth(Vec3::X * metres_to_nearest(points, head)).x);
                let view = head - position;
                let pitch = libm::atan2f(view.z, view.truncate().length());
                Pose { position, yaw: libm::atan2f(view.y, view.x), pitch, ..pose }
            }
        }
    }
}

/// The start of each piece of a rail, its direction and its length.
fn segments(points: &[[f32; 3]]) -> impl Iterator<Item = (Vec3, Vec3, f32)> {
    points.windows(2).map(|ends| {
        let (tangent, length) = (Vec3::from(ends[1]) - Vec3::from(ends[0])).normalize_and_length();
        (ends[0].into(), tangent, length)
    })
}

/// How far along a rail its nearest point to `subject` is.
fn metres_to_nearest(points: &[[f32; 3]], subject: Vec3) -> f32 {
    let (mut best, mut passed) = ((f32::MAX, 0.0), 0.0);
    for (start, tangent, length) in segments(points) {
        let metres = (subject - start).dot(tangent).clamp(0.0, length);
        let distance = subject.distance(start + tangent * metres);
        best = if distance < best.0 { (distance, passed + metres) } else { best };
        passed += length;
    }
    best.1
}

/// The point so many `metres` along a rail.
fn point_along(points: &[[f32; 3]], mut metres: f32) -> Vec3 {
    for (start, tangent, length) in segments(points) {
        if metres <= length {
            return start + tangent * metres;
        }
        metres -= length;
    }
    points.last().copied().unwrap_or_default().into()
}
