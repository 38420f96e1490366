//! The pages of things that come in several kinds.

use super::{archive, calibration, cases, graders, queues, rubrics, runs, suites, themes, with_query};
use crate::{Keyed, Thing, ThingKind, Worklist, WorklistId, WorklistKind};

impl Thing {
    /// The page on which it is renamed, archived or deleted.
    pub fn path(&self) -> String {
        with_query(archive::MANAGE, &[("kind", self.kind.key()), ("id", &self.id)])
    }
}

impl ThingKind {
    /// The page that lists these.
    pub fn path(self) -> &'static str {
        match self {
            ThingKind::Queue => queues::LIST,
            ThingKind::Round => calibration::ROUNDS,
            ThingKind::Rubric => rubrics::LIST,
            ThingKind::Run => runs::LIST,
            ThingKind::Suite => suites::LIST,
            ThingKind::Case => cases::LIST,
            ThingKind::Grader => graders::LIST,
            ThingKind::Theme => themes::LIST,
        }
    }
}

impl WorklistKind {
    pub fn path_of(self, id: WorklistId) -> String {
        match self {
            WorklistKind::Queue => queues::QUEUE.with(id),
            WorklistKind::Round => calibration::ROUND.with(id),
            WorklistKind::Practice => calibration::PRACTICE.with(id),
        }
    }
}

impl Worklist {
    pub fn path(&self) -> String {
        self.kind.path_of(self.id)
    }

    /// The page that shows how well its reviewers agree.
    pub fn results_path(&self) -> String {
        if self.kind == WorklistKind::Queue {
            calibration::QUEUE_AGREEMENT.with(self.id)
        } else {
            self.path()
        }
    }
}
