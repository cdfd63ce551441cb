//! Who sets webhooks, what is shown of them, and how their messages get through.

use secrecy::ExposeSecret;
use serde_json::json;
use watchdesk_console::view::Health;
use watchdesk_console::{Console, Dispatcher, Engine, Options};
use watchdesk_model::alert::{AlertKind, WebhookConfig, WebhookFormat};
use watchdesk_model::{Role, Timestamp};

use crate::alerts::call;
use crate::fake_platform::until;
use crate::people::{EMAIL, assert_refused, failure};
use crate::receiver::{ANSWER, Receiver, SECRET_PATH, attempt, config, in_seconds, look, round};
use crate::support::{Desk, options, utc};

#[tokio::test]
async fn only_an_admin_sets_them_and_the_url_and_the_secret_are_shown_nowhere() {
    let ((desk, ada), receiver) = (Desk::with_admin(), Receiver::start().await);
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    let add = |by| desk.alerts.add_webhook(by, config("team", WebhookFormat::Signed), &receiver.url.as_str().into());
    assert_refused(add(&ivy), "needs the role admin");
    let secret = add(&ada).unwrap().unwrap();
    assert!(failure(add(&ada)).contains("already a webhook"));
    assert_refused(desk.alerts.test_webhook(ivy.clone(), "team".into()).await, "needs the role admin");
    assert_refused(desk.alerts.remove_webhook(&ivy, "team"), "needs the role admin");
    receiver.refuse(404);
    let test = desk.alerts.test_webhook(ada.clone(), "TEAM".into()).await.unwrap();
    assert_eq!((test.delivered, test.status, receiver.count()), (false, Some(404), 1));

    let backup = desk.dir.path().join("backup.db");
    desk.back_up(&ada, &backup).unwrap();
    let shown = json!([test, desk.alerts.webhooks().unwrap(), desk.settings.config().unwrap(), desk.log()]).to_string()
        + &String::from_utf8_lossy(&std::fs::read(backup).unwrap());
    for hidden in [SECRET_PATH, "127.0.0.1", secret.expose_secret(), ANSWER] {
        assert!(!shown.contains(hidden), "{hidden}");
    }
    desk.alerts.remove_webhook(&ada, "team").unwrap();
    assert!(!desk.holds(SECRET_PATH));
    for action in ["webhook_add", "webhook_test", "webhook_remove"] {
        assert_eq!(desk.audited_as(action).len(), 2, "{action}");
        assert!(["ivy refused", "ada ok"].iter().all(|entry| desk.audited_as(action).contains(&entry.to_string())));
    }
}

#[test]
fn bad_settings_are_refused_by_their_cause_and_the_demo_takes_none() {
    let (desk, url) = (Desk::new(), "http://127.0.0.1:9/s3cret");
    let good = || config("team", WebhookFormat::Slack);
    let add = |console: &Console, config, url: &str| failure(console.alerts.add_webhook(&utc(), config, &url.into()));
    for (config, url, cause) in [
        (config(url, WebhookFormat::Slack), url, "name must"),
        (config(EMAIL, WebhookFormat::Slack), url, "name must"),
        (WebhookConfig { kinds: Vec::new(), ..good() }, url, "at least one kind"),
        (WebhookConfig { ca_file: Some("missing.pem".into()), ..good() }, url, "PEM file"),
        (good(), "s3cret", "https://"),
    ] {
        let message = add(&desk, config, url);
        assert!(message.contains(cause) && !message.contains("s3cret"), "{message}");
    }
    assert!(!failure(desk.alerts.remove_webhook(&utc(), url)).contains("s3cret") && !desk.holds("s3cret"));
    let demo = Console::open(Options { demo: true, ..options(desk.dir.path()) }).unwrap();
    assert!(add(&demo, good(), url).contains("the demo sends nothing"));
}

#[tokio::test]
async fn a_retry_keeps_its_id_across_a_restart_and_takes_in_nothing_new() {
    let desk = Desk::new();
    let receiver = Receiver::signed(&desk, "team").await;
    desk.inbox.park(&call("a")).unwrap();
    look(&desk);
    receiver.refusals.lock().push((429, "retry-after", "120".to_owned()));
    attempt(&desk).await;
    let restarted = Console::open(options(desk.dir.path())).unwrap();
    let is_due = |seconds| !Dispatcher::default().due(&restarted.alerts, in_seconds(seconds)).unwrap().is_empty();
    assert_eq!([0, 60, 121, -3600].map(is_due), [false, false, true, true]);

    desk.inbox.park(&call("b")).unwrap();
    round(&restarted).await;
    let [first, retry, next] = &receiver.take()[..] else { panic!("three calls") };
    assert_eq!((&first.headers["webhook-id"], &first.body), (&retry.headers["webhook-id"], &retry.body));
    assert_ne!(first.headers["webhook-id"], next.headers["webhook-id"]);
    let webhook = desk.alerts.webhooks().unwrap().remove(0);
    assert_eq!((webhook.health, webhook.queued, &next.json()["data"]["count"]), (Health::Ok, 0, &json!(1)));
}

