//! A 404 does not show that a request was settled.

use watchdesk_model::request::{Ask, RequestState};

use crate::inbox::{Window, refund};
use crate::scripted_source::{approve, seen};
use crate::support::utc;

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_the_reread_misses_or_reads_in_part_keeps_its_request() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    let in_part = Ask { elsewhere: Some("Its graph is not known.".to_owned()), ..refund(20) };
    for (missing, ask, why) in [(true, refund(20), "does not find this run"), (false, in_part, "Its graph")] {
        window.platform.with("run", |run| (run.missing, run.asks) = (missing, vec![ask]));
        let after = window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap();
        assert_eq!(after.state, RequestState::Open);
        assert!(after.note.unwrap().contains(why));
    }
    window.platform.with("run", |run| run.asks = vec![refund(20)]);
    assert_eq!(window.inbox.decide(utc(), seen(row), approve(), false).await.unwrap().state, RequestState::Delivered);
    assert_eq!(window.effects().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_that_was_closed_while_its_run_waits_comes_back_though_the_run_has_not_changed() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.edit("UPDATE requests SET state = 'settled_elsewhere', settled_at = 1");
    window.sync.sync_once("platform", |_| {}).await.unwrap();
    assert_eq!(window.inbox.request(&row.id).unwrap().row.state, RequestState::Open);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_turns_up_a_day_later_without_being_listed_gets_its_request_back() {
    let window = Window::open().await;
    let row = &window.asks(vec![refund(20)]).await[0];
    window.platform.with("run", |run| (run.missing, run.unlisted) = (true, true));
    window.sync.sync_once("platform", |_| {}).await.unwrap();
    assert_eq!(window.inbox.request(&row.id).unwrap().row.state, RequestState::Withdrawn);
    window.edit("UPDATE requests SET settled_at = settled_at - 86400000000");
    window.platform.with("run", |run| run.missing = false);
    window.sync.sync_once("platform", |_| {}).await.unwrap();
    assert_eq!(window.inbox.request(&row.id).unwrap().row.state, RequestState::Open);
}
