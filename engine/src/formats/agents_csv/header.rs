//! The header of a table of agents: which field of a row holds what.

use csv::StringRecord;
use throng_io::{excerpt, slip_for, unknown_name};

use super::{COLUMNS, attributes, reader};
use crate::{Error, Result, Value};

/// Misspellings are looked for in this many of the [`COLUMNS`]. Nearly any short name is one edit from `z`.
const SPELL_CHECKED: usize = 8;
/// Other names that people give to a column. Ignoring one would silently give the crowd's value.
const SYNONYMS: [(&str, &str); 4] = [
    ("radius", "r diameter"),
    ("speed", "v0 velocity"),
    ("facing", "heading orientation"),
    ("delay", "starttime premovement"),
];
/// Words that people put before or after `x` to name a goal's column.
const GOAL_WORDS: &str = "goal g t to end dest destination target exit final 1 2";
/// Columns that are meant for people, and so are ignored without a warning.
const LABEL_COLUMNS: [&str; 8] = ["", "id", "index", "name", "label", "note", "notes", "comment"];

pub(super) struct Header {
    pub(super) fields: StringRecord,
    pub(super) delimiter: u8,
    /// The index of the field that holds each of the [`COLUMNS`].
    pub(super) positions: [Option<usize>; COLUMNS.len()],
    /// One for each key of the blackboard that the scene asks for.
    pub(super) keys: Vec<KeyColumn>,
    /// The name and the index of each field that holds an attribute.
    pub(super) attributes: Vec<(&'static str, usize)>,
    /// The indices of the fields that nothing reads.
    pub(super) unread: Vec<usize>,
}

/// The indices of the fields that give a key of the blackboard, by the key's kind.
#[derive(Clone, Copy)]
pub(super) enum KeyColumn {
    Number(usize),
    Text(usize),
    /// x and y, and z if the table has it.
    Point([usize; 2], Option<usize>),
}

/// A column's name without case, spacing or unit.
fn plain_name(field: &str) -> String {
    let name = field.split(['(', '[']).next().unwrap_or(field);
    let name = name.strip_suffix("_m").unwrap_or(name);
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The fields and the delimiter of a line that names both `x` and `y`.
pub(super) fn split_header(line: &str) -> Option<(StringRecord, u8)> {
    [b',', b';', b'\t', b'|'].into_iter().find_map(|delimiter| {
        let fields = reader(line, delimiter).into_records().next()?.ok()?;
        let has = |axis: &&str| fields.iter().any(|field| plain_name(field) == *axis);
        ["x", "y"].iter().all(has).then_some((fields, delimiter))
    })
}

impl Header {
    /// `keys` are the keys of the blackboard to read, each with the crowd's value, which tells its kind.
    pub(super) fn parse(line: &str, keys: &[(String, Value)]) -> Result<Self> {
        let (fields, delimiter) = split_header(line).ok_or_else(|| {
            Error::format(format!(
                "the table needs a header such as x,y,goal_x,goal_y, with commas, semicolons or tabs between fields, but begins `{}`",
                excerpt(line)
            ))
        })?;
        let names: Vec<_> = fields.iter().map(plain_name).collect();
        // Of `x` and `x_m`, the first counts.
        let is_shadowed = |at: usize| {
            fields[at].strip_suffix("_m").is_some_and(|bare| fields.iter().any(|it| it == bare))
        };
        let mut is_read = vec![false; fields.len()];
        let mut find = |column: &str| {
            let name = plain_name(column);
            let mut found = (0..names.len()).filter(|&at| names[at] == name && !is_shadowed(at));
            match (found.next(), found.next()) {
                (_, Some(_)) => Err(Error::format(format!("there are two columns `{column}`"))),
                (first, None) => Ok(first.inspect(|&at| is_read[at] = true)),
            }
        };
        let mut positions = [None; COLUMNS.len()];
        for (column, position) in COLUMNS.into_iter().zip(&mut positions) {
            *position = find(column)?;
            position.iter().try_for_each(|&at| check_unit(column, &fields[at]))?;
        }
        let require = |column: &str, found: Option<usize>| {
            found.ok_or_else(|| {
                Error::format(format!("`blackboard_columns` needs a column `{}`", excerpt(column)))
            })
        };
        let keys = keys.iter().map(|(key, value)| match value {
            Value::Point(_) | Value::Place(_) => {
                let [x, y, z] = ["x", "y", "z"].map(|axis| format!("{key}_{axis}"));
                Ok(KeyColumn::Point([require(&x, find(&x)?)?, require(&y, find(&y)?)?], find(&z)?))
            }
            Value::Text(_) => require(key, find(key)?).map(KeyColumn::Text),
            _ => require(key, find(key)?).map(KeyColumn::Number),
        });
        let keys = keys.collect::<Result<_>>()?;
        // A column that gives a key of the blackboard means only that.
        let mut attributes = Vec::new();
        for column in attributes::COLUMNS {
            let found =
                (0..names.len()).find(|&at| !is_read[at] && names[at] == plain_name(column));
            attributes.extend(found.inspect(|&at| is_read[at] = true).map(|at| (column, at)));
        }
        let mut unread: Vec<_> = (0..fields.len()).filter(|&at| !is_read[at]).collect();

        let others = unread.iter().filter(|&&at| !is_shadowed(at));
        let others: Vec<_> = others.map(|&at| (names[at].as_str(), &fields[at])).collect();
        for (column, position) in COLUMNS[..SPELL_CHECKED].iter().zip(positions) {
            if position.is_none() {
                check_not_misnamed(column, &others)?;
            }
        }
        match positions {
            [_, _, None, None, .., goal_z] => {
                check_no_other_goal(&others)?;
                unread.extend(goal_z);
            }
            [_, _, Some(_), Some(_), ..] => {}
            _ => return Err(Error::format("the columns goal_x and goal_y must come together")),
        }
        Ok(Self { fields, delimiter, positions, keys, attributes, unread })
    }

    /// Names the columns that nothing reads, if there are any.
    pub(super) fn unread_warning(&self) -> Option<Error> {
        let fields = self.unread.iter().map(|&at| &self.fields[at]);
        let fields = fields.filter(|field| !LABEL_COLUMNS.contains(&plain_name(field).as_str()));
        let names: Vec<_> = fields.map(|field| format!("`{}`", excerpt(field))).collect();
        let subject = match &names[..] {
            [] => return None,
            [name] => format!("the column {name} is"),
            _ => format!("the columns {} are", names.join(", ")),
        };
        Some(Error::format(format!(
            "{subject} ignored; a key of the blackboard is read only if `blackboard_columns` names it"
        )))
    }
}

/// Refuses a unit in brackets other than the one that `column` is read in.
fn check_unit(column: &str, field: &str) -> Result<()> {
    let unit = field.split_once(['(', '[']).map_or("", |(_, unit)| unit);
    let unit = unit.trim_matches([')', ']', ' ', '"']).to_lowercase();
    let spellings: &[&str] = match column {
        "speed" => &["m/s"],
        "facing" => &["deg", "°", "degrees"],
        "delay" => &["s", "sec", "seconds"],
        _ => &["m", "metres", "meters"],
    };
    if unit.is_empty() || spellings.contains(&unit.as_str()) {
        return Ok(());
    }
    Err(Error::format(format!("the column `{}` must be in {}", excerpt(field), spellings[0])))
}

/// Refuses a synonym or a misspelling of the absent `column`. `others` are the unread columns, each by its plain
/// name and as it is written.
fn check_not_misnamed(column: &str, others: &[(&str, &str)]) -> Result<()> {
    let synonyms = SYNONYMS.iter().filter(|row| row.0 == column).flat_map(|row| row.1.split(' '));
    let is_synonym = |name: &str| {
        let stem = name.trim_end_matches("time");
        synonyms.clone().any(|word| word == name || word.len() > 2 && stem.ends_with(word))
    };
    if let Some((_, field)) = others.iter().find(|(name, _)| is_synonym(name)) {
        return Err(Error::format(format!(
            "if `{}` gives the {column}, call that column {column}; otherwise remove it",
            excerpt(field)
        )));
    }
    let plain = plain_name(column);
    let is_misspelling = |name: &str| {
        // With another first letter it is another word, as `relay` is to `delay`.
        let is_other_word = !name.starts_with(&plain[..1]) && name.len() == plain.len();
        name.contains(&plain) || !is_other_word && slip_for(name, [plain.as_str()], 1).is_some()
    };
    match others.iter().find(|(name, _)| is_misspelling(name)) {
        Some((_, field)) => Err(Error::format(unknown_name("column", field, [column]))),
        None => Ok(()),
    }
}

/// Refuses a goal under another name, such as `x_end`, in a table without `goal_x`.
fn check_no_other_goal(others: &[(&str, &str)]) -> Result<()> {
    let is_goal_word = |stem: &str| {
        GOAL_WORDS.split(' ').any(|word| word == stem)
            || ["goal", "target", "dest", "exit"].iter().any(|word| stem.starts_with(word))
    };
    let is_goal = |name: &str| {
        name.strip_suffix('x').or(name.strip_prefix('x')).is_some_and(is_goal_word)
            || ["target", "destination"].contains(&name)
    };
    match others.iter().find(|(name, _)| is_goal(name)) {
        Some((_, field)) => Err(Error::format(format!(
            "if `{}` is the goal, call its columns goal_x and goal_y; otherwise remove them",
            excerpt(field)
        ))),
        None => Ok(()),
    }
}
