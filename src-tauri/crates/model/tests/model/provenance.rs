use serde_json::{Value, json};
use watchdesk_model::provenance::{Asking, Turn, ValueFinding, trace};
use watchdesk_model::request::Call;
use watchdesk_model::{Class, Execution, ExecutionId, Timestamp, marked};

fn finding(given: Value, argument: Value) -> ValueFinding {
    let head = Execution { input: Some(json!({"given": given, "and": "more"})), ..Execution::default() };
    let calls = [Call { tool: "tool".into(), arguments: json!({"value": argument}), ..Call::default() }];
    let asking = Asking { calls: &calls, asked_at: Timestamp::now(), is_open: true };
    let turn = Turn { id: ExecutionId::of("source", "run"), head, steps: Vec::new(), awaits_steps: false };
    trace(&asking, &[turn], None).values[0].finding
}

fn number(digits: &str) -> Value {
    serde_json::from_str(digits).unwrap()
}

#[test]
fn a_number_is_found_by_its_value_and_only_by_itself() {
    for (text, digits, is_found) in [
        ("Refund 42.", "42", true),
        ("It cost $49.90, I think", "49.9", true),
        ("It cost 49,90 €", "49.9", true),
        ("It cost 49.90EUR", "49.9", true),
        ("the id 42gbx", "42", false),
        ("1,250.00 in all", "1.25e3", true),
        ("1.250,00 in all", "1250", true),
        ("order ORD-1042", "1042", true),
        ("1042,49.90,EUR", "49.9", true),
        ("注文1042を返金", "1042", true),
        ("a balance of -5", "-5", true),
        ("a balance of -5", "5", false),
        ("order 1042", "42", false),
        ("42.50 EUR", "42", false),
        ("42.50 EUR", "50", false),
        ("1,250 in all", "250", false),
        ("on 2026-03-10 at 12:30", "10", false),
        ("version 1.2.3", "1.2", false),
        ("the id a42f", "42", false),
        ("9007199254740993", "9007199254740992", false),
    ] {
        assert_eq!(finding(text.into(), number(digits)) == ValueFinding::Found, is_found, "{digits} in {text}");
    }
    assert_eq!(finding(number("49.90"), "49.9".into()), ValueFinding::Found);
    assert_eq!(finding(number("7"), "007".into()), ValueFinding::Nowhere);
}

#[test]
fn a_text_is_found_as_whole_words() {
    for (text, words, is_found) in [
        ("Send it to  NEW\nYORK, please", "New York", true),
        (r#"{"rows": [{"city": "K\u00f6ln"}]}"#, "Köln", true),
        ("東京へ行く", "東京", true),
        ("Read /srv/reports.", "/srv/reports", true),
        ("Read /srv/reports", "/srv", false),
        ("due 2026-03-10T12:00:00Z", "2026-03-10", true),
        ("in Europe", "EUR", false),
        ("see example.com.evil.test", "example.com", false),
        ("see not-example.com", "example.com", false),
        ("ticket A-1042-B", "A-1042", false),
        (r#"{"email": 1}"#, "email", false),
    ] {
        assert_eq!(finding(text.into(), words.into()) == ValueFinding::Found, is_found, "{words} in {text}");
    }
    assert_eq!(finding(true.into(), true.into()), ValueFinding::Plain);
}

#[test]
fn a_mask_is_found_by_its_whole_fingerprint() {
    let mask = |kind: &str, fingerprint: &str, variant: &str| {
        let mask = marked::Mask::at_source(Class::Sensitive, kind, fingerprint);
        marked::Mask { variant: variant.into(), hint: "4242".into(), ..mask }.mark()
    };
    let given = || Value::from(format!("Write to {}.", mask("email", "123456aa", "01")));
    assert_eq!(finding(given(), mask("email", "123456aa", "02").into()), ValueFinding::Found);
    assert_eq!(finding(given(), mask("email", "123456ab", "01").into()), ValueFinding::Nowhere);
    assert_eq!(finding(given(), 4242.into()), ValueFinding::Nowhere);
    assert_eq!(finding(given(), mask("value", "77", "01").into()), ValueFinding::Masked);
    assert_eq!(finding(mask("email", "", "").into(), mask("email", "", "").into()), ValueFinding::Masked);
}
