//! What leads see of models' jobs.

use std::collections::{BTreeMap, BTreeSet};

use stepmark_analysis::judging::YES;
use stepmark_model::{
    Answer, AnswerState, CallFailure, Criterion, Judge, Judging, JudgingCounts, JudgingId, JudgingItem,
    JudgingState, Keyed, Listed, Phrase, Result, Role, ThemeId, TrajectoryId, Work, phrase,
};
use stepmark_store::{Conn, ItemSelection};

use super::assignment::Assignment;
use super::planning::cost_usd;
use super::steering::{is_open_to, require_judging};
use crate::themes::{Evidence, ThemeBook};
use crate::{Actor, Service};

const MAX_LISTED: usize = 100;
const ITEMS_A_PAGE: usize = 10;
const DONE: &str = "done";
const ABRIDGED: &str = "abridged";
const NOT_JUDGED: &str = "not_judged";

pub struct ListedJudging {
    pub judging: Judging,
    pub counts: JudgingCounts,
    pub state: JudgingState,
    pub judge: Option<Judge>,
    /// Absent too if it is gone or hidden.
    pub run: Option<String>,
    /// Of the tokens that the endpoint reported. Absent if the price table lacks the model.
    pub cost_usd: Option<f64>,
}

/// The trajectories of a job that have something in common.
pub struct AnswerGroup {
    pub key: String,
    pub title: Phrase,
    pub trajectories: usize,
    /// Whether its being empty is worth saying.
    pub is_always_shown: bool,
    /// For a theme: on how many people said the same, of those that they have checked for it.
    pub agreement: Option<(usize, usize)>,
}

pub struct ShownItem {
    pub row: Option<Listed>,
    pub item: JudgingItem,
    pub answers: Vec<(Criterion, Answer)>,
    /// The number of each span's step.
    pub steps: Vec<(String, u32)>,
}

pub struct JobDetail {
    pub listed: ListedJudging,
    pub groups: Vec<AnswerGroup>,
    /// The group whose page of items is given.
    pub group: String,
    pub items: Vec<ShownItem>,
    pub page: i64,
    pub pages: i64,
    /// Those that the actor is yet to review, or whose run is hidden from them.
    pub withheld: usize,
}

impl ListedJudging {
    /// Give it the snapshot that `judging` came from, or a job that ends meanwhile is done without its result.
    async fn load(
        conn: &mut Conn,
        actor: &Actor,
        judging: Judging,
        judges: &[Judge],
    ) -> Result<ListedJudging> {
        let counts = conn.judging_counts(judging.id).await?;
        let run = match judging.run {
            Some(run) => conn.visible_run_name(actor.viewer()?, run).await?,
            None => None,
        };
        Ok(ListedJudging {
            state: judging.state(&counts),
            judge: judges.iter().find(|judge| Some(judge.id) == judging.work.judge()).cloned(),
            cost_usd: cost_usd(conn, &judging.model, judging.tokens).await?,
            judging,
            counts,
            run,
        })
    }

    pub fn title(&self) -> Phrase {
        let judge = self.judge.as_ref().map(Judge::title).unwrap_or_default();
        match &self.judging.work {
            Work::Judge(_) => phrase!("{judge}", "{judge}"),
            Work::Ask(question) => phrase!("{question}", "{question}"),
            Work::CountThemes(_) => phrase!("Counting themes", "统计失败模式"),
            Work::ProposeThemes => phrase!("Themes proposed from the notes", "根据备注建议的失败模式"),
            Work::Draft(_) => phrase!("A draft for {judge}", "{judge} 的修改草稿"),
        }
    }
}

fn theme_key(theme: ThemeId) -> String {
    format!("theme:{theme}")
}

/// The keys of the groups that an item is in. Themes count as they now stand, merged or not.
fn groups_of(item: &ItemSelection, work: &Work, book: &ThemeBook) -> BTreeSet<String> {
    if !item.is_done {
        let failure = item.failure.map(|failure| failure.key().to_owned());
        return failure.into_iter().chain([NOT_JUDGED.to_owned()]).collect();
    }
    let mut keys = BTreeSet::from([DONE.to_owned()]);
    keys.extend(item.is_abridged.then(|| ABRIDGED.to_owned()));
    match (work, item.answer.answered()) {
        (Work::CountThemes(themes), Some(_)) => {
            let chosen = themes.iter().filter(|theme| item.answer.choices().any(|key| key == theme.key()));
            keys.extend(chosen.map(|theme| theme_key(book.current(theme.id).map_or(theme.id, |now| now.id))));
        }
        (_, value) => _ = keys.insert(value.unwrap_or(item.answer.state.key()).to_owned()),
    }
    keys
}

