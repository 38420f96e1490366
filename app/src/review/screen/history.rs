//! What each submission of the reviewer's own review changed.

use leptos::prelude::*;
use stepmark_model::{Answer, Revision};

use super::replay::Replay;
use super::sheet::Sheet;
use crate::ui::language::say;
use crate::ui::numbers::moment;

pub fn history(replay: Replay, sheet: Sheet) -> Option<AnyView> {
    let all = sheet.history.get();
    let section = |(place, Revision { number, at, answers }): (usize, &Revision)| {
        let before = place.checked_sub(1).map_or(&[][..], |earlier| &all[earlier].answers);
        let withdrawn = before.iter().filter(|old| old.question.answer_in(answers).is_none());
        let withdrawn: Vec<Answer> = withdrawn.map(|old| old.question.answer_or_blank(&[])).collect();
        let change = |answer: &Answer| {
            let old = answer.question.answer_in(before);
            let criterion = sheet.criterion(&answer.question).filter(|_| old != Some(answer))?;
            let step =
                replay.step_of(&answer.question.span).map(|step| tf!("Step {step}: ", "第 {step} 步："));
            let old = old.map(|old| sheet.describe(old)).filter(|old| *old != sheet.describe(answer));
            Some(view! {
                <li>
                    {step} {say(&criterion.question)} " " {old.map(|old| view! { <del>{old}</del> " → " })} <b>{sheet.describe(answer)}</b>
                    <span class="example lines">{answer.note.clone()}</span>
                    {answer.quotes.iter().map(|quote| view! { <q class="example lines">{quote.text.clone()}</q> }).collect_view()}
                </li>
            })
        };
        let title = match number {
            0 => t!("Confirmed without hindsight", "在不知后续时确认").to_owned(),
            1 => t!("First submitted", "首次提交").to_owned(),
            number => tf!("Revision {number}", "第 {number} 版"),
        };
        view! { <h3>{title} " " <span class="muted">{at.map(moment)}</span></h3> <ul>{answers.iter().chain(&withdrawn).map(change).collect_view()}</ul> }
    };
    (all.len() > 1).then(|| {
        let sections = all.iter().enumerate().map(section).collect_view();
        view! { <details class="history"><summary>{t!("History", "修改历史")}</summary>{sections}</details> }
            .into_any()
    })
}
