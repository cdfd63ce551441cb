//! Rules for two people or a least role, and who has a request open.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use serde_json::json;
use watchdesk_console::view::{Draft, VerdictDraft};
use watchdesk_console::{Caller, Console, Result};
use watchdesk_model::request::{Collected, Decision, Parked, RequestRow, RequestState, Verdict};
use watchdesk_model::{Role, Timestamp};
use watchdesk_sources::NO_RUN;

use crate::inbox::{Window, refund};
use crate::people::{EMAIL, assert_refused, failure, passphrase};
use crate::scripted_source::{approval, approve, parked, question, reject, run_id, seen};
use crate::support::{options, utc};

const TWO: &str = "[[gate.rules]]\naction = 'ask'\npeople = 2";

/// With the admin ada, the investigator ines and the operator otto.
async fn team(rules: &str) -> (Window, [Caller; 3]) {
    let window = Window::open().await;
    let (ada, _) = window.access.set_up("ada", &passphrase("ada")).unwrap();
    let (ines, otto) = (window.hire(&ada, "ines", Role::Investigator), window.hire(&ada, "otto", Role::Operator));
    window.configure(&ada, rules).unwrap();
    (window, [ada, ines, otto])
}

fn call(key: &str, tool: &str) -> Parked {
    parked(approval(key, &[(tool, json!({"amount": 20, "note": "late"}))]))
}

fn edit(json: &str) -> Draft {
    Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json: json.to_owned() }] }
}

fn agree(row: &RequestRow) -> Draft {
    Draft::Agree { approval: row.first_approval.clone().unwrap().id }
}

impl Window {
    async fn decides(&self, who: &Caller, row: &RequestRow, draft: Draft) -> Result<RequestRow> {
        self.inbox.decide(who.clone(), seen(row), draft, true).await
    }

    async fn approves(&self, who: &Caller, row: &RequestRow) -> RequestState {
        self.decides(who, row, approve()).await.unwrap().state
    }

