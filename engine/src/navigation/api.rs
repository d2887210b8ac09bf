//! Orders, paths, and changes to the map.

use throng_systems::math::Vec3;

use crate::command::Command;
use crate::{AgentId, Map, Obstacle, ObstacleId, Place, Result, Routing, Simulation};

impl Simulation {
    /// Sends an agent to `goal`, by a path if there is a map. Repeating the agent's current order
    /// costs nothing and gives no new event, and a goal near the last one keeps the path. A goal in
    /// a wall is not an error but unreachable.
    pub fn move_to(&mut self, agent: AgentId, goal: impl Into<Place>) -> Result<()> {
        let goal = Some(goal.into());
        self.state.logged(|| Command::Order(agent, goal)).order(agent, goal)
    }

    /// Gives all of `orders`, or on an error none. For many agents it is far faster than
    /// [`Self::move_to`].
    pub fn move_to_batch(
        &mut self,
        orders: impl IntoIterator<Item = (AgentId, impl Into<Place>)>,
    ) -> Result<()> {
        let given: Vec<_> = orders.into_iter().map(|(agent, goal)| (agent, goal.into())).collect();
        self.state.logged(|| Command::OrderBatch(given.clone())).order_batch(&given)
    }

    /// Ends an agent's order. It stands, and makes way for others.
    pub fn stop(&mut self, agent: AgentId) -> Result<()> {
        self.state.logged(|| Command::Order(agent, None)).order(agent, None)
    }

    /// Puts an agent at a walkable place, at rest and off any link. It keeps its order.
    pub fn teleport(&mut self, agent: AgentId, place: impl Into<Place>) -> Result<()> {
        let place = place.into();
        self.state.logged(|| Command::Teleport(agent, place)).teleport(agent, place)
    }

    /// Gives an agent its own routing instead of its crowd's, and searches for its path again.
    pub fn set_routing(&mut self, agent: AgentId, routing: impl Into<Routing>) -> Result<()> {
        let routing = routing.into();
        self.state
            .logged(|| Command::SetRouting(agent, routing.clone()))
            .set_routing(agent, &routing)
    }

    /// Adds an obstacle to the map. [`Self::map`] shows it at once, and agents heed it from the
    /// next step. Only agents whose path it cuts search again. Without a map it is an error.
    pub fn add_obstacle(&mut self, obstacle: Obstacle) -> Result<ObstacleId> {
        self.state.logged(|| Command::AddObstacle(obstacle.clone())).add_obstacle(&obstacle)
    }

    /// Removes an obstacle. Agents that it may have diverted or cut off search again.
    pub fn remove_obstacle(&mut self, obstacle: ObstacleId) -> Result<()> {
        self.state.logged(|| Command::RemoveObstacle(obstacle)).remove_obstacle(obstacle)
    }

    /// Opens or closes an obstacle, which acts like removing or adding it.
    pub fn set_open(&mut self, obstacle: ObstacleId, open: bool) -> Result<()> {
        self.state.logged(|| Command::SetOpen(obstacle, open)).set_open(obstacle, open)
    }

    /// Swaps the map for one that differs from it only in the box between two opposite corners, as
    /// after [`BakedLevel::rebake`](crate::BakedLevel::rebake). The obstacles carry over.
    ///
    /// The new map must be of the old one's kind (flat, level or airspace), and have as many links.
    pub fn replace_map(
        &mut self,
        map: Map,
        corner: impl Into<[f32; 2]>,
        opposite: impl Into<[f32; 2]>,
    ) -> Result<()> {
        self.state.replace_map(map, [corner.into(), opposite.into()])
    }

    /// The map with its obstacles as they are now, unless the ground is open.
    pub fn map(&self) -> Option<&Map> {
        self.state.map()
    }

    /// The obstacle that has `name`.
    pub fn obstacle_named(&self, name: &str) -> Result<ObstacleId> {
        self.state.obstacles().named(name)
    }

    /// Whether an obstacle is open.
    pub fn is_open(&self, obstacle: ObstacleId) -> Result<bool> {
        self.state.obstacles().is_open(obstacle)
    }

    /// Fills `waypoints` with the rest of an agent's path. Without a map, or until the path has
    /// been found, there are none. An agent that follows a flow field knows only the next section.
    pub fn read_path(&self, agent: AgentId, waypoints: &mut Vec<[f32; 2]>) -> Result<()> {
        self.read_route(agent, waypoints, |point| point.truncate().into())
    }

    /// Fills `heights` with the z of each of those waypoints.
    pub fn read_path_heights(&self, agent: AgentId, heights: &mut Vec<f32>) -> Result<()> {
        self.read_route(agent, heights, |point| point.z)
    }

    fn read_route<T>(
        &self,
        agent: AgentId,
        out: &mut Vec<T>,
        part: impl Fn(Vec3) -> T,
    ) -> Result<()> {
        let (crowd, row) = self.state.world.locate(agent)?;
        out.clear();
        if let Some(navigation) = &self.state.navigation {
            let route = &crowd.table.view().routes[row];
            out.extend(route.remaining(&navigation.waypoints).map(|waypoint| part(waypoint.point)));
        }
        Ok(())
    }
}
