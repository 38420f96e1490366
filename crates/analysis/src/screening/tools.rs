//! The tools that a team names.

use regex::Regex;
use stepmark_model::{Phrase, Screening, phrase};

use crate::patterns::compile_team_pattern;

pub struct TeamTools {
    pub irreversible: Tools,
    pub harmless: Tools,
    pub forbidden: Tools,
}

impl TeamTools {
    pub fn new(screening: &Screening) -> Result<TeamTools, Phrase> {
        Ok(TeamTools {
            irreversible: Tools::new(&screening.irreversible)?,
            harmless: Tools::new(&screening.harmless)?,
            forbidden: Tools::new(&screening.forbidden)?,
        })
    }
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
        let regex = compile_team_pattern(&format!("^(?:{})$", choices.join("|")));
        Ok(Tools(Some(regex.map_err(|_| phrase!("The list of tools is too long.", "工具列表过长。"))?)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.as_ref().is_some_and(|names| names.is_match(name))
    }
}
