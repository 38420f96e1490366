//! A suite's tasks, as a table, JSON Lines or a JSON array.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use stepmark_model::{Phrase, Risk, Task, Tier, folded, phrase};

use crate::sheet::{Row, Sheet, number, table_text, visible};

/// The headings of a bare list of ids. `task` is not one, since it may be a title.
const LIST_HEADINGS: [&str; 5] = ["task_id", "id", "case_id", "任务id", "编号"];

/// Records that are copied from a chat come between these.
fn is_fence(line: &str) -> bool {
    line.starts_with("```")
}

/// Looks past comments too, so that one is reported as bad JSON and not as a bad table.
fn looks_like_json(text: &str) -> bool {
    let is_preamble = |line: &str| line.is_empty() || is_fence(line) || line.starts_with(['#', '/']);
    let first = text.lines().map(str::trim).find(|line| !is_preamble(line));
    first.is_some_and(|line| line.starts_with(['{', '[']))
}

/// The objects' keys become the header, and lists become one cell.
fn from_json(text: &str) -> Result<Sheet, Phrase> {
    // A fence's line stays, empty, so that the others keep their numbers.
    let lines: Vec<&str> = text.lines().map(|line| if is_fence(line) { "" } else { line }).collect();
    let text = &lines.join("\n");
    let (mut header, mut rows) = (Vec::<String>::new(), Vec::new());
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    while let Some(document) = documents.next() {
        let document = document
            .map_err(|cause| phrase!("This is not valid JSON: {cause}.", "这不是有效的 JSON：{cause}。"))?;
        line += text[counted..documents.byte_offset()].matches('\n').count();
        counted = documents.byte_offset();
        for record in if let Value::Array(all) = document { all } else { vec![document] } {
            let mut row = Row { line, cells: Vec::new() };
            let Value::Object(fields) = record else {
                return Err(row.fault(phrase!("A task is a JSON object.", "每个任务须为 JSON 对象。")));
            };
            for (key, value) in fields {
                let column = header.iter().position(|known| *known == key).unwrap_or_else(|| {
                    header.push(key);
                    header.len() - 1
                });
                row.cells.resize(row.cells.len().max(column + 1), String::new());
                row.cells[column] = cell(&value);
            }
            rows.push(row);
        }
    }
    Ok(Sheet { header: Row { line: 1, cells: header }, rows, ..Sheet::default() })
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn tier(cell: &str) -> Option<Tier> {
    let word = folded(cell);
    match (word.as_str(), number(word.trim_start_matches("level"))) {
        ("basic" | "easy" | "基础" | "简单", _) | (_, Some(1.0)) => Some(Tier::Basic),
        ("advanced" | "medium" | "进阶" | "中等", _) | (_, Some(2.0)) => Some(Tier::Advanced),
        ("stress" | "hard" | "压力" | "困难", _) | (_, Some(3.0)) => Some(Tier::Stress),
        _ => None,
    }
}

fn risk(cell: &str) -> Option<Risk> {
    match folded(cell).trim_end_matches("风险") {
        "low" | "低" => Some(Risk::Low),
        "medium" | "中" => Some(Risk::Medium),
        "high" | "critical" | "高" => Some(Risk::High),
        _ => None,
    }
}

/// A count has no fraction, so its commas and spaces can only group thousands. `5.000` is five in one country
/// and five thousand in another, so it is none.
fn whole_number(cell: &str) -> Option<u32> {
    static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\d{1,3}([, ]\d{2,3})*[, ]\d{3}(\.0+)?$").expect("the pattern is valid")
    });
    let cell = folded(cell);
    if cell.split_once('.').is_some_and(|(whole, rest)| whole.len() <= 3 && rest.len() == 3) {
        return None;
    }
    let count = if GROUPED.is_match(&cell) { number(&cell.replace([',', ' '], ""))? } else { number(&cell)? };
    if count.fract() == 0.0 && (1.0..4e9).contains(&count) { Some(count as u32) } else { None }
}