/// Every group that the job can have, each with its title and whether it is always shown.
fn titles(work: &Work, book: &ThemeBook) -> Vec<(String, Phrase, bool)> {
    let named =
        |value: AnswerState| (value.key().to_owned(), Phrase::in_each(|lang| value.name(lang).to_owned()));
    let mut answers = match work {
        Work::Ask(_) => vec![
            (YES.to_owned(), phrase!("Yes", "是")),
            ("no".to_owned(), phrase!("No", "否")),
            named(AnswerState::NotApplicable),
        ],
        Work::CountThemes(themes) => {
            let as_it_stands = |id: ThemeId| match book.current(id) {
                Ok(theme) => (theme.id, phrase!("{name}", "{name}", name = &theme.text.name)),
                Err(_) => (id, phrase!("#{id}, deleted or hidden", "#{id}（已删除或已隐藏）")),
            };
            let standing = BTreeMap::from_iter(themes.iter().map(|theme| as_it_stands(theme.id)));
            let themes = standing.into_iter().map(|(id, name)| (theme_key(id), name));
            themes
                .chain([(AnswerState::NotApplicable.key().to_owned(), phrase!("Fits none", "都不符合"))])
                .collect()
        }
        _ => vec![(DONE.to_owned(), phrase!("Judged", "已评判"))],
    };
    if work.judge().is_none() {
        answers.push(named(AnswerState::CannotJudge));
    }
    let failures =
        CallFailure::ALL.iter().map(|each| (each.key(), Phrase::in_each(|lang| each.name(lang).to_owned())));
    let others = [(NOT_JUDGED, phrase!("Not judged", "未评判"))].into_iter().chain(failures);
    let others = others.chain([(ABRIDGED, phrase!("Not read whole", "未完整阅读"))]);
    let is_for_themes = matches!(work, Work::CountThemes(_));
    let answers = answers.into_iter().map(|(key, title)| {
        let is_abstention = key == AnswerState::CannotJudge.key()
            || key == AnswerState::NotApplicable.key() && !is_for_themes;
        (key, title, !is_abstention)
    });
    answers.chain(others.map(|(key, title)| (key.to_owned(), title, key == NOT_JUDGED))).collect()
}

type Grouped = Vec<(ItemSelection, BTreeSet<String>)>;

async fn grouped(conn: &mut Conn, actor: &Actor, judging: &Judging, book: &ThemeBook) -> Result<Grouped> {
    let items = conn.visible_items(actor.viewer()?, judging.id).await?.into_iter();
    Ok(items
        .map(|item| (groups_of(&item, &judging.work, book), item))
        .map(|(groups, item)| (item, groups))
        .collect())
}

fn agreement_on(
    key: &str,
    items: &Grouped,
    Evidence { book, findings, .. }: &Evidence,
) -> Option<(usize, usize)> {
    let theme = book.visible().find(|theme| theme_key(theme.id) == key)?;
    let answered =
        items.iter().filter(|(item, _)| item.is_done && item.answer.state != AnswerState::CannotJudge);
    let checked = answered.filter_map(|(item, groups)| {
        Some(findings.shows(theme.id, item.trajectory?)? == groups.contains(key))
    });
    let checked = Vec::from_iter(checked);
    (!checked.is_empty()).then(|| (checked.iter().filter(|is_same| **is_same).count(), checked.len()))
}

