//! Setting up a queue or a round.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::agreement::{MIN_UNITS, UNITS_FOR_INTERVAL};
use stepmark_http::{Params, Reply, Visit, parse_fields, redirect};
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{
    Draw, Filter, Hidden, Keyed, Overlap, RubricVersion, Targets, WorklistKind, paths, phrase,
};
use stepmark_service::{NewWorklist, PAGE_SIZE, WorklistItem};

use super::items::item_table;
use crate::trajectories::selection::Selection;
use crate::ui::language::say;
use crate::ui::names::rubric_title;
use crate::ui::numbers::count;
use crate::ui::shell::Render;
use crate::ui::widgets::{
    checkbox, empty, hidden_field, options, percent_field, reviewer_choices, run_select,
};

/// Shares are percentages, as people type them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    kind: Option<WorklistKind>,
    name: String,
    pub instructions: String,
    rubric_version: i64,
    pub reviewer: Vec<i64>,
    reviews_each: Option<usize>,
    second_share: Option<f64>,
    /// Whether to draw from the selection's filter, and not take all of it.
    pub draw: bool,
    top_share: Option<f64>,
    min_suspicion: Option<f64>,
    sample_share: Option<f64>,
    seed: Option<u32>,
    pub keeps_filling: bool,
    proposals: bool,
    gold_share: Option<f64>,
    /// How many trajectories to suggest for a round, and from which run.
    pub size: Option<usize>,
    pub run: Option<String>,
    target_alpha: Option<f64>,
    target_gap: Option<f64>,
    outcome: bool,
    models: bool,
    future: bool,
}

impl Form {
    pub fn overlap(&self) -> Overlap {
        Overlap {
            reviews_each: self.reviews_each.unwrap_or(1),
            second_share: self.second_share.unwrap_or(0.0) / 100.0,
        }
    }

    pub fn gold_share(&self) -> f64 {
        self.gold_share.unwrap_or(0.0) / 100.0
    }

    pub fn sample_share(&self) -> f64 {
        self.sample_share.unwrap_or(0.0) / 100.0
    }
}

pub async fn show_for_queue(
    visit: Visit,
    Params(selection): Params<Selection>,
    Params(form): Params<Form>,
) -> Reply {
    show_form(visit, WorklistKind::Queue, selection, form).await
}

fn suggestion(form: &Form, runs: &[String]) -> Option<AnyView> {
    let size = form.size?;
    let controls = view! {
        <form class="row end" action=paths::calibration::NEW_ROUND>
            {run_select(t!("Suggest from", "建议样本来自"), "run", runs, form.run.as_deref(), Some(t!("All runs", "全部运行")), true)}
            <label>{t!("How many", "数量")}<input class="short" type="number" name="size" min="1" value=size data-autosubmit /></label>
            <p class="muted">{t!("Unreviewed trajectories, varied by task, outcome and flag. ", "未评审的轨迹，任务、结果和可疑标记尽量多样。")}<a href=paths::trajectories::LIST>{t!("Or pick them yourself.", "也可以自行挑选。")}</a></p>
        </form>
    };
    Some(controls.into_any())
}

/// What a round over this many different tasks can establish.
fn what_it_can_show(tasks: usize) -> AnyView {
    let advice = match tasks {
        ..MIN_UNITS => t!(
            "That can turn up unclear wording. It is too few for alpha, which needs 10.",
            "这可以发现措辞不清之处，但不足以计算 α（至少需要 10 个）。"
        ),
        MIN_UNITS..UNITS_FOR_INTERVAL => t!(
            "That is good for finding unclear wording. Alpha will be provisional: an interval needs 20.",
            "这适合发现措辞不清之处。α 只是暂定值，给出区间需要 20 个。"
        ),
        UNITS_FOR_INTERVAL..50 => t!(
            "That finds unclear wording and gives a wide interval, so it can seldom show that the target is met. For that, plan on 50 and three reviewers.",
            "这可以发现措辞不清之处，但区间很宽，难以证明已经达标。如需证明，请准备 50 个任务和三位评审员。"
        ),
        _ => t!(
            "With three reviewers, that can usually tell good agreement from poor, unless nearly every answer is the same.",
            "若有三位评审员，通常足以分辨一致性的好坏，除非几乎所有答案都相同。"
        ),
    };
    view! { <p class="notice" id="size">{tf!("Different tasks: {tasks}. ", "不同的任务：{tasks} 个。")}{advice}</p> }.into_any()
}

