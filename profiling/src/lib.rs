//! Internal to Throng: zones, stage timings, Tracy and trace export. Use the `throng` crate.

mod stages;
mod trace;
mod tracy;

pub use stages::StageTimes;
pub use trace::{Span, Trace};
pub use tracy::{Plot, Zone, frame_mark, name_thread, plot};
