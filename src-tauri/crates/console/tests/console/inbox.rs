use chrono::TimeDelta;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_console::Engine;
use watchdesk_console::view::{Draft, EraseTarget, ErrorCode, JsonValue, Resolution, VerdictDraft};
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::config::{Config, Masking, Rule};
use watchdesk_model::request::{Ask, Collected, Decision, Parked, RequestRow, RequestState, Verdict};
use watchdesk_model::{Risk, Role, Timestamp, marked};

use crate::scripted_source::{Fault, Scripted, approval, approve, parked, question, seen};
use crate::support::{Desk, utc};

pub struct Window {
    desk: Desk,
    pub platform: Scripted,
    _engine: Engine,
}

impl std::ops::Deref for Window {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl Window {
    pub async fn open() -> Self {
        Self::on(tempfile::tempdir().unwrap(), Scripted::default()).await
    }

    pub async fn close(self) -> (TempDir, Scripted) {
        self._engine.stop().await;
        (self.desk.dir, self.platform)
    }

    pub async fn on(dir: TempDir, platform: Scripted) -> Self {
        let desk = Desk { console: platform.console(dir.path()), dir };
        Self { _engine: Engine::for_window(&desk).await.unwrap(), desk, platform }
    }

    /// Has the run ask this, and gives the open requests.
    pub async fn asks(&self, asks: Vec<Ask>) -> Vec<RequestRow> {
        self.platform.change("run", |run| run.asks = asks);
        self.sync.sync_once("platform", |_| {}).await.unwrap();
        self.inbox.inbox(false).unwrap()
    }

    pub fn parks(&self, request: &Parked) -> RequestRow {
        assert_eq!(self.inbox.park(request).unwrap(), Collected::Open);
        self.inbox.inbox(false).unwrap().pop().unwrap()
    }

    pub fn effects(&self) -> Vec<Decision> {
        self.platform.with("run", |run| run.effects.iter().map(|(_, decision)| decision.clone()).collect())
    }

    pub fn audited(&self) -> Vec<String> {
        let entries = self.audit.audit_entries(&utc(), &AuditFilter::default()).unwrap();
        let entries = entries.iter().filter(|entry| !entry.action.starts_with("source_"));
        entries.map(|entry| format!("{} {}", entry.action, entry.outcome)).collect()
    }

    /// What the agent is given when the arguments, as they are offered for editing, are changed by `change`.
    async fn edited(&self, arguments: &str, change: impl Fn(&str) -> String) -> Collected {
        let request = parked(approval(arguments, &[("tool", serde_json::from_str(arguments).unwrap())]));
        let row = self.parks(&request);
        let json = change(&self.inbox.request(&row.id).unwrap().calls[0].json);
        self.inbox
            .decide(utc(), seen(&row), Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json }] }, false)
            .await
            .unwrap();
        self.inbox.park(&request).unwrap()
    }
}

pub fn refund(amount: u32) -> Ask {
    approval("call", &[("refund", json!({"amount": amount}))])
}

fn edit(arguments: &str) -> Collected {
    Collected::Decision(Decision::Verdicts(vec![Verdict::Edit(serde_json::from_str(arguments).unwrap())]))
}

