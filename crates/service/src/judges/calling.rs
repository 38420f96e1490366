//! One call for a job's item: within the cap, paid for once, and counted whatever comes of it.

use std::sync::Arc;
use std::time::Duration;

use stepmark_analysis::judging::Invalid;
use stepmark_llm::{Client, Fault, Spent};
use stepmark_model::numbers::count;
use stepmark_model::{CallFailure, Error, JudgingState, Phrase, Prompt, Result, Tokens, phrase};
use stepmark_store::{Budget, ClaimedItem, DAY_MS, Lock, Tx};

use crate::{Service, fingerprint};

/// An item fails after so many calls that got no reply.
pub(super) const MAX_ATTEMPTS: i64 = 4;
/// A job pauses after so many waits in a row. Rate limits are by the minute, and take longer to pass.
const MAX_STRIKES: i64 = 6;
const MAX_STRIKES_IF_LIMITED: i64 = 12;
const FIRST_WAIT_MS: i64 = 500;
const LONGEST_WAIT_MS: i64 = 60_000;
/// An endpoint that asks for a longer wait pauses the job.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// How often a call looks whether those under way have left it room under the cap.
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// Why a call gave nothing to use.
pub(super) enum Stop {
    Failed(CallFailure, String),
    /// The item is to wait its turn again, with so many failed attempts.
    Later {
        attempts: i64,
    },
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

impl From<Invalid> for Stop {
    fn from(Invalid(failure, detail): Invalid) -> Stop {
        Stop::Failed(failure, detail)
    }
}

pub(super) struct Caller {
    pub service: Service,
    pub client: Arc<Client>,
    pub item: ClaimedItem,
    pub lease: Arc<str>,
}

impl Caller {
    fn later(&self) -> Stop {
        Stop::Later { attempts: self.item.attempts }
    }

    async fn pause(&self, tx: &mut Tx, budget: &Budget, state: JudgingState, why: &Phrase) -> Result<()> {
        if budget.told != JudgingState::Running {
            return Ok(());
        }
        tx.tell_judging(self.item.judging, state, Some(why)).await
    }

    async fn stop_at_cap(&self, tx: &mut Tx, budget: &Budget, most: i64) -> Result<Stop> {
        let [cap, spent, most_shown] = [budget.cap, budget.spent, most].map(count);
        if !budget.is_daily {
            let why = phrase!(
                "It has used {spent} of its cap of {cap} tokens, and the next call could take {most_shown}. Raise the cap to go on.",
                "已用 {spent} 个 token，上限为 {cap}，而下一次调用最多可能用 {most_shown} 个。请提高上限以继续。"
            );
            self.pause(tx, budget, JudgingState::Capped, &why).await?;
        } else if most > budget.cap {
            return Ok(Stop::Failed(
                CallFailure::TooLong,
                format!("one call could take {most_shown} tokens, and the daily cap is {cap}"),
            ));
        } else {
            let why = phrase!(
                "Today's cap of {cap} tokens is reached. It goes on at midnight, UTC.",
                "已达到今日 {cap} 个 token 的上限，将在 UTC 零点后继续。"
            );
            tx.postpone_judging(self.item.judging, (budget.now / DAY_MS + 1) * DAY_MS, 0, &why).await?;
        }
        Ok(self.later())
    }