impl Service {
    /// The newest first. Past the newest hundred, only those that are not over.
    pub async fn judgings(&self, actor: &Actor) -> Result<Vec<ListedJudging>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.snapshot().await?;
        let (judges, mut all) = (conn.judges().await?, Vec::new());
        for judging in conn.judgings().await?.into_iter().filter(|judging| is_open_to(actor, judging)) {
            let may_go_on = matches!(judging.told, JudgingState::Paused | JudgingState::Capped)
                || judging.live_share.is_some();
            if all.len() < MAX_LISTED || may_go_on {
                all.push(ListedJudging::load(&mut conn, actor, judging, &judges).await?);
            }
        }
        Ok(all)
    }

    pub async fn judging(&self, actor: &Actor, id: JudgingId) -> Result<ListedJudging> {
        let mut conn = self.store.snapshot().await?;
        let (judging, judges) = (require_judging(&mut conn, actor, id).await?, conn.judges().await?);
        ListedJudging::load(&mut conn, actor, judging, &judges).await
    }

    async fn shown_item(
        &self,
        actor: &Actor,
        assignment: Option<&Assignment>,
        item: JudgingItem,
    ) -> Result<ShownItem> {
        let Some((id, assignment)) = item.trajectory.zip(assignment) else {
            return Ok(ShownItem { row: None, item, answers: Vec::new(), steps: Vec::new() });
        };
        let mut answers = vec![item.answer.clone()];
        if let Some((judge, _)) = assignment.labels_of {
            let labels =
                self.store.read().await?.machine_labels(actor.viewer()?, Some(judge), Some(&[id])).await?;
            answers = labels.into_iter().map(|label| label.answer).collect();
            if !answers.is_empty() {
                self.note_reading(actor, id).await?;
            }
        }
        let with_criterion =
            |answer: Answer| Some((assignment.rubric.criterion(&answer.question.criterion)?.clone(), answer));
        let answers = Vec::from_iter(answers.into_iter().filter(Answer::is_given).filter_map(with_criterion));
        let nodes = &self.record(actor, id).await?.story.nodes;
        let steps = nodes.iter().filter_map(|node| Some((node.span.id.clone(), node.step?))).collect();
        Ok(ShownItem { row: Some(self.listed(actor, id).await?), item, answers, steps })
    }

    /// With one page of a group's items, or of the first group that has any. The caller shows them.
    pub async fn job_detail(
        &self,
        actor: &Actor,
        id: JudgingId,
        group: Option<&str>,
        page: u32,
    ) -> Result<JobDetail> {
        let mut listed = self.judging(actor, id).await?;
        let mut conn = self.store.read().await?;
        let book = ThemeBook::load(&mut conn, actor).await?;
        let items = grouped(&mut conn, actor, &listed.judging, &book).await?;
        let titles = titles(&listed.judging.work, &book);
        let mut evidence = None;
        if let Work::CountThemes(themes) = &mut listed.judging.work {
            // Their names are as they now stand, and one may be hidden from this lead.
            for theme in themes {
                theme.name =
                    book.current(theme.id).map_or(format!("#{}", theme.id), |now| now.text.name.clone());
            }
            evidence = Some(book.with_evidence(&mut conn, actor, None).await?);
        }
        let count = |(key, title, is_always_shown): (String, Phrase, bool)| AnswerGroup {
            trajectories: items.iter().filter(|(_, groups)| groups.contains(&key)).count(),
            agreement: evidence.as_ref().and_then(|evidence| agreement_on(&key, &items, evidence)),
            key,
            title,
            is_always_shown,
        };
        let groups = Vec::from_iter(titles.into_iter().map(count));
        let first = groups.iter().find(|each| each.trajectories > 0).map_or(DONE, |each| &each.key);
        let group = group.unwrap_or(first).to_owned();
        let members =
            Vec::from_iter(items.iter().filter(|(item, groups)| {
                groups.contains(&group) && (item.is_done || item.failure.is_some())
            }));
        let pages = members.len().div_ceil(ITEMS_A_PAGE).max(1);
        let page = (page as usize).clamp(1, pages);
        let assignment = Assignment::of_work(&mut conn, &listed.judging.work, listed.judging.lang).await?;
        let mut stored = Vec::new();
        for (item, _) in members.into_iter().skip((page - 1) * ITEMS_A_PAGE).take(ITEMS_A_PAGE) {
            stored.extend(conn.judging_item(item).await?);
        }
        drop(conn);
        let mut shown = Vec::new();
        for item in stored {
            shown.push(self.shown_item(actor, assignment.as_ref(), item).await?);
        }
        let withheld = (listed.counts.progress().total as usize).saturating_sub(items.len());
        Ok(JobDetail {
            listed,
            groups,
            group,
            items: shown,
            page: page as i64,
            pages: pages as i64,
            withheld,
        })
    }

    pub(crate) async fn members_of_judging(
        &self,
        actor: &Actor,
        id: JudgingId,
        group: &str,
    ) -> Result<Vec<TrajectoryId>> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let Some(judging) = conn.judgings().await?.into_iter().find(|judging| judging.id == id) else {
            return Ok(Vec::new());
        };
        let book = ThemeBook::load(&mut conn, actor).await?;
        let items = grouped(&mut conn, actor, &judging, &book).await?.into_iter();
        Ok(items
            .filter(|(_, groups)| groups.contains(group))
            .filter_map(|(item, _)| item.trajectory)
            .collect())
    }
}
