//! One question with its levels and note. The review screen and the editor's preview both show this.

use leptos::ev::MouseEvent;
use leptos::prelude::*;
use stepmark_model::{Answer, AnswerState, Criterion, Level, MAX_NOTE, NO_STEP, Phrase, Quote, Scale};

use crate::ui::browser;
use crate::ui::language::{name_of, say};

/// A changed answer, and whether it settles the question so that the next may follow.
pub type OnAnswer = Callback<(Answer, bool)>;

/// The trajectory that a question is about. A preview has none.
#[derive(Clone, Copy)]
pub struct Steps {
    /// The span id of the selected step.
    pub selected: Signal<Option<String>>,
    pub number_of: Callback<String, Option<u32>>,
    pub show: Callback<String>,
    /// Quotes the selected text.
    pub quote: Callback<()>,
}

/// The answer after choosing a level. Where several may be chosen, it is switched on or off.
pub fn choose(answer: Answer, criterion: &Criterion, key: &str) -> (Answer, bool) {
    let several = criterion.scale == Scale::Categories;
    let is_chosen =
        |level: &&str| (*level == key) != (several && answer.choices().any(|choice| choice == *level));
    let value = criterion
        .levels
        .iter()
        .map(|level| level.key.as_str())
        .filter(is_chosen)
        .collect::<Vec<_>>()
        .join(";");
    (with_value(answer, value), !several)
}

pub fn with_value(answer: Answer, value: String) -> Answer {
    if value.trim().is_empty() {
        return abstain(answer, AnswerState::NotAnswered);
    }
    Answer { state: AnswerState::Answered, value, ..answer }
}

pub fn abstain(answer: Answer, state: AnswerState) -> Answer {
    Answer { state, value: String::new(), ..answer }
}

/// A click leaves no focus behind, so that Enter and Space stay shortcuts.
fn release_focus(click: &MouseEvent) {
    if click.detail() > 0 {
        browser::blur();
    }
}

fn example(example: &Phrase) -> Option<AnyView> {
    (!example.is_blank()).then(|| view! { <span class="example">{tf!("Example: {text}", "示例：{text}", text = say(example))}</span> }.into_any())
}

pub fn question(
    criterion: Criterion,
    answer: Signal<Answer>,
    on_answer: OnAnswer,
    steps: Option<Steps>,
) -> AnyView {
    let input = match criterion.scale {
        Scale::Step => step_choice(answer, on_answer, steps),
        Scale::Number | Scale::Text => typed_value(&criterion, answer, on_answer),
        _ => criterion
            .levels
            .iter()
            .enumerate()
            .map(|(index, level)| choice(&criterion, level, index, answer, on_answer))
            .collect_view()
            .into_any(),
    };
    let abstention = |state: AnswerState, key: &'static str| {
        let is_on = move || answer.read().state == state;
        let toggle = move |click| {
            release_focus(&click);
            let was_on = is_on();
            on_answer
                .run((abstain(answer.get(), if was_on { AnswerState::NotAnswered } else { state }), !was_on));
        };
        view! { <button type="button" aria-pressed=move || is_on().to_string() on:click=toggle><kbd>{key}</kbd>{name_of(state)}</button> }
    };
    let text = say(&criterion.question);
    let remark = match (criterion.scale, criterion.required) {
        (Scale::Categories, true) => Some(t!("choose all that fit", "可多选")),
        (Scale::Categories, false) => Some(t!("optional; choose all that fit", "选填，可多选")),
        (_, false) => Some(t!("optional", "选填")),
        _ => None,
    };
    view! {
        <div class="ask" role="group" aria-label=text.clone()>
            <p class="wording">{text.clone()} " " {remark.map(|remark| view! { <span class="muted">{remark}</span> })} {example(&criterion.example)}</p>
            {input}
            <div class="abstain">{abstention(AnswerState::CannotJudge, "0")} {abstention(AnswerState::NotApplicable, "-")}</div>
            <textarea
                class="note"
                rows="1"
                maxlength=MAX_NOTE
                placeholder=t!("Note (N)", "备注（N）")
                aria-label=t!("Note", "备注")
                prop:value=move || answer.read().note.clone()
                on:input:target=move |event| on_answer.run((Answer { note: event.target().value(), ..answer.get() }, false))
            ></textarea>
            {steps.map(|steps| evidence(answer, on_answer, steps))}
        </div>
    }
    .into_any()
}

fn step_link(span: String, steps: Steps) -> AnyView {
    let label = match steps.number_of.run(span.clone()) {
        Some(step) => tf!("Step {step}", "第 {step} 步"),
        None => t!("Show", "查看").to_owned(),
    };
    view! { <button type="button" class="link" on:click=move |_| steps.show.run(span.clone())>{label}</button> }.into_any()
}

