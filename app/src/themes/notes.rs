//! The notes page: all that people wrote about a run or a filter, beside the themes to file it under.

use leptos::prelude::*;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::themes::{NOTES, second_look_path, theme_path};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::paths::with_query;
use stepmark_model::{Endpoint, Filter, Role, Theme, paths, phrase, run_path};
use stepmark_service::{ListedNote, NotePage, NoteView};

use super::example::{NoteText, StepLink};
use super::filing::{UnfileButton, passage_key};
use crate::exports::menu::{ExportMenu, Exported};
use crate::judges::proposals::ProposeThemes;
use crate::ui::fields::{CarriedFields, Checkbox, HiddenField};
use crate::ui::fold::KeyHints;
use crate::ui::notices::{BlindNotice, EmptyState};
use crate::ui::numbers::count;
use crate::ui::pager::Pager;
use crate::ui::selects::RunSelect;
use crate::ui::shell::Render;
use crate::ui::trajectory::OutcomeMark;

fn address(filter: &Filter, view: &NoteView) -> String {
    with_query(&with_query(NOTES, filter), view)
}

pub async fn show(visit: Visit, Params(filter): Params<Filter>, Params(view): Params<NoteView>) -> Reply {
    let page = visit.service.notes(&visit.actor, &filter, &view).await?;
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let filter = filter.conditions();
    let can_propose = visit.actor.has(Role::Lead) && page.all > 0;
    let endpoints = if can_propose { visit.service.endpoints(&visit.actor).await? } else { Vec::new() };
    Ok(visit.page(
        phrase!("Notes", "备注"),
        || view! { <NotesPage filter=&filter shown=&view page runs endpoints /> },
    ))
}

#[component]
fn NotesPage<'a>(
    filter: &'a Filter,
    shown: &'a NoteView,
    page: NotePage,
    runs: Vec<String>,
    endpoints: Vec<Endpoint>,
) -> AnyView {
    let Visit { actor, here, .. } = expect_context();
    let report = filter.run.as_deref().map(|run| {
        view! {
            <a class="button" href=second_look_path(run)>
                {t!("Second look", "复查")}
            </a>
            <a class="button" href=run_path(run)>
                {t!("The report", "查看报告")}
            </a>
        }
    });
    let export = actor.has(Role::Lead).then(|| view! { <ExportMenu query=filter of=Exported::Notes /> });
    let standing = match (page.all, page.unfiled) {
        (0, _) => None,
        (all, 0) => Some(tf!("All {all} are under a theme.", "{all} 条均已归入失败模式。")),
        (all, unfiled) => Some(tf!(
            "Under no theme yet: {unfiled} of {all}. Tick those that tell of one way of failing, and file them together.",
            "{all} 条中还有 {unfiled} 条未归入失败模式。勾选说的是同一种失败的备注，一起归入。"
        )),
    };
    let body = if page.all == 0 {
        view! { <NoNotes /> }.into_any()
    } else {
        let hints = vec![
            ("J K", t!("move", "移动")),
            ("X", t!("tick", "勾选")),
            ("G", t!("type a theme", "输入失败模式")),
            ("1 … 9", t!("file", "归入")),
            ("S", t!("similar", "相似备注")),
            ("⏎", t!("open", "打开")),
        ];
        let rows = page.notes.iter().map(|listed| view! { <NoteRow listed filter /> }).collect_view();
        let none = page
            .notes
            .is_empty()
            .then(|| view! { <li class="muted">{t!("None in this view.", "此视图中没有备注。")}</li> });
        view! {
            <form class="selection notes" method="post" action=NOTES data-inline>
                <HiddenField name="back" value=here />
                <ThemeShelf themes=&page.themes />
                <div class="stack">
                    <KeyHints hints />
                    <ul class="plain stack" data-rows aria-label=t!("Notes", "备注")>
                        {rows}
                        {none}
                    </ul>
                </div>
            </form>
        }
        .into_any()
    };
    let to_page = |page| address(&Filter { page: Some(page), ..filter.clone() }, shown);
    view! {
        <div class="heading">
            <h1>{t!("Notes", "备注")} " " <span class="muted">{count(page.total)}</span></h1>
            <div class="row">{report} <ProposeThemes endpoints=&endpoints run=filter.run.clone() /> {export}</div>
        </div>
        <p class="lede">{standing}</p>
        <NoteFilters filter shown runs />
        {page.may_hide_some.then(|| view! { <BlindNotice /> })}
        {body}
        <Pager page=page.page pages=page.pages address=to_page />
    }
    .into_any()
}

#[component]
fn NoteFilters<'a>(filter: &'a Filter, shown: &'a NoteView, runs: Vec<String>) -> AnyView {
    let is_narrower = Filter { run: None, q: None, ..filter.clone() } != Filter::default();
    let narrower = is_narrower.then(
        || view! { <a href=list_path(filter)>{t!("Within a filter of the list", "限于列表的某个筛选")}</a> },
    );
    let like = (shown.like.is_some() || shown.like_theme.is_some()).then(|| {
        let all = address(filter, &NoteView { unfiled: shown.unfiled, ..NoteView::default() });
        view! {
            <p class="notice" role="status">
                {t!(
                    "Only similar notes, by their words, the nearest first. ", "仅显示用词相似的备注，最接近的在前。"
                )}
                <a href=all>{t!("Show all", "显示全部")}</a>
            </p>
        }
    });
    view! {
        <form class="row end" action=NOTES role="search" aria-label=t!("Filter", "筛选") data-applies>
            <CarriedFields query=with_query("", filter) except=&["run", "q"] />
            <RunSelect
                label=t!("Run", "运行")
                name="run"
                runs
                chosen=filter.run.clone()
                none=Some(t!("Any", "全部"))
            />
            <label>
                {t!("Of trajectories that match", "所属轨迹匹配")}
                <input type="search" name="q" value=filter.q.clone() placeholder="note:…" />
            </label>
            <Checkbox name="unfiled" checked=shown.unfiled>
                {t!("Only those under no theme", "仅显示未归类的")}
            </Checkbox>
            {narrower}
        </form>
        {like}
    }
    .into_any()
}

