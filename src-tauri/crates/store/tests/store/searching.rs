use serde_json::json;

use crate::support::{Cache, id_of};

#[test]
fn words_phrases_and_prefixes() {
    let cache = Cache::with_sample();
    cache.push(
        json!({"id": "intl", "status": "completed", "output": ["我们已经退款给客户了", "Zürich доставка", 778899]}),
    );
    let own_id = id_of("intl").to_string();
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
        assert_eq!(cache.found(query), wanted, "{query}");
    }
}

#[test]
fn a_replaced_step_is_found_by_its_new_text_only() {
    let cache = Cache::new();
    cache.push(json!({"id": "run", "status": "running", "steps": [{"id": "a", "output": "before"}]}));
    assert_eq!(cache.found("before"), ["run"]);
    cache.push(json!({"id": "run", "status": "completed", "steps": [{"id": "a", "output": "after"}]}));
    assert_eq!((cache.found("before").len(), cache.found("after").len()), (0, 1));
}

#[test]
fn large_inputs_stay_out_of_the_list_s_rows() {
    let cache = Cache::new();
    let text = "lorem ipsum dolor sit amet, ".repeat(75_000);
    for i in 0..5 {
        cache.push(
            json!({"id": i, "status": "failed", "input": text, "subject": &text[..2000], "error": &text[..2000]}),
        );
    }
    let rows = cache.rows("");
    assert_eq!(rows.len(), 5);
    assert!(serde_json::to_string(&rows).unwrap().len() < 5 * 1600);
}

#[test]
fn vowel_marks_are_ignored_like_accents() {
    let cache = Cache::new();
    cache.push(json!({"id": "run", "status": "completed", "output": "مَرْحَبًا שָׁלוֹם"}));
    for query in ["مرحبا", "שלום", "مَرْحَبًا"] {
        assert_eq!(cache.found(query), ["run"], "{query}");
    }
}

#[test]
fn accents_and_letter_case_fold_alike_wherever_they_stand_in_a_word() {
    let cache = Cache::new();
    cache.push(json!({"id": "run", "status": "completed", "output": "ÉCLAIR CAFE\u{301}S Größe ＡBＣ oﬃce"}));
    for query in ["eclair", "cafés", "GROSSE", "abc", "office"] {
        assert_eq!(cache.found(query), ["run"], "{query}");
    }
}

#[test]
fn text_is_found_through_json_escapes_at_any_depth() {
    let dumped =
        r#"{"text": "to Z\u00fcrich\nHauptbahnhof \ud83d\ude80 \u9000\u6b3e\fAnhang", "in": "C:\\temp\\reports"}"#;
    let cache = Cache::new();
    for (id, output) in [("once", json!(dumped)), ("twice", json!(json!({"body": dumped}).to_string()))] {
        cache.push(json!({"id": id, "status": "completed", "steps": [{"id": "s", "output": output}]}));
    }
    for query in ["Zürich", "ZURICH", r"Z\u00fcrich", "\"to zürich hauptbahnhof\"", "🚀", "退款", "anhang", "reports"]
    {
        assert_eq!(cache.found(query), ["once", "twice"], "{query}");
    }
    assert_eq!(cache.found("u00fcrich,\"hauptbahnhof zürich\""), [""; 0]);
}
