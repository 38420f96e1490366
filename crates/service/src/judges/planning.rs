//! What a job would send and cost, before anything is sent.

use std::collections::HashSet;

use stepmark_analysis::cost::{cost_of, price_of};
use stepmark_analysis::sampling::seeded_fraction;
use stepmark_model::{
    CountedTheme, Endpoint, EndpointId, Error, Filter, GraderId, JudgeSetup, Lang, LeftOut, Listed, Prompt,
    Question, Result, Role, Tokens, TrajectoryId, Work, phrase, price_keys,
};
use stepmark_store::Conn;

use super::assignment::{Assignment, Prepared};
use super::versions::{checked, judge_with, require_unarchived_judge};
use crate::access::Viewer;
use crate::endpoints::require_endpoint;
use crate::input::clean_note;
use crate::themes::ThemeBook;
use crate::{Actor, Service};

/// How many trajectories an estimate reads.
const SAMPLED: usize = 20;
/// A usual reply, with no thinking.
const REPLY_TOKENS: i64 = 250;
/// What a suggested cap allows each call for thinking.
const THINKING_TOKENS: i64 = 2000;

#[derive(Clone)]
pub enum JobRequest {
    Judge(GraderId),
    /// The judge with this setup, which is made when the job starts if there is none.
    Setup(JudgeSetup),
    Ask {
        endpoint: EndpointId,
        question: String,
    },
    CountThemes {
        endpoint: EndpointId,
    },
}

#[derive(Clone)]
pub struct NewJudging {
    pub request: JobRequest,
    pub filter: Filter,
    /// Only so many, taken at random.
    pub limit: Option<usize>,
    pub lang: Lang,
}

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub calls: i64,
    pub tokens: Tokens,
    /// Absent if the price table lacks the model.
    pub cost_usd: Option<f64>,
}

pub struct Plan {
    pub endpoint: Endpoint,
    pub trajectories: usize,
    /// Of those, the ones that this judge has answered, and is not asked again.
    pub judged_before: usize,
    /// Left out of the job.
    pub arriving: usize,
    /// With no question that is asked only after certain answers, and with all of them.
    pub least: Estimate,
    pub most: Estimate,
    pub suggested_cap: i64,
    /// The first prompt for one trajectory, as it would be sent.
    pub example: Option<(Listed, Prompt, LeftOut)>,
}

/// A request with all that it names looked up.
pub(super) struct Resolved {
    pub endpoint: Endpoint,
    /// Absent for a judge that has yet to be made.
    pub work: Option<Work>,
    assignment: Assignment,
    /// In a random order that is the same each time, so that the first few are a fair sample.
    pub trajectories: Vec<TrajectoryId>,
    arriving: usize,
}

pub(super) async fn cost_usd(conn: &mut Conn, model: &str, tokens: Tokens) -> Result<Option<f64>> {
    let price = price_of(model, &conn.prices(&price_keys(model)).await?);
    Ok(price.and_then(|price| cost_of(tokens.as_usage(), price)))
}

async fn resolve_request(
    conn: &mut Conn,
    actor: &Actor,
    new: &NewJudging,
) -> Result<(Option<EndpointId>, Option<Work>, Assignment)> {
    Ok(match &new.request {
        JobRequest::Judge(id) => {
            let judge = require_unarchived_judge(conn, *id).await?;
            // Its rubric's version may have been edited while neither was in use.
            checked(conn, judge.setup.clone()).await?;
            (
                judge.setup.endpoint,
                Some(Work::Judge(*id)),
                Assignment::of_setup(conn, Some(*id), &judge.setup).await?,
            )
        }
        JobRequest::Setup(setup) => {
            let setup = checked(conn, setup.clone()).await?;
            let id = judge_with(conn, &setup).await?.map(|judge| judge.id);
            (setup.endpoint, id.map(Work::Judge), Assignment::of_setup(conn, id, &setup).await?)
        }
        JobRequest::Ask { endpoint, question } => {
            let question = clean_note(question, phrase!("Write the question.", "请填写问题。"))?;
            (
                Some(*endpoint),
                Some(Work::Ask(question.to_owned())),
                Assignment::of_question(question, new.lang),
            )
        }
        JobRequest::CountThemes { endpoint } => {
            let book = ThemeBook::load(conn, actor).await?;
            let themes = Vec::from_iter(book.in_use().map(|theme| CountedTheme {
                id: theme.id,
                name: theme.text.name.clone(),
                description: theme.text.description.clone(),
            }));
            if themes.is_empty() {
                return Err(Error::invalid(phrase!(
                    "There is no theme to count yet.",
                    "还没有可统计的失败模式。"
                )));
            }
            let assignment = Assignment::of_themes(&themes, new.lang);
            (Some(*endpoint), Some(Work::CountThemes(themes)), assignment)
        }
    })
}

fn prompts_for(prepared: &Prepared, questions: &[Question], room: i64) -> (Vec<Prompt>, LeftOut) {
    let Some(reading) = prepared.reading(room) else { return Default::default() };
    let briefs = questions.iter().filter_map(|question| prepared.brief_for(question));
    (briefs.flat_map(|(brief, step)| reading.prompts(brief, step)).collect(), reading.left_out)
}

