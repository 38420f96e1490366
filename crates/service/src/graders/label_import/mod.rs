//! Imports labels that were made elsewhere. If any has a fault, none is stored.

mod names;
mod unplaced;

use std::collections::{BTreeMap, HashMap};

use stepmark_model::{
    Answer, Draft, Error, ErrorKind, Grader, GraderKind, ImportedLabel, LabelDefaults, LabelsImported,
    OUTCOME, Phrase, Result, ReviewKey, Role, Rubric, RubricVersion, RubricVersionId, Sender, Story,
    TrajectoryId, folded, phrase, version_of,
};
use stepmark_store::{Aliased, JobScope, Lock, ReviewOrigin, Sighting, Tx};

use self::names::Directory;
pub use self::unplaced::UnplacedLabels;
pub(crate) use self::unplaced::place_labels_that_fit_one_rubric;
use crate::access::Viewer;
use crate::accounts::insert_user;
use crate::input::clean_name;
use crate::review::{answers_of, check_answer, refresh_verdict};
use crate::rubrics::parse_rubric;
use crate::{Actor, Service, compute};

/// How many faults one refusal lists.
const FAULTS_SHOWN: usize = 20;
const TRAJECTORIES_AT_ONCE: usize = 20;

/// By trajectory, and by grader and whether the criterion is `outcome`: the answers.
type Sorted = BTreeMap<TrajectoryId, BTreeMap<(Grader, bool), Vec<Answer>>>;

fn grader_of(label: &ImportedLabel, defaults: &LabelDefaults) -> Result<Grader> {
    let name = label
        .grader
        .as_ref()
        .or(defaults.grader.as_ref())
        .ok_or_else(|| Error::invalid(phrase!("Name the grader.", "请给出评分者的名称。")))?;
    let kind = label.grader_kind.or(defaults.grader_kind);
    let kind = kind.ok_or_else(|| {
        Error::invalid(phrase!(
            "Say whether the grader is a person, code or a model.",
            "请说明评分者是人、代码还是模型。"
        ))
    })?;
    let version = label
        .grader_version
        .as_ref()
        .or(defaults.grader_version.as_ref())
        .filter(|_| kind != GraderKind::Person);
    let version = version.map(|version| clean_name(version)).transpose()?.unwrap_or_default();
    Ok(Grader { name: clean_name(name)?.to_owned(), version: version.to_owned(), kind })
}

/// Each fault is said once, with the first place that has it.
fn refusal(faults: &[(&Phrase, Phrase)]) -> Error {
    let count = faults.len();
    let mut lines = vec![phrase!(
        "Nothing was imported. Labels with a fault: {count}.",
        "未导入任何内容。有问题的标注：{count} 条。"
    )];
    let mut repeats: HashMap<&Phrase, usize> = HashMap::new();
    faults.iter().for_each(|(_, fault)| *repeats.entry(fault).or_default() += 1);
    let kinds = repeats.len();
    for (place, fault) in faults {
        let Some(times) = repeats.remove(fault).filter(|_| lines.len() <= FAULTS_SHOWN) else { continue };
        let more = phrase!("and {n} more", "另有 {n} 处", n = times - 1);
        lines.push(fault.at(&if times > 1 { more.beside(place) } else { (*place).clone() }));
    }
    if kinds > FAULTS_SHOWN {
        lines.push(phrase!("These are the first {FAULTS_SHOWN}.", "以上是前 {FAULTS_SHOWN} 条。"));
    }
    Error::invalid(Phrase::lines(&lines))
}

impl Service {
    pub async fn import_label_file(
        &self,
        actor: &Actor,
        bytes: Vec<u8>,
        defaults: &LabelDefaults,
    ) -> Result<LabelsImported> {
        actor.require(Role::Lead)?;
        let rows = compute(move || stepmark_formats::labels::read(&bytes).map_err(Error::invalid)).await?;
        let labels = rows.into_iter().map(|(line, label)| (phrase!("Line {line}", "第 {line} 行"), label));
        self.import_labels(actor, labels.collect(), defaults).await
    }

