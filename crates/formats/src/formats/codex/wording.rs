//! What Codex says only in the wording of its messages and results.

use crate::json;

/// How the text starts that Codex itself sends in the user's name.
const INJECTED: [&str; 9] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "<recommended_plugins>",
    "<goal_context>",
];

pub fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|start| text.starts_with(start))
}

/// Codex wraps each attached image in two text parts of its own.
pub fn is_image_tag(text: &str) -> bool {
    text == "</image>" || text == "<image>" || text.starts_with("<image name=") && text.ends_with('>')
}

/// Whether a result's own header says that it failed. Most rollouts have no event for that.
pub fn reports_failure(result: &str) -> bool {
    let header = result.lines().take(6).take_while(|line| *line != "Output:");
    let mut codes = header.filter_map(|line| {
        line.strip_prefix("Process exited with code ").or_else(|| line.strip_prefix("Exit code: "))
    });
    let code = json::decode(result).and_then(|result| json::integer(&result["metadata"]["exit_code"]));
    code.or_else(|| codes.next()?.trim().parse().ok()).is_some_and(|code| code != 0)
        || result.starts_with("apply_patch verification failed")
}
