//! The open and closed lists that every search shares.

use std::hash::{Hash, Hasher};

use glam::Vec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Strategy;
use super::open_list::OpenList;

/// Units of work for a push or pop of the open list, and for a successor that is not pushed.
const LIST_WORK: i64 = 4;
const OFFER_WORK: i64 = 1;

/// A graph to search. States are numbers of the graph's own choosing.
pub trait Graph {
    /// Whether the search ends at `state`.
    fn is_goal(&self, state: u32) -> bool;

    /// Offers the successors of [`Frontier::current`].
    fn expand(&self, frontier: &mut Frontier<'_>);
}

/// How far a search has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The budget ran out; resume later.
    Pending,
    /// The search has reached a goal.
    Found,
    /// There is no path.
    Unreachable,
}

/// A state that the search has reached.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// The graph's number for the state.
    pub state: u32,
    /// The state that this one was reached from. A start is its own parent.
    pub parent_state: u32,
    /// The point at which the path enters the state, for graphs whose states are regions.
    pub entry: Vec2,
    /// The cost from the start.
    pub cost: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Node {
    state: u32,
    /// An index into the nodes; a start is its own parent.
    parent: u32,
    entry: Vec2,
    cost: f64,
    heuristic: f32,
    closed: bool,
}

/// A resumable search over any [`Graph`].
///
/// Call [`Self::begin`], add the starts, call [`Self::resume`] until it no longer returns
/// [`Progress::Pending`], and read the path with [`Self::trace_back`]. How the budget is divided
/// does not change the path. The next search reuses the memory.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(from = "SavedSearch")]
pub struct Search {
    strategy: Strategy,
    nodes: Vec<Node>,
    open: OpenList,
    /// The goal's node, or until a goal is found the closed node with the lowest heuristic.
    end: u32,
    #[serde(skip_serializing)]
    is_dense: bool,
    /// The node of each state. An entry is valid only if its node has that state, so the array is
    /// never cleared.
    #[serde(skip_serializing)]
    dense: Vec<u32>,
    #[serde(skip_serializing)]
    sparse: FxHashMap<u32, u32>,
}

/// The saved form of a search. It lacks the table from states to nodes, which can be as large as
/// the map.
#[derive(Deserialize)]
struct SavedSearch {
    strategy: Strategy,
    nodes: Vec<Node>,
    open: OpenList,
    end: u32,
}

impl From<SavedSearch> for Search {
    fn from(SavedSearch { strategy, nodes, open, end }: SavedSearch) -> Self {
        let sparse = nodes.iter().map(|node| node.state).zip(0..).collect();
        Self { strategy, nodes, open, end, is_dense: false, dense: Vec::new(), sparse }
    }
}

impl Clone for Search {
    fn clone(&self) -> Self {
        SavedSearch {
            strategy: self.strategy,
            nodes: self.nodes.clone(),
            open: self.open.clone(),
            end: self.end,
        }
        .into()
    }
}

/// Collects the successors of the state that is being expanded.
pub struct Frontier<'a> {
    search: &'a mut Search,
    node: u32,
    cost: f64,
    work: i64,
}

impl Frontier<'_> {
    /// The state to expand.
    #[inline(always)]
    pub fn current(&self) -> Visit {
        self.search.visit(self.node)
    }

    /// Offers the successor `state`, which costs `step` more than the current state. `heuristic` is
    /// a lower bound on the cost from the successor to the goal. A state that has been expanded is
    /// never opened again.
    #[inline(always)]
    pub fn offer(&mut self, state: u32, entry: Vec2, step: f64, heuristic: f64) {
        let is_pushed =
            self.search.offer(Some(self.node), state, entry, self.cost + step, heuristic);
        self.work += if is_pushed { LIST_WORK } else { OFFER_WORK };
    }

    /// Whether `state` has been expanded, so that offering it is of no use.
    #[inline(always)]
    pub fn is_closed(&self, state: u32) -> bool {
        let Search { nodes, dense, sparse, is_dense, .. } = &*self.search;
        let index = if *is_dense { dense.get(state as usize) } else { sparse.get(&state) };
        index
            .and_then(|&index| nodes.get(index as usize))
            .is_some_and(|node| node.state == state && node.closed)
    }

    /// Counts work that the graph did besides its offers.
    #[inline(always)]
    pub fn charge(&mut self, units: i64) {
        self.work += units;
    }
}

