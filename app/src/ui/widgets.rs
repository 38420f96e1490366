//! Small pieces that several pages use.

use leptos::prelude::*;
use serde::Serialize;
use stepmark_model::paths::review::step_path;
use stepmark_model::{
    Answer, Error, Keyed, Listed, Outcome, Progress, Quote, RubricVersion, Thing, User, Votes, paths,
};

use super::language::{name_of, say};
use super::numbers::{count, moment};

/// Shown in UTC until a script puts it in the reader's time zone.
pub fn time(ms: i64) -> AnyView {
    let at = chrono::DateTime::from_timestamp_millis(ms).unwrap_or_default();
    view! { <time datetime=at.to_rfc3339()>{moment(ms)}</time> }.into_any()
}

pub fn options(choices: impl IntoIterator<Item = (String, String)>, chosen: Option<&str>) -> AnyView {
    let option = |(value, label): (String, String)| {
        let selected = chosen == Some(value.as_str());
        view! { <option value=value selected=selected>{label}</option> }
    };
    choices.into_iter().map(option).collect_view().into_any()
}

pub fn keyed_options<T: Keyed>(chosen: Option<T>) -> AnyView {
    options(
        T::ALL.iter().map(|&value| (value.key().to_owned(), name_of(value).to_owned())),
        chosen.map(Keyed::key),
    )
}

/// `none` names the choice of no run, if that is one. With `submits`, choosing sends the form.
pub fn run_select(
    label: &'static str,
    name: &'static str,
    runs: &[String],
    chosen: Option<&str>,
    none: Option<&'static str>,
    submits: bool,
) -> AnyView {
    let none = none.map(|none| (String::new(), none.to_owned()));
    // An archived run is not on offer, but a link may still name it.
    let archived = chosen.filter(|chosen| !runs.iter().any(|run| run == chosen));
    let runs = runs.iter().map(String::as_str).chain(archived).map(|run| (run.to_owned(), run.to_owned()));
    let choices = options(none.into_iter().chain(runs), chosen);
    view! { <label>{label}<select name=name data-autosubmit=submits>{choices}</select></label> }.into_any()
}

pub fn rubric_options(versions: &[RubricVersion], chosen: Option<i64>) -> AnyView {
    options(
        versions.iter().map(|version| (version.id.to_string(), rubric_title(version))),
        chosen.map(|id| id.to_string()).as_deref(),
    )
}

pub fn rubric_title(version: &RubricVersion) -> String {
    format!("{} v{}", say(&version.rubric.name), version.version)
}

