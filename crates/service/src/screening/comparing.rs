//! Comparing a screened trajectory with the other trials of its task, and with the rest of its run.

use super::base::parsed;
use crate::access::Viewer;
use std::collections::{BTreeMap, HashMap};
use stepmark_analysis::screening::{
    OutcomeUse, Profile, RULES_VERSION, Screened, Screener, is_comparison, suspicion,
};
use stepmark_model::{Error, Flag, Result, Story, TrajectoryId};
use stepmark_store::{Conn, StoredScreening, TrajectoryRecord, Tx};

/// How many of the latest trials of its task, and trajectories of its run, a trajectory is compared with.
const TRIALS: i64 = 20;

const OTHERS: i64 = 100;

/// A trajectory screened by itself, and what it is compared with.
pub(crate) struct Fresh {
    pub id: TrajectoryId,
    run: String,
    /// With its suite.
    task: Option<(String, String)>,
    pub screened: Screened,
}

impl Fresh {
    pub fn new(screener: &Screener, about: &TrajectoryRecord, story: &Story, outcome: OutcomeUse) -> Fresh {
        let task = story.head.task.clone().map(|task| (about.suite.clone(), task));
        Fresh { id: about.id, run: about.run.clone(), task, screened: screener.screen(story, outcome) }
    }

    pub async fn save(&self, tx: &mut Tx) -> Result<()> {
        let proposals: Vec<String> = self.screened.points.iter().map(|(span, _)| span.clone()).collect();
        tx.save_screening(
            self.id,
            &serde_json::to_value(&self.screened.profile).map_err(Error::internal)?,
            &serde_json::to_value(&self.screened.signs).map_err(Error::internal)?,
            &proposals,
            RULES_VERSION,
        )
        .await
    }
}

type Peers = BTreeMap<TrajectoryId, (Profile, Vec<Flag>)>;

fn peers(stored: Vec<StoredScreening>) -> Peers {
    let peer = |each: StoredScreening| (each.trajectory, (parsed(Some(each.profile)), each.flags));
    stored.into_iter().map(peer).collect()
}

/// The flags and suspicion of each fresh trajectory, and of each stored trial whose flags these change.
/// Without `conn` they are compared only with each other.
pub(crate) async fn compare(
    screener: &Screener,
    fresh: &[Fresh],
    mut conn: Option<&mut Conn>,
) -> Result<BTreeMap<TrajectoryId, (Vec<Flag>, f64)>> {
    let (mut runs, mut tasks): (HashMap<&str, Peers>, HashMap<_, Peers>) = Default::default();
    for Fresh { id, run, task, screened } in fresh {
        let own = (screened.profile.clone(), screened.flags.clone());
        if let Some(conn) = conn.as_deref_mut() {
            if !runs.contains_key(run.as_str()) {
                runs.insert(run, peers(conn.screenings(Viewer::SYSTEM, run, None, OTHERS).await?));
            }
            if let Some((suite, name)) = task.as_ref().filter(|_| !tasks.contains_key(&(run, task, None))) {
                tasks.insert(
                    (run, task, None),
                    peers(conn.screenings(Viewer::SYSTEM, run, Some((suite, name)), TRIALS).await?),
                );
            }
        }
        runs.entry(run).or_default().insert(*id, own.clone());
        // One that has no task is a group of its own.
        tasks.entry((run, task, task.is_none().then_some(*id))).or_default().insert(*id, own);
    }
    let is_fresh: std::collections::HashSet<TrajectoryId> = fresh.iter().map(|each| each.id).collect();
    let mut results = BTreeMap::new();
    for ((run, ..), trials) in &tasks {
        for (id, (profile, before)) in trials {
            fn latest(peers: &Peers, but: TrajectoryId, count: i64) -> Vec<&Profile> {
                peers
                    .iter()
                    .rev()
                    .filter(|(id, _)| **id != but)
                    .take(count as usize)
                    .map(|(_, (profile, _))| profile)
                    .collect()
            }
            let mut flags: Vec<Flag> =
                before.iter().filter(|flag| !is_comparison(&flag.rule)).cloned().collect();
            flags.extend(screener.compare(
                profile,
                &latest(trials, *id, TRIALS),
                &latest(&runs[run.as_str()], *id, OTHERS),
            ));
            if is_fresh.contains(id)
                || flags.len() != before.len()
                || flags.iter().any(|flag| !before.contains(flag))
            {
                let suspicion = suspicion(&flags, profile);
                results.insert(*id, (flags, suspicion));
            }
        }
    }
    Ok(results)
}
