use serde_json::json;
use watchdesk_console::view::JsonValue;

use crate::support::{Desk, utc};

#[test]
fn a_search_for_a_value_that_is_always_masked_says_so() {
    let desk = Desk::new();
    assert!(desk.browse.counts(&utc(), "ines.okafor@example.com", None).unwrap().searches_protected);
}

#[test]
fn an_image_is_a_chip_and_not_indexed_while_the_word_after_it_is_found() {
    let desk = Desk::new();
    let image = format!("data:image/png;base64,{}", "QUJD/iVBOR/+".repeat(555_556));
    desk.push(json!({"id": "run", "status": "completed", "input": format!("{image} pelican")}));
    assert_eq!((desk.found("pelican").len(), desk.found("iVBOR").len()), (1, 0));
    let input = desk.browse.execution(&desk.browse.resolve("run").unwrap()).unwrap().input.unwrap();
    assert_eq!(
        input.tree.value,
        JsonValue::Text { text: "\u{FDD0}media:image/png:5000004\u{FDD1} pelican".to_owned() }
    );
    assert_eq!(desk.show("run")["input"], format!("{image} pelican"));
}

#[test]
fn undoing_escapes_makes_nothing_protected_searchable() {
    let desk = Desk::new();
    let copy = r#"{"note": "for Zo\u00eb M\u00fcller\nkimberly\u0040example.com\f4111111111111111 in Z\u00fcrich"}"#;
    desk.push(json!({
        "id": "run", "status": "completed", "input": {"name": "Zoë Müller"},
        "classifications": [{"path": "/input/name", "class": "sensitive"}],
        "output": [copy, json!({"body": copy}).to_string()],
    }));
    assert_eq!(desk.found("Zürich"), ["run"]);
    for word in ["muller", "kimberly", "4111111111111111"] {
        assert!(desk.found(word).is_empty() && !desk.holds(word), "{word}");
    }
}
