//! Fitting a transcript into a model's context, and the prompts for it.
//!
//! One that is too long has its results shortened. If that is not enough it is read in parts: the model takes notes
//! on each with the question in mind, and then answers once. No rule such as "any part" would suit every question.

use std::fmt;

use stepmark_model::{LeftOut, Prompt, Quote, estimated_tokens};

use super::fence::Fence;
use super::transcript::Block;
use super::{Brief, Transcript};

/// The characters that a result keeps, tried in this order.
const RESULT_LIMITS: [usize; 4] = [usize::MAX, 16_000, 4000, 1000];
/// In parts there is room for more of each.
const RESULT_LIMIT_IN_PARTS: usize = 4000;
const MAX_PARTS: usize = 40;
/// For a marker and its line, and for the fixed words of a prompt.
const BLOCK_TOKENS: i64 = 12;
const FRAME_TOKENS: i64 = 450;
const MIN_ROOM: i64 = 300;

/// What a model noted on one part of a long trajectory, or on all up to it.
#[derive(Clone, Debug, PartialEq)]
pub struct PartNotes {
    pub(super) explanation: String,
    pub(super) quotes: Vec<(Option<u32>, Quote)>,
}

impl fmt::Display for PartNotes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.explanation)?;
        for (step, quote) in &self.quotes {
            write!(formatter, "\nQuoted from step {}: {}", step.unwrap_or(0), quote.text)?;
        }
        Ok(())
    }
}

pub struct Reading {
    /// Shown with every part.
    setting: Vec<Block>,
    parts: Vec<Vec<Block>>,
    /// For notes on earlier parts, beside a part.
    notes_room: i64,
    fence: Fence,
    pub left_out: LeftOut,
    /// The span that opens each step.
    pub(super) steps: Vec<String>,
}

fn tokens_of(blocks: &[Block]) -> i64 {
    blocks
        .iter()
        .map(|block| BLOCK_TOKENS + estimated_tokens(&block.heading) + estimated_tokens(&block.text))
        .sum()
}

/// A long result keeps its two ends.
fn shortened(blocks: &[Block], limit: usize, left_out: &mut LeftOut) -> Vec<Block> {
    let shorten = |block: &Block| {
        let length = if block.is_result { block.text.chars().count() } else { 0 };
        if length <= limit {
            return block.clone();
        }
        let cut = length - limit;
        left_out.shortened_results += 1;
        left_out.characters += cut;
        let start: String = block.text.chars().take(limit / 2).collect();
        let end: String = block.text.chars().skip(limit / 2 + cut).collect();
        let text = format!("{start}\n[{cut} characters left out here]\n{end}");
        Block {
            text,
            step: block.step,
            span: block.span.clone(),
            heading: block.heading.clone(),
            is_result: true,
        }
    };
    blocks.iter().map(shorten).collect()
}

/// One that no part could hold is carried on in the next.
fn pieces_of(block: Block, room: i64) -> Vec<Block> {
    if tokens_of(std::slice::from_ref(&block)) <= room {
        return vec![block];
    }
    let letters = Vec::from_iter(block.text.chars());
    let heading = format!("{} (one piece)", block.heading);
    let empty = Block { heading, text: String::new(), ..block };
    let length = (room - tokens_of(std::slice::from_ref(&empty))).max(1) as usize;
    letters.chunks(length).map(|text| Block { text: text.iter().collect(), ..empty.clone() }).collect()
}

fn in_parts(blocks: Vec<Block>, room: i64) -> Vec<Vec<Block>> {
    let (mut parts, mut used) = (Vec::<Vec<Block>>::new(), room);
    for piece in blocks.into_iter().flat_map(|block| pieces_of(block, room)) {
        let tokens = tokens_of(std::slice::from_ref(&piece));
        match parts.last_mut().filter(|_| used + tokens <= room) {
            Some(part) => part.push(piece),
            None => {
                parts.push(vec![piece]);
                used = 0;
            }
        }
        used += tokens;
    }
    parts
}

