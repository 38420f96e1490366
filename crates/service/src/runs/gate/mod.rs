//! The release gate, its policy, and leads' acceptance of its doubts.

mod output;
mod standards;

use serde::{Deserialize, Serialize};
use stepmark_analysis::report::{Acceptance, Gate, Inquiry, WayOut};
use stepmark_model::{Edit, Error, GateNote, Policy, Result, Role, paths, phrase};
use stepmark_store::{AcceptedDoubt, Lock};

use crate::suites::tasks_out_of_reach;

pub use self::output::GateReport;
use self::standards::expected_of;
use crate::input::clean_note;
use crate::{Actor, Service, compute};

const POLICY: &str = "gate";

#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GateQuestion {
    pub run: String,
    pub base: Option<String>,
    /// A fraction, in place of the policy's.
    pub min_pass_rate: Option<f64>,
}

impl GateQuestion {
    /// Its page.
    pub fn path(&self) -> String {
        paths::with_query(paths::runs::GATE, self)
    }
}

fn check_policy(policy: Policy) -> Result<Policy> {
    if policy.min_pass_rate.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
        return Err(Error::invalid(phrase!(
            "The least pass rate is a fraction from 0 to 1, such as 0.8 for 80%.",
            "最低通过率须为 0 到 1 之间的小数，例如 0.8 表示 80%。"
        )));
    }
    if !(0.0..=1.0).contains(&policy.significance) {
        let message = phrase!("The significance is from 0 to 1.", "显著性水平须在 0 到 1 之间。");
        return Err(Error::invalid(message).in_field("significance"));
    }
    if !(0.0..1e6).contains(&policy.max_cost_rise) {
        let message = phrase!("The cost rise is 0 or more.", "成本涨幅不能小于 0。");
        return Err(Error::invalid(message).in_field("cost_rise"));
    }
    Ok(policy)
}

impl Service {
    pub async fn policy(&self, actor: &Actor) -> Result<Policy> {
        actor.require(Role::Lead)?;
        Ok(self.store.read().await?.setting(POLICY).await?.unwrap_or_default())
    }

    pub async fn save_policy(&self, actor: &Actor, edit: impl Into<Edit<Policy>>) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Settings).await?;
        let policy = edit.into().onto(&tx.setting(POLICY).await?.unwrap_or_default())?;
        let Policy { significance, max_cost_rise, min_pass_rate } = check_policy(policy)?;
        let least = min_pass_rate.map_or("not set".to_owned(), |least| least.to_string());
        tx.save_setting(POLICY, &policy).await?;
        let detail = format!("p below {significance}, cost rise {max_cost_rise}, least pass rate {least}");
        tx.audit(actor.name(), "set_policy", &detail).await?;
        tx.commit().await
    }

    pub async fn gate(&self, actor: &Actor, question: &GateQuestion) -> Result<Gate> {
        let stored = self.policy(actor).await?;
        let policy = check_policy(Policy {
            min_pass_rate: question.min_pass_rate.or(stored.min_pass_rate),
            ..stored
        })?;
        let mut run = self.load_run(actor, &question.run).await?;
        let mut base = match &question.base {
            Some(base) => Some(self.load_run(actor, base).await?),
            None => None,
        };
        for run in [&mut run].into_iter().chain(&mut base) {
            self.add_sample(actor, run).await?;
            self.add_worse_judges(actor, run).await?;
        }
        let mut conn = self.store.read().await?;
        let expected = expected_of(&mut conn, actor, &run).await?;
        let acceptance =
            |AcceptedDoubt { topic, subjects, by, reason }| Acceptance { topic, subjects, by, reason };
        let accepted: Vec<Acceptance> =
            conn.accepted_doubts(run.id).await?.into_iter().map(acceptance).collect();
        let closed = tasks_out_of_reach(&mut conn).await?;
        drop(conn);
        compute(move || {
            let mut gate =
                Inquiry { run: &run, base: base.as_ref(), expected: &expected, policy, accepted: &accepted }
                    .gate();
            // They count, and are not named.
            let named = gate
                .findings
                .iter_mut()
                .map(|finding| &mut finding.tasks)
                .chain(gate.doubts.iter_mut().map(|doubt| &mut doubt.tasks));
            named.for_each(|tasks| tasks.retain(|key| !closed.contains(key)));
            Ok(gate)
        })
        .await
    }

    /// What leads have taken away from the gate of this run or its base, each note with its run.
    pub async fn gate_notes(
        &self,
        actor: &Actor,
        question: &GateQuestion,
    ) -> Result<Vec<(String, GateNote)>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let base = question.base.as_ref().filter(|base| **base != question.run);
        let mut all = Vec::new();
        for run in [Some(&question.run), base].into_iter().flatten() {
            let id = conn.require_run(run).await?;
            all.extend(conn.gate_notes(id).await?.into_iter().map(|note| (run.clone(), note)));
        }
        Ok(all)
    }

    /// Has the gate decide on what is known. `fingerprint` is that of the doubt as the lead saw it.
    pub async fn accept_doubt(
        &self,
        actor: &Actor,
        question: &GateQuestion,
        fingerprint: &str,
        reason: &str,
    ) -> Result<()> {
        actor.require(Role::Lead)?;
        let reason = clean_note(
            reason,
            phrase!(
                "Say why the gate may decide in spite of this doubt.",
                "请说明为何可以在有此疑问的情况下作出判定。"
            ),
        )?;
        let mut doubts = self.gate(actor, question).await?.doubts.into_iter();
        let Some(doubt) =
            doubts.find(|doubt| doubt.way_out == WayOut::Accept && doubt.fingerprint() == fingerprint)
        else {
            return Err(Error::invalid(phrase!(
                "This doubt has changed or gone since you opened the page. Reload it.",
                "自你打开页面以来，此疑问已变化或消失。请刷新页面。"
            )));
        };
        if doubt.accepted.is_some() {
            return Ok(());
        }
        let name = &question.run;
        let mut tx = self.store.write().await?;
        let run = tx.require_run(name).await?;
        tx.accept_doubt(run, &doubt.topic, &doubt.subjects, actor.name(), reason).await?;
        let detail = format!("gate of {name}. {} Reason: {reason}", doubt.message.en);
        tx.audit(actor.name(), "accept_doubt", &detail).await?;
        tx.commit().await
    }

    pub async fn withdraw_acceptance(&self, actor: &Actor, run: &str, topic: &str) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        let run_id = tx.require_run(run).await?;
        if let Some(reason) = tx.withdraw_acceptance(run_id, topic).await? {
            tx.audit(
                actor.name(),
                "withdraw_acceptance",
                &format!("gate of {run}. The reason was: {reason}"),
            )
            .await?;
        }
        tx.commit().await
    }
}
