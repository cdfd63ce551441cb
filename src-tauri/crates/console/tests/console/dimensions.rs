//! A run's user, tags, metadata and scores: kept, masked and found.

use serde_json::{Value, json};
use watchdesk_console::ExportFormat;
use watchdesk_console::view::EraseTarget;
use watchdesk_model::query::{Field, with_keyed_values};
use watchdesk_model::{PageRequest, Paging};

use crate::support::{Desk, TRACE, fixture, span, utc};

fn with_runs() -> Desk {
    let desk = Desk::new();
    desk.push(json!({"id": "a", "status": "completed", "user_id": "u-7", "tags": ["Beta", "early access"],
        "metadata": {"plan": "pro", "org": {"seats": 12}, "flags": ["x", "y"], "sales region": "Süd"},
        "scores": [{"name": "help", "value": 0.2}, {"name": "help", "value": 0.9}, {"name": "Tone check", "label": "pass"}]}));
    desk.push(json!({"id": "b", "status": "failed", "user_id": "U-7", "tags": "beta", "metadata": {"plan": "free", "age": "<18", "rate": 2.0},
        "scores": [{"name": "help", "value": 0.5, "label": "fair"}, {"name": "mood", "value": -1}, {"name": "ok", "value": true},
        {"name": "stars", "label": "4"}]}));
    desk.push(json!({"id": "c", "status": "completed"}));
    desk
}

fn sent(name: &str) -> Desk {
    let desk = Desk::new();
    desk.ingest.push_executions(&std::fs::read(fixture(&format!("senders/{name}.json"))).unwrap(), None).unwrap();
    desk
}

fn exported(desk: &Desk, format: ExportFormat) -> Vec<u8> {
    let mut out = Vec::new();
    desk.exports.export(&utc(), "", format, &mut out).unwrap();
    out
}

#[test]
fn each_is_a_term_and_survives_an_export() {
    let (desk, other) = (with_runs(), Desk::new());
    other.ingest.push_executions(&exported(&desk, ExportFormat::JsonLines), None).unwrap();
    for (query, found) in [
        ("user:u-7", "a"),
        ("-user:u-7", "bc"),
        ("user:\"\"", "c"),
        ("tag:BETA", "ab"),
        ("tag:beta -tag:\"early access\"", "b"),
        ("meta.Plan:PRO,free status:failed", "b"),
        ("-meta.plan:\"\"", "ab"),
        ("meta.org.seats:12 meta.org.seats:>9 meta.flags:y meta.\"sales region\":SÜD", "a"),
        ("meta.other:pro", ""),
        ("meta.age:=<18 meta.rate:=2 score.stars:4 score.stars:>3", "b"),
        ("score.help:<0.5", "a"),
        ("score.help:<=0.5 score.help:>=0.5", "ab"),
        ("-score.help:<0.5", "bc"),
        ("score.help:fair score.help:0.50 score.mood:<-0.5 score.ok:true score.ok:1", "b"),
        ("score.\"tone check\":pass", "a"),
        ("score.\"tone check\":<1", ""),
        ("score.help:\"\"", "c"),
    ] {
        for desk in [&desk, &other] {
            assert_eq!(desk.found(query).concat(), found, "{query}");
            assert_eq!(desk.browse.count(&utc(), query).unwrap(), found.len() as u64, "{query}");
        }
    }
    let view = desk.browse.execution(&desk.browse.resolve("a").unwrap()).unwrap();
    assert_eq!(view.dimensions.len(), 11);
    for id in ["a", "b"] {
        let view = desk.browse.execution(&desk.browse.resolve(id).unwrap()).unwrap();
        for query in view.dimensions.into_iter().map(|one| one.query.unwrap()) {
            assert!(desk.found(&query).contains(&id.to_owned()), "{query}");
        }
    }
    desk.push(json!({"id": "a", "status": "completed", "metadata": {"plan": "team"}}));
    assert_eq!([desk.found("meta.plan:pro,team tag:\"\""), desk.found("user:u-7")].concat(), ["a"]);
}

