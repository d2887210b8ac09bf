//! The agents as they are in one frame.

use egui::ecolor::Hsva;
use egui::{Color32, Pos2, Rect};
use glam::{Vec2, Vec3};
use throng::{AgentId, CrowdId, FixedStep, Simulation, Status};

use super::Lens;
use super::shapes::Figure;

/// The height of an agent on the ground, in radii.
const HEIGHT_IN_RADII: f32 = 6.0;
/// The greatest height of an agent in metres, unless it is wider than that.
const MAX_HEIGHT: f32 = 1.7;
/// Points of the window by which a click may miss an agent.
const SLACK: f32 = 6.0;
/// Metres per second below which an agent has no heading.
const IDLE_SPEED: f32 = 0.05;
/// The crowds' colours, in the same order as in the `throng` command's pictures.
const CROWD_COLOURS: [[u8; 3]; 8] = [
    [214, 196, 160],
    [84, 156, 255],
    [240, 96, 88],
    [250, 190, 50],
    [180, 124, 240],
    [60, 200, 170],
    [245, 130, 190],
    [150, 205, 80],
];

/// What an agent's colour shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Colouring {
    Crowd,
    Status,
    Heading,
}

pub(crate) fn crowd_colour(crowd: CrowdId) -> Color32 {
    let [red, green, blue] = CROWD_COLOURS[crowd.index() % CROWD_COLOURS.len()];
    Color32::from_rgb(red, green, blue)
}

pub(crate) fn status_colour(status: Status) -> Color32 {
    match status {
        Status::Moving => Color32::from_rgb(84, 156, 255),
        Status::Pending => Color32::from_rgb(250, 210, 70),
        Status::Arrived => Color32::from_rgb(90, 205, 120),
        Status::Partial => Color32::from_rgb(245, 150, 60),
        Status::Unreachable => Color32::from_rgb(200, 110, 240),
        Status::Blocked => Color32::from_rgb(245, 70, 70),
        Status::Unloaded => Color32::from_gray(80),
        _ => Color32::from_gray(160),
    }
}

/// Columns in the order of the simulation's bulk reads.
#[derive(Default)]
pub(crate) struct Figures {
    ids: Vec<AgentId>,
    pub(crate) crowds: Vec<CrowdId>,
    pub(super) positions: Vec<[f32; 2]>,
    pub(super) heights: Vec<f32>,
    radii: Vec<f32>,
    facings: Vec<[f32; 2]>,
    velocities: Vec<[f32; 2]>,
    pub(crate) statuses: Vec<Status>,
    fly: bool,
}

impl Figures {
    /// Reads the agents, at the moment between the last two steps that `fixed` gives for this
    /// frame.
    pub(super) fn read(&mut self, simulation: &Simulation, fixed: &FixedStep) {
        simulation.read_ids(&mut self.ids);
        simulation.read_crowds(&mut self.crowds);
        fixed.read_positions(simulation, &mut self.positions);
        fixed.read_heights(simulation, &mut self.heights);
        simulation.read_radii(&mut self.radii);
        simulation.read_facings(&mut self.facings);
        simulation.read_velocities(&mut self.velocities);
        simulation.read_statuses(&mut self.statuses);
        self.fly = simulation.map().is_some_and(|map| map.is_airspace());
    }

    /// The default colouring: by crowd, or by heading if there is only one crowd.
    pub(super) fn default_colouring(&self) -> Colouring {
        if self.crowds.len() > 1 && self.crowds.first() == self.crowds.last() {
            Colouring::Heading
        } else {
            Colouring::Crowd
        }
    }

    fn place(&self, row: usize) -> Vec3 {
        Vec2::from(self.positions[row]).extend(self.heights[row])
    }

    fn height(&self, row: usize) -> f32 {
        if self.fly {
            0.0
        } else {
            (HEIGHT_IN_RADII * self.radii[row]).min(MAX_HEIGHT).max(2.0 * self.radii[row])
        }
    }

    fn row(&self, agent: AgentId) -> Option<usize> {
        self.ids.iter().position(|&id| id == agent)
    }

