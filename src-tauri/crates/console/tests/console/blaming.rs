use serde_json::{Value, json};
use watchdesk_console::view::{Folding, TraceSearch, TraceTarget};

use crate::overview::causes;
use crate::support::{Desk, TRACE, fixture, span};

/// Each step is `kind name` or `kind name: error`, after a dash for each level. Its id is its place, from 0.
fn steps(script: &str) -> Vec<Value> {
    let mut parents = Vec::new();
    let step = |(id, line): (usize, &str)| {
        let (line, error) = line.split_once(':').map_or((line, None), |(line, error)| (line, Some(error.trim())));
        let (kind, name) = line.trim_start_matches('-').split_once(' ').unwrap();
        parents.truncate(line.len() - line.trim_start_matches('-').len());
        let parent = parents.last().cloned();
        parents.push(id.to_string());
        let status = if error.is_some() { "failed" } else { "completed" };
        let error = error.filter(|error| !error.is_empty());
        json!({"id": id.to_string(), "parent_id": parent, "kind": kind, "name": name, "status": status, "error": error})
    };
    script.split(" | ").enumerate().map(step).collect()
}

/// The step and the reason, on which the list, the run's pane and the trace agree.
fn blamed(desk: &Desk, id: &str) -> (Option<String>, Option<String>) {
    let id = desk.browse.resolve(id).unwrap();
    let view = desk.browse.execution(&id).unwrap();
    assert_eq!(view.summary.error, view.exception.or(view.error));
    let step = view.failed_step.map(|step| step.id);
    let search = TraceSearch { target: TraceTarget::Error, from: None, backwards: false, folding: Folding::default() };
    let first = desk.browse.trace_find(&id, search).unwrap().map(|hit| hit.step_id);
    assert!(step.is_none() || first == step, "{first:?}");
    (step, view.summary.error)
}

#[test]
fn the_failure_that_ended_the_run_is_blamed() {
    for (error, script, step, reason) in [
        (None, "model chat: 429 | model chat | tool pay: declined", Some(2), Some("declined")),
        (None, "agent desk: no total | -model chat: 429 | -model chat", Some(0), Some("no total")),
        (None, "agent desk: no total | -model big: 429 | -model small", Some(0), Some("no total")),
        (Some("out of steps"), "model chat: 429 | model chat", None, Some("out of steps")),
        (None, "model chat: 429 | model chat", None, None),
        (None, "model chat: 429 | model chat: 503", Some(1), Some("503")),
        (None, "tool pay: declined | tool unwind: lock not held", Some(0), Some("declined")),
        (None, "tool pay: declined | tool log | tool close_session: gone", Some(0), Some("declined")),
        (Some("out of steps"), "tool fetch attempt 1: 429 | tool fetch attempt 2", None, Some("out of steps")),
        (None, "tool page 1: gone | tool page 2", Some(0), Some("gone")),
        (None, "tool find: 429 | tool guess | tool pay: declined | tool reply", Some(2), Some("declined")),
        (None, "tool search: 429 | tool search_backup | tool delete_user: denied", Some(2), Some("denied")),
        (None, "tool pay: declined | model chat | tool close_session: gone", Some(0), Some("declined")),
        (None, "tool find: no hits | model chat | tool close_ticket: locked", Some(2), Some("locked")),
        (None, "tool pay: declined | tool write_log | tool stop_sandbox: gone", Some(0), Some("declined")),
        (None, "tool delete_user: denied | tool report: no user", Some(0), Some("denied")),
        (None, "tool find: no hits | model chat | tool pay: declined", Some(2), Some("declined")),
        (None, "phase cache: cold | phase load | phase write: full", Some(2), Some("full")),
        (Some("Refund failed"), "tool pay: declined | tool cleanup: busy", Some(0), Some("Refund failed")),
        (None, "agent desk: no total | -tool clean_up: busy", Some(0), Some("no total")),
        (None, "agent desk: too many turns | -tool find: no hits | -model chat", Some(0), Some("too many turns")),
        (None, "agent desk: | -phase work: | --tool pay: declined | -tool save: full", Some(2), Some("declined")),
        (None, "agent desk: declined | -tool pay:", Some(1), Some("declined")),
        (None, "agent reader | -tool fetch: 404 | tool pay: declined", Some(2), Some("declined")),
        (
            Some("ToolError: disk is full"),
            "tool a: no hits | tool b: disk is full",
            Some(1),
            Some("ToolError: disk is full"),
        ),
        (Some("row is locked"), "tool save: row is locked | tool save", Some(0), Some("row is locked")),
    ] {
        let desk = Desk::new();
        desk.push(json!({"id": "r", "status": "failed", "error": error, "steps": steps(script)}));
        assert_eq!(blamed(&desk, "r"), (step.map(|id: u8| id.to_string()), reason.map(str::to_owned)), "{script}");
    }
}