fn evidence(answer: Signal<Answer>, on_answer: OnAnswer, steps: Steps) -> AnyView {
    let quotes = Memo::new(move |_| answer.get().quotes);
    let quoted = move |(index, Quote { span, text }): (usize, Quote)| {
        let remove = move |_| {
            let mut answer = answer.get();
            answer.quotes.remove(index);
            on_answer.run((answer, false));
        };
        view! {
            <figure class="quote">
                <blockquote class="lines" tabindex="0">{text}</blockquote>
                <figcaption class="heading">{step_link(span, steps)}<button type="button" class="link" on:click=remove>{t!("Remove", "移除")}</button></figcaption>
            </figure>
        }
    };
    view! {
        {move || quotes.get().into_iter().enumerate().map(quoted).collect_view()}
        // Pressing the button must not drop the selection.
        <button type="button" class="link add-quote" on:mousedown=|event| event.prevent_default() on:click=move |_| steps.quote.run(())>
            {t!("Quote the selected text (Q)", "引用选中的文字（Q）")}
        </button>
    }
    .into_any()
}

fn step_choice(answer: Signal<Answer>, on_answer: OnAnswer, steps: Option<Steps>) -> AnyView {
    let selected = move || steps.map_or(Some("1".to_owned()), |steps| steps.selected.get());
    let number = move || steps.map_or(Some(1), |steps| steps.number_of.run(selected()?));
    let pick = move |click: MouseEvent, value: Option<String>| {
        release_focus(&click);
        value.into_iter().for_each(|value| on_answer.run((with_value(answer.get(), value), true)));
    };
    let is = move |value: Option<String>| {
        (value.is_some() && answer.read().answered() == value.as_deref()).to_string()
    };
    let chosen = move || {
        let span =
            answer.read().step().map(str::to_owned).filter(|span| Some(span) != selected().as_ref())?;
        Some(view! { <p class="anchor">{t!("Chosen: ", "已选：")} {step_link(span, steps?)}</p> })
    };
    view! {
        <button type="button" class="level" disabled=move || number().is_none() aria-pressed=move || is(selected()) on:click=move |click| pick(click, selected())>
            <kbd>"1"</kbd>
            <span>
                <b>{move || tf!("Step {step}", "第 {step} 步", step = number().unwrap_or_default())}</b> " "
                <span class="anchor">{t!("The selected step. J and K move; X chooses it at any time.", "即当前选中的步骤。按 J／K 移动，随时可按 X 选定。")}</span>
            </span>
        </button>
        <button type="button" class="level" aria-pressed=move || is(Some(NO_STEP.to_owned())) on:click=move |click| pick(click, Some(NO_STEP.to_owned()))>
            <kbd>"2"</kbd><span><b>{t!("None", "没有")}</b></span>
        </button>
        {chosen}
    }
    .into_any()
}

fn choice(
    criterion: &Criterion,
    level: &Level,
    index: usize,
    answer: Signal<Answer>,
    on_answer: OnAnswer,
) -> AnyView {
    let (criterion, key) = (criterion.clone(), StoredValue::new(level.key.clone()));
    let is_on = move || answer.read().choices().any(|choice| *key.read_value() == choice);
    let pick = move |click| {
        release_focus(&click);
        on_answer.run(choose(answer.get(), &criterion, &key.read_value()));
    };
    view! {
        <button type="button" class="level" data-level=level.key.clone() aria-pressed=move || is_on().to_string() on:click=pick>
            {(index < 9).then(|| view! { <kbd>{index + 1}</kbd> })}
            <span><b>{say(&level.name)}</b> " " <span class="anchor">{say(&level.anchor)}</span> {example(&level.example)}</span>
        </button>
    }
    .into_any()
}

fn typed_value(criterion: &Criterion, answer: Signal<Answer>, on_answer: OnAnswer) -> AnyView {
    let (label, range) =
        (say(&criterion.question), criterion.range.clone().filter(|_| criterion.scale == Scale::Number));
    let criterion = StoredValue::new(criterion.clone());
    // What is being typed may not be a valid answer yet: "0." or "12" on the way to "120".
    let typing = RwSignal::new(None::<String>);
    let fault = RwSignal::new(None::<String>);
    let edit = move |text: String| {
        typing.set(Some(text.clone()));
        let checked = with_value(answer.get(), text).checked(&criterion.read_value());
        fault.set(checked.as_ref().err().map(say));
        on_answer.run((checked.unwrap_or_else(|_| abstain(answer.get(), AnswerState::NotAnswered)), false));
    };
    let value = move || typing.get().unwrap_or_else(|| answer.read().value.clone());
    let is_refused = move || fault.read().is_some();
    // A refused value stays beside its reason until it is put right.
    let leave = move |_| {
        if !is_refused() {
            typing.set(None);
        }
    };
    let invalid = move || is_refused().to_string();
    let field = match range {
        None => view! {
            <textarea class="value" rows="2" maxlength=MAX_NOTE aria-label=label aria-invalid=invalid prop:value=value
                on:input:target=move |event| edit(event.target().value()) on:blur=leave></textarea>
        }
        .into_any(),
        Some(range) => view! {
            <input class="value" inputmode="decimal" aria-label=label aria-invalid=invalid placeholder=format!("{} – {}", range.min, range.max) prop:value=value
                on:input:target=move |event| edit(event.target().value()) on:blur=leave />
            <p class="anchor"><b>{range.min}</b> " " {say(&range.min_anchor)}</p>
            <p class="anchor"><b>{range.max}</b> " " {say(&range.max_anchor)}</p>
        }
        .into_any(),
    };
    view! { {field} {move || fault.get().map(|fault| view! { <p class="error" role="alert">{fault}</p> })} }
        .into_any()
}
