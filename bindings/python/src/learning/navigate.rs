//! One player has to reach a goal among walls and walkers.

use glam::Vec2;
use throng::{Agent, AgentId, Behaviour, Crowd, Result, Scatter};

use super::task::{Episode, EpisodeWorld, Task, TaskConfig};

/// A player has arrived within this many metres of its goal, which is the default `reach` of
/// `FollowPolicy`.
const REACH: f32 = 1.0;
/// The least distance of the goal, as a share of the map's longer side.
const MIN_DISTANCE_SHARE: f32 = 0.3;
/// The greatest distance of the goal, in metres in a straight line. The default `max_steps` allows for
/// 42.
const MAX_DISTANCE: f32 = 28.0;
/// The rewards for each metre of progress, for each step, and for arriving.
const REWARD_PER_METRE: f32 = 0.1;
const REWARD_PER_STEP: f32 = -0.01;
const ARRIVAL_REWARD: f32 = 1.0;

pub(super) struct Navigate {
    walkers: usize,
    wandering: Behaviour,
}

impl Navigate {
    pub(super) fn new(walkers: usize) -> Result<Self> {
        let tree = r#"<root BTCPP_format="4"><BehaviorTree ID="Walker"><Wander pace="0.7"/></BehaviorTree></root>"#;
        Ok(Self { walkers, wandering: Behaviour::from_xml(tree)? })
    }
}

impl Task for Navigate {
    fn players(&self) -> usize {
        1
    }

    fn begin(&self, config: &TaskConfig, seed: u64) -> Result<Box<dyn Episode>> {
        let mut world = EpisodeWorld::new(config, seed)?;
        let [low, high] = world.map.bounds().map(Vec2::from);
        let gap = (MIN_DISTANCE_SHARE * (high - low).max_element())
            .clamp(2.0 * REACH, MAX_DISTANCE / 2.0);
        let [start, goal] = world.retry(|world| {
            let start = world.random_point(&[], 0.0..MAX_DISTANCE)?;
            Ok([start, world.random_point(&[start], gap..MAX_DISTANCE)?])
        })?;
        let own = world.simulation.add_crowd(Crowd::default())?;
        let player = world.simulation.spawn(own, Agent::at(start.to_array()))?;
        let others = world.simulation.add_crowd(
            world.with_scent(Crowd::default().team(1).behaviour(self.wandering.clone())),
        )?;
        world.simulation.scatter(others, Scatter::count(self.walkers))?;
        let path_length = world.shortest_path(start, goal)?.0;
        Ok(Box::new(NavigateEpisode { world, player, goal, path_length }))
    }
}

struct NavigateEpisode {
    world: EpisodeWorld,
    player: AgentId,
    goal: Vec2,
    /// The length of the shortest path to the goal, in metres.
    path_length: f32,
}

impl Episode for NavigateEpisode {
    fn world(&self) -> &EpisodeWorld {
        &self.world
    }

    fn fork(&self) -> Result<Box<dyn Episode>> {
        Ok(Box::new(Self { world: self.world.fork()?, ..*self }))
    }

    fn observe(&mut self, rows: &mut [f32]) -> Result<()> {
        let EpisodeWorld { simulation, observation, .. } = &mut self.world;
        rows.copy_from_slice(&simulation.observe(
            observation,
            &[self.player],
            Some(&[self.goal.into()]),
        )?);
        Ok(())
    }

    fn advance(
        &mut self,
        actions: &[[f32; 2]],
        rewards: &mut [f32],
        ended: &mut [bool],
    ) -> Result<()> {
        self.world.act(&[self.player], Some(&[self.goal.into()]), actions)?;
        let position = self.world.position(self.player)?;
        let before = std::mem::replace(
            &mut self.path_length,
            self.world.shortest_path(position, self.goal)?.0,
        );
        ended[0] = self.path_length <= REACH;
        rewards[0] += REWARD_PER_METRE * (before - self.path_length)
            + REWARD_PER_STEP
            + if ended[0] { ARRIVAL_REWARD } else { 0.0 };
        Ok(())
    }

    fn scripted(&mut self, actions: &mut [[f32; 2]]) -> Result<()> {
        let (_, direction) =
            self.world.shortest_path(self.world.position(self.player)?, self.goal)?;
        actions[0] = self.world.action_toward(self.player, Some(&[self.goal.into()]), direction)?;
        Ok(())
    }

    fn target(&self) -> Option<Vec2> {
        Some(self.goal)
    }
}
