//! A lead's forms on a theme's page: describing, merging, undoing, and making something of it.

use leptos::prelude::*;
use stepmark_http::Visit;
use stepmark_model::paths::themes::{CHANGE, MAKE_CASES, MAKE_CRITERION, SIMILAR, theme_path};
use stepmark_model::paths::{self, with_query};
use stepmark_model::{Result, RubricVersion, ThemeId, ThemeState, ThemeText, User};
use stepmark_service::ThemeDetail;

use crate::ui::fields::{HiddenField, SeenField, TextAreaField};
use crate::ui::fold::Fold;
use crate::ui::names::rubric_title;
use crate::ui::selects::{Choice, OptionalSelect, Options, RubricOptions, RunSelect};

/// What the forms offer.
pub struct Choices {
    users: Vec<User>,
    themes: Vec<(ThemeId, String)>,
    runs: Vec<String>,
    /// The newest version of each.
    rubrics: Vec<RubricVersion>,
}

impl Choices {
    pub async fn load(Visit { service, actor, .. }: &Visit) -> Result<Choices> {
        let mut rubrics = service.offered_rubrics(actor).await?;
        rubrics.dedup_by_key(|version| version.rubric_id);
        Ok(Choices {
            users: service.users(actor).await?,
            themes: service.theme_names(actor).await?,
            runs: service.facets(actor).await?.runs,
            rubrics,
        })
    }
}

/// Its children are the fields, and the words before the button.
#[component]
fn ChangeForm(
    theme: ThemeId,
    act: &'static str,
    #[prop(into)] button: String,
    children: Children,
) -> AnyView {
    view! {
        <form class="row" method="post" action=CHANGE.with(theme) data-inline>
            {children()}
            <button name="act" value=act>
                {button}
            </button>
        </form>
    }
    .into_any()
}

/// Offers to mark it as fixed only where the evidence would allow that.
#[component]
pub fn StateForm<'a>(detail: &'a ThemeDetail) -> AnyView {
    let theme = detail.listed.id;
    let clear_since = detail.runs.iter().rev().take_while(|(_, theme)| theme.trajectories == 0);
    let proven = clear_since
        .filter(|(_, theme)| theme.share.as_ref().is_some_and(|share| share.can_show_fix()))
        .last();
    match proven.map(|(run, _)| run.clone()) {
        Some(run) if detail.listed.state != ThemeState::Fixed && detail.listed.trajectories > 0 => {
            let button = tf!("Mark as fixed in {run}", "标记为在 {run} 中已修复");
            view! {
                <ChangeForm theme act="fix" button>
                    <HiddenField name="run" value=run />
                </ChangeForm>
            }
            .into_any()
        }
        _ if detail.listed.state != ThemeState::Open => view! {
            <ChangeForm theme act="reopen" button=t!("Reopen", "重新打开")>
                ""
            </ChangeForm>
        }
        .into_any(),
        _ => ().into_any(),
    }
}

#[component]
pub fn UndoNotices<'a>(detail: &'a ThemeDetail) -> AnyView {
    let (theme, name) = (detail.listed.id, detail.listed.text.name.clone());
    let archived = detail.listed.is_archived.then(|| {
        view! {
            <form class="row" method="post" action=paths::archive::MANAGE data-inline>
                <HiddenField name="kind" value="theme" />
                <HiddenField name="id" value=theme.to_string() />
                <SeenField shown="" />
                {t!(
                    "It is archived, and left out of reports and reviews.", "已归档，不再出现在报告和评审中。"
                )}
                <button name="act" value="restore">
                    {t!("Restore", "恢复")}
                </button>
            </form>
        }
    });
    let renamed = detail.former_name.clone().map(|former| {
        let text = tf!("Renamed from “{former}”.", "原名“{former}”。");
        view! {
            <ChangeForm theme act="rename" button=t!("Undo the rename", "撤销改名")>
                <HiddenField name="from" value=name />
                <HiddenField name="name" value=former />
                {text}
            </ChangeForm>
        }
    });
    let merged = detail.merged.iter().map(|part| {
        let (other, text) = (
            part.id.to_string(),
            tf!("“{name}” was merged into it.", "“{name}”已并入其中。", name = &part.text.name),
        );
        view! {
            <ChangeForm theme act="unmerge" button=t!("Undo the merge", "撤销合并")>
                <HiddenField name="other" value=other />
                {text}
            </ChangeForm>
        }
    });
    let split = detail.split_from.iter().map(|whole| {
        let (other, text) = (
            whole.id.to_string(),
            tf!(
                "Examples were moved here from “{name}”.",
                "有示例从“{name}”拆分至此。",
                name = &whole.text.name
            ),
        );
        view! {
            <ChangeForm theme act="unsplit" button=t!("Undo the split", "撤销拆分")>
                <HiddenField name="other" value=other />
                {text}
            </ChangeForm>
        }
    });
    view! { <div class="row undo muted">{archived} {renamed} {merged.collect_view()} {split.collect_view()}</div> }
        .into_any()
}

