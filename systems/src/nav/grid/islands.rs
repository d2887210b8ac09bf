//! Which nodes of a grid connect. Without corner cutting, eight-way moves connect exactly what four-way moves do.
//!
//! Labels are kept for each run of open nodes in a row. After an edit, floods spread in turns from all sides of it
//! until they meet or all but one have ended. The work is thus that of the smaller part that was cut off.

use std::collections::VecDeque;
use std::ops::Range;

use glam::IVec2;
use rustc_hash::FxHashMap;

use crate::spatial::BitGrid;

/// The label of a run that an edit has made.
const NEW: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Run {
    start: i32,
    end: i32,
    label: u32,
}

/// A run's row, and its index there.
type RunId = (i32, usize);

#[derive(Clone, Debug)]
pub(in crate::nav) struct Islands {
    rows: Vec<Vec<Run>>,
    /// A union-find forest of labels: for each, itself or a lower one of the same island.
    aliases: Vec<u32>,
    /// The number of aliases at which they are cleared away.
    max_aliases: usize,
}

/// One of the floods after an edit.
#[derive(Default)]
struct Flood {
    front: VecDeque<RunId>,
    /// The islands from before the edit that it has met.
    met: Vec<u32>,
}

fn root(parents: &[u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        node = parents[node as usize];
    }
    node
}

impl Islands {
    pub(super) fn new(nodes: &BitGrid) -> Self {
        let row =
            |y: i32| nodes.runs(y, 0).map(|(start, end)| Run { start, end, label: NEW }).collect();
        let mut own = Self {
            rows: (0..nodes.size().y).map(row).collect(),
            aliases: Vec::new(),
            max_aliases: 1024,
        };
        let mut stack = Vec::new();
        for y in 0..nodes.size().y {
            own.max_aliases += own.row(y).len();
            for index in 0..own.row(y).len() {
                let label = own.aliases.len() as u32;
                own.aliases.extend((own.row(y)[index].label == NEW).then_some(label));
                stack.push((y, index));
                while let Some(id) = stack.pop() {
                    if own.row(id.0)[id.1].label == NEW {
                        own.rows[id.0 as usize][id.1].label = label;
                        stack.extend(own.neighbours(id));
                    }
                }
            }
        }
        own
    }

    #[inline]
    fn row(&self, y: i32) -> &[Run] {
        self.rows.get(y as usize).map_or(&[], Vec::as_slice)
    }

    /// The indices of the runs in row `y` that overlap some `columns`.
    fn overlapping(&self, y: i32, columns: Range<i32>) -> Range<usize> {
        let row = self.row(y);
        let first = row.partition_point(|run| run.end <= columns.start);
        first..first + row[first..].iter().take_while(|run| run.start < columns.end).count()
    }

    fn neighbours(&self, (y, index): RunId) -> impl Iterator<Item = RunId> + use<> {
        let Run { start, end, .. } = self.row(y)[index];
        let beside =
            [y - 1, y + 1].map(|y| self.overlapping(y, start..end).map(move |index| (y, index)));
        beside.into_iter().flatten()
    }

    /// Takes account of a change to the `nodes` from `low` to `high`, both included.
    pub(super) fn update(&mut self, nodes: &BitGrid, low: IVec2, high: IVec2) {
        if self.aliases.len() > self.max_aliases {
            return *self = Self::new(nodes);
        }
        let (mut seeds, columns) = (Vec::new(), low.x - 1..high.x + 2);
        for y in low.y..=high.y {
            let old = self.overlapping(y, columns.clone());
            let first = self.row(y)[old.clone()].first().map_or(low.x, |run| run.start.min(low.x));
            let runs = nodes.runs(y, first).take_while(|&(start, _)| start < columns.end);
            self.rows[y as usize]
                .splice(old, runs.map(|(start, end)| Run { start, end, label: NEW }));
        }
        for y in low.y - 1..=high.y + 1 {
            seeds.extend(self.overlapping(y, columns.clone()).map(|index| (y, index)));
        }
        let (floods, parents, owners) = self.flood_from(&seeds);
        let mut label_of = |flood: &Flood| {
            // One that has ended has seen all of its island.
            let least = flood.met.iter().map(|&label| root(&self.aliases, label)).min();
            let label =
                least.filter(|_| !flood.front.is_empty()).unwrap_or(self.aliases.len() as u32);
            self.aliases.extend((label == self.aliases.len() as u32).then_some(label));
            for &met in flood.met.iter().filter(|_| !flood.front.is_empty()) {
                let old = root(&self.aliases, met);
                self.aliases[old as usize] = label;
            }
            label
        };
        let labels: Vec<u32> = floods
            .iter()
            .zip(0..)
            .map(
                |(flood, number)| {
                    if parents[number as usize] == number { label_of(flood) } else { NEW }
                },
            )
            .collect();
        for ((y, index), flood) in owners {
            self.rows[y as usize][index].label = labels[root(&parents, flood) as usize];
        }
    }

