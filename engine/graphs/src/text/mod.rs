//! The `.graph` format, which docs/visual-scripts.md describes.

mod read;
mod write;

/// The first word of a file.
const MAGIC: &str = "throng-graph";
/// The version that is written. Every earlier version must still be read.
const VERSION: u32 = 1;

/// The keys of the lines that are not about a pin or parameter. They begin with a space, so no name
/// can equal one.
const AT: &str = " at";
const IS: &str = " is";
const INITIAL: &str = " initial";
const END: &str = " end";
