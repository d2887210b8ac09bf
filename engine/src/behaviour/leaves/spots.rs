//! A scored choice among places.

use std::f32::consts::TAU;

use throng_systems::decide::StatusMasks;
use throng_systems::math::{Vec2, Vec3, direction, distance_squared};

use super::candidates::{Candidates, Field, Subject};
use super::{AROUND, BuiltInLeaf, FOUND, LeafFn, Requirement, leaf, metres, number, output, point};
use crate::behaviour::compile::BoundLeaf;
use crate::behaviour::leaf_context::{LeafContext, attempt};
use crate::behaviour::ports::{Binding, Port, PortType};
use crate::behaviour::request::Request;
use crate::behaviour::script::ScriptRole;
use crate::core::limits::{COORDINATE, RANGE};
use crate::core::{PackedValue, pack_number, pack_point};
use crate::navigation::{cover_query, is_hidden_at, reachable_from};
use crate::{Error, Event, Place, Query, Result, ValueKind};

/// The most points in a ring or a grid.
const MAX_SPOTS: f32 = 10_000.0;
const PATTERNS: &[&str] = &["grid", "ring", "cover"];

pub(super) const LEAVES: &[BuiltInLeaf] = &[leaf(
    "PickSpot",
    "Chooses the place with the highest score that the agent can reach, or else the nearest",
    &[
        Port::new("pattern", PortType::Choice(PATTERNS), "Which places to try")
            .with_default("grid"),
        metres("within"),
        AROUND,
        number("spacing", RANGE, "Metres between places").with_default("1"),
        point("threat", "Whose sight `spot.hidden` is about").optional(),
        Port::new(
            "if",
            PortType::About(Subject::Spot, ScriptRole::Filter),
            "A condition, such as: !spot.hidden",
        )
        .optional(),
        Port::new(
            "score",
            PortType::About(Subject::Spot, ScriptRole::Score),
            "Such as: -spot.distance - 5 * spot.agents",
        )
        .optional(),
        FOUND,
        output("best", ValueKind::Number, "Its score").optional(),
    ],
    LeafFn::Instant(pick_spot),
)];

/// What the leaf's pattern needs of the map. Fails if its ports do not go together.
pub(in crate::behaviour) fn requirement(bound: &BoundLeaf) -> Result<Requirement> {
    let pattern = PATTERNS[bound.ports[0].index()];
    if let (Binding::Literal([within, ..], _), Binding::Literal([spacing, ..], _)) =
        (bound.ports[1], bound.ports[3])
    {
        spot_count(pattern, within, spacing)?;
    }
    if bound.candidate.asks_if_hidden() && matches!(bound.ports[4], Binding::Absent) {
        return Err(Error::format("`spot.hidden` needs the port `threat`"));
    }
    Ok(if pattern == "cover" { Requirement::Cover } else { Requirement::None })
}

/// The number of points in a ring, or along half a side of a grid. Fails if that makes too many.
fn spot_count(pattern: &str, within: f32, spacing: f32) -> Result<i32> {
    let (count, all) = match pattern {
        "grid" => (within / spacing, 0.5 * TAU * (within / spacing) * (within / spacing)),
        "ring" => ((TAU * within / spacing).ceil().max(1.0), TAU * within / spacing),
        _ => (0.0, 0.0),
    };
    if all > MAX_SPOTS {
        return Err(Error::invalid(format!(
            "PickSpot can try {MAX_SPOTS} places; give it less `within` or more `spacing`"
        )));
    }
    Ok(count as i32)
}

impl LeafContext<'_> {
    /// Appends the places of the pattern that an agent can reach, nearest first.
    fn append_spots(&self, lane: usize, all: &mut Vec<Vec3>) -> Result<()> {
        let [pattern, within, around, spacing] = self.ports();
        let (pattern, within, spacing) =
            (PATTERNS[pattern.index()], self.number(within, lane), self.number(spacing, lane));
        let (count, first) = (spot_count(pattern, within, spacing)?, all.len());
        let Some(centre) = self.place_or_here(around, lane) else { return Ok(()) };
        let (agent, start) = (self.columns.ids[lane], self.columns.view().start(lane));
        let reachable = reachable_from(self.env.terrain, start, self.columns.bodies[lane].radius);
        let at = |offset: Vec2| {
            let place = centre + offset.extend(0.0);
            // Where its own floor has a wall or a hole, the ground at that point is another floor's.
            let is_on_floor = |spot: &Vec3| {
                centre.z.is_nan()
                    || self.env.terrain.is_none_or(|terrain| {
                        terrain.is_air()
                            || (spot.z - centre.z).abs() <= offset.length() + 1.0
                                && !terrain.is_floor_between(centre, *spot)
                    })
            };
            reachable(place)
                .filter(is_on_floor)
                .filter(|_| place.truncate().abs().max_element() <= COORDINATE.max())
        };
        match pattern {
            "grid" => {
                let cells = (-count..=count)
                    .flat_map(|y| (-count..=count).map(move |x| Vec2::new(x as f32, y as f32)));
                all.extend(
                    cells
                        .map(|cell| cell * spacing)
                        .filter(|offset| offset.length() <= within)
                        .filter_map(at),
                );
            }
            "ring" => all.extend(
                (0..count)
                    .filter_map(|step| at(direction(TAU * step as f32 / count as f32) * within)),
            ),
            _ => all.extend(
                self.env
                    .cover
                    .free_within(agent, centre, within)
                    .filter(|&place| reachable(place).is_some()),
            ),
        }
        all[first..].sort_by_cached_key(|place| {
            [distance_squared(*place, start), place.x, place.y, place.z].map(f32::to_bits)
        });
        Ok(())
    }
}

fn read(
    context: &LeafContext<'_>,
    lane: usize,
    &spot: &Vec3,
    (field, _): (&Field, ValueKind),
) -> Option<PackedValue> {
    let [.., spacing, threat] = context.ports::<5>();
    Some(pack_number(match *field {
        Field::Position => return Some(pack_point(context.on_map(spot))),
        Field::Distance => context.distance_to(context.on_map(spot), lane),
        Field::Layer(layer) => context.env.layers[layer].sampler().sample(context.on_map(spot)),
        Field::Hidden => {
            let (body, threat) = (
                (spot, context.columns.bodies[lane].radius, context.config.eye_height),
                context.place(threat, lane)?,
            );
            let is_hidden =
                |terrain| is_hidden_at(terrain, &cover_query(terrain, body, threat, 0.0), spot);
            context.env.terrain.is_some_and(is_hidden).into()
        }
        Field::Agents => {
            let query = Query::within(Place::xyz(spot), context.number(spacing, lane));
            context.env.search().ok()?.count(&query.except(context.columns.ids[lane])).ok()? as f32
        }
        _ => return None,
    }))
}

fn pick_spot(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([.., point, score], mut refusal) = (context.ports::<9>(), None);
    let candidates = Candidates::gather(agents, |lane, all| {
        if let Err(error) = context.append_spots(lane, all) {
            refusal.get_or_insert((context.columns.ids[lane], 0, error)).1 += 1;
        }
    });
    let refusal = refusal.map(|(agent, agents, error)| Event::OverBudget { agent, agents, error });
    context.outbox.extend(refusal.map(|event| Request::Event(Box::new(event))));
    let best = candidates.best(context, read);
    attempt(agents, |lane| {
        let (spot, highest) = best[lane]?;
        context.store_place(point, lane, spot);
        context.store_number(score, lane, highest);
        Some(())
    })
}
