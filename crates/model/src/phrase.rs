//! Text for people, always in both languages.

use std::fmt;

use serde::{Deserialize, Serialize};

crate::keyed_enum! {
    /// A language of the screens.
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum Lang {
        #[default]
        En = "en", "English", "English";
        Zh = "zh", "简体中文", "简体中文";
    }
}

impl Lang {
    pub fn other(self) -> Lang {
        match self {
            Lang::En => Lang::Zh,
            Lang::Zh => Lang::En,
        }
    }
}

/// One message in English and Simplified Chinese. A lead's own wording may fill only one side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(from = "Written")]
pub struct Phrase {
    pub en: String,
    pub zh: String,
}

/// Builds a [`Phrase`] from two format strings, so leaving a language out does not compile.
#[macro_export]
macro_rules! phrase {
    ($en:literal, $zh:literal $(, $name:ident = $value:expr)* $(,)?) => {{
        $(let $name = $value;)*
        $crate::Phrase { en: format!($en), zh: format!($zh) }
    }};
}

impl Phrase {
    /// Wording in one language only.
    pub fn written_in(lang: Lang, text: &str) -> Phrase {
        let mut phrase = Phrase::default();
        text.clone_into(phrase.side_mut(lang));
        phrase
    }

    /// The text in `lang`, or in the other language when that side is blank.
    pub fn get(&self, lang: Lang) -> &str {
        if self.has(lang) { self.side(lang) } else { self.side(lang.other()) }
    }

    pub fn has(&self, lang: Lang) -> bool {
        !self.side(lang).trim().is_empty()
    }

    pub fn side(&self, lang: Lang) -> &str {
        match lang {
            Lang::En => &self.en,
            Lang::Zh => &self.zh,
        }
    }

    /// The side to edit in `lang`.
    pub fn side_mut(&mut self, lang: Lang) -> &mut String {
        match lang {
            Lang::En => &mut self.en,
            Lang::Zh => &mut self.zh,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.get(Lang::En).trim().is_empty()
    }

    /// Text that is made the same way for either language.
    pub fn in_each(text: impl Fn(Lang) -> String) -> Phrase {
        Phrase { en: text(Lang::En), zh: text(Lang::Zh) }
    }

    /// One under another.
    pub fn lines<'a>(all: impl IntoIterator<Item = &'a Phrase>) -> Phrase {
        let (en, zh): (Vec<&str>, Vec<&str>) =
            all.into_iter().map(|each| (each.get(Lang::En), each.get(Lang::Zh))).unzip();
        Phrase { en: en.join("\n"), zh: zh.join("\n") }
    }

    /// One after another.
    pub fn sentences<'a>(all: impl IntoIterator<Item = &'a Phrase>) -> Phrase {
        let (en, zh): (Vec<&str>, Vec<&str>) =
            all.into_iter().map(|each| (each.get(Lang::En), each.get(Lang::Zh))).unzip();
        Phrase { en: en.join(" "), zh: zh.concat() }
    }

    /// Adds this in brackets after `main`.
    pub fn beside(&self, main: &Phrase) -> Phrase {
        let [en, zh] = [Lang::En, Lang::Zh].map(|lang| (main.get(lang), self.get(lang)));
        Phrase { en: format!("{} ({})", en.0, en.1), zh: format!("{}（{}）", zh.0, zh.1) }
    }

    /// Puts where something happened in front of what happened.
    pub fn at(&self, place: &Phrase) -> Phrase {
        Phrase { en: format!("{}: {}", place.en, self.en), zh: format!("{}：{}", place.zh, self.zh) }
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.get(Lang::En))
    }
}

/// A file typed by hand may give a plain string, or one language only.
#[derive(Deserialize)]
#[serde(untagged, expecting = r#"a string, or {"en": "…", "zh": "…"}"#, deny_unknown_fields)]
enum Written {
    Plain(String),
    Sides {
        #[serde(default)]
        en: String,
        #[serde(default)]
        zh: String,
    },
}

impl From<Written> for Phrase {
    fn from(written: Written) -> Self {
        match written {
            Written::Plain(en) => Phrase { en, zh: String::new() },
            Written::Sides { en, zh } => Phrase { en, zh },
        }
    }
}
