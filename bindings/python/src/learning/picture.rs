//! An episode as seen from above.

use glam::Vec2;
use numpy::ndarray::Array3;

use super::task::{Episode, RADIUS};

/// Pixels along the longer side.
const SIDE: f32 = 400.0;
const FLOOR: [u8; 3] = [245, 243, 238];
const WALL: [u8; 3] = [70, 74, 82];
const TARGET: [u8; 3] = [40, 160, 90];
/// The colour of each crowd's agents.
const AGENTS: [[u8; 3]; 2] = [[215, 80, 40], [50, 110, 200]];

/// Rows of red, green and blue, with y upward.
pub(super) fn draw(episode: &dyn Episode) -> Array3<u8> {
    let (world, mut positions, mut crowds) = (episode.world(), Vec::new(), Vec::new());
    world.simulation.read_positions(&mut positions);
    world.simulation.read_crowds(&mut crowds);
    let [low, high] = world.map.bounds().map(Vec2::from);
    let pixel = (high - low).max_element() / SIDE;
    let (size, radius) = (((high - low) / pixel).round().max(Vec2::ONE), RADIUS.max(2.0 * pixel));
    let agents =
        positions.into_iter().zip(crowds).map(|(at, crowd)| (at.into(), AGENTS[crowd.index()]));
    let discs: Vec<(Vec2, _)> = agents.chain(episode.target().map(|at| (at, TARGET))).collect();

    let mut picture = Array3::zeros((size.y as usize, size.x as usize, 3));
    for (index, mut channels) in picture.rows_mut().into_iter().enumerate() {
        let (row, column) = (index / size.x as usize, index % size.x as usize);
        let point = low + Vec2::new(column as f32 + 0.5, size.y - row as f32 - 0.5) * pixel;
        let ground = || if world.map.is_walkable(point.to_array()) { FLOOR } else { WALL };
        let colour = discs
            .iter()
            .find(|disc| disc.0.distance(point) <= radius)
            .map_or_else(ground, |disc| disc.1);
        channels.iter_mut().zip(colour).for_each(|(channel, value)| *channel = value);
    }
    picture
}
