//! Enums whose variants each have a stored key and a name in both languages.

use crate::Lang;

/// A closed set of values. The key is what databases, URLs, JSON and CSV hold.
pub trait Keyed: Copy + PartialEq + Send + Sync + 'static {
    const ALL: &'static [Self];

    fn key(self) -> &'static str;

    /// The name on a screen.
    fn name(self, lang: Lang) -> &'static str;

    /// Reads a key, whatever its letter case.
    fn from_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|value| value.key().eq_ignore_ascii_case(key.trim()))
    }
}

/// Declares a [`Keyed`] enum: `Variant = "key", "English", "中文";`.
#[macro_export]
macro_rules! keyed_enum {
    // The key is a `tt`. A `literal` reaches derives inside an invisible group, where utoipa misses the rename.
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $key:tt, $en:literal, $zh:literal;)+
    }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $key)] $variant,)+
        }

        impl $crate::Keyed for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn key(self) -> &'static str {
                match self {
                    $(Self::$variant => $key,)+
                }
            }

            fn name(self, lang: $crate::Lang) -> &'static str {
                match (self, lang) {
                    $((Self::$variant, $crate::Lang::En) => $en, (Self::$variant, $crate::Lang::Zh) => $zh,)+
                }
            }
        }
    };
}
