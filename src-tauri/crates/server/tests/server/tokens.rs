//! What a sender's token reaches, and what it does not.

use std::io::Write;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use watchdesk_console::Caller;
use watchdesk_model::Summary;
use watchdesk_model::request::RequestRow;
use watchdesk_server::Serving;

use crate::harness::{Answer, Desk, JSON, fixture, one_span};

const TRACE: &str = "000000000000000000000000000000a1";

struct Agent<'a> {
    desk: &'a Desk,
    bearer: String,
}

impl<'a> Agent<'a> {
    fn named(desk: &'a Desk, name: &str) -> Self {
        Self::of_source(desk, name, None)
    }

    fn of_source(desk: &'a Desk, name: &str, source: Option<&str>) -> Self {
        let added = desk.console.tokens.add(&Caller::default(), name, source).unwrap();
        Self { desk, bearer: format!("Bearer {}", added.token) }
    }

    fn with_default(desk: &'a Desk) -> Self {
        Self { desk, bearer: format!("Bearer {}", desk.console.keys.listener_token().unwrap().expose_secret()) }
    }

    fn send(&self, method: &str, path: &str, body: &[u8]) -> Answer {
        self.desk.send(method, path, &[JSON, ("Authorization", &self.bearer)], body)
    }

    fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, body.to_string().as_bytes())
    }

    fn span(&self, id: &str) {
        let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": "billing"}}]});
        let spans = json!([{"spans": [{"traceId": TRACE, "spanId": id, "name": "work"}]}]);
        let answer = self.post("/v1/traces", json!({"resourceSpans": [{"resource": resource, "scopeSpans": spans}]}));
        assert_eq!(answer.json(), json!({}));
    }

    fn log(&self, span: &str, text: &str) {
        let records = json!([{"logRecords": [{"traceId": TRACE, "spanId": span, "body": {"stringValue": text}}]}]);
        assert_eq!(self.post("/v1/logs", json!({"resourceLogs": [{"scopeLogs": records}]})).status, 200);
    }

    fn park(&self, run: &str) -> u16 {
        self.post("/v1/requests", question(run)).status
    }
}

fn question(run: &str) -> Value {
    json!({"id": "q", "kind": "question", "agent": "desk", "message": "Which?", "execution_id": run})
}

fn run_of(desk: &Desk, source: &str) -> Summary {
    let mut rows: Vec<_> = desk.rows().into_iter().filter(|run| run.source == source).collect();
    assert_eq!(rows.len(), 1, "{source}");
    rows.remove(0)
}

fn exported(desk: &Desk, source: &str) -> Value {
    let mut out = Vec::new();
    desk.console.exports.export_one(&Caller::default(), &run_of(desk, source).id, &mut out).unwrap();
    serde_json::from_slice(&out).unwrap()
}

fn inbox(desk: &Desk) -> Vec<RequestRow> {
    desk.console.inbox.inbox(false).unwrap()
}

fn revoke(desk: &Desk, name: &str) {
    desk.console.tokens.revoke(&Caller::default(), name).unwrap();
}

#[test]
fn spans_and_logs_stay_out_of_the_same_trace_of_another_source() {
    for has_token in [true, false] {
        let desk = Desk::start();
        let billing = if has_token { Agent::named(&desk, "billing") } else { Agent::with_default(&desk) };
        let other = Agent::named(&desk, "other");
        other.log("00000000000000a1", "before the span");
        billing.span("00000000000000a1");
        let before = exported(&desk, "billing");
        assert!(!before.to_string().contains("before the span"));

        other.log("00000000000000a1", "after the span");
        ["00000000000000a1", "00000000000000a2"].into_iter().for_each(|id| other.span(id));
        assert_eq!(exported(&desk, "billing"), before);
        let (own, text) = (run_of(&desk, "other"), exported(&desk, "other").to_string());
        assert_eq!((own.external_id.as_str(), own.step_count), (TRACE, 2));
        assert!(text.contains("before the span") && text.contains("after the span"));

        // Its export finds it again.
        desk.console.ingest.push_executions(text.as_bytes(), None).unwrap();
        assert_eq!((desk.rows().len(), exported(&desk, "billing")), (2, before));
    }
}

