//! The request budget, and the time-outs.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use watchdesk_model::source::{SourceConfig, SourceErrorKind};
use watchdesk_sources::budget::{Budget, in_background};
use watchdesk_sources::http::Network;
use watchdesk_sources::starting::{NewRun, Started};
use watchdesk_sources::{Source, registry};

use crate::http::{answer, config};

fn has_room(budget: &Budget) -> bool {
    in_background(budget.spend()).now_or_never().is_some()
}

#[tokio::test]
async fn sync_waits_for_room_and_a_person_does_not() {
    let budget = Budget::new(3);
    budget.spend().await;
    assert_eq!([(); 3].map(|()| has_room(&budget)), [true, true, false]);
    assert_eq!(budget.spend().now_or_never(), Some(()));
    assert_eq!(budget.spent(), 4);
}

#[test]
fn the_pause_earns_back_a_pass_but_not_a_backlog() {
    let pauses = |per_minute, calls: [u64; 3]| calls.map(|calls| Budget::new(per_minute).pause_after(calls).as_secs());
    assert_eq!(pauses(600, [0, 20, 500]), [0, 5, 6]);
    assert_eq!(pauses(60, [1, 5, 500]), [1, 5, 6]);
    assert_eq!(pauses(20, [1, 5, 500]), [3, 15, 18]);
}

#[tokio::test]
async fn every_kind_of_source_spends_its_budget_and_names_a_bad_setting() {
    let (_held, url) = crate::http::closed_port();
    for kind in registry::kinds() {
        let own: &[_] = match kind.kind {
            "fruxon" => &[("workspace", "acme")],
            "mapped" => &[("mapping", "flows"), ("agents", "desk")],
            _ => &[],
        };
        let with = |setting| SourceConfig {
            name: kind.kind.into(),
            kind: kind.kind.into(),
            ..config(&url, &[own, &[setting]].concat())
        };
        let connect = |config| registry::connect(&config, None, &Network::default());
        let frugal = with(("calls_per_minute", "1"));
        assert!(connect(frugal.clone()).unwrap().check().await.is_err());
        assert!(!has_room(&registry::budget(&frugal).unwrap()), "{}", kind.kind);
        for key in ["calls_per_minute", "timeout_s"] {
            assert!(connect(with((key, "0"))).err().unwrap().message.starts_with(&format!("{key} must")));
        }
    }
}

/// A Wexa gateway that is far slower than an ordinary read may be.
fn slow_wexa(reply: Value) -> Source {
    const PATIENCE: Duration = Duration::from_millis(50);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::sleep(PATIENCE * 10);
            assert!(stream.read(&mut [0; 4096]).is_ok());
            stream.write_all(answer("200 OK", "", &reply.to_string()).as_bytes()).ok();
        }
    });
    let network = Network { patience: PATIENCE, ..Network::default() };
    registry::connect(&SourceConfig { kind: "wexa".into(), ..config(&url, &[]) }, None, &network).unwrap()
}

#[tokio::test]
async fn a_slow_start_and_its_run_are_waited_for_and_a_silent_list_is_not() {
    let source = slow_wexa(json!({"result": {"execution_id": "r1", "status": "running"}}));
    let start = NewRun { agent: "desk".into(), message: Some("Go".into()), ..NewRun::default() };
    let started = source.as_start().unwrap().start(&start, &|_| ()).await;
    assert!(matches!(&started, Started::Running(id) if id == "r1"), "{started:?}");
    assert!(source.fetch("r1").await.unwrap().is_some());
    assert_eq!(source.source_requests().await.unwrap_err().trouble, SourceErrorKind::Timeout);
}
