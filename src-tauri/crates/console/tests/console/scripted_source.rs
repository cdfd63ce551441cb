//! A platform that protects against nothing: it acts on every decision that reaches it, and fails as it is told to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use watchdesk_console::Console;
use watchdesk_console::view::{Draft, Seen, SourceDraft, VerdictDraft};
use watchdesk_model::request::{Ask, Call, Decision, Parked, RequestKind, RequestRow, Verb};
use watchdesk_model::{Execution, ExecutionId, SourceConfig, SourceErrorKind, Status, Timestamp};
use watchdesk_sources::{
    Asks, Decide, Delivery, Failed, Fetch, Fetched, Listed, NO_RUN, Page, SourceError, SourceRequests, Traits,
};

use crate::support::{options, utc};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    RereadFails,
    Refuses,
    /// The call times out before it arrives.
    TimesOut,
    /// It acts, the reply is lost, and for a moment it cannot be asked either.
    DropsReply,
    /// These never return, and wait for a kill.
    HangsInReread,
    HangsBeforeActing,
    HangsAfterActing,
}

#[derive(Default)]
pub struct Run {
    pub asks: Vec<Ask>,
    pub cancelled: bool,
    pub fault: Option<Fault>,
    pub hangs: bool,
    /// It is not found by its id.
    pub missing: bool,
    pub unlisted: bool,
    /// The ids of the decisions that were sent to it, whether or not they had an effect.
    pub sends: Vec<String>,
    pub effects: Vec<(String, Decision)>,
    version: i64,
}

#[derive(Clone, Default)]
pub struct Scripted(pub Arc<Mutex<BTreeMap<String, Run>>>);

pub fn approval(key: &str, calls: &[(&str, Value)]) -> Ask {
    let verbs = vec![Verb::Approve, Verb::Edit, Verb::Reject];
    let call = |(tool, arguments): &(&str, Value)| Call {
        tool: (*tool).to_owned(),
        arguments: arguments.clone(),
        verbs: verbs.clone(),
        ..Call::default()
    };
    Ask { key: key.to_owned(), kind: RequestKind::Approval, calls: calls.iter().map(call).collect(), ..Ask::default() }
}

pub fn question(key: &str, schema: Option<Value>) -> Ask {
    let verbs = vec![Verb::Answer, Verb::Decline];
    Ask { key: key.to_owned(), message: Some("Which?".to_owned()), verbs, schema, ..Ask::default() }
}

pub fn parked(ask: Ask) -> Parked {
    Parked { agent: "desk".to_owned(), execution_id: None, expires_in_s: None, ask }
}

pub fn seen(row: &RequestRow) -> Seen {
    Seen { id: row.id.clone(), digest: row.digest.clone() }
}

pub fn approve() -> Draft {
    Draft::Verdicts { verdicts: vec![VerdictDraft::Approve] }
}

pub fn reject() -> Draft {
    Draft::Verdicts { verdicts: vec![VerdictDraft::Reject { reason: String::new() }] }
}

pub fn run_id(name: &str) -> ExecutionId {
    ExecutionId::of("platform", name)
}

impl Scripted {
    /// A console whose one source is this platform. The source is paused, so it is read only when a test syncs it.
    pub fn console(&self, dir: &Path) -> Console {
        let platform = self.clone();
        let console = Console::open(options(dir))
            .unwrap()
            .with_connector(move |_| Traits::fetch().decide(&[]).source(platform.clone()));
        if console.sources.sources().unwrap().fetched.is_empty() {
            let (name, kind, url) = ("platform".to_owned(), "langgraph".to_owned(), "http://127.0.0.1:9".to_owned());
            let config = SourceConfig { name, kind, url, ..SourceConfig::default() };
            console.sources.save_source(&utc(), SourceDraft { config, ..SourceDraft::default() }).unwrap();
            console.sources.pause_source(&utc(), "platform", true).unwrap();
        }
        console
    }

    pub fn with<T>(&self, id: &str, work: impl FnOnce(&mut Run) -> T) -> T {
        work(self.0.lock().entry(id.to_owned()).or_default())
    }

