//! Lays the story's nodes out as steps.

use leptos::prelude::*;
use stepmark_model::paths;
use stepmark_model::paths::review::{span_path, step_path};
use stepmark_model::{Keyed, Node, Problem, ProblemKind, ShownFlag, SpanKind, Story, opening, plain_text};
use stepmark_service::Record;

use super::content::{Content, Field};
use crate::review::outline::{CHUNK, icon};
use crate::ui::language::{name_of, say};
use crate::ui::numbers::{count, duration, precision};

/// Sub-agents deeper than this are indented no further.
const MAX_NESTING: usize = 4;

struct StepWriter<'a> {
    record: &'a Record,
    id: i64,
    story: &'a Story,
    problems: &'a [Problem],
    flags: &'a [ShownFlag],
    /// Whether this is the review screen, where nodes have ids and controls.
    is_screen: bool,
}

pub fn chunk(record: &Record, flags: &[ShownFlag], number: usize) -> AnyView {
    let indexes: Vec<usize> = (number.saturating_mul(CHUNK)..record.story.nodes.len()).take(CHUNK).collect();
    steps(record, flags, &indexes, true)
}

/// Some of the nodes, to be read on another page.
pub fn excerpt(record: &Record, indexes: &[usize]) -> AnyView {
    steps(record, &[], indexes, false)
}

fn steps(record: &Record, flags: &[ShownFlag], indexes: &[usize], is_screen: bool) -> AnyView {
    let Record { about, story, problems, .. } = record;
    let writer = StepWriter { record, id: about.id, story, problems, flags, is_screen };
    let same_step =
        |&a: &usize, &b: &usize| story.nodes[a].step.is_some() && story.nodes[a].step == story.nodes[b].step;
    indexes.chunk_by(same_step).map(|run| writer.step(run)).collect_view().into_any()
}

/// The island presses the button of the reader's own vote.
fn flag(flag: &ShownFlag) -> AnyView {
    let vote = |value: &'static str, label: &'static str, key: &'static str| view! { <button data-vote=value aria-pressed="false">{label}<kbd>{key}</kbd></button> };
    view! {
        <div class="flag" data-rule=flag.rule.clone() data-flagged=flag.span.clone()>
            <p><i class="icon flagged"></i> " " <b>{say(&flag.name)}</b> " " {say(&flag.evidence)}</p>
            <div class="row">
                {vote("true", t!("Confirm", "确认"), "Y")} {vote("false", t!("Dismiss", "驳回"), "Z")}
                <span class="muted">{(flag.votes.total > 0).then(|| tf!("This rule so far: {share}", "该规则目前：{share}", share = precision(flag.votes)))}</span>
            </div>
        </div>
    }
    .into_any()
}

