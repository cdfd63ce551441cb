use std::path::Path;

use serde_json::{Map, Value, json};
use watchdesk_console::form;
use watchdesk_console::view::{Control, Form, FormField, FormValue};
use watchdesk_model::Class;
use watchdesk_model::marked::Mask;

fn fixture(name: &str) -> Value {
    let file = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../tests/fixtures").join(name);
    serde_json::from_str(&std::fs::read_to_string(file).unwrap()).unwrap()
}

pub fn drawn(schema: &Value) -> FormField {
    match form::of(schema) {
        Form::Drawn { root } => *root,
        Form::Undrawable { reason } => panic!("{reason}"),
    }
}

pub fn fields(field: &FormField) -> &[FormField] {
    let Control::Object { fields } = &field.control else { panic!("not an object") };
    fields
}

pub fn mask() -> Mask {
    let (kind, fingerprint, variant, hint) = ("email".into(), "3f9a12".repeat(6), "1".into(), "example.test".into());
    Mask { class: Class::Sensitive, kind, fingerprint, variant, hint }
}

/// A field in one line. `!` is required and `?` nullable.
fn outline(field: &FormField) -> String {
    let listed = |options: &[FormValue]| {
        options.iter().map(|one| format!("{}={}", one.label, one.json)).collect::<Vec<_>>().join(" ")
    };
    let control = match &field.control {
        Control::Text { long: false } => "text".into(),
        Control::Text { long: true } => "lines".into(),
        Control::Password => "password".into(),
        Control::Number { .. } => "number".into(),
        Control::Boolean => "boolean".into(),
        Control::One { options } => format!("one({})", listed(options)),
        Control::Several { options, .. } => format!("several({})", listed(options)),
        Control::Object { fields } => format!("{{{}}}", fields.iter().map(outline).collect::<Vec<_>>().join("; ")),
        Control::List { item, .. } => format!("[{}]", outline(item)),
    };
    let flags = format!("{}{}", if field.required { "!" } else { "" }, if field.nullable { "?" } else { "" });
    let expects = field.expects.as_ref().map_or(String::new(), |words| format!(" <{words}>"));
    let default = field.default.as_ref().map_or(String::new(), |value| format!(" = {}", value.json));
    format!("{}{flags} {control}{expects}{default}", field.title)
}

fn outlines(schema: &Value) -> Vec<String> {
    fields(&drawn(schema)).iter().map(outline).collect()
}

fn obstacle(schema: &Value) -> String {
    let Form::Undrawable { reason } = form::of(schema) else { panic!("{schema} was drawn") };
    reason
}

#[test]
fn every_mcp_field_kind_is_drawn_in_order_with_its_default() {
    let exchange = fixture("mcp/legacy-form-elicitation.json");
    assert_eq!(
        outlines(&exchange[1]["server"]["params"]["requestedSchema"]),
        [
            "Contact! text <An email address>",
            r#"note text <At most 40 characters> = "Leave at door""#,
            "day text <A date, as YYYY-MM-DD>",
            "boxes! number <A whole number from 1 to 9> = 1",
            "kilos number <A number, at least 0.5>",
            "fragile boolean = false",
            r#"depot one(north="north" south="south")"#,
            r#"carrier one(Heron="h" Tern="t")"#,
            r#"speed one(Next day="d1" Three days="d3")"#,
            r#"tags several(cold="cold" gift="gift" bulk="bulk") <At most 2 choices>"#,
            r#"extras several(Signature="sig" Insurance="ins") = ["sig"]"#,
        ]
    );
}

#[test]
fn the_reference_servers_form_is_drawn() {
    let request = fixture("mcp/everything-form-request-trimmed.json");
    let schema = &request["params"]["requestedSchema"];
    let root = drawn(schema);
    let wanted = schema["properties"].as_object().unwrap();
    assert_eq!(fields(&root).len(), wanted.len());
    for (field, (key, property)) in fields(&root).iter().zip(wanted) {
        assert_eq!((&field.key, field.title.as_str()), (key, property["title"].as_str().unwrap()));
        assert_eq!(field.default.clone().map(|value| value.json), property.get("default").map(Value::to_string));
    }
    assert!(matches!(fields(&root)[11].control, Control::Several { most: Some(3), .. }));
}

#[test]
fn langgraphs_schemas_are_drawn_unless_they_are_unions() {
    let schema =
        |interrupts: &Value| interrupts.as_object().unwrap().values().next().unwrap()[0]["response_schema"].clone();
    let typed = schema(&fixture("langgraph/thread-typed-interrupt.json")["interrupts"]);
    assert_eq!(outlines(&typed), ["City! text", "Boxes! number <A whole number from 1 to 9>"]);

    let mut union = schema(&fixture("langgraph/interrupts-hitl-per-call.json"));
    assert_eq!(obstacle(&union), "it allows several shapes for one value");
    union["oneOf"] = json!([{"$ref": "#/$defs/EditDecision"}]);
    assert_eq!(
        outlines(&union),
        [
            r#"Type! one(edit="edit") = "edit""#,
            r#"edited_action! {Name! one(issue_refund="issue_refund") = "issue_refund"; args! {Order Id! text; Amount Cents! number <A whole number>}}"#,
        ]
    );
}

