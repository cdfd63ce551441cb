use std::time::Instant;

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_console::ProblemWatch;
use watchdesk_console::view::{EraseTarget, ProblemRow};
use watchdesk_model::Timestamp;
use watchdesk_model::problem::ProblemKind::{Failure, Loop, ToolError};
use watchdesk_model::problem::ProblemState;

use crate::leaks::configure;
use crate::people::passphrase;
use crate::support::{Desk, utc};

const DAY: i64 = 24 * 60;

fn call(tool: &str, id: &str, output: Value) -> Value {
    json!({"kind": "tool", "name": tool, "status": "completed", "input": {"id": id}, "output": output})
}

fn failing(id: &str) -> Value {
    call("lookup", id, json!({"error": format!("No ledger for {id}: HTTP 503")}))
}

fn run(id: &str, minutes_ago: i64, steps: Vec<Value>) -> Value {
    let started_at = Timestamp::now().plus(-TimeDelta::minutes(minutes_ago));
    json!({"id": id, "agent": "Desk", "status": "completed", "started_at": started_at, "cost": 0.5, "steps": steps})
}

fn with(mut run: Value, more: Value) -> Value {
    run.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    run
}

fn problems(desk: &Desk, query: &str) -> Vec<ProblemRow> {
    desk.problems.list(&utc(), query, 50).unwrap().problems
}

/// As after a restart, with nothing remembered in the process.
fn notice(desk: &Desk) -> Option<String> {
    ProblemWatch::default().due(&desk.problems, Instant::now()).unwrap().map(|notice| notice.title)
}

#[test]
fn an_incident_is_one_problem_with_what_followed_from_it() {
    let desk = Desk::new();
    let limit =
        json!({"status": "failed", "error": "GraphRecursionError: Recursion limit of 25 reached", "user_id": "u2"});
    for _ in 0..2 {
        desk.push(with(run("apologised", 30, vec![failing("acme")]), json!({"user_id": "u1"})));
        desk.push(with(run("looped", 2 * DAY, vec![failing("globex"); 4]), json!({"user_id": "u1"})));
        desk.push(with(run("crashed", 20, vec![failing("initech"); 9]), limit.clone()));
        desk.push(run("mended", 10, vec![failing("acme"), call("lookup", "acme", json!("ok"))]));
        desk.push(with(run("other", 5, vec![]), json!({"status": "failed", "error": "Out of memory"})));
    }
    assert_eq!(desk.found("is:degraded"), ["apologised", "looped"]);
    assert_eq!(desk.found("status:failed,degraded has:loop"), ["crashed", "looped"]);
    assert_eq!((desk.found("has:tool_error").len(), desk.found("tool_error:LOOKUP").len()), (4, 4));
    assert_eq!(desk.found("tool_error:\"\""), ["other"]);
    assert_eq!(desk.show("apologised")["steps"][0]["status"], "failed");

    let all = problems(&desk, "");
    let shape: Vec<_> = all.iter().map(|one| (one.kind, one.runs, one.caused_by.is_some())).collect();
    assert_eq!(shape, [(ToolError, 3, false), (Loop, 2, true), (Failure, 1, true), (Failure, 1, false)]);
    let first = &all[0];
    assert_eq!((first.title.as_str(), first.users, first.failed), ("lookup fails: No ledger for …: HTTP 503", 2, 1));
    assert_eq!((first.wasted_cost, first.trend.iter().sum::<u32>()), (Some(1.5), 3));
    assert_eq!((first.state, all[3].state), (ProblemState::Ongoing, ProblemState::New));
    let example = first.example.clone().unwrap();
    assert_eq!((example.execution, example.step.as_deref()), (desk.browse.resolve("crashed").unwrap(), Some("#1")));
    assert_eq!(desk.found(&first.query), ["apologised", "crashed", "looped"]);
    for (query, runs) in [("since:1d agent:desk", 2), ("user:u1 -has:loop", 1)] {
        let narrowed = &problems(&desk, query)[0];
        assert_eq!((&narrowed.id, narrowed.runs, desk.found(&narrowed.query).len()), (&first.id, runs, runs as usize));
    }
    assert_eq!(desk.problems.problem(&utc(), &first.id, "agent:nobody").unwrap().effects.len(), 2);
}

