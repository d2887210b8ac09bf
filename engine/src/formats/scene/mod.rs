//! Scene files: a whole simulation described in TOML.

mod crowd;
mod map;

use std::path::{Path, PathBuf};

use self::crowd::{CROWD_KEYS, Members, parse_crowd, parse_members};
use self::map::{parse_map, parse_obstacle};
use super::read_text;
use super::toml_table::{Field, Table, with_document};
use crate::{Crowd, Error, ErrorKind, Influence, Obstacle, Result, Settings, Simulation, limits};

/// The newest version of the format.
const FORMAT: u64 = 1;

const SCENE_KEYS: &str =
    "format dt seed steps path_budget flow_field_memory avoidance map obstacle influence crowd";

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
    crowds: Vec<(Crowd, Members, usize)>,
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
        for (crowd, members, line) in &self.crowds {
            let crowd = state.add_crowd(crowd).map_err(blame(*line))?;
            let spawned = match members {
                Members::Scattered(scatter) => state.scatter(crowd, scatter),
                Members::Listed { file, agents, lines } => {
                    state.spawn(crowd, agents, |index, error| {
                        error.at_line(lines[index]).in_file(file)
                    })
                }
            };
            spawned.map_err(blame(*line))?;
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
        let crowd = |table: Table<'_>| {
            let table = table.with_keys(CROWD_KEYS)?;
            Ok((parse_crowd(table, folder)?, parse_members(table, folder)?, table.line))
        };
        let named_files = tables("map")?.into_iter().chain(tables("crowd")?).flat_map(|table| {
            ["file", "agents", "tree"].map(|key| locate(table.get(key)?, folder).ok())
        });
        Ok(Self {
            files: [file.to_owned()].into_iter().chain(named_files.flatten()).collect(),
            settings: parse_settings(table, folder)?,
            steps: table.get("steps").map(Field::whole).transpose()?,
            layers: tables("influence")?.into_iter().map(layer).collect::<Result<_>>()?,
            obstacles: tables("obstacle")?.into_iter().map(obstacle).collect::<Result<_>>()?,
            crowds: tables("crowd")?.into_iter().map(crowd).collect::<Result<_>>()?,
        })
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
