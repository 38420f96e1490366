//! Splits a shell script into its simple commands. Agents' scripts are often broken or cut short, so this takes
//! any text, in one pass and without recursion, where a full parser would refuse it.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// The program and its arguments, without their quotes.
    pub words: Vec<String>,
    pub outputs: Vec<Output>,
    /// The file after `<`.
    pub input: Option<String>,
    pub heredoc: Option<String>,
    /// As it was written, without its here-document.
    pub source: String,
    /// How many parentheses it stands in.
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub path: String,
    pub appends: bool,
}

/// A here-document, whose text begins on the next line.
struct Awaited {
    command: usize,
    end_mark: String,
}

pub fn commands(script: &str) -> Vec<Command> {
    let (mut commands, mut awaited) = (Vec::new(), Vec::new());
    let (mut command, mut start, mut rest) = (Command::default(), script, script);
    let mut depth: usize = 0;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        if let Some(after) = rest.strip_prefix("\\\n") {
            rest = after;
        } else if let Some((operator, after)) = redirection(rest) {
            let target;
            (target, rest) = word(after.trim_start_matches([' ', '\t']));
            match operator {
                "<<" | "<<-" => awaited.push(Awaited { command: commands.len(), end_mark: target }),
                "<<<" => command.heredoc = Some(target),
                "<" => command.input = Some(target),
                ">&" | "<&" => {}
                _ => command.outputs.push(Output { path: target, appends: operator.ends_with(">>") }),
            }
        } else if rest.starts_with('#') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if rest.is_empty() || rest.starts_with(['\n', ';', '&', '|', '(', ')']) {
            command.source = start[..start.len() - rest.len()].trim().to_owned();
            commands.push(Command { depth, ..std::mem::take(&mut command) });
            let Some((separator, after)) = rest.split_at_checked(1) else { break };
            rest = after;
            depth = (depth + usize::from(separator == "(")).saturating_sub(usize::from(separator == ")"));
            if separator == "\n" {
                for Awaited { command, end_mark } in awaited.drain(..) {
                    let text;
                    (text, rest) = heredoc(rest, &end_mark);
                    commands[command].heredoc = Some(text.to_owned());
                }
            }
            start = rest;
        } else {
            let text;
            (text, rest) = word(rest);
            command.words.push(text);
        }
    }
    commands.retain(|command| !command.words.is_empty() || !command.outputs.is_empty());
    commands
}

/// The operator that `text` starts with, after any file descriptor, and what follows it.
fn redirection(text: &str) -> Option<(&'static str, &str)> {
    let text = text.strip_prefix(|c: char| c.is_ascii_digit()).unwrap_or(text);
    let operators = ["<<<", "<<-", "<<", "<&", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
    operators.into_iter().find_map(|operator| Some((operator, text.strip_prefix(operator)?)))
}

/// The word that `text` starts with, and what follows it.
fn word(text: &str) -> (String, &str) {
    let (mut quote, mut is_escaped) = (None, false);
    let end = text.find(|c: char| {
        match (quote, c) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => quote = Some(c),
            (None, _) => return " \t\r\n;&|<>()".contains(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        false
    });
    let (written, rest) = text.split_at(end.unwrap_or(text.len()));
    (shlex::split(written).map_or_else(|| written.to_owned(), |words| words.concat()), rest)
}

/// The lines before the one that is `end_mark`, and what follows that.
fn heredoc<'a>(text: &'a str, end_mark: &str) -> (&'a str, &'a str) {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        if line.trim() == end_mark {
            return (&text[..length], &text[length + line.len()..]);
        }
        length += line.len();
    }
    (text, "")
}
