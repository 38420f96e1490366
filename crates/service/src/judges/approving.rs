//! A lead's approval of a judge, and what comparisons and the gate are told of those that are approved.

use stepmark_analysis::judging::Standing;
use stepmark_analysis::report::{Run, Sample};
use stepmark_model::{Approval, Error, GraderId, Judge, Result, Role, phrase};
use stepmark_store::{Lock, Made, Tx, now};

use super::versions::{require_judge, versions_of};
use crate::{Actor, JudgedRate, Service};

async fn withdraw(tx: &mut Tx, actor: &Actor, judge: &Judge) -> Result<()> {
    let name = judge.title();
    let act = phrase!("The judge “{name}” no longer decides outcomes.", "评判器“{name}”不再判定结果。");
    let decided = tx.widened().left_to_judge(judge.id).await?;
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
        tx.forget_origins(Made::Approval, id.0).await?;
        let reviewed = tx.reviewed_for(id).await?;
        let runs = tx.runs_of(&reviewed).await?;
        tx.note_origins(Made::Approval, id.0, runs).await?;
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

    async fn approved_judges_of(&self, actor: &Actor, run: &Run) -> Result<Vec<Judge>> {
        if !run.has_outcomes_by_judge() {
            return Ok(Vec::new());
        }
        let mut conn = self.store.read().await?;
        let (judged, mut judges) = (conn.judged_runs(actor.viewer()?).await?, conn.judges().await?);
        judges.retain(|judge| judge.approval.is_some() && judged.contains(&(judge.id, run.name.clone())));
        Ok(judges)
    }

    /// Tells the run of people's random sample, if a judge decided outcomes of it.
    pub(crate) async fn add_sample(&self, actor: &Actor, run: &mut Run) -> Result<()> {
        // Any judge's correction is of the same rate.
        let judge = self.approved_judges_of(actor, run).await?.into_iter().next();
        let Some(judge) = judge.filter(|_| actor.has(Role::Lead)) else { return Ok(()) };
        let rate = JudgedRate::load(&mut self.store.read().await?, actor, &judge, &run.name).await?;
        match (rate.corrected, rate.queue_id) {
            (Some(found), _) if found.complete => run.take_sample(found.rate, found.ci),
            (_, Some(_)) if rate.needs_sample => run.sample = Sample::Unfit,
            (_, Some(_)) if rate.withheld => run.sample = Sample::Withheld,
            (_, queue) => run.sample = queue.map_or(Sample::Lacking, Sample::UnderWay),
        }
        Ok(())
    }

    pub(crate) async fn add_worse_judges(&self, actor: &Actor, run: &mut Run) -> Result<()> {
        for judge in self.approved_judges_of(actor, run).await? {
            // The ruling must not depend on which reviews the reader reaches.
            if matches!(self.widened().judge_standing(actor, &judge).await?, Some(Standing::Worse(_))) {
                run.worse_judges.push((judge.id, judge.title()));
            }
        }
        Ok(())
    }
}