impl StepWriter<'_> {
    fn ancestors(&self, index: usize) -> impl Iterator<Item = &Node> {
        let nodes = &self.story.nodes;
        std::iter::successors(nodes[index].parent, |&parent| nodes[parent].parent)
            .map(|parent| &nodes[parent])
    }

    /// A run of nodes of one step. A sub-agent's steps, or the end of a chunk, may split a step in two.
    fn step(&self, run: &[usize]) -> AnyView {
        let first = &self.story.nodes[run[0]];
        let is_call = |node: &&Node| node.span.kind == SpanKind::Tool && node.step != first.step;
        let nesting = self.ancestors(run[0]).filter(is_call).take(MAX_NESTING).count();
        let is_plumbing = run.iter().all(|&index| self.story.nodes[index].folded);
        let class = format!(
            "step by-{} nested-{nesting}{}",
            first.span.kind.key(),
            if is_plumbing { " folded" } else { "" }
        );
        let number = first.step.filter(|_| first.opens_step).map(|step| {
            view! { <a class="step-link" href=step_path(self.id, &first.span.id) aria-label=tf!("Link to step {step}", "第 {step} 步的链接")>{step}</a> }
        });
        let nodes =
            run.iter().filter(|&&index| !self.is_leading_thought(index)).map(|&index| self.node(index));
        let is_about_run = |problem: &&Problem| {
            run.iter().any(|&index| problem.span.as_ref() == Some(&self.story.nodes[index].span.id))
        };
        let (gaps, others): (Vec<_>, Vec<_>) =
            self.problems.iter().filter(is_about_run).partition(|problem| problem.kind == ProblemKind::Gap);
        let flags = self.flags.iter().filter(|each| first.opens_step && each.span == first.span.id).map(flag);
        let notice = |problem: &Problem| view! { <p class="defect" class:damages=problem.kind.damages()><b>{name_of(problem.kind)}</b> " " {say(&problem.message)}</p> };
        view! {
            {gaps.into_iter().map(|gap| view! { <div class="gap">{notice(gap)}</div> }).collect_view()}
            <section class=class data-node=(!is_plumbing).then_some(run[0]) data-step=first.step data-origin=paths::review::ORIGIN.with(self.id)>
                <div class="gutter">{number}</div>
                <div class="nodes">{nodes.collect_view()} {others.into_iter().map(notice).collect_view()} {flags.collect_view()}</div>
            </section>
        }
        .into_any()
    }

    /// A reply's thoughts are shown before its text, which is the order that they were produced in.
    fn leading_thoughts(&self, reply: usize) -> impl Iterator<Item = usize> {
        let nodes = &self.story.nodes;
        let is_thought = move |&index: &usize| {
            nodes[index].span.kind == SpanKind::Thought && nodes[index].parent == Some(reply)
        };
        (reply + 1..nodes.len())
            .take_while(is_thought)
            .filter(move |_| nodes[reply].span.kind == SpanKind::Model && !nodes[reply].folded)
    }

    fn is_leading_thought(&self, index: usize) -> bool {
        self.story.nodes[index]
            .parent
            .is_some_and(|parent| self.leading_thoughts(parent).any(|thought| thought == index))
    }

    fn node(&self, index: usize) -> AnyView {
        let node = &self.story.nodes[index];
        let span = &node.span;
        let field = |field| Content::of(self.record, index).field(field);
        let content = (!node.folded).then(|| {
            let error = span
                .error
                .as_deref()
                .filter(|error| !plain_text(&span.body).contains(error.trim()))
                .map(|_| field(Field::Error));
            let is_empty_result = span.kind == SpanKind::Result
                && span.body.iter().all(|part| part.text().is_some_and(|text| text.trim().is_empty()));
            view! {
                {self.leading_thoughts(index).map(|thought| self.node(thought)).collect_view()}
                {field(Field::Input)}
                {field(Field::Body)}
                {error}
                {is_empty_result.then(|| view! { <p class="muted">{t!("(empty)", "（空）")}</p> })}
            }
        });
        let class = format!(
            "node kind-{} plane-{}{}{}{}",
            span.kind.key(),
            span.kind.plane().key(),
            if node.folded { " folded" } else { "" },
            if span.failed { " failed" } else { "" },
            if node.opens_step { " opens" } else { "" },
        );
        let id = self.is_screen.then(|| format!("n{index}"));
        if span.kind == SpanKind::System {
            let text = plain_text(&span.body);
            return view! {
                <details id=id class=class data-node=index data-span=span.id.clone()>
                    <summary><i class=icon(span.kind)></i><b>{name_of(span.kind)}</b><span class="clip muted">{opening(&text, 160)}</span></summary>
                    {content}
                </details>
            }
            .into_any();
        }
        view! { <div id=id class=class data-node=index data-span=span.id.clone()>{self.heading(index)} {content}</div> }.into_any()
    }

    fn heading(&self, index: usize) -> AnyView {
        let node = &self.story.nodes[index];
        let span = &node.span;
        let is_call = span.kind == SpanKind::Tool || node.folded;
        let (title, name) = if is_call && !span.name.is_empty() {
            (span.name.clone(), None)
        } else {
            (name_of(span.kind).to_owned(), Some(&span.name))
        };
        // A reply's or result's own name only repeats what stands beside it.
        let name = name
            .filter(|name| !name.is_empty() && !matches!(span.kind, SpanKind::Model | SpanKind::Result))
            .cloned();
        let facts = [
            span.model.clone().filter(|model| Some(model) != self.story.summary.model.as_ref()),
            span.confidence.map(|confidence| tf!("confidence {confidence}", "置信度 {confidence}")),
            span.usage
                .tokens()
                .filter(|_| !node.folded)
                .map(|tokens| tf!("{n} tokens", "{n} 个 token", n = count(tokens))),
            span.duration.map(|nanoseconds| duration(nanoseconds / 1_000_000)),
        ];
        let mark = (node.opens_step && self.is_screen).then(|| {
            let hint = t!("If this were wrong, could it be put right later? If not, mark it. (D)", "这一步若出错，之后还能挽回吗？若不能，请标记。（D）");
            view! { <button class="mark" data-mark=index aria-pressed="false" title=hint><i class="icon point"></i>{t!("Decision point", "决策点")}</button> }
        });
        let details = span_path(self.id, &span.id);
        let details_label = if span.prompt.is_empty() {
            t!("Details", "详情")
        } else {
            t!("Full prompt", "完整提示词")
        };
        view! {
            <div class="title">
                <i class=icon(span.kind)></i>
                <b class:mono=is_call>{title}</b>
                {name.map(|name| view! { <span class="clip">{name}</span> })}
                {span.failed.then(|| view! { <span class="error nowrap"><i class="icon failed"></i>{t!("Error", "错误")}</span> })}
                {mark}
                <span class="grow"></span>
                {self.is_screen.then(|| view! { <a class="on-hover" data-load="sheet" href=details>{details_label}</a> })}
                {facts.into_iter().flatten().map(|fact| view! { <span class="muted nowrap">{fact}</span> }).collect_view()}
            </div>
        }
        .into_any()
    }
}
