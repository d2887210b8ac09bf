//! Learned policies: an agent's observation, the network that turns it into an action, and the
//! movement that follows.

mod api;
mod network;
mod observation;
mod onnx;
mod perceptron;
mod policy;
mod sensor;
#[cfg_attr(not(feature = "tract"), path = "absent.rs")]
mod tract;
mod weights;

pub use network::Network;
pub use observation::{Frame, Observation, Teams};
pub use policy::Policy;
pub(crate) use policy::{CheckedPolicy, Policies};
pub(crate) use sensor::{FLOOR_GAP, NeighbourLookup, ObservedScene, Observer, Sensor};
