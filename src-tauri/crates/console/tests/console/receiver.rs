//! A webhook's receiver on loopback, and a way to run the engine's rounds without waiting for them.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use chrono::TimeDelta;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::RwLock;
use watchdesk_console::{Caller, Console, Dispatcher};
use watchdesk_model::alert::{AlertKind, WebhookConfig, WebhookFormat};
use watchdesk_model::{Timestamp, Word};

pub const SECRET_PATH: &str = "T0-quiet-heron";
pub const ANSWER: &str = "words-of-the-receiver";

/// A status, and one header's name and value.
type Refusal = (u16, &'static str, String);

pub struct Received {
    pub headers: HeaderMap,
    pub body: String,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Clone, Default)]
pub struct Receiver {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
    /// The next answers, the last first.
    pub refusals: Arc<Mutex<Vec<Refusal>>>,
    /// While a test holds this, answers wait.
    pub gate: Arc<RwLock<()>>,
}

async fn answer(State(receiver): State<Receiver>, headers: HeaderMap, body: String) -> impl IntoResponse {
    receiver.received.lock().push(Received { headers, body });
    let _open = receiver.gate.read().await;
    let (status, name, value) = receiver.refusals.lock().pop().unwrap_or((200, "server", "test".to_owned()));
    (StatusCode::from_u16(status).unwrap(), [(name, value)], ANSWER)
}

pub fn config(name: &str, format: WebhookFormat) -> WebhookConfig {
    WebhookConfig { name: name.to_owned(), format, kinds: AlertKind::ALL.to_vec(), ca_file: None }
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let receiver =
            Self { url: format!("http://{}/{SECRET_PATH}", listener.local_addr().unwrap()), ..Self::default() };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer).with_state(receiver.clone())).into_future());
        receiver
    }

    /// One that has been added as a webhook.
    pub async fn of(console: &Console, config: WebhookConfig) -> Self {
        let receiver = Self::start().await;
        console.alerts.add_webhook(&Caller::default(), config, &receiver.url.as_str().into()).unwrap();
        receiver
    }

    pub async fn signed(console: &Console, name: &str) -> Self {
        Self::of(console, config(name, WebhookFormat::Signed)).await
    }

    pub fn refuse(&self, status: u16) {
        self.refusals.lock().push((status, "server", "test".to_owned()));
    }

    pub fn count(&self) -> usize {
        self.received.lock().len()
    }

    pub fn take(&self) -> Vec<Received> {
        std::mem::take(&mut self.received.lock())
    }

    /// The signed messages since the last call, as `title [names]`.
    pub fn heard(&self) -> Vec<String> {
        let line = |data: &Value| {
            let names: Vec<_> = data["names"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
            format!("{} [{}]", data["title"].as_str().unwrap(), names.join("; "))
        };
        self.take().iter().map(|one| line(&one.json()["data"])).collect()
    }
}

pub fn in_seconds(seconds: i64) -> Timestamp {
    Timestamp::now().plus(TimeDelta::seconds(seconds))
}

pub fn look(console: &Console) {
    console.alerts.look_for_alerts(AlertKind::ALL, Timestamp::now()).unwrap();
}

/// One attempt for each webhook, as after every pause has passed. Says whether there was any.
pub async fn attempt(console: &Console) -> bool {
    let due = Dispatcher::default().due(&console.alerts, in_seconds(1_000_000)).unwrap();
    for one in &due {
        console.alerts.deliver(*one).await.unwrap();
    }
    !due.is_empty()
}

/// Looks, and sends until the queue is empty.
pub async fn round(console: &Console) {
    look(console);
    while attempt(console).await {}
}
