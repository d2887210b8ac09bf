//! Leaves about the agent itself, and points to go to.

use throng_systems::decide::StatusMasks;
use throng_systems::math::Vec3;

use super::{AROUND, BuiltIn, FOUND, Need, Run, leaf, metres, number, output, point};
use crate::behaviour::ports::{Form, Port};
use crate::behaviour::request::Request;
use crate::behaviour::work::{Work, attempt, each, succeed};
use crate::core::limits::{COORDINATE, NUMBER, SHARE};
use crate::core::pack_agent;
use crate::navigation::{pick_place, reach_from};
use crate::{Tactic, ValueKind};

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "IsAbove",
        "Succeeds if a value is greater than a threshold",
        &[
            number("value", NUMBER, "What must be greater"),
            number("threshold", NUMBER, "What must be less"),
        ],
        Run::Condition(is_above),
    ),
    leaf(
        "Chance",
        "Succeeds at random",
        &[number("probability", SHARE, "From 0 to 1, drawn anew on each tick")],
        Run::Condition(chance),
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
        Run::Instant(locate),
    ),
    leaf("Despawn", "Removes the agent at the end of the step", &[], Run::Instant(despawn)),
    leaf(
        "PickPoint",
        "Picks a random spot that the agent can reach",
        &[AROUND, metres("within"), FOUND],
        Run::Instant(pick_point),
    ),
    leaf(
        "NextHop",
        "Stores the waypoint to go to next",
        &[
            point("other", "Where the other party is"),
            Port::new(
                "tactic",
                Form::Choice(&["approach", "attack", "retreat"]),
                "What to do about it",
            )
            .or("approach"),
            FOUND,
        ],
        Run::Instant(next_hop),
    )
    .needing(Need::Waypoints),
];

fn is_above(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [value, threshold] = work.ports();
    each(agents, |lane| Some(work.number(value, lane) > work.number(threshold, lane)))
}

fn chance(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [probability] = work.ports();
    each(agents, |lane| Some(work.random(lane).unit() < work.number(probability, lane)))
}

fn locate(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let ([position, who, time, interval], now) =
        (work.ports(), (work.world.tick as f64 * f64::from(work.world.dt)) as f32);
    succeed(agents, |lane| {
        work.store(position, lane, work.columns.positions[lane]);
        work.store(who, lane, pack_agent(Some(work.columns.ids[lane])));
        work.store(time, lane, [now, 0.0]);
        work.store(interval, lane, [work.interval(), 0.0]);
    })
}

fn despawn(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    succeed(agents, |lane| work.outbox.push(Request::Despawn(work.columns.ids[lane])))
}

fn pick_point(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [around, within, point] = work.ports();
    attempt(agents, |lane| {
        let (place, within) = (work.columns.view().start(lane), work.number(within, lane));
        let centre = work.point_or_here(around, lane)?;
        let reachable = reach_from(work.world.terrain, place, work.columns.bodies[lane].radius);
        let is_near = |to: &Vec3| to.truncate().distance_squared(centre) <= within * within;
        let [low, high, home] = [-within, within, 0.0].map(|by| (centre + by).extend(f32::NAN));
        let picked = pick_place(&mut work.random(lane), (low, high), home, |to| {
            Some(to).filter(is_near).and_then(&reachable)
        })?;
        work.store(point, lane, picked.truncate().map(|coordinate| COORDINATE.clamp(coordinate)));
        Some(())
    })
}

fn next_hop(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [other, tactic, point] = work.ports();
    let tactic = [Tactic::Approach, Tactic::Attack, Tactic::Retreat][tactic.index()];
    attempt(agents, |lane| {
        let hop = tactic.next_hop(
            work.world.terrain?,
            work.columns.positions[lane],
            work.point(other, lane)?,
        )?;
        work.store(point, lane, hop);
        Some(())
    })
}
