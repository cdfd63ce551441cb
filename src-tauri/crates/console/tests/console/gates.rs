use serde_json::json;
use watchdesk_console::relay::Report;
use watchdesk_console::view::Resolution;
use watchdesk_model::policy::{SeenServer, SeenTool};
use watchdesk_model::request::{Collected, Parked, RequestRow, RequestState};
use watchdesk_model::{Role, Timestamp};

use crate::inbox::Window;
use crate::people::{KEY, assert_refused, failure};
use crate::scripted_source::{approval, approve, parked, seen};
use crate::support::{Desk, utc};

const RUN: &str = "connection-1";

fn call(id: &str, tool: &str) -> Parked {
    Parked { execution_id: Some(RUN.to_owned()), ..parked(approval(id, &[(tool, json!({}))])) }
}

fn held(desk: &Desk, server: &str, request: &Parked) -> RequestRow {
    desk.inbox.park_for_gate(server, request).unwrap();
    desk.inbox.inbox(false).unwrap().pop().unwrap()
}

/// Approved, and in the gate's hands.
async fn collected(desk: &Desk, id: &str) -> RequestRow {
    let row = held(desk, "crm", &call(id, "wipe"));
    desk.inbox.decide(utc(), seen(&row), approve(), true).await.unwrap();
    assert!(matches!(desk.inbox.park(&call(id, "wipe")).unwrap(), Collected::Decision(_)));
    row
}

fn state(desk: &Desk, row: &RequestRow) -> RequestState {
    desk.inbox.request(&row.id).unwrap().row.state
}

fn rules(desk: &Desk) -> Vec<String> {
    desk.settings.gate_policy().unwrap().rules.iter().map(ToString::to_string).collect()
}

fn lists(desk: &Desk, tools: &[(&str, bool)]) {
    let tools = tools.iter().map(|&(name, reads)| SeenTool { name: name.into(), read_only: Some(reads) }).collect();
    desk.settings.add_seen(SeenServer { name: "crm".into(), tools }).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_collected_decision_ends_as_its_gate_reports() {
    let window = Window::open().await;
    let _connection = window.relay.open_connection("crm", RUN).unwrap();
    for (id, report, end) in [
        ("a", Report::Arrived(None), RequestState::Delivered),
        ("b", Report::NotSent(format!("No way to {KEY}.")), RequestState::Withdrawn),
        ("c", Report::Unknown("The line broke.".into()), RequestState::OutcomeUnknown),
    ] {
        let row = collected(&window, id).await;
        window.inbox.sweep_requests(Timestamp::now()).unwrap();
        assert_eq!(window.inbox.park(&call(id, "wipe")).unwrap(), Collected::Gone(RequestState::Sending));
        window.inbox.take_reports(&[("desk".into(), id.into(), report)]).unwrap();
        window.inbox.take_reports(&[("desk".into(), id.into(), Report::NotSent("Too late.".into()))]).unwrap();
        assert_eq!(state(&window, &row), end);
    }
    let sends: Vec<_> =
        window.log().into_iter().filter(|entry| entry.action == "send").map(|one| one.outcome).collect();
    assert_eq!(sends, ["ok", "refused", "failed"]);
    assert!(!window.holds(KEY));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gate_that_dies_with_a_decision_leaves_its_outcome_to_a_person() {
    let window = Window::open().await;
    let connection = window.relay.open_connection("crm", RUN).unwrap();
    let rows = [collected(&window, "a").await, collected(&window, "b").await];
    drop(connection);
    window.inbox.sweep_requests(Timestamp::now()).unwrap();
    // Nobody would collect a second decision, so it is never open again.
    let choices = [(Resolution::Delivered, RequestState::Delivered), (Resolution::Reopen, RequestState::Withdrawn)];
    for (row, (resolution, end)) in rows.iter().zip(choices) {
        assert_eq!(state(&window, row), RequestState::OutcomeUnknown);
        assert_eq!(window.inbox.resolve_unknown(utc(), &row.id, resolution).await.unwrap().state, end);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn always_allow_adds_a_rule_for_exactly_the_tool_that_a_gate_holds() {
    let window = Window::open().await;
    window.configure(&utc(), "[[gate.rules]]\nserver = 'crm'\ntool = 'note'\naction = 'ask'\nrisk = 'low'").unwrap();
    for (id, tool, why) in [("a", "*", "`*`"), ("b", "get_*", "`*`"), ("c", KEY, "protected")] {
        let row = held(&window, "crm", &call(id, tool));
        assert!(failure(window.settings.always_allow(utc(), seen(&row)).await).contains(why), "{tool}");
    }
    // A sender that names the gate's run is still no gate.
    window.inbox.park(&call("d", "wipe")).unwrap();
    let pushed = window.inbox.inbox(false).unwrap().pop().unwrap();
    assert!(failure(window.settings.always_allow(utc(), seen(&pushed)).await).contains("MCP gate"));

    for tool in ["note", "lookup"] {
        let row = held(&window, "crm", &call(tool, tool));
        assert_eq!(window.settings.always_allow(utc(), seen(&row)).await.unwrap().state, RequestState::Decided);
    }
    assert_eq!(rules(&window), ["allow crm / note (low risk)", "allow crm / lookup"]);
    assert!(window.log().iter().any(|entry| entry.detail.as_deref() == Some("gate rule added: allow crm / lookup")));
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_admin_allows_tools() {
    let (desk, ada) = Desk::with_admin();
    let oli = desk.hire(&ada, "oli", Role::Operator);
    lists(&desk, &[("lookup", true)]);
    let row = held(&desk, "crm", &call("a", "wipe"));
    assert_refused(desk.settings.always_allow(utc(), seen(&row)).await, "admin");
    assert_refused(desk.settings.allow_read_only(&oli, "crm", &["lookup".into()]), "admin");
    assert_eq!((rules(&desk).len(), state(&desk, &row)), (0, RequestState::Open));
    desk.settings.allow_read_only(&ada, "crm", &["lookup".into()]).unwrap();
    assert_eq!(desk.audited_as("config_apply"), ["(not signed in) refused", "oli refused", "ada ok"]);
}

#[test]
fn read_only_tools_are_allowed_by_name_and_never_over_a_rule() {
    let desk = Desk::new();
    desk.configure(&utc(), "[[gate.rules]]\ntool = '*-env'\naction = 'deny'").unwrap();
    lists(&desk, &[("lookup", true), ("fickle", true), ("get-env", true), ("get_*", true), ("wipe", false)]);
    let shown = desk.settings.gate_servers().unwrap().remove(0).read_only;
    assert_eq!(shown, ["fickle", "lookup"]);
    lists(&desk, &[("fickle", false), ("wipe", true)]);
    assert!(failure(desk.settings.allow_read_only(&utc(), "crm", &shown)).contains("nothing was allowed"));
    desk.settings.allow_read_only(&utc(), "crm", &shown[1..]).unwrap();
    assert_eq!(rules(&desk), ["deny * / *-env", "allow crm / lookup"]);
}

#[test]
fn a_protected_name_is_not_kept_among_the_tools_seen() {
    let desk = Desk::new();
    lists(&desk, &[("lookup", true), ("mail_ida.berg@example.org", true), ("open_EMP-774411", true)]);
    desk.configure(&utc(), "[[masking.rules]]\npattern = 'EMP-[0-9]+'").unwrap();
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert_eq!(desk.settings.gate_servers().unwrap()[0].read_only, ["lookup"]);
    assert!(!desk.holds("ida.berg") && !desk.holds("774411"));
}
