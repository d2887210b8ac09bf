//! Influence layers.

use serde::{Deserialize, Serialize};

use super::{Column, Sparse};

#[derive(Serialize, Deserialize)]
pub struct Layer {
    pub name: String,
    pub kind: LayerKind,
    /// Its cells, row after row. On a level they are followed by each cell's second floor, and so on, or else hold for all floors.
    pub values: Column<f32>,
}

/// A combination names two earlier layers, whose cells it shares.
#[derive(Serialize, Deserialize)]
pub enum LayerKind {
    Stamped(StampedLayer),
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
    /// The amounts that the next step adds to cells.
    pub stamps: Sparse<f64>,
}
