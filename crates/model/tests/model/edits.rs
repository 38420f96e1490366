use serde_json::{Value, json};
use stepmark_model::{Edit, ErrorKind};

fn listing(keys: &str) -> Value {
    keys.split(' ').map(|key| json!({"key": key})).collect()
}

#[test]
fn changes_to_different_things_merge_whichever_comes_first() {
    for (seen, one, other, merged) in [
        (json!({"a": 1, "b": 1}), json!({"a": 2, "b": 1}), json!({"a": 1}), json!({"a": 2})),
        (json!({"a": 1}), json!({"a": 2}), json!({"a": 2}), json!({"a": 2})),
        (json!([1, 2]), json!([2]), json!([1, 2, 3]), json!([2, 3])),
        (listing("a b c"), listing("c a b"), listing("a d b c"), listing("c a d b")),
        (
            json!([{"name": "x", "on": 1}]),
            json!([{"name": "x", "on": 2}]),
            json!([{"name": "x", "on": 1}, {"name": "y"}]),
            json!([{"name": "x", "on": 2}, {"name": "y"}]),
        ),
    ] {
        assert_eq!(Edit::new(seen.clone(), one.clone()).onto(&other).unwrap(), merged);
        assert_eq!(Edit::new(seen, other).onto(&one).unwrap(), merged);
    }
}

#[test]
fn changes_to_one_thing_clash_whichever_comes_first() {
    for (seen, one, other) in [
        (json!("a"), json!("b"), json!("c")),
        (json!(["search"]), json!(["web_search"]), json!(["lookup"])),
        (json!([1.0, 2.0]), json!([3.0, 2.0]), json!([4.0, 2.0])),
        (json!([{"key": "a", "on": 1}]), json!([]), json!([{"key": "a", "on": 2}])),
        (json!([]), json!([{"key": "a", "on": 1}]), json!([{"key": "a", "on": 2}])),
        (listing("a b c"), listing("b a c"), listing("a c b")),
    ] {
        for (yours, stored) in [(&one, &other), (&other, &one)] {
            assert_eq!(
                Edit::new(seen.clone(), yours.clone()).onto(stored).unwrap_err().kind,
                ErrorKind::Conflict
            );
        }
    }
}

#[test]
fn overruling_replaces_only_what_clashed() {
    let (yours, stored) = (json!({"a": "mine", "b": "old"}), json!({"a": "theirs", "b": "new"}));
    let error = Edit::new(json!({"a": "old", "b": "old"}), yours.clone()).onto(&stored).unwrap_err();
    assert!(error.message.en.ends_with("a: saved is “theirs”, and yours is “mine”."), "{error}");
    let seen = serde_json::from_str(&error.seen.unwrap()).unwrap();
    assert_eq!(Edit::new(seen, yours).onto(&stored).unwrap(), json!({"a": "mine", "b": "new"}));
}
