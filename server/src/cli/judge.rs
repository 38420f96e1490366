//! `judge`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use stepmark_model::{Filter, JudgeSetup, JudgingState, Keyed, Lang, Phrase, Progress, folded, paths};
use stepmark_service::{Actor, JobRequest, ListedJudging, NewJudging, Plan, Service, Steering};

use super::signals::asked_to_stop;
use super::{Settings, remark};

#[derive(Args)]
pub struct Judge {
    #[arg(long, value_name = "NAME")]
    run: String,
    /// An endpoint, by the name that `model add` gave it
    #[arg(long, value_name = "NAME", required_unless_present = "judge")]
    model: Option<String>,
    /// Its newest version is used [default: the first rubric]
    #[arg(long, value_name = "NAME")]
    rubric: Option<String>,
    /// Ask only this one, and any that it is asked after; may be repeated [default: all]
    #[arg(long, value_name = "KEY")]
    criterion: Vec<String>,
    /// A judge that a lead has made: its approved version or else its newest, or one such as "NAME v2"
    #[arg(long, value_name = "NAME", conflicts_with_all = ["model", "rubric", "criterion"])]
    judge: Option<String>,
    /// Only so many trajectories, taken at random, and the same ones each time
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Pause rather than go past this many tokens [default: well above the estimate]
    #[arg(long, value_name = "N")]
    token_cap: Option<i64>,
    /// Print the estimate and one prompt, and make no call
    #[arg(long)]
    dry_run: bool,
}

fn print_plan(settings: &Settings, plan: &Plan) {
    let Plan { trajectories, judged_before, arriving, most, suggested_cap, .. } = plan;
    let prompt =
        plan.example.as_ref().map(|(_, prompt, _)| format!("{}\n\n{}", prompt.system, prompt.user_text()));
    let cost = most.cost_usd.map_or("an unknown cost".to_owned(), |cost| format!("${cost:.2}"));
    let text = format!(
        "{}\n\n{trajectories} trajectories, {judged_before} of them judged before: up to about {} calls and {} tokens, at {cost}. Nothing was sent.",
        prompt.as_deref().unwrap_or_default(),
        most.calls,
        most.tokens.total()
    );
    let document = json!({
        "judged": 0, "failed": 0, "reused": 0, "tokens": 0, "state": "dry_run",
        "trajectories": trajectories, "judged_before": judged_before, "arriving": arriving, "token_cap": suggested_cap,
        "estimate": {"calls": most.calls, "tokens": most.tokens.total(), "cost_usd": most.cost_usd}, "prompt": prompt,
    });
    settings.print(document, text.trim_start());
}

fn print_result(settings: &Settings, service: &Service, job: &ListedJudging) {
    let ListedJudging { judging, counts, state, cost_usd, .. } = job;
    let (link, tokens) = (service.link(&paths::judges::JOB.with(judging.id)), judging.tokens.total());
    let reason = judging.reason.as_ref().filter(|_| *state != JudgingState::Done).map(|reason| &reason.en);
    let mut lines = vec![format!(
        "{}: judged {}, reused {}, failed {}, in {tokens} tokens.",
        job.title(),
        counts.judged,
        counts.reused,
        counts.failed()
    )];
    lines.extend(
        counts.failures.iter().map(|(failure, count)| format!("  {}: {count}", failure.name(Lang::En))),
    );
    lines.extend((counts.abridged > 0).then(|| format!("Not read whole: {}.", counts.abridged)));
    if *state != JudgingState::Done {
        lines.push(format!(
            "{}, with {} to go. {}",
            state.name(Lang::En),
            counts.waiting,
            reason.map_or("", String::as_str)
        ));
    }
    lines.push(link.clone());
    let document = json!({
        "judged": counts.judged, "failed": counts.failed(), "reused": counts.reused, "tokens": tokens,
        "state": state, "reason": reason, "waiting": counts.waiting, "failures": counts.failures,
        "abridged": counts.abridged, "cost_usd": cost_usd, "judge": job.title().en, "link": link,
    });
    settings.print(document, lines.join("\n"));
}

impl Judge {
    async fn request(&self, service: &Service) -> Result<JobRequest> {
        let actor = &Actor::Operator;
        if let Some(name) = &self.judge {
            let mut judges = service.judges(actor).await?;
            judges.retain(|judge| {
                !judge.is_archived
                    && [&judge.name, &judge.title()].iter().any(|own| folded(own) == folded(name))
            });
            let judge = judges.iter().find(|judge| judge.approval.is_some()).or(judges.first());
            return Ok(JobRequest::Judge(
                judge.with_context(|| format!("there is no judge named “{name}”"))?.id,
            ));
        }
        let endpoint = service.endpoint_named(actor, self.model.as_deref().unwrap_or_default()).await?.id;
        let rubric = match &self.rubric {
            None => service.default_rubric(actor).await?,
            Some(name) => {
                let mut offered = service.offered_rubrics(actor).await?.into_iter();
                let found =
                    offered.find(|version| version.rubric.is_named(&Phrase::written_in(Lang::En, name)));
                found.with_context(|| format!("there is no rubric named “{name}”"))?
            }
        };
        let criteria = self.criterion.clone();
        Ok(JobRequest::Setup(JudgeSetup {
            endpoint: Some(endpoint),
            rubric_version: rubric.id,
            criteria,
            ..JudgeSetup::default()
        }))
    }

    pub async fn run(self, settings: &Settings, service: &Service) -> Result<ExitCode> {
        let (actor, request) = (&Actor::Operator, self.request(service).await?);
        let new =
            NewJudging { request, filter: Filter::of_run(&self.run), limit: self.limit, lang: Lang::En };
        if self.dry_run {
            print_plan(settings, &service.plan_judging(actor, &new).await?);
            return Ok(ExitCode::SUCCESS);
        }
        let id = service.start_judging(actor, &new, self.token_cap).await?;
        let all = service.matching_ids(actor, &new.filter).await?.len();
        let arriving = all.saturating_sub(service.matches_to_queue(actor, &new.filter).await?.len());
        if arriving > 0 {
            remark(format!("Still arriving, and left out: {arriving}."));
        }
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")?);
        let show = |Progress { done, total }| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let mut working = std::pin::pin!(service.finish_judging(actor, id, show));
        tokio::select! {
            ended = &mut working => ended?,
            () = asked_to_stop() => {
                remark("Pausing, once the calls under way are back.");
                let (paused, ended) = tokio::join!(service.steer_judging(actor, id, Steering::Pause, None), working);
                paused.and(ended)?;
            }
        }
        bar.finish_and_clear();
        let job = service.judging(actor, id).await?;
        print_result(settings, service, &job);
        let went_as_asked = matches!(job.state, JudgingState::Done | JudgingState::Capped);
        Ok(if went_as_asked { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
