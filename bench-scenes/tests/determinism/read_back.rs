//! What the public API tells of a simulation, as text.
//!
//! It leaves out what a release may make anew: searches, waypoints of paths, jam state and hashes. The files that
//! hold this text for old saves are never renewed, so neither its wording nor its order may change.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use throng::*;

/// A larger crowd shows this many agents in full, and the rest as one checksum.
const AGENTS_IN_FULL: usize = 8;
/// Groups, units and obstacles cannot be listed, so ids up to this one are tried.
const IDS_TRIED: u64 = 1000;
/// Nor can the names of obstacles.
const OBSTACLE_NAMES: [&str; 5] = ["crate", "door", "gate", "hatch", "pen"];

/// Subjects such as `agent 3.0`, each with named values.
#[derive(Default)]
pub struct ReadBack {
    subjects: Vec<(String, Vec<(String, String)>)>,
    has_motion: bool,
}

impl ReadBack {
    pub fn of(simulation: &Simulation) -> Self {
        Self { has_motion: true, ..Self::default() }.read(simulation)
    }

    /// Without places, speeds, statuses, senses and layers, which another release may step differently.
    pub fn without_motion(simulation: &Simulation) -> Self {
        Self::default().read(simulation)
    }

    pub fn add(&mut self, subject: &str, name: impl Display, value: impl Display) {
        if self.subjects.last().is_none_or(|last| last.0 != subject) {
            self.subjects.push((subject.to_owned(), Vec::new()));
        }
        self.subjects.last_mut().unwrap().1.push((name.to_string(), value.to_string()));
    }

    /// The values that differ from the `earlier` ones. One that is no longer there is `gone`.
    pub fn changes_since(&self, earlier: &Self) -> Self {
        let (old, new, mut changes) = (earlier.by_name(), self.by_name(), Self::default());
        let gone = old.keys().filter(|key| !new.contains_key(key)).map(|key| (key, &"gone"));
        let changed = new.iter().filter(|(key, value)| old.get(key) != Some(value));
        for ((subject, name), value) in gone.chain(changed).collect::<BTreeMap<_, _>>() {
            changes.add(subject, name, value);
        }
        changes
    }

    fn by_name(&self) -> BTreeMap<(&str, &str), &str> {
        let each = self.subjects.iter().flat_map(|(subject, values)| {
            values.iter().map(move |(name, value)| ((&**subject, &**name), &**value))
        });
        each.collect()
    }

    fn read(mut self, simulation: &Simulation) -> Self {
        self.read_scene(simulation);
        self.read_features(simulation);
        self.read_units(simulation);
        if self.has_motion {
            self.add("clock", "tick", simulation.tick());
            self.add("clock", "dt", simulation.dt());
            self.read_map(simulation);
            self.read_layers(simulation);
            self.read_gauges(simulation);
            self.read_groups_and_objects(simulation);
        }
        simulation.crowds().for_each(|crowd| self.read_crowd(simulation, crowd));
        self
    }

    fn read_scene(&mut self, simulation: &Simulation) {
        self.add("scene", "agents", simulation.agent_count());
        self.add("scene", "detail", simulation.detail().is_some());
        // A release may add built-in types.
        let types = simulation.message_types().skip_while(|name| *name != "forgotten").skip(1);
        self.add("scene", "messages", list(types.filter(|name| !name.starts_with("throng."))));
        self.add("scene", "layers", list(simulation.influence_layers()));
        self.add("scene", "ranks", list(simulation.ranks()));
        self.add("scene", "exits", list(simulation.exits().map(|exit| exit.1)));
        for key in simulation.scene_keys() {
            self.add("scene values", key, value(simulation.scene_value(key).as_ref()));
        }
        for script in simulation.scripts() {
            let subject = format!("script {}", file_name(script.name().as_ref()));
            self.add(&subject, "file", maybe(script.file().map(file_name)));
            self.add(&subject, "text", checksum(script.text()));
            self.add(&subject, "leaves", sorted(script.leaves()));
            self.add(&subject, "handlers", sorted(script.handlers()));
        }
    }

