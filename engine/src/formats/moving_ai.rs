//! The maps and scenarios of the Moving AI benchmarks (Sturtevant, 2012).

use std::path::Path;

use super::text::{filled_lines, read_text};
use crate::error::{excerpt, unknown_name};
use crate::{Error, ErrorKind, Map, Result};

pub(crate) fn read_map(path: &Path, cell_size: f32) -> Result<Map> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["png", "wkt", "mesh", "obj", "glb", "gltf"].contains(&extension.as_str()) {
        let message = format!(".{extension} maps are not supported; use a Moving AI .map file");
        return Err(Error::new(ErrorKind::Unsupported, message).in_file(path));
    }
    read_text(path, |text| parse_map(text, cell_size))
}

fn parse_map(text: &str, cell_size: f32) -> Result<Map> {
    let mut lines = filled_lines(text);
    let (width, height) = parse_header(&mut lines)?;
    let mut rows: Vec<Vec<bool>> = Vec::new();
    for (number, line) in lines {
        let fault = |message: String| Error::format(message).at_line(number);
        if rows.len() == height {
            return Err(fault(format!("the map has more rows than its height of {height}")));
        }
        let cell = |(column, letter): (usize, char)| match letter.to_ascii_uppercase() {
            '.' | 'G' | 'S' => Ok(true),
            '@' | 'O' | 'T' | 'W' => Ok(false),
            _ => Err(fault(format!(
                "column {} is {letter:?}; use . G or S for ground and @ O T or W for walls",
                column + 1
            ))),
        };
        let row: Vec<bool> = line.chars().enumerate().map(cell).collect::<Result<_>>()?;
        if row.len() != width {
            return Err(fault(format!(
                "this row has {} cells, but the width is {width}",
                row.len()
            )));
        }
        rows.push(row);
    }
    if rows.len() < height {
        let message = format!("the map ends after {} rows, but its height is {height}", rows.len());
        return Err(Error::format(message).at_line(text.lines().count()));
    }
    Map::from_grid(width, height, cell_size, |column, row| rows[row][column])
}

/// Reads up to the line `map`, and returns the width and height.
fn parse_header<'a>(lines: &mut impl Iterator<Item = (usize, &'a str)>) -> Result<(usize, usize)> {
    let (mut width, mut height) = (None, None);
    for (number, line) in lines {
        let fault = |message: String| Error::format(message).at_line(number);
        let (key, value) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(key, value)| (key, value.trim()));
        let size = || {
            whole_number(value).map(Some).ok_or_else(|| {
                fault(format!("{key} is `{}`, but must be a whole number", excerpt(value)))
            })
        };
        match key.to_lowercase().as_str() {
            "type" if value.eq_ignore_ascii_case("octile") => {}
            "type" => {
                return Err(fault(format!(
                    "the map's type is `{}`, but must be octile",
                    excerpt(value)
                )));
            }
            "width" => width = size()?,
            "height" => height = size()?,
            "map" => {
                let (width, height) = width
                    .zip(height)
                    .ok_or_else(|| fault("width and height must come before `map`".into()))?;
                return Map::check_size(width, height)
                    .map(|()| (width, height))
                    .map_err(|error| error.at_line(number));
            }
            _ => {
                return Err(fault(unknown_name(
                    "map header",
                    key,
                    ["type", "height", "width", "map"],
                )));
            }
        }
    }
    Err(Error::format("this is no Moving AI map: it lacks the line `map`"))
}

/// Also in the form `12.0`, as spreadsheets write it.
fn whole_number(text: &str) -> Option<usize> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    whole
        .parse()
        .ok()
        .filter(|_| fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0'))
}

/// One query of a [`Scenario`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScenarioRow {
    /// The middle of the start cell, for cells 1 m wide.
    pub start: [f32; 2],
    /// The middle of the goal cell.
    pub goal: [f32; 2],
    /// The shortest length that the file states.
    pub length: f64,
}

/// A Moving AI `.scen` file: path queries on one map, with their known lengths.
#[derive(Clone, Debug)]
pub struct Scenario {
    rows: Vec<ScenarioRow>,
}

impl Scenario {
    /// Reads a scenario. With a `map`, it is an error if a row was made for one of another size.
    pub fn load(path: impl AsRef<Path>, map: Option<&Map>) -> Result<Self> {
        let size = map.map(|map| map.graph().cells().size().to_array().map(|side| side as usize));
        read_text(path.as_ref(), |text| {
            let mut lines = filled_lines(text).peekable();
            let version = lines.next_if(|(_, line)| line.to_lowercase().starts_with("version"));
            let rows = lines
                .map(|(number, line)| parse_row(line, size).map_err(|error| error.at_line(number)));
            let rows: Vec<_> = rows.collect::<Result<_>>()?;
            if version.is_none() && rows.is_empty() {
                return Err(Error::format("the scenario is empty"));
            }
            Ok(Self { rows })
        })
    }

    /// The queries, in the order of the file.
    pub fn rows(&self) -> &[ScenarioRow] {
        &self.rows
    }
}

fn parse_row(line: &str, map_size: Option<[usize; 2]>) -> Result<ScenarioRow> {
    const NAMES: [&str; 6] = ["width", "height", "start x", "start y", "goal x", "goal y"];
    // The map's name may hold spaces, so the numbers are counted from the end.
    let fields: Vec<&str> = line.split_whitespace().collect();
    let Some(([_, _, ..], [numbers @ .., length])) = fields.split_last_chunk::<7>() else {
        return Err(Error::format(format!(
            "a row needs bucket, map, {} and length, but has {} fields",
            NAMES.join(", "),
            fields.len()
        )));
    };
    let wrong = |name: &str, text: &str, kind: &str| {
        Error::format(format!("{name} is `{}`, but must be {kind}", excerpt(text)))
    };
    let mut values = [0; 6];
    for ((value, text), name) in values.iter_mut().zip(numbers).zip(NAMES) {
        *value = whole_number(text).ok_or_else(|| wrong(name, text, "a whole number"))?;
    }
    let [width, height, start_x, start_y, goal_x, goal_y] = values;
    Map::check_size(width, height)?;
    if let Some([columns, rows]) = map_size.filter(|size| *size != [width, height]) {
        return Err(Error::invalid(format!(
            "this row is for a map of {width} by {height} cells, but the map is {columns} by {rows}"
        )));
    }
    let centre = |x: usize, y: usize| {
        let outside = || {
            Error::invalid(format!(
                "cell ({x}, {y}) is outside the map of {width} by {height} cells"
            ))
        };
        (x < width && y < height).then_some([x as f32 + 0.5, y as f32 + 0.5]).ok_or_else(outside)
    };
    let stated = length.replace(',', ".").parse().ok().filter(|length: &f64| length.is_finite());
    let length = stated.ok_or_else(|| wrong("length", length, "a number"))?;
    Ok(ScenarioRow { start: centre(start_x, start_y)?, goal: centre(goal_x, goal_y)?, length })
}