#[test]
fn keys_and_values_are_offered_and_mistakes_explained() {
    let desk = with_runs();
    for (typed, offered) in [
        ("-met", &["-meta."][..]),
        ("meta.s", &["meta.\"sales region\":", "meta.flags:", "meta.org.seats:"]),
        ("meta.plan:", &["meta.plan:free ", "meta.plan:pro "]),
        ("score.hel", &["score.help:"]),
        ("score.help:f", &["score.help:fair "]),
        ("tag:ea", &["tag:\"early access\" "]),
    ] {
        let texts: Vec<_> = desk.browse.complete(typed).unwrap().into_iter().map(|one| one.text).collect();
        assert_eq!(texts, offered, "{typed}");
    }
    let list =
        |query: &str| desk.browse.list(&utc(), &PageRequest { query: query.to_owned(), ..PageRequest::default() });
    for (query, advice) in [
        ("meta:pro", "meta.plan:pro"),
        ("meta.plan:", "No value"),
        ("score.help:<low", "a number or a label"),
        ("score.help<0.5", "No colon"),
        ("score.help:<0,5", "A comma"),
        ("metadata.plan:pro", "Did you mean \"meta\""),
        ("tags:beta", "Did you mean \"tag\""),
    ] {
        assert!(list(query).unwrap_err().to_string().contains(advice), "{query}");
    }
    assert!(list("meta.json store.rs:12 scope:read tab:2").is_ok());
}

#[test]
fn a_trace_has_them_from_any_span_in_any_order() {
    let spans = [
        span(1, None, json!({"metadata": {"plan": "pro"}, "langfuse.trace.tags": ["a"]})),
        span(
            2,
            Some(1),
            json!({"metadata": {"plan": "free", "env": "prod"}, "user.id": "u-7", "tag.tags": ["b", "a"]}),
        ),
        span(3, Some(1), json!({"gen_ai.evaluation.name": "help", "gen_ai.evaluation.score.value": 0})),
    ];
    let (together, apart, imported) = (Desk::new(), Desk::new(), Desk::new());
    together.push_spans("shop", &spans);
    spans.iter().rev().chain(&spans).for_each(|span| apart.push_spans("shop", std::slice::from_ref(span)));
    imported.ingest.push_executions(&exported(&apart, ExportFormat::JsonLines), None).unwrap();
    for desk in [together, apart, imported] {
        let shown = desk.show(TRACE);
        assert_eq!(
            json!([
                shown["user_id"],
                shown["tags"],
                shown["metadata"],
                shown["environment"],
                shown["scores"][0]["name"]
            ]),
            json!(["u-7", ["a", "b"], {"plan": "pro", "env": "prod"}, "prod", "help"])
        );
        assert_eq!(desk.found("user:u-7 tag:b meta.plan:pro -meta.plan:free score.help:<0.5"), [TRACE]);
    }
}

#[test]
fn a_files_scores_join_a_step_that_came_as_otlp_and_change_no_figure() {
    let observation = |id: u8, parent: Value, end: &str| {
        json!({"id": format!("{id:016x}"), "traceId": TRACE, "type": "SPAN", "name": "copy", "parentObservationId": parent,
            "startTime": "2026-03-10T09:00:00Z", "endTime": end})
    };
    let root = observation(1, Value::Null, "2026-03-10T09:00:01Z");
    let judged = observation(2, root["id"].clone(), "2026-03-10T09:00:05Z");
    let score = json!({"name": "help", "value": 0.2, "observationId": judged["id"], "comment": "By ann@example.com"});
    let download = json!({"observations": [root, judged], "scores": [score]}).to_string();
    let import = |desk: &Desk| assert_eq!(desk.ingest.push_executions(download.as_bytes(), None).unwrap().rejected, 0);
    let send = |desk: &Desk| desk.push_spans("shop", &[span(1, None, json!({})), span(2, Some(1), json!({}))]);

    let (file_first, file_last) = (Desk::new(), Desk::new());
    import(&file_first);
    assert_eq!(file_first.show(TRACE)["duration_ms"], 5000);
    [&file_first, &file_last].into_iter().for_each(send);
    assert_eq!(file_first.found("source:shop score.help:<0.5"), [TRACE]);
    for desk in [&file_first, &file_last] {
        import(desk);
        assert_eq!(desk.found("source:shop score.help:<0.5"), [TRACE]);
        let view = desk.browse.execution(&desk.browse.resolve(TRACE).unwrap()).unwrap();
        assert_eq!((view.dimensions.len(), &desk.show(TRACE)["step_count"]), (1, &json!(2)));
        assert!(!desk.holds("ann@example.com"));
    }
}

