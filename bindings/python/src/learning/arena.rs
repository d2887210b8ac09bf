//! What the training tasks share: their ground, their clock, and the form of an episode.

use std::ops::Range;

use fastrand::Rng;
use glam::Vec2;
use throng::{
    AgentId, Crowd, Error, Influence, Map, Observation, PathFinder, Result, Routing, Settings,
    Simulation,
};

/// Seconds per tick, and ticks per action. That makes five actions a second, which is a crowd's default `think_rate`.
const DT: f32 = 0.1;
const TICKS_PER_ACTION: usize = 2;
/// Metres; a crowd's default.
pub(super) const RADIUS: f32 = 0.25;
/// The layer that the crowds which are not the first player's leave their scent in.
const SCENT: &str = "scent";
/// Metres within which a path's corner counts as passed.
const CORNER: f32 = 0.2;

/// The options of any task.
pub(super) struct Arena {
    pub(super) ground: Ground,
    pub(super) observation: Observation,
    /// Whether the observation has a use for the layer.
    pub(super) has_scent: bool,
}

pub(super) enum Ground {
    Given(Map),
    /// A square of so many metres with so many straight walls, anew for each episode.
    Random {
        size: usize,
        walls: usize,
    },
}

/// One run of a task. Each slice has one entry for each player, or one row.
pub(super) trait Episode: Send {
    fn stage(&self) -> &Stage;

    /// Rows of players that have ended are left as they are.
    fn observe(&mut self, rows: &mut [f32]) -> Result<()>;

    /// Takes one step, and adds to the rewards. An entry of `ended` stays true once it is.
    fn advance(
        &mut self,
        actions: &[[f32; 2]],
        rewards: &mut [f32],
        ended: &mut [bool],
    ) -> Result<()>;

    /// What scripted players would do.
    fn scripted(&mut self, actions: &mut [[f32; 2]]) -> Result<()>;

    /// A point to mark in a picture.
    fn target(&self) -> Option<Vec2> {
        None
    }
}

pub(super) trait Task: Send + Sync {
    fn players(&self) -> usize;

    fn begin(&self, arena: &Arena, seed: u64) -> Result<Box<dyn Episode>>;
}

/// The simulation of an episode.
pub(super) struct Stage {
    pub(super) simulation: Simulation,
    pub(super) map: Map,
    pub(super) observation: Observation,
    has_scent: bool,
    finder: PathFinder,
    random: Rng,
}

impl Stage {
    pub(super) fn new(arena: &Arena, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let map = match arena.ground {
            Ground::Given(ref map) => map.clone(),
            Ground::Random { size, walls } => random_map(size, walls, &mut random)?,
        };
        let mut simulation =
            Simulation::new(Settings::default().dt(DT).seed(seed).threads(1).map(map.clone()))?;
        if arena.has_scent {
            simulation.add_influence(Influence::named(SCENT))?;
        }
        let finder = PathFinder::for_body(&map, Routing::default(), RADIUS)?;
        Ok(Self {
            simulation,
            map,
            observation: arena.observation.clone(),
            has_scent: arena.has_scent,
            finder,
            random,
        })
    }

    pub(super) fn scented(&self, crowd: Crowd) -> Crowd {
        if self.has_scent { crowd.scent(SCENT, 1.0) } else { crowd }
    }

    /// A random spot that can be reached from all `others`, and whose metres from the first are in `gaps`. It is no nearer to any other.
    pub(super) fn spot(&mut self, others: &[Vec2], gaps: Range<f32>) -> Result<Vec2> {
        for _ in 0..1000 {
            let (seed, [low, high]) = (self.random.u64(..), self.map.bounds().map(Vec2::from));
            let place = match others.first().filter(|_| low.distance(high) > gaps.end + 1.0) {
                Some(first) => {
                    self.map.random_place_near(first.to_array(), gaps.end, RADIUS, seed)?
                }
                None => self.map.random_place(RADIUS, seed)?,
            };
            let Some(place) = place else { break };
            let spot = Vec2::from(place.xy());
            let is_clear = others.iter().all(|other| other.distance(spot) >= gaps.start);
            if is_clear
                && others
                    .first()
                    .map_or(Ok(true), |other| self.map.connects(other.to_array(), place, RADIUS))?
            {
                return Ok(spot);
            }
        }
        Err(Error::custom(
            "the ground has no room for this task; make it larger, or have fewer walls or agents",
        ))
    }

    /// Calls `place` again if it fails, as it does when its first spot is walled in.
    pub(super) fn retry<T>(&mut self, place: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        (0..20).find_map(|_| place(self).ok()).map_or_else(|| place(self), Ok)
    }

    pub(super) fn position(&self, agent: AgentId) -> Result<Vec2> {
        Ok(self.simulation.agent(agent)?.position.into())
    }

    /// The length of the way from one point to another, and the direction that it sets out in.
    pub(super) fn way(&mut self, from: Vec2, to: Vec2) -> Result<(f32, Vec2)> {
        let Some(path) = self.finder.find(from.to_array(), to.to_array())? else {
            return Ok((from.distance(to), (to - from).normalize_or_zero()));
        };
        let next = path
            .waypoints
            .iter()
            .map(|&point| Vec2::from(point))
            .find(|point| point.distance(from) > CORNER);
        Ok((path.length as f32, (next.unwrap_or(to) - from).normalize_or_zero()))
    }

    /// Has `agents` act for one step.
    pub(super) fn act(
        &mut self,
        agents: &[AgentId],
        goals: Option<&[[f32; 2]]>,
        actions: &[[f32; 2]],
    ) -> Result<()> {
        self.simulation.act(&self.observation, agents, goals, actions)?;
        (0..TICKS_PER_ACTION).try_for_each(|_| self.simulation.step().map(drop))
    }

    /// The action of going in a direction at top speed.
    pub(super) fn heading(
        &self,
        agent: AgentId,
        goals: Option<&[[f32; 2]]>,
        direction: Vec2,
    ) -> Result<[f32; 2]> {
        let velocity = direction * self.simulation.agent(agent)?.speed;
        Ok(self.simulation.actions_for(&self.observation, &[agent], goals, &[velocity.into()])?[0])
    }
}

/// Each wall is 1 m thick and from 3 to 8 m long. The cells along the edge stay free, so most of the ground is in one piece.
fn random_map(size: usize, walls: usize, random: &mut Rng) -> Result<Map> {
    let mut is_wall = vec![false; size * size];
    for _ in 0..walls {
        let (line, first, is_upright) =
            (random.usize(1..size - 1), random.usize(1..size - 1), random.bool());
        for along in first..(first + random.usize(3..=8)).min(size - 1) {
            is_wall[if is_upright { along * size + line } else { line * size + along }] = true;
        }
    }
    Map::from_grid(size, size, 1.0, |column, row| !is_wall[row * size + column])
}
