//! The rubric panel. The question at hand is open with its anchors; the others are a line each.

use leptos::prelude::*;
use stepmark_model::paths::review::review_path;
use stepmark_model::{About, MAX_NOTE, Outside, Question, User, Worklist, paths};

use super::comments::comments;
use super::history::history;
use super::replay::Replay;
use super::sheet::Sheet;
use crate::rubrics::question::{Steps, question};
use crate::ui::browser;
use crate::ui::language::say;
use crate::ui::numbers::duration;
use crate::ui::unsaved::notice;

pub fn panel(replay: Replay, sheet: Sheet, reader: &User) -> AnyView {
    let grading = sheet.grading.get_value();
    let rubric = &grading.rubric;
    let moves =
        grading.worklist.as_ref().map(|(worklist, _)| moves(replay, sheet, worklist, grading.previous));
    let worklist = grading.worklist.clone().map(|(worklist, own)| {
        let instructions = (!worklist.instructions.is_empty()).then(|| {
            view! { <details><summary>{t!("Instructions", "评审说明")}</summary><p class="lines">{worklist.instructions.clone()}</p></details> }
        });
        view! {
            <p class="heading">
                <a class="clip" href=worklist.path()>{worklist.name.clone()}</a>
                <span class="nowrap muted">{tf!("{done} of {total} done", "已完成 {done} / {total}", done = own.done, total = own.total)}</span>
            </p>
            {instructions}
        }
    });
    let can_mark = !grading.points_fixed
        && rubric.rubric.criteria.iter().any(|criterion| criterion.about == About::DecisionPoint);
    let proposed = grading.proposals.len();
    let sent_back = grading
        .sent_back
        .map(|note| view! { <p class="notice lines"><b>{t!("Sent back: ", "已退回：")}</b>{note}</p> });
    let outside = grading.outside.map(|Outside { why, open_in }| {
        let link = open_in.map(|id| view! { " " <a href=review_path(replay.key.trajectory, Some(id), "")>{t!("Review it there", "前往评审")}</a> });
        view! { <p class="notice caution" id="outside">{say(&why)} {link}</p> }
    });
    let hides_future = grading.worklist.as_ref().is_some_and(|(list, _)| list.hides.future);
    let hint = move || {
        if sheet.is_held_up() {
            let text = t!(
                "A queue or round of yours hides what follows this decision, so you cannot finish this review until the trajectory has been reviewed there.",
                "你所在的某个队列或轮次隐藏了此决策之后的内容，因此在该轨迹于其中评审完毕之前，你无法完成此评审。"
            );
            return Some(view! { <p class="notice">{text}</p> }.into_any());
        }
        if hides_future && sheet.points.read().is_empty() {
            let text = t!(
                "This record has no decision to stop at, so all of it is shown but its outcome.",
                "此记录没有可供停下的决策点，因此除结果外全部显示。"
            );
            return Some(view! { <p class="notice">{text}</p> }.into_any());
        }
        if let later @ 1.. = sheet.later_points.read().len() {
            let text = tf!(
                "Decision points marked since you submitted: {later}. ",
                "你提交之后新增了 {later} 个决策点。"
            );
            let offer = view! { <button class="link" on:click=move |_| sheet.adopt_later_points()>{t!("Grade them too", "一并评分")}</button> };
            return Some(view! { <p class="notice">{text} {offer}</p> }.into_any());
        }
        if sheet.horizon.read().is_some() {
            let text = t!(
                "No hindsight: the record stops at this decision. Confirm your answer to see what followed.",
                "不看后续：记录止于当前决策。确认答案后才能看到之后的内容。"
            );
            return Some(view! { <p class="notice">{text}</p> }.into_any());
        }
        let text = t!(
            "No decision points yet. Press D on a step that, if it were wrong, could not be put right later.",
            "还没有决策点。若某一步一旦出错便难以挽回，请选中它并按 D。"
        );
        let offer = (proposed > 0).then(|| {
            let label = tf!("Use the {proposed} that screening proposes (A)", "采用筛查建议的 {proposed} 个（A）");
            view! { " " <button class="link" data-key="a" on:click=move |_| sheet.take_proposals()>{label}</button> }
        });
        (can_mark && sheet.points.read().is_empty())
            .then(|| view! { <p class="notice">{text} {offer}</p> }.into_any())
    };
    Effect::new(move || {
        sheet.active.track();
        request_animation_frame(|| {
            browser::find(".question.active").into_iter().for_each(|open| browser::scroll_nearest(&open))
        });
    });
    view! {
        <aside class="panel" aria-label=t!("Rubric", "评分标准")>
            <header class="stack">
                {worklist}
                <p class="heading">
                    <a class="clip muted" href=paths::rubrics::VERSION.with(rubric.id)>{format!("{} v{}", say(&rubric.rubric.name), rubric.version)}</a>
                    {save_state(replay, sheet)}
                </p>
            </header>
            <div class="questions">
                {outside}
                {sent_back}
                {hint}
                <For each=move || sheet.questions.get() key=Question::clone children=move |asked| entry(replay, sheet, asked) />
                {move || history(replay, sheet)}
                {comments(replay, sheet, reader)}
            </div>
            <footer class="stack">
                {notice::notice(sheet.outbox, Some((replay.key, sheet.answers)))}
                {move || sheet.complaint.get().map(|text| view! { <p class="notice" role="alert">{text}</p> })}
                {submit_button(sheet)}
                <div class="row moves">{moves} <span class="grow"></span> {active_time(sheet)}</div>
            </footer>
        </aside>
    }
    .into_any()
}