#[test]
fn coding_agents_of_two_sources_share_no_turn() {
    let (desk, sent) = (Desk::start(), fixture("senders/claude-code.json"));
    let shapes = ["one", "two"].map(|name| {
        assert_eq!(Agent::named(&desk, name).send("POST", "/v1/executions", &sent).status, 200);
        let own = desk.rows().into_iter().filter(|run| run.source == name);
        let mut shapes: Vec<_> = own.map(|run| run.step_count).collect();
        shapes.sort();
        shapes
    });
    assert!(!shapes[0].is_empty() && shapes[0] == shapes[1]);
    assert_eq!(desk.rows().len(), 2 * shapes[0].len());
}

#[test]
fn the_own_format_cannot_name_another_source_or_its_run() {
    let desk = Desk::start();
    let (billing, other) = (Agent::named(&desk, "billing"), Agent::named(&desk, "other"));
    billing.post("/v1/executions", json!({"id": "mira@example.test", "status": "running"}));
    let before = exported(&desk, "billing");
    assert!(before["watchdesk_id"].is_string());
    for (path, source) in [("/v1/executions?source=billing", "billing"), ("/v1/executions", "other")] {
        let mut copy = before.clone();
        (copy["source"], copy["status"]) = (source.into(), "failed".into());
        assert_eq!(other.post(path, copy).status, 200);
    }
    assert_eq!((desk.rows().len(), exported(&desk, "billing")), (2, before));
    run_of(&desk, "other");
}

#[test]
fn a_request_is_its_sources_own_and_attaches_only_to_that_ones_runs() {
    let desk = Desk::start();
    let (billing, other, any) =
        (Agent::named(&desk, "billing"), Agent::named(&desk, "other"), Agent::with_default(&desk));
    let shown = || inbox(&desk).into_iter().map(|row| (row.source, row.execution_id)).collect::<Vec<_>>();
    billing.post("/v1/executions", json!({"id": "early", "status": "running"}));
    assert_eq!(billing.park("late"), 202);
    for stranger in [&other, &any] {
        assert_eq!(stranger.send("DELETE", "/v1/requests/q?agent=desk", b"").status, 404);
    }
    // The same id with another body would be a conflict, if it were the same request.
    assert_eq!(other.park("early"), 202);
    other.post("/v1/executions", json!({"id": "late", "status": "running"}));
    assert_eq!(shown(), [("billing".to_owned(), None), ("other".to_owned(), None)]);

    billing.post("/v1/executions", json!({"id": "late", "status": "running"}));
    assert_eq!(shown()[0], ("billing".to_owned(), Some(watchdesk_model::ExecutionId::of("billing", "late"))));
    assert_eq!(other.send("DELETE", "/v1/requests/q?agent=desk", b"").status, 200);
    assert_eq!((shown().len(), billing.park("late")), (1, 202));
}

#[test]
fn a_new_token_of_the_source_takes_over_its_requests() {
    let desk = Desk::start();
    let (old, new) = (Agent::named(&desk, "billing"), Agent::of_source(&desk, "renewed", Some("BILLING")));
    assert_eq!(old.park("run"), 202);
    revoke(&desk, "billing");
    assert_eq!((old.park("run"), new.park("run"), inbox(&desk).len()), (401, 202, 1));
    revoke(&desk, "renewed");
    assert_eq!((inbox(&desk).len(), Agent::named(&desk, "billing").park("run")), (0, 410));
}

