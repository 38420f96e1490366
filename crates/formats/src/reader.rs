//! Hands each record of a file to the format that recognises it.

use std::io::Read;

use serde_json::Value;
use stepmark_model::{Phrase, phrase};

use crate::formats::{FORMATS, Gatherer, Reading};
use crate::output::Output;
use crate::records::{Event, Place, Records, decoded};

pub struct Reader<'a> {
    pub output: Output<'a>,
    gatherer: Option<Box<dyn Gatherer>>,
    saw_unknown: bool,
    /// What was said of the first of the unknown records just read. The rest join its problem.
    unknown_streak: Option<Phrase>,
}

impl<'a> Reader<'a> {
    pub fn new(output: Output<'a>) -> Self {
        Reader { output, gatherer: None, saw_unknown: false, unknown_streak: None }
    }

    /// Reads one file. What is being gathered may go on in the next.
    pub fn read(&mut self, input: impl Read) {
        let mut text = decoded(input);
        let mut records = Records::new(&mut text);
        while !self.output.stopped
            && let Some(event) = records.next()
        {
            match event {
                Event::Record(place, record) => {
                    self.output.place = place;
                    self.record(record);
                }
                Event::Broken(place, kind, reason) => {
                    self.output.place = place;
                    self.output.report(kind, reason);
                }
                Event::NotJson(place, reason) => {
                    self.saw_unknown = true;
                    self.problem(place, reason);
                }
                Event::EndOfArray => self.finish_gathering(),
            }
        }
    }

    fn record(&mut self, record: Value) {
        if let Value::Array(items) = record {
            self.finish_gathering();
            for item in items {
                self.record(item);
            }
            return self.finish_gathering();
        }
        if let Some(gatherer) = self.gatherer.as_mut().filter(|gatherer| gatherer.continues_with(&record)) {
            self.unknown_streak = None;
            return gatherer.add(record, &mut self.output);
        }
        let Some(format) = FORMATS.iter().find(|format| (format.recognises)(&record)) else {
            // An empty row holds nothing that could be lost.
            if !record.is_null() && record.as_object().is_none_or(|map| !map.values().all(Value::is_null)) {
                self.saw_unknown = true;
                self.output.problem(self.unknown_streak.get_or_insert_with(|| unknown(&record)).clone());
            }
            return;
        };
        self.unknown_streak = None;
        self.finish_gathering();
        match format.reading {
            Reading::Each(read) => read(record, &mut self.output),
            Reading::Gathered(start) => self.gatherer.insert(start()).add(record, &mut self.output),
        }
    }

    fn problem(&mut self, place: Place, reason: Phrase) {
        self.output.place = place;
        self.output.problem(reason);
    }

    fn finish_gathering(&mut self) {
        if let Some(gatherer) = self.gatherer.take() {
            gatherer.finish(&mut self.output);
        }
    }

    pub fn finish(mut self) {
        self.finish_gathering();
        let found_none = self.output.trajectories == 0;
        if found_none && self.output.problems == 0 {
            self.saw_unknown = true;
            let reason = phrase!("The file holds no trajectory.", "文件中没有轨迹。");
            self.problem(Place { line: 1, item: None }, reason);
        }
        self.output.finish((found_none && self.saw_unknown).then(known_formats));
    }
}

fn unknown(record: &Value) -> Phrase {
    const KEYS_SHOWN: usize = 12;
    let Some(map) = record.as_object() else {
        return phrase!(
            "Found a bare string, number or boolean where a JSON object should be.",
            "此处应为 JSON 对象，实际是单独的字符串、数字或布尔值。"
        );
    };
    let mut keys: Vec<String> = map
        .keys()
        .take(KEYS_SHOWN)
        .map(|key| key.chars().filter(|c| !c.is_control()).take(40).collect())
        .collect();
    if map.len() > KEYS_SHOWN {
        keys.push("…".to_owned());
    }
    phrase!(
        "Found an object in no known format, with the keys {keys}.",
        "发现格式未知的对象，其键为 {keys}。",
        keys = keys.join(", ")
    )
}

fn known_formats() -> Phrase {
    let mut names: Vec<&str> = FORMATS.iter().map(|format| format.name).collect();
    names.sort_unstable();
    names.dedup();
    phrase!(
        "The known formats are {names}. The simplest is the step log: {shape}",
        "支持的格式有 {names}。其中最简单的是步骤日志：{shape}",
        names = names.join(", "),
        shape = r#"{"task_id": "t1", "steps": [{"step_id": 1, "thought": "…", "action": "search", "action_input": {"query": "…"}, "observation": "…", "timestamp": "2026-01-31T09:30:00Z"}]}"#
    )
}
