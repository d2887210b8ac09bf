//! Readers of users' files. Each takes the text as people save it, and names the line of a fault.

mod agents_csv;
mod moving_ai;
mod png_grid;
mod polyanya;
mod scene;
pub(crate) mod text;
mod toml_table;
mod wkt;
mod xml;

pub(crate) use moving_ai::read_map;
pub use moving_ai::{Scenario, ScenarioRow};
pub(crate) use png_grid::parse_png;
pub(crate) use polyanya::parse_mesh;
pub use scene::Scene;
pub(crate) use text::read_text;
pub(crate) use wkt::parse_wkt;
pub(crate) use xml::{Element, parse_xml};
