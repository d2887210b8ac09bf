//! Scene files: a whole simulation described in TOML.

mod crowd;
mod map;
mod motion;

use std::path::{Path, PathBuf};

use self::crowd::{CROWD_KEYS, Members, parse_crowd, parse_members};
use self::map::{parse_exit, parse_gauge, parse_map, parse_obstacle};
use self::motion::MOTION_KEYS;
use super::read_text;
use super::toml_table::{Field, Table, with_document};
use crate::state::State;
use crate::{
    AgentId, Crowd, Error, ErrorKind, Exit, Gauge, Influence, Obstacle, Result, Settings,
    Simulation, Target, limits,
};

/// The newest version of the format.
const FORMAT: u64 = 1;

const SCENE_KEYS: &str = "format dt seed steps path_budget flow_field_memory avoidance map obstacle exit gauge influence crowd";

/// A scene file that has been read, with the files that it names.
///
/// ```no_run
/// let scene = throng::Scene::load("market.toml")?;
/// let mut simulation = scene.start(scene.settings().threads(4))?;
/// simulation.step()?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    /// The scene file, then those that it names.
    files: Vec<PathBuf>,
    settings: Settings,
    steps: Option<u64>,
    /// Each with the line of its table.
    layers: Vec<(Influence, usize)>,
    obstacles: Vec<(Obstacle, usize)>,
    exits: Vec<(Exit, usize)>,
    gauges: Vec<(Gauge, usize)>,
    crowds: Vec<(Cast, usize)>,
}

/// One `[[crowd]]`.
#[derive(Clone, Debug)]
struct Cast {
    crowd: Crowd,
    members: Members,
    /// The number of the agent that they all steer by, and the line that gives it.
    target: Option<(usize, usize)>,
}

