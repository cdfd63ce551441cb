//! A server at an address, over streamable HTTP. No request is sent twice.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::transport::common::http_header::{HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;
use watchdesk_console::relay::SourceError;
use watchdesk_console::relay::http::{
    AUTH_HEADER, CA_FILE, Exchanged, Failed, Http, Method, Network, Outgoing, failure,
};
use watchdesk_model::SourceConfig;

use super::headers::{self, Headers};
use super::{Arrival, Arrivals, Lost, Request};
use crate::gate::Remote;
use crate::rpc::{self, Message};

const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const TIME_TO_ACKNOWLEDGE: Duration = Duration::from_secs(10);
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// A legacy server's.
#[derive(Default)]
struct Session {
    id: Option<String>,
    version: Option<String>,
    is_lost: bool,
    _listening: Option<DropGuard>,
}

impl Session {
    fn headers(&self) -> Headers {
        let known = [(HEADER_SESSION_ID, &self.id), (HEADER_MCP_PROTOCOL_VERSION, &self.version)];
        known.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?))).collect()
    }
}

pub struct Connection {
    http: Http,
    session: Arc<Mutex<Session>>,
    arrivals: Arrivals,
    told: UnboundedSender<String>,
}

impl From<Failed> for Lost {
    fn from(failed: Failed) -> Self {
        match failed {
            Failed::NoEffect(error) => Self::not_sent(error.message),
            Failed::Unknown(error) => Self::unknown(error.message),
        }
    }
}

pub fn client(Remote { url, token, token_header, ca_file }: &Remote) -> Result<Http, String> {
    let settings = [(AUTH_HEADER, token_header), (CA_FILE, ca_file)];
    let settings = settings.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?))).collect();
    // Unlike a source's, this address is not stored, so it may have a query.
    let config = SourceConfig { url: url.split('?').next().unwrap_or(url).to_owned(), settings, ..Default::default() };
    let http = Http::new(&config, token.as_ref(), "Authorization", &Network::default()).map_err(|why| why.message)?;
    Ok(http.below(&Url::parse(url.trim()).map_err(|cause| cause.to_string())?))
}

async fn post(http: &Http, headers: &Headers, line: String, once: bool) -> Result<Exchanged, Failed> {
    http.exchange(Outgoing { method: Method::POST, headers, json: Some(line), once, ..Outgoing::default() }).await
}

/// JSON has line breaks only between its tokens.
fn on_one_line(json: &str) -> String {
    json.trim().replace(['\n', '\r'], " ")
}

