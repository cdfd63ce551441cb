//! Opens the server in the agent's era if it speaks that, and otherwise in the other.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::ErrorCode;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::link::Lost;
use super::protocol_version::{self, Era, LEGACY, MODERN};
use super::{Gate, notices};
use crate::rpc::{self, INITIALIZE, Params, Reply, object};

pub const INITIALIZED: &str = "notifications/initialized";
pub const DISCOVER: &str = "server/discover";
/// Some legacy servers say nothing to a method that they do not know.
const PROBE: Duration = Duration::from_secs(5);
/// A server that has refused the handshake has no other way in, and may still be starting.
const LAST_PROBE: Duration = Duration::from_secs(45);

#[derive(Default)]
pub struct Opening {
    session: OnceLock<Session>,
    /// An agent may probe in one era and go on in the other.
    agent_era: Mutex<Option<Era>>,
    renewing: tokio::sync::Mutex<()>,
}

pub struct Session {
    pub era: Era,
    /// The agent's `initialize`, or one made from its first modern request.
    hello: Params,
    /// The server's result of `initialize` or `server/discover`.
    greeting: Reply,
}

impl Session {
    pub fn capabilities(&self) -> Value {
        self.greeting.value()["capabilities"].clone()
    }

    /// The greeting for an agent of `era`.
    fn greet(&self, era: Era, params: &Params, name: &str) -> Reply {
        if era == self.era {
            return self.greeting.clone();
        }
        let (theirs, mut capabilities) = (self.greeting.value(), self.capabilities());
        // Each era has its own design of tasks.
        capabilities.as_object_mut().map(|all| all.shift_remove("tasks"));
        let mut greeting = match era {
            Era::Modern => {
                json!({"supportedVersions": [MODERN], "_meta": {protocol_version::SERVER: theirs["serverInfo"]}})
            }
            Era::Legacy => {
                let version = protocol_version::known_or_latest(params);
                let server = theirs["_meta"].get(protocol_version::SERVER).cloned();
                json!({"protocolVersion": version, "serverInfo": server.unwrap_or(json!({"name": name, "version": ""}))})
            }
        };
        greeting["capabilities"] = capabilities;
        if let Some(instructions) = theirs.get("instructions") {
            greeting["instructions"] = instructions.clone();
        }
        Reply::result(&greeting)
    }
}

/// A modern request's envelope, as the parameters of `initialize`.
fn hello_of(params: &Params) -> Params {
    let anonymous = json!({"name": "watchdesk-gate", "version": env!("CARGO_PKG_VERSION")});
    object([
        ("protocolVersion", LEGACY.as_str().into()),
        ("capabilities", protocol_version::meta(params, protocol_version::CAPABILITIES).cloned().unwrap_or_default()),
        ("clientInfo", protocol_version::meta(params, protocol_version::CLIENT).cloned().unwrap_or(anonymous)),
    ])
}

fn field<'a>(hello: &'a Params, key: &str) -> &'a Value {
    hello.get(key).unwrap_or_default()
}

fn success(answer: Result<Reply, Lost>) -> Result<Reply, Reply> {
    answer.map_err(|lost| notices::lost(&lost)).and_then(|reply| if reply.is_error { Err(reply) } else { Ok(reply) })
}

impl Gate {
    pub fn session(&self) -> Option<&Session> {
        self.opening.session.get()
    }

    /// The agent's era and the server's.
    pub fn eras(&self) -> Option<(Era, Era)> {
        self.opening.agent_era.lock().zip(self.session().map(|session| session.era))
    }

    /// Opens the server, unless it is open. The result answers `initialize` or `server/discover`.
    pub async fn open(self: &Arc<Self>, method: &str, params: &Params) -> Result<Option<Reply>, Reply> {
        let era = if method == INITIALIZE { Era::Legacy } else { Era::of(params) };
        let is_greeting = matches!(method, INITIALIZE | DISCOVER);
        if self.session().is_none() {
            let opened = match era {
                Era::Modern => self.open_for_modern(hello_of(params), method == DISCOVER).await,
                Era::Legacy if method == INITIALIZE => self.open_for_legacy(params.clone()).await,
                Era::Legacy => return Err(Reply::error(ErrorCode::INVALID_REQUEST, "send `initialize` first")),
            };
            if let Some(refusal) = opened.as_ref().err().filter(|_| method != DISCOVER) {
                self.recorder.not_opened(refusal);
            }
            self.opening.session.set(opened?).ok();
            self.follow_list_changes();
        }
        let Some(session) = self.session() else { return Ok(None) };
        if is_greeting || era == Era::Modern {
            *self.opening.agent_era.lock() = Some(era);
        }
        // A client may start a server only to probe it, which is no run.
        if method != DISCOVER && !self.recorder.has_begun() {
            let greeting = session.greet(Era::Legacy, params, &self.console.name).value();
            let era_name = |era| if era == Era::Modern { "modern" } else { "legacy" };
            let details = object([
                ("client", field(&session.hello, "clientInfo").clone()),
                ("client_era", era_name(era).into()),
                ("server", greeting["serverInfo"].clone()),
                ("server_era", era_name(session.era).into()),
            ]);
            self.recorder.begin(self.agent_name(), details);
        }
        Ok(is_greeting.then(|| session.greet(era, params, &self.console.name)))
    }

