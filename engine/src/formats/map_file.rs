//! Which reader a map file goes to.

use std::path::Path;

use super::moving_ai::parse_map;
use super::png_grid::parse_png;
use super::polyanya::parse_mesh;
use super::wkt::parse_wkt;
use crate::core::limits::CELL_SIZE;
use crate::core::{read_binary, read_text};
use crate::{Bake, BakedLevel, Cells, Error, ErrorKind, Level, Map, Result};

/// In a picture, a darker grey than this is a wall.
const DARKEST_GROUND: u8 = 40;
/// Ground of this grey or lighter costs 1.
const PLAIN_GROUND: u8 = 250;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MapKind {
    MovingAi,
    Picture,
    Wkt,
    Polyanya,
    Level,
    Baked,
}

impl MapKind {
    pub(super) fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "png" => Self::Picture,
            "wkt" => Self::Wkt,
            "mesh" => Self::Polyanya,
            "obj" | "glb" | "gltf" => Self::Level,
            "navmesh" => Self::Baked,
            "map" | "txt" | "" => Self::MovingAi,
            _ => {
                let message = "cannot tell what kind of map this is; the name must end in .map, .png, \
                               .wkt, .mesh, .obj, .glb, .gltf or .navmesh";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        })
    }
}

pub(crate) fn read_map(path: &Path) -> Result<Map> {
    let map = match MapKind::of(path).map_err(|error| error.in_file(path))? {
        MapKind::MovingAi | MapKind::Picture => read_grid(path, Cells::squares(1.0)),
        MapKind::Wkt => read_text(path, Map::from_wkt),
        MapKind::Polyanya => read_text(path, |text| Map::from_joined_polygons(parse_mesh(text)?)),
        MapKind::Level => {
            bake_level(path, &Level::load(path, 1.0)?, &Bake::default()).map(|(map, _)| map)
        }
        MapKind::Baked => Map::from_baked(&BakedLevel::load(path)?),
    };
    map.map_err(|error| error.in_file(path))
}

/// Also returns any warning about the bake.
pub(super) fn bake_level(
    path: &Path,
    level: &Level,
    settings: &Bake,
) -> Result<(Map, Option<Error>)> {
    let with_warning = |baked: BakedLevel| {
        Ok((Map::from_baked(&baked)?, baked.warning(level).map(|own| own.in_file(path))))
    };
    BakedLevel::bake(level, settings).and_then(with_warning).map_err(|error| error.in_file(path))
}

pub(crate) fn read_grid(path: &Path, cells: Cells) -> Result<Map> {
    match MapKind::of(path).unwrap_or(MapKind::MovingAi) {
        MapKind::MovingAi => read_text(path, |text| parse_map(text, cells)),
        MapKind::Picture => read_binary(path, |bytes| {
            let (width, height, greys) = parse_png(bytes)?;
            if greys.iter().all(|&grey| grey < DARKEST_GROUND) {
                return Err(Error::invalid(
                    "the picture has no ground, since black and transparent are walls; give it a white background",
                ));
            }
            Map::from_cells(width, height, cells, |column, row| match greys[row * width + column] {
                grey if grey < DARKEST_GROUND => None,
                grey if grey >= PLAIN_GROUND => Some(1.0),
                grey => Some(255.0 / f32::from(grey)),
            })
        }),
        _ => {
            Err(Error::invalid("this is no grid; only .map and .png files have cells")
                .in_file(path))
        }
    }
}

impl Map {
    /// Reads any kind of map by the ending of its name: a grid of 1 m squares from `.map` or `.png`,
    /// polygons from `.wkt` or `.mesh`, a level baked with the default settings from `.obj`, `.glb`
    /// or `.gltf`, or a baked `.navmesh`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_map(path.as_ref())
    }

    /// The ground inside a WKT `POLYGON`, `MULTIPOLYGON` or `GEOMETRYCOLLECTION`.
    pub fn from_wkt(text: &str) -> Result<Self> {
        /// Metres. No plan is smaller, and none in degrees is larger.
        const LEAST_SIDE: f32 = 0.1;
        let map = Self::from_shapes(&parse_wkt(text)?)?;
        let [low, high] = map.bounds();
        if (high[0] - low[0]).max(high[1] - low[1]) < LEAST_SIDE {
            let cause = format!(
                "the ground is under {LEAST_SIDE} m across; if it is in degrees, project it to metres"
            );
            return Err(Error::invalid(cause));
        }
        Ok(map)
    }

    /// Reads a Moving AI `.map` file or a `.png` picture as squares that are `cell_size` metres wide.
    pub fn load_grid(path: impl AsRef<Path>, cell_size: f32) -> Result<Self> {
        Self::load_cells(path, Cells::squares(cell_size))
    }

    /// As [`Self::load_grid`], for any cells.
    pub fn load_cells(path: impl AsRef<Path>, cells: Cells) -> Result<Self> {
        CELL_SIZE.check("cell_size", cells.size)?;
        read_grid(path.as_ref(), cells)
    }
}
