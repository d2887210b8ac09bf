//! Changes to the map of a running simulation.

use std::ffi::c_char;

use throng::{AreaId, LinkId};

use crate::pointers::{In, Out};
use crate::{
    ThrongArea, ThrongBool, ThrongLink, ThrongMap, ThrongOutline, ThrongResult, ThrongSimulation,
    ThrongVec2,
};

/// Lays an area over the ground inside `outline`. For a speed or flags, use `throng_add_toml`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_area(
    simulation: Out<ThrongSimulation>,
    area: In<ThrongArea>,
    outline: In<ThrongOutline>,
    mut id: Out<u32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let (area, outline) = (area.read("area")?.convert()?, outline.read("outline")?.convert()?);
        id.put_with("id", || Ok(simulation.add_area(area, outline)?.to_bits() as u32))
    })
}

/// Removes an area that was added to the simulation, and uncovers what was there.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remove_area(simulation: Out<ThrongSimulation>, area: u32) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.remove_area(AreaId::from_bits(area.into()))?))
}

/// Sets the cost of a metre, from 0.001 to 10,000, for every area and link that has this name or flag.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_cost(
    simulation: Out<ThrongSimulation>,
    name: In<c_char>,
    per_metre: f32,
) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.set_cost(name.text("name")?, per_metre)?))
}

/// Adds a link.
#[unsafe(no_mangle)]
pub extern "C" fn throng_add_link(
    simulation: Out<ThrongSimulation>,
    link: In<ThrongLink>,
    mut id: Out<u32>,
) -> ThrongResult {
    simulation.with(|simulation| {
        let link = link.read("link")?.convert()?;
        id.put_with("id", || Ok(simulation.add_link(link)?.to_bits() as u32))
    })
}

/// Removes any link of the map. Agents that are on it finish their crossing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_remove_link(simulation: Out<ThrongSimulation>, link: u32) -> ThrongResult {
    simulation.with(|simulation| Ok(simulation.remove_link(LinkId::from_bits(link.into()))?))
}

/// Makes ground or wall of all that is inside `outline`, for good: a breach, a bridge, a pit. A level can
/// only lose ground this way.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_walkable(
    simulation: Out<ThrongSimulation>,
    outline: In<ThrongOutline>,
    is_walkable: ThrongBool,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.set_walkable(outline.read("outline")?.convert()?, is_walkable != 0)?)
    })
}

/// Swaps the map for one of its kind that differs only in the box between two opposite corners. This
/// prepares the whole map anew, so prefer the edits above.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replace_map(
    simulation: Out<ThrongSimulation>,
    map: In<ThrongMap>,
    corner: ThrongVec2,
    opposite: ThrongVec2,
) -> ThrongResult {
    simulation.with(|simulation| {
        Ok(simulation.replace_map(map.get("map")?.0.clone(), corner, opposite)?)
    })
}
