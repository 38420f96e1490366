//! Making a judge, and its next version.

use stepmark_analysis::verdict::Rubrics;
use stepmark_model::{
    Answer, Edit, Error, GraderId, Judge, JudgeSetup, JudgingState, MAX_NOTE, Phrase, Question, Result, Role,
    Rubric, RubricVersionId, opening, phrase,
};
use stepmark_store::{Conn, Lock, Tx};

use crate::endpoints::require_endpoint;
use crate::input::{clean_name, name_taken};
use crate::{Actor, Service};

pub(super) async fn require_judge(conn: &mut Conn, id: GraderId) -> Result<Judge> {
    conn.judge(id).await?.ok_or_else(Error::not_found)
}

pub(super) async fn require_unarchived_judge(conn: &mut Conn, id: GraderId) -> Result<Judge> {
    let judge = require_judge(conn, id).await?;
    if judge.is_archived {
        return Err(Error::invalid(phrase!(
            "This judge is archived. Restore it first.",
            "此评判器已归档，请先恢复。"
        )));
    }
    Ok(judge)
}

/// The newest first.
pub(super) async fn versions_of(conn: &mut Conn, judge: &Judge) -> Result<Vec<Judge>> {
    Ok(conn.judges().await?.into_iter().filter(|other| other.family == judge.family).collect())
}

/// Why a grader cannot be archived or deleted, if it is a judge that is at work.
pub(crate) async fn what_holds_judge(conn: &mut Conn, id: GraderId) -> Result<Option<Phrase>> {
    if conn.judge(id).await?.is_some_and(|judge| judge.approval.is_some()) {
        return Ok(Some(phrase!(
            "This judge is approved, and may be deciding outcomes. Withdraw that on its page first.",
            "此评判器已获批准，可能正在判定结果。请先在其页面上撤回批准。"
        )));
    }
    for judging in conn.judgings().await?.into_iter().filter(|judging| judging.work.judge() == Some(id)) {
        let state = judging.state(&conn.judging_counts(judging.id).await?);
        if matches!(state, JudgingState::Running | JudgingState::Watching) {
            return Ok(Some(phrase!(
                "This judge is at work. Cancel its job first.",
                "此评判器正在工作，请先取消其作业。"
            )));
        }
    }
    Ok(None)
}

/// In the rubric's order, with those that they are asked after. None stands for all.
fn criteria_with_conditions(rubric: &Rubric, chosen: &[String]) -> Result<Vec<String>> {
    if let Some(key) = chosen.iter().find(|key| rubric.criterion(key).is_none()) {
        let keys = Vec::from_iter(rubric.criteria.iter().map(|criterion| criterion.key.as_str())).join(", ");
        return Err(Error::invalid(phrase!(
            "This version of the rubric has no criterion “{key}”. It has: {keys}.",
            "评分标准的此版本没有评分项“{key}”。现有：{keys}。"
        )));
    }
    let mut wanted = chosen.to_vec();
    for criterion in rubric.criteria.iter().rev() {
        if chosen.is_empty() || wanted.contains(&criterion.key) {
            wanted.push(criterion.key.clone());
            wanted.extend(criterion.only_if.iter().map(|condition| condition.criterion.clone()));
        }
    }
    Ok(rubric
        .criteria
        .iter()
        .map(|criterion| criterion.key.clone())
        .filter(|key| wanted.contains(key))
        .collect())
}

/// Spelled the one way, so that equal setups compare equal.
pub(super) async fn checked(conn: &mut Conn, mut setup: JudgeSetup) -> Result<JudgeSetup> {
    setup.instructions = setup.instructions.trim().replace("\r\n", "\n");
    if setup.instructions.chars().count() > MAX_NOTE {
        let why = phrase!("Instructions hold at most {MAX_NOTE} characters.", "指令最多 {MAX_NOTE} 个字符。");
        return Err(Error::invalid(why).in_field("instructions"));
    }
    setup.criteria =
        criteria_with_conditions(&conn.rubric_version(setup.rubric_version).await?.rubric, &setup.criteria)?;
    Ok(setup)
}

/// The same criteria, in the keys of another version of their rubric. Those that it lacks are left out.
pub(super) async fn moved_to(
    conn: &mut Conn,
    setup: JudgeSetup,
    version: RubricVersionId,
) -> Result<JudgeSetup> {
    let (rubrics, rubric) =
        (Rubrics::new(conn.rubric_versions().await?), conn.rubric_version(version).await?.rubric);
    let restated = setup.criteria.iter().filter_map(|key| {
        let asked = Answer {
            question: Question { span: String::new(), criterion: key.clone() },
            ..Answer::default()
        };
        let key = rubrics.restate(&asked, setup.rubric_version, version)?.question.criterion;
        rubric.criterion(&key).is_some().then_some(key)
    });
    let criteria = Vec::from_iter(restated);
    if criteria.is_empty() {
        return Err(Error::invalid(phrase!(
            "That version of the rubric asks none of this judge's criteria. Make another judge.",
            "评分标准的该版本不含此评判器的任何评分项，请另建一个评判器。"
        )));
    }
    Ok(JudgeSetup { rubric_version: version, criteria, ..setup })
}

async fn is_name_taken(conn: &mut Conn, name: &str) -> Result<bool> {
    Ok(conn.graders().await?.iter().any(|(_, grader)| grader.name == name))
}