#[test]
fn a_diagnostic_of_a_retried_step_is_not_the_reason() {
    let desk = Desk::new();
    let diagnostics = json!([
        {"level": "error", "message": "Rate limited", "step_id": "0"},
        {"level": "error", "message": "The bank said no", "step_id": "2"},
    ]);
    let steps = steps("model chat: 429 | model chat | tool pay: declined");
    desk.push(json!({"id": "r", "status": "failed", "diagnostics": diagnostics, "steps": steps}));
    assert_eq!(blamed(&desk, "r"), (Some("2".to_owned()), Some("The bank said no".to_owned())));
}

#[test]
fn a_call_beside_a_failed_one_is_no_retry() {
    let desk = Desk::new();
    let mut steps = steps("tool pay: declined | tool pay");
    for step in &mut steps {
        (step["started_at"], step["ended_at"]) = (json!(10), json!(12));
    }
    desk.push(json!({"id": "r", "status": "failed", "steps": steps}));
    assert_eq!(blamed(&desk, "r").0.as_deref(), Some("0"));
}

fn stack(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("stacks/{name}.txt"))).unwrap()
}

#[test]
fn a_trace_is_blamed_on_the_span_whose_exception_reached_its_root() {
    let failed = |id, parent, message: &str| {
        let mut span = span(id, parent, json!({}));
        span["status"] = json!({"code": 2, "message": message});
        span
    };
    let desk = Desk::new();
    let children = [(2, "429 slow down"), (3, "KeyError('total')"), (4, "lock not held")];
    desk.push_spans("shop", &children.map(|(id, message)| failed(id, Some(1), message)));
    desk.push_spans("shop", &[failed(1, None, &stack("python-key"))]);
    assert_eq!(blamed(&desk, TRACE), (Some(format!("{:016x}", 3)), Some("KeyError: 'total'".to_owned())));
}

#[test]
fn a_stack_trace_is_listed_and_grouped_by_its_exception() {
    let java = "Exception in thread \"main\" shop.OrderException: no order\n\tat shop.Orders.find(Orders.java:41)\n\
        Caused by: java.net.SocketTimeoutException: Read timed out\n\tat java.base/java.net.Socket.read(Socket.java:9)\n\t... 3 more";
    let (key, timeout) = ("KeyError: 'total'", "TimeoutError: the ledger took 30 s");
    let joined =
        |end| format!("Traceback (most recent call last): File \"a.py\", line 3, in run raise Late from e {end}");
    let cases = [
        (stack("python-key"), key),
        (format!("The node failed: {}", stack("python-key")), key),
        (json!({"detail": stack("python-key")}).to_string(), key),
        (stack("python-key").replace('\n', " "), key),
        (stack("python-timeout"), timeout),
        (format!("Node failed\n{}", json!(stack("python-timeout"))), timeout),
        (joined("httpx.ReadTimeout: no answer"), "httpx.ReadTimeout: no answer"),
        (joined("TimeoutError"), "TimeoutError"),
        (stack("python-group"), timeout),
        (stack("python-chained"), "RuntimeError: no order"),
        (stack("python-nested-group"), "RuntimeError: no order"),
        (stack("python-bare-group"), "ValueError: row 3"),
        (stack("python-after-group"), "OSError: disk full"),
        (stack("python-noted"), "ValueError: bad amount"),
        (stack("python-syntax"), "SyntaxError: invalid syntax"),
        (stack("node-uncaught"), "TypeError: Cannot read properties of undefined (reading 'total')"),
        (stack("node-cause"), "TypeError: fetch failed (caused by Error: connect ECONNREFUSED)"),
        (java.to_owned(), "shop.OrderException: no order (caused by java.net.SocketTimeoutException: Read timed out)"),
        ("Bad value\n  at line 3".to_owned(), "Bad value at line 3"),
        ("S3Error: denied".to_owned(), "S3Error: denied"),
        ("OAuth2Error: denied".to_owned(), "OAuth2Error: denied"),
    ];
    let desk = Desk::new();
    for (id, (error, headline)) in cases.iter().enumerate() {
        desk.push(json!({"id": id, "status": "failed", "steps": [{"id": "s", "status": "failed", "error": error}]}));
        assert_eq!(desk.show(&id.to_string())["error"], *headline, "{error}");
    }
    let causes = causes(&desk);
    assert_eq!((causes.len(), causes.first().unwrap().clone()), (15, ["0", "1", "2", "3"].map(String::from).into()));
}
