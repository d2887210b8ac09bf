//! Deferred changes. Trees run in parallel, so a change beyond a leaf's own agent is queued, and
//! applied afterwards in a fixed order.

use throng_systems::decide::{ExceededLimit, Experience};
use throng_systems::math::{Vec2, Vec3};
use throng_systems::sense::{CoverQuery, Sound};

use crate::groups::{PackedDispatch, SubordinateOrder};
use crate::messages::OutgoingMessage;
use crate::motion::AgentChange;
use crate::objects::ObjectQuery;
use crate::{AgentId, Event, Formation, Impulse, Visit};

/// A change that a tree has queued in its chunk's outbox.
pub(crate) enum Request {
    Send(OutgoingMessage),
    Sound(Sound),
    /// Claims a point of cover.
    ClaimCover(AgentId, Vec3, CoverQuery),
    /// Reserves a slot of a smart object, or joins its queue.
    ReserveObject(ObjectQuery),
    /// Starts to use the reserved slot, for the given seconds or else for the object's own
    /// duration.
    UseObject(AgentId, Option<f32>),
    ReleaseObject {
        agent: AgentId,
        leaf: u32,
        has_used: bool,
    },
    /// Has an agent follow a target with a reach, at a pace.
    Follow(AgentId, (AgentId, f32), f32),
    Despawn(AgentId),
    /// This and the next wait for the end of the step.
    Change(AgentId, AgentChange),
    /// Knocks an agent away from a point. It keeps the impulse's direction only if it is on that point.
    KnockAway(AgentId, Vec2, Impulse),
    Order(SubordinateOrder),
    /// Sets the report of the unit with this index.
    Report(u32, PackedDispatch),
    /// Gives the squad with this index a formation. With `None`, the squad breaks ranks.
    FormUp(u32, Option<Formation>),
    /// Updates the Q-table with this index in the agent's crowd.
    Learn(AgentId, u32, Experience),
    /// A node has exceeded a limit for a number of `agents`, of which `agent` is the first.
    LimitExceeded {
        agent: AgentId,
        agents: u32,
        node: usize,
        limit: ExceededLimit,
    },
    /// Adds a visit to a watched agent's trace.
    Trace(AgentId, Visit),
    /// An event for the host: a script's printed text, or the failure of a script or a policy.
    Event(Box<Event>),
    /// Disables a script's function that has exceeded a limit.
    StopFunction {
        script: usize,
        function: usize,
    },
}
