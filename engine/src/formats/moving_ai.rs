//! The maps and scenarios of the Moving AI benchmarks (Sturtevant, 2012).

use std::path::Path;

use throng_io::{excerpt, unknown_name};

use super::title::{has_only_keywords, lines_below_title};
use crate::core::limits::check_point;
use crate::core::read_text;
use crate::navigation::check_size;
use crate::{Area, Cells, Error, Map, Result};

pub(super) fn parse_map(text: &str, cells: Cells) -> Result<Map> {
    let mut lines = lines_below_title(text, |line| {
        has_only_keywords(line, &["type", "octile", "height", "width"])
    });
    let (width, height) = parse_header(&mut lines)?;
    let mut rows: Vec<Vec<Option<u8>>> = Vec::new();
    for (number, line) in lines {
        let fault = |message: String| Error::format(message).at_line(number);
        if rows.len() == height {
            return Err(fault(format!("the map has more rows than its height of {height}")));
        }
        let cell = |(column, letter): (usize, char)| match letter.to_ascii_uppercase() {
            '.' | 'G' => Ok(Some(0)),
            'S' => Ok(Some(1)),
            '@' | 'O' | 'T' | 'W' => Ok(None),
            _ => Err(fault(format!(
                "column {} is {letter:?}; use . G or S for ground and @ O T or W for walls",
                column + 1
            ))),
        };
        let row: Vec<_> = line.chars().enumerate().map(cell).collect::<Result<_>>()?;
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
    let mut map = Map::from_cell_areas([width, height], cells, |column, row| {
        rows[row][column].map(Into::into)
    })?;
    if rows.iter().flatten().any(|&area| area == Some(1)) {
        map.area_index(Area::named("swamp"))?;
    }
    Ok(map)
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
                return check_size(width, height)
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

/// Reads `12`, or `12.0` as spreadsheets write it. `12.000` may have a thousands separator, and is refused.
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
    /// On a grid the middle of the start cell, and on any other map the point as it is written.
    pub start: [f32; 2],
    /// The goal, in the same way.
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
    /// Reads a scenario. If `map` is a grid, it is an error if a row was made for one of another size.
    /// Without a map, whole numbers count as cells that are 1 m wide.
    pub fn load(path: impl AsRef<Path>, map: Option<&Map>) -> Result<Self> {
        read_text(path.as_ref(), |text| {
            let mut lines = lines_below_title(text, is_scenario_line).peekable();
            let version = lines.next_if(|(_, line)| line.to_lowercase().starts_with("version"));
            let rows = lines
                .map(|(number, line)| parse_row(line, map).map_err(|error| error.at_line(number)));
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

/// Whether it is the version line or a row. A row may be damaged, so any line that is mostly numbers counts.
fn is_scenario_line(line: &str) -> bool {
    let fields = line.split([' ', '\t', ';', ',']).filter(|field| !field.is_empty());
    let numbers = fields.clone().filter(|field| field.parse::<f64>().is_ok()).count();
    has_only_keywords(line, &["version"])
        || numbers >= 7
        || numbers >= 3 && 2 * numbers > fields.count()
}

fn parse_row(line: &str, map: Option<&Map>) -> Result<ScenarioRow> {
    const NAMES: [&str; 6] = ["width", "height", "start x", "start y", "goal x", "goal y"];
    // The map's name may hold spaces, so the numbers are counted from the end.
    let cells = line.trim_end_matches(';').split(['\t', ';']).map(str::trim);
    let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
    let is_table = cells.len() >= 9;
    let fields = if is_table { cells } else { line.split_whitespace().collect() };
    let parts = fields.split_last_chunk::<7>().filter(|_| !is_table || fields.len() == 9);
    let Some(([_, _, ..], [numbers @ .., length])) = parts else {
        return Err(Error::format(format!(
            "a row needs bucket, map, {} and length, but has {} fields",
            NAMES.join(", "),
            fields.len()
        )));
    };
    let wrong = |name: &str, text: &str, kind: &str| {
        Error::format(format!("{name} is `{}`, but must be {kind}", excerpt(text)))
    };
    let number = |name: &str, text: &str| {
        let parsed = text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
        parsed.ok_or_else(|| wrong(name, text, "a number"))
    };
    let length = number("length", length)?;
    let is_on_grid = map.map_or_else(
        || numbers.iter().all(|text| whole_number(text).is_some()),
        |map| map.cells().is_some(),
    );
    if !is_on_grid {
        let mut values = [0.0; 6];
        for ((value, text), name) in values.iter_mut().zip(numbers).zip(NAMES) {
            *value = number(name, text)? as f32;
        }
        let point = |name, x: usize| check_point(name, [values[x], values[x + 1]]).map(Into::into);
        return Ok(ScenarioRow { start: point("start", 2)?, goal: point("goal", 4)?, length });
    }

    let mut values = [0; 6];
    for ((value, text), name) in values.iter_mut().zip(numbers).zip(NAMES) {
        *value = whole_number(text).ok_or_else(|| wrong(name, text, "a whole number"))?;
    }
    let [width, height, start_x, start_y, goal_x, goal_y] = values;
    check_size(width, height)?;
    let (cells, [columns, rows]) = map
        .and_then(|map| map.cells().zip(map.grid_size()))
        .unwrap_or((Cells::squares(1.0), [width, height]));
    if [columns, rows] != [width, height] {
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
        (x < width && y < height).then(|| cells.centre(x, y)).ok_or_else(outside)
    };
    Ok(ScenarioRow { start: centre(start_x, start_y)?, goal: centre(goal_x, goal_y)?, length })
}
