//! What keeps the gate from deciding, and a lead's way out of it.

use std::collections::BTreeSet;

use stepmark_model::{Phrase, TaskKey, TrajectoryId, phrase};

use super::{GateRule, Inquiry, Ruling, ids, task_keys};
use crate::report::{Run, Trial};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Damaged,
    /// Records that never arrived.
    Lost,
    Deleted,
    Unchecked,
    Withheld,
    Reviews,
    /// A job has yet to say which reviews are asked for.
    UnfinishedWorklist,
    UnknownOutcomes,
    Rewards,
    WorseJudge,
    /// Outcomes by a judge, whose errors could change the ruling.
    Unconfirmed,
    MissingTasks,
    /// Trials that the environment failed.
    SetApart,
    Namesakes,
    Restated,
    ReviewedCopies,
    NothingShared,
    FewShared,
    NothingCounts,
    NoDecidingCheck,
}

impl Kind {
    /// Its stored name, and the check that it belongs to.
    fn name_and_rule(self) -> (&'static str, GateRule) {
        match self {
            Kind::Damaged => ("damaged", GateRule::Damaged),
            Kind::Lost => ("lost", GateRule::Damaged),
            Kind::Deleted => ("deleted", GateRule::Damaged),
            Kind::Unchecked => ("unchecked", GateRule::Pending),
            Kind::Withheld => ("withheld", GateRule::Pending),
            Kind::Reviews => ("reviews", GateRule::Pending),
            Kind::UnfinishedWorklist => ("unfinished_worklist", GateRule::Pending),
            Kind::UnknownOutcomes => ("unknown", GateRule::Unknown),
            Kind::Rewards => ("rewards", GateRule::Unknown),
            Kind::WorseJudge => ("worse_judge", GateRule::Unknown),
            Kind::Unconfirmed => ("unconfirmed", GateRule::Unknown),
            Kind::MissingTasks => ("missing", GateRule::Missing),
            Kind::SetApart => ("set_apart", GateRule::Missing),
            Kind::Namesakes => ("namesakes", GateRule::Missing),
            Kind::Restated => ("restated", GateRule::Missing),
            Kind::ReviewedCopies => ("reviewed_copies", GateRule::Pending),
            Kind::NothingShared => ("unshared", GateRule::Basis),
            Kind::FewShared => ("few_shared", GateRule::Basis),
            Kind::NothingCounts => ("nothing_counts", GateRule::Basis),
            Kind::NoDecidingCheck => ("no_check", GateRule::Basis),
        }
    }
}

/// What a lead can do on the spot, besides mending the cause.
#[derive(Clone, Debug, PartialEq)]
pub enum WayOut {
    /// Have the gate decide on what is known.
    Accept,
    /// Say that this file holds nothing of the run.
    DismissFile(String),
    /// Set the least reward that passes. With a first guess, if there is one.
    SetPassAt(Option<f64>),
    SetMinPassRate,
    /// There is only what the message says.
    MendTheCause,
}

/// A lead's leave to decide in spite of a doubt. It lapses if the doubt grows.
#[derive(Clone, Debug)]
pub struct Acceptance {
    pub topic: String,
    pub subjects: BTreeSet<String>,
    pub by: String,
    pub reason: String,
}

#[derive(Debug)]
pub struct Doubt {
    pub rule: GateRule,
    /// The run that it is about, which may be the base.
    pub run: String,
    /// It starts with the run's name.
    pub message: Phrase,
    /// The path of its cause.
    pub link: String,
    pub way_out: WayOut,
    pub trajectories: Vec<TrajectoryId>,
    pub tasks: Vec<TaskKey>,
    /// Which doubt it is, and the trajectories, tasks or files that it covers.
    pub topic: String,
    pub subjects: BTreeSet<String>,
    pub accepted: Option<Acceptance>,
    pub(super) kind: Kind,
}

impl Doubt {
    pub(super) fn new(kind: Kind, run: &Run, message: Phrase, link: String, way_out: WayOut) -> Doubt {
        let (name, rule) = kind.name_and_rule();
        Doubt {
            rule,
            run: run.name.clone(),
            message: message.at(&phrase!("{name}", "{name}", name = &run.name)),
            link,
            way_out,
            trajectories: Vec::new(),
            tasks: Vec::new(),
            topic: format!("{name}:{}", run.id),
            subjects: BTreeSet::new(),
            accepted: None,
            kind,
        }
    }

    pub(super) fn about(self, trials: &[&Trial]) -> Doubt {
        let subjects = trials.iter().map(|trial| trial.id.to_string()).collect();
        Doubt { trajectories: ids(trials), tasks: task_keys(trials), subjects, ..self }
    }

    pub(super) fn about_tasks(self, tasks: Vec<TaskKey>) -> Doubt {
        let subjects = tasks.iter().map(|TaskKey { suite, task }| format!("{suite}\n{task}")).collect();
        Doubt { tasks, subjects, ..self }
    }

    /// Changes with what it covers, so that a lead accepts only the doubt that they saw.
    pub fn fingerprint(&self) -> String {
        let all: Vec<&str> = [&self.topic].into_iter().chain(&self.subjects).map(String::as_str).collect();
        blake3::hash(all.join("\0").as_bytes()).to_hex()[..16].to_owned()
    }

    /// The message, and who accepted it.
    pub fn describe(&self) -> Phrase {
        let accepted = self.accepted.as_ref().map(|Acceptance { by, reason, .. }| {
            phrase!("Accepted by {by}: “{reason}”.", "{by} 已接受：“{reason}”。")
        });
        Phrase::sentences([&self.message].into_iter().chain(&accepted))
    }
}

impl Inquiry<'_> {
    pub(super) fn with_acceptance(&self, doubt: Doubt) -> Doubt {
        if doubt.way_out != WayOut::Accept {
            return Doubt { accepted: None, ..doubt };
        }
        let covers =
            |each: &&Acceptance| each.topic == doubt.topic && doubt.subjects.is_subset(&each.subjects);
        let accepted = self.accepted.iter().find(covers).cloned();
        Doubt { accepted, ..doubt }
    }
}

/// What doubts leave of a check that would otherwise hold.
pub(super) fn ruling_under<'a>(doubts: impl IntoIterator<Item = &'a Doubt>) -> Ruling {
    let ruling = |doubt: &Doubt| if doubt.accepted.is_some() { Ruling::Warn } else { Ruling::Undecided };
    doubts.into_iter().map(ruling).max().unwrap_or(Ruling::Ship)
}
