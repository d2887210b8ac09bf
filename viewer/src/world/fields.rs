//! The overlays that cover the ground: density, influence and flow.

use egui::Color32;
use glam::{IVec2, Vec2, Vec3};
use throng::{AgentId, Place, Simulation};

use super::{Figures, Sketch};

/// The most samples of a value across the view.
const SAMPLES: f32 = 128.0;
/// The most arrows of a flow across the view.
const ARROWS: f32 = 44.0;
/// The least metres between the samples of density, below which it would show single agents.
const DENSITY_CELL: f32 = 1.5;
/// The most agents that are tried in the search for one that has a field.
const FIELD_TRIES: usize = 200;
/// The powers of ten below the greatest influence that still show.
const DECADES: f32 = 4.0;
const HEAT: [Color32; 4] = [
    Color32::TRANSPARENT,
    Color32::from_rgba_premultiplied(64, 26, 110, 170),
    Color32::from_rgba_premultiplied(190, 52, 70, 210),
    Color32::from_rgba_premultiplied(235, 200, 70, 235),
];
const ABOVE_ZERO: Color32 = Color32::from_rgb(240, 150, 20);
const BELOW_ZERO: Color32 = Color32::from_rgb(20, 190, 180);
const FLOW: Color32 = Color32::from_rgb(120, 225, 170);

/// The part of the ground that is in view.
pub(super) struct Patch<'a> {
    simulation: &'a Simulation,
    corners: [Vec2; 2],
    /// Where there are several floors, overlays lie on the one nearest this height.
    height: f32,
}

/// A grid of sample points. It is aligned to the origin, so that the points stay put as the view
/// moves.
struct Lattice {
    first: Vec2,
    spacing: f32,
    counts: IVec2,
}

impl Lattice {
    fn points(&self) -> impl Iterator<Item = Vec2> {
        (0..self.counts.y).flat_map(move |y| {
            (0..self.counts.x).map(move |x| self.first + IVec2::new(x, y).as_vec2() * self.spacing)
        })
    }

    /// The indices of the corners of the cell above and to the right of a point, going round.
    fn cell(&self, x: i32, y: i32) -> [usize; 4] {
        [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
            .map(|(x, y)| (y * self.counts.x + x) as usize)
    }
}

impl<'a> Patch<'a> {
    pub(super) fn new(simulation: &'a Simulation, centre: Vec3, reach: f32) -> Self {
        let [low, high] =
            simulation.map().map_or([[-2e5; 2], [2e5; 2]], |map| map.bounds()).map(Vec2::from);
        let corners = [-reach, reach].map(|reach| (centre.truncate() + reach).clamp(low, high));
        Self { simulation, corners, height: centre.z }
    }

    fn lattice(&self, most: f32, least_spacing: f32) -> Lattice {
        let [low, high] = self.corners;
        let spacing = least_spacing
            * ((high - low).max_element() / most / least_spacing).max(1.0).log2().ceil().exp2();
        let first = ((low / spacing - 0.5).floor() + 0.5) * spacing;
        Lattice {
            first,
            spacing,
            counts: ((high - first) / spacing).ceil().as_ivec2().max(IVec2::ONE) + 1,
        }
    }

    /// `point` on its floor; `None` where a level has none.
    fn lift(&self, point: Vec2) -> Option<Vec3> {
        match self.simulation.map().filter(|map| map.heights().is_some()) {
            Some(map) if map.is_airspace() => Some(point.extend(map.heights()?[0])),
            Some(map) => Some(point.extend(map.height(Place::xyz(point.extend(self.height)))?)),
            None => Some(point.extend(0.0)),
        }
    }

    /// Blends between the `colours` of a lattice's points.
    fn shade(&self, sketch: &mut Sketch, lattice: &Lattice, colours: &[Color32]) {
        let [low, high] = self.corners;
        let places: Vec<_> =
            lattice.points().map(|point| self.lift(point.clamp(low, high))).collect();
        for (x, y) in
            (0..lattice.counts.y - 1).flat_map(|y| (0..lattice.counts.x - 1).map(move |x| (x, y)))
        {
            let [Some(a), Some(b), Some(c), Some(d)] =
                lattice.cell(x, y).map(|index| Some((places[index]?, colours[index])))
            else {
                continue;
            };
            let is_one_floor =
                [b, c, d].iter().all(|(place, _)| (place.z - a.0.z).abs() < 1.5 * lattice.spacing);
            if is_one_floor && [a, b, c, d].iter().any(|(_, colour)| colour.a() > 0) {
                sketch.quad([a, b, c, d]);
            }
        }
    }

