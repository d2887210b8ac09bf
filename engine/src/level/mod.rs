//! Levels as triangles, and the navigation meshes baked from them.

mod face;
mod gltf_buffers;
mod gltf_scene;
mod obj;
mod triangles;

pub use triangles::Level;
