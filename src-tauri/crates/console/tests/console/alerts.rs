//! What is announced, once, and what a message holds.

use std::time::Instant;

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_console::view::{Destination, EraseTarget};
use watchdesk_console::{Console, ProblemWatch};
use watchdesk_model::SavedView;
use watchdesk_model::alert::{AlertKind, WebhookConfig, WebhookFormat};
use watchdesk_model::request::Parked;

use crate::fake_platform;
use crate::people::{EMAIL, passphrase};
use crate::receiver::{Receiver, attempt, config, in_seconds, look, round};
use crate::scripted_source::{approval, parked, question};
use crate::support::{Desk, options, utc};

pub fn call(id: &str) -> Parked {
    parked(approval(id, &[("refund", json!({"order": "zebra-order"}))]))
}

fn failed(id: &str, error: &str, hours_ago: i64) -> Value {
    json!({"id": id, "agent": "billing", "status": "failed", "error": error, "started_at": in_seconds(-3600 * hours_ago)})
}

fn save(console: &Console, name: &str, query: &str) {
    let view = SavedView { name: name.into(), query: query.into(), notify: true, ..SavedView::default() };
    console.saved_views.save_view(&utc(), view, None).unwrap();
}

async fn only(console: &Console, kind: AlertKind) -> Receiver {
    Receiver::of(console, WebhookConfig { kinds: vec![kind], ..config(&kind.to_string(), WebhookFormat::Signed) }).await
}

#[tokio::test]
async fn a_request_is_told_once_and_again_near_its_deadline() {
    let desk = Desk::new();
    let (receiver, late) = (Receiver::signed(&desk, "team").await, only(&desk, AlertKind::Deadline).await);
    desk.inbox.park(&Parked { expires_in_s: Some(3600), ..call("a") }).unwrap();
    round(&desk).await;
    let (message, id) = (receiver.take().remove(0).json(), desk.inbox.inbox(false).unwrap().remove(0).id);
    let link = desk.browse.request_link(&id).unwrap().to_string();
    let data = json!({"count": 1, "title": "An approval is waiting", "names": ["desk: refund"], "link": link});
    assert_eq!((&message["type"], &message["data"]), (&json!("request"), &data));

    for (seconds, expected) in
        [(3200, None), (3310, Some("An approval is near its deadline [desk: refund]")), (3400, None)]
    {
        Console::open(options(desk.dir.path()))
            .unwrap()
            .alerts
            .look_for_alerts(&[AlertKind::Deadline], in_seconds(seconds))
            .unwrap();
        while attempt(&desk).await {}
        assert_eq!(receiver.heard(), Vec::from_iter(expected));
    }
    assert_eq!(late.count(), 1);
}

#[tokio::test]
async fn what_is_over_before_it_is_sent_is_not_told() {
    let desk = Desk::new();
    let receiver = Receiver::signed(&desk, "team").await;
    for id in ["a", "b", "c"] {
        desk.inbox.park(&call(id)).unwrap();
    }
    desk.push(failed("r", "Out of memory", 0));
    look(&desk);
    desk.inbox.withdraw("desk", "a").unwrap();
    desk.problems.ignore(&utc(), &desk.problems.list(&utc(), "", 9).unwrap().problems[0].id, "").unwrap();
    while attempt(&desk).await {}
    assert_eq!(receiver.heard(), ["2 approvals are waiting [desk: refund]"]);
}

#[tokio::test]
async fn neither_the_window_nor_a_webhook_takes_the_others_problem() {
    let desk = Desk::new();
    let receiver = Receiver::signed(&desk, "team").await;
    let window = || ProblemWatch::default().due(&desk.problems, Instant::now()).unwrap().map(|notice| notice.title);
    desk.push(failed("first", "Out of memory", 1));
    round(&desk).await;
    assert_eq!((receiver.heard(), window()), (vec!["A new problem [billing]".into()], Some("A new problem".into())));

    let id = desk.problems.list(&utc(), "", 9).unwrap().problems.remove(0).id;
    desk.problems.resolve(&utc(), &id, "").unwrap();
    desk.push(failed("again", "Out of memory", 0));
    assert_eq!(window().as_deref(), Some("A problem is back again"));
    round(&desk).await;
    assert_eq!(receiver.heard(), ["A problem is back again [billing]"]);
    desk.problems.reopen(&utc(), &id).unwrap();
    round(&desk).await;
    assert_eq!((receiver.count(), window()), (0, None));
}

