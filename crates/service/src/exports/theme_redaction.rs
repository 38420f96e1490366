//! A theme's own words may repeat a secret that only its examples show to be one.

use stepmark_model::{Result, Role, Story};

use crate::imports::Redactor;
use crate::themes::Evidence;
use crate::{Actor, Service};

/// Each name, description and fix that redaction changes, with what it becomes. The longest come first.
pub(super) struct RedactedThemes(Vec<(String, String)>);

impl RedactedThemes {
    pub fn apply(&self, text: String) -> String {
        self.0.iter().fold(text, |text, (clear, redacted)| text.replace(clear, redacted))
    }
}

impl Service {
    pub(super) async fn redacted_themes(
        &self,
        actor: &Actor,
        redactor: &Redactor,
        evidence: &Evidence,
    ) -> Result<RedactedThemes> {
        let mut changed = Vec::new();
        if !redactor.is_on() {
            return Ok(RedactedThemes(changed));
        }
        for theme in evidence.book.visible() {
            let clear =
                [&theme.text.name, &theme.text.description, &theme.text.suggested_fix].map(String::clone);
            let mut texts = clear.to_vec();
            for trajectory in evidence.findings.showing(theme.id) {
                if let Some(record) = self.record_if_there(actor, trajectory).await? {
                    texts = self.redact_about(redactor, &record.story, texts).await?;
                }
            }
            changed.extend(clear.into_iter().zip(texts).filter(|(clear, redacted)| clear != redacted));
        }
        changed.sort_by_key(|(clear, _)| std::cmp::Reverse(clear.len()));
        Ok(RedactedThemes(changed))
    }

    /// The team's redaction, applied to each text of a page that may name themes, or quote the `stories`.
    pub async fn redact_texts(
        &self,
        actor: &Actor,
        texts: Vec<String>,
        stories: &[&Story],
    ) -> Result<Vec<String>> {
        actor.require(Role::Lead)?;
        let redactor = self.redactor(&[]).await?;
        let evidence = Evidence::load(&mut self.store.read().await?, actor, None).await?;
        let themes = self.redacted_themes(actor, &redactor, &evidence).await?;
        let mut texts = Vec::from_iter(texts.into_iter().map(|text| themes.apply(text)));
        for story in stories {
            let echoes = self.echoes_of(&redactor, story).await?;
            texts.iter_mut().for_each(|text| *text = echoes.replace_in(text));
        }
        self.redact(&redactor, texts).await
    }
}
