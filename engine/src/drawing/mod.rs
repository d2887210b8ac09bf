//! Lines and triangles for any renderer.

mod faces;
mod lines;

pub use faces::{Face, FaceKind};
pub use lines::{Line, LineKind};
