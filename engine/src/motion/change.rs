//! The changes to a living agent that hosts, systems, leaves and scripts can all ask for.

use super::Impulse;
use crate::{Attribute, CrowdId};

/// One change to one agent.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AgentChange {
    Set(Attribute),
    Impulse(Impulse),
    /// A move to this crowd.
    Transfer(CrowdId),
}
