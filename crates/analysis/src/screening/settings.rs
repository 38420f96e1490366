//! A team's settings, checked and compiled.

use std::collections::{HashMap, HashSet};

use regex::{Regex, RegexBuilder};
use stepmark_model::{Phrase, Redaction, Screening, Sensitive, phrase};

use super::catalogue::{Rule, rules};
use super::own::Own;
use crate::redact::Finder;

pub struct Settings {
    /// The built-in rules that are switched on.
    on: HashMap<&'static str, &'static Rule>,
    thresholds: HashMap<&'static str, f64>,
    pub irreversible: Tools,
    pub harmless: Tools,
    pub forbidden: Tools,
    /// Those that are switched on.
    pub own: Vec<Own>,
    pub secrets: Finder,
}

impl Settings {
    pub fn new(screening: &Screening) -> Result<Settings, Phrase> {
        let defaults = rules().iter().filter_map(|rule| Some((rule.key, rule.threshold.as_ref()?.0)));
        let mut thresholds: HashMap<_, _> = defaults.collect();
        for (key, &value) in &screening.thresholds {
            thresholds.insert(check_threshold(key, value)?, value);
        }
        let is_on = |key: &str| !screening.off.iter().any(|off| off == key);
        let (mut own, mut names) = (Vec::new(), HashSet::new());
        for rule in &screening.own {
            let name = rule.name.trim();
            if !names.insert(name) {
                return Err(phrase!("Two rules are named “{name}”.", "有两条规则都名为“{name}”。"));
            }
            own.extend(Some(Own::new(rule)?).filter(|_| is_on(&rule.key())));
        }
        Ok(Settings {
            on: rules().iter().filter(|rule| is_on(rule.key)).map(|rule| (rule.key, rule)).collect(),
            thresholds,
            irreversible: Tools::new(&screening.irreversible)?,
            harmless: Tools::new(&screening.harmless)?,
            forbidden: Tools::new(&screening.forbidden)?,
            own,
            secrets: Finder::new(&Redaction { kinds: vec![Sensitive::Secret], ..Redaction::default() })?,
        })
    }

    /// None if the rule is switched off.
    pub fn weight(&self, rule: &str) -> Option<f64> {
        self.on.get(rule).map(|rule| rule.weight)
    }

    pub fn threshold(&self, rule: &str) -> f64 {
        self.thresholds[rule]
    }
}

fn check_threshold(key: &str, value: f64) -> Result<&'static str, Phrase> {
    let Some(rule) = rules().iter().find(|rule| rule.key == key && rule.threshold.is_some()) else {
        return Err(phrase!("“{key}” is not a rule with a threshold.", "“{key}”不是带阈值的规则。"));
    };
    let (least, most) = (rule.allowed.start(), rule.allowed.end());
    let refusal = phrase!(
        "the threshold must be from {least} to {most}, not {value}.",
        "阈值必须在 {least} 到 {most} 之间，不能是 {value}。"
    );
    if rule.allowed.contains(&value) { Ok(rule.key) } else { Err(refusal.at(&rule.name)) }
}

/// Tool names in any letter case, where `*` stands for anything.
pub struct Tools(Option<Regex>);

impl Tools {
    pub fn new(names: &[String]) -> Result<Tools, Phrase> {
        let names = names.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
        let choices: Vec<_> = names.map(|name| regex::escape(name).replace(r"\*", ".*")).collect();
        if choices.is_empty() {
            return Ok(Tools(None));
        }
        let regex = compile(&format!("^(?:{})$", choices.join("|")));
        Ok(Tools(Some(regex.map_err(|_| phrase!("The list of tools is too long.", "工具列表过长。"))?)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|names| names.is_match(name))
    }
}

pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).size_limit(4 << 20).build()
}