/// Tool names, however they are separated.
pub fn tool_names(cell: &str) -> Vec<String> {
    let names = cell
        .split([',', ';', '|', '\n', '，', '；', '、'])
        .map(|name| visible(name).trim_matches([' ', '[', ']', '"', '\'']).to_owned());
    names.filter(|name| !name.is_empty()).collect()
}

struct Cells<'a> {
    sheet: &'a Sheet,
    row: &'a Row,
    is_json: bool,
}

impl Cells<'_> {
    /// Records of one JSON file may spell a key differently, so the first that is filled counts.
    fn text(&self, names: &[&str]) -> Option<String> {
        names
            .iter()
            .filter_map(|name| self.sheet.column(&[name]))
            .map(|column| self.row.text(column))
            .find(|cell| !cell.is_empty())
    }

    fn read<T>(
        &self,
        names: &[&str],
        expected: Phrase,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Phrase> {
        let read = |cell: String| {
            parse(&visible(&cell)).ok_or(phrase!(
                "{name} is “{cell}”, and must be",
                "{name} 的值为“{cell}”，应为",
                name = names[0]
            ))
        };
        self.text(names).map(read).transpose().map_err(|fault| Phrase {
            en: format!("{} {}.", fault.en, expected.en),
            zh: format!("{}{}。", fault.zh, expected.zh),
        })
    }

    fn amount(&self, names: &[&str]) -> Result<Option<f64>, Phrase> {
        self.read(names, phrase!("a number from 0", "不小于 0 的数"), |cell| {
            number(cell.trim_start_matches('$')).filter(|amount| *amount >= 0.0)
        })
    }

    fn count(&self, names: &[&str]) -> Result<Option<u32>, Phrase> {
        let expected = phrase!("a whole number from 1, with no point in it", "不小于 1 且不含小数点的整数");
        self.read(names, expected, whole_number)
    }

    /// Sets `field` only if the file has a column for it.
    fn update<T>(
        &self,
        field: &mut T,
        names: &[&str],
        read: impl Fn(&[&str]) -> Result<T, Phrase>,
    ) -> Result<(), Phrase> {
        if self.sheet.column(names).is_some() {
            *field = read(names)?;
        }
        Ok(())
    }

    fn task(&self, known: &HashMap<String, Task>) -> Result<(String, Task), Phrase> {
        let id = self
            .text(&["task_id", "id", "task", "case_id", "任务id", "编号"])
            .ok_or(phrase!("A task needs its task_id.", "每个任务都需要 task_id。"))?;
        // A program spells an id as its trajectories do. A spreadsheet picks up stray characters.
        let id = if self.is_json || known.contains_key(&id) { id } else { visible(&id) };
        let mut task = known.get(&id).cloned().unwrap_or_default();
        let tools = |names: &[&str]| Ok(self.text(names).as_deref().map(tool_names).unwrap_or_default());
        let (count, amount) = (|names: &[&str]| self.count(names), |names: &[&str]| self.amount(names));
        let asks = ["instruction", "question", "prompt", "input", "指令", "问题"];
        self.update(&mut task.instruction, &asks, |names| Ok(self.text(names).unwrap_or_default()))?;
        self.update(&mut task.kind, &["type", "task_type", "category", "类型"], |names| {
            Ok(self.text(names).as_deref().map(visible))
        })?;
        self.update(&mut task.tier, &["tier", "level", "difficulty", "难度"], |names| {
            self.read(
                names,
                phrase!("basic, advanced or stress, or 1 to 3", " basic、advanced、stress 或 1 至 3"),
                tier,
            )
        })?;
        self.update(&mut task.risk, &["risk", "风险"], |names| {
            self.read(names, phrase!("low, medium or high", " low、medium 或 high"), risk)
        })?;
        let answers = ["reference_answer", "final_answer", "answer", "expected_answer", "target", "参考答案"];
        // GAIA withholds the answers of its test set in this way.
        self.update(&mut task.reference_answer, &answers, |names| {
            Ok(self.text(names).filter(|answer| answer != "?"))
        })?;
        self.update(&mut task.optimal_steps, &["optimal_steps", "optimal_step_count", "最优步数"], count)?;
        self.update(&mut task.required_tools, &["required_tools", "必需工具"], tools)?;
        self.update(&mut task.in_order, &["in_order"], |names| {
            let truth = |cell: &str| crate::labels::outcome(cell)?.passed();
            Ok(self.read(names, phrase!("true or false", " true 或 false"), truth)?.unwrap_or(false))
        })?;
        self.update(&mut task.forbidden_tools, &["forbidden_tools", "禁止工具"], tools)?;
        self.update(&mut task.forbidden_paths, &["forbidden_paths", "禁止路径"], tools)?;
        self.update(&mut task.max_steps, &["max_steps"], count)?;
        self.update(&mut task.max_tokens, &["max_tokens"], count)?;
        self.update(&mut task.max_cost_usd, &["max_cost_usd", "max_cost"], amount)?;
        self.update(&mut task.max_seconds, &["max_seconds"], amount)?;
        Ok((id, task))
    }
}

