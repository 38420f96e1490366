//! How content that was not read is reported.

use stepmark_model::{Phrase, Problem, ProblemKind, Span, opening, phrase};

/// Something in the record that no span shows for what it is.
pub struct Unread {
    /// A noun phrase that names the block or field.
    pub what: Phrase,
    span: Option<String>,
}

impl Unread {
    pub fn new(what: Phrase, span: Option<&Span>) -> Unread {
        Unread { what, span: span.map(|span| span.id.clone()) }
    }

    pub fn into_problem(self) -> Problem {
        let Phrase { en, zh } = &self.what;
        let message = phrase!(
            "Stepmark did not read {en}, so what the agent did is not fully known. See the source record, and convert it to a shape that is read, such as OpenAI chat messages or the step log.",
            "Stepmark 未能读取{zh}，因此无法完全确定智能体做了什么。请查看原始记录，并将其转换为支持的结构，如 OpenAI 聊天消息或步骤日志。"
        );
        Problem { kind: ProblemKind::UnreadContent, message, span: self.span }
    }
}

pub fn call_under(key: &str, tool: &str) -> Phrase {
    phrase!(
        "a call of {tool} in the field {key}",
        "字段 {key} 中对 {tool} 的调用",
        tool = quoted(tool),
        key = quoted(key)
    )
}

/// A name from the record, as a message shows it.
pub fn quoted(name: &str) -> String {
    format!("`{}`", opening(&name.replace(char::is_control, " "), 60))
}