#[test]
fn revoking_ends_the_calls_in_progress() {
    let desk = Desk::start();
    for (name, agent) in [("billing", Agent::named(&desk, "billing")), ("default", Agent::with_default(&desk))] {
        let body = question(name).to_string();
        let headers = [JSON, ("Authorization", &*agent.bearer), ("Content-Length", &body.len().to_string())];
        let mut changes = desk.console.events.changes();
        let (sending, mut waiting) =
            (desk.begin("POST", "/v1/traces", &headers), desk.begin("POST", "/v1/requests?wait=60", &headers));
        waiting.write_all(body.as_bytes()).unwrap();
        while inbox(&desk).is_empty() {
            desk.runtime.block_on(changes.changed()).unwrap();
        }
        revoke(&desk, name);
        for answer in [Answer::read(&sending), Answer::read(&waiting), agent.send("POST", "/v1/traces", &one_span())] {
            assert!(answer.status == 401 && answer.says("revoked"), "{name}");
        }
    }
    assert_eq!(Agent::with_default(&desk).park("default"), 202);
    assert!(desk.rows().is_empty());
}

#[test]
fn on_loopback_a_mistyped_token_is_refused_and_a_dummy_password_is_not() {
    let desk = Desk::start();
    let mut agent = Agent::named(&desk, "billing");
    agent.bearer.pop();
    assert_eq!(agent.send("POST", "/v1/traces", &one_span()).status, 401);
    assert_eq!(desk.post("/v1/traces", &[JSON, ("Authorization", "Bearer dummy")], &one_span()).status, 200);
}

#[test]
fn behind_a_public_url_loopback_needs_a_token_too() {
    let desk = Desk::serving(Serving { public_url: Some("https://desk.example".to_owned()), ..Serving::default() });
    for path in ["/v1/traces", "/v1/logs", "/v1/executions", "/api/public/otel/v1/traces"] {
        assert_eq!(desk.post(path, &[JSON], &one_span()).status, 401, "{path}");
    }
    assert_eq!(desk.send("GET", "/healthz", &[], b"").status, 200);
    assert_eq!(Agent::named(&desk, "billing").send("POST", "/v1/traces", &one_span()).status, 200);
    assert!(desk.state().needs_token);
}

#[test]
fn metrics_need_a_token_and_hold_none_of_a_senders_words() {
    let desk = Desk::start();
    let (agent, gone) = (Agent::named(&desk, "billing"), Agent::named(&desk, "gone"));
    revoke(&desk, "gone");
    assert_eq!(desk.send("GET", "/metrics", &[], b"").status, 401);
    assert_eq!(gone.send("GET", "/metrics", b"").status, 401);
    agent.span("00000000000000a1");
    agent.send("POST", "/v1/traces", b"mira");
    agent.send("POST", "/mira", b"");
    agent.send("POST", "/v1/executions", b"{\"id\": \"mira\", \"status\": \"failed\"}\n{\"id\": []}");
    agent.park("mira");

    let answer = agent.send("GET", "/metrics", b"");
    assert_eq!(answer.header("content-type"), Some("text/plain; version=0.0.4"));
    for line in [
        "sender_requests_total{route=\"traces\"} 2",
        "ingest_kept_total{route=\"traces\"} 1",
        "ingest_kept_total{route=\"logs\"} 0",
        "ingest_kept_total{route=\"executions\"} 1",
        "ingest_rejected_total{route=\"executions\"} 1",
        "refusals_total{reason=\"no_token\"} 1",
        "refusals_total{reason=\"revoked_token\"} 1",
        "refusals_total{reason=\"invalid\"} 1",
        "refusals_total{reason=\"not_found\"} 1",
        "waiting_requests 1",
    ] {
        assert!(answer.says(&format!("\nwatchdesk_{line}\n")), "{line}");
    }
    // No engine runs here, so nothing is indexed.
    assert!(answer.says("\nwatchdesk_index_lag_records ") && !answer.says("\nwatchdesk_index_lag_records 0"));
    assert!(!answer.says("mira") && !answer.says("billing"));
}
