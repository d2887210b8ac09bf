//! The polygons that a bake hands to the rest of the engine.

use std::path::Path;

use throng_systems::math::{DVec2, Random, Vec3};
use throng_systems::nav::bake::Surface;
use throng_systems::nav::polygons::{WALL, edges};

use super::{Bake, BakedLevel, Level};

type Triangles = Vec<[[f32; 3]; 3]>;

fn quad([a, b, c, d]: [Vec3; 4]) -> [[[f32; 3]; 3]; 2] {
    [[a, b, c], [a, c, d]].map(|triangle| triangle.map(Into::into))
}

/// A floor from `corner` along `run`, and `width` to the left of that.
fn ramp(corner: Vec3, run: Vec3, width: f32) -> [[[f32; 3]; 3]; 2] {
    let left = run.truncate().normalize().perp().extend(0.0) * width;
    quad([corner, corner + run, corner + run + left, corner + left])
}

/// Ground within the first 30 m, strewn with ramps, platforms and thin walls at all angles.
fn jumble(seed: u64) -> Level {
    let mut random = Random::keyed(seed, [0]);
    let mut triangles: Triangles = ramp(Vec3::new(9.0, 9.0, 0.0), Vec3::X * 12.0, 12.0).into();
    for _ in 0..random.below(60) {
        let lift = [0.0, random.between(0.0, 0.6), random.between(0.0, 5.0)][random.below(3)];
        let corner = Vec3::new(random.between(9.0, 21.0), random.between(9.0, 21.0), lift);
        let run = (random.direction() * random.between(0.1, 6.0)).extend(0.0);
        let (rise, width) = (Vec3::Z * random.between(0.0, 3.0), random.between(0.1, 2.0));
        triangles.extend(match random.below(3) {
            0 => ramp(corner, run, width),
            1 => ramp(corner, run + rise, width),
            _ => quad([corner, corner + run, corner + run + rise, corner + rise]),
        });
    }
    Level::from_triangles(triangles).unwrap()
}

fn surface(level: &Level, settings: Bake) -> Surface {
    BakedLevel::bake(level, &settings.threads(1)).unwrap().surface().clone()
}

/// The area and the length of wall of each connected part, largest first.
fn parts(surface: &Surface) -> Vec<[f64; 2]> {
    let polygons = &surface.polygons;
    let (mut is_seen, mut parts) = (vec![false; polygons.len() as usize], Vec::new());
    for seed in 0..polygons.len() {
        let (mut waiting, mut area, mut wall) = (vec![seed], 0.0, 0.0);
        while let Some(polygon) = waiting.pop() {
            if std::mem::replace(&mut is_seen[polygon as usize], true) {
                continue;
            }
            area += polygons.area(polygon);
            for (from, to) in edges(polygons.corners(polygon)) {
                match from.neighbour {
                    WALL => wall += from.point.distance(to.point),
                    across => waiting.push(across),
                }
            }
        }
        parts.extend((area > 0.0).then_some([area, wall]));
    }
    parts.sort_by(|a, b| b[0].total_cmp(&a[0]));
    parts
}

/// Walls are straightened differently, by a fraction of a cell on average.
fn assert_same_parts(tiled: &Surface, whole: &Surface, cell_size: f64, case: &str) {
    let (tiled, whole) = (parts(tiled), parts(whole));
    assert_eq!(tiled.len(), whole.len(), "{case}: {tiled:?} and {whole:?}");
    for (a, b) in tiled.iter().zip(&whole) {
        assert!((a[0] - b[0]).abs() <= 0.5 * cell_size * a[1].max(b[1]), "{case}: {a:?} and {b:?}");
    }
}