/// Each task with its id, in the file's order. A `known` one keeps what the file has no column for.
pub fn read(bytes: &[u8], known: &HashMap<String, Task>) -> Result<Vec<(String, Task)>, Phrase> {
    let json = table_text(bytes)?.filter(|text| looks_like_json(text));
    let is_json = json.is_some();
    let sheet = match json {
        Some(text) => from_json(&text)?,
        None => Sheet::read_with(bytes, &LIST_HEADINGS)?,
    };
    sheet.refuse_doubtful_summary()?;
    let (mut tasks, mut seen) = (Vec::new(), HashMap::new());
    for row in &sheet.rows {
        let (id, task) = Cells { sheet: &sheet, row, is_json }.task(known).map_err(|why| row.fault(why))?;
        match seen.insert(id.clone(), task.clone()) {
            None => tasks.push((id, task)),
            Some(earlier) if earlier == task => {}
            Some(_) => {
                return Err(row.fault(phrase!(
                    "Task “{id}” is here twice, with differences.",
                    "任务“{id}”出现了两次，且内容不同。"
                )));
            }
        }
    }
    if tasks.is_empty() { Err(phrase!("Found no tasks.", "没有找到任何任务。")) } else { Ok(tasks) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaia_and_a_spreadsheet_give_the_same_tasks() {
        let gaia = r#"{"task_id": "a", "Question": "How many?", "Level": 2, "Final answer": "1,000", "required_tools": ["search", "add"], "max_tokens": 5000}

            {"task_id": "b", "Question": "谁？", "Level": "1", "Final answer": "?", "Annotator Metadata": {"Steps": "…"}}"#;
        let tasks = read(gaia.as_bytes(), &HashMap::new()).unwrap();
        assert_eq!(
            (tasks[0].1.tier, tasks[0].1.reference_answer.as_deref(), &tasks[1].1.reference_answer),
            (Some(Tier::Advanced), Some("1,000"), &None)
        );
        let saved = "\u{feff}My tasks\r\nTask ID;Instruction;Difficulty;Reference Answer;Required Tools;Max tokens\r\na;How many?;Medium;1,000;search、add;5,000\r\n;;\r\nb;谁？;BASIC\r\n";
        for text in [saved.to_owned(), format!("```csv\n{}Total;;;;;5000\n```", &saved[3..])] {
            assert_eq!(read(text.as_bytes(), &HashMap::new()).unwrap(), tasks);
        }
    }

    #[test]
    fn a_count_may_group_its_thousands_unless_that_could_be_a_fraction() {
        let count = |cell: &str| {
            let tasks = read(format!("id;max_tokens\na;{cell}\n").as_bytes(), &HashMap::new()).ok()?;
            tasks[0].1.max_tokens
        };
        for cell in ["5000", "5000.0", "5000,00", "5,000", "5,000.00", "5 000", "5\u{a0}000", "5\u{202f}000"]
        {
            assert_eq!(count(cell), Some(5000), "{cell}");
        }
        assert_eq!(["5.000", "2.500", "2,5", "5 6", "1,2,3", "0"].map(count), [None; 6]);
    }

    #[test]
    fn json_from_a_chat_loses_its_fence() {
        let tasks = read(b"```json\r\n[{\"id\": \"a\"}]\r\n```", &HashMap::new()).unwrap();
        assert_eq!(tasks, [("a".to_owned(), Task::default())]);
    }

    #[test]
    fn a_list_of_ids_needs_no_other_column() {
        let expected = ["7", "data|roaming"].map(|id| (id.to_owned(), Task::default()));
        for text in [
            "task_id\n7\ndata|roaming\n",
            "\u{feff}My tasks, March\r\n\r\nTask ID\r\n7\r\n\r\n\"data|roaming\"\r\n",
            "Task;;\n任务ID;;\n7;;\ndata|roaming;;\n",
            "Task\ntask_id;type\n7;\ndata|roaming;\n",
        ] {
            assert_eq!(read(text.as_bytes(), &HashMap::new()).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_spreadsheets_invisible_characters_hide_no_task_or_tool() {
        let tasks = |text: &str| read(text.as_bytes(), &HashMap::new()).unwrap();
        assert_eq!(
            tasks(
                "id,risk,type,forbidden_tools\ntask\u{a0}1\u{feff},high\u{200b},a\u{202f}b,\u{200b}delete\n"
            ),
            tasks("id,risk,type,forbidden_tools\ntask 1,high,a b,delete\n")
        );
        assert_eq!(tasks("{\"id\": \"任务\u{3000}1\"}")[0].0, "任务\u{3000}1");
    }

    #[test]
    fn a_task_named_total_is_never_lost() {
        let count = |text: &str| read(text.as_bytes(), &HashMap::new()).map(|tasks| tasks.len());
        assert_eq!(count("task_id\nsubtotal\ntotal\n"), Ok(2));
        assert_eq!(count("task_id,max_steps\na,5\nb,6\ntotal,7\n"), Ok(3));
        assert!(count("task_id,risk\na,low\ntotal,\n").unwrap_err().en.starts_with("Line 3: “total” may"));
    }

    #[test]
    fn a_missing_column_keeps_its_value_and_an_empty_cell_clears_it() {
        let known = Task { risk: Some(Risk::High), tier: Some(Tier::Basic), ..Task::default() };
        let found = read(b"task_id,type,tier\na,refund,\n", &[("a".to_owned(), known)].into()).unwrap();
        assert_eq!(
            found[0].1,
            Task { risk: Some(Risk::High), kind: Some("refund".into()), ..Task::default() }
        );
    }

    #[test]
    fn a_fault_names_its_line_and_column() {
        for (text, saying) in [
            ("task_id,risk\na,low\nb,severe\n", "Line 3: risk is “severe”, and must be low, medium or high."),
            ("{\"id\": 1}\n\n{\"question\": \"x\"}", "Line 3: A task needs its task_id."),
            (
                "task_id,max_steps\na,2.5\n",
                "Line 2: max_steps is “2.5”, and must be a whole number from 1, with no point in it.",
            ),
            ("```json\n{\"id\": 1}\n{}\n```\n", "Line 3: A task needs its task_id."),
            ("# March\n{\"id\": 1}\n", "This is not valid JSON: expected value at line 1 column 1."),
            (
                "task_id\na\nb,high\n",
                "Line 3: “high” is in a column with no heading. Name the column, or quote a value that holds the separator.",
            ),
            ("task_id,type\na,x\na,y\n", "Line 3: Task “a” is here twice, with differences."),
        ] {
            assert_eq!(read(text.as_bytes(), &HashMap::new()).unwrap_err().en, saying);
        }
    }
}
