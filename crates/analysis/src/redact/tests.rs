use serde_json::json;
use stepmark_model::{OwnPattern, Redaction};

use super::*;

fn redacted_with<T: Redact>(redaction: &Redaction, mut item: T) -> T {
    let mut seen: Vec<(String, String)> = Vec::new();
    let mut placeholder = |hit: &Hit, _: &str| {
        let entry = (hit.name.to_owned(), hit.value.clone());
        if !seen.contains(&entry) {
            seen.push(entry.clone());
        }
        let number = seen.iter().filter(|(name, _)| name == hit.name).position(|other| *other == entry)? + 1;
        Some(format!("<{}_{number}>", hit.name))
    };
    item.redact(&mut Pass::new(&Finder::new(redaction).unwrap(), &mut placeholder));
    item
}

fn redacted(text: &str) -> String {
    redacted_with(&Redaction::default(), text.to_owned())
}

#[test]
fn each_kind_is_found_in_english_and_chinese_and_only_once() {
    for (text, expected) in [
        ("Mail Ann@Example.com or ann@example.com.", "Mail <EMAIL_1> or <EMAIL_1>."),
        ("手机13812345678，或+86 138-1234-5678", "手机<PHONE_1>，或<PHONE_1>"),
        ("(415) 555-0132 is +1 415 555 0132", "<PHONE_1> is <PHONE_1>"),
        ("4111 1111 1111 1111 123, +86 138 0013 8004 123 Main", "<CARD_1> 123, <PHONE_1> 123 Main"),
        ("415 555 2671 or 13800138002-13800138003", "<PHONE_1> or <PHONE_2>-<PHONE_3>"),
        ("password: P@ss(w0rd);99 to=bob%40ex.com", "password: <SECRET_1> to=<EMAIL_1>"),
        (
            r#"[{"password":{"new":"my pass"}},{"name":"Cookie","value":"id=abcdefghijklmnop"}]"#,
            r#"[{"password":{"new":"<SECRET_1>"}},{"name":"Cookie","value":"<SECRET_2>"}]"#,
        ),
        ("座机010-12345678", "座机<PHONE_1>"),
        ("身份证11010519491231002x。", "身份证<RESIDENT_ID_1>。"),
        ("4111 1111 1111 1111 = 4111111111111111", "<CARD_1> = <CARD_1>"),
        ("OPENAI_API_KEY=sk-proj-abc123def456ghi789jkl", "OPENAI_API_KEY=<SECRET_1>"),
        ("Authorization: Bearer abcdef0123456789abcdef", "Authorization: Bearer <SECRET_1>"),
        ("postgres://app:hunter2@db.example.com/x", "postgres://app:<SECRET_1>@db.example.com/x"),
        ("我的密码是Abc12345，password is Abc12345", "我的密码是<SECRET_1>，password is <SECRET_1>"),
        (
            "{'password': 'opensesame'} DB_PASSWORD=opensesame",
            "{'password': '<SECRET_1>'} DB_PASSWORD=<SECRET_1>",
        ),
        (
            "redis://:opensesame@localhost --token abc12345",
            "redis://:<SECRET_1>@localhost --token <SECRET_2>",
        ),
        ("Authorization: Basic YWRtaW46cGFzcw==", "Authorization: Basic <SECRET_1>"),
        (
            "Authorization: Token 9944b09199c6\nCookie: id=abc123def456",
            "Authorization: Token <SECRET_1>\nCookie: <SECRET_2>",
        ),
        ("第１个：１３８１２３４５６７８，即13812345678", "第１个：<PHONE_1>，即<PHONE_1>"),
        ("（010）12345678，110105 19491231 002X", "<PHONE_1>，<RESIDENT_ID_1>"),
        (r#"{"Authorization":"Token 9944b09199c6"}"#, r#"{"Authorization":"<SECRET_1>"}"#),
        ("josé.garcía@example.com", "<EMAIL_1>"),
        ("?to=ann%40example.com&q=%3D13812345678 ann@example.com", "?to=<EMAIL_1>&q=%3D<PHONE_1> <EMAIL_1>"),
        (r"log: \u8bdd13812345678 \u7bb1ann@example.com", r"log: \u8bdd<PHONE_1> \u7bb1<EMAIL_1>"),
        ("\x1b[1;32mann@example.com \x1b[1m13812345678", "\x1b[1;32m<EMAIL_1> \x1b[1m<PHONE_1>"),
        ("密码：Abc12345，请保存", "密码：<SECRET_1>，请保存"),
        (r#"{"cut": "a\nbob@example.com\n13812345678"#, r#"{"cut": "a\n<EMAIL_1>\n<PHONE_1>"#),
    ] {
        assert_eq!(redacted(text), expected);
        assert_eq!(redacted(expected), expected);
    }
}

#[test]
fn ordinary_numbers_and_code_stay() {
    for text in [
        "at 1735689600123 and 1735689600123456789, on 2024-05-15",
        "4111111111111112 fails the check digit",
        "git@example.com:a/b.git pk_customer_orders_2024_id\n+20240515",
        "API_KEY=$OPENAI_KEY postgres://app:${PASSWORD}@localhost; the password is incorrect",
        r#"{"eos_token": "<|endoftext|>", "api_key": "**********"}"#,
        r#"{"token": "Certainly", "authorization": "approved"}"#,
        "0.13812345678 and x13812345678",
        "token = next_token; logo@2x.png; task-management-framework-version",
    ] {
        assert_eq!(redacted(text), text);
    }
}

#[test]
fn json_is_searched_decoded_at_every_level_and_stays_json() {
    let record = json!({
        "arguments": r#"{"note":"\u7535\u8bdd13812345678"}"#,
        "phone": 13812345678u64, "duration_ns": 13812345678u64, "a@example.com": {"password": "opensesame"},
    });
    let expected = json!({
        "arguments": r#"{"note":"电话<PHONE_1>"}"#,
        "phone": "<PHONE_1>", "duration_ns": 13812345678u64, "<EMAIL_1>": {"password": "<SECRET_1>"},
    });
    assert_eq!(redacted_with(&Redaction::default(), record), expected);
}

#[test]
fn a_teams_own_pattern_replaces_its_first_group_or_all_of_it() {
    let own = |name: &str, pattern: &str| OwnPattern { name: name.into(), pattern: pattern.into() };
    let with = |patterns| Redaction { patterns, ..Redaction::default() };
    let redaction = with(vec![own("order", r"#W\d{7}"), own("user", r"user=(\w+)")]);
    assert_eq!(redacted_with(&redaction, "订单#W1234567 user=mia".to_owned()), "订单<ORDER_1> user=<USER_1>");
    for (bad, says) in
        [(own("a b", "x"), "cannot name"), (own("a", "("), "regular"), (own("a", "x*"), "empty")]
    {
        assert!(Finder::new(&with(vec![bad])).err().unwrap().en.contains(says));
    }
}
