//! Leaves that take a place which others may want too: cover, or a slot of a smart object.

use throng_systems::crowd::OrderKind;
use throng_systems::decide::{LeafCall, StatusMasks};
use throng_systems::sense::CoverQuery;

use super::{BuiltIn, CHOSEN, Need, PACE, Run, leaf, metres, number, point};
use crate::ValueKind;
use crate::behaviour::ports::{Form, Port};
use crate::behaviour::request::Request;
use crate::behaviour::work::{Work, each, succeed};
use crate::core::limits::MILLISECONDS;
use crate::objects::Customer;

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "TakeCover",
        "Goes to a spot that is hidden from a threat",
        &[point("threat", "What to hide from"), metres("within").or("20"), PACE, CHOSEN],
        Run::Action(take_cover),
    )
    .needing(Need::Cover),
    leaf(
        "UseObject",
        "Goes to a smart object, waits its turn, and uses it",
        &[
            Port::new("kind", Form::Object, "The kind of smart object"),
            metres("within").or("100000"),
            PACE,
            number(
                "msec",
                MILLISECONDS,
                "How long to use it; by default as long as the object says",
            )
            .optional(),
            CHOSEN,
        ],
        Run::Action(use_object),
    ),
];

fn take_cover(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [threat, within, pace, chosen] = work.ports();
    let cover_query = |work: &Work<'_>, lane: usize| {
        let (position, radius) = (work.columns.positions[lane], work.columns.bodies[lane].radius);
        Some(CoverQuery {
            position,
            radius,
            threat: work.point(threat, lane)?,
            range: work.number(within, lane),
        })
    };
    // The agent's goal, if that is still the cover that it has claimed.
    let claimed = |work: &Work<'_>, lane: usize| {
        Some(work.columns.goals[lane])
            .filter(|&goal| work.world.cover.is_claimed_by(goal, work.columns.ids[lane]))
    };
    match call {
        LeafCall::Enter => each(agents, |lane| {
            let (id, goal, cover) =
                (work.columns.ids[lane], work.columns.goals[lane], work.world.cover);
            let Some((terrain, agent)) = work.world.terrain.zip(cover_query(work, lane)) else {
                return Some(false);
            };
            if work.is_staying_at(lane, goal) && cover.still_serves(goal, id, agent, terrain) {
                return Some(true);
            }
            cover
                .best(id, agent, terrain)
                .map(|best| work.store(chosen, lane, best))
                .is_none()
                .then_some(false)
        }),
        LeafCall::Start => each(agents, |lane| {
            let claim = work.point(chosen, lane).zip(cover_query(work, lane));
            work.outbox.extend(
                claim.map(|(point, agent)| Request::Cover(work.columns.ids[lane], point, agent)),
            );
            work.set_out(lane, chosen, pace)
        }),
        LeafCall::Resume => {
            each(
                agents,
                |lane| if claimed(work, lane).is_some() { work.go_on(lane) } else { Some(false) },
            )
        }
        LeafCall::Halt => succeed(agents, |lane| {
            work.turn_back(lane, claimed(work, lane).or(work.point(chosen, lane)))
        }),
    }
}

fn use_object(work: &mut Work<'_>, call: LeafCall, agents: u64) -> StatusMasks {
    let [kind, within, _, _, chosen] = work.ports();
    let customer = |work: &Work<'_>, lane: usize| Customer {
        agent: work.columns.ids[lane],
        leaf: work.number,
        place: work.columns.view().start(lane),
        body: work.columns.bodies[lane],
        kind: kind.index(),
        within: work.number(within, lane),
    };
    each(agents, |lane| {
        let outcome = match call {
            LeafCall::Enter => {
                return work
                    .world
                    .objects
                    .choose(&customer(work, lane), work.world.terrain)
                    .is_none()
                    .then_some(false);
            }
            LeafCall::Start => {
                work.store(chosen, lane, ValueKind::Point.blank());
                work.outbox.push(Request::Reserve(customer(work, lane)));
                return None;
            }
            LeafCall::Resume => attend(work, lane)?,
            LeafCall::Halt => false,
        };
        let (agent, leaf) = (work.columns.ids[lane], work.number);
        work.turn_back(lane, work.point(chosen, lane));
        work.outbox.push(Request::Release { agent, leaf, has_used: outcome });
        Some(outcome)
    })
}

/// One later tick of `UseObject`: the agent waits in the object's queue, walks to its slot and uses
/// it.
fn attend(work: &mut Work<'_>, lane: usize) -> Option<bool> {
    let ([_, _, pace, msec, chosen], agent) = (work.ports(), work.columns.ids[lane]);
    let Some(booking) =
        work.world.objects.booking(agent).filter(|booking| booking.leaf == work.number)
    else {
        return Some(false);
    };
    if let Some(until) = booking.until {
        return (work.world.tick >= until).then_some(true);
    }
    if work.point(chosen, lane) != Some(booking.place.truncate()) {
        work.store(chosen, lane, booking.place.truncate());
        work.columns.set_order(lane, OrderKind::Travel, booking.place, work.number(pace, lane));
        return None;
    }
    if work.columns.goals[lane] != booking.place.truncate() {
        return Some(false);
    }
    // An agent that is blocked on its way to the queue keeps its turn.
    if !booking.has_slot && work.columns.orders[lane].is_travelling() {
        return None;
    }
    match work.go_on(lane)? {
        true if booking.has_slot => {
            work.outbox.push(Request::Use(agent, work.given(msec, lane).map(|msec| msec / 1000.0)))
        }
        true => {}
        false => return Some(false),
    }
    None
}
