//! Starts whose platform holds them, drops the call or never answers.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tempfile::TempDir;
use watchdesk_console::view::{EraseTarget, SourceDraft, StartDraft, StartView};
use watchdesk_console::{Console, Engine};
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::{Execution, SourceConfig, StartState, Status, marked};
use watchdesk_sources::starting::{Hold, HoldState, Live, NewRun, Resumed, Started, Watcher};
use watchdesk_sources::{Fetch, Fetched, Page, Resume, SourceError, Start, Traits};

use crate::support::{Desk, options, utc};

const TOKEN: &str = "rtok-only-once";

/// A call without an answer in its queue never returns.
#[derive(Default)]
struct Script {
    says: Vec<Live>,
    starts: VecDeque<Started>,
    hold: Option<HoldState>,
    resumes: VecDeque<Resumed>,
    /// The agent of each start, and the token of each resume.
    calls: Vec<String>,
}

#[derive(Clone, Default)]
struct Platform(Arc<Mutex<Script>>);

async fn or_hang<T>(answer: Option<T>) -> T {
    match answer {
        Some(answer) => answer,
        None => std::future::pending().await,
    }
}

#[async_trait]
impl Fetch for Platform {
    async fn check(&self) -> Result<String, SourceError> {
        Ok(String::new())
    }

    async fn list(&self, _: Option<&str>) -> Result<Page, SourceError> {
        Ok(Page::default())
    }

    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError> {
        self.list(page).await
    }

    async fn fetch(&self, _: &str) -> Result<Option<Fetched>, SourceError> {
        Err(SourceError::new(watchdesk_model::SourceErrorKind::Server, "It cannot be read."))
    }

    fn pause(&self) -> Duration {
        Duration::from_millis(50)
    }
}

#[async_trait]
impl Start for Platform {
    async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started {
        let answer = {
            let mut script = self.0.lock();
            script.calls.push(start.agent.clone());
            script.says.drain(..).for_each(watcher);
            script.starts.pop_front()
        };
        or_hang(answer).await
    }
}

#[async_trait]
impl Resume for Platform {
    async fn hold_state(&self, ticket: &str) -> Result<HoldState, SourceError> {
        assert_eq!(ticket, "apr-1");
        Ok(self.0.lock().hold.clone().unwrap_or(HoldState::Waiting))
    }

    async fn resume(&self, hold: &Hold) -> Resumed {
        self.0.lock().calls.push(hold.token.expose_secret().to_owned());
        let answer = self.0.lock().resumes.pop_front();
        or_hang(answer).await
    }
}

struct Bench {
    desk: Desk,
    platform: Platform,
}

impl Bench {
    fn new(starts: impl IntoIterator<Item = Started>) -> Self {
        let (dir, platform) = (TempDir::new().unwrap(), Platform::default());
        platform.0.lock().starts.extend(starts);
        let bench = Self { desk: Desk { console: Self::open(&dir, &platform), dir }, platform };
        bench.move_source("http://127.0.0.1:9", false);
        bench
    }

    fn open(dir: &TempDir, platform: &Platform) -> Console {
        let platform = platform.clone();
        Console::open(options(dir.path()))
            .unwrap()
            .with_connector(move |_| Traits::fetch().start(&[]).resume().source(platform.clone()))
    }

    fn move_source(&self, url: &str, existing: bool) {
        let (name, kind, url) = ("platform".to_owned(), "langgraph".to_owned(), url.to_owned());
        let config = SourceConfig { name, kind, url, ..SourceConfig::default() };
        self.desk.sources.save_source(&utc(), SourceDraft { config, existing, token: None }).unwrap();
    }

    /// Another process on the same directory.
    async fn engine(&self) -> Engine {
        Engine::for_serve(&Self::open(&self.desk.dir, &self.platform)).await.unwrap()
    }

