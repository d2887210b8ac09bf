//! Adding areas and waypoints to a map.

use throng_systems::math::Vec2;
use throng_systems::nav;
use throng_systems::nav::{Region, WaypointNetwork};

use super::Map;
use crate::core::limits::{DISTANCE, EDGE_COST, RADIUS, check_point};
use crate::navigation::descriptions::Nodes;
use crate::{Area, Error, Outline, Result, Waypoints};

impl Map {
    /// The map with the ground inside `outline` changed to `area`. On a grid, a cell is inside if
    /// its middle is.
    pub fn with_area(mut self, area: Area, outline: Outline) -> Result<Self> {
        let (region, number) = (self.region_of("the area", &outline)?, self.area_index(area)?);
        self.terrain_mut().paint(&region, number);
        Ok(self)
    }

    /// The map with an area that lies nowhere yet. Routings can then name it before it is
    /// [added](crate::Simulation::add_area).
    pub fn with_future_area(mut self, area: Area) -> Result<Self> {
        self.area_index(area).map(|_| self)
    }

    /// The inside of the `outline` of `what`, which must be on the map's ground.
    pub(crate) fn region_of(&self, what: &str, outline: &Outline) -> Result<Region> {
        if self.terrain().is_air() {
            return Err(Error::invalid(format!("an airspace has no ground for {what}")));
        }
        let (region, [low, high]) = (outline.region()?, self.bounds().map(Vec2::from));
        if region.bounds().0.cmpge(high).any() || region.bounds().1.cmple(low).any() {
            return Err(Error::invalid(format!(
                "{what} is off the map, which runs from ({}, {}) to ({}, {})",
                low.x, low.y, high.x, high.y
            )));
        }
        Ok(region)
    }

    /// The index of `area` among the map's areas, to which it is added if it is new.
    pub(crate) fn area_index(&mut self, area: Area) -> Result<nav::Area> {
        let mut areas = std::mem::take(&mut self.edit().areas);
        let index = area.index_in(&mut areas);
        self.set_areas(areas);
        index
    }

    /// The map with a waypoint graph for paths to follow, in place of any that it had. The map must
    /// be flat and have no links.
    pub fn with_waypoints(mut self, waypoints: Waypoints) -> Result<Self> {
        let terrain = self.terrain();
        if terrain.has_heights() || !terrain.links().is_empty() {
            return Err(Error::invalid("waypoints need a flat map without links"));
        }
        let range = DISTANCE.check("attack_range", waypoints.attack_range)?;
        let network = match &waypoints.nodes {
            Nodes::AtCorners(_) if !waypoints.edges.is_empty() => {
                return Err(Error::invalid("waypoints made from corners get their own edges"));
            }
            Nodes::AtCorners(radius) => {
                WaypointNetwork::from_corners(terrain, RADIUS.check("radius", *radius)?, range)
            }
            Nodes::At(points) => {
                let points =
                    points.iter().zip(0..).map(|(&point, node)| self.check_node(node, point));
                let points: Vec<Vec2> = points.collect::<Result<_>>()?;
                let edges = waypoints
                    .edges
                    .iter()
                    .map(|&(from, to, cost)| self.check_edge(&points, from, to, cost));
                let edges: Vec<_> = edges.collect::<Result<_>>()?;
                if edges.is_empty() {
                    return Err(Error::invalid(
                        "the waypoint graph has no edges, so no path could follow it",
                    ));
                }
                WaypointNetwork::authored(terrain, points, &edges, range)
            }
        };
        self.terrain_mut().set_network(network.map_err(Error::invalid)?);
        Ok(self)
    }

    fn check_node(&self, node: usize, point: [f32; 2]) -> Result<Vec2> {
        let checked = check_point("a waypoint", point)?;
        let in_wall = || {
            Error::invalid(format!(
                "waypoint {node} at ({}, {}) is in a wall or off the map",
                point[0], point[1]
            ))
        };
        self.is_walkable(point).then_some(checked).ok_or_else(in_wall)
    }

    fn check_edge(
        &self,
        points: &[Vec2],
        from: usize,
        to: usize,
        cost: f32,
    ) -> Result<(u32, u32, f32)> {
        let fault = |cause: String| {
            Error::invalid(format!("the edge from waypoint {from} to {to} {cause}"))
        };
        let Some((start, end)) = points.get(from).zip(points.get(to)) else {
            return Err(fault(format!(
                "names one that does not exist; the {} are numbered from 0",
                points.len()
            )));
        };
        if from == to || !self.terrain().is_clear(start.extend(0.0), end.extend(0.0), 0.0) {
            return Err(fault(
                if from == to { "leads nowhere" } else { "passes through a wall" }.to_owned(),
            ));
        }
        Ok((from as u32, to as u32, EDGE_COST.check("an edge's cost", cost)?))
    }
}
