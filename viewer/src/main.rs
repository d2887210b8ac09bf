//! `throng-viewer`: opens a scene in a window.

use std::cell::RefCell;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use egui::{ColorImage, ViewportCommand};
use throng_scenes::Size;
use throng_viewer::{Overlay, Renderer, Request, Viewer};

/// Frames to draw before a screenshot, since panels and graphs find their sizes over several.
const SETTLING_FRAMES: u64 = 12;

/// Watch, play in and debug a crowd, and edit its behaviour
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A built-in scene (see `throng scenes`) or a .toml file
    scene: PathBuf,
    /// Number of agents in a built-in scene
    #[arg(long, value_name = "N")]
    agents: Option<usize>,
    /// Agents per m² at the start of a built-in scene
    #[arg(long, value_name = "D")]
    density: Option<f32>,
    /// What all random choices derive from [default: the scene's own, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Take so many steps first, and open paused
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Save the window and exit
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Overlays to turn on
    #[arg(long, value_name = "OVERLAY,...", value_delimiter = ',')]
    show: Vec<Overlay>,
    /// Inspect the agent with this number, and look at it
    #[arg(long, value_name = "ID")]
    select: Option<usize>,
    /// Start in the 3D view, as levels and airspaces do anyway
    #[arg(long = "3d")]
    in_depth: bool,
    /// Take control of a character
    #[arg(long)]
    play: bool,
    /// Open a tree (.xml) or a visual script (.graph) in its editor
    #[arg(long, value_name = "FILE")]
    edit: Vec<PathBuf>,
}

struct Window<'a> {
    viewer: Viewer,
    /// Where the screenshot is put, if one is to be taken.
    shot: Option<&'a RefCell<Option<ColorImage>>>,
}

impl eframe::App for Window<'_> {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.viewer.ui(ui);
        let Some(shot) = self.shot else { return };
        ui.request_repaint();
        if ui.cumulative_frame_nr() == SETTLING_FRAMES {
            ui.send_viewport_cmd(ViewportCommand::Screenshot(Default::default()));
        }
        for event in ui.input(|input| input.events.clone()) {
            if let egui::Event::Screenshot { image, .. } = event {
                shot.replace(Some(ColorImage::clone(&image)));
                ui.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn prepare(arguments: &Arguments) -> Result<Viewer> {
    let Arguments { agents, density, seed, threads, .. } = *arguments;
    let (scene, size) = (arguments.scene.clone(), Size { agents, density });
    let mut viewer = Viewer::open(Request { scene, size, seed, threads })?;
    arguments.show.iter().for_each(|&overlay| viewer.show(overlay));
    arguments.edit.iter().try_for_each(|file| viewer.edit(file))?;
    if arguments.in_depth {
        viewer.look_in_depth();
    }
    if arguments.play {
        viewer.take_control()?;
    }
    // The agent is selected before the steps, if it exists by then, so that its tree is traced.
    let is_selected = arguments.select.is_some_and(|number| viewer.select(number).is_ok());
    if arguments.steps.is_some() || arguments.screenshot.is_some() {
        viewer.take_steps(arguments.steps.unwrap_or(0))?;
    }
    if let Some(Err(error)) = arguments.select.map(|number| viewer.select(number)) {
        return Err(if is_selected { error.context("the agent has left") } else { error });
    }
    Ok(viewer)
}

fn run(arguments: Arguments) -> Result<()> {
    if let Some(file) = &arguments.screenshot {
        let is_png = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
        ensure!(is_png, "{}: the name of a screenshot must end in .png", file.display());
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "{}: there is no such folder", file.display());
    }
    let (mut viewer, shot) = (prepare(&arguments)?, RefCell::new(None));
    let viewport = egui::ViewportBuilder::default()
        .with_title(format!("{} - Throng", arguments.scene.display()))
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([900.0, 560.0]);
    let options = eframe::NativeOptions { viewport, depth_buffer: 24, ..Default::default() };
    let start = Box::new(|creation: &eframe::CreationContext<'_>| {
        viewer.draw_with(Renderer::new(creation.gl.as_ref().context("there is no OpenGL")?)?);
        let shot = arguments.screenshot.as_ref().map(|_| &shot);
        Ok(Box::new(Window { viewer, shot }) as Box<dyn eframe::App>)
    });
    eframe::run_native("throng-viewer", options, start).map_err(|cause| {
        anyhow!("cannot open a window, which takes a display with OpenGL 3.3, such as xvfb-run's: {cause}")
    })?;
    arguments.screenshot.iter().try_for_each(|file| {
        let image = shot.take().context("the window was closed before the screenshot")?;
        write_png(file, &image).with_context(|| format!("{}: cannot write it", file.display()))
    })
}

fn write_png(file: &Path, image: &ColorImage) -> Result<()> {
    let out = BufWriter::new(File::create(file)?);
    let mut encoder = png::Encoder::new(out, image.width() as u32, image.height() as u32);
    encoder.set_color(png::ColorType::Rgb);
    let pixels = image.pixels.iter().flat_map(|pixel| [pixel.r(), pixel.g(), pixel.b()]);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels.collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}
