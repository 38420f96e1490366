//! How well suspicion works on one run, and what it rests on there.

use axum::body::Bytes;
use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Reply, Visit, parse_fields, redirect};
use stepmark_model::paths::runs::run_path;
use stepmark_model::paths::trajectories::list_path;
use stepmark_model::{DIFFERS_FROM_PASSING, Filter, Role, SortKey, paths};
use stepmark_service::{ModelCheck, RunScreening, Separation};

use crate::ui::fields::HiddenField;
use crate::ui::figures::{Figure, Figures};
use crate::ui::fold::Fold;
use crate::ui::numbers::{auroc, count};
use crate::ui::selects::RunSelect;

#[derive(Deserialize)]
struct BaseFields {
    run: String,
    /// Blank for the previous run.
    #[serde(default)]
    base: String,
}

pub async fn name_base(visit: Visit, body: Bytes) -> Reply {
    visit.actor.require(Role::Lead)?;
    let BaseFields { run, base } = parse_fields(&body)?;
    visit.service.name_base(&visit.actor, &run, Some(base.as_str()).filter(|base| !base.is_empty())).await?;
    redirect(&format!("{}#screening", run_path(&run)))
}

fn gist(separation: Option<Separation>) -> String {
    match separation {
        None => t!("Too few outcomes to tell how well it ranks", "已知结果太少，无法判断排序效果").to_owned(),
        Some(found) if found.beats_chance() => {
            tf!("Better than chance: AUROC {auroc}", "优于随机：AUROC {auroc}", auroc = auroc(found))
        }
        Some(found) => {
            tf!(
                "Not shown to beat chance: AUROC {auroc}",
                "未能证明优于随机：AUROC {auroc}",
                auroc = auroc(found)
            )
        }
    }
}

/// `others` are the runs that could be its base.
#[component]
pub fn ScreeningOfRun<'a>(run: &'a str, screening: RunScreening, others: Vec<String>) -> AnyView {
    let RunScreening { by_suspicion, by_steps, base, is_base_named, differing, failed_before, models } =
        screening;
    let whole = Filter { sort: Some(SortKey::Suspicion), desc: true, ..Filter::of_run(run) };
    let measured = by_suspicion.zip(by_steps).map(|(by_suspicion, by_steps)| {
        view! { <Measured by_suspicion by_steps link=list_path(&whole) /> }
    });
    let against =
        base.as_ref().map(|base| view! { <AgainstBase base whole=&whole differing failed_before /> });
    let chosen = base.clone().filter(|_| is_base_named);
    let form = (!others.is_empty()).then(|| view! { <BaseForm run others chosen /> });
    let models = Vec::from_iter(
        models.into_iter().map(|(suite, check)| view! { <p>{about_model(&suite, check)}</p> }),
    );
    view! {
        <div id="screening">
            <Fold title=t!("Suspicion", "可疑度") gist=gist(by_suspicion)>
                {measured}
                {against}
                {form}
                {models}
            </Fold>
        </div>
    }
    .into_any()
}

#[component]
fn Measured(by_suspicion: Separation, by_steps: Separation, link: String) -> AnyView {
    let basis = tf!(
        "AUROC is the chance that a failure ranks above a pass, and 0.5 is a coin toss. It rests on {failed} failed and {passed} passed trajectories, by people's verdicts or else by code, with a 95% interval. Rules that read a task's expected calls count here, and traffic without those will rank worse.",
        "AUROC 是失败轨迹排在通过轨迹之前的概率，0.5 相当于抛硬币。依据为 {failed} 条失败和 {passed} 条通过的轨迹（以人工结论为准，否则按代码评分），括号内为 95% 区间。读取任务预期调用的规则也计算在内，没有预期调用的流量排序效果会差一些。",
        failed = count(by_suspicion.failed),
        passed = count(by_suspicion.passed)
    );
    view! {
        <Figures>
            <Figure name=t!("AUROC of suspicion", "可疑度的 AUROC") value=auroc(by_suspicion) link />
            <Figure name=t!("AUROC of counting steps", "按步数排序的 AUROC") value=auroc(by_steps) />
        </Figures>
        <p class="muted">{basis}</p>
    }
    .into_any()
}

#[component]
fn AgainstBase<'a>(base: &'a str, whole: &'a Filter, differing: usize, failed_before: usize) -> AnyView {
    let new = list_path(&Filter { flag: Some(DIFFERS_FROM_PASSING.to_owned()), ..whole.clone() });
    let known = list_path(&Filter { failed_before: Some(true), ..whole.clone() });
    view! {
        <p>
            {t!("It is screened against its base:", "筛查所用的基准：")} " "
            <a href=run_path(base)>{base.to_owned()}</a>
        </p>
        <Figures>
            <Figure
                name=t!("Differ from a trial that passed", "与通过的试次不同")
                value=count(differing)
                link=new
            />
            <Figure
                name=t!("Of tasks that failed before", "所属任务此前失败过")
                value=count(failed_before)
                link=known
            />
        </Figures>
    }
    .into_any()
}

#[component]
fn BaseForm<'a>(run: &'a str, others: Vec<String>, chosen: Option<String>) -> AnyView {
    view! {
        <form class="row end controls" method="post" action=paths::screening::BASE data-inline>
            <HiddenField name="run" value=run />
            <RunSelect
                label=t!("Base for screening and reports", "筛查和报告的基准")
                name="base"
                runs=others
                chosen
                none=Some(t!("The previous run of its tasks", "同一批任务的上一次运行"))
            />
            <button>{t!("Keep this base", "使用此基准")}</button>
        </form>
    }
    .into_any()
}

fn about_model(suite: &str, check: Option<ModelCheck>) -> String {
    let Some(check @ ModelCheck { examples, tasks, by_rules, by_model }) = check else {
        return tf!(
            "“{suite}” has no model yet. It needs {least} tasks that failed and {least} that passed, by verdicts or by code.",
            "“{suite}”还没有模型。需要至少 {least} 个失败的任务和 {least} 个通过的任务（人工结论或代码评分均可）。",
            least = ModelCheck::LEAST_TASKS
        );
    };
    let measured = tf!(
        "The model of “{suite}” has learned from {examples} outcomes of {tasks} tasks. On tasks that it had not seen, its AUROC is {by_model:.2}, and that of the rules {by_rules:.2}.",
        "“{suite}”的模型已从 {tasks} 个任务的 {examples} 个结果中学习。在未见过的任务上，其 AUROC 为 {by_model:.2}，规则为 {by_rules:.2}。"
    );
    let ruling = if check.is_passed() {
        t!(" So it is in use.", "因此已启用。")
    } else {
        t!(" So it is not used.", "因此未启用。")
    };
    measured + ruling
}
