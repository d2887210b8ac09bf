//! What a run writes to files as it goes.

use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use anyhow::{Result, bail};
use throng::{AgentId, CrowdId, Event, Map, Simulation, Subscription};

use crate::numbering::AgentNumbers;
use crate::output::Output;
use crate::overlay::Overlay;
use crate::picture::{Canvas, View, palette};

pub const IMAGE_PIXELS: u16 = 1600;
const GIF_PIXELS: u16 = 800;
/// A longer run is shown faster, to keep the file small.
const MAX_GIF_FRAMES: u64 = 200;

/// Watches a run and leaves a file.
pub trait Recorder {
    /// Called at the start and after each step.
    fn frame(&mut self, _simulation: &Simulation) -> Result<()> {
        Ok(())
    }

    /// Writes the rest, and gives back the file to be committed.
    fn finish(self: Box<Self>, simulation: &mut Simulation) -> Result<Output>;
}

pub struct Trajectory {
    file: Output,
    numbering: AgentNumbers,
    ids: Vec<AgentId>,
    positions: Vec<[f32; 2]>,
    /// The agents' heights; `None` on flat ground.
    heights: Option<Vec<f32>>,
    rows: Vec<(usize, [f32; 2], f32)>,
}

impl Trajectory {
    pub fn create(path: &Path, simulation: &Simulation, numbering: AgentNumbers) -> Result<Self> {
        let (mut file, heights) =
            (Output::create(path)?, simulation.map().and_then(Map::heights).map(|_| Vec::new()));
        writeln!(file, "id,frame,x,y{}", if heights.is_some() { ",z" } else { "" })?;
        Ok(Self {
            file,
            numbering,
            ids: Vec::new(),
            positions: Vec::new(),
            heights,
            rows: Vec::new(),
        })
    }
}

impl Recorder for Trajectory {
    fn frame(&mut self, simulation: &Simulation) -> Result<()> {
        self.numbering.after_step(simulation);
        simulation.read_ids(&mut self.ids);
        simulation.read_positions(&mut self.positions);
        self.heights.iter_mut().for_each(|heights| simulation.read_heights(heights));
        self.rows.clear();
        let height = |row: usize| self.heights.as_ref().map_or(0.0, |heights| heights[row]);
        self.rows.extend(
            self.ids
                .iter()
                .enumerate()
                .map(|(row, id)| (self.numbering.number(*id), self.positions[row], height(row))),
        );
        self.rows.extend(simulation.events().iter().filter_map(|event| match *event {
            Event::Arrived { agent, position, height, left: true, .. }
            | Event::Despawned { agent, position, height, .. } => {
                Some((self.numbering.number(agent), position, height))
            }
            _ => None,
        }));
        self.rows.sort_unstable_by_key(|row| row.0);
        let frame = simulation.tick();
        // Each number has the fewest digits that read back as the same `f32`.
        Ok(self.rows.iter().try_for_each(|(id, [x, y], z)| match self.heights {
            Some(_) => writeln!(self.file, "{id},{frame},{x},{y},{z}"),
            None => writeln!(self.file, "{id},{frame},{x},{y}"),
        })?)
    }

    fn finish(self: Box<Self>, _: &mut Simulation) -> Result<Output> {
        Ok(self.file)
    }
}

/// A PNG of the last frame.
pub struct Image {
    file: Output,
    chosen_view: Option<View>,
    first_view: View,
    overlay: Overlay,
}

impl Image {
    pub fn create(
        path: &Path,
        simulation: &Simulation,
        chosen_view: Option<View>,
        overlay: Overlay,
    ) -> Result<Self> {
        Ok(Self {
            file: Output::create(path)?,
            chosen_view,
            first_view: View::of(simulation),
            overlay,
        })
    }
}

impl Recorder for Image {
    fn frame(&mut self, simulation: &Simulation) -> Result<()> {
        self.overlay.after_step(simulation);
        Ok(())
    }

    fn finish(mut self: Box<Self>, simulation: &mut Simulation) -> Result<Output> {
        let view = self.chosen_view.unwrap_or_else(|| self.first_view.joined(View::of(simulation)));
        let mut canvas = Canvas::new(simulation, view, IMAGE_PIXELS);
        canvas.overlay = self.overlay;
        write_png(&mut self.file, canvas.width.into(), palette(), canvas.draw(simulation))?;
        Ok(self.file)
    }
}

