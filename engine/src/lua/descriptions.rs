//! The descriptions that scripts give as tables. Those that a scene file has too go through its readers.

use super::ScriptValue;
use super::queries::whole_numbers;
use crate::{Attribute, Controls, Error, Formation, Hit, Impulse, Query, Result};

/// A table as the text of a scene file. A text is taken for such already.
pub(super) fn toml(value: &ScriptValue) -> Result<String> {
    match value {
        ScriptValue::Text(text) => Ok(text.clone()),
        ScriptValue::Record(fields) => Ok(toml_table(fields)?.to_string()),
        _ => Err(value.expected("keys", "a table with named keys")),
    }
}

fn toml_table(fields: &[(String, ScriptValue)]) -> Result<toml::Table> {
    fields.iter().map(|(key, value)| Ok((key.clone(), toml_value(key, value)?))).collect()
}

fn toml_value(key: &str, value: &ScriptValue) -> Result<toml::Value> {
    Ok(match *value {
        ScriptValue::Boolean(truth) => truth.into(),
        ScriptValue::Number(number) if number as i64 as f64 == number => (number as i64).into(),
        ScriptValue::Number(number) => number.into(),
        ScriptValue::Point([x, y, 0.0]) => vec![x, y].into(),
        ScriptValue::Point(point) => point.to_vec().into(),
        ScriptValue::Text(ref text) => text.as_str().into(),
        ScriptValue::List(ref items) => {
            items.iter().map(|item| toml_value(key, item)).collect::<Result<Vec<_>>>()?.into()
        }
        ScriptValue::Record(ref fields) => toml_table(fields)?.into(),
        ScriptValue::Nil | ScriptValue::Agent(_) => {
            return Err(value.expected(key, "something that a scene file can hold"));
        }
    })
}

pub(super) fn attribute(name: &ScriptValue, value: &ScriptValue) -> Result<Attribute> {
    let name = name.text("attribute")?;
    Attribute::named(name, value.truth(name).map(f32::from).or_else(|_| value.number(name))?)
}

pub(super) fn impulse(velocity: &ScriptValue, braking: &ScriptValue) -> Result<Impulse> {
    let impulse = Impulse::new(velocity.point("velocity")?);
    braking.given().map_or(Ok(impulse), |braking| Ok(impulse.braking(braking.number("braking")?)))
}

pub(super) fn formation(shape: &ScriptValue, spacing: &ScriptValue) -> Result<Formation> {
    let formation: Formation = shape.text("formation")?.parse()?;
    spacing
        .given()
        .map_or(Ok(formation), |spacing| Ok(formation.spacing(spacing.number("spacing")?)))
}

pub(super) fn controls(options: &ScriptValue) -> Result<Controls> {
    let [heading, run, jump] = options.options(["heading", "run", "jump"])?;
    let is_set =
        |given: Option<&ScriptValue>, name| given.map_or(Ok(false), |given| given.truth(name));
    let heading = heading.map_or(Ok([0.0; 2]), |heading| heading.point("heading"))?;
    Ok(Controls::default().heading(heading).run(is_set(run, "run")?).jump(is_set(jump, "jump")?))
}

pub(super) fn query(options: &ScriptValue) -> Result<Query> {
    let [
        at,
        within,
        direction,
        angle,
        to,
        radius,
        corners,
        teams,
        heights,
        except,
        limit,
        in_sight,
    ] = options.options([
        "at",
        "within",
        "direction",
        "angle",
        "to",
        "radius",
        "box",
        "teams",
        "heights",
        "except",
        "limit",
        "in_sight",
    ])?;
    let at = at.map(|at| at.place("at")).transpose()?;
    let mut query = match (
        at,
        within,
        [direction, angle],
        [to, radius],
        corners.map(ScriptValue::items),
    ) {
        (Some(at), None, [None, None], [None, None], None) if limit.is_some() => {
            Query::nearest(at, 0)
        }
        (Some(at), Some(within), [None, None], [None, None], None) => {
            Query::within(at, within.number("within")?)
        }
        (Some(at), Some(within), [Some(direction), Some(angle)], [None, None], None) => {
            Query::in_cone(
                at,
                direction.point("direction")?,
                angle.number("angle")?,
                within.number("within")?,
            )
        }
        (Some(at), None, [None, None], [Some(to), radius], None) => Query::sweep(
            at,
            to.place("to")?,
            radius.map_or(Ok(0.0), |radius| radius.number("radius"))?,
        ),
        (None, None, [None, None], [None, None], Some([corner, opposite])) => {
            Query::in_box(corner.point("box")?, opposite.point("box")?)
        }
        _ => {
            return Err(Error::invalid(
                "a query needs `box` with two corners, or `at` with `limit`, with `within` and any `direction` and `angle`, or with `to` and any `radius`",
            ));
        }
    };
    query =
        teams.map_or(Ok(query), |teams| whole_numbers(teams).map(|teams| query.teams(teams)))?;
    query = heights.map_or(Ok(query), |both| {
        both.point("heights").map(|[low, high]| query.heights(low, high))
    })?;
    query =
        except.map_or(Ok(query), |agent| agent.agent("except").map(|agent| query.except(agent)))?;
    query = limit
        .map_or(Ok(query), |limit| limit.whole("limit").map(|limit| query.limit(limit as usize)))?;
    Ok(if in_sight.map_or(Ok(false), |own| own.truth("in_sight"))? {
        query.in_sight()
    } else {
        query
    })
}

/// The answer to a query.
pub(super) fn hits(hits: &[Hit]) -> ScriptValue {
    let hit = |hit: &Hit| {
        ScriptValue::record([("agent", hit.agent.into()), ("distance", hit.distance.into())])
    };
    ScriptValue::list(hits.iter().map(hit))
}
