//! Leaves for the chain of command: orders down, reports up, formations, and the choice of objectives.

use throng_systems::decide::{Force, Objectives, StatusMasks};
use throng_systems::math::Vec2;

use super::{AROUND, BuiltInLeaf, LeafFn, leaf, metres, number, output, point};
use crate::behaviour::leaf_context::{LeafContext, attempt};
use crate::behaviour::ports::{Binding, Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::{AMOUNT, MILLISECONDS, RANGE};
use crate::core::{pack_agent, pack_point};
use crate::groups::{PackedDispatch, SubordinateOrder, Unit};
use crate::{Formation, ValueKind};

/// `ChooseObjectives` considers only this many of the nearest objectives.
const MAX_SITES: usize = 16;

const RANK: Port<'_> = Port::new("rank", PortType::Rank, "Which of the agent's units is meant");
const TASK: Port<'_> = Port::new("task", PortType::Input(ValueKind::Text), "A word for what to do");
const NEWS: Port<'_> =
    Port::new("news", PortType::Input(ValueKind::Text), "A word for what has happened");
const PLACE: Port<'_> = point("place", "Where").optional();
const WHERE: Port<'_> = output("place", ValueKind::Point, "Where").optional();
const LAYER: Port<'_> = Port::new(
    "friends",
    PortType::Layer { is_written: false },
    "The layer that its own side stamps",
);
const ABOUT_UNIT: &[Port<'_>] = &[
    RANK,
    output("strength", ValueKind::Number, "Its living members").optional(),
    output("centre", ValueKind::Point, "Their mean position").optional(),
    output("leader", ValueKind::Agent, "Who leads it").optional(),
];

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "Leads",
        "Succeeds if the agent leads a unit of this rank",
        ABOUT_UNIT,
        LeafFn::Condition(|context, agents| describe(context, agents, LeafContext::led_unit)),
    ),
    leaf(
        "InUnit",
        "Succeeds if the agent is in a unit of this rank",
        ABOUT_UNIT,
        LeafFn::Condition(|context, agents| describe(context, agents, LeafContext::unit)),
    ),
    leaf(
        "GiveOrder",
        "Orders the parts or members of the unit that the agent leads",
        &[
            RANK,
            TASK,
            PLACE,
            metres("spread").with_default("0"),
            number("part", AMOUNT, "Which share of the subordinates, from 0").with_default("0"),
            number("parts", AMOUNT, "Into how many shares they are divided").with_default("1"),
        ],
        LeafFn::Instant(give_order),
    ),
    leaf(
        "ReadOrder",
        "Reads the order of the agent or its unit",
        &[RANK.optional(), output("task", ValueKind::Text, "What to do").optional(), WHERE],
        LeafFn::Condition(read_order),
    ),
    leaf(
        "SendReport",
        "Makes the report of the agent's unit",
        &[RANK, NEWS, PLACE],
        LeafFn::Instant(send_report),
    ),
    leaf(
        "ReadReports",
        "Succeeds if a part of the agent's unit reports this news",
        &[
            RANK,
            NEWS,
            number("msec", MILLISECONDS, "At most so long ago").optional(),
            WHERE,
            output("count", ValueKind::Number, "How many report it").optional(),
        ],
        LeafFn::Condition(read_reports),
    ),
    leaf(
        "FormUp",
        "Makes the squad that the agent leads a group",
        &[
            Port::new(
                "formation",
                PortType::Choice(&["wedge", "line", "column", "box"]),
                "How its squad follows it",
            )
            .with_default("wedge"),
            number("spacing", RANGE, "Metres").optional(),
        ],
        LeafFn::Instant(form_up),
    ),
    leaf(
        "BreakRanks",
        "Disbands the group that FormUp made",
        &[],
        LeafFn::Instant(|context, agents| {
            attempt(agents, |lane| {
                context
                    .led_unit(Binding::Index(0), lane)
                    .map(|(squad, _)| context.outbox.push(Request::FormUp(squad, None)))
            })
        }),
    ),
    leaf(
        "ChooseObjectives",
        "Searches for the best objectives for the parts of a unit",
        &[
            RANK,
            TASK,
            Port::new("kind", PortType::Object, "The kind of smart object that marks an objective"),
            LAYER,
            Port { name: "foes", help: "The layer that the other side stamps alike", ..LAYER },
            metres("within"),
            AROUND,
            number("iterations", AMOUNT, "Of the search for each subordinate; 0 chooses at random")
                .with_default("400"),
        ],
        LeafFn::Instant(choose_objectives),
    ),
];

