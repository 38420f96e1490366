//! A lead's approval of a judge, and what the gate is told of those that are approved.

use stepmark_analysis::estimate::LABELS_FOR_CORRECTION;
use stepmark_analysis::judging::Standing;
use stepmark_analysis::report::{CorrectedPasses, OfJudges, Run, Trial};
use stepmark_model::{Approval, Error, GraderId, Judge, Result, Role, phrase};
use stepmark_store::{Lock, Tx, now};

use super::versions::{require_judge, versions_of};
use crate::{Actor, JudgedRate, Service};

async fn withdraw(tx: &mut Tx, actor: &Actor, judge: &Judge) -> Result<()> {
    let name = judge.title();
    let act = phrase!("The judge “{name}” no longer decides outcomes.", "评判器“{name}”不再判定结果。");
    let decided = tx.left_to_judge(judge.id).await?;
    tx.note_on_gates(actor.name(), &topic_of(judge), &act, &decided).await?;
    tx.set_approval(judge.id, None).await?;
    tx.audit(actor.name(), "withdraw_judge", &name).await
}

fn topic_of(judge: &Judge) -> String {
    format!("judge:{}", judge.id)
}

impl Service {
    /// From now on this version, and no other of the judge, decides the outcomes that people and code leave unknown.
    /// `seen` is the fingerprint of the figures that the lead was shown.
    pub async fn approve_judge(&self, actor: &Actor, id: GraderId, seen: &str) -> Result<()> {
        let report = self.judge_report(actor, id).await?;
        if !report.can_decide() || report.judge.is_archived || !report.judge.is_used {
            return Err(Error::invalid(phrase!(
                "Only a judge that is in use, and answers whether a trajectory passed, can be approved.",
                "只有已投入使用且回答“是否通过”的评判器才能获得批准。"
            )));
        }
        if report.fingerprint != seen {
            return Err(Error::conflict(phrase!(
                "Its figures have changed since you looked, so it was not approved. Reload, and look again.",
                "自你查看以来，它的数字已发生变化，因此未予批准。请刷新后重新查看。"
            )));
        }
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Judges).await?;
        for version in
            versions_of(&mut tx, &report.judge).await?.iter().filter(|version| version.approval.is_some())
        {
            if version.id == id {
                return Ok(());
            }
            withdraw(&mut tx, actor, version).await?;
        }
        let approval = Approval { by: actor.name().to_owned(), at: now(), figures: report.sentence() };
        tx.set_approval(id, Some(&approval)).await?;
        tx.forget_gate_notes(&topic_of(&report.judge)).await?;
        tx.audit(actor.name(), "approve_judge", &format!("{}. {}", report.judge.title(), approval.figures))
            .await?;
        tx.commit().await
    }

    pub async fn withdraw_judge(&self, actor: &Actor, id: GraderId) -> Result<()> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        tx.lock(Lock::Judges).await?;
        let judge = require_judge(&mut tx, id).await?;
        if judge.approval.is_some() {
            withdraw(&mut tx, actor, &judge).await?;
        }
        tx.commit().await
    }

    pub(crate) async fn judges_at_the_gate(
        &self,
        actor: &Actor,
        run: &Run,
        base: Option<&Run>,
    ) -> Result<OfJudges> {
        let mut decided = Vec::from_iter([run].into_iter().chain(base));
        decided.retain(|run| run.trials.iter().any(Trial::is_decided_by_judge));
        let mut found = OfJudges::default();
        if decided.is_empty() {
            return Ok(found);
        }
        for judge in self.judges(actor).await?.into_iter().filter(|judge| judge.approval.is_some()) {
            let report = self.judge_report(actor, judge.id).await?;
            let read = Vec::from_iter(decided.iter().filter(|run| report.runs.contains(&run.name)));
            let is_worse =
                report.checks.first().is_some_and(|(_, check)| matches!(check.standing, Standing::Worse(_)));
            if is_worse && !read.is_empty() {
                found.worse.push((judge.id, judge.title()));
            }
            if found.corrected.is_none() && read.iter().any(|other| other.id == run.id) {
                let mut conn = self.store.read().await?;
                let rate = JudgedRate::load(&mut conn, actor, &judge, &run.name).await?;
                found.is_withheld |= rate.withheld && rate.queue_id.is_some();
                found.corrected = rate.corrected.map(|each| {
                    // The run may have grown since the draw.
                    let is_complete = each.trajectories == run.trials.len()
                        && each.verdicts >= LABELS_FOR_CORRECTION.min(each.trajectories);
                    CorrectedPasses { rate: each.rate, interval: each.ci, is_complete }
                });
            }
        }
        Ok(found)
    }
}