    /// Obstacles and exits go by their boxes and areas, which do not depend on how they are cut into triangles.
    fn read_features(&mut self, simulation: &Simulation) {
        let mut faces = Vec::new();
        simulation.draw_features(&mut faces);
        let shape = |kind| {
            let own =
                || faces.iter().filter(move |face| face.kind == kind).map(|face| face.corners);
            let corner = |pick: fn(f32, f32) -> f32| {
                own().flatten().reduce(|a, b| [0, 1, 2].map(|axis| pick(a[axis], b[axis])))
            };
            let top = corner(f32::max).map(|corner| corner[2]);
            let lid = own().filter(|corners| corners.iter().all(|corner| Some(corner[2]) == top));
            let areas = lid.map(|[a, b, c]| {
                ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])).max(0.0) / 2.0
            });
            let [low, high] = [f32::min, f32::max].map(|pick| maybe(corner(pick).map(rounded)));
            format!("{low}..{high}/{:.2}", areas.sum::<f32>())
        };
        for obstacle in (0..IDS_TRIED).map(ObstacleId::from_bits) {
            let Ok(is_open) = simulation.is_open(obstacle) else { continue };
            let subject = format!("obstacle {}", obstacle.to_bits());
            let is_its = |name: &&str| simulation.obstacle_named(name).ok() == Some(obstacle);
            self.add(&subject, "name", maybe(OBSTACLE_NAMES.into_iter().find(is_its)));
            self.add(&subject, "open", is_open);
            self.add(&subject, "shape", shape(FaceKind::Obstacle(obstacle)));
        }
        for (exit, name) in simulation.exits() {
            self.add(&format!("exit {name}"), "shape", shape(FaceKind::Exit(exit)));
        }
    }

    fn read_map(&mut self, simulation: &Simulation) {
        let Some(map) = simulation.map() else { return };
        self.add("map", "bounds", list(map.bounds().map(rounded)));
        self.add("map", "heights", maybe(map.heights().map(rounded)));
        self.add("map", "air", map.is_airspace());
        self.add("map", "grid", maybe(map.grid_size().map(list)));
        let centres = |cells: Cells| list([0, 1].map(|at| rounded(cells.centre(at, at))));
        self.add("map", "centres", maybe(map.cells().map(centres)));
        let mut lines = Vec::new();
        simulation.draw_map(&mut lines);
        lines.retain(|line| line.kind == LineKind::Link);
        let links = lines.iter().map(|line| format!("{}>{}", rounded(line.from), rounded(line.to)));
        self.add("map", "links", sorted(links));

        // On the flat each sample shows its cost, and elsewhere the height of the ground or air.
        let heights = map.heights().map_or(vec![0.0], |[low, high]| {
            [0.2, 0.9].map(|share| low + share * (high - low)).into()
        });
        for (floor, z) in heights.into_iter().enumerate() {
            let sample = |[x, y]: [f32; 2]| {
                let place = Place::xyz([x, y, z]);
                match if map.heights().is_some() { map.height(place) } else { map.cost(place) } {
                    Some(number) => (number.round() + 0.0).to_string(),
                    None => "#".to_owned(),
                }
            };
            for (row, points) in samples(map.bounds(), [40, 12]).enumerate() {
                let picture: String = points.into_iter().map(sample).collect();
                self.add(&format!("map {floor}"), format!("row {row:2}"), picture);
                self.subjects.push(Default::default());
            }
        }
    }

    fn read_layers(&mut self, simulation: &Simulation) {
        let bounds = simulation.map().map_or([[-10.0; 2], [10.0; 2]], Map::bounds);
        for layer in simulation.influence_layers() {
            let points = samples(bounds, [60, 60]).flatten();
            let values: Vec<_> =
                points.map(|point| (simulation.influence(layer, point).unwrap(), point)).collect();
            let peak = values.iter().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).unwrap();
            let total: f64 = values.iter().map(|sample| f64::from(sample.0)).sum();
            let subject = format!("layer {layer}");
            self.add(&subject, "total", format!("{total:.3e}"));
            self.add(&subject, "peak", format!("{:.3e}", peak.0));
            self.add(&subject, "at", rounded(peak.1));
        }
    }

    fn read_gauges(&mut self, simulation: &Simulation) {
        for reading in simulation.readings() {
            let subject = format!("gauge {} {}", reading.gauge.to_bits(), reading.name);
            self.add(&subject, "steps", reading.steps);
            self.add(&subject, "density", format!("{:.5e}", reading.density));
            self.add(&subject, "peak", format!("{:.5e}", reading.peak_density));
            self.add(&subject, "speed", format!("{:.5e}", reading.speed));
        }
    }

    fn read_groups_and_objects(&mut self, simulation: &Simulation) {
        let mut members = Vec::new();
        for group in 0..IDS_TRIED {
            if simulation.read_group(GroupId::from_bits(group), &mut members).is_ok() {
                self.add(&format!("group {group}"), "members", agents(&members));
            }
        }
        for (id, kind) in simulation.objects() {
            let (object, subject) =
                (simulation.object(id).unwrap(), format!("object {} {kind}", id.index()));
            let slot = |slot: &Place| format!("{}^{}", point(slot.xy()), maybe(slot.height()));
            self.add(&subject, "slots", list(object.slots.iter().map(slot)));
            self.add(
                &subject,
                "users",
                list(object.users.iter().map(|user| maybe(user.map(agent)))),
            );
            self.add(&subject, "queue", agents(&object.queue));
            self.add(&subject, "uses", object.uses);
        }
    }

    fn read_units(&mut self, simulation: &Simulation) {
        let dispatch = |word: Dispatch| {
            format!("'{}'@{}/tick {}", word.text, maybe(word.place.map(point)), word.tick)
        };
        for id in 0..IDS_TRIED {
            let Ok(unit) = simulation.unit(UnitId::from_bits(id)) else { continue };
            let subject = format!("unit {id} {}", unit.rank);
            self.add(&subject, "superior", maybe(unit.superior.map(UnitId::to_bits)));
            self.add(&subject, "parts", list(unit.parts.iter().map(|part| part.to_bits())));
            self.add(&subject, "members", agents(&unit.members));
            self.add(&subject, "leader", maybe(unit.leader.map(agent)));
            self.add(&subject, "strength", unit.strength);
            self.add(&subject, "order", maybe(unit.order.map(dispatch)));
            self.add(&subject, "report", maybe(unit.report.map(dispatch)));
            if self.has_motion {
                self.add(&subject, "centre", point(unit.centre));
            }
        }
    }

    fn read_crowd(&mut self, simulation: &Simulation, crowd: CrowdId) {
        let mut ids: Vec<_> = simulation.agents_of(crowd).unwrap().collect();
        ids.sort_by_key(|id| id.index());
        let subject = format!("crowd {}", crowd.index());
        self.add(&subject, "agents", ids.len());
        let nodes: Vec<_> = simulation.tree_nodes(crowd).unwrap().collect();
        if let Some(behaviour) = simulation.behaviour(crowd).unwrap() {
            self.add(&subject, "main", maybe(behaviour.main()));
            self.add(&subject, "trees", sorted(behaviour.trees()));
            self.add(&subject, "files", sorted(behaviour.files().map(file_name)));
            let texts = nodes.iter().map(|node| {
                let ports = node.attributes().map(|(name, text)| format!("{name}={text}"));
                format!("{} {} {}", node.depth(), node.node_type(), sorted(ports))
            });
            self.add(&subject, "nodes", format!("{}/{}", nodes.len(), checksum(&list(texts))));
        }
        if let Ok(xml) = simulation.learnt_tree(crowd) {
            let codes = xml.split("<ScriptCondition").skip(1).filter_map(|rest| {
                rest.split_once(" code=\"")?.1.split_once('"').map(|code| format!("'{}'", code.0))
            });
            self.add(&subject, "learnt", list(codes));
        }
        let mut rest = Self { has_motion: self.has_motion, ..Self::default() };
        for (rank, &id) in ids.iter().enumerate() {
            let part = if rank < AGENTS_IN_FULL { &mut *self } else { &mut rest };
            part.read_body(simulation, id);
            if !nodes.is_empty() {
                part.read_mind(simulation, id, &nodes);
            }
        }
        if ids.len() > AGENTS_IN_FULL {
            self.add(&format!("rest of {subject}"), "checksum", checksum(&rest.to_string()));
        }
    }

    fn read_body(&mut self, simulation: &Simulation, id: AgentId) {
        let (state, subject) = (simulation.agent(id).unwrap(), format!("agent {}", agent(id)));
        let (character, units) = (simulation.character(id).ok(), simulation.units_of(id).unwrap());
        let units: Vec<_> = units.map(UnitId::to_bits).collect();
        let mut add = |name, value: Option<String>| {
            value.into_iter().for_each(|value| self.add(&subject, name, value))
        };
        add("team", Some(state.team.to_string()));
        add("radius", Some(state.radius.to_string()));
        add("speed", Some(speed_now(&state).to_string()));
        add("group", state.group.map(|group| group.to_bits().to_string()));
        add("units", (!units.is_empty()).then(|| list(units)));
        add("controlled", character.as_ref().map(|state| state.is_controlled.to_string()));
        if !self.has_motion {
            return;
        }
        self.add(&subject, "at", point([state.position[0], state.position[1], state.height]));
        self.add(&subject, "velocity", point(state.velocity));
        self.add(&subject, "facing", rounded(state.facing));
        self.add(&subject, "status", status(&state));
        // `move_at` shows as a goal far ahead, which is no part of the order.
        let is_in_reach = |goal: &[f32; 2]| (goal[0] - state.position[0]).abs() < 1000.0;
        let optional = [
            ("goal", state.goal.filter(is_in_reach).map(point)),
            ("link", state.link.map(|link| link.index().to_string())),
            ("sees", state.sees.map(agent)),
            ("far", simulation.is_far(id).unwrap().then(|| true.to_string())),
            ("movement", character.as_ref().map(|state| format!("{:?}", state.movement))),
            ("feet", character.as_ref().map(|state| rounded(state.position))),
            ("climb", character.as_ref().map(|state| state.velocity[2].to_string())),
        ];
        for (name, value) in optional {
            value.into_iter().for_each(|value| self.add(&subject, name, value));
        }
        let mut memory = Vec::new();
        simulation.read_memory(id, &mut memory).unwrap();
        for (rank, known) in memory.into_iter().enumerate() {
            let (who, team) = (maybe(known.who.map(agent)), maybe(known.team));
            let (place, sight) =
                (point(known.position), if known.is_visible { "/visible" } else { "" });
            let text =
                format!("{who}/team {team}/{:?}@{place}/tick {}{sight}", known.sense, known.tick);
            self.add(&format!("{subject} recalls"), rank, text);
        }
    }

    fn read_mind(&mut self, simulation: &Simulation, id: AgentId, nodes: &[&TreeNode]) {
        let subject = format!("agent {}", agent(id));
        let mut keys: Vec<_> = simulation.keys(id).unwrap().collect();
        keys.sort_unstable();
        for key in keys {
            let held = simulation.value(id, key).unwrap();
            self.add(&format!("{subject} values"), key, value(held.as_ref()));
        }
        for node in simulation.running_nodes(id).unwrap() {
            self.add(&format!("{subject} runs"), node, nodes[node].node_type());
        }
        for (rank, fact) in simulation.facts(id).unwrap().into_iter().enumerate() {
            let arguments = list(fact.arguments.iter().map(|argument| value(argument.as_ref())));
            self.add(&format!("{subject} facts"), rank, format!("{}{arguments}", fact.relation));
        }
    }
}

