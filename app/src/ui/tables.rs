//! Tables.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub enum Column {
    Text(&'static str),
    /// Aligned to the right, like the `number` cells under it.
    Number(&'static str),
    /// Above buttons, or whatever else needs no heading.
    Blank,
}

/// Its children are the rows. It scrolls sideways on a narrow screen.
#[component]
pub fn Table(#[prop(into)] columns: Vec<Column>, children: Children) -> AnyView {
    let headings = columns.into_iter().map(|column| view! { <ColumnHeading column /> }).collect_view();
    view! {
        <div class="table">
            <table>
                <thead>
                    <tr>{headings}</tr>
                </thead>
                <tbody>{children()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

#[component]
fn ColumnHeading(column: Column) -> AnyView {
    match column {
        Column::Text(name) => view! { <th scope="col">{name}</th> }.into_any(),
        Column::Number(name) => view! {
            <th scope="col" class="number">
                {name}
            </th>
        }
        .into_any(),
        Column::Blank => view! { <td></td> }.into_any(),
    }
}

/// A table with headings on both sides. `cell` is given a row and a column.
#[component]
pub fn Matrix<F: Fn(usize, usize) -> AnyView>(
    caption: &'static str,
    rows: Vec<String>,
    columns: Vec<String>,
    cell: F,
) -> AnyView {
    let width = columns.len();
    let headings = columns.into_iter().map(|name| view! { <th scope="col">{name}</th> });
    let rows = rows.into_iter().enumerate().map(|(row, name)| {
        view! {
            <tr>
                <th scope="row">{name}</th>
                {(0..width).map(|column| cell(row, column)).collect_view()}
            </tr>
        }
    });
    view! {
        <div class="table matrix">
            <table>
                <caption>{caption}</caption>
                <thead>
                    <tr>
                        <td></td>
                        {headings.collect_view()}
                    </tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// A cell that is shaded by `heat`, from 0 to 1, and leads to what it counts.
#[component]
pub fn HeatCell(text: String, heat: f64, #[prop(into, default = None)] link: Option<String>) -> AnyView {
    let content = match link {
        Some(link) => view! { <a href=link>{text}</a> }.into_any(),
        None => text.into_any(),
    };
    view! {
        <td class="heat" style=format!("--heat:{:.0}%", 36.0 * heat)>
            {content}
        </td>
    }
    .into_any()
}
