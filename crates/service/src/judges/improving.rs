//! A judge's disagreements with people, from the development split only, and repairs that come of them.

use stepmark_analysis::judging::{Split, class_of};
use stepmark_model::{Answer, Criterion, GraderId, Lang, Listed, Result, Role};

use super::verdicts::PeoplesAnswers;
use super::versions::{lock_judges, moved_to, require_judge, store_version, versions_of};
use crate::rubrics::repair_level;
use crate::{Actor, Repair, Service};

/// One question on which the judge gave none of the people's answers.
pub struct Differing {
    pub trajectory: Listed,
    pub criterion: Criterion,
    pub judge: Answer,
    /// With each person's name.
    pub people: Vec<(String, Answer)>,
}

impl Differing {
    /// For a model to learn from. It names nobody. Each quote is a piece, so that it is redacted as its place in the record asks.
    pub(super) fn as_note(&self, lang: Lang) -> Vec<String> {
        let mut pieces = vec![format!("Question: {}", self.criterion.question.get(lang))];
        let people = self.people.iter().map(|(_, answer)| ("A person", answer));
        for (who, answer) in [("The judge", &self.judge)].into_iter().chain(people) {
            let value = answer.answered().map_or("no answer", |value| {
                self.criterion.level(value).map_or("a step or several", |level| level.name.get(lang))
            });
            pieces.extend([format!("\n{who} answered “{value}”: "), answer.note.clone()]);
            pieces.extend(
                answer.quotes.iter().flat_map(|quote| ["\n  Quoted: ".to_owned(), quote.text.clone()]),
            );
        }
        pieces
    }
}

impl Service {
    /// Those on the criterion that decides come first.
    pub async fn differing(&self, actor: &Actor, id: GraderId) -> Result<Vec<Differing>> {
        actor.require(Role::Lead)?;
        let (viewer, mut conn) = (actor.viewer()?, self.store.read().await?);
        let judge = require_judge(&mut conn, id).await?;
        let people = PeoplesAnswers::load(&mut conn, viewer, &judge).await?;
        let (answers, mut all) = (people.answers_of(&mut conn, viewer, &judge).await?, Vec::new());
        let class = |answer: &Answer| class_of(&people.rubric.rubric, answer);
        for criterion in people.criteria_of(&judge) {
            for each in people.in_split(Split::Development) {
                let own = answers.get(&each.row.id).into_iter().flatten();
                for said in own.filter(|answer| answer.question.criterion == criterion.key) {
                    let theirs = Vec::from_iter(
                        each.answers_to(&said.question).filter(|(_, answer)| class(answer).is_some()),
                    );
                    if !theirs.is_empty() && theirs.iter().all(|(_, answer)| class(answer) != class(said)) {
                        all.push(Differing {
                            trajectory: each.row.clone(),
                            criterion: criterion.clone(),
                            judge: said.clone(),
                            people: theirs
                                .into_iter()
                                .map(|(name, answer)| (name.clone(), answer.clone()))
                                .collect(),
                        });
                    }
                }
            }
        }
        Ok(all)
    }

    /// Changes a level in the rubric's newest version, and gives that version to the judge's next one.
    pub async fn repair_for_judge(
        &self,
        actor: &Actor,
        id: GraderId,
        criterion: &str,
        level: &str,
        repair: Repair,
    ) -> Result<GraderId> {
        actor.require(Role::Lead)?;
        let mut tx = self.store.write().await?;
        lock_judges(&mut tx).await?;
        let judge = require_judge(&mut tx, id).await?;
        let newest = versions_of(&mut tx, &judge).await?.remove(0);
        let version =
            repair_level(&mut tx, actor, newest.setup.rubric_version, criterion, level, repair).await?;
        let setup = moved_to(&mut tx, newest.setup.clone(), version).await?;
        let id = store_version(&mut tx, actor, &newest, setup).await?;
        tx.commit().await.map(|()| id)
    }
}
