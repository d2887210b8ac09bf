//! Smart objects and claims on cover.

use std::collections::HashMap;

use throng_systems::math::Vec3;

use super::durable::{self, NodePath};
use super::population::living;
use super::trees::node_paths;
use super::{Convert, ensure, ensure_near};
use crate::core::check_name;
use crate::core::limits::TIME;
use crate::objects::{Object, Reservation};
use crate::state::State;
use crate::{AgentId, CrowdId, Result};

/// Stands for a leaf that is gone.
const NO_LEAF: u32 = u32::MAX;

/// The crowd, the number and the path of every leaf, since a reservation names its leaf by number.
fn leaves(state: &State) -> impl Iterator<Item = (CrowdId, u32, NodePath)> {
    state.trees.iter().flat_map(|(crowd, bound_tree)| {
        let paths = node_paths(bound_tree).into_iter().enumerate();
        paths.filter_map(move |(node, path)| {
            Some((crowd, bound_tree.node_storage(node).leaf?, path))
        })
    })
}

pub(super) fn capture(state: &State) -> durable::Objects {
    let paths: HashMap<_, _> =
        leaves(state).map(|(crowd, leaf, path)| ((crowd, leaf), path)).collect();
    let capture = |&agent: &AgentId| {
        let (reservation, at) = (state.objects.reservation(agent), state.world.slots.find(agent));
        let leaf = at.zip(reservation).map(|(at, reservation)| (at.crowd, reservation.leaf));
        durable::Booking {
            agent: agent.capture(),
            node: leaf.and_then(|leaf| paths.get(&leaf).cloned()),
            end_tick: reservation.and_then(|reservation| reservation.until),
        }
    };
    let kinds: Vec<String> = state.objects.kind_names().map(str::to_owned).collect();
    let object = |object: &Object| durable::Object {
        kind: kinds[object.kind].clone(),
        duration: object.duration,
        slots: (object.slots.iter())
            .map(|(place, user)| (place.to_array(), user.as_ref().map(capture)))
            .collect(),
        queue_places: object.queue_points.iter().map(Vec3::to_array).collect(),
        queue: object.queue.iter().map(capture).collect(),
        uses: object.uses,
    };
    let objects = state.objects.objects.iter().map(|entry| entry.as_ref().map(object)).collect();
    durable::Objects { kinds, objects }
}

/// Trees need the kinds, and the objects need the trees.
pub(super) fn restore_kinds(state: &mut State, saved: &durable::Objects) -> Result<()> {
    saved.kinds.iter().try_for_each(|kind| {
        check_name("kind of object", kind, state.objects.kind_names())?;
        state.objects.add_kind(kind);
        Ok(())
    })
}

pub(super) fn restore(state: &mut State, saved: &durable::Objects) -> Result<()> {
    let numbers: HashMap<_, _> =
        leaves(state).map(|(crowd, leaf, path)| ((crowd, path), leaf)).collect();
    for (entry, number) in saved.objects.iter().zip(0..) {
        let Some(object) = entry else {
            state.objects.objects.push(None);
            continue;
        };
        let fits = !object.slots.is_empty() && object.queue.len() <= object.queue_places.len();
        ensure(fits && object.uses < 1 << 62, "an object lacks slots or places to wait")?;
        let places = object.slots.iter().map(|(place, _)| place).chain(&object.queue_places);
        ensure_near("an object", places.flatten())?;
        let mut reserve = |saved: &durable::Booking, place: [f32; 3], has_slot: bool| {
            let (agent, at) = living(state, saved.agent)?;
            let leaf = saved.node.clone().and_then(|path| numbers.get(&(at.crowd, path)).copied());
            let (leaf, place) = (leaf.unwrap_or(NO_LEAF), place.into());
            let reservation =
                Reservation { object: number, leaf, place, has_slot, until: saved.end_tick };
            let is_first = state.objects.reservations.insert(agent, reservation).is_none();
            ensure(is_first, format_args!("{agent} has booked twice")).map(|()| agent)
        };
        let slots = object.slots.iter().map(|(place, user)| {
            Ok((
                Vec3::from(*place),
                user.as_ref().map(|user| reserve(user, *place, true)).transpose()?,
            ))
        });
        let slots: Vec<_> = slots.collect::<Result<_>>()?;
        let waiting = object.queue.iter().zip(&object.queue_places);
        let queue =
            waiting.map(|(agent, place)| reserve(agent, *place, false)).collect::<Result<_>>()?;
        let restored = Object {
            kind: state.objects.kind(&object.kind)?,
            users: slots.iter().filter(|(_, user)| user.is_some()).count(),
            slots,
            queue_points: object.queue_places.iter().copied().map(Vec3::from).collect(),
            queue,
            duration: TIME.check("duration", object.duration)?,
            uses: object.uses,
        };
        state.objects.push(restored);
    }
    Ok(())
}

pub(super) fn capture_claims(state: &State) -> Vec<durable::CoverClaim> {
    let mut claims: Vec<_> = state.cover.claims.iter().collect();
    claims.sort_unstable();
    let claim = |(point, agent): (&[u32; 3], &AgentId)| durable::CoverClaim {
        point: point.map(f32::from_bits),
        agent: agent.capture(),
    };
    claims.into_iter().map(claim).collect()
}

pub(super) fn restore_claims(state: &mut State, saved: &[durable::CoverClaim]) {
    let claim = |claim: &durable::CoverClaim| {
        (claim.point.map(f32::to_bits), AgentId::from_bits(claim.agent))
    };
    state.cover.claims = saved.iter().map(claim).collect();
}
