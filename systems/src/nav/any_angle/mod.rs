//! Shortest any-angle paths on a mesh.
