//! Adding areas, links and waypoints to a map.

use throng_systems::math::{Vec2, Vec3};
use throng_systems::nav;
use throng_systems::nav::WaypointNetwork;

use super::Map;
use crate::core::limits::{COST, DISTANCE, EDGE_COST, RADIUS, check_point};
use crate::navigation::descriptions::Nodes;
use crate::{Area, Error, Link, Outline, Place, Result, Waypoints};

/// Metres by which a link's end may miss the mesh, which keeps back from a level's ledges.
const LINK_REACH: f32 = 1.0;

impl Map {
    /// The map with the ground inside `outline` changed to `area`. On a grid, a cell is inside if
    /// its middle is.
    pub fn with_area(mut self, area: Area, outline: Outline) -> Result<Self> {
        if self.terrain().is_air() {
            return Err(Error::invalid("an airspace has no ground to make an area of"));
        }
        let (region, number) = (outline.region()?, self.area_index(area)?);
        let ([low, high], bounds) = (self.bounds().map(Vec2::from), region.bounds());
        if bounds.0.cmpge(high).any() || bounds.1.cmple(low).any() {
            return Err(Error::invalid(format!(
                "the area is off the map, which runs from ({}, {}) to ({}, {})",
                low.x, low.y, high.x, high.y
            )));
        }
        self.terrain_mut().paint(&region, number);
        Ok(self)
    }

    /// The index of `area` among the map's areas, to which it is added if it is new.
    pub(crate) fn area_index(&mut self, area: Area) -> Result<nav::Area> {
        COST.check("cost", area.cost)?;
        let areas = &mut self.edit().areas;
        let number = areas.iter().position(|known| *known == area).unwrap_or(areas.len());
        let too_many = |_| Error::invalid("a map can have at most 65,536 different areas");
        let fitting = nav::Area::try_from(number).map_err(too_many)?;
        areas.extend((number == areas.len()).then_some(area));
        Ok(fitting)
    }

    /// The map with one more link. Links are numbered from 0 in the order in which they are added.
    /// Any map but an airspace or a grid of squares can have them.
    pub fn with_link(mut self, link: Link) -> Result<Self> {
        if !self.terrain().is_mesh() || self.terrain().network().is_some() {
            return Err(Error::invalid(
                "links need a navigation mesh, and do not go with square grids, airspaces or waypoints",
            ));
        }
        let radius =
            link.widest_radius.map(|radius| RADIUS.check("widest_radius", radius)).transpose()?;
        let width = radius.map_or(f32::INFINITY, |radius| 2.0 * self.terrain().clearance(radius));
        let (from, to) = (self.link_end(link.ends[0])?, self.link_end(link.ends[1])?);
        let width =
            [from, to].map(|end| self.terrain().width_at(end)).into_iter().fold(width, f32::min);
        let name = self.terrain().links().last().map_or(0, |last| last.name + 1);
        let area = self.area_index(link.area)?;
        for (from, to) in
            [(from, to), (to, from)].into_iter().take(if link.one_way { 1 } else { 2 })
        {
            self.terrain_mut().add_link(nav::OffMeshLink { from, to, width, area, name });
        }
        Ok(self)
    }

    fn link_end(&self, end: Place) -> Result<Vec3> {
        let wanted = end.checked("an end of the link")?;
        let is_near = |spot: &Vec3| {
            spot.truncate().distance(wanted.truncate()) <= LINK_REACH
                && (wanted.z.is_nan() || self.terrain().is_same_floor(spot.z, wanted.z))
        };
        self.terrain().nearest(wanted, 0.05, None).0.filter(is_near).ok_or_else(|| {
            let height = end.height().map_or(String::new(), |z| format!(", {z}"));
            Error::invalid(format!(
                "the link's end ({}, {}{height}) is not within {LINK_REACH} m of walkable ground",
                wanted.x, wanted.y
            ))
        })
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
