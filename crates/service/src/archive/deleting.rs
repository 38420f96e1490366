//! Deleting something on which no person's label rests.

use stepmark_model::{
    DEFAULT_SUITE, Loss, Phrase, Removal, Removed, Result, RubricId, Worklist, WorklistKind, phrase,
};
use stepmark_store::{Conn, Tx};

use super::found::Found;
use super::removal;
use super::{Outlook, refusal_for_last_rubric};
use crate::Actor;
use crate::access::Viewer;
use crate::cases::{remove_from_regression, trials_guarded_by};
use crate::judges::what_holds_judge;
use crate::queues::waiting_in;
use crate::runs::keep_threshold;
use crate::themes::what_holds_theme;

async fn outlook_of_run(conn: &mut Conn, run: &str) -> Result<Outlook> {
    let removal = Removal { run: Some(run.to_owned()), ..Removal::default() };
    let mut preview = removal::plan(conn, &removal).await?.preview;
    if !preview.kept.is_empty() {
        return Ok(Outlook::refused(phrase!(
            "People have worked on {n} of its trajectories, or are waiting to. Archive it, or delete the others.",
            "其中 {n} 条轨迹已有人评审或正等待评审。可以将其归档，或只删除其余轨迹。",
            n = preview.kept.len()
        )));
    }
    preview.losses.add(Loss::Trajectories, preview.deleted);
    let Removed { losses, joined_run, fingerprint, .. } = preview;
    Ok(Outlook { losses, joined_run, fingerprint, ..Outlook::default() })
}

async fn what_holds_rubric(conn: &mut Conn, rubric: RubricId) -> Result<Option<Phrase>> {
    let versions = conn.rubric_versions().await?;
    let uses_it = |list: &&Worklist| {
        list.kind != WorklistKind::Practice
            && versions.iter().any(|version| version.rubric_id == rubric && version.id == list.rubric_version)
    };
    let is_its_version = |id| versions.iter().any(|version| version.rubric_id == rubric && version.id == id);
    let judge = conn.judges().await?.into_iter().find(|judge| is_its_version(judge.setup.rubric_version));
    let worklist = conn.worklists().await?.iter().find(uses_it).map(|list| list.name.clone());
    Ok(worklist.or(judge.map(|judge| judge.title())).map(|name| {
        phrase!(
            "“{name}” uses it. Delete that first, or archive this.",
            "“{name}”正在使用它。请先删除前者，或将此项归档。"
        )
    }))
}

async fn what_holds_suite(conn: &mut Conn, found: &Found, name: &str) -> Result<Option<Phrase>> {
    if found.is_built_in() {
        return Ok(Some(phrase!(
            "This suite is built in. Take its tasks out instead.",
            "这是内置任务集，可以改为移出其中的任务。"
        )));
    }
    let cases = conn.cases(Viewer::SYSTEM).await?.iter().filter(|case| case.points_to.suite == name).count();
    if cases > 0 {
        return Ok(Some(phrase!(
            "Cases point to its tasks: {cases}. Point them elsewhere or delete them first, or archive it.",
            "有 {cases} 个案例指向其中的任务。请先更改其指向或删除它们，或将此任务集归档。"
        )));
    }
    for other in conn.suites().await?.into_iter().map(|suite| suite.name).filter(|other| other != name) {
        if conn.tasks(&other, None).await?.iter().any(|(key, _)| key.suite == name) {
            return Ok(Some(phrase!(
                "The suite “{other}” refers to its tasks. Take them out there first, or archive it.",
                "任务集“{other}”引用了其中的任务。请先在那里移出，或将此任务集归档。"
            )));
        }
    }
    Ok(None)
}

pub async fn outlook(conn: &mut Conn, found: &Found) -> Result<Outlook> {
    let (dependents, held_by, at_stake) = match found {
        Found::Run { name, .. } => return outlook_of_run(conn, name).await,
        Found::Worklist(list) => {
            (conn.dependents_of_worklist(list.id).await?, None, waiting_in(conn, list).await?)
        }
        Found::Rubric(newest) => {
            let id = newest.rubric_id;
            let is_last = refusal_for_last_rubric(conn, id).await?.and_then(|outlook| outlook.refusal);
            (conn.dependents_of_rubric(id).await?, is_last.or(what_holds_rubric(conn, id).await?), Vec::new())
        }
        Found::Suite(name) => (
            conn.dependents_of_suite(name).await?,
            what_holds_suite(conn, found, name).await?,
            conn.trials_held_to(name).await?,
        ),
        Found::Case(case) => {
            (conn.dependents_of_case(case.id).await?, None, trials_guarded_by(conn, case).await?)
        }
        Found::Theme(theme) => (Default::default(), what_holds_theme(conn, theme).await?, Vec::new()),
        Found::Grader { id, .. } => {
            (conn.dependents_of_grader(*id).await?, what_holds_judge(conn, *id).await?, Vec::new())
        }
    };
    let labelled = (dependents.labels > 0).then(|| {
        phrase!(
            "People's labels rest on it, so it can only be archived.",
            "已有人工标注依赖于它，因此只能归档。"
        )
    });
    match labelled.or(held_by) {
        Some(why) => Ok(Outlook::refused(why)),
        None => Outlook::new(conn, dependents.losses, &at_stake).await,
    }
}

async fn delete_suite(tx: &mut Tx, actor: &Actor, name: &str) -> Result<()> {
    let act = phrase!(
        "The suite “{name}” was deleted, with its tasks' checks.",
        "任务集“{name}”及其任务的检查已被删除。"
    );
    let trials = tx.trials_held_to(name).await?;
    tx.note_on_gates(actor.name(), "suite", &act, &trials).await?;
    let runs = tx.runs_in_suite(name).await?;
    for run in tx.runs().await?.into_iter().filter(|run| runs.contains(&run.id)) {
        keep_threshold(tx, &run.name, name, DEFAULT_SUITE).await?;
        tx.forget_reward_scale(run.id).await?;
    }
    tx.delete_suite(name).await
}

/// A run is not deleted here, but as any trajectories are. A queue or round has been closed by now.
pub async fn delete(tx: &mut Tx, actor: &Actor, found: &Found) -> Result<()> {
    match found {
        Found::Worklist(list) => tx.delete_worklist(list.id).await,
        Found::Rubric(newest) => tx.delete_rubric(newest.rubric_id).await,
        Found::Suite(name) => delete_suite(tx, actor, name).await,
        Found::Case(case) => {
            remove_from_regression(tx, actor, case).await?;
            tx.delete_case(case.id).await
        }
        Found::Theme(theme) => tx.delete_theme(theme.id).await,
        Found::Grader { id, .. } => tx.delete_grader(*id).await,
        Found::Run { .. } => Ok(()),
    }
}
