//! The tables `[[input]]` and `[[camera]]` of a scene.

use crate::core::{limits, parse_choice};
use crate::formats::toml_table::{Field, Table};
use crate::{Bindings, Camera, Error, Result};

pub(super) fn parse_bindings(table: Table<'_>) -> Result<Bindings> {
    let table = table.with_keys("name exclusive sequence_gap actions")?;
    let mut bindings = Bindings::named(table.need("an input", "name")?.text()?);
    bindings = table
        .set(bindings, "exclusive", |bindings, field| Ok(bindings.exclusive(field.truth()?)))?;
    bindings =
        table.set_number(bindings, "sequence_gap", limits::DURATION, Bindings::sequence_gap)?;
    for action in table.need("an input", "actions")?.table()?.fields() {
        if let Ok(scales) = action.table() {
            for trigger in scales.fields() {
                bindings =
                    bindings.bind_scaled(action.key, trigger.key, trigger.number(limits::NUMBER)?);
            }
        } else {
            for trigger in action.list() {
                bindings = bindings.bind(action.key, trigger.text()?);
            }
        }
        bindings.check().map_err(|error| action.blame(error))?;
    }
    Ok(bindings)
}

/// Reads a camera and its name. The name defaults to the camera's kind.
pub(super) fn parse_camera(table: Table<'_>) -> Result<(String, Camera)> {
    let field = table.need("a camera", "kind")?;
    type Make = fn(Table<'_>) -> Result<Camera>;
    let kinds: [(&str, (Make, &str)); 4] = [
        ("first_person", (|_| Ok(Camera::first_person()), "")),
        ("follow", (|_| Ok(Camera::follow()), "distance lag")),
        ("overhead", (|_| Ok(Camera::overhead()), "distance lag")),
        ("track", (parse_track, "points lag")),
    ];
    let kind = field.text()?;
    let (make, keys) = parse_choice("kind", &kind.replace(['-', ' '], "_"), &kinds)
        .map_err(|error| field.blame(error))?;
    let table =
        table.with_keys(&format!("name kind height field_of_view widen widen_at {keys}"))?;
    let mut camera = table.set_number(make(table)?, "height", limits::OFFSET, Camera::height)?;
    camera = table.set_number(camera, "distance", limits::OFFSET, Camera::distance)?;
    camera = table.set_number(camera, "lag", limits::LAG, Camera::lag)?;
    camera =
        table.set_number(camera, "field_of_view", limits::FIELD_OF_VIEW, Camera::field_of_view)?;
    if table.get("widen").or(table.get("widen_at")).is_some() {
        let number = |key, limit| table.need("a camera that widens", key)?.number(limit);
        camera =
            camera.widen(number("widen", limits::BEARING)?, number("widen_at", limits::SPEED)?);
    }
    camera.check().map_err(|error| error.at_line(table.line))?;
    Ok((table.get("name").map_or(Ok(kind), Field::text)?.to_owned(), camera))
}

fn parse_track(table: Table<'_>) -> Result<Camera> {
    let field = table.need("a track", "points")?;
    let lifted = field
        .places()?
        .into_iter()
        .map(|place| Some([place.xy()[0], place.xy()[1], place.height()?]));
    let points: Option<Vec<_>> = lifted.collect();
    points.map(Camera::track).ok_or_else(|| {
        field.blame(Error::format("each point of a track needs a height, as in [3, 4.5, 2]"))
    })
}
