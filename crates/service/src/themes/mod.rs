//! Themes: filing notes and steps under them, changing them, and what they add up to.

mod book;
mod changing;
mod counting;
mod examples;
mod filing;
mod notes;
mod page;
mod second_look;
mod uses;

pub(crate) use self::book::{Evidence, ThemeBook};
pub use self::changing::ThemeChange;
pub(crate) use self::changing::{rename_theme, what_holds_theme};
pub use self::examples::{Example, ExampleText};
pub(crate) use self::filing::chosen_theme;
pub use self::notes::{ListedNote, NotePage, NoteView, RowRemarks};
pub use self::page::{ListedTheme, ThemeDetail};
pub use self::second_look::{SecondLook, UncheckedTrajectory};
