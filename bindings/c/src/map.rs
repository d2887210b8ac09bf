//! Making maps, and adding to them.

use std::ffi::c_char;

use bytemuck::CheckedBitPattern;
use throng::{Area, Bake, BakedLevel, Cells, Level, Link, Map, Outline, Waypoints};

use crate::failure::{Failure, Result, guard, set_warnings};
use crate::pointers::{In, Out};
use crate::tagged::check_reserved;
use crate::types::{Builder, enum_from_u32};
use crate::{ThrongBool, ThrongResult, ThrongVec2, ThrongVec3};

/// A grid, a navigation mesh, a level or an airspace, for agents of all sizes. Any number of threads
/// may query a map while no thread adds to it.
pub struct ThrongMap(pub(crate) Map);

/// The shape of a grid's cells.
#[derive(Clone, Copy, CheckedBitPattern)]
#[repr(u32)]
pub enum ThrongCells {
    /// Squares. The cell size is the length of a side.
    Squares = 0,
    /// Hexagons. The cell size is the width across the flats. A corner points toward y, and odd rows
    /// lie half a cell further along x.
    Hexagons = 1,
    /// Triangles. The cell size is the length of a side. A triangle points toward y if its column and
    /// row add up to an even number.
    Triangles = 2,
}

/// A grid, whose columns run along x and rows along y. Everything outside the grid is wall.
#[repr(C)]
pub struct ThrongGrid {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The shape of the cells, as a `ThrongCells`.
    pub cells: u32,
    /// The number of columns, up to 16,384.
    pub columns: u32,
    /// The number of rows, up to 16,384.
    pub rows: u32,
    /// The cost per metre of each cell, row after row: 0 for a wall, 1 for plain ground, and up to
    /// 10,000.
    pub costs: In<f32>,
    /// The grid's corner with the lowest x and y.
    pub origin: ThrongVec2,
    /// The size of a cell in metres; 1 by default.
    pub cell_size: f32,
    /// Reserved; must be 0.
    pub reserved: u32,
}

/// The triangles of a level, and the size of the agents that walk on it. Only triangles that run
/// counter-clockwise seen from above can be floor.
#[repr(C)]
pub struct ThrongLevel {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Metres that the mesh keeps from walls and ledges; 0.25 by default.
    pub radius: f32,
    /// The triangles' corners.
    pub points: In<ThrongVec3>,
    /// The length of `points`.
    pub point_count: usize,
    /// Three indices into `points` for each triangle.
    pub indices: In<u32>,
    /// The length of `indices`.
    pub index_count: usize,
    /// Metres of headroom that a floor needs; 1.8 by default.
    pub height: f32,
    /// The highest step in metres; 0.5 by default.
    pub climb: f32,
    /// The steepest walkable slope in degrees; 45 by default.
    pub slope: f32,
    /// The width of a voxel in metres; by default it follows the radius.
    pub cell_size: f32,
    /// Any keys of `[map.bake]`; may be null. The fields above go first where they are set.
    pub keys: In<c_char>,
}

impl ThrongLevel {
    pub(crate) fn convert(&self) -> Result<(Level, Bake)> {
        let points = self.points.slice("points", self.point_count)?;
        let triangles = triangles(self.indices.slice("indices", self.index_count)?, points.len())?;
        let corners = triangles.iter().map(|own| own.map(|index| points[index as usize].into()));
        let bake = Bake::from_toml(self.keys.optional_text("keys")?.unwrap_or(""))?
            .unless_zero(self.radius, Bake::radius)
            .unless_zero(self.height, Bake::height)
            .unless_zero(self.climb, Bake::climb)
            .unless_zero(self.slope, Bake::slope)
            .unless_zero(self.cell_size, Bake::cell_size);
        Ok((Level::from_triangles(corners)?, bake))
    }
}

/// A part of a map, as seen from above.
#[repr(C)]
pub struct ThrongOutline {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Whether the outline holds only between the heights `low` and `high`, on a level or in the air.
    pub has_heights: ThrongBool,
    /// Two opposite corners of a box, or three or more of any polygon.
    pub corners: In<ThrongVec2>,
    /// The length of `corners`.
    pub corner_count: usize,
    /// The lowest z.
    pub low: f32,
    /// The highest z.
    pub high: f32,
}

