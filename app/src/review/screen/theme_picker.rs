//! Finding a theme by typing, or making it on the spot, for the selected step or text.

use leptos::ev::KeyboardEvent;
use leptos::html::Dialog;
use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{ThemeChoice, TrajectoryThemes, folded, opening};

use super::replay::{Direction, Replay};
use crate::review::calls::{ThemeAct, act_on_themes};
use crate::ui::browser;
use crate::ui::language::say;

/// What is being filed. It is taken as the picker opens, since typing there ends the selection.
#[derive(Clone, Default)]
struct Subject {
    span: String,
    quote: String,
}

#[derive(Clone, PartialEq)]
struct Entry {
    choice: ThemeChoice,
    name: String,
    detail: String,
}

fn subject(replay: Replay) -> Subject {
    let quoted = browser::selected_text("#transcript [data-node]").and_then(|(quote, node)| {
        let rows = replay.rows.read();
        let row = rows.get(browser::number_in(&node, "data-node")?)?;
        let opener = row.step.and_then(|step| rows.get(*replay.steps.read().get(step as usize - 1)?));
        Some(Subject { span: opener.unwrap_or(row).id.clone(), quote })
    });
    quoted.unwrap_or_else(|| Subject { span: replay.step_span().unwrap_or_default(), quote: String::new() })
}

/// Those that hold every typed word, the likeliest first, and then a new one of the typed name.
fn entries(themes: &TrajectoryThemes, typed: &str) -> Vec<Entry> {
    let wanted = folded(typed);
    let holds_all = |text: &str| wanted.split(' ').all(|word| folded(text).contains(word));
    let mut found = Vec::from_iter(
        themes.offered.iter().filter(|theme| holds_all(&format!("{} {}", theme.name, theme.description))),
    );
    found.sort_by_key(|theme| (folded(&theme.name) != wanted, !holds_all(&theme.name), !theme.is_expected));
    let is_new = !wanted.is_empty() && found.iter().all(|theme| folded(&theme.name) != wanted);
    let new = is_new.then(|| Entry {
        choice: ThemeChoice::Name(typed.to_owned()),
        name: tf!("Make the theme “{name}”", "新建失败模式“{name}”", name = typed.trim()),
        detail: String::new(),
    });
    let old = found.into_iter().map(|theme| Entry {
        choice: ThemeChoice::Id(theme.id),
        name: theme.name.clone(),
        detail: opening(&theme.description, 80),
    });
    old.chain(new).collect()
}

#[component]
pub fn ThemePicker(replay: Replay, themes: RwSignal<TrajectoryThemes>) -> AnyView {
    let dialog = NodeRef::<Dialog>::new();
    let (filing, typed, place) =
        (RwSignal::new(Subject::default()), RwSignal::new(String::new()), RwSignal::new(0));
    let (refusal, is_sending) = (RwSignal::new(None::<String>), RwSignal::new(false));
    let offered = Memo::new(move |_| entries(&themes.read(), &typed.read()));
    let trajectory = replay.key.trajectory;
    let open = move |_| {
        replay.playing.set(false);
        filing.set(subject(replay));
        typed.set(String::new());
        place.set(0);
        refusal.set(None);
        if let Some(dialog) = dialog.get() {
            let _ = dialog.show_modal();
        }
        // Someone else may have made a theme since this page was opened.
        spawn_local(async move {
            if let Ok(now) = act_on_themes(trajectory, ThemeAct::Look).await
                && !is_sending.get_untracked()
            {
                themes.update(|themes| themes.offered = now.offered);
            }
        });
    };
    let choose = move |theme: ThemeChoice| {
        if is_sending.get() {
            return;
        }
        is_sending.set(true);
        let Subject { span, quote } = filing.get();
        spawn_local(async move {
            match act_on_themes(trajectory, ThemeAct::File { theme, span, quote }).await {
                Ok(now) => {
                    themes.set(now);
                    dialog.get_untracked().inspect(|dialog| dialog.close());
                    browser::blur();
                }
                Err(failure) => refusal.set(Some(say(&failure.error.message))),
            }
            is_sending.set(false);
        });
    };
    let on_key = move |event: KeyboardEvent| {
        let count = offered.read().len();
        if browser::is_composing(&event) || count == 0 {
            return;
        }
        let at = place.get().min(count - 1);
        match event.key().as_str() {
            "ArrowDown" => place.set(Direction::Forwards.around(at, 1, count)),
            "ArrowUp" => place.set(Direction::Backwards.around(at, 1, count)),
            "Enter" => choose(offered.read()[at].choice.clone()),
            _ => return,
        }
        event.prevent_default();
    };
    let options = move || {
        let option = |(own, Entry { choice, name, detail }): (usize, Entry)| {
            view! {
                <div
                    role="option"
                    id=format!("theme-{own}")
                    aria-selected=move || (place.get() == own).to_string()
                    on:click=move |_| choose(choice.clone())
                >
                    <span>{name}</span>
                    <span class="muted clip">{detail}</span>
                </div>
            }
        };
        offered.get().into_iter().enumerate().map(option).collect_view()
    };
    let about = move || {
        let Subject { span, quote } = filing.get();
        match replay.step_of(&span) {
            _ if !quote.is_empty() => format!("“{}”", opening(&quote, 120)),
            Some(step) => tf!("Step {step}", "第 {step} 步"),
            None => t!("The whole trajectory", "整条轨迹").to_owned(),
        }
    };
    let hint = t!("Find a theme, or name a new one", "查找失败模式，或输入新名称");
    view! {
        <button class="link" data-key="g" on:click=open>
            {t!("Add (G)", "添加（G）")}
        </button>
        <dialog class="picker" node_ref=dialog aria-label=t!("Put under a theme", "归入失败模式")>
            <p class="muted">{about}</p>
            <input
                role="combobox"
                aria-expanded="true"
                aria-controls="theme-options"
                aria-activedescendant=move || format!("theme-{}", place.get())
                aria-label=hint
                placeholder=hint
                maxlength="200"
                autocomplete="off"
                autofocus
                prop:value=typed
                on:input:target=move |event| {
                    typed.set(event.target().value());
                    place.set(0);
                }
                on:keydown=on_key
            />
            <div id="theme-options" role="listbox" aria-label=t!("Themes", "失败模式")>
                {options}
            </div>
            {move || {
                refusal
                    .get()
                    .map(|text| {
                        view! {
                            <p class="notice trouble" role="alert">
                                {text}
                            </p>
                        }
                    })
            }}
        </dialog>
    }
    .into_any()
}
