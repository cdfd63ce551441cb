use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_console::view::{Gap, GapKind, GuidePartKind, LastRequest};
use watchdesk_console::{Caller, Encoding, config_from_toml};
use watchdesk_model::Timestamp;
use watchdesk_model::query::Clock;

use crate::support::{Desk, span, utc};

fn set_prices(desk: &Desk, models: &[&str]) {
    let rows: Vec<_> =
        models.iter().map(|model| format!("[[prices]]\nmodel = '{model}'\ninput = 1.0\noutput = 2.0")).collect();
    desk.settings.apply_config(&utc(), config_from_toml(&rows.join("\n")).unwrap()).unwrap();
}

fn priced_desk() -> Desk {
    let desk = Desk::new();
    set_prices(&desk, &["m-1"]);
    desk
}

/// A call that lacks nothing, but for the attributes that are named.
fn call_without(names: &[&str]) -> Value {
    let mut call = json!({
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1",
        "gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 9,
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}],
    });
    call.as_object_mut().unwrap().retain(|key, _| !names.iter().any(|name| key.contains(name)));
    call
}

fn under_root(call: Value) -> Vec<Value> {
    vec![span(1, None, json!({})), span(2, Some(1), call)]
}

fn send(desk: &Desk, service: &str, scope: &str, trace: u64, mut spans: Vec<Value>) {
    spans.iter_mut().for_each(|span| span["traceId"] = format!("{trace:032x}").into());
    let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": service}}]});
    let request =
        json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]});
    assert_eq!(desk.ingest.push_otlp(request.to_string().as_bytes(), Encoding::Json).unwrap().rejections, []);
}

fn gaps(desk: &Desk, source: &str) -> Vec<Gap> {
    let senders = desk.connect.arrivals(&utc()).unwrap().senders;
    senders.into_iter().find(|sender| sender.run.source == source).unwrap().gaps
}

fn kinds(desk: &Desk, source: &str) -> Vec<GapKind> {
    gaps(desk, source).iter().map(|gap| gap.kind).collect()
}

#[test]
fn each_gap_is_named_and_the_next_whole_run_clears_it() {
    let mut under_way = span(2, Some(1), call_without(&[]));
    let now = format!("{}000", Timestamp::now().micros());
    (under_way["startTimeUnixNano"], under_way["endTimeUnixNano"]) = (now.clone().into(), now.into());
    let partly_counted = [under_root(call_without(&[])), vec![span(3, Some(1), call_without(&["usage"]))]].concat();
    let cases = [
        (vec![under_way], GapKind::NoRootYet),
        (vec![span(2, Some(1), call_without(&[]))], GapKind::NoRoot),
        (under_root(json!({})), GapKind::NoModelCalls),
        (under_root(call_without(&["messages"])), GapKind::NoContent),
        (under_root(call_without(&["usage"])), GapKind::NoTokens),
        (partly_counted, GapKind::NoTokens),
        (under_root(call_without(&["model"])), GapKind::NoModelName),
    ];
    let desk = priced_desk();
    for (number, (spans, kind)) in (1..).zip(cases) {
        let service = format!("shop-{number}");
        send(&desk, &service, "shop", number * 2, spans);
        assert_eq!(kinds(&desk, &service), [kind]);
        send(&desk, &service, "shop", number * 2 + 1, under_root(call_without(&[])));
        assert_eq!(kinds(&desk, &service), []);
    }
}

#[test]
fn a_health_check_another_sender_or_another_format_hides_no_gap() {
    let desk = priced_desk();
    send(&desk, "shop", "shop", 1, under_root(call_without(&["messages"])));
    send(&desk, "shop", "shop", 2, under_root(json!({})));
    send(&desk, "bank", "bank", 3, under_root(call_without(&[])));
    desk.push(json!({"id": "own", "status": "completed"}));
    assert_eq!((kinds(&desk, "shop"), kinds(&desk, "bank")), (vec![GapKind::NoContent], vec![]));
    assert_eq!(desk.connect.arrivals(&utc()).unwrap().senders.len(), 2);
}

