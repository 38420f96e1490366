//! The fields that set up a queue or a round, and what they post.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{
    Draw, Filter, Hidden, Overlap, RubricVersion, RubricVersionId, Targets, TrajectoryId, UserId,
    WorklistKind,
};
use stepmark_service::{NewWorklist, QueueSettings};

use crate::ui::fields::{Checkbox, HiddenField, PercentField};
use crate::ui::names::rubric_title;
use crate::ui::numbers::count;
use crate::ui::selects::{Choice, Options};

/// Shares are percentages, as people type them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WorklistFields {
    kind: Option<WorklistKind>,
    name: String,
    instructions: String,
    rubric_version: RubricVersionId,
    reviewer: Vec<UserId>,
    reviews_each: Option<usize>,
    second_share: Option<f64>,
    /// Whether to draw from the selection's filter, and not take all of it.
    pub draw: bool,
    pub top_share: Option<f64>,
    min_suspicion: Option<f64>,
    sample_share: Option<f64>,
    seed: Option<u32>,
    keeps_filling: bool,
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

fn share_of(percentage: Option<f64>) -> f64 {
    percentage.unwrap_or(0.0) / 100.0
}

impl WorklistFields {
    fn overlap(&self) -> Overlap {
        Overlap { reviews_each: self.reviews_each.unwrap_or(1), second_share: share_of(self.second_share) }
    }

    pub fn into_settings(self) -> QueueSettings {
        QueueSettings {
            overlap: self.overlap(),
            instructions: self.instructions,
            reviewers: self.reviewer,
            gold_share: share_of(self.gold_share),
            sample_share: share_of(self.sample_share),
            keeps_filling: self.keeps_filling,
        }
    }

    /// `filter` and `trajectories` are those of the selection.
    pub fn into_worklist(self, filter: Filter, trajectories: Vec<TrajectoryId>) -> NewWorklist {
        let draw = Draw {
            filter,
            top_share: share_of(self.top_share),
            min_suspicion: self.min_suspicion,
            sample_share: share_of(self.sample_share),
            seed: self.seed.unwrap_or(1),
            keeps_filling: self.keeps_filling,
        };
        NewWorklist {
            kind: self.kind.unwrap_or(WorklistKind::Queue),
            overlap: self.overlap(),
            gold_share: share_of(self.gold_share),
            name: self.name,
            instructions: self.instructions,
            rubric_version: self.rubric_version,
            reviewers: self.reviewer,
            trajectories,
            draw: self.draw.then_some(draw),
            hides: Hidden { outcome: self.outcome, models: self.models, future: self.future },
            uses_proposals: self.proposals,
            targets: Targets {
                alpha: self.target_alpha.unwrap_or(Targets::default().alpha),
                score_gap: self.target_gap.map_or(Targets::default().score_gap, |gap| gap / 100.0),
            },
            follows: None,
        }
    }
}

/// A draw is made for a failure rate, which only a rubric that decides the outcome gives.
#[component]
pub fn RubricField(rubrics: Vec<RubricVersion>, draws: bool) -> AnyView {
    let choice = |version: &RubricVersion| {
        let title = rubric_title(version);
        let label = if draws && version.rubric.outcome.is_none() {
            tf!("{title}: decides no outcome, so no failure rate", "{title}：不判定结果，无法估计失败率")
        } else {
            title
        };
        Choice { value: version.id.to_string(), label }
    };
    let choices = rubrics.iter().map(choice).collect();
    view! {
        <label>
            {t!("Rubric", "评分标准")} <select name="rubric_version">
                <Options choices />
            </select>
        </label>
    }
    .into_any()
}

/// How many reviews a queue asks for, those of gold included.
#[component]
pub fn WorkloadFields(overlap: Overlap, gold_share: f64) -> AnyView {
    view! {
        <label>
            {t!("Reviews per trajectory", "每条轨迹的评审次数")}
            <input class="short" type="number" name="reviews_each" min="1" value=overlap.reviews_each required />
        </label>
        <PercentField
            label=t!("% that get one more", "加评一次的比例（%）")
            name="second_share"
            share=overlap.second_share
        />
        <PercentField
            label=t!("% of gold mixed in (not for leads)", "混入金标准（%，负责人除外）")
            name="gold_share"
            share=gold_share
        />
    }
    .into_any()
}

