//! A console on this machine. The gate shares its database, and needs its listener only to collect decisions.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use watchdesk_console::relay::http::{Http, Method, Outgoing};
use watchdesk_console::relay::{self, Connection, Reports};
use watchdesk_console::{Console, Error, Service, parked};
use watchdesk_model::policy::GatePolicy;
use watchdesk_model::{Classification, Execution};

use super::{Answer, Ends, Journal, Parked, Storage, Unstored, exchange};
use crate::gate::{Remote, link};
use crate::rpc::Params;

pub struct Local {
    console: Console,
    address: SocketAddr,
    /// Made on first use, so that the keychain is not asked for a token that nobody needs.
    http: tokio::sync::Mutex<Option<Http>>,
    /// It holds until the next commit.
    policy: Mutex<Option<(i64, Arc<GatePolicy>)>>,
}

impl Local {
    pub fn new(console: Console, address: &str) -> Result<Self, String> {
        let address =
            watchdesk_model::address::parse_address(address).map_err(|cause| format!("--console: {cause}"))?;
        Ok(Self { console, address, http: Default::default(), policy: Mutex::default() })
    }

    pub fn open(&self, name: &str, id: &str) -> Result<Ends, String> {
        let connection = self.console.relay.open_connection(name, id).map_err(|error| format!("--name: {error}"))?;
        let journal = connection.start_journal();
        Ok((Box::new(journal), Box::new(Database { console: self.console.clone(), connection, name: name.to_owned() })))
    }

    pub fn policy(&self) -> watchdesk_console::Result<Arc<GatePolicy>> {
        let (commits, mut known) = (self.console.relay.commits()?, self.policy.lock());
        let policy = match known.take().filter(|(as_of, _)| *as_of == commits) {
            Some((_, policy)) => policy,
            None => Arc::new(self.console.settings.gate_policy()?),
        };
        Ok(known.insert((commits, policy)).1.clone())
    }

    pub async fn park(&self, name: &str, request: Params, secrets: Vec<Classification>) -> Result<Parked, String> {
        let (body, name) = (Value::Object(request).to_string(), name.to_owned());
        let parking = self.console.blocking(move |console| {
            let mut parked = parked::read(body.as_bytes())?;
            // They hold also where the schema that names them cannot go with the request.
            parked.ask.classifications = secrets;
            Ok(Parked { id: console.inbox.park_for_gate(&name, &parked)?.0, body })
        });
        parking.await.map_err(|error| format!("Watchdesk did not take the request: {error}"))
    }

    pub async fn look(&self, Parked { id, body }: &Parked) -> Result<Answer, String> {
        let post = || {
            let (path, json) = (&["v1", "requests"], Some(body.clone()));
            self.exchange(Outgoing { method: Method::POST, path, json, once: true, ..Outgoing::default() })
        };
        let mut answer = post().await?;
        if answer.status == 401 {
            answer = post().await?;
        }
        // Only the database can vouch that a person decided.
        if answer.status == 200 && !self.console.inbox.has_handed_over(id).unwrap_or(false) {
            return Err("A decision came that Watchdesk has no record of".to_owned());
        }
        Ok(answer)
    }

    pub async fn exchange(&self, call: Outgoing<'_>) -> Result<Answer, String> {
        let answer = exchange(&self.listener().await?, call).await.map_err(|_| self.unreachable())?;
        // The token has been replaced.
        if answer.status == 401 {
            *self.http.lock().await = None;
        }
        Ok(answer)
    }

    fn unreachable(&self) -> String {
        format!("Watchdesk is not running at {}. Check the gate's --console", self.address)
    }

    pub async fn listener(&self) -> Result<Http, String> {
        let Self { console, address, .. } = self;
        // Otherwise another program may have the port, and must see neither the token nor the call.
        if !console.relay.listens_at(*address).map_err(|error| error.to_string())? {
            let closed = "Watchdesk is not running, so nobody can be asked. Open it, and then try again";
            let is_elsewhere = "If it is on another machine, give the gate its https:// URL and WATCHDESK_TOKEN";
            return Err(match (address.ip().is_loopback(), console.relay.engine_runs().unwrap_or(false)) {
                (false, _) => format!("{}. {is_elsewhere}", self.unreachable()),
                (true, true) => self.unreachable(),
                (true, false) => closed.to_owned(),
            });
        }
        let mut known = self.http.lock().await;
        if let Some(http) = &*known {
            return Ok(http.clone());
        }
        let token = console.blocking(|console| console.keys.listener_token()).await;
        let token = Some(token.map_err(|error| format!("The listener's token cannot be read: {error}"))?);
        let listener = Remote { url: format!("http://{address}"), token, token_header: None, ca_file: None };
        Ok(known.insert(link::client(&listener)?).clone())
    }
}

impl Journal for relay::Journal {
    fn append(&mut self, execution: Execution) -> Result<usize, String> {
        relay::Journal::append(self, execution).map_err(|error| error.to_string())
    }

    fn close_segment(&mut self) -> u64 {
        relay::Journal::close_segment(self)
    }
}

/// Not the listener, so that all of this holds while the console is not running.
struct Database {
    console: Console,
    connection: Connection,
    name: String,
}

impl Storage for Database {
    fn when_failing(&self) -> &'static str {
        "the database cannot be written"
    }

    fn report(&self, reports: &Reports) -> Result<(), String> {
        reports.store(&self.console, &self.name).map_err(|error| error.to_string())
    }

    fn record(&self, execution: Execution) -> Result<(), Unstored> {
        self.connection.record(execution).map_err(|error| match error {
            Error::Invalid(cause) => Unstored::Refused(cause),
            other => Unstored::PutOff(other.to_string()),
        })
    }

    fn trim_journal(&self, last: u64) -> Result<(), String> {
        self.connection.trim_journal(last).map_err(|error| error.to_string())
    }

    fn sync_journal(&self) -> Result<(), String> {
        self.connection.sync_journal().map_err(|error| error.to_string())
    }

    fn close(&self) {
        self.connection.close();
    }

    fn leave(&self, _: &Reports) -> Result<&'static str, String> {
        self.sync_journal().map(|()| "once the database can be written")
    }
}
