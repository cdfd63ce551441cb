//! A listener with the app, and people who call it as its page does.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, SET_COOKIE};
use reqwest::{Method, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_console::{Caller, Console, Engine, Options};
use watchdesk_model::Role;
use watchdesk_server::{Listener, Serving};

pub const PASSPHRASE: &str = "opens the desk";
pub const PUBLIC_URL: &str = "https://desk.example";
pub const EMAIL: &str = "anna@example.com";
/// Only so that a fault fails the test and does not hang it.
const PATIENCE: Duration = Duration::from_secs(120);

fn file(path: &str) -> Option<&'static [u8]> {
    match path {
        "index.html" => Some(b"<!doctype html>"),
        "assets/app.js" => Some(b"export {};"),
        _ => None,
    }
}

/// With the admin ada, and the run r1, which holds [`EMAIL`].
pub struct Team {
    pub listener: Listener,
    pub console: Console,
    /// Ada at the command line: another process, as far as the server can tell.
    pub terminal: (Console, Caller),
    public_url: Option<&'static str>,
    http: reqwest::Client,
    _engine: Engine,
    _dir: TempDir,
}

impl Team {
    pub async fn start() -> Self {
        Self::under(None).await
    }

    pub async fn under(public_url: Option<&'static str>) -> Self {
        let dir = TempDir::new().unwrap();
        let open = || Console::open(Options { data_dir: Some(dir.path().to_owned()), ..Options::default() }).unwrap();
        let (terminal, console) = (open(), open());
        let (ada, _) = terminal.access.set_up("ada", &PASSPHRASE.into()).unwrap();
        terminal.ingest.push_executions(run("r1").as_bytes(), None).unwrap();
        let engine = Engine::for_team(&console).await.unwrap();
        let listener = listen(&console, "127.0.0.1:0".parse().unwrap(), public_url).await;
        #[expect(deprecated, reason = "the client needs a provider, though it speaks no TLS here")]
        let provider = rustls::crypto::ring::default_provider();
        provider.install_default().ok();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Self { listener, console, terminal: (terminal, ada), public_url, http, _engine: engine, _dir: dir }
    }

    pub async fn restart(self) -> Self {
        let address = self.listener.address();
        self.listener.stop().await;
        Self { listener: listen(&self.console, address, self.public_url).await, ..self }
    }

    pub fn stranger(&self) -> Person {
        let url = format!("http://{}", self.listener.address());
        let headers = BTreeMap::from([("origin", self.public_url.unwrap_or(&url).to_owned())]);
        Person { http: self.http.clone(), url, headers }
    }

    pub async fn sign_in(&self, name: &str) -> Person {
        let answer = self.stranger().attempt(name, PASSPHRASE).await;
        assert_eq!(answer.status, 200, "{}", answer.text);
        self.stranger().with("cookie", &answer.cookies().join("; "))
    }

    pub async fn hire(&self, name: &str, role: Role) -> Person {
        let (terminal, ada) = &self.terminal;
        terminal.access.add_user(ada, name, role, &PASSPHRASE.into()).unwrap();
        self.sign_in(name).await
    }

    /// Oldest first, as "actor outcome detail".
    pub fn audit(&self, action: &str) -> Vec<String> {
        let entries = self.console.audit.audit_entries(&Caller::default(), &Default::default()).unwrap();
        let entries = entries.iter().map(|entry| json!(entry)).filter(|entry| entry["action"] == action);
        let line =
            |entry: Value| ["actor", "outcome", "detail"].map(|field| entry[field].as_str().unwrap_or("-").to_owned());
        entries.map(|entry| line(entry).join(" ")).collect()
    }

    /// The id of [`EMAIL`]'s mask.
    pub fn value_id(&self) -> Value {
        let id = self.console.browse.resolve("r1").unwrap();
        self.console.exports.rendered(&id).unwrap().json().unwrap()["protected"][0]["id"].clone()
    }
}

async fn listen(console: &Console, address: SocketAddr, public_url: Option<&str>) -> Listener {
    let serving = Serving { public_url: public_url.map(str::to_owned), ..Serving::default() };
    Listener::bind_with(console.clone(), address.into(), serving.with_app(console.clone(), file, Vec::new()))
        .await
        .unwrap()
}

pub fn run(id: &str) -> String {
    json!({"id": id, "status": "completed", "started_at": "2026-03-10T23:00:00Z", "input": format!("to {EMAIL}")})
        .to_string()
}

#[derive(Clone)]
pub struct Person {
    http: reqwest::Client,
    pub url: String,
    pub headers: BTreeMap<&'static str, String>,
}

impl Person {
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut other = self.clone();
        other.headers.insert(name, value.to_owned());
        other
    }

    pub fn without(&self, name: &str) -> Self {
        let mut other = self.clone();
        other.headers.remove(name);
        other
    }

    pub async fn begin(&self, method: Method, path: &str, body: impl Into<reqwest::Body>) -> Response {
        let headers = self.headers.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        let request = self.http.request(method, format!("{}{path}", self.url));
        request.headers(headers.collect()).body(body).send().await.unwrap()
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::read(self.begin(Method::GET, path, "").await).await
    }

    pub async fn post(&self, command: &str, body: impl ToString) -> Answer {
        Answer::read(self.begin(Method::POST, &format!("/api/{command}"), body.to_string()).await).await
    }

    pub async fn status(&self, command: &str, args: Value) -> u16 {
        self.post(command, args).await.status
    }

    pub async fn call(&self, command: &str, args: Value) -> Value {
        let answer = self.post(command, args).await;
        assert_eq!(answer.status, 200, "{command}: {}", answer.text);
        answer.json()
    }

    pub async fn attempt(&self, name: &str, passphrase: &str) -> Answer {
        self.post("sign_in", json!({"name": name, "passphrase": passphrase})).await
    }

    pub async fn events(&self) -> Events {
        let response = self.begin(Method::GET, "/api/events", "").await;
        assert_eq!(response.status(), 200);
        Events { response, heard: String::new() }
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    async fn read(response: Response) -> Self {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, text: response.text().await.unwrap() }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Each as NAME=VALUE.
    pub fn cookies(&self) -> Vec<&str> {
        let set = self.headers.get_all(SET_COOKIE);
        set.iter().map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap()).collect()
    }
}

pub struct Events {
    response: Response,
    heard: String,
}

impl Events {
    pub async fn wait_for(&mut self, text: &str) {
        while !self.heard.contains(text) {
            assert!(self.read_on().await, "the stream ended without {text}: {}", self.heard);
        }
    }

    /// All that it said.
    pub async fn wait_for_end(mut self) -> String {
        while self.read_on().await {}
        self.heard
    }

    async fn read_on(&mut self) -> bool {
        let chunk = self.response.chunk().await.unwrap();
        chunk.map(|chunk| self.heard.push_str(std::str::from_utf8(&chunk).unwrap())).is_some()
    }
}