    fn first_of(&self, row: &RequestRow) -> Option<String> {
        self.inbox.request(&row.id).unwrap().row.first_approval.map(|first| first.by)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn two_different_people_approve_exactly_the_same() {
    let (window, [ada, ines, otto]) = team(TWO).await;
    let row = &window.asks(vec![refund(20)]).await[0];
    assert_eq!(window.approves(&otto, row).await, RequestState::Open);
    let again = window.access.authenticate("OTTO", &passphrase("otto")).unwrap();
    assert_refused(window.decides(&again, row, approve()).await, "otto has approved this already");
    assert_eq!((window.approves(&ines, row).await, window.effects().len()), (RequestState::Delivered, 1));
    assert_eq!(
        failure(window.decides(&ada, row, reject()).await),
        "otto and ines decided this request first: approved"
    );
    assert_eq!(window.audited_as("approve"), ["otto ok", "otto refused", "ines ok"]);
    let second = window.log().into_iter().rfind(|entry| entry.action == "approve").unwrap().detail.unwrap();
    assert!(second.ends_with("second of two, with otto; rule: ask * / * (2 people)"), "{second}");

    // A request that changes at its source starts over.
    let row = &window.asks(vec![refund(30)]).await[0];
    window.approves(&otto, row).await;
    let changed = &window.asks(vec![refund(3000)]).await[0];
    assert_eq!((window.approves(&ines, changed).await, window.effects().len()), (RequestState::Open, 1));
    assert_eq!(window.decides(&otto, changed, reject()).await.unwrap().state, RequestState::Delivered);
    assert_eq!(window.first_of(changed), None);

    // So does an edit.
    let request = call("edited", "refund");
    let row = window.parks(&request);
    let stale = agree(&window.decides(&otto, &row, approve()).await.unwrap());
    let first =
        window.decides(&ines, &row, edit(r#"{"amount": 5, "note": "x"}"#)).await.unwrap().first_approval.unwrap();
    assert_eq!((&*first.by, first.replaces.as_deref()), ("ines", Some("otto")));
    assert!(failure(window.decides(&ada, &row, stale).await).contains("has changed"));
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    window.decides(&otto, &row, edit(r#"{"note": "x", "amount": 5}"#)).await.unwrap();
    let sent = Decision::Verdicts(vec![Verdict::Edit(json!({"amount": 5, "note": "x"}))]);
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Decision(sent));

    // The second agrees to an answer without seeing what is masked in it.
    let request = parked(question("asked", None));
    let row = window.parks(&request);
    let draft = agree(&window.decides(&ada, &row, Draft::Text { text: EMAIL.into() }).await.unwrap());
    assert!(!json!(window.inbox.review(&row.id, &draft).unwrap()).to_string().contains(EMAIL) && !window.holds(EMAIL));
    window.decides(&otto, &row, draft).await.unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Decision(Decision::Answer(EMAIL.into())));

    // Of three who press at once, two count.
    let row = &window.parks(&call("raced", "refund"));
    let press = |who| window.decides(who, row, approve());
    let (one, two, three) = tokio::join!(press(&ada), press(&ines), press(&otto));
    let mut states = [one, two, three].map(|outcome| outcome.ok().map(|row| row.state));
    states.sort();
    assert_eq!(states, [None, Some(RequestState::Open), Some(RequestState::Decided)]);

    window.inbox.park_for_gate("crm", &call("gated", "wipe")).unwrap();
    let gated = window.inbox.inbox(false).unwrap().pop().unwrap();
    assert_refused(window.settings.always_allow(ada, seen(&gated)).await, "two people");
    assert_eq!((window.settings.gate_policy().unwrap().rules.len(), window.first_of(&gated)), (1, None));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_counts_only_while_its_account_and_the_rules_allow() {
    let (window, [ada, ines, otto]) = team("").await;
    let request = call("a", "refund");
    let row = &window.parks(&request);
    assert_eq!(window.approves(&otto, row).await, RequestState::Decided);
    window.configure(&ada, &format!("{TWO}\nrole = 'investigator'")).unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    assert_refused(window.decides(&otto, row, approve()).await, "two investigators or admins, and otto is an operator");
    assert!(window.inbox.approval_rule(&otto, &row.id).unwrap().unwrap().objection.is_some());

    window.approves(&ines, row).await;
    window.access.set_role(&ada, "ines", Role::Operator).unwrap();
    assert_eq!(window.inbox.inbox(false).unwrap()[0].first_approval, None);
    assert_eq!(window.approves(&ada, row).await, RequestState::Open);
    assert!(window.inbox.approval_rule(&ada, &row.id).unwrap().unwrap().shortage.is_some());

    // A new account under an old name is another person.
    window.configure(&ada, TWO).unwrap();
    window.approves(&otto, row).await;
    window.access.remove_user(&ada, "otto").unwrap();
    let otto = window.hire(&ada, "otto", Role::Operator);
    assert_eq!((window.inbox.park(&request).unwrap(), window.first_of(row)), (Collected::Open, None));

    window.approves(&otto, row).await;
    window.inbox.deny_all_calls(&otto, true).unwrap();
    window.inbox.deny_all_calls(&ada, false).unwrap();
    assert_eq!(window.approves(&ada, row).await, RequestState::Open);
    // A rule that goes sends nothing by itself.
    window.configure(&ada, "").unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    assert_eq!((window.approves(&ada, row).await, window.first_of(row)), (RequestState::Decided, None));

    window.configure(&ada, TWO).unwrap();
    window.parks(&Parked { expires_in_s: Some(60), ..call("late", "refund") });
    let late = window.inbox.inbox(false).unwrap().remove(0);
    window.approves(&ada, &late).await;
    window.inbox.sweep_requests(Timestamp::now().plus(TimeDelta::seconds(61))).unwrap();
    assert_eq!(failure(window.decides(&otto, &late, approve()).await), "this request has expired");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_first_approval_outlasts_a_restart_but_not_a_restore() {
    let (window, [ada, ines, _]) = team(TWO).await;
    let rows = [call("a", "refund"), call("b", "refund"), call("c", "refund")].map(|request| window.parks(&request));
    let (plain, protected) = (r#"{"amount": 5}"#, json!({"to": EMAIL}).to_string());
    let mut firsts = Vec::new();
    for (row, draft) in rows.iter().zip([edit(plain), edit(&protected), approve()]) {
        firsts.push(window.decides(&ada, row, draft).await.unwrap());
    }
    let file = window.dir.path().join("backup.db");
    window.back_up(&ada, &file).unwrap();

    let (dir, platform) = window.close().await;
    let window = Window::on(dir, platform).await;
    assert_eq!(window.decides(&ines, &rows[0], agree(&firsts[0])).await.unwrap().state, RequestState::Decided);
    assert!(!window.inbox.request(&rows[1].id).unwrap().can_agree);
    assert!(failure(window.decides(&ines, &rows[1], agree(&firsts[1])).await).contains("restart"));
    assert_eq!(window.decides(&ines, &rows[1], edit(&protected)).await.unwrap().state, RequestState::Decided);

    let (dir, platform) = window.close().await;
    Console::restore(options(dir.path()), Some(&file), true, Some(("ada", &passphrase("ada")))).unwrap();
    let window = Window::on(dir, platform).await;
    assert_eq!(window.approves(&ines, &rows[2]).await, RequestState::Open);
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_approves_their_own_start_and_everyone_sees_who_looks() {
    let (window, [ada, ines, otto]) =
        team("[[gate.rules]]\nserver = 'platform'\naction = 'ask'\nrole = 'operator'").await;
    window.platform.change(NO_RUN, |own| own.asks = vec![approval("apr-1", &[("run-agent", json!({}))])]);
    let rows = window.asks(vec![refund(20)]).await;
    window.edit(&format!(
        "INSERT INTO starts (state, source, agent, started_by, started_at, turn, origin, ticket, execution_id) VALUES
         ('unknown', 'platform', 'a', 'Otto', 0, '', '', 'apr-1', NULL),
         ('awaiting_approval', 'platform', 'a', 'ines', 0, '', '', NULL, '{}')",
        run_id("run")
    ));
    assert_eq!(rows.len(), 2);
    for row in &rows {
        let (starter, other) = if row.execution_id.is_some() { (&ines, &otto) } else { (&otto, &ines) };
        assert_refused(window.decides(starter, row, approve()).await, "started this run");
        assert_eq!(window.approves(other, row).await, RequestState::Delivered);
    }
    // A start that timed out never learns its run.
    let unnamed = window.asks(vec![refund(30)]).await.into_iter().find(|row| row.execution_id.is_some()).unwrap();
    window.edit(&format!(
        "INSERT INTO starts (state, source, agent, started_by, started_at, turn, origin)
         VALUES ('unknown', 'platform', 'a', 'ada', {}, '', '')",
        unnamed.asked_at.micros()
    ));
    assert_refused(window.decides(&ada, &unnamed, approve()).await, "ada started this run");

    let names = |who| window.inbox.request_viewers(who).into_iter().flat_map(|one| one.names).collect::<Vec<_>>();
    let view = |who, tab, row: Option<&RequestRow>| window.inbox.view_request(who, tab, row.map(|row| row.id.clone()));
    for (who, tab) in [(&otto, "1"), (&otto, "2"), (&ines, "1"), (&otto, "1")] {
        view(who, tab, rows.first()).unwrap();
    }
    assert_eq!(window.events.changes().borrow().viewers, 3);
    assert_eq!((names(&ada), names(&otto)), (vec!["ines".to_owned(), "otto".to_owned()], vec!["ines".to_owned()]));
    view(&otto, "1", None).unwrap();
    view(&ines, "1", None).unwrap();
    assert_eq!(names(&ada), ["otto"]);
    window.inbox.sweep_viewers(Instant::now() + Duration::from_secs(9));
    assert!(names(&ada).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn no_name_gets_round_a_rule_and_without_accounts_nothing_is_approved() {
    let window = Window::open().await;
    let rule = "[[gate.rules]]\nserver = 'crm'\ntool = 'refund*'";
    assert!(failure(window.configure(&utc(), &format!("{rule}\naction = 'allow'\npeople = 2"))).contains("\"ask\""));
    assert!(failure(window.configure(&utc(), &format!("{rule}\naction = 'ask'\npeople = 0"))).contains("1 or 2"));
    let narrower = "[[gate.rules]]\nserver = 'crm'\ntool = 'refund'\naction = 'ask'";
    window.configure(&utc(), &format!("{rule}\naction = 'ask'\npeople = 2\n{narrower}")).unwrap();
    let warnings = window.settings.rule_warnings(&window.settings.gate_policy().unwrap().rules).unwrap();
    assert!(warnings[0].as_ref().unwrap().contains("no account qualifies"));

    for (index, (gate, tool, holds)) in [
        (Some("crm"), "refund", true),
        (Some("CRM"), " Refund", true),
        (Some("crm"), EMAIL, true),
        (None, "refund_all", true),
        (Some("crm"), &format!("mail {EMAIL}"), false),
        (Some("files"), "refund", false),
        (None, "lookup", false),
    ]
    .into_iter()
    .enumerate()
    {
        let request = call(&index.to_string(), tool);
        gate.iter().for_each(|server| drop(window.inbox.park_for_gate(server, &request).unwrap()));
        let outcome = window.decides(&utc(), &window.parks(&request), approve()).await;
        assert_eq!(outcome.is_err_and(|error| error.to_string().contains("set up accounts")), holds, "{tool}");
    }

    // Only the calls that would run count.
    window.configure(&utc(), "[[gate.rules]]\ntool = 'refund'\naction = 'ask'\nrole = 'admin'").unwrap();
    let rows = window.asks(vec![approval("both", &[("refund", json!({})), ("lookup", json!({}))])]).await;
    let row = rows.iter().find(|row| row.execution_id.is_some()).unwrap();
    let no = || VerdictDraft::Reject { reason: String::new() };
    let draft = Draft::Verdicts { verdicts: vec![VerdictDraft::Approve, no()] };
    assert_refused(window.decides(&utc(), row, draft).await, "an admin");
    let draft = Draft::Verdicts { verdicts: vec![no(), VerdictDraft::Approve] };
    assert_eq!(window.decides(&utc(), row, draft).await.unwrap().state, RequestState::Delivered);
}
