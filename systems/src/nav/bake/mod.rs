//! From the triangles of a level to a navigation mesh.
