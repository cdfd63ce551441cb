use std::collections::BTreeSet;

use chrono::TimeDelta;
use chrono_tz::Tz;
use tempfile::TempDir;
use watchdesk_console::view::{Draft, Seen, VerdictDraft};
use watchdesk_console::{Caller, Console, Engine, ExportFormat, Options, system_clock};
use watchdesk_demo as demo;
use watchdesk_model::query::Clock;
use watchdesk_model::{Execution, ExecutionId, PageRequest, Paging, Status, StepKind, Summary, Timestamp, Word};

fn open(demo: bool) -> (TempDir, Console) {
    let dir = TempDir::new().unwrap();
    let console = Console::open(Options { data_dir: Some(dir.path().into()), demo, keychain: false }).unwrap();
    (dir, console)
}

fn after(seconds: i64) -> Clock {
    let start: Timestamp = "2026-03-12T10:00:00Z".parse().unwrap();
    Clock { now: start.plus(TimeDelta::seconds(seconds)), zone: Tz::Europe__Berlin }
}

fn rows(console: &Console, query: &str) -> Vec<Summary> {
    console
        .browse
        .list(&Caller::at(after(0)), &PageRequest { query: query.into(), limit: 200, ..PageRequest::default() })
        .unwrap()
        .rows
}

#[test]
fn the_month_shows_every_feature_and_no_personal_data() {
    let (_dir, console) = open(true);
    demo::fill(&console, after(0)).unwrap();
    let count = |query: &str| console.browse.count(&Caller::at(after(0)), query).unwrap();

    assert!((650..950).contains(&count("")), "{}", count(""));
    let statuses = Status::ALL.iter().map(|status| format!("status:{status}"));
    let others = "visibility:raw_access visibility:restricted visibility:mixed visibility:none has:warning \
        has:protected has:leak saw:email risk:high run_type:sub_task target:draft source:logistics source:platform cost:>0.1 \
        user:cust-1040 tag:chat-widget tag:tracking-page meta.region:west score.satisfaction:<4 score.relevance:<0.8";
    for query in statuses.chain(others.split_whitespace().map(String::from)) {
        assert!(count(&query) > 0, "{query}");
    }
    assert!(count("status:completed has:error") > 0);
    let parked = console.browse.execution(&rows(&console, "status:waiting run_type:root")[0].id).unwrap();
    assert_eq!(parked.waits_for[0].agent.as_deref(), Some("Carrier desk"));
    let tree = console.browse.lineage(&parked.summary.id).unwrap();
    assert_eq!(Vec::from_iter(tree.rows.iter().map(|row| row.depth)), [0, 1, 2, 2]);
    let chats = console.browse.conversations(Some("Freight advisor"), &Paging { after: None, limit: 5 }).unwrap().rows;
    let turns = console.browse.transcript(&chats[4].key, &Paging { after: None, limit: 5 }).unwrap().rows;
    assert_eq!(Vec::from_iter(turns.iter().map(|turn| turn.messages.len())), [0, 2, 3, 2]);
    let outage: BTreeSet<_> =
        rows(&console, "error:upstream").iter().map(|row| row.started_at.unwrap().utc().date_naive()).collect();
    assert_eq!(outage.len(), 1);

    let mut export = Vec::new();
    console.exports.export(&Caller::default(), "", ExportFormat::JsonLines, &mut export).unwrap();
    let export = String::from_utf8(export).unwrap();
    for personal in ["@example.com", "4242 4242", "+44 7700", "Alder Walk", "DE8937", "not-a-real-password"] {
        assert!(!export.contains(personal), "{personal}");
    }
    assert_eq!(export.matches(" water filter").count(), export.matches("Brook water filter").count());
    let runs = export.lines().map(|line| serde_json::from_str::<Execution>(line).unwrap());
    let kinds: BTreeSet<_> = runs.flat_map(|run| run.steps).map(|step| step.kind).collect();
    assert_eq!(Vec::from_iter(kinds), StepKind::ALL);
}

#[test]
fn the_incident_stays_with_its_release_and_its_plan_on_later_days() {
    let (_dir, console) = open(true);
    demo::fill(&console, after(0)).unwrap();
    let healthy = rows(&console, "revision:2.13");
    demo::fill(&console, after(2 * 86_400)).unwrap();

    let broken = Vec::from_iter(rows(&console, "source:trade").into_iter().filter(|row| row.failed_tool_calls > 0));
    let failed = broken.iter().filter(|row| row.status == Status::Failed).count();
    assert!(failed > 0 && failed * 3 < broken.len(), "{failed} of {}", broken.len());
    assert_eq!(broken, rows(&console, "revision:2.14 meta.plan:wholesale tool:lookup_invoice"));
    assert_eq!(healthy, rows(&console, "revision:2.13"));
}

