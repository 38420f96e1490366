//! One theme: how often it happens run by run, and its examples.

use leptos::prelude::*;
use stepmark_analysis::themes::ThemeCount;
use stepmark_http::{Id, Params, Reply, Visit, redirect};
use stepmark_model::paths::themes::{CHANGE, NOTES, theme_path};
use stepmark_model::paths::with_query;
use stepmark_model::{Filter, Role, ThemeId, ThemeState, Thing, ThingKind, phrase, run_path};
use stepmark_service::{Example, ThemeDetail};

use super::counts::{
    CountCells, StateBadge, count_columns, population_name, rate_sentence, trajectories_text,
};
use super::example::ExampleQuote;
use super::filing::UnfileButton;
use super::tools::{Choices, StateForm, ThemeTools, UndoNotices};
use crate::ui::charts::{Axis, LineChart, Point, Series};
use crate::ui::fields::HiddenField;
use crate::ui::language::name_of;
use crate::ui::links::ManageLink;
use crate::ui::notices::BlindNotice;
use crate::ui::pager::{Page, Pager};
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

pub async fn show(visit: Visit, Id(id): Id<ThemeId>, Params(query): Params<Page>) -> Reply {
    let page = query.number();
    let detail = visit.service.theme(&visit.actor, id, page).await?;
    if detail.listed.id != id {
        return redirect(&theme_path(detail.listed.id));
    }
    let choices = if visit.actor.has(Role::Lead) { Some(Choices::load(&visit).await?) } else { None };
    Ok(visit.page(phrase!("{name}", "{name}", name = &detail.listed.text.name), || {
        view! { <ThemePage detail=&detail choices page /> }
    }))
}

/// The latest run that shows it, or was checked well enough to say that it does not. Failing that, the latest checked.
fn telling_run(detail: &ThemeDetail) -> Option<&(String, ThemeCount)> {
    let tells = |theme: &ThemeCount| {
        theme.trajectories > 0 || theme.share.as_ref().is_some_and(|share| share.can_show_fix())
    };
    let mut checked = detail.runs.iter().filter(|(_, theme)| theme.checked > 0);
    checked.clone().rfind(|(_, theme)| tells(theme)).or(checked.next_back())
}

fn standing(detail: &ThemeDetail) -> String {
    let Some((run, latest)) = telling_run(detail) else {
        return t!("No run has been checked for it yet.", "还没有任何运行针对它检查过。").to_owned();
    };
    let state = match (detail.listed.state, &detail.fixed_in) {
        (ThemeState::Fixed, Some(run)) => tf!("Marked as fixed in {run}. ", "已标记为在 {run} 中修复。"),
        (ThemeState::Back, Some(run)) => {
            tf!("Marked as fixed in {run}, and seen since. ", "曾标记为在 {run} 中修复，此后再次出现。")
        }
        _ => String::new(),
    };
    let (found, rate) = (trajectories_text(latest.trajectories), rate_sentence(latest));
    tf!("{state}Found in {found} of {run}. {rate}", "{state}在 {run} 的 {found}中出现。{rate}")
}

#[component]
fn ThemePage<'a>(detail: &'a ThemeDetail, choices: Option<Choices>, page: u32) -> AnyView {
    let (theme, is_lead) = (&detail.listed, choices.is_some());
    let severity =
        theme.text.severity.map(|risk| tf!("Severity: {name}", "严重程度：{name}", name = name_of(risk)));
    let owner = theme.owner_name.as_ref().map(|name| tf!("Owner: {name}", "跟进人：{name}"));
    let badges =
        [severity, owner].into_iter().flatten().map(|text| view! { <span class="badge">{text}</span> });
    let written = [
        (t!("What it is", "描述"), &theme.text.description),
        (t!("Suggested fix", "修复建议"), &theme.text.suggested_fix),
    ];
    let written = written.into_iter().filter(|(_, text)| !text.is_empty()).map(|(title, text)| {
        view! {
            <section class="card stack">
                <h2>{title}</h2>
                <p class="lines">{text.clone()}</p>
            </section>
        }
    });
    let manage = is_lead.then(|| {
        view! {
            <StateForm detail />
            <ManageLink thing=Thing::new(ThingKind::Theme, theme.id) is_archived=theme.is_archived />
        }
    });
    let address = |page| format!("{}?page={page}", theme_path(theme.id));
    view! {
        <div class="heading">
            <div class="row">
                <h1>{theme.text.name.clone()}</h1>
                <StateBadge state=theme.state />
                {badges.collect_view()}
            </div>
            <div class="row">{manage}</div>
        </div>
        <p class="lede">{standing(detail)}</p>
        {detail.may_hide_some.then(|| view! { <BlindNotice /> })}
        {is_lead.then(|| view! { <UndoNotices detail /> })}
        <div class="charts">{written.collect_view()}</div>
        <RunByRun runs=&detail.runs />
        {choices.map(|choices| view! { <ThemeTools detail choices /> })}
        <Examples detail is_lead />
        <Pager page=page.into() pages=detail.pages address />
    }
    .into_any()
}