    async fn start(&self, agent: &str) -> i64 {
        let (source, agent, message) = ("platform".to_owned(), agent.to_owned(), "Go".to_owned());
        self.desk
            .starts
            .start_run(utc(), StartDraft { source, agent, message, ..StartDraft::default() })
            .await
            .unwrap()
            .id
    }

    async fn until(&self, holds: impl Fn() -> bool) {
        let wait = async {
            while !holds() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        let waited = tokio::time::timeout(Duration::from_secs(60), wait).await;
        assert!(waited.is_ok(), "{:?}", self.desk.starts.starts());
    }

    async fn reaches(&self, id: i64, state: StartState) -> StartView {
        self.until(|| self.desk.starts.start(id).unwrap().row.state == state).await;
        self.desk.starts.start(id).unwrap()
    }

    async fn held() -> (Self, i64) {
        let bench = Self::new([Started::Held(Hold { ticket: "apr-1".to_owned(), token: TOKEN.into() })]);
        let id = bench.start("desk").await;
        bench.reaches(id, StartState::Held).await;
        (bench, id)
    }

    fn approve(&self, resumes: impl IntoIterator<Item = Resumed>) {
        let mut script = self.platform.0.lock();
        (script.hold, script.resumes) = (Some(HoldState::Approved), resumes.into_iter().collect());
    }

    fn calls(&self) -> Vec<String> {
        self.platform.0.lock().calls.clone()
    }

    fn audit(&self) -> Vec<String> {
        let entries = self.desk.audit.audit_entries(&utc(), &AuditFilter::default()).unwrap();
        let entries = entries.iter().filter(|entry| !entry.action.starts_with("source_"));
        entries.map(|entry| format!("{} {}", entry.action, entry.outcome)).collect()
    }
}

#[tokio::test]
async fn an_agent_takes_one_start_at_a_time_and_each_is_audited_before_its_call() {
    let bench = Bench::new([]);
    bench.start("desk").await;
    bench.until(|| bench.calls() == ["desk"]).await;
    assert_eq!(bench.audit(), ["start_run ok"]);
    bench.reaches(bench.start("Desk").await, StartState::AlreadyRunning).await;
    bench.start("other").await;
    bench.until(|| bench.calls() == ["desk", "other"]).await;
    assert_eq!(bench.audit(), ["start_run ok", "start_run refused", "start_run ok"]);
}

#[tokio::test]
async fn a_start_that_was_held_at_a_backup_may_have_run_since() {
    let ((bench, id), there) = (Bench::held().await, tempfile::TempDir::new().unwrap());
    let file = bench.desk.dir.path().join("backup.db");
    bench.desk.back_up(&utc(), &file).unwrap();
    let (options, ask) = (crate::support::options(there.path()), || Ok(crate::people::passphrase("the backup")));
    let restored = watchdesk_console::Console::restore_asking(options, Some(&file), false, None, ask);
    assert_eq!(restored.unwrap().console.starts.start(id).unwrap().row.state, StartState::Unknown);
}

#[tokio::test]
async fn nothing_is_started_that_cannot_be_audited() {
    let bench = Bench::new([]);
    let broken = "CREATE TRIGGER full BEFORE INSERT ON audit BEGIN SELECT raise(ABORT, 'no room'); END";
    bench.desk.sql().execute_batch(broken).unwrap();
    let (source, agent, message) = ("platform".to_owned(), "desk".to_owned(), "Go".to_owned());
    assert!(
        bench
            .desk
            .starts
            .start_run(utc(), StartDraft { source, agent, message, ..StartDraft::default() })
            .await
            .is_err()
    );
    assert_eq!((bench.calls().len(), bench.desk.starts.starts().unwrap().len()), (0, 0));
}

#[tokio::test]
async fn a_lost_answer_is_unknown_unless_the_run_was_named() {
    let bench = Bench::new([(); 2].map(|()| Started::Unknown("It dropped mira.holt@example.com.".to_owned())));
    let unknown = bench.reaches(bench.start("desk").await, StartState::Unknown).await;
    assert!(unknown.row.note.unwrap().starts_with("It dropped [masked:email:"));

    bench.platform.0.lock().says = vec![Live::Began("r1".to_owned()), Live::Text("Write to mira.holt@exa".to_owned())];
    let view = bench.reaches(bench.start("desk").await, StartState::StillRunning).await;
    assert_eq!(view.output.text, "Write to ");
    // It could not be read, and is followed all the same.
    assert_eq!(bench.desk.found("status:running agent:desk"), ["r1"]);
    assert_eq!(bench.calls().len(), 2);
    assert!(!bench.desk.holds("mira.holt"));
}

#[tokio::test]
async fn a_value_that_a_tool_call_splits_is_masked() {
    let bench = Bench::new([Started::Failed(None, "No card 4111 1111 1111 1111".to_owned())]);
    let text = |text: &str| Live::Text(text.to_owned());
    bench.platform.0.lock().says = vec![text("To mira."), Live::Tool("mail".to_owned()), text("holt@example.com")];
    let output = bench.reaches(bench.start("desk").await, StartState::Failed).await.output;
    let kinds = |text: &str| marked::render_with(text, |mask| mask.kind.clone()).into_owned();
    assert_eq!([kinds(&output.text), kinds(&output.error.unwrap())], ["To email", "No card card"]);
    assert_eq!(output.tools, ["mail"]);
}

#[tokio::test]
async fn a_held_start_is_resumed_once_by_a_later_engine() {
    let (bench, id) = Bench::held().await;
    bench.reaches(bench.start("desk").await, StartState::AlreadyRunning).await;
    bench.approve([Resumed::Later(Duration::ZERO), Resumed::Spent(Started::Running("r1".to_owned()))]);
    bench.desk.sync.sync_once("platform", |_| {}).await.unwrap();
    assert_eq!(bench.calls(), ["desk"]);

    let _engine = bench.engine().await;
    // The command that started it races the engine.
    let command = async {
        while bench.desk.starts.start(id).unwrap().row.state != StartState::StillRunning {
            bench.desk.starts.follow_start(id, true).await.unwrap();
        }
    };
    tokio::select! {
        () = command => {}
        _ = bench.reaches(id, StartState::StillRunning) => {}
    }
    assert_eq!(bench.calls(), ["desk", TOKEN, TOKEN]);
    assert_eq!(bench.desk.found("agent:desk"), ["r1"]);
    assert!(!bench.desk.holds(TOKEN));
}

#[tokio::test]
async fn a_kill_during_the_resume_is_unknown_and_the_token_is_not_sent_again() {
    let (bench, id) = Bench::held().await;
    bench.approve([]);
    let engine = bench.engine().await;
    bench.until(|| bench.calls().len() == 2).await;
    engine.stop().await;
    let _engine = bench.engine().await;
    bench.reaches(id, StartState::Unknown).await;
    assert_eq!(bench.calls(), ["desk", TOKEN]);
    assert_eq!(bench.audit(), ["start_run ok", "run_outcome ok", "resume_run ok", "run_outcome failed"]);
    assert!(!bench.desk.holds(TOKEN));
}

#[tokio::test]
async fn a_hold_ends_without_its_token_leaving() {
    type End = fn(&Bench, i64);
    let endings: [(End, &str); 3] = [
        (|bench, _| bench.platform.0.lock().hold = Some(HoldState::Over("Rejected.".to_owned())), "Rejected."),
        (|bench, _| bench.move_source("http://127.0.0.1:10", true), "another address"),
        (|bench, id| bench.desk.starts.give_up_start(&utc(), id).unwrap(), "gave it up"),
    ];
    for (end, why) in endings {
        let (bench, id) = Bench::held().await;
        bench.approve([]);
        end(&bench, id);
        let _engine = bench.engine().await;
        assert!(bench.reaches(id, StartState::NotStarted).await.row.note.unwrap().contains(why));
        bench.until(|| !bench.desk.holds(TOKEN)).await;
        assert_eq!(bench.calls(), ["desk"]);
    }
}

#[tokio::test]
async fn the_texts_of_a_start_follow_new_rules_erasing_and_the_deletion_of_its_source() {
    let bench = Bench::new([Started::No("Ask EMP-447190 first.".to_owned()), Started::Running("r1".to_owned())]);
    let refused = bench.reaches(bench.start("EMP-112233").await, StartState::NotStarted).await.row.id;
    let running = bench.reaches(bench.start("desk").await, StartState::StillRunning).await.row;
    let (admin, _) = bench.desk.access.set_up("ada", &"correct horse".into()).unwrap();
    let row = |id| bench.desk.starts.start(id).unwrap().row;

    bench.desk.configure(&admin, "[[masking.rules]]\nname = 'Staff'\npattern = 'EMP-[0-9]{6}'").unwrap();
    bench.desk.maintenance.mask_stored(&admin, |_| {}).unwrap();
    assert!(row(refused).agent.starts_with("[masked:") && row(refused).note.unwrap().starts_with("Ask [masked:"));
    assert!(!bench.desk.holds("447190"));

    let ids = running.execution_id.into_iter().collect();
    bench.desk.maintenance.erase(&admin, &EraseTarget::Executions { ids }, "asked").unwrap();
    assert_eq!(row(running.id).agent, "(erased)");

    bench.desk.sources.remove_source(&admin, "platform", true).unwrap();
    assert_eq!(bench.desk.starts.starts().unwrap(), []);
}

#[tokio::test]
async fn deny_all_starts_nothing_and_keeps_an_approved_start_held() {
    let (bench, id) = Bench::held().await;
    bench.desk.inbox.deny_all_calls(&utc(), true).unwrap();
    let (source, agent, message) = ("platform".to_owned(), "other".to_owned(), "Go".to_owned());
    let refused =
        bench.desk.starts.start_run(utc(), StartDraft { source, agent, message, ..StartDraft::default() }).await;
    assert!(refused.unwrap_err().to_string().contains("all calls are denied"));
    assert_eq!(bench.audit().last().unwrap(), "start_run refused");

    bench.approve([Resumed::Spent(Started::Running("r1".to_owned()))]);
    bench.desk.starts.follow_start(id, true).await.unwrap();
    let row = bench.desk.starts.start(id).unwrap().row;
    assert_eq!((row.state, bench.calls().len()), (StartState::Held, 1));
    assert!(row.note.unwrap().contains("all calls are denied"));

    bench.desk.inbox.deny_all_calls(&utc(), false).unwrap();
    bench.desk.starts.follow_start(id, true).await.unwrap();
    assert_eq!(bench.calls(), ["desk", TOKEN]);
}

#[tokio::test]
async fn a_result_loses_its_messages_only_if_they_are_a_conversation() {
    let said = serde_json::json!([{"role": "user", "content": "Go"}, {"role": "assistant", "content": "Done"}]);
    for (messages, is_shown) in [(serde_json::json!(["Card expired"]), true), (said, false)] {
        let bench = Bench::new([Started::Running("r1".to_owned())]);
        let id = bench.start("desk").await;
        bench.reaches(id, StartState::StillRunning).await;
        let (status, output) = (Status::Completed, Some(serde_json::json!({"ok": false, "messages": messages})));
        let execution = Execution { id: "r1".to_owned(), status, output, ..Execution::default() };
        bench.desk.ingest.keep_fetched("platform", vec![Fetched { execution, asks: None }]).unwrap();
        bench.desk.starts.follow_start(id, false).await.unwrap();
        let result = bench.desk.starts.start(id).unwrap().output.result.unwrap();
        assert_eq!((result.contains("\"ok\""), result.contains("messages")), (true, is_shown), "{result}");
    }
}
