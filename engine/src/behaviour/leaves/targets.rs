//! Leaves that read other agents, count them, and choose one.

use throng_systems::decide::{BLOCK, StatusMasks};
use throng_systems::math::{LANES, Vec2, Vec3, distance_squared};
use throng_systems::spatial::Rays;

use super::candidates::{Candidates, Field, Subject};
use super::{
    AROUND, BuiltInLeaf, LeafFn, ONLY_TEAM, Requirement, WHO, leaf, metres, number, output,
};
use crate::behaviour::compile::BoundLeaf;
use crate::behaviour::leaf_context::{LeafContext, attempt, each};
use crate::behaviour::ports::{Binding, Port, PortType};
use crate::behaviour::script::ScriptRole;
use crate::core::limits::{AMOUNT, ANGLE};
use crate::core::{PackedValue, pack_agent, pack_number, pack_point, remembered_agent};
use crate::perception::ask;
use crate::queries::cone_cosine;
use crate::world::Location;
use crate::{AgentId, Error, Hit, Place, Query, Result, ValueKind};

const AMONG: Port<'_> = Port::new(
    "among",
    PortType::Choice(&["nearby", "unhidden", "seen", "remembered"]),
    "All nearby, those of them not behind walls, or those that the agent's senses know of",
)
.with_default("nearby");
const WITHIN: Port<'_> = metres("within").optional();
const SIDE: Port<'_> =
    Port::new("side", PortType::Choice(&["any", "own", "others"]), "Which teams")
        .with_default("any");
const CONE: Port<'_> =
    number("angle", ANGLE, "The whole angle of a cone round the way that the agent faces")
        .with_default("360");
const FILTER: Port<'_> =
    about("if", ScriptRole::Filter, "A condition, such as: other.health < 50").optional();

const fn about(name: &'static str, role: ScriptRole, help: &'static str) -> Port<'static> {
    Port::new(name, PortType::About(Subject::Other, role), help)
}

pub(super) const LEAVES: &[BuiltInLeaf] = &[
    leaf(
        "CountAgents",
        "Counts other agents, and succeeds if there are enough",
        &[
            AMONG,
            WITHIN,
            AROUND,
            ONLY_TEAM,
            SIDE,
            CONE,
            FILTER,
            number("at_least", AMOUNT, "How many there must be").with_default("1"),
            output("count", ValueKind::Number, "How many there are").optional(),
        ],
        LeafFn::Condition(count_agents),
    )
    .requiring(Requirement::Others),
    leaf(
        "PickTarget",
        "Chooses the agent with the highest score, or else the nearest",
        &[
            AMONG,
            WITHIN,
            AROUND,
            ONLY_TEAM,
            SIDE,
            CONE,
            FILTER,
            about("score", ScriptRole::Score, "Such as: -other.health").optional(),
            output("who", ValueKind::Agent, "Whom it chose").optional(),
            output("position", ValueKind::Point, "Where that is").optional(),
            output("best", ValueKind::Number, "Its score").optional(),
        ],
        LeafFn::Condition(pick_target),
    )
    .requiring(Requirement::Others),
    leaf(
        "ReadAgent",
        "Runs a script about an agent; fails if that is gone",
        &[
            WHO,
            FILTER,
            about("code", ScriptRole::Statements, "Such as: there := other.position").optional(),
        ],
        LeafFn::Condition(read_agent),
    )
    .requiring(Requirement::Others),
];

