//! A call from a script to the engine, and how one in the other direction can go wrong.

use serde::{Deserialize, Serialize};

use super::Datum;
use crate::{Error, Result};

/// What the table `throng` holds, besides the functions that define leaves and handlers.
pub(super) const FUNCTIONS: &str = "tick dt time random print scene_value set_scene_value contains agent_count \
    publish bounds is_walkable height cost nearest raycast connects random_place random_place_near \
    spawn scatter agents nearby is_open set_open influence stamp make_sound";

/// The methods of an agent, which is their first argument.
pub(super) const METHODS: &str = "index position height velocity radius speed team status goal sees memory \
    value set_value get set move_to stop despawn crowd teleport";

pub(super) struct Call {
    pub(super) name: &'static str,
    /// Those that are left out are nil.
    pub(super) arguments: [Datum; 3],
    /// What it has cost beyond the size of its arguments and its answer, in the units of a budget.
    pub(super) work: usize,
}

impl Call {
    /// The first of them.
    pub(super) fn arguments<const N: usize>(&self) -> [&Datum; N] {
        std::array::from_fn(|index| &self.arguments[index])
    }
}

/// Whoever is running a script.
pub(super) trait Host {
    fn function(&mut self, call: &mut Call) -> Result<Datum>;

    fn method(&mut self, call: &mut Call) -> Result<Datum>;
}

/// What one call of a script's function may use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Limits {
    pub(super) budget: u64,
    /// Bytes.
    pub(super) memory: usize,
}

pub(crate) struct Fault {
    pub(crate) error: Error,
    /// Whether it passed one of its limits.
    pub(crate) is_overrun: bool,
}
