//! From where an agent wants to go to how it may move.

mod agility;
mod avoid;
mod behaviours;
mod company;
mod detour;
mod exchange;
mod flocking;
pub mod formation;
mod guides;
mod half_planes;
mod jostle;
mod linear_program;
mod manner;
mod neighbourhood;
mod pedestrian;
pub mod reference;
mod right_of_way;
mod sampled;
mod shove;
mod social_force;
mod steering;

pub use agility::{Agility, Gear};
pub use avoid::{Avoidance, Barriers, Storeyed, Traffic};
pub use behaviours::{Blend, Ingredient, Memory, Rule, Situation, Situations, Subject};
pub use company::{Company, Member};
pub use detour::{Detour, Findings, Side};
pub use exchange::{Badge, Exchange, Intent, Outcome};
pub use flocking::Flocking;
pub use guides::{Current, Track};
pub use jostle::{Nudge, Rank};
pub use manner::{Choice, Facing, Manner};
pub use pedestrian::Gait;
pub use right_of_way::{Claim, Offer, Stance};
pub use shove::shove;
pub use social_force::SocialForce;
pub use steering::{Headings, Steering};
