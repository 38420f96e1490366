//! Long lists, a page at a time.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Page {
    page: Option<u32>,
}

impl Page {
    pub fn number(&self) -> u32 {
        self.page.unwrap_or(1).max(1)
    }
}
