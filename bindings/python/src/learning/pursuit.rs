//! Pursuers have to catch faster evaders.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::Vec2;
use throng::{Agent, AgentId, Crowd, Result};

use super::arena::{Arena, Episode, Stage, Task};

/// Metres between centres at which an evader is caught.
const CATCH: f32 = 0.8;
/// At the start, the least metres between any two, and the most from the first.
const START_GAPS: Range<f32> = 2.0..28.0;
/// The reward for a catch, for each pursuer; the evader loses as much.
const PER_CATCH: f32 = 1.0;
/// A scripted evader weighs so many directions, up to so many metres along each.
const ESCAPES: usize = 16;
const ESCAPE_LENGTH: f32 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Pursuit {
    /// These come first among the players.
    pub(super) pursuers: usize,
    pub(super) evaders: usize,
    /// Metres per second.
    pub(super) evader_speed: f32,
    /// The reward of a pursuer for coming a metre nearer to the nearest evader, and of an evader for the opposite.
    pub(super) shaping: f32,
}

impl Task for Pursuit {
    fn players(&self) -> usize {
        self.pursuers + self.evaders
    }

    fn begin(&self, arena: &Arena, seed: u64) -> Result<Box<dyn Episode>> {
        let mut stage = Stage::new(arena, seed)?;
        let positions = stage.retry(|stage| {
            (0..self.players()).try_fold(Vec::new(), |mut spots, _| {
                spots.push(stage.spot(&spots, START_GAPS)?);
                Ok(spots)
            })
        })?;
        // If the teams avoided each other, the engine would dodge for the evaders.
        let team = |team| Crowd::default().team(team).avoidance_layer(team).avoids([team]);
        let crowds = [team(0), stage.scented(team(1).speed(self.evader_speed))];
        let mut agents = Vec::new();
        for (crowd, spots) in
            crowds.into_iter().zip(<[_; 2]>::from(positions.split_at(self.pursuers)))
        {
            let crowd = stage.simulation.add_crowd(crowd)?;
            agents.extend(
                stage
                    .simulation
                    .spawn_batch(crowd, spots.iter().map(|spot| Agent::at(spot.to_array())))?,
            );
        }
        Ok(Box::new(Chase {
            stage,
            rules: *self,
            live: (0..agents.len()).collect(),
            agents,
            positions,
        }))
    }
}

struct Chase {
    stage: Stage,
    rules: Pursuit,
    /// By player.
    agents: Vec<AgentId>,
    positions: Vec<Vec2>,
    /// The players that have not been caught, in order.
    live: Vec<usize>,
}

impl Chase {
    fn is_pursuer(&self, player: usize) -> bool {
        player < self.rules.pursuers
    }

    fn live_agents(&self) -> Vec<AgentId> {
        self.live.iter().map(|&player| self.agents[player]).collect()
    }

    /// Where the player's opponent is that is nearest to `point`.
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
        for index in 0..ESCAPES {
            let (sine, cosine) = libm::sincosf(TAU * index as f32 / ESCAPES as f32);
            let direction = Vec2::new(cosine, sine);
            let far = from + direction * ESCAPE_LENGTH;
            let end = self
                .stage
                .map
                .raycast(from.to_array(), far.to_array())?
                .map_or(far, |hit| Vec2::from_slice(&hit.point));
            // The middle counts too, lest it run through a pursuer.
            let safety = [from.midpoint(end), end]
                .map(|point| self.nearest_opponent(player, point).distance(point));
            if safety[0] + safety[1] > best.0 {
                best = (safety[0] + safety[1], direction);
            }
        }
        Ok(best.1)
    }
}

impl Episode for Chase {
    fn stage(&self) -> &Stage {
        &self.stage
    }

    fn observe(&mut self, rows: &mut [f32]) -> Result<()> {
        let (agents, Stage { simulation, observation, .. }) = (self.live_agents(), &mut self.stage);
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
        self.stage.act(&self.live_agents(), None, &actions)?;
        for &player in &self.live {
            self.positions[player] = self.stage.position(self.agents[player])?;
        }
        for ((&player, gap), before) in self.live.iter().zip(self.gaps()).zip(before) {
            let sign = if self.is_pursuer(player) { 1.0 } else { -1.0 };
            rewards[player] += sign * self.rules.shaping * (before - gap);
            if !self.is_pursuer(player) && gap <= CATCH {
                self.stage.simulation.despawn(self.agents[player])?;
                (rewards[player], ended[player]) = (rewards[player] - PER_CATCH, true);
                rewards[..self.rules.pursuers].iter_mut().for_each(|reward| *reward += PER_CATCH);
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
                true => self.stage.way(from, self.nearest_opponent(player, from))?.1,
                false => self.escape(player)?,
            };
            actions[player] = self.stage.heading(self.agents[player], None, direction)?;
        }
        Ok(())
    }
}
