//! Reviews: what their answers are checked against, and the verdict that they add up to.

mod comments;
mod drafts;
mod flags;
mod opening;
mod points;
mod saving;
mod slots;

pub(crate) use self::slots::{balance_item, fix_points, is_unstarted, spare_slots};

use stepmark_analysis::verdict::{Rubrics, Verdicts};
use stepmark_model::{
    About, Answer, Draft, Error, Result, Review, ReviewState, Role, Rubric, RubricVersionId, Scale, Story,
    TrajectoryId, phrase,
};
use stepmark_store::{Conn, ReviewScope, Tx};

use crate::access::Viewer;
use crate::{Actor, Service, fingerprint};

pub(crate) fn answers_of(drafts: &[Draft]) -> Vec<Answer> {
    drafts.iter().map(|draft| draft.answer.clone()).collect()
}

/// The fingerprint of a rubric version's questions, which change for as long as it is unused.
pub(crate) async fn wording_of(conn: &mut Conn, rubric_version: RubricVersionId) -> Result<String> {
    fingerprint(&conn.rubric_version(rubric_version).await?.rubric.criteria)
}

/// Brings a trajectory's verdict and review state up to date. The caller holds its lock.
pub(crate) async fn refresh_verdict(tx: &mut Tx, trajectory: TrajectoryId) -> Result<()> {
    let reviews = tx.visible_reviews(Viewer::SYSTEM, ReviewScope::Trajectories(&[trajectory])).await?;
    let (mut credit, mut blames_environment) = (None, None);
    let (outcome, state) = if !reviews.is_empty() {
        let rubrics = Rubrics::new(tx.rubric_versions().await?);
        let verdicts =
            Verdicts::new(&reviews, &tx.visible_decisions(Viewer::SYSTEM, &[trajectory]).await?, &rubrics);
        credit = verdicts.checkpoint_credit();
        blames_environment = verdicts.blames_environment();
        verdicts.standing()
    } else if tx.has_unfinished_review(trajectory).await? {
        (None, ReviewState::InProgress)
    } else {
        (None, ReviewState::Unreviewed)
    };
    tx.set_verdict(trajectory, outcome, state, credit, blames_environment).await
}

pub(crate) fn require_step(story: &Story, span: &str) -> Result<()> {
    story.step_of(span).map(drop).ok_or_else(|| {
        Error::invalid(phrase!(
            "Span “{span}” is not a step of this trajectory.",
            "Span“{span}”不是此轨迹的步骤。"
        ))
    })
}

pub(crate) fn check_answer(answer: Answer, rubric: &Rubric, story: &Story) -> Result<Answer> {
    let (span, key) = (&answer.question.span, &answer.question.criterion);
    let criterion = rubric.criterion(key).ok_or_else(|| {
        Error::invalid(phrase!("The rubric has no criterion “{key}”.", "评分标准中没有评分项“{key}”。"))
    })?;
    let fits = match criterion.about {
        About::Trajectory => span.is_empty(),
        About::DecisionPoint => story.nodes.iter().any(|node| node.span.id == *span),
        About::UserTurn => story.simulated_turns().contains(span),
    };
    if !fits {
        return Err(Error::invalid(phrase!(
            "“{key}” is not asked of span “{span}” in this trajectory.",
            "此轨迹中，“{key}”不针对 span“{span}”。"
        )));
    }
    if let Some(step) = answer.step().filter(|_| criterion.scale == Scale::Step) {
        require_step(story, step)?;
    }
    answer.checked(criterion).map_err(Error::invalid)
}

impl Service {
    /// The submitted reviews of a trajectory that the actor may see.
    pub async fn reviews(&self, actor: &Actor, trajectory: TrajectoryId) -> Result<Vec<Review>> {
        actor.require(Role::Reviewer)?;
        self.store
            .read()
            .await?
            .visible_reviews(actor.viewer()?, ReviewScope::Trajectories(&[trajectory]))
            .await
    }
}