    async fn open_for_legacy(&self, hello: Params) -> Result<Session, Reply> {
        match self.initialize(&hello).await {
            Ok(greeting) => Ok(Session { era: Era::Legacy, hello, greeting }),
            Err(refusal) => Ok(Session {
                era: Era::Modern,
                greeting: self.discover(&hello, LAST_PROBE).await.or(Err(refusal))?,
                hello,
            }),
        }
    }

    async fn open_for_modern(&self, mut hello: Params, is_probe: bool) -> Result<Session, Reply> {
        if let Ok(greeting) = self.discover(&hello, PROBE).await {
            return Ok(Session { era: Era::Modern, hello, greeting });
        }
        // A legacy server asks for these in the middle of a call, which only a legacy agent can hear.
        let (all, mid_call) = (field(&hello, "capabilities"), ["sampling", "roots"]);
        if is_probe && mid_call.iter().any(|key| all.get(key).is_some()) {
            return Err(Reply::error(ErrorCode::METHOD_NOT_FOUND, "Method not found"));
        }
        if let Some(Value::Object(all)) = hello.get_mut("capabilities") {
            all.retain(|key, _| !mid_call.contains(&key.as_str()));
        }
        // A modern server that was only slow to start refuses the handshake, and is probed again.
        self.open_for_legacy(hello).await
    }

    async fn discover(&self, hello: &Params, patience: Duration) -> Result<Reply, ()> {
        let mut params = Params::new();
        protocol_version::modernise(&mut params, field(hello, "clientInfo"), field(hello, "capabilities"));
        let greeting = success(timeout(patience, self.upstream.ask(DISCOVER, &params)).await.map_err(drop)?);
        let is_modern = |greeting: &Reply| {
            greeting.value()["supportedVersions"].as_array().is_some_and(|all| all.contains(&MODERN.as_str().into()))
        };
        greeting.ok().filter(is_modern).ok_or(())
    }

    async fn initialize(&self, hello: &Params) -> Result<Reply, Reply> {
        let mut params = hello.clone();
        params.insert("capabilities".to_owned(), protocol_version::with_questions(field(hello, "capabilities")));
        let greeting = success(self.upstream.ask(INITIALIZE, &params).await)?;
        let version = greeting.value()["protocolVersion"].as_str().unwrap_or(LEGACY.as_str()).to_owned();
        self.upstream.link.begin_session(&version, rpc::line(None, INITIALIZED, &Params::new())).await;
        Ok(greeting)
    }

    /// An agent on stdio knows nothing of HTTP's sessions, so it could not open another.
    pub async fn renew_lost_session(&self) {
        let _one_at_a_time = self.opening.renewing.lock().await;
        if let Some(session) = self.session().filter(|_| self.upstream.link.has_lost_session()) {
            self.catalogue.forget();
            timeout(LAST_PROBE, self.initialize(&session.hello)).await.ok();
        }
    }

    /// `params` as the server's era wants them.
    pub fn for_server(&self, mut params: Params) -> Params {
        match self.session() {
            Some(Session { era: Era::Modern, hello, .. }) => {
                if let Some(level) = self.log_level.lock().clone().filter(|_| Era::of(&params) == Era::Legacy) {
                    protocol_version::set_meta(&mut params, protocol_version::LOG_LEVEL, level);
                }
                protocol_version::modernise(&mut params, field(hello, "clientInfo"), field(hello, "capabilities"));
            }
            _ => protocol_version::strip_envelope(&mut params),
        }
        params
    }

    /// What the agent calls itself, if that will do as a name in the inbox.
    pub fn agent_name(&self) -> String {
        let own = self.session().and_then(|session| field(&session.hello, "clientInfo")["name"].as_str());
        let own = own.filter(|name| !name.trim().is_empty() && name.len() <= 256 && *name != "watchdesk-gate");
        own.unwrap_or(&self.console.name).to_owned()
    }
}