#[tokio::test]
async fn a_view_tells_what_arrives_in_it_or_changes_into_it_also_across_a_restart() {
    let desk = Desk::new();
    let receiver = only(&desk, AlertKind::ViewMatch).await;
    desk.push(json!([{"id": "before", "status": "failed"}, {"id": "live", "status": "running"}]));
    save(&desk, "Failures", "status:failed");
    desk.push(json!({"id": "at once", "status": "failed"}));
    round(&desk).await;
    let link = receiver.take().remove(0).json()["data"]["link"].as_str().unwrap().parse().unwrap();
    assert!(matches!(desk.browse.follow(&link), Ok(Destination::View { view }) if view.name == "Failures"));

    desk.push(json!([{"id": "live", "status": "failed"}, {"id": "new", "status": "failed"}, {"id": "fine", "status": "completed"}]));
    for expected in [vec!["2 new matches in a saved view [Failures]"], vec![]] {
        round(&Console::open(options(desk.dir.path())).unwrap()).await;
        assert_eq!(receiver.heard(), expected);
    }

    desk.sql().execute("UPDATE view_matches SET gaps = x'00'", []).unwrap();
    round(&desk).await;
    desk.push(json!([{"id": "after damage", "status": "failed"}, {"id": "another", "status": "failed"}]));
    round(&desk).await;
    assert_eq!(receiver.heard(), ["2 new matches in a saved view [Failures]"]);
}

