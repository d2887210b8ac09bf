//! Agents from a table, one per row.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::text::Lines;
use crate::error::{excerpt, unknown_name};
use crate::{Agent, Error, Place, Result};

const COLUMNS: [&str; 10] =
    ["x", "y", "goal_x", "goal_y", "radius", "speed", "facing", "delay", "z", "goal_z"];
/// The columns before the heights, whose short names nearly any other is like.
const DISTINCT: usize = 8;
/// Other names that people give to a goal. Ignoring such a column would leave everyone standing.
const GOAL_WORDS: [&str; 7] = ["g", "t", "to", "end", "dest", "destination", "target"];
/// A header is looked for in this many lines.
const TITLE_LINES: usize = 50;

/// Where each of [`COLUMNS`] is.
struct Header {
    positions: [Option<usize>; COLUMNS.len()],
    width: usize,
    delimiter: u8,
}

/// Each agent with the line that it is on.
pub(super) fn parse_agents(text: &str) -> Result<(Vec<Agent>, Vec<usize>)> {
    let (header, header_line, body) = find_header(text)?;
    let (lines, mut numbers) = (Lines::of(body), Numbers::default());
    let (mut agents, mut agent_lines) = (Vec::new(), Vec::new());
    let (mut reader, mut record) = (reader(body, header.delimiter), StringRecord::new());
    while reader
        .read_record(&mut record)
        .map_err(|cause| Error::format(format!("malformed table: {cause}")))?
    {
        // The reader stands just past the record's line end, if it has one.
        let line = header_line + lines.at((reader.position().byte() as usize).saturating_sub(1));
        // The space tells a comment from a spreadsheet's `#N/A`.
        let is_comment = record[0] == *"#" || record[0].starts_with("# ");
        if record.iter().any(|field| !field.is_empty()) && !is_comment {
            agents.push(
                parse_row(&record, &header, &mut numbers).map_err(|error| error.at_line(line))?,
            );
            agent_lines.push(line);
        }
    }
    Ok((agents, agent_lines))
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
}

/// A column's name without case, spacing or unit, and the unit.
fn split_name(field: &str) -> (String, &str) {
    let (name, unit) = field.split_once(['(', '[']).unwrap_or((field, ""));
    let name = name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase);
    (name.collect(), unit.trim_matches([')', ']', ' ', '"']))
}

/// The first line that names both `x` and `y`, its number, and the text after it.
fn find_header(text: &str) -> Result<(Header, usize, &str)> {
    let mut end = 0;
    for (number, line) in (1..=TITLE_LINES).zip(text.split_inclusive('\n')) {
        end += line.len();
        for delimiter in [b',', b';', b'\t', b'|'] {
            let Some(Ok(fields)) = reader(line, delimiter).into_records().next() else { continue };
            if ["x", "y"].iter().all(|axis| fields.iter().any(|field| split_name(field).0 == *axis))
            {
                let header =
                    parse_header(&fields, delimiter).map_err(|error| error.at_line(number))?;
                return Ok((header, number, &text[end..]));
            }
        }
    }
    let first = excerpt(text.trim_start().lines().next().unwrap_or(""));
    let message = format!(
        "the table needs a header such as x,y,goal_x,goal_y, with commas, semicolons or tabs between fields, but begins `{first}`"
    );
    Err(Error::format(message).at_line(1))
}

fn parse_header(fields: &StringRecord, delimiter: u8) -> Result<Header> {
    let mut positions = [None; COLUMNS.len()];
    let mut others = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        let (name, unit) = split_name(field);
        let Some(column) = COLUMNS.iter().position(|known| split_name(known).0 == name) else {
            others.push((name, field));
            continue;
        };
        let wanted = match name.as_str() {
            "speed" => "m/s",
            "facing" => "deg",
            "delay" => "s",
            _ => "m",
        };
        let unit = if matches!(unit, "°" | "degrees") { "deg" } else { unit };
        if !unit.is_empty() && !unit.eq_ignore_ascii_case(wanted) {
            return Err(Error::format(format!(
                "the column `{}` must be in {wanted}",
                excerpt(field)
            )));
        }
        if positions[column].replace(position).is_some() {
            return Err(Error::format(format!("there are two columns `{}`", COLUMNS[column])));
        }
    }
    // Other columns, such as names, are ignored unless they look like a slip for one that is absent.
    for (known, _) in
        COLUMNS[..DISTINCT].iter().zip(positions).filter(|(_, position)| position.is_none())
    {
        let plain = split_name(known).0;
        let is_slip =
            |name: &str| strsim::damerau_levenshtein(name, &plain) <= 1 || name.contains(&plain);
        if let Some((_, field)) = others.iter().find(|(name, _)| is_slip(name)) {
            return Err(Error::format(unknown_name("column", field, [*known])));
        }
    }
    let is_goal =
        |name: &str| name.strip_suffix('x').is_some_and(|stem| GOAL_WORDS.contains(&stem));
    if let Some((_, field)) =
        others.iter().find(|(name, _)| positions[2].is_none() && is_goal(name))
    {
        return Err(Error::format(format!(
            "if `{}` is the goal, call its columns goal_x and goal_y",
            excerpt(field)
        )));
    }
    if positions[2].is_some() != positions[3].is_some() {
        return Err(Error::format("the columns goal_x and goal_y must come together"));
    }
    Ok(Header { positions, width: fields.len(), delimiter })
}

fn parse_row(record: &StringRecord, header: &Header, numbers: &mut Numbers) -> Result<Agent> {
    if record.iter().skip(header.width).any(|field| !field.is_empty()) {
        return Err(Error::format(format!(
            "this row has {} fields, but the header has {}; with decimal commas, separate fields by semicolons",
            record.len(),
            header.width
        )));
    }
    let mut values = [None; COLUMNS.len()];
    for ((value, position), name) in values.iter_mut().zip(header.positions).zip(COLUMNS) {
        let text =
            position.and_then(|position| record.get(position)).filter(|text| !text.is_empty());
        *value = text.map(|text| numbers.parse(name, text)).transpose()?;
    }
    let [Some(x), Some(y), goal_x, goal_y, radius, speed, facing, delay, z, goal_z] = values else {
        return Err(Error::format("this row lacks x or y"));
    };
    if goal_x.is_some() != goal_y.is_some() {
        return Err(Error::format(
            "this row has only one of goal_x and goal_y; give both or neither",
        ));
    }
    let place = |(x, y), z: Option<f32>| z.map_or(Place::from([x, y]), |z| Place::xyz([x, y, z]));
    Ok(Agent {
        position: place((x, y), z),
        goal: goal_x.zip(goal_y).map(|goal| place(goal, goal_z)),
        radius,
        speed,
        facing,
        delay,
    })
}

/// Reads numbers with a decimal point or comma, and holds a file to one of the two.
#[derive(Default)]
struct Numbers {
    mark: Option<char>,
}

impl Numbers {
    fn parse(&mut self, name: &str, text: &str) -> Result<f32> {
        let text = text.trim_matches('"');
        let fault = |cause: &str| Error::format(format!("{name} is `{}`, {cause}", excerpt(text)));
        for mark in text.chars().filter(|letter| matches!(letter, '.' | ',')) {
            if *self.mark.get_or_insert(mark) != mark {
                return Err(fault(
                    "but the table mixes points and commas in its numbers; use one decimal mark and no thousands separator",
                ));
            }
        }
        text.replace(',', ".")
            .replace('\u{2212}', "-")
            .parse()
            .map_err(|_| fault("but must be a number"))
    }
}