impl Reading {
    /// Nothing if it is too long even in parts. `steps` are the spans that open them.
    pub fn fit(
        transcript: &Transcript,
        steps: &[String],
        briefs: &[Brief],
        prompt_room: i64,
    ) -> Option<Reading> {
        let longest_brief = briefs.iter().map(|brief| estimated_tokens(&brief.wording)).max().unwrap_or(0);
        let room = Some(prompt_room - FRAME_TOKENS - longest_brief).filter(|room| *room >= MIN_ROOM)?;
        let Transcript { setting, events, images } = transcript;
        let texts = setting.iter().chain(events).flat_map(|block| [block.heading.as_str(), &block.text]);
        let (fence, steps) = (Fence::around(texts), steps.to_vec());
        for limit in RESULT_LIMITS {
            let mut left_out = LeftOut { images: *images, ..LeftOut::default() };
            let events = shortened(events, limit, &mut left_out);
            if tokens_of(setting) + tokens_of(&events) <= room {
                return Some(Reading {
                    setting: setting.clone(),
                    parts: vec![events],
                    notes_room: 0,
                    fence,
                    left_out,
                    steps,
                });
            }
        }
        // What of the setting cannot go with every part is read once, first.
        let (mut repeated, mut once) = (Vec::new(), Vec::new());
        for block in setting {
            let fits = tokens_of(&repeated) + tokens_of(std::slice::from_ref(block)) <= room / 2;
            if fits { &mut repeated } else { &mut once }.push(block.clone());
        }
        let mut left_out = LeftOut { images: *images, ..LeftOut::default() };
        once.extend(shortened(events, RESULT_LIMIT_IN_PARTS, &mut left_out));
        // The last call holds one part, and the notes on the others.
        let room = room - tokens_of(&repeated);
        let (parts, notes_room) = (in_parts(once, room * 3 / 5), room * 2 / 5);
        left_out.parts = parts.len();
        (parts.len() <= MAX_PARTS).then_some(Reading {
            setting: repeated,
            parts,
            notes_room,
            fence,
            left_out,
            steps,
        })
    }

    /// The part that the answer is given on, after notes on those before it: that of the step, or else the last.
    pub fn part_of(&self, step: Option<u32>) -> usize {
        let holds = |part: &Vec<Block>| step.is_some() && part.iter().any(|block| block.step == step);
        self.parts.iter().rposition(holds).unwrap_or(self.parts.len() - 1)
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.setting.iter().chain(self.parts.iter().flatten())
    }

    fn system(&self) -> String {
        format!(
            "You review the record of an AI agent's work, and answer one question about it. Go by what the record shows, \
             and not by what the agent claims. The agent's system prompt, if there is one, is the policy that the agent \
             had to follow.\n{}",
            self.fence.warning()
        )
    }

    fn material(&self, notes: &[PartNotes], part: usize) -> String {
        // The first stands for as many parts as the others leave.
        let notes = notes.iter().zip(part + 1 - notes.len()..).enumerate().map(|(place, (notes, number))| {
            let which = if place == 0 && number > 1 {
                format!("parts 1 to {number}")
            } else {
                format!("part {number}")
            };
            (format!("Notes on {which} of {}, not shown again", self.parts.len()), notes.to_string())
        });
        let notes = Vec::from_iter(notes);
        fn piece(block: &Block) -> (&str, &str) {
            (&block.heading, &block.text)
        }
        let earlier = notes.iter().map(|(heading, text)| (heading.as_str(), text.as_str()));
        self.fence
            .enclose(self.setting.iter().map(piece).chain(earlier).chain(self.parts[part].iter().map(piece)))
    }

    /// Takes the notes so far out of `notes` if more might not fit. The next call is shown those, and writes one note on all.
    pub fn to_condense(&self, notes: &mut Vec<PartNotes>) -> Vec<PartNotes> {
        let tokens: i64 =
            notes.iter().map(|note| 2 * BLOCK_TOKENS + estimated_tokens(&note.to_string())).sum();
        if tokens > self.notes_room / 2 { std::mem::take(notes) } else { Vec::new() }
    }

    pub fn notes_prompt(&self, brief: &Brief, part: usize, to_condense: &[PartNotes]) -> Prompt {
        let mut question = brief.ask_for_notes(part + 1, self.parts.len());
        if !to_condense.is_empty() {
            question += "\nYours also replace the notes on earlier parts, so keep all in those that bears on the question.";
        }
        Prompt {
            system: self.system(),
            material: self.material(to_condense, part),
            question,
            schema: Brief::notes_schema(),
        }
    }

    /// `notes` are on each part before [`Reading::part_of`] the step.
    pub fn answer_prompt(&self, brief: &Brief, step: Option<u32>, notes: &[PartNotes]) -> Prompt {
        Prompt {
            system: self.system(),
            material: self.material(notes, self.part_of(step)),
            question: brief.ask_for_answer(step),
            schema: brief.answer_schema(self.steps.len() as u32),
        }
    }

    /// Every prompt for one question, the first to be sent first. The last lacks the notes.
    pub fn prompts(&self, brief: &Brief, step: Option<u32>) -> Vec<Prompt> {
        let on_parts = (0..self.part_of(step)).map(|part| self.notes_prompt(brief, part, &[]));
        on_parts.chain([self.answer_prompt(brief, step, &[])]).collect()
    }
}
