use std::io::Read;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use watchdesk_formats::{documents, json, otlp};
use watchdesk_model::limits::{DOCUMENT_BYTES, JSON_DEPTH, STEPS};

use crate::reading::{clean, fixture, gzip, only_refusal, read};

fn sample() -> String {
    String::from_utf8(fixture("executions.jsonl")).unwrap()
}

fn record(id: &str) -> String {
    json!({"id": id, "status": "failed", "steps": [{"id": "s", "status": "failed", "name": "a \"[{\\"}]}).to_string()
}

fn pretty(text: &str) -> String {
    format!("{:#}", serde_json::from_str::<Value>(text).unwrap())
}

/// The ids that were kept, and the lines that were refused.
fn outcome(input: impl AsRef<[u8]>) -> (String, Vec<u64>) {
    let (kept, refused) = read(input);
    (kept.into_iter().map(|one| one.id).collect(), refused.iter().map(|one| one.line.unwrap()).collect())
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let text = sample();
    let expected = clean(&text);
    assert_eq!(expected.len(), 4);
    let array = format!("[{}]", text.lines().collect::<Vec<_>>().join(","));
    let texts = [
        text.clone(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', ""),
        format!("\n\n{}", text.replace('\n', "\n \t\n")),
        text.lines().map(|line| format!("\n{}", pretty(line))).collect(),
        text.lines().map(|line| format!("[{line}]\n")).collect(),
        pretty(&array).lines().map(|line| format!("{}\n", line.trim_start())).collect(),
        pretty(&array),
        array,
    ];
    for (index, text) in texts.iter().enumerate() {
        let marked = format!("\u{FEFF}{text}");
        let little: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let members = text.as_bytes().chunks(999).flat_map(gzip).collect();
        for bytes in [text.clone().into_bytes(), marked.into_bytes(), gzip(&little), little, big, members] {
            assert_eq!(clean(bytes), expected, "form {index}");
        }
    }
}

#[test]
fn a_line_cut_anywhere_costs_only_itself() {
    let (a, b, c, d) = (record("a"), record("b"), record("c"), record("d"));
    for cut in 1..b.len() {
        for end in ["\n", "\r\n", "\r"] {
            let part = &b[..cut];
            assert_eq!(outcome([&a, part, &c, &d].join(end)), ("acd".into(), vec![2]), "{part}");
            assert_eq!(outcome([&a, part, part, &c, part].join(end)), ("ac".into(), vec![2, 3, 5]), "{part}");
        }
    }
}

#[test]
fn a_pretty_document_cut_anywhere_costs_only_itself() {
    let (a, b, c) = (pretty(&record("a")), pretty(&record("b")), pretty(&record("c")));
    let line = a.lines().count() as u64 + 1;
    for cut in 1..b.len() {
        assert_eq!(outcome([&a, &b[..cut], &c].join("\n")), ("ac".into(), vec![line]), "{}", &b[..cut]);
    }
}

#[test]
fn an_arrays_elements_are_named_by_their_own_lines() {
    let (a, c) = (record("a"), record("c"));
    let array = format!("[\n  {a},\n  {{\"id\": \"b\"}},\n  \"x, y\",\n  {{\"id\": \"cut\n  {c}\n]\n");
    assert_eq!(outcome(array), ("ac".into(), vec![3, 4, 5]));
    assert_eq!(outcome(format!("[{a},\n{c},")), ("ac".into(), vec![1]));
    assert!(clean("[]").is_empty());
}

#[test]
fn each_bad_line_is_named_without_being_quoted() {
    let lines = ["Export of ann", &record("a"), "ann", "42", "{\"id\": ann}", "{\"id\": \"ann\"}", &record("b")];
    assert_eq!(outcome(lines.join("\n")), ("ab".into(), vec![1, 3, 4, 5, 6]));
    assert!(read(lines.join("\n")).1.iter().all(|refused| !refused.cause.contains("ann")));
    assert!(only_refusal("\n{\n \"id\": 1,\n \"status\": ann\n}").cause.contains("at line 4"));
}

#[test]
fn text_in_another_encoding_is_refused_and_not_misread() {
    let (kept, refused) = read([b"{\"id\": \"Z\xFCrich\", \"status\": \"failed\"}\n", record("b").as_bytes()].concat());
    assert!(kept.len() == 1 && refused[0].cause.contains("not valid UTF-8"));
}

#[test]
fn a_mark_inside_the_text_is_named_and_costs_only_its_record() {
    for b in [record("b"), pretty(&record("b"))] {
        let joined = format!("\u{FEFF}{}\n\u{FEFF}{b}\n{}", record("a"), record("c"));
        assert_eq!(outcome(&joined), ("ac".into(), vec![2]));
        assert!(read(&joined).1[0].cause.contains("byte order mark"));
    }
}

#[test]
fn a_body_may_begin_with_a_mark() {
    let body = [&b"\xEF\xBB\xBF"[..], &fixture("otlp/langfuse-sdk.json")].concat();
    assert_eq!(otlp::decode(&body, otlp::Encoding::Json).unwrap().0.executions.len(), 1);
}

#[test]
fn what_holds_no_records_is_refused_once() {
    let cases: [(&[u8], _); 11] = [
        (b"{\"cost\": NaN}", "no NaN"),
        (b"", "empty"),
        (b"\xEF\xBB\xBF \r\n", "empty"),
        (b"id,status\n1,failed\n", "known format"),
        (b"\x89PNG\r\n\x1a\n\0\0", "known format"),
        (b"PK\x03\x04", "unpack"),
        (&gzip(&gzip(b"{}")), "compressed more than once"),
        (b"{\0}\0", "UTF-16 without a byte order mark"),
        (b"\0{\0}", "UTF-16 without a byte order mark"),
        (b"\x1F\x8B\x08", "cut short"),
        (b"{\"resourceMetrics\": []}", "no traces"),
    ];
    for (input, cause) in cases {
        assert!(only_refusal(input).cause.contains(cause), "{cause}");
    }
}

#[test]
fn otlp_is_found_in_each_of_its_file_forms() {
    let names = ["otlp/mlflow-tracing", "otlp/langfuse-sdk"];
    let requests = names.map(|name| fixture(&format!("{name}.pb")));
    let expected = clean(requests.concat());
    assert_eq!(expected.len(), 2);
    let framed = requests.each_ref().map(|one| [&(one.len() as u32).to_be_bytes()[..], one].concat()).concat();
    let lines =
        names.map(|name| serde_json::from_slice::<Value>(&fixture(&format!("{name}.json"))).unwrap().to_string());
    for form in [gzip(&framed), framed, lines.join("\n{\"resourceMetrics\": []}\n").into_bytes()] {
        assert_eq!(clean(form), expected);
    }
    let (kept, refused) = read([&requests[0], &requests[1][..500]].concat());
    assert!(kept.len() == 1 && refused.len() == 1 && refused[0].cause.contains("cut short"));
}

#[test]
fn damaged_gzip_keeps_what_came_before() {
    let (kept, refused) = read([gzip(sample().as_bytes()), gzip(b"{}")[..12].to_vec()].concat());
    assert!(kept.len() == 4 && refused.last().unwrap().cause.contains("cut short"));
}

#[test]
fn an_endless_array_is_streamed() {
    struct Endless(std::iter::Cycle<std::vec::IntoIter<u8>>);
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            buffer.fill_with(|| self.0.next().unwrap());
            Ok(buffer.len())
        }
    }
    let input = b"[".chain(Endless(format!("{},\n", record("a")).into_bytes().into_iter().cycle()));
    assert_eq!(documents::read(input, &[], None).nth(4999).unwrap().unwrap().line, Some(5000));
}

