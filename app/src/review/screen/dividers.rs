//! The handles between the panels. `dividers.js` moves them and remembers where they stood.

use leptos::prelude::*;

pub fn both() -> AnyView {
    let hint =
        t!("Drag, or use the arrow keys. Double-click to reset.", "拖动或使用方向键调整；双击恢复默认。");
    let divider = |(panel, label): (&'static str, &'static str)| {
        view! { <div class="divider" data-resizes=panel role="separator" aria-orientation="vertical" tabindex="0" aria-label=label title=hint></div> }
    };
    [("outline", t!("Outline width", "大纲宽度")), ("panel", t!("Rubric width", "评分面板宽度"))]
        .map(divider)
        .collect_view()
        .into_any()
}
