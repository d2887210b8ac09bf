//! Formation slots for the followers of a leader. The slots lie along the leader's trail, so a formation
//! bends round corners. Where it does not fit, it narrows to as many files as do.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// The shape of a formation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormationShape {
    /// Abreast of the leader.
    Line,
    /// One behind another.
    Column,
    /// In two arms that trail from the leader.
    Wedge,
    /// In ranks, about as many as files, with the leader in the first.
    Box,
}

impl FormationShape {
    /// The slot of follower `index` of `count`: its distance behind the leader and to the leader's left, in spacings.
    pub fn slot(self, index: usize, count: usize) -> Vec2 {
        // From the middle out: 0, right, left, further right.
        let file = |at: usize| at.div_ceil(2) as f32 * if at % 2 == 1 { -1.0 } else { 1.0 };
        match self {
            Self::Line => Vec2::new(0.0, file(index + 1)),
            Self::Column => Vec2::new((index + 1) as f32, 0.0),
            Self::Wedge => {
                Vec2::new(file(index + 1).abs(), file(index + 1)) * std::f32::consts::FRAC_1_SQRT_2
            }
            Self::Box => {
                let files = count.isqrt() + 1;
                Vec2::new(((index + 1) / files) as f32, file((index + 1) % files))
            }
        }
    }
}

/// The metres that a body's centre can move to the left and to the right of a point.
pub type Clearance = [f32; 2];

/// The smaller clearance on each side.
pub fn min_clearance(a: Clearance, b: Clearance) -> Clearance {
    [a[0].min(b[0]), a[1].min(b[1])]
}

/// A formation's current layout: its full shape, or files that fit a narrow passage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FormationLayout {
    shape: FormationShape,
    count: usize,
    spacing: f32,
    /// If narrowed: the number of files, and the metres from the trail leftward to the first file.
    narrowed: Option<(usize, f32)>,
}

impl FormationLayout {
    /// The whole `shape` for `count` followers, `spacing` metres apart.
    pub fn new(shape: FormationShape, count: usize, spacing: f32) -> Self {
        Self { shape, count, spacing, narrowed: None }
    }

    /// The clearance that the layout needs.
    pub fn width(&self) -> Clearance {
        (0..self.count)
            .map(|index| self.slot(index).y)
            .fold([0.0; 2], |[left, right], y| [y.max(left), (-y).max(right)])
    }

    /// The same layout if it fits the clearance, and otherwise as many files behind the leader as fit.
    pub fn narrowed_to(self, [left, right]: Clearance) -> Self {
        let width = self.width();
        if left >= width[0] && right >= width[1] {
            return self;
        }
        let files = (((left + right).min(width[0] + width[1]) / self.spacing + 1e-3) as usize + 1)
            .min(self.count);
        let across = (files - 1) as f32 * self.spacing;
        Self { narrowed: Some((files, (across / 2.0).max(across - right).min(left))), ..self }
    }

    /// The number of files if the layout is narrowed, and otherwise 0.
    pub fn files(&self) -> usize {
        self.narrowed.map_or(0, |(files, _)| files)
    }

    /// As [`FormationShape::slot`], in metres.
    pub fn slot(&self, index: usize) -> Vec2 {
        match self.narrowed {
            None => self.shape.slot(index, self.count) * self.spacing,
            Some((files, first)) => Vec2::new(
                (index / files + 1) as f32 * self.spacing,
                first - (index % files) as f32 * self.spacing,
            ),
        }
    }
}

/// A point that the leader has passed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TrailPoint {
    /// Metres.
    pub position: Vec3,
    /// The group's direction of travel there, of unit length.
    pub direction: Vec2,
    /// The free space to each side.
    pub clearance: Clearance,
}

/// The points of the leader's last few metres, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail(VecDeque<TrailPoint>);

impl Hash for Trail {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for TrailPoint { position, direction, clearance } in &self.0 {
            [
                position.x,
                position.y,
                position.z,
                direction.x,
                direction.y,
                clearance[0],
                clearance[1],
            ]
            .map(f32::to_bits)
            .hash(hasher);
        }
    }
}

impl Trail {
    /// Removes all points.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds `head` if it is at least `step` metres from the newest point, and keeps about `length` metres of trail.
    pub fn extend(&mut self, head: TrailPoint, step: f32, length: f32) {
        if self.0.front().is_none_or(|last| last.position.distance(head.position) >= step) {
            self.0.truncate((length / step) as usize + 2);
            self.0.push_front(head);
        }
    }

    /// `head` and then each point, with its distance along the trail from `head`.
    pub fn back_from(&self, head: TrailPoint) -> impl Iterator<Item = (f32, TrailPoint)> + Clone {
        let points = self.0.iter().scan((0.0, head), |last, &point| {
            *last = (last.0 + last.1.position.distance(point.position), point);
            Some(*last)
        });
        [(0.0, head)].into_iter().chain(points)
    }

    /// The position and direction of the trail at `behind` metres from `head`. Past its end, the trail runs
    /// straight on.
    pub fn behind(&self, head: TrailPoint, behind: f32) -> (Vec3, Vec2) {
        let mut last = (0.0, head);
        for (along, point) in self.back_from(head).skip(1) {
            if along > behind {
                let fraction = (behind - last.0) / (along - last.0);
                return (
                    last.1.position.lerp(point.position, fraction),
                    last.1.direction.lerp(point.direction, fraction).normalize_or(point.direction),
                );
            }
            last = (along, point);
        }
        (last.1.position - (last.1.direction * (behind - last.0)).extend(0.0), last.1.direction)
    }
}
