//! Visual scripts: their format, their compiler, the engine's part and the editor.

mod catalogue;
mod editor;
mod faults;
mod format;
mod merging;
mod random;
mod running;
mod stepping;
mod support;
mod tracing;
mod window;