impl Search {
    /// Starts a new search. If `states` gives a bound on the state numbers, states are looked up in
    /// an array of that length. Otherwise they are hashed, and memory grows with the states
    /// reached.
    pub fn begin(&mut self, strategy: Strategy, states: Option<usize>) {
        self.nodes.clear();
        self.open.clear();
        self.sparse.clear();
        (self.strategy, self.end, self.is_dense) = (strategy, 0, states.is_some());
        if let Some(states) = states.filter(|&states| states > self.dense.len()) {
            // Fresh zeroed pages cost nothing until they are touched.
            self.dense = vec![0; states];
        }
    }

    /// Adds a start state, with the `cost` already paid to get there.
    pub fn add_start(&mut self, state: u32, entry: Vec2, cost: f64, heuristic: f64) {
        self.offer(None, state, entry, cost, heuristic);
    }

    /// Continues the search while `budget` is positive, and subtracts the work done from the
    /// budget. The last expansion may leave the budget negative.
    #[inline]
    pub fn resume(&mut self, graph: &impl Graph, budget: &mut i64) -> Progress {
        while *budget > 0 {
            let Some(key) = self.open.pop() else { return Progress::Unreachable };
            let index = key as u32;
            let node = &mut self.nodes[index as usize];
            if std::mem::replace(&mut node.closed, true) {
                continue;
            }
            let Node { state, cost, heuristic, .. } = *node;
            if graph.is_goal(state) {
                self.end = index;
                return Progress::Found;
            }
            if heuristic < self.nodes[self.end as usize].heuristic {
                self.end = index;
            }
            let mut frontier = Frontier { search: self, node: index, cost, work: LIST_WORK };
            graph.expand(&mut frontier);
            *budget -= frontier.work;
        }
        Progress::Pending
    }

    /// The path from the goal back to its start. If no goal was reached, the path begins at the
    /// state with the lowest heuristic.
    pub fn trace_back(&self) -> impl Iterator<Item = Visit> {
        let parent =
            |&index: &u32| Some(self.nodes[index as usize].parent).filter(|&up| up != index);
        let end = (!self.nodes.is_empty()).then_some(self.end);
        std::iter::successors(end, parent).map(|index| self.visit(index))
    }

    /// Every state reached so far. After a search without a goal, the states form a tree of paths.
    pub fn reached(&self) -> impl Iterator<Item = Visit> {
        (0..self.nodes.len() as u32).map(|index| self.visit(index))
    }

    #[inline(always)]
    fn visit(&self, index: u32) -> Visit {
        let Node { state, parent, entry, cost, .. } = self.nodes[index as usize];
        Visit { state, parent_state: self.nodes[parent as usize].state, entry, cost }
    }

    #[inline(always)]
    fn offer(
        &mut self,
        parent: Option<u32>,
        state: u32,
        entry: Vec2,
        cost: f64,
        heuristic: f64,
    ) -> bool {
        let new_index = self.nodes.len() as u32;
        let slot = if self.is_dense {
            &mut self.dense[state as usize]
        } else {
            self.sparse.entry(state).or_insert(new_index)
        };
        let node = |index: u32| {
            let (parent, heuristic) = (parent.unwrap_or(index), heuristic as f32);
            Node { state, parent, entry, cost, heuristic, closed: false }
        };
        match self.nodes.get_mut(*slot as usize).filter(|known| known.state == state) {
            Some(known) => {
                let by_cost = matches!(self.strategy, Strategy::BestFirst(_));
                if known.closed || cost >= known.cost || !by_cost {
                    return false;
                }
                *known = node(*slot);
            }
            None => {
                *slot = new_index;
                self.nodes.push(node(new_index));
            }
        }
        self.open.push(self.strategy.key(*slot, cost, heuristic));
        true
    }
}

impl Hash for Search {
    /// Hashes the nodes, which determine the open list and the look-up tables.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.strategy, self.nodes.len()).hash(hasher);
        for node in &self.nodes {
            let entry = node.entry.to_array().map(f32::to_bits);
            (node.state, node.parent, entry, node.cost.to_bits(), node.closed).hash(hasher);
        }
    }
}