impl Estimate {
    /// Adds a group of `size` trajectories, from the sizes in tokens of a sample's prompts.
    fn add(&mut self, sample: &[Vec<i64>], size: usize) {
        let scaled = |sum: i64| (sum as f64 * size as f64 / sample.len().max(1) as f64).round() as i64;
        self.calls += scaled(sample.iter().flatten().count() as i64);
        self.tokens.input += scaled(sample.iter().flatten().sum());
        self.tokens.output = self.calls * REPLY_TOKENS;
    }
}

impl Service {
    pub(super) async fn resolve(&self, actor: &Actor, new: &NewJudging) -> Result<Resolved> {
        actor.require(Role::Lead)?;
        let mut conn = self.store.read().await?;
        let (endpoint, work, assignment) = resolve_request(&mut conn, actor, new).await?;
        let endpoint = require_endpoint(&mut conn, endpoint).await?;
        if let Some(run) = &new.filter.run {
            conn.visible_run(actor.viewer()?, run).await?;
        }
        drop(conn);
        // Its flags are evidence, and it may turn out to be still arriving.
        self.finish_jobs_behind(&new.filter).await?;
        let mut trajectories = self.matching_ids(actor, &new.filter.conditions()).await?;
        let arriving = self.store.read().await?.arriving_trajectories().await?;
        let arriving = trajectories.extract_if(.., |id| arriving.contains(id)).count();
        trajectories.sort_by_cached_key(|id| seeded_fraction("judging", 0, id.0).to_bits());
        trajectories.truncate(new.limit.unwrap_or(usize::MAX));
        Ok(Resolved { endpoint, work, assignment, trajectories, arriving })
    }

    pub(super) async fn plan_of(&self, actor: &Actor, resolved: &Resolved) -> Result<Plan> {
        let Resolved { endpoint, assignment, trajectories, arriving, .. } = resolved;
        let (viewer, settings) = (actor.viewer()?, &endpoint.settings);
        let mut conn = self.store.read().await?;
        let mut judged = HashSet::new();
        if let Some((judge, _)) = assignment.labels_of {
            judged.extend(
                conn.judgements(Viewer::SYSTEM, Some(judge), None).await?.iter().map(|each| each.trajectory),
            );
        }
        let (before, fresh): (Vec<TrajectoryId>, Vec<TrajectoryId>) =
            trajectories.iter().partition(|id| judged.contains(id));
        let hidden = conn.hidden_facts(viewer, trajectories).await?;
        let shown = fresh.iter().chain(&before).find(|id| !hidden.contains_key(id));
        let shown = conn.listed(viewer, shown.copied().as_slice()).await?.pop();
        drop(conn);

        let (mut least, mut most, mut largest) = (Estimate::default(), Estimate::default(), 0);
        // One that was judged before may still lack an answer whose call failed.
        for group in [&fresh, &before] {
            let sizes = |prompts: &[Prompt]| Vec::from_iter(prompts.iter().map(Prompt::estimated_tokens));
            let (mut certain, mut at_most) = (Vec::new(), Vec::new());
            for &id in group.iter().take(SAMPLED) {
                let prepared = self.prepare(assignment, settings, id).await?;
                let prompts =
                    |questions: Vec<Question>| prompts_for(&prepared, &questions, settings.prompt_room()).0;
                let open = prompts(prepared.open_questions(&assignment.rubric));
                certain.push(sizes(&open));
                let possible = match prepared.answers.is_empty() {
                    true => prompts(prepared.possible_questions(&assignment.rubric)),
                    false => open,
                };
                at_most.push(sizes(&possible));
                largest = possible.iter().map(Prompt::most_tokens).fold(largest, i64::max);
            }
            least.add(&certain, group.len());
            most.add(&at_most, group.len());
        }
        let mut example = None;
        if let Some(row) = shown {
            let mut prepared = self.prepare(assignment, settings, row.id).await?;
            prepared.answers.clear();
            let first = Vec::from_iter(prepared.open_questions(&assignment.rubric).into_iter().take(1));
            let (prompts, left_out) = prompts_for(&prepared, &first, settings.prompt_room());
            example = prompts.into_iter().next().map(|prompt| (row, prompt, left_out));
        }
        let mut conn = self.store.read().await?;
        for estimate in [&mut least, &mut most] {
            estimate.cost_usd = cost_usd(&mut conn, &settings.model, estimate.tokens).await?;
        }
        // Each call under way sets aside the most that it can take.
        let set_aside = (2 * largest.max(settings.prompt_room()) + settings.output_cap())
            * settings.concurrency.min(most.calls.max(1));
        let cap = most.tokens.total() * 3 / 2 + most.calls * THINKING_TOKENS + set_aside;
        Ok(Plan {
            endpoint: endpoint.clone(),
            trajectories: trajectories.len(),
            judged_before: before.len(),
            arriving: *arriving,
            least,
            most,
            suggested_cap: (cap as u64).next_multiple_of(10_000) as i64,
            example,
        })
    }

    /// It makes no call.
    pub async fn plan_judging(&self, actor: &Actor, new: &NewJudging) -> Result<Plan> {
        self.plan_of(actor, &self.resolve(actor, new).await?).await
    }
}
