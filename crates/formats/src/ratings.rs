//! A table of ratings: a row per rating, a column per rater, or Stepmark's own label export.

use std::collections::{BTreeMap, BTreeSet};

use stepmark_model::{Phrase, folded, phrase};

use crate::sheet::{Row, Sheet, number};

const ITEM: &[&str] = &[
    "item",
    "item id",
    "unit",
    "subject",
    "sample",
    "case",
    "trajectory",
    "task",
    "task id",
    "条目",
    "项目",
    "样本",
    "编号",
    "任务",
    "id",
];
const RATER: &[&str] = &[
    "rater",
    "rater id",
    "grader",
    "reviewer",
    "annotator",
    "coder",
    "judge",
    "labeler",
    "labeller",
    "worker",
    "评审员",
    "评分者",
    "标注员",
    "评分人",
];
const VALUE: &[&str] =
    &["value", "rating", "label", "score", "answer", "grade", "code", "评分", "分数", "标签", "答案", "值"];
const CRITERION: &[&str] = &["criterion", "评分项"];
const CLUSTER: &[&str] = &["cluster"];
/// With the item's own column, these tell one item from another.
const WITHIN: &[&str] = &["run", "trial", "step", "span id", "turn", "试次", "步骤"];
/// Headings that no rater has.
const ASIDE: &[&str] = &[
    "#",
    "no",
    "no.",
    "id",
    "index",
    "row",
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "description",
    "text",
    "question",
    "date",
    "time",
    "timestamp",
    "mean",
    "average",
    "avg",
    "median",
    "sum",
    "total",
    "majority",
    "consensus",
    "agreement",
    "序号",
    "备注",
    "描述",
    "日期",
    "平均",
    "平均分",
    "合计",
];
/// What people write for no rating, unless it is one of the levels.
const ABSENT: &[&str] = &[
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "-",
    "–",
    "—",
    ".",
    "?",
    "cannot_judge",
    "not_applicable",
    "not_answered",
];

/// Which rows count, in a table that has these columns.
#[derive(Default)]
pub struct Selection {
    pub criterion: Option<String>,
    pub rubric: Option<String>,
    pub rubric_version: Option<String>,
    /// A round's or a queue's name.
    pub round: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Ratings {
    /// By item and rater: the item's cluster and the level's place, or the number where no levels are declared.
    pub given: BTreeMap<(String, String), (String, f64)>,
    /// Cells that say that there is no rating, in words.
    pub abstentions: usize,
}

struct Cell<'a> {
    row: &'a Row,
    cluster: String,
    item: String,
    rater: &'a str,
    value: &'a str,
}

/// With no `levels`, any number is a rating.
pub fn read(bytes: &[u8], levels: &[String], selection: &Selection) -> Result<Ratings, Phrase> {
    let mut sheet = Sheet::read(bytes)?;
    let is_export = ["grader kind", "first value", "trajectory", "span id"]
        .iter()
        .all(|name| sheet.column(&[name]).is_some());
    if let Some(kind) = sheet.column(&["grader kind"]) {
        sheet.rows.retain(|row| folded(row.cell(kind)) == "person");
    }
    select(&mut sheet, CRITERION, "--criterion", selection.criterion.as_deref())?;
    if let Some(name) = &selection.round {
        let columns = ["round", "queue"].map(|heading| sheet.column(&[heading]));
        sheet
            .rows
            .retain(|row| columns.iter().flatten().any(|&column| folded(row.cell(column)) == folded(name)));
    }
    if let Some(name) = selection.round.as_ref().filter(|_| sheet.rows.is_empty()) {
        return Err(phrase!(
            "No row is of a round or queue named “{name}”.",
            "没有任何行属于名为“{name}”的轮次或队列。"
        ));
    }
    select(&mut sheet, &["rubric"], "--rubric", selection.rubric.as_deref())?;
    select(&mut sheet, &["rubric version"], "--rubric-version", selection.rubric_version.as_deref())?;

    let cells = if is_export { exported(&sheet)? } else { plain(&sheet)? };
    let (mut ratings, mut raters) = (Ratings::default(), BTreeMap::new());
    for Cell { row, cluster, item, rater, value } in cells {
        let Some(score) =
            score(value, levels).map_err(|why| row.fault(why.at(&phrase!("{rater}", "{rater}"))))?
        else {
            ratings.abstentions += usize::from(!value.is_empty());
            continue;
        };
        if item.is_empty() || rater.is_empty() {
            return Err(
                row.fault(phrase!("A rating needs its item and its rater.", "每个评分都需要条目和评分者。"))
            );
        }
        let rater = *raters.entry(folded(rater)).or_insert(rater);
        if ratings
            .given
            .insert((item.clone(), rater.to_owned()), (cluster, score))
            .is_some_and(|(_, earlier)| earlier != score)
        {
            let advice = if is_export { " Choose one round or queue with --round." } else { "" };
            return Err(row.fault(phrase!(
                "{rater} has rated “{item}” before, differently.{advice}",
                "{rater} 此前已对“{item}”给出不同的评分。{advice}"
            )));
        }
    }
    if ratings.given.is_empty() {
        return Err(phrase!("Found no ratings.", "没有找到任何评分。"));
    }
    Ok(ratings)
}

