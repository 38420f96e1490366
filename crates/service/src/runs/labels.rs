//! Every label on a run, counted by its source.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use stepmark_analysis::labels::{CriterionCounts, LabelSource, count};
use stepmark_analysis::report::Run;
use stepmark_analysis::screening::rule_name;
use stepmark_analysis::verdict::Rubrics;
use stepmark_model::{GraderKey, GraderKind, Phrase, Result, Role, ThingKind, TrajectoryId};
use stepmark_store::Conn;
use utoipa::ToSchema;

use crate::Actor;
use crate::labels::answers_by;

/// A tag, or a rule's flag.
#[derive(Serialize, ToSchema)]
pub struct MarkCount {
    /// The tag, or the rule's key.
    pub name: String,
    #[serde(skip)]
    pub title: Phrase,
    pub trajectories: usize,
}

#[derive(Serialize, ToSchema)]
pub struct RunLabels {
    /// People's verdicts under each rubric that was used on the run, and then each outside grader's labels.
    pub criteria: Vec<CriterionCounts>,
    /// By people, or from the record.
    pub tags: Vec<MarkCount>,
    /// By code.
    pub flags: Vec<MarkCount>,
}

/// The most common first.
fn count_marks(
    marks: Vec<(TrajectoryId, String)>,
    among: &HashSet<TrajectoryId>,
    title: fn(&str) -> Phrase,
) -> Vec<MarkCount> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for (_, name) in marks.into_iter().filter(|(id, _)| among.contains(id)) {
        *counts.entry(name).or_default() += 1;
    }
    let mut all = Vec::from_iter(counts.into_iter().map(|(name, trajectories)| MarkCount {
        title: title(&name),
        name,
        trajectories,
    }));
    all.sort_by_key(|each| std::cmp::Reverse(each.trajectories));
    all
}

pub(super) async fn labels_of(conn: &mut Conn, actor: &Actor, run: &Run) -> Result<RunLabels> {
    let (viewer, rubrics) = (actor.viewer()?, Rubrics::new(conn.rubric_versions().await?));
    let all: HashSet<TrajectoryId> = run.trials.iter().map(|trial| trial.id).collect();
    // The viewer's own review of one that is blind is no verdict yet.
    let open = run.trials.iter().filter(|trial| !trial.is_blind).map(|trial| trial.id).collect();
    let mut sources = vec![LabelSource { source: GraderKind::Person, grader_name: None, grader: None }];
    let (archived, active) =
        (conn.archived_keys(ThingKind::Grader).await?, conn.graders_of_run(run.id).await?);
    // A reviewer sees a judge's answers only to what they have reviewed, which would be no count of the run.
    let judges = if actor.has(Role::Lead) { Vec::new() } else { conn.judges().await? };
    for (id, grader) in conn.graders().await? {
        if active.contains(&id)
            && judges.iter().all(|judge| judge.id != id)
            && !archived.contains(&id.to_string())
        {
            sources.push(LabelSource {
                source: grader.kind,
                grader_name: Some(grader.title()),
                grader: Some(GraderKey::Machine(id)),
            });
        }
    }
    let mut criteria = Vec::new();
    for source in &sources {
        criteria.extend(count(
            source,
            &answers_by(conn, viewer, source.grader, &open, &rubrics).await?,
            &rubrics,
        ));
    }
    Ok(RunLabels {
        criteria,
        tags: count_marks(conn.tagged_in(viewer, run.id).await?, &all, |tag| {
            Phrase::in_each(|_| tag.to_owned())
        }),
        flags: count_marks(conn.flagged_in(viewer, run.id).await?, &all, rule_name),
    })
}
