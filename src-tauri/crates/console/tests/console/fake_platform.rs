//! A LangGraph server in miniature, for what a real one cannot be made to do: old threads, broken pages, failures.

use crate::support::utc;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use chrono::TimeDelta;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::RwLock;
use watchdesk_console::view::{FetchedSource, SourceDraft};
use watchdesk_console::{Caller, Console, Options};
use watchdesk_model::source::{SourceConfig, SourceProblem};
use watchdesk_model::{Execution, ExecutionId, Timestamp, limits};

#[derive(Default)]
pub struct World {
    pub threads: Vec<Value>,
    /// The ids of the threads that were read, in order.
    pub read: Vec<String>,
    /// Parked threads whose state was just read. Reading one ends with a second look at the thread.
    confirming: HashSet<String>,
    pub searches: usize,
    /// Each request's `x-api-key`.
    pub keys: Vec<Option<String>>,
    /// In place of the true `X-Pagination-Next`, where `None` leaves it out.
    pub next_page: Option<Option<&'static str>>,
    /// A thread that is listed at this place, whatever its time.
    pub misplaced: Option<(&'static str, usize)>,
    /// The status with which a thread is refused.
    pub broken: HashMap<String, u16>,
    /// A page of history that asks for more checkpoints than this is past the size limit.
    pub history_fits: Option<u64>,
    /// The `Retry-After` of a 429 for each of the next requests.
    pub limited: Vec<&'static str>,
}

#[derive(Clone, Default)]
pub struct Platform {
    pub url: String,
    world: Arc<Mutex<World>>,
    /// While a test holds this, reads of a thread wait.
    pub gate: Arc<RwLock<()>>,
}

impl Platform {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let platform = Self { url: format!("http://{}", listener.local_addr().unwrap()), ..Self::default() };
        let routes = Router::new()
            .route("/threads/search", post(search))
            .route("/threads/{id}", get(thread))
            .route("/threads/{id}/runs", get(Json(json!([]))))
            .route("/threads/{id}/state", get(state))
            .route("/threads/{id}/history", post(history))
            .layer(from_fn_with_state(platform.clone(), front_door))
            .with_state(platform.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        platform
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    /// Adds or replaces a thread that last changed `age` ago.
    pub fn put(&self, id: &str, status: &str, age: TimeDelta) {
        self.delete(id);
        let thread =
            json!({"thread_id": id, "status": status, "updated_at": Timestamp::now().plus(-age), "values": {}});
        self.world().threads.push(thread);
    }

    /// Finished threads `t0`, `t1`, ..., each an hour older than the last.
    pub fn fill(&self, count: i64) {
        (0..count).for_each(|n| self.put(&format!("t{n}"), "idle", TimeDelta::hours(n + 1)));
    }

    pub fn delete(&self, id: &str) {
        self.world().threads.retain(|thread| thread["thread_id"] != id);
    }

    pub fn take_read(&self) -> Vec<String> {
        std::mem::take(&mut self.world().read)
    }

    pub fn draft(&self, name: &str) -> SourceDraft {
        let config =
            SourceConfig { name: name.into(), kind: "langgraph".into(), url: self.url.clone(), ..Default::default() };
        SourceDraft { config, ..SourceDraft::default() }
    }
}

async fn front_door(State(platform): State<Platform>, headers: HeaderMap, request: Request, next: Next) -> Response {
    platform.world().keys.push(headers.get("x-api-key").map(|key| key.to_str().unwrap().to_owned()));
    let limited = platform.world().limited.pop();
    match limited {
        Some(wait) => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", wait)]).into_response(),
        None => next.run(request).await,
    }
}

async fn search(State(platform): State<Platform>, Json(query): Json<Value>) -> Response {
    let mut world = platform.world();
    world.searches += 1;
    let mut threads = world.threads.clone();
    threads.retain(|thread| query["status"].is_null() || thread["status"] == query["status"]);
    threads
        .sort_by_key(|thread| std::cmp::Reverse(thread["updated_at"].as_str().unwrap().parse::<Timestamp>().unwrap()));
    if let Some((id, place)) = world.misplaced.filter(|_| query["status"].is_null()) {
        let thread = threads.remove(threads.iter().position(|thread| thread["thread_id"] == id).unwrap());
        threads.insert(place, thread);
    }
    let [offset, limit] = ["offset", "limit"].map(|key| query[key].as_u64().unwrap() as usize);
    let next = (offset + limit < threads.len()).then(|| (offset + limit).to_string());
    let next = world.next_page.map_or(next, |forced| forced.map(str::to_owned));
    let page: Vec<_> = threads.into_iter().skip(offset).take(limit).collect();
    (next.map(|next| [("x-pagination-next", next)]), Json(page)).into_response()
}

async fn thread(State(platform): State<Platform>, Path(id): Path<String>) -> Result<Json<Value>, StatusCode> {
    if !platform.world().confirming.remove(&id) {
        platform.world().read.push(id.clone());
    }
    let _open = platform.gate.read().await;
    let world = platform.world();
    if let Some(status) = world.broken.get(&id) {
        return Err(StatusCode::from_u16(*status).unwrap());
    }
    world.threads.iter().find(|thread| thread["thread_id"] == id).cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn state(State(platform): State<Platform>, Path(id): Path<String>) -> Json<Value> {
    let mut world = platform.world();
    if world.threads.iter().any(|thread| thread["thread_id"] == id && thread["status"] == "interrupted") {
        world.confirming.insert(id);
    }
    Json(json!({"next": ["work"]}))
}

async fn history(State(platform): State<Platform>, Json(query): Json<Value>) -> Response {
    if platform.world().history_fits.is_some_and(|fits| query["limit"].as_u64() > Some(fits)) {
        return vec![b' '; limits::DOCUMENT_BYTES + 1].into_response();
    }
    Json(json!([{"checkpoint_id": "c", "tasks": [{"id": "t"}]}])).into_response()
}

/// A data directory with one source, `dev`, and the platform behind it.
pub struct Desk {
    pub console: Console,
    pub platform: Platform,
    pub folder: tempfile::TempDir,
}

impl Desk {
    pub async fn new() -> Self {
        let (folder, platform) = (tempfile::tempdir().unwrap(), Platform::start().await);
        let console = Console::open(Options { data_dir: Some(folder.path().into()), ..Options::default() }).unwrap();
        console.sources.save_source(&utc(), platform.draft("dev")).unwrap();
        Self { console, platform, folder }
    }

    /// The same directory, as another process sees it.
    pub fn beside(&self) -> Console {
        Console::open(Options { data_dir: Some(self.folder.path().into()), ..Options::default() }).unwrap()
    }

    pub async fn sync(&self) -> Option<SourceProblem> {
        self.console.sync.sync_once("dev", |_| {}).await.unwrap().problem
    }

    pub fn count(&self, query: &str) -> u64 {
        self.console.browse.count(&Caller::default(), query).unwrap()
    }

    pub fn source(&self, name: &str) -> FetchedSource {
        self.console.sources.sources().unwrap().fetched.into_iter().find(|source| source.config.name == name).unwrap()
    }

    pub fn execution(&self, id: &str) -> Execution {
        self.console.exports.rendered(&ExecutionId::of("dev", id)).unwrap().execution
    }
}

/// Polls, and gives up only after a time that a working program never needs.
pub async fn until(what: &str, holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), poll).await.expect(what);
}
