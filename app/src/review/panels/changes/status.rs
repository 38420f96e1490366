//! How a call ended, in a word.

use leptos::prelude::*;
use stepmark_analysis::deeds::Status;

#[component]
pub fn StatusMark(status: Status) -> AnyView {
    let text = match status {
        Status::Exited(code) => tf!("exit {code}", "退出码 {code}"),
        Status::Failed => t!("failed", "失败").to_owned(),
        Status::Returned => t!("no error", "无报错").to_owned(),
        Status::NoResult => t!("no result", "无结果").to_owned(),
    };
    view! {
        <span class="badge nowrap" class:damaged=status.is_failure()>
            {text}
        </span>
    }
    .into_any()
}
