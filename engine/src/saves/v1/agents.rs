//! Agents: their ids, the columns of their tables, and the sounds that they have yet to hear.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::durable::{self, GoalKind, Movement, NO_AGENT, NO_TEAM, Sense, Status, labels, sparse};
use super::values::team_of;
use super::{AgentId, State, item, unwrap_tick};
use crate::{Error, Result};

#[derive(Deserialize)]
pub(super) struct Slots {
    slots: Vec<Slot>,
    free: Vec<u32>,
}

#[derive(Deserialize)]
struct Slot {
    /// Twice the generation, and one more once its agent is gone.
    age: u32,
    location: Location,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Location {
    pub(super) crowd: usize,
    pub(super) row: usize,
}

impl Slots {
    pub(super) fn locate(&self, agent: AgentId) -> Result<Location> {
        item(&self.slots, agent.slot as usize, "agent").map(|slot| slot.location)
    }
}

#[derive(Deserialize)]
pub(super) struct Departures {
    /// The tick, and the bits of the goal.
    waiting: BTreeMap<AgentId, (u64, Option<[u32; 3]>)>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Carriage {
    heading: [f32; 2],
    runs: bool,
    jump_wanted: f32,
    movement: Movement,
    lift: f32,
    climb: f32,
    leap: f32,
    is_touching: bool,
}

pub(super) fn population(state: &State) -> durable::Population {
    let waiting = &state.departures.waiting;
    let controlled = |(agent, carriage): (&AgentId, &Carriage)| durable::ControlledCharacter {
        agent: agent.bits(),
        heading: carriage.heading,
        runs: carriage.runs,
        jump_seconds_left: carriage.jump_wanted,
        movement: carriage.movement,
        height_above_ground: carriage.lift,
        vertical_speed: carriage.climb,
        leap_seconds_left: carriage.leap,
        is_touching: carriage.is_touching,
    };
    let queued = state.navigation.iter().flat_map(|navigation| navigation.queued_agents());
    let columns = state.crowds.iter().map(|crowd| &crowd.table.columns);
    let unqueued = (columns.flat_map(|columns| columns.ids.iter().zip(&columns.routes)))
        .filter(|(_, route)| route.request != Request::None && route.queued != Queued::Planner);
    durable::Population {
        knockbacks: Vec::new(),
        path_requests: queued.chain(unqueued.map(|(agent, _)| agent.bits())).collect(),
        generations: state.slots.slots.iter().map(|slot| slot.age / 2).collect(),
        free_indices: state.slots.free.iter().copied().collect(),
        newcomers: state.newcomers.iter().map(|agent| agent.bits()).collect(),
        leaving: state.leaving.iter().map(|agent| agent.bits()).collect(),
        departures: durable::Departures {
            agents: waiting.keys().map(|agent| agent.bits()).collect(),
            ticks: waiting.values().map(|&(tick, _)| tick).collect(),
            goals: sparse(waiting.values().map(|(_, goal)| Some((*goal)?.map(f32::from_bits)))),
        },
        controlled: state.carriages.iter().map(controlled).collect(),
    }
}

#[derive(Deserialize)]
pub(super) struct Table {
    shape: Shape,
    columns: Columns,
}

#[derive(Deserialize)]
struct Shape {
    footings: bool,
    percepts: bool,
    helms: bool,
}

#[derive(Deserialize)]
struct Columns {
    ids: Vec<AgentId>,
    physiques: Vec<Physique>,
    positions: Vec<[f32; 2]>,
    velocities: Vec<[f32; 2]>,
    orders: Vec<Order>,
    goals: Vec<[f32; 2]>,
    struggles: Vec<Struggle>,
    routes: Vec<Route>,
    footings: Vec<Footing>,
    percepts: Vec<Percept>,
    helms: Vec<Helm>,
}

#[derive(Deserialize)]
struct Physique {
    radius: f32,
    max_speed: f32,
}

#[derive(Deserialize)]
struct Order {
    aim: [f32; 2],
    pace: f32,
    kind: OrderKind,
}

#[derive(Deserialize)]
enum OrderKind {
    None,
    Travel,
    Blocked,
    Arrived,
    Partial,
    Unreachable,
    Steer,
}

#[derive(Deserialize)]
struct Struggle {
    errand: Errand,
}

#[derive(Deserialize)]
enum Errand {
    Goal,
    Exit,
    Leader,
}

#[derive(Deserialize)]
struct Route {
    terms: Terms,
    request: Request,
    queued: Queued,
}

#[derive(PartialEq, Deserialize)]
enum Request {
    None,
    Wanted,
    Pending,
}

#[derive(PartialEq, Deserialize)]
enum Queued {
    No,
    Planner,
    Field,
}

#[derive(Deserialize)]
struct Terms {
    profile: u16,
}

#[derive(Deserialize)]
struct Footing {
    height: f32,
    goal_height: f32,
    aim_height: f32,
    climb: f32,
    crossing: Option<Crossing>,
}

#[derive(Clone, Copy, Deserialize)]
struct Crossing {
    link: u32,
    to: [f32; 3],
    waited: f32,
}

#[derive(Deserialize)]
struct Percept {
    facing: [f32; 2],
    remembered: u8,
    unheard_from: u32,
}

#[derive(Deserialize)]
struct Helm {
    facing: [f32; 2],
    memory: SteeringMemory,
    target: Option<AgentId>,
    driven_to: Option<[f32; 3]>,
}

#[derive(Deserialize)]
struct SteeringMemory {
    heading: [f32; 3],
    /// From 1; 0 for none.
    leg: u32,
}

#[derive(Deserialize)]
pub(super) struct Recollection {
    who: u64,
    teams: u32,
    position: [f32; 2],
    step: u32,
    heard: Option<u32>,
    radius: f32,
    sense: Sense,
    is_visible: bool,
}

impl Table {
    /// `recollections` has the same room for each agent, of which its percept tells how much is in use.
    pub(super) fn migrate(
        &self,
        recollections: &[Recollection],
        now: u64,
    ) -> Result<durable::Agents> {
        let Self { shape, columns } = self;
        Ok(durable::Agents {
            attributes: None,
            indices: columns.ids.iter().map(|id| id.slot).collect(),
            listing: Default::default(),
            positions: columns.positions.iter().copied().collect(),
            velocities: columns.velocities.iter().copied().collect(),
            facings: (0..columns.velocities.len()).map(|row| facing(columns, row)).collect(),
            radii: columns.physiques.iter().map(|body| body.radius).collect(),
            speeds: columns.physiques.iter().map(|body| body.max_speed).collect(),
            orders: orders(columns),
            routings: columns.routes.iter().map(|route| route.terms.profile).collect(),
            gaits: None,
            heights: shape.footings.then(|| heights(&columns.footings)),
            steering: shape.helms.then(|| steering(&columns.helms)),
            perception: (shape.percepts)
                .then(|| perception(&columns.percepts, recollections, now))
                .transpose()?,
        })
    }
}

/// An agent without a helm faced the way that it moved, and at rest the way that it looked, or along x.
fn facing(Columns { helms, velocities, percepts, .. }: &Columns, row: usize) -> [f32; 2] {
    let [x, y] = velocities[row];
    let speed = (x * x + y * y).sqrt();
    (helms.get(row).map(|helm| helm.facing))
        .or((speed > 0.0).then(|| [x / speed, y / speed]))
        .or(percepts.get(row).map(|percept| percept.facing))
        .unwrap_or([1.0, 0.0])
}

fn orders(Columns { orders, goals, struggles, .. }: &Columns) -> durable::Orders {
    let status = |order: &Order| match order.kind {
        OrderKind::None => None,
        OrderKind::Travel => Some(Status::Moving),
        OrderKind::Blocked => Some(Status::Blocked),
        OrderKind::Arrived => Some(Status::Arrived),
        OrderKind::Partial => Some(Status::Partial),
        OrderKind::Unreachable => Some(Status::Unreachable),
        OrderKind::Steer => Some(Status::Steering),
    };
    let goal_kind = |struggle: &Struggle| match struggle.errand {
        Errand::Goal => None,
        Errand::Exit => Some(GoalKind::Exit),
        Errand::Leader => Some(GoalKind::Leader),
    };
    let aims = orders.iter().zip(goals).map(|(order, goal)| Some(order.aim).filter(|a| a != goal));
    durable::Orders {
        statuses: labels(orders.iter().map(status)),
        goals: goals.iter().copied().collect(),
        goal_kinds: labels(struggles.iter().map(goal_kind)),
        aims: sparse(aims),
        paces: orders.iter().map(|order| order.pace).collect(),
    }
}

fn heights(footings: &[Footing]) -> durable::Heights {
    let crossing = |(row, footing): (usize, &Footing)| {
        let Crossing { link, to, waited } = footing.crossing?;
        Some(durable::Crossing {
            row,
            link,
            to,
            seconds_held_up: waited,
            from: None,
            corners: [to; 2],
            speed: 0.0,
            side: 0,
            is_hosted: false,
            room: 0.0,
            earlier_legs: 0,
        })
    };
    durable::Heights {
        positions: footings.iter().map(|footing| footing.height).collect(),
        velocities: footings.iter().map(|footing| footing.climb).collect(),
        goals: footings.iter().map(|footing| footing.goal_height).collect(),
        aims: footings.iter().map(|footing| footing.aim_height).collect(),
        crossings: footings.iter().enumerate().filter_map(crossing).collect(),
    }
}

fn steering(helms: &[Helm]) -> durable::SteeringProgress {
    durable::SteeringProgress {
        wander_headings: helms.iter().map(|helm| helm.memory.heading).collect(),
        path_legs: sparse(helms.iter().map(|helm| helm.memory.leg.checked_sub(1))),
        targets: sparse(helms.iter().map(|helm| helm.target.map(AgentId::bits))),
        driven_to: sparse(helms.iter().map(|helm| helm.driven_to)),
    }
}

fn perception(
    percepts: &[Percept],
    recollections: &[Recollection],
    now: u64,
) -> Result<durable::Perception> {
    let room = recollections.len().checked_div(percepts.len()).unwrap_or(0).max(1);
    let mut known = Vec::new();
    for (percept, room) in percepts.iter().zip(recollections.chunks(room)) {
        let used = room.get(..percept.remembered.into());
        known.extend(used.ok_or_else(|| Error::format("an agent has too many memories"))?);
    }
    Ok(durable::Perception {
        unheard_from: percepts.iter().map(|one| unwrap_tick(one.unheard_from, now)).collect(),
        memory_counts: percepts.iter().map(|percept| percept.remembered).collect(),
        memories: durable::Memories {
            who: known.iter().map(|one| one.who).collect(),
            teams: known.iter().map(|one| team_of(one.teams)).collect(),
            positions: known
                .iter()
                .map(|one| [one.position[0], one.position[1], f32::NAN])
                .collect(),
            radii: known.iter().map(|one| one.radius).collect(),
            ticks: known.iter().map(|one| unwrap_tick(one.step, now)).collect(),
            heard_ticks: sparse(known.iter().map(|one| Some(unwrap_tick(one.heard?, now)))),
            senses: labels(known.iter().map(|one| Some(one.sense))),
            in_sight: (0..known.len()).filter(|&row| known[row].is_visible).collect(),
        },
    })
}

#[derive(Deserialize)]
pub(super) struct Soundscape {
    /// Each after its key in an index.
    sounds: Vec<([i32; 3], Sound)>,
}

#[derive(Deserialize)]
struct Sound {
    who: u64,
    teams: u32,
    place: [f32; 3],
    pressure: f32,
    step: u32,
}

impl Soundscape {
    pub(super) fn migrate(&self, now: u64) -> Vec<durable::Sound> {
        let sound = |(_, sound): &(_, Sound)| durable::Sound {
            lift: EYE_HEIGHT,
            maker: Some(sound.who).filter(|&who| who != NO_AGENT),
            team: Some(team_of(sound.teams)).filter(|&team| team != NO_TEAM),
            place: sound.place,
            pressure: sound.pressure,
            tick: unwrap_tick(sound.step, now),
        };
        self.sounds.iter().map(sound).collect()
    }
}

/// Metres. Version 1 knew none, and this is the default.
const EYE_HEIGHT: f32 = 1.6;
