//! Smart objects and claims on cover.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::agents::{Location, Slots};
use super::durable::{self, Flag};
use super::{AgentId, item};
use crate::Result;

#[derive(Deserialize)]
pub(super) struct Objects {
    kinds: Vec<Kind>,
    objects: Vec<Option<Object>>,
    bookings: BTreeMap<AgentId, Booking>,
}

#[derive(Deserialize)]
struct Kind {
    name: String,
}

#[derive(Deserialize)]
struct Object {
    kind: usize,
    slots: Vec<([f32; 3], Option<AgentId>)>,
    line: Vec<[f32; 3]>,
    queue: Vec<AgentId>,
    duration: f32,
    uses: u64,
}

#[derive(Deserialize)]
struct Booking {
    until: Option<u64>,
}

impl Objects {
    pub(super) fn migrate(
        &self,
        slots: &Slots,
        crowds: &[durable::Crowd],
    ) -> Result<durable::Objects> {
        // A booking lasts only while the `UseObject` that made it runs, so that node is looked for.
        let mut running = BTreeMap::new();
        for (crowd, behaviour) in crowds.iter().map(|crowd| &crowd.behaviour).enumerate() {
            let nodes = behaviour.iter().flat_map(|behaviour| &behaviour.nodes);
            for node in nodes.filter(|node| node.node_type == "UseObject") {
                let rows = node.flags.get(&Flag::Running).into_iter().flat_map(|rows| rows.iter());
                running.extend(rows.map(|row| ((crowd, row), &node.path)));
            }
        }
        let booking = |agent: AgentId| -> Result<_> {
            let Location { crowd, row } = slots.locate(agent)?;
            Ok(durable::Booking {
                agent: agent.bits(),
                node: running.get(&(crowd, row)).copied().cloned(),
                end_tick: self.bookings.get(&agent).and_then(|booking| booking.until),
            })
        };
        let object = |object: &Object| -> Result<_> {
            let slot =
                |&(place, user): &(_, Option<_>)| Ok((place, user.map(booking).transpose()?));
            Ok(durable::Object {
                kind: item(&self.kinds, object.kind, "kind of object")?.name.clone(),
                duration: object.duration,
                slots: object.slots.iter().map(slot).collect::<Result<_>>()?,
                queue_places: object.line.clone(),
                queue: object.queue.iter().copied().map(booking).collect::<Result<_>>()?,
                uses: object.uses,
            })
        };
        let objects = self.objects.iter().map(|entry| entry.as_ref().map(object).transpose());
        Ok(durable::Objects {
            kinds: self.kinds.iter().map(|kind| kind.name.clone()).collect(),
            objects: objects.collect::<Result<_>>()?,
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Shelter {
    /// By the bits of the point.
    claims: BTreeMap<[u32; 2], AgentId>,
}

impl Shelter {
    pub(super) fn migrate(self) -> Vec<durable::CoverClaim> {
        let claim = |(point, agent): ([u32; 2], AgentId)| durable::CoverClaim {
            point: [point[0], point[1], 0].map(f32::from_bits),
            agent: agent.bits(),
        };
        self.claims.into_iter().map(claim).collect()
    }
}
