//! Orders, paths, and changes to the map.

use throng_systems::math::Vec3;

use super::MapChange;
use crate::command::Command;
use crate::{
    AgentId, Area, AreaId, LevelTile, Link, LinkId, Map, Obstacle, ObstacleId, Outline, Place,
    Result, Routing, Simulation,
};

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

    fn change_map(&mut self, change: &MapChange) -> Result<u32> {
        self.state.logged(|| Command::ChangeMap(change.clone())).change_map(change)
    }

    /// Lays `area` over the ground inside `outline` until it is removed. On a grid, a cell is inside if its middle is.
    /// Agents whose paths cross it search again.
    pub fn add_area(&mut self, area: Area, outline: Outline) -> Result<AreaId> {
        self.change_map(&MapChange::AddArea(area, outline)).map(AreaId)
    }

    /// Removes an area that [`Self::add_area`] laid, and uncovers what was there.
    pub fn remove_area(&mut self, area: AreaId) -> Result<()> {
        self.change_map(&MapChange::RemoveArea(area)).map(drop)
    }

    /// Sets the map's cost of a metre, from 0.001 to 10,000, for every area and link that has `name` or such a flag.
    /// A routing's own cost for one still goes first.
    pub fn set_cost(&mut self, name: &str, per_metre: f32) -> Result<()> {
        self.change_map(&MapChange::SetCost(name.to_owned(), per_metre)).map(drop)
    }

    /// Adds a link, as [`Map::with_link`] does.
    pub fn add_link(&mut self, link: Link) -> Result<LinkId> {
        self.change_map(&MapChange::AddLink(link)).map(LinkId)
    }

    /// Removes any link of the map. Agents that are on it finish their crossing.
    pub fn remove_link(&mut self, link: LinkId) -> Result<()> {
        self.change_map(&MapChange::RemoveLink(link)).map(drop)
    }

    /// Makes ground or wall of all that is inside `outline`, for good: a breach, a bridge, a pit. On a grid, a cell is
    /// inside if its middle is. A level can only lose ground this way, and gains it by [`Self::load_tile`].
    pub fn set_walkable(&mut self, outline: Outline, walkable: bool) -> Result<()> {
        self.change_map(&MapChange::SetWalkable(outline, walkable)).map(drop)
    }

    /// Puts a tile into a level, in place of any that is there. It must have been baked with the level's settings.
    pub fn load_tile(&mut self, tile: &LevelTile) -> Result<()> {
        self.change_map(&MapChange::LoadTile(tile.clone())).map(drop)
    }

    /// Takes the tile at a column and row out of a level. Agents in it wait as [`Status::Unloaded`](crate::Status::Unloaded).
    pub fn unload_tile(&mut self, tile: [i32; 2]) -> Result<()> {
        self.change_map(&MapChange::UnloadTile(tile)).map(drop)
    }

    /// A number that changes whenever the map does, other than by its obstacles.
    pub fn map_version(&self) -> u64 {
        self.state.navigation.as_ref().map_or(0, |navigation| navigation.replacements)
    }

    /// Swaps the map for one that differs from it only in the box between two opposite corners, as
    /// after [`BakedLevel::rebake`](crate::BakedLevel::rebake). The obstacles and the added areas carry over.
    /// This prepares the whole map anew, so prefer the edits above.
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
