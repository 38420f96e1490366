//! A table of labels that were made elsewhere: a row per label.

use stepmark_model::{GraderKind, ImportedLabel, Keyed, Outcome, Phrase, TrajectoryId, folded, phrase};

use crate::sheet::{Row, Sheet, number, visible};

/// Each label with the line that it is on.
pub fn read(bytes: &[u8]) -> Result<Vec<(usize, ImportedLabel)>, Phrase> {
    let sheet = Sheet::read(bytes)?;
    sheet.refuse_doubtful_summary()?;
    let value = sheet.column(&[
        "value", "label", "outcome", "verdict", "passed", "pass", "result", "score", "rating", "标签",
        "结果", "评分",
    ]);
    let value = value.ok_or_else(|| {
        phrase!(
            "No column is headed “value”. They are: {list}.",
            "没有标题为“value”的列。现有的列：{list}。",
            list = sheet.header.cells.join(", ")
        )
    })?;
    let [
        trajectory,
        source_id,
        run,
        task,
        trial,
        span_id,
        step,
        criterion,
        state,
        note,
        grader,
        version,
        kind,
    ] = [
        &["trajectory", "trajectory id", "轨迹"][..],
        &["source id", "trace id", "session id"],
        &["run", "运行"],
        &["task", "task id", "任务"],
        &["trial", "epoch", "试次"],
        &["span id"],
        &["step", "步骤"],
        &["criterion", "评分项"],
        &["state"],
        &["note", "notes", "reason", "explanation", "comment", "备注", "理由"],
        &["grader", "judge", "reviewer", "rater", "annotator", "评审员"],
        &["grader version"],
        &["grader kind"],
    ]
    .map(|names| sheet.column(names));
    if let [Some(rubric), Some(version)] = ["rubric", "rubric version"].map(|name| sheet.column(&[name])) {
        let mut versions = std::collections::HashMap::new();
        if let Some(row) = sheet
            .rows
            .iter()
            .find(|row| *versions.entry(row.cell(rubric)).or_insert(row.cell(version)) != row.cell(version))
        {
            return Err(row.fault(phrase!(
                "This is a second version of the rubric. Import each version from a file of its own.",
                "此处是评分标准的另一个版本。请按版本分文件导入。"
            )));
        }
    }
    let is_export = trajectory.is_some() && kind.is_some();
    let label = |row: &Row| {
        let text = |column: Option<usize>| Some(row.text(column?)).filter(|cell| !cell.is_empty());
        // An export spells names exactly as they are stored.
        let name = |column| text(column).map(|cell| if is_export { cell } else { visible(&cell) });
        let whole = |column| {
            let read = |cell: String| {
                number(&cell)
                    .filter(|n| n.fract() == 0.0 && *n >= 0.0)
                    .ok_or(phrase!("“{cell}” is not a whole number.", "“{cell}”不是整数。"))
            };
            text(column).map(read).transpose()
        };
        let read_kind = |cell: String| {
            GraderKind::from_key(&visible(&cell)).ok_or(phrase!(
                "“{cell}” is not person, code or model.",
                "“{cell}”不是 person、code 或 model。"
            ))
        };
        Ok(ImportedLabel {
            trajectory: whole(trajectory)?.map(|id| TrajectoryId(id as i64)),
            source_id: name(source_id),
            run: name(run),
            task: name(task),
            trial: whole(trial)?.map(|trial| trial as i64),
            span_id: name(span_id),
            step: whole(step)?.map(|step| step as u32),
            criterion: name(criterion),
            value: text(Some(value))
                .or(text(state).filter(|state| !state.ends_with("answered")))
                .unwrap_or_default(),
            note: text(note).unwrap_or_default(),
            grader: name(grader),
            grader_version: name(version),
            grader_kind: text(kind).map(read_kind).transpose()?,
        })
    };
    sheet
        .rows
        .iter()
        .map(|row| label(row).map(|label| (row.line, label)).map_err(|why| row.fault(why)))
        .collect()
}

/// Passed or failed, as graders write it. A score in between is neither, since its threshold is not ours to guess.
pub fn outcome(cell: &str) -> Option<Outcome> {
    match (folded(&visible(cell)).as_str(), number(cell)) {
        (
            "passed" | "pass" | "true" | "yes" | "y" | "success" | "correct" | "c" | "ok" | "通过" | "是"
            | "成功" | "正确",
            _,
        )
        | (_, Some(1.0)) => Some(Outcome::Passed),
        (
            "failed" | "fail" | "false" | "no" | "n" | "failure" | "incorrect" | "i" | "未通过" | "不通过"
            | "否" | "失败" | "错误",
            _,
        )
        | (_, Some(0.0)) => Some(Outcome::Failed),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_invisible_characters_and_notes_keep_theirs() {
        let text = "task,grader,value,note\ntask\u{a0}1,Ann\u{200b},pass\u{2060},👩\u{200d}💻\n";
        let (_, label) = read(text.as_bytes()).unwrap().remove(0);
        assert_eq!((label.task.as_deref(), label.grader.as_deref()), (Some("task 1"), Some("Ann")));
        assert_eq!((outcome(&label.value), label.note.as_str()), (Some(Outcome::Passed), "👩\u{200d}💻"));
    }

    #[test]
    fn the_label_of_a_task_named_total_is_never_lost() {
        let count = |rows: &str| read(format!("task,value\n{rows}").as_bytes()).map(|labels| labels.len());
        assert_eq!(count("a,1\nb,1\ntotal,0"), Ok(3));
        assert_eq!(count("a,1\nb,1\ntotal,2"), Ok(2));
        assert!(count("a,1\nb,0\ntotal,1").unwrap_err().en.starts_with("Line 4: “total” may"));
    }
}