impl Display for ReadBack {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (subject, values) in self.subjects.iter().filter(|subject| !subject.1.is_empty()) {
            let values: Vec<_> =
                values.iter().map(|(name, value)| format!("{name}={value}")).collect();
            writeln!(out, "{subject}: {}", values.join(", "))?;
        }
        Ok(())
    }
}

/// Panics at the first line that differs, and shows both.
#[track_caller]
pub fn assert_same_lines(actual: &str, expected: &str, what: &str) {
    let (mut actual, mut expected) = (actual.lines(), expected.lines());
    for line in 1.. {
        let (actual, expected) = (actual.next(), expected.next());
        assert_eq!(actual, expected, "{what}, line {line}; the expected one is on the right");
        if actual.is_none() {
            break;
        }
    }
}

/// Whether a traveller has its path yet, or is held up, is left out.
fn status(state: &AgentState) -> &'static str {
    match state.status {
        Status::Idle => "idle",
        Status::Arrived => "arrived",
        Status::Unreachable => "unreachable",
        Status::Partial if state.velocity == [0.0; 2] => "partial",
        _ => "travelling",
    }
}

/// Rows of points all over a box, from the top. They are off centre, to keep off the edges of cells.
fn samples([low, high]: [[f32; 2]; 2], counts: [usize; 2]) -> impl Iterator<Item = Vec<[f32; 2]>> {
    let along = move |axis: usize, index: usize| {
        low[axis] + (high[axis] - low[axis]) * (index as f32 + 0.437) / counts[axis] as f32
    };
    let row = move |row| (0..counts[0]).map(|column| [along(0, column), along(1, row)]).collect();
    (0..counts[1]).rev().map(row)
}

