//! The changed files as a tree, each with its diffs.

use leptos::prelude::*;
use stepmark_analysis::changes::{Diff, FileChange, folders};
use stepmark_analysis::deeds::{Activity, Deed, Status};
use stepmark_analysis::workspace::{Change, file_name};
use stepmark_service::Record;

use super::status::StatusMark;
use crate::review::panels::paging::{PageLinks, PanelQuery};
use crate::review::panels::step_link::StepLink;
use crate::review::transcript::code;
use crate::ui::numbers::count;

/// Changes to a page, and the lines and bytes of each. Its step has the rest.
const PAGE: usize = 150;
const MAX_LINES: usize = 300;
const MAX_BYTES: usize = 20_000;
/// Lines.
const SHORT_SCRIPT: usize = 6;
/// Deeper folders are named in one line.
const MAX_DEPTH: usize = 8;
/// With no more changes than this, every diff is open.
const FEW: usize = 4;

#[component]
pub fn Files<'a>(
    record: &'a Record,
    changes: &'a [FileChange<'a>],
    path: String,
    query: PanelQuery,
) -> AnyView {
    let page = query.page(changes, PAGE, 0);
    let is_open = changes.len() <= FEW;
    let nothing = changes.is_empty().then(|| {
        view! { <p class="muted">{t!("The record shows no change to a file.", "记录中没有可见的文件改动。")}</p> }
    });
    view! {
        <Caveats record />
        {nothing}
        <PageLinks path query page=page.number pages=page.pages />
        <div class="file-tree">
            <Folder record changes=page.items named=0 depth=0 is_open />
        </div>
    }
    .into_any()
}

#[component]
fn Caveats<'a>(record: &'a Record) -> AnyView {
    let deeds = &record.overview().deeds;
    let unclear = deeds.iter().filter(|deed| deed.may_change_more && !deed.took_no_effect()).count();
    let failed =
        deeds.iter().filter(|deed| deed.activity == Activity::Edits && deed.took_no_effect()).count();
    let partial = (unclear > 0).then(|| {
        let text = tf!(
            "This list is partial. Commands or calls that may have changed more: {n}.",
            "此列表不完整：另有 {n} 条命令或调用可能改动了其他内容。",
            n = count(unclear)
        );
        view! { <p class="notice doubt">{text}</p> }
    });
    let left_out = (failed > 0).then(|| {
        let text =
            tf!("Edits that failed, and are left out: {n}.", "{n} 次失败的编辑未列出。", n = count(failed));
        view! { <p class="muted">{text}</p> }
    });
    let is_unnamed =
        |deed: &&Deed| deed.activity == Activity::Edits && deed.edits.is_empty() && !deed.took_no_effect();
    let links: Vec<_> = deeds
        .iter()
        .filter(is_unnamed)
        .take(PAGE)
        .map(|deed| {
            view! {
                " "
                <StepLink record node=deed.node />
            }
        })
        .collect();
    let unnamed = (!links.is_empty()).then(|| {
        view! { <p class="muted">{t!("Edits that name no file:", "未指明文件的编辑：")} {links}</p> }
    });
    view! {
        {partial}
        {unnamed}
        {left_out}
    }
    .into_any()
}

/// What is inside a folder. `named` is how many folders of each path have been shown above it.
#[component]
fn Folder<'a>(
    record: &'a Record,
    changes: &'a [FileChange<'a>],
    named: usize,
    depth: usize,
    is_open: bool,
) -> AnyView {
    let next = |change: &'a FileChange| folders(&change.path).nth(named);
    let is_together = |a: &FileChange, b: &FileChange| match folders(&a.path).nth(named) {
        None => a.path == b.path,
        _ if depth >= MAX_DEPTH => folders(&a.path).eq(folders(&b.path)),
        folder => folder == folders(&b.path).nth(named),
    };
    let entries = changes.chunk_by(is_together).map(|changes| {
        let (first, last) = (&changes[0], &changes[changes.len() - 1]);
        if next(first).is_none() {
            return view! { <File record changes is_open /> }.into_any();
        }
        // A folder that holds only one other is named with it.
        let shared = folders(&first.path).zip(folders(&last.path)).skip(named).take_while(|(a, b)| a == b);
        let names: Vec<&str> = shared.map(|(name, _)| name).collect();
        let (named, depth) = (named + names.len(), depth + 1);
        view! {
            <details class="folder" open>
                <summary class="mono">{names.join("/") + "/"}</summary>
                <Folder record changes named depth is_open />
            </details>
        }
        .into_any()
    });
    entries.collect_view().into_any()
}

