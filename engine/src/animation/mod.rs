//! Animation for a renderer: gaits, and animators that turn decisions and motion into clips.

mod animator;
mod api;
mod inputs;
mod leaves;
mod pose;
mod stage;
mod state;

pub use animator::Animator;
pub use pose::{PlayingClip, Pose};
pub(crate) use stage::animate;
pub(crate) use state::{Animations, BoundAnimator, DEFAULT_STRIDE};
