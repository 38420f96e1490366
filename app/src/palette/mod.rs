//! The command palette: what matches the typed words, among pages, runs, queues, themes and trajectories.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{
    ErrorKind, Filter, Listed, MAX_SEARCH, Result, folded, opening, paths, run_path, step_path,
};

use crate::ui::language::name_of;
use crate::ui::names::trajectory_name;
use crate::ui::navigation::pages;
use crate::ui::route::Route;
use crate::ui::shell::Render;

/// How many of each kind are offered.
const EACH: usize = 6;

pub fn routes() -> Vec<Route> {
    vec![Route::get(paths::home::PALETTE, show)]
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Typed {
    q: String,
}

fn holds_all(name: &str, words: &[&str]) -> bool {
    let name = folded(name);
    words.iter().all(|word| name.contains(&folded(word)))
}

/// By number, as in `#12`, or by task id, after any words of the run's name.
async fn trajectories(
    Visit { service, actor, .. }: &Visit,
    words: &[&str],
    runs: &[String],
) -> Result<Vec<Listed>> {
    let Some((last, before)) = words.split_last() else { return Ok(Vec::new()) };
    if let Some(Ok(id)) = last.strip_prefix('#').map(str::parse) {
        return match service.listed(actor, id).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(Vec::new()),
            row => Ok(vec![row?]),
        };
    }
    let mut rows =
        service.look_up(actor, &Filter { task: Some(words.join(" ")), ..Filter::default() }).await?.rows;
    for run in runs.iter().filter(|run| !before.is_empty() && holds_all(run, before)).take(EACH) {
        rows.extend(
            service
                .look_up(actor, &Filter { task: Some((*last).to_owned()), ..Filter::of_run(run) })
                .await?
                .rows,
        );
    }
    rows.truncate(2 * EACH);
    Ok(rows)
}

async fn show(visit: Visit, Params(Typed { q }): Params<Typed>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let typed: String = q.trim().chars().take(MAX_SEARCH).collect();
    let words = Vec::from_iter(typed.split_whitespace());
    let runs = service.facets(actor).await?.runs;
    let trajectories = trajectories(&visit, &words, &runs).await?;
    let (themes, worklists) = (service.theme_names(actor).await?, service.worklist_names(actor).await?);
    Ok(visit.fragment(|| {
        let matching = |all: Vec<(String, String, &'static str)>, most| {
            all.into_iter().filter(|(name, ..)| holds_all(name, &words)).take(most).collect::<Vec<_>>()
        };
        let pages = pages(&visit).into_iter().map(|(name, path)| (name, path.to_owned(), t!("Page", "页面")));
        let runs = runs.iter().map(|run| (run.clone(), run_path(run), t!("Run", "运行")));
        let themes = themes
            .into_iter()
            .map(|(id, name)| (name, paths::themes::THEME.with(id), t!("Theme", "失败模式")));
        let worklists = worklists.iter().map(|list| (list.name.clone(), list.path(), name_of(list.kind)));
        let trajectories = trajectories.iter().map(|row| {
            let name = format!("{} {}", trajectory_name(row), opening(&row.summary.task_text, 60));
            (name, step_path(row.id, ""), t!("Trajectory", "轨迹"))
        });
        let search = (!typed.is_empty()).then(|| {
            let path = list_path(&Filter { q: Some(typed.clone()), ..Filter::default() });
            (
                tf!("Trajectories and notes that hold “{typed}”", "包含“{typed}”的轨迹和备注"),
                path,
                t!("Search", "搜索"),
            )
        });
        let entries = (matching(pages.collect(), usize::MAX).into_iter())
            .chain(matching(runs.collect(), EACH))
            .chain(matching(themes.collect(), EACH))
            .chain(matching(worklists.collect(), EACH))
            .chain(trajectories)
            .chain(search);
        let entry = |(place, (name, path, kind))| {
            view! {
                <a role="option" id=format!("palette-{place}") href=path tabindex="-1">
                    <span class="clip">{name}</span>
                    <span class="muted">{kind}</span>
                </a>
            }
        };
        entries.enumerate().map(entry).collect_view()
    }))
}
