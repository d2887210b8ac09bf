//! Which nodes of a grid connect. Without corner cutting, eight-way moves connect exactly what
//! four-way moves do. Labels are kept per run of open nodes, which makes them quick to redo.

use glam::IVec2;

use crate::spatial::BitGrid;

#[derive(Clone, Copy, Debug)]
struct Run {
    start: i32,
    end: i32,
    label: u32,
}

#[derive(Clone, Debug)]
pub(in crate::nav) struct Islands {
    runs: Vec<Run>,
    /// The index of each row's first run, and then the number of runs.
    first_runs: Vec<usize>,
}

/// The root of a run in the union-find forest. While labelling, a label is an earlier run of the
/// same island, or the run itself.
fn root(runs: &mut [Run], mut run: usize) -> usize {
    while runs[run].label as usize != run {
        runs[run].label = runs[runs[run].label as usize].label;
        run = runs[run].label as usize;
    }
    run
}

impl Islands {
    pub(super) fn new(nodes: &BitGrid) -> Self {
        let (mut runs, mut first_runs) = (Vec::<Run>::new(), vec![0]);
        let mut below = 0;
        for y in 0..nodes.size().y {
            let first = runs.len();
            for (start, end) in nodes.runs(y) {
                let own = runs.len();
                runs.push(Run { start, end, label: own as u32 });
                below += runs[below..first].iter().take_while(|run| run.end <= start).count();
                let touching = runs[below..first].iter().take_while(|run| run.start < end).count();
                for other in below..below + touching {
                    let (a, b) = (root(&mut runs, own), root(&mut runs, other));
                    runs[a.max(b)].label = a.min(b) as u32;
                }
            }
            below = first;
            first_runs.push(runs.len());
        }
        (0..runs.len()).for_each(|run| runs[run].label = runs[runs[run].label as usize].label);
        Self { runs, first_runs }
    }

    #[inline]
    fn row(&self, y: i32) -> &[Run] {
        &self.runs[self.first_runs[y as usize]..self.first_runs[y as usize + 1]]
    }

    /// The island of an open node.
    #[inline]
    pub(in crate::nav) fn label(&self, node: IVec2) -> u32 {
        let row = self.row(node.y);
        row[row.partition_point(|run| run.end <= node.x)].label
    }

    /// The open node nearest `to`, on one island or on any, and the number of runs tested.
    pub(in crate::nav) fn nearest(&self, to: IVec2, island: Option<u32>) -> (Option<IVec2>, i64) {
        let rows = self.first_runs.len() as i32 - 1;
        let middle = to.y.clamp(0, rows - 1);
        let distance = |node: IVec2| (node.as_dvec2() - to.as_dvec2()).length_squared();
        let (mut best, mut least, mut work) = (None, f64::MAX, 0);
        for y in (0..rows).flat_map(|offset| [middle - offset, middle + offset + 1]) {
            if i64::from(((y - middle).abs() - 1).max(0)).pow(2) as f64 > least {
                break;
            }
            let row = if (0..rows).contains(&y) { self.row(y) } else { &[] };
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