pub fn gold_field(share: f64) -> AnyView {
    percent_field(t!("% of gold mixed in", "混入金标准（%）"), "gold_share", Some(share))
}

fn target_fields() -> AnyView {
    let Targets { alpha, score_gap } = Targets::default();
    view! {
        <label>{t!("Target alpha", "α 目标")}<input class="short" type="number" name="target_alpha" min="0" max="1" step="any" value=alpha /></label>
        {percent_field(t!("Target score gap, %", "评分差距目标（%）"), "target_gap", Some(score_gap))}
    }
    .into_any()
}

pub fn how_to_start() -> AnyView {
    view! {
        <p>{t!(
            "Filter the list and choose “Queue the suspicious ones”. Or tick trajectories, then choose “New queue” or “New calibration round”.",
            "在列表中筛选后选择“将可疑轨迹排入队列”；或勾选轨迹，然后选择“新建队列”或“新建校准轮次”。"
        )}</p>
        <a class="button primary" href=paths::trajectories::LIST>{t!("Choose trajectories", "选择轨迹")}</a>
    }
    .into_any()
}

pub fn overlap_fields(overlap: Overlap) -> AnyView {
    view! {
        <label>{t!("Reviews per trajectory", "每条轨迹的评审次数")}<input class="short" type="number" name="reviews_each" min="1" value=overlap.reviews_each required /></label>
        {percent_field(t!("% that get one more", "加评一次的比例（%）"), "second_share", Some(overlap.second_share))}
    }
    .into_any()
}

/// The parts of a draw that can change later.
pub fn sample_fields(draw: &Draw) -> AnyView {
    view! {
        {percent_field(t!("Random % of the rest", "其余随机抽查（%）"), "sample_share", Some(draw.sample_share))}
        {checkbox("keeps_filling", true, draw.keeps_filling, t!("Keep filling as trajectories arrive", "有新轨迹时持续补充"))}
    }
    .into_any()
}

fn draw_fields(filter: &Filter, total: usize, top_percent: Option<f64>) -> AnyView {
    let draw = Draw::default();
    view! {
        <fieldset>
            <legend><a href=list_path(filter)>{tf!("Draw from {n} trajectories", "从 {n} 条轨迹中抽取", n = count(total))}</a></legend>
            {hidden_field("draw", true)}
            <div class="row end">
                {percent_field(t!("Most suspicious %", "最可疑的（%）"), "top_share", Some(top_percent.map_or(draw.top_share, |top| top / 100.0)))}
                <label>{t!("Or suspicion from", "或可疑度不低于")}<input class="short" type="number" name="min_suspicion" min="0" max="1" step="any" /></label>
                <label>{t!("Seed", "随机种子")}<input class="short" type="number" name="seed" min="0" value=draw.seed /></label>
                {sample_fields(&draw)}
            </div>
            <p class="muted">{t!(
                "The suspicious ones come worst first. The random ones are mixed in unannounced, and let the queue estimate the failure rate of all.",
                "可疑轨迹按可疑度从高到低排列。随机抽查的轨迹会不加提示地混入其中，用于估计全部轨迹的失败率。"
            )}</p>
        </fieldset>
    }
    .into_any()
}

