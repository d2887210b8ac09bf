//! Detects the agents that have moved into an exit, onto a gauge or into the way of a source.

use throng_systems::crowd::{CrowdConfig, Notice, Notices, View, Zone};

use super::state::Zones;
use crate::core::Time;

/// Adds a notice for each zone that a row of `view` is in, after the rows have moved.
pub(crate) fn visit_zones(
    zones: &Zones,
    config: &CrowdConfig,
    view: View<'_>,
    Time { tick, dt }: Time,
    notices: &mut Notices,
) {
    let earlier = notices.len();
    for row in 0..view.ids.len() {
        let (place, radius, step) =
            (view.place(row), view.bodies[row].radius, view.velocities[row] * dt);
        let mut has_left = false;
        for zone in zones.near(place.truncate(), 1.1 * radius + step.length()) {
            let is_in = match zone {
                Zone::Exit(exit) => {
                    !has_left
                        && config.exits.binary_search(&exit).is_ok()
                        && zones.exits[exit as usize].is_reached(place, step, radius)
                }
                Zone::Source(source) => {
                    zones.sources[source as usize].is_blocked_by(place, radius, tick)
                }
                Zone::Gauge(gauge) => {
                    zones.gauges[gauge as usize].is_on(tick)
                        && zones.gauges[gauge as usize].shape.contains(place)
                }
            };
            has_left |= is_in && matches!(zone, Zone::Exit(_));
            notices.extend(is_in.then_some((row as u16, Notice::In(zone))));
        }
    }
    // Leaving by an exit is reported as an arrival, so an earlier notice of arrival is withdrawn.
    // The new notices are sorted by row.
    let (earlier, new) = notices.split_at_mut(earlier);
    for (row, notice) in earlier.iter_mut().filter(|(_, notice)| matches!(notice, Notice::Arrived))
    {
        let own = new[new.partition_point(|other| other.0 < *row)..]
            .iter()
            .take_while(|other| other.0 == *row);
        if own.into_iter().any(|other| matches!(other.1, Notice::In(Zone::Exit(_)))) {
            *notice = Notice::Withdrawn;
        }
    }
}
