//! The next thing to do about a run, with the way to do it.

use leptos::prelude::*;
use stepmark_analysis::report::NextStep;
use stepmark_analysis::themes::Share;
use stepmark_http::Visit;
use stepmark_model::paths::themes::{notes_path, second_look_path, theme_path};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Outcome, Role};
use stepmark_service::RunAnswer;

use super::links::FigureLinks;
use crate::trajectories::draw_link::first_look_path;
use crate::ui::fields::HiddenField;

/// How many to read at a time.
const BATCH: usize = 10;

fn link(label: &'static str, path: String) -> AnyView {
    view! {
        <a class="button primary" href=path>
            {label}
        </a>
    }
    .into_any()
}

#[component]
fn ReadMoreButton<'a>(share: &'a Share) -> AnyView {
    view! {
        <form method="post" action=paths::queues::WIDEN.with(share.queue_id) data-inline>
            <HiddenField name="share" value=share.wider_by(BATCH).to_string() />
            <button class="primary">{t!("Draw ten more", "再抽十条")}</button>
        </form>
    }
    .into_any()
}

/// `filter` names the run.
#[component]
pub fn NextStepCard<'a>(answer: &'a RunAnswer, filter: &'a Filter) -> AnyView {
    let (run, run_report) = (filter.run.as_deref().unwrap_or_default(), &answer.run_report);
    let is_lead = expect_context::<Visit>().actor.has(Role::Lead);
    let for_leads = |action: AnyView| is_lead.then_some(action);
    let (advice, action) = match &answer.next {
        NextStep::ReviewSample => (
            tf!("Review ten at random, to learn how often it passes.", "随机评审十条，了解它的通过情况。"),
            for_leads(link(t!("Queue ten", "抽取十条"), first_look_path(&Filter::of_run(run)))),
        ),
        NextStep::DrawFailures => (
            tf!(
                "Read ten failures, drawn at random, and note what went wrong in each. Only a draw gives rates.",
                "随机抽取十条失败轨迹，逐条记下哪里出了问题。只有抽样才能得出比率。"
            ),
            for_leads(link(
                t!("Queue ten failures", "抽取十条失败轨迹"),
                first_look_path(&Filter { outcome: Some(Outcome::Failed), ..Filter::of_run(run) }),
            )),
        ),
        NextStep::FinishQueue(queue) => (
            tf!("Finish the queue that was drawn from it.", "完成从中抽取的队列。"),
            Some(link(t!("Open the queue", "打开队列"), paths::queues::QUEUE.with(queue))),
        ),
        NextStep::FileNotes => (
            tf!("Group the reviewers' notes into themes.", "把评审员的备注归类为失败模式。"),
            Some(link(t!("Group the notes", "归类备注"), notes_path(&Filter::of_run(run)))),
        ),
        NextStep::SecondLook => (
            tf!(
                "Check what was read for the themes that came later, so that the counts become rates.",
                "针对后来出现的失败模式复查已读的轨迹，使计数成为比率。"
            ),
            Some(link(t!("Take a second look", "开始复查"), second_look_path(run))),
        ),
        NextStep::ReadMore(share) => (
            tf!(
                "Read ten more, to narrow the intervals and to see whether new themes still turn up.",
                "再读十条，以缩小区间，并看看是否还会出现新的失败模式。"
            ),
            for_leads(view! { <ReadMoreButton share /> }.into_any()),
        ),
        NextStep::Fix(id) => {
            let name = run_report.themes.iter().find(|theme| theme.id == *id).map_or("", |theme| &theme.name);
            (
                tf!("Fix “{name}”, and run the tasks again.", "修复“{name}”，然后重新运行这些任务。"),
                Some(link(t!("Open the theme", "打开失败模式"), theme_path(*id))),
            )
        }
        NextStep::ReadLuckyPasses => (
            tf!(
                "It has no known failure. Read the passes that may be lucky.",
                "没有已知的失败。请查看可能属于侥幸的通过。"
            ),
            Some(link(
                t!("List them", "列出它们"),
                FigureLinks { filter: filter.clone() }.path(&run_report.report.process.lucky),
            )),
        ),
        NextStep::AskTheGate => (
            tf!(
                "It has no known failure. See what the release gate says.",
                "没有已知的失败。看看发布门禁的结论。"
            ),
            for_leads(link(t!("Ask the gate", "查看门禁"), with_query(paths::runs::GATE, &[("run", run)]))),
        ),
    };
    view! {
        <section class="card stack next-step">
            <h2>{t!("Next", "下一步")}</h2>
            <p>{advice}</p>
            <div>{action}</div>
        </section>
    }
    .into_any()
}
