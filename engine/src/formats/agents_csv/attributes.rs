//! The columns of a table that give each agent an [`Attribute`] of its own.

use csv::StringRecord;
use throng_io::excerpt;

use super::given;

use crate::{Agent, Attribute, Error};

pub(super) const COLUMNS: [&str; 4] = ["team", "priority", "avoidance_layer", "hold"];

/// One of the [`COLUMNS`], as far as it has been read.
pub(super) struct AttributeColumn {
    name: &'static str,
    position: usize,
    /// A value for each row, or the first that does not fit. Such a column means something else, as one with the names of teams does.
    values: Result<Vec<Option<Attribute>>, Error>,
}

impl AttributeColumn {
    pub(super) fn new((name, position): (&'static str, usize)) -> Self {
        Self { name, position, values: Ok(Vec::new()) }
    }

    pub(super) fn read(&mut self, record: &StringRecord, line: usize) {
        let Self { name, position, values: Ok(ref mut values) } = *self else { return };
        let parse = |text: &str| match text.to_lowercase().parse::<bool>() {
            Ok(hold) if name == "hold" => Ok(Attribute::Hold(hold)),
            _ => match text.replace(',', ".").parse() {
                Ok(number) => Attribute::named(name, number),
                Err(_) => Err(Error::format(format!("`{}` is no number", excerpt(text)))),
            },
        };
        match given(record, position).map(parse).transpose() {
            Ok(value) => values.push(value),
            Err(error) => {
                let subject = format!("the column `{}` is ignored", excerpt(name));
                self.values = Err(error.about(subject).at_line(line));
            }
        }
    }

    /// Gives the `agents` their values, or else returns a warning.
    pub(super) fn apply(self, agents: &mut [Agent]) -> Option<Error> {
        let give = |values: Vec<_>| {
            agents.iter_mut().zip(values).for_each(|(agent, own)| agent.attributes.extend(own))
        };
        self.values.map(give).err()
    }
}
