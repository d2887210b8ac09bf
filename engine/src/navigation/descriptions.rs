//! What can be added to a map: areas, links, waypoints and obstacles.

use throng_io::unknown_name;
use throng_systems::nav;

use crate::core::limits::{COST, SPEED_FACTOR};
use crate::{Error, Outline, Place, Result};

/// A kind of ground, such as mud or a road. Plain ground is the area `ground`, and costs 1.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Area {
    pub(crate) name: String,
    pub(crate) cost: f32,
    pub(crate) speed: f32,
    pub(crate) flags: Vec<String>,
}

impl Area {
    /// An area that a [`Routing`](crate::Routing) refers to by `name`.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), cost: 1.0, speed: 1.0, flags: Vec::new() }
    }

    /// What a metre of it costs, from 0.001 to 10,000; 1 by default. It changes routes, and not [speeds](Self::speed).
    pub fn cost(self, per_metre: f32) -> Self {
        Self { cost: per_metre, ..self }
    }

    /// The multiple of their speed at which agents go over it, from 0.01 to 10; 1 by default. It does not change routes.
    pub fn speed(self, factor: f32) -> Self {
        Self { speed: factor, ..self }
    }

    /// A further name, which several areas may share.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Its index among `areas`, to which it is added if it is new.
    pub(crate) fn index_in(&self, areas: &mut Vec<Self>) -> Result<nav::Area> {
        COST.check("cost", self.cost)?;
        SPEED_FACTOR.check("speed", self.speed)?;
        let number = areas.iter().position(|known| known == self).unwrap_or(areas.len());
        let too_many = |_| Error::invalid("a map can have at most 65,536 different areas");
        let index = nav::Area::try_from(number).map_err(too_many)?;
        areas.extend((number == areas.len()).then(|| self.clone()));
        Ok(index)
    }

    /// It is an error unless one of `areas` has `name` or such a flag.
    pub(crate) fn check_name(name: &str, areas: &[Self]) -> Result<()> {
        let mut names: Vec<&str> = areas.iter().flat_map(Self::names).collect();
        names.sort_unstable();
        names.dedup();
        if names.contains(&name) {
            Ok(())
        } else {
            Err(Error::invalid(unknown_name("area or flag", name, names)))
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name]
            .into_iter()
            .chain(&self.flags)
            .map(String::as_str)
            .filter(|name| !name.is_empty())
    }
}

/// A way between two places of a mesh that is not over its ground: a ladder, a jump, a lift. Agents cross it in single
/// file and in one direction at a time, and queue at its ends.
#[derive(Clone, Debug)]
#[must_use]
pub struct Link {
    pub(crate) ends: [Place; 2],
    pub(crate) one_way: bool,
    pub(crate) widest_radius: Option<f32>,
    pub(crate) area: Area,
    pub(crate) rules: nav::LinkRules,
}

impl Link {
    /// A link that leads both ways. Both ends must be on the mesh or within 1 m of it.
    pub fn between(from: impl Into<Place>, to: impl Into<Place>) -> Self {
        Self {
            ends: [from.into(), to.into()],
            one_way: false,
            widest_radius: None,
            area: Area::named("link"),
            rules: nav::LinkRules::default(),
        }
    }

    /// Whether it leads only from the first place to the second.
    pub fn one_way(self, one_way: bool) -> Self {
        Self { one_way, ..self }
    }

    /// The radius of the largest agent that may take the link; by default any agent that fits at
    /// both ends may.
    pub fn widest_radius(self, metres: f32) -> Self {
        Self { widest_radius: Some(metres), ..self }
    }

    /// The most agents that are on it at once, at least 1; by default as many as fit.
    pub fn capacity(mut self, agents: u32) -> Self {
        self.rules.capacity = Some(agents);
        self
    }