/// Its index and its generation.
pub fn agent(id: AgentId) -> String {
    format!("{}.{}", id.index(), id.to_bits() >> 32)
}

pub fn value(value: Option<&Value>) -> String {
    maybe(value.map(|value| match value {
        Value::Number(number) => number.to_string(),
        Value::Point(place) => point(*place),
        Value::Text(text) => format!("'{text}'"),
        Value::Agent(id) => format!("agent {}", agent(*id)),
        _ => unreachable!("a kind of value that has no text yet"),
    }))
}

pub fn maybe(item: Option<impl Display>) -> String {
    item.map_or("-".to_owned(), |item| item.to_string())
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" "))
}

fn sorted(items: impl Iterator<Item = impl Display>) -> String {
    let mut texts: Vec<_> = items.map(|item| item.to_string()).collect();
    texts.sort();
    list(texts)
}

fn agents(ids: &[AgentId]) -> String {
    list(ids.iter().copied().map(agent))
}

/// Adding zero turns -0 into 0.
fn point<const N: usize>(parts: [f32; N]) -> String {
    list(parts.map(|part| part + 0.0))
}

/// For what is worked out and not stored, whose last bits may change.
fn rounded<const N: usize>(parts: [f32; N]) -> String {
    point(parts.map(|part| (part * 1000.0).round() / 1000.0))
}

fn file_name(path: &std::path::Path) -> std::path::Display<'_> {
    std::path::Path::new(path.file_name().unwrap()).display()
}

/// FNV-1a, which unlike the standard library's hasher never changes.
fn checksum(text: &str) -> String {
    let mix = |sum: u32, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", text.bytes().fold(0x811c_9dc5, mix))
}

/// The top speed as the first release wrote it down, which is 0 for an agent that holds.
pub fn speed_now(state: &throng::AgentState) -> f32 {
    if state.hold { 0.0 } else { state.speed }
}