fn json_draft(json: Value) -> Draft {
    Draft::Json { json: json.to_string() }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_double_click_sends_once_and_both_attempts_are_audited() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    let (first, second) = tokio::join!(
        window.inbox.decide(utc(), seen(row), approve(), false),
        window.inbox.decide(utc(), seen(row), approve(), false)
    );
    let (won, lost) = if first.is_ok() { (first, second) } else { (second, first) };
    assert_eq!((won.unwrap().state, window.effects().len()), (RequestState::Delivered, 1));
    assert!(lost.unwrap_err().to_string().contains("decided this request first"));
    let mut audited = window.audited();
    audited.sort();
    assert_eq!(audited, ["approve ok", "approve refused", "send ok"]);
    // A sync that still shows the old question does not open it again.
    assert_eq!(window.asks(vec![refund(20)]).await, []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_changed_on_screen_is_refused_and_the_new_one_needs_its_own_decision() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.platform.change("run", |run| run.asks = vec![refund(2000)]);
    let refused = window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap();
    let open = window.inbox.inbox(false).unwrap();
    assert_eq!((refused.state, window.effects().len(), open.len()), (RequestState::Withdrawn, 0, 1));
    assert_eq!(window.inbox.request(&row.id).unwrap().replaced_by.as_ref(), Some(&open[0].id));
    let stale = watchdesk_console::view::Seen { digest: row.digest.clone(), ..seen(&open[0]) };
    assert!(window.inbox.decide(utc(), stale, approve(), false).await.is_err());
    assert_eq!(window.audited(), ["approve ok", "send refused", "approve refused"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn someone_at_the_source_decides_first_or_cancels() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.platform.change("run", |run| run.asks.clear());
    assert_eq!(
        window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap().state,
        RequestState::SettledElsewhere
    );

    let row = &window.asks(vec![question("q", None)]).await[0];
    window.platform.change("run", |run| run.cancelled = true);
    window.asks(Vec::new()).await;
    assert_eq!(
        (window.inbox.request(&row.id).unwrap().row.state, window.effects().len()),
        (RequestState::Withdrawn, 0)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_reply_is_an_unknown_outcome_until_the_source_is_read_again() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.platform.with("run", |run| run.fault = Some(Fault::DropsReply));
    window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap();
    // Even a person who asks to open it again is told what the source knows.
    assert_eq!(
        window.inbox.resolve_unknown(utc(), &row.id, Resolution::Reopen).await.unwrap().state,
        RequestState::Delivered
    );
    assert_eq!(
        (window.audited().join(", "), window.effects().len()),
        ("approve ok, send failed, send ok".to_owned(), 1)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_calls_each_needs_its_own_verdict() {
    let window = Window::open().await;
    let rows = window.asks(vec![approval("both", &[("a", json!({})), ("b", json!({}))]), refund(20)]).await;
    assert!(
        window
            .inbox
            .decide(utc(), seen(&rows[0]), approve(), false)
            .await
            .unwrap_err()
            .to_string()
            .contains("its own verdict")
    );
    window.inbox.decide(utc(), seen(&rows[1]), approve(), false).await.unwrap();
    assert_eq!((window.effects().len(), window.inbox.inbox(false).unwrap()[0].title.as_str()), (1, "a, b"));
    assert_eq!(window.inbox.refuse_all(utc(), rows.iter().map(seen).collect(), "No.".to_owned()).await.unwrap(), 1);
    assert_eq!(window.effects()[1], Decision::Verdicts(vec![Verdict::Reject("No.".to_owned()); 2]));
}

#[tokio::test(flavor = "multi_thread")]
async fn high_risk_needs_a_confirmation_and_only_a_window_decides() {
    let window = Window::open().await;
    let mut ask = refund(20);
    ask.calls[0].risk = Some(Risk::High);
    let row = &window.asks(vec![ask]).await[0];
    assert!(window.inbox.review(&row.id, &approve()).unwrap().needs_confirmation);
    assert!(window.inbox.decide(utc(), seen(row), approve(), false).await.is_err());
    let command = window.platform.console(window.dir.path());
    assert_eq!(command.inbox.decide(utc(), seen(row), approve(), true).await.unwrap_err().code(), ErrorCode::Refused);
    assert_eq!(window.inbox.decide(utc(), seen(row), approve(), true).await.unwrap().state, RequestState::Delivered);
}

#[tokio::test(flavor = "multi_thread")]
async fn once_accounts_exist_deciding_needs_one() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    let (admin, _) = window.access.set_up("ada", &"correct horse".into()).unwrap();
    window.access.add_user(&admin, "olu", Role::Operator, &"battery staple".into()).unwrap();
    assert_eq!(window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap_err().code(), ErrorCode::Refused);
    let olu = window.access.authenticate("olu", &"battery staple".into()).unwrap();
    assert_eq!(window.inbox.decide(olu, seen(row), approve(), false).await.unwrap().decided_by.as_deref(), Some("olu"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_decision_that_cannot_be_audited_is_not_made() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window
        .sql()
        .execute("CREATE TRIGGER broken BEFORE INSERT ON audit BEGIN SELECT raise(ABORT, 'no'); END", [])
        .unwrap();
    assert!(window.inbox.decide(utc(), seen(row), approve(), false).await.is_err());
    assert_eq!((window.inbox.inbox(false).unwrap()[0].state, window.effects().len()), (RequestState::Open, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_keeps_digits_invisible_characters_and_untouched_masked_values() {
    let window = Window::open().await;
    for arguments in [
        r#"{"account": 9007199254740993, "note": "a"}"#,
        r#"{"path": "x\u202Ey\u200b", "card": 4111111111111111, "password": "p\\n%41", "note": "a"}"#,
        r#"{"to": ["Bob@Example.com", "bob@example.com"], "eve@example.com": {"note": "a"}}"#,
        r#"{"note": "a", "body": "{\"to\": \"z\\u00f6e@example.com\"}"}"#,
    ] {
        let given = window.edited(arguments, |json| {
            assert!(!json.contains(['\u{202e}', '\u{200b}', '@']));
            json.replace("\"a\"", "\"b\"")
        });
        assert_eq!(given.await, edit(&arguments.replace("\"a\"", "\"b\"")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_in_changed_text_or_in_a_new_place_stands_for_its_original() {
    let window = Window::open().await;
    let given = window
        .edited(r#"{"text": "Tell bob@example.com and eve@example.com soon"}"#, |json| json.replace("soon", "now"));
    assert_eq!(given.await, edit(r#"{"text": "Tell bob@example.com and eve@example.com now"}"#));
    let given = window.edited(r#"{"from": 4111111111111111}"#, |json| json.replace("from", "to"));
    assert_eq!(given.await, edit(r#"{"to": 4111111111111111}"#));

    let row = window.parks(&parked(question("q", None)));
    let foreign = Draft::Text { text: "Use [masked:email:abcdef]".to_owned() };
    assert!(window.inbox.review(&row.id, &foreign).unwrap().problems[0].message.contains("not one of this request's"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_is_validated_reaches_the_agent_whole_and_is_stored_masked() {
    let window = Window::open().await;
    let schema = json!({"type": "object", "required": ["to"], "properties": {
        "to": {"enum": ["bob@example.com", "eve@example.com"]}, "n": {"type": "integer", "maximum": 9007199254740993u64},
        "cc": {"type": "string", "format": "email"}, "pin": {"type": "string", "writeOnly": true},
    }});
    let request = parked(question("q", Some(schema)));
    let row = window.parks(&request);
    let wrong = window.inbox.review(&row.id, &json_draft(json!({"n": 9007199254740994u64, "cc": "nobody"}))).unwrap();
    let mut paths: Vec<_> = wrong.problems.iter().map(|problem| problem.path.as_str()).collect();
    paths.sort();
    assert_eq!(paths, ["/cc", "/n", "/to"]);

    let shown = serde_json::to_string(&window.inbox.request(&row.id).unwrap().schema).unwrap();
    let eve = marked::masks(&shown).nth(1).unwrap().label();
    let typed = json!({"to": eve, "n": 0, "cc": "zed@example.org", "pin": "quixotic"});
    let review = serde_json::to_string(&window.inbox.review(&row.id, &json_draft(typed.clone())).unwrap()).unwrap();
    assert!(review.contains("zed@example.org") && !review.contains("quixotic"));
    window.inbox.decide(utc(), seen(&row), json_draft(typed), false).await.unwrap();
    let whole = json!({"to": "eve@example.com", "n": 0, "cc": "zed@example.org", "pin": "quixotic"});
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Decision(Decision::Answer(whole)));
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Gone(RequestState::Delivered));
    assert!(!["eve@", "zed@", "quixotic"].iter().any(|value| window.holds(value)));

    let (admin, _) = window.access.set_up("ada", &"correct horse".into()).unwrap();
    let answer = serde_json::to_string(&window.inbox.request(&row.id).unwrap().decision).unwrap();
    let reveal =
        |mask: marked::Mask| window.reveals.reveal(&admin, &mask.value_id(&row.values_of).unwrap(), "check").unwrap();
    let revealed: Vec<_> = marked::masks(&answer).map(|mask| reveal(mask).expose_secret().to_owned()).collect();
    assert_eq!(revealed, ["eve@example.com", "zed@example.org", "quixotic"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pushed_request_conflicts_expires_and_is_withdrawn() {
    let window = Window::open().await;
    let later = |minutes| window.inbox.sweep_requests(Timestamp::now().plus(TimeDelta::minutes(minutes))).unwrap();
    let request =
        |id: &str| Parked { expires_in_s: Some(3600), ..parked(approval(id, &[("tool", json!({"a": 1, "b": 2}))])) };
    let rows = ["left", "approved", "withdrawn"].map(|id| window.parks(&request(id)));
    let dead = window.parks(&parked(question("dead", None)));
    window.inbox.decide(utc(), seen(&dead), Draft::Decline, false).await.unwrap();
    let with = |arguments| Parked { ask: approval("left", &[("tool", arguments)]), ..request("left") };
    assert_eq!(window.inbox.park(&with(json!({"b": 2, "a": 1}))).unwrap(), Collected::Open);
    assert_eq!(window.inbox.park(&with(json!({"a": 1, "b": 3}))).unwrap(), Collected::Conflict);

    for row in &rows[1..] {
        assert_eq!(window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap().state, RequestState::Decided);
    }
    assert_eq!(window.inbox.withdraw("desk", "withdrawn").unwrap(), Some(RequestState::Withdrawn));
    later(6);
    assert_eq!(window.inbox.request(&dead.id).unwrap().row.state, RequestState::Withdrawn);
    assert!(window.inbox.request(&rows[1].id).unwrap().row.note.unwrap().contains("five minutes"));
    assert_eq!(window.inbox.park(&request("approved")).unwrap(), Collected::Open);
    later(61);
    let told = ["left", "approved", "withdrawn"].map(|id| window.inbox.park(&request(id)).unwrap());
    assert_eq!(told, [RequestState::Expired, RequestState::Withdrawn, RequestState::Withdrawn].map(Collected::Gone));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imported_parked_run_is_shown_cannot_be_answered_and_can_be_dismissed() {
    let window = Window::open().await;
    let sample = std::fs::read(crate::support::fixture("executions.jsonl")).unwrap();
    window.ingest.push_executions(&sample, None).unwrap();
    let [row] = &window.inbox.inbox(false).unwrap()[..] else { panic!("one request") };
    assert_eq!((row.answerable, row.title.as_str()), (false, "Which account should be settled?"));
    assert_eq!(row.execution_id, window.browse.resolve("run-5521").ok());
    assert!(window.inbox.decide(utc(), seen(row), Draft::Decline, false).await.is_err());
    window.inbox.dismiss(&utc(), &row.id).unwrap();
    window.ingest.push_executions(&sample, None).unwrap();
    assert_eq!(window.inbox.inbox(false).unwrap(), []);

    window.push(json!({"id": "next", "status": "awaiting_approval"}));
    assert_eq!(window.inbox.inbox(false).unwrap().len(), 1);
    window.push(json!({"id": "next", "status": "completed"}));
    assert_eq!(window.inbox.inbox(true).unwrap()[0].state, RequestState::SettledElsewhere);

    window.push(json!({"id": "asks", "status": "interop_pending"}));
    let own = window.parks(&Parked { execution_id: Some("asks".to_owned()), ..parked(question("q", None)) });
    assert_eq!(window.inbox.requests_of(&window.browse.resolve("asks").unwrap()).unwrap(), [own]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_arrives_later_masks_its_request_and_erasing_takes_the_request_too() {
    let window = Window::open().await;
    let ask = approval("c", &[("tool", json!({"who": "Quenby Xantho", "what": "harbourside"}))]);
    let request = Parked { execution_id: Some("run-1".to_owned()), ..parked(ask) };
    let row = window.parks(&request);
    window.push(json!({"id": "run-1", "status": "awaiting_approval", "input": {"name": "Quenby Xantho"},
        "input_agent_visibility": {"/name": "forbidden"}}));
    let view = window.inbox.request(&row.id).unwrap();
    let JsonValue::Object { items, .. } = &view.calls[0].arguments.value else { panic!("an object") };
    assert_eq!((view.masked_values, items.len(), window.inbox.inbox(false).unwrap().len()), (1, 2, 1));
    assert!(!window.holds("xantho"));

    let (admin, _) = window.access.set_up("ada", &"correct horse".into()).unwrap();
    let target = EraseTarget::Executions { ids: vec![view.row.execution_id.unwrap()] };
    window.maintenance.erase(&admin, &target, "asked").unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Gone(RequestState::Withdrawn));
    assert_eq!(window.inbox.inbox(true).unwrap(), []);
    assert!(!window.holds("harbourside"));
}

#[tokio::test(flavor = "multi_thread")]
async fn rules_and_find_by_value_reach_requests_without_a_run() {
    let window = Window::open().await;
    let request = parked(approval("c", &[("tool", json!({"badge": "EMP-774411", "n": 1}))]));
    let row = window.parks(&request);
    let rules = vec![Rule { pattern: Some(r"EMP-\d+".to_owned()), ..Rule::default() }];
    window
        .settings
        .apply_config(&utc(), Config { masking: Masking { rules, ..Masking::default() }, ..Config::default() })
        .unwrap();
    window.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert!(!window.holds("774411"));
    let json = window.inbox.request(&row.id).unwrap().calls[0].json.replace(": 1", ": 2");
    window
        .inbox
        .decide(utc(), seen(&row), Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json }] }, false)
        .await
        .unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), edit(r#"{"badge": "EMP-774411", "n": 2}"#));

    let (admin, _) = window.access.set_up("ada", &"correct horse".into()).unwrap();
    let found = window.reveals.find_by_value(&admin, &"EMP-774411".into(), "").unwrap();
    assert_eq!((found.executions, found.holders.records.len()), (0, 1));
    window
        .maintenance
        .erase(&admin, &EraseTarget::Found { fingerprint: found.fingerprint, executions: 0 }, "asked")
        .unwrap();
    assert_eq!(window.inbox.inbox(true).unwrap(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_password_stays_masked_when_the_run_shows_the_answer() {
    let window = Window::open().await;
    let schema = json!({"properties": {"pin": {"type": "string", "writeOnly": true}, "where": {"type": "string"}}});
    let row = &window.asks(vec![question("q", Some(schema))]).await[0];
    window
        .inbox
        .decide(utc(), seen(row), json_draft(json!({"pin": "quixotic", "where": "north"})), false)
        .await
        .unwrap();
    window.asks(Vec::new()).await;
    assert_eq!(window.show("run")["output"]["answer"]["where"], "north");
    assert!(!window.holds("quixotic"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unknown_outcome_is_not_closed_while_the_run_waits_nor_opened_once_it_has_ended() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.platform.with("run", |run| run.fault = Some(Fault::TimesOut));
    assert_eq!(
        window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap().state,
        RequestState::OutcomeUnknown
    );
    let refusal = window.inbox.resolve_unknown(utc(), &row.id, Resolution::Delivered).await.unwrap_err();
    assert!(refusal.to_string().contains("still waits"));
    window.platform.change("run", |run| run.cancelled = true);
    window.asks(Vec::new()).await;
    assert_eq!(
        window.inbox.resolve_unknown(utc(), &row.id, Resolution::Reopen).await.unwrap().state,
        RequestState::Withdrawn
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_dismissed_without_its_source_returns_with_it() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.sources.remove_source(&utc(), "platform", false).unwrap();
    window.inbox.dismiss(&utc(), &row.id).unwrap();
    window.platform.console(window.dir.path()).sync.sync_once("platform", |_| {}).await.unwrap();
    assert_eq!(window.inbox.inbox(false).unwrap().iter().map(|row| &row.id).collect::<Vec<_>>(), [&row.id]);
}
