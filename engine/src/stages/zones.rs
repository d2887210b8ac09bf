//! Notes who has moved into an exit, onto a gauge or into the way of a source.

use super::Notice;
use crate::state::{Rules, Zone, Zones};
use crate::store::{OrderKind, View};

pub(super) fn visit_zones(
    zones: &Zones,
    rules: &Rules,
    view: View<'_>,
    tick: u64,
    notices: &mut Vec<(u16, Notice)>,
) {
    for row in 0..view.ids.len() {
        let (place, radius) = (view.place(row), view.physiques[row].radius);
        // One that arrives just short of a narrow exit, or steps right over it, leaves too.
        let arrival = (view.orders[row].kind == OrderKind::Arrived && !rules.exits.is_empty())
            .then(|| view.goal(row));
        let mut exit = arrival.and_then(|goal| zones.exit_at(goal, &rules.exits));
        for zone in zones.near(place.truncate(), radius) {
            let is_in = match zone {
                Zone::Exit(_) => {
                    exit = exit.or_else(|| zones.exit_at(place, &rules.exits));
                    false
                }
                Zone::Source(source) => {
                    zones.sources[source as usize].is_hindered_by(place, radius, tick)
                }
                Zone::Gauge(gauge) => {
                    zones.gauges[gauge as usize].is_on(tick)
                        && zones.gauges[gauge as usize].ground.holds(place)
                }
            };
            notices.extend(is_in.then_some((row as u16, Notice::In(zone))));
        }
        if let Some(exit) = exit {
            // Leaving is its arrival, which must not be told twice.
            if arrival.is_some() {
                notices.retain(
                    |notice| !matches!(notice, (at, Notice::Arrived) if usize::from(*at) == row),
                );
            }
            notices.push((row as u16, Notice::In(Zone::Exit(exit))));
        }
    }
}
