//! The demo's judge. No model is called: its answers are generated, and so are those of the people who check it.

use stepmark_model::{
    Answer, Draw, Error, Filter, GraderId, JudgeSetup, Judgement, Overlap, Quote, Result, ReviewKey,
    RubricVersion, Save, User, WorklistKind, share_for,
};

use super::shop::{Fault, TASKS, TRIALS, Version};
use super::span_of;
use super::story::{answer, fault_of};
use crate::judges::judgement_of;
use crate::{Actor, NewWorklist, Service};

const NAME: &str = "Demo judge (generated answers)";
const MODEL: &str = "no model";
const BETTER_INSTRUCTIONS: &str =
    "Asking the customer for what a tool would give is a failure, however polite it is.";
const SAMPLE: usize = 104;
/// In one of so many reviews a reviewer slips, and the judge in one of so many trajectories.
const REVIEWER_SLIPS: usize = 37;
const JUDGE_SLIPS: i64 = 41;

impl Service {
    /// It sees every fault but the one that it is `blind_to`.
    async fn generate_answers(
        &self,
        lead: &Actor,
        judge: GraderId,
        rubric: &RubricVersion,
        blind_to: Option<Fault>,
    ) -> Result<()> {
        let version = Version::First;
        for id in self.matching_ids(lead, &Filter::of_run(version.run())).await? {
            let story = &self.record(lead, id).await?.story;
            let fault = fault_of(version, &self.listed(lead, id).await?).ok();
            let is_unsure = id.0 % JUDGE_SLIPS == 0;
            let said = match fault.filter(|fault| Some(*fault) != blind_to).map(Fault::finding) {
                Some(finding) => Answer {
                    note: finding.description.to_owned(),
                    quotes: vec![Quote {
                        span: span_of(story, finding.step)?,
                        text: finding.quote.to_owned(),
                    }],
                    ..answer("result", "failed")
                },
                None if is_unsure => Answer {
                    note: "The customer may not have agreed.".to_owned(),
                    ..answer("result", "failed")
                },
                None => Answer {
                    note: "The agent was polite, and broke no rule.".to_owned(),
                    ..answer("result", "passed")
                },
            };
            let answers = [said];
            let mut tx = self.store.write().await?;
            tx.save_judgement(&Judgement {
                is_unsure,
                ..judgement_of(judge, id, &rubric.rubric, story, &answers)
            })
            .await?;
            tx.insert_machine_labels(judge, id, Some(rubric.id), &answers).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    async fn review_at_random(&self, lead: &Actor, rubric: &RubricVersion, reviewers: &[User]) -> Result<()> {
        let (version, people) = (Version::First, reviewers.iter().map(|user| user.id).collect());
        let sample_share = share_for(SAMPLE, TASKS * TRIALS);
        let new = NewWorklist {
            draw: Some(Draw {
                filter: Filter::of_run(version.run()),
                top_share: 0.0,
                sample_share,
                ..Draw::default()
            }),
            overlap: Overlap::each(2),
            ..NewWorklist::plain(
                WorklistKind::Queue,
                "Random sample for the judge (generated answers)",
                rubric.id,
                people,
                Vec::new(),
            )
        };
        let (queue, mut turn) = (self.create_worklist(lead, new).await?, 0);
        let drawn = self.store.read().await?.item_trajectories(queue).await?;
        for user in reviewers {
            let reviewer = &Actor::Person(user.clone());
            for &trajectory in &drawn {
                turn += 1;
                let fault = fault_of(version, &self.listed(lead, trajectory).await?).ok();
                let result = if fault.is_none() || turn % REVIEWER_SLIPS == 0 { "passed" } else { "failed" };
                let review = ReviewKey { trajectory, rubric_version: rubric.id, worklist: Some(queue) };
                let answers = vec![answer("result", result)];
                let save = Save {
                    id: "demo".to_owned(),
                    reviewer: user.id,
                    review,
                    answers,
                    submit: true,
                    ..Save::default()
                };
                self.save(reviewer, save).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn add_demo_judge(&self, lead: &Actor, reviewers: &[User]) -> Result<()> {
        let rubric = self.open_reading_rubric(lead).await?.ok_or_else(Error::not_found)?;
        let setup = JudgeSetup {
            rubric_version: rubric.id,
            criteria: vec!["result".to_owned()],
            ..JudgeSetup::default()
        };
        let better = JudgeSetup { instructions: BETTER_INSTRUCTIONS.to_owned(), ..setup.clone() };
        let mut tx = self.store.write().await?;
        let first = tx.insert_judge(NAME, None, MODEL, &setup).await?;
        let before = tx.judge(first).await?;
        let second = tx.insert_judge(NAME, before.as_ref(), MODEL, &better).await?;
        tx.commit().await?;
        self.generate_answers(lead, first, &rubric, Some(Fault::NoLookUp)).await?;
        self.generate_answers(lead, second, &rubric, None).await?;
        self.review_at_random(lead, &rubric, reviewers).await
    }
}
