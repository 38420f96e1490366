//! Walking through a judge's disagreements with people, one at a time.

use axum::body::Bytes;
use leptos::prelude::*;
use stepmark_http::{Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::judges::{DISAGREEMENTS, DRAFT, JUDGE, LEVEL};
use stepmark_model::paths::review::step_path;
use stepmark_model::{GraderId, Judge, Role, RubricVersion, SpanKind, Story, phrase};
use stepmark_service::Differing;

use super::answers::step_in;
use super::fields::ModelBadge;
use super::setup::InstructionsForm;
use crate::rubrics::level_repair::{LevelRepair, parse_repair};
use crate::ui::language::{lang, say};
use crate::ui::names::trajectory_name;
use crate::ui::notices::EmptyState;
use crate::ui::pager::{Page, Pager};
use crate::ui::shell::Render;
use crate::ui::trajectory::Reasons;

pub async fn repair(visit: Visit, Id(id): Id<GraderId>, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let (form, repair) = parse_repair(&body)?;
    visit.service.repair_for_judge(&visit.actor, id, &form.criterion, &form.level, repair).await?;
    redirect(&form.back)
}

pub async fn show(visit: Visit, Id(id): Id<GraderId>, Params(page): Params<Page>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let (all, versions) = (service.differing(actor, id).await?, service.judge_versions(actor, id).await?);
    let place = (page.number() as usize).min(all.len());
    let Some(differing) = place.checked_sub(1).map(|index| &all[index]) else {
        return Ok(visit.page(phrase!("Disagreements", "分歧"), || view! { <NoDisagreements judge=id /> }));
    };
    let record = service.record(actor, differing.trajectory.id).await?;
    service.note_reading(actor, differing.trajectory.id).await?;
    let newest = &versions[0];
    let mut rubrics = service.rubric_versions(actor).await?.into_iter();
    let own = service.rubric_version(actor, newest.setup.rubric_version).await?.0;
    let next_rubric = rubrics.find(|version| version.rubric_id == own.rubric_id).unwrap_or(own);
    let title = versions.iter().find(|version| version.id == id).unwrap_or(newest).title();
    let pages = all.len() as i64;
    Ok(visit.page(phrase!("Disagreements", "分歧"), || {
        let address = |page| format!("{}?page={page}", DISAGREEMENTS.with(id));
        view! {
            <Heading judge=id title newest place pages />
            <BothSides differing story=&record.story />
            <Pager page=place as i64 pages address />
            <Repairs judge=id newest rubric=&next_rubric differing story=&record.story />
        }
    }))
}

#[component]
fn NoDisagreements(judge: GraderId) -> AnyView {
    view! {
        <h1>{t!("Disagreements", "分歧")}</h1>
        <EmptyState title=t!("None in the development split", "开发集中没有分歧")>
            <a class="button" href=JUDGE.with(judge)>
                {t!("Back to the judge", "返回评判器")}
            </a>
        </EmptyState>
    }
    .into_any()
}

#[component]
fn Heading<'a>(judge: GraderId, title: String, newest: &'a Judge, place: usize, pages: i64) -> AnyView {
    let lede = tf!(
        "Disagreement {place} of {pages}. These are from the development split only, so that the held-out verdicts stay a fair test.",
        "第 {place} 个分歧，共 {pages} 个。这里只有开发集中的分歧，以保证留出的结论仍能公正地检验它。"
    );
    let next = (newest.id != judge).then(|| {
        let text = tf!("Changes go into v{n}. ", "修改会计入 v{n}。", n = newest.number);
        view! {
            <p class="notice" role="status">
                {text}
                <a href=JUDGE.with(newest.id)>{t!("Try that version", "试用该版本")}</a>
            </p>
        }
    });
    let draft = newest.setup.endpoint.map(|_| {
        view! {
            <form method="post" action=DRAFT.with(judge) data-inline>
                <button>{t!("Let the model draft a change", "让模型起草修改")}</button>
            </form>
        }
    });
    view! {
        <div class="heading">
            <h1 class="clip">
                <a href=JUDGE.with(judge)>{title}</a>
            </h1>
            {draft}
        </div>
        <p class="lede">{lede}</p>
        {next}
    }
    .into_any()
}

#[component]
fn BothSides<'a>(differing: &'a Differing, story: &'a Story) -> AnyView {
    let Differing { trajectory: row, criterion, judge, people } = differing;
    let step_of = |span: &str| step_in(story, span);
    let side = |who: AnyView, answer| {
        let said = stepmark_model::Answer::describe(answer, criterion, lang(), step_of);
        view! {
            <section class="card stack">
                <h3>{who} ": " {said}</h3>
                <Reasons trajectory=row.id answer step_of />
            </section>
        }
    };
    let step = step_of(&judge.question.span).map(|step| tf!("Step {step}: ", "第 {step} 步："));
    let judges_side = side(
        view! {
            {t!("The judge ", "评判器 ")}
            <ModelBadge />
        }
        .into_any(),
        judge,
    );
    let peoples = people.iter().map(|(name, answer)| side(name.clone().into_any(), answer));
    view! {
        <h2>{step} {say(&criterion.question)}</h2>
        <p>
            <a href=step_path(row.id, &judge.question.span)>{trajectory_name(row)}</a>
            " · "
            {row.summary.task_text.clone()}
        </p>
        <div class="both-sides">{judges_side} <div class="stack">{peoples.collect_view()}</div></div>
    }
    .into_any()
}

/// The decision point, else a step that a person or the judge quoted, else the agent's last.
fn step_at_hand(Differing { judge, people, .. }: &Differing, story: &Story) -> Option<u32> {
    let quotes = people.iter().map(|(_, answer)| answer).chain([judge]).flat_map(|answer| &answer.quotes);
    let mut spans = [&judge.question.span].into_iter().chain(quotes.map(|quote| &quote.span));
    let last = || story.steps().filter(|node| node.span.kind != SpanKind::User).last()?.step;
    spans.find_map(|span| step_in(story, span)).or_else(last)
}

#[component]
fn Repairs<'a>(
    judge: GraderId,
    newest: &'a Judge,
    rubric: &'a RubricVersion,
    differing: &'a Differing,
    story: &'a Story,
) -> AnyView {
    let (action, criterion) = (&LEVEL.with(judge), &differing.criterion.key);
    let gist = step_at_hand(differing, story).map(|step| story.gist(step)).unwrap_or_default();
    let levels = rubric.rubric.criterion(criterion).into_iter().flat_map(|criterion| &criterion.levels);
    let levels = Vec::from_iter(
        levels.map(|level| view! { <LevelRepair action criterion level gist=gist.clone() trajectory=differing.trajectory.id /> }),
    );
    let heading = t!(
        "Reword a level, or pin an example. People read the rubric's new version too",
        "改写等级的判定依据，或设置示例。评审员也会读到评分标准的新版本"
    );
    view! {
        {(!levels.is_empty()).then(|| view! { <h2>{heading}</h2> })}
        {levels}
        <h2>{t!("Or tell only the judge", "或者只告诉评判器")}</h2>
        <InstructionsForm
            judge=newest
            text=newest.setup.instructions.clone()
            label=t!("Save the instructions", "保存指令")
        />
    }
    .into_any()
}
