//! The methods of a [`Simulation`](crate::Simulation) for this feature.

mod functions;
mod handlers;
mod lender;
mod methods;
mod scripts;

pub(crate) use handlers::{run_handlers, start_scripts};
pub(crate) use lender::Lender;
pub use scripts::SceneValue;