#[test]
fn what_pydantic_writes_is_seen_through() {
    let schema = json!({
        "$defs": {
            "Place": {"title": "Place", "type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
            "Size": {"title": "Size", "type": "string", "enum": ["s", "l"]},
        },
        "properties": {
            "from": {"$ref": "#/$defs/Place"},
            "to": {"anyOf": [{"$ref": "#/$defs/Place"}, {"type": "null"}], "default": null},
            "size": {"allOf": [{"$ref": "#/$defs/Size"}], "title": "Box", "default": "l"},
            "sizes": {"type": "array", "items": {"$ref": "#/$defs/Size"}},
            "stops": {"type": "array", "items": {"$ref": "#/$defs/Place"}, "minItems": 1},
            "count": {"anyOf": [{"type": "integer", "exclusiveMinimum": 0}, {"type": "null"}]},
            "mode": {"anyOf": [{"enum": [1, 2]}, {"type": "null"}]},
            "note": {"type": ["string", "null"], "maxLength": 2000},
            "pin": {"type": "string", "format": "password"},
            "key": {"type": "string", "writeOnly": true},
            "agree": {"const": true},
        },
        "required": ["from", "count", "agree"],
    });
    assert_eq!(
        outlines(&schema),
        [
            "from! {city! text}",
            "to? {city! text}",
            r#"Box one(s="s" l="l") = "l""#,
            r#"sizes several(s="s" l="l")"#,
            "stops [! {city! text}] <At least 1 item>",
            "count!? number <A whole number, above 0>",
            "mode? one(1=1 2=2)",
            "note? lines <At most 2000 characters>",
            "pin password",
            "key password",
            "agree! one(true=true)",
        ]
    );
}

#[test]
fn the_top_need_not_be_an_object() {
    assert_eq!(outline(&drawn(&json!({"type": "string"}))), "! lines");
    assert_eq!(outline(&drawn(&json!({"enum": ["north", "", "north"]}))), r#"! one(north="north" ""="")"#);
    assert_eq!(outline(&drawn(&json!({"type": "array", "items": {"type": "boolean"}}))), "! [! boolean]");
}

#[test]
fn digits_survive() {
    let schema = r#"{"enum": [9007199254740993, 0.10], "default": 9007199254740993}"#;
    assert_eq!(
        outline(&drawn(&serde_json::from_str(schema).unwrap())),
        "! one(9007199254740993=9007199254740993 0.10=0.10) = 9007199254740993"
    );
}

#[test]
fn a_mask_is_shown_as_a_mark_and_sent_as_its_label() {
    let mark = mask().mark();
    let root = drawn(&json!({"properties": {&mark: {"enum": [mark], "default": mark}}}));
    let field = &fields(&root)[0];
    let value = FormValue { json: r#""[masked:email:3f9a12]""#.into(), label: mark.clone() };
    assert_eq!((field.key.as_str(), &field.title), ("[masked:email:3f9a12]", &mark));
    assert_eq!(field.default.as_ref(), Some(&value));
    assert_eq!(field.control, Control::One { options: vec![value] });
}

#[test]
fn what_cannot_be_drawn_says_why() {
    let text = json!({"type": "string"});
    for (schema, reason) in [
        (json!(true), "any type"),
        (json!({}), "any type"),
        (json!({"type": "array"}), "any type"),
        (json!({"properties": {"a": 7}}), "any type"),
        (json!({"type": "object"}), "all the keys"),
        (json!({"properties": {}, "additionalProperties": text}), "all the keys"),
        (json!({"properties": {"a": text}, "required": ["b"]}), "all the keys"),
        (json!({"type": ["string", "integer"]}), "several shapes"),
        (json!({"anyOf": [text, {"const": 1}]}), "several shapes"),
        (json!({"allOf": [text, text]}), "combines"),
        (json!({"properties": {"a": text}, "if": {}, "then": {}}), "combines"),
        (json!({"properties": {"a": text}, "allOf": [{"properties": {"b": text}}]}), "combines"),
        (json!({"$ref": "other.json"}), "does not hold"),
        (json!({"$ref": "#/$defs/Gone"}), "does not hold"),
        (json!({"$ref": "#"}), "refers to itself"),
        (json!({"properties": {"child": {"$ref": "#"}}}), "refers to itself"),
        (json!({"enum": []}), "no options"),
    ] {
        assert!(obstacle(&schema).contains(reason), "{schema}");
    }
}

#[test]
fn a_small_schema_cannot_make_a_huge_form() {
    let many =
        |count, target: &str| -> Map<_, _> { (0..count).map(|n| (format!("f{n}"), json!({"$ref": target}))).collect() };
    let wide = json!({"properties": many(30, "#/a"), "a": {"properties": many(30, "#/b")}, "b": {"type": "string"}});
    let wordy = json!({"properties": many(200, "#/a"), "a": {"type": "string", "description": "x".repeat(10_000)}});
    let choosy = json!({"properties": many(200, "#/a"), "a": {"enum": (0..100).collect::<Vec<_>>()}});
    for schema in [wide, wordy, choosy] {
        assert_eq!(obstacle(&schema), "it is too large");
    }
}
