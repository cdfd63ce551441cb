use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_console::relay::{GateConnection, Outbox, Report, Reports};
use watchdesk_console::{Console, Sender};
use watchdesk_model::request::{Collected, RequestId, RequestState};
use watchdesk_model::{Execution, Status, Step, StepKind, Timestamp};

use crate::inbox::Window;
use crate::scripted_source::{approve, seen};
use crate::support::{Desk, options, utc};

const ID: &str = "6f1c2f0e-8f0b-4c55-9a57-3d1f0c6b7a01";
const OTHER: &str = "6f1c2f0e-8f0b-4c55-9a57-3d1f0c6b7a02";
const EMAIL: &str = "ida.berg@example.org";

fn connection(desk: &Desk, id: &str) -> GateConnection {
    GateConnection::new(desk, &Sender::default(), "crm".to_owned(), id.to_owned()).unwrap()
}

fn outbox(desk: &Desk, machine: &TempDir, id: &str) -> Arc<Outbox> {
    let outbox = Outbox::open(Some(machine.path()), ("https://team.example", &"token".into()), "crm", id).unwrap();
    outbox.set_recipient(connection(desk, id).terms().unwrap().recipient);
    outbox
}

fn snapshot(input: Value) -> Execution {
    let (id, name) = ("call".to_owned(), "lookup".to_owned());
    let step = Step { id, name, kind: StepKind::Tool, status: Status::Running, input: Some(input), ..Step::default() };
    let (agent, updated_at) = (Some("desk".to_owned()), Some(Timestamp::now()));
    Execution {
        id: ID.to_owned(),
        agent,
        status: Status::Running,
        updated_at,
        steps: vec![step],
        ..Execution::default()
    }
}

fn push(desk: &Desk) {
    desk.ingest.push_executions(&serde_json::to_vec(&snapshot(json!({}))).unwrap(), Some("crm")).unwrap();
}

fn look(gate: &GateConnection, id: &str) -> (RequestId, Collected) {
    let request = json!({"id": id, "kind": "approval", "agent": "desk", "tool": "wipe", "secret_arguments": []});
    let (_, id, collected) = gate.look(request.to_string().as_bytes()).unwrap();
    (id, collected)
}

#[tokio::test]
async fn a_silent_gate_is_given_up_and_may_come_back() {
    let window = Window::open().await;
    let gate = connection(&window, ID);
    let lease = gate.renew_lease().unwrap();
    push(&window);
    let ids = ["held", "running"].map(|id| look(&gate, id).0);
    let running = window.inbox.request(&ids[1]).unwrap().row;
    window.inbox.decide(utc(), seen(&running), approve(), true).await.unwrap();
    assert!(matches!(look(&gate, "running").1, Collected::Decision(_)));
    // The lease outlasts a restart. From here on, only this test looks at it.
    let (dir, _) = window.close().await;
    drop((gate, lease));
    let desk = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    let (gate, row) = (connection(&desk, ID), |id| desk.inbox.request(id).unwrap().row);
    let pass = |looks| {
        (0..looks).for_each(|_| desk.relay.close_silent_connections().unwrap());
        desk.inbox.sweep_requests(Timestamp::now()).unwrap();
    };
    let states = || (ids.each_ref().map(|id| row(id).state), desk.show(ID)["status"].clone());

    pass(29);
    let lease = gate.renew_lease().unwrap();
    pass(100);
    drop(lease);
    pass(29);
    assert_eq!(states(), ([RequestState::Open, RequestState::Sending], json!("running")));
    pass(1);
    assert_eq!(states(), ([RequestState::Withdrawn, RequestState::OutcomeUnknown], json!("incomplete")));

    let requests = vec![("desk".to_owned(), "running".to_owned(), Report::Arrived(None))];
    gate.take_reports(&serde_json::to_vec(&Reports { requests, tools: None }).unwrap()).unwrap();
    push(&desk);
    assert_eq!(states(), ([RequestState::Withdrawn, RequestState::Delivered], json!("running")));
}

#[test]
fn an_outbox_opens_only_at_its_own_server_and_for_its_own_connection() {
    let (desk, other, machine) = (Desk::new(), Desk::new(), TempDir::new().unwrap());
    let (first, later) = (outbox(&desk, &machine, ID), outbox(&desk, &machine, OTHER));
    first.append(&snapshot(json!({"to": EMAIL}))).unwrap();
    assert!(later.leftover(ID).unwrap().is_none());
    drop(first);
    let for_other = outbox(&other, &machine, "6f1c2f0e-8f0b-4c55-9a57-3d1f0c6b7a03");
    assert!(for_other.leftover(ID).unwrap().is_none());
    drop(for_other);

    let mut bodies = Vec::new();
    let keep = |records: &_| {
        bodies.push(serde_json::to_vec(records).unwrap());
        watchdesk_console::Result::Ok(())
    };
    later.leftover(ID).unwrap().unwrap().deliver(keep).unwrap();

    let gates = [connection(&other, ID), connection(&desk, OTHER), connection(&desk, ID), connection(&desk, ID)];
    assert_eq!(gates.map(|gate| gate.take_in(&bodies[0]).unwrap()), [1, 1, 0, 0]);
    assert_eq!((desk.rows("").len(), other.rows("").len()), (1, 0));
    assert!(desk.show(ID)["steps"][0]["input"]["to"].is_string() && !desk.holds(EMAIL));
    assert!(later.leftover(ID).unwrap().is_none());
}
