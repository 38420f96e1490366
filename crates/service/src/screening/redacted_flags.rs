//! Flags for whoever reads a record redacted.

use stepmark_analysis::screening::{OutcomeUse, Screener};
use stepmark_model::{Flag, Lang, Phrase, Story};

/// Evidence quotes scraps of the record, which redaction would not know out of their place. So it is worded again
/// from the `redacted` record, and a flag that this does not raise keeps only its rule's name. The flags' span ids
/// are those of `story`.
pub(crate) fn word_again(
    mut flags: Vec<Flag>,
    screener: &Screener,
    story: &Story,
    redacted: &Story,
) -> Vec<Flag> {
    let mut worded = screener.screen(redacted, OutcomeUse::Ignore).flags;
    for flag in &mut flags {
        let step = story.step_of(&flag.span);
        let is_it = |other: &Flag| other.rule == flag.rule && redacted.step_of(&other.span) == step;
        flag.evidence = match worded.iter().position(is_it) {
            Some(place) => worded.remove(place).evidence,
            None => Phrase::written_in(Lang::En, &flag.rule.replace('_', " ")),
        };
    }
    flags
}
