//! Renaming, merging, splitting and archiving themes, undoing each, and making things of them.

use serde_json::json;
use stepmark_model::ErrorKind::{Conflict, Forbidden, Invalid};
use stepmark_model::{
    CaseFilter, Edit, Filter, ReviewKey, ThemeChoice, ThemeId, ThemeText, Thing, ThingKind, TrajectoryId,
    Verb,
};
use stepmark_service::ThemeChange::{MergeInto, Rename, Split, Unmerge, Unsplit};
use stepmark_service::{Damaged, ThemeChange};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_merge_counts_each_trajectory_once_and_is_undone_whole,
    a_split_keeps_the_checks_and_is_undone,
    splits_in_a_row_are_undone_in_either_order,
    undoing_a_split_keeps_later_work_and_invents_no_dispute,
    a_rename_is_refused_if_stale_or_taken_and_can_be_undone,
    an_archived_theme_leaves_reports_and_only_an_unused_one_is_deleted,
    verdicts_on_its_criterion_count_for_a_theme,
    its_examples_become_cases_once,
    similar_trajectories_are_unchecked_failures_worded_alike,
);

async fn change(team: &Team, theme: ThemeId, change: ThemeChange) -> ThemeId {
    team.service.change_theme(&team.lead, theme, change).await.unwrap()
}

/// Each theme's name, and how many trajectories show it and were checked for it.
async fn counts(team: &Team) -> Vec<(String, usize, usize)> {
    let report = team.service.report(&team.lead, "base", Damaged::Included).await.unwrap();
    report.themes.into_iter().map(|theme| (theme.name, theme.trajectories, theme.checked)).collect()
}

async fn a_merge_counts_each_trajectory_once_and_is_undone_whole(db: TestDatabase) {
    let team = Team::new(db).await;
    let [both, only_b, half_checked, checked] = team.trajectories().await;
    let a = team.file(&team.ann, "A", both).await;
    let b = team.file(&team.ann, "B", both).await;
    team.file(&team.ann, "B", only_b).await;
    team.check_all(&[half_checked], &[a]).await;
    team.check_all(&[checked], &[a, b]).await;
    let before = counts(&team).await;

    assert_eq!(refusal(team.service.change_theme(&team.ann, b, MergeInto(a)).await), Some(Forbidden));
    assert_eq!([change(&team, b, MergeInto(a)).await, change(&team, b, MergeInto(a)).await], [a, a]);
    assert_eq!(counts(&team).await, [("A".to_owned(), 2, 3)]);
    // Another tab, which still shows them apart.
    assert_eq!(refusal(team.service.change_theme(&team.lead, a, MergeInto(b)).await), Some(Invalid));
    assert_eq!(
        refusal(
            team.service
                .edit_theme(&team.lead, b, ThemeText { name: "C".into(), ..ThemeText::default() })
                .await
        ),
        Some(Conflict)
    );
    let by_old_id = Filter { theme: Some(b), ..Filter::default() };
    assert_eq!(team.service.matching_ids(&team.lead, &by_old_id).await.unwrap(), [both, only_b]);

    change(&team, a, Unmerge(b)).await;
    assert_eq!(counts(&team).await, before);
}

async fn a_split_keeps_the_checks_and_is_undone(db: TestDatabase) {
    let team = Team::new(db).await;
    let [stays, moves, clear] = team.trajectories().await;
    let whole = team.file(&team.ann, "Rules", stays).await;
    team.file(&team.ann, "Rules", moves).await;
    team.check_all(&[clear], &[whole]).await;
    let examples = vec![team.service.themes_of(&team.ann, moves).await.unwrap().filed[0].id];
    let split = || Split { examples: examples.clone(), name: "Invented rules".to_owned() };

    let part = change(&team, whole, split()).await;
    assert_eq!(change(&team, whole, split()).await, part);
    assert_eq!(counts(&team).await, [("Rules".to_owned(), 1, 2), ("Invented rules".to_owned(), 1, 2)]);
    let from = team.service.theme(&team.lead, part, 1).await.unwrap().split_from;
    assert_eq!(Vec::from_iter(from.iter().map(|theme| theme.id)), [whole]);
    for _ in 0..2 {
        assert_eq!(change(&team, part, Unsplit(whole)).await, whole);
        assert_eq!(counts(&team).await, [("Rules".to_owned(), 2, 3)]);
    }

    // Into a theme that has an example of its own, which stays there.
    let other = team.file(&team.ann, "Invented rules", clear).await;
    let before = counts(&team).await;
    assert_eq!(change(&team, whole, split()).await, other);
    assert_ne!(counts(&team).await, before);
    change(&team, other, Unsplit(whole)).await;
    assert_eq!(counts(&team).await, before);
}

