//! Requests of a fetched source that belong to no run.

use serde_json::json;
use watchdesk_console::view::{EraseTarget, Resolution};
use watchdesk_model::request::{Ask, RequestRow, RequestState};
use watchdesk_sources::NO_RUN;

use crate::inbox::Window;
use crate::scripted_source::{Fault, approval, approve, seen};
use crate::support::utc;

fn call(key: &str, amount: u32) -> Ask {
    approval(key, &[(key, json!({"amount": amount, "to": "pay@example.org", "memo": "harbourside"}))])
}

async fn waits(window: &Window, asks: Vec<Ask>) -> Vec<RequestRow> {
    window.platform.change(NO_RUN, |own| own.asks = asks);
    assert_eq!(window.sync.sync_once("platform", |_| {}).await.unwrap().problem, None);
    window.inbox.inbox(false).unwrap()
}

fn sends(window: &Window) -> usize {
    window.platform.with(NO_RUN, |own| own.sends.len())
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_listed_under_its_source_masked_and_sent_once() {
    let window = Window::open().await;
    let row = &waits(&window, vec![call("a", 20), call("b", 5)]).await[0];
    assert_eq!((row.source.as_str(), &row.execution_id, row.answerable), ("platform", &None, true));
    assert!(!window.holds("pay@example.org"));
    let (first, second) = tokio::join!(
        window.inbox.decide(utc(), seen(row), approve(), false),
        window.inbox.decide(utc(), seen(row), approve(), false)
    );
    assert_eq!((first.or(second).unwrap().state, sends(&window)), (RequestState::Delivered, 1));
    let open = waits(&window, vec![call("a", 20), call("b", 5)]).await;
    assert_eq!(open.iter().map(|row| row.title.as_str()).collect::<Vec<_>>(), ["b"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_refuses_the_decision_and_an_unrelated_request_is_no_successor() {
    let window = Window::open().await;
    let row = &waits(&window, vec![call("a", 20)]).await[0];
    window.platform.change(NO_RUN, |own| own.asks = vec![call("a", 2000)]);
    let refused = window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap();
    assert_eq!((refused.state, sends(&window)), (RequestState::Withdrawn, 0));
    let changed = window.inbox.request(&row.id).unwrap().replaced_by.unwrap();

    waits(&window, vec![call("b", 1)]).await;
    let view = window.inbox.request(&changed).unwrap();
    assert_eq!((view.row.state, view.replaced_by), (RequestState::SettledElsewhere, None));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_reply_is_looked_up_and_not_repeated() {
    let window = Window::open().await;
    let row = &waits(&window, vec![call("a", 20)]).await[0];
    window.platform.with(NO_RUN, |own| own.fault = Some(Fault::DropsReply));
    window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap();
    let checked = window.inbox.resolve_unknown(utc(), &row.id, Resolution::CheckAgain).await.unwrap();
    assert_eq!((checked.state, sends(&window)), (RequestState::Delivered, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_that_cannot_be_read_settles_nothing_and_holds_up_no_run() {
    let window = Window::open().await;
    waits(&window, vec![call("a", 20)]).await;
    window.platform.with(NO_RUN, |own| own.fault = Some(Fault::RereadFails));
    window.platform.change("run", |_| {});
    let outcome = window.sync.sync_once("platform", |_| {}).await.unwrap();
    assert!(outcome.problem.unwrap().message.contains("list of requests could not be read"));
    assert_eq!((outcome.fetched, window.inbox.inbox(false).unwrap().len()), (1, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn sync_does_not_bring_back_an_erased_one() {
    let window = Window::open().await;
    waits(&window, vec![call("a", 20)]).await;
    let (admin, _) = window.access.set_up("ada", &"correct horse".into()).unwrap();
    let fingerprint = window.reveals.find_by_value(&admin, &"pay@example.org".into(), "").unwrap().fingerprint;
    window.maintenance.erase(&admin, &EraseTarget::Found { fingerprint, executions: 0 }, "asked").unwrap();
    assert_eq!(waits(&window, vec![call("a", 20)]).await, []);
    assert!(!window.holds("harbourside"));
}

#[tokio::test(flavor = "multi_thread")]
async fn it_cannot_be_answered_without_its_source_and_goes_with_the_data() {
    let window = Window::open().await;
    waits(&window, vec![call("a", 20)]).await;
    window.sources.remove_source(&utc(), "platform", false).unwrap();
    assert!(!window.inbox.inbox(false).unwrap()[0].answerable);
    window.sources.remove_source(&utc(), "platform", true).unwrap();
    assert_eq!(window.inbox.inbox(true).unwrap(), []);
    assert!(!window.holds("harbourside"));
}
