//! From outlines to convex polygons.
