//! Leaves that write, read and follow influence layers.

use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::Vec2;

use super::moving::SteeringStep;
use super::{AROUND, BuiltInLeaf, FOUND, LeafFn, PACE, leaf, metres, number, output, point};
use crate::ValueKind;
use crate::behaviour::leaf_context::{LeafContext, attempt};
use crate::behaviour::ports::{Port, PortType};
use crate::core::limits::AMOUNT;
use crate::navigation::reachable_from;

const LAYER: Port<'_> =
    Port::new("layer", PortType::Layer { is_written: false }, "The name of an influence layer");
const AT: Port<'_> = point("at", "Where; by default where the agent is").optional();
const VALUE: Port<'_> = output("value", ValueKind::Number, "The layer's value there");
/// The sign for each choice of the ports `best` and `direction`.
const SIGNS: [f32; 2] = [1.0, -1.0];

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "Stamp",
        "Adds to an influence layer",
        &[
            Port { port_type: PortType::Layer { is_written: true }, ..LAYER },
            number("amount", AMOUNT, "What to add").with_default("1"),
            AT,
        ],
        LeafFn::Instant(stamp),
    ),
    leaf(
        "SampleInfluence",
        "Reads an influence layer",
        &[LAYER, VALUE, AT],
        LeafFn::Instant(sample),
    ),
    leaf(
        "FindSpot",
        "Finds the highest or lowest spot of an influence layer",
        &[
            LAYER,
            Port::new("best", PortType::Choice(&["highest", "lowest"]), "Which value is best")
                .with_default("highest"),
            metres("within"),
            AROUND,
            FOUND,
            VALUE.optional(),
        ],
        LeafFn::Instant(find_spot),
    ),
    leaf(
        "FollowInfluence",
        "Follows the slope of an influence layer",
        &[
            LAYER,
            Port::new("direction", PortType::Choice(&["up", "down"]), "Which way along the slope")
                .with_default("up"),
            PACE,
        ],
        LeafFn::Action(follow),
    ),
];

fn stamp(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [layer, amount, at] = context.ports();
    let layer = context.prefetched_layer(layer, at, agents, true);
    attempt(agents, |lane| {
        context.place_or_here(at, lane).map(|at| layer.stamp(at, context.number(amount, lane)))
    })
}

fn sample(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [layer, value, at] = context.ports();
    let layer = context.prefetched_layer(layer, at, agents, false);
    attempt(agents, |lane| {
        context
            .place_or_here(at, lane)
            .map(|at| context.store_number(value, lane, layer.sample(context.on_floor(at, lane))))
    })
}

fn find_spot(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [layer, best, within, around, point, value] = context.ports();
    attempt(agents, |lane| {
        let reachable = reachable_from(
            context.env.terrain,
            context.columns.view().start(lane),
            context.columns.bodies[lane].radius,
        );
        let disc = (
            context.on_floor(context.place_or_here(around, lane)?, lane),
            context.number(within, lane),
        );
        let (spot, found) =
            context
                .layer(layer)
                .sampler()
                .best_cell(disc, SIGNS[best.index()], |spot| reachable(spot).is_some())?;
        context.store_place(point, lane, spot);
        context.store_number(value, lane, found);
        Some(())
    })
}

fn follow(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [layer, direction, pace] = context.ports();
    context.steer(call, agents, pace, |context, lane, _| {
        match context.layer(layer).sampler().uphill(context.here(lane)) {
            Vec2::ZERO => SteeringStep::Done(true),
            uphill => {
                SteeringStep::Toward(context.point_ahead(lane, uphill * SIGNS[direction.index()]))
            }
        }
    })
}
