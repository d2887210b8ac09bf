//! Pursuers have to catch faster evaders.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::Vec2;
use throng::{Agent, AgentId, Crowd, Result};

use super::task::{Episode, EpisodeWorld, Task, TaskConfig};

/// Metres between centres at which an evader is caught.
const CATCH_DISTANCE: f32 = 0.8;
/// At the start, the least distance between any two players and the greatest distance from the first,
/// in metres.
const START_GAPS: Range<f32> = 2.0..28.0;
/// The reward for a catch, for each pursuer; the evader loses as much.
const CATCH_REWARD: f32 = 1.0;
/// A scripted evader tries this many directions, and looks `ESCAPE_LENGTH` metres along each.
const ESCAPE_DIRECTIONS: usize = 16;
const ESCAPE_LENGTH: f32 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Pursuit {
    /// The number of pursuers, who come first among the players.
    pub(super) pursuers: usize,
    pub(super) evaders: usize,
    /// The evaders' top speed in metres per second.
    pub(super) evader_speed: f32,
    /// The reward of a pursuer for coming a metre nearer to the nearest evader, and of an evader for the opposite.
    pub(super) shaping: f32,
}

impl Task for Pursuit {
    fn players(&self) -> usize {
        self.pursuers + self.evaders
    }

    fn begin(&self, config: &TaskConfig, seed: u64) -> Result<Box<dyn Episode>> {
        let mut world = EpisodeWorld::new(config, seed)?;
        let positions = world.retry(|world| {
            (0..self.players()).try_fold(Vec::new(), |mut spots, _| {
                spots.push(world.random_point(&spots, START_GAPS)?);
                Ok(spots)
            })
        })?;
        // If the teams avoided each other, the engine would dodge for the evaders.
        let team = |team| Crowd::default().team(team).avoidance_layer(team).avoids([team]);
        let crowds = [team(0), world.with_scent(team(1).speed(self.evader_speed))];
        let mut agents = Vec::new();
        for (crowd, spots) in
            crowds.into_iter().zip(<[_; 2]>::from(positions.split_at(self.pursuers)))
        {
            let crowd = world.simulation.add_crowd(crowd)?;
            agents.extend(
                world
                    .simulation
                    .spawn_batch(crowd, spots.iter().map(|spot| Agent::at(spot.to_array())))?,
            );
        }
        Ok(Box::new(PursuitEpisode {
            world,
            rules: *self,
            live: (0..agents.len()).collect(),
            agents,
            positions,
        }))
    }
}

struct PursuitEpisode {
    world: EpisodeWorld,
    rules: Pursuit,
    /// Each player's agent.
    agents: Vec<AgentId>,
    positions: Vec<Vec2>,
    /// The players that have not been caught, in order.
    live: Vec<usize>,
}

impl PursuitEpisode {
    fn is_pursuer(&self, player: usize) -> bool {
        player < self.rules.pursuers
    }

    fn live_agents(&self) -> Vec<AgentId> {
        self.live.iter().map(|&player| self.agents[player]).collect()
    }

    /// The position of the player's opponent that is nearest to `point`.
    fn nearest_opponent(&self, player: usize, point: Vec2) -> Vec2 {
        let opponents =
            self.live.iter().filter(|&&other| self.is_pursuer(other) != self.is_pursuer(player));
        let nearer =
            |a: &Vec2, b: &Vec2| a.distance_squared(point).total_cmp(&b.distance_squared(point));
        opponents.map(|&other| self.positions[other]).min_by(nearer).unwrap_or(point)
    }

    /// Metres from each live player to its nearest opponent.
    fn gaps(&self) -> Vec<f32> {
        let gap = |&player: &usize| {
            self.nearest_opponent(player, self.positions[player]).distance(self.positions[player])
        };
        self.live.iter().map(gap).collect()
    }

    /// The direction in which an evader can get furthest from all pursuers.
    fn escape(&self, player: usize) -> Result<Vec2> {
        let (from, mut best) = (self.positions[player], (f32::MIN, Vec2::ZERO));
        for index in 0..ESCAPE_DIRECTIONS {
            let (sine, cosine) = libm::sincosf(TAU * index as f32 / ESCAPE_DIRECTIONS as f32);
            let direction = Vec2::new(cosine, sine);
            let far = from + direction * ESCAPE_LENGTH;
            let end = self
                .world
                .map
                .raycast(from.to_array(), far.to_array())?
                .map_or(far, |hit| Vec2::from_slice(&hit.point));
            // The midpoint counts too, or the evader might run through a pursuer.
            let safety = [from.midpoint(end), end]
                .map(|point| self.nearest_opponent(player, point).distance(point));
            if safety[0] + safety[1] > best.0 {
                best = (safety[0] + safety[1], direction);
            }
        }
        Ok(best.1)
    }
}

impl Episode for PursuitEpisode {
    fn world(&self) -> &EpisodeWorld {
        &self.world
    }

    fn fork(&self) -> Result<Box<dyn Episode>> {
        Ok(Box::new(Self {
            world: self.world.fork()?,
            rules: self.rules,
            agents: self.agents.clone(),
            positions: self.positions.clone(),
            live: self.live.clone(),
        }))
    }

    fn observe(&mut self, rows: &mut [f32]) -> Result<()> {
        let (agents, EpisodeWorld { simulation, observation, .. }) =
            (self.live_agents(), &mut self.world);
        let size = observation.size();
        for (&player, row) in
            self.live.iter().zip(simulation.observe(observation, &agents, None)?.chunks(size))
        {
            rows[player * size..][..size].copy_from_slice(row);
        }
        Ok(())
    }

    fn advance(
        &mut self,
        actions: &[[f32; 2]],
        rewards: &mut [f32],
        ended: &mut [bool],
    ) -> Result<()> {
        let (before, actions): (_, Vec<_>) =
            (self.gaps(), self.live.iter().map(|&player| actions[player]).collect());
        self.world.act(&self.live_agents(), None, &actions)?;
        for &player in &self.live {
            self.positions[player] = self.world.position(self.agents[player])?;
        }
        for ((&player, gap), before) in self.live.iter().zip(self.gaps()).zip(before) {
            let sign = if self.is_pursuer(player) { 1.0 } else { -1.0 };
            rewards[player] += sign * self.rules.shaping * (before - gap);
            if !self.is_pursuer(player) && gap <= CATCH_DISTANCE {
                self.world.simulation.despawn(self.agents[player])?;
                (rewards[player], ended[player]) = (rewards[player] - CATCH_REWARD, true);
                rewards[..self.rules.pursuers]
                    .iter_mut()
                    .for_each(|reward| *reward += CATCH_REWARD);
            }
        }
        self.live.retain(|&player| !ended[player]);
        if self.live.len() == self.rules.pursuers {
            ended.fill(true);
        }
        Ok(())
    }

    fn scripted(&mut self, actions: &mut [[f32; 2]]) -> Result<()> {
        for player in self.live.clone() {
            let from = self.positions[player];
            let direction = match self.is_pursuer(player) {
                true => self.world.shortest_path(from, self.nearest_opponent(player, from))?.1,
                false => self.escape(player)?,
            };
            actions[player] = self.world.action_toward(self.agents[player], None, direction)?;
        }
        Ok(())
    }
}
