//! The list's columns: which are shown, and their cells.

use leptos::prelude::*;
use stepmark_model::numbers::measure;
use stepmark_model::paths::themes::theme_path;
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Filter, Keyed, ListColumn, Listed, SortKey, Summary};
use stepmark_service::RowRemarks;

use crate::ui::fields::{CarriedFields, Checkbox};
use crate::ui::figures::Time;
use crate::ui::language::name_of;
use crate::ui::numbers::{count, duration};
use crate::ui::trajectory::{HiddenValue, OutcomeMark, StepCount};

pub type Row<'a> = (&'a Listed, &'a RowRemarks);

pub fn sort_key(column: ListColumn) -> Option<SortKey> {
    SortKey::from_key(column.key())
}

pub fn is_number(column: ListColumn) -> bool {
    use ListColumn::{Cost, Duration, Errors, FirstWrong, Steps, Suspicion, Tokens, Trial};
    matches!(column, Trial | FirstWrong | Steps | Suspicion | Errors | Tokens | Duration | Cost)
}

fn is_chosen(filter: &Filter, column: ListColumn) -> bool {
    match column {
        _ if !filter.column.is_empty() => filter.column.contains(&column),
        ListColumn::Run => filter.run.is_none(),
        ListColumn::FirstWrong | ListColumn::Cost | ListColumn::Model | ListColumn::Time => false,
        _ => true,
    }
}

fn has_value(column: ListColumn, (row, remarks): Row) -> bool {
    let summary = &row.summary;
    match column {
        ListColumn::Run | ListColumn::Outcome | ListColumn::Steps | ListColumn::Time | ListColumn::Review => {
            true
        }
        ListColumn::Trial => row.trial.is_some(),
        ListColumn::Theme => !remarks.themes.is_empty(),
        ListColumn::FirstWrong => !remarks.first_wrong_steps.is_empty(),
        ListColumn::Note => !remarks.notes.is_empty(),
        ListColumn::Suspicion => row.suspicion.is_some() || row.suspicion_is_hidden,
        ListColumn::Errors => summary.errors + summary.other_errors > 0,
        ListColumn::Tokens => summary.tokens.is_some(),
        ListColumn::Duration => summary.duration_ms.is_some(),
        ListColumn::Cost => summary.cost_usd.is_some(),
        ListColumn::Model => summary.model.is_some(),
    }
}

/// Those that are chosen and have something in them on this page, and the one that sorts it.
pub fn shown_columns(filter: &Filter, rows: &[Row]) -> Vec<ListColumn> {
    let is_shown = |&column: &ListColumn| {
        let sorts = filter.sort.is_some() && filter.sort == sort_key(column);
        sorts || is_chosen(filter, column) && rows.iter().any(|&row| has_value(column, row))
    };
    ListColumn::ALL.iter().copied().filter(is_shown).collect()
}

#[component]
pub fn ColumnMenu<'a>(filter: &'a Filter) -> AnyView {
    let boxes = ListColumn::ALL.iter().map(|&column| {
        view! {
            <Checkbox name="column" value=column.key() checked=is_chosen(filter, column)>
                {name_of(column)}
            </Checkbox>
        }
    });
    view! {
        <details class="menu">
            <summary class="button">{t!("Columns", "列")}</summary>
            <div>
                <form class="column-menu" action=paths::trajectories::LIST>
                    <CarriedFields query=with_query("", filter) except=&["column", "by_task", "page"] />
                    {boxes.collect_view()}
                    <hr />
                    <Checkbox name="by_task" checked=filter.by_task>
                        {t!("Group by task", "按任务分组")}
                    </Checkbox>
                    <p class="muted">
                        {t!("A column with nothing in it is left out.", "没有内容的列不显示。")}
                    </p>
                    <button class="primary">{t!("Show these", "显示所选")}</button>
                </form>
            </div>
        </details>
    }
    .into_any()
}

#[component]
pub fn Cell<'a>(column: ListColumn, row: &'a Listed, remarks: &'a RowRemarks) -> AnyView {
    let summary = &row.summary;
    let text = |value: Option<String>| value.unwrap_or("–".to_owned()).into_any();
    let hidden = || view! { <HiddenValue /> }.into_any();
    let latest_note = remarks.notes.last().map(|note| note.text.clone());
    let (class, title) = match column {
        ListColumn::Run => ("run", Some(row.run.clone())),
        ListColumn::Model => ("run", summary.model.clone()),
        ListColumn::Note => ("latest-note", latest_note.clone()),
        ListColumn::Errors if summary.errors > 0 => ("number error", None),
        _ => (if is_number(column) { "number" } else { "" }, None),
    };
    let content = match column {
        ListColumn::Run | ListColumn::Model if row.hidden.models => hidden(),
        ListColumn::Suspicion if row.suspicion_is_hidden => hidden(),
        ListColumn::Errors if row.hidden.future => ().into_any(),
        ListColumn::Run => row.run.clone().into_any(),
        ListColumn::Model => text(summary.model.clone()),
        ListColumn::Trial => text(row.trial.map(|trial| trial.to_string())),
        ListColumn::Outcome => view! { <OutcomeMark row /> }.into_any(),
        ListColumn::Theme => view! { <ThemeChips remarks /> }.into_any(),
        ListColumn::FirstWrong => {
            Vec::from_iter(remarks.first_wrong_steps.iter().map(ToString::to_string)).join(", ").into_any()
        }
        ListColumn::Note => latest_note.into_any(),
        ListColumn::Steps => view! { <StepCount row /> }.into_any(),
        ListColumn::Suspicion => text(row.suspicion.map(|suspicion| format!("{suspicion:.2}"))),
        ListColumn::Errors => view! { <ErrorCount summary /> }.into_any(),
        ListColumn::Tokens => text(summary.tokens.map(count)),
        ListColumn::Duration => text(summary.duration_ms.map(duration)),
        ListColumn::Cost => {
            let about = if summary.cost_is_estimated { "≈" } else { "" };
            text(summary.cost_usd.map(|cost| format!("{about}{}", measure("cost_usd").1(cost))))
        }
        ListColumn::Time => row.at.map(|ms| view! { <Time ms /> }).into_any(),
        ListColumn::Review => {
            view! { <span class=format!("state {}", row.review.key())>{name_of(row.review)}</span> }
                .into_any()
        }
    };
    view! {
        <td class=class title=title>
            {content}
        </td>
    }
    .into_any()
}

#[component]
pub fn ThemeChips<'a>(remarks: &'a RowRemarks) -> AnyView {
    let chips = remarks.themes.iter().map(|(id, name)| {
        view! {
            <a class="chip" href=theme_path(*id) title=name.clone()>
                {name.clone()}
            </a>
        }
    });
    view! { <span class="theme-chips">{chips.collect_view()}</span> }.into_any()
}

/// Failed tool calls, and beside them any other failures.
#[component]
fn ErrorCount<'a>(summary: &'a Summary) -> AnyView {
    let title = t!("Other failures, such as a model call's", "其他错误，例如模型调用失败");
    let others = (summary.other_errors > 0).then(|| {
        view! {
            " "
            <span class="error" title=title>
                "+"
                {count(summary.other_errors)}
            </span>
        }
    });
    view! {
        {count(summary.errors)}
        {others}
    }
    .into_any()
}
