//! The settings that each agent has for itself.

use throng_systems::crowd::{Attributes, BodyParams};

use super::{durable, ensure_rows, members};
use crate::core::limits::SPEED;
use crate::{Attribute, Result};

pub(super) fn capture(column: &[Attributes]) -> durable::Attributes {
    let all = || column.iter();
    durable::Attributes {
        speeds: all().map(|own| own.speed).collect(),
        teams: all().map(|own| own.team).collect(),
        priorities: all().map(|own| own.priority).collect(),
        avoidance_layers: all().map(|own| own.layer).collect(),
        holding: (0..column.len()).filter(|&row| column[row].hold).collect(),
        sight_ranges: all().map(|own| own.sight_range).collect(),
        hearing_thresholds: all().map(|own| own.hearing_threshold).collect(),
        smell_thresholds: all().map(|own| own.smell_threshold).collect(),
    }
}

pub(super) fn write(column: &mut [Attributes], saved: &durable::Attributes) -> Result<()> {
    let durable::Attributes {
        speeds,
        teams,
        priorities,
        avoidance_layers,
        holding,
        sight_ranges,
        hearing_thresholds,
        smell_thresholds,
    } = saved;
    let numbers = [speeds, sight_ranges, hearing_thresholds, smell_thresholds].map(|own| own.len());
    ensure_rows("attributes", column.len(), &numbers)?;
    ensure_rows(
        "attributes",
        column.len(),
        &[teams, priorities, avoidance_layers].map(|own| own.len()),
    )?;
    for (row, own) in column.iter_mut().enumerate() {
        // A speed that was drawn from a range can pass its end by a rounding error.
        (own.speed, own.hold) =
            (SPEED.check("speed", speeds[row] * (1.0 - 1e-6)).map(|_| speeds[row])?, false);
        for attribute in [
            Attribute::Team(teams[row].into()),
            Attribute::Priority(priorities[row].into()),
            Attribute::AvoidanceLayer(avoidance_layers[row].into()),
            Attribute::SightRange(sight_ranges[row]),
            Attribute::HearingThreshold(hearing_thresholds[row]),
            Attribute::SmellThreshold(smell_thresholds[row]),
        ] {
            attribute.check_range()?;
            attribute.write(own, &mut BodyParams { radius: 0.0, max_speed: 0.0 });
        }
    }
    members(holding, column.len())?.for_each(|row| column[row].hold = true);
    Ok(())
}
