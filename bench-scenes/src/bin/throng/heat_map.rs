//! A picture of the worst density that each spot had for some seconds, on any of the floors that are shown.

use std::path::Path;

use anyhow::Result;
use throng::Simulation;

use crate::output::Output;
use crate::picture::{Canvas, View, WALL};
use crate::recorders::{IMAGE_PIXELS, Recorder, write_png};

/// Seconds between counts, and the seconds over which counts are averaged.
const COUNT_EVERY: f32 = 0.5;
const AVERAGE_OVER: f32 = 5.0;
/// The least width of a cell and the most cells along a side. Each count is spread over about `SPREAD` metres.
const CELL: f32 = 0.2;
const MAX_CELLS: f32 = 800.0;
const SPREAD: f32 = 0.4;
/// The metres by which one floor may rise from a cell to the next, besides the width of a cell.
const STEP: f32 = 0.5;
/// The colours of 0, 1 and so on to 6 or more agents per m².
const SCALE: [[u8; 3]; 7] = [
    [246, 243, 236],
    [140, 200, 220],
    [110, 190, 110],
    [245, 215, 70],
    [245, 140, 40],
    [210, 40, 40],
    [90, 10, 70],
];
const STEPS_PER_COLOUR: usize = 40;
/// Pixels of height for the key below the picture.
const LEGEND_HEIGHT: usize = 30;

pub struct HeatMap {
    file: Output,
    view: View,
    cell: f32,
    columns: usize,
    /// For each cell, row after row from the bottom, its first node. It has one for each floor.
    starts: Vec<usize>,
    /// The height of each node; NaN in a wall.
    heights: Vec<f32>,
    /// The pairs of nodes that are side by side on one floor.
    pairs: Vec<[usize; 2]>,
    /// The moving average of agents per m² at each node. `worst` has its peaks.
    recent: Vec<f32>,
    worst: Vec<f32>,
    counts: u32,
}

impl HeatMap {
    pub fn create(path: &Path, simulation: &Simulation, view: Option<View>) -> Result<Self> {
        let view = view.unwrap_or_else(|| View::of(simulation));
        let cell = CELL.max(view.size()[0].max(view.size()[1]) / MAX_CELLS);
        let [columns, rows] = view.size().map(|side| (side / cell) as usize + 1);
        let (mut starts, mut heights, mut pairs) = (vec![0], Vec::new(), Vec::new());
        for at in 0..columns * rows {
            let centre = [(0, at % columns), (1, at / columns)]
                .map(|(axis, step)| view.low[axis] + (step as f32 + 0.5) * cell);
            let mut floors = simulation.map().map_or(Vec::new(), |map| map.floors(centre));
            if floors.is_empty() {
                floors.push(if simulation.map().is_none_or(|map| map.is_walkable(centre)) {
                    view.floor.unwrap_or(0.0)
                } else {
                    f32::NAN
                });
            }
            heights.extend(floors);
            starts.push(heights.len());
            let before = [at.checked_sub(1).filter(|_| at % columns > 0), at.checked_sub(columns)];
            let others =
                before.into_iter().flatten().flat_map(|other| starts[other]..starts[other + 1]);
            let beside =
                others.flat_map(|other| (starts[at]..starts[at + 1]).map(move |own| [own, other]));
            pairs.extend(
                beside.filter(|&[own, other]| (heights[own] - heights[other]).abs() < STEP + cell),
            );
        }
        let (file, empty) = (Output::create(path)?, vec![0.0; heights.len()]);
        Ok(Self {
            file,
            view,
            cell,
            columns,
            starts,
            heights,
            pairs,
            recent: empty.clone(),
            worst: empty,
            counts: 0,
        })
    }

    /// The nodes of the cell at `point`.
    fn nodes_at(&self, point: [f32; 2]) -> std::ops::Range<usize> {
        self.cell_at(point).map_or(0..0, |cell| self.starts[cell]..self.starts[cell + 1])
    }

