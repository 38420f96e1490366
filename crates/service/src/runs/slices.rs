//! The parts of a filter that the database cannot answer by itself: phrases, labels, and the slices behind reports' figures.

use std::collections::HashSet;

use stepmark_analysis::report::Slice;
use stepmark_model::{Error, Filter, Result, TrajectoryId, phrase};

use crate::labels::members_by_labels;
use crate::{Actor, Damaged, GateQuestion, Service, graders};

impl Service {
    /// The matches that have labels, in the list's order.
    pub async fn labelled_ids(&self, actor: &Actor, filter: &Filter) -> Result<Vec<TrajectoryId>> {
        let mut ids = self.matching_ids(actor, filter).await?;
        let labelled: HashSet<TrajectoryId> =
            self.store.read().await?.labelled_ids(actor.viewer()?).await?.into_iter().collect();
        ids.retain(|id| labelled.contains(id));
        Ok(ids)
    }

    /// Every match, in the list's order. Nothing if the database can answer the filter by itself.
    pub(crate) async fn narrowed(&self, actor: &Actor, filter: &Filter) -> Result<Option<Vec<TrajectoryId>>> {
        let mut ids = match self.confirmed_matches(actor, filter).await? {
            Some(ids) => ids,
            None if filter.slice.is_none() && !filter.asks_about_labels() => return Ok(None),
            None => self.store.read().await?.trajectory_ids(actor.viewer()?, filter, 0, i64::MAX).await?,
        };
        if let Some(slice) = &filter.slice {
            let members = self.members_of_slice(actor, filter, slice).await?;
            ids.retain(|id| members.contains(id));
        }
        if filter.asks_about_labels() {
            let members = members_by_labels(&mut self.store.read().await?, actor, filter, &ids).await?;
            ids.retain(|id| members.contains(id));
        }
        Ok(Some(ids))
    }

    async fn members_of_slice(
        &self,
        actor: &Actor,
        filter: &Filter,
        slice: &str,
    ) -> Result<HashSet<TrajectoryId>> {
        let run = || {
            filter.run.as_deref().ok_or_else(|| {
                Error::invalid(phrase!("This slice of a report needs its run.", "此报告切片需要指定运行。"))
            })
        };
        let members = match slice.parse().map_err(Error::invalid)? {
            Slice::Grader(cell) => {
                graders::members_of(&mut self.store.read().await?, actor, cell, filter.run.as_deref()).await?
            }
            Slice::Judge { judge, part } => self.members_of_judge(actor, judge, part).await?,
            Slice::Judging { job, group } => self.members_of_judging(actor, job, &group).await?,
            Slice::Gate { rule, base } => {
                let question = GateQuestion { run: run()?.to_owned(), base, min_pass_rate: None };
                let findings = self.gate(actor, &question).await?.findings.into_iter();
                findings
                    .filter(|finding| finding.rule == rule)
                    .flat_map(|finding| finding.trajectories)
                    .collect()
            }
            of_report => {
                let damaged = Damaged::left_out_if(filter.damaged == Some(false));
                self.figures(actor, run()?, damaged).await?.1.slices.trajectories(&of_report).to_vec()
            }
        };
        Ok(members.into_iter().collect())
    }
}