#[component]
pub fn ThemeTools<'a>(detail: &'a ThemeDetail, choices: Choices) -> AnyView {
    let (id, text) = (detail.listed.id, detail.listed.text.clone());
    let Choices { users, themes, runs, rubrics } = choices;
    let others = themes.into_iter().filter(|(other, _)| *other != id);
    let others = Vec::from_iter(others.map(|(id, label)| Choice { value: id.to_string(), label }));
    let merge = (!others.is_empty()).then(|| {
        view! {
            <ChangeForm theme=id act="merge" button=t!("Merge", "合并")>
                <select name="other" required aria-label=t!("Merge it into", "并入")>
                    <option value="">{t!("Merge it into…", "并入…")}</option>
                    <Options choices=others />
                </select>
            </ChangeForm>
        }
    });
    let uses = view! { <Uses detail runs rubrics /> };
    let is_undescribed = text.description.is_empty();
    view! {
        <Fold
            title=t!("Describe, rename or merge it", "描述、改名或合并")
            gist=is_undescribed.then(|| t!("It has no description yet", "尚无描述").to_owned())
        >
            <TextForm id text users />
            {merge}
        </Fold>
        <Fold
            title=t!("Act on it", "据此行动")
            gist=t!("Cases, a queue, a screening rule or a criterion", "案例、队列、筛查规则或评分项")
                .to_owned()
        >
            {uses}
        </Fold>
    }
    .into_any()
}

#[component]
fn TextForm(id: ThemeId, text: ThemeText, users: Vec<User>) -> AnyView {
    let owners = users.into_iter().filter(|user| user.active || Some(user.id) == text.owner);
    let choices = owners.map(|user| Choice { value: user.id.to_string(), label: user.name }).collect();
    view! {
        <form class="stack" method="post" action=theme_path(id) data-inline>
            <SeenField shown=text.clone() />
            <div class="row end">
                <label class="grow">
                    {t!("Name", "名称")} <input name="name" value=text.name.clone() required maxlength="200" />
                </label>
                <OptionalSelect label=t!("Severity", "严重程度") name="severity" chosen=text.severity none="–" />
                <label>
                    {t!("Owner", "跟进人")} <select name="owner">
                        <option value="">"–"</option>
                        <Options choices chosen=text.owner.map(|id| id.to_string()) />
                    </select>
                </label>
            </div>
            <div class="fields">
                <TextAreaField label=t!("Description", "描述") name="description" text=text.description.clone() />
                <TextAreaField
                    label=t!("Suggested fix", "修复建议")
                    name="suggested_fix"
                    text=text.suggested_fix.clone()
                />
            </div>
            <div>
                <button class="primary">{t!("Save", "保存")}</button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn Uses<'a>(detail: &'a ThemeDetail, runs: Vec<String>, rubrics: Vec<RubricVersion>) -> AnyView {
    let (id, latest) = (detail.listed.id, detail.runs.last().map(|(run, _)| run.clone()));
    // A rule needs a pattern, and the lead edits it on the next page.
    let pattern = if detail.pattern.is_empty() { &detail.listed.text.name } else { &detail.pattern };
    let rule =
        [("name", Some(&detail.listed.text.name)), ("pattern", Some(pattern)), ("run", latest.as_ref())];
    let criterion = match &detail.asked_in {
        Some(version) => {
            let text =
                tf!("{rubric} asks about it.", "{rubric} 已包含此问题。", rubric = rubric_title(version));
            view! {
                <p>
                    <a href=paths::rubrics::VERSION.with(version.id)>{text}</a>
                </p>
            }
            .into_any()
        }
        None => view! {
            <form class="row end" method="post" action=MAKE_CRITERION.with(id) data-inline>
                <label>
                    {t!("Rubric", "评分标准")} <select name="rubric_version">
                        <RubricOptions versions=rubrics />
                    </select>
                </label>
                <button>{t!("Add a criterion", "添加评分项")}</button>
            </form>
        }
        .into_any(),
    };
    view! {
        <div class="charts">
            <section class="stack">
                <p class="muted">
                    {t!(
                        "Each reviewed example that has no case gets one, up to 50 at a time.", "为尚无案例的已评审示例各建一个案例，每次最多 50 个。"
                    )}
                </p>
                <form method="post" action=MAKE_CASES.with(id) data-inline>
                    <button>{t!("Make cases of its examples", "将示例转为案例")}</button>
                </form>
            </section>
            <section class="stack">
                <p class="muted">
                    {t!(
                        "Up to 20 unchecked failures with a step worded like its examples. They give no rate.", "至多 20 条尚未检查、且有步骤与示例用词相似的失败轨迹。不能据此估计比率。"
                    )}
                </p>
                <form class="row end" action=SIMILAR.with(id)>
                    <RunSelect label=t!("Run", "运行") name="run" runs chosen=latest.clone() />
                    <button>{t!("Queue similar trajectories…", "将相似轨迹排入队列…")}</button>
                </form>
            </section>
            <section class="stack">
                <p class="muted">
                    {t!(
                        "It starts from the words that the examples share. You edit and preview it first.", "以各示例共有的词语为起点，可先修改和预览。"
                    )}
                </p>
                <div>
                    <a class="button" href=with_query(paths::screening::PREVIEW, &rule)>
                        {t!("Turn it into a screening rule…", "转为筛查规则…")}
                    </a>
                </div>
            </section>
            <section class="stack">
                <p class="muted">
                    {t!(
                        "A yes-or-no question in a new version of a rubric. Its verdicts count for this theme, and rounds measure agreement on it.", "在评分标准的新版本中加入一道是非题。其结论计入此失败模式，校准轮次可衡量其一致性。"
                    )}
                </p>
                {criterion}
            </section>
        </div>
    }
    .into_any()
}