impl<'a> LeafContext<'a> {
    /// The index of the agent's unit of a rank, and that unit.
    fn unit(&self, rank: Binding, lane: usize) -> Option<(u32, &'a Unit)> {
        self.env.units.units_of(self.columns.ids[lane]).nth(rank.index())
    }

    /// As [`Self::unit`], but only if the agent leads the unit.
    #[inline]
    fn led_unit(&self, rank: Binding, lane: usize) -> Option<(u32, &'a Unit)> {
        let agent = self.columns.ids[lane];
        self.env
            .units
            .units_of(agent)
            .take_while(|(_, unit)| unit.leader == Some(agent))
            .nth(rank.index())
    }

    /// An order or a report, made from two ports; `None` if `place` is bound to a point that is not
    /// set.
    fn word(&self, text: Binding, place: Binding, lane: usize) -> Option<PackedDispatch> {
        let place =
            if matches!(place, Binding::Absent) { None } else { Some(self.place(place, lane)?) };
        Some(PackedDispatch { text: self.raw(text, lane)?, place, tick: self.env.tick })
    }

    fn store_place_of(&mut self, port: Binding, lane: usize, word: &PackedDispatch) {
        self.store(port, lane, word.place.map_or(ValueKind::Point.initial(), pack_point));
    }
}

#[inline(always)]
fn describe<'a>(
    context: &mut LeafContext<'a>,
    agents: u64,
    find: impl Fn(&LeafContext<'a>, Binding, usize) -> Option<(u32, &'a Unit)>,
) -> StatusMasks {
    let [rank, strength, centre, leader] = context.ports();
    attempt(agents, |lane| {
        let (_, unit) = find(context, rank, lane)?;
        context.store_number(strength, lane, unit.strength as f32);
        context.store_place(centre, lane, unit.centre);
        context.store(leader, lane, pack_agent(unit.leader));
        Some(())
    })
}

fn give_order(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [rank, task, place, spread, part, parts] = context.ports();
    attempt(agents, |lane| {
        let ((number, unit), [part, parts]) = (
            context.led_unit(rank, lane)?,
            [part, parts].map(|port| context.number(port, lane) as usize),
        );
        let [first, end] = (part < parts)
            .then(|| [part, part + 1].map(|part| (unit.subordinates() * part).div_ceil(parts)))?;
        let subordinate_order = SubordinateOrder {
            unit: number,
            subordinates: first..end,
            order: context.word(task, place, lane)?,
            spread: context.number(spread, lane),
        };
        context.outbox.push(Request::Order(subordinate_order));
        Some(())
    })
}

fn read_order(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [rank, task, place] = context.ports();
    attempt(agents, |lane| {
        let order = if matches!(rank, Binding::Absent) {
            context.env.units.membership(context.columns.ids[lane])?.1
        } else {
            context.unit(rank, lane)?.1.order
        }?;
        context.store(task, lane, order.text);
        context.store_place_of(place, lane, &order);
        Some(())
    })
}

fn send_report(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [rank, news, place] = context.ports();
    attempt(agents, |lane| {
        context
            .unit(rank, lane)
            .zip(context.word(news, place, lane))
            .map(|((unit, _), news)| context.outbox.push(Request::Report(unit, news)))
    })
}