/// Writes rows of `width` indices into a `palette` of red, green and blue.
pub fn write_png(file: &mut Output, width: usize, palette: Vec<u8>, pixels: &[u8]) -> Result<()> {
    let mut encoder = png::Encoder::new(file, width as u32, (pixels.len() / width) as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}

pub struct Animation {
    encoder: gif::Encoder<Output>,
    canvas: Canvas,
    steps_per_frame: u64,
    /// The time between frames, in hundredths of a second.
    delay: u16,
}

impl Animation {
    pub fn create(
        path: &Path,
        simulation: &Simulation,
        view: Option<View>,
        overlay: Overlay,
        steps: u64,
    ) -> Result<Self> {
        let mut canvas =
            Canvas::new(simulation, view.unwrap_or_else(|| View::of(simulation)), GIF_PIXELS);
        canvas.overlay = overlay;
        let mut encoder =
            gif::Encoder::new(Output::create(path)?, canvas.width, canvas.height, &palette())?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        let steps_per_frame =
            steps.div_ceil(MAX_GIF_FRAMES).max((0.06 / simulation.dt()).ceil() as u64);
        let delay = (steps_per_frame as f32 * simulation.dt() * 100.0).round().min(10.0) as u16;
        Ok(Self { encoder, canvas, steps_per_frame, delay })
    }
}

impl Recorder for Animation {
    fn frame(&mut self, simulation: &Simulation) -> Result<()> {
        self.canvas.after_step(simulation);
        if simulation.tick().is_multiple_of(self.steps_per_frame) {
            let (width, height, delay) = (self.canvas.width, self.canvas.height, self.delay);
            let buffer = self.canvas.draw(simulation).into();
            self.encoder.write_frame(&gif::Frame {
                width,
                height,
                delay,
                buffer,
                ..Default::default()
            })?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Simulation) -> Result<Output> {
        Ok(self.encoder.into_inner()?)
    }
}

/// Writes each message that is delivered, with the frame that its step ends in.
pub struct Messages {
    file: Output,
    lines: Receiver<String>,
    _subscriptions: Vec<Subscription>,
}

impl Messages {
    pub fn create(path: &Path, simulation: &mut Simulation) -> Result<Self> {
        let (types, (sender, lines)) =
            (simulation.message_types().map(str::to_owned).collect::<Vec<_>>(), mpsc::channel());
        let subscribe = |name: &String| {
            let sender = sender.clone();
            simulation.subscribe(name, move |messages| {
                messages.iter().for_each(|message| _ = sender.send(message.to_json()))
            })
        };
        Ok(Self {
            file: Output::create(path)?,
            lines,
            _subscriptions: types.iter().map(subscribe).collect::<Result<_, _>>()?,
        })
    }
}

impl Recorder for Messages {
    fn frame(&mut self, simulation: &Simulation) -> Result<()> {
        Ok(self.lines.try_iter().try_for_each(|message| {
            writeln!(self.file, "{{\"frame\":{},\"message\":{message}}}", simulation.tick())
        })?)
    }

    fn finish(self: Box<Self>, _: &mut Simulation) -> Result<Output> {
        Ok(self.file)
    }
}

/// Writes the tree of the one crowd that learns.
pub struct Learnt(Output, CrowdId);

impl Learnt {
    pub fn create(path: &Path, simulation: &Simulation) -> Result<Self> {
        let [crowd] = simulation.learners().collect::<Vec<_>>()[..] else {
            bail!(
                "--learnt needs a scene in which one crowd has `learning = true`, but {} have",
                simulation.learners().count()
            );
        };
        Ok(Self(Output::create(path)?, crowd))
    }
}

impl Recorder for Learnt {
    fn finish(mut self: Box<Self>, simulation: &mut Simulation) -> Result<Output> {
        self.0.write_all(simulation.learnt_tree(self.1)?.as_bytes())?;
        Ok(self.0)
    }
}

pub struct Trace(Output);

impl Trace {
    pub fn create(path: &Path, simulation: &mut Simulation) -> Result<Self> {
        simulation.start_trace();
        Ok(Self(Output::create(path)?))
    }
}

impl Recorder for Trace {
    fn finish(mut self: Box<Self>, simulation: &mut Simulation) -> Result<Output> {
        simulation.finish_trace(&mut self.0)?;
        Ok(self.0)
    }
}
