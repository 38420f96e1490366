//! The handles between the panels. `dividers.js` moves them and remembers where they stood.

use leptos::prelude::*;

#[component]
pub fn Dividers() -> AnyView {
    view! {
        <Divider resizes="outline" label=t!("Outline width", "大纲宽度") />
        <Divider resizes="dock" label=t!("Panel width", "面板宽度") />
        <Divider resizes="panel" label=t!("Rubric width", "评分面板宽度") />
    }
    .into_any()
}

#[component]
fn Divider(resizes: &'static str, label: &'static str) -> AnyView {
    view! {
        <div
            class="divider"
            data-resizes=resizes
            role="separator"
            aria-orientation="vertical"
            tabindex="0"
            aria-label=label
            title=t!(
                "Drag, or use the arrow keys. Double-click to reset.", "拖动或使用方向键调整；双击恢复默认。"
            )
        ></div>
    }
    .into_any()
}
