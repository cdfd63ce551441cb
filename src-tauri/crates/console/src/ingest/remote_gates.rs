//! What a gate asks of the console through the listener, and the forms in which that travels.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchdesk_formats::json;
use watchdesk_model::policy::{GatePolicy, SeenServer, SeenTool};
use watchdesk_model::request::{Collected, Parked, RequestId};
use watchdesk_model::{Classification, ExecutionId};

use super::check_source_name;
use super::leases::Lease;
use super::relay::ABANDONED;
use crate::inbox::{Changed, Report};
use crate::{Console, Error, Result, Sender, Watch, parked};

/// The kinds of an outbox's records.
pub(super) const EXECUTION: u8 = b'E';
pub(super) const REPORTS: u8 = b'R';
/// The field of a gate's request that has the paths of its passwords.
pub const SECRETS: &str = "secret_arguments";
/// In one transaction, so that a backlog keeps no sender out for long.
const MOST_REPORTS: usize = 500;
/// More than the store keeps of one server.
const MOST_TOOLS: usize = 10_000;

/// Whom an outbox's records are for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipient {
    /// What they are sealed to.
    pub key: String,
    /// The one that the token fixes.
    pub source: Option<String>,
}

/// What a gate reads before each call.
#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub policy: GatePolicy,
    pub recipient: Recipient,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reports {
    /// Each with its agent and its id there.
    pub requests: Vec<(String, String, Report)>,
    /// The tools that the gate has seen, each with its claim to only read. With none, only the server is news.
    pub tools: Option<HashMap<String, Option<bool>>>,
}

impl Reports {
    /// `server` is the gate's name. Doing it twice gives the same result.
    pub fn store(&self, console: &Console, server: &str) -> Result<()> {
        self.requests.chunks(MOST_REPORTS).try_for_each(|reports| console.inbox.take_reports(reports))?;
        let Some(tools) = &self.tools else { return Ok(()) };
        let tools = tools.iter().map(|(name, &read_only)| SeenTool { name: name.clone(), read_only });
        console.settings.add_seen(SeenServer { name: server.to_owned(), tools: tools.take(MOST_TOOLS).collect() })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct SealedRecords {
    /// In base64.
    pub(super) records: Vec<String>,
}

impl SealedRecords {
    pub fn is_one(&self) -> bool {
        self.records.len() == 1
    }

    pub(super) fn push(&mut self, record: &[u8]) {
        self.records.push(BASE64_STANDARD.encode(record));
    }
}

/// One connection of a gate, as its sender may reach it.
pub struct GateConnection {
    /// Confined to the sender's source.
    console: Console,
    source: Option<String>,
    /// The server's name in the policy.
    name: String,
    id: String,
    run: ExecutionId,
}

fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    // The parser's own message may quote the body.
    json::parse(body).map_err(|_| Error::Invalid("the body is not what a gate of this version sends".to_owned()))
}

impl GateConnection {
    pub fn new(console: &Console, sender: &Sender, name: String, id: String) -> Result<Self> {
        check_source_name(&name)?;
        if uuid::Uuid::try_parse(&id).is_err() {
            return Err(Error::Invalid("a connection's id must be a UUID".to_owned()));
        }
        let run = ExecutionId::of(sender.source().unwrap_or(&name), &id);
        Ok(Self { console: console.for_sender(sender), source: sender.source().map(str::to_owned), name, id, run })
    }

    pub fn renew_lease(&self) -> Result<Lease> {
        self.console.relay.renew_lease(&self.run)
    }

    pub fn terms(&self) -> Result<Terms> {
        let Console { ingest, keys, settings, .. } = &self.console;
        ingest.check_receiving_name(Some(&self.name))?;
        let recipient = Recipient { key: keys.masker()?.outbox_key().public(), source: self.source.clone() };
        Ok(Terms { policy: settings.gate_policy()?, recipient })
    }

    pub fn watch(&self) -> Watch {
        self.console.inbox.watch_gate(&self.run)
    }

    pub fn changed(&self, after: Option<u64>) -> Result<Changed> {
        self.console.inbox.changed_at_gate(&self.run, after)
    }

    /// Parks the request if it is new, and hands over a decision if one waits.
    pub fn look(&self, body: &[u8]) -> Result<(Parked, RequestId, Collected)> {
        let mut parked = Parked { execution_id: Some(self.id.clone()), ..parked::read(body)? };
        let secrets = parked.ask.value.take().and_then(|mut rest| rest.get_mut(SECRETS).map(Value::take));
        parked.ask.classifications = serde_json::from_value::<Vec<Classification>>(secrets.unwrap_or_default())
            .map_err(|_| Error::Invalid(format!("`{SECRETS}` must be a list of classifications")))?;
        let _lease = self.renew_lease()?;
        let (id, collected) = self.console.inbox.park_for_gate(&self.name, &parked)?;
        Ok((parked, id, collected))
    }

    pub fn take_reports(&self, body: &[u8]) -> Result<()> {
        read::<Reports>(body)?.store(&self.console, &self.name)
    }

    /// Stores what a gate has left in its outbox, as if the gate had sent it. Doing that twice gives the same result.
    /// Gives the number of records that are damaged or refused.
    pub fn take_in(&self, body: &[u8]) -> Result<u64> {
        let SealedRecords { records } = read(body)?;
        let (mut key, _lease) = (self.console.keys.masker()?.outbox_key(), self.renew_lease()?);
        let (mut lines, mut lost) = (Vec::new(), 0);
        for record in records {
            let clear = BASE64_STANDARD.decode(record).ok().and_then(|record| key.open(&self.id, &record));
            match clear.as_ref().and_then(|clear| clear.split_first()) {
                Some((&EXECUTION, json)) => lines.extend(json.iter().chain(b"\n")),
                Some((&REPORTS, json)) => self.take_reports(json)?,
                _ => lost += 1,
            }
        }
        if !lines.is_empty() {
            lost += self.console.ingest.push_executions(&lines, Some(&self.name))?.rejected;
        }
        Ok(lost)
    }

    /// For a gate that has ended. A run whose end is on record stays as it is.
    pub fn close(&self) -> Result<()> {
        self.console.relay.end_lease(&self.run, ABANDONED)
    }
}
