//! The themes that this trajectory is under, and saying that it shows no others.

use leptos::prelude::*;
use leptos::task::spawn_local;
use stepmark_model::{OfferedTheme, Role, ThemeLabel, TrajectoryThemes, User, opening};

use super::sheet::Sheet;
use super::theme_picker::ThemePicker;
use crate::review::calls::{ThemeAct, act_on_themes};

#[component]
pub fn Themes(sheet: Sheet, themes: TrajectoryThemes, user: User) -> AnyView {
    let themes = RwSignal::new(themes);
    let act = Callback::new(move |act: ThemeAct| {
        spawn_local(async move {
            match act_on_themes(sheet.replay.key.trajectory, act).await {
                Ok(now) => themes.set(now),
                Err(failure) => sheet.complain(&failure),
            }
        })
    });
    let (reader, is_lead) = (user.id, user.role >= Role::Lead);
    let filed = move || {
        let TrajectoryThemes { offered, filed } = themes.get();
        let item = |label: ThemeLabel| {
            let name = offered.iter().find(|theme| theme.id == label.theme)?.name.clone();
            let may_remove = label.author_id.is_some_and(|author| is_lead || author == reader);
            Some(view! { <FiledStep sheet label name may_remove act /> })
        };
        filed.into_iter().filter_map(item).collect_view()
    };
    view! {
        <section class="themes stack" aria-label=t!("Themes", "失败模式")>
            <div class="heading">
                <h2>{t!("Themes", "失败模式")}</h2>
                <ThemePicker replay=sheet.replay themes />
            </div>
            <ul class="plain">{filed}</ul>
            <OtherThemes sheet themes act />
        </section>
    }
    .into_any()
}

#[component]
fn FiledStep(
    sheet: Sheet,
    label: ThemeLabel,
    name: String,
    may_remove: bool,
    act: Callback<ThemeAct>,
) -> AnyView {
    let ThemeLabel { id, span, quote, author, .. } = label;
    let step = untrack(|| sheet.replay.step_of(&span)).map(|step| {
        view! {
            <button class="link" on:click=move |_| sheet.replay.go_to_step(step as usize)>
                {tf!("Step {step}", "第 {step} 步")}
            </button>
        }
    });
    let remove = may_remove.then(|| {
        let label = tf!("Take it out of {name}", "从“{name}”中移出");
        view! {
            <button class="quiet remove" aria-label=label on:click=move |_| act.run(ThemeAct::Unfile(id))>
                "×"
            </button>
        }
    });
    view! {
        <li>
            <p class="row">
                <span class="chip" title=author>
                    {name}
                    {remove}
                </span>
                {step}
            </p>
            {(!quote.is_empty()).then(|| view! { <q>{opening(&quote, 120)}</q> })}
        </li>
    }
    .into_any()
}

/// Submitting a review says nothing of themes, so the reviewer says it here.
#[component]
fn OtherThemes(sheet: Sheet, themes: RwSignal<TrajectoryThemes>, act: Callback<ThemeAct>) -> AnyView {
    let others = Memo::new(move |_| {
        let TrajectoryThemes { offered, filed } = themes.get();
        let is_other =
            |theme: &OfferedTheme| theme.is_expected && filed.iter().all(|label| label.theme != theme.id);
        Vec::from_iter(offered.into_iter().filter(is_other))
    });
    let is_checked = move || others.read().iter().all(|theme| theme.is_checked);
    let toggle = move |_| {
        let all = others.get().into_iter().flat_map(|theme| theme.covers);
        act.run(if is_checked() { ThemeAct::TakeChecksBack } else { ThemeAct::CheckFor(all.collect()) });
    };
    let names = move || {
        others
            .get()
            .into_iter()
            .map(|theme| view! { <li title=theme.description>{theme.name}</li> })
            .collect_view()
    };
    view! {
        <Show when=move || !others.read().is_empty() && sheet.horizon.read().is_none()>
            <ul class="others muted">{names}</ul>
            <button data-key="m" aria-pressed=move || is_checked().to_string() on:click=toggle>
                {move || {
                    if is_checked() {
                        t!("✓ Checked: none of these", "✓ 已检查：均未出现")
                    } else {
                        t!("None of these apply", "以上均未出现")
                    }
                }}
                <kbd>"M"</kbd>
            </button>
        </Show>
    }
    .into_any()
}