    /// The cap holds because every call sets aside the most that it can take, before it is made.
    async fn reserve(&self, most: i64) -> Result<(), Stop> {
        loop {
            let mut tx = self.service.store.write_bulk().await?;
            tx.lock(Lock::Judgings).await?;
            let budget = tx.budget(self.item.judging).await?;
            if budget.told != JudgingState::Running
                || budget.not_before > budget.now
                || self.service.calls.is_stopping()
            {
                return Err(self.later());
            }
            if budget.spent + budget.reserved + most <= budget.cap {
                let is_held = tx.reserve(self.item.id, &self.lease, most).await?;
                tx.commit().await?;
                return if is_held { Ok(()) } else { Err(self.later()) };
            }
            if budget.reserved == 0 {
                let stop = self.stop_at_cap(&mut tx, &budget, most).await?;
                tx.commit().await?;
                return Err(stop);
            }
            drop(tx);
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }

    /// The whole job waits, since the endpoint's trouble is not one item's. Calls that fail together are one strike.
    async fn back_off(
        &self,
        tx: &mut Tx,
        wait: Option<Duration>,
        is_rate_limit: bool,
        detail: String,
    ) -> Result<Stop> {
        let budget = tx.budget(self.item.judging).await?;
        let strikes = (budget.strikes + i64::from(budget.not_before <= budget.now)).max(1);
        let allowed = if is_rate_limit { MAX_STRIKES_IF_LIMITED } else { MAX_STRIKES };
        if strikes >= allowed || wait.is_some_and(|wait| wait > LONGEST_RETRY_AFTER) {
            let why = phrase!("The endpoint is not answering. {detail}", "端点持续没有应答。{detail}");
            self.pause(tx, &budget, JudgingState::Paused, &why).await?;
        } else {
            let usual = (FIRST_WAIT_MS << (strikes - 1)).min(LONGEST_WAIT_MS);
            let until = budget
                .not_before
                .max(budget.now + wait.map_or(usual, |wait| wait.as_millis() as i64).max(usual));
            let why = phrase!("Waiting for the endpoint. {detail}", "正在等待端点。{detail}");
            tx.postpone_judging(self.item.judging, until, strikes, &why).await?;
        }
        Ok(match self.item.attempts + i64::from(!is_rate_limit) {
            MAX_ATTEMPTS.. => Stop::Failed(CallFailure::Unavailable, detail),
            attempts => Stop::Later { attempts },
        })
    }

    async fn stop_for(&self, tx: &mut Tx, fault: Fault) -> Result<Stop> {
        match fault {
            Fault::Failed(failure, detail) => Ok(Stop::Failed(failure, detail)),
            Fault::Passing { wait, is_rate_limit, detail } => {
                self.back_off(tx, wait, is_rate_limit, detail).await
            }
            Fault::Halting(why) => self.halt(tx, why).await,
        }
    }

    /// The cause may be this one prompt, as where a firewall refuses it. So the others go first, and if they are
    /// answered it fails alone. Two such faults in a row pause the job.
    async fn halt(&self, tx: &mut Tx, why: Phrase) -> Result<Stop> {
        let (budget, attempts) = (tx.budget(self.item.judging).await?, self.item.attempts + 1);
        if attempts > 1 && budget.is_answering {
            return Ok(Stop::Failed(CallFailure::Rejected, why.en));
        }
        if budget.strikes > 0 {
            self.pause(tx, &budget, JudgingState::Paused, &why).await?;
        } else {
            tx.postpone_judging(self.item.judging, budget.not_before, 1, &why).await?;
        }
        if attempts >= MAX_ATTEMPTS {
            return Ok(Stop::Failed(CallFailure::Rejected, why.en));
        }
        tx.send_to_the_back(&self.item).await.map(|()| Stop::Later { attempts })
    }

    /// `read` validates a reply. One that it takes is kept with the item's trajectory, if that is still at `revision`.
    pub async fn ask<T>(
        &self,
        prompt: &Prompt,
        revision: i64,
        read: impl Fn(&str) -> Result<T, Invalid>,
    ) -> Result<T, Stop> {
        let (store, settings) = (&self.service.store, self.client.settings());
        let hash = fingerprint(&(&settings.url, &settings.model, &settings.extra_body, prompt))?;
        let kept = store.read().await?.model_reply(&hash).await?;
        if let Some(Ok(value)) = kept.map(|reply| read(&reply)) {
            return Ok(value);
        }
        // The item may have been put aside since, for another question's sake.
        if let Some(&failure) = store.read().await?.failed_calls(self.item.id).await?.get(&hash) {
            return Err(Stop::Failed(failure, String::new()));
        }
        let most = prompt.most_tokens() + settings.output_cap();
        self.reserve(most).await?;
        let attempt = self.client.call(prompt).await;
        let tokens = match attempt.spent {
            Spent::Nothing => Tokens::default(),
            Spent::Known(tokens) => tokens,
            Spent::Unknown => Tokens { unconfirmed: most, ..Tokens::default() },
        };
        let read = attempt.reply.map(|reply| (read(&reply), reply));

        let mut tx = store.write_bulk().await?;
        if let (Ok((Ok(_), reply)), Some(trajectory)) = (&read, self.item.trajectory) {
            tx.lock(Lock::Trajectory(trajectory)).await?;
            tx.save_model_reply(&hash, trajectory, revision, reply).await?;
        }
        tx.lock(Lock::Judgings).await?;
        tx.settle(&self.item, &self.lease, tokens).await?;
        if matches!(read, Ok(_) | Err(Fault::Failed(..))) {
            tx.forget_strikes(self.item.judging).await?;
        }
        let outcome = match read {
            Ok((value, _)) => value.map_err(Stop::from),
            Err(fault) => Err(self.stop_for(&mut tx, fault).await?),
        };
        if let Err(Stop::Failed(failure, _)) = &outcome
            && tokens.total() > 0
        {
            tx.note_failed_call(self.item.id, &hash, *failure).await?;
        }
        tx.commit().await?;
        outcome
    }
}