pub(super) async fn lock_judges(tx: &mut Tx) -> Result<()> {
    tx.lock(Lock::Judges).await?;
    tx.lock(Lock::Rubrics).await
}

/// `newest` changes in place if it has not been used. The caller holds [`lock_judges`].
pub(super) async fn store_version(
    tx: &mut Tx,
    actor: &Actor,
    newest: &Judge,
    setup: JudgeSetup,
) -> Result<GraderId> {
    let setup = checked(tx, setup).await?;
    if setup == newest.setup {
        return Ok(newest.id);
    }
    let model = match setup.endpoint {
        None if newest.setup.endpoint.is_none() => newest.model.clone(),
        endpoint => require_endpoint(tx, endpoint).await?.settings.model,
    };
    tx.audit(actor.name(), "save_judge", &newest.name).await?;
    if !newest.is_used && !newest.is_archived && newest.approval.is_none() {
        return tx.update_judge(newest.id, &model, &setup).await.map(|()| newest.id);
    }
    // Imported labels may have taken the next number, and must not become this judge's.
    let graders = tx.graders().await?;
    let is_taken =
        |number: i64| graders.iter().any(|(_, other)| other.title() == format!("{} v{number}", newest.name));
    let number = (newest.number..).find(|number| !is_taken(number + 1)).unwrap_or(newest.number);
    tx.insert_judge(&newest.name, Some(&Judge { number, ..newest.clone() }), &model, &setup).await
}

async fn insert_first(tx: &mut Tx, actor: &Actor, name: &str, setup: &JudgeSetup) -> Result<GraderId> {
    let model = require_endpoint(tx, setup.endpoint).await?.settings.model;
    tx.audit(actor.name(), "save_judge", name).await?;
    tx.insert_judge(name, None, &model, setup).await
}

pub(super) async fn judge_with(conn: &mut Conn, setup: &JudgeSetup) -> Result<Option<Judge>> {
    Ok(conn.judges().await?.into_iter().find(|judge| judge.setup == *setup && !judge.is_archived))
}

impl Service {
    /// Every version: the newest judge first, and its newest version first.
    pub async fn judges(&self, actor: &Actor) -> Result<Vec<Judge>> {
        actor.require(Role::Lead)?;
        self.store.read().await?.judges().await
    }

    /// Those of the judge that `id` is a version of, the newest first.
    pub async fn judge_versions(&self, actor: &Actor, id: GraderId) -> Result<Vec<Judge>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let judge = require_judge(&mut conn, id).await?;
        versions_of(&mut conn, &judge).await
    }

    /// With no criteria, it answers the one that decides the outcome, or all if none does.
    pub async fn create_judge(&self, actor: &Actor, name: &str, mut setup: JudgeSetup) -> Result<GraderId> {
        actor.require(Role::Lead)?;
        let name = clean_name(name).map_err(|error| error.in_field("name"))?;
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        if is_name_taken(&mut tx, name).await? {
            return Err(name_taken(name));
        }
        if setup.criteria.is_empty() {
            setup.criteria.extend(tx.rubric_version(setup.rubric_version).await?.rubric.outcome);
        }
        let setup = checked(&mut tx, setup).await?;
        let id = insert_first(&mut tx, actor, name, &setup).await?;
        tx.commit().await.map(|()| id)
    }

    /// The judge that has this setup. If none has, one is made, and named after its endpoint and its rubric.
    pub(super) async fn judge_for(&self, actor: &Actor, setup: &JudgeSetup) -> Result<GraderId> {
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        let setup = checked(&mut tx, setup.clone()).await?;
        if let Some(judge) = judge_with(&mut tx, &setup).await? {
            return Ok(judge.id);
        }
        let endpoint = require_endpoint(&mut tx, setup.endpoint).await?.settings.name;
        let rubric = tx.rubric_version(setup.rubric_version).await?.rubric;
        let asked = match setup.criteria.len() < rubric.criteria.len() {
            true => setup.criteria.join(", "),
            false => rubric.name.to_string(),
        };
        let stem = opening(&format!("{asked} by {endpoint}"), 190);
        let (mut name, mut number) = (stem.clone(), 1);
        while is_name_taken(&mut tx, &name).await? {
            number += 1;
            name = format!("{stem} ({number})");
        }
        let id = insert_first(&mut tx, actor, &name, &setup).await?;
        tx.commit().await.map(|()| id)
    }

    /// Applies the edit to the judge's newest version. Its criteria are in the keys of the rubric version that it saw.
    /// Returns the version that holds the result.
    pub async fn change_judge(
        &self,
        actor: &Actor,
        id: GraderId,
        mut edit: Edit<JudgeSetup>,
    ) -> Result<GraderId> {
        actor.require(Role::Lead)?;
        if edit.wanted.criteria.is_empty() {
            return Err(Error::invalid(phrase!("Choose at least one criterion.", "请至少选择一个评分项。")));
        }
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        let judge = require_judge(&mut tx, id).await?;
        let newest = versions_of(&mut tx, &judge).await?.remove(0);
        let (seen, version) =
            (edit.seen.as_ref().unwrap_or(&newest.setup).rubric_version, edit.wanted.rubric_version);
        let wanted = moved_to(&mut tx, JudgeSetup { rubric_version: seen, ..edit.wanted }, version).await?;
        edit.wanted = checked(&mut tx, wanted).await?;
        let setup = edit.onto(&newest.setup)?;
        let id = store_version(&mut tx, actor, &newest, setup).await?;
        tx.commit().await.map(|()| id)
    }
}
