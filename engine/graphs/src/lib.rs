//! Internal to Throng: visual scripts, their text format and their compiler to Luau. Use the
//! `throng` crate.
//!
//! A [`Graph`] is what a `.graph` file says, right or wrong, so that an editor can mend it. The
//! catalogue gives each node a [`Spec`], and [`Graph::compile`] gives either Luau or a list of
//! problems.

mod catalogue;
mod compile;
mod edit;
mod ids;
mod model;
mod problem;
mod text;
mod value;

pub use catalogue::{Pin, Spec, Unset};
pub use compile::{Compiled, CompiledNode, Note};
pub use ids::IdSource;
pub use model::{Graph, Margin, Node, Parameter, Role, Scope, Signature, Variable, Wire};
pub use problem::Problem;
pub use value::{Literal, PinType};
