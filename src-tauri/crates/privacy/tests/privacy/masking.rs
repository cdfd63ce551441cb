use std::collections::HashSet;

use serde_json::json;
use watchdesk_model::{ExecutionId, marked};
use watchdesk_privacy::{KeyError, Place};

use crate::support::{Vault, id};

#[test]
fn one_key_is_masked_under_its_name_in_json_text_in_a_url_and_in_a_stack_trace() {
    // No detector knows this key by its shape.
    let key = "zq81hhx0w7aa";
    let outcome = Vault::new().mask(json!({
        "error": format!("Traceback:\n  connect('{key}')"),
        "output": [format!("{{\"k\": \"{key}\"}}"), format!("https://api.example.com/v1/{key}?x=1")],
        "steps": [{"id": "a", "input": {"api_key": key}}],
    }));
    let kinds = outcome.kinds();
    assert_eq!(kinds["error"], "Traceback:\n  connect('<credential>')");
    assert_eq!(kinds["output"], json!(["{\"k\": \"<credential>\"}", "https://api.example.com/v1/<credential>?x=1"]));
    assert_eq!(kinds["steps"][0]["input"]["api_key"], "<credential>");
    assert_eq!(outcome.sealed.len(), 1);
}

#[test]
fn a_secret_that_only_a_url_gave_away_is_masked_in_earlier_text_too() {
    let kinds =
        Vault::new().mask(json!({"subject": "Try zq81hhx0w7aa", "output": "GET /x?token=zq81hhx0w7aa"})).kinds();
    assert_eq!(kinds["subject"], "Try <credential>");
}

#[test]
fn the_most_specific_annotation_decides_and_detectors_apply_regardless() {
    let outcome = Vault::new().mask(json!({
        "input": {"customer": {"name": "Ines Okafor", "age": 41, "vip": true, "city": "Basel", "mail": "a@example.com"}},
        "input_agent_visibility": [
            {"path": "/customer", "treatment": "pseudonymized"},
            {"path": "/customer/city", "treatment": "raw"},
            {"path": "/customer/mail", "treatment": "raw"},
        ],
        "conclusion": "Told INES OKAFOR (41), which is true.",
    }));
    let kinds = outcome.kinds();
    let wanted = json!({"name": "<person>", "age": "<value>", "vip": "<value>", "city": "Basel", "mail": "<email>"});
    assert_eq!(kinds["input"]["customer"], wanted);
    assert_eq!(kinds["conclusion"], "Told <person> (41), which is true.");
}

#[test]
fn a_secret_is_secret_wherever_and_however_it_is_written() {
    let outcome = Vault::new().mask(json!({
        "input": {"card": "4111 1111 1111 1111"},
        "classifications": [{"path": "/input/card", "class": "secret"}, {"path": "/steps/*/input/c", "class": "sensitive"}],
        "output": [4111111111111111u64, "4111-1111-1111-1111"],
        "steps": [{"id": "a", "input": {"c": "4111 1111 1111 1111"}}],
    }));
    let classes = outcome.classes();
    assert_eq!(classes["output"], json!(["<secret>", "<secret>"]));
    assert_eq!(classes["steps"][0]["input"]["c"], "<secret>");
    assert!(outcome.sealed.iter().all(|sealed| sealed.mask.class == watchdesk_model::Class::Secret));
    assert_eq!(outcome.sealed.iter().map(|sealed| &sealed.mask.fingerprint).collect::<HashSet<_>>().len(), 1);
}

