//! The numbers of a table, which have a decimal point or a decimal comma throughout.

use throng_io::excerpt;

use super::COLUMNS;
use crate::formats::text::may_be_grouped;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Numbers {
    /// The one being read.
    pub(super) line: usize,
    mark: Option<char>,
    /// Whether any number has a mark that cannot set off thousands.
    has_decimals: bool,
    columns: [Column; COLUMNS.len()],
}

#[derive(Default)]
struct Column {
    /// The first number whose mark may set off thousands, and its line.
    doubtful: Option<(String, usize)>,
    /// Whether any has no mark, as none does that is written with three decimals.
    has_plain: bool,
}

impl Numbers {
    /// `column` is an index into [`COLUMNS`].
    pub(super) fn parse(&mut self, column: usize, text: &str) -> Result<f32> {
        let (name, text) = (COLUMNS[column], text.trim_matches('"'));
        let fault = |cause: &str| Error::format(format!("{name} is `{}`, {cause}", excerpt(text)));
        for mark in text.chars().filter(|letter| matches!(letter, '.' | ',')) {
            if *self.mark.get_or_insert(mark) != mark {
                return Err(fault(
                    "but the table mixes points and commas in its numbers; use one decimal mark and no thousands separator",
                ));
            }
        }
        if may_be_grouped(text) {
            self.columns[column].doubtful.get_or_insert_with(|| (text.to_owned(), self.line));
        } else if text.contains(['.', ',']) {
            self.has_decimals = true;
        } else {
            self.columns[column].has_plain = true;
        }
        let plain = text.replace(',', ".").replace('\u{2212}', "-");
        plain.parse().map_err(|_| fault("but must be a number"))
    }

    /// Refuses a table in which nothing shows what its mark means. A delimiter may, by who uses it.
    pub(super) fn check_grouping(&self, delimiter: u8) -> Result<()> {
        if self.has_decimals
            || matches!((self.mark, delimiter), (Some('.'), b',') | (Some(','), b';'))
        {
            return Ok(());
        }
        let mut suspects =
            self.columns.iter().filter(|column| column.has_plain || self.mark == Some(','));
        let Some((text, line)) = suspects.find_map(|column| column.doubtful.as_ref()) else {
            return Ok(());
        };
        let cause = format!(
            "`{text}` may have a thousands separator; remove that, or if it is a decimal mark add a 0 at the end"
        );
        Err(Error::format(cause).at_line(*line))
    }
}
