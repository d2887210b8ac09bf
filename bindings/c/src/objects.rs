//! Smart objects, which `throng_add_toml` adds.

use std::ffi::c_char;

use throng::ObjectId;

use crate::pointers::{Capacity, Out};
use crate::types::agent_id;
use crate::{ThrongAgentId, ThrongResult, ThrongSimulation, ThrongVec3};

/// A smart object as it is now.
#[repr(C)]
pub struct ThrongObject {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The object's number, counted from 0.
    pub id: u32,
    /// The number of completed uses.
    pub uses: u64,
    /// Its kind, by which trees ask for it.
    pub kind: *const c_char,
    /// Where each slot is.
    pub slots: *const ThrongVec3,
    /// For each slot, the agent that has it or is on its way to it, or 0.
    pub users: *const ThrongAgentId,
    /// The agents that wait, from the head of the queue.
    pub queue: *const ThrongAgentId,
    /// The length of `slots` and of `users`.
    pub slot_count: u32,
    /// The length of `queue`.
    pub queue_count: u32,
}

/// Reads all smart objects, in the order in which they were added.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_objects(
    simulation: Out<ThrongSimulation>,
    objects: Out<ThrongObject>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        let convert = |(id, kind): (ObjectId, &str)| {
            let object = simulation.object(id)?;
            Ok(ThrongObject {
                size: 0,
                id: id.index() as u32,
                uses: object.uses,
                kind: pool.intern(kind),
                slots: pool.points(object.slots.iter().copied().map(ThrongVec3::of)),
                users: pool.ids(object.users.iter().copied().map(agent_id)),
                queue: pool.ids(object.queue.iter().copied().map(agent_id)),
                slot_count: object.slots.len() as u32,
                queue_count: object.queue.len() as u32,
            })
        };
        let all: Vec<_> = simulation.objects().map(convert).collect::<throng::Result<_>>()?;
        objects.list_tagged("objects", Capacity(capacity, count), all.into_iter())
    })
}

/// Removes a smart object. `UseObject` fails for the agents that use it or wait for it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remove_object(
    simulation: Out<ThrongSimulation>,
    object: u32,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.remove_object(ObjectId::from_bits(object.into()))?))
}