#[test]
fn a_user_who_is_named_is_masked_and_still_found() {
    let names = ["ines.varga@example.com", "Zoltux Qwarnick", "maria.okafor"];
    for user in names {
        let desk = Desk::new();
        let metadata = json!({"customer_name": "Yrvix Plombard", "plan": "pro"});
        desk.push(
            json!({"id": "own", "status": "completed", "user_id": user, "metadata": metadata, "tags": [names[0]]}),
        );
        desk.push(json!({"id": "other", "status": "completed", "user_id": "kim.osei@example.com"}));
        desk.push_spans("shop", &[
            span(1, None, json!({"user.id": user, "metadata": metadata, "langsmith.span.tags": format!("a, {}", names[0])})),
            span(2, Some(1), json!({"langfuse.trace.metadata.contact_name": "\"Vexa Drumlik\"",
                                    "langfuse.trace.metadata.phone": "\"5550 142\"", "ai.telemetry.metadata.api_key": "zq81secret"})),
        ]);
        let label = desk.show("own")["user_id"].as_str().unwrap().to_owned();
        let fingerprint = label.strip_prefix("[masked:").expect(user).rsplit(':').next().unwrap().trim_end_matches(']');
        let clicked = desk.browse.execution(&desk.browse.resolve(TRACE).unwrap()).unwrap().dimensions.remove(0).query;
        for query in [format!("user:{label}"), format!("user:{fingerprint}"), clicked.unwrap()] {
            assert_eq!(desk.found(&query), [TRACE, "own"], "{query}");
        }
        assert_eq!(desk.found("meta.plan:pro -meta.customer_name:\"\" shop,own"), [TRACE, "own"]);
        for clear in [user, names[0], "Plombard", "Drumlik", "5550 142", "zq81secret"] {
            assert!(!desk.holds(clear), "{clear}");
        }
        let imported = Desk::new();
        imported.ingest.push_executions(&exported(&desk, ExportFormat::JsonLines), None).unwrap();
        assert_eq!(imported.found(&format!("user:{label}")), [TRACE, "own"]);
    }
}

#[test]
fn what_is_protected_later_or_erased_leaves_the_index() {
    let (desk, ada) = Desk::with_admin();
    let filler = (10..90).map(|id| span(id, Some(1), json!({})));
    let first = span(2, Some(1), json!({"metadata": {"case": "zqcase-81", "plan": "zqplan"}, "user.id": "zquser"}));
    desk.push_spans("shop", &filler.chain([first]).collect::<Vec<_>>());
    assert_eq!(desk.found("meta.case:zqcase-81"), [TRACE]);
    let classified = json!({"ref": "zqcase-81", "watchdesk.classifications": {"/attributes/ref": "sensitive"}});
    desk.push_spans("shop", &[span(3, Some(1), classified)]);
    let rows =
        "SELECT 1 FROM dimensions WHERE value LIKE 'zq%81' UNION SELECT 1 FROM span_abouts WHERE about LIKE '%zqcase%'";
    assert!(!desk.sql().prepare(rows).unwrap().exists([]).unwrap());

    let target = EraseTarget::Executions { ids: vec![desk.browse.resolve(TRACE).unwrap()] };
    desk.maintenance.erase(&ada, &target, "asked for").unwrap();
    assert!(!desk.holds("zqplan") && !desk.holds("zquser") && !desk.holds("zqcase"));
}

