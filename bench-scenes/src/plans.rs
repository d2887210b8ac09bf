//! Random floor plans in which everybody can arrive: rooms joined by passages, with corners, junctions and ramps,
//! and crowds of mixed sizes, limits and models that cross them in both directions.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use throng::{Event, Scene};

use crate::quality::overlap_now;

/// The metres between the middles of neighbouring rooms and junctions.
const PITCH: f32 = 18.0;
/// The metres that a ramp rises.
const RISE: f32 = 1.5;
/// The default model is drawn as often as all others together.
const MODELS: [&str; 8] =
    ["orca", "orca", "orca", "orca", "rvo", "social_force", "pedestrian", "potential_field"];

/// A random plan, as the text of its files.
pub struct Plan {
    scene: String,
    /// The level that the scene names, if the plan has ramps.
    level: Option<String>,
    agents: usize,
    steps: u64,
}

/// How a plan went.
#[derive(Debug)]
pub struct Outcome {
    /// The agents that did not arrive in time.
    pub missing: usize,
    /// The share of its time that the plan took.
    pub share_of_time: f32,
    /// The deepest overlap in any step, as a share of two radii's sum.
    pub overlap: f64,
}

impl Outcome {
    /// Whether everybody arrived, and no overlap was over 10%.
    pub fn holds(&self) -> bool {
        self.missing == 0 && self.overlap <= 0.1
    }
}

/// A room or a junction, which is square.
struct Node {
    cell: [i32; 2],
    parent: usize,
    /// Half of its side, in metres.
    half: f32,
    height: f32,
}

impl Node {
    fn middle(&self) -> [f32; 2] {
        self.cell.map(|step| step as f32 * PITCH)
    }
}