pub async fn show_form(visit: Visit, kind: WorklistKind, selection: Selection, form: Form) -> Reply {
    let draws = form.draw;
    let (ids, filter) = (selection.ids(&visit).await?, selection.filter()?);
    let shown = &ids[..if draws { 0 } else { ids.len().min(PAGE_SIZE as usize) }];
    let items = visit.service.preview_items(&visit.actor, shown).await?;
    let users = visit.service.users(&visit.actor).await?;
    let rubrics = visit.service.offered_rubrics(&visit.actor).await?;
    let runs = visit.service.facets(&visit.actor).await?.runs;
    let tasks = if kind == WorklistKind::Round {
        Some(visit.service.count_tasks(&visit.actor, &ids).await?)
    } else {
        None
    };
    let title = match kind {
        WorklistKind::Round => phrase!("New calibration round", "新建校准轮次"),
        _ => phrase!("New queue", "新建队列"),
    };
    Ok(visit.page(title.clone(), || {
        if ids.is_empty() && !draws {
            return view! { <h1>{say(&title)}</h1> {suggestion(&form, &runs)} {empty(t!("No trajectories chosen", "尚未选择轨迹"), how_to_start())} }.into_any();
        }
        view! {
            <h1>{say(&title)}</h1>
            {suggestion(&form, &runs)} {tasks.map(what_it_can_show)}
            <form class="card stack" method="post" action=paths::queues::CREATE data-inline>
                {hidden_field("kind", kind.key())}
                {selection.fields()}
                <div class="row">
                    <label class="grow">{t!("Name", "名称")}<input name="name" required maxlength="200" autofocus /></label>
                    <label>{t!("Rubric", "评分标准")}<select name="rubric_version">{rubric_choices(&rubrics, draws)}</select></label>
                    {(kind == WorklistKind::Queue).then(|| view! { {overlap_fields(Overlap::each(1))} {gold_field(0.0)} })}
                    {target_fields()}
                </div>
                {draws.then(|| draw_fields(&filter, ids.len(), form.top_share))}
                <label>{t!("Instructions for reviewers (optional)", "给评审员的说明（可选）")}<textarea name="instructions" rows="2"></textarea></label>
                {reviewer_choices(&users, &[])}
                <fieldset>
                    <legend>{t!("Decision points. Where several people review a trajectory, they are fixed as it enters.", "决策点。多人评审同一条轨迹时，决策点在其加入时固定。")}</legend>
                    {checkbox("proposals", true, true, t!("Where nobody has marked any, use those that screening proposes", "无人标记时，采用筛查建议的决策点"))}
                </fieldset>
                <fieldset>
                    <legend>{t!("Until a reviewer has submitted", "在评审员提交之前")}</legend>
                    {checkbox("outcome", true, kind == WorklistKind::Round, t!("Hide the outcome panel and machine scores", "隐藏结果面板和机器评分"))}
                    {checkbox("models", true, false, t!("Hide the names of the model and the run", "隐藏模型和运行的名称"))}
                    {checkbox("future", true, false, t!("No hindsight: show the record only up to the decision at hand", "不看后续：记录只显示到当前决策为止"))}
                </fieldset>
                <div><button class="primary">{t!("Create", "创建")}</button></div>
            </form>
            {(!draws).then(|| chosen(&items, ids.len()))}
        }
        .into_any()
    }))
}

/// A draw is made for a failure rate, which only a rubric that decides the outcome gives.
fn rubric_choices(versions: &[RubricVersion], draws: bool) -> AnyView {
    let choice = |version: &RubricVersion| {
        let title = rubric_title(version);
        let label = match draws && version.rubric.outcome.is_none() {
            true => {
                tf!("{title}: decides no outcome, so no failure rate", "{title}：不判定结果，无法估计失败率")
            }
            false => title,
        };
        (version.id.to_string(), label)
    };
    options(versions.iter().map(choice), None)
}

fn chosen(items: &[WorklistItem], total: usize) -> AnyView {
    let more =
        (total > items.len()).then(|| tf!("The first {n} are shown.", "仅显示前 {n} 条。", n = items.len()));
    view! { <h2>{tf!("Trajectories: {n}", "轨迹：{n} 条", n = count(total))} " " <span class="muted">{more}</span></h2> {item_table(items, None, None)} }.into_any()
}

pub async fn create(visit: Visit, body: Bytes) -> Reply {
    let (form, selection): (Form, Selection) = (parse_fields(&body)?, parse_fields(&body)?);
    let kind = form.kind.unwrap_or(WorklistKind::Queue);
    let draw = Draw {
        filter: selection.filter()?,
        top_share: form.top_share.unwrap_or(0.0) / 100.0,
        min_suspicion: form.min_suspicion,
        sample_share: form.sample_share(),
        seed: form.seed.unwrap_or(1),
        keeps_filling: form.keeps_filling,
    };
    let new = NewWorklist {
        kind,
        overlap: form.overlap(),
        gold_share: form.gold_share(),
        name: form.name,
        instructions: form.instructions,
        rubric_version: form.rubric_version,
        reviewers: form.reviewer,
        trajectories: selection.ids(&visit).await?,
        draw: form.draw.then_some(draw),
        hides: Hidden { outcome: form.outcome, models: form.models, future: form.future },
        uses_proposals: form.proposals,
        targets: Targets {
            alpha: form.target_alpha.unwrap_or(Targets::default().alpha),
            score_gap: form.target_gap.map_or(Targets::default().score_gap, |gap| gap / 100.0),
        },
        follows: None,
    };
    let id = visit.service.create_worklist(&visit.actor, new).await?;
    redirect(&kind.path_of(id))
}
