//! Seeded crowds and maps, shared by the tests and the benchmarks.
#![allow(dead_code, reason = "each test binary uses a part")]

use bumpalo::Bump;
use throng_systems::math::{IVec2, InstructionSet, Random, Vec2};
use throng_systems::motion::{Avoidance, Badge, Barriers, Exchange, Intent, Stance, Traffic};
use throng_systems::spatial::{BitGrid, Body, Bucket, NeighbourGrid, Record, StripLayout, Walls};

pub const SETTINGS: Avoidance =
    Avoidance { dt: 0.1, neighbours: 10, range: 2.5, horizon: 2.0, wall_horizon: 0.3 };

/// A sorted crowd and each row's place in it.
#[derive(Default)]
pub struct Indexed {
    pub grid: NeighbourGrid,
    pub places: Vec<usize>,
    buckets: Vec<Bucket>,
    records: Vec<Record>,
}

impl Indexed {
    pub fn new(bodies: &[Body], strip_height: f32, chunk: usize) -> Self {
        let mut indexed = Self::default();
        indexed.rebuild(bodies, strip_height, chunk);
        indexed
    }

    pub fn rebuild(&mut self, bodies: &[Body], strip_height: f32, chunk: usize) {
        let stride = bodies.len().div_ceil(StripLayout::SAMPLES).max(1);
        let sample: Vec<f32> = bodies.iter().step_by(stride).map(|body| body.position.y).collect();
        self.grid.layout.plan(&sample, stride, strip_height);
        self.buckets.resize_with(bodies.len().div_ceil(chunk), Bucket::default);
        self.places.clear();
        self.records.resize(bodies.len(), Record::default());
        let set = InstructionSet::available().last().unwrap().1;
        for (bucket, rows) in self.buckets.iter_mut().zip(bodies.chunks(chunk)) {
            let positions: Vec<Vec2> = rows.iter().map(|body| body.position).collect();
            let (first, mut offsets) = (self.places.len(), vec![0; rows.len()]);
            bucket.fill(
                (set, &self.grid.layout),
                (first as u32, &mut self.records[first..][..rows.len()]),
                &positions,
                rows.iter().copied(),
                &mut offsets,
            );
            self.places.extend(offsets.iter().map(|&offset| first + usize::from(offset)));
        }
        let max_radius = bodies.iter().map(|body| body.signed_radius.abs()).fold(0.0, f32::max);
        let mut arena = Bump::new();
        for sort in self.grid.sorts(&self.buckets, max_radius) {
            sort.run(set, &self.buckets, &self.records, &arena);
            arena.reset();
        }
    }

    pub fn by_place(&self, intents: &[Intent]) -> Vec<Intent> {
        let mut placed = intents.to_vec();
        self.places.iter().zip(intents).for_each(|(&place, intent)| placed[place] = *intent);
        placed
    }

    /// Each row's velocity and reach.
    pub fn avoid(
        &self,
        settings: &Avoidance,
        set: InstructionSet,
        walls: Option<&Walls>,
        intents: &[Intent],
    ) -> Vec<(Vec2, f32)> {
        let exchange = |intent| Exchange::new(intent, Badge::default());
        let exchanges: Vec<_> = self.by_place(intents).into_iter().map(exchange).collect();
        let traffic = Traffic {
            grid: &self.grid,
            barriers: walls.map_or(Barriers::Open, Barriers::Flat),
            sieve: Default::default(),
            exchanges: &exchanges,
            stances: &vec![Stance::default(); intents.len()],
            manners: &[],
            facings: &[],
            narrow_range: 0.0,
            has_priorities: false,
            has_claims: false,
        };
        settings.run(set, &traffic, 0..self.grid.clusters().len(), &Bump::new());
        let outcomes = self.places.iter().map(|&place| exchanges[place].outcome());
        outcomes.map(|outcome| (outcome.velocity, outcome.reach())).collect()
    }
}

