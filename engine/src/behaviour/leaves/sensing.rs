//! Leaves that ask the agent's memory, or give others something to notice.

use throng_systems::decide::StatusMasks;
use throng_systems::math::set_bits;
use throng_systems::sense::{Hearing, MemoryRecord, Sense, Sound};

use super::{BuiltInLeaf, LeafFn, ONLY_TEAM, Requirement, leaf, metres, number, output};
use crate::ValueKind;
use crate::behaviour::leaf_context::{LeafContext, attempt, succeed};
use crate::behaviour::ports::{Binding, Port, PortType};
use crate::behaviour::request::Request;
use crate::core::limits::{LOUDNESS, MILLISECONDS};
use crate::core::{pack_agent, remembered_agent};

const ONLY: Port<'_> =
    Port::new("only", PortType::Input(ValueKind::Agent), "Only this agent").optional();
const POSITION: Port<'_> = output("position", ValueKind::Point, "Where it was noticed").optional();
const WHO: Port<'_> = output("who", ValueKind::Agent, "Who it was").optional();

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "CanSee",
        "Succeeds if an agent is in sight",
        &[metres("within").optional(), ONLY_TEAM, ONLY, POSITION, WHO],
        LeafFn::Condition(can_see),
    )
    .requiring(Requirement::Sight),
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
                PortType::Choice(&["any", "sight", "hearing", "smell"]),
                "How it was last noticed",
            )
            .with_default("any"),
            number("msec", MILLISECONDS, "At most so long ago").optional(),
        ],
        LeafFn::Condition(recall),
    )
    .requiring(Requirement::Senses),
    leaf(
        "MakeSound",
        "Makes a sound that others may hear",
        &[number("decibels", LOUDNESS, "Its loudness at a metre").with_default("60")],
        LeafFn::Instant(make_sound),
    ),
];

impl<'a> LeafContext<'a> {
    /// An agent's memory records, filtered by the ports `team` and `only` where the tree gives
    /// them.
    #[inline]
    pub(super) fn recall(
        &self,
        lane: usize,
        team: Binding,
        only: Binding,
    ) -> impl Iterator<Item = &'a MemoryRecord> {
        self.memory(lane).iter().filter(move |record| {
            (matches!(team, Binding::Absent) || record.teams == self.teams(team, lane))
                && (matches!(only, Binding::Absent)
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
                self.optional_number(within, lane)
                    .is_none_or(|within| self.distance_to(record.position, lane) <= within)
            };
            let record = self
                .recall(lane, team, only)
                .find(|record| accept(self, lane, record) && is_near(record))?;
            self.store_place(position, lane, record.position);
            self.store(who, lane, pack_agent(remembered_agent(record)));
            Some(())
        })
    }
}

fn can_see(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    // Most agents see nobody. Their percepts are in the cache and their memory records are not, so
    // percepts are tested first.
    let sees =
        |&lane: &usize| context.columns.percepts.get(lane).is_some_and(|own| own.seen.is_some());
    let seeing = set_bits(agents).filter(sees).fold(0, |seeing, lane| seeing | 1 << lane);
    let result = context.find(seeing, |_, _, record| record.is_visible);
    StatusMasks { failure: agents & !result.success, ..result }
}

fn recall(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [.., sense, msec] = context.ports::<7>();
    let sense = [None, Some(Sense::Sight), Some(Sense::Hearing), Some(Sense::Smell)][sense.index()];
    context.find(agents, |context, lane, record| {
        let step = if sense == Some(Sense::Hearing) {
            record.heard()
        } else {
            sense.is_none_or(|sense| sense == record.sense).then_some(record.step)
        };
        let age = step.map(|step| {
            (context.env.tick as u32).wrapping_sub(step) as f32 * context.env.dt * 1000.0
        });
        age.is_some_and(|age| context.optional_number(msec, lane).is_none_or(|most| age <= most))
    })
}

fn make_sound(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [decibels] = context.ports();
    succeed(agents, |lane| {
        context.outbox.push(Request::Sound(Sound {
            source: context.columns.ids[lane].to_bits(),
            teams: context.columns.view().team_bit(lane, context.config),
            position: context.columns.view().place(lane),
            lift: context.config.eye_height,
            pressure: Hearing::pressure(context.number(decibels, lane)),
            step: (context.env.tick as u32).wrapping_add(1),
        }));
    })
}
