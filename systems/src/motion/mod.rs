//! From where an agent wants to go to how it may move.

mod avoid;
mod half_planes;
mod linear_program;
pub mod reference;
mod right_of_way;
mod steering;

pub use avoid::{Avoidance, Intent, Outcome};
pub use right_of_way::{Claim, Contender, Jam, Stance};
pub use steering::{Steering, Target};
