//! Agreement on any table of ratings. It needs no database.

use std::collections::BTreeSet;

use stepmark_analysis::agreement::{Metric, Rating, Table};
use stepmark_formats::ratings::{self, Selection, level_named};
use stepmark_formats::sheet::{LeftOut, number};
use stepmark_model::{Error, Phrase, Result, phrase};

pub struct RatedTable {
    pub table: Table,
    pub raters: Vec<String>,
    pub abstentions: usize,
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<Phrase>,
}

impl RatedTable {
    /// The warnings, and a sentence for each reason why something was left out.
    pub fn remarks(&self) -> Vec<Phrase> {
        [self.warnings.clone(), LeftOut::sentences(&self.left_out)].concat()
    }
}

/// Each level's score: its place or, on an interval scale, its value.
fn scores(metric: Metric, levels: &[String]) -> Result<Vec<f64>, Phrase> {
    if levels.len() < 2 && !(levels.is_empty() && metric == Metric::Interval) {
        return Err(phrase!("Give at least two levels with --levels.", "请用 --levels 给出至少两个等级。"));
    }
    let score = |(place, level): (usize, &String)| {
        if level.is_empty() || level_named(level, levels[..place].iter().map(String::as_str)).is_some() {
            return Err(phrase!("The level “{level}” is empty or given twice.", "等级“{level}”为空或重复。"));
        }
        match metric {
            Metric::Interval => number(level).ok_or(phrase!(
                "On an interval scale the levels are numbers, and “{level}” is not.",
                "定距量表的等级须为数字，“{level}”不是。"
            )),
            _ => Ok(place as f64),
        }
    };
    levels.iter().enumerate().map(score).collect()
}

pub fn read_ratings(
    bytes: &[u8],
    metric: Metric,
    levels: &[String],
    selection: &Selection,
) -> Result<RatedTable> {
    let scores = scores(metric, levels).map_err(Error::invalid)?;
    let read = ratings::read(bytes, levels, selection).map_err(Error::invalid)?;
    let sorted = |names: BTreeSet<&String>| names.into_iter().cloned().collect::<Vec<String>>();
    let items = sorted(read.given.keys().map(|(item, _)| item).collect());
    let raters = sorted(read.given.keys().map(|(_, rater)| rater).collect());
    let units = sorted(read.given.values().map(|(cluster, _)| cluster).collect());
    let place = |all: &[String], name: &String| all.partition_point(|other| other < name);
    let ratings = read.given.iter().map(|((item, rater), (cluster, value))| Rating {
        unit: place(&units, cluster),
        item: place(&items, item),
        rater: place(&raters, rater),
        score: if scores.is_empty() { *value } else { scores[*value as usize] },
    });
    let table = Table::new(metric, scores.clone(), ratings.collect());
    Ok(RatedTable {
        table,
        raters,
        abstentions: read.abstentions,
        left_out: read.left_out,
        warnings: read.warnings,
    })
}
