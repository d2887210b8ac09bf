//! From where an agent wants to go to how it may move.

mod avoid;
mod half_planes;
mod linear_program;
pub mod reference;
mod right_of_way;
mod steering;

pub use avoid::{Avoidance, Barriers, Intent, Outcome, Traffic};
pub use right_of_way::{Claim, Offer, Stance};
pub use steering::{Headings, Steering};