    pub fn change(&self, id: &str, change: impl FnOnce(&mut Run)) {
        self.with(id, |run| {
            change(run);
            run.version = Timestamp::now().micros().max(run.version + 1);
        });
    }

    fn takes(&self, id: &str, fault: Fault) -> bool {
        self.with(id, |run| run.fault.take_if(|next| *next == fault).is_some())
    }

    async fn hang_if(&self, id: &str, fault: Fault) {
        if self.takes(id, fault) {
            self.with(id, |run| run.hangs = true);
            std::future::pending().await
        }
    }
}

fn unreachable() -> SourceError {
    SourceError::new(SourceErrorKind::Connection, "It does not answer.")
}

#[async_trait]
impl Fetch for Scripted {
    async fn check(&self) -> Result<String, SourceError> {
        Ok("Scripted.".to_owned())
    }

    async fn list(&self, _: Option<&str>) -> Result<Page, SourceError> {
        let listed =
            |(id, run): (&String, &Run)| Listed { id: id.clone(), updated_at: Timestamp::from_micros(run.version) };
        Ok(Page {
            runs: self.0.lock().iter().filter(|(id, run)| *id != NO_RUN && !run.unlisted).map(listed).collect(),
            next: None,
        })
    }

    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError> {
        self.list(page).await
    }

    async fn fetch(&self, id: &str) -> Result<Option<Fetched>, SourceError> {
        Ok(self.0.lock().get(id).filter(|run| !run.missing).map(|run| {
            let status = match (run.cancelled, run.asks.is_empty()) {
                (true, _) => Status::Cancelled,
                (_, true) => Status::Completed,
                _ => Status::AwaitingApproval,
            };
            let output = run.effects.last().map(|(_, decision)| serde_json::to_value(decision).unwrap());
            let updated_at = Some(Timestamp::from_micros(run.version));
            Fetched {
                execution: Execution { id: id.to_owned(), status, updated_at, output, ..Execution::default() },
                asks: Some(run.asks.clone()),
            }
        }))
    }

    async fn asks(&self, id: &str) -> Result<Asks, SourceError> {
        self.hang_if(id, Fault::HangsInReread).await;
        if self.takes(id, Fault::RereadFails) {
            Err(unreachable())
        } else if self.with(id, |run| run.missing) {
            Err(SourceError::run_not_found())
        } else {
            Ok(Some(self.with(id, |run| run.asks.clone())))
        }
    }

    async fn source_requests(&self) -> Result<SourceRequests, SourceError> {
        match self.0.lock().get(NO_RUN) {
            Some(own) if own.fault == Some(Fault::RereadFails) => {
                Err(SourceError::new(SourceErrorKind::Forbidden, "No."))
            }
            own => Ok(own.map(|own| own.asks.clone()).unwrap_or_default().into()),
        }
    }
}

#[async_trait]
impl Decide for Scripted {
    async fn send(&self, id: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        self.with(id, |run| run.sends.push(decision_id.to_owned()));
        self.hang_if(id, Fault::HangsBeforeActing).await;
        if self.takes(id, Fault::Refuses) {
            return Err(Failed::no_effect("It is busy."));
        } else if self.takes(id, Fault::TimesOut) {
            return Err(Failed::unknown("It timed out."));
        }
        self.change(id, |run| {
            run.effects.push((decision_id.to_owned(), decision.clone()));
            run.asks.retain(|open| open.key != ask.key);
        });
        self.hang_if(id, Fault::HangsAfterActing).await;
        match self.with(id, |run| run.fault) {
            Some(Fault::DropsReply) => Err(Failed::unknown("The connection was dropped.")),
            _ => Ok(()),
        }
    }

    async fn delivery(&self, id: &str, _: &str, decision_id: &str) -> Result<Delivery, SourceError> {
        if self.takes(id, Fault::DropsReply) {
            return Err(unreachable());
        }
        let arrived = self.with(id, |run| run.effects.iter().any(|(effect, _)| effect == decision_id));
        Ok(if arrived { Delivery::Arrived } else { Delivery::NotFound })
    }
}
