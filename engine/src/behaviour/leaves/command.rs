//! Leaves for the chain of command: orders down, reports up, formations, and the choice of objectives.

use throng_systems::decide::{Force, Objectives, StatusMasks};
use throng_systems::math::Vec2;

use super::{AROUND, BuiltIn, Run, leaf, metres, number, output, point};
use crate::behaviour::ports::{Bound, Form, Port};
use crate::behaviour::request::Request;
use crate::behaviour::work::{Work, attempt};
use crate::core::limits::{AMOUNT, MILLISECONDS, RANGE};
use crate::core::pack_agent;
use crate::groups::{Directive, Unit, Word};
use crate::{Formation, ValueKind};

/// `ChooseObjectives` considers only this many of the nearest objectives.
const MOST_SITES: usize = 16;

const RANK: Port<'_> = Port::new("rank", Form::Rank, "Which of the agent's units is meant");
const TASK: Port<'_> = Port::new("task", Form::Input(ValueKind::Text), "A word for what to do");
const NEWS: Port<'_> =
    Port::new("news", Form::Input(ValueKind::Text), "A word for what has happened");
const PLACE: Port<'_> = point("place", "Where").optional();
const WHERE: Port<'_> = output("place", ValueKind::Point, "Where").optional();
const LAYER: Port<'_> =
    Port::new("friends", Form::Layer { is_written: false }, "The layer that its own side stamps");
const ABOUT_UNIT: &[Port<'_>] = &[
    RANK,
    output("strength", ValueKind::Number, "Its living members").optional(),
    output("centre", ValueKind::Point, "Their mean position").optional(),
    output("leader", ValueKind::Agent, "Who leads it").optional(),
];

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "Leads",
        "Succeeds if the agent leads a unit of this rank",
        ABOUT_UNIT,
        Run::Condition(|work, agents| describe(work, agents, Work::led)),
    ),
    leaf(
        "InUnit",
        "Succeeds if the agent is in a unit of this rank",
        ABOUT_UNIT,
        Run::Condition(|work, agents| describe(work, agents, Work::unit)),
    ),
    leaf(
        "GiveOrder",
        "Orders the parts or members of the unit that the agent leads",
        &[
            RANK,
            TASK,
            PLACE,
            metres("spread").or("0"),
            number("part", AMOUNT, "Which share of the subordinates, from 0").or("0"),
            number("parts", AMOUNT, "Into how many shares they are divided").or("1"),
        ],
        Run::Instant(give_order),
    ),
    leaf(
        "ReadOrder",
        "Reads the order of the agent or its unit",
        &[RANK.optional(), output("task", ValueKind::Text, "What to do").optional(), WHERE],
        Run::Condition(read_order),
    ),
    leaf(
        "SendReport",
        "Makes the report of the agent's unit",
        &[RANK, NEWS, PLACE],
        Run::Instant(send_report),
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
        Run::Condition(read_reports),
    ),
    leaf(
        "FormUp",
        "Makes the squad that the agent leads a group",
        &[
            Port::new(
                "formation",
                Form::Choice(&["wedge", "line", "column", "box"]),
                "How its squad follows it",
            )
            .or("wedge"),
            number("spacing", RANGE, "Metres").optional(),
        ],
        Run::Instant(form_up),
    ),
    leaf(
        "BreakRanks",
        "Disbands the group that FormUp made",
        &[],
        Run::Instant(|work, agents| {
            attempt(agents, |lane| {
                work.led(Bound::Index(0), lane)
                    .map(|(squad, _)| work.outbox.push(Request::FormUp(squad, None)))
            })
        }),
    ),
    leaf(
        "ChooseObjectives",
        "Searches for the best objectives for the parts of a unit",
        &[
            RANK,
            TASK,
            Port::new("kind", Form::Object, "The kind of smart object that marks an objective"),
            LAYER,
            Port { name: "foes", help: "The layer that the other side stamps alike", ..LAYER },
            metres("within"),
            AROUND,
            number("iterations", AMOUNT, "Of the search for each subordinate; 0 chooses at random")
                .or("400"),
        ],
        Run::Instant(choose_objectives),
    ),
];

impl<'a> Work<'a> {
    /// The index of the agent's unit of a rank, and that unit.
    fn unit(&self, rank: Bound, lane: usize) -> Option<(u32, &'a Unit)> {
        self.world.units.chain(self.columns.ids[lane]).nth(rank.index())
    }

    /// As [`Self::unit`], but only if the agent leads the unit.
    #[inline]
    fn led(&self, rank: Bound, lane: usize) -> Option<(u32, &'a Unit)> {
        let agent = self.columns.ids[lane];
        self.world
            .units
            .chain(agent)
            .take_while(|(_, unit)| unit.leader == Some(agent))
            .nth(rank.index())
    }

    /// An order or a report, made from two ports; `None` if `place` is bound to a point that is not
    /// set.
    fn word(&self, text: Bound, place: Bound, lane: usize) -> Option<Word> {
        let place =
            if matches!(place, Bound::Absent) { None } else { Some(self.point(place, lane)?) };
        Some(Word { text: self.raw(text, lane)?, place, tick: self.world.tick })
    }