#[test]
fn a_summary_has_them_and_counts_failed_tool_calls() {
    let desk = Desk::new();
    let tool = |status| json!({"kind": "tool", "name": "t", "status": status});
    desk.push(json!({"id": "r", "status": "completed", "user_id": "u-7", "revision": "2.14", "environment": "prod",
        "tags": ["a"], "steps": [tool("failed"), tool("completed"), {"kind": "model", "status": "failed"}]}));
    let csv = String::from_utf8(exported(&desk, ExportFormat::Csv)).unwrap();
    assert!(csv.contains(",leak_count,user_id,revision,environment,tags,failed_tool_calls"), "{csv}");
    assert!(csv.contains(r#",0,u-7,2.14,prod,"[""a""]",1"#), "{csv}");
}

#[test]
fn a_thread_id_under_any_name_makes_a_conversation() {
    let desk = sent("vercel-thread");
    assert_eq!(["chat-threadId", "chat-sessionId"].map(|id| desk.found(&format!("conversation:{id}")).len()), [2, 2]);
}

#[test]
fn a_trace_has_the_input_and_output_that_its_sender_declares() {
    for name in ["adk-new-message", "trace-output-set-on-child"] {
        let desk = sent(name);
        let shown = desk.show(&desk.found("")[0]);
        assert_eq!(shown["subject"], "Is the blue tandem in stock?", "{name}");
        assert_eq!(shown["conclusion"], "Yes, two are in the Leeds shop.", "{name}");
    }
    let desk = Desk::new();
    let both = json!({"langfuse.observation.input": "own", "langfuse.trace.input": {"question": "Any tandems?"},
                      "langfuse.observation.output": "own", "langfuse.trace.output": "Two."});
    desk.push_spans(
        "shop",
        &[span(1, None, json!({"input.value": "GET /ask", "output.value": "200"})), span(2, Some(1), both)],
    );
    let shown = desk.show(TRACE);
    assert_eq!(
        json!([shown["subject"], shown["input"], shown["output"], shown["steps"][1]["input"]]),
        json!(["Any tandems?", {"question": "Any tandems?"}, "Two.", "own"])
    );
}

#[test]
fn the_subject_is_the_users_words_wherever_they_are() {
    let of_kind = |kind, input: Value| json!({"openinference.span.kind": kind, "input.value": input});
    let call = |words| of_kind("LLM", json!([["system", "Be brief."], ["user", words]]));
    for steps in [
        [of_kind("CHAIN", json!({"a": 1, "b": 2})), of_kind("TOOL", json!({"q": "stock list"})), call("Any tandems?")],
        [
            of_kind("CHAIN", json!({"args": ["visit-4"]})),
            of_kind("LLM", json!([["system", "Warm up."]])),
            call("Any tandems?"),
        ],
        [json!({}), of_kind("RETRIEVER", json!("Any tandems?")), call("Context: none. Question: Any tandems?")],
        [json!({}), of_kind("CHAIN", json!("You are a shop's assistant.")), call("Any tandems?")],
        [json!({}), call("Any tandems?"), of_kind("AGENT", json!("Count the stock."))],
        [json!({}), of_kind("AGENT", json!("Any tandems?")), call("Plan an answer.")],
    ] {
        let desk = Desk::new();
        let spans: Vec<_> =
            (1..).zip(&steps).map(|(id, plain)| span(id, (id > 1).then_some(1), plain.clone())).collect();
        desk.push_spans("shop", &spans);
        assert_eq!(desk.show(TRACE)["subject"], "Any tandems?", "{steps:?}");
    }
}

#[test]
fn a_masked_user_leads_to_their_conversations_and_filters_offer_what_runs_have() {
    let desk = Desk::new();
    let runs = [("ines", "c1", "pro"), ("kim", "c2", "<18"), ("ines", "c3", "pro"), ("kim", "c1", "pro")];
    let document = |((user, conversation, plan), n): ((&str, &str, &str), u32)| {
        json!({"id": n, "status": "completed", "started_at": 1_773_000_000 + n, "user_id": format!("{user}@example.com"),
               "conversation_id": conversation, "metadata": {"plan": plan}, "scores": [{"name": "helpful", "value": n}]})
    };
    desk.push(runs.into_iter().zip(1..).map(document).collect());
    let about = desk.browse.dimensions_of(&[desk.browse.resolve("1").unwrap()]).unwrap().remove(0);
    let (user, by) = (about[0].query.clone().unwrap(), utc());
    let page = |after| desk.browse.conversations_matching(&by, &user, &Paging { after, limit: 1 }).unwrap();
    let first = page(None);
    let second = page(first.next.clone());
    assert_eq!((first.rows[0].key.id.as_str(), second.rows[0].key.id.as_str(), &second.next), ("c1", "c3", &None));

    let matches = |field, key| {
        let choices = desk.browse.filter_choices(&by, "", field, key).unwrap().into_iter();
        Vec::from_iter(
            choices.map(|one| desk.rows(&with_keyed_values("meta.other:\"\"", field, key, &[one.value])).len()),
        )
    };
    assert_eq!(matches(Field::Meta, "plan"), [3, 1]);
    assert_eq!(matches(Field::User, ""), [2, 2]);
    assert_eq!(matches(Field::Score, "helpful"), [1, 2, 3, 4]);
}
