//! Internal to Throng: the parts of `throng-viewer`, which its tests share. They use only what the
//! `throng` crate exports.

mod app;
pub mod editing;
mod panels;
mod playing;
mod run;
pub mod script_editor;
pub mod tree_editor;
mod world;

pub use app::Viewer;
pub use run::Request;
pub use world::{Overlay, Renderer};
