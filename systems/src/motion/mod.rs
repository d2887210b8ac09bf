//! From where an agent wants to go to how it may move.

mod avoid;
mod detour;
mod exchange;
mod half_planes;
mod jostle;
mod linear_program;
pub mod reference;
mod right_of_way;
mod steering;

pub use avoid::{Avoidance, Barriers, Traffic};
pub use detour::{Detour, Findings, Side};
pub use exchange::{Intent, Outcome};
pub use jostle::{Nudge, Rank};

pub use right_of_way::{Claim, Offer, Stance};
pub use steering::{Headings, Steering};
