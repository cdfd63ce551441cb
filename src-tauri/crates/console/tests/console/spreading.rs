//! A value that is found anywhere in a run is masked everywhere in it, at a cost that grows with the run and no faster.

use serde_json::{Value, json};
use watchdesk_console::Console;
use watchdesk_console::view::{Draft, VerdictDraft};
use watchdesk_model::request::{Collected, Decision, Parked, Verdict};

use crate::inbox::Window;
use crate::scripted_source::{approval, parked, seen};
use crate::support::{Desk, TRACE, options, span, utc};

const RULES: &str = r#"
[[masking.rules]]
name = "person"
pattern = 'WHO<(.+?)>'
[[masking.rules]]
name = "phone"
pattern = 'TEL<(.+?)>'
[[masking.rules]]
pattern = 'NOTE<(.+?)>'
"#;
const VALUES: &str = "WHO<Zoë Xantho> TEL<+41 44 555 01 23> NOTE<asks mira@example.com about insulin>";
const COPIES: [&str; 5] = [
    "then XANTHO waits",
    r#"{"to": "Zo\u00eb"}"#,
    "/find?q=a%20xantho",
    "serial 044-555-01-23",
    "asks mira@example.com about insulin",
];
const TRACES_OF_THEM: [&str; 5] = ["xantho", "u00eb", "555-01", "№5550123", "insulin"];

fn desk() -> Desk {
    let desk = Desk::new();
    desk.configure(&utc(), RULES).unwrap();
    desk
}

fn restarted(Desk { console, dir }: Desk) -> Desk {
    drop(console);
    Desk { console: Console::open(options(dir.path())).unwrap(), dir }
}

fn saying(id: u64, text: &str) -> Value {
    span(id, Some(1), json!({"output.value": text}))
}

/// Enough steps and values that neither are all read for one more.
fn long_run(desk: &Desk) {
    let steps: Vec<_> = (100..300).map(|id| saying(id, &format!("harbourside NOTE<case {id} of ours>"))).collect();
    desk.push_spans("s", &steps);
}

#[test]
fn copies_leave_the_disk_whichever_comes_first_in_a_short_or_a_long_run() {
    for (is_long, value_first, is_indexed) in
        [(false, true, false), (false, false, true), (true, true, false), (true, false, true), (true, false, false)]
    {
        let mut desk = desk();
        if is_long {
            long_run(&desk);
        }
        let copies: Vec<_> = COPIES.iter().zip(10..).map(|(text, id)| saying(id, text)).collect();
        let mut arrivals = [copies, vec![saying(2, VALUES)]];
        arrivals.rotate_left(usize::from(value_first));
        for spans in arrivals {
            desk = restarted(desk);
            if is_indexed {
                desk.indexer.catch_up_index().unwrap();
            }
            desk.push_spans("s", &spans);
        }
        for text in TRACES_OF_THEM {
            assert!(!desk.holds(text), "{text}, long: {is_long}, value first: {value_first}, indexed: {is_indexed}");
        }
        assert_eq!((desk.found("xantho").len(), desk.found("waits").len()), (0, 1));
        desk.sql().execute("INSERT INTO search (search) VALUES ('integrity-check')", []).unwrap();
    }
}

#[test]
fn a_long_runs_subject_error_and_shared_history_are_masked_at_once() {
    let desk = desk();
    long_run(&desk);
    let mut history: Vec<_> =
        (0..200).map(|turn| json!({"role": "user", "content": format!("turn {turn} of a long talk")})).collect();
    history[0] = json!({"role": "user", "content": "it is xantho again"});
    let call = |id| span(id, Some(1), json!({"input.value": history}));
    let mut root = span(1, None, json!({"input.value": "Refund 1042 for xantho"}));
    root["status"] = json!({"code": 2, "message": "no account for xantho"});
    desk.push_spans("s", &[root, call(3), call(4)]);
    desk.indexer.catch_up_index().unwrap();
    desk.push_spans("s", &[saying(2, VALUES)]);
    assert!(!desk.holds("xantho"));
    let subject = desk.rows("").remove(0).rendered().subject.unwrap();
    assert!(subject.starts_with("Refund 1042 for [masked:person"), "{subject}");
}

/// Reading a damaged pack marks its run, so this shows what is not read.
#[test]
fn a_new_value_reads_neither_all_steps_nor_all_values_of_a_long_run() {
    let desk = desk();
    long_run(&desk);
    let filler: Vec<_> = (300..400).map(|id| saying(id, &"filler ".repeat(200))).collect();
    desk.push_spans("s", &filler);
    desk.push_spans("s", &[saying(10, "then XANTHO waits")]);
    desk.indexer.catch_up_index().unwrap();
    let sql = desk.sql();
    assert_eq!(
        sql.execute("UPDATE parts SET body = x'00' WHERE id = (SELECT id FROM parts LIMIT 1 OFFSET 2)", []),
        Ok(1)
    );
    assert!(sql.execute("UPDATE held_values SET form = 'unreadable'", []).unwrap() >= 200);
    desk.push_spans("s", &[saying(2, VALUES)]);
    assert!(!sql.prepare("SELECT 1 FROM search('xantho')").unwrap().exists([]).unwrap());
    assert!(!sql.prepare("SELECT 1 FROM damaged").unwrap().exists([]).unwrap());
}

fn asking(key: &str, arguments: Value) -> Parked {
    Parked { execution_id: Some(TRACE.to_owned()), ..parked(approval(key, &[("send", arguments)])) }
}

