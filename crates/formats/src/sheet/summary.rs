//! Tells a spreadsheet's rows of totals and means from items that only have such a name.

use stepmark_model::{Phrase, folded, phrase};

use super::{Row, Sheet, number, visible};

#[derive(Clone, Copy)]
enum Summary {
    Total,
    Mean,
}

fn summary_named(cell: &str) -> Option<Summary> {
    match folded(&visible(cell)).trim_end_matches(':') {
        "total" | "totals" | "grand total" | "sum" | "合计" | "总计" => Some(Summary::Total),
        "mean" | "average" | "avg" | "平均" | "平均分" | "平均值" => Some(Summary::Mean),
        _ => None,
    }
}

/// Both readings of `1,234` add up alike, so here its comma may be taken to group thousands.
fn figure(cell: &str) -> Option<f64> {
    number(cell).or_else(|| number(&cell.replace(',', "")))
}

fn figures(rows: &[Row], column: usize) -> Vec<f64> {
    rows.iter().filter_map(|row| figure(row.cell(column))).collect()
}

impl Row {
    /// A summary's name need not be in the first column, which may number the rows.
    fn name_column(&self) -> usize {
        self.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0)
    }

    /// The first cell that holds something.
    pub fn name(&self) -> &str {
        self.cell(self.name_column())
    }

    /// Whether it has a name such as “Total”, and otherwise only figures.
    pub fn looks_like_summary(&self) -> bool {
        let mut rest = self.cells.iter().skip(self.name_column() + 1);
        summary_named(self.name()).is_some() && rest.all(|cell| cell.is_empty() || figure(cell).is_some())
    }

    /// Each with its column.
    fn figures(&self) -> Vec<(usize, f64)> {
        (1..self.cells.len()).filter_map(|column| Some((column, figure(self.cell(column))?))).collect()
    }

    /// Whether it leaves empty a column that all the others fill.
    fn has_gap(&self, others: &[Row]) -> bool {
        let is_always_filled = |column| others.iter().all(|row| !row.cell(column).is_empty());
        let width = others.first().map_or(0, |row| row.cells.len());
        (self.name_column() + 1..width).any(|column| self.cell(column).is_empty() && is_always_filled(column))
    }

    fn sums_up(&self, others: &[Row]) -> bool {
        let Some(summary) = summary_named(self.name()) else { return false };
        let fits = |&(column, own): &(usize, f64)| {
            let above = figures(others, column);
            let sum: f64 = above.iter().sum();
            let expected = match summary {
                // Under a column of words, a total is a count.
                Summary::Total if above.is_empty() => others.len() as f64,
                Summary::Total => sum,
                Summary::Mean => sum / above.len() as f64,
            };
            // A spreadsheet saves a figure as it shows it, rounded.
            let decimals = self.cell(column).rsplit_once(['.', ',']).map_or(0, |(_, digits)| digits.len());
            (own - expected).abs() <= 0.5 / 10_f64.powi(decimals as i32) + 1e-9
        };
        let own = self.figures();
        if own.is_empty() { self.has_gap(others) } else { own.iter().all(fits) }
    }
}

/// Takes out the last rows that are named as summaries, and whose figures bear that out.
pub(super) fn take_from(rows: &mut Vec<Row>) -> Vec<Row> {
    let Some(last_item) = rows.iter().rposition(|row| !row.looks_like_summary()) else { return Vec::new() };
    let (summaries, items): (Vec<Row>, Vec<Row>) =
        rows.split_off(last_item + 1).into_iter().partition(|row| row.sums_up(rows));
    rows.extend(items);
    summaries
}

impl Sheet {
    /// For a reader that does not list what it left out: fails if a summary could as well be an item.
    pub fn refuse_doubtful_summary(&self) -> Result<(), Phrase> {
        let is_in_range =
            |&(column, own): &(usize, f64)| figures(&self.rows, column).iter().any(|other| own <= *other);
        let is_doubtful = |row: &&Row| {
            let own = row.figures();
            own.is_empty() || (!row.has_gap(&self.rows) && own.iter().all(is_in_range))
        };
        match self.summaries.iter().find(is_doubtful) {
            Some(row) => Err(row.fault(phrase!(
                "“{name}” may be a task, or a summary of the rows above. Move a task up, or delete a summary.",
                "“{name}”可能是任务，也可能是以上各行的汇总。如是任务请上移，如是汇总请删除。",
                name = row.name()
            ))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_row_is_a_summary_only_if_its_figures_bear_that_out() {
        for (last, summaries) in [
            ("Total,4,3", 1),
            ("合计：,4.0,", 1),
            ("TOTAL,,", 1),
            ("Sum,4,\nAverage,1.33,", 2),
            (",Total,3", 1),
            ("total,2,", 0),
            ("total,4,1", 0),
            ("total,4,yes", 0),
            ("mean,1.5,", 0),
            ("total,4,\nd,0,no", 0),
        ] {
            let sheet =
                Sheet::read(format!("id,n,word\na,1,yes\nb,1,no\nc,2,no\n{last}\n").as_bytes()).unwrap();
            let rows = 3 + last.lines().count() - summaries;
            assert_eq!((sheet.summaries.len(), sheet.rows.len()), (summaries, rows), "{last}");
        }
    }
}
