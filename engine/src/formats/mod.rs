//! Readers of users' files. Each takes the text as people save it, and names the line of a fault.

mod agents_csv;
mod map_file;
mod message_json;
mod moving_ai;
mod png_grid;
mod polyanya;
mod scene;
pub(crate) mod text;
mod title;
mod toml_table;
mod wkt;
mod xml;

pub(crate) use map_file::{read_grid, read_map};
pub use moving_ai::{Scenario, ScenarioRow};

pub use scene::Scene;
pub(crate) use text::{beside, read_text, write_whole};
pub(crate) use wkt::parse_wkt;
pub(crate) use xml::{Element, parse_xml};