#[test]
fn depth_is_limited_exactly() {
    let nested = |depth: usize| {
        format!(r#"{{"id": "a", "status": "failed", "input": {}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1))
    };
    assert_eq!(clean(nested(JSON_DEPTH)).len(), 1);
    for input in [nested(JSON_DEPTH + 1), nested(100_000), "[".repeat(100_000)] {
        assert!(only_refusal(input).cause.contains("limit of 128"));
    }
    let smuggled = r#"{"id": "a", "status": "failed", "input": { "\u0024serde_json::private::RawValue": "[[]]"}}"#;
    assert!(only_refusal(smuggled).cause.contains("reserved"));
}

#[test]
fn the_deepest_json_keeps_its_order_and_hides_nothing_behind_a_repeated_key() {
    let nested = |depth: usize| format!("{}1.10{}", "[".repeat(depth), "]".repeat(depth));
    let read = |text: &str| json::read(text.as_bytes()).map(|value| value.to_string()).map_err(|why| why.to_string());
    for text in [nested(JSON_DEPTH), format!(r#"{{"z":{},"a":2}}"#, nested(JSON_DEPTH - 1))] {
        assert_eq!(read(&text), Ok(text));
    }
    assert_eq!(read(&format!(r#"{{"a":{},"a":2}}"#, nested(100_000))).unwrap(), r#"{"a":2}"#);
    assert!(json::embedded(&nested(100)).is_some() && json::embedded(&nested(101)).is_none());
}

#[test]
fn only_what_the_parser_would_misread_is_mended_or_named() {
    let read = |text: &str| json::read(text.as_bytes()).map(|value| value.to_string()).map_err(|why| why.to_string());
    assert_eq!(
        read(r#"["\ud83d", "\\ud83d\uDE80", "\uD83D\ude80"]"#).unwrap(),
        "[\"\u{FFFD}\",\"\\\\ud83d\u{FFFD}\",\"🚀\"]"
    );
    assert!(
        read(r#"{"$ref": "$serde_json::private::Number", "NaN": "{\"$serde_json::private::Number\": 1}"}"#).is_ok()
    );
    for text in ["[NaN]", "{\"é\":\r\n -Infinity}"] {
        assert!(read(text).unwrap_err().contains("no NaN or Infinity"), "{text}");
    }
}

#[test]
fn size_is_limited_exactly() {
    let sized = |bytes: usize| {
        let head = r#"{"id": "a", "status": "failed", "input": ""#;
        format!("{head}{}\"}}\n{}", "x".repeat(bytes - head.len() - 2), record("b"))
    };
    assert_eq!(clean(sized(DOCUMENT_BYTES)).len(), 2);
    let (kept, refused) = read(sized(DOCUMENT_BYTES + 1));
    assert!(kept.len() == 1 && refused.len() == 1 && refused[0].too_large && refused[0].cause.contains("64 MiB"));
    assert!(only_refusal(b"\x0A\x80\x80\x80\x20\x12\x00").too_large);
}

#[test]
fn steps_are_limited_exactly() {
    let with =
        |steps: usize| format!(r#"{{"id": "a", "status": "failed", "steps": [{}{{}}]}}"#, "{},".repeat(steps - 1));
    let body = with(STEPS);
    let document = watchdesk_formats::documents::read(body.as_bytes(), &[], None).next().unwrap().unwrap();
    assert!(document.packed.turns_of_steps() > 1);
    let refused = only_refusal(with(STEPS + 1));
    assert!(refused.too_large && refused.cause.contains("1,000,000"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn noise_never_hides_the_records_after_it(noise in r#"[\]\[{}",:\\ a1é\n\r]{0,40}"#) {
        let (kept, _) = read(format!("{}\n{{{noise}\n{}\n{}\n", record("a"), record("b"), record("c")));
        prop_assert_eq!(kept.first().map(|one| &*one.id), Some("a"));
        prop_assert_eq!(kept.last().map(|one| &*one.id), Some("c"));
    }

    #[test]
    fn a_damaged_capture_always_gets_an_answer(at in 0usize..3000, byte: u8, is_json: bool) {
        let mut bytes = fixture(if is_json { "otlp/langfuse-sdk.json" } else { "otlp/langfuse-sdk.pb" });
        bytes[at] = byte;
        prop_assert!(documents::read(&bytes[..], &[], None).count() > 0);
    }
}