#[tokio::test]
async fn a_new_webhook_and_an_old_file_announce_no_history() {
    let desk = Desk::new();
    let first = Receiver::signed(&desk, "first").await;
    save(&desk, "Failures", "status:failed");
    desk.inbox.park(&call("a")).unwrap();
    desk.push(failed("recent", "Out of memory", 0));
    let second = Receiver::signed(&desk, "second").await;
    round(&desk).await;
    assert_eq!((first.take().len(), second.count()), (3, 0));

    let parked_long_ago = json!({"id": "parked", "status": "awaiting_approval", "started_at": in_seconds(-200_000)});
    desk.push(json!([failed("old", "The disk is full", 30), parked_long_ago]));
    round(&desk).await;
    assert_eq!((desk.inbox.waiting_count().unwrap(), first.count(), second.count()), (2, 0, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_first_sync_is_history_and_a_source_that_stays_down_is_told_once() {
    let desk = fake_platform::Desk::new().await;
    let receiver = Receiver::signed(&desk.console, "team").await;
    save(&desk.console, "Failures", "status:failed");
    desk.platform.put("earlier", "error", TimeDelta::minutes(5));
    desk.sync().await;
    round(&desk.console).await;
    assert_eq!((desk.count("status:failed"), receiver.count()), (1, 0));
    desk.platform.put("later", "error", TimeDelta::zero());
    desk.sync().await;
    round(&desk.console).await;
    assert_eq!(receiver.heard(), ["A new match in a saved view [Failures]"]);

    let set_failures = |failures: u32| {
        let sql = rusqlite::Connection::open(desk.folder.path().join("watchdesk.db")).unwrap();
        sql.execute("UPDATE sources SET state = json_set(state, '$.failures', ?1)", [failures]).unwrap();
    };
    let down = Some("A source is down [dev]");
    for (failures, expected) in [(3, None), (4, down), (5, None), (0, None), (4, down)] {
        set_failures(failures);
        round(&desk.console).await;
        assert_eq!(receiver.heard(), Vec::from_iter(expected), "{failures}");
    }
}

#[tokio::test]
async fn a_message_holds_no_payload_no_query_and_no_fingerprint() {
    let desk = Desk::new();
    let (signed, slack) =
        (Receiver::signed(&desk, "team").await, Receiver::of(&desk, config("chat", WebhookFormat::Slack)).await);
    save(&desk, "For [masked:email:3f9a12]", "error:zebra");
    desk.inbox.park(&Parked { agent: format!("for {EMAIL}"), ..call("a") }).unwrap();
    let asking = watchdesk_model::request::Ask { message: Some("Which zebra?".into()), ..question("b", None) };
    desk.inbox.park(&parked(asking)).unwrap();
    desk.push(failed("r", "No zebra here", 0));
    round(&desk).await;
    let expected = [
        "2 requests are waiting [desk; for [masked:email]: refund]",
        "A new problem [billing]",
        "A new match in a saved view [For [masked:email]]",
    ];
    let sorted = |line: &String| line.replace("for [masked:email]: refund; desk", "desk; for [masked:email]: refund");
    assert_eq!(Vec::from_iter(signed.heard().iter().map(sorted)), expected);
    let bodies: String = slack.take().into_iter().map(|one| one.body).collect();
    assert!(bodies.contains("[masked:email]"), "{bodies}");
    assert!(!["zebra", "example.com", "email:"].iter().any(|text| bodies.contains(text)), "{bodies}");
}

#[tokio::test]
async fn erasing_and_new_rules_reach_what_is_queued() {
    let desk = Desk::new();
    let receiver = Receiver::signed(&desk, "team").await;
    save(&desk, "Of CASE-77", "agent:kept");
    save(&desk, "Failures", "status:failed");
    desk.inbox.park(&Parked { agent: "CASE-77".into(), ..call("a") }).unwrap();
    desk.push(json!([{"id": "erased", "agent": "opalfinch", "status": "failed"}, {"id": "kept", "agent": "kept", "status": "running"}]));
    look(&desk);
    receiver.refuse(503);
    attempt(&desk).await;
    assert_eq!(receiver.heard(), ["An approval is waiting [CASE-77: refund]"]);

    desk.configure(&utc(), "[[masking.rules]]\nname = 'case'\npattern = 'CASE-\\d+'").unwrap();
    let (ada, _) = desk.access.set_up("ada", &passphrase("ada")).unwrap();
    let target = EraseTarget::Executions { ids: vec![desk.browse.resolve("erased").unwrap()] };
    desk.maintenance.erase(&ada, &target, "asked to").unwrap();
    assert!(!desk.holds("opalfinch"));
    while attempt(&desk).await {}
    let expected = ["An approval is waiting [[masked:case]: refund]", "A new match in a saved view [Of [masked:case]]"];
    assert_eq!(receiver.heard(), expected);
}

#[tokio::test]
async fn in_slack_a_senders_text_is_only_text_and_fits_its_block() {
    let desk = Desk::new();
    let receiver = Receiver::of(&desk, config("chat", WebhookFormat::Slack)).await;
    let agent = "<!channel> *a*\n<https://x.example|b> &amp;\u{202e}".to_owned();
    desk.inbox.park(&Parked { agent, ..call("a") }).unwrap();
    round(&desk).await;
    let message = receiver.take().remove(0).json();
    let text = "&lt;!channel&gt; *a* &lt;https://x.example|b&gt; &amp;amp;: refund";
    assert_eq!(message["blocks"][1]["text"], json!({"type": "plain_text", "text": text, "emoji": false}));
    assert_eq!(message.to_string().matches("channel").count(), 1);
    assert!(message["text"].as_str().unwrap().starts_with("An approval is waiting. <watchdesk://inbox/"));

    for n in 0..20 {
        let tool = format!("{n}{}", "&".repeat(500));
        desk.inbox.park(&parked(approval(&tool[..9], &[(&tool, json!({})), (&tool, json!({}))]))).unwrap();
    }
    round(&desk).await;
    let length = receiver.take().remove(0).json()["blocks"][1]["text"]["text"].as_str().unwrap().len();
    assert!((1000..=3000).contains(&length), "{length}");
}

#[tokio::test]
async fn a_full_queue_only_counts_what_comes() {
    let desk = Desk::new();
    let receiver = only(&desk, AlertKind::ViewMatch).await;
    save(&desk, "All", "");
    desk.push(json!({"id": "first", "status": "running"}));
    look(&desk);
    desk.edit(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 9998)
         INSERT INTO alerts SELECT webhook, kind, message, subject, 1000 + i, 1, at FROM alerts, n",
    );
    for batch in ["a", "b"] {
        desk.push((0..5).map(|n| json!({"id": format!("{batch}{n}"), "status": "running"})).collect());
        look(&desk);
    }
    let rows: u32 = desk.sql().query_row("SELECT count(*) FROM alerts", [], |row| row.get(0)).unwrap();
    assert_eq!((rows, desk.alerts.webhooks().unwrap()[0].queued), (10_001, 10_009));
    round(&desk).await;
    // The rows that were made up above have no runs.
    assert_eq!(receiver.heard(), ["11 new matches in a saved view [All]"]);
}
