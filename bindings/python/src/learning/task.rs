//! What the training tasks share: their ground, their clock, and the form of an episode.

use std::ops::Range;

use fastrand::Rng;
use glam::Vec2;
use throng::{
    AgentId, Crowd, Error, Influence, Map, Observation, PathFinder, Result, Routing, Settings,
    Simulation,
};

/// Seconds per tick. With two ticks per action that makes five actions a second, which is a crowd's
/// default `think_rate`.
const DT: f32 = 0.1;
const TICKS_PER_ACTION: usize = 2;
/// A crowd's default radius, in metres.
pub(super) const RADIUS: f32 = 0.25;
/// The influence layer in which all crowds but the first player's leave their scent.
const SCENT: &str = "scent";
/// Metres within which a path's corner counts as passed.
const CORNER_TOLERANCE: f32 = 0.2;

/// The options of any task.
pub(super) struct TaskConfig {
    pub(super) ground: Ground,
    pub(super) observation: Observation,
    /// Whether the observation reads the scent layer.
    pub(super) has_scent: bool,
}

pub(super) enum Ground {
    Given(Map),
    /// A square map of `size` metres with `walls` straight walls, made anew for each episode.
    Random {
        size: usize,
        walls: usize,
    },
}

/// One run of a task. Each slice has one entry for each player, or one row.
pub(super) trait Episode: Send {
    fn world(&self) -> &EpisodeWorld;

    /// A copy that goes on as this one would.
    fn fork(&self) -> Result<Box<dyn Episode>>;

    /// Writes each player's observation. The rows of players that have ended are left as they are.
    fn observe(&mut self, rows: &mut [f32]) -> Result<()>;

    /// Takes one step, and adds to the rewards. Once an entry of `ended` is true, it stays true.
    fn advance(
        &mut self,
        actions: &[[f32; 2]],
        rewards: &mut [f32],
        ended: &mut [bool],
    ) -> Result<()>;

    /// Writes the actions that scripted players would take.
    fn scripted(&mut self, actions: &mut [[f32; 2]]) -> Result<()>;

    /// A point to mark in a picture.
    fn target(&self) -> Option<Vec2> {
        None
    }
}

pub(super) trait Task: Send + Sync {
    fn players(&self) -> usize;

    fn begin(&self, config: &TaskConfig, seed: u64) -> Result<Box<dyn Episode>>;
}

/// The simulation of an episode.
pub(super) struct EpisodeWorld {
    pub(super) simulation: Simulation,
    pub(super) map: Map,
    pub(super) observation: Observation,
    has_scent: bool,
    finder: PathFinder,
    random: Rng,
}

impl EpisodeWorld {
    pub(super) fn new(config: &TaskConfig, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let map = match config.ground {
            Ground::Given(ref map) => map.clone(),
            Ground::Random { size, walls } => random_map(size, walls, &mut random)?,
        };
        let mut simulation =
            Simulation::new(Settings::default().dt(DT).seed(seed).threads(1).map(map.clone()))?;
        if config.has_scent {
            simulation.add_influence(Influence::named(SCENT))?;
        }
        let finder = PathFinder::for_body(&map, Routing::default(), RADIUS)?;
        Ok(Self {
            simulation,
            map,
            observation: config.observation.clone(),
            has_scent: config.has_scent,
            finder,
            random,
        })
    }

    pub(super) fn fork(&self) -> Result<Self> {
        let mut simulation = Simulation::new(Settings::default().threads(1))?;
        simulation.restore(&self.simulation.snapshot()?)?;
        Ok(Self {
            simulation,
            map: self.map.clone(),
            observation: self.observation.clone(),
            has_scent: self.has_scent,
            finder: PathFinder::for_body(&self.map, Routing::default(), RADIUS)?,
            random: self.random.clone(),
        })
    }

    pub(super) fn with_scent(&self, crowd: Crowd) -> Crowd {
        if self.has_scent { crowd.scent(SCENT, 1.0) } else { crowd }
    }

    /// A random point that can be reached from the first of `others`, and is at least `gaps.start`
    /// metres from all of them. On a large map it is also within `gaps.end` metres of the first.
    pub(super) fn random_point(&mut self, others: &[Vec2], gaps: Range<f32>) -> Result<Vec2> {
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

    /// Calls `place` again if it fails, as it does when its first point is walled in.
    pub(super) fn retry<T>(&mut self, place: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        (0..20).find_map(|_| place(self).ok()).map_or_else(|| place(self), Ok)
    }

    pub(super) fn position(&self, agent: AgentId) -> Result<Vec2> {
        Ok(self.simulation.agent(agent)?.position.into())
    }

    /// The length of the shortest path between two points, and the path's first direction.
    pub(super) fn shortest_path(&mut self, from: Vec2, to: Vec2) -> Result<(f32, Vec2)> {
        let Some(path) = self.finder.find(from.to_array(), to.to_array())? else {
            return Ok((from.distance(to), (to - from).normalize_or_zero()));
        };
        let next = path
            .waypoints
            .iter()
            .map(|&point| Vec2::from(point))
            .find(|point| point.distance(from) > CORNER_TOLERANCE);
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
    pub(super) fn action_toward(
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
