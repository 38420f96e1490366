//! Groups of people, and the runs that are restricted to them.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

use crate::{GroupId, RestrictionRuleId, UserId};

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub id: GroupId,
    pub name: String,
    pub members: BTreeSet<UserId>,
}

/// The groups that a run is restricted to, beside admins. Absent if it is open to all members.
pub type Restriction = Option<BTreeSet<GroupId>>;

/// Restricts each new run whose name matches.
#[derive(Clone, Debug, PartialEq)]
pub struct RestrictionRule {
    pub id: RestrictionRuleId,
    pub pattern: String,
    pub groups: BTreeSet<GroupId>,
}

/// In any letter case. `*` stands for any text, and `?` for one character.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(name)
}

/// Of the rules that match, the one that spells out most of the name. Of equals, it is the oldest.
pub fn rule_for<'a>(rules: &'a [RestrictionRule], name: &str) -> Option<&'a RestrictionRule> {
    let spelt_out = |rule: &RestrictionRule| rule.pattern.chars().filter(|c| !['*', '?'].contains(c)).count();
    let matching = rules.iter().filter(|rule| name_matches(&rule.pattern, name));
    matching.max_by_key(|rule| (spelt_out(rule), std::cmp::Reverse(rule.id)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_particular_rule_holds_in_any_letter_case() {
        let rule = |(pattern, id): (&str, i64)| RestrictionRule {
            id: RestrictionRuleId(id),
            pattern: pattern.to_owned(),
            groups: BTreeSet::new(),
        };
        let rules =
            Vec::from_iter(["bank-*", "bank-cards-*", "*-live", "客服?"].into_iter().zip(1..).map(rule));
        for (name, expected) in [
            ("Bank-2", Some(1)),
            ("bank-cards-2", Some(2)),
            ("bank-live", Some(1)),
            ("shop-LIVE", Some(3)),
            ("客服甲", Some(4)),
            ("my bank-2", None),
        ] {
            assert_eq!(rule_for(&rules, name).map(|rule| rule.id.0), expected, "{name}");
        }
    }
}
