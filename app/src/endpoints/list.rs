//! The page of endpoints.

use leptos::prelude::*;
use stepmark_http::{Id, Reply, Visit, redirect};
use stepmark_model::paths::endpoints::{ENDPOINT, LIST, REMOVE, TEST};
use stepmark_model::{Endpoint, EndpointId, EndpointSettings, Role, paths, phrase};
use stepmark_service::EndpointTest;

use super::form::EndpointFields;
use crate::ui::fields::SeenField;
use crate::ui::language::{name_of, say};
use crate::ui::shell::Render;

async fn page(visit: &Visit, tested: Option<(EndpointId, EndpointTest)>) -> Reply {
    visit.actor.require(Role::Admin)?;
    let endpoints = visit.service.endpoints(&visit.actor).await?;
    Ok(visit.page(phrase!("Models", "模型"), || view! { <Endpoints endpoints tested /> }))
}

pub async fn show(visit: Visit) -> Reply {
    page(&visit, None).await
}

pub async fn test(mut visit: Visit, Id(id): Id<EndpointId>) -> Reply {
    let result = visit.service.test_endpoint(&visit.actor, id).await?;
    LIST.clone_into(&mut visit.here);
    page(&visit, Some((id, result))).await
}

pub async fn remove(visit: Visit, Id(id): Id<EndpointId>) -> Reply {
    visit.service.remove_endpoint(&visit.actor, id).await?;
    redirect(LIST)
}

#[component]
fn Endpoints(endpoints: Vec<Endpoint>, mut tested: Option<(EndpointId, EndpointTest)>) -> AnyView {
    let lede = match endpoints.len() {
        0 => tf!(
            "Stepmark calls no model until you add one here.",
            "在此添加模型之前，Stepmark 不会调用任何模型。"
        ),
        count => tf!(
            "Endpoints that leads may send trajectories to: {count}. ",
            "负责人可以向 {count} 个端点发送轨迹。"
        ),
    };
    let to_judges = (!endpoints.is_empty())
        .then(|| view! { <a href=paths::judges::LIST>{t!("Make a judge", "新建评判器")}</a> });
    let cards = endpoints.into_iter().map(|endpoint| {
        let test = tested.take_if(|(id, _)| *id == endpoint.id).map(|(_, test)| test);
        view! { <EndpointCard endpoint test /> }
    });
    view! {
        <h1>{t!("Models", "模型")}</h1>
        <p class="lede">{lede} {to_judges}</p>
        {cards.collect_view()}
        <h2>{t!("Add an endpoint", "添加端点")}</h2>
        <form id="new-endpoint" class="card stack" method="post" action=LIST data-inline>
            <EndpointFields settings=EndpointSettings::default() />
            <div>
                <button class="primary">{t!("Add", "添加")}</button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn EndpointCard(endpoint: Endpoint, test: Option<EndpointTest>) -> AnyView {
    let Endpoint { id, settings } = endpoint;
    let question = t!(
        "Remove this endpoint? Its unfinished jobs are cancelled. Its judges keep their answers.",
        "要移除此端点吗？其未完成的作业将被取消，评判器已有的答案会保留。"
    );
    let text = if settings.is_own {
        t!("Gets text unredacted", "接收未脱敏的文本")
    } else {
        t!("Gets redacted text", "接收脱敏后的文本")
    };
    let facts = format!("{} · {} · {}", settings.model, name_of(settings.protocol), settings.url);
    let test = test.map(|EndpointTest { works, message }| {
        view! {
            <p class="notice lines" class:trouble=!works role="status">
                {if works { "✓ " } else { "✕ " }}
                {say(&message)}
            </p>
        }
    });
    view! {
        <section class="card stack endpoint">
            <div class="heading">
                <h2>
                    {settings.name.clone()} " " <span class="badge" class:warning=settings.is_own>
                        {text}
                    </span>
                </h2>
                <div class="row">
                    <form method="post" action=TEST.with(id)>
                        <button>{t!("Test", "测试")}</button>
                    </form>
                    <form method="post" action=REMOVE.with(id) data-confirm=question>
                        <button class="danger">{t!("Remove", "移除")}</button>
                    </form>
                </div>
            </div>
            <p class="muted lines">{facts}</p>
            {test}
            <details>
                <summary>{t!("Change", "修改")}</summary>
                <form class="stack" method="post" action=ENDPOINT.with(id) data-inline>
                    <SeenField shown=settings.clone() />
                    <EndpointFields settings />
                    <div>
                        <button>{t!("Save", "保存")}</button>
                    </div>
                </form>
            </details>
        </section>
    }
    .into_any()
}
