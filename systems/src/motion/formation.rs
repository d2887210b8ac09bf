//! Where the followers of a leader belong. Their slots lie along its trail, so a formation bends round
//! corners, and where it does not fit it gives way to as many files as do.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

/// How followers stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// Abreast of the leader.
    Line,
    /// One behind another.
    Column,
    /// In two arms that trail from the leader.
    Wedge,
    /// In ranks, about as many as files, with the leader in the first.
    Box,
}

impl Shape {
    /// How far behind the leader and to its left follower `index` of `count` stands, in spacings.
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

/// The metres to the left and to the right of a place that the centre of a body can go.
pub type Room = [f32; 2];

/// The lesser on each side.
pub fn least_room(a: Room, b: Room) -> Room {
    [a[0].min(b[0]), a[1].min(b[1])]
}

/// How a group stands for now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Array {
    shape: Shape,
    count: usize,
    spacing: f32,
    /// If it is narrowed: its files, and the metres to the left of the trail that the first is.
    narrowed: Option<(usize, f32)>,
}

impl Array {
    /// The whole `shape` for `count` followers, `spacing` metres apart.
    pub fn new(shape: Shape, count: usize, spacing: f32) -> Self {
        Self { shape, count, spacing, narrowed: None }
    }

    /// The room that it takes.
    pub fn width(&self) -> Room {
        (0..self.count)
            .map(|index| self.slot(index).y)
            .fold([0.0; 2], |[left, right], y| [y.max(left), (-y).max(right)])
    }

    /// Itself if it fits in `room`, and otherwise ranks behind the leader that do.
    pub fn within(self, [left, right]: Room) -> Self {
        let width = self.width();
        if left >= width[0] && right >= width[1] {
            return self;
        }
        let files = (((left + right).min(width[0] + width[1]) / self.spacing + 1e-3) as usize + 1)
            .min(self.count);
        let across = (files - 1) as f32 * self.spacing;
        Self { narrowed: Some((files, (across / 2.0).max(across - right).min(left))), ..self }
    }

    /// Its files if it is narrowed, and otherwise 0.
    pub fn files(&self) -> usize {
        self.narrowed.map_or(0, |(files, _)| files)
    }

    /// As [`Shape::slot`], in metres.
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

/// A place that the leader has passed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Crumb {
    /// Where.
    pub place: Vec3,
    /// The way that the group went there, of unit length.
    pub way: Vec2,
    /// Beside it.
    pub room: Room,
}

/// The leader's last few metres, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail(VecDeque<Crumb>);

impl Hash for Trail {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for Crumb { place, way, room } in &self.0 {
            [place.x, place.y, place.z, way.x, way.y, room[0], room[1]]
                .map(f32::to_bits)
                .hash(hasher);
        }
    }
}

impl Trail {
    /// Forgets all.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds `head` if it is a `step` from the last, and keeps `length` metres.
    pub fn extend(&mut self, head: Crumb, step: f32, length: f32) {
        if self.0.front().is_none_or(|last| last.place.distance(head.place) >= step) {
            self.0.truncate((length / step) as usize + 2);
            self.0.push_front(head);
        }
    }

    /// `head` and then each crumb, with its metres along the trail from there.
    pub fn back_from(&self, head: Crumb) -> impl Iterator<Item = (f32, Crumb)> + Clone {
        let crumbs = self.0.iter().scan((0.0, head), |last, &crumb| {
            *last = (last.0 + last.1.place.distance(crumb.place), crumb);
            Some(*last)
        });
        [(0.0, head)].into_iter().chain(crumbs)
    }

    /// The place so many metres `behind` the head, and the way there. Past its end the trail runs straight on.
    pub fn behind(&self, head: Crumb, behind: f32) -> (Vec3, Vec2) {
        let mut last = (0.0, head);
        for (along, crumb) in self.back_from(head).skip(1) {
            if along > behind {
                let share = (behind - last.0) / (along - last.0);
                return (
                    last.1.place.lerp(crumb.place, share),
                    last.1.way.lerp(crumb.way, share).normalize_or(crumb.way),
                );
            }
            last = (along, crumb);
        }
        (last.1.place - (last.1.way * (behind - last.0)).extend(0.0), last.1.way)
    }
}
