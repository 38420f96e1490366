//! Having a judge keep judging a sample of live traffic.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Id, Reply, Visit, redirect};
use stepmark_model::GraderId;
use stepmark_model::paths::judges::{JOB, LIVE};

use super::fields::TokenCapField;
use crate::ui::fields::PercentField;
use crate::ui::selects::RunSelect;

const USUAL_SHARE: f64 = 0.1;
const USUAL_DAILY_CAP: i64 = 1_000_000;

#[derive(Deserialize)]
pub struct Watch {
    run: String,
    /// A percentage.
    share: f64,
    token_cap: i64,
}

pub async fn start(visit: Visit, Id(id): Id<GraderId>, Fields(form): Fields<Watch>) -> Reply {
    let job =
        visit.service.watch_run(&visit.actor, id, &form.run, form.share / 100.0, form.token_cap).await?;
    redirect(&JOB.with(job))
}

#[component]
pub fn LiveForm(judge: GraderId, runs: Vec<String>) -> AnyView {
    view! {
        <p>
            {t!(
                "From now on, it judges a share of the run's trajectories as each one ends.", "从现在起，该运行的轨迹每结束一条，它就按比例抽样评判。"
            )}
        </p>
        <form class="row end" method="post" action=LIVE.with(judge) data-inline>
            <RunSelect label=t!("Run", "运行") name="run" runs chosen=None />
            <PercentField label=t!("% to judge", "评判比例（%）") name="share" share=USUAL_SHARE />
            <TokenCapField label=t!("Most tokens a day", "每日 token 上限") cap=USUAL_DAILY_CAP />
            <button>{t!("Keep judging", "持续评判")}</button>
        </form>
    }
    .into_any()
}
