//! The only code that names Tracy. Without the `tracy` feature every item compiles to nothing.

#[cfg(feature = "tracy")]
use tracy_client::{Client, plot_name};

/// A quantity that is sampled once per tick.
#[derive(Clone, Copy, Debug)]
pub enum Plot {
    /// Living agents.
    Agents,
    /// Path requests that are not yet answered.
    PendingPaths,
    /// Memory held by the scratch arenas.
    ArenaBytes,
}

impl Plot {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Agents => "agents",
            Self::PendingPaths => "pending paths",
            Self::ArenaBytes => "arena bytes",
        }
    }
}

/// A Tracy zone that lasts until it is dropped.
#[must_use]
pub struct Zone {
    #[cfg(feature = "tracy")]
    _span: tracy_client::Span,
}

impl Zone {
    /// Opens a zone on this thread.
    #[inline]
    pub fn enter(_name: &'static str) -> Self {
        Self {
            #[cfg(feature = "tracy")]
            _span: Client::start().span_alloc(Some(_name), _name, file!(), line!(), 0),
        }
    }
}

/// Marks the end of a tick.
#[inline]
pub fn frame_mark() {
    #[cfg(feature = "tracy")]
    Client::start().frame_mark();
}

/// Gives the calling thread its name in the profiler.
#[inline]
pub fn name_thread(_name: &str) {
    #[cfg(feature = "tracy")]
    Client::start().set_thread_name(_name);
}

/// Adds a point to a plot.
#[inline]
pub fn plot(_plot: Plot, _value: f64) {
    #[cfg(feature = "tracy")]
    {
        // Tracy tells plots apart by the address of a literal.
        let name = match _plot {
            Plot::Agents => plot_name!("agents"),
            Plot::PendingPaths => plot_name!("pending paths"),
            Plot::ArenaBytes => plot_name!("arena bytes"),
        };
        Client::start().plot(name, _value);
    }
}

#[cfg(not(feature = "tracy"))]
const _: () = assert!(size_of::<Zone>() == 0 && !std::mem::needs_drop::<Zone>());
