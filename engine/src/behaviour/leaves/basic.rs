//! Leaves about the agent itself, and points to go to.

use throng_systems::decide::StatusMasks;
use throng_systems::math::{Vec3, distance_squared};

use super::{AROUND, BuiltInLeaf, FOUND, LeafFn, Requirement, leaf, metres, number, output, point};
use crate::behaviour::leaf_context::{LeafContext, attempt, each, succeed};
use crate::behaviour::ports::{Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::{COORDINATE, NUMBER, SHARE};
use crate::core::pack_agent;
use crate::navigation::{pick_place, reachable_from};
use crate::{Tactic, ValueKind};

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "IsAbove",
        "Succeeds if a value is greater than a threshold",
        &[
            number("value", NUMBER, "What must be greater"),
            number("threshold", NUMBER, "What must be less"),
        ],
        LeafFn::Condition(is_above),
    ),
    leaf(
        "Chance",
        "Succeeds at random",
        &[number("probability", SHARE, "From 0 to 1, drawn anew on each tick")],
        LeafFn::Condition(chance),
    ),
    leaf(
        "Locate",
        "Stores where the agent is, who it is, and the time",
        &[
            output("position", ValueKind::Point, "Where the agent is").optional(),
            output("who", ValueKind::Agent, "Who it is").optional(),
            output("time", ValueKind::Number, "Seconds since the simulation began").optional(),
            output("interval", ValueKind::Number, "Seconds between two ticks of its tree")
                .optional(),
        ],
        LeafFn::Instant(locate),
    ),
    leaf("Despawn", "Removes the agent at the end of the step", &[], LeafFn::Instant(despawn)),
    leaf(
        "PickPoint",
        "Picks a random spot that the agent can reach",
        &[AROUND, metres("within"), FOUND],
        LeafFn::Instant(pick_point),
    ),
    leaf(
        "NextHop",
        "Stores the waypoint to go to next",
        &[
            point("other", "Where the other party is"),
            Port::new(
                "tactic",
                PortType::Choice(&["approach", "attack", "retreat"]),
                "What to do about it",
            )
            .with_default("approach"),
            FOUND,
        ],
        LeafFn::Instant(next_hop),
    )
    .requiring(Requirement::Waypoints),
];

fn is_above(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [value, threshold] = context.ports();
    each(agents, |lane| Some(context.number(value, lane) > context.number(threshold, lane)))
}

fn chance(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [probability] = context.ports();
    each(agents, |lane| Some(context.random(lane).unit() < context.number(probability, lane)))
}

fn locate(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([position, who, time, interval], now) =
        (context.ports(), (context.env.tick as f64 * f64::from(context.env.dt)) as f32);
    succeed(agents, |lane| {
        context.store_place(position, lane, context.here(lane));
        context.store(who, lane, pack_agent(Some(context.columns.ids[lane])));
        context.store_number(time, lane, now);
        context.store_number(interval, lane, context.interval());
    })
}

fn despawn(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    succeed(agents, |lane| context.outbox.push(Request::Despawn(context.columns.ids[lane])))
}

fn pick_point(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [around, within, point] = context.ports();
    attempt(agents, |lane| {
        let (place, within) = (context.columns.view().start(lane), context.number(within, lane));
        let centre = context.place_or_here(around, lane)?;
        let reachable =
            reachable_from(context.env.terrain, place, context.columns.bodies[lane].radius);
        let is_near = |to: &Vec3| distance_squared(*to, centre) <= within * within;
        let [low, high, home] = [-within, within, 0.0].map(|by| centre + Vec3::new(by, by, 0.0));
        let picked = pick_place(&mut context.random(lane), (low, high), home, |to| {
            Some(to).filter(is_near).and_then(&reachable).filter(is_near)
        })?;
        context.store_place(point, lane, picked.map(|coordinate| COORDINATE.clamp(coordinate)));
        Some(())
    })
}

fn next_hop(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [other, tactic, point] = context.ports();
    let tactic = [Tactic::Approach, Tactic::Attack, Tactic::Retreat][tactic.index()];
    attempt(agents, |lane| {
        let hop = tactic.next_hop(
            context.env.terrain?,
            context.columns.positions[lane],
            context.point(other, lane)?,
        )?;
        context.store_place(point, lane, hop.extend(0.0));
        Some(())
    })
}