    /// The speed at which agents cross, in place of any duration; by default each goes at its own.
    pub fn speed(mut self, metres_per_second: f32) -> Self {
        (self.rules.speed, self.rules.duration) = (Some(metres_per_second), None);
        self
    }

    /// The time that a crossing takes if nobody is in the way, in place of any speed.
    pub fn duration(mut self, seconds: f32) -> Self {
        (self.rules.speed, self.rules.duration) = (None, Some(seconds));
        self
    }

    /// Lets agents cross side by side, as in a lift. Each steps on anywhere in a circle of this width round the start,
    /// and keeps its offset.
    pub fn width(mut self, metres: f32) -> Self {
        self.rules.breadth = Some(metres);
        self
    }

    /// Whether the host moves those on it, by [`Simulation::set_link_progress`](crate::Simulation::set_link_progress).
    pub fn hosted(mut self, is_hosted: bool) -> Self {
        self.rules.is_hosted = is_hosted;
        self
    }

    /// Its name, flags and cost per metre; by default the area `link`, which costs 1.
    pub fn area(self, area: Area) -> Self {
        Self { area, ..self }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Nodes {
    /// Nodes just off the map's corners, for bodies of this radius.
    AtCorners(f32),
    At(Vec<[f32; 2]>),
}

/// A waypoint graph for a flat map.
#[derive(Clone, Debug)]
#[must_use]
pub struct Waypoints {
    pub(crate) nodes: Nodes,
    pub(crate) edges: Vec<(usize, usize, f32)>,
    pub(crate) attack_range: f32,
}

impl Waypoints {
    /// Nodes at `points`, numbered from 0, with no edges yet. Paths keep to the graph: they join it
    /// at the nearest node in sight, and leave it at the one nearest the goal.
    pub fn at(points: impl IntoIterator<Item = impl Into<[f32; 2]>>) -> Self {
        Self {
            nodes: Nodes::At(points.into_iter().map(Into::into).collect()),
            ..Self::from_corners(0.0)
        }
    }

    /// Nodes just off the map's corners, joined wherever a body of `radius` can walk straight. An
    /// agent that this graph does not serve searches the map itself.
    pub fn from_corners(radius: f32) -> Self {
        Self { nodes: Nodes::AtCorners(radius), edges: Vec::new(), attack_range: 10.0 }
    }

    /// Joins two nodes both ways, at a cost per metre from 1 to 10,000.
    pub fn edge(self, a: usize, b: usize, per_metre: f32) -> Self {
        self.one_way_edge(a, b, per_metre).one_way_edge(b, a, per_metre)
    }

    /// As [`Self::edge`], but only from the first node to the second.
    pub fn one_way_edge(mut self, from: usize, to: usize, per_metre: f32) -> Self {
        self.edges.push((from, to, per_metre));
        self
    }

    /// How far an attack carries, for [`Tactic`](crate::Tactic); 10 m by default.
    pub fn attack_range(self, metres: f32) -> Self {
        Self { attack_range: metres, ..self }
    }
}

/// Something that blocks walking and sight while it is closed: a crate, a building, a door.
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "door")]
pub struct Obstacle {
    pub(crate) outline: Outline,
    pub(crate) name: Option<String>,
    pub(crate) open: bool,
    pub(crate) toggles: Vec<f32>,
}

impl Obstacle {
    /// A closed obstacle.
    pub fn new(outline: Outline) -> Self {
        Self { outline, name: None, open: false, toggles: Vec::new() }
    }

    /// A unique name, for [`Simulation::obstacle_named`](crate::Simulation::obstacle_named).
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Whether it is open at first, and so blocks nothing.
    pub fn open(self, open: bool) -> Self {
        Self { open, ..self }
    }

    /// Opens it if it is closed, and closes it if it is open, at each of these times in seconds
    /// after it is added.
    pub fn toggle_at(self, seconds: impl IntoIterator<Item = f32>) -> Self {
        Self { toggles: seconds.into_iter().collect(), ..self }
    }
}
