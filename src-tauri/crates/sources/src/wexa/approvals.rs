//! Approvals. Each holds a call to the gateway, and belongs to no run.

use serde_json::Value;
use watchdesk_model::request::{Ask, Call, RequestKind, Verb};

use super::wire::{Record, text};
use crate::Delivery;
use crate::starting::HoldState;

const ABOUT: &str = "This is Wexa's whole record of the held call. Approving runs nothing by itself: whoever asked \
                     must resume the call. Wexa takes no reason for a rejection, so one stays in Watchdesk.";
const OVERDUE: &str = "It is past its deadline. It can still be decided, until Wexa lets it expire.";
const UNKNOWN: &str = "Watchdesk does not know this approval's status. See it in Wexa's console.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Pending,
    Overdue,
    Approved,
    Rejected,
    Expired,
    Consumed,
    Unknown,
}

fn state(row: &Record) -> State {
    match text(row, "status").map(str::to_ascii_lowercase).as_deref() {
        _ if row.get("consumed") == Some(&Value::Bool(true)) => State::Consumed,
        Some("pending") => State::Pending,
        Some("overdue") => State::Overdue,
        Some("approved") => State::Approved,
        Some("rejected") => State::Rejected,
        Some("expired") => State::Expired,
        Some("consumed") => State::Consumed,
        _ => State::Unknown,
    }
}

/// `None` once it is settled.
pub fn ask(row: &Record, console: Option<&str>) -> Option<Ask> {
    let state = state(row);
    let is_open = matches!(state, State::Pending | State::Overdue);
    if !is_open && (state != State::Unknown || text(row, "decided_by").is_some()) {
        return None;
    }
    let call = Call {
        tool: text(row, "tool").unwrap_or("unnamed tool").to_owned(),
        // The keys of its arguments, risk and deadline are not published.
        arguments: row.clone().into(),
        description: Some(ABOUT.to_owned()),
        verbs: if is_open { vec![Verb::Approve, Verb::Reject] } else { Vec::new() },
        ..Call::default()
    };
    Some(Ask {
        key: text(row, "id")?.to_owned(),
        kind: RequestKind::Approval,
        message: text(row, "what").map(str::to_owned),
        calls: vec![call],
        agent: text(row, "requested_by").map(str::to_owned),
        warning: (state == State::Overdue).then(|| OVERDUE.to_owned()),
        elsewhere: (!is_open).then(|| UNKNOWN.to_owned()),
        elsewhere_url: console.filter(|_| !is_open).map(str::to_owned),
        ..Ask::default()
    })
}

/// Wexa keeps no id of a decision, so it is ours only if `user` made it and it is the verdict that was sent.
/// `approved` is that verdict, which a restart forgets.
pub fn delivery(row: &Record, user: Option<&str>, approved: Option<bool>) -> Delivery {
    let was_approved = match state(row) {
        State::Approved | State::Consumed => true,
        State::Rejected => false,
        _ => return Delivery::NotFound,
    };
    let by_user = text(row, "decided_by").zip(user).map(|(decider, user)| decider == user);
    match (by_user, approved.map(|approved| approved == was_approved)) {
        (Some(false), _) | (_, Some(false)) => Delivery::Overtaken,
        (Some(true), Some(true)) => Delivery::Arrived,
        _ => Delivery::NotFound,
    }
}

/// For a call of Watchdesk's own.
pub fn hold_state(row: Option<&Record>) -> HoldState {
    let over = |why: &str| HoldState::Over(why.to_owned());
    match row.map(state) {
        Some(State::Pending | State::Overdue | State::Unknown) => HoldState::Waiting,
        Some(State::Approved) => HoldState::Approved,
        Some(State::Rejected) => over("It was rejected."),
        Some(State::Expired) => over("Its approval expired before anyone decided."),
        Some(State::Consumed) => over("Its approval has been used already."),
        None => over("Wexa no longer lists its approval."),
    }
}
