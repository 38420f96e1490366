//! Finding what a [`Thing`] names.

use stepmark_model::{
    Case, CaseId, DEFAULT_SUITE, Error, Grader, GraderId, Keyed, Phrase, REGRESSION_SUITE, Result, RubricId,
    RubricVersion, RunId, Theme, ThemeId, Thing, ThingKind, Worklist, WorklistId, WorklistKind, paths,
    phrase, run_path,
};
use stepmark_store::{Conn, Lock, Tx};

use crate::Actor;
use crate::themes::ThemeBook;

pub enum Found {
    Worklist(Box<Worklist>),
    /// Its newest version.
    Rubric(RubricVersion),
    Run {
        id: RunId,
        name: String,
    },
    Suite(String),
    Case(Box<Case>),
    Theme(Box<Theme>),
    Grader {
        id: GraderId,
        grader: Grader,
        is_judge: bool,
    },
}

impl Found {
    pub async fn find(conn: &mut Conn, actor: &Actor, thing: &Thing) -> Result<Option<Found>> {
        // No row has the id 0.
        let (id, name) = (thing.id.parse().unwrap_or(0), thing.id.clone());
        Ok(match thing.kind {
            ThingKind::Queue | ThingKind::Round => {
                let mut all = conn.worklists().await?.into_iter();
                all.find(|list| list.id == WorklistId(id) && list.kind.key() == thing.kind.key())
                    .map(Box::new)
                    .map(Found::Worklist)
            }
            ThingKind::Rubric => conn
                .rubric_versions()
                .await?
                .into_iter()
                .find(|version| version.rubric_id == RubricId(id))
                .map(Found::Rubric),
            ThingKind::Run => conn.run_id(&name).await?.map(|id| Found::Run { id, name }),
            ThingKind::Suite => {
                let is_listed = conn.suites().await?.iter().any(|suite| suite.name == name);
                let exists =
                    is_listed || name == DEFAULT_SUITE || !conn.runs_in_suite(&name).await?.is_empty();
                exists.then_some(Found::Suite(name))
            }
            ThingKind::Case => conn
                .case_versions(actor.viewer()?, CaseId(id))
                .await?
                .into_iter()
                .next()
                .map(Box::new)
                .map(Found::Case),
            ThingKind::Theme => {
                let book = ThemeBook::load(conn, actor).await?;
                book.visible().find(|theme| theme.id == ThemeId(id)).cloned().map(Box::new).map(Found::Theme)
            }
            ThingKind::Grader => {
                let is_judge = conn.judge(GraderId(id)).await?.is_some();
                let found = conn.graders().await?.into_iter().find(|(other, _)| *other == GraderId(id));
                found.map(|(id, grader)| Found::Grader { id, grader, is_judge })
            }
        })
    }

    pub async fn read(conn: &mut Conn, actor: &Actor, thing: &Thing) -> Result<Found> {
        Found::find(conn, actor, thing).await?.ok_or_else(Error::not_found)
    }

    /// Takes the locks that changing it needs.
    pub async fn locked(tx: &mut Tx, actor: &Actor, thing: &Thing) -> Result<Found> {
        match thing.kind {
            ThingKind::Queue | ThingKind::Round => {
                tx.lock(Lock::Worklist(WorklistId(thing.id.parse().unwrap_or(0)))).await?
            }
            ThingKind::Rubric => tx.lock(Lock::Rubrics).await?,
            ThingKind::Run | ThingKind::Suite => {
                tx.lock(Lock::Suites).await?;
                tx.lock(Lock::Arrivals).await?;
            }
            ThingKind::Case => tx.lock(Lock::Suites).await?,
            ThingKind::Theme => tx.lock(Lock::Themes).await?,
            // Importing labels holds the first.
            ThingKind::Grader => {
                tx.lock(Lock::Accounts).await?;
                tx.lock(Lock::Judges).await?;
            }
        }
        Found::read(tx, actor, thing).await
    }

    pub fn kind(&self) -> ThingKind {
        match self {
            Found::Worklist(list) if list.kind == WorklistKind::Round => ThingKind::Round,
            Found::Worklist(_) => ThingKind::Queue,
            Found::Rubric(_) => ThingKind::Rubric,
            Found::Run { .. } => ThingKind::Run,
            Found::Suite(_) => ThingKind::Suite,
            Found::Case(_) => ThingKind::Case,
            Found::Theme(_) => ThingKind::Theme,
            Found::Grader { .. } => ThingKind::Grader,
        }
    }

    /// What the archive knows it by.
    pub fn key(&self) -> String {
        match self {
            Found::Worklist(list) => list.id.to_string(),
            Found::Rubric(newest) => newest.rubric_id.to_string(),
            Found::Run { id, .. } => id.to_string(),
            Found::Grader { id, .. } => id.to_string(),
            Found::Suite(name) => name.clone(),
            Found::Case(case) => case.id.to_string(),
            Found::Theme(theme) => theme.id.to_string(),
        }
    }

    pub fn name(&self) -> Phrase {
        let name = match self {
            Found::Rubric(newest) => return newest.rubric.name.clone(),
            Found::Worklist(list) => &list.name,
            Found::Run { name, .. } | Found::Suite(name) => name,
            Found::Case(case) => &case.case_id,
            Found::Theme(theme) => &theme.text.name,
            Found::Grader { grader, .. } => &grader.name,
        };
        phrase!("{name}", "{name}")
    }

    pub fn path(&self) -> String {
        match self {
            Found::Worklist(list) => list.path(),
            Found::Rubric(newest) => paths::rubrics::VERSION.with(newest.id),
            Found::Run { name, .. } => run_path(name),
            Found::Suite(name) => paths::suites::suite_path(name),
            Found::Case(case) => paths::cases::CASE.with(case.id),
            Found::Theme(theme) => paths::themes::THEME.with(theme.id),
            Found::Grader { id, is_judge: true, .. } => paths::judges::JUDGE.with(id),
            Found::Grader { .. } => paths::graders::LIST.to_owned(),
        }
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self, Found::Suite(name) if is_built_in_suite(name))
    }
}

pub fn is_built_in_suite(name: &str) -> bool {
    [DEFAULT_SUITE, REGRESSION_SUITE].contains(&name)
}
