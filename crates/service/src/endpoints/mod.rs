//! Model endpoints, which an admin names and leads use.

use std::time::{Duration, Instant};

use serde_json::json;
use stepmark_llm::{Client, Fault, check_settings, key_of};
use stepmark_model::{
    Edit, Endpoint, EndpointId, EndpointSettings, Error, ErrorKind, Judge, JudgingState, Keyed, Phrase,
    Prompt, Result, Role, folded, phrase,
};
use stepmark_store::{Conn, Lock};

use crate::input::{clean_name, name_taken};
use crate::{Actor, Service};

const TEST_WITHIN: Duration = Duration::from_secs(120);

pub struct EndpointTest {
    pub works: bool,
    pub message: Phrase,
}

pub(crate) fn removed_endpoint() -> Phrase {
    phrase!(
        "It has no endpoint: that was removed, or its answers were generated. Choose another.",
        "它没有端点：端点已被移除，或其答案是生成的。请另选一个端点。"
    )
}

pub(crate) async fn require_endpoint(conn: &mut Conn, id: Option<EndpointId>) -> Result<Endpoint> {
    let found = conn.endpoints().await?.into_iter().find(|endpoint| Some(endpoint.id) == id);
    found.ok_or_else(|| Error::invalid(removed_endpoint()))
}

pub(crate) fn client_for(settings: &EndpointSettings) -> Result<Client> {
    Client::new(settings.clone(), key_of(settings)?)
}

fn tidy(mut settings: EndpointSettings) -> Result<EndpointSettings> {
    settings.name = clean_name(&settings.name).map_err(|error| error.in_field("name"))?.to_owned();
    let EndpointSettings { url, model, key_env, key_header, extra_body, .. } = &mut settings;
    for text in [url, model, key_env, key_header, extra_body] {
        *text = text.trim().replace("\r\n", "\n");
    }
    check_settings(&settings).map(|()| settings)
}

async fn require_free_name(conn: &mut Conn, name: &str, own: Option<EndpointId>) -> Result<()> {
    let has_it = |other: &Endpoint| Some(other.id) != own && folded(&other.settings.name) == folded(name);
    if conn.endpoints().await?.iter().any(has_it) {
        return Err(name_taken(name));
    }
    Ok(())
}

/// Where text goes, and in what state.
fn for_audit(settings: &EndpointSettings) -> String {
    let EndpointSettings { name, model, url, is_own, .. } = settings;
    format!("{name}: {model} at {url}, {}", if *is_own { "unredacted" } else { "redacted" })
}

fn test_prompt() -> Prompt {
    Prompt {
        system: "You check a connection.".to_owned(),
        material: "This is a test.".to_owned(),
        question: "Reply with this JSON object and nothing else: {\"status\": \"ok\"}".to_owned(),
        schema: json!({"type": "object", "properties": {"status": {"type": "string", "enum": ["ok"]}},
                       "required": ["status"], "additionalProperties": false}),
    }
}

async fn try_out(settings: &EndpointSettings) -> Result<Phrase, Phrase> {
    let (client, started) = (client_for(settings).map_err(|error| error.message)?, Instant::now());
    let attempt = tokio::time::timeout(TEST_WITHIN, client.call(&test_prompt())).await;
    let seconds = started.elapsed().as_secs_f64();
    match attempt.map(|attempt| attempt.reply) {
        Ok(Ok(text)) if !text.is_empty() => {
            Ok(phrase!("It answered in {seconds:.1} s.", "已在 {seconds:.1} 秒内应答。"))
        }
        Ok(Ok(_)) => Err(phrase!("Its reply was empty.", "回复为空。")),
        Ok(Err(Fault::Halting(why))) => Err(why),
        Ok(Err(Fault::Failed(failure, detail))) => {
            Err(Phrase::in_each(|_| detail.clone())
                .at(&Phrase::in_each(|lang| failure.name(lang).to_owned())))
        }
        Ok(Err(Fault::Passing { detail, .. })) => {
            Err(phrase!("It did not answer: {detail}", "没有应答：{detail}"))
        }
        Err(_) => Err(phrase!("It did not answer in {seconds:.0} s.", "{seconds:.0} 秒内没有应答。")),
    }
}

