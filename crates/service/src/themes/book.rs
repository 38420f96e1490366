//! The themes and their labels, as one viewer may see them.

use std::collections::{HashMap, HashSet};

use stepmark_analysis::themes::{Catalogue, Findings};
use stepmark_analysis::verdict::{Rubrics, Verdict, Verdicts};
use stepmark_model::{
    AnswerState, Error, OfferedTheme, Question, Result, Role, RunId, Theme, ThemeId, ThemeLabel, ThemeState,
    ThingKind, TrajectoryId,
};
use stepmark_store::{Conn, PlacedLabel, ReviewScope};

use crate::Actor;

/// The keys of the levels of a theme's criterion.
pub(super) const YES: &str = "yes";
pub(super) const NO: &str = "no";

pub(crate) struct ThemeBook {
    pub catalogue: Catalogue,
    /// By standing theme, the suites of its examples. One with no example has no entry.
    suites: HashMap<ThemeId, HashSet<String>>,
    /// Someone else's, whose examples are all blind. Its name would tell what they think.
    hidden: HashSet<ThemeId>,
    /// Made from a run that is out of reach or with an example there, and with none within reach. Merged ones too.
    out_of_reach: HashSet<ThemeId>,
}

/// All that is known of the themes.
pub(crate) struct Evidence {
    pub book: ThemeBook,
    /// The oldest first, and then the verdicts on themes' criteria.
    pub labels: Vec<ThemeLabel>,
    pub findings: Findings,
    /// For each labelled trajectory whose run may be told.
    pub runs: HashMap<TrajectoryId, RunId>,
    /// Controls and archived runs, which say nothing of whether a theme is back.
    set_aside: HashSet<RunId>,
}

impl ThemeBook {
    pub async fn load(conn: &mut Conn, actor: &Actor) -> Result<ThemeBook> {
        actor.require(Role::Reviewer)?;
        let viewer = actor.viewer()?;
        let mut book = ThemeBook {
            catalogue: Catalogue::new(conn.themes().await?),
            suites: HashMap::new(),
            hidden: HashSet::new(),
            out_of_reach: HashSet::new(),
        };
        if book.catalogue.all().is_empty() {
            return Ok(book);
        }
        let with_examples = conn.themes_with_examples().await?;
        book.out_of_reach = conn.themes_reaching_further().await?;
        for (theme, suite) in conn.suites_of_themes(viewer).await? {
            book.out_of_reach.remove(&theme);
            if let Some(theme) = book.catalogue.current(theme) {
                book.suites.entry(theme.id).or_default().extend(suite);
            }
        }
        let with_examples = with_examples.into_iter().filter_map(|id| book.catalogue.current(id));
        let is_hidden = |theme: &&Theme| {
            !book.suites.contains_key(&theme.id) && theme.made_by.is_some() && theme.made_by != actor.id()
        };
        book.hidden = with_examples.filter(is_hidden).map(|theme| theme.id).collect();
        let standing =
            Vec::from_iter(book.out_of_reach.iter().filter_map(|&id| Some(book.catalogue.current(id)?.id)));
        for id in standing {
            if book.suites.contains_key(&id) {
                book.out_of_reach.remove(&id);
            } else {
                book.out_of_reach.insert(id);
                book.hidden.insert(id);
            }
        }
        Ok(book)
    }

    /// The standing theme that `id` names or is a part of.
    pub fn current(&self, id: ThemeId) -> Result<&Theme> {
        self.catalogue
            .current(id)
            .filter(|theme| !self.hidden.contains(&theme.id))
            .ok_or_else(Error::not_found)
    }

    pub fn is_out_of_reach(&self, id: ThemeId) -> bool {
        self.out_of_reach.contains(&id)
    }

    /// The standing themes, archived ones too.
    pub fn visible(&self) -> impl Iterator<Item = &Theme> {
        self.catalogue.standing().filter(|theme| !self.hidden.contains(&theme.id))
    }

    pub fn in_use(&self) -> impl Iterator<Item = &Theme> {
        self.visible().filter(|theme| !theme.is_archived)
    }

    pub fn suites_of(&self, theme: ThemeId) -> impl Iterator<Item = &String> {
        self.suites.get(&theme).into_iter().flatten()
    }

    /// Whether a trajectory of the suite is to be checked for the theme: that has an example there, or none anywhere.
    pub fn is_expected(&self, theme: ThemeId, suite: &str) -> bool {
        self.suites.get(&theme).is_none_or(|suites| suites.is_empty() || suites.contains(suite))
    }

    pub fn offer(&self, theme: &Theme, is_expected: bool, is_checked: bool) -> OfferedTheme {
        OfferedTheme {
            id: theme.id,
            name: theme.text.name.clone(),
            description: theme.text.description.clone(),
            covers: self.catalogue.parts(theme.id),
            is_expected,
            is_checked,
        }
    }

