//! A flow field on a grid: the next step toward one goal from every node.
//!
//! The field has its own Dijkstra search, because the search core takes seven times the memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::search::{STEPS, extend_line};
use super::{Grid, GridGraph};
use crate::nav::Costs;

const GOAL: u8 = 8;
const UNREACHED: u8 = 9;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::nav) struct GridFlowField {
    width: i32,
    /// For each node, the index in [`STEPS`] of the step to take, or [`GOAL`] or [`UNREACHED`].
    steps: Vec<u8>,
    /// Each node's cost, kept only until the field is complete. So is `open`, whose keys have the
    /// bits of a cost above a node.
    costs: Vec<f32>,
    open: BinaryHeap<Reverse<u64>>,
}

impl GridFlowField {
    /// Units of work for each node.
    pub(in crate::nav) const NODE_WORK: i64 = 9;

    pub(in crate::nav) fn begin(graph: &GridGraph, goal: IVec2) -> Self {
        let size = graph.nodes().size();
        let count = size.element_product() as usize;
        let (steps, costs) = (vec![UNREACHED; count], vec![f32::INFINITY; count]);
        let mut field = Self { width: size.x, steps, costs, open: BinaryHeap::new() };
        field.reach(goal, 0.0, GOAL);
        field
    }

    #[inline(always)]
    fn index(&self, node: IVec2) -> usize {
        (node.y * self.width + node.x) as usize
    }

    #[inline(always)]
    fn reach(&mut self, node: IVec2, cost: f32, step: u8) {
        let index = self.index(node);
        if cost < self.costs[index] {
            (self.costs[index], self.steps[index]) = (cost, step);
            self.open
                .push(Reverse(u64::from(cost.to_bits()) << 32 | (node.y << 16 | node.x) as u64));
        }
    }

    /// The unit direction of the step from `node`; `None` at the goal, and where no path leads
    /// there.
    pub(in crate::nav) fn step(&self, node: IVec2) -> Option<Vec2> {
        let step = STEPS.get(usize::from(*self.steps.get(self.index(node))?))?;
        Some(step.as_vec2().normalize())
    }

    /// Continues the search while `budget` is positive, and returns whether the field is complete.
    pub(in crate::nav) fn resume(
        &mut self,
        grid: &Grid,
        graph: &GridGraph,
        costs: &Costs<'_>,
        budget: &mut i64,
    ) -> bool {
        while *budget > 0 {
            let Some(Reverse(key)) = self.open.pop() else {
                (self.costs, self.open) = Default::default();
                return true;
            };
            let node = IVec2::new(key as i32 & 0xFFFF, key as i32 >> 16);
            let cost = f32::from_bits((key >> 32) as u32);
            if cost == self.costs[self.index(node)] {
                *budget -= Self::NODE_WORK;
                graph.visit_steps(grid, costs, node, true, |index, mean_cost| {
                    let length = [1.0, std::f32::consts::SQRT_2][index % 2];
                    self.reach(
                        node + STEPS[index],
                        cost + mean_cost * length,
                        (index as u8 + 4) % 8,
                    );
                });
            }
        }
        false
    }

    /// Fills `path` with the turns of up to `max_steps` steps from `start`. Returns whether the
    /// steps end at the goal, and their number; `None` if no path leads there.
    pub(in crate::nav) fn trace(
        &self,
        start: IVec2,
        max_steps: usize,
        path: &mut Vec<IVec2>,
    ) -> Option<(bool, usize)> {
        path.clear();
        let mut node = start;
        for taken in 0.. {
            extend_line(path, node);
            match self.steps[self.index(node)] {
                UNREACHED => break,
                step if step == GOAL || taken == max_steps => return Some((step == GOAL, taken)),
                step => node += STEPS[usize::from(step)],
            }
        }
        None
    }
}

impl Hash for GridFlowField {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.steps, self.open.len()).hash(hasher);
    }
}
