//! The fields that set up a queue or a round, and what they post.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_model::{
    Draw, Error, Filter, Hidden, Lang, Outcome, Overlap, Phrase, Result, RubricVersion, RubricVersionId,
    Targets, TrajectoryId, UserId, WorklistKind, phrase, share_for,
};
use stepmark_service::{NewWorklist, QueueSettings};

use super::draw::Purpose;
use crate::ui::fields::{Checkbox, PercentField};
use crate::ui::names::rubric_title;
use crate::ui::numbers::day;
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
    draw: bool,
    purpose: Purpose,
    count: Option<usize>,
    top_share: Option<f64>,
    min_suspicion: Option<f64>,
    sample_share: Option<f64>,
    seed: Option<u32>,
    keeps_filling: bool,
    proposals: bool,
    guests_read_clear: bool,
    gold_share: Option<f64>,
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
            redacts_for_guests: !self.guests_read_clear,
        }
    }

    /// `filter` and `trajectories` are those of the selection.
    pub fn into_worklist(
        self,
        filter: Filter,
        trajectories: Vec<TrajectoryId>,
        lang: Lang,
    ) -> Result<NewWorklist> {
        let count =
            self.count.filter(|count| *count > 0 || !self.draw).map(|count| count.min(trajectories.len()));
        let share = || {
            let missing =
                || Error::invalid(phrase!("Say how many to draw.", "请填写抽取的数量。")).in_field("count");
            count.map(|count| share_for(count, trajectories.len())).ok_or_else(missing)
        };
        let (top_share, min_suspicion, sample_share) = match self.purpose {
            Purpose::Random => (0.0, None, share()?),
            Purpose::Ranked => (share()?, None, 0.0),
            Purpose::Shares => (share_of(self.top_share), self.min_suspicion, share_of(self.sample_share)),
        };
        if self.draw && trajectories.is_empty() && (!self.keeps_filling || self.purpose != Purpose::Shares) {
            return Err(Error::invalid(phrase!(
                "Nothing matches yet. To wait for trajectories, draw by percentages and keep filling.",
                "目前没有符合的轨迹。如需等待新轨迹，请按比例抽取并选择持续补充。"
            )));
        }
        let is_unnamed_queue = self.name.trim().is_empty() && self.kind != Some(WorklistKind::Round);
        let name =
            if is_unnamed_queue { self.usual_name(&filter).get(lang).to_owned() } else { self.name.clone() };
        let seed = self.seed.unwrap_or(1);
        let draw =
            Draw { filter, top_share, min_suspicion, sample_share, seed, keeps_filling: self.keeps_filling };
        Ok(NewWorklist {
            kind: self.kind.unwrap_or(WorklistKind::Queue),
            overlap: self.overlap(),
            gold_share: share_of(self.gold_share),
            name,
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
            redacts_for_guests: !self.guests_read_clear,
            named_after: Vec::new(),
        })
    }

    /// It names no run. That may be hidden from reviewers, renamed or redacted, and the name would not follow.
    fn usual_name(&self, filter: &Filter) -> Phrase {
        let today = day(chrono::Utc::now().timestamp_millis());
        let of_failures = filter.outcome == Some(Outcome::Failed) && !self.outcome && !self.future;
        match self.purpose {
            Purpose::Random if of_failures => {
                phrase!("Failures at random, {today}", "随机抽取的失败轨迹 {today}")
            }
            Purpose::Random => phrase!("Random sample, {today}", "随机抽样 {today}"),
            Purpose::Ranked => phrase!("The most suspicious, {today}", "最可疑的轨迹 {today}"),
            Purpose::Shares => phrase!("Queue of {today}", "队列 {today}"),
        }
    }
}

/// A draw is made for a failure rate, which only a rubric that decides the outcome gives.
#[component]
pub fn RubricField(rubrics: Vec<RubricVersion>, chosen: Option<RubricVersionId>, draws: bool) -> AnyView {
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
                <Options choices chosen=chosen.map(|id| id.to_string()) />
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
