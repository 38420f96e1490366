//! Which JSON values read best as a table.

use serde_json::{Map, Value};

const MAX_COLUMNS: usize = 10;
/// With more columns than this, those that never vary are said once.
const WIDE: usize = 5;
/// Bytes of JSON. A longer value needs the full width.
const MAX_CELL: usize = 200;

/// Like objects, which are a list's items or an object's values.
pub struct Table<'a> {
    /// What every row has in common, taken out of a wide table.
    pub common: Map<String, Value>,
    pub columns: Vec<&'a str>,
    /// Each with its key, if it has one.
    pub rows: Vec<(Option<&'a str>, &'a Map<String, Value>)>,
}

impl<'a> Table<'a> {
    pub fn of(value: &'a Value) -> Option<Table<'a>> {
        let rows: Vec<_> = match value {
            Value::Array(items) => {
                items.iter().map(|item| Some((None, item.as_object()?))).collect::<Option<_>>()?
            }
            Value::Object(fields) => fields
                .iter()
                .map(|(key, item)| Some((Some(key.as_str()), item.as_object()?)))
                .collect::<Option<_>>()?,
            _ => return None,
        };
        let mut columns = Vec::new();
        for (key, cell) in rows.iter().flat_map(|(_, fields)| *fields) {
            if !columns.contains(&key.as_str()) {
                columns.push(key.as_str());
            }
            let has_lines = cell.as_str().is_some_and(|text| text.contains('\n'));
            if columns.len() > MAX_COLUMNS || has_lines || cell.to_string().len() > MAX_CELL {
                return None;
            }
        }
        let are_alike = rows.iter().all(|(_, fields)| 2 * fields.len() >= columns.len());
        let is_shared = |column: &&str| rows.iter().all(|(_, fields)| fields.contains_key(*column));
        let is_table = rows.len() > 1 && are_alike && columns.iter().any(is_shared);
        is_table.then(|| Table { common: Map::new(), columns, rows }.narrowed())
    }

    fn narrowed(mut self) -> Table<'a> {
        let (_, first) = self.rows[0];
        let varies =
            |column: &&str| self.rows.iter().any(|(_, fields)| fields.get(*column) != first.get(*column));
        let (varying, constant): (Vec<&str>, Vec<&str>) = self.columns.iter().copied().partition(varies);
        if self.columns.len() > WIDE && !varying.is_empty() {
            self.common =
                constant.into_iter().map(|column| (column.to_owned(), first[column].clone())).collect();
            self.columns = varying;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn columns(value: Value) -> Option<String> {
        Table::of(&value).map(|table| table.columns.join(" "))
    }

    #[test]
    fn a_wide_table_says_once_what_never_varies() {
        let flight =
            |price| json!({"from": "A", "to": "B", "day": 1, "stops": 0, "seats": 9, "price": price});
        let flights = json!([flight(1), flight(2)]);
        let table = Table::of(&flights).unwrap();
        assert_eq!((table.columns, table.common.len()), (vec!["price"], 5));
    }

    #[test]
    fn only_several_like_objects_with_short_values_are_a_table() {
        assert_eq!(
            columns(json!([{"date": 1, "price": 2}, {"date": 3, "seat": 4}])).unwrap(),
            "date price seat"
        );
        assert_eq!(columns(json!({"card_1": {"amount": 1}, "card_2": {"amount": 2}})).unwrap(), "amount");
        assert_eq!(columns(json!([{"date": 1}])), None);
        assert_eq!(columns(json!([{"date": 1}, {"price": 2}])), None);
        assert_eq!(columns(json!([{"date": 1}, 2])), None);
        assert_eq!(columns(json!([{"code": "a\nb"}, {"code": "c"}])), None);
    }
}
