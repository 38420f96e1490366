//! A table of labels that were made elsewhere: a row per label.

use stepmark_model::{GraderKind, Keyed, Outcome, OutsideLabel, Phrase, folded, phrase};

use crate::sheet::{Row, Sheet, number};

/// Each label with the line that it is on.
pub fn read(bytes: &[u8]) -> Result<Vec<(usize, OutsideLabel)>, Phrase> {
    let sheet = Sheet::read(bytes)?;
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
    let label = |row: &Row| {
        let text = |column: Option<usize>| Some(row.text(column?)).filter(|cell| !cell.is_empty());
        let whole = |column| {
            let read = |cell: String| {
                number(&cell)
                    .filter(|n| n.fract() == 0.0 && *n >= 0.0)
                    .ok_or(phrase!("“{cell}” is not a whole number.", "“{cell}”不是整数。"))
            };
            text(column).map(read).transpose()
        };
        let read_kind = |cell: String| {
            GraderKind::from_key(&cell).ok_or(phrase!(
                "“{cell}” is not person, code or model.",
                "“{cell}”不是 person、code 或 model。"
            ))
        };
        Ok(OutsideLabel {
            trajectory: whole(trajectory)?.map(|id| id as i64),
            source_id: text(source_id),
            run: text(run),
            task: text(task),
            trial: whole(trial)?.map(|trial| trial as i64),
            span_id: text(span_id),
            step: whole(step)?.map(|step| step as u32),
            criterion: text(criterion),
            value: text(Some(value))
                .or(text(state).filter(|state| !state.ends_with("answered")))
                .unwrap_or_default(),
            note: text(note).unwrap_or_default(),
            grader: text(grader),
            grader_version: text(version),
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
    match (folded(cell).as_str(), number(cell)) {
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