/// A crowd of tight knots, lattices, agents on one spot and loners, with mixed radii and some
/// that hold their ground.
pub fn uneven_crowd(random: &mut Random, count: usize) -> Vec<Body> {
    let world = [12.0, 40.0, 300.0, 20_000.0][random.below(4)];
    let mixed = random.below(3) > 0;
    let mut bodies: Vec<Body> = Vec::new();
    while bodies.len() < count {
        let centre = random.in_box(Vec2::ZERO, Vec2::splat(world));
        let (size, shape) = (1 + random.below(count / 3 + 1), random.below(6));
        for member in 0..size.min(count - bodies.len()) {
            let spread =
                |width: f32, random: &mut Random| random.in_box(Vec2::ZERO, Vec2::splat(width));
            let position = match shape {
                0 => centre.round() + Vec2::new((member % 9) as f32, (member / 9) as f32) * 0.5,
                1 if member < 14 => centre,
                2 => centre + spread(2.0, random),
                3 => centre + spread((size as f32).sqrt(), random),
                4 => Vec2::new(centre.x, centre.y + member as f32 * 0.6),
                _ => spread(world, random),
            };
            let radius = match random.below(60) {
                0 if mixed => random.between(2.0, 8.0),
                _ if mixed => random.between(0.1, 0.6),
                _ => 0.25,
            };
            let holds = random.below(25) == 0;
            bodies.push(Body {
                position,
                velocity: if holds || shape == 0 {
                    Vec2::ZERO
                } else {
                    random.direction() * random.between(0.0, 1.4)
                },
                signed_radius: if holds { -radius } else { radius },
                id: (bodies.len() as u32).wrapping_mul(0x9E37_79B1),
                team_bit: 1 << random.below(3),
            });
        }
    }
    bodies
}

/// A grid with rectangles knocked out of it, from single cells to long walls.
pub fn random_grid(random: &mut Random, size: IVec2, rectangles: usize) -> BitGrid {
    let longest = [1, 3, 12][random.below(3)];
    let mut blocked = vec![false; (size.x * size.y) as usize];
    for _ in 0..rectangles {
        let (x, y) = (random.below(size.x as usize), random.below(size.y as usize));
        let (width, height) = (1 + random.below(longest), 1 + random.below(longest));
        for row in blocked.chunks_mut(size.x as usize).skip(y).take(height) {
            row.iter_mut().skip(x).take(width).for_each(|cell| *cell = true);
        }
    }
    BitGrid::from_fn(size, |cell| !blocked[(cell.y * size.x + cell.x) as usize])
}

/// The distance from a point to a segment, in double precision.
pub fn distance_to_segment(point: Vec2, [a, b]: [Vec2; 2]) -> f64 {
    let [px, py, ax, ay, bx, by] = [point.x, point.y, a.x, a.y, b.x, b.y].map(f64::from);
    let (dx, dy) = (bx - ax, by - ay);
    let along = (((px - ax) * dx + (py - ay) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
    (px - ax - along * dx).hypot(py - ay - along * dy)
}

/// Whether two segments cross, in double precision.
pub fn segments_cross([a, b]: [Vec2; 2], [c, d]: [Vec2; 2]) -> bool {
    let side = |from: Vec2, to: Vec2, point: Vec2| {
        let [fx, fy, tx, ty, px, py] =
            [from.x, from.y, to.x, to.y, point.x, point.y].map(f64::from);
        (tx - fx) * (py - fy) - (ty - fy) * (px - fx)
    };
    side(a, b, c) * side(a, b, d) < 0.0 && side(c, d, a) * side(c, d, b) < 0.0
}

/// The least distance from a segment to any of `walls`.
pub fn gap_between(leg: [Vec2; 2], walls: &[[Vec2; 2]]) -> f64 {
    let gap = |&wall: &[Vec2; 2]| {
        let gaps = [
            wall.map(|end| distance_to_segment(end, leg)),
            leg.map(|end| distance_to_segment(end, wall)),
        ];
        if segments_cross(leg, wall) {
            0.0
        } else {
            gaps.concat().into_iter().fold(f64::MAX, f64::min)
        }
    };
    walls.iter().map(gap).fold(f64::MAX, f64::min)
}
