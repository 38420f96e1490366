//! A team's settings, checked and compiled.

use std::collections::{HashMap, HashSet};

use stepmark_model::{Phrase, Screening, phrase};

use super::own::Own;
use super::rule::{Rule, Threshold};
use super::rules::rules;
use super::tools::TeamTools;

pub struct Settings {
    /// The built-in rules that are switched on.
    pub rules: Vec<&'static Rule>,
    /// The team's rules that are switched on.
    pub own: Vec<Own>,
    pub tools: TeamTools,
    /// Those that the team has set, by the rule's key.
    thresholds: HashMap<String, f64>,
}

impl Settings {
    pub fn new(screening: &Screening) -> Result<Settings, Phrase> {
        let mut thresholds = HashMap::new();
        for (key, &value) in &screening.thresholds {
            check_threshold(key, value)?;
            thresholds.insert(key.clone(), value);
        }
        let is_on = |key: &str| !screening.off.iter().any(|off| off == key);
        let (mut own, mut names) = (Vec::new(), HashSet::new());
        for rule in &screening.own {
            let name = rule.name.trim();
            if !names.insert(name) {
                return Err(phrase!("Two rules are named “{name}”.", "有两条规则都名为“{name}”。"));
            }
            let compiled = Own::new(rule)?;
            if is_on(&rule.key()) {
                own.push(compiled);
            }
        }
        let rules = rules().iter().filter(|rule| is_on(rule.key)).collect();
        Ok(Settings { rules, own, tools: TeamTools::new(screening)?, thresholds })
    }

    /// The team's value, or else the default.
    pub fn value_of(&self, rule: &Rule, threshold: &Threshold) -> f64 {
        self.thresholds.get(rule.key).copied().unwrap_or(threshold.default)
    }
}

fn check_threshold(key: &str, value: f64) -> Result<(), Phrase> {
    let rule = rules().iter().find(|rule| rule.key == key);
    let (Some(rule), Some(Threshold { allowed, .. })) = (rule, rule.and_then(|rule| rule.threshold())) else {
        return Err(phrase!("“{key}” is not a rule with a threshold.", "“{key}”不是带阈值的规则。"));
    };
    if allowed.contains(&value) {
        return Ok(());
    }
    let (least, most) = (allowed.start(), allowed.end());
    let refusal = phrase!(
        "the threshold must be from {least} to {most}, not {value}.",
        "阈值必须在 {least} 到 {most} 之间，不能是 {value}。"
    );
    Err(refusal.at(&rule.name))
}