impl ThrongOutline {
    pub(crate) fn convert(&self) -> Result<Outline> {
        let outline = match self.corners.slice("corners", self.corner_count)? {
            &[corner, opposite] => Outline::rectangle(corner, opposite),
            corners => Outline::polygon(corners.iter().copied()),
        };
        Ok(if self.has_heights == 0 { outline } else { outline.heights(self.low, self.high) })
    }
}

/// A kind of ground, such as mud or a road.
#[repr(C)]
pub struct ThrongArea {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The cost per metre, from 0.001 to 10,000; 1 by default. It changes routes, not speeds.
    pub cost: f32,
    /// The name by which a routing refers to the area.
    pub name: In<c_char>,
}

impl ThrongArea {
    pub(crate) fn convert(&self) -> Result<Area> {
        Ok(Area::named(self.name.text("name")?).unless_zero(self.cost, Area::cost))
    }
}

/// A way between two places that is not over the ground: a ladder, a jump, a lift.
#[repr(C)]
pub struct ThrongLink {
    /// The struct's `sizeof`.
    pub size: u32,
    /// The start, within 1 m of the mesh.
    pub from: ThrongVec3,
    /// The end, within 1 m of the mesh.
    pub to: ThrongVec3,
    /// Whether the link leads only from `from` to `to`.
    pub one_way: ThrongBool,
    /// The link's name and cost; by default "link" and 1.
    pub area: In<ThrongArea>,
    /// The radius of the largest agent that may take the link; by default any agent that fits at both
    /// ends may.
    pub widest_radius: f32,
    /// Reserved; must be 0.
    pub reserved: u32,
    /// The most agents on it at once; by default as many as fit.
    pub capacity: u32,
    /// The metres per second at which it is crossed; by default the agent's own speed.
    pub speed: f32,
    /// The seconds that a crossing takes, instead of a speed.
    pub duration: f32,
    /// The metres over which agents cross side by side; by default they go in single file.
    pub width: f32,
    /// Whether the host moves agents along it, by `throng_set_link_progress`.
    pub is_hosted: ThrongBool,
    /// Reserved; must be 0.
    pub reserved_too: u32,
}

impl ThrongLink {
    pub(crate) fn convert(&self) -> Result<Link> {
        check_reserved("link", self.reserved | self.reserved_too)?;
        let area = self.area.given().map(|area| area.read("area")?.convert()).transpose()?;
        Ok(Link::between(self.from.place(), self.to.place())
            .one_way(self.one_way != 0)
            .unless_zero(self.widest_radius, Link::widest_radius)
            .unless_zero(self.capacity, Link::capacity)
            .unless_zero(self.speed, Link::speed)
            .unless_zero(self.duration, Link::duration)
            .unless_zero(self.width, Link::width)
            .hosted(self.is_hosted != 0)
            .if_some(area, Link::area))
    }
}

/// Reads a map by the ending of its name: a grid of 1 m squares from .map or .png, polygons from .wkt or
/// .mesh, a level to bake from .obj, .glb or .gltf, or a baked .navmesh.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_load(path: In<c_char>, map: Out<*mut ThrongMap>) -> ThrongResult {
    map.create("map", || Ok(ThrongMap(Map::load(path.text("path")?)?)))
}

/// Makes any kind of map from the keys of a scene's `[map]`, without that heading. Its files are relative
/// to `folder`, or if that is null to the working one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_toml(
    keys: In<c_char>,
    folder: In<c_char>,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        let (map, warnings) = Map::from_toml(keys.text("keys")?, folder.folder()?)?;
        set_warnings(&warnings);
        Ok(ThrongMap(map))
    })
}

/// Makes a map of the bytes of a baked .navmesh file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_navmesh(
    bytes: In<u8>,
    count: usize,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        Ok(ThrongMap(Map::from_baked(&BakedLevel::from_bytes(bytes.slice("bytes", count)?)?)?))
    })
}

