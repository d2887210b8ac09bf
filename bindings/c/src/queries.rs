//! Map queries that need no agent.

use throng::{Map, Place};

use crate::failure::{Result, guard};
use crate::pointers::{In, Out};
use crate::{ThrongBool, ThrongMap, ThrongResult, ThrongVec3};

/// The result of a query for a place.
#[derive(Default)]
#[repr(C)]
pub struct ThrongSpot {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether a place was found. If not, the other fields are 0.
    pub is_found: ThrongBool,
    /// The place on the ground. Its z is 0 on a flat map.
    pub position: ThrongVec3,
    /// The cost per metre of the ground there.
    pub cost: f32,
}

/// The result of a ray cast.
#[derive(Default)]
#[repr(C)]
pub struct ThrongRayHit {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether the ray hit a wall. If not, the other fields are 0.
    pub is_found: ThrongBool,
    /// The point of the hit, on the wall.
    pub point: ThrongVec3,
    /// The wall's normal, of unit length and pointing out of the wall.
    pub normal: ThrongVec3,
}

fn find_spot(
    map: In<ThrongMap>,
    mut spot: Out<ThrongSpot>,
    query: impl FnOnce(&Map) -> Result<Option<Place>>,
) -> ThrongResult {
    guard(|| {
        let ThrongMap(map) = map.get("map")?;
        let found = query(map)?.map(|place| ThrongSpot {
            size: 0,
            is_found: 1,
            position: ThrongVec3::above(place.xy(), place.height().unwrap_or(0.0)),
            cost: map.cost(place).unwrap_or(0.0),
        });
        spot.write("spot", found.unwrap_or_default())
    })
}

/// Gets the corners of the box round all places where an agent can be.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_bounds(
    map: In<ThrongMap>,
    mut low: Out<ThrongVec3>,
    mut high: Out<ThrongVec3>,
) -> ThrongResult {
    guard(|| {
        let ThrongMap(map) = map.get("map")?;
        let (corners, heights) = (map.bounds(), map.heights().unwrap_or_default());
        low.put("low", ThrongVec3::above(corners[0], heights[0]))?;
        high.put("high", ThrongVec3::above(corners[1], heights[1]))
    })
}

/// Finds the ground at a place, unless that is not walkable.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_ground(
    map: In<ThrongMap>,
    place: ThrongVec3,
    spot: Out<ThrongSpot>,
) -> ThrongResult {
    find_spot(map, spot, |map| {
        Ok(map.height(place.place()).map(|z| ThrongVec3 { z, ..place }.place()))
    })
}

/// Finds the nearest place where a body of `radius` has room.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_nearest(
    map: In<ThrongMap>,
    place: ThrongVec3,
    radius: f32,
    spot: Out<ThrongSpot>,
) -> ThrongResult {
    find_spot(map, spot, |map| Ok(map.nearest(place.place(), radius)?))
}

/// Finds a random place where a body of `radius` has room. The same `seed` gives the same place.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_random(
    map: In<ThrongMap>,
    radius: f32,
    seed: u64,
    spot: Out<ThrongSpot>,
) -> ThrongResult {
    find_spot(map, spot, |map| Ok(map.random_place(radius, seed)?))
}

/// As `throng_map_random`, but at most `within` metres from a walkable place, and connected to it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_random_near(
    map: In<ThrongMap>,
    around: ThrongVec3,
    within: f32,
    radius: f32,
    seed: u64,
    spot: Out<ThrongSpot>,
) -> ThrongResult {
    find_spot(map, spot, |map| Ok(map.random_place_near(around.place(), within, radius, seed)?))
}

/// Finds the first wall or obstacle on the way from a walkable place toward another. On a level the
/// ray runs along the floor.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_raycast(
    map: In<ThrongMap>,
    from: ThrongVec3,
    to: ThrongVec3,
    mut hit: Out<ThrongRayHit>,
) -> ThrongResult {
    guard(|| {
        let found = map.get("map")?.0.raycast(from.place(), to.place())?.map(|found| {
            let (point, normal) = (found.point.into(), found.normal.into());
            ThrongRayHit { size: 0, is_found: 1, point, normal }
        });
        hit.write("hit", found.unwrap_or_default())
    })
}

/// Gets whether a body of `radius` can get from one place to the other. No search is made, so the
/// direction of one-way links is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_connects(
    map: In<ThrongMap>,
    from: ThrongVec3,
    to: ThrongVec3,
    radius: f32,
    mut connects: Out<ThrongBool>,
) -> ThrongResult {
    guard(|| {
        let answer = map.get("map")?.0.connects(from.place(), to.place(), radius)?;
        connects.put("connects", answer.into())
    })
}
