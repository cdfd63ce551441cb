use serde_json::{Value, json};
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::{Step, folded, reserved};

#[test]
fn only_keys_are_escaped_and_in_any_spelling() {
    let text = r#"{"$serde_json::private::RawValue" : ["$serde_json::private::Number", {"$ref": 1,
        "\u0024serde_json::priv\u0061te::Number": "{\"$serde_json::private::Number\": 1}"}]}"#;
    let inner = json!({"$ref": 1, "$$serde_json::private::Number": r#"{"$serde_json::private::Number": 1}"#});
    let parsed = folded::parse(text).unwrap();

    assert_eq!(parsed, json!({"$$serde_json::private::RawValue": ["$serde_json::private::Number", inner]}));
    assert!(reserved::misleads(text) && !reserved::misleads(&reserved::escape_all(text)));
    assert_eq!(folded::parse(&parsed.to_string()).unwrap(), parsed);
}

#[test]
fn a_step_that_was_walked_can_be_read_back() {
    for name in ["Number", "RawValue"] {
        let payload = Value::from_iter([(format!("{}{name}", reserved::PREFIX), "1")]);
        let mut step = Step { output: Some(payload), ..Step::default() };
        step.visit(&mut |_: &[String], _: Role, _: &mut String| {});

        assert_eq!(step.output.as_ref().unwrap()[format!("${}{name}", reserved::PREFIX)], "1");
        assert_eq!(serde_json::from_str::<Step>(&serde_json::to_string(&step).unwrap()).unwrap(), step);
    }
}