    /// Draws the density. Each agent is shared bilinearly among the four points round it.
    pub(super) fn draw_density(&self, sketch: &mut Sketch, figures: &Figures, ceiling: f32) {
        let lattice = self.lattice(SAMPLES, DENSITY_CELL);
        let mut densities = vec![0.0; lattice.counts.element_product() as usize];
        for (&position, _) in
            figures.positions.iter().zip(&figures.heights).filter(|(_, height)| **height <= ceiling)
        {
            let at = (Vec2::from(position) - lattice.first) / lattice.spacing;
            if at.min_element() >= 0.0 && at.cmplt((lattice.counts - 1).as_vec2()).all() {
                let Vec2 { x, y } = at.fract();
                let shares = [(1.0 - x) * (1.0 - y), x * (1.0 - y), x * y, (1.0 - x) * y];
                for (index, share) in lattice.cell(at.x as i32, at.y as i32).into_iter().zip(shares)
                {
                    densities[index] += share / (lattice.spacing * lattice.spacing);
                }
            }
        }
        let most = densities.iter().copied().fold(0.0, f32::max);
        let colour = |density: &f32| {
            let heat = (3.0 * density / most.max(1e-9)).min(2.999);
            HEAT[heat as usize].lerp_to_gamma(HEAT[heat as usize + 1], heat.fract())
        };
        self.shade(sketch, &lattice, &densities.iter().map(colour).collect::<Vec<_>>());
        sketch.captions.push(format!(
            "Density: violet, red, then yellow at {most:.2} per m², in cells of {} m",
            lattice.spacing
        ));
    }

    pub(super) fn draw_influence(&self, sketch: &mut Sketch, layer: Option<&str>) {
        let Some(layer) = layer else {
            return sketch.captions.push("Influence: this scene has no layers".to_owned());
        };
        let lattice = self.lattice(SAMPLES, 0.5);
        let values: Vec<_> = lattice
            .points()
            .map(|point| {
                self.simulation
                    .influence(
                        layer,
                        throng::Place::xyz(self.lift(point).unwrap_or(point.extend(self.height))),
                    )
                    .unwrap_or(0.0)
            })
            .collect();
        if self.simulation.influence_grid(layer).is_ok_and(|grid| grid.fog_team.is_some()) {
            let shadow = |value: &f32| Color32::BLACK.gamma_multiply(0.7 * (1.0 - value));
            self.shade(sketch, &lattice, &values.iter().map(shadow).collect::<Vec<_>>());
            let caption = format!("Fog `{layer}`: dim where seen before, and dark where never");
            return sketch.captions.push(caption);
        }
        let most = values.iter().fold(0.0, |most, value| value.abs().max(most));
        let colour = |&value: &f32| {
            let strength =
                (1.0 + (value.abs() / most.max(f32::MIN_POSITIVE)).log10() / DECADES).max(0.0);
            if value < 0.0 { BELOW_ZERO } else { ABOVE_ZERO }
                .gamma_multiply(0.7 * strength * strength)
        };
        self.shade(sketch, &lattice, &values.iter().map(colour).collect::<Vec<_>>());
        sketch.captions.push(format!(
            "Influence `{layer}`: up to {most:.3}; amber above 0 and teal below, on a log scale"
        ));
    }

    /// Draws the field of the first sampled agent that has one.
    pub(super) fn draw_flow(&self, sketch: &mut Sketch, agents: &[AgentId]) {
        let flow =
            |agent, place: Vec3| self.simulation.flow(agent, Place::xyz(place)).ok().flatten();
        let leads = |&&agent: &&AgentId| {
            let state = self.simulation.agent(agent);
            state.is_ok_and(|state| {
                flow(agent, Vec2::from(state.position).extend(state.height)).is_some()
            })
        };
        let Some(&agent) =
            agents.iter().step_by(agents.len().div_ceil(FIELD_TRIES).max(1)).find(leads)
        else {
            return sketch.captions.push("Flow: none for these agents. A field is made for a goal that many have to search for".to_owned());
        };
        let lattice = self.lattice(ARROWS, 0.5);
        for place in lattice.points().filter_map(|point| self.lift(point)) {
            if let Some(way) = flow(agent, place) {
                sketch.arrow(
                    place,
                    Vec2::from(way) * 0.7 * lattice.spacing,
                    FLOW.gamma_multiply(0.7),
                );
            }
        }
        sketch.captions.push(format!("Flow: the field that leads agent {}", agent.index()));
    }
}
