//! Scene files: a whole simulation described in TOML.

use std::path::{Path, PathBuf};

use super::agents_csv::parse_agents;
use super::read_text;
use super::toml_table::{Field, Table, with_document};
use crate::describe::choose;
use crate::limits::{self, check_team};
use crate::{
    Agent, Behaviour, Crowd, Error, ErrorKind, Influence, Map, Result, Scatter, Settings, Sight,
    Simulation,
};

/// The newest version of the format.
const FORMAT: u64 = 1;

const SCENE_KEYS: &str = "format dt seed steps path_budget avoidance map influence crowd";
const CROWD_KEYS: &str = "agents count area goal radius speed on_arrival arrival_radius hold model \
    tree team corner_spread think_rate sight blackboard";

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
    crowds: Vec<(Crowd, Members, usize)>,
}

#[derive(Clone, Debug)]
enum Members {
    Listed { file: PathBuf, agents: Vec<Agent>, lines: Vec<usize> },
    Scattered(Scatter),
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

    /// A new simulation that holds the scene's layers, crowds and agents. The agents'
    /// [indices](crate::AgentId::index) count from 0 in the order of the file.
    pub fn start(&self, settings: Settings) -> Result<Simulation> {
        let mut simulation = Simulation::new(settings)?;
        let state = &mut simulation.state;
        let blame = |line: usize| move |error: Error| error.at_line(line).in_file(&self.files[0]);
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
        let tables = |key: &str| table.get(key).map_or(Ok(Vec::new()), Field::tables);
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

fn parse_map(table: Table<'_>, folder: &Path) -> Result<Map> {
    if let Some(field) = table.get("walkable") {
        let message = "maps given as polygons are not supported; name a Moving AI .map with `file`";
        return Err(field.blame(Error::new(ErrorKind::Unsupported, message)));
    }
    let table = table.with_keys("file cell_size")?;
    let cell_size = table.set_number(1.0, "cell_size", limits::CELL_SIZE, |_, size| size)?;
    let file = table
        .get("file")
        .ok_or_else(|| Error::format("[map] needs a `file`; leave it out for open ground"))?;
    load(file, folder, |path| Map::load_grid(path, cell_size))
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

fn parse_team(field: Field<'_>) -> Result<u32> {
    let team = field.whole()?;
    check_team(team).map(|_| team)
}

fn parse_crowd(table: Table<'_>, folder: &Path) -> Result<Crowd> {
    let mut crowd = table.set_number(Crowd::default(), "radius", limits::RADIUS, Crowd::radius)?;
    if table.get("speed").is_none_or(|speed| speed.items().is_none()) {
        crowd = table.set_number(crowd, "speed", limits::SPEED, Crowd::speed)?;
    }
    crowd = table.set_number(crowd, "arrival_radius", limits::DISTANCE, Crowd::arrival_radius)?;
    crowd = table.set_number(crowd, "corner_spread", limits::DISTANCE, Crowd::corner_spread)?;
    crowd = table.set_number(crowd, "think_rate", limits::RATE, Crowd::think_rate)?;
    crowd = table.set(crowd, "hold", |crowd, field| Ok(crowd.hold(field.truth()?)))?;
    crowd = table.set(crowd, "team", |crowd, field| Ok(crowd.team(parse_team(field)?)))?;
    crowd = table.set(crowd, "model", |crowd, field| {
        choose("model", field.text()?, &[("orca", ())]).map(|()| crowd)
    })?;
    crowd = table.set(crowd, "on_arrival", |crowd, field| {
        Ok(crowd.leave_on_arrival(choose(
            "on_arrival",
            field.text()?,
            &[("stay", false), ("leave", true)],
        )?))
    })?;
    crowd =
        table.set(crowd, "sight", |crowd, field| Ok(crowd.sight(parse_sight(field.table()?)?)))?;
    crowd = table.set(crowd, "tree", |crowd, field| {
        Ok(crowd.behaviour(load(field, folder, Behaviour::load)?))
    })?;
    table.set(crowd, "blackboard", |crowd, field| {
        field.table()?.fields().try_fold(crowd, |crowd, entry| match entry.items() {
            Some(_) => Ok(crowd.point(entry.key, entry.point()?)),
            None => Ok(crowd.number(entry.key, entry.number(limits::NUMBER)?)),
        })
    })
}

fn parse_sight(table: Table<'_>) -> Result<Sight> {
    let table = table.with_keys("range angle teams")?;
    let sight = table.set_number(Sight::default(), "range", limits::DISTANCE, Sight::range)?;
    let sight = table.set_number(sight, "angle", limits::ANGLE, Sight::angle)?;
    table.set(sight, "teams", |sight, field| {
        let teams = field.items().unwrap_or_else(|| vec![field]).into_iter().map(parse_team);
        Ok(sight.teams(teams.collect::<Result<Vec<_>>>()?))
    })
}

fn parse_members(table: Table<'_>, folder: &Path) -> Result<Members> {
    let speeds = table.get("speed").filter(|speed| speed.items().is_some());
    let random_goal = table.get("goal").filter(|goal| goal.text().is_ok());
    if let Some(field) = random_goal
        .filter(|field| !field.text().is_ok_and(|text| text.eq_ignore_ascii_case("random")))
    {
        return Err(field.expected("a point such as [50, 5], or \"random\""));
    }
    let goal = table.get("goal").filter(|_| random_goal.is_none()).map(Field::point).transpose()?;

    match (table.get("agents"), table.get("count")) {
        (Some(field), None) => {
            if let Some(field) = table.get("area").or(speeds).or(random_goal) {
                let message = format!(
                    "this `{}` goes with `count`; with `agents`, the table gives it",
                    field.key
                );
                return Err(field.blame(Error::format(message)));
            }
            load(field, folder, |file| {
                let (mut agents, lines) = read_text(&file, parse_agents)?;
                agents.iter_mut().for_each(|agent| agent.goal = agent.goal.or(goal));
                Ok(Members::Listed { file, agents, lines })
            })
        }
        (None, Some(count)) => {
            let mut scatter = Scatter::count(count.whole()?);
            scatter = table.set(scatter, "area", |scatter, field| {
                field.corners().map(|[a, b]| scatter.area(a, b))
            })?;
            if let Some(field) = speeds {
                let Some(&[slowest, fastest]) = field.items().as_deref() else {
                    return Err(field.expected("a number, or a range such as [1.1, 1.6]"));
                };
                scatter =
                    scatter.speeds(slowest.number(limits::SPEED)?, fastest.number(limits::SPEED)?);
            }
            Ok(Members::Scattered(match goal {
                Some(goal) => scatter.goal(goal),
                None if random_goal.is_some() => scatter.random_goals(),
                None => scatter,
            }))
        }
        _ => Err(Error::format(
            "a crowd needs either `agents` (a CSV file) or `count`, and not both",
        )
        .at_line(table.line)),
    }
}
