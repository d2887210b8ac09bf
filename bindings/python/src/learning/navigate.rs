//! One player has to reach a goal among walls and walkers.

use glam::Vec2;
use throng::{Agent, AgentId, Behaviour, Crowd, Result, Scatter};

use super::arena::{Arena, Episode, Stage, Task};

/// Metres from the goal that count as there; the default `reach` of `FollowPolicy`.
const REACH: f32 = 1.0;
/// The least distance of the goal, as a share of the map's longer side.
const LEAST_TRIP: f32 = 0.3;
/// Metres in a straight line; the default `max_steps` allows for 42.
const LONGEST_TRIP: f32 = 28.0;
/// Rewards for a metre less to walk, for a step, and for arriving.
const PER_METRE: f32 = 0.1;
const PER_STEP: f32 = -0.01;
const ARRIVAL: f32 = 1.0;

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

    fn begin(&self, arena: &Arena, seed: u64) -> Result<Box<dyn Episode>> {
        let mut stage = Stage::new(arena, seed)?;
        let [low, high] = stage.map.bounds().map(Vec2::from);
        let gap = (LEAST_TRIP * (high - low).max_element()).clamp(2.0 * REACH, LONGEST_TRIP / 2.0);
        let [start, goal] = stage.retry(|stage| {
            let start = stage.spot(&[], 0.0..LONGEST_TRIP)?;
            Ok([start, stage.spot(&[start], gap..LONGEST_TRIP)?])
        })?;
        let own = stage.simulation.add_crowd(Crowd::default())?;
        let player = stage.simulation.spawn(own, Agent::at(start.to_array()))?;
        let others = stage
            .simulation
            .add_crowd(stage.scented(Crowd::default().team(1).behaviour(self.wandering.clone())))?;
        stage.simulation.scatter(others, Scatter::count(self.walkers))?;
        let to_walk = stage.way(start, goal)?.0;
        Ok(Box::new(Trip { stage, player, goal, to_walk }))
    }
}

struct Trip {
    stage: Stage,
    player: AgentId,
    goal: Vec2,
    /// Metres, by the shortest way.
    to_walk: f32,
}

impl Episode for Trip {
    fn stage(&self) -> &Stage {
        &self.stage
    }

    fn observe(&mut self, rows: &mut [f32]) -> Result<()> {
        let Stage { simulation, observation, .. } = &mut self.stage;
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
        self.stage.act(&[self.player], Some(&[self.goal.into()]), actions)?;
        let position = self.stage.position(self.player)?;
        let before = std::mem::replace(&mut self.to_walk, self.stage.way(position, self.goal)?.0);
        ended[0] = self.to_walk <= REACH;
        rewards[0] +=
            PER_METRE * (before - self.to_walk) + PER_STEP + if ended[0] { ARRIVAL } else { 0.0 };
        Ok(())
    }

    fn scripted(&mut self, actions: &mut [[f32; 2]]) -> Result<()> {
        let (_, direction) = self.stage.way(self.stage.position(self.player)?, self.goal)?;
        actions[0] = self.stage.heading(self.player, Some(&[self.goal.into()]), direction)?;
        Ok(())
    }

    fn target(&self) -> Option<Vec2> {
        Some(self.goal)
    }
}