#[component]
pub fn TargetFields() -> AnyView {
    let Targets { alpha, score_gap } = Targets::default();
    view! {
        <label>
            {t!("Target alpha", "α 目标")}
            <input class="short" type="number" name="target_alpha" min="0" max="1" step="any" value=alpha />
        </label>
        <PercentField label=t!("Target score gap, %", "评分差距目标（%）") name="target_gap" share=score_gap />
    }
    .into_any()
}

/// `total` trajectories match the `filter`.
#[component]
pub fn DrawFields(filter: Filter, total: usize, top_percent: Option<f64>) -> AnyView {
    let draw = Draw::default();
    let top_share = top_percent.map_or(draw.top_share, |top| top / 100.0);
    let legend = tf!("Draw from {n} trajectories", "从 {n} 条轨迹中抽取", n = count(total));
    let explanation = t!(
        "The suspicious ones come worst first. The random ones are mixed in unannounced, and let the queue estimate the failure rate of all.",
        "可疑轨迹按可疑度从高到低排列。随机抽查的轨迹会不加提示地混入其中，用于估计全部轨迹的失败率。"
    );
    view! {
        <fieldset>
            <legend>
                <a href=list_path(&filter)>{legend}</a>
            </legend>
            <HiddenField name="draw" value="true" />
            <div class="row end">
                <PercentField label=t!("Most suspicious %", "最可疑的（%）") name="top_share" share=top_share />
                <label>
                    {t!("Or suspicion from", "或可疑度不低于")}
                    <input class="short" type="number" name="min_suspicion" min="0" max="1" step="any" />
                </label>
                <label>
                    {t!("Seed", "随机种子")}
                    <input class="short" type="number" name="seed" min="0" value=draw.seed />
                </label>
                <SampleFields draw=&draw />
            </div>
            <p class="muted">{explanation}</p>
        </fieldset>
    }
    .into_any()
}

/// The parts of a draw that can change later.
#[component]
pub fn SampleFields<'a>(draw: &'a Draw) -> AnyView {
    view! {
        <PercentField
            label=t!("Random % of the rest", "其余随机抽查（%）")
            name="sample_share"
            share=draw.sample_share
        />
        <Checkbox name="keeps_filling" checked=draw.keeps_filling>
            {t!("Keep filling as trajectories arrive", "有新轨迹时持续补充")}
        </Checkbox>
    }
    .into_any()
}

#[component]
pub fn DecisionPointFields() -> AnyView {
    let legend = t!(
        "Decision points. Where several people review a trajectory, they are fixed as it enters.",
        "决策点。多人评审同一条轨迹时，决策点在其加入时固定。"
    );
    view! {
        <fieldset>
            <legend>{legend}</legend>
            <Checkbox name="proposals" checked=true>
                {t!(
                    "Where nobody has marked any, use those that screening proposes",
                    "无人标记时，采用筛查建议的决策点"
                )}
            </Checkbox>
        </fieldset>
    }
    .into_any()
}

#[component]
pub fn HidingFields(kind: WorklistKind) -> AnyView {
    view! {
        <fieldset>
            <legend>{t!("While reviewers are at work", "在评审员评审期间")}</legend>
            <Checkbox name="outcome" checked={kind == WorklistKind::Round}>
                {t!("Hide the outcome panel and machine scores", "隐藏结果面板和机器评分")}
            </Checkbox>
            <Checkbox name="models" checked=false>
                {t!(
                    "Hide the names of the model and the run, and keep those runs out of their reports and searches",
                    "隐藏模型和运行的名称，评审员的报告和搜索中也不含这些运行"
                )}
            </Checkbox>
            <Checkbox name="future" checked=false>
                {t!(
                    "No hindsight: show the record only up to the decision at hand",
                    "不看后续：记录只显示到当前决策为止"
                )}
            </Checkbox>
        </fieldset>
    }
    .into_any()
}