fn between(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

/// A tree of squares on a lattice. Its ends are rooms.
fn grow_nodes(random: &mut Rng, passage: f32, has_ramps: bool) -> Vec<Node> {
    let mut nodes = vec![Node { cell: [0, 0], parent: 0, half: 0.0, height: 0.0 }];
    let count = random.usize(2..=6);
    while nodes.len() < count {
        let (parent, [dx, dy]) =
            (random.usize(..nodes.len()), [[1, 0], [0, 1], [-1, 0], [0, -1]][random.usize(..4)]);
        let cell = [nodes[parent].cell[0] + dx, nodes[parent].cell[1] + dy];
        let rise = if has_ramps { RISE * random.i32(-1..=1) as f32 } else { 0.0 };
        if nodes.iter().all(|node| node.cell != cell) {
            nodes.push(Node { cell, parent, half: 0.0, height: nodes[parent].height + rise });
        }
    }
    for index in 0..count {
        let passages =
            nodes[1..].iter().filter(|node| node.parent == index).count() + usize::from(index > 0);
        let is_room = passages == 1 || random.f32() < 0.25;
        nodes[index].half = if is_room { between(random, 4.5, 6.5) } else { passage / 2.0 };
    }
    nodes
}

/// The corners of each square and passage, anticlockwise.
fn floors(nodes: &[Node], passage: f32) -> Vec<[[f32; 3]; 4]> {
    let square = |node: &Node| {
        let [x, y] = node.middle();
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
            .map(|[dx, dy]| [x + dx * node.half, y + dy * node.half, node.height])
    };
    let joining = |to: &Node| {
        let from = &nodes[to.parent];
        let [dx, dy] = [0, 1].map(|axis| (to.cell[axis] - from.cell[axis]) as f32);
        // It reaches a little into both squares, so that rounding leaves no crack.
        [(from, 1.0, -0.5), (to, -1.0, -0.5), (to, -1.0, 0.5), (from, 1.0, 0.5)].map(
            |(node, onward, left)| {
                let ([x, y], along, beside) =
                    (node.middle(), onward * (node.half - 0.02), left * passage);
                [x + dx * along - dy * beside, y + dy * along + dx * beside, node.height]
            },
        )
    };
    nodes.iter().map(square).chain(nodes[1..].iter().map(joining)).collect()
}

impl Plan {
    /// The plan with this number.
    pub fn random(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let (has_ramps, dt) = (random.f32() < 0.2, [0.1, 1.0 / 30.0][random.usize(..2)]);
        let radii: Vec<f32> = (0..random.usize(2..=3)).map(|_| between(random, 0.2, 0.5)).collect();
        let widest = 2.0 * radii.iter().copied().fold(0.0, f32::max);
        // The bake gives up a cell or two at each edge of a level.
        let passage =
            widest * [1.2, 1.6, 2.3, 4.0][random.usize(..4)] + if has_ramps { 0.5 } else { 0.0 };
        let nodes = grow_nodes(random, passage, has_ramps);
        let (sin, cos) = libm::sincosf(if random.bool() { between(random, 0.0, 1.5) } else { 0.0 });
        let turned = |[x, y]: [f32; 2]| [x * cos - y * sin, x * sin + y * cos];

        let (mut level, mut rings) = (String::new(), Vec::new());
        for corners in floors(&nodes, passage) {
            let corners = corners.map(|[x, y, z]| (turned([x, y]), z));
            corners.iter().for_each(|([x, y], z)| _ = writeln!(level, "v {x} {y} {z}"));
            level += "f -4 -3 -2 -1\n";
            let ring =
                [0, 1, 2, 3, 0].map(|at| format!("{} {}", corners[at].0[0], corners[at].0[1]));
            rings.push(format!("(({}))", ring.join(", ")));
        }
        let mut text = match has_ramps {
            true => "[map]\nfile = \"level.obj\"\nup = \"z\"\n".to_owned(),
            false => format!("[map]\nwalkable = \"MULTIPOLYGON ({})\"\n", rings.join(", ")),
        };

        let mut rooms: Vec<&Node> = nodes.iter().filter(|node| node.half > 4.0).collect();
        let (mut agents, mut slowest) = (0, f32::MAX);
        for (index, radius) in radii.into_iter().enumerate() {
            // The second crowd goes against the first.
            if index == 1 {
                rooms.swap(0, 1)
            } else {
                random.shuffle(&mut rooms)
            }
            let ([x, y], [goal_x, goal_y]) = (turned(rooms[0].middle()), turned(rooms[1].middle()));
            let (reach, speed) = (0.7 * rooms[0].half, between(random, 1.0, 3.0));
            let limit = match random.usize(..8) {
                0 => format!("acceleration = {}\n", between(random, 1.0, 5.0)),
                1 => format!("turn_rate = {}\n", between(random, 60.0, 360.0)),
                2 => format!(
                    "turning_radius = {}\nacceleration = 3\n",
                    radius * between(random, 1.5, 3.0)
                ),
                _ => String::new(),
            };
            let model = MODELS[random.usize(..MODELS.len() - usize::from(has_ramps))];
            let count = random.usize(1..=((2.5 / (radius * radius)) as usize).min(25));
            let arrival = if random.f32() < 0.25 { "stay" } else { "leave" };
            (agents, slowest) = (agents + count, slowest.min(speed));
            _ = write!(
                text,
                "\n[[crowd]]\ncount = {count}\narea = [[{}, {}], [{}, {}]]\ngoal = [{goal_x}, {goal_y}]\n\
                 radius = {radius}\nspeed = {speed}\nmodel = \"{model}\"\non_arrival = \"{arrival}\"\n\
                 arrival_radius = 1\n{limit}",
                x - reach,
                y - reach,
                x + reach,
                y + reach,
            );
        }
        // Time to walk the whole plan six times, and for each agent to take a turn of its own.
        let seconds =
            (6.0 * PITCH * (nodes.len() - 1) as f32 + 10.0 * agents as f32) / slowest + 60.0;
        let steps = (seconds / dt) as u64;
        let scene = format!("dt = {dt}\nsteps = {steps}\nseed = {seed}\n\n{text}");
        Self { scene, level: has_ramps.then_some(level), agents, steps }
    }

    /// Writes the plan to `scene.toml` in `folder`, and runs it until everybody has arrived or its time is up.
    pub fn run(&self, folder: &Path) -> Result<Outcome> {
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join("scene.toml"), &self.scene)?;
        self.level.iter().try_for_each(|level| std::fs::write(folder.join("level.obj"), level))?;
        let scene = Scene::load(folder.join("scene.toml"))?;
        let mut simulation = scene.start(scene.settings().threads(1))?;
        let (mut missing, mut overlap) = (self.agents, 0.0_f64);
        while missing > 0 && simulation.tick() < self.steps {
            simulation.step()?;
            missing -= simulation
                .events()
                .iter()
                .filter(|event| matches!(event, Event::Arrived { .. }))
                .count();
            overlap = overlap.max(overlap_now(&simulation));
        }
        Ok(Outcome {
            missing,
            share_of_time: simulation.tick() as f32 / self.steps as f32,
            overlap,
        })
    }
}
