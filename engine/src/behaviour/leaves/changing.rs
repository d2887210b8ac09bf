//! Leaves that change a living agent, at the end of the step.

use throng_systems::decide::StatusMasks;

use super::{BuiltInLeaf, LeafFn, WHO, leaf, number, point};
use crate::behaviour::leaf_context::{LeafContext, attempt};
use crate::behaviour::ports::Binding;
use crate::behaviour::request::Request;
use crate::core::limits::{
    ACCELERATION, AMOUNT, DISTANCE, LAYER, LOUDNESS, PRIORITY, RADIUS, SHARE, SPEED, TEAM,
};
use crate::motion::AgentChange;
use crate::{Attribute, CrowdId, Impulse};

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "SetAgent",
        "Changes an agent's speed, team or other attributes",
        &[
            WHO,
            number("speed", SPEED, "Metres per second").optional(),
            number("radius", RADIUS, "Metres").optional(),
            number("team", TEAM, "What others see it as").optional(),
            number("priority", PRIORITY, "In avoidance").optional(),
            number("avoidance_layer", LAYER, "The layer that it is on").optional(),
            number("hold", SHARE, "Whether it never moves and is never pushed").optional(),
            number("sight_range", DISTANCE, "Metres").optional(),
            number("hearing_threshold", LOUDNESS, "Decibels").optional(),
            number("smell_threshold", AMOUNT, "The least that it smells").optional(),
        ],
        LeafFn::Instant(set_agent),
    ),
    leaf(
        "KnockBack",
        "Knocks an agent away from a point",
        &[
            WHO,
            point("from", "What it flies away from; by default the agent that runs the tree")
                .optional(),
            number("speed", SPEED, "Metres per second"),
            number("braking", ACCELERATION, "The speed that it loses in a second")
                .with_default("10"),
        ],
        LeafFn::Instant(knock_back),
    ),
    leaf(
        "Transfer",
        "Moves an agent to another crowd",
        &[WHO, number("crowd", AMOUNT, "Counted from 0")],
        LeafFn::Instant(transfer),
    ),
];

fn set_agent(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [who, values @ ..] = context.ports::<{ 1 + Attribute::NAMES.len() }>();
    attempt(agents, |lane| {
        let (agent, _) = context.living_or_self(who, lane)?;
        for (name, port) in Attribute::NAMES.into_iter().zip(values) {
            let Some(value) = context.optional_number(port, lane) else { continue };
            let value = match name {
                "team" | "priority" | "avoidance_layer" => value.floor(),
                "hold" => value.ceil(),
                _ => value,
            };
            context.outbox.push(Request::Change(
                agent,
                AgentChange::Set(Attribute::named(name, value).ok()?),
            ));
        }
        Some(())
    })
}

fn knock_back(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [who, from, speed, braking] = context.ports();
    attempt(agents, |lane| {
        let ((agent, _), from) =
            (context.living_or_self(who, lane)?, context.place_or_here(from, lane)?);
        let facing = context.columns.facings[lane];
        // Where the two are on one spot, another flies ahead of the agent, and the agent itself backward.
        let otherwise = if matches!(who, Binding::Absent) { -facing } else { facing };
        let impulse = Impulse::new(otherwise * context.number(speed, lane))
            .braking(context.number(braking, lane));
        context.outbox.push(Request::KnockAway(agent, from.truncate(), impulse));
        Some(())
    })
}

fn transfer(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [who, crowd] = context.ports();
    attempt(agents, |lane| {
        let ((agent, _), crowd) =
            (context.living_or_self(who, lane)?, CrowdId(context.number(crowd, lane) as u32));
        context.outbox.push(Request::Change(agent, AgentChange::Transfer(crowd)));
        Some(())
    })
}
