//! Zones, which are regions that detect agents: exits, gauges and sources. Start delays are here
//! too, since they share a queue with the choice of exits.

mod api;
mod departures;
mod descriptions;
mod exits;
mod gauges;
mod shape;
mod sources;
mod state;
mod visits;

pub(crate) use departures::OrderContext;
pub use descriptions::{Exit, Gauge, Reading};
pub(crate) use exits::{ExitZone, Exits};
pub(crate) use gauges::GaugeState;
pub(crate) use shape::ZoneShape;
pub(crate) use sources::Spawner;
pub(crate) use state::{ZoneIndex, Zones};
pub(crate) use visits::Watch;
