//! Groups and units.

use throng_systems::crowd::Group;
use throng_systems::motion::formation::FormationShape;

use super::durable::{self, Dispatch};
use super::population::living;
use super::values::capture_text;
use super::{Convert, convert_variants, ensure, ensure_near};
use crate::core::Texts;
use crate::core::limits::{MAX_GROUP, RADIUS, RANGE};
use crate::groups::{Groups, PackedDispatch, Unit};
use crate::state::State;
use crate::{Formation, GroupId, Result};

convert_variants!(FormationShape => durable::FormationShape {
    Line => Line, Column => Column, Wedge => Wedge, Box => Box,
});

impl Convert for Formation {
    type Durable = durable::Formation;

    fn capture(&self) -> durable::Formation {
        durable::Formation { shape: self.shape.capture(), spacing: self.spacing }
    }

    fn restore(saved: &durable::Formation) -> Self {
        Self { shape: Convert::restore(&saved.shape), spacing: saved.spacing }
    }
}

pub(super) fn capture_groups(groups: &Groups) -> durable::Groups {
    let group = |group: &Group| durable::Group {
        id: group.id,
        members: group.members.capture(),
        shape: group.shape.capture(),
        spacing: group.spacing,
        radius: group.radius,
        heading: group.heading.into(),
        has_arrived: group.is_dismissed,
    };
    durable::Groups { groups: groups.all.iter().map(group).collect(), next_id: groups.formed }
}

pub(super) fn restore_groups(state: &mut State, saved: &durable::Groups) -> Result<()> {
    let ids = saved.groups.iter().map(|group| group.id).chain([saved.next_id, 1 << 62]);
    ensure(ids.is_sorted_by(|a, b| a < b), "the ids of the groups are out of order")?;
    state.groups.formed = saved.next_id;
    for group in &saved.groups {
        let size = group.members.len();
        ensure(size != 1 && size <= MAX_GROUP, "a group's size is out of range")?;
        ensure_near("a group's heading", &group.heading)?;
        for (index, &member) in group.members.iter().enumerate() {
            let (agent, at) = living(state, member)?;
            let is_free = state.groups.of_agent.insert(agent, GroupId(group.id)).is_none();
            ensure(is_free, format_args!("{agent} is in two groups"))?;
            let (crowd, row) = at.indices();
            if let Some(steering) = state.world.crowds[crowd].table.columns().steering.get_mut(row)
            {
                steering.follows = index > 0;
            }
        }
        state.groups.all.push(Group {
            id: group.id,
            members: Convert::restore(&group.members),
            shape: Convert::restore(&group.shape),
            spacing: RANGE.check("spacing", group.spacing)?,
            radius: RADIUS.check("radius", group.radius)?,
            heading: group.heading.into(),
            trail: Default::default(),
            files: None,
            is_dismissed: group.has_arrived,
            commands: Vec::new(),
        });
    }
    Ok(())
}

pub(super) fn capture_units(State { units, texts, .. }: &State) -> durable::Units {
    let dispatch = |word: PackedDispatch| Dispatch {
        text: capture_text(word.text, texts),
        place: word.place.map(|own| crate::Place::from_vec3(own).capture()),
        tick: word.tick,
    };
    let unit = |unit: &Unit| durable::Unit {
        rank: unit.rank,
        superior: unit.superior,
        parts: unit.parts.clone(),
        members: (unit.members.iter())
            .map(|&agent| {
                (
                    agent.capture(),
                    units.membership(agent).and_then(|membership| membership.1).map(dispatch),
                )
            })
            .collect(),
        centre: unit.centre.into(),
        order: unit.order.map(dispatch),
        report: unit.report.map(dispatch),
    };
    durable::Units {
        ranks: units.ranks.clone(),
        units: units.all.iter().map(unit).collect(),
        promoted: units.promoted.clone(),
    }
}

pub(super) fn restore_units(state: &mut State, saved: &durable::Units) -> Result<()> {
    saved.ranks.iter().try_for_each(|rank| state.units.add_rank(rank))?;
    let (all, now) = (&saved.units, state.world.time.tick);
    for (unit, number) in all.iter().zip(0..) {
        let is_below = |&part: &u32| part < number && all[part as usize].superior == Some(number);
        let has_members = !unit.members.is_empty() || !unit.parts.is_empty();
        let is_above = |superior: u32| {
            let above = all.get(superior as usize).filter(|_| superior > number);
            above.is_some_and(|above| !has_members || above.parts.contains(&number))
        };
        let fits = unit.rank < saved.ranks.len()
            && unit.parts.iter().all(is_below)
            && unit.parts.is_sorted_by(|a, b| a != b)
            && unit.superior.is_none_or(is_above);
        ensure(fits, "the units do not form a chain of command")?;
        ensure_near("a unit", &unit.centre)?;
        for (member, order) in &unit.members {
            let (agent, _) = living(state, *member)?;
            ensure(
                state.units.membership(agent).is_none(),
                format_args!("{agent} is in two squads"),
            )?;
            state.units.set_membership(agent, number, restore_word(order, now, &state.texts)?);
        }
        let members: Vec<_> = unit.members.iter().map(|(id, _)| Convert::restore(id)).collect();
        let parts = unit.parts.iter().map(|&part| &state.units.all[part as usize]);
        let restored = Unit {
            rank: unit.rank,
            superior: unit.superior,
            parts: unit.parts.clone(),
            leader: members.first().copied().or_else(|| parts.clone().next()?.leader),
            strength: parts
                .fold(members.len() as u32, |sum, part| sum.saturating_add(part.strength)),
            members,
            centre: unit.centre.into(),
            order: restore_word(&unit.order, now, &state.texts)?,
            report: restore_word(&unit.report, now, &state.texts)?,
        };
        state.units.all.push(restored);
    }
    ensure(saved.promoted.iter().all(|&unit| (unit as usize) < all.len()), "a unit is missing")?;
    state.units.promoted.clone_from(&saved.promoted);
    Ok(())
}

fn restore_word(
    saved: &Option<Dispatch>,
    now: u64,
    texts: &Texts,
) -> Result<Option<PackedDispatch>> {
    let Some(Dispatch { text, place, tick }) = saved else { return Ok(None) };
    ensure(*tick <= now, "an order or a report is from the future")?;
    let place = place
        .map(|own| {
            super::values::restore_goal(
                "the place of an order or a report",
                [own.x, own.y, own.z.unwrap_or(f32::NAN)],
            )
        })
        .transpose()?;
    Ok(Some(PackedDispatch { text: texts.intern(text), place, tick: *tick }))
}
