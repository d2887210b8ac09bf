//! How good a crowd's motion is, judged from positions alone. It shares no code with the engine.

use std::collections::HashMap;

use throng::{Map, Simulation};

/// Two agents on a level are on one floor if their heights differ by less than this many metres.
const ONE_FLOOR: f32 = 1.0;

/// The worst overlap now, among the agents that are meant to avoid each other.
pub fn overlap_now(simulation: &Simulation) -> f64 {
    let (mut positions, mut radii, mut heights, mut ids) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    simulation.read_positions(&mut positions);
    simulation.read_radii(&mut radii);
    simulation.read_heights(&mut heights);
    simulation.read_ids(&mut ids);
    let flies = simulation.map().is_some_and(Map::is_airspace);
    worst_overlap_where(&positions, &radii, |a, b| {
        // Flyers are upright cylinders, which may press as far into each other from above as from the side.
        (heights[a] - heights[b]).abs()
            < if flies { 0.9 * (radii[a] + radii[b]) } else { ONE_FLOOR }
            && simulation.avoid_each_other(ids[a], ids[b]).unwrap_or(true)
    })
}

/// The deepest overlap of two discs, as a share of the sum of their radii.
pub fn worst_overlap(positions: &[[f32; 2]], radii: &[f32]) -> f64 {
    worst_overlap_where(positions, radii, |_, _| true)
}

/// As [`worst_overlap`], of the pairs for which `can_meet` holds.
pub fn worst_overlap_where(
    positions: &[[f32; 2]],
    radii: &[f32],
    can_meet: impl Fn(usize, usize) -> bool,
) -> f64 {
    // Each pair is found from its larger disc, so that one giant does not widen every search.
    let row_height = f64::from(2.0 * radii.iter().sum::<f32>() / radii.len() as f32);
    let row_of = |y: f64| (y / row_height).floor() as i64;
    let mut sorted: Vec<(i64, f64, usize)> = positions
        .iter()
        .enumerate()
        .map(|(agent, &[x, y])| (row_of(y.into()), x.into(), agent))
        .collect();
    sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut worst = 0.0_f64;
    for &(_, x, agent) in &sorted {
        let (y, reach) = (f64::from(positions[agent][1]), 2.0 * f64::from(radii[agent]));
        for row in row_of(y - reach)..=row_of(y + reach) {
            let first = sorted.partition_point(|other| (other.0, other.1) < (row, x - reach));
            for &(.., other) in
                sorted[first..].iter().take_while(|other| (other.0, other.1) <= (row, x + reach))
            {
                let overlap = 1.0
                    - distance(positions[agent], positions[other])
                        / f64::from(radii[agent] + radii[other]);
                if overlap > worst && other != agent && can_meet(agent, other) {
                    worst = overlap;
                }
            }
        }
        if worst == 1.0 {
            break;
        }
    }
    worst
}

/// The most agents per m² in any square of a grid of `side` metres, on any floor.
pub fn peak_density(positions: &[[f32; 2]], heights: &[f32], side: f32) -> f64 {
    let mut counts: HashMap<[i32; 3], u32> = HashMap::new();
    for (&[x, y], z) in positions.iter().zip(heights) {
        *counts.entry([x, y, z + 0.5].map(|part| (part / side).floor() as i32)).or_default() += 1;
    }
    f64::from(counts.into_values().max().unwrap_or(0)) / f64::from(side * side)
}

/// By how much the agents have come nearer their goals, on average, in metres.
pub fn mean_headway(starts: &[[f32; 2]], ends: &[[f32; 2]], goals: &[[f32; 2]]) -> f64 {
    let gained = starts
        .iter()
        .zip(ends)
        .zip(goals)
        .map(|((&start, &end), &goal)| distance(start, goal) - distance(end, goal));
    gained.sum::<f64>() / starts.len() as f64
}

/// The distance between two points.
pub fn distance(a: [f32; 2], b: [f32; 2]) -> f64 {
    (f64::from(a[0]) - f64::from(b[0])).hypot(f64::from(a[1]) - f64::from(b[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_and_headway_of_known_cases() {
        let positions = [[-0.1, 0.0], [0.5, 0.0], [9.0, 9.0]];
        assert!((worst_overlap(&positions, &[0.5, 0.3, 0.5]) - 0.25).abs() < 1e-6);
        assert_eq!(worst_overlap(&positions, &[0.2; 3]), 0.0);
        assert!(
            (worst_overlap(&positions, &[0.01, 0.01, 24.0]) - (1.0 - 12.38 / 24.01)).abs() < 1e-3
        );
        assert_eq!(worst_overlap_where(&positions, &[0.5; 3], |a, b| a + b != 1), 0.0);
        assert_eq!(
            peak_density(
                &[[0.1, 0.1], [1.9, 1.0], [0.5, 0.5], [3.0, 0.0]],
                &[0.0, 0.0, 4.0, 0.0],
                2.0
            ),
            0.5
        );
        assert_eq!(
            mean_headway(&[[0.0, 0.0]; 2], &[[3.0, 0.0], [-1.0, 0.0]], &[[10.0, 0.0]; 2]),
            1.0
        );
    }
}