impl Connection {
    pub fn new(remote: &Remote, arrivals: Arrivals) -> Result<Self, String> {
        let http = client(remote).map_err(|cause| format!("--url: {cause}"))?;
        let (told, mut lines) = unbounded_channel();
        let connection = Self { http: http.clone(), session: Arc::default(), arrivals, told };
        let session = connection.session.clone();
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await {
                let headers = session.lock().headers();
                // A modern server takes only requests. It learns of a cancellation when the connection closes.
                if !headers.is_empty() {
                    timeout(TIME_TO_ACKNOWLEDGE, post(&http, &headers, line, false)).await.ok();
                }
            }
        });
        Ok(connection)
    }

    pub async fn request(&self, request: Request<'_>) {
        let lost = self
            .relay(&request)
            .await
            .err()
            .unwrap_or_else(|| Lost::unknown("the MCP server closed the connection without an answer"));
        self.arrivals.send(Arrival::Over(request.id.clone(), lost)).ok();
    }

    async fn relay(&self, request: &Request<'_>) -> Result<(), Lost> {
        let is_opening = request.method == "initialize";
        let session = if is_opening { Headers::new() } else { self.session.lock().headers() };
        let line = rpc::line(Some(request.id), request.method, request.params);
        let headers = headers::of(request).unwrap_or(session);
        let mut answer = post(&self.http, &headers, line, request.once).await?;
        if !(200..300).contains(&answer.status) {
            return Err(self.refused(Some(request.id), &headers, answer).await);
        }
        if is_opening {
            let id = answer.headers.get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok());
            self.session.lock().id = id.map(str::to_owned);
        }
        while let Some(event) = answer.events.next().await.map_err(Failed::Unknown)? {
            self.arrivals.send(Arrival::Message(on_one_line(&event.data))).ok();
        }
        Ok(())
    }

    async fn refused(&self, asked: Option<&Value>, sent: &Headers, mut answer: Exchanged) -> Lost {
        let status = answer.status;
        if status == 404 && sent.iter().any(|(name, _)| name == HEADER_SESSION_ID) {
            let mut session = self.session.lock();
            session.is_lost |= session.headers() == *sent;
            return Lost::not_sent("the MCP server has ended the session; the next call opens a new one");
        }
        let body = answer.events.next().await.ok().flatten().map(|event| on_one_line(&event.data));
        let mut refusal = None;
        if let Some(Ok(Message::Response { id, reply })) = body.as_deref().map(Message::read)
            && reply.is_error
            && reply.value()["code"].is_number()
        {
            // With the request's id it is the answer, which a tool may have given after it acted.
            if asked == Some(&id) {
                self.arrivals.send(Arrival::Message(reply.line(&id))).ok();
            }
            refusal = Some(reply);
        }
        let advice = match status {
            401 | 403 => "; give the gate a valid token with --token-env",
            300..=399 => "; redirects are not followed, so give the final address",
            _ => "",
        };
        let cause = format!("the MCP server answered with status {status}{advice}");
        Lost { refusal, ..failure(status)(SourceError::protocol(cause)).into() }
    }

    /// For a message that has no answer but its status.
    pub async fn deliver(&self, line: String) -> Result<(), Lost> {
        let headers = self.session.lock().headers();
        if headers.is_empty() {
            return Err(Lost::not_sent("over HTTP, a server of MCP 2026-07-28 takes only requests"));
        }
        let sending = async {
            match post(&self.http, &headers, line, true).await? {
                Exchanged { status: 200..300, .. } => Ok(()),
                answer => Err(self.refused(None, &headers, answer).await),
            }
        };
        let silent = |_| Err(Lost::unknown("the MCP server did not acknowledge it in time"));
        timeout(TIME_TO_ACKNOWLEDGE, sending).await.unwrap_or_else(silent)
    }

    pub fn tell(&self, line: String) {
        self.told.send(line).ok();
    }

    pub async fn begin_session(&self, version: &str, line: String) {
        let (listening, id) = (CancellationToken::new(), self.session.lock().id.take());
        let _listening = Some(listening.clone().drop_guard());
        let session = Session { id, version: Some(version.to_owned()), is_lost: false, _listening };
        let headers = session.headers();
        *self.session.lock() = session;
        timeout(TIME_TO_ACKNOWLEDGE, post(&self.http, &headers, line, false)).await.ok();
        tokio::spawn(listening.run_until_cancelled_owned(listen(self.http.clone(), headers, self.arrivals.clone())));
    }

    pub fn has_lost_session(&self) -> bool {
        self.session.lock().is_lost
    }

    pub async fn close(&self) {
        let session = std::mem::take(&mut *self.session.lock());
        if session.id.is_some() {
            let end = Outgoing { method: Method::DELETE, headers: &session.headers(), ..Outgoing::default() };
            timeout(TIME_TO_CLOSE, self.http.exchange(end)).await.ok();
        }
    }
}

/// What a legacy server says outside any request.
async fn listen(http: Http, headers: Headers, arrivals: Arrivals) {
    loop {
        match http.exchange(Outgoing { headers: &headers, ..Outgoing::default() }).await {
            Ok(Exchanged { status: 200, mut events, .. }) => {
                while let Ok(Some(event)) = events.next().await {
                    arrivals.send(Arrival::Message(on_one_line(&event.data))).ok();
                }
            }
            // With 409 it still holds the stream that broke.
            Ok(Exchanged { status: 409 | 502..=504, .. }) | Err(_) => {}
            Ok(_) => return,
        }
        sleep(RECONNECT_AFTER).await;
    }
}
