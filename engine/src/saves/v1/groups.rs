//! Groups and units.

use serde::Deserialize;

use super::values::Raw;
use super::{AgentId, Texts, durable};

#[derive(Deserialize)]
pub(super) struct Groups {
    all: Vec<Group>,
    formed: u64,
}

#[derive(Deserialize)]
struct Group {
    id: u64,
    members: Vec<AgentId>,
    shape: durable::FormationShape,
    spacing: f32,
    radius: f32,
    heading: [f32; 2],
    is_dismissed: bool,
}

impl Groups {
    pub(super) fn migrate(self) -> durable::Groups {
        let group = |group: Group| durable::Group {
            id: group.id,
            members: group.members.into_iter().map(AgentId::bits).collect(),
            shape: group.shape,
            spacing: group.spacing,
            radius: group.radius,
            heading: group.heading,
            has_arrived: group.is_dismissed,
        };
        durable::Groups { groups: self.all.into_iter().map(group).collect(), next_id: self.formed }
    }
}

#[derive(Deserialize)]
pub(super) struct Units {
    ranks: Vec<String>,
    all: Vec<Unit>,
    /// By an agent's index: its squad, and its own order.
    posts: Vec<Option<(u32, Option<Word>)>>,
    promoted: Vec<u32>,
}

#[derive(Deserialize)]
struct Unit {
    rank: usize,
    superior: Option<u32>,
    parts: Vec<u32>,
    members: Vec<AgentId>,
    centre: [f32; 2],
    order: Option<Word>,
    report: Option<Word>,
}

#[derive(Clone, Copy, Deserialize)]
struct Word {
    text: Raw,
    place: Option<[f32; 2]>,
    tick: u64,
}

impl Units {
    pub(super) fn migrate(self, texts: &Texts) -> durable::Units {
        let Self { ranks, all, posts, promoted } = self;
        let dispatch = |Word { text, place, tick }| durable::Dispatch {
            text: texts.text(text),
            place: place.map(Into::into),
            tick,
        };
        let member = |agent: AgentId| {
            let post = posts.get(agent.slot as usize).copied().flatten();
            (agent.bits(), post.and_then(|(_, order)| order).map(dispatch))
        };
        let unit = |unit: Unit| durable::Unit {
            rank: unit.rank,
            superior: unit.superior,
            parts: unit.parts,
            members: unit.members.into_iter().map(member).collect(),
            centre: [unit.centre[0], unit.centre[1], 0.0],
            order: unit.order.map(dispatch),
            report: unit.report.map(dispatch),
        };
        durable::Units { ranks, units: all.into_iter().map(unit).collect(), promoted }
    }
}