#[test]
fn paths_reach_into_json_inside_a_string() {
    let classified = |output: &str| {
        let fields = json!({"output": output, "classifications": [{"path": "/output/who/name", "class": "sensitive"}]});
        Vault::new().mask(fields).kinds()["output"].clone()
    };
    assert_eq!(classified(r#"{"who": {"name": "Zo\u00eb Berg", "n": 1}}"#), r#"{"who": {"name": "<person>", "n": 1}}"#);
    assert_eq!(classified(r#"{"who": {"name": "Al"}}"#), "<value>");
    assert_eq!(classified(r#"{"who": {"name": "Zoe Be"#), "<value>");
}

#[test]
fn keys_names_errors_and_ids_are_masked_too() {
    let mail = "bob@example.com";
    let outcome = Vault::new().mask(json!({
        "id": format!("ticket/{mail}"), "agent": mail, "conversation_id": mail, "details": {mail: 1, "z": 2},
        "diagnostics": [{"level": "error", "message": mail}],
        "steps": [{"id": mail, "name": mail, "error": mail, "attributes": {"to": [mail]}}],
    }));
    assert!(!serde_json::to_string(&outcome.execution).unwrap().contains("bob"));
    assert_eq!(outcome.kinds()["details"].to_string(), r#"{"<email>":1,"z":2}"#);
}

#[test]
fn token_counts_schemas_and_numeric_ids_are_left_alone() {
    let input = json!({
        "max_tokens": 1024, "token_count": 7, "order_id": 4111111111111111u64, "page_token": "abc123def456",
        "properties": {"password": {"type": "string", "title": "Password"}, "secret": {"enum": ["north", "south"]}},
        "logprobs": [{"token": "Hello"}], "password": null, "api_key": "***",
    });
    assert_eq!(Vault::new().mask(json!({"input": input})).kinds()["input"], input);
}

#[test]
fn a_value_masked_at_its_source_is_one_only_at_a_protected_path() {
    let outcome = Vault::new().mask(json!({
        "input": {"card": {"masked": true}, "other": {"masked": true}, "label": "[masked:email:3f9a12]"},
        "input_agent_visibility": [{"path": "/card", "treatment": "forbidden"}],
    }));
    assert_eq!(
        outcome.kinds()["input"],
        json!({"card": "<value>", "other": {"masked": true}, "label": "[masked:email:3f9a12]"})
    );
    assert!(outcome.sealed.is_empty());
}

#[test]
fn hints_are_a_domain_or_four_digits_and_a_secret_has_none() {
    let outcome = Vault::new().mask(json!({"subject": "Bob@Example.com 4111 1111 1111 1111 password=bob@example.org"}));
    let hints: Vec<_> = marked::masks(outcome.execution.subject.as_ref().unwrap()).map(|mask| mask.hint).collect();
    assert_eq!(hints, ["example.com", "1111", ""]);
}

#[test]
fn a_value_opens_only_with_its_class_key_and_in_its_place() {
    let vault = Vault::new();
    let outcome = vault.mask(json!({"subject": "a@example.com b@example.com"}));
    let [one, other] = &outcome.sealed[..] else { panic!("two values") };
    let here = Place { execution: &id(), mask: &one.mask };
    assert!(vault.sensitive.open(here, &one.key, &one.ciphertext).is_ok());
    for attempt in [
        vault.secret.open(here, &one.key, &one.ciphertext),
        vault.sensitive.open(here, &other.key, &other.ciphertext),
        vault.sensitive.open(Place { execution: &ExecutionId::of("test", "other"), ..here }, &one.key, &one.ciphertext),
    ] {
        assert_eq!(attempt.err(), Some(KeyError::DoesNotOpen));
    }
}

#[test]
fn a_secret_is_masked_when_its_name_stands_beside_it() {
    let input = |secret| {
        json!([
            {"name": "DB_PASSWORD", "value": secret}, ["x-api-key", secret],
            {"name": "REGION", "value": "north"}, ["password", "email"],
        ])
    };
    assert_eq!(Vault::new().mask(json!({"input": input("harbour-77")})).kinds()["input"], input("<credential>"));
}

#[test]
fn a_stored_path_of_any_depth_that_was_never_applied_is_applied_now() {
    let stored = json!({
        "id": "r", "status": "completed", "input": {"to": {"name": "zqone"}, "size": "large"},
        "input_agent_visibility": [{"path": "/**/name", "treatment": "pseudonymized"}],
    });
    let (vault, rules) = (Vault::new(), watchdesk_privacy::Rules::default());
    let masked = vault.masker.batch().mask_stored(serde_json::from_value(stored).unwrap(), &rules.everywhere());
    let input = masked.head.input.as_ref().unwrap().to_string();
    assert!(!input.contains("zqone") && input.contains("large"), "{input}");
}

#[test]
fn a_repeated_text_is_judged_in_each_of_its_fields() {
    let number = "4111111111111111";
    let outcome = Vault::new().mask(json!({"input": [{"order_id": number}, {"note": number}, {"note": number}]}));
    assert_eq!(outcome.kinds()["input"], json!([{"order_id": number}, {"note": "<card>"}, {"note": "<card>"}]));
}
