//! Internal to Throng: the parts of `throng-viewer`, which its tests share. They use only what the
//! `throng` crate exports.

pub mod editing;
pub mod tree_editor;
pub mod script_editor;
