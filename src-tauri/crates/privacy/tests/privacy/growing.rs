//! A text that arrives one character at a time.

use serde_json::{Value, json};
use watchdesk_model::marked;
use watchdesk_privacy::detect::DETECTORS;
use watchdesk_privacy::{Rules, Speech};

use crate::support::Vault;

const PLAIN: &str =
    "and then the agent went on for a good while about nothing that anyone would need to keep to themselves";

/// Checks that all that is ever shown stays shown, and gives the finished text with `#` for each mask.
fn spoken(text: &str, rules: Value, input: Option<Value>) -> String {
    let (vault, rules) =
        (Vault::new(), Rules::compile(&serde_json::from_value(json!({"rules": rules})).unwrap()).unwrap());
    let speech =
        Speech { masker: &vault.masker, scope: &rules.everywhere(), input: input.as_ref(), held: &[], protected: &[] };
    let whole = speech.whole(text);
    for (end, _) in text.char_indices() {
        let shown = speech.so_far(&text[..end]);
        assert!(whole.starts_with(&shown), "{:?} showed {shown:?}", &text[..end]);
    }
    marked::render_with(&whole, |_| "#".to_owned()).into_owned()
}

#[test]
fn no_part_of_a_value_is_shown_before_its_mask() {
    let long = "x ".repeat(70);
    let others = [
        "GB82 WEST 1234 5698 7654 32".to_owned(),
        "the password is hunter22".to_owned(),
        "born on March 4th, 1985".to_owned(),
        "NI number QQ 12 34 56 C".to_owned(),
        r#"{"street": "zorbek hollow west"}"#.to_owned(),
        "Jan van der Meer".to_owned(),
        "Calle de Alcalá 45, 28014 Madrid".to_owned(),
        "Berliner Straße 5, 10115 Berlin".to_owned(),
        "API key: 0a1b2c3d4e5f6a7b8c9d".to_owned(),
        format!("password: \"{long}\""),
        format!("<password>{long}</password>"),
        format!("\"credentials\": {{\n\"user\": \"{long}\",\n\"pin\": \"abcd\"\n}}"),
        format!("-----BEGIN PRIVATE KEY-----\n> {long}\n> abcd\n-----END PRIVATE KEY-----"),
        "请联系mira.holt@example.com谢谢".to_owned(),
    ];
    for value in DETECTORS.iter().map(|detector| detector.sample.to_owned()).chain(others) {
        let whole = spoken(&format!("Noted. Use {value} today."), json!([]), None);
        assert!(whole.contains('#') && whole.ends_with(" today."), "{whole}");
    }
}

#[test]
fn rules_and_copies_of_the_input_hold_text_back_too() {
    let pattern = json!([{"pattern": "patient [A-Z][a-z]+ [A-Z][a-z]+", "class": "sensitive"}]);
    assert_eq!(spoken("We saw patient Mira Holt today.", pattern, None), "We saw # today.");
    let (key, input) = (json!([{"key": "street", "class": "sensitive"}]), json!({"street": "Old Mill Lane West"}));
    assert_eq!(spoken("It goes to Old Mill Lane West today.", key, Some(input)), "It goes to # today.");
    for path in ["/output", "/conclusion", "/messages/*/content"] {
        assert_eq!(spoken("All of this. ", json!([{"path": path, "class": "secret"}]), None), "#");
    }
}

#[test]
fn plain_words_are_shown_as_they_come() {
    let (vault, rules) = (Vault::new(), Rules::default());
    let speech = Speech { masker: &vault.masker, scope: &rules.everywhere(), input: None, held: &[], protected: &[] };
    assert_eq!(speech.so_far("The order is on its w"), "The order is on its ");
    assert_eq!(speech.so_far("订单已经发出"), "订单已经发");
    assert_eq!(speech.so_far(&format!("Order 1042 {PLAIN} so")), format!("Order 1042 {PLAIN} "));
}
