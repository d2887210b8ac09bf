//! Tessellation against winding numbers, known areas and the outlines' own points.

use throng_systems::math::{DVec2, Random};
use throng_systems::nav::polygons::{Polygons, WALL, edges};
use throng_systems::nav::tessellate::tessellate;

type Ring = Vec<DVec2>;

fn ring(points: &[[f64; 2]]) -> Ring {
    points.iter().map(|&point| point.into()).collect()
}

fn rectangle(x: f64, y: f64, width: f64, height: f64) -> Ring {
    ring(&[[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
}

fn area(mesh: &Polygons) -> f64 {
    (0..mesh.len()).map(|polygon| mesh.area(polygon)).sum()
}

fn wall_length(mesh: &Polygons) -> f64 {
    let all = (0..mesh.len()).flat_map(|polygon| edges(mesh.corners(polygon)));
    all.filter(|(from, _)| from.neighbour == WALL).map(|(a, b)| a.point.distance(b.point)).sum()
}

fn regions(mesh: &Polygons) -> usize {
    let mut is_seen = vec![false; mesh.len() as usize];
    let starts_a_region = |&first: &u32| {
        let (is_new, mut stack) = (!is_seen[first as usize], vec![first]);
        while let Some(polygon) = stack.pop() {
            if polygon != WALL && !std::mem::replace(&mut is_seen[polygon as usize], true) {
                stack.extend(mesh.corners(polygon).iter().map(|corner| corner.neighbour));
            }
        }
        is_new
    };
    (0..mesh.len()).filter(starts_a_region).count()
}

fn winds_round(ring: &Ring, point: DVec2) -> bool {
    let crossing = |(a, b): (&DVec2, &DVec2)| {
        let side = (b - a).perp_dot(point - a);
        i32::from(a.y <= point.y && point.y < b.y && side > 0.0)
            - i32::from(b.y <= point.y && point.y < a.y && side < 0.0)
    };
    edges(ring).map(crossing).sum::<i32>() != 0
}

/// Turns the shapes by a random angle, and moves them up to 100 km.
fn displace(shapes: &mut [Vec<Ring>], random: &mut Random) -> impl Fn(DVec2) -> DVec2 + use<> {
    let turn = random.direction().as_dvec2().normalize();
    let shift = random.direction().as_dvec2() * [0.0, 2e3, 1e5][random.below(3)];
    let displaced = move |point| turn.rotate(point) + shift;
    shapes.iter_mut().flatten().flatten().for_each(|point| *point = displaced(*point));
    displaced
}

#[test]
fn tangled_rings_are_covered_exactly_once() {
    for seed in 0..6000 {
        let random = &mut Random::keyed(seed, []);
        // Few distinct coordinates make repeated points, shared edges and touches common.
        let count = [4, 9, 1000][random.below(3)];
        let tangle = |random: &mut Random| -> Ring {
            let corners = random.below(9);
            let mut axis = || random.below(count) as f64 * 10.0 / (count - 1) as f64;
            (0..corners).map(|_| DVec2::new(axis(), axis())).collect()
        };
        let mut shapes: Vec<Vec<Ring>> = (0..1 + random.below(4))
            .map(|_| (0..random.below(4)).map(|_| tangle(random)).collect())
            .collect();
        let displaced: Box<dyn Fn(DVec2) -> DVec2> = match seed % 2 {
            0 => Box::new(displace(&mut shapes, random)),
            _ => Box::new(|point| point),
        };
        let mesh = tessellate(&shapes).unwrap_or_else(|cause| {
            assert!(cause.contains("no walkable ground"), "seed {seed}: {cause}");
            Polygons::default()
        });
        for polygon in 0..mesh.len() {
            let corners = mesh.corners(polygon);
            assert!(corners.len() <= 12);
            assert!(corners.iter().all(|corner| mesh.is_on_wall(corner.vertex)), "seed {seed}");
        }
        for _ in 0..100 {
            let point = displaced(DVec2::new(random.unit().into(), random.unit().into()) * 10.0);
            let is_ground = shapes.iter().any(|shape| {
                let within = |ring| winds_round(ring, point);
                shape.first().is_some_and(within) && !shape[1..].iter().any(within)
            });
            let covers = |&polygon: &u32| {
                edges(mesh.corners(polygon))
                    .all(|(a, b)| (b.point - a.point).perp_dot(point - a.point) > 0.0)
            };
            assert_eq!((0..mesh.len()).filter(covers).count(), is_ground.into(), "seed {seed}");
        }
    }
}

#[test]
fn slanted_rooms_that_share_part_of_an_edge_are_joined() {
    for seed in 0..300 {
        let mut shapes = vec![vec![rectangle(0.0, 0.0, 30.0, 2.0)]];
        shapes.extend((0..9).map(|at| vec![rectangle(0.7 + 3.1 * f64::from(at), 2.0, 3.1, 4.0)]));
        let _ = displace(&mut shapes, &mut Random::keyed(seed, []));
        let mesh = tessellate(&shapes).unwrap();
        assert_eq!(regions(&mesh), 1, "seed {seed}");
        assert!((wall_length(&mesh) - 72.0).abs() < 1e-5, "seed {seed}");
        assert!((area(&mesh) - 171.6).abs() < 1e-5, "seed {seed}");
    }
}

#[test]
fn regions_that_touch_at_a_point_stay_apart() {
    let room = || rectangle(0.0, 0.0, 7.0, 4.0);
    let cases = [
        vec![vec![room()], vec![rectangle(7.0, 4.0, 1.0, 1.0)]],
        vec![vec![room()], vec![ring(&[[3.3, 4.0], [5.0, 6.0], [2.0, 6.0]])]],
        vec![vec![room(), ring(&[[3.3, 0.0], [4.0, 2.0], [3.1, 4.0], [2.0, 2.0]])]],
        vec![vec![room(), rectangle(2.0, 0.0, 1.0, 2.0), rectangle(3.0, 2.0, 1.0, 2.0)]],
        vec![vec![ring(&[[0.0, 0.0], [2.0, 2.0], [2.0, 0.0], [0.0, 2.0]])]],
    ];
    for (case, shapes) in cases.iter().enumerate() {
        assert_eq!(regions(&tessellate(shapes).unwrap()), 2, "case {case}");
        for seed in 0..200 {
            let mut shapes = shapes.clone();
            let _ = displace(&mut shapes, &mut Random::keyed(seed, []));
            assert_eq!(regions(&tessellate(&shapes).unwrap()), 2, "case {case}, seed {seed}");
        }
    }
}

#[test]
fn a_wide_map_far_away_keeps_its_coordinates() {
    let random = &mut Random::keyed(1, []);
    let mut shape = vec![rectangle(0.0, 0.0, 5000.0, 5000.0)];
    for cell in 0..2500 {
        let [x, y] = [cell % 50, cell / 50].map(|at| 100.0 * f64::from(at));
        let mut length = || f64::from(random.between(1.0, 49.0));
        shape.push(rectangle(x + length(), y + length(), length(), length()));
    }
    let mut shapes = [shape];
    let _ = displace(&mut shapes, random);
    let mesh = tessellate(&shapes).unwrap();
    let sorted = |points: Vec<DVec2>| -> std::collections::BTreeSet<_> {
        points.iter().map(|point| point.to_array().map(f64::to_bits)).collect()
    };
    let corners = (0..mesh.len()).flat_map(|polygon| mesh.corners(polygon));
    assert!(sorted(corners.map(|corner| corner.point).collect()) == sorted(shapes[0].concat()));
    // There are 15,002 triangles.
    assert!(mesh.len() < 8000, "{}", mesh.len());
}

#[test]
fn a_convex_room_is_one_polygon() {
    let room = ring(&[[0., 0.], [0., 3.], [0., 3.], [4., 3.], [4., 0.], [2., 0.], [0., 0.]]);
    let mesh = tessellate(&[vec![room]]).unwrap();
    assert_eq!((mesh.len(), mesh.corners(0).len(), area(&mesh)), (1, 4, 12.0));
}

#[test]
fn no_ground_and_wild_points_are_errors() {
    let room = || rectangle(0.0, 0.0, 1.0, 1.0);
    let line = ring(&[[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]]);
    for shapes in [vec![], vec![vec![]], vec![vec![line]], vec![vec![room(), room()]]] {
        assert!(tessellate(&shapes).unwrap_err().contains("no walkable ground"));
    }
    for wild in [f64::NAN, f64::INFINITY, 1e300] {
        let cause = tessellate(&[vec![rectangle(0.0, 0.0, wild, 1.0)]]).unwrap_err();
        assert!(cause.contains("1000 km"));
    }
}