/// Makes a map of a grid.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_grid(
    grid: In<ThrongGrid>,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        let grid = grid.read("grid")?;
        check_reserved("grid", grid.reserved)?;
        let shape = match enum_from_u32("cells", grid.cells)? {
            ThrongCells::Squares => Cells::squares,
            ThrongCells::Hexagons => Cells::hexagons,
            ThrongCells::Triangles => Cells::triangles,
        };
        let cells = shape(if grid.cell_size == 0.0 { 1.0 } else { grid.cell_size });
        let (columns, rows) = (grid.columns as usize, grid.rows as usize);
        let costs = grid.costs.slice("costs", columns.saturating_mul(rows))?;
        let cost = |column, row| Some(costs[row * columns + column]).filter(|&cost| cost != 0.0);
        Ok(ThrongMap(Map::from_cells(columns, rows, cells.origin(grid.origin), cost)?))
    })
}

/// Makes a flat map of the ground inside a WKT POLYGON, MULTIPOLYGON or GEOMETRYCOLLECTION.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_wkt(wkt: In<c_char>, map: Out<*mut ThrongMap>) -> ThrongResult {
    map.create("map", || Ok(ThrongMap(Map::from_wkt(wkt.text("wkt")?)?)))
}

/// Makes a flat map of counter-clockwise triangles, each given by three `indices` into `points`. Two
/// triangles are joined where they share both indices of an edge, and any other edge is a wall.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_mesh(
    points: In<ThrongVec2>,
    point_count: usize,
    indices: In<u32>,
    index_count: usize,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        let points = points.slice("points", point_count)?;
        let points: Vec<[f32; 2]> = points.iter().map(|&point| point.into()).collect();
        let triangles = triangles(indices.slice("indices", index_count)?, point_count)?;
        let polygons: Vec<_> = triangles.iter().map(Vec::from).collect();
        Ok(ThrongMap(Map::from_mesh(&points, &polygons)?))
    })
}

/// Bakes the floors of a level, on a thread for each core.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_level(
    level: In<ThrongLevel>,
    map: Out<*mut ThrongMap>,
) -> ThrongResult {
    map.create("map", || {
        let (solid, bake) = level.read("level")?.convert()?;
        Ok(ThrongMap(Map::from_baked(&BakedLevel::bake(&solid, &bake)?)?))
    })
}

fn triangles(indices: &[u32], points: usize) -> Result<&[[u32; 3]]> {
    if let Some(index) = indices.iter().find(|&&index| index as usize >= points) {
        let text = format_args!("`indices` has {index}, but there are {points} points");
        return Err(Failure::invalid(text));
    }
    match indices.as_chunks() {
        (triangles, []) => Ok(triangles),
        _ => Err(Failure::invalid("`indices` must have three for each triangle")),
    }
}

/// Makes the ground inside `outline` an area. Simulations that already have the map do not see it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_area(
    mut map: Out<ThrongMap>,
    area: In<ThrongArea>,
    outline: In<ThrongOutline>,
) -> ThrongResult {
    guard(|| {
        let ThrongMap(map) = map.exclusive("map")?;
        let (area, outline) = (area.read("area")?.convert()?, outline.read("outline")?.convert()?);
        *map = map.clone().with_area(area, outline)?;
        Ok(())
    })
}

/// Adds a link to any map but an airspace or a grid of squares. Links count from 0 in the order of
/// adding. Simulations that already have the map do not see it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_link(
    mut map: Out<ThrongMap>,
    link: In<ThrongLink>,
) -> ThrongResult {
    guard(|| {
        let (ThrongMap(map), link) = (map.exclusive("map")?, link.read("link")?.convert()?);
        *map = map.clone().with_link(link)?;
        Ok(())
    })
}

/// Adds an area that lies nowhere yet, so that routings can name it before `throng_add_area` lays it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_future_area(
    mut map: Out<ThrongMap>,
    area: In<ThrongArea>,
) -> ThrongResult {
    guard(|| {
        let ThrongMap(map) = map.exclusive("map")?;
        *map = map.clone().with_future_area(area.read("area")?.convert()?)?;
        Ok(())
    })
}

/// Gives a flat map without links a graph for paths to follow, by the keys of `[map.waypoints]`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_set_waypoints(
    mut map: Out<ThrongMap>,
    keys: In<c_char>,
) -> ThrongResult {
    guard(|| {
        let ThrongMap(map) = map.exclusive("map")?;
        *map = map.clone().with_waypoints(Waypoints::from_toml(keys.text("keys")?)?)?;
        Ok(())
    })
}

/// Frees a handle. Simulations and path finders keep their maps.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_destroy(map: Out<ThrongMap>) -> ThrongResult {
    map.destroy()
}
