//! The rubric panel: the review's queue and state, its questions, and the ways of finishing it.

use leptos::prelude::*;
use stepmark_model::paths::review::review_path;
use stepmark_model::{
    Grading, MAX_NOTE, Progress, Role, TrajectoryId, TrajectoryThemes, User, Worklist, WorklistId, paths,
};

use super::comments::Comments;
use super::history::History;
use super::notices::ReviewNotices;
use super::questions::Questions;
use super::replay::Replay;
use super::sheet::Sheet;
use super::themes::Themes;
use crate::ui::language::say;
use crate::ui::numbers::duration;
use crate::ui::unsaved::notice::{OnScreen, UnsavedNotices};

#[component]
pub fn RubricPanel(replay: Replay, sheet: Sheet, themes: TrajectoryThemes, user: User) -> AnyView {
    let Grading { rubric, worklist, previous, .. } = sheet.grading.get_value();
    let rubric_title = format!("{} v{}", say(&rubric.rubric.name), rubric.version);
    let moves =
        worklist.as_ref().map(|(worklist, _)| view! { <Moves sheet worklist=worklist.id previous /> });
    let is_member = user.role != Role::Guest;
    let on_screen = OnScreen { review: replay.key, answers: sheet.answers };
    view! {
        <aside class="panel" aria-label=t!("Rubric", "评分标准")>
            <header class="stack">
                {worklist.map(|(worklist, progress)| view! { <WorklistHeading worklist progress /> })}
                <p class="heading">
                    <a class="clip muted" href=is_member.then(|| paths::rubrics::VERSION.with(rubric.id))>
                        {rubric_title}
                    </a>
                    <SaveStatus sheet />
                </p>
            </header>
            <div class="questions">
                <ReviewNotices sheet />
                <Questions replay sheet />
                {is_member.then(|| view! { <Themes sheet themes user=user.clone() /> })}
                <History sheet />
                <Comments replay sheet user />
            </div>
            <footer class="stack">
                <UnsavedNotices outbox=sheet.outbox on_screen />
                {move || {
                    sheet
                        .complaint
                        .get()
                        .map(|text| {
                            view! {
                                <p class="notice" role="alert">
                                    {text}
                                </p>
                            }
                        })
                }}
                <SubmitButton sheet />
                <div class="row moves">{moves} <span class="grow"></span> <ActiveTime sheet /></div>
            </footer>
        </aside>
    }
    .into_any()
}

#[component]
fn WorklistHeading(worklist: Worklist, progress: Progress) -> AnyView {
    let Progress { done, total } = progress;
    let instructions = (!worklist.instructions.is_empty()).then(|| {
        view! {
            <details>
                <summary>{t!("Instructions", "评审说明")}</summary>
                <p class="lines">{worklist.instructions.clone()}</p>
            </details>
        }
    });
    view! {
        <p class="heading">
            <a class="clip" href=worklist.path()>
                {worklist.name.clone()}
            </a>
            <span class="nowrap muted">{tf!("{done} of {total} done", "已完成 {done} / {total}")}</span>
        </p>
        {instructions}
    }
    .into_any()
}

/// Going back, and skipping.
#[component]
fn Moves(sheet: Sheet, worklist: WorklistId, previous: Option<TrajectoryId>) -> AnyView {
    let back = previous.map(|trajectory| {
        let path = review_path(trajectory, Some(worklist), "");
        view! {
            <a data-key="b" href=path>
                {t!("← Previous", "← 上一条")}
            </a>
        }
    });
    let trajectory = sheet.replay.key.trajectory;
    let can_skip = untrack(|| sheet.submitted()).is_none();
    view! {
        {back}
        {can_skip.then(|| view! { <Skip worklist trajectory /> })}
    }
    .into_any()
}

