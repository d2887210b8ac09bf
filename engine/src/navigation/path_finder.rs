//! Paths without an agent.

use std::fmt;

use throng_systems::math::Vec3;
use throng_systems::nav::{Finder, PathExtent, PostProcess};

use super::map::Profile;
use crate::core::limits::RADIUS;
use crate::{Error, LinkId, Map, Place, Result, Routing};

/// A path that was found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// The start, each turn, and the end.
    pub waypoints: Vec<[f32; 2]>,
    /// The height of each waypoint; 0 on a flat map.
    pub heights: Vec<f32>,
    /// The links that it takes, in order.
    pub links: Vec<PathLink>,
    /// The length in metres, straight from waypoint to waypoint.
    pub length: f64,
    /// Whether it ends short of a goal that cannot be reached; see [`Routing::partial`].
    pub is_partial: bool,
}

/// A link on a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathLink {
    /// The link's id.
    pub link: LinkId,
    /// The index of the waypoint at its far end.
    pub waypoint: usize,
}

/// Answers path queries on a map as it was when the finder was made. A finder reuses its memory, so
/// keep one per thread.
pub struct PathFinder {
    map: Map,
    profile: Profile,
    radius: f32,
    post_process: PostProcess,
    finder: Finder,
    path: Path,
}

impl PathFinder {
    /// A finder for a body with no radius. It takes a [`Routing`] or just a
    /// [`Search`](crate::Search).
    ///
    /// On a grid its paths run from the middle of the start's cell to that of the goal's: on squares
    /// eight ways without cutting corners, and otherwise from cell to neighbouring cell.
    pub fn new(map: &Map, routing: impl Into<Routing>) -> Result<Self> {
        Self::prepared(map, &routing.into(), 0.0, PostProcess::Raw)
    }

    /// A finder for the paths that an agent of `radius` would walk: clear of walls, pulled taut, and
    /// ending where it has room.
    pub fn for_body(map: &Map, routing: impl Into<Routing>, radius: f32) -> Result<Self> {
        let post_process = PostProcess::Walkable { corner_spread: 0.0, lane: 0.0 };
        Self::prepared(map, &routing.into(), RADIUS.check("radius", radius)?, post_process)
    }

    fn prepared(
        map: &Map,
        routing: &Routing,
        radius: f32,
        post_process: PostProcess,
    ) -> Result<Self> {
        let no_layers =
            |_: &str| Err(Error::invalid("only the paths of agents can pay for influence"));
        let profile = Profile::new(routing, map, no_layers)?;
        map.terrain().prepare(&profile.query(Vec3::ZERO, Vec3::ZERO, radius, post_process));
        Ok(Self {
            map: map.clone(),
            profile,
            radius,
            post_process,
            finder: Finder::default(),
            path: Path::default(),
        })
    }

    /// The path from `start` to `goal`; `None` if there is none, as when either is in a wall.
    pub fn find(
        &mut self,
        start: impl Into<Place>,
        goal: impl Into<Place>,
    ) -> Result<Option<&Path>> {
        self.find_between(start.into().checked("start")?, goal.into().checked("goal")?)
    }

    fn find_between(&mut self, mut start: Vec3, goal: Vec3) -> Result<Option<&Path>> {
        let (terrain, path) = (self.map.terrain(), &mut self.path);
        if !terrain.has_heights() {
            start.z = 0.0;
        } else if start.z.is_nan() || self.post_process != PostProcess::Raw {
            let Some(ground) = terrain.snap_to_ground(start) else { return Ok(None) };
            start = ground;
        }
        if !self
            .finder
            .find(terrain, &self.profile.query(start, goal, self.radius, self.post_process))
        {
            return Ok(None);
        }
        let found = self.finder.path();
        let legs =
            found.windows(2).map(|leg| leg[0].point.as_dvec3().distance(leg[1].point.as_dvec3()));
        (path.length, path.is_partial) =
            (legs.fold(0.0, |sum, leg| sum + leg), self.finder.extent() == PathExtent::Partial);
        path.waypoints.clear();
        path.waypoints.extend(found.iter().map(|waypoint| waypoint.point.truncate().to_array()));
        path.heights.clear();
        path.heights.extend(found.iter().map(|waypoint| waypoint.point.z));
        if let links @ [_, ..] = terrain.links() {
            let taken = found
                .iter()
                .enumerate()
                .filter_map(|(index, waypoint)| Some((index, waypoint.link()?)));
            path.links.clear();
            path.links.extend(taken.map(|(waypoint, link)| PathLink {
                link: LinkId(links[link as usize].name),
                waypoint,
            }));
        }
        Ok(Some(path))
    }
}

impl fmt::Debug for PathFinder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("PathFinder").field("map", &self.map).finish_non_exhaustive()
    }
}