    fn store_place(&mut self, port: Bound, lane: usize, word: &Word) {
        self.store(port, lane, word.place.map_or(ValueKind::Point.blank(), Into::into));
    }
}

#[inline(always)]
fn describe<'a>(
    work: &mut Work<'a>,
    agents: u64,
    find: impl Fn(&Work<'a>, Bound, usize) -> Option<(u32, &'a Unit)>,
) -> StatusMasks {
    let [rank, strength, centre, leader] = work.ports();
    attempt(agents, |lane| {
        let (_, unit) = find(work, rank, lane)?;
        work.store(strength, lane, [unit.strength as f32, 0.0]);
        work.store(centre, lane, unit.centre);
        work.store(leader, lane, pack_agent(unit.leader));
        Some(())
    })
}

fn give_order(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [rank, task, place, spread, part, parts] = work.ports();
    attempt(agents, |lane| {
        let ((number, unit), [part, parts]) =
            (work.led(rank, lane)?, [part, parts].map(|port| work.number(port, lane) as usize));
        let [first, end] = (part < parts)
            .then(|| [part, part + 1].map(|part| (unit.subordinates() * part).div_ceil(parts)))?;
        let directive = Directive {
            unit: number,
            subordinates: first..end,
            order: work.word(task, place, lane)?,
            spread: work.number(spread, lane),
        };
        work.outbox.push(Request::Order(directive));
        Some(())
    })
}

fn read_order(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [rank, task, place] = work.ports();
    attempt(agents, |lane| {
        let order = if matches!(rank, Bound::Absent) {
            work.world.units.post(work.columns.ids[lane])?.1
        } else {
            work.unit(rank, lane)?.1.order
        }?;
        work.store(task, lane, order.text);
        work.store_place(place, lane, &order);
        Some(())
    })
}

fn send_report(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [rank, news, place] = work.ports();
    attempt(agents, |lane| {
        work.unit(rank, lane)
            .zip(work.word(news, place, lane))
            .map(|((unit, _), news)| work.outbox.push(Request::Report(unit, news)))
    })
}

fn read_reports(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let ([rank, news, msec, place, count], world) = (work.ports(), work.world);
    attempt(agents, |lane| {
        let ((_, unit), news, most) =
            (work.unit(rank, lane)?, work.raw(news, lane)?, work.given(msec, lane));
        let is_wanted = |report: &Word| {
            report.text == news
                && most.is_none_or(|most| {
                    (world.tick - report.tick) as f32 * world.dt * 1000.0 <= most
                })
        };
        // A squad has no sub-units, so its own report counts. Any of its members may have made that
        // report.
        let own = unit.report.filter(|_| unit.rank == 0);
        let reports = unit
            .parts
            .iter()
            .filter_map(|&part| world.units.all[part as usize].report)
            .chain(own)
            .filter(is_wanted);
        work.store(count, lane, [reports.clone().count() as f32, 0.0]);
        reports
            .max_by_key(|report| report.tick)
            .map(|newest| work.store_place(place, lane, &newest))
    })
}

fn form_up(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [formation, spacing] = work.ports();
    let formation =
        [Formation::wedge(), Formation::line(), Formation::column(), Formation::square()]
            [formation.index()];
    attempt(agents, |lane| {
        let formation =
            work.given(spacing, lane).map_or(formation, |metres| formation.spacing(metres));
        work.led(Bound::Index(0), lane)
            .map(|(squad, _)| work.outbox.push(Request::FormUp(squad, Some(formation))))
    })
}

fn choose_objectives(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let ([rank, task, kind, friends, foes, within, around, iterations], world) =
        (work.ports(), work.world);
    attempt(agents, |lane| {
        let ((number, unit), centre, reach) =
            (work.led(rank, lane)?, work.point_or_here(around, lane)?, work.number(within, lane));
        let mut sites = Some(world.objects.near(kind.index(), centre, reach))
            .filter(|sites| !sites.is_empty())?;
        sites.truncate(MOST_SITES);
        let parts = unit
            .parts
            .iter()
            .map(|&part| &world.units.all[part as usize])
            .map(|part| Force { strength: part.strength as f32, centre: part.centre });
        let own: Vec<_> = parts
            .chain(unit.members.iter().map(|_| Force { strength: 1.0, centre: unit.centre }))
            .collect();

        // The foes nearest to each site count as one force. The agent's own army shows how much
        // influence one agent stamps, which converts influence to a number of foes.
        let per_agent = work
            .layer(friends)
            .cells_within(unit.centre, reach)
            .map(|(_, value)| value)
            .sum::<f32>()
            / world.units.strength_near(number, reach).max(1) as f32;
        let mut sums = vec![(0.0, Vec2::ZERO); sites.len()];
        for (spot, value) in work
            .layer(foes)
            .cells_within(centre, reach)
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
            work.word(task, Bound::Absent, lane)?,
        );
        for (index, site) in situation
            .choose(work.number(iterations, lane) as usize, &mut work.random(lane))
            .enumerate()
        {
            work.outbox.push(Request::Order(Directive {
                unit: number,
                subordinates: index..index + 1,
                order: Word { place: Some(sites[site]), ..order },
                spread: 0.0,
            }));
        }
        Some(())
    })
}
