//! The table `[detail]` of a scene.

use crate::core::limits::DISTANCE;
use crate::formats::toml_table::{Field, Table};
use crate::{Detail, Error, Result};

/// The level of detail, and the numbers of the agents that observe.
pub(super) fn parse_detail(table: Table<'_>) -> Result<(Detail, Vec<usize>)> {
    let table = table.with_keys("within observers observing_agents think_every neighbour_gap")?;
    if table.get("observers").or(table.get("observing_agents")).is_none() {
        let cause =
            "[detail] needs `observers` or `observing_agents`; with `observers = []` all are far";
        return Err(Error::format(cause).at_line(table.line));
    }
    let agents = table.get("observing_agents").map_or(Vec::new(), Field::list);
    Ok((parse_detail_keys(table)?, agents.into_iter().map(Field::whole).collect::<Result<_>>()?))
}

/// All but the agents that observe.
pub(super) fn parse_detail_keys(table: Table<'_>) -> Result<Detail> {
    let mut detail = table.set_number(Detail::default(), "within", DISTANCE, Detail::within)?;
    detail = table.set(detail, "observers", |detail, field| {
        Ok(field.points()?.into_iter().fold(detail, Detail::observer))
    })?;
    detail = table.set(detail, "think_every", |detail, field| {
        let detail = detail.think_every(field.whole()?);
        detail.check().map(|()| detail)
    })?;
    table.set_number(detail, "neighbour_gap", DISTANCE, Detail::neighbour_gap)
}
