use watchdesk_console::view::{Draft, VerdictDraft};
use watchdesk_model::request::{Ask, Collected, RequestState, Verb};

use crate::inbox::{Window, refund};
use crate::people::failure;
use crate::scripted_source::{approve, parked, question, reject, seen};
use crate::support::utc;

#[tokio::test(flavor = "multi_thread")]
async fn only_a_refusal_reaches_a_source() {
    let window = Window::open().await;
    let asking = Ask { verbs: vec![Verb::Answer, Verb::Accept, Verb::Skip, Verb::Decline], ..question("q", None) };
    let rows = window.asks(vec![refund(20), asking]).await;
    window.inbox.deny_all_calls(&utc(), true).unwrap();
    let edit = Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json: r#"{"amount": 1}"#.to_owned() }] };
    let yes = Draft::Text { text: "yes".to_owned() };
    for (row, draft) in [(0, approve()), (0, edit), (1, yes), (1, Draft::Accept), (1, Draft::Skip)] {
        assert!(
            failure(window.inbox.decide(utc(), seen(&rows[row]), draft, true).await).contains("all calls are denied")
        );
    }
    assert_eq!((window.effects(), window.inbox.inbox(false).unwrap()), (Vec::new(), rows.clone()));
    assert_eq!(window.audited().iter().filter(|entry| entry.ends_with("refused")).count(), 5);

    for (row, draft) in [(0, reject()), (1, Draft::Decline)] {
        assert_eq!(
            window.inbox.decide(utc(), seen(&rows[row]), draft, false).await.unwrap().state,
            RequestState::Delivered
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_that_was_not_collected_yet_is_taken_back_for_good() {
    let (window, request) = (Window::open().await, parked(refund(20)));
    let refused = parked(Ask { key: "other".to_owned(), ..refund(30) });
    let (row, other) = (window.parks(&request), window.parks(&refused));
    window.inbox.decide(utc(), seen(&row), approve(), false).await.unwrap();
    window.inbox.decide(utc(), seen(&other), reject(), false).await.unwrap();

    window.configure(&utc(), "gate.deny_all = true").unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    assert!(matches!(window.inbox.park(&refused).unwrap(), Collected::Decision(decision) if decision.is_refusal()));
    window.inbox.deny_all_calls(&utc(), false).unwrap();
    assert_eq!(window.inbox.park(&request).unwrap(), Collected::Open);
    assert!(window.inbox.inbox(false).unwrap()[0].note.as_ref().unwrap().contains("all calls were denied"));
}