#[component]
fn RunByRun<'a>(runs: &'a [(String, ThemeCount)]) -> AnyView {
    if runs.is_empty() {
        return ().into_any();
    }
    // Shares of different things do not belong on one line.
    let of = runs
        .iter()
        .rev()
        .find_map(|(_, theme)| Some(theme.share.as_ref()?.of))
        .filter(|of| of.has_all_failures());
    let point = |theme: &ThemeCount| {
        let share = theme.share.as_ref().filter(|share| Some(share.of) == of)?;
        Some(Point { value: share.estimate, interval: Some(share.ci) })
    };
    let points = Vec::from_iter(runs.iter().map(|(_, theme)| point(theme)));
    let chart = of.filter(|_| points.iter().flatten().count() > 1).map(|of| {
        let title = tf!(
            "Its share of each run's {of}, by people",
            "在各运行的{of}中的占比（人工）",
            of = population_name(of)
        );
        let labels = runs.iter().map(|(run, _)| run.clone()).collect();
        view! {
            <LineChart
                title
                labels
                axis=Axis::SHARE
                series=vec![
                    Series {
                        name: String::new(),
                        points,
                    },
                ]
            />
        }
    });
    let columns = Vec::from_iter([Column::Text(t!("Run", "运行"))].into_iter().chain(count_columns()));
    let rows = runs.iter().rev().map(|(run, theme)| {
        let within = &Filter::of_run(run);
        view! {
            <tr>
                <td class="name">
                    <a href=run_path(run)>{run.clone()}</a>
                </td>
                <CountCells theme within />
            </tr>
        }
    });
    let rows = rows.collect_view();
    view! {
        <div class="charts">
            {chart} <div class="tile">
                <Table columns>{rows}</Table>
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn Examples<'a>(detail: &'a ThemeDetail, is_lead: bool) -> AnyView {
    let theme = &detail.listed;
    let hint = t!("Theme, old or new", "已有或新的失败模式");
    let split = is_lead.then(|| {
        view! {
            <div class="selected row">
                <strong>
                    <span data-selected-count></span>
                    " "
                    {t!("selected", "条已选")}
                </strong>
                <input name="name" required maxlength="200" placeholder=hint aria-label=hint />
                <button name="act" value="split">
                    {t!("Split them off", "拆分出去")}
                </button>
            </div>
        }
    });
    let cards = detail
        .examples
        .iter()
        .map(|example| view! { <ExampleCard example theme=&theme.text.name is_lead /> });
    let none = detail.examples.is_empty().then(|| {
        let advice = t!(
            "None yet. Press G on a step while reviewing, or file notes under it.",
            "暂无。评审时在某一步按 G，或把备注归入其中。"
        );
        view! { <p class="muted">{advice}</p> }
    });
    view! {
        <div class="heading">
            <h2>{t!("Examples", "示例")} " " <span class="muted">{trajectories_text(theme.trajectories)}</span></h2>
            <a class="button" href=with_query(NOTES, &[("like_theme", theme.id)])>
                {t!("Notes like these", "相似的备注")}
            </a>
        </div>
        {none}
        // The bar is first, so that Enter in its field presses its own button.
        <form class="selection examples" method="post" action=CHANGE.with(theme.id) data-inline>
            <HiddenField name="back" value={expect_context::<Visit>().here} />
            {split}
            <div class="cards">{cards.collect_view()}</div>
        </form>
    }
    .into_any()
}

#[component]
fn ExampleCard<'a>(example: &'a Example, theme: &'a str, is_lead: bool) -> AnyView {
    let filed = Vec::from_iter(example.labels.iter().filter(|label| label.author_id.is_some()));
    let mut authors = Vec::from_iter(filed.iter().map(|label| label.author.as_str()));
    authors.sort_unstable();
    authors.dedup();
    let source = match authors.join(", ") {
        names if names.is_empty() => t!("By the verdict on its criterion", "来自其评分项的结论").to_owned(),
        names => tf!("Filed by {names}", "由 {names} 归入"),
    };
    let dissent = (!example.not_found_by.is_empty()).then(|| {
        let text = tf!("{names} did not find it", "{names} 未发现", names = example.not_found_by.join(", "));
        view! { <span class="badge warning">{text}</span> }
    });
    let tick = (is_lead && !filed.is_empty()).then(|| {
        let ids = Vec::from_iter(filed.iter().map(|label| label.id.to_string())).join(",");
        view! { <input type="checkbox" name="id" value=ids aria-label=t!("Select this example", "选择此示例") /> }
    });
    view! {
        <article class="card stack">
            <div class="heading">
                <p class="row muted">{tick} <span>{source}</span> {dissent}</p>
                <UnfileButton labels=&example.labels theme />
            </div>
            <ExampleQuote example />
        </article>
    }
    .into_any()
}