    fn cell_at(&self, point: [f32; 2]) -> Option<usize> {
        let [column, row] =
            [0, 1].map(|axis| ((point[axis] - self.view.low[axis]) / self.cell).floor());
        let index = (row as usize).saturating_mul(self.columns).saturating_add(column as usize);
        ((0.0..self.columns as f32).contains(&column)
            && row >= 0.0
            && index < self.starts.len() - 1)
            .then_some(index)
    }

    /// Agents per m² at each node now. Counts spread only between walkable cells, so that walls do
    /// not thin them.
    fn density(&self, simulation: &Simulation) -> Vec<f32> {
        let (mut positions, mut heights, mut density) =
            (Vec::new(), Vec::new(), vec![0.0; self.worst.len()]);
        simulation.read_positions(&mut positions);
        simulation.read_heights(&mut heights);
        for (point, height) in
            positions.into_iter().zip(heights).filter(|&(_, height)| self.view.shows(height))
        {
            let node = self
                .nodes_at(point)
                .min_by_key(|&node| (self.heights[node] - height).abs().to_bits());
            node.into_iter().for_each(|node| density[node] += self.cell.powi(-2));
        }
        // Each round adds a variance of 0.4 cells² along each axis.
        for _ in 0..((SPREAD / self.cell).powi(2) / 0.4).ceil() as usize {
            let before = density.clone();
            for &[node, other] in &self.pairs {
                let flow = 0.2 * (before[node] - before[other]);
                (density[node], density[other]) = (density[node] - flow, density[other] + flow);
            }
        }
        density
    }
}

impl Recorder for HeatMap {
    fn frame(&mut self, simulation: &Simulation) -> Result<()> {
        if simulation.tick().is_multiple_of((COUNT_EVERY / simulation.dt()).round().max(1.0) as u64)
        {
            let density = self.density(simulation);
            self.counts += 1;
            let weight = (1.0 / self.counts as f32).max(COUNT_EVERY / AVERAGE_OVER);
            for ((recent, worst), now) in self.recent.iter_mut().zip(&mut self.worst).zip(density) {
                *recent += (now - *recent) * weight;
                *worst =
                    if weight <= COUNT_EVERY / AVERAGE_OVER { worst.max(*recent) } else { *recent };
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, simulation: &mut Simulation) -> Result<Output> {
        const HIGHEST: usize = (SCALE.len() - 1) * STEPS_PER_COLOUR;
        const DARK: u8 = HIGHEST as u8 + 1;
        let canvas = Canvas::new(simulation, self.view, IMAGE_PIXELS);
        let width = usize::from(canvas.width);
        let mut pixels: Vec<u8> = canvas
            .ground()
            .map(|(point, is_wall)| match self.nodes_at(point) {
                _ if is_wall => DARK,
                nodes => (self.worst[nodes].iter().copied().fold(0.0, f32::max)
                    * STEPS_PER_COLOUR as f32)
                    .round()
                    .min(HIGHEST as f32) as u8,
            })
            .collect();
        // The key runs from 0 to 6, with a line at each whole number.
        let whole = |column: usize| column * (SCALE.len() - 1) / width;
        let key = (0..width).map(|column| {
            if column > 0 && whole(column) > whole(column - 1) {
                DARK
            } else {
                (column * HIGHEST / width) as u8
            }
        });
        pixels.extend(
            std::iter::repeat_n(0, width * LEGEND_HEIGHT / 3)
                .chain(key.cycle().take(width * (LEGEND_HEIGHT - LEGEND_HEIGHT / 3))),
        );

        let shade = |step: usize| {
            let (colour, part) = (step / STEPS_PER_COLOUR, step % STEPS_PER_COLOUR);
            let [from, to] =
                [colour, colour + 1].map(|at| SCALE[at.min(SCALE.len() - 1)].map(usize::from));
            [0, 1, 2].map(|channel| {
                ((from[channel] * (STEPS_PER_COLOUR - part) + to[channel] * part)
                    / STEPS_PER_COLOUR) as u8
            })
        };
        let palette = (0..=HIGHEST).flat_map(shade).chain(WALL).collect();
        write_png(&mut self.file, width, palette, &pixels)?;
        Ok(self.file)
    }
}