#[component]
fn Skip(worklist: WorklistId, trajectory: TrajectoryId) -> AnyView {
    view! {
        <button class="link" data-key="l" data-open="#skip">
            {t!("Skip…", "跳过…")}
        </button>
        <dialog id="skip" aria-label=t!("Skip", "跳过")>
            <form class="stack narrow" method="post" action=paths::queues::SKIP.with(worklist) data-inline>
                <input type="hidden" name="trajectory" value=trajectory.to_string() />
                <label>
                    {t!(
                        "Why are you skipping it? The lead will see this.", "为什么跳过？负责人会看到原因。"
                    )} <input name="reason" required maxlength=MAX_NOTE />
                </label>
                <div>
                    <button class="primary">{t!("Skip and open the next", "跳过并打开下一条")}</button>
                </div>
            </form>
        </dialog>
    }
    .into_any()
}

#[component]
fn ActiveTime(sheet: Sheet) -> AnyView {
    let seconds = Memo::new(move |_| sheet.clock.active_ms.get() / 1000);
    let text = move || match seconds.get() {
        0..60 => t!("Active time is recorded", "活跃时间会被记录").to_owned(),
        seconds => {
            tf!("Active time, recorded: {time}", "已记录活跃时间：{time}", time = duration(seconds * 1000))
        }
    };
    let how = t!(
        "Leads can export it. A pause counts for a minute at most, and time in other windows does not count.",
        "负责人可以导出该时间。每次停顿最多计一分钟，切换到其他窗口的时间不计入。"
    );
    view! {
        <span class="muted" title=how>
            {text}
        </span>
    }
    .into_any()
}

#[derive(Clone, Copy, PartialEq)]
enum SaveState {
    Untouched,
    Saving,
    Stuck,
    Saved,
    Submitted,
}

impl SaveState {
    fn of(sheet: Sheet) -> SaveState {
        if sheet.outbox.has_unsaved(sheet.replay.key) {
            if sheet.outbox.is_stuck() { SaveState::Stuck } else { SaveState::Saving }
        } else if sheet.has_unsent_marks() {
            if sheet.unsent_marks.read().are_stuck { SaveState::Stuck } else { SaveState::Saving }
        } else if sheet.is_submitted() {
            SaveState::Submitted
        } else if sheet.answers.read().is_empty() {
            SaveState::Untouched
        } else {
            SaveState::Saved
        }
    }
}

#[component]
fn SaveStatus(sheet: Sheet) -> AnyView {
    let state = Memo::new(move |_| SaveState::of(sheet));
    let class = move || match state.get() {
        SaveState::Untouched | SaveState::Saving => "nowrap muted",
        SaveState::Stuck => "nowrap error",
        SaveState::Saved | SaveState::Submitted => "nowrap saved",
    };
    let text = move || match state.get() {
        SaveState::Untouched => "",
        SaveState::Saving => t!("Saving…", "保存中…"),
        SaveState::Stuck => t!("Not saved", "未保存"),
        SaveState::Saved => t!("Saved ✓", "已保存 ✓"),
        SaveState::Submitted => t!("Submitted ✓", "已提交 ✓"),
    };
    view! {
        <span id="save-state" role="status" class=class>
            {text}
        </span>
    }
    .into_any()
}

#[component]
fn SubmitButton(sheet: Sheet) -> AnyView {
    let in_worklist = sheet.grading.read_value().worklist.is_some();
    let label = move || match sheet.missing().len() {
        0 if sheet.horizon.read().is_some() => t!("Confirm and go on", "确认并继续").to_owned(),
        left if sheet.horizon.read().is_some() => tf!("Confirm ({left} to answer)", "确认（还有 {left} 题）"),
        0 if sheet.is_submitted() && in_worklist => t!("Next", "下一条").to_owned(),
        0 if sheet.is_submitted() => t!("Submitted", "已提交").to_owned(),
        0 if sheet.submitted().is_some() => t!("Submit changes", "提交修改").to_owned(),
        0 => t!("Submit", "提交").to_owned(),
        left => tf!("Submit ({left} to answer)", "提交（还有 {left} 题）"),
    };
    view! {
        <button
            id="submit"
            class:primary=move || sheet.missing().is_empty()
            disabled=move || sheet.is_held_up() || (sheet.is_submitted() && !in_worklist)
            on:click=move |_| sheet.submit()
        >
            {label}
            <kbd>"⏎"</kbd>
        </button>
    }
    .into_any()
}
