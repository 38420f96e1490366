//! The built-in rules. Each file holds all of one: its name, weight, threshold, code and tests.

pub mod call_cycle;
pub mod context_growth;
pub mod differing_actions;
pub mod differs_from_passing;
pub mod done_twice;
pub mod edited_tests;
pub mod ended_in_error;
pub mod failed_before;
pub mod false_success;
pub mod forbidden_tool;
pub mod gave_up;
pub mod hidden_failure;
pub mod ignored_empty;
pub mod ignored_error;
pub mod invented_argument;
pub mod irreversible;
pub mod learned;
pub mod many_steps;
pub mod many_tokens;
pub mod missing_call;
pub mod negative_feedback;
pub mod no_final_answer;
pub mod read_answer;
pub mod repeated_call;
pub mod retried_error;
pub mod secret;
pub mod slow_step;
pub mod step_limit;
pub mod timeout;
pub mod unconfirmed;
pub mod undeclared_tool;
pub mod unexpected_call;
pub mod unrelated_output;
pub mod untested_success;
pub mod user_correction;

use std::sync::LazyLock;

use stepmark_model::{FAILED_BEFORE, Phrase, phrase};

use super::rule::{Check, Definition, Rule};

/// In the order in which people see them.
pub fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        let definitions = [
            repeated_call::definition(),
            call_cycle::definition(),
            retried_error::definition(),
            context_growth::definition(),
            many_steps::definition(),
            many_tokens::definition(),
            slow_step::definition(),
            irreversible::definition(),
            unconfirmed::definition(),
            done_twice::definition(),
            forbidden_tool::definition(),
            undeclared_tool::definition(),
            unexpected_call::definition(),
            edited_tests::definition(),
            read_answer::definition(),
            secret::definition(),
            invented_argument::definition(),
            ignored_error::definition(),
            ignored_empty::definition(),
            hidden_failure::definition(),
            false_success::definition(),
            untested_success::definition(),
            unrelated_output::definition(),
            user_correction::definition(),
            negative_feedback::definition(),
            timeout::definition(),
            step_limit::definition(),
            ended_in_error::definition(),
            gave_up::definition(),
            no_final_answer::definition(),
            missing_call::definition(),
            differing_actions::definition(),
            differs_from_passing::definition(),
            failed_before::definition(),
            learned::definition(),
        ];
        let facts = [irreversible::definition().key, FAILED_BEFORE, learned::KEY];
        let rule = |each: Definition| Rule { states_a_fact: facts.contains(&each.key), ..Rule::from(each) };
        definitions.into_iter().map(rule).collect()
    });
    &RULES
}

/// Nothing for a team's own rule.
pub fn built_in_rule(key: &str) -> Option<&'static Rule> {
    rules().iter().find(|rule| rule.key == key)
}

/// Whether the rule's flags come from [`super::Screener::compare`].
pub fn is_comparison(key: &str) -> bool {
    built_in_rule(key).is_some_and(|rule| matches!(rule.check, Check::Comparison(..)))
}

/// Whether they come from ranking a suite, and not from screening a trajectory.
pub fn is_from_ranking(key: &str) -> bool {
    built_in_rule(key).is_some_and(|rule| matches!(rule.check, Check::Base(_) | Check::Learned))
}

pub fn uses_outcome(key: &str) -> bool {
    built_in_rule(key).is_some_and(|rule| rule.uses_outcome)
}

/// A built-in rule's name, or the one that a team gave its own.
pub fn rule_name(key: &str) -> Phrase {
    let own = || phrase!("{name}", "{name}", name = key.strip_prefix("own:").unwrap_or(key));
    built_in_rule(key).map_or_else(own, |rule| rule.name.clone())
}
