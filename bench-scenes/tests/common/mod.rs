//! Walking a crowd while judging it from positions alone.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod editor;

use throng::{Event, Map, Simulation};
use throng_scenes::quality::{distance, worst_overlap};

/// What a walk came to.
#[derive(Debug, Default)]
pub struct Walk {
    pub steps: usize,
    pub arrived: usize,
    pub unreachable: usize,
    pub blocked: usize,
    pub overlap: f64,
}

/// The distance from `point` to the nearest blocked cell, up to `most`.
fn clearance(map: &Map, cell_size: f32, [x, y]: [f32; 2], most: f32) -> f64 {
    let cells = |centre: f32| {
        ((centre - most) / cell_size).floor() as i32..=((centre + most) / cell_size).floor() as i32
    };
    let corners = cells(x).flat_map(|column| {
        cells(y).map(move |row| [column as f32 * cell_size, row as f32 * cell_size])
    });
    let blocked =
        corners.filter(|corner| !map.is_walkable(corner.map(|part| part + cell_size / 2.0)));
    let nearest = blocked.map(|[left, bottom]| {
        [x.clamp(left, left + cell_size), y.clamp(bottom, bottom + cell_size)]
    });
    nearest.map(|point| distance(point, [x, y])).fold(f64::from(most), f64::min)
}

/// Steps until everyone has arrived or is found unable to, at most `limit` times. It panics if a
/// body comes within 98% of its radius of a wall, or a step passes through one.
pub fn walk(simulation: &mut Simulation, cell_size: f32, limit: usize) -> Walk {
    let (agents, mut walk) = (simulation.agent_count(), Walk::default());
    let (mut positions, mut velocities, mut radii) = (Vec::new(), Vec::new(), Vec::new());
    while walk.steps < limit && walk.arrived + walk.unreachable < agents {
        simulation.step().unwrap();
        walk.steps += 1;
        for event in simulation.events() {
            walk.arrived += usize::from(matches!(event, Event::Arrived { .. }));
            walk.unreachable += usize::from(matches!(event, Event::Unreachable { .. }));
            walk.blocked += usize::from(matches!(event, Event::Blocked { .. }));
        }
        simulation.read_positions(&mut positions);
        simulation.read_velocities(&mut velocities);
        simulation.read_radii(&mut radii);
        assert!(positions.as_flattened().iter().all(|part| part.is_finite()));
        if agents < 1000 || walk.steps % 10 == 0 {
            walk.overlap = walk.overlap.max(worst_overlap(&positions, &radii));
        }
        let Some(map) = simulation.map() else { continue };
        for ((&[x, y], [vx, vy]), &radius) in positions.iter().zip(&velocities).zip(&radii) {
            let room = clearance(map, cell_size, [x, y], radius);
            assert!(
                room >= 0.98 * f64::from(radius),
                "step {}: ({x}, {y}) is {room} from a wall",
                walk.steps
            );
            let parts = (vx.hypot(*vy) * simulation.dt() / radius) as usize + 1;
            let mut ago = (1..parts).map(|part| simulation.dt() * part as f32 / parts as f32);
            assert!(
                ago.all(|ago| map.is_walkable([x - vx * ago, y - vy * ago])),
                "a step to ({x}, {y}) crosses a wall"
            );
        }
    }
    walk
}

/// Each agent's position and height.
pub fn places(simulation: &Simulation) -> Vec<[f32; 3]> {
    let (mut positions, mut heights) = (Vec::new(), Vec::new());
    simulation.read_positions(&mut positions);
    simulation.read_heights(&mut heights);
    positions.into_iter().zip(heights).map(|([x, y], z)| [x, y, z]).collect()
}

/// As [`walk`], on a map with heights, for agents of one `radius`. Two meet if they are less than
/// `apart` above one another. `check` gets each agent's place before and after each step.
pub fn walk_in_space(
    simulation: &mut Simulation,
    (radius, apart): (f32, f32),
    limit: usize,
    mut check: impl FnMut([f32; 3], [f32; 3]),
) -> Walk {
    let (agents, mut walk) = (simulation.agent_count(), Walk::default());
    while walk.steps < limit && walk.arrived + walk.unreachable < agents {
        let (before, count) = (places(simulation), simulation.agent_count());
        simulation.step().unwrap();
        walk.steps += 1;
        for event in simulation.events() {
            walk.arrived += usize::from(matches!(event, Event::Arrived { .. }));
            walk.unreachable += usize::from(matches!(event, Event::Unreachable { .. }));
        }
        let mut after = places(simulation);
        // Rows move when somebody leaves.
        if after.len() == count {
            before.iter().zip(&after).for_each(|(&from, &to)| check(from, to));
        }
        after.sort_by(|a, b| a[0].total_cmp(&b[0]));
        for (index, a) in after.iter().enumerate() {
            let near = after[index + 1..].iter().take_while(|b| b[0] - a[0] < 2.0 * radius);
            for b in near.filter(|b| (a[2] - b[2]).abs() < apart) {
                walk.overlap = walk
                    .overlap
                    .max(1.0 - distance([a[0], a[1]], [b[0], b[1]]) / f64::from(2.0 * radius));
            }
        }
    }
    walk
}

/// The triangles of a rectangle whose height runs along x from one end to the other.
pub fn slab([left, bottom, right, top]: [f32; 4], [first, last]: [f32; 2]) -> [[[f32; 3]; 3]; 2] {
    let [a, b, c, d] =
        [[left, bottom, first], [right, bottom, last], [right, top, last], [left, top, first]];
    [[a, b, c], [a, c, d]]
}

/// Two floors of 20 by 10 m, 4 m apart. A ramp beside them climbs along x to a landing.
pub fn two_floors() -> Vec<[[f32; 3]; 3]> {
    let floors = [0.0, 4.0].map(|height| slab([0.0, 0.0, 20.0, 10.0], [height; 2]));
    let ramp = [([0.0, 4.0], [0.0; 2]), ([4.0, 16.0], [0.0, 4.0]), ([16.0, 20.0], [4.0; 2])];
    let ramp = ramp.map(|([left, right], heights)| slab([left, 10.0, right, 14.0], heights));
    [floors.as_flattened(), ramp.as_flattened()].concat()
}
