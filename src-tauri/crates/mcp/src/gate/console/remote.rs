//! A console on another machine, of which the gate has only the address and a sender's token.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use secrecy::SecretString;
use serde_json::Value;
use tokio::time::{Instant, timeout};
use url::Url;
use watchdesk_console::relay::http::{Http, Method, Outgoing, is_loopback};
use watchdesk_console::relay::{Outbox, SECRETS, Terms, check_source_name};
use watchdesk_model::Classification;
use watchdesk_model::address::parse_address;
use watchdesk_model::policy::GatePolicy;

use super::{Answer, Parked, exchange};
use crate::gate::{self, link};
use crate::rpc::Params;

const TIME_FOR_TERMS: Duration = Duration::from_secs(4);
const TIME_TO_PARK: Duration = Duration::from_secs(15);

pub struct RemoteConsole {
    pub url: String,
    pub token: SecretString,
    pub ca_file: Option<String>,
    /// Where the outbox is kept, if not in the usual place.
    pub data_dir: Option<PathBuf>,
}

type Policy = Result<Arc<GatePolicy>, String>;

pub struct Remote {
    http: Http,
    origin: String,
    pub name: String,
    pub id: String,
    pub outbox: Arc<Outbox>,
    pub warn: fn(&str),
    /// Held while what other gates left is delivered.
    pub delivering: Mutex<()>,
    /// The last reading, and when it began.
    policy: tokio::sync::Mutex<Option<(Instant, Policy)>>,
    /// Why the call that the gate keeps open last failed, unless one has succeeded since.
    fault: Mutex<Option<String>>,
}

fn address(text: &str) -> Result<Url, String> {
    let text = parse_address(text).map_or_else(|_| text.trim().to_owned(), |address| format!("http://{address}"));
    let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("expected the server's URL, such as https://watchdesk.example.com")?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err("the URL must have no ? or # part".to_owned());
    }
    if url.scheme() == "http" && !is_loopback(&url) {
        return Err("a token is not sent over plain HTTP to another machine; give the server's https:// URL".to_owned());
    }
    Ok(url)
}

/// The client's advice is worded for a source.
fn reworded(advice: &str) -> String {
    let advice = advice.replace("set the source's CA file (ca_file)", "give the gate --ca-file");
    advice.replace("ca_file", "--ca-file").trim_end_matches('.').to_owned()
}

impl Remote {
    pub fn new(console: RemoteConsole, name: &str, id: &str, warn: fn(&str)) -> Result<Self, String> {
        let RemoteConsole { url, token, ca_file, data_dir } = console;
        check_source_name(name).map_err(|error| format!("--name: {error}"))?;
        let url = address(&url).map_err(|cause| format!("--console: {cause}"))?;
        let server = gate::Remote { url: url.to_string(), token: Some(token.clone()), token_header: None, ca_file };
        let http = link::client(&server).map_err(|cause| format!("--console: {}", reworded(&cause)))?;
        let outbox = Outbox::open(data_dir.as_deref(), (url.as_str(), &token), name, id)
            .map_err(|error| format!("the gate cannot keep its outbox, and needs another --data-dir: {error}"))?;
        let (origin, name, id) = (url.origin().ascii_serialization(), name.to_owned(), id.to_owned());
        let (delivering, policy, fault) = Default::default();
        Ok(Self { http, origin, name, id, outbox, warn, delivering, policy, fault })
    }

    /// Any status is an answer.
    pub async fn exchange(&self, call: Outgoing<'_>, patience: Duration) -> Result<Answer, String> {
        let answer = timeout(patience, exchange(&self.http, call)).await;
        let answer =
            answer.map_err(|_| format!("Watchdesk at {} cannot be reached: it does not answer", self.origin))?;
        answer.map_err(|cause| format!("Watchdesk at {} cannot be reached. {}", self.origin, reworded(&cause)))
    }

    /// The body of a success.
    pub fn accepted(&self, answer: Answer) -> Result<Value, String> {
        let (origin, status, message) = (&self.origin, answer.status, answer.message().unwrap_or("it gave no reason"));
        Err(match status {
            200 => return Ok(answer.body),
            300..=399 => format!("{origin} redirects elsewhere, and is not followed. Give the gate the final address"),
            401 => format!("Watchdesk at {origin} refuses the gate's token: {message}"),
            404 | 405 => format!("{origin} is no Watchdesk that takes gates. Check the gate's --console"),
            502 | 504 => format!("Watchdesk at {origin} cannot be reached behind its proxy (status {status})"),
            _ => format!("Watchdesk at {origin} answered with status {status}: {message}"),
        })
    }

    /// Calls that come together share a reading, but none takes one that began before it came.
    pub async fn policy(&self) -> Policy {
        let came = Instant::now();
        let mut last = self.policy.lock().await;
        if let Some((_, policy)) = last.as_ref().filter(|(began, _)| *began > came) {
            return policy.clone();
        }
        let (began, policy) = (Instant::now(), self.read_terms().await);
        last.insert((began, policy)).1.clone()
    }

    async fn read_terms(&self) -> Policy {
        let (path, query) = (&["v1", "gates", &self.id, "terms"], &[("name", self.name.clone())]);
        let answer = self.exchange(Outgoing { path, query, ..Outgoing::default() }, TIME_FOR_TERMS).await?;
        // A rule that this gate does not understand may be one that holds a call back.
        let unknown = |_| format!("{} answered what this gate does not understand. Check its version", self.origin);
        let Terms { policy, recipient } = serde_json::from_value(self.accepted(answer)?).map_err(unknown)?;
        self.outbox.set_recipient(recipient);
        Ok(Arc::new(policy))
    }

    pub async fn park(&self, mut request: Params, secrets: Vec<Classification>) -> Result<Parked, String> {
        request.insert(SECRETS.to_owned(), serde_json::json!(secrets));
        let body = Value::Object(request).to_string();
        let mut answer = self.look(&body).await?;
        match serde_json::from_value(answer.body.get_mut("id").map(Value::take).unwrap_or_default()) {
            Ok(id) if answer.status == 202 => Ok(Parked { id, body }),
            _ => Err(self.accepted(answer).err().unwrap_or_else(|| "Watchdesk did not take the request".to_owned())),
        }
    }

    pub async fn look(&self, body: &str) -> Result<Answer, String> {
        let (path, query) = (&["v1", "gates", &self.id, "requests"], &[("name", self.name.clone())]);
        let json = Some(body.to_owned());
        let call = Outgoing { method: Method::POST, path, query, json, once: true, ..Outgoing::default() };
        self.exchange(call, TIME_TO_PARK).await
    }

    pub async fn follow(&self, call: Outgoing<'_>) -> Result<Value, String> {
        let body = self.exchange(call, gate::inbox::LONGEST_POLL).await.and_then(|answer| self.accepted(answer));
        let before = std::mem::replace(&mut *self.fault.lock(), body.as_ref().err().cloned());
        match (&body, before) {
            (Err(fault), None) => (self.warn)(&format!("no tool call passes for now. {fault}")),
            (Ok(_), Some(_)) => (self.warn)(&format!("Watchdesk at {} answers again", self.origin)),
            _ => {}
        }
        body
    }

    pub fn last_contact(&self) -> Result<(), String> {
        self.fault.lock().clone().map_or(Ok(()), Err)
    }
}