async fn require_no_approved_judge(conn: &mut Conn, id: EndpointId) -> Result<()> {
    let is_approved = |judge: &Judge| judge.approval.is_some() && judge.setup.endpoint == Some(id);
    let Some(judge) = conn.judges().await?.into_iter().find(is_approved) else { return Ok(()) };
    Err(Error::invalid(phrase!(
        "The judge “{name}” was approved with this endpoint as it is. Withdraw that approval first.",
        "评判器“{name}”是基于此端点的现有设置获得批准的，请先撤回该批准。",
        name = judge.title()
    )))
}

impl Service {
    pub async fn endpoints(&self, actor: &Actor) -> Result<Vec<Endpoint>> {
        actor.require(Role::Lead)?;
        self.store.read().await?.endpoints().await
    }

    /// Whether there is any that the actor may use.
    pub async fn has_models(&self, actor: &Actor) -> Result<bool> {
        Ok(actor.has(Role::Lead) && !self.endpoints(actor).await?.is_empty())
    }

    pub async fn endpoint_named(&self, actor: &Actor, name: &str) -> Result<Endpoint> {
        let all = self.endpoints(actor).await?;
        all.into_iter().find(|each| folded(&each.settings.name) == folded(name)).ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                phrase!("There is no model named “{name}”.", "没有名为“{name}”的模型。"),
            )
        })
    }

    /// It makes no call.
    pub async fn add_endpoint(&self, actor: &Actor, settings: EndpointSettings) -> Result<EndpointId> {
        actor.require(Role::Admin)?;
        let settings = tidy(settings)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Judges).await?;
        require_free_name(&mut tx, &settings.name, None).await?;
        let id = tx.insert_endpoint(&settings).await?;
        tx.audit(actor.name(), "add_model", &for_audit(&settings)).await?;
        tx.commit().await.map(|()| id)
    }

    pub async fn change_endpoint(
        &self,
        actor: &Actor,
        id: EndpointId,
        edit: Edit<EndpointSettings>,
    ) -> Result<()> {
        actor.require(Role::Admin)?;
        let edit = Edit { seen: edit.seen, wanted: tidy(edit.wanted)? };
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Judges).await?;
        let stored = tx.endpoint(id).await?.settings;
        let settings = tidy(edit.onto(&stored)?)?;
        if settings.model != stored.model && tx.is_endpoint_used(id).await? {
            let why = phrase!(
                "Judges or jobs rest on “{model}”, and their figures would no longer hold. Add the other model as an endpoint of its own.",
                "已有评判器或作业依赖于“{model}”，更换后其数字将不再成立。请把另一个模型添加为新的端点。",
                model = &stored.model
            );
            return Err(Error::invalid(why).in_field("model"));
        }
        // Either can choose the model, as at Azure.
        if (&settings.url, &settings.extra_body) != (&stored.url, &stored.extra_body) {
            require_no_approved_judge(&mut tx, id).await?;
        }
        require_free_name(&mut tx, &settings.name, Some(id)).await?;
        tx.update_endpoint(id, &settings).await?;
        tx.audit(actor.name(), "change_model", &for_audit(&settings)).await?;
        tx.commit().await
    }

    /// Its judges keep their answers, and its unfinished jobs are cancelled.
    pub async fn remove_endpoint(&self, actor: &Actor, id: EndpointId) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Judges).await?;
        tx.lock(Lock::Judgings).await?;
        let Some(endpoint) = tx.endpoints().await?.into_iter().find(|each| each.id == id) else {
            return Ok(());
        };
        require_no_approved_judge(&mut tx, id).await?;
        for judging in tx.judgings().await?.into_iter().filter(|judging| judging.endpoint == Some(id)) {
            if judging.state(&tx.judging_counts(judging.id).await?) != JudgingState::Done {
                tx.tell_judging(judging.id, JudgingState::Cancelled, Some(&removed_endpoint())).await?;
            }
        }
        tx.delete_endpoint(id).await?;
        tx.audit(actor.name(), "remove_model", &endpoint.settings.name).await?;
        tx.commit().await
    }

    /// One small call, with nothing of any trajectory in it.
    pub async fn test_endpoint(&self, actor: &Actor, id: EndpointId) -> Result<EndpointTest> {
        actor.require(Role::Admin)?;
        let mut tx = self.store.write().await?;
        let settings = tx.endpoint(id).await?.settings;
        tx.audit(actor.name(), "test_model", &settings.name).await?;
        tx.commit().await?;
        let tried = try_out(&settings).await;
        Ok(EndpointTest { works: tried.is_ok(), message: tried.unwrap_or_else(|why| why) })
    }
}
