//! Learned policies: an agent's observation, the network that turns it into an action, and the
//! movement that follows.

mod api;
#[cfg_attr(feature = "tract", path = "tract.rs")]
#[cfg_attr(not(feature = "tract"), path = "absent.rs")]
mod general;
mod network;
mod observation;
mod onnx;
mod perceptron;
mod policy;
mod sensor;
mod weights;

pub use network::Network;
pub use observation::{Frame, Observation, Teams};
pub use policy::Policy;
pub(crate) use policy::{Policies, Ready};
pub(crate) use sensor::{FLOOR_GAP, Nearby, Scenery, Sensor, Subject};
