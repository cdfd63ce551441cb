//! Deciding a mapped source's requests, against a server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use watchdesk_console::Engine;
use watchdesk_console::view::{Draft, SourceDraft, VerdictDraft};
use watchdesk_model::request::{RequestRow, RequestState};
use watchdesk_model::source::SourceConfig;

use crate::scripted_source::{approve, seen};
use crate::support::{Desk, options, utc};

const RUNS: &str = r#"
execution = { id = "/id", status = "/state" }
get.call = "GET /runs/{id}"
parked = { call = "GET /parked", each = "/runs", id = "/id" }
"#;
const APPROVALS: &str = r#"
id = "/n"
message = "/text"
action = { tool = "/tool", arguments = "/args" }
approve = { call = "POST /approve/{id}", body = "{arguments}" }
edit = { call = "POST /edit/{id}", body = "{arguments}" }
"#;

/// Answers by path, and keeps the path and body of each POST.
#[derive(Default)]
struct App {
    answers: HashMap<String, Value>,
    posts: Vec<(String, Value)>,
}

fn serve(app: Arc<Mutex<App>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let lines = stream.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            stream.read_exact(&mut body).ok();
            let mut app = app.lock();
            if head[0].starts_with("POST") {
                app.posts.push((path.to_owned(), serde_json::from_slice(&body).unwrap_or_default()));
            }
            let answer = app.answers.get(path).cloned().unwrap_or(json!({}));
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{answer}").ok();
        }
    });
    url
}

struct Bench {
    desk: Desk,
    app: Arc<Mutex<App>>,
    _engine: Engine,
}

impl Bench {
    /// The parked run `r1` and the routes `/waiting` and `/waiting/r1` all have `pending`.
    async fn new(mapping: &str, pending: Value) -> Self {
        let run = json!({"id": "r1", "state": "waiting", "pending": pending, "classes": {"/pending/*/text": "secret"}});
        let routes = ["/runs/r1", "/waiting", "/waiting/r1"].map(|path| (path.to_owned(), run.clone()));
        let answers = routes.into_iter().chain([("/parked".to_owned(), json!({"runs": [{"id": "r1"}]}))]).collect();
        let app = Arc::new(Mutex::new(App { answers, posts: Vec::new() }));
        let dir = tempfile::tempdir().unwrap();
        let desk = Desk { console: watchdesk_console::Console::open(options(dir.path())).unwrap(), dir };
        let file = desk.dir.path().join("mapping.toml");
        std::fs::write(&file, mapping).unwrap();
        let (name, kind, url) = ("app".to_owned(), "mapped".to_owned(), serve(app.clone()));
        let settings = [("mapping".to_owned(), file.display().to_string())].into();
        let config = SourceConfig { name, kind, url, settings, ..SourceConfig::default() };
        desk.sources.save_source(&utc(), SourceDraft { config, existing: false, token: None }).unwrap();
        let _engine = Engine::for_window(&desk).await.unwrap();
        assert_eq!(desk.sync.sync_once("app", |_| {}).await.unwrap().problem, None);
        Self { desk, app, _engine }
    }

    fn request(&self, title: &str) -> RequestRow {
        self.desk.inbox.inbox(false).unwrap().into_iter().find(|row| row.title == title).unwrap()
    }

    async fn deliver(&self, row: &RequestRow, draft: Draft) -> (String, Value) {
        assert_eq!(
            self.desk.inbox.decide(utc(), seen(row), draft, false).await.unwrap().state,
            RequestState::Delivered
        );
        let mut posts = std::mem::take(&mut self.app.lock().posts);
        assert_eq!(posts.len(), 1);
        posts.remove(0)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn protected_arguments_are_masked_in_each_kind_of_list_and_sent_as_they_were() {
    let args = json!({"who": "Ann", "pin": 12, "note": "zqnote"});
    let one = |tool: &str| json!({"n": tool, "tool": tool, "args": args, "text": "Is it zqssn?", "ssn": "zqssn"});
    for call in ["", "call = 'GET /waiting'", "call = 'GET /waiting/{execution}'"] {
        let protect = "[protect]\n'/pending/*/args' = 'secret'\n'/pending/*/ssn' = 'secret'";
        let mapping = format!("{RUNS}{protect}\n[approvals]\neach = '/pending'\n{call}{APPROVALS}");
        let bench = Bench::new(&mapping, json!([one("pay"), one("mail")])).await;
        let (pay, mail) = (bench.request("pay"), bench.request("mail"));
        assert_eq!(pay.execution_id.is_none(), call == "call = 'GET /waiting'");
        let mut shown: Value =
            serde_json::from_str(&bench.desk.inbox.request(&mail.id).unwrap().calls[0].json).unwrap();
        for key in ["who", "pin", "note"] {
            assert!(shown[key].as_str().is_some_and(|text| text.starts_with("[masked:")), "{call}: {shown}");
        }
        assert_eq!(bench.deliver(&pay, approve()).await, ("/approve/pay".to_owned(), args.clone()));

        shown["note"] = "zqtyped".into();
        let edit = Draft::Verdicts { verdicts: vec![VerdictDraft::Edit { json: shown.to_string() }] };
        let edited = json!({"who": "Ann", "pin": 12, "note": "zqtyped"});
        assert_eq!(bench.deliver(&mail, edit).await, ("/edit/mail".to_owned(), edited));
        for text in ["\"Ann\"", "zqnote", "zqssn", "zqtyped"] {
            assert!(!bench.desk.holds(text), "{call}: {text}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_that_its_run_classifies_is_masked_and_declined_by_its_declared_call() {
    let questions = "[questions]\neach = '/pending'\nid = '/n'\nmessage = '/text'\n\
        decline.call = 'POST /decline/{execution}/{id}'";
    let mapping = RUNS.replace("\"/state\"", "\"/state\", classifications = \"/classes\"") + questions;
    let bench = Bench::new(&mapping, json!([{"n": 7, "text": "Bo?"}])).await;
    let row = bench.desk.inbox.inbox(false).unwrap().remove(0);
    assert_eq!(watchdesk_model::marked::masks(&row.title).count(), 1, "{}", row.title);
    assert_eq!(bench.deliver(&row, Draft::Decline).await, ("/decline/r1/7".to_owned(), Value::Null));
}
