//! The chain of command. Units count from 0, and ranks are added by `throng_add_toml`.

use std::ffi::c_char;
use std::ptr;

use throng::{Dispatch, UnitId};

use crate::pointers::{Capacity, In, Out};
use crate::pool::ResultPool;
use crate::types::{agent_id, agent_of, agents_of};
use crate::{ThrongAgentId, ThrongResult, ThrongSimulation, ThrongVec2, ThrongVec3};

fn unit_of(number: u32) -> UnitId {
    UnitId::from_bits(number.into())
}

/// Makes a unit of the lowest rank from 1 to 256 agents that are in none. The first leads it. Add `ranks`
/// first, by `throng_add_toml`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_form_unit(
    simulation: Out<ThrongSimulation>,
    agents: In<ThrongAgentId>,
    count: usize,
    mut id: Out<u32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        id.put_with(
            "id",
            || Ok(simulation.form_unit(&agents_of(&agents, count)?)?.to_bits() as u32),
        )
    })
}

/// Makes a unit of the next rank from units of one rank that are part of no other.
#[unsafe(no_mangle)]
pub extern "C" fn throng_join_units(
    simulation: Out<ThrongSimulation>,
    units: In<u32>,
    count: usize,
    mut id: Out<u32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let parts: Vec<_> = units.slice("units", count)?.iter().copied().map(unit_of).collect();
        id.put_with("id", || Ok(simulation.join_units(&parts)?.to_bits() as u32))
    })
}

/// Gives a unit an order, which its members' trees can read. If `place` is null, the order keeps the place
/// of the last one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_order_unit(
    simulation: Out<ThrongSimulation>,
    unit: u32,
    task: In<c_char>,
    place: In<ThrongVec3>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let place = place.given().map(|place| place.get("place")).transpose()?;
        Ok(simulation.order_unit_to(
            unit_of(unit),
            task.text("task")?,
            place.map(|own| own.place()),
        )?)
    })
}

/// Reads the units that an agent is in, from the lowest rank up.
#[unsafe(no_mangle)]
pub extern "C" fn throng_read_units_of(
    simulation: Out<ThrongSimulation>,
    agent: ThrongAgentId,
    units: Out<u32>,
    capacity: usize,
    count: Out<usize>,
) -> ThrongResult {
    simulation.with(|simulation| {
        units.list(
            "units",
            Capacity(capacity, count),
            simulation.units_of(agent_of(agent)?)?.map(|unit| unit.to_bits() as u32),
        )
    })
}

/// A unit as it is now.
#[repr(C)]
pub struct ThrongUnit {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The unit that it is part of, or UINT32_MAX.
    pub superior: u32,
    /// The most senior agent in it.
    pub leader: ThrongAgentId,
    /// The steps that had been taken at its last order.
    pub order_tick: u64,
    /// The steps that had been taken at its last report.
    pub report_tick: u64,
    /// The name of its rank.
    pub rank: *const c_char,
    /// The task of its last order, or null.
    pub order: *const c_char,
    /// The news of its last report, or null.
    pub report: *const c_char,
    /// Its parts that have members left, by seniority.
    pub parts: *const u32,
    /// For the lowest rank, its members by seniority.
    pub members: *const ThrongAgentId,
    /// The length of `parts`.
    pub part_count: u32,
    /// The length of `members`.
    pub member_count: u32,
    /// The place of its last order; all NAN if there is none.
    pub order_place: ThrongVec3,
    /// The place of its last report; all NAN if there is none.
    pub report_place: ThrongVec3,
    /// The mean position of the agents in it and its parts.
    pub centre: ThrongVec2,
    /// The number of those agents.
    pub strength: u64,
}

fn dispatch(given: Option<Dispatch>, pool: &ResultPool) -> (*const c_char, ThrongVec3, u64) {
    let nowhere = [f32::NAN; 2];
    given.map_or((ptr::null(), ThrongVec3::above(nowhere, f32::NAN), 0), |own| {
        let place = ThrongVec3::above(own.place.unwrap_or(nowhere), own.height.unwrap_or(f32::NAN));
        (pool.intern(&own.text), place, own.tick)
    })
}

/// Gets a unit.
#[unsafe(no_mangle)]
pub extern "C" fn throng_get_unit(
    simulation: Out<ThrongSimulation>,
    unit: u32,
    mut state: Out<ThrongUnit>,
) -> ThrongResult {
    simulation.pooled(|simulation, pool| {
        let unit = simulation.unit(unit_of(unit))?;
        let (order, order_place, order_tick) = dispatch(unit.order, pool);
        let (report, report_place, report_tick) = dispatch(unit.report, pool);
        state.write(
            "state",
            ThrongUnit {
                size: 0,
                superior: unit.superior.map_or(u32::MAX, |unit| unit.to_bits() as u32),
                leader: agent_id(unit.leader),
                rank: pool.intern(&unit.rank),
                parts: pool.numbers(unit.parts.iter().map(|part| part.to_bits())),
                members: pool.ids(unit.members.iter().map(|&member| agent_id(member))),
                part_count: unit.parts.len() as u32,
                member_count: unit.members.len() as u32,
                centre: unit.centre.into(),
                strength: unit.strength as u64,
                order,
                order_place,
                order_tick,
                report,
                report_place,
                report_tick,
            },
        )
    })
}
