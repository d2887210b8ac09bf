//! The table `[[policy]]` of a scene, and the keys of an observation.

use std::path::Path;

use super::load;
use crate::core::limits::{CELL_SIZE, OBSERVED_RANGE};
use crate::formats::toml_table::{Field, Table};
use crate::{Network, Observation, Policy, Result, Teams};

pub(super) const OBSERVATION_KEYS: &str = "frame velocity goal neighbours rays values patches";

pub(super) fn parse_policy(table: Table<'_>, folder: &Path) -> Result<Policy> {
    let table = table.with_keys(&format!("name file {OBSERVATION_KEYS}"))?;
    Ok(Policy::new(
        table.need("[[policy]]", "name")?.text()?,
        parse_observation(table)?,
        load(table.need("[[policy]]", "file")?, folder, Network::load)?,
    ))
}

pub(super) fn parse_observation(table: Table<'_>) -> Result<Observation> {
    let range = |table: Table<'_>, owner| table.need(owner, "range")?.number(OBSERVED_RANGE);
    let mut observation = table.set(Observation::default(), "frame", |observation, field| {
        Ok(observation.frame(field.text()?.parse()?))
    })?;
    observation = table.set(observation, "velocity", |observation, field| {
        Ok(if field.truth()? { observation.velocity() } else { observation })
    })?;
    observation = table.set(observation, "goal", |observation, field| {
        Ok(observation.goal(range(field.table()?.with_keys("range")?, "`goal`")?))
    })?;
    for list in table.tables("neighbours")? {
        let list = list.with_keys("count range teams")?;
        let teams = list.set(Teams::All, "teams", |_, field| field.text()?.parse())?;
        observation = observation.neighbours(
            list.need("`neighbours`", "count")?.whole()?,
            range(list, "`neighbours`")?,
            teams,
        );
    }
    observation = table.set(observation, "rays", |observation, field| {
        let rays = field.table()?.with_keys("count range")?;
        Ok(observation.rays(rays.need("`rays`", "count")?.whole()?, range(rays, "`rays`")?))
    })?;
    for key in table.get("values").map_or(Vec::new(), Field::list) {
        observation = observation.value(key.text()?);
    }
    for patch in table.tables("patches")? {
        let patch = patch.with_keys("layer side spacing")?;
        let need = |key| patch.need("a patch", key);
        observation = observation.patch(
            need("layer")?.text()?,
            need("side")?.whole()?,
            need("spacing")?.number(CELL_SIZE)?,
        );
    }
    observation.check().map(|()| observation).map_err(|error| error.at_line(table.line))
}