/// It comes first in its form, so that Enter in its field presses its own button.
#[component]
fn ThemeShelf<'a>(themes: &'a [(Theme, usize)]) -> AnyView {
    let names = themes.iter().map(|(theme, _)| view! { <option value=theme.text.name.clone()></option> });
    let targets = themes.iter().enumerate().map(|(place, (theme, trajectories))| {
        let key = (place < 9).then(|| (place + 1).to_string());
        let name = &theme.text.name;
        view! {
            <li>
                <button
                    name="theme"
                    value=theme.id.to_string()
                    data-key=key.clone()
                    data-takes-rows
                    title=theme.text.description.clone()
                >
                    {key.clone().map(|key| view! { <kbd>{key}</kbd> })}
                    <span class="grow">{name.clone()}</span>
                </button>
                <a href=theme_path(theme.id) title=tf!("Trajectories under {name}", "“{name}”下的轨迹数")>
                    {count(*trajectories)}
                </a>
            </li>
        }
    });
    let hint = t!("Theme, old or new", "已有或新的失败模式");
    view! {
        <aside class="card stack shelf" aria-label=t!("Themes", "失败模式")>
            <h2>
                {t!("File under", "归入")} " " <span class="muted">
                    <span data-selected-count>"0"</span>
                    {t!(" ticked", " 条已选")}
                </span>
            </h2>
            <div class="row">
                <input
                    class="grow"
                    name="name"
                    list="theme-names"
                    maxlength="200"
                    autocomplete="off"
                    placeholder=hint
                    aria-label=hint
                    data-key="g"
                />
                <button data-takes-rows>{t!("File", "归入")}</button>
            </div>
            <datalist id="theme-names">{names.collect_view()}</datalist>
            <ul class="plain">{targets.collect_view()}</ul>
            {(!themes.is_empty())
                .then(|| {
                    view! {
                        <p class="muted">
                            {t!("Or drag a note onto a theme.", "也可以把备注拖到失败模式上。")}
                        </p>
                    }
                })}
        </aside>
    }
    .into_any()
}

#[component]
fn NoteRow<'a>(listed: &'a ListedNote, filter: &'a Filter) -> AnyView {
    let ListedNote { note, trajectory, step, step_text, filed, suggestion } = listed;
    let key = passage_key(note.trajectory, &note.span);
    let filed = filed.iter().map(|(theme, labels)| {
        view! {
            <span class="chip">
                <a href=theme_path(theme.id)>{theme.text.name.clone()}</a>
                <UnfileButton labels theme=&theme.text.name />
            </span>
        }
    });
    let suggestion = suggestion.as_ref().map(|theme| {
        let text = tf!("File under {name}?", "归入“{name}”？", name = &theme.text.name);
        view! {
            <button class="chip suggested" name="suggested" value=format!("{}:{key}", theme.id) data-key="a">
                {text}
                <kbd>"A"</kbd>
            </button>
        }
    });
    let like =
        NoteView { like: Some(note.trajectory), like_span: Some(note.span.clone()), ..NoteView::default() };
    let has_words = !note.text.is_empty() || !note.quotes.is_empty();
    let similar = has_words.then(|| {
        view! {
            <a href=address(filter, &like) data-key="s">
                {t!("Similar", "相似备注")}
            </a>
        }
    });
    view! {
        <li class="card note-row" data-row-item tabindex="-1" draggable="true">
            <input
                type="checkbox"
                name="id"
                value=key.clone()
                data-key="x"
                aria-label=t!("Select this note", "选择此备注")
            />
            <div class="stack">
                <NoteText note />
                <p class="row">{filed.collect_view()} {suggestion} {similar}</p>
            </div>
            <div class="stack">
                <blockquote>{step_text.clone()}</blockquote>
                <p class="row">
                    <StepLink trajectory span=&note.span step=*step />
                    <OutcomeMark row=trajectory />
                </p>
            </div>
        </li>
    }
    .into_any()
}

#[component]
fn NoNotes() -> AnyView {
    let advice = t!(
        "Notes, comments, quotes and first wrong steps appear here once a trajectory has all its reviews. The open reading rubric asks for little else.",
        "一条轨迹的评审全部提交后，备注、评论、引文和首个错误步骤会显示在这里。“开放式阅读”评分标准只问这几项。"
    );
    let start = expect_context::<Visit>().actor.has(Role::Lead).then(|| {
        view! {
            <a class="button primary" href=paths::queues::NEW>
                {t!("New queue", "新建队列")}
            </a>
        }
    });
    view! {
        <EmptyState title=t!("No notes here yet", "这里还没有备注")>
            <p>{advice}</p>
            {start}
        </EmptyState>
    }
    .into_any()
}
