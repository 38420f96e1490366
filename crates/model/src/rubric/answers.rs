//! An answer, as its criterion reads it.

use crate::{Answer, Criterion, Keyed, Lang, MAX_NOTE, MAX_QUOTES, Phrase, Scale, phrase};

impl Answer {
    /// The answer as a reviewer would say it. `step_of` gives the number of a span's step.
    pub fn describe(
        &self,
        criterion: &Criterion,
        lang: Lang,
        step_of: impl Fn(&str) -> Option<u32>,
    ) -> String {
        match self.answered() {
            None => self.state.name(lang).to_owned(),
            Some(_) if criterion.scale.has_levels() => {
                let names =
                    self.choices().map(|key| criterion.level(key).map_or(key, |level| level.name.get(lang)));
                names.collect::<Vec<_>>().join(" + ")
            }
            Some(_) if criterion.scale == Scale::Step => {
                let words = match self.step().map(|span| step_of(span).unwrap_or_default()) {
                    Some(step) => phrase!("Step {step}", "第 {step} 步"),
                    None => phrase!("None", "没有"),
                };
                words.get(lang).to_owned()
            }
            Some(value) => value.to_owned(),
        }
    }

    /// Checks the answer against its criterion and spells it the one way, so equal answers compare equal.
    pub fn checked(mut self, criterion: &Criterion) -> Result<Answer, Phrase> {
        let texts = [&self.note, &self.value].into_iter().chain(self.quotes.iter().map(|quote| &quote.text));
        if texts.map(|text| text.chars().count()).max() > Some(MAX_NOTE) {
            return Err(phrase!(
                "A note, quote or text holds at most {MAX_NOTE} characters.",
                "备注、引文或文本最多 {MAX_NOTE} 个字符。"
            ));
        }
        if self.quotes.len() > MAX_QUOTES {
            return Err(phrase!(
                "An answer has at most {MAX_QUOTES} quotes.",
                "每个答案最多 {MAX_QUOTES} 条引文。"
            ));
        }
        self.value = match self.answered() {
            Some(value) => spell(value, criterion)?,
            None => String::new(),
        };
        Ok(self)
    }
}

fn spell(value: &str, criterion: &Criterion) -> Result<String, Phrase> {
    let key = &criterion.key;
    let not_a_level = || phrase!("“{value}” is not a level of “{key}”.", "“{value}”不是“{key}”的等级。");
    match criterion.scale {
        Scale::YesNo | Scale::Ordered | Scale::Category => {
            criterion.level(value).map(|level| level.key.clone()).ok_or_else(not_a_level)
        }
        Scale::Categories => {
            let chosen: Vec<&str> = value.split(';').collect();
            if chosen.iter().any(|choice| criterion.level(choice).is_none()) {
                return Err(not_a_level());
            }
            let keys = criterion.levels.iter().map(|level| level.key.as_str());
            Ok(keys.filter(|key| chosen.contains(key)).collect::<Vec<_>>().join(";"))
        }
        Scale::Number => {
            let (min, max) = criterion.range.as_ref().map_or((0.0, 0.0), |range| (range.min, range.max));
            match value.trim().parse::<f64>() {
                // Adding zero turns -0 into 0.
                Ok(number) if (min..=max).contains(&number) => Ok((number + 0.0).to_string()),
                _ => Err(phrase!("Enter a number from {min} to {max}.", "请输入 {min} 到 {max} 之间的数。")),
            }
        }
        Scale::Text if value.trim().is_empty() => Err(phrase!("The text is empty.", "文本为空。")),
        Scale::Text | Scale::Step => Ok(value.to_owned()),
    }
}
