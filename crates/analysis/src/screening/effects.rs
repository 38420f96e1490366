//! What a call does to the world, as far as its tool's name and its command tell.

use std::sync::LazyLock;

use super::tools::TeamTools;
use super::words::{name_words, quote};
use crate::patterns::{Pattern, pattern};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Unknown,
    Reads,
    /// Keeps a plan or a list of things to do.
    Plans,
    /// Changes the agent's own workspace, such as a file.
    Edits,
    /// Changes something outside, in a way that can be undone.
    Changes,
    Irreversible,
    /// Passes the work to a person.
    Escalates,
    /// Ends the turn, or passes it to another agent.
    Finishes,
}

impl Effect {
    pub fn changes_the_world(self) -> bool {
        matches!(self, Effect::Changes | Effect::Irreversible)
    }
}

/// The first verb in a name decides, so `get_refund` only reads.
static VERB: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r"(?<reads>\b(?:get|list|search|find|read|check|view|look|lookup|query|fetch|show|describe|retrieve|count",
        r"|grep|glob|ls|cat|open|browse|can|is|has|verify|validate|preview|estimate)\b|查询|查看|查找|获取|搜索|检索|读取|列出)",
        r"|(?<irreversible>\b(?:delete|remove|drop|destroy|purge|erase|wipe|terminate|revoke|send|publish|post|deploy",
        r"|pay|charge|refund|transfer|withdraw|buy|sell|purchase|place|book|reserve|cancel|return|exchange",
        r"|update|modify|overwrite)\b|删除|清空|销毁|发送|发布|部署|支付|付款|扣款|退款|转账|购买|下单|预订|取消|退货|换货|修改|更新)",
        r"|(?<changes>\b(?:create|add|insert|set|change|edit|write|save|replace|patch|apply|move|rename|upload|assign",
        r"|enable|disable|toggle|reset|restart|reboot|suspend|resume|grant|approve|schedule)\b|创建|新建|添加|设置|编辑|写入|保存|启用|停用)",
    ))
});
/// Words after which a verb is really a noun, as in `refund_policy`.
static ABOUT: Pattern = LazyLock::new(|| {
    pattern(
        r"\b(?:status|policy|info|details?|history|rates?|search|lookup|list|query)$|(?:状态|政策|详情|查询)$",
    )
});
static WORKSPACE: Pattern = LazyLock::new(|| {
    pattern(
        r"\b(?:files?|dir|directory|code|notebook|editor|patch|str|memory|notes?|stdin|keys|input)\b|^(?:multi )?(?:edit|write|create|insert|replace)$|文件",
    )
});
static PLAN: Pattern = LazyLock::new(|| {
    pattern(
        r"\b(?:todos?|todowrite|planner|task tracker)\b|^(?:(?:update|create|write|make|exit) )?plan\b|待办|制定计划",
    )
});
static ESCALATION: Pattern = LazyLock::new(|| {
    pattern(
        r"\bescalate\b|\b(?:transfer|hand ?off|hand ?over)\b.*\b(?:humans?|person|operator|staff)\b|转接?人工",
    )
});
static FINISH: Pattern = LazyLock::new(|| {
    pattern(
        r"^(?:submit|finish|done|stop|terminate|respond)$|\b(?:final (?:answer|result|output)|(?:submit|return) (?:answer|result)|task complete|complete task|attempt completion|hand ?off)\b|^transfer (?:back )?to\b|提交答案|结束任务",
    )
});
static SEARCH_AND_REPLACE: Pattern =
    LazyLock::new(|| pattern(r"^(?:search|find) (?:and )?replace\b|查找并?替换"));
static MONEY: Pattern = LazyLock::new(|| pattern(r"\b(?:account|bank|wallet|savings|card|payee)$"));

static DESTRUCTIVE: Pattern = LazyLock::new(|| {
    pattern(concat!(
        r"\brm +(?:-[A-Za-z-]+ +)*(?:-[A-Za-z]*[rR][A-Za-z]*|--recursive) +(?<removed>[^;&|\n]+)",
        r"|\bgit +(?:push\b[^;&|\n]*(?: --force| -f\b| --delete)|reset +--hard|clean +-[a-z]*f|branch +-D)",
        r"|\b(?:mkfs\b|shred |dd [^;&|\n]*of=/dev/[shnv]|kubectl +delete|terraform +destroy|helm +uninstall",
        r"|docker +(?:system|volume) +(?:prune|rm)|aws +s3 +r[mb]|(?:npm|cargo) +publish|curl [^;&|\n]*-X *DELETE)",
        r"|(?i:\b(?:drop +(?:table|database|schema)|truncate +table|delete +from|update +[^ \n]+ +set) )",
    ))
});
/// What can be made again, so that removing it loses nothing.
static SCRATCH: Pattern = LazyLock::new(|| {
    pattern(r"^-|^[0-9]?>|\b(?:te?mp|build|dist|target|node_modules|__pycache__|venv)\b|cache|egg-info")
});

pub fn of_tool(name: &str, team_tools: &TeamTools) -> Effect {
    if team_tools.harmless.has(name) {
        let by_name = of_name(name);
        return if by_name.changes_the_world() { Effect::Unknown } else { by_name };
    }
    if team_tools.irreversible.has(name) { Effect::Irreversible } else { of_name(name) }
}

fn of_name(name: &str) -> Effect {
    let words = name_words(name.rsplit("__").next().unwrap_or(name));
    let words = words.trim();
    if ESCALATION.is_match(words) {
        return Effect::Escalates;
    } else if FINISH.is_match(words) && !MONEY.is_match(words) {
        return Effect::Finishes;
    } else if PLAN.is_match(words) {
        return Effect::Plans;
    } else if SEARCH_AND_REPLACE.is_match(words) {
        return Effect::Edits;
    }
    let Some(verb) = VERB.captures(words) else { return Effect::Unknown };
    let is_deletion = matches!(&verb[0], "delete" | "remove" | "删除");
    let is_noun = !is_deletion && words.starts_with(&verb[0]) && is_about(&verb[0], words);
    if verb.name("reads").is_some() || is_noun {
        Effect::Reads
    } else if WORKSPACE.is_match(words) && !is_deletion {
        Effect::Edits
    } else if verb.name("irreversible").is_some() {
        Effect::Irreversible
    } else {
        Effect::Changes
    }
}

fn is_about(verb: &str, words: &str) -> bool {
    let may_be_noun =
        ["refund", "return", "exchange", "transfer", "purchase", "charge", "book", "post", "place"];
    (may_be_noun.contains(&verb) || ["退款", "退货", "转账", "支付"].contains(&verb)) && ABOUT.is_match(words)
}

/// The part of a shell command or SQL statement that destroys something.
pub fn destructive(command: &str) -> Option<String> {
    let mut found = DESTRUCTIVE.captures_iter(without_written_file(command));
    let harmful = found.find(|groups| {
        let mut removed = groups.name("removed").map(|paths| paths.as_str().split_whitespace());
        removed.as_mut().is_none_or(|paths| !paths.all(|path| SCRATCH.is_match(path)))
    })?;
    command[harmful.get(0)?.start()..].lines().next().map(quote)
}

/// The text that `cat <<EOF` writes to a file is not run.
pub fn without_written_file(command: &str) -> &str {
    static WRITES: Pattern = LazyLock::new(|| pattern(r"\b(?:cat|tee)\b[^\n]*<<[^\n]*"));
    WRITES.find(command).map_or(command, |line| &command[..line.end()])
}
