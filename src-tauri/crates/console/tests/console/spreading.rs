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

/// Reading a damaged pack fails, so this shows what is not read.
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
