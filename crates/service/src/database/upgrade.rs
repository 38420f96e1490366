//! The part of an upgrade that takes more than SQL. Every step may be done twice.

use stepmark_analysis::screening::RULES_VERSION;
use stepmark_model::Result;
use stepmark_store::{JobScope, Lock};

use crate::access::Viewer;
use crate::cases::follow_own_trajectories;
use crate::graders::place_labels_that_fit_one_rubric;
use crate::review::{fix_points, refresh_verdict};
use crate::rubrics::{mend_translations, update_built_in_rubrics};
use crate::{Actor, Service};

/// The setting that a migration leaves when stored outcomes, damage and verdicts may be out of date.
const UNFINISHED: &str = "unfinished_upgrade";

/// The one that it leaves when rubrics' translations, and items without hindsight, may need mending.
const UNMENDED: &str = "unmended";
/// The one that it leaves when the built-in rubrics are those of an earlier release.
const OLDER_RUBRICS: &str = "older_rubrics";

/// The one that it leaves when rubrics may hold examples whose runs are not known.
const UNTRACED_EXAMPLES: &str = "untraced_examples";

impl Service {
    pub(crate) async fn finish_upgrade(&self) -> Result<()> {
        self.work_out_verdicts_again().await?;
        self.mend().await?;
        self.update_rubrics().await?;
        self.trace_examples().await?;
        self.renew_outdated_screenings().await
    }

    /// Their runs are not whole until it is done, in the background or by the first command that needs it.
    async fn renew_outdated_screenings(&self) -> Result<()> {
        if !self.store.read().await?.has_outdated_screenings(RULES_VERSION).await? {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        tx.renew_outdated_screenings(RULES_VERSION).await?;
        tx.commit().await
    }

    async fn update_rubrics(&self) -> Result<()> {
        if self.store.read().await?.setting::<bool>(OLDER_RUBRICS).await?.is_none() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        update_built_in_rubrics(&mut tx).await?;
        tx.delete_setting(OLDER_RUBRICS).await?;
        tx.commit().await
    }

    async fn trace_examples(&self) -> Result<()> {
        if self.store.read().await?.setting::<bool>(UNTRACED_EXAMPLES).await?.is_none() {
            return Ok(());
        }
        self.note_runs_of_examples().await?;
        let mut tx = self.store.write().await?;
        tx.delete_setting(UNTRACED_EXAMPLES).await?;
        tx.commit().await
    }

    async fn mend(&self) -> Result<()> {
        if self.store.read().await?.setting::<bool>(UNMENDED).await?.is_none() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        for list in
            tx.worklists().await?.iter().filter(|list| list.hides.future && list.revealed_at.is_none())
        {
            tx.lock(Lock::Worklist(list.id)).await?;
            for trajectory in tx.unfix_pointless_items(list.id).await? {
                fix_points(&mut tx, list, trajectory).await?;
            }
        }
        mend_translations(&mut tx).await?;
        tx.delete_setting(UNMENDED).await?;
        tx.commit().await
    }

    async fn work_out_verdicts_again(&self) -> Result<()> {
        if self.store.read().await?.setting::<bool>(UNFINISHED).await?.is_none() {
            return Ok(());
        }
        tracing::info!("working out stored outcomes, damage and verdicts again, after an upgrade");
        let mut tx = self.store.write().await?;
        place_labels_that_fit_one_rubric(&mut tx).await?;
        tx.index_everything().await?;
        tx.commit().await?;

        let labelled = self.store.read().await?.labelled_ids(Viewer::SYSTEM).await?;
        for ids in labelled.chunks(20) {
            let mut tx = self.store.write_bulk().await?;
            for &id in ids {
                tx.lock(Lock::Trajectory(id)).await?;
                refresh_verdict(&mut tx, id).await?;
            }
            tx.commit().await?;
        }
        self.note_unfinished_inspect_logs().await?;
        // Cases need their tasks' statements, which this gives.
        self.finish_jobs(JobScope::AllTrajectories).await?;

        let mut tx = self.store.write().await?;
        follow_own_trajectories(&mut tx, &Actor::Operator).await?;
        tx.delete_setting(UNFINISHED).await?;
        self.commit_and_finish_jobs(tx).await
    }
}