/// Going back, and skipping.
fn moves(replay: Replay, sheet: Sheet, worklist: &Worklist, previous: Option<i64>) -> AnyView {
    let back = previous.map(|id| view! { <a data-key="b" href=review_path(id, Some(worklist.id), "")>{t!("← Previous", "← 上一条")}</a> });
    let skip = untrack(|| sheet.submitted()).is_none().then(|| {
        view! {
            <button class="link" data-key="l" data-open="#skip">{t!("Skip…", "跳过…")}</button>
            <dialog id="skip" aria-label=t!("Skip", "跳过")>
                <form class="stack narrow" method="post" action=paths::queues::SKIP.with(worklist.id) data-inline>
                    <input type="hidden" name="trajectory" value=replay.key.trajectory />
                    <label>{t!("Why are you skipping it? The lead will see this.", "为什么跳过？负责人会看到原因。")}<input name="reason" required maxlength=MAX_NOTE /></label>
                    <div><button class="primary">{t!("Skip and open the next", "跳过并打开下一条")}</button></div>
                </form>
            </dialog>
        }
    });
    view! { {back} {skip} }.into_any()
}

fn active_time(sheet: Sheet) -> AnyView {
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
    view! { <span class="muted" title=how>{text}</span> }.into_any()
}

fn save_state(replay: Replay, sheet: Sheet) -> AnyView {
    let state = Memo::new(move |_| match sheet.outbox.has_unsaved(replay.key) {
        true if sheet.outbox.is_stuck() => ("error", t!("Not saved", "未保存")),
        true => ("muted", t!("Saving…", "保存中…")),
        false if sheet.is_submitted() => ("saved", t!("Submitted ✓", "已提交 ✓")),
        false if sheet.answers.read().is_empty() => ("muted", ""),
        false => ("saved", t!("Saved ✓", "已保存 ✓")),
    });
    view! { <span id="save-state" role="status" class=move || format!("nowrap {}", state.get().0)>{move || state.get().1}</span> }.into_any()
}

fn submit_button(sheet: Sheet) -> AnyView {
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
        <button id="submit" class:primary=move || sheet.missing().is_empty() disabled=move || sheet.is_held_up() || sheet.is_submitted() && !in_worklist on:click=move |_| sheet.submit()>
            {label} <kbd>"⏎"</kbd>
        </button>
    }
    .into_any()
}

fn entry(replay: Replay, sheet: Sheet, asked: Question) -> Option<AnyView> {
    let criterion = StoredValue::new(sheet.criterion(&asked)?);
    let key = asked.criterion.clone();
    let asked = StoredValue::new(asked);
    let is_active = Memo::new(move |_| sheet.active.read().as_ref() == Some(&asked.read_value()));
    let answer = Memo::new(move |_| sheet.answer_to(&asked.read_value()));
    let title = Memo::new(move |_| {
        let asked = asked.get_value();
        sheet
            .questions
            .read()
            .iter()
            .find(|other| other.span == asked.span)
            .filter(|first| **first == asked)?;
        let points = sheet.points.read();
        Some(match points.iter().position(|span| *span == asked.span) {
            None => t!("The whole trajectory", "整条轨迹").to_owned(),
            Some(place) if sheet.horizon.read().is_some() => {
                tf!(
                    "Step {step} · decision point {n}",
                    "第 {step} 步 · 决策点 {n}",
                    step = replay.step_of(&asked.span).unwrap_or_default(),
                    n = place + 1
                )
            }
            Some(place) => tf!(
                "Step {step} · decision point {n} of {total}",
                "第 {step} 步 · 决策点 {n} / {total}",
                step = replay.step_of(&asked.span).unwrap_or_default(),
                n = place + 1,
                total = points.len(),
            ),
        })
    });
    // Answering a step that is not the one on screen is the easiest slip to make.
    let go_to_step = move || {
        let span = asked.get_value().span;
        let step = replay
            .step_of(&span)
            .filter(|_| is_active.get() && replay.step_span().as_ref() != Some(&span))?;
        Some(
            view! { <button class="link" on:click=move |_| sheet.activate(Some(asked.get_value()))>{tf!("Show step {step}", "查看第 {step} 步")}</button> },
        )
    };
    let on_answer = Callback::new(move |(answer, move_on)| sheet.answer(answer, move_on));
    let steps = Steps {
        selected: Signal::derive(move || replay.step_span()),
        number_of: Callback::new(move |span: String| replay.step_of(&span)),
        // Not `select`, which would put another decision point's question at hand.
        show: Callback::new(move |span: String| {
            replay.index_of(&span).into_iter().for_each(|index| replay.look_at(index))
        }),
        quote: Callback::new(move |()| sheet.quote()),
    };
    let body = move || {
        if is_active.get() {
            return untrack(|| question(criterion.get_value(), answer.into(), on_answer, Some(steps)));
        }
        let given = answer.get();
        let summary = if given.is_given() { sheet.describe(&given) } else { "…".to_owned() };
        let note = (!given.note.is_empty())
            .then(|| view! { <span class="example clip">{given.note.clone()}</span> });
        view! {
            <button class="closed" on:click=move |_| sheet.activate(Some(asked.get_value()))>
                <span>{say(&criterion.read_value().question)}</span> <b class="clip">{summary}</b> {note}
                {given.quotes.into_iter().map(|quote| view! { <q class="example clip">{quote.text}</q> }).collect_view()}
            </button>
        }
        .into_any()
    };
    let entry = view! {
        <div class="question" class:active=is_active data-criterion=key>
            {move || title.get().map(|title| view! { <h2 class="heading">{title} {go_to_step}</h2> })}
            {body}
        </div>
    };
    Some(entry.into_any())
}
