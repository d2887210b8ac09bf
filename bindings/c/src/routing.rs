//! How agents and path finders choose their way.

use std::ffi::c_char;

use throng::Routing;

use crate::ThrongBool;
use crate::failure::Result;
use crate::pointers::In;
use crate::types::Builder;

/// What an area or a link costs, in place of the map's own cost.
#[repr(C)]
pub struct ThrongAreaCost {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The cost per metre, from 0.001 to 10,000, or INFINITY to keep out of the area.
    pub cost: f32,
    /// The area's or link's name, or one of its flags.
    pub name: In<c_char>,
}

/// What ground costs, and how paths are found.
#[repr(C)]
pub struct ThrongRouting {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether to go as near as possible to a goal that cannot be reached.
    pub partial: ThrongBool,
    /// The search as a scene file names it, such as "astar"; by default the fastest that suits the map.
    pub search: In<c_char>,
    /// The costs of areas and links. If several apply, the last one counts.
    pub costs: In<ThrongAreaCost>,
    /// The length of `costs`.
    pub cost_count: usize,
    /// Any keys of a crowd's `routing`, such as `influence`; may be null.
    pub keys: In<c_char>,
}

impl In<ThrongRouting> {
    pub(crate) fn routing(&self) -> Result<Routing> {
        let given = self.read_or_default("routing")?;
        let search = given.search.optional_text("search")?.map(str::parse).transpose()?;
        let routing = Routing::from_toml(given.keys.optional_text("keys")?.unwrap_or(""))?
            .unless_zero(given.partial != 0, Routing::partial)
            .if_some(search, Routing::search);
        given.costs.read_all("costs", given.cost_count)?.iter().try_fold(
            routing,
            |routing, area| {
                let name = area.name.text("name")?;
                Ok(match area.cost {
                    f32::INFINITY => routing.avoid(name),
                    cost => routing.cost(name, cost),
                })
            },
        )
    }
}