impl Scene {
    /// Reads a scene file. What depends on the settings, such as whether its agents fit on the
    /// map, is checked by [`Self::start`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = path.as_ref();
        read_text(file, |text| with_document(text, |table| Self::parse(file, table)))
    }

    /// The settings that the file asks for, to pass to [`Self::start`] as they are or changed.
    pub fn settings(&self) -> Settings {
        self.settings.clone()
    }

    /// The scene file and every file that it names.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// How many steps the file suggests running.
    pub fn steps(&self) -> Option<u64> {
        self.steps
    }

    /// A new simulation that holds the scene's layers, obstacles, crowds and agents. The agents'
    /// [indices](crate::AgentId::index) count from 0 in the order of the file.
    pub fn start(&self, settings: Settings) -> Result<Simulation> {
        let mut simulation = Simulation::new(settings)?;
        let state = &mut simulation.state;
        let blame = |line: usize| move |error: Error| error.at_line(line).in_file(&self.files[0]);
        for (obstacle, line) in &self.obstacles {
            state.add_obstacle(obstacle).map_err(blame(*line))?;
        }
        for (layer, line) in &self.layers {
            state.add_layer(layer).map_err(blame(*line))?;
        }
        for (exit, line) in &self.exits {
            state.add_exit(exit).map_err(blame(*line))?;
        }
        for (gauge, line) in &self.gauges {
            state.add_gauge(gauge).map_err(blame(*line))?;
        }
        let spawn = |(cast, line): &(Cast, usize)| cast.spawn(state).map_err(blame(*line));
        let spawned: Vec<Vec<AgentId>> = self.crowds.iter().map(spawn).collect::<Result<_>>()?;
        for ((cast, _), agents) in self.crowds.iter().zip(&spawned) {
            let Some((number, line)) = cast.target else { continue };
            let too_high = || {
                Error::invalid(format!(
                    "target_agent is {number}, but the scene starts with {} agents, which count from 0",
                    state.slots.living()
                ))
            };
            let target =
                *spawned.iter().flatten().nth(number).ok_or_else(too_high).map_err(blame(line))?;
            for &agent in agents.iter().filter(|&&agent| agent != target) {
                state.set_target(agent, Some(target)).map_err(blame(line))?;
            }
        }
        Ok(simulation)
    }

    fn parse(file: &Path, table: Table<'_>) -> Result<Self> {
        // First, because a newer format may have keys that this version does not know.
        if let Some(field) = table.get("format") {
            let format: u64 = field.whole()?;
            if format != FORMAT {
                let message = format!(
                    "the scene is in format {format}, but this version of Throng reads format {FORMAT}"
                );
                return Err(field.blame(Error::new(ErrorKind::Unsupported, message)));
            }
        }
        if table.fields().next().is_none() {
            return Err(Error::format("the scene is empty; add a [[crowd]]"));
        }
        let table = table.with_keys(SCENE_KEYS)?;
        let folder = file.parent().unwrap_or(Path::new(""));
        let tables = |key: &str| table.tables(key);
        let obstacle = |table: Table<'_>| Ok((parse_obstacle(table)?, table.line));
        let layer = |table: Table<'_>| Ok((parse_layer(table)?, table.line));
        let crowd = |table: Table<'_>| Ok((Cast::parse(table, folder)?, table.line));
        let exit = |(index, table): (usize, Table<'_>)| Ok((parse_exit(table, index)?, table.line));
        let gauge =
            |(index, table): (usize, Table<'_>)| Ok((parse_gauge(table, index)?, table.line));
        let named_files = tables("map")?.into_iter().chain(tables("crowd")?).flat_map(|table| {
            ["file", "agents", "tree"].map(|key| locate(table.get(key)?, folder).ok())
        });
        Ok(Self {
            files: [file.to_owned()].into_iter().chain(named_files.flatten()).collect(),
            settings: parse_settings(table, folder)?,
            steps: table.get("steps").map(Field::whole).transpose()?,
            layers: tables("influence")?.into_iter().map(layer).collect::<Result<_>>()?,
            obstacles: tables("obstacle")?.into_iter().map(obstacle).collect::<Result<_>>()?,
            exits: tables("exit")?.into_iter().enumerate().map(exit).collect::<Result<_>>()?,
            gauges: tables("gauge")?.into_iter().enumerate().map(gauge).collect::<Result<_>>()?,
            crowds: tables("crowd")?.into_iter().map(crowd).collect::<Result<_>>()?,
        })
    }
}

impl Cast {
    fn parse(table: Table<'_>, folder: &Path) -> Result<Self> {
        let table = table.with_keys(&format!("{CROWD_KEYS} {MOTION_KEYS}"))?;
        let (crowd, members) = (parse_crowd(table, folder)?, parse_members(table, folder)?);
        let target = table
            .get("target_agent")
            .map(|field| Ok::<_, Error>((field.whole()?, field.line())))
            .transpose()?;
        let steers_by_agent =
            crowd.steering.iter().any(|steer| steer.target() == Some(Target::Agent));
        if steers_by_agent && target.is_none() && crowd.sight.is_none() {
            return Err(Error::format(
                "this crowd steers by another agent, so it needs `sight` or a `target_agent`",
            )
            .at_line(table.line));
        }
        if let (Members::Coming(_), Some((_, line))) = (&members, target) {
            return Err(Error::format(
                "agents from a `source` cannot have a `target_agent`; give them `sight`",
            )
            .at_line(line));
        }
        Ok(Self { crowd, members, target })
    }

    /// Adds the crowd, and returns those of its agents that are there from the start.
    fn spawn(&self, state: &mut State) -> Result<Vec<AgentId>> {
        let crowd = state.add_crowd(&self.crowd)?;
        match &self.members {
            Members::Scattered(scatter) => state.scatter(crowd, scatter),
            Members::Coming(source) => state.add_source(crowd, source).map(|_| Vec::new()),
            Members::Listed { file, agents, lines, groups } => {
                let ids = state.spawn(crowd, agents, |index, error| {
                    error.at_line(lines[index]).in_file(file)
                })?;
                groups
                    .iter()
                    .try_for_each(|&(size, formation)| state.form_groups(&ids, size, formation))
                    .map(|()| ids)
            }
        }
    }
}

/// The path that `field` names.
fn locate(field: Field<'_>, folder: &Path) -> Result<PathBuf> {
    let name = field.text()?;
    let as_written = folder.join(name);
    // A scene saved on Windows may separate folders with backslashes.
    Ok(if as_written.exists() { as_written } else { folder.join(name.replace('\\', "/")) })
}

/// Loads the file that `field` names. If it cannot be read, the fault is on the field's line.
fn load<T>(field: Field<'_>, folder: &Path, read: impl FnOnce(PathBuf) -> Result<T>) -> Result<T> {
    read(locate(field, folder)?).map_err(|error| match error.kind() {
        ErrorKind::Io => field.blame(Error::new(ErrorKind::Io, error.to_string())),
        _ => error,
    })
}

fn parse_settings(table: Table<'_>, folder: &Path) -> Result<Settings> {
    let checked = |settings: Settings| settings.avoidance().map(|_| settings);
    let mut settings = table.set_number(Settings::default(), "dt", limits::DT, Settings::dt)?;
    settings = table.set(settings, "seed", |settings, field| Ok(settings.seed(field.whole()?)))?;
    settings = table.set(settings, "path_budget", |settings, field| {
        checked(settings.path_budget(field.whole()?))
    })?;
    settings = table.set(settings, "flow_field_memory", |settings, field| {
        Ok(settings.flow_field_memory(field.whole()?))
    })?;
    settings = table.set(settings, "map", |settings, field| {
        Ok(settings.map(parse_map(field.table()?, folder)?))
    })?;
    table.set(settings, "avoidance", |mut settings, field| {
        let table = field.table()?.with_keys("neighbours neighbour_gap horizon")?;
        settings = table.set(settings, "neighbours", |settings, field| {
            checked(settings.neighbours(field.whole()?))
        })?;
        settings = table.set_number(
            settings,
            "neighbour_gap",
            limits::DISTANCE,
            Settings::neighbour_gap,
        )?;
        table.set_number(settings, "horizon", limits::HORIZON, Settings::horizon)
    })
}

fn parse_layer(table: Table<'_>) -> Result<Influence> {
    let table = table.with_keys("name cell_size spread half_life area")?;
    let name = table
        .get("name")
        .ok_or_else(|| Error::format("[[influence]] needs a `name`").at_line(table.line))?;
    let mut layer = Influence::named(name.text()?);
    layer = table.set_number(layer, "cell_size", limits::CELL_SIZE, Influence::cell_size)?;
    layer = table.set_number(layer, "spread", limits::SPREAD, Influence::spread)?;
    layer = table.set_number(layer, "half_life", limits::DURATION, Influence::half_life)?;
    table.set(layer, "area", |layer, field| field.corners().map(|[a, b]| layer.area(a, b)))
}