/// Keeps the rows with the wanted value in a column. Different values are never pooled.
fn select(sheet: &mut Sheet, headings: &[&str], flag: &str, wanted: Option<&str>) -> Result<(), Phrase> {
    let Some(column) = sheet.column(headings) else { return Ok(()) };
    let found: BTreeSet<String> = sheet.rows.iter().map(|row| folded(row.cell(column))).collect();
    let wanted = wanted.map(folded);
    if wanted.as_ref().map_or(found.len() > 1, |wanted| !found.contains(wanted)) {
        let list = Vec::from_iter(found).join(", ");
        return Err(phrase!(
            "Choose one of these with {flag}: {list}.",
            "请用 {flag} 选择其中之一：{list}。"
        ));
    }
    sheet.rows.retain(|row| wanted.as_ref().is_none_or(|wanted| folded(row.cell(column)) == *wanted));
    Ok(())
}

fn exported(sheet: &Sheet) -> Result<Vec<Cell<'_>>, Phrase> {
    let column = |name: &str| {
        sheet
            .column(&[name])
            .ok_or_else(|| phrase!("The export has no column “{name}”.", "导出文件缺少“{name}”列。"))
    };
    let [trajectory, span, task, grader] =
        [column("trajectory")?, column("span_id")?, column("task")?, column("grader")?];
    let [suite, state, value] = [column("suite")?, column("first_state")?, column("first_value")?];
    let cell = |row| {
        let at = |column| Row::cell(row, column);
        Cell {
            row,
            cluster: if at(task).is_empty() {
                at(trajectory).to_owned()
            } else {
                format!("{}/{}", at(suite), at(task))
            },
            item: format!("{}/{}", at(trajectory), at(span)),
            rater: at(grader),
            value: if at(state) == "answered" { at(value) } else { at(state) },
        }
    };
    Ok(sheet.rows.iter().map(cell).collect())
}

fn plain(sheet: &Sheet) -> Result<Vec<Cell<'_>>, Phrase> {
    let (rater, value, cluster) = (sheet.column(RATER), sheet.column(VALUE), sheet.column(CLUSTER));
    let headings = &sheet.header.cells;
    let is_long = rater.is_some() && value.is_some();
    let all_of =
        |names: &[&str]| names.iter().filter_map(|name| sheet.column(&[name])).collect::<Vec<usize>>();
    let within = all_of(WITHIN);
    let own = [rater, value]
        .map(|column| column.filter(|_| is_long))
        .into_iter()
        .chain([cluster, sheet.column(CRITERION)]);
    let aside: Vec<usize> =
        own.flatten().chain(all_of(ASIDE)).chain(within.clone()).chain(all_of(ITEM)).collect();
    let is_filled = |column: &usize| sheet.rows.iter().any(|row| !row.cell(*column).is_empty());
    let mut free = (0..headings.len()).filter(|column| !aside.contains(column)).filter(is_filled);
    // With no heading that says so, the first column names the items, unless it repeats as ratings do.
    let names_items = |column: &usize| {
        is_long
            || sheet.rows.iter().map(|row| row.cell(*column)).collect::<BTreeSet<_>>().len()
                == sheet.rows.len()
    };
    let item = sheet.column(ITEM).or_else(|| free.clone().next().filter(names_items)).ok_or_else(|| {
        phrase!(
            "Head the columns item, rater and value, or item and then one column per rater. They are: {list}.",
            "请将各列命名为 item、rater、value，或 item 加每位评分者一列。现有的列：{list}。",
            list = headings.join(", "),
        )
    })?;
    let columns: Vec<usize> = match value.filter(|_| is_long) {
        Some(value) => vec![value],
        // A column with no heading is a row index, as pandas writes it.
        None => free.by_ref().filter(|column| *column != item && !headings[*column].is_empty()).collect(),
    };
    let mut cells = Vec::new();
    for row in &sheet.rows {
        let name = row.cell(item);
        let own = cluster.map(|column| row.cell(column));
        let parts: Vec<&str> =
            own.into_iter().chain([name]).chain(within.iter().map(|&column| row.cell(column))).collect();
        cells.extend(columns.iter().map(|&column| Cell {
            row,
            cluster: own.unwrap_or(name.split('/').next().unwrap_or(name)).to_owned(),
            item: parts.join("/"),
            rater: rater.filter(|_| is_long).map_or(&headings[column], |rater| row.cell(rater)),
            value: row.cell(column),
        }));
    }
    Ok(cells)
}

