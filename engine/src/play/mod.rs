//! What a host keeps for each player and updates in each frame: input, aim assist, rumble and cameras.
//! None of it is state, and it reaches a simulation only through the calls that the host makes.

mod aim;
mod bindings;
mod camera;
mod camera_manager;
mod input;
mod rumble;
mod spring_arm;

pub use aim::{Aim, AimAssist};
pub use bindings::Bindings;
pub use camera::Camera;
pub use camera_manager::{CameraManager, Viewpoint};
pub use input::Input;
pub use rumble::{Motors, Rumble};

/// Replaces a negative number or NaN by 0, and infinity by the largest number, since a frame should
/// not fail.
fn at_least_zero(number: f32) -> f32 {
    if number > 0.0 { number.min(f32::MAX) } else { 0.0 }
}