    /// Floods from each of `seeds` until no two that go on can be of one old island. Returns the floods, a union-find
    /// forest of those that have met, and the flood that reached each run.
    fn flood_from(&self, seeds: &[RunId]) -> (Vec<Flood>, Vec<u32>, FxHashMap<RunId, u32>) {
        let old_label = |(y, index): RunId| {
            Some(self.row(y)[index].label)
                .filter(|&label| label != NEW)
                .map(|label| root(&self.aliases, label))
        };
        let mut floods: Vec<_> = seeds
            .iter()
            .map(|&seed| Flood { front: [seed].into(), met: old_label(seed).into_iter().collect() })
            .collect();
        let (mut parents, mut owners): (Vec<u32>, FxHashMap<RunId, u32>) =
            ((0..seeds.len() as u32).collect(), seeds.iter().copied().zip(0..).collect());
        let mut going: Vec<u32> = parents.clone();
        // The first round takes every seed, and so finds every old island that the edit touches.
        let mut turns: Vec<(u32, RunId)> = going
            .iter()
            .filter_map(|&flood| Some((flood, floods[flood as usize].front.pop_front()?)))
            .collect();
        while !turns.is_empty() {
            for (flood, run) in turns.drain(..) {
                for next in self.neighbours(run) {
                    let own = root(&parents, flood) as usize;
                    let Some(&other) = owners.get(&next) else {
                        owners.insert(next, own as u32);
                        floods[own].front.push_back(next);
                        let label =
                            old_label(next).filter(|label| !floods[own].met.contains(label));
                        floods[own].met.extend(label);
                        continue;
                    };
                    let other = root(&parents, other) as usize;
                    if other != own {
                        let (kept, gone) = (own.min(other), own.max(other));
                        let Flood { front, mut met } = std::mem::take(&mut floods[gone]);
                        met.retain(|label| !floods[kept].met.contains(label));
                        floods[kept].front.extend(front);
                        floods[kept].met.extend(met);
                        parents[gone] = kept as u32;
                    }
                }
            }
            going.retain(|&flood| !floods[flood as usize].front.is_empty());
            let mut counts = FxHashMap::<u32, u32>::default();
            going
                .iter()
                .flat_map(|&flood| &floods[flood as usize].met)
                .for_each(|&label| *counts.entry(label).or_default() += 1);
            for &number in &going {
                let Flood { front, met } = &mut floods[number as usize];
                // Several runs a turn, since the counting costs as much as those.
                let count =
                    if met.iter().any(|label| counts[label] > 1) { front.len().min(16) } else { 0 };
                turns.extend(front.drain(..count).map(|run| (number, run)));
            }
        }
        (floods, parents, owners)
    }

    /// The island of an open node.
    #[inline]
    pub(in crate::nav) fn label(&self, node: IVec2) -> u32 {
        let row = self.row(node.y);
        root(&self.aliases, row[row.partition_point(|run| run.end <= node.x)].label)
    }

    /// The open node nearest `to`, on one island or on any, and the number of runs tested.
    pub(in crate::nav) fn nearest(&self, to: IVec2, island: Option<u32>) -> (Option<IVec2>, i64) {
        let rows = self.rows.len() as i32;
        let middle = to.y.clamp(0, rows - 1);
        let distance = |node: IVec2| (node.as_dvec2() - to.as_dvec2()).length_squared();
        let (mut best, mut least, mut work) = (None, f64::MAX, 0);
        for y in (0..rows).flat_map(|offset| [middle - offset, middle + offset + 1]) {
            if i64::from(((y - middle).abs() - 1).max(0)).pow(2) as f64 > least {
                break;
            }
            let row = self.row(y);
            let (left, right) = row.split_at(row.partition_point(|run| run.end <= to.x));
            let sides: [&mut dyn Iterator<Item = &Run>; 2] =
                [&mut left.iter().rev(), &mut right.iter()];
            for side in sides {
                let nodes =
                    side.map(|run| (run.label, IVec2::new(to.x.clamp(run.start, run.end - 1), y)));
                let mut nearer =
                    nodes.inspect(|_| work += 1).take_while(|&(_, node)| distance(node) < least);
                if let Some((_, node)) =
                    nearer.find(|&(label, _)| island.is_none_or(|island| island == label))
                {
                    (best, least) = (Some(node), distance(node));
                }
            }
        }
        (best, work)
    }
}