/// The place of the level that a cell names, in any letter case or spelling of a number.
pub fn level_named<'a>(cell: &str, levels: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    let plain = |text: &str| folded(text).replace(['_', '-'], " ");
    let tests: [&dyn Fn(&str) -> bool; 3] = [
        &|level| level == cell,
        &|level| number(cell).is_some() && number(level) == number(cell),
        &|level| number(cell).is_none() && plain(level) == plain(cell),
    ];
    tests.iter().find_map(|test| levels.clone().position(test))
}

fn score(cell: &str, levels: &[String]) -> Result<Option<f64>, Phrase> {
    let found = match levels {
        [] => number(cell),
        _ => level_named(cell, levels.iter().map(String::as_str)).map(|place| place as f64),
    };
    if found.is_some() || ABSENT.contains(&folded(cell).replace(' ', "_").as_str()) {
        return Ok(found);
    }
    Err(match levels {
        [] => phrase!("“{cell}” is not a number.", "“{cell}”不是数字。"),
        _ => phrase!(
            "“{cell}” is not one of the levels {list}.",
            "“{cell}”不在这些等级之中：{list}。",
            list = levels.join(", ")
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rated(text: &str) -> Result<Ratings, Phrase> {
        read(text.as_bytes(), &["low".into(), "0.5".into(), "very high".into()], &Selection::default())
    }

    #[test]
    fn long_and_wide_tables_give_the_same_ratings() {
        let clean = rated("item,rater,value\na/1,Ann,low\na/1,Bo,0.5\nb,Ann,very high\n").unwrap().given;
        assert_eq!(clean[&("a/1".to_owned(), "Bo".to_owned())], ("a".to_owned(), 1.0));
        for saved in [
            "Round 1\n\nRating;Reviewer;Item;Notes\nLOW;Ann;a/1;hm\n0,50;Bo;a/1\nVery_High;ann;b\nN/A;Bo;b\n",
            "id,task,rater,value\n1,a/1,Ann,low\n2,a/1,Bo,0.5\n3,b,Ann,very high\n",
            "#,Item,Date,Ann,Bo,Average\n1,a/1,3 May,low,0.5,0.2\n2,b,4 May,very high,,1\n",
            "Item,Ann,Bo,Comment\na/1,Low,.5,hm\nb,very  high,\n",
            ",item,Ann,Bo\n0,a/1,low,0.5\n1,b,very high,NA\n",
            "Story\tAnn\tBo\na/1\tlow\t0.5\nb\tvery high\t-\n",
        ] {
            assert_eq!(rated(saved).unwrap().given, clean, "{saved}");
        }
    }

    #[test]
    fn a_trial_or_step_column_tells_the_items_of_one_cluster_apart() {
        let given = rated("task,step,rater,value\na,1,Ann,low\na,2,Ann,0.5\n").unwrap().given;
        assert_eq!(Vec::from_iter(given.into_values()), [("a".to_owned(), 0.0), ("a".to_owned(), 1.0)]);
    }

    #[test]
    fn what_is_ambiguous_or_wrong_is_named() {
        for (text, saying) in [
            ("item,rater,value\na,Ann,low\n\na,Bo,lo\n", "Line 4: Bo: “lo” is not one of the levels"),
            ("item,rater,value\na,Ann,low\na,ann,0.5\n", "Line 3: Ann has rated “a” before"),
            ("item,rater,value\n,Ann,low\n", "Line 2: A rating needs its item"),
            (
                "item,rater,criterion,value\na,Ann,x,low\na,Ann,y,low\n",
                "Choose one of these with --criterion: x, y.",
            ),
            ("Ann,Bo\nlow,low\nlow,0.5\n", "Head the columns"),
            ("item,rater,value\n", "Found no ratings"),
        ] {
            assert!(rated(text).unwrap_err().en.starts_with(saying), "{text}: {:?}", rated(text));
        }
    }
}