/// A table that scrolls sideways on a narrow screen. A heading that starts with `#` is of numbers.
pub fn table(headings: &[&'static str], rows: impl IntoView + 'static) -> AnyView {
    let headings = headings.iter().map(|&heading| match heading.strip_prefix('#') {
        Some(heading) => view! { <th scope="col" class="number">{heading}</th> }.into_any(),
        None if heading.is_empty() => view! { <td></td> }.into_any(),
        None => view! { <th scope="col">{heading}</th> }.into_any(),
    });
    view! { <div class="table"><table><thead><tr>{headings.collect_view()}</tr></thead><tbody>{rows}</tbody></table></div> }.into_any()
}

pub fn progress(Progress { done, total }: Progress) -> AnyView {
    let text = format!("{} / {}", count(done), count(total));
    view! { <span class="progress"><progress value=done max=total.max(1) aria-label=t!("Progress", "进度")></progress>{text}</span> }
        .into_any()
}

/// Stands for what the reader may not see yet.
pub fn hidden() -> AnyView {
    let why = t!("Hidden until you have submitted your review", "提交评审后才会显示");
    view! { <span class="muted nowrap" title=why>{t!("Hidden", "已隐藏")}</span> }.into_any()
}

pub fn steps(row: &Listed) -> AnyView {
    if row.hidden.future { hidden() } else { count(row.summary.steps).into_any() }
}

pub fn outcome(row: &Listed) -> AnyView {
    if row.hidden.outcome {
        return hidden();
    }
    let source = match (row.by_people, row.reward) {
        (true, _) => t!("The reviewers' verdict", "评审员的结论").to_owned(),
        (false, Some(reward)) if row.outcome == Outcome::Unknown => {
            tf!(
                "The reward, {reward}, does not settle it. The run's report or the Outcome panel says why",
                "奖励 {reward} 不足以判定。原因见运行报告或结果面板"
            )
        }
        (false, Some(reward)) => tf!("By code: reward {reward}", "由代码判定：奖励 {reward}"),
        (false, None) if row.outcome != Outcome::Unknown => {
            t!("By code: the task's checks", "由代码判定：任务的检查").to_owned()
        }
        (false, None) => t!("No reward and no verdict", "没有奖励，也没有结论").to_owned(),
    };
    let mark = match row.outcome {
        Outcome::Passed => "✓",
        Outcome::Failed => "✕",
        Outcome::Unknown => "–",
    };
    view! {
        <span class=format!("outcome {}", row.outcome.key()) title=source>
            <span aria-hidden="true">{mark}</span>
            {name_of(row.outcome)}
            {row.by_people.then(|| view! { <i class="icon user" role="img" aria-label=t!("by people", "人工判定")></i> })}
        </span>
    }
    .into_any()
}

pub fn trajectory_name(row: &Listed) -> String {
    say(&row.name())
}

/// Large figures in a row. Each has its name, its value and, if it can, a link to what it counts.
pub fn figures(all: impl IntoIterator<Item = (&'static str, String, Option<String>)>) -> AnyView {
    let figure = |(name, value, link): (&'static str, String, Option<String>)| {
        let value = match link {
            Some(link) => view! { <a href=link>{value}</a> }.into_any(),
            None => value.into_any(),
        };
        view! { <div><dt>{name}</dt><dd>{value}</dd></div> }
    };
    view! { <dl class="figures">{all.into_iter().map(figure).collect_view()}</dl> }.into_any()
}

/// Links to the other pages, if there are any. `address` is given a page's number, from 1.
pub fn pager(page: i64, pages: i64, address: impl Fn(u32) -> String) -> Option<AnyView> {
    let link = |to: i64, label: &'static str| {
        let href = (to != page && (1..=pages).contains(&to)).then(|| address(to as u32));
        view! { <a class="button" href=href>{label}</a> }
    };
    let pager = view! {
        <nav class="row pager" aria-label=t!("Pages", "分页")>
            {link(1, t!("First", "首页"))}
            {link(page - 1, t!("Previous", "上一页"))}
            <span>{tf!("Page {page} of {pages}", "第 {page} 页，共 {pages} 页")}</span>
            {link(page + 1, t!("Next", "下一页"))}
            {link(pages, t!("Last", "末页"))}
        </nav>
    };
    (pages > 1).then(|| pager.into_any())
}

pub fn checkbox(
    name: &'static str,
    value: impl ToString,
    checked: bool,
    label: impl IntoView + 'static,
) -> AnyView {
    view! { <label class="check"><input type="checkbox" name=name value=value.to_string() checked=checked />{label}</label> }.into_any()
}

/// A link or token that is shown only once.
pub fn secret(explanation: String, value: String) -> AnyView {
    view! {
        <div class="notice" role="status">
            <p>{explanation}</p>
            <div class="row">
                <input id="secret" class="grow mono" readonly value=value aria-label=t!("Shown once", "仅显示一次") />
                <button type="button" data-copy="#secret" data-done=t!("Copied", "已复制")>{t!("Copy", "复制")}</button>
            </div>
        </div>
    }
    .into_any()
}

pub fn empty(title: &'static str, advice: impl IntoView + 'static) -> AnyView {
    view! { <div class="empty"><h2>{title}</h2>{advice}</div> }.into_any()
}

/// An answer's note and quotes.
pub fn reasons(trajectory: i64, answer: &Answer, step_of: impl Fn(&str) -> Option<u32>) -> AnyView {
    let quote = |Quote { span, text }: &Quote| {
        let link = step_of(span).map(|step| view! { <figcaption><a href=step_path(trajectory, span)>{tf!("Step {step}", "第 {step} 步")}</a></figcaption> });
        view! { <figure class="quote"><blockquote class="lines" tabindex="0">{text.clone()}</blockquote>{link}</figure> }
    };
    view! { <p class="lines">{answer.note.clone()}</p> {answer.quotes.iter().map(quote).collect_view()} }
        .into_any()
}

/// The share of a rule's flags that reviewers have confirmed.
pub fn precision(Votes { confirmed, total }: Votes) -> String {
    match total {
        0 => "–".to_owned(),
        _ => tf!(
            "{share}% confirmed, of {total}",
            "{total} 次中确认 {share}%",
            share = (confirmed * 200 / total + 1) / 2
        ),
    }
}

/// A field for a share, which people type as a percentage.
pub fn percent_field(label: &'static str, name: &'static str, share: Option<f64>) -> AnyView {
    let value = share.map(|share| (share * 1e6).round() / 1e4);
    view! { <label>{label}<input class="short" type="number" name=name min="0" max="100" step="any" value=value /></label> }.into_any()
}

pub fn text_field(label: &'static str, name: &'static str, value: Option<impl ToString>) -> AnyView {
    view! { <label>{label}<input name=name value=value.map(|value| value.to_string()) /></label> }.into_any()
}

pub fn number_field(label: &'static str, name: &'static str, value: Option<impl ToString>) -> AnyView {
    view! { <label>{label}<input class="medium" type="number" step="any" name=name value=value.map(|value| value.to_string()) /></label> }.into_any()
}

/// With an empty first choice, named `none`.
pub fn optional_select<T: Keyed>(
    label: &'static str,
    name: &'static str,
    chosen: Option<T>,
    none: &'static str,
) -> AnyView {
    view! { <label>{label}<select name=name><option value="">{none}</option>{keyed_options(chosen)}</select></label> }.into_any()
}

/// A box to tick for each active person.
pub fn reviewer_choices(users: &[User], chosen: &[i64]) -> AnyView {
    let choice = |user: &User| {
        checkbox(
            "reviewer",
            user.id,
            chosen.contains(&user.id),
            view! { {user.name.clone()} " " <span class="muted">{name_of(user.role)}</span> },
        )
    };
    view! {
        <fieldset>
            <legend>{t!("Reviewers", "评审员")}</legend>
            <div class="row">{users.iter().filter(|user| user.active).map(choice).collect_view()}</div>
        </fieldset>
    }
    .into_any()
}

pub fn hidden_field(name: &'static str, value: impl ToString) -> AnyView {
    view! { <input type="hidden" name=name value=value.to_string() /> }.into_any()
}

/// What a form shows, for its post to name. A stale post is then merged or refused.
pub fn seen_field(shown: &impl Serialize) -> AnyView {
    hidden_field("seen", serde_json::to_string(shown).unwrap_or_default())
}

/// For the text of a `textarea` or a `title`, which server rendering does not escape.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Browsers drop one leading line break.
pub fn text_area(name: &'static str, text: &str) -> AnyView {
    view! { <textarea name=name rows="2" inner_html=format!("\n{}", escaped(text))></textarea> }.into_any()
}

/// Leads to where a thing is renamed, archived or deleted.
pub fn manage_link(thing: &Thing, is_archived: bool) -> AnyView {
    let badge = is_archived.then(|| view! { <span class="badge warning">{t!("Archived", "已归档")}</span> });
    view! { {badge} <a class="button" href=thing.path()>{t!("Manage…", "管理…")}</a> }.into_any()
}

/// For a list from which `archived` things are left out.
pub fn archive_link(archived: usize) -> Option<AnyView> {
    (archived > 0).then(|| view! { <a class="button" href=paths::archive::LIST>{tf!("Archived: {archived}", "已归档：{archived}")}</a> }.into_any())
}

/// Why a page cannot show what was asked for.
pub fn trouble(error: &Error) -> AnyView {
    view! { <p class="notice trouble lines" role="alert">{say(&error.message)}</p> }.into_any()
}

/// Submits its form as soon as it has files.
pub fn drop_zone(explanation: &'static str) -> AnyView {
    view! {
        <label class="drop">
            <strong>{t!("Drop files here, or click to choose", "将文件拖到此处，或点击选择")}</strong>
            <span class="muted">{explanation}</span>
            <input type="file" name="files" multiple required data-autosubmit />
        </label>
        <noscript><button class="primary">{t!("Upload", "上传")}</button></noscript>
    }
    .into_any()
}
