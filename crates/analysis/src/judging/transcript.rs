//! A trajectory as a model is shown it.

use std::collections::HashSet;

use stepmark_model::{Flag, Keyed, Lang, Node, Part, Problem, SpanKind, Story, Task, opening, plain_text};

use crate::screening::uses_outcome;

const MAX_FLAGS: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Block {
    pub step: Option<u32>,
    /// The span that a quote from it points at. Absent if it is about the record, and so is no evidence.
    pub span: Option<String>,
    pub heading: String,
    pub text: String,
    /// Whether the world supplied it, so that it may be shortened.
    pub is_result: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    /// The task and the system prompts, which every step is to be read against.
    pub(super) setting: Vec<Block>,
    pub(super) events: Vec<Block>,
    pub(super) images: usize,
}

fn remark(heading: &str, text: String) -> Block {
    Block { step: None, span: None, heading: heading.to_owned(), text, is_result: false }
}

/// Something that the record says of the whole.
fn fact(heading: &str, text: &Option<String>) -> Option<Block> {
    Some(Block { span: Some(String::new()), ..remark(heading, text.clone()?) })
}

fn heading_of(node: &Node) -> String {
    let span = &node.span;
    let mut heading = match node.step {
        Some(step) => format!("step {step}: {}", span.kind.name(Lang::En)),
        None => span.kind.name(Lang::En).to_owned(),
    };
    let may_name_its_model = span.kind == SpanKind::Model && span.traced;
    if !span.name.is_empty() && !may_name_its_model {
        heading += &format!(" {}", opening(&span.name, 80));
    }
    for (applies, word) in [(span.failed, " (failed)"), (span.undone, " (taken back by the user)")] {
        if applies {
            heading += word;
        }
    }
    heading
}

fn blocks_of(node: &Node) -> Vec<Block> {
    let (span, heading) = (&node.span, heading_of(node));
    let block = |heading: String, text: String, is_result| Block {
        step: node.step,
        span: Some(span.id.clone()),
        heading,
        text,
        is_result,
    };
    let is_said = matches!(
        span.kind,
        SpanKind::Model | SpanKind::User | SpanKind::System | SpanKind::Thought | SpanKind::Agent
    );
    let (input, body) = (plain_text(&span.input), plain_text(&span.body));
    let mut blocks = Vec::new();
    if !input.is_empty() || span.kind == SpanKind::Tool {
        blocks.push(block(format!("{heading}, with"), input, false));
    }
    if !body.is_empty() || span.kind == SpanKind::Result {
        let heading = if blocks.is_empty() { heading.clone() } else { format!("{heading}, gave") };
        blocks.push(block(heading, body, !is_said));
    }
    blocks.extend(span.error.iter().map(|error| block(format!("{heading}, error"), error.to_string(), true)));
    blocks
}

impl Transcript {
    /// With no reward, reference or evaluator's span, and no flag that rests on those.
    pub fn of(story: &Story, flags: &[Flag], problems: &[Problem]) -> Transcript {
        let head = &story.head;
        let mut transcript = Transcript::default();
        transcript
            .setting
            .extend(fact("The task, which the agent may not have seen in these words", &head.instruction));
        if !head.tools.is_empty() {
            transcript.setting.push(remark("Tools that the agent was offered", head.tools.join(", ")));
        }
        let (mut is_evaluation, mut prompts) = (Vec::<bool>::new(), HashSet::new());
        for node in &story.nodes {
            let is_hidden =
                node.span.kind == SpanKind::Evaluator || node.parent.is_some_and(|at| is_evaluation[at]);
            is_evaluation.push(is_hidden);
            if is_hidden || node.folded {
                continue;
            }
            let parts = node.span.input.iter().chain(&node.span.body);
            transcript.images += parts.filter(|part| matches!(part, Part::Image { .. })).count();
            let mut blocks = blocks_of(node);
            if node.span.kind == SpanKind::System && node.step.is_none() {
                blocks.retain(|block| prompts.insert(block.text.clone()));
                transcript.setting.extend(blocks);
            } else {
                transcript.events.extend(blocks);
            }
        }
        transcript.events.extend(fact("The agent's final answer", &head.final_answer));
        transcript.events.extend(fact("Why it stopped", &head.stop_reason));
        if problems.iter().any(|problem| problem.kind.damages()) {
            // Their messages may quote a reward.
            let kinds =
                problems.iter().filter(|each| each.kind.damages()).map(|each| each.kind.name(Lang::En));
            let kinds = Vec::from_iter(std::collections::BTreeSet::from_iter(kinds));
            transcript.setting.push(remark("This record is damaged, and may lack content", kinds.join("; ")));
        }
        transcript.add_flags(story, flags);
        transcript
    }

    /// Each after its step, the weightiest only.
    fn add_flags(&mut self, story: &Story, flags: &[Flag]) {
        let mut flags = Vec::from_iter(flags.iter().filter(|flag| !uses_outcome(&flag.rule)));
        flags.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        for flag in flags.into_iter().take(MAX_FLAGS) {
            let Some(step) = story.step_of(&flag.span) else { continue };
            let after = self.events.iter().rposition(|block| block.step == Some(step));
            let heading = format!("step {step}: a screening rule's suspicion, which may be wrong");
            let block = Block { step: Some(step), ..remark(&heading, flag.evidence.en.clone()) };
            self.events.insert(after.map_or(self.events.len(), |at| at + 1), block);
        }
    }

    /// For a judge that the lead lets see them.
    pub fn add_outcome(&mut self, story: &Story, task: Option<&Task>) {
        let head = &story.head;
        let reference = task.and_then(|task| task.reference_answer.clone()).or(head.reference_answer.clone());
        let calls =
            head.expected_calls.iter().map(|call| format!("{} {}", call.name, plain_text(&call.arguments)));
        let calls = Some(Vec::from_iter(calls).join("\n")).filter(|calls| !calls.is_empty());
        self.setting.extend(fact("The reference answer", &reference));
        self.setting.extend(fact("The calls that the task expects", &calls));
        self.events.extend(fact("The final state", &head.final_state.as_ref().map(ToString::to_string)));
        self.events.extend(fact("The reward", &head.reward.map(|reward| reward.to_string())));
    }

    /// Everything that came from the record, for redaction.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.setting
            .iter_mut()
            .chain(&mut self.events)
            .flat_map(|block| [&mut block.heading, &mut block.text])
    }
}