#[test]
fn a_refused_call_and_an_embedding_need_no_content() {
    let desk = priced_desk();
    let mut refused = under_root(call_without(&["messages", "usage"]));
    refused[1]["status"] = json!({"code": 2, "message": "overloaded"});
    send(&desk, "shop", "shop", 1, refused);
    let embedding = json!({
        "gen_ai.operation.name": "embeddings", "gen_ai.request.model": "m-1",
        "gen_ai.usage.input_tokens": 8,
    });
    send(&desk, "index", "index", 2, under_root(embedding));
    assert_eq!((kinds(&desk, "shop"), kinds(&desk, "index")), (vec![], vec![]));
}

#[test]
fn the_advice_on_content_names_the_senders_own_switch() {
    let desk = priced_desk();
    let switches = [
        ("shop", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ("openinference.instrumentation.crewai", "OPENINFERENCE_HIDE_INPUTS"),
        ("openinference.instrumentation.openai_agents", "OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA"),
        ("opentelemetry.instrumentation.openai.v1", "TRACELOOP_TRACE_CONTENT"),
        ("pydantic-ai", "include_content"),
    ];
    for (trace, (scope, switch)) in (1..).zip(switches) {
        send(&desk, "shop", scope, trace, under_root(call_without(&["messages"])));
        assert!(gaps(&desk, "shop")[0].advice.contains(switch), "{scope}");
    }
}

#[test]
fn only_the_model_without_a_price_is_named_until_it_has_one() {
    let desk = priced_desk();
    let mut own = call_without(&[]);
    own["gen_ai.request.model"] = "house-7b".into();
    send(&desk, "shop", "shop", 1, [under_root(call_without(&[])), vec![span(3, Some(1), own)]].concat());
    let titles: Vec<_> = gaps(&desk, "shop").into_iter().map(|gap| gap.title).collect();
    assert_eq!(titles, ["No price for house-7b"]);
    set_prices(&desk, &["m-1", "house-7b"]);
    assert_eq!(kinds(&desk, "shop"), []);
}

#[test]
fn a_refusal_stands_until_something_is_accepted_and_it_has_been_quiet() {
    let (desk, start) = (priced_desk(), Timestamp::now());
    let at = |seconds| start.plus(TimeDelta::seconds(seconds));
    let note = |seconds, accepted, message: &str| {
        let (route, message) = ("POST /v1/traces".to_owned(), message.to_owned());
        desk.connect.note_request(LastRequest { at: at(seconds), route, accepted, message });
    };
    let standing = |seconds| {
        let refusals = desk.connect.arrivals(&Caller::at(Clock { now: at(seconds), ..utc().clock })).unwrap().refusals;
        refusals.iter().map(|refused| format!("{} x{}", refused.message, refused.count)).collect::<Vec<_>>()
    };
    note(0, false, "token");
    note(1, false, "path");
    note(2, false, "token");
    assert_eq!(standing(3600), ["token x2", "path x1"]);
    note(3, true, "kept");
    assert_eq!(standing(30), ["token x2", "path x1"]);
    note(50, false, "path");
    note(55, true, "kept");
    assert_eq!(standing(70), ["path x2"]);
    assert!(standing(120).is_empty());
}

#[test]
fn the_lines_have_the_token_where_it_is_needed_and_only_for_an_admin() {
    let desk = priced_desk();
    let environment = |address: &str| {
        desk.app.update_listener(|state| state.address = Some(address.to_owned()));
        let parts = desk.connect.guides(&utc()).unwrap().into_iter().flat_map(|guide| guide.parts);
        parts.filter(|part| part.kind == GuidePartKind::Environment).map(|part| part.text + "\n").collect::<String>()
    };
    assert_eq!(desk.connect.guides(&utc()).unwrap(), []);
    let token = secrecy::ExposeSecret::expose_secret(&desk.keys.listener_token().unwrap()).to_owned();
    let local = environment("[::1]:4400");
    assert!(local.contains("=http://[::1]:4400\n") && !local.contains("Bearer") && !local.contains(&token));
    let open = environment("0.0.0.0:4400");
    assert!(open.contains("=http://127.0.0.1:4400\n") && open.contains(&format!("Bearer%20{token}\n")));

    desk.access.set_up("ada", &"a long enough passphrase".into()).unwrap();
    let signed_out = environment("0.0.0.0:4400");
    assert!(signed_out.contains("Bearer%20TOKEN\n") && !signed_out.contains(&token));
}
