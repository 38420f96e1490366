//! The trajectories chosen in the list, and tagging them.

use leptos::prelude::*;
use serde::Deserialize;
use stepmark_http::{Fields, Reply, Visit, parse_fields, redirect};
use stepmark_model::{Error, Filter};

use crate::ui::widgets::hidden_field;

/// The ticked rows or, with `all`, everything that the filter matches.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Selection {
    id: Vec<i64>,
    all: bool,
    filter: String,
    tag: String,
    on: bool,
    back: String,
}

impl Selection {
    pub fn of(id: Vec<i64>) -> Selection {
        Selection { id, ..Selection::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.id.is_empty() && !self.all
    }

    /// The fields that pass it on through another form.
    pub fn fields(&self) -> AnyView {
        let ids = self.id.iter().map(|id| hidden_field("id", id)).collect_view();
        view! { {ids} {hidden_field("all", self.all)} {hidden_field("filter", &self.filter)} }.into_any()
    }

    pub fn filter(&self) -> Result<Filter, Error> {
        parse_fields(self.filter.as_bytes())
    }

    pub async fn ids(&self, visit: &Visit) -> Result<Vec<i64>, Error> {
        if !self.all {
            return Ok(self.id.clone());
        }
        visit.service.matching_ids(&visit.actor, &self.filter()?).await
    }
}

pub async fn tag(visit: Visit, Fields(selection): Fields<Selection>) -> Reply {
    visit.service.set_tag(&visit.actor, &selection.ids(&visit).await?, &selection.tag, selection.on).await?;
    redirect(&selection.back)
}