fn read_reports(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([rank, news, msec, place, count], env) = (context.ports(), context.env);
    attempt(agents, |lane| {
        let ((_, unit), news, most) = (
            context.unit(rank, lane)?,
            context.raw(news, lane)?,
            context.optional_number(msec, lane),
        );
        let is_wanted = |report: &PackedDispatch| {
            report.text == news
                && most.is_none_or(|most| (env.tick - report.tick) as f32 * env.dt * 1000.0 <= most)
        };
        // A squad has no sub-units, so its own report counts. Any of its members may have made that
        // report.
        let own = unit.report.filter(|_| unit.rank == 0);
        let reports = unit
            .parts
            .iter()
            .filter_map(|&part| env.units.all[part as usize].report)
            .chain(own)
            .filter(is_wanted);
        context.store_number(count, lane, reports.clone().count() as f32);
        reports
            .max_by_key(|report| report.tick)
            .map(|newest| context.store_place_of(place, lane, &newest))
    })
}

fn form_up(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [formation, spacing] = context.ports();
    let formation =
        [Formation::wedge(), Formation::line(), Formation::column(), Formation::square()]
            [formation.index()];
    attempt(agents, |lane| {
        let formation = context
            .optional_number(spacing, lane)
            .map_or(formation, |metres| formation.spacing(metres));
        context
            .led_unit(Binding::Index(0), lane)
            .map(|(squad, _)| context.outbox.push(Request::FormUp(squad, Some(formation))))
    })
}

fn choose_objectives(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([rank, task, kind, friends, foes, within, around, iterations], env) =
        (context.ports(), context.env);
    attempt(agents, |lane| {
        let ((number, unit), centre, reach) = (
            context.led_unit(rank, lane)?,
            context.place_or_here(around, lane)?.truncate(),
            context.number(within, lane),
        );
        let mut places = Some(env.objects.near(kind.index(), centre, reach))
            .filter(|sites| !sites.is_empty())?;
        places.truncate(MAX_SITES);
        let sites: Vec<Vec2> = places.iter().map(|place| place.truncate()).collect();
        let parts = unit
            .parts
            .iter()
            .map(|&part| &env.units.all[part as usize])
            .map(|part| Force { strength: part.strength as f32, centre: part.centre.truncate() });
        let own: Vec<_> = parts
            .chain(
                unit.members
                    .iter()
                    .map(|_| Force { strength: 1.0, centre: unit.centre.truncate() }),
            )
            .collect();

        // The foes nearest to each site count as one force. The agent's own army shows how much
        // influence one agent stamps, which converts influence to a number of foes.
        let per_agent = context
            .layer(friends)
            .cells_within(unit.centre.with_z(f32::NAN), reach)
            .map(|(_, value)| value)
            .sum::<f32>()
            / env.units.strength_near(number, reach).max(1) as f32;
        let mut sums = vec![(0.0, Vec2::ZERO); sites.len()];
        for (spot, value) in context
            .layer(foes)
            .cells_within(centre.extend(f32::NAN), reach)
            .map(|(spot, value)| (spot.truncate(), value))
            .filter(|&(_, value)| value > 0.0 && per_agent > 0.0)
        {
            let nearest = &mut sums[(0..sites.len())
                .min_by_key(|&site| sites[site].distance_squared(spot).to_bits())?];
            *nearest = (nearest.0 + value, nearest.1 + (spot - centre) * value);
        }
        let force = |(sum, moment): (f32, Vec2)| {
            (sum > 0.5 * per_agent).then(|| Force {
                strength: (sum / per_agent).min(1e9),
                centre: centre + moment / sum,
            })
        };
        let foes: Vec<_> = sums.into_iter().filter_map(force).collect();

        let (situation, order) = (
            Objectives {
                sites: &sites,
                own: &own,
                foes: &foes,
                half_distance: reach.max(1.0) / 3.0,
            },
            context.word(task, Binding::Absent, lane)?,
        );
        for (index, site) in situation
            .choose(context.number(iterations, lane) as usize, &mut context.random(lane))
            .enumerate()
        {
            context.outbox.push(Request::Order(SubordinateOrder {
                unit: number,
                subordinates: index..index + 1,
                order: PackedDispatch { place: Some(context.on_map(places[site])), ..order },
                spread: 0.0,
            }));
        }
        Some(())
    })
}