    pub(crate) fn place_of(&self, agent: AgentId) -> Option<Vec3> {
        self.row(agent).map(|row| self.place(row))
    }

    pub(super) fn put(&mut self, agent: AgentId, place: Vec3) {
        if let Some(row) = self.row(agent) {
            (self.positions[row], self.heights[row]) = (place.truncate().into(), place.z);
        }
    }

    pub(super) fn bounds(&self) -> [Vec3; 2] {
        let places = (0..self.ids.len()).map(|row| [self.place(row); 2]);
        places
            .reduce(|[low, high], [place, _]| [low.min(place), high.max(place)])
            .unwrap_or_default()
    }

    /// For each agent no higher than `ceiling`: its row, its middle in the window, and the size of
    /// a metre there.
    fn on_screen(&self, lens: &Lens, ceiling: f32) -> impl Iterator<Item = (usize, Pos2, f32)> {
        (0..self.ids.len()).filter(move |&row| self.heights[row] <= ceiling).filter_map(|row| {
            let (at, scale) = lens.project(self.place(row) + Vec3::Z * self.height(row) / 2.0)?;
            Some((row, at, scale))
        })
    }

    pub(super) fn within(
        &self,
        lens: &Lens,
        ceiling: f32,
        rect: Rect,
    ) -> impl Iterator<Item = AgentId> {
        self.on_screen(lens, ceiling)
            .filter(move |(_, at, _)| rect.contains(*at))
            .map(|(row, ..)| self.ids[row])
    }

    /// The agent at a point of the window: the frontmost, or else the nearest that is only just
    /// missed.
    pub(super) fn at(&self, lens: &Lens, ceiling: f32, pointer: Pos2) -> Option<AgentId> {
        let ranked = self.on_screen(lens, ceiling).filter_map(|(row, at, scale)| {
            let trunk = (self.height(row) / 2.0 - self.radii[row]).max(0.0)
                * lens.turn.z_axis.y.abs()
                * scale;
            let offset = (pointer - at).abs();
            let miss =
                (offset.x.hypot((offset.y - trunk).max(0.0)) - self.radii[row] * scale).max(0.0);
            let depth = -lens.turn.transform_vector3(self.place(row) - lens.eye).z;
            (miss <= SLACK).then_some((miss, depth, row))
        });
        ranked
            .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(.., row)| self.ids[row])
    }

    /// The figures to draw. A `player` has a ring, and is left out while the eye is inside its
    /// head.
    pub(super) fn to_draw(
        &self,
        simulation: &Simulation,
        colouring: Colouring,
        selection: &[AgentId],
        player: Option<AgentId>,
        lens: &Lens,
    ) -> Vec<Figure> {
        let mut is_selected =
            vec![false; selection.iter().map(|agent| agent.index() + 1).max().unwrap_or(0)];
        selection.iter().for_each(|agent| is_selected[agent.index()] = simulation.contains(*agent));
        let wheel: Vec<Color32> = (0..24_u8)
            .map(|step| Hsva::new(f32::from(step) / 24.0, 0.85, 0.9, 1.0).into())
            .collect();
        let figure = |row: usize| {
            let ([x, y], is_player) = (self.facings[row], player == Some(self.ids[row]));
            let colour = match colouring {
                Colouring::Crowd => crowd_colour(self.crowds[row]),
                Colouring::Status => status_colour(self.statuses[row]),
                Colouring::Heading if Vec2::from(self.velocities[row]).length() < IDLE_SPEED => {
                    status_colour(Status::Idle)
                }
                Colouring::Heading => {
                    wheel[(y.atan2(x) / std::f32::consts::TAU * 24.0 + 24.5) as usize % 24]
                }
            };
            let is_hidden = is_player
                && lens.eye.distance(self.place(row) + Vec3::Z * self.height(row))
                    < 3.0 * self.radii[row];
            (!is_hidden).then(|| Figure {
                place: self.place(row).into(),
                radius: self.radii[row],
                facing: [x, y],
                height: self.height(row),
                ring: f32::from(is_player || is_selected.get(self.ids[row].index()) == Some(&true)),
                colour: colour.to_array(),
            })
        };
        (0..self.ids.len()).filter_map(figure).collect()
    }
}
