//! How an agent chooses its way.

use std::str::FromStr;

use crate::core::limits::WEIGHT;
use crate::core::parse_choice;
use crate::{Error, Result};

/// A way of searching a map. The first word of each is its name in files and commands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Search {
    /// `auto`: the fastest that suits the map. On the ground its paths are the cheapest to within 1%.
    /// Only with this do agents share flow fields.
    #[default]
    Auto,
    /// `jump-points`: A* over jump points, for square grids without costs.
    JumpPoints,
    /// `astar`: A* over every cell, polygon or node.
    AStar,
    /// `weighted-astar:2`: A* that trusts its estimate this many times over, from 1 to 1000; 1.5 if
    /// the name gives no number. Paths cost at most as many times the cheapest.
    WeightedAStar(f32),
    /// `dijkstra`: cheapest first, with no estimate.
    Dijkstra,
    /// `breadth-first`: the path with the fewest steps.
    BreadthFirst,
    /// `depth-first`: any path.
    DepthFirst,
    /// `any-angle`: the shortest path of all, for meshes without costs or links.
    AnyAngle,
}

impl FromStr for Search {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const NAMES: [(&str, Search); 8] = [
            ("auto", Search::Auto),
            ("jump-points", Search::JumpPoints),
            ("astar", Search::AStar),
            ("weighted-astar", Search::WeightedAStar(1.5)),
            ("dijkstra", Search::Dijkstra),
            ("breadth-first", Search::BreadthFirst),
            ("depth-first", Search::DepthFirst),
            ("any-angle", Search::AnyAngle),
        ];
        let (name, weight) =
            text.split_once(':').map_or((text, None), |(name, rest)| (name, Some(rest)));
        match (
            parse_choice("search", &name.replace('_', "-"), &NAMES)?,
            weight.map(|weight| weight.trim().parse()),
        ) {
            (search, None) => Ok(search),
            (Self::WeightedAStar(_), Some(Ok(weight))) => {
                WEIGHT.check("weight", weight).map(Self::WeightedAStar)
            }
            _ => Err(Error::invalid("only weighted-astar takes a number, as in weighted-astar:2")),
        }
    }
}

/// What ground costs an agent, where it may not go, and how its paths are found.
///
/// A name here is that of an [`Area`](crate::Area) or a [`Link`](crate::Link), or one of their
/// flags, and must be on the map.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Routing {
    pub(crate) search: Search,
    /// The cost of each named area, in the order given; `None` forbids the area.
    pub(crate) costs: Vec<(String, Option<f32>)>,
    pub(crate) influences: Vec<(String, f32)>,
    pub(crate) partial: bool,
}

impl From<Search> for Routing {
    fn from(search: Search) -> Self {
        Self::default().search(search)
    }
}

impl Routing {
    /// How to search; [`Search::Auto`] by default.
    pub fn search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// What a metre of `name` costs, from 0.001 to 10,000, in place of the map's own cost. Of
    /// several costs that apply, the last counts.
    pub fn cost(mut self, name: impl Into<String>, per_metre: f32) -> Self {
        self.costs.push((name.into(), Some(per_metre)));
        self
    }

    /// Never plans a way through `name`, except to leave it.
    pub fn avoid(mut self, name: impl Into<String>) -> Self {
        self.costs.push((name.into(), None));
        self
    }

    /// Adds `weight`, from 0 to 10,000, times the value of an influence layer to the cost of each
    /// metre. A path is priced by the layer as it was at most about half a second before the search.
    pub fn influence(mut self, layer: impl Into<String>, weight: f32) -> Self {
        self.influences.push((layer.into(), weight));
        self
    }

    /// Whether to go as near as possible to a goal that cannot be reached. By default such a goal
    /// is unreachable, and the agent stands.
    pub fn partial(self, partial: bool) -> Self {
        Self { partial, ..self }
    }
}
