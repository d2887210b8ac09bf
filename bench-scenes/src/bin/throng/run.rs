//! `throng run`: steps a scene and records it.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use throng::{Scene, Settings, Simd, Simulation};
use throng_scenes::{Opened, Size, detail_in_the_middle};

use crate::console::Console;
use crate::explain::Explainer;
use crate::heat_map::HeatMap;
use crate::numbering::AgentNumbers;
use crate::output::{Output, canonical_path, check_ending};
use crate::overlay::Overlay;
use crate::picture::View;
use crate::recorders::{Animation, Image, Learnt, Messages, Recorder, Trace, Trajectory};
use crate::saves::{Record, write_save};
use crate::signals;
use crate::summary::Summary;
use crate::table::write_table;
use crate::tally::Tally;
use crate::watch::Watcher;

/// The steps to take if the scene file suggests no number.
const DEFAULT_STEPS: u64 = 1000;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A built-in scene (see `throng scenes`) or a .toml file
    #[arg(required_unless_present = "resume")]
    scene: Option<PathBuf>,
    /// Number of agents in a built-in scene
    #[arg(long, value_name = "N")]
    agents: Option<usize>,
    /// Agents per m² at the start of a built-in scene
    #[arg(long, value_name = "D")]
    density: Option<f32>,
    /// Steps to take [default: the scene's own]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// What all random choices derive from [default: the scene's own, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Instruction set: auto, baseline, avx2 or avx512
    #[arg(long, value_name = "SET", default_value = "auto")]
    simd: Simd,
    /// Give full detail only within so many metres of the scene's observers, or else of the map's middle
    #[arg(long, value_name = "METRES")]
    detail: Option<f32>,
    /// Keep agents at rest awake
    #[arg(long, conflicts_with = "resume")]
    no_sleeping: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    /// Write every position as id,frame,x,y
    #[arg(long, value_name = "FILE.csv")]
    trajectory: Option<PathBuf>,
    /// Draw the last frame
    #[arg(long, value_name = "FILE.png")]
    image: Option<PathBuf>,
    /// Draw the whole run
    #[arg(long, value_name = "FILE.gif")]
    gif: Option<PathBuf>,
    /// Draw the worst density that each spot had
    #[arg(long, value_name = "FILE.png")]
    heat_map: Option<PathBuf>,
    /// Check every frame for overlapping bodies, and report the worst
    #[arg(long)]
    overlap: bool,
    /// The ground to draw, in metres [default: all of it]
    #[arg(long, value_name = "LEFT,BOTTOM,RIGHT,TOP", allow_hyphen_values = true)]
    view: Option<View>,
    /// Draw only the floor of a level at this height in metres [default: all floors at once]
    #[arg(long, value_name = "HEIGHT", allow_hyphen_values = true)]
    floor: Option<f32>,
    /// Shade --image and --gif by an influence layer
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Draw messages of this type as lines from their senders to their recipients
    #[arg(long, value_name = "TYPE")]
    lines: Option<String>,
    /// Write the tree of the crowd that learns, as it is at the end
    #[arg(long, value_name = "FILE.xml")]
    learnt: Option<PathBuf>,
    /// Write every message that is delivered, one JSON object to a line
    #[arg(long, value_name = "FILE.jsonl")]
    messages: Option<PathBuf>,
    /// Tell on standard error which nodes of this agent's tree run, and why
    #[arg(long, value_name = "ID")]
    explain: Option<usize>,
    /// Run in real time, and reload trees and scripts when their files change
    #[arg(long)]
    watch: bool,
    /// Write a Chrome trace of every stage and chunk, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Save all state at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write that save every so many steps too
    #[arg(long, value_name = "STEPS", requires = "save")]
    checkpoint: Option<NonZeroU64>,
    /// Go on from a save, which replaces all that the scene sets up; --steps counts further steps
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Record the run with a hash of each step, for `throng replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let (mut simulation, own_steps) = start(arguments)?;
    if let Some(save) = &arguments.resume {
        simulation.load(save)?;
        if !simulation.was_loaded_exactly() {
            crate::warn(format_args!(
                "{} is from another release, so paths are found anew and the steps may differ",
                save.display()
            ));
        }
    }
    if let Some(metres) = arguments.detail {
        let detail = match simulation.detail() {
            Some(own) => own.clone().within(metres),
            None => detail_in_the_middle(&simulation, metres),
        };
        simulation.set_detail(Some(detail)).context("--detail")?;
    }
    let steps = arguments.steps.unwrap_or(own_steps);
    let tally =
        Tally::of(&simulation, arguments.overlap).context("the save's counts are damaged")?;
    signals::defer();
    let mut recorders = recorders(arguments, &mut simulation, &tally.numbering, steps)?;
    let save = arguments.save.as_deref().map(Output::create).transpose()?;
    let mut summary = Summary::new(tally);

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left")?;
    let mut explainer = arguments
        .explain
        .map(|number| Explainer::new(number, &mut simulation, summary.tally.numbering.clone()))
        .transpose()?;
    let mut console = Console::default();
    let mut watcher = arguments.watch.then(Watcher::new);
    let prints_to_stderr = explainer.is_some() || watcher.is_some();
    let progress = if prints_to_stderr {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(steps).with_style(style)
    };
    recorders.iter_mut().try_for_each(|recorder| recorder.frame(&simulation))?;
    for step in (1..=steps).take_while(|_| !signals::asks_to_stop()) {
        watcher.iter_mut().try_for_each(|watcher| watcher.before_step(&mut simulation))?;
        simulation.step()?;
        summary.add_step(&simulation);
        console.after_step(&simulation, &progress)?;
        recorders.iter_mut().try_for_each(|recorder| recorder.frame(&simulation))?;
        explainer.iter_mut().try_for_each(|explainer| explainer.after_step(&mut simulation))?;
        if let Some((every, path)) = arguments.checkpoint.zip(arguments.save.as_deref())
            && step % every == 0
            && step < steps
        {
            Output::commit_all([write_save(Output::create(path)?, &simulation, &summary.tally)?])?;
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    explainer.iter().try_for_each(Explainer::finish)?;
    let save = save.map(|file| write_save(file, &simulation, &summary.tally));
    let files = recorders.into_iter().map(|recorder| recorder.finish(&mut simulation));
    Output::commit_all(files.chain(save).collect::<Result<Vec<_>>>()?)?;
    signals::end_if_interrupted(&format!("; the run's files end at frame {}", simulation.tick()));

    let name =
        arguments.scene.as_ref().or(arguments.resume.as_ref()).map(|name| name.to_string_lossy());
    let summary = summary.into_json(&name.unwrap_or_default(), &simulation);
    Ok(if arguments.json { writeln!(out, "{summary}") } else { write_table(&summary, out) }?)
}

fn check_outputs<'a>(arguments: &Arguments, inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    let mut taken: Vec<PathBuf> =
        inputs.map(canonical_path).chain(arguments.resume.as_deref().map(canonical_path)).collect();
    // `--save` may replace the save that the run resumes from.
    let is_resumed = |save: &PathBuf| {
        arguments.resume.as_deref().map(canonical_path) == Some(canonical_path(save))
    };
    for (option, file, endings) in [
        ("--trajectory", &arguments.trajectory, &["csv"][..]),
        ("--image", &arguments.image, &["png"]),
        ("--gif", &arguments.gif, &["gif"]),
        ("--heat-map", &arguments.heat_map, &["png"]),
        ("--messages", &arguments.messages, &["jsonl", "ndjson", "json"]),
        ("--learnt", &arguments.learnt, &["xml"]),
        ("--trace", &arguments.trace, &["json"]),
        ("--record", &arguments.record, &["recording"]),
        ("--save", &arguments.save.clone().filter(|save| !is_resumed(save)), &["save"]),
    ] {
        let Some(file) = file else { continue };

        ensure!(
            !taken.contains(&canonical_path(file)),
            "{} is already an input or output of this run; give each output a file of its own",
            file.display()
        );
        check_ending(file, endings).context(option)?;
        taken.push(canonical_path(file));
    }
    Ok(())
}

/// The simulation, and the number of steps that its scene suggests.
fn start(arguments: &Arguments) -> Result<(Simulation, u64)> {
    let Arguments { scene: file, agents, density, seed, threads, simd, .. } = arguments;
    let on_this_machine = |settings: Settings| match threads {
        Some(threads) => settings.simd(*simd).threads(*threads),
        None => settings.simd(*simd),
    };
    let Some(file) = file else {
        ensure!(
            agents.is_none() && density.is_none() && seed.is_none(),
            "a save has its own agents and seed; leave out --agents, --density and --seed"
        );
        check_outputs(arguments, std::iter::empty())?;
        return Ok((Simulation::new(on_this_machine(Settings::default()))?, DEFAULT_STEPS));
    };
    let opened = Opened::named(file, Size { agents: *agents, density: *density })?;
    opened.scene().into_iter().flat_map(Scene::warnings).for_each(crate::warn);
    check_outputs(arguments, opened.scene().into_iter().flat_map(Scene::files))?;
    let adjust = |settings: Settings| {
        on_this_machine(if arguments.no_sleeping { settings.sleeping(false) } else { settings })
    };
    Ok((opened.start(*seed, adjust)?, opened.steps().unwrap_or(DEFAULT_STEPS)))
}

/// Opens every file before the run, so that a bad path costs no time.
fn recorders(
    arguments: &Arguments,
    simulation: &mut Simulation,
    numbering: &AgentNumbers,
    steps: u64,
) -> Result<Vec<Box<dyn Recorder>>> {
    let mut recorders: Vec<Box<dyn Recorder>> = Vec::new();
    let (layer, lines) = (arguments.layer.as_deref(), arguments.lines.as_deref());
    ensure!(
        layer.or(lines).is_none() || arguments.image.is_some() || arguments.gif.is_some(),
        "--layer and --lines need --image or --gif to be drawn in"
    );
    if let Some(path) = &arguments.learnt {
        recorders.push(Box::new(Learnt::create(path, simulation)?));
    }
    if let Some(path) = &arguments.messages {
        recorders.push(Box::new(Messages::create(path, simulation)?));
    }
    if let Some(path) = &arguments.trajectory {
        recorders.push(Box::new(Trajectory::create(path, simulation, numbering.clone())?));
    }
    let mut view = arguments.view;
    if let Some(floor) = arguments.floor {
        let [low, high] = simulation
            .map()
            .and_then(|map| map.heights())
            .context("--floor needs a level or an airspace")?;
        view.get_or_insert_with(|| View::of(simulation)).floor = Some(floor);
        let is_shown = view.is_some_and(|view| view.shows(floor.clamp(low, high)));
        anyhow::ensure!(
            is_shown,
            "--floor is {floor}, but the map's heights run from {low} to {high} m"
        );
    }
    if let Some(path) = &arguments.image {
        let overlay = Overlay::new(simulation, layer, lines)?;
        recorders.push(Box::new(Image::create(path, simulation, view, overlay)?));
    }
    if let Some(path) = &arguments.gif {
        let overlay = Overlay::new(simulation, layer, lines)?;
        recorders.push(Box::new(Animation::create(path, simulation, view, overlay, steps)?));
    }
    if let Some(path) = &arguments.heat_map {
        recorders.push(Box::new(HeatMap::create(path, simulation, view)?));
    }

    if let Some(path) = &arguments.record {
        recorders.push(Box::new(Record::create(path, simulation)?));
    }
    if let Some(path) = &arguments.trace {
        recorders.push(Box::new(Trace::create(path, simulation)?));
    }
    Ok(recorders)
}
