//! Paths without an agent.

use throng::PathFinder;

use crate::failure::guard;
use crate::pointers::{In, Out};
use crate::{ThrongBool, ThrongMap, ThrongResult, ThrongRouting, ThrongVec3};

/// Finds paths on a map as it was when the finder was made. Use it on one thread at a time.
pub struct ThrongPathFinder {
    finder: PathFinder,
    waypoints: Vec<ThrongVec3>,
    links: Vec<u32>,
}

/// The result of a search for a path.
#[repr(C)]
pub struct ThrongPath {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether there is a path. If not, as when an end is in a wall, the other fields are 0.
    pub is_found: ThrongBool,
    /// The start, each turn and the end. The finder owns them, and they are valid until its next
    /// search.
    pub waypoints: *const ThrongVec3,
    /// The length of `waypoints`.
    pub waypoint_count: usize,
    /// The path's length in metres.
    pub length: f32,
    /// Whether the path ends short of the goal.
    pub is_partial: ThrongBool,
    /// For each waypoint, the link that ends there, or UINT32_MAX. It lasts as long as `waypoints`.
    pub links: *const u32,
}

/// Makes a finder for the paths that an agent of `radius` would walk. With a radius of 0 it finds the
/// paths of a point, which on a grid run from cell to cell. `routing` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_path_finder_create(
    map: In<ThrongMap>,
    routing: In<ThrongRouting>,
    radius: f32,
    finder: Out<*mut ThrongPathFinder>,
) -> ThrongResult {
    finder.create("finder", || {
        let (ThrongMap(map), routing) = (map.get("map")?, routing.routing()?);
        let finder = match radius {
            0.0 => PathFinder::new(map, routing)?,
            _ => PathFinder::for_body(map, routing, radius)?,
        };
        Ok(ThrongPathFinder { finder, waypoints: Vec::new(), links: Vec::new() })
    })
}

/// Finds the path from `start` to `goal`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_path_finder_find(
    mut finder: Out<ThrongPathFinder>,
    start: ThrongVec3,
    goal: ThrongVec3,
    mut path: Out<ThrongPath>,
) -> ThrongResult {
    guard(|| {
        let ThrongPathFinder { finder, waypoints, links } = finder.exclusive("finder")?;
        let found = finder.find(start.place(), goal.place())?;
        waypoints.clear();
        if let Some(found) = found {
            waypoints.extend(ThrongVec3::all_above(&found.waypoints, &found.heights));
            *links = vec![u32::MAX; waypoints.len()];
            found.links.iter().for_each(|own| links[own.waypoint] = own.link.index() as u32);
        }
        let result = ThrongPath {
            size: 0,
            is_found: found.is_some().into(),
            waypoints: found.map_or(std::ptr::null(), |_| waypoints.as_ptr()),
            links: found.map_or(std::ptr::null(), |_| links.as_ptr()),
            waypoint_count: waypoints.len(),
            length: found.map_or(0.0, |found| found.length as f32),
            is_partial: found.is_some_and(|found| found.is_partial).into(),
        };
        path.write("path", result)
    })
}

/// Frees a finder and its last path.
#[unsafe(no_mangle)]
pub extern "C" fn throng_path_finder_destroy(finder: Out<ThrongPathFinder>) -> ThrongResult {
    finder.destroy()
}
