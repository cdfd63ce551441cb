use serde_json::json;
use watchdesk_console::view::JsonValue;

use crate::support::{Desk, utc};

#[test]
fn words_phrases_and_prefixes() {
    let desk = Desk::with_sample();
    desk.push(
        json!({"id": "intl", "status": "completed", "output": ["我们已经退款给客户了", "Zürich доставка", 778899]}),
    );
    let own_id = desk.browse.resolve("intl").unwrap().to_string();
    for (query, wanted) in [
        ("DAMAGED", &["run-5512"][..]),
        ("damag", &[]),
        ("\"arrived damaged\"", &["run-5512"]),
        ("\"damaged arrived\"", &[]),
        ("freig", &["run-5520"]),
        ("run-552", &["run-5520", "run-5521"]),
        ("refund confirm", &["run-5512"]),
        ("parcel -damaged", &["run-5520"]),
        ("退款", &["intl"]),
        ("款退", &[]),
        ("zurich ДОСТАВКА 778899", &["intl"]),
        (&own_id[..8], &["intl"]),
        ("okafor", &[]),
        ("\"a\" OR NEAR(* ^", &[]),
    ] {
        assert_eq!(desk.found(query), wanted, "{query}");
    }
    assert!(desk.browse.counts(&utc(), "ines.okafor@example.com", None).unwrap().searches_protected);
}

#[test]
fn a_replaced_step_is_found_by_its_new_text_only() {
    let desk = Desk::new();
    desk.push(json!({"id": "run", "status": "running", "steps": [{"id": "a", "output": "before"}]}));
    assert_eq!(desk.found("before"), ["run"]);
    desk.push(json!({"id": "run", "status": "completed", "steps": [{"id": "a", "output": "after"}]}));
    assert_eq!((desk.found("before").len(), desk.found("after").len()), (0, 1));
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
fn large_inputs_stay_out_of_the_list_s_rows() {
    let desk = Desk::new();
    let text = "lorem ipsum dolor sit amet, ".repeat(75_000);
    for i in 0..50 {
        desk.push(
            json!({"id": i, "status": "failed", "input": text, "subject": &text[..2000], "error": &text[..2000]}),
        );
    }
    let rows = desk.rows("");
    assert_eq!(rows.len(), 50);
    assert!(serde_json::to_string(&rows).unwrap().len() < 50 * 1200);
}

#[test]
fn vowel_marks_are_ignored_like_accents() {
    let desk = Desk::new();
    desk.push(json!({"id": "run", "status": "completed", "output": "مَرْحَبًا שָׁלוֹם"}));
    for query in ["مرحبا", "שלום", "مَرْحَبًا"] {
        assert_eq!(desk.found(query), ["run"], "{query}");
    }
}

#[test]
fn accents_and_letter_case_fold_alike_wherever_they_stand_in_a_word() {
    let desk = Desk::new();
    desk.push(json!({"id": "run", "status": "completed", "output": "ÉCLAIR CAFE\u{301}S Größe ＡBＣ oﬃce"}));
    for query in ["eclair", "cafés", "GROSSE", "abc", "office"] {
        assert_eq!(desk.found(query), ["run"], "{query}");
    }
}

#[test]
fn text_is_found_through_json_escapes_at_any_depth() {
    let dumped =
        r#"{"text": "to Z\u00fcrich\nHauptbahnhof \ud83d\ude80 \u9000\u6b3e\fAnhang", "in": "C:\\temp\\reports"}"#;
    let desk = Desk::new();
    for (id, output) in [("once", json!(dumped)), ("twice", json!(json!({"body": dumped}).to_string()))] {
        desk.push(json!({"id": id, "status": "completed", "steps": [{"id": "s", "output": output}]}));
    }
    for query in ["Zürich", "ZURICH", r"Z\u00fcrich", "\"to zürich hauptbahnhof\"", "🚀", "退款", "anhang", "reports"]
    {
        assert_eq!(desk.found(query), ["once", "twice"], "{query}");
    }
    assert_eq!(desk.found("u00fcrich,\"hauptbahnhof zürich\""), [""; 0]);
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
