//! The demo's story: two runs are sampled and read, their notes become themes, and a case blocks the second.

use std::io::Cursor;

use stepmark_model::{
    Answer, AnswerState, CaseText, Draw, Error, Filter, Listed, Outcome, Passage, Question, Result,
    ReviewKey, ReviewState, Risk, RunAbout, Save, ThemeChoice, ThemeId, ThemeText, User, WorklistKind,
    share_for,
};

use super::shop::{Fault, TASKS, TRIALS, Version, record};
use super::span_of;
use crate::{Actor, ImportOptions, Input, NewWorklist, Service, Source, ThemeChange};

/// How many failures of each run are read.
const SAMPLE: usize = 20;

fn failures_of(version: Version) -> Filter {
    Filter { outcome: Some(Outcome::Failed), ..Filter::of_run(version.run()) }
}

pub(super) fn fault_of(version: Version, row: &Listed) -> Result<Fault> {
    let task = row.task.as_deref().and_then(|task| task.rsplit('-').next()?.parse().ok());
    task.zip(row.trial)
        .and_then(|(task, trial)| Fault::of(version, task, trial as usize))
        .ok_or_else(Error::not_found)
}

pub(super) fn answer(criterion: &str, value: &str) -> Answer {
    let question = Question { span: String::new(), criterion: criterion.to_owned() };
    Answer { question, state: AnswerState::Answered, value: value.to_owned(), ..Answer::default() }
}

impl Service {
    pub(super) async fn import_shop_runs(&self, lead: &Actor) -> Result<()> {
        for (version, number) in [(Version::First, "1"), (Version::Second, "2")] {
            let trials = (0..TASKS)
                .flat_map(|task| (0..TRIALS).map(move |trial| format!("{}\n", record(version, task, trial))));
            let source = Source::Stream(Box::new(Cursor::new(trials.collect::<String>())));
            let options = ImportOptions { suite: Some("shop".to_owned()), ..ImportOptions::default() };
            self.import(
                lead,
                vec![Input { name: format!("{}.jsonl", version.run()), source }],
                options,
                |_| {},
            )
            .await?;
            let about = RunAbout { prompt_version: Some(number.to_owned()), ..RunAbout::default() };
            self.describe_run(lead, version.run(), &about, None).await?;
        }
        Ok(())
    }

    pub(super) async fn review_shop_runs(&self, owner: &User, reviewers: &[User]) -> Result<()> {
        let lead = &Actor::Person(owner.clone());
        let mut themes = Vec::new();
        for fault in Fault::ALL {
            let finding = fault.finding();
            let id = self.file_under(lead, &ThemeChoice::Name(finding.theme.to_owned()), Vec::new()).await?;
            let text = ThemeText {
                name: finding.theme.to_owned(),
                description: finding.description.to_owned(),
                suggested_fix: finding.fix.to_owned(),
                severity: Some(if fault == Fault::NoLookUp { Risk::Medium } else { Risk::High }),
                owner: Some(owner.id),
            };
            self.edit_theme(lead, id, text).await?;
            themes.push(id);
        }
        for version in [Version::First, Version::Second] {
            self.read_sample(lead, version, reviewers, &themes).await?;
        }
        let theme_of = |fault: Fault| themes[fault as usize];
        self.change_theme(
            lead,
            theme_of(Fault::Unconfirmed),
            ThemeChange::MarkFixed(Version::Second.run().to_owned()),
        )
        .await?;
        self.leave_comments(&reviewers[0]).await?;
        self.make_regression_case(lead, theme_of(Fault::InventedRule)).await
    }

    async fn read_sample(
        &self,
        lead: &Actor,
        version: Version,
        reviewers: &[User],
        themes: &[ThemeId],
    ) -> Result<()> {
        let filter = failures_of(version);
        let sample_share = share_for(SAMPLE, self.matching_ids(lead, &filter).await?.len());
        let rubric_version = self.open_reading_rubric(lead).await?.ok_or_else(Error::not_found)?.id;
        let name = format!("Failures of {} at random (generated answers)", version.run());
        let new = NewWorklist {
            draw: Some(Draw { filter, top_share: 0.0, sample_share, ..Draw::default() }),
            ..NewWorklist::plain(
                WorklistKind::Queue,
                &name,
                rubric_version,
                reviewers.iter().map(|user| user.id).collect(),
                Vec::new(),
            )
        };
        let queue = self.create_worklist(lead, new).await?;
        for (turn, user) in reviewers.iter().cycle().enumerate() {
            let reviewer = &Actor::Person(user.clone());
            let Some(trajectory) = self.next_trajectory(reviewer, queue).await? else { break };
            let fault = fault_of(version, &self.listed(reviewer, trajectory).await?)?;
            let finding = fault.finding();
            let span = span_of(&self.record(reviewer, trajectory).await?.story, finding.step)?;
            let note = finding.notes[turn % finding.notes.len()];
            let answers =
                vec![answer("result", "failed"), answer("wrong_step", &span), answer("what_happened", note)];
            let passage = Passage { trajectory, span, quote: finding.quote.to_owned() };
            self.file_under(reviewer, &ThemeChoice::Id(themes[fault as usize]), vec![passage]).await?;
            self.check_for(reviewer, trajectory, themes).await?;
            let review = ReviewKey { trajectory, rubric_version, worklist: Some(queue) };
            self.save(
                reviewer,
                Save {
                    id: "demo".to_owned(),
                    reviewer: user.id,
                    review,
                    answers,
                    submit: true,
                    ..Save::default()
                },
            )
            .await?;
        }
        Ok(())
    }

    /// Under no theme, so that there is something to file.
    async fn leave_comments(&self, author: &User) -> Result<()> {
        let author = &Actor::Person(author.clone());
        let unread = Filter { review: Some(ReviewState::Unreviewed), ..failures_of(Version::Second) };
        for (turn, row) in self.list(author, &unread).await?.rows.iter().take(4).enumerate() {
            let finding = fault_of(Version::Second, row)?.finding();
            let span = span_of(&self.record(author, row.id).await?.story, finding.step)?;
            self.comment(author, row.id, &span, finding.notes[turn % finding.notes.len()]).await?;
        }
        Ok(())
    }

    async fn make_regression_case(&self, lead: &Actor, theme: ThemeId) -> Result<()> {
        let examples = self.matching_ids(lead, &Filter { theme: Some(theme), ..Filter::default() }).await?;
        let trajectory = *examples.first().ok_or_else(Error::not_found)?;
        let finding = Fault::InventedRule.finding();
        let text = CaseText {
            replayable: true,
            expected_behavior: "Look the order up, state the amount, and refund it after a yes.".to_owned(),
            expected_state: "The order is refunded.".to_owned(),
            failure_category: finding.theme.to_owned(),
            risk_shown: finding.description.to_owned(),
            ..self.case_draft(lead, trajectory).await?.text
        };
        let case = self.create_case(lead, trajectory, Some("invented-rule"), Some(text)).await?;
        self.add_to_regression(lead, case).await
    }
}
