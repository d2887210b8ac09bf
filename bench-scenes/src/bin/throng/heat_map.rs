//! A picture of the worst density that each spot had for some seconds.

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
    /// The moving average of agents per m² in each cell, row after row from the bottom. `worst` has
    /// its peaks.
    recent: Vec<f32>,
    worst: Vec<f32>,
    is_open: Vec<bool>,
    counts: u32,
}

impl HeatMap {
    pub fn create(path: &Path, simulation: &Simulation, view: Option<View>) -> Result<Self> {
        let view = view.unwrap_or_else(|| View::of(simulation));
        let cell = CELL.max(view.size()[0].max(view.size()[1]) / MAX_CELLS);
        let [columns, rows] = view.size().map(|side| (side / cell) as usize + 1);
        let empty = vec![0.0; columns * rows];
        let centre = |at: usize| {
            [(0, at % columns), (1, at / columns)]
                .map(|(axis, step)| view.low[axis] + (step as f32 + 0.5) * cell)
        };
        let is_open = (0..empty.len())
            .map(|at| simulation.map().is_none_or(|map| map.is_walkable(centre(at))))
            .collect();
        Ok(Self {
            file: Output::create(path)?,
            view,
            cell,
            columns,
            recent: empty.clone(),
            worst: empty,
            is_open,
            counts: 0,
        })
    }

    fn cell_at(&self, point: [f32; 2]) -> Option<usize> {
        let [column, row] =
            [0, 1].map(|axis| ((point[axis] - self.view.low[axis]) / self.cell).floor());
        let index = (row as usize).saturating_mul(self.columns).saturating_add(column as usize);
        ((0.0..self.columns as f32).contains(&column) && row >= 0.0 && index < self.worst.len())
            .then_some(index)
    }

    /// Agents per m² in each cell now. Counts spread only between walkable cells, so that walls do
    /// not thin them.
    fn density(&self, simulation: &Simulation) -> Vec<f32> {
        let is_open = &self.is_open;
        let (mut positions, mut density) = (Vec::new(), vec![0.0; self.worst.len()]);
        simulation.read_positions(&mut positions);
        positions
            .into_iter()
            .filter_map(|point| self.cell_at(point))
            .for_each(|cell| density[cell] += self.cell.powi(-2));
        // Each round adds a variance of 0.4 cells² along each axis.
        for _ in 0..((SPREAD / self.cell).powi(2) / 0.4).ceil() as usize {
            let before = density.clone();
            for cell in (0..before.len()).filter(|&cell| is_open[cell]) {
                let beside = [
                    if (cell + 1).is_multiple_of(self.columns) { usize::MAX } else { cell + 1 },
                    cell + self.columns,
                ];
                for other in beside.into_iter().filter(|&other| is_open.get(other) == Some(&true)) {
                    let flow = 0.2 * (before[cell] - before[other]);
                    (density[cell], density[other]) = (density[cell] - flow, density[other] + flow);
                }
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
            .map(|(point, is_wall)| match self.cell_at(point) {
                _ if is_wall => DARK,
                cell => (cell.map_or(0.0, |cell| self.worst[cell]) * STEPS_PER_COLOUR as f32)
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
