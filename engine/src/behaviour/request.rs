//! What trees ask for while they run side by side, and only the ordered merge may do.

use throng_systems::decide::{ExceededLimit, Experience};
use throng_systems::math::Vec2;
use throng_systems::sense::{CoverQuery, Sound};

use crate::groups::{Directive, Word};
use crate::messages::Post;
use crate::objects::Customer;
use crate::{AgentId, Event, Formation, Visit};

pub(crate) enum Request {
    Send(Post),
    Sound(Sound),
    /// To claim a point.
    Cover(AgentId, Vec2, CoverQuery),
    Reserve(Customer),
    /// To begin with its slot, for so many seconds if not the object's own.
    Use(AgentId, Option<f32>),
    Release {
        agent: AgentId,
        leaf: u32,
        has_used: bool,
    },
    Despawn(AgentId),
    Order(Directive),
    /// A unit's number, and its news.
    Report(u32, Word),
    /// A squad's number; without a formation, it breaks ranks.
    FormUp(u32, Option<Formation>),
    /// For one of the tables of that agent's crowd.
    Learn(AgentId, u32, Experience),
    /// So many `agents`, from this one, have given up at a node.
    Exceed {
        agent: AgentId,
        agents: u32,
        node: usize,
        limit: ExceededLimit,
    },
    Note(AgentId, Visit),
    /// What a script has printed, or how it or a policy has failed.
    Tell(Box<Event>),
    /// A function of a script has passed a limit.
    Stop {
        script: usize,
        function: usize,
    },
}