#[test]
fn a_run_and_its_requests_mask_each_other() {
    let requests = [asking("a", json!({"text": "for xantho"})), asking("b", json!({"text": VALUES}))];
    let run = |desk: &Desk| desk.push_spans("s", &[saying(10, "then XANTHO waits")]);
    for run_first in [true, false] {
        let desk = desk();
        if run_first {
            run(&desk);
        }
        requests.iter().for_each(|request| drop(desk.inbox.park(request).unwrap()));
        if !run_first {
            run(&desk);
        }
        desk.push_spans("s", &[saying(11, "bye xantho")]);
        assert!(!desk.holds("xantho"), "run first: {run_first}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_that_was_drafted_before_more_was_masked_sends_every_spelling_as_it_was() {
    let window = Window::open().await;
    window.configure(&utc(), RULES).unwrap();
    let arguments = |word: &str| {
        let inner = r#"{"to": "Zo\u00eb Xantho", "cc": "mira@example.com", "card": 4111111111111111}"#;
        json!({"inner": format!("{inner} {word}"), "text": format!("XANTHO, xantho or Zoë {word}: asks mira@example.com about insulin")})
    };
    window.push_spans("s", &[saying(2, "WHO<Zoë Xantho>")]);
    let request = asking("a", arguments("waits"));
    let row = window.parks(&request);
    let json = window.inbox.request(&row.id).unwrap().calls[0].json.replace("waits", "leaves");
    assert!(!json.to_lowercase().contains("xantho") && json.contains("insulin"));
    window.push_spans("s", &[saying(3, VALUES)]);
    let draft = Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json }] };
    window.inbox.decide(utc(), seen(&row), draft, false).await.unwrap();
    let sent = Decision::Verdicts(vec![Verdict::Edit(arguments("leaves"))]);
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Decision(sent));
    assert!(!window.holds("insulin"));
}

fn customer() -> Value {
    json!({"customer_name": "Anna Meier", "account_number": "10023456", "phone": "+41 44 555 01 23"})
}

#[test]
fn what_only_a_detector_finds_stays_in_a_runs_own_ids_and_names_whichever_comes_first() {
    let step = json!({
        "id": "acct-10023456", "name": "Anna Meier", "model": "ft-anna-meier", "child_execution_id": "anna-meier-2",
        "output": {"booked_to": 10023456, "file": "anna-meier.pdf"},
    });
    let copies = json!({
        "id": "refund-anna-meier-42", "status": "running", "agent": "anna_meier", "conversation_id": "41445550123",
        "parent_id": "acct-10023456", "steps": [step],
    });
    let mut values = copies.clone();
    values["steps"] = json!([{"id": "lookup", "output": customer()}]);
    for arrivals in [[&copies, &values], [&values, &copies]] {
        let desk = Desk::new();
        arrivals.into_iter().for_each(|arrival| desk.push(arrival.clone()));
        let about = Some("refund-anna-meier-42".to_owned());
        desk.inbox.park(&Parked { execution_id: about, ..parked(approval("a", &[("send", customer())])) }).unwrap();
        desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();

        let shown = desk.show("refund-anna-meier-42");
        assert_eq!(desk.found("agent:anna_meier conversation:41445550123"), ["refund-anna-meier-42"]);
        for masked in shown["protected"].as_array().unwrap() {
            assert!(masked["path"].as_str().unwrap().contains("/output/"), "{masked}");
        }
        let kept = shown["steps"].as_array().unwrap().iter().find(|one| one["id"] == step["id"]).unwrap();
        for field in ["name", "model", "child_execution_id"] {
            assert_eq!(kept[field], step[field]);
        }
        let output = kept["output"].to_string();
        assert!(!output.contains("10023456") && !output.contains("meier"), "{output}");
    }
}

#[test]
fn what_a_source_or_a_rule_protects_is_masked_in_ids_although_a_detector_knew_it_first() {
    let declared = json!({"id": "b", "output": customer(), "classifications": [{"path": "/output/account_number", "class": "sensitive"}]});
    let by_rule = json!({"id": "b", "output": "account number: 10023456!"});
    for protecting in [declared, by_rule] {
        let desk = Desk::new();
        desk.configure(&utc(), "[[masking.rules]]\npattern = 'number: ([0-9]+)!'").unwrap();
        for step in [json!({"id": "a", "output": customer()}), protecting, json!({"id": "acct-10023456"})] {
            desk.push(json!({"id": "run", "status": "running", "conversation_id": "of-10023456", "steps": [step]}));
        }
        assert!(!desk.holds("10023456"));
    }
}

#[test]
fn a_long_run_loses_earlier_copies_in_the_keys_of_attributes_and_in_what_spans_say() {
    let desk = desk();
    long_run(&desk);
    let attributes = [json!({"score.blue heron": "1"}), json!({"session.id": "red kite"})];
    let spans: Vec<_> = attributes.into_iter().zip(400..).map(|(one, id)| span(id, Some(1), one)).collect();
    desk.push_spans("s", &[span(1, None, json!({"session.id": "first"}))]);
    desk.push_spans("s", &spans);
    desk.indexer.catch_up_index().unwrap();
    assert!(desk.holds("heron") && desk.found("heron").is_empty());
    desk.push_spans("s", &[saying(2, "NOTE<blue heron> NOTE<red kite>")]);
    assert!(!desk.holds("heron") && !desk.holds("red kite"));
}