#[test]
fn filling_again_adds_only_the_time_since() {
    let (_dir, console) = open(true);
    demo::fill(&console, after(0)).unwrap();
    let (total, newest) = (console.browse.count(&Caller::at(after(0)), "").unwrap(), rows(&console, ""));
    let parked = rows(&console, "status:awaiting_approval").remove(0);

    demo::fill(&console, after(0)).unwrap();
    assert_eq!((console.browse.count(&Caller::at(after(0)), "").unwrap(), rows(&console, "")), (total, newest));

    let tomorrow = after(86_400);
    demo::fill(&console, tomorrow).unwrap();
    assert!((total + 30..total + 95).contains(&console.browse.count(&Caller::at(tomorrow), "").unwrap()));
    assert_eq!(console.browse.summaries(&[parked.id]).unwrap()[0].status, Status::Completed);
    let inbox = console.inbox.inbox(false).unwrap();
    assert_eq!((inbox.len(), inbox.iter().filter(|row| row.answerable).count()), (5, 4));
}

#[test]
fn a_live_run_grows_and_is_finished_by_a_later_launch() {
    let (_dir, console) = open(true);
    demo::advance(&console, after(0)).unwrap();
    let young = rows(&console, "status:running").into_iter().find(|row| row.external_id.starts_with("live-")).unwrap();
    let at = |seconds| {
        demo::advance(&console, after(seconds)).unwrap();
        console.browse.summaries(std::slice::from_ref(&young.id)).unwrap().remove(0)
    };

    let older = at(100);
    assert!(older.step_count > young.step_count && older.ended_at.is_none());
    assert!(at(7 * 86_400).status.is_finished());
}

async fn ended(console: &Console, id: &ExecutionId) -> Execution {
    let mut changes = console.events.changes();
    loop {
        let run = console.exports.rendered(id).unwrap().execution;
        if run.ended_at.is_some() {
            return run;
        }
        changes.changed().await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_live_agents_go_on_as_they_are_told() {
    let (_dir, console) = open(true);
    demo::advance(&console, system_clock()).unwrap();
    let mut engine = Engine::for_window(&console).await.unwrap();
    demo::keep_alive(&mut engine);
    let inbox = console.inbox.inbox(false).unwrap();
    let asked = |agent: &str| inbox.iter().find(|row| row.agent.as_deref() == Some(agent)).unwrap();
    let refund = console.inbox.request(&asked("Refund desk").id).unwrap();
    assert!(refund.masked_values == 2 && !refund.steps_before.is_empty());

    let verdict = |verdict| Draft::Verdicts { verdicts: vec![verdict] };
    let edit = VerdictDraft::Edit { json: refund.calls[0].json.replace("EUR", "CHF") };
    let order = r#"{"warehouse": "harbour", "boxes": 3}"#;
    for (agent, draft, tool, argument) in [
        ("Refund desk", verdict(edit), "issue_refund", Some("CHF")),
        ("Help desk", verdict(VerdictDraft::Reject { reason: "Sold out".into() }), "send_email", None),
        ("Stock buyer", Draft::Json { json: order.into() }, "place_order", Some("harbour")),
        ("Catalogue editor", Draft::Text { text: "Light enough".into() }, "save_draft", Some("Light enough")),
    ] {
        let row = asked(agent);
        console
            .inbox
            .decide(Caller::default(), Seen { id: row.id.clone(), digest: row.digest.clone() }, draft, true)
            .await
            .unwrap();
        let run = ended(&console, row.execution_id.as_ref().unwrap()).await;
        let call = run.steps.iter().find(|step| step.name == tool).and_then(|step| step.input.as_ref());
        assert_eq!(call.is_some(), argument.is_some(), "{agent}");
        assert!(call.zip(argument).is_none_or(|(call, argument)| call.to_string().contains(argument)), "{agent}");
        assert!(!console.inbox.request(&row.id).unwrap().steps_after.is_empty(), "{agent}");
    }
}

#[test]
fn an_agent_whose_request_expires_does_nothing_and_asks_again_later() {
    let (_dir, console) = open(true);
    let now = system_clock();
    let later = |minutes| Clock { now: now.now.plus(TimeDelta::minutes(minutes)), ..now };
    let asking = || console.inbox.inbox(false).unwrap().into_iter().filter(|row| row.answerable).collect::<Vec<_>>();
    demo::advance(&console, now).unwrap();
    let first = asking().remove(0).execution_id.unwrap();

    console.inbox.sweep_requests(later(11).now).unwrap();
    demo::advance(&console, later(11)).unwrap();
    let run = console.exports.rendered(&first).unwrap().execution;
    assert!(run.conclusion.unwrap().starts_with("Nobody decided in time"));
    assert_eq!(asking().len(), 3);
    demo::advance(&console, later(15)).unwrap();
    assert_eq!(asking().len(), 4);
}

#[test]
fn real_data_never_gets_fictional_runs() {
    let (_dir, console) = open(false);

    assert!(demo::prepare(&console).is_err());
    assert_eq!(console.browse.count(&Caller::at(after(0)), "").unwrap(), 0);
}
