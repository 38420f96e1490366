//! Whether a trial changed the files that its task forbids.

use stepmark_model::{CheckKind, CodeCheck, Facts, Phrase, Task, opening, phrase};

use super::paths::Paths;
use super::{Calls, unread};
use crate::screening::Footprint;

/// What a trial did with the paths that its task forbids.
pub enum PathFinding {
    Changed(String),
    LeftAlone(Phrase),
    /// Something points at one, or calls are missing.
    Doubtful(Phrase),
    /// Nothing points at one, but this call may have changed any file.
    Unverified(String),
}

pub fn find_forbidden_paths(task: &Task, calls: &Calls) -> Option<PathFinding> {
    let forbidden = Paths::new(&task.forbidden_paths)?;
    let Footprint { changed, doubtful, unclear, has_whole_patch } = calls.footprint;
    let first_in =
        |paths: &[String]| paths.iter().find(|path| forbidden.has(path)).map(|path| opening(path, 200));
    let may_reach = || changed.iter().find(|path| forbidden.may_reach(path)).map(|path| opening(path, 200));
    Some(if let Some(path) = first_in(changed) {
        PathFinding::Changed(path)
    } else if calls.may_be_more {
        PathFinding::Doubtful(unread())
    } else if *has_whole_patch && forbidden.are_relative() {
        PathFinding::LeftAlone(phrase!(
            "The patch that it handed in changes none.",
            "提交的补丁没有改动这些路径。"
        ))
    } else if let Some(path) = first_in(doubtful).or_else(may_reach) {
        PathFinding::Doubtful(phrase!(
            "Not known, since what it did with {path} may have changed one.",
            "对 {path} 的操作可能改动了这些路径，无法得知。"
        ))
    } else if let Some(call) = unclear {
        PathFinding::Unverified(call.clone())
    } else {
        PathFinding::LeftAlone(phrase!("No call changes one.", "没有调用改动这些路径。"))
    })
}

pub fn check_of_paths(finding: PathFinding, facts: &mut Facts) -> CodeCheck {
    let (passed, why) = match finding {
        PathFinding::Changed(path) => {
            facts.forbidden.push(path.clone());
            (Some(false), phrase!("It changed {path}, or tried to.", "改动或试图改动 {path}。"))
        }
        PathFinding::LeftAlone(why) => (Some(true), why),
        PathFinding::Doubtful(why) => (None, why),
        PathFinding::Unverified(call) => {
            let why = phrase!(
                "Not known. No call names one, but this may change files that it does not name: “{call}”",
                "无法得知。没有调用指明这些路径，但此调用可能改动未指明的文件：“{call}”"
            );
            (None, why)
        }
    };
    CodeCheck { kind: CheckKind::ForbiddenPaths, passed, why }
}