    /// Each label comes with its place, for a message. People's labels become reviews, marked as imported.
    pub async fn import_labels(
        &self,
        actor: &Actor,
        mut labels: Vec<(Phrase, ImportedLabel)>,
        defaults: &LabelDefaults,
    ) -> Result<LabelsImported> {
        actor.require(Role::Lead)?;
        // Labels name trajectories by task and trial, which are known once they have been checked.
        self.finish_jobs(JobScope::Arrivals).await?;
        let redactor = self.standing_redactor().await?;
        let tasks = labels.iter().filter_map(|(_, label)| label.task.clone()).collect();
        let aliases = self.aliases(Aliased::Task, &redactor, &tasks).await?;
        for (_, label) in &mut labels {
            label.task = label.task.take().map(|task| aliases.get(&task).cloned().unwrap_or(task));
        }
        let mut conn = self.store.read().await?;
        let names = conn.trajectory_names().await?;
        let version = match defaults.rubric_version_id {
            Some(id) => conn.rubric_version(id).await?,
            None => conn.default_rubric().await?,
        };
        drop(conn);
        let (directory, pass_fail) =
            (Directory::new(&names), parse_rubric(include_str!("../../../pass-fail-rubric.json"))?);
        let (mut sorted, mut faults, mut report) = (Sorted::new(), Vec::new(), LabelsImported::default());
        for (place, label) in &labels {
            if label.value.trim().is_empty() {
                report.blank += 1;
                continue;
            }
            match self
                .sort_label(label, defaults, &directory, [&version.rubric, &pass_fail], &mut sorted)
                .await
            {
                Ok(is_distinct) => report.labels += usize::from(is_distinct),
                Err(error) if error.kind == ErrorKind::Invalid => faults.push((place, error.message)),
                Err(error) => return Err(error),
            }
        }
        if !faults.is_empty() {
            return Err(refusal(&faults));
        }

        if redactor.has_been_used() {
            for (&trajectory, groups) in &mut sorted {
                for answers in groups.values_mut() {
                    *answers = self.keep_redacted(trajectory, std::mem::take(answers)).await?;
                }
            }
        }
        let mut pass_fail_id = RubricVersionId(0);
        if sorted
            .values()
            .flat_map(BTreeMap::keys)
            .any(|(grader, is_pass_fail)| *is_pass_fail && grader.kind == GraderKind::Person)
        {
            // On its own, since others take the rubrics' lock after a trajectory's.
            pass_fail_id = pass_fail_version(self.store.write().await?, &pass_fail).await?;
        }
        // In short transactions, which let reviewers' saves through. If it breaks off, importing again finishes it.
        let mut waiting = sorted.into_iter().peekable();
        while waiting.peek().is_some() {
            let mut tx = self.store.write_bulk().await?;
            tx.lock(Lock::Accounts).await?;
            for (trajectory, groups) in waiting.by_ref().take(TRAJECTORIES_AT_ONCE) {
                tx.lock(Lock::Trajectory(trajectory)).await?;
                for ((grader, is_pass_fail), answers) in groups {
                    let key = ReviewKey {
                        trajectory,
                        rubric_version: if is_pass_fail { pass_fail_id } else { version.id },
                        worklist: None,
                    };
                    match grader.kind {
                        GraderKind::Person => {
                            store_review(&mut tx, key, &grader.name, answers, &mut report).await?
                        }
                        _ => {
                            let rubric_version = (!is_pass_fail).then_some(version.id);
                            report.new_labels +=
                                store_machine_labels(&mut tx, trajectory, &grader, rubric_version, answers)
                                    .await?
                        }
                    }
                }
            }
            if waiting.peek().is_none() {
                tx.audit(actor.name(), "import_labels", &format!("{} labels", report.new_labels)).await?;
            }
            tx.commit().await?;
        }
        Ok(report)
    }

