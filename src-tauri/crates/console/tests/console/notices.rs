use chrono::TimeDelta;
use watchdesk_console::view::Destination;
use watchdesk_console::{Notice, Notices};
use watchdesk_model::request::RequestKind::{self, Approval, Question};
use watchdesk_model::request::{RequestRow, RequestState};
use watchdesk_model::{ExecutionId, Timestamp};

fn at(seconds: i64) -> Timestamp {
    "2026-03-12T10:00:00Z".parse::<Timestamp>().unwrap().plus(TimeDelta::seconds(seconds))
}

fn to(request: Option<ExecutionId>) -> Destination {
    Destination::Inbox { request, settled: false }
}

fn row(name: &str, kind: RequestKind, expires: Option<i64>) -> RequestRow {
    let id = ExecutionId::of("payload", name);
    RequestRow {
        id: id.clone(),
        kind,
        state: RequestState::Open,
        source: "payload".into(),
        execution_id: None,
        answerable: true,
        expires_at: expires.map(at),
        at_most: false,
        agent: Some("payload".into()),
        title: "payload".into(),
        risk: None,
        asked_at: at(0),
        refusable: true,
        digest: String::new(),
        decided_by: None,
        decided_at: None,
        verbs: Vec::new(),
        first_approval: None,
        settled_at: None,
        note: Some("payload".into()),
        values_of: id,
    }
}

/// Every notice in a span of seconds, with its time.
fn heard(notices: &mut Notices, inbox: &[RequestRow], seconds: std::ops::Range<i64>) -> Vec<(i64, String)> {
    seconds.filter_map(|second| Some((second, notices.due(inbox, at(second))?.title))).collect()
}

#[test]
fn a_notice_points_to_its_request_and_says_nothing_of_it() {
    let inbox = [row("a", Approval, None)];
    let (title, body) = ("An approval is waiting".into(), "It is in the inbox.".into());
    let expected = Notice { title, body, urgent: false, leads_to: to(Some(inbox[0].id.clone())) };
    assert_eq!(Notices::default().due(&inbox, at(0)), Some(expected));
}

#[test]
fn a_request_is_announced_once_and_recalled_once_at_a_minute_left() {
    let said = heard(&mut Notices::default(), &[row("a", Question, Some(180))], 0..300);
    assert_eq!(said, [(0, "A question is waiting".into()), (120, "A question expires within a minute".into())]);
}

#[test]
fn a_short_deadline_gets_one_notice_and_a_past_one_none() {
    let inbox = [row("a", Approval, Some(30)), row("b", Question, Some(-1))];
    assert_eq!(heard(&mut Notices::default(), &inbox, 0..90), [(0, "An approval expires within a minute".into())]);
}

#[test]
fn a_burst_is_batched() {
    let mut notices = Notices::default();
    let inbox: Vec<_> = (0..200).map(|n| row(&n.to_string(), [Approval, Question][n % 2], None)).collect();
    assert_eq!(heard(&mut notices, &inbox[..1], 0..1).len(), 1);
    assert_eq!(heard(&mut notices, &inbox[..90], 1..5), []);

    let notice = notices.due(&inbox, at(5)).unwrap();
    assert_eq!((&*notice.title, &*notice.body), ("199 requests are waiting", "200 requests are open in the inbox."));
    assert_eq!((notice.leads_to, heard(&mut notices, &inbox, 6..60)), (to(None), vec![]));
}

#[test]
fn a_decided_request_is_left_alone_until_it_is_open_again() {
    let (mut notices, open) = (Notices::default(), [row("a", Approval, Some(100))]);
    let decided = [RequestRow { state: RequestState::Decided, ..open[0].clone() }];
    assert_eq!(heard(&mut notices, &open, 0..10).len(), 1);
    assert_eq!(heard(&mut notices, &decided, 10..20), []);
    assert_eq!(heard(&mut notices, &open, 20..30), [(20, "An approval is waiting".into())]);
    assert_eq!(heard(&mut notices, &decided, 30..200), []);
}

#[test]
fn setting_the_clock_back_silences_nothing() {
    let (mut notices, inbox) = (Notices::default(), [row("a", Question, None), row("b", Question, None)]);
    assert!(notices.due(&inbox[..1], at(3600)).is_some());
    assert!(notices.due(&inbox, at(0)).is_some());
}