/// Moves the trajectory's one example.
async fn split_off(team: &Team, theme: ThemeId, trajectory: TrajectoryId, name: &str) -> ThemeId {
    let examples = vec![team.service.themes_of(&team.ann, trajectory).await.unwrap().filed[0].id];
    change(team, theme, Split { examples, name: name.to_owned() }).await
}

async fn splits_in_a_row_are_undone_in_either_order(db: TestDatabase) {
    let team = Team::new(db).await;
    let [x, y] = team.trajectories().await;
    let a = team.file(&team.ann, "A", x).await;
    team.file(&team.ann, "A", y).await;
    for latest_first in [true, false] {
        let b = split_off(&team, a, x, "B").await;
        split_off(&team, a, y, "B").await;
        let c = split_off(&team, b, x, "C").await;
        for (part, whole) in if latest_first { [(c, b), (b, a)] } else { [(b, a), (c, a)] } {
            change(&team, part, Unsplit(whole)).await;
        }
        assert_eq!(counts(&team).await, [("A".to_owned(), 2, 2)]);
    }
}

async fn undoing_a_split_keeps_later_work_and_invents_no_dispute(db: TestDatabase) {
    let team = Team::new(db).await;
    let [moves, other] = team.trajectories().await;
    let whole = team.file(&team.ann, "A", moves).await;
    let part = split_off(&team, whole, moves, "B").await;
    // Times are in milliseconds.
    tokio::time::sleep(std::time::Duration::from_millis(2)).await;
    team.service.check_for(&team.bo, moves, &[whole]).await.unwrap();
    team.service.check_for(&team.bo, other, &[part]).await.unwrap();
    change(&team, part, Unsplit(whole)).await;
    assert_eq!(counts(&team).await, [("A".to_owned(), 1, 1), ("B".to_owned(), 0, 1)]);
    assert_eq!(team.theme_in("base", whole).await.contested, 0);
}

async fn a_rename_is_refused_if_stale_or_taken_and_can_be_undone(db: TestDatabase) {
    let team = Team::new(db).await;
    let [trajectory] = team.trajectories().await;
    let theme = team.file(&team.ann, "A", trajectory).await;
    team.file(&team.ann, "Other", trajectory).await;
    let rename = async |from: &str, to: &str| {
        refusal(
            team.service
                .change_theme(&team.lead, theme, Rename(Edit::new(from.to_owned(), to.to_owned())))
                .await,
        )
    };
    let former = async || team.service.theme(&team.lead, theme, 1).await.unwrap().former_name;
    assert_eq!(
        [rename("A", "B").await, rename("A", "C").await, rename("B", "OTHER").await],
        [None, Some(Conflict), Some(Invalid)]
    );
    assert_eq!(former().await.as_deref(), Some("A"));
    assert_eq!((rename("B", "A").await, former().await), (None, None));
}

