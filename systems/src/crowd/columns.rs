//! Every column of a crowd's table, each declared once.
//!
//! A declaration reads `KIND name: Type = value of a new row, if the table needs it;`. The storage, the borrows, the state
//! hash, snapshots and the resume part of saves all follow from it. A `state` column affects the future. A `scratch` column
//! only makes steps faster: it is not hashed, copied or saved. A column that a table lacks is an empty slice.
//!
//! The engine writes a `durable` column, and each field of a `state` column that serde skips, to the durable part of a save.
//! The resume part leaves those out.

use super::borrows::columns;
use super::{
    BodyParams, JamState, KinematicState, MotionModel, Order, Percept, SteeringState, VerticalState,
};
use crate::math::{Vec2, Vec3};
use crate::motion::PedestrianState;
use crate::nav::Route;

columns! {
    /// Metres.
    durable positions: Vec2 = |new| new.place.truncate();
    /// Metres per second, over the last step.
    durable velocities: Vec2 = |_| Vec2::ZERO;
    /// The metres that rounding has left out of the position.
    state rounding_errors: Vec2 = |_| Vec2::ZERO;
    /// The radius and the top speed.
    durable bodies: BodyParams = |new| new.body;
    /// The agent's current order.
    state orders: Order = |_| Order::NONE;
    /// The goal of the order.
    durable goals: Vec2 = |_| Vec2::ZERO;
    /// The state of the jam rules: the part of the order that few agents need in any one tick.
    state jams: JamState = |_| JamState::default();
    /// Metres to the furthest neighbour that was avoided, which sizes the next search.
    scratch search_radii: f32 = |_| f32::INFINITY;
    /// The path, and any request for one.
    state routes: Route = |new| Route::new(new.profile), if |table| table.has_map;
    /// The height, and any link that the agent is on.
    durable verticals: VerticalState = |new| VerticalState::at(new.place.z), if |table| table.has_verticals;
    /// The state of the senses, apart from the memory records.
    state percepts: Percept = |new| Percept {
        facing: new.facing, seen: None, remembered: 0, unheard_from: new.step
    }, if |table| table.has_senses;
    /// The facing, and the state of steering behaviours and limits.
    state steering: SteeringState = |new| SteeringState::facing(new.facing), if |table| table.has_steering;
    /// The heading that flocking last gave a boid; zero before the first.
    state flock_headings: Vec3 = |_| Vec3::ZERO, if |table| matches!(table.model, MotionModel::Boid(_));
    /// The speed and bias that a pedestrian last chose for the density ahead.
    state pedestrians: Option<PedestrianState> = |_| None, if |table| table.model == MotionModel::Pedestrian;
    /// Whether the agent last followed a potential field, and so has left its path.
    state is_descending: bool = |_| false, if |table| table.model == MotionModel::PotentialField;
    /// How a kinematic body moves in this step.
    state kinematics: KinematicState = |_| KinematicState::default(), if |table| table.model == MotionModel::Kinematic;
}