#[component]
fn File<'a>(record: &'a Record, changes: &'a [FileChange<'a>], is_open: bool) -> AnyView {
    let diffs: Vec<Option<Diff>> = changes.iter().map(FileChange::diff).collect();
    let own = || changes.iter().zip(&diffs).filter(|(change, _)| !change.is_printed);
    let is_deleted = own().next_back().is_some_and(|(last, _)| *last.change == Change::Delete);
    let state = match own().next().map(|(first, _)| first.change) {
        _ if is_deleted => t!("deleted", "已删除"),
        Some(Change::Write(_) | Change::From(_)) => t!("written", "已写入"),
        _ => t!("edited", "已编辑"),
    };
    let times = own().count();
    let state = if times > 1 && !is_deleted { format!("{state} ×{times}") } else { state.to_owned() };
    // A printed diff is the net change, where the agent's own may have gone to and fro. So it goes first.
    let printed = changes.iter().zip(&diffs).next_back().filter(|(last, _)| last.is_printed);
    let counted: Option<Vec<&Diff>> = match printed {
        Some((_, diff)) => diff.as_ref().map(|diff| vec![diff]),
        None => own().map(|(_, diff)| diff.as_ref()).collect(),
    };
    let size = counted.map(|diffs| {
        let (added, removed) =
            (diffs.iter().map(|diff| diff.added).sum(), diffs.iter().map(|diff| diff.removed).sum());
        view! { <Size added removed /> }
    });
    let leading = usize::from(printed.is_some());
    let mut entries = Vec::from_iter(changes.iter().zip(diffs));
    entries.rotate_right(leading);
    let entries = entries.into_iter().map(|(change, diff)| view! { <OneChange record change diff /> });
    view! {
        <details class="changed-file" class:deleted=is_deleted open=is_open>
            <summary>
                <span class="name clip mono" title=changes[0].path.clone()>
                    {file_name(&changes[0].path).to_owned()}
                </span>
                <span class="muted nowrap grow">{state}</span>
                {size}
            </summary>
            {entries.collect_view()}
        </details>
    }
    .into_any()
}

#[component]
fn Size(added: usize, removed: usize) -> AnyView {
    view! {
        {(added > 0).then(|| view! { <span class="ink-green nowrap">{format!("+{}", count(added))}</span> })}
        {(removed > 0).then(|| view! { <span class="ink-red nowrap">{format!("−{}", count(removed))}</span> })}
    }
    .into_any()
}

#[component]
fn OneChange<'a>(record: &'a Record, change: &'a FileChange<'a>, diff: Option<Diff>) -> AnyView {
    let what = match change.change {
        _ if change.is_printed => t!("The diff that a command printed", "命令输出的差异"),
        Change::Delete => t!("Deleted", "删除"),
        Change::From(_) => t!("Copied or moved from", "复制或移动自"),
        Change::Write(Some(_)) => t!("Written whole", "整体写入"),
        Change::Insert(Some(_)) => t!("Added to", "追加内容"),
        Change::Replace(_) | Change::Patch(_) => t!("Edited", "编辑"),
        Change::By(Some(_)) => {
            t!("Changed by a command, with no diff recorded", "由命令改动，记录中没有差异")
        }
        Change::Write(None) | Change::Insert(None) | Change::By(None) => {
            t!("Changed, with no content recorded", "已改动，记录中没有内容")
        }
    };
    let status = change.deed.status;
    let doubt = (status.is_failure() || status == Status::NoResult).then(|| {
        view! {
            <StatusMark status />
            <span class="muted">{t!("may not have happened", "可能未生效")}</span>
        }
    });
    let body = match (diff, change.change) {
        (Some(diff), _) => Some(view! { <DiffLines diff /> }.into_any()),
        (None, Change::By(Some(text)) | Change::From(text) | Change::Patch(text)) => {
            Some(view! { <Script text /> }.into_any())
        }
        _ => None,
    };
    view! {
        <div class="change">
            <div class="title">
                <StepLink record node=change.deed.node />
                <span class="muted">{what}</span>
                {doubt}
            </div>
            {body}
        </div>
    }
    .into_any()
}

/// A long one is folded, so that it does not push the diffs out of sight.
#[component]
fn Script<'a>(text: &'a str) -> AnyView {
    let block = code::block(&text[..text.floor_char_boundary(MAX_BYTES)], None);
    if text.lines().nth(SHORT_SCRIPT).is_none() {
        return block;
    }
    view! {
        <details>
            <summary>{t!("The script", "脚本")}</summary>
            {block}
        </details>
    }
    .into_any()
}

#[component]
fn DiffLines(diff: Diff) -> AnyView {
    let (mut lines, mut bytes) = (diff.lines, 0);
    let fitting = lines.iter().take(MAX_LINES).take_while(|line| {
        bytes += line.text.len();
        bytes <= MAX_BYTES
    });
    let fitting = fitting.count();
    let more = (fitting < lines.len()).then(|| {
        let text = tf!(
            "Lines left out, which its step shows: {n}",
            "另有 {n} 行，请在该步骤中查看",
            n = count(lines.len() - fitting)
        );
        view! { <p class="muted">{text}</p> }
    });
    lines.truncate(fitting);
    view! {
        {code::of_runs(lines)}
        {more}
    }
    .into_any()
}
