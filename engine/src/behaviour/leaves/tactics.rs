//! Leaves that take a place which others may want too: cover, or a slot of a smart object.

use throng_systems::crowd::OrderKind;
use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::math::Vec3;

use super::{BuiltInLeaf, CHOSEN, LeafFn, PACE, Requirement, leaf, metres, number, point};
use crate::ValueKind;
use crate::behaviour::leaf_context::{LeafContext, each, succeed};
use crate::behaviour::ports::{Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::MILLISECONDS;
use crate::navigation::cover_query;
use crate::objects::ObjectQuery;

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "TakeCover",
        "Goes to a spot that is hidden from a threat",
        &[point("threat", "What to hide from"), metres("within").with_default("20"), PACE, CHOSEN],
        LeafFn::Action(take_cover),
    )
    .requiring(Requirement::Cover),
    leaf(
        "UseObject",
        "Goes to a smart object, waits its turn, and uses it",
        &[
            Port::new("kind", PortType::Object, "The kind of smart object"),
            metres("within").with_default("100000"),
            PACE,
            number(
                "msec",
                MILLISECONDS,
                "How long to use it; by default as long as the object says",
            )
            .optional(),
            CHOSEN,
        ],
        LeafFn::Action(use_object),
    ),
];

fn take_cover(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [threat, within, pace, chosen] = context.ports();
    let query = |context: &LeafContext<'_>, lane: usize| {
        let body = (
            context.columns.view().place(lane),
            context.columns.bodies[lane].radius,
            context.config.eye_height,
        );
        Some(cover_query(
            context.env.terrain?,
            body,
            context.place(threat, lane)?,
            context.number(within, lane),
        ))
    };
    // The agent's goal, if that is still the cover that it has claimed.
    let claimed = |context: &LeafContext<'_>, lane: usize| {
        Some(context.columns.view().goal(lane))
            .filter(|&goal| context.env.cover.is_claimed_by(goal, context.columns.ids[lane]))
    };
    match call {
        LeafCall::Enter => each(agents, |lane| {
            let (id, goal, cover) = (
                context.columns.ids[lane],
                context.on_map(context.columns.view().goal(lane)),
                context.env.cover,
            );
            let Some((terrain, agent)) = context.env.terrain.zip(query(context, lane)) else {
                return Some(false);
            };
            if context.has_arrived_at(lane, goal) && cover.is_still_cover(goal, id, agent, terrain)
            {
                return Some(true);
            }
            cover
                .best(id, agent, terrain)
                .map(|best| context.store_place(chosen, lane, best))
                .is_none()
                .then_some(false)
        }),
        LeafCall::Start => each(agents, |lane| {
            let claim = context.place(chosen, lane).zip(query(context, lane));
            context.outbox.extend(claim.map(|(point, agent)| {
                Request::ClaimCover(context.columns.ids[lane], point, agent)
            }));
            context.start_walk(lane, chosen, pace)
        }),
        LeafCall::Resume => each(agents, |lane| {
            if claimed(context, lane).is_some() {
                context.keep_pace(lane, pace);
                context.poll_walk(lane)
            } else {
                Some(false)
            }
        }),
        LeafCall::Halt => succeed(agents, |lane| {
            context.cancel_walk(
                lane,
                claimed(context, lane).map(Vec3::truncate).or(context.point(chosen, lane)),
            )
        }),
    }
}

fn use_object(context: &mut LeafContext<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [kind, within, _, _, chosen] = context.ports();
    let object_query = |context: &LeafContext<'_>, lane: usize| ObjectQuery {
        agent: context.columns.ids[lane],
        leaf: context.leaf_index,
        place: context.columns.view().start(lane),
        body: context.columns.bodies[lane],
        kind: kind.index(),
        within: context.number(within, lane),
    };
    each(agents, |lane| {
        let outcome = match call {
            LeafCall::Enter => {
                return context
                    .env
                    .objects
                    .choose(&object_query(context, lane), context.env.terrain)
                    .is_none()
                    .then_some(false);
            }
            LeafCall::Start => {
                context.store(chosen, lane, ValueKind::Point.initial());
                context.outbox.push(Request::ReserveObject(object_query(context, lane)));
                return None;
            }
            LeafCall::Resume => resume_use_object(context, lane)?,
            LeafCall::Halt => false,
        };
        let (agent, leaf) = (context.columns.ids[lane], context.leaf_index);
        context.cancel_walk(lane, context.point(chosen, lane));
        context.outbox.push(Request::ReleaseObject { agent, leaf, has_used: outcome });
        Some(outcome)
    })
}

/// One later tick of `UseObject`: the agent waits in the object's queue, walks to its slot and uses
/// it.
fn resume_use_object(context: &mut LeafContext<'_>, lane: usize) -> Option<bool> {
    let ([_, _, pace, msec, chosen], agent) = (context.ports(), context.columns.ids[lane]);
    let Some(reservation) = context
        .env
        .objects
        .reservation(agent)
        .filter(|reservation| reservation.leaf == context.leaf_index)
    else {
        return Some(false);
    };
    if let Some(until) = reservation.until {
        return (context.env.tick >= until).then_some(true);
    }
    if context.point(chosen, lane) != Some(reservation.place.truncate()) {
        context.store_place(chosen, lane, reservation.place);
        context.columns.set_order(
            lane,
            OrderKind::Travel,
            reservation.place,
            context.number(pace, lane),
        );
        return None;
    }
    if context.columns.goals[lane] != reservation.place.truncate() {
        return Some(false);
    }
    context.keep_pace(lane, pace);
    // An agent that is blocked on its way to the queue keeps its turn.
    if !reservation.has_slot && context.columns.orders[lane].is_travelling() {
        return None;
    }
    match context.poll_walk(lane)? {
        true if reservation.has_slot => context.outbox.push(Request::UseObject(
            agent,
            context.optional_number(msec, lane).map(|msec| msec / 1000.0),
        )),
        true => {}
        false => return Some(false),
    }
    None
}