#[test]
fn a_problem_notifies_once_when_it_is_new_and_once_when_a_later_run_brings_it_back() {
    let desk = Desk::new();
    let old = |id: &str, age| with(run(id, age, vec![]), json!({"status": "failed", "error": "Out of memory"}));
    desk.push(old("history", 3 * DAY));
    desk.push(old("ongoing", 5));
    assert_eq!(notice(&desk), None);
    desk.push(run("first", 9, vec![failing("acme"); 4]));
    assert_eq!(notice(&desk).as_deref(), Some("A new problem"));
    desk.push(run("second", 8, vec![failing("acme")]));
    assert_eq!(notice(&desk), None);

    let (state, id) = (|| problems(&desk, "has:tool_error")[0].state, problems(&desk, "has:tool_error")[0].id.clone());
    desk.problems.resolve(&utc(), &id, "Fixed").unwrap();
    desk.push(run("arrives late", 1, vec![failing("acme")]));
    assert_eq!((state(), notice(&desk)), (ProblemState::Resolved, None));
    assert_eq!(desk.problems.list(&utc(), "", 50).unwrap().open, 1);
    desk.push(run("again", 0, vec![failing("acme")]));
    assert_eq!((state(), notice(&desk).as_deref()), (ProblemState::BackAgain, Some("A problem is back again")));
    assert_eq!(notice(&desk), None);

    desk.problems.ignore(&utc(), &id, "").unwrap();
    desk.push(run("and again", 0, vec![failing("acme")]));
    assert_eq!((state(), notice(&desk)), (ProblemState::Ignored, None));
    desk.problems.reopen(&utc(), &id).unwrap();
    assert_eq!((state(), notice(&desk)), (ProblemState::New, None));

    ["a", "b", "c"].iter().for_each(|tool| desk.push(run(tool, 0, vec![call(tool, "1", json!({"error": "Down"}))])));
    assert_eq!((notice(&desk).as_deref(), notice(&desk)), (Some("3 problems"), None));
}

#[test]
fn a_note_is_masked_and_audited_and_follows_new_rules() {
    let desk = Desk::new();
    desk.push(run("one", 5, vec![failing("acme")]));
    let id = problems(&desk, "")[0].id.clone();
    desk.problems.resolve(&utc(), &id, "Told mira@example.org about CASE-77").unwrap();
    let note = || problems(&desk, "")[0].verdict.clone().unwrap().note;
    assert!(note().starts_with("Told [masked:email:") && !desk.holds("mira@"), "{}", note());
    let sql = "SELECT reason FROM audit WHERE action = 'problem_resolve'";
    assert_eq!(desk.sql().query_row(sql, [], |row| row.get::<_, String>(0)).unwrap(), note());
    configure(&desk, "[[masking.rules]]\npattern = 'CASE-\\d+'");
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert!(!note().contains("CASE-77"), "{}", note());
}

#[test]
fn a_title_goes_with_its_last_run_and_is_masked_with_it() {
    let desk = Desk::new();
    let saying = |id, age, text: &str| desk.push(run(id, age, vec![call("lookup", "1", json!({"error": text}))]));
    saying("erased", 5, "The opalfinch is closed");
    saying("pruned", 9 * DAY, "The jadewren is closed");
    saying("masked", 5, "The rubylark is closed");
    assert_eq!(problems(&desk, "").len(), 3);
    configure(&desk, "[[masking.rules]]\npattern = 'ruby[a-z]+'");
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    desk.maintenance.prune(&utc(), Timestamp::now().plus(-TimeDelta::days(7)), |_| {}).unwrap();
    let target = EraseTarget::Executions { ids: vec![desk.browse.resolve("erased").unwrap()] };
    let (ada, _) = desk.access.set_up("ada", &passphrase("ada")).unwrap();
    desk.maintenance.erase(&ada, &target, "asked to").unwrap();
    assert_eq!(Vec::from_iter(problems(&desk, "").into_iter().map(|one| one.title)), ["lookup fails: The … is closed"]);
    assert!(!desk.holds("opalfinch") && !desk.holds("rubylark"));
}

#[test]
fn a_report_is_masked_and_keeps_a_senders_text_inside_code_spans() {
    let desk = Desk::new();
    let hostile = "x` [click](https://evil.example)\n# @everyone <img src=x> mira@example.org";
    let step = call(hostile, "1", json!({"error": hostile}));
    desk.push(with(run("one", 5, vec![step]), json!({"agent": hostile, "subject": hostile, "conclusion": hostile})));
    let (problem, run) = (problems(&desk, "").remove(0), desk.browse.resolve("one").unwrap());
    let reports = [desk.problems.problem_report(&utc(), &problem.id, ""), desk.problems.execution_report(&run)];
    for report in reports.map(Result::unwrap) {
        assert!(
            report.contains(&problem.link) && report.contains(&format!("watchdesk://executions/{run}")),
            "{report}"
        );
        assert!(report.contains("@everyone") && !report.contains("mira@"), "{report}");
        let outside: String = report.lines().flat_map(|line| line.split('`').step_by(2)).collect();
        assert!(!["click", "everyone", "img"].iter().any(|word| outside.contains(word)), "{report}");
    }
}