#[tokio::test]
async fn one_that_keeps_failing_raises_the_alarm_until_a_test_gets_through() {
    let desk = Desk::new();
    let (receiver, elsewhere) = (Receiver::signed(&desk, "team").await, Receiver::start().await);
    desk.inbox.park(&call("a")).unwrap();
    look(&desk);
    let mut pauses = Vec::new();
    for status in [301, 302, 303, 307, 308] {
        assert_eq!(desk.app.alarm(), None);
        receiver.refusals.lock().push((status, "location", elsewhere.url.clone()));
        attempt(&desk).await;
        let state = desk.alerts.webhooks().unwrap().remove(0).state;
        pauses.push(state.next_attempt_at.unwrap().micros_since(state.last_failure.unwrap().at));
    }
    assert!(pauses.is_sorted() && pauses[4] > 10 * pauses[0], "{pauses:?}");
    let alarm = desk.app.alarm().unwrap();
    assert_eq!((&*alarm.title, elsewhere.count()), ("Alerts are not reaching the webhook team.", 0));
    assert!(alarm.advice.contains("Redirects are not followed") && !alarm.advice.contains("127.0.0.1"));

    desk.edit("UPDATE alerts SET at = 0");
    receiver.refuse(500);
    attempt(&desk).await;
    assert!(desk.alerts.test_webhook(utc(), "team".into()).await.unwrap().delivered);
    let webhook = desk.alerts.webhooks().unwrap().remove(0);
    assert_eq!((desk.app.alarm(), webhook.queued, webhook.state.given_up), (None, 0, 1));
}

#[tokio::test]
async fn a_burst_is_a_few_messages_and_a_refused_kind_keeps_no_other_out() {
    let desk = Desk::new();
    let (receiver, mut dispatcher) = (Receiver::signed(&desk, "team").await, Dispatcher::default());
    let start = Timestamp::now();
    for second in 0..35 {
        let now = start.plus(chrono::TimeDelta::seconds(second * 2));
        for n in (0..4).filter(|_| second < 20) {
            desk.inbox.park(&call(&format!("{second}-{n}"))).unwrap();
        }
        look(&desk);
        for due in dispatcher.due(&desk.alerts, now).unwrap() {
            dispatcher.note(due, desk.alerts.deliver(due).await.unwrap(), now);
        }
    }
    let counts: Vec<_> = receiver.take().iter().map(|one| one.json()["data"]["count"].as_u64().unwrap()).collect();
    assert!(counts.len() <= 6 && counts.iter().sum::<u64>() == 80, "{counts:?}");

    desk.inbox.park(&call("refused")).unwrap();
    desk.push(json!({"id": "r", "status": "failed", "started_at": Timestamp::now()}));
    look(&desk);
    let mut kinds = Vec::new();
    for hour in 1..4 {
        receiver.refuse(400);
        let due = dispatcher.due(&desk.alerts, in_seconds(3600 * hour)).unwrap()[0];
        dispatcher.note(due, desk.alerts.deliver(due).await.unwrap(), in_seconds(3600 * hour));
        kinds.push(due.1);
    }
    assert_eq!(kinds, [AlertKind::Problem, AlertKind::Request, AlertKind::Problem]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_engine_tells_what_it_missed_and_a_receiver_that_hangs_holds_up_no_other() {
    let desk = Desk::new();
    let (hanging, receiver) = (Receiver::signed(&desk, "hangs").await, Receiver::signed(&desk, "works").await);
    let _held = hanging.gate.write().await;
    desk.inbox.park(&call("before")).unwrap();
    let engine = Engine::for_window(&desk).await.unwrap();
    until("the first alert", || hanging.count() > 0 && receiver.count() == 1).await;
    desk.push(json!({"id": "r", "status": "failed", "started_at": Timestamp::now()}));
    until("the second alert", || receiver.count() == 2).await;
    assert_eq!(receiver.heard(), ["An approval is waiting [desk: refund]", "A new problem []"]);
    engine.stop().await;
}
