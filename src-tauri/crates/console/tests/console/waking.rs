use serde_json::json;
use watchdesk_console::{Asking, Console, Watch};
use watchdesk_model::ExecutionId;
use watchdesk_model::request::{Collected, Parked};

use crate::inbox::Window;
use crate::people::run;
use crate::scripted_source::{approval, approve, parked, seen};
use crate::support::{Desk, options, utc};

fn call(id: &str) -> Parked {
    parked(approval(id, &[("wipe", json!({}))]))
}

fn wait(desk: &Desk, request: Parked) -> (Asking, Watch) {
    // As in a process that has heard of the changes so far.
    desk.events.publish_requests();
    let asking = desk.inbox.asking(request).unwrap();
    let watch = desk.inbox.watch(&asking);
    assert_eq!(desk.inbox.look(&asking, &watch).unwrap(), Collected::Open);
    (asking, watch)
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_caller_concerned_wakes() {
    let window = Window::open().await;
    let callers: Vec<_> = (0..20).map(|n| wait(&window, call(&n.to_string()))).collect();
    let woken = || (0..callers.len()).filter(|n| callers[*n].1.has_changed()).collect::<Vec<_>>();
    window.push(run("unrelated", json!("text")));
    window.inbox.park(&call("new")).unwrap();
    assert_eq!(woken().len(), 0);

    window.inbox.decide(utc(), seen(&window.inbox.inbox(false).unwrap()[3]), approve(), true).await.unwrap();
    assert_eq!(woken(), [3]);

    Console::open(options(window.dir.path())).unwrap().inbox.withdraw("desk", "7").unwrap();
    window.events.publish_requests();
    assert_eq!((woken(), window.inbox.waiting_count().unwrap()), (vec![3, 7], 19));
}

#[test]
fn a_caller_who_comes_back_needs_no_look_until_its_request_changes() {
    let desk = Desk::new();
    let is_known = |asking: &Asking| asking.is_known_open(&desk.inbox.watch(asking));
    let (asking, _) = wait(&desk, call("a"));
    let other_body = desk.inbox.asking(Parked { expires_in_s: Some(9), ..call("a") }).unwrap();
    assert!(is_known(&asking) && !is_known(&other_body));
    desk.inbox.withdraw("desk", "a").unwrap();
    assert!(!is_known(&asking));
}

#[test]
fn a_gate_wakes_for_its_own_requests() {
    let desk = Desk::new();
    for id in ["a", "b"] {
        desk.inbox.park_for_gate("crm", &Parked { execution_id: Some(id.to_owned()), ..call(id) }).unwrap();
    }
    let runs = ["a", "b"].map(|id| ExecutionId::of("crm", id));
    let before = desk.inbox.changed_at_gate(&runs[0], None).unwrap().last;
    let watches = runs.each_ref().map(|run| desk.inbox.watch_gate(run));
    desk.inbox.withdraw("desk", "b").unwrap();
    assert_eq!(watches.each_ref().map(Watch::has_changed), [false, true]);
    let count = |run: &_, after| desk.inbox.changed_at_gate(run, Some(after)).unwrap().requests.map(|all| all.len());
    assert_eq!(runs.each_ref().map(|run| count(run, before)), [Some(0), Some(1)]);
    let last = desk.inbox.changed_at_gate(&runs[1], None).unwrap().last;
    // A number from the future is of a database that has been replaced since.
    assert_eq!([last, last + 1].map(|after| count(&runs[1], after)), [Some(0), None]);
}
