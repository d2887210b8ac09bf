//! Influence layers.

use serde::{Deserialize, Serialize};

use super::{Column, Sparse};

#[derive(Serialize, Deserialize)]
pub struct Layer {
    pub name: String,
    pub kind: LayerKind,
    pub cells: LayerCells,
}

/// The square tiles of a layer in which it holds something. All other cells are 0.
#[derive(Default, Serialize, Deserialize)]
pub struct LayerCells {
    /// The column and the row of each tile's first cell, and its floor: 0 for the lowest of each cell, or -1 for all floors.
    pub tiles: Column<[i32; 3]>,
    /// Tile after tile, and in each row after row. Cells outside the layer are 0.
    pub values: Column<f32>,
    /// The amounts that the next step adds to some of the values.
    pub stamps: Sparse<f64>,
}

impl LayerCells {
    /// The cells along the side of a tile.
    pub const TILE_SIDE: usize = 32;
}

/// A combination names two earlier layers, whose cells it shares.
#[derive(Serialize, Deserialize)]
pub enum LayerKind {
    Stamped(StampedLayer),
    Fog(FogLayer),
    Sum(String, String),
    Difference(String, String),
    Tension(String, String),
}

#[derive(Serialize, Deserialize)]
pub struct StampedLayer {
    /// The low and the high corner. Cells begin at the low one, and the last may reach past the high one.
    pub area: [[f32; 2]; 2],
    pub cell_size: f32,
    pub spread: f32,
    pub half_life: f32,
}

#[derive(Serialize, Deserialize)]
pub struct FogLayer {
    /// As for a stamped layer.
    pub area: [[f32; 2]; 2],
    pub cell_size: f32,
    pub team: u32,
    /// Updates per second; `None` for one in each step.
    pub rate: Option<f32>,
}
