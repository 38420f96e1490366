//! The size of a page of any list.

pub const PAGE_SIZE: i64 = 50;

/// An empty list has one page.
pub fn page_count(rows: i64) -> i64 {
    ((rows + PAGE_SIZE - 1) / PAGE_SIZE).max(1)
}
