//! What judges add to the trajectory `a`. It is worked out as it is read, so that approving, archiving or deleting
//! a judge leaves nothing stale.

use super::rules::Rules;

/// For the judgement `j`.
pub(crate) const JUDGEMENT_CAN_DECIDE: &str =
    "a.code_outcome = 'unknown' AND NOT a.damaged AND j.can_decide AND j.outcome <> 'unknown'";

/// The judgements `j` of the trajectory by each judge's newest version that has one.
pub(crate) fn current_judgements(trajectory: &str) -> String {
    format!(
        "judgements j JOIN judges g ON g.grader_id = j.grader_id WHERE j.trajectory_id = {trajectory}
         AND CAST(j.grader_id AS TEXT) NOT IN (SELECT key FROM archived WHERE kind = 'grader')
         AND NOT EXISTS (SELECT 1 FROM judgements later JOIN judges n ON n.grader_id = later.grader_id
                         WHERE later.trajectory_id = j.trajectory_id AND n.family = g.family AND n.number > g.number)"
    )
}

/// A judge that finds fault takes it halfway to 1, if its judgement `j` meets `condition`.
pub(crate) fn raised_suspicion(condition: &str) -> String {
    format!(
        "CASE WHEN EXISTS (SELECT 1 FROM {} AND j.finds_fault AND {condition}) THEN (1 + a.suspicion) / 2 ELSE a.suspicion END",
        current_judgements("a.id")
    )
}

/// The SQL for two columns of the table that a viewer sees.
pub(super) struct Judged {
    pub suspicion: String,
    /// NULL unless code gives none. Of two approved judges, one that fails it is enough.
    pub outcome: String,
}

impl Judged {
    /// Quick to plan, for a database in which no judge has said anything.
    pub fn by_nobody() -> Judged {
        Judged { suspicion: "a.suspicion".to_owned(), outcome: "CAST(NULL AS TEXT)".to_owned() }
    }

    pub fn under(rules: &Rules) -> Judged {
        let is_visible = rules.judges_answer_is_visible("j.trajectory_id", "j.grader_id");
        let outcome = format!(
            "(SELECT MIN(j.outcome) FROM judgements j JOIN judges g ON g.grader_id = j.grader_id WHERE j.trajectory_id = a.id
              AND g.approval IS NOT NULL AND {JUDGEMENT_CAN_DECIDE} AND {is_visible})"
        );
        Judged { suspicion: raised_suspicion(&is_visible), outcome }
    }
}
