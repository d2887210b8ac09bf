//! The ALT heuristic: lower bounds on distances, from the distances to a few far-flung nodes.

use rustc_hash::FxHashMap;

use super::graph::{Budget, Components, Graph, Queue, UNREACHED};

const COUNT: usize = 16;
/// The most steps that rounding adds to a difference of landmark distances.
const ROUNDING_STEPS: u32 = 2;

/// A cell's cost from each landmark of its component, in coarse steps and rounded down. Zero for
/// the landmarks that the budget did not allow.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct LandmarkDistances([i16; COUNT]);

/// The landmark distances of every node.
#[derive(Debug)]
pub struct Landmarks {
    distances: Vec<LandmarkDistances>,
    /// A coarse step is a cost of two to this power.
    shift: u32,
    /// The number of landmarks that the budget allowed.
    count_built: usize,
}

impl Landmarks {
    /// The work of all landmarks, given the numbers of nodes and edges in the core and below it.
    pub fn work(core: (usize, usize), below: (usize, usize)) -> u64 {
        COUNT as u64 * Self::work_of_one(core, below)
    }

    fn work_of_one(core: (usize, usize), (nodes, edges): (usize, usize)) -> u64 {
        Graph::dijkstra_work(core.0, core.1) + (nodes * 2 + edges / 4) as u64
    }

    /// Chooses as many landmarks as the budget allows in each component of the core, each as far as
    /// can be from the earlier ones. `top_down` has the contracted nodes, each after all the nodes
    /// that its edges lead to.
    pub fn new(
        graph: &Graph,
        components: &Components,
        top_down: &[u32],
        budget: &mut Budget,
    ) -> Self {
        let count = graph.node_count();
        let size = count - top_down.len();
        let (core_edges, edges) = (graph.edge_count(size), graph.edge_count(count));
        let work = Self::work_of_one((size, core_edges), (top_down.len(), edges - core_edges));
        let shift = (components.max_cost / i16::MAX as u32 + 1).next_power_of_two().ilog2();

        let mut numbers = FxHashMap::default();
        let number = |&component: &u32| {
            let next = numbers.len();
            *numbers.entry(component).or_insert(next)
        };
        let groups: Vec<usize> = components.of_node[..size].iter().map(number).collect();
        let mut distances = vec![LandmarkDistances::default(); count];
        let (mut nearest, mut queue) = (vec![UNREACHED; size], Queue::default());
        let count_built = (0..COUNT).take_while(|_| budget.spend(work).is_some()).count();
        for landmark in 0..count_built {
            let mut farthest = vec![(0, 0); numbers.len()];
            for (node, &group) in groups.iter().enumerate() {
                farthest[group] = farthest[group].max((nearest[node], node as u32));
            }
            let mut costs = vec![UNREACHED; count];
            for (_, source) in farthest {
                graph.dijkstra(source, &mut costs, &mut queue, |_, _, _| {});
            }
            // A component that is wholly below the core has its topmost node for a landmark.
            for &node in top_down {
                let edges = graph.edges(node).iter();
                let from_above = edges.map(|up| costs[up.to as usize].saturating_add(up.cost));
                costs[node as usize] = from_above.min().unwrap_or(0);
            }
            for (nearest, &cost) in nearest.iter_mut().zip(&costs) {
                *nearest = cost.min(*nearest);
            }
            for (distances, cost) in distances.iter_mut().zip(costs) {
                distances.0[landmark] = (cost >> shift) as i16;
            }
        }
        Self { distances, shift, count_built }
    }

    /// The landmark distances of a cell with these `entries`, each a node and the cost to it. Being
    /// sums of two rounded costs, the distances may be a step too low.
    #[inline]
    pub fn distances(&self, entries: &[(u32, u32)]) -> LandmarkDistances {
        let mut least = [i16::MAX; COUNT];
        for &(node, cost) in entries {
            let rest = (cost >> self.shift).min(i16::MAX as u32) as i16;
            for (least, distance) in least.iter_mut().zip(self.distances[node as usize].0) {
                *least = distance.saturating_add(rest).min(*least);
            }
        }
        least[self.count_built..].fill(0);
        LandmarkDistances(least)
    }

    /// A lower bound on the cost from `node` to the cell at `goal`, by the triangle inequality.
    #[inline]
    pub fn bound(&self, node: u32, goal: &LandmarkDistances) -> u32 {
        let pairs = self.distances[node as usize].0.into_iter().zip(goal.0);
        let steps = pairs.fold(0, |steps, (own, goal)| steps.max(own.max(goal) - own.min(goal)));
        (steps as u32).saturating_sub(ROUNDING_STEPS) << self.shift
    }
}
