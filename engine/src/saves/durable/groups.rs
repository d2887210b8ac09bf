//! Groups that walk in formation, and the units of a chain of command.

use serde::{Deserialize, Serialize};

use super::AgentId;

#[derive(Serialize, Deserialize)]
pub struct Groups {
    pub groups: Vec<Group>,
    pub next_id: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Group {
    pub id: u64,
    /// The leader, and then the followers by their slots. A group that has just ended has none.
    pub members: Vec<AgentId>,
    pub shape: FormationShape,
    pub spacing: f32,
    /// Of its widest member when it was formed.
    pub radius: f32,
    /// The way that it faces, of unit length; zero until it has set out.
    pub heading: [f32; 2],
    /// Whether the leader has arrived and the followers have their last orders.
    pub has_arrived: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Formation {
    pub shape: FormationShape,
    pub spacing: Option<f32>,
}

#[derive(Serialize, Deserialize)]
pub enum FormationShape {
    Line,
    Column,
    Wedge,
    Box,
}

#[derive(Serialize, Deserialize)]
pub struct Units {
    /// Their names, from the lowest.
    pub ranks: Vec<String>,
    /// Each comes after its parts.
    pub units: Vec<Unit>,
    /// Those whose new leaders the next step will report.
    pub promoted: Vec<u32>,
}

/// A squad has members, and a higher unit has parts. Both are by seniority, and list only those that are left.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub rank: usize,
    pub superior: Option<u32>,
    pub parts: Vec<u32>,
    /// Each with its own order.
    pub members: Vec<(AgentId, Option<Dispatch>)>,
    pub centre: [f32; 3],
    pub order: Option<Dispatch>,
    pub report: Option<Dispatch>,
}

/// An order or a report.
#[derive(Serialize, Deserialize)]
pub struct Dispatch {
    pub text: String,
    pub place: Option<super::Place>,
    /// When it was given.
    pub tick: u64,
}