/// The height of the detail mesh's point nearest to `point` in plan.
fn height_near(detail: &[[Vec3; 3]], point: DVec2) -> f64 {
    let on_side = |(from, to): (&Vec3, &Vec3)| {
        let (from, run) = (from.as_dvec3(), (*to - *from).as_dvec3());
        let along = (point - from.truncate()).dot(run.truncate()) / run.truncate().length_squared();
        from + run * along.clamp(0.0, 1.0)
    };
    let nearest = detail.iter().flat_map(|triangle| edges(triangle).map(on_side));
    let nearest = nearest.map(|near| (near.truncate().distance(point), near.z));
    nearest.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

/// Reliefs cover their polygons, and corners that share a vertex are within `step` in height.
fn assert_sound(Surface { polygons, detail }: &Surface, step: f64, case: &str) {
    let mut heights = vec![None; polygons.vertex_count()];
    assert_eq!(detail.len(), polygons.len() as usize);
    for (polygon, triangles) in (0..).zip(detail) {
        let twice = |[a, b, c]: &[Vec3; 3]| (b - a).truncate().perp_dot((c - a).truncate());
        let covered: f64 = triangles.iter().map(|corners| f64::from(twice(corners)) / 2.0).sum();
        let area = polygons.area(polygon);
        assert!(!triangles.is_empty() && (covered - area).abs() < 0.03, "{case}: {covered} {area}");
        for corner in polygons.corners(polygon) {
            let height = height_near(triangles, corner.point);
            let first = *heights[corner.vertex as usize].get_or_insert(height);
            assert!((height - first).abs() <= step, "{case}: {first} and {height} at {corner:?}");
        }
    }
}

#[test]
fn tiles_change_neither_what_is_connected_nor_its_area() {
    for seed in 0..60 {
        let level = jumble(seed);
        let settings = Bake::default().cell_size(0.25).radius([0.0, 0.25, 0.5][seed as usize % 3]);
        let whole = surface(&level, settings.clone().tile_size(128));
        let tiled = surface(&level, settings.tile_size(16 + seed as u32 % 23));
        let case = format!("seed {seed}");
        assert_same_parts(&tiled, &whole, 0.25, &case);
        assert_sound(&whole, 1.5, &case);
        assert_sound(&tiled, 1.5, &case);
    }
}

#[test]
fn floors_above_one_another_stay_apart_until_a_ramp_joins_them() {
    let floor = |z: f32| ramp(Vec3::new(-5.0, -5.0, z), Vec3::X * 10.0, 10.0);
    let mut triangles: Triangles = [floor(0.0), floor(2.0), floor(4.0)].concat();
    let settings = Bake::default().tile_size(16);
    let apart = surface(&Level::from_triangles(triangles.clone()).unwrap(), settings.clone());
    assert_eq!(parts(&apart), [[9.25 * 9.25, 4.0 * 9.25]; 3]);
    assert_sound(&apart, 0.0, "apart");

    triangles.extend(ramp(Vec3::new(5.0, -5.0, 0.0), Vec3::new(4.0, 0.0, 1.0), 2.0));
    triangles.extend(ramp(Vec3::new(9.0, -5.0, 1.0), Vec3::X * 2.0, 10.0));
    triangles.extend(ramp(Vec3::new(5.0, 3.0, 2.0), Vec3::new(4.0, 0.0, -1.0), 2.0));
    let joined = surface(&Level::from_triangles(triangles).unwrap(), settings);
    assert_eq!(parts(&joined).len(), 2);
    assert_sound(&joined, 0.2, "joined");
}

#[test]
fn a_passage_one_cell_wide_stays_open_wherever_the_tiles_fall() {
    for shift in 0..32 {
        let corner = Vec3::new(shift as f32, (shift * 7 % 16) as f32, 0.0) * 0.25 + 0.01;
        let rooms = [0.0, 9.0].map(|x| ramp(corner + Vec3::X * x, Vec3::X * 4.0, 4.0));
        // Three cells, of which the outer two are ledges.
        let bridge = ramp(corner + Vec3::new(4.0, 2.0, 0.0), Vec3::X * 5.0, 0.7);
        let level = Level::from_triangles([rooms[0], rooms[1], bridge].concat()).unwrap();
        let settings = Bake::default().radius(0.0).cell_size(0.25).tile_size(16);
        assert_eq!(parts(&surface(&level, settings)).len(), 1, "shift {shift}");
    }
}

#[test]
fn blocks_that_touch_at_a_corner_leave_no_way_between_them() {
    let square = |x: f32, y: f32| ramp(Vec3::new(x, y, 0.0), Vec3::X * 5.0, 5.0);
    let level = Level::from_triangles([square(0.0, 5.0), square(5.0, 0.0)].concat()).unwrap();
    assert_eq!(parts(&surface(&level, Bake::default().radius(0.0))).len(), 2);
}

#[test]
fn the_radius_and_height_are_those_of_whole_cells() {
    let applied = |settings: Bake| {
        let baked = BakedLevel::bake(&jumble(0), &settings).unwrap();
        [baked.config().radius(), baked.config().height()].map(|metres| (metres * 1000.0).round())
    };
    assert_eq!(applied(Bake::default()), [250.0, 1800.0]);
    assert_eq!(applied(Bake::default().radius(0.4).height(1.71)), [400.0, 1750.0]);
    assert_eq!(applied(Bake::default().radius(0.4).cell_size(0.3)), [600.0, 1800.0]);
}

#[test]
#[ignore = "needs the data folder named by THRONG_DATA"]
fn real_levels_have_the_same_parts_in_one_tile_and_in_many() {
    let folder = Path::new(&std::env::var_os("THRONG_DATA").unwrap()).join("levels");
    for name in ["dungeon.obj", "fdm6.obj", "nav_test.obj", "undulating.obj", "zdm2.glb"] {
        let level = Level::load(folder.join(name), if name == "fdm6.obj" { 0.05 } else { 1.0 });
        let level = level.unwrap();
        // Into the first tile.
        let shift = 2.0 - Vec3::from(level.bounds()[0]);
        let moved = level.corners().iter().map(|corners| corners.map(|at| (at + shift).into()));
        let level = Level::from_triangles(moved).unwrap();
        let coarse = Bake::default().cell_height(0.2).radius(0.6).height(2.0).climb(0.9);
        for (settings, cell_size) in [(Bake::default(), 0.125), (coarse, 0.3)] {
            let settings = settings.cell_size(cell_size);
            let whole = surface(&level, settings.clone().tile_size(1024));
            for tile_size in [16, 50, 128] {
                let tiled = surface(&level, settings.clone().tile_size(tile_size));
                let case = format!("{name}, {tile_size} cells of {cell_size} m");
                assert_same_parts(&tiled, &whole, cell_size.into(), &case);
                assert_sound(&tiled, 1.5, &case);
            }
        }
    }
}
