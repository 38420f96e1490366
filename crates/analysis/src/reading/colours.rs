//! Splits code and terminal output into coloured runs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use anstream::adapter::WinconBytes;
use anstyle::{Effects, Style};
use regex::Regex;
use serde_json::{Map, Value};
use synoptic::{Highlighter, TokOpt};

/// The highlighter is quadratic in a line's length. Longer lines and texts show without colour.
const MAX_LINE: usize = 500;
const MAX_TEXT: usize = 200_000;

/// The highlighter's name for each language, and then the other names and extensions that it goes by.
const LANGUAGES: &[&str] = &[
    "c h",
    "cpp c++ cc cxx hpp",
    "cs csharp",
    "css",
    "dart",
    "go golang",
    "hs haskell",
    "html htm",
    "java",
    "js javascript jsx mjs cjs",
    "json jsonl ipynb",
    "kt kotlin",
    "lua",
    "php",
    "py python python3 pyi",
    "r",
    "rb ruby",
    "rs rust",
    "scala",
    "sh bash shell zsh",
    "sql",
    "swift",
    "toml",
    "ts typescript tsx",
    "xml svg",
    "yaml yml",
];

/// Text in one style. The style is a list of class names, which are never taken from the text.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub style: &'static str,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Language(&'static str);

impl Language {
    pub const SHELL: Language = Language("sh");
    pub const SQL: Language = Language("sql");

    /// By its name or file extension.
    pub fn named(name: &str) -> Option<Language> {
        let names =
            LANGUAGES.iter().find(|names| names.split(' ').any(|own| own.eq_ignore_ascii_case(name)))?;
        names.split(' ').next().map(Language)
    }

    /// Of the file that a call's arguments name.
    pub fn of_file(arguments: &Map<String, Value>) -> Option<Language> {
        let names_file =
            |key: &str| ["path", "file", "name"].iter().any(|end| key.to_lowercase().ends_with(end));
        let mut paths = arguments.iter().filter(|(key, _)| names_file(key));
        paths.find_map(|(_, path)| Language::named(path.as_str()?.rsplit_once('.')?.1))
    }

    /// Of one argument of a call.
    pub fn of_argument(key: &str, text: &str, arguments: &Map<String, Value>) -> Option<Language> {
        let declared = || Language::named(arguments.get("language")?.as_str()?);
        match key {
            _ if !text.contains([' ', '\n', '(']) => None,
            "command" | "cmd" | "keystrokes" => Some(Language::SHELL),
            "sql" => Some(Language::SQL),
            "code" | "script" => declared().or(Language::of_file(arguments)).or(Language::named("python")),
            _ if text.contains('\n') => Language::of_file(arguments),
            _ => None,
        }
    }
}

/// The runs hold exactly the characters of `text`.
pub fn code(text: &str, Language(language): Language) -> Vec<Run> {
    thread_local! {
        /// Kept, because a fresh one must warm up each of its patterns again.
        static HIGHLIGHTERS: RefCell<HashMap<&'static str, Option<Highlighter>>> = RefCell::default();
    }
    HIGHLIGHTERS.with_borrow_mut(|all| {
        let highlighter = all.entry(language).or_insert_with(|| synoptic::from_extension(language, 1));
        let Some(highlighter) = highlighter.as_mut().filter(|_| text.len() <= MAX_TEXT) else {
            return vec![Run { style: "", text: text.to_owned() }];
        };
        let readable = |line: &str| {
            if line.len() > MAX_LINE { String::new() } else { line.trim_end().replace('\t', " ") }
        };
        let lines: Vec<String> = text.split_inclusive('\n').map(readable).collect();
        highlighter.run(&lines);
        let mut runs = Vec::new();
        for (number, original) in text.split_inclusive('\n').enumerate() {
            // Only the tokens' lengths are used, so that tabs and line ends stay as they were.
            let mut rest = original.chars();
            for token in highlighter.line(number, &lines[number]) {
                let style = if let TokOpt::Some(_, kind) = &token { token_style(kind) } else { "" };
                push(&mut runs, style, &rest.by_ref().take(token.text().chars().count()).collect::<String>());
            }
            push(&mut runs, "", rest.as_str());
        }
        runs
    })
}

fn token_style(kind: &str) -> &'static str {
    match kind {
        "comment" => "ink-grey",
        "string" | "character" => "ink-green",
        "keyword" | "tag" => "ink-magenta",
        "digit" | "boolean" => "ink-yellow",
        "function" | "macro" | "key" => "ink-blue",
        "struct" | "type" | "namespace" | "attribute" => "ink-cyan",
        _ => "",
    }
}

fn push(runs: &mut Vec<Run>, style: &'static str, text: &str) {
    match runs.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.style == style => last.text.push_str(text),
        _ => runs.push(Run { style, text: text.to_owned() }),
    }
}

/// Terminal output, if `text` has escape sequences. No sequence can hide or overwrite text: those that
/// move the cursor are dropped, and those that carry text of their own are shown.
pub fn terminal(text: &str) -> Option<Vec<Run>> {
    static CONTROL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b(\[[0-9;:?]*[A-Za-z]|\(B)").expect("the pattern is valid"));
    if !text.contains('\x1b') {
        return None;
    }
    let (mut parser, mut style, mut from, mut runs) = (WinconBytes::new(), "", 0, Vec::new());
    for control in CONTROL.find_iter(text) {
        push(&mut runs, style, &text[from..control.start()].replace('\x1b', "␛"));
        // The parser tells a style only along with some text.
        let probe = format!("{}x", control.as_str());
        style = parser.extract_next(probe.as_bytes()).last().map_or(style, |(now, _)| terminal_style(now));
        from = control.end();
    }
    push(&mut runs, style, &text[from..].replace('\x1b', "␛"));
    Some(runs)
}

/// Every colour becomes one of a few that can be read in both themes.
fn terminal_style(style: Style) -> &'static str {
    macro_rules! inks {
        ($($ink:literal),+) => { [$([$ink, concat!($ink, " bold")]),+] };
    }
    const INKS: [[&str; 2]; 8] =
        inks!["ink-grey", "ink-red", "ink-green", "ink-yellow", "ink-blue", "ink-magenta", "ink-cyan", ""];
    let colour = style.get_bg_color().or(style.get_fg_color());
    let ink = colour
        .map_or(7, |colour| anstyle_lossy::color_to_ansi(colour, anstyle_lossy::palette::VGA) as usize % 8);
    INKS[ink][usize::from(style.get_effects().contains(Effects::BOLD))]
}
