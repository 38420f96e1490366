//! The page of judges.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_analysis::judging::Standing;
use stepmark_http::{Params, Reply, Visit};
use stepmark_model::paths::judges::JUDGE;
use stepmark_model::{Endpoint, Filter, Judge, RubricVersion, RubricVersionId, phrase};
use stepmark_service::ListedJudging;

use super::check::StandingBadge;
use super::fields::{AskLink, NoModelNotice};
use super::job_table::ModelJobs;
use super::setup::NewJudgeForm;
use crate::ui::links::ArchiveLink;
use crate::ui::names::rubric_title;
use crate::ui::shell::Render;
use crate::ui::tables::{Column, Table};

#[derive(Deserialize)]
pub struct JudgesQuery {
    /// For the new judge's form.
    rubric: Option<RubricVersionId>,
}

struct JudgeRow {
    judge: Judge,
    rubric: RubricVersion,
    standing: Option<Standing>,
}

pub async fn show(visit: Visit, Params(JudgesQuery { rubric }): Params<JudgesQuery>) -> Reply {
    let Visit { service, actor, .. } = &visit;
    let mut judges = service.judges(actor).await?;
    let archived = judges.extract_if(.., |judge| judge.is_archived).count();
    let mut rows = Vec::new();
    for versions in judges.chunk_by(|a, b| a.family == b.family) {
        for version in versions.iter().filter(|each| each.id == versions[0].id || each.approval.is_some()) {
            let (rubric, _) = service.rubric_version(actor, version.setup.rubric_version).await?;
            rows.push(JudgeRow {
                judge: version.clone(),
                rubric,
                standing: service.judge_standing(actor, version).await?,
            });
        }
    }
    let (endpoints, rubrics) = (service.endpoints(actor).await?, service.offered_rubrics(actor).await?);
    let jobs = service.judgings(actor).await?;
    Ok(visit.page(
        phrase!("Judges", "评判器"),
        || view! { <Judges rows jobs endpoints rubrics rubric archived /> },
    ))
}

#[component]
fn Judges(
    rows: Vec<JudgeRow>,
    jobs: Vec<ListedJudging>,
    endpoints: Vec<Endpoint>,
    rubrics: Vec<RubricVersion>,
    rubric: Option<RubricVersionId>,
    archived: usize,
) -> AnyView {
    let lede = t!(
        "A judge is a model that answers a rubric. It is checked against people, and decides nothing until a lead approves it.",
        "评判器是按评分标准作答的模型。它要与人工对比校验，经负责人批准后才能判定结果。"
    );
    let filter = &Filter::default();
    let ask = (!endpoints.is_empty()).then(|| view! { <AskLink filter /> });
    let form = match endpoints.is_empty() {
        true => view! { <NoModelNotice /> }.into_any(),
        false => view! { <NewJudgeForm endpoints=&endpoints rubrics rubric /> }.into_any(),
    };
    view! {
        <div class="heading">
            <h1>{t!("Judges", "评判器")}</h1>
            <div class="row">
                <ArchiveLink archived />
                {ask}
            </div>
        </div>
        <p class="lede">{lede}</p>
        {(!rows.is_empty()).then(|| view! { <JudgeTable rows /> })}
        {form}
        <ModelJobs jobs />
    }
    .into_any()
}

#[component]
fn JudgeTable(rows: Vec<JudgeRow>) -> AnyView {
    let columns = [
        Column::Text(t!("Judge", "评判器")),
        Column::Text(t!("Against people", "与人工相比")),
        Column::Text(t!("Rubric", "评分标准")),
        Column::Text(t!("Model", "模型")),
    ];
    let rows = rows.into_iter().map(|JudgeRow { judge, rubric, standing }| {
        let approved = judge
            .approval
            .is_some()
            .then(|| view! { <span class="badge good">{t!("Approved", "已批准")}</span> });
        view! {
            <tr>
                <td class="lines">
                    <a href=JUDGE.with(judge.id)>{judge.title()}</a>
                    " "
                    {approved}
                </td>
                <td>{standing.map(|standing| view! { <StandingBadge standing /> })}</td>
                <td>{rubric_title(&rubric)}</td>
                <td class="lines">{judge.model}</td>
            </tr>
        }
    });
    view! { <Table columns>{rows.collect_view()}</Table> }.into_any()
}
