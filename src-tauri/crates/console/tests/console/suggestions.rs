use serde_json::{Value, json};
use watchdesk_console::form::Suggester;
use watchdesk_console::view::FormField;

use crate::form::{drawn, fields, mask};

fn offered(field: &FormField) -> Vec<String> {
    field.suggestions.iter().map(|one| format!("{} {}", one.value.json, one.path)).collect()
}

fn suggested(property: Value, output: Value) -> Vec<String> {
    let mut root = drawn(&json!({"properties": {"order_id": property}}));
    Suggester::new(&mut root).read(Some("look_up"), "output", &output);
    offered(&fields(&root)[0])
}

/// Which of `values` are offered for the field.
fn fitting(property: Value, values: Value) -> Vec<String> {
    let rows: Vec<_> = values.as_array().unwrap().iter().rev().map(|value| json!({"order_id": value})).collect();
    suggested(property, json!(rows)).iter().map(|one| one.rsplit_once(' ').unwrap().0.to_owned()).collect()
}

#[test]
fn keys_match_whatever_their_case_and_separators_and_also_inside_text() {
    let output =
        json!({"orderId": "a", "id": "no", "x": {"Order-ID": "b", "ORDER_ID": "a"}, "text": r#"{"order id": "c"}"#});
    assert_eq!(
        suggested(json!({"type": "string"}), output),
        [r#""a" /output/orderId"#, r#""b" /output/x/Order-ID"#, r#""c" /output/text/order id"#]
    );
}

#[test]
fn a_value_must_fit_the_type_and_the_options() {
    let values = json!([9007199254740993_u64, 1.5, "7", true, null, "", ["a"], ["a", "b"], ["z"], "a"]);
    let several = json!({"type": "array", "items": {"enum": ["a", "b"]}, "maxItems": 1});
    assert_eq!(fitting(json!({"type": "integer"}), values.clone()), ["9007199254740993"]);
    assert_eq!(fitting(json!({"type": "number"}), values.clone()), ["9007199254740993", "1.5"]);
    assert_eq!(fitting(json!({"type": "string"}), values.clone()), [r#""7""#, r#""a""#]);
    assert_eq!(fitting(json!({"type": "boolean"}), values.clone()), ["true"]);
    assert_eq!(fitting(json!({"enum": ["a", 7]}), values.clone()), [r#""a""#]);
    assert_eq!(fitting(several, values.clone()), [r#"["a"]"#]);
    assert!(fitting(json!({"type": "integer", "writeOnly": true}), values.clone()).is_empty());
    assert!(fitting(json!({"type": "string", "writeOnly": true}), values).is_empty());
}

#[test]
fn neither_a_mask_nor_its_imitation_is_offered() {
    let values = json!([mask().mark(), format!("for {}", mask().mark()), mask().label(), "plain"]);
    assert_eq!(fitting(json!({"type": "string"}), values.clone()), [r#""plain""#]);
    assert_eq!(fitting(json!({"enum": [mask().mark(), "plain"]}), values), [r#""plain""#]);
}

#[test]
fn nested_fields_get_suggestions_with_their_step() {
    let place = json!({"properties": {"city": {"type": "string"}}});
    let mut root = drawn(&json!({"properties": {"to": place}}));
    Suggester::new(&mut root).read(Some("look_up"), "input", &json!({"city": "Tartu"}));
    let city = &fields(&fields(&root)[0])[0];
    assert_eq!(offered(city), [r#""Tartu" /input/city"#]);
    assert_eq!(city.suggestions[0].step.as_deref(), Some("look_up"));
}

#[test]
fn count_and_work_are_bounded() {
    assert_eq!(fitting(json!({"type": "integer"}), json!([1, 2, 3, 4, 5])), ["1", "2", "3"]);

    let mut root = drawn(&json!({"properties": {"city": {"type": "string"}}}));
    let mut suggester = Suggester::new(&mut root);
    let huge = json!({"rows": vec![0; 20_000], "city": "too far in"});
    suggester.read(None, "output", &huge);
    suggester.read(None, "input", &json!({"city": "Tartu"}));
    assert!(!suggester.is_done());
    (0..9).for_each(|_| suggester.read(None, "output", &huge));
    assert!(suggester.is_done());
    assert_eq!(offered(&fields(&root)[0]), [r#""Tartu" /input/city"#]);
}
