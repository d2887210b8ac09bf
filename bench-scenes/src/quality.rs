//! How good a crowd's motion is, judged from positions alone. It shares no code with the engine.

use std::collections::HashMap;

/// The deepest overlap of two discs, as a share of the sum of their radii.
pub fn worst_overlap(positions: &[[f32; 2]], radii: &[f32]) -> f64 {
    let cell_size = 2.0 * radii.iter().copied().fold(0.0, f32::max);
    let mut cells: HashMap<[i32; 2], Vec<usize>> = HashMap::new();
    let mut worst = 0.0_f64;
    for (agent, position) in positions.iter().enumerate() {
        let [column, row] = position.map(|coordinate| (coordinate / cell_size).floor() as i32);
        let around = (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| [column + dx, row + dy]));
        for &other in around.filter_map(|cell| cells.get(&cell)).flatten() {
            let touching = f64::from(radii[agent] + radii[other]);
            worst = worst.max(1.0 - distance(*position, positions[other]) / touching);
        }
        cells.entry([column, row]).or_default().push(agent);
    }
    worst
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
        assert_eq!(
            mean_headway(&[[0.0, 0.0]; 2], &[[3.0, 0.0], [-1.0, 0.0]], &[[10.0, 0.0]; 2]),
            1.0
        );
    }
}
