//! One question with its levels and note. The review screen and the editor's preview both show this.

use leptos::ev::MouseEvent;
use leptos::prelude::*;
use stepmark_model::{Answer, AnswerState, Criterion, MAX_NOTE, NO_STEP, Phrase, Quote, Scale};

use super::answering::{AnswerChange, abstain, choose, with_value};
use crate::ui::browser;
use crate::ui::language::{name_of, say};

type OnAnswer = Callback<AnswerChange>;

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

/// A click leaves no focus behind, so that Enter and Space stay shortcuts.
fn release_focus(click: &MouseEvent) {
    if click.detail() > 0 {
        browser::blur();
    }
}

#[component]
pub fn QuestionForm(
    criterion: Criterion,
    #[prop(into)] answer: Signal<Answer>,
    on_answer: OnAnswer,
    #[prop(optional)] steps: Option<Steps>,
) -> AnyView {
    let criterion = &criterion;
    let input = match criterion.scale {
        Scale::Step => view! { <StepChoice answer on_answer steps /> }.into_any(),
        Scale::Number | Scale::Text => view! { <TypedValue criterion answer on_answer /> }.into_any(),
        _ => (0..criterion.levels.len())
            .map(|index| view! { <LevelButton criterion index answer on_answer /> })
            .collect_view()
            .into_any(),
    };
    let remark = match (criterion.scale, criterion.required) {
        (Scale::Categories, true) => Some(t!("choose all that fit", "可多选")),
        (Scale::Categories, false) => Some(t!("optional; choose all that fit", "选填，可多选")),
        (_, false) => Some(t!("optional", "选填")),
        _ => None,
    };
    let set_note = move |note| on_answer.run(AnswerChange::staying(Answer { note, ..answer.get() }));
    view! {
        <div class="ask" role="group" aria-label=say(&criterion.question)>
            <p class="wording">
                {say(&criterion.question)} " " {remark.map(|remark| view! { <span class="muted">{remark}</span> })}
                <Example example=&criterion.example />
            </p>
            {input}
            <div class="abstain">
                <AbstainButton state=AnswerState::CannotJudge shortcut="0" answer on_answer />
                <AbstainButton state=AnswerState::NotApplicable shortcut="-" answer on_answer />
            </div>
            <textarea
                class="note"
                rows="1"
                maxlength=MAX_NOTE
                placeholder=t!("Note (N)", "备注（N）")
                aria-label=t!("Note", "备注")
                prop:value=move || answer.read().note.clone()
                on:input:target=move |event| set_note(event.target().value())
            ></textarea>
            {steps.map(|steps| view! { <Evidence answer on_answer steps /> })}
        </div>
    }
    .into_any()
}

#[component]
fn Example<'a>(example: &'a Phrase) -> AnyView {
    if example.is_blank() {
        return ().into_any();
    }
    let text = tf!("Example: {text}", "示例：{text}", text = say(example));
    view! { <span class="example">{text}</span> }.into_any()
}

#[component]
fn LevelButton<'a>(
    criterion: &'a Criterion,
    index: usize,
    answer: Signal<Answer>,
    on_answer: OnAnswer,
) -> AnyView {
    let level = &criterion.levels[index];
    let (criterion, key) = (criterion.clone(), StoredValue::new(level.key.clone()));
    let is_pressed = move || answer.read().choices().any(|choice| *key.read_value() == choice).to_string();
    let pick = move |click| {
        release_focus(&click);
        on_answer.run(choose(answer.get(), &criterion, &key.read_value()));
    };
    view! {
        <button type="button" class="level" data-level=level.key.clone() aria-pressed=is_pressed on:click=pick>
            {(index < 9).then(|| view! { <kbd>{index + 1}</kbd> })}
            <span>
                <b>{say(&level.name)}</b>
                " "
                <span class="anchor">{say(&level.anchor)}</span>
                <Example example=&level.example />
            </span>
        </button>
    }
    .into_any()
}

#[component]
fn AbstainButton(
    state: AnswerState,
    shortcut: &'static str,
    answer: Signal<Answer>,
    on_answer: OnAnswer,
) -> AnyView {
    let is_pressed = move || answer.read().state == state;
    let toggle = move |click| {
        release_focus(&click);
        on_answer.run(if is_pressed() {
            AnswerChange::staying(abstain(answer.get(), AnswerState::NotAnswered))
        } else {
            AnswerChange::moving_on(abstain(answer.get(), state))
        });
    };
    view! {
        <button type="button" aria-pressed=move || is_pressed().to_string() on:click=toggle>
            <kbd>{shortcut}</kbd>
            {name_of(state)}
        </button>
    }
    .into_any()
}

