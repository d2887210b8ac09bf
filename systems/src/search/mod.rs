//! Graph search that knows nothing of maps, and can stop and resume at any node.

mod best_first;

pub use best_first::{BestFirst, Visit};
