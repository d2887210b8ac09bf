//! Finding rows that a spreadsheet has made from the others, such as their sum or their mean.

use rustc_hash::FxHashMap;
use throng_systems::math::{DVec2, Vec2};

use super::AgentTable;
use crate::{Error, Result};

/// Labels that spreadsheets give to a total, and that nobody has as a name.
const TOTAL_LABELS: &str = "total,totals,grand total,subtotal,summe,gesamt,gesamtsumme,gesamtergebnis,\
    total général,total general,total geral,totale,totaal,totalt,yhteensä,razem,celkem,összesen,toplam,\
    итого,всего,σύνολο,合计,总计,合計,総計,합계,المجموع";
/// Words for a sum or a mean that may also be in the name of an agent or of its type.
const SUMMARY_WORDS: &str = "total,totals,sum,mean,average,avg,summe,ergebnis,mittelwert,durchschnitt,\
    somme,moyenne,suma,soma,somma,summa,som,media,média,promedio,gemiddelde,сумма,среднее,平均";
/// A label that more rows than this have is the name of a type.
const MAX_SUMMARY_ROWS: usize = 4;
/// Metres by which a sum or a mean may be off, since it may be rounded to one decimal.
const ROUNDING: f64 = 0.051;

/// A row's label in lower case, without numbers or signs, so that `Guard 1` and `guard 2` have the same.
pub(super) fn label<'a>(fields: impl Iterator<Item = &'a str>) -> String {
    let words = fields.flat_map(|field| field.split(|letter: char| !letter.is_alphabetic()));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Refuses a row whose first field says that it is a total, whatever its numbers are.
pub(super) fn check_first_field(field: &str) -> Result<()> {
    let is_total = field.starts_with(char::is_alphabetic) && {
        let field = field.trim_end_matches([':', ' ']).to_lowercase();
        TOTAL_LABELS.split(',').any(|label| label == field)
    };
    if is_total { Err(refusal("rename it")) } else { Ok(()) }
}

/// Refuses a row whose position and label show it to be a sum or a mean of other rows. Returns a warning for a
/// row that could be one by chance, as the last corner of a square is the sum of the other three.
pub(super) fn check_rows(table: &AgentTable, labels: &[String]) -> Result<Option<Error>> {
    let point = |row: usize| Vec2::from(table.agents[row].position.xy()).as_dvec2();
    let mut label_counts = FxHashMap::<&str, usize>::default();
    labels.iter().for_each(|label| *label_counts.entry(label).or_default() += 1);
    let below_first = (1..labels.len()).map(point).fold(Summary::EMPTY, Summary::with);
    let (mut above, mut warning) = (Summary::EMPTY, None);
    for (row, label) in labels.iter().enumerate() {
        let others = if row == 0 { below_first } else { above };
        let (point, line) = (point(row), table.lines[row]);
        above = above.with(point);
        if !others.has_sum_or_mean(point) {
            continue;
        }
        let uses = if label.is_empty() { usize::MAX } else { label_counts[label.as_str()] };
        let is_summary_word = |word| SUMMARY_WORDS.split(',').any(|known| known == word);
        // A mean lies among the others, so a point beyond them is their sum.
        let is_distant_sum = others.nonzero_count >= 3 && !others.encloses(point);
        let is_at_end = row == 0 || row == labels.len() - 1;
        if uses <= MAX_SUMMARY_ROWS && label.split(' ').any(is_summary_word) {
            return Err(refusal("rename it").at_line(line));
        } else if uses == 1 && is_distant_sum {
            return Err(
                refusal("empty its label, or give it the label of another row").at_line(line)
            );
        } else if is_distant_sum || uses == 1 && is_at_end && others.count >= 2 {
            let cause = "this row is read as an agent, but its x and y are the sum or the mean of the \
                         others; if it is a row of totals, remove it";
            warning.get_or_insert_with(|| Error::format(cause).at_line(line));
        }
    }
    Ok(warning)
}

fn refusal(remedy: &str) -> Error {
    Error::format(format!("this row sums up the others; remove it, or if it is an agent, {remedy}"))
}

/// The count, the sum and the bounding box of some points.
#[derive(Clone, Copy)]
struct Summary {
    count: usize,
    /// The points that are not at the origin, and so add to the sum.
    nonzero_count: usize,
    sum: DVec2,
    low: DVec2,
    high: DVec2,
}

impl Summary {
    const EMPTY: Self =
        Self { count: 0, nonzero_count: 0, sum: DVec2::ZERO, low: DVec2::MAX, high: DVec2::MIN };

    fn with(self, point: DVec2) -> Self {
        Self {
            count: self.count + 1,
            nonzero_count: self.nonzero_count + usize::from(point != DVec2::ZERO),
            sum: self.sum + point,
            low: self.low.min(point),
            high: self.high.max(point),
        }
    }

    fn has_sum_or_mean(self, point: DVec2) -> bool {
        let is_near = |made: DVec2| point.abs_diff_eq(made, ROUNDING);
        self.count > 0 && (is_near(self.sum) || is_near(self.sum / self.count as f64))
    }

    fn encloses(self, point: DVec2) -> bool {
        point.cmpge(self.low - ROUNDING).all() && point.cmple(self.high + ROUNDING).all()
    }
}
