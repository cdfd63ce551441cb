use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use watchdesk_console::view::{Draft, Seen, VerdictDraft};
use watchdesk_console::{Caller, Engine};
use watchdesk_model::limits::OPEN_REQUESTS;
use watchdesk_model::request::{RequestRow, RequestState};
use watchdesk_server::Serving;

use crate::harness::{Answer, Desk, JSON, one_span};

const ARGUMENTS: &str = r#"{"order":9007199254740993,"amount":20.10,"a":"mira@example.test"}"#;

/// The listener of an open window, and an agent that has its token.
struct Window {
    _engine: Engine,
    desk: Desk,
    bearer: String,
}

impl Window {
    fn open() -> Self {
        Self::on(Desk::start())
    }

    fn on(desk: Desk) -> Self {
        let engine = desk.runtime.block_on(Engine::for_window(&desk.console)).unwrap();
        let bearer = format!("Bearer {}", desk.console.keys.listener_token().unwrap().expose_secret());
        Self { _engine: engine, desk, bearer }
    }

    fn call(&self, query: &str, body: &str) -> TcpStream {
        let headers = [("Authorization", &*self.bearer), ("Content-Length", &body.len().to_string())];
        let mut stream = self.desk.begin("POST", &format!("/v1/requests{query}"), &headers);
        stream.write_all(body.as_bytes()).unwrap();
        stream
    }

    fn park(&self, body: &str) -> Answer {
        Answer::read(&self.call("", body))
    }

    /// A caller that waits on a new request, which is in the inbox when this returns.
    fn waiting(&self, body: &str) -> TcpStream {
        let (before, stream) = (self.inbox().len(), self.call("?wait=60", body));
        let mut changes = self.desk.console.events.changes();
        while self.inbox().len() == before {
            self.desk.runtime.block_on(changes.changed()).unwrap();
        }
        stream
    }

    fn withdraw(&self, rest: &str) -> Answer {
        self.desk.send("DELETE", &format!("/v1/requests/{rest}"), &[("Authorization", &self.bearer)], b"")
    }

    fn inbox(&self) -> Vec<RequestRow> {
        self.desk.console.inbox.inbox(false).unwrap()
    }

    fn decide(&self, draft: Draft) {
        let RequestRow { id, digest, .. } = self.inbox().remove(0);
        self.desk
            .runtime
            .block_on(self.desk.console.inbox.decide(Caller::default(), Seen { id, digest }, draft, true))
            .unwrap();
    }
}