/// What the port `among` needs of the crowd.
pub(super) fn requirement(bound: &BoundLeaf) -> Result<Requirement> {
    match (bound.ports[0].index(), bound.ports[1]) {
        (0 | 1, Binding::Absent) => Err(Error::format(
            "the port `within` needs a value, unless `among` is seen or remembered",
        )),
        (among, _) => {
            Ok([Requirement::None, Requirement::None, Requirement::Sight, Requirement::Senses]
                [among])
        }
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    agent: AgentId,
    at: Location,
    /// Where it was noticed, if the senses have found it.
    noticed_at: Option<Vec3>,
}

impl LeafContext<'_> {
    /// The agents that the first six ports select, at most `limit` for each of `agents`.
    fn candidates(&self, agents: u64, limit: usize) -> Candidates<Candidate> {
        let ([among, within, around, team, side, angle], mut hits) = (self.ports(), Vec::new());
        Candidates::gather(agents, |lane, all| {
            let Some(centre) = self.place_or_here(around, lane) else { return };
            let (own, facing) =
                (self.columns.view().team_bit(lane, self.config), self.columns.facings[lane]);
            let teams = self.teams(team, lane) & [u32::MAX, own, !own][side.index()];
            let (angle, within) = (self.number(angle, lane), self.optional_number(within, lane));
            let candidate = |agent, noticed_at| {
                Some(Candidate { agent, at: self.env.slots.find(agent)?, noticed_at })
            };
            if among.index() < 2 {
                let query =
                    Query::in_cone(Place::from_vec3(centre), facing, angle, within.unwrap_or(0.0));
                let query = query.team_mask(teams).except(self.columns.ids[lane]).limit(limit);
                let query = if among.index() == 1 {
                    query.in_sight_from(self.config.eye_height)
                } else {
                    query
                };
                if self.env.search().and_then(|search| search.answer(&query, &mut hits)).is_ok() {
                    all.extend(hits.iter().filter_map(|hit| candidate(hit.agent, None)));
                }
                return;
            }
            let (first, cosine, memory) = (all.len(), cone_cosine(angle), self.memory(lane));
            let is_asked_for = |place: Vec3| {
                let offset = (place - centre).truncate();
                offset.dot(facing) >= offset.length() * cosine
                    && within
                        .is_none_or(|within| distance_squared(place, centre) <= within * within)
            };
            let known = memory.iter().filter(|record| {
                (record.is_visible || among.index() == 3)
                    && record.teams & teams != 0
                    && is_asked_for(record.position)
            });
            all.extend(
                known.filter_map(|record| {
                    candidate(remembered_agent(record)?, Some(record.position))
                }),
            );
            // A full memory may have had no room for all who are in sight.
            if among.index() == 2 && memory.len() == self.config.memory_capacity() {
                let farthest = within.map(|own| {
                    own + distance_squared(centre, self.columns.view().start(lane)).sqrt()
                });
                self.look(lane, teams, farthest.unwrap_or(f32::INFINITY), &mut hits);
                let is_new = |agent| {
                    memory.iter().all(|own| !own.is_visible || remembered_agent(own) != Some(agent))
                };
                all.extend(hits.iter().filter(|hit| is_new(hit.agent)).filter_map(|hit| {
                    let place = self.place_of(&candidate(hit.agent, None)?)?;
                    candidate(hit.agent, Some(place)).filter(|_| is_asked_for(place))
                }));
            }
            all[first..].sort_by_key(|own| {
                own.noticed_at.map(|place| distance_squared(place, centre).to_bits())
            });
        })
    }

    /// Replaces `hits` with all of these `teams` that an agent sees now, up to `farthest` metres off.
    fn look(&self, lane: usize, teams: u32, farthest: f32, hits: &mut Vec<Hit>) {
        hits.clear();
        let (view, eye_height) = (self.columns.view(), self.config.eye_height);
        let sight = self.config.senses.as_ref().and_then(|senses| senses.sight);
        let (Some(sight), Ok(search), Some(others)) = (sight, self.env.search(), self.env.others)
        else {
            return;
        };
        let (sight, here) = (view.attributes_of(lane, self.config).sight(sight), view.place(lane));
        let angle = (2.0 * libm::acosf(sight.cone_cosine.max(-1.0)).to_degrees()).min(360.0);
        let query =
            Query::in_cone(Place::xyz(here), view.facings[lane], angle, sight.range.min(farthest));
        let query = query.team_mask(teams & sight.teams).except(view.ids[lane]);
        let Some(test) = self.env.ray_test else {
            _ = search.answer(&query.in_sight_from(eye_height), hits);
            return;
        };
        _ = search.answer(&query, hits);
        let eyes = |hit: &Hit| {
            let place =
                self.env.slots.find(hit.agent).map_or(here, |at| others.body(at).place.to_vec3());
            place + Vec3::Z * search.eye_height(hit.agent)
        };
        let rays = |hits: &[Hit]| Rays::new(here + Vec3::Z * eye_height, hits.iter().map(eyes));
        let blocked: Vec<u32> = hits.chunks(LANES).map(|hits| ask(test, &rays(hits))).collect();
        let mut bits = blocked.iter().flat_map(|bits| (0..LANES).map(move |lane| bits >> lane & 1));
        hits.retain(|_| bits.next() == Some(0));
    }

    fn place_of(&self, candidate: &Candidate) -> Option<Vec3> {
        let now = || Some(self.env.others?.body(candidate.at).place.to_vec3());
        candidate.noticed_at.or_else(now).map(|place| self.on_map(place))
    }
}

#[inline]
fn read(
    context: &LeafContext<'_>,
    lane: usize,
    candidate: &Candidate,
    (field, kind): (&Field, ValueKind),
) -> Option<PackedValue> {
    let others = context.env.others?;
    let (body, vector) = (
        || others.body(candidate.at),
        |own: [f32; 2]| pack_point(Vec2::from(own).extend(f32::NAN)),
    );
    Some(match field {
        Field::Key(name) => others.key(name)?.get(candidate.at).filter(|own| own.0 == kind)?.1,
        Field::Position => pack_point(context.place_of(candidate)?),
        Field::Distance => pack_number(context.distance_to(context.place_of(candidate)?, lane)),
        Field::Who => pack_agent(Some(candidate.agent)),
        Field::Velocity => vector(body().velocity),
        Field::Facing => vector(body().facing),
        Field::Team => pack_number(body().team as f32),
        Field::Crowd => pack_number(candidate.at.crowd.index() as f32),
        Field::Speed => pack_number(body().speed),
        Field::Radius => pack_number(body().radius),
        Field::Hidden | Field::Agents | Field::Layer(_) => return None,
    })
}

fn count_agents(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([.., at_least, count], mut counts) = (context.ports::<9>(), [0.0; BLOCK]);
    context.candidates(agents, usize::MAX).judge(context, read, |lane, _, _| counts[lane] += 1.0);
    each(agents, |lane| {
        context.store_number(count, lane, counts[lane]);
        Some(counts[lane] >= context.number(at_least, lane))
    })
}

fn pick_target(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let [.., who, position, score] = context.ports::<11>();
    let limit = if context.leaf.candidate.has_scripts() { usize::MAX } else { 1 };
    let best = context.candidates(agents, limit).best(context, read);
    attempt(agents, |lane| {
        let (target, highest) = best[lane]?;
        context.store(who, lane, pack_agent(Some(target.agent)));
        context.store_place(position, lane, context.place_of(&target)?);
        context.store_number(score, lane, highest);
        Some(())
    })
}

fn read_agent(context: &mut LeafContext<'_>, agents: u64) -> StatusMasks {
    let ([who], mut found): ([Binding; 1], u64) = (context.ports(), 0);
    let candidates = Candidates::gather(agents, |lane, all| {
        let agent = context.living_or_self(who, lane);
        all.extend(agent.map(|(agent, at)| Candidate { agent, at, noticed_at: None }));
    });
    candidates.judge(context, read, |lane, _, _| found |= 1 << lane);
    StatusMasks::from_condition(agents, found)
}
