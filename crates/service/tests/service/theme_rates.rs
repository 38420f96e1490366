//! When a draw no longer stands for its run, or is not all there to see.

use stepmark_analysis::themes::Direction;
use stepmark_model::ErrorKind::Invalid;
use stepmark_model::{Hidden, ThemeId, Thing, ThingKind, TrajectoryId, Verb, WorklistKind};
use stepmark_service::{Damaged, NewWorklist, ThemeChange};
use stepmark_store::testing::TestDatabase;

use crate::team::*;

stepmark_store::on_both_databases!(
    a_draw_does_not_speak_for_what_came_after_it,
    no_rate_is_given_while_examples_are_reviewed_again_blind,
    a_rate_and_the_grid_tell_nothing_of_a_hidden_outcome,
    a_few_checks_do_not_fix_a_theme,
    drawing_more_reopens_a_closed_queue,
    a_draw_of_failures_corrects_no_pass_rate,
);

/// Reads and checks `count` of the run's failures, of which the first `showing` show the theme.
async fn measure(team: &Team, run: &str, count: usize, showing: usize) -> (ThemeId, Vec<TrajectoryId>) {
    let read = team.read_at_random(run, count).await;
    let theme = team.file(&team.ann, "Guesses", read[0]).await;
    for &trajectory in &read[..showing] {
        team.file(&team.ann, "Guesses", trajectory).await;
    }
    team.check_all(&read, &[theme]).await;
    (theme, read)
}

async fn a_draw_does_not_speak_for_what_came_after_it(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", rewarded([0.0; 20])).await;
    team.add_run("v2", rewarded([0.0; 4])).await;
    measure(&team, "v1", 4, 4).await;
    let (theme, _) = measure(&team, "v2", 4, 4).await;
    let direction = async || team.service.compare(&team.lead, "v1", "v2").await.unwrap().themes[0].direction;
    assert_eq!(direction().await, Direction::Level);

    team.add_run("v2", rewarded([0.0; 20])).await;
    let share = team.theme_in("v2", theme).await.share.unwrap();
    assert_eq!((share.population, share.has_changed, share.outside), (4, true, 16));
    assert_eq!(direction().await, Direction::Unknown);
}

async fn no_rate_is_given_while_examples_are_reviewed_again_blind(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", rewarded([0.0; 12])).await;
    let (theme, read) = measure(&team, "v1", 6, 3).await;
    assert_eq!(team.theme_in("v1", theme).await.share.unwrap().estimate, 0.5);

    team.round(&[&team.bo, &team.cy], &read[..2]).await;
    let count = team.theme_in("v1", theme).await;
    assert_eq!((count.share, count.has_hidden_draw), (None, true));
}

async fn a_rate_and_the_grid_tell_nothing_of_a_hidden_outcome(db: TestDatabase) {
    let team = Team::new(db).await;
    let trial = |(trial, reward)| step_log("a", serde_json::json!({"trial": trial, "reward": reward}));
    let ids = team.add_run("v1", [(0, 0.0), (1, 0.0), (2, 0.0)].map(trial)).await;
    let (theme, read) = measure(&team, "v1", 1, 1).await;
    let unread = Vec::from_iter(ids.into_iter().filter(|id| !read.contains(id)).take(1));
    let hides = Hidden { outcome: true, ..Hidden::default() };
    let new = NewWorklist { hides, ..worklist(WorklistKind::Queue, &[&team.bo], &unread, 1) };
    team.service.create_worklist(&team.lead, new).await.unwrap();

    let seen = team.service.report(&team.bo, "v1", Damaged::Included).await.unwrap();
    let grid = seen.report.tasks_by_trials;
    assert_eq!((&seen.themes[0].share, grid.always_fail.tasks, grid.undecided.tasks), (&None, 0, 1));
    assert_eq!(team.theme_in("v1", theme).await.share.unwrap().population, 3);
}

async fn a_few_checks_do_not_fix_a_theme(db: TestDatabase) {
    let team = Team::new(db).await;
    let example = team.add_run("v1", rewarded([0.0])).await[0];
    team.add_run("v2", rewarded([0.0; 12])).await;
    let theme = team.file(&team.ann, "Guesses", example).await;
    team.check_all(&team.read_at_random("v2", 3).await, &[theme]).await;
    let fixed = team.service.change_theme(&team.lead, theme, ThemeChange::MarkFixed("v2".to_owned())).await;
    assert_eq!(refusal(fixed), Some(Invalid));
}

async fn drawing_more_reopens_a_closed_queue(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", rewarded([0.0; 8])).await;
    let (theme, _) = measure(&team, "v1", 2, 1).await;
    let share = team.theme_in("v1", theme).await.share.unwrap();
    let queue = share.queue_id;
    team.service.manage(&team.lead, &Thing::new(ThingKind::Queue, queue), Verb::Close.into()).await.unwrap();
    team.service.widen_sample(&team.lead, queue, share.wider_by(3)).await.unwrap();
    assert_eq!(team.service.worklist(&team.lead, queue).await.unwrap().progress.total, 5);
}

async fn a_draw_of_failures_corrects_no_pass_rate(db: TestDatabase) {
    let team = Team::new(db).await;
    team.add_run("v1", rewarded([0.0, 0.0, 0.0, 1.0])).await;
    team.read_at_random("v1", 2).await;
    let by_code = &team.service.grader_reports(&team.lead, None).await.unwrap()[0];
    assert_eq!((by_code.table.true_fails, by_code.corrected.len()), (2, 0));
}