    /// Of up to a few hundred trajectories or of all.
    pub async fn with_evidence(
        self,
        conn: &mut Conn,
        actor: &Actor,
        trajectories: Option<&[TrajectoryId]>,
    ) -> Result<Evidence> {
        let (mut placed, mut set_aside) = (Vec::new(), HashSet::new());
        if !self.catalogue.all().is_empty() {
            placed = conn.theme_labels(actor.viewer()?, trajectories).await?;
            placed.extend(verdicts_on_criteria(conn, actor, &self.catalogue, trajectories).await?);
        }
        if self.catalogue.standing().any(|theme| theme.fixed_in.is_some()) {
            let archived = conn.archived_keys(ThingKind::Run).await?;
            let runs = conn.runs().await?.into_iter();
            set_aside = runs
                .filter(|run| run.about.control || archived.contains(&run.id.to_string()))
                .map(|run| run.id)
                .collect();
        }
        let runs = placed.iter().filter_map(|each| Some((each.label.trajectory, each.run?))).collect();
        let labels: Vec<ThemeLabel> = placed.into_iter().map(|each| each.label).collect();
        Ok(Evidence {
            findings: Findings::new(&self.catalogue, &labels),
            book: self,
            labels,
            runs,
            set_aside,
        })
    }
}

impl Evidence {
    pub async fn load(
        conn: &mut Conn,
        actor: &Actor,
        trajectories: Option<&[TrajectoryId]>,
    ) -> Result<Evidence> {
        ThemeBook::load(conn, actor).await?.with_evidence(conn, actor, trajectories).await
    }

    /// Right only if all trajectories were loaded.
    pub fn state(&self, theme: &Theme) -> ThemeState {
        let counts = |run: &RunId| Some(*run) == theme.fixed_in || !self.set_aside.contains(run);
        self.findings.state(theme, |trajectory| self.runs.get(&trajectory).copied().filter(counts))
    }

    /// The labels of a standing theme and of its parts.
    pub fn labels_of(&self, theme: ThemeId) -> impl Iterator<Item = &ThemeLabel> {
        let parts = self.book.catalogue.parts(theme);
        self.labels.iter().filter(move |label| parts.contains(&label.theme))
    }

    /// The examples that splits brought to a theme. Each has the standing theme that it last came from, if that
    /// is still there and else the one before, and the place of that split among its own.
    pub fn moved_to(&self, theme: ThemeId) -> impl Iterator<Item = (&ThemeLabel, &Theme, usize)> {
        let moved = self.labels_of(theme).filter_map(|label| {
            let mut splits = label.splits.iter().enumerate().rev();
            splits.find_map(|(place, split)| Some((label, self.book.current(split.from).ok()?, place)))
        });
        moved.filter(move |(_, from, _)| from.id != theme)
    }

    /// The themes in use that a trajectory shows.
    pub fn shown_in(&self, trajectory: TrajectoryId) -> impl Iterator<Item = &Theme> {
        self.book.in_use().filter(move |theme| self.findings.shows(theme.id, trajectory) == Some(true))
    }
}

/// People's verdicts on the criteria that themes were turned into. A dispute or an abstention is no label.
async fn verdicts_on_criteria(
    conn: &mut Conn,
    actor: &Actor,
    catalogue: &Catalogue,
    trajectories: Option<&[TrajectoryId]>,
) -> Result<Vec<PlacedLabel>> {
    let asked = Vec::from_iter(
        catalogue.all().iter().filter_map(|theme| Some((theme.id, theme.criterion.as_ref()?))),
    );
    if asked.is_empty() {
        return Ok(Vec::new());
    }
    let (viewer, rubrics) = (actor.viewer()?, Rubrics::new(conn.rubric_versions().await?));
    let versions = asked.iter().filter_map(|(_, criterion)| rubrics.version(criterion.rubric_version));
    let mut runs = HashMap::new();
    for rubric in HashSet::<_>::from_iter(versions.map(|version| version.rubric_id)) {
        runs.extend(conn.reviewed_under(viewer, rubric).await?);
    }
    let mut ids =
        Vec::from_iter(runs.keys().copied().filter(|id| trajectories.is_none_or(|only| only.contains(id))));
    ids.sort();
    let mut labels = Vec::new();
    for ids in ids.chunks(200) {
        let reviews = conn.visible_reviews(viewer, ReviewScope::Trajectories(ids)).await?;
        let decisions = conn.visible_decisions(viewer, ids).await?;
        for own in reviews.chunk_by(|a, b| a.key.trajectory == b.key.trajectory) {
            let (trajectory, verdicts) = (own[0].key.trajectory, Verdicts::new(own, &decisions, &rubrics));
            for &(theme, criterion) in &asked {
                let question = Question { span: String::new(), criterion: criterion.key.clone() };
                let shows = match verdicts.under(criterion.rubric_version).get(&question) {
                    Some(Verdict::Agreed((AnswerState::Answered, value))) if value == YES => true,
                    Some(Verdict::Agreed((AnswerState::Answered, value))) if value == NO => false,
                    _ => continue,
                };
                let created_at = own.iter().map(|review| review.submitted_at).max().unwrap_or_default();
                for &theme in if shows { std::slice::from_ref(&theme) } else { &criterion.covers } {
                    let label = ThemeLabel { theme, trajectory, shows, created_at, ..ThemeLabel::default() };
                    labels.push(PlacedLabel { label, run: runs[&trajectory] });
                }
            }
        }
    }
    Ok(labels)
}
