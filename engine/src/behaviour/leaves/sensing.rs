//! Leaves that ask the agent's memory, or give others something to notice.

use throng_systems::decide::StatusMasks;
use throng_systems::math::set_bits;
use throng_systems::sense::{Hearing, MemoryRecord, Sense, Sound};

use super::{BuiltIn, Need, ONLY_TEAM, Run, leaf, metres, number, output};
use crate::ValueKind;
use crate::behaviour::ports::{Bound, Form, Port};
use crate::behaviour::request::Request;
use crate::behaviour::work::{Work, attempt, succeed};
use crate::core::limits::{LOUDNESS, MILLISECONDS};
use crate::core::{pack_agent, recalled_agent};

const ONLY: Port<'_> =
    Port::new("only", Form::Input(ValueKind::Agent), "Only this agent").optional();
const POSITION: Port<'_> = output("position", ValueKind::Point, "Where it was noticed").optional();
const WHO: Port<'_> = output("who", ValueKind::Agent, "Who it was").optional();

pub(super) const LEAVES: &[BuiltIn] = &[
    leaf(
        "CanSee",
        "Succeeds if an agent is in sight",
        &[metres("within").optional(), ONLY_TEAM, ONLY, POSITION, WHO],
        Run::Condition(can_see),
    )
    .needing(Need::Eyes),
    leaf(
        "Recall",
        "Succeeds if the agent remembers another",
        &[
            metres("within").optional(),
            ONLY_TEAM,
            ONLY,
            POSITION,
            WHO,
            Port::new(
                "sense",
                Form::Choice(&["any", "sight", "hearing", "smell"]),
                "How it was last noticed",
            )
            .or("any"),
            number("msec", MILLISECONDS, "At most so long ago").optional(),
        ],
        Run::Condition(recall),
    )
    .needing(Need::Senses),
    leaf(
        "MakeSound",
        "Makes a sound that others may hear",
        &[number("decibels", LOUDNESS, "Its loudness at a metre").or("60")],
        Run::Instant(make_sound),
    ),
];

impl<'a> Work<'a> {
    /// An agent's memory records, filtered by the ports `team` and `only` where the tree gives
    /// them.
    #[inline]
    pub(super) fn recall(
        &self,
        lane: usize,
        team: Bound,
        only: Bound,
    ) -> impl Iterator<Item = &'a MemoryRecord> {
        self.memory(lane).iter().filter(move |record| {
            (matches!(team, Bound::Absent) || record.teams == self.teams(team, lane))
                && (matches!(only, Bound::Absent)
                    || self.agent(only, lane).is_some_and(|agent| agent.to_bits() == record.source))
        })
    }

    /// Finds each agent's first memory record that `accept`. `CanSee` and `Recall` share the first
    /// five ports.
    #[inline(always)]
    fn find(
        &mut self,
        agents: u64,
        accept: impl Fn(&Self, usize, &MemoryRecord) -> bool,
    ) -> StatusMasks {
        let [within, team, only, position, who] = self.ports();
        attempt(agents, |lane| {
            let is_near = |record: &MemoryRecord| {
                self.given(within, lane).is_none_or(|within| {
                    self.columns.positions[lane].distance(record.position) <= within
                })
            };
            let record = self
                .recall(lane, team, only)
                .find(|record| accept(self, lane, record) && is_near(record))?;
            self.store(position, lane, record.position);
            self.store(who, lane, pack_agent(recalled_agent(record)));
            Some(())
        })
    }
}

fn can_see(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    // Most agents see nobody. Their percepts are in the cache and their memory records are not, so
    // percepts are tested first.
    let sees =
        |&lane: &usize| work.columns.percepts.get(lane).is_some_and(|own| own.seen.is_some());
    let seeing = set_bits(agents).filter(sees).fold(0, |seeing, lane| seeing | 1 << lane);
    let result = work.find(seeing, |_, _, record| record.is_visible);
    StatusMasks { failure: agents & !result.success, ..result }
}

fn recall(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [.., sense, msec] = work.ports::<7>();
    let sense = [None, Some(Sense::Sight), Some(Sense::Hearing), Some(Sense::Smell)][sense.index()];
    work.find(agents, |work, lane, record| {
        let step = if sense == Some(Sense::Hearing) {
            record.heard_step
        } else {
            sense.is_none_or(|sense| sense == record.sense).then_some(record.step)
        };
        let age = step.map(|step| {
            (work.world.tick as u32).wrapping_sub(step) as f32 * work.world.dt * 1000.0
        });
        age.is_some_and(|age| work.given(msec, lane).is_none_or(|most| age <= most))
    })
}

fn make_sound(work: &mut Work<'_>, agents: u64) -> StatusMasks {
    let [decibels] = work.ports();
    succeed(agents, |lane| {
        work.outbox.push(Request::Sound(Sound {
            source: work.columns.ids[lane].to_bits(),
            teams: work.config.team_bit,
            position: work.columns.view().place(lane),
            pressure: Hearing::pressure(work.number(decibels, lane)),
            step: (work.world.tick as u32).wrapping_add(1),
        }));
    })
}
