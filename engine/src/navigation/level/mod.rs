//! Levels as triangles, and the navigation meshes baked from them.

mod baked;

mod gltf_buffers;
mod gltf_json;
#[cfg(feature = "meshopt")]
mod gltf_meshopt;
mod gltf_scene;
mod navmesh_file;
mod obj;
mod settings;
#[cfg(test)]
mod tests;
mod tile;
mod triangles;

pub use baked::BakedLevel;
pub(crate) use gltf_scene::buffer_files;
pub use settings::Bake;
pub use tile::LevelTile;
pub use triangles::{Level, Up};
