//! Agents from a table, one per row.

mod numbers;
mod totals;

use csv::{ReaderBuilder, StringRecord, Trim};
use throng_io::{excerpt, unknown_name};

use self::numbers::Numbers;
use self::totals::Totals;
use super::text::{Lines, TITLE_LINES};
use crate::{Agent, Error, Place, Result};

const COLUMNS: [&str; 10] =
    ["x", "y", "goal_x", "goal_y", "radius", "speed", "facing", "delay", "z", "goal_z"];
/// The columns before the heights, whose short names nearly any other is like.
const DISTINCT: usize = 8;
/// Other names that people give to a column. Ignoring one would silently give the crowd's value.
const SYNONYMS: [(&str, &str); 4] = [
    ("radius", "r diameter"),
    ("speed", "v0 velocity"),
    ("facing", "heading orientation"),
    ("delay", "starttime premovement"),
];
/// Likewise for a goal, before or after the x.
const GOAL_WORDS: &str = "goal g t to end dest destination target exit final 1 2";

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
    let (mut start, mut totals) = (0, Totals::default());
    while reader
        .read_record(&mut record)
        .map_err(|cause| Error::format(format!("malformed table: {cause}")))?
    {
        // The reader stands just past the record's line end, if it has one.
        let end = reader.position().byte() as usize;
        let raw = body[std::mem::replace(&mut start, end)..end].trim_matches('\n');
        numbers.line = header_line + lines.at(end.saturating_sub(1));
        let is_agent =
            is_agent(&record, raw, &header).map_err(|error| error.at_line(numbers.line))?;
        if is_agent {
            totals.note(agents.len(), &record[0]);
            agents.push(
                parse_row(&record, &header, &mut numbers)
                    .map_err(|error| error.at_line(numbers.line))?,
            );
            agent_lines.push(numbers.line);
        }
    }
    if let Some(row) = totals.find(&agents) {
        let cause = "this row sums up the others; remove it, or if it is an agent, rename it";
        return Err(Error::format(cause).at_line(agent_lines[row]));
    }
    numbers.check_grouping(header.delimiter)?;
    Ok((agents, agent_lines))
}

/// False for a blank row or a comment, and an error for one that could be read in two ways.
fn is_agent(record: &StringRecord, raw: &str, header: &Header) -> Result<bool> {
    let parses = |record: &StringRecord| parse_row(record, header, &mut Numbers::default()).is_ok();
    let is_row = |line: &&str| {
        reader(line, header.delimiter).into_records().flatten().any(|record| parses(&record))
    };
    let is_unclosed = |field: &str| {
        field.strip_prefix(['"', '“', '„']).is_some_and(|rest| !rest.contains(['"', '”', '“']))
    };
    let fault = if record[0] == *"#" || record[0].starts_with("# ") {
        // The space tells a comment from a spreadsheet's `#N/A`.
        return Ok(false);
    } else if raw.contains('\n') && raw.lines().filter(is_row).count() > 1 {
        "a quote that is not closed has joined several rows, which end here"
    } else if record.iter().any(is_unclosed) && !raw.contains("\"\"") {
        "a quoted field is cut in two; use straight quotes, with no space before them"
    } else {
        return Ok(record.iter().any(|field| !field.is_empty()));
    };
    Err(Error::format(fault))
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
    let name = name.strip_suffix("_m").unwrap_or(name);
    let name = name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase);
    (name.collect(), unit.trim_matches([')', ']', ' ', '"']))
}

/// The fields and the delimiter of a line that names both `x` and `y`.
fn as_header(line: &str) -> Option<(StringRecord, u8)> {
    [b',', b';', b'\t', b'|'].into_iter().find_map(|delimiter| {
        let fields = reader(line, delimiter).into_records().next()?.ok()?;
        let has = |axis: &&str| fields.iter().any(|field| split_name(field).0 == *axis);
        ["x", "y"].iter().all(has).then_some((fields, delimiter))
    })
}

/// The header, the number of its line, and the text after it.
fn find_header(text: &str) -> Result<(Header, usize, &str)> {
    let mut end = 0;
    for (number, line) in (1..=TITLE_LINES).zip(text.split_inclusive('\n')) {
        end += line.len();
        // A title or a comment may name them too.
        let next = || {
            text[end..].lines().find(|line| {
                !line.trim().is_empty() && (!line.starts_with('#') || as_header(line).is_some())
            })
        };
        if let Some((fields, delimiter)) =
            as_header(line).filter(|_| next().and_then(as_header).is_none())
        {
            let header = parse_header(&fields, delimiter).map_err(|error| error.at_line(number))?;
            return Ok((header, number, &text[end..]));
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
        if field.strip_suffix("_m").is_some_and(|bare| fields.iter().any(|other| other == bare)) {
            continue;
        }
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
        let unit = match unit.to_lowercase().as_str() {
            "°" | "degrees" => "deg",
            "metres" | "meters" => "m",
            "seconds" | "sec" => "s",
            _ => unit,
        };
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
        let synonyms =
            SYNONYMS.iter().filter(|row| row.0 == *known).flat_map(|row| row.1.split(' '));
        let means = |word: &str, name: &str| {
            word == name || word.len() > 2 && name.trim_end_matches("time").ends_with(word)
        };
        if let Some((_, field)) =
            others.iter().find(|(name, _)| synonyms.clone().any(|word| means(word, name)))
        {
            let cause = format!(
                "if `{}` gives the {known}, call that column {known}; otherwise remove it",
                excerpt(field)
            );
            return Err(Error::format(cause));
        }
        let is_slip = |name: &str| {
            (name.starts_with(&plain[..1]) || name.len() != plain.len())
                && throng_io::slip_for(name, [plain.as_str()], 1).is_some()
                || name.contains(&plain)
        };
        if let Some((_, field)) = others.iter().find(|(name, _)| is_slip(name)) {
            return Err(Error::format(unknown_name("column", field, [*known])));
        }
    }
    let is_goal = |name: &str| {
        let stem = name.strip_suffix('x').or(name.strip_prefix('x'));
        let is_spelt_out = |stem: &str| {
            ["goal", "target", "dest", "exit"].iter().any(|word| stem.starts_with(word))
        };
        GOAL_WORDS.split(' ').any(|word| Some(word) == stem)
            || stem.is_some_and(is_spelt_out)
            || ["target", "destination"].contains(&name)
    };
    if let Some((_, field)) =
        others.iter().find(|(name, _)| positions[2].is_none() && is_goal(name))
    {
        return Err(Error::format(format!(
            "if `{}` is the goal, call its columns goal_x and goal_y; otherwise remove them",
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
    for (column, (value, position)) in values.iter_mut().zip(header.positions).enumerate() {
        let text = position
            .and_then(|position| record.get(position))
            .filter(|text| !matches!(*text, "" | "NA"))
            // As NumPy writes what is missing.
            .filter(|text| column < 2 || !text.eq_ignore_ascii_case("nan"));
        *value = text.map(|text| numbers.parse(column, text)).transpose()?;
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