fn approval(id: &str) -> String {
    format!(r#"{{"id":"{id}","kind":"approval","agent":"refund desk","tool":"refund","arguments":{ARGUMENTS}}}"#)
}

fn question(more: Value) -> String {
    let mut body = json!({"id": "q", "kind": "question", "agent": "billing", "message": "Which account?"});
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body.to_string()
}

fn verdict(verdict: VerdictDraft) -> Draft {
    Draft::Verdicts { verdicts: vec![verdict] }
}

fn told(answer: Answer) -> (u16, String) {
    (answer.status, String::from_utf8(answer.body).unwrap())
}

fn state(status: u16, state: &str) -> (u16, String) {
    (status, json!({"state": state}).to_string())
}

#[test]
fn the_token_is_needed_even_on_loopback() {
    let (window, body) = (Window::open(), approval("a"));
    for headers in [&[][..], &[("Authorization", "Bearer wrong")]] {
        assert_eq!(window.desk.post("/v1/requests", headers, body.as_bytes()).status, 401);
        assert_eq!(window.desk.send("DELETE", "/v1/requests/a?agent=b", headers, b"").status, 401);
    }
    let from_a_page = [("Authorization", &*window.bearer), ("Origin", "https://example.test")];
    assert_eq!(window.desk.post("/v1/requests", &from_a_page, body.as_bytes()).status, 403);
    assert_eq!(window.inbox(), []);
}

#[test]
fn an_approval_returns_the_exact_arguments_once() {
    let (window, body) = (Window::open(), approval("a"));
    assert_eq!(told(window.park(&body)), state(202, "open"));
    assert_eq!(told(Answer::read(&window.call("?wait=0.05", &body))), state(202, "open"));
    assert_eq!(window.park(&body.replace("20.10", "2010")).status, 409);
    assert_eq!(window.inbox().len(), 1);

    window.decide(verdict(VerdictDraft::Approve));
    assert_eq!(window.park(&body.replace("20.10", "2010")).status, 409);
    assert_eq!(told(window.park(&body)), (200, format!(r#"{{"decision":"approve","arguments":{ARGUMENTS}}}"#)));
    assert_eq!(told(window.park(&body)), state(410, "delivered"));
    assert_eq!(told(window.withdraw("a?agent=refund+desk")), state(410, "delivered"));
    assert_eq!(window.park(&body.replace("refund desk", "another agent")).status, 202);
}

#[test]
fn each_decision_has_its_answer() {
    let window = Window::open();
    let edited = r#"{"z":1.0,"order":9007199254740993}"#;
    let edit = format!(r#"{{"decision":"approve","arguments":{edited}}}"#);
    let ask = |id: &str, key: &str, value: Value| question(json!({"id": id, key: value}));
    for (body, draft, expected) in [
        (approval("a"), verdict(VerdictDraft::Edit { json: edited.into() }), &*edit),
        (
            approval("b"),
            verdict(VerdictDraft::Reject { reason: "no".into() }),
            r#"{"decision":"reject","reason":"no"}"#,
        ),
        (ask("c", "url", Value::Null), Draft::Text { text: "7".into() }, r#"{"decision":"answer","content":"7"}"#),
        (
            ask("d", "schema", json!({"type": "object"})),
            Draft::Json { json: r#"{"n": 0.10}"#.into() },
            r#"{"decision":"answer","content":{"n":0.10}}"#,
        ),
        (ask("e", "url", json!("https://example.test")), Draft::Accept, r#"{"decision":"answer","content":null}"#),
        (ask("f", "url", Value::Null), Draft::Decline, r#"{"decision":"decline"}"#),
        (ask("g", "url", Value::Null), Draft::Cancel, r#"{"decision":"cancel"}"#),
    ] {
        let caller = window.waiting(&body);
        window.decide(draft);
        assert_eq!(told(Answer::read(&caller)), (200, expected.to_owned()));
    }
}

#[test]
fn of_many_callers_one_gets_the_decision() {
    let (window, body) = (Window::open(), approval("a"));
    let mut callers = vec![window.waiting(&body)];
    callers.extend((0..7).map(|_| window.call("?wait=60", &body)));
    window.decide(verdict(VerdictDraft::Approve));

    let mut statuses: Vec<_> = callers.iter().map(|caller| Answer::read(caller).status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 410, 410, 410, 410, 410, 410, 410]);
}

#[test]
fn a_caller_that_hung_up_collects_nothing() {
    let (window, body) = (Window::open(), approval("a"));
    let mut caller = window.waiting(&body);
    caller.shutdown(Shutdown::Write).unwrap();
    assert_eq!(caller.read(&mut [0]).unwrap(), 0);

    window.decide(verdict(VerdictDraft::Approve));
    assert_eq!(window.inbox()[0].state, RequestState::Decided);
    assert_eq!(window.park(&body).status, 200);
}

#[test]
fn a_withdrawal_ends_the_wait_and_voids_a_decision() {
    let window = Window::open();
    let caller = window.waiting(&approval("run/1 ü"));
    assert_eq!(window.withdraw("run%2F1%20%C3%BC?agent=someone+else").status, 404);
    assert_eq!(window.withdraw("run%2F1%20%C3%BC").status, 400);
    assert_eq!(told(window.withdraw("run%2F1%20%C3%BC?agent=refund%20desk")), state(200, "withdrawn"));
    assert_eq!(told(Answer::read(&caller)), state(410, "withdrawn"));

    window.park(&approval("b"));
    window.decide(verdict(VerdictDraft::Approve));
    assert_eq!(told(window.withdraw("b?agent=refund+desk")), state(200, "withdrawn"));
    assert_eq!(told(window.park(&approval("b"))), state(410, "withdrawn"));
}

#[test]
fn expiry_ends_the_wait() {
    let window = Window::open();
    let answer = Answer::read(&window.call("?wait=60", &question(json!({"expires_in_s": 1}))));
    assert_eq!(told(answer), state(410, "expired"));
}

#[test]
fn stopping_tells_those_who_wait_to_call_again() {
    let mut window = Window::open();
    let caller = window.waiting(&approval("a"));
    window.desk.runtime.block_on(window.desk.listener.take().unwrap().stop());
    assert_eq!(told(Answer::read(&caller)), state(202, "open"));
}

#[test]
fn those_who_wait_leave_room_for_traces() {
    // With the usual room, a slow machine takes longer to fill it than the first caller waits.
    let window = Window::on(Desk::serving(Serving { body_memory: Some(256 << 10), ..Serving::default() }));
    let large = |id| approval(id) + &" ".repeat(60 << 10);
    let _callers = ["a", "b", "c", "d"].map(|id| window.waiting(&large(id)));

    let turned_away = Answer::read(&window.call("?wait=60", &large("e")));
    assert_eq!((turned_away.status, turned_away.header("retry-after")), (202, Some("1")));
    assert_eq!((window.desk.post("/v1/traces", &[JSON], &one_span()).status, window.inbox().len()), (200, 5));
}

#[test]
fn a_bad_request_is_refused_by_field_and_without_its_values() {
    let window = Window::open();
    for (body, cause) in [
        ("[\"private\"]".to_owned(), "one JSON object"),
        ("{\"private".to_owned(), "not valid JSON"),
        (question(json!({"id": null})), "`id` is missing"),
        (question(json!({"id": "private".repeat(40)})), "`id` must be a text of 1 to 256"),
        (question(json!({"agent": " "})), "`agent` must be"),
        (question(json!({"kind": "private"})), "`kind` must be one of question, approval"),
        (question(json!({"message": null})), "`message` is missing"),
        (question(json!({"expires_in_s": -1})), "`expires_in_s` must be"),
        (question(json!({"expires_in_s": u64::MAX})), "`expires_in_s` must be"),
        (question(json!({"url": "javascript:private"})), "`url` must be"),
        (question(json!({"url": "https://example.test", "schema": {}})), "not both"),
        (question(json!({"schema": {"type": "private"}})), "chema"),
        (question(json!({"kind": "approval"})), "`tool` is missing"),
        (question(json!({"kind": "approval", "tool": "t", "arguments": "private"})), "`arguments` must be an object"),
        (question(json!({"kind": "approval", "tool": "t", "risk": "private"})), "`risk` must be one of"),
    ] {
        let answer = window.park(&body);
        assert!(answer.status == 400 && answer.says(cause) && !answer.says("private"), "{:?}", told(answer));
    }
    for wait in ["61", "-1", "NaN", "soon", "1&wait=2"] {
        let answer = Answer::read(&window.call(&format!("?wait={wait}"), &approval("a")));
        assert!(answer.status == 400 && answer.says("from 0 to 60"), "{wait}");
    }
    assert_eq!(window.inbox(), []);
}

#[test]
fn a_field_that_is_not_known_is_shown_and_counts_as_the_body() {
    let window = Window::open();
    window.park(&question(json!({"args": {"amount": 20}})));
    assert!(window.desk.console.inbox.request(&window.inbox()[0].id).unwrap().value.is_some());
    assert_eq!(window.park(&question(json!({"args": {"amount": 2000}}))).status, 409);
}

#[test]
fn arguments_may_be_nested_up_to_the_limit() {
    let window = Window::open();
    let nested = |levels: usize| format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
    let refused = window.park(&approval("a").replace(ARGUMENTS, &nested(128)));
    assert!(refused.status == 400 && refused.says("128"));

    let caller = window.waiting(&approval("a").replace(ARGUMENTS, &nested(127)));
    window.desk.console.inbox.request(&window.inbox()[0].id).unwrap();
    window.decide(verdict(VerdictDraft::Approve));
    assert_eq!(told(Answer::read(&caller)), (200, format!(r#"{{"decision":"approve","arguments":{}}}"#, nested(127))));
}

#[test]
fn past_the_limit_a_new_request_is_refused_until_one_is_settled() {
    let window = Window::open();
    window.park(&approval("first"));
    // Copied in one statement, since ten thousand commits would take minutes.
    let database = rusqlite::Connection::open(window.desk.dir.path().join("watchdesk.db")).unwrap();
    let copy = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1)
        INSERT INTO requests (id, origin, digest, asked_at, ask)
        SELECT printf('%0*x', length(id), i), origin, digest, asked_at, ask FROM n, (SELECT * FROM requests LIMIT 1)";
    assert_eq!(database.execute(copy, [OPEN_REQUESTS as i64]).unwrap() as u64, OPEN_REQUESTS - 1);

    let refused = window.park(&approval("more"));
    assert!(refused.status == 429 && refused.says("10000"), "{:?}", told(refused));
    assert_eq!(window.park(&approval("first")).status, 202);
    window.withdraw("first?agent=refund+desk");
    assert_eq!(window.park(&approval("more")).status, 202);

    // It is full again, but not of this source's.
    let token = window.desk.console.tokens.add(&Caller::default(), "billing", None).unwrap().token;
    let window = Window { bearer: format!("Bearer {token}"), ..window };
    assert_eq!(window.park(&approval("own")).status, 202);
}