async fn an_archived_theme_leaves_reports_and_only_an_unused_one_is_deleted(db: TestDatabase) {
    let team = Team::new(db).await;
    let [trajectory] = team.trajectories().await;
    let used = team.file(&team.ann, "Used", trajectory).await;
    let unused = team
        .service
        .file_under(&team.ann, &ThemeChoice::Name("Unused".to_owned()), Vec::new())
        .await
        .unwrap();
    let manage = async |theme, verb: Verb| {
        refusal(team.service.manage(&team.lead, &Thing::new(ThingKind::Theme, theme), verb.into()).await)
    };
    assert_eq!([manage(used, Verb::Delete).await, manage(unused, Verb::Delete).await], [Some(Invalid), None]);

    manage(used, Verb::Archive).await;
    assert_eq!(counts(&team).await, []);
    assert_eq!(
        refusal(team.service.file_under(&team.bo, &ThemeChoice::Id(used), Vec::new()).await),
        Some(Invalid)
    );
    manage(used, Verb::Restore).await;
    assert_eq!(counts(&team).await, [("Used".to_owned(), 1, 1)]);
}

async fn verdicts_on_its_criterion_count_for_a_theme(db: TestDatabase) {
    let team = Team::new(db).await;
    let [filed, yes, no, disputed] = team.trajectories().await;
    let theme = team.file(&team.ann, "Guesses", filed).await;
    change(&team, team.file(&team.ann, "Assumes", filed).await, MergeInto(theme)).await;
    let rubric_version = team.service.make_criterion(&team.lead, theme, DEFAULT_RUBRIC).await.unwrap();
    assert_eq!(team.service.make_criterion(&team.lead, theme, DEFAULT_RUBRIC).await.unwrap(), rubric_version);
    for (actor, trajectory, value) in [
        (&team.ann, yes, "yes"),
        (&team.ann, no, "no"),
        (&team.ann, disputed, "no"),
        (&team.bo, disputed, "yes"),
    ] {
        let answers = [whole("failed"), vec![answer("", "theme_1", value)]].concat();
        team.submit(actor, ReviewKey { rubric_version, ..alone(trajectory) }, answers).await;
    }
    assert_eq!(counts(&team).await, [("Guesses".to_owned(), 2, 3)]);

    let elsewhere = team.add_run("coding", rewarded([0.0])).await[0];
    team.move_run("coding", "swe").await;
    let answers = [whole("failed"), vec![answer("", "theme_1", "yes")]].concat();
    team.submit(&team.ann, ReviewKey { rubric_version, ..alone(elsewhere) }, answers).await;
    assert_eq!(team.theme_in("coding", theme).await.trajectories, 1);
}

async fn its_examples_become_cases_once(db: TestDatabase) {
    let team = Team::new(db).await;
    let [reviewed, unreviewed] = team.trajectories().await;
    let theme = team.file(&team.ann, "Guesses", unreviewed).await;
    assert_eq!(refusal(team.service.make_cases(&team.lead, theme).await), Some(Invalid));
    team.file(&team.ann, "Guesses", reviewed).await;
    team.submit(&team.ann, alone(reviewed), whole("failed")).await;
    let make = async || team.service.make_cases(&team.lead, theme).await.unwrap();
    assert_eq!([make().await, make().await], [1, 0]);
    let filter = CaseFilter { category: Some("Guesses".to_owned()), ..CaseFilter::default() };
    assert_eq!(team.service.cases(&team.lead, &filter).await.unwrap()[0].0.trajectory_id, Some(reviewed));
}

async fn similar_trajectories_are_unchecked_failures_worded_alike(db: TestDatabase) {
    let team = Team::new(db).await;
    let refusal = "Basic economy tickets cannot be changed";
    let said = [
        (refusal, 0),
        ("Your parcel has shipped", 0),
        ("Sorry, a basic economy ticket is final", 0),
        (refusal, 1),
        (refusal, 0),
    ];
    let records = said.iter().enumerate().map(|(task, (text, reward))| {
        step_log(&task.to_string(), json!({"reward": reward, "steps": [{"step_id": 1, "content": text}]}))
    });
    let ids: Vec<TrajectoryId> = team.add_run("v1", records).await;
    let theme = team.file(&team.ann, "Refuses", ids[0]).await;
    team.check_all(&ids[4..], &[theme]).await;
    assert_eq!(team.service.similar_to_theme(&team.lead, theme, "v1").await.unwrap(), [ids[2]]);
}