    /// False if it repeats an earlier label. A rubric with a criterion named `outcome` goes before the plain one.
    async fn sort_label(
        &self,
        label: &ImportedLabel,
        defaults: &LabelDefaults,
        directory: &Directory<'_>,
        rubrics: [&Rubric; 2],
        sorted: &mut Sorted,
    ) -> Result<bool> {
        let grader = grader_of(label, defaults)?;
        let trajectory = directory
            .find(label, label.run.as_deref().or(defaults.run.as_deref()))
            .map_err(Error::invalid)?;
        let key = label.criterion.as_deref().unwrap_or(OUTCOME);
        let is_machines_outcome = grader.kind != GraderKind::Person && folded(key) == OUTCOME;
        let wanted = folded(key);
        let found = rubrics[usize::from(is_machines_outcome)..].iter().find_map(|rubric| {
            Some((*rubric, rubric.criteria.iter().find(|each| folded(&each.key) == wanted)?))
        });
        let (rubric, criterion) = found.ok_or_else(|| {
            Error::invalid(phrase!("The rubric has no criterion “{key}”.", "评分标准中没有评分项“{key}”。"))
        })?;
        let record = if names::needs_story(criterion) {
            Some(self.cached_record(Viewer::SYSTEM, trajectory).await?)
        } else {
            None
        };
        let none = Story::default();
        let story = record.as_ref().map_or(&none, |record| &record.story);
        let answer =
            check_answer(names::answer(label, criterion, story).map_err(Error::invalid)?, rubric, story)?;
        let own = sorted.entry(trajectory).or_default().entry((grader, rubric == rubrics[1])).or_default();
        match answer.question.answer_in(own) {
            None => own.push(answer),
            Some(earlier) if (earlier.state, &earlier.value) == (answer.state, &answer.value) => {
                return Ok(false);
            }
            Some(_) => {
                return Err(Error::invalid(phrase!(
                    "This grader has answered this before, differently.",
                    "该评分者此前已对此给出不同的答案。"
                )));
            }
        }
        Ok(true)
    }
}

/// The rubric for people's labels that say only passed or failed. It is added when first needed.
async fn pass_fail_version(mut tx: Tx, rubric: &Rubric) -> Result<RubricVersionId> {
    tx.lock(Lock::Rubrics).await?;
    // Whatever it has been renamed to.
    let is_it = |version: &RubricVersion| version.rubric.criteria == rubric.criteria;
    match tx.rubric_versions().await?.into_iter().find(is_it) {
        Some(RubricVersion { id, .. }) => Ok(id),
        None => {
            let id = tx.insert_rubric_version(None, rubric).await?;
            tx.commit().await.map(|()| id)
        }
    }
}

/// Returns how many were new.
async fn store_machine_labels(
    tx: &mut Tx,
    trajectory: TrajectoryId,
    grader: &Grader,
    rubric_version: Option<RubricVersionId>,
    mut answers: Vec<Answer>,
) -> Result<usize> {
    let id = tx.grader_id(grader).await?;
    let stored = tx.machine_labels(Viewer::SYSTEM, Some(id), Some(&[trajectory])).await?;
    answers.retain(|answer| {
        !stored.iter().any(|label| label.rubric_version == rubric_version && label.answer == *answer)
    });
    if !answers.is_empty() && tx.judge(id).await?.is_some() {
        return Err(Error::invalid(phrase!(
            "“{name}” is a judge here, and only its model gives its labels. Name another grader or version.",
            "“{name}”是此处的评判器，其标注只能由它的模型给出。请改用其他评分者名称或版本。",
            name = grader.title()
        )));
    }
    tx.insert_machine_labels(id, trajectory, rubric_version, &answers).await.map(|()| answers.len())
}

/// A name with no account gets a deactivated one.
async fn store_review(
    tx: &mut Tx,
    key: ReviewKey,
    name: &str,
    mut answers: Vec<Answer>,
    report: &mut LabelsImported,
) -> Result<()> {
    let user = match tx.user_by_name(name).await? {
        Some((user, _)) => user,
        None => {
            let user =
                stepmark_model::User { active: false, ..insert_user(tx, name, Role::Reviewer, None).await? };
            tx.update_user(&user).await.map(|()| user)?
        }
    };
    let own = tx.own_reviews(key.trajectory, user.id).await?;
    // What they said here stands. Comparing it with the file would give a blind answer away.
    if own.iter().any(|own| !own.imported && own.key.rubric_version == key.rubric_version) {
        report.reviewed_here += answers.len();
        return Ok(());
    }
    let review = match own.into_iter().find(|own| own.key == key) {
        Some(review) => review,
        None => tx.insert_review(key, user.id, ReviewOrigin::Imported).await?,
    };
    let before = tx.drafts(review.id).await?;
    answers.retain(|answer| !before.iter().any(|draft| draft.answer == *answer));
    for answer in &answers {
        let draft =
            Draft { answer: answer.clone(), version: version_of(&before) + 1, sender: Sender::default() };
        tx.save_draft(review.id, &draft).await?;
    }
    if !answers.is_empty() {
        let all = answers_of(&tx.drafts(review.id).await?);
        // Nothing says what they had in view.
        tx.note_sightings(&[key.trajectory], user.id, Sighting::InPassing).await?;
        tx.append_revision(review.id, review.revision + 1, &all).await?;
        refresh_verdict(tx, key.trajectory).await?;
    }
    report.new_labels += answers.len();
    Ok(())
}