#[component]
fn StepChoice(answer: Signal<Answer>, on_answer: OnAnswer, steps: Option<Steps>) -> AnyView {
    let selected = move || steps.map_or(Some("1".to_owned()), |steps| steps.selected.get());
    let number = move || steps.map_or(Some(1), |steps| steps.number_of.run(selected()?));
    let pick = move |click: MouseEvent, value: Option<String>| {
        release_focus(&click);
        if let Some(value) = value {
            on_answer.run(AnswerChange::moving_on(with_value(answer.get(), value)));
        }
    };
    let is_chosen = move |value: &str| answer.read().answered() == Some(value);
    let chosen_elsewhere = move || {
        let span =
            answer.read().step().map(str::to_owned).filter(|span| Some(span) != selected().as_ref())?;
        let steps = steps?;
        Some(view! { <p class="anchor">{t!("Chosen: ", "已选：")} <StepButton span steps /></p> })
    };
    let name = move || match number() {
        Some(step) => tf!("Step {step}", "第 {step} 步"),
        None => t!("No step is selected", "未选中步骤").to_owned(),
    };
    let how = t!(
        "The selected step. J and K move; X chooses it at any time.",
        "即当前选中的步骤。按 J／K 移动，随时可按 X 选定。"
    );
    view! {
        <button
            type="button"
            class="level"
            disabled=move || number().is_none()
            aria-pressed=move || selected().is_some_and(|span| is_chosen(&span)).to_string()
            on:click=move |click| pick(click, selected())
        >
            <kbd>"1"</kbd>
            <span>
                <b>{name}</b>
                " "
                <span class="anchor">{how}</span>
            </span>
        </button>
        <button
            type="button"
            class="level"
            aria-pressed=move || is_chosen(NO_STEP).to_string()
            on:click=move |click| pick(click, Some(NO_STEP.to_owned()))
        >
            <kbd>"2"</kbd>
            <span>
                <b>{t!("None", "没有")}</b>
            </span>
        </button>
        {chosen_elsewhere}
    }
    .into_any()
}

#[component]
fn TypedValue<'a>(criterion: &'a Criterion, answer: Signal<Answer>, on_answer: OnAnswer) -> AnyView {
    let label = say(&criterion.question);
    let range = if criterion.scale == Scale::Number { criterion.range.clone() } else { None };
    let criterion = StoredValue::new(criterion.clone());
    // What is being typed may not be a valid answer yet: "0." or "12" on the way to "120".
    let typing = RwSignal::new(None::<String>);
    let fault = RwSignal::new(None::<String>);
    let edit = move |text: String| {
        typing.set(Some(text.clone()));
        let checked = with_value(answer.get(), text).checked(&criterion.read_value());
        fault.set(checked.as_ref().err().map(say));
        let valid = checked.unwrap_or_else(|_| abstain(answer.get(), AnswerState::NotAnswered));
        on_answer.run(AnswerChange::staying(valid));
    };
    let value = move || typing.get().unwrap_or_else(|| answer.read().value.clone());
    let is_refused = move || fault.read().is_some();
    // A refused value stays beside its reason until it is put right.
    let leave = move |_| {
        if !is_refused() {
            typing.set(None);
        }
    };
    let field = match range {
        None => view! {
            <textarea
                class="value"
                rows="2"
                maxlength=MAX_NOTE
                aria-label=label
                aria-invalid=move || is_refused().to_string()
                prop:value=value
                on:input:target=move |event| edit(event.target().value())
                on:blur=leave
            ></textarea>
        }
        .into_any(),
        Some(range) => view! {
            <input
                class="value"
                inputmode="decimal"
                aria-label=label
                aria-invalid=move || is_refused().to_string()
                placeholder=format!("{} – {}", range.min, range.max)
                prop:value=value
                on:input:target=move |event| edit(event.target().value())
                on:blur=leave
            />
            <p class="anchor">
                <b>{range.min}</b>
                " "
                {say(&range.min_anchor)}
            </p>
            <p class="anchor">
                <b>{range.max}</b>
                " "
                {say(&range.max_anchor)}
            </p>
        }
        .into_any(),
    };
    view! {
        {field}
        {move || {
            fault
                .get()
                .map(|fault| {
                    view! {
                        <p class="error" role="alert">
                            {fault}
                        </p>
                    }
                })
        }}
    }
    .into_any()
}

#[component]
fn Evidence(answer: Signal<Answer>, on_answer: OnAnswer, steps: Steps) -> AnyView {
    let quotes = Memo::new(move |_| answer.get().quotes);
    let figures = move || {
        let quotes = quotes.get().into_iter().enumerate();
        quotes
            .map(|(index, quote)| view! { <QuoteFigure quote index answer on_answer steps /> })
            .collect_view()
    };
    view! {
        {figures}
        <button
            type="button"
            class="link add-quote"
            // Pressing the button must not drop the selection.
            on:mousedown=|event| event.prevent_default()
            on:click=move |_| steps.quote.run(())
        >
            {t!("Quote the selected text (Q)", "引用选中的文字（Q）")}
        </button>
    }
    .into_any()
}

#[component]
fn QuoteFigure(
    quote: Quote,
    index: usize,
    answer: Signal<Answer>,
    on_answer: OnAnswer,
    steps: Steps,
) -> AnyView {
    let remove = move |_| {
        let mut answer = answer.get();
        answer.quotes.remove(index);
        on_answer.run(AnswerChange::staying(answer));
    };
    view! {
        <figure class="quote">
            <blockquote class="lines" tabindex="0">
                {quote.text}
            </blockquote>
            <figcaption class="heading">
                <StepButton span=quote.span steps />
                <button type="button" class="link" on:click=remove>
                    {t!("Remove", "移除")}
                </button>
            </figcaption>
        </figure>
    }
    .into_any()
}

#[component]
fn StepButton(span: String, steps: Steps) -> AnyView {
    let span = StoredValue::new(span);
    let label = move || match steps.number_of.run(span.get_value()) {
        Some(step) => tf!("Step {step}", "第 {step} 步"),
        None => t!("Show", "查看").to_owned(),
    };
    let show = move |_| steps.show.run(span.get_value());
    view! {
        <button type="button" class="link" on:click=show>
            {label}
        </button>
    }
    .into_any()
}
