//! Leaves that write, read and follow influence layers.

use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::Vec2;

use super::moving::Course;
use super::{AROUND, BuiltIn, FOUND, PACE, Run, leaf, metres, number, output, point};
use crate::ValueKind;
use crate::behaviour::ports::{Form, Port};
use crate::behaviour::work::{Work, attempt};
use crate::core::limits::AMOUNT;
use crate::navigation::reach_from;

const LAYER: Port<'_> =
    Port::new("layer", Form::Layer { is_written: false }, "The name of an influence layer");
const AT: Port<'_> = point("at", "Where; by default where the agent is").optional();
const VALUE: Port<'_> = output("value", ValueKind::Number, "The layer's value there");
/// The sign for each choice of the ports `best` and `direction`.
const SIGNS: [f32; 2] = [1.0, -1.0];

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "Stamp",
        "Adds to an influence layer",
        &[
            Port { form: Form::Layer { is_written: true }, ..LAYER },
            number("amount", AMOUNT, "What to add").or("1"),
            AT,
        ],
        Run::Instant(stamp),
    ),
    leaf("SampleInfluence", "Reads an influence layer", &[LAYER, VALUE, AT], Run::Instant(sample)),
    leaf(
        "FindSpot",
        "Finds the highest or lowest spot of an influence layer",
        &[
            LAYER,
            Port::new("best", Form::Choice(&["highest", "lowest"]), "Which value is best")
                .or("highest"),
            metres("within"),
            AROUND,
            FOUND,
            VALUE.optional(),
        ],
        Run::Instant(find_spot),
    ),
    leaf(
        "FollowInfluence",
        "Follows the slope of an influence layer",
        &[
            LAYER,
            Port::new("direction", Form::Choice(&["up", "down"]), "Which way along the slope")
                .or("up"),
            PACE,
        ],
        Run::Action(follow),
    ),
];

fn stamp(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [layer, amount, at] = work.ports();
    let layer = work.fetched_layer(layer, at, agents, true);
    attempt(agents, |lane| {
        work.point_or_here(at, lane).map(|at| layer.stamp(at, work.number(amount, lane)))
    })
}

fn sample(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [layer, value, at] = work.ports();
    let layer = work.fetched_layer(layer, at, agents, false);
    attempt(agents, |lane| {
        work.point_or_here(at, lane).map(|at| work.store(value, lane, [layer.sample(at), 0.0]))
    })
}

fn find_spot(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [layer, best, within, around, point, value] = work.ports();
    attempt(agents, |lane| {
        let reachable = reach_from(
            work.world.terrain,
            work.columns.view().start(lane),
            work.columns.bodies[lane].radius,
        );
        let disc = (work.point_or_here(around, lane)?, work.number(within, lane));
        let (spot, found) = work.layer(layer).best_cell(disc, SIGNS[best.index()], |spot| {
            reachable(spot.extend(f32::NAN)).is_some()
        })?;
        work.store(point, lane, spot);
        work.store(value, lane, [found, 0.0]);
        Some(())
    })
}

fn follow(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [layer, direction, pace] = work.ports();
    work.steer(call, agents, pace, |work, lane, _| {
        match work.layer(layer).uphill(work.columns.positions[lane]) {
            Vec2::ZERO => Course::Done(true),
            uphill => Course::Toward(work.ahead(lane, uphill * SIGNS[direction.index()])),
        }
    })
}
