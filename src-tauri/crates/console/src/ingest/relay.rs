//! What a process that relays an agent's calls needs: a run that it writes beside the engine, and a way to the network.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use watchdesk_formats::documents::Document;
pub use watchdesk_formats::json;
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Level};
pub use watchdesk_sources::{SourceError, http};
use watchdesk_store::Error as StoreError;

pub use super::check_source_name;
pub use super::journal::Journal;
pub use super::leases::Lease;
use super::leases::Leases;
pub use super::outbox::{Leftover, Outbox};
pub use super::remote_gates::{GateConnection, Recipient, Reports, SECRETS, SealedRecords, Terms};
use super::segments::Segment;
use crate::engine::ENGINE_LOCK;
pub use crate::inbox::{Changed, Report, can_check, secret_arguments};
use crate::ingest::Intake;
pub use crate::settings::alarm::outlive_file_size_limit;
use crate::{Console, DataDir, Error, Inbox, Ingest, Lock, Options, Result, Service};

/// Followed by the id of the connection's run.
const LOCK_PREFIX: &str = "connection-";
pub(super) const ABANDONED: &str = "The gate was ended without notice.";
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(5);

/// A gate's connections, and the listener that it asks.
#[derive(Clone)]
pub struct Relay {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) ingest: Arc<Ingest>,
    pub(crate) inbox: Arc<Inbox>,
    pub(crate) leases: Leases,
}

impl Service for Relay {}

/// The engine's part.
pub(crate) async fn follow_gates(service: Relay) {
    loop {
        let look = |relay: &Relay| relay.close_abandoned_connections().and(relay.close_silent_connections());
        let outcome = service.blocking(look).await;
        let outcome = outcome.inspect_err(|error| tracing::warn!(%error, "what a gate left behind is put off"));
        tokio::time::sleep(if outcome.is_ok() { LOOK_EVERY } else { AFTER_FAILURE }).await;
    }
}

/// Whether `watchdesk token` prints this token for the data directory. It makes no database where there is none.
pub fn is_own_token(options: &Options, token: &SecretString) -> bool {
    let dir = DataDir::create(options.data_dir.as_deref(), options.demo);
    let own = || Console::open(options.clone())?.keys.listener_token();
    dir.is_ok_and(|dir| dir.bytes_with_log() > 0)
        && own().is_ok_and(|own| own.expose_secret().trim() == token.expose_secret().trim())
}

fn listener_lock(address: SocketAddr) -> String {
    format!("listener-{}-{}", address.ip(), address.port()).replace(':', "_")
}

/// Its file stays when its gate is killed, and so tells of that.
pub(super) struct ConnectionLock {
    _lock: Lock,
    file: PathBuf,
}

impl ConnectionLock {
    pub fn take(dir: &DataDir, name: &str) -> Result<Self> {
        let file = dir.folder("locks")?.join(name);
        // Another process may have taken the new file for a leftover, and removed it.
        loop {
            let lock = dir.lock_within(name, Duration::from_secs(30))?;
            let lock = lock.ok_or_else(|| Error::InUse("this connection is open already".to_owned()))?;
            if file.exists() {
                return Ok(Self { _lock: lock, file });
            }
        }
    }

    /// `None` if someone else holds it.
    pub fn try_take(dir: &DataDir, name: &str) -> Result<Option<Self>> {
        let file = dir.folder("locks")?.join(name);
        Ok(dir.try_lock(name)?.map(|lock| Self { _lock: lock, file }))
    }

    pub fn remove(&self) {
        std::fs::remove_file(&self.file).ok();
    }
}

/// While it is held, the engine knows that the run goes on.
pub struct Connection {
    service: Relay,
    source: String,
    pub run: ExecutionId,
    lock: ConnectionLock,
}

impl Connection {
    /// A connection has one.
    pub fn start_journal(&self) -> Journal {
        Journal::new(self.service.ingest.clone(), self.run.clone(), self.source.clone())
    }

    /// Once all that its files up to this one hold is stored.
    pub fn trim_journal(&self, last: u64) -> Result<()> {
        self.service.ingest.journals().trim(self.run.as_str(), last)
    }

    /// For when the database cannot be written.
    pub fn sync_journal(&self) -> Result<()> {
        self.service.ingest.journals().sync(self.run.as_str())
    }

    /// Masks and merges a snapshot, which needs only the steps that have changed.
    pub fn record(&self, execution: Execution) -> Result<()> {
        let (document, mut intake) =
            (Document { executions: vec![execution], ..Document::default() }, Intake::default());
        self.service.ingest.keep_documents(vec![document], Some(&self.source), &mut intake)?;
        intake.report.rejections.pop().map_or(Ok(()), |rejection| Err(Error::Invalid(rejection.cause)))
    }

    /// Once the run's end is recorded. Without this, the engine closes the run.
    pub fn close(&self) {
        self.lock.remove();
    }
}

impl DataDir {
    /// Whether the process that opened the connection with this run still lives.
    pub(crate) fn is_connected(&self, run: &ExecutionId) -> Result<bool> {
        Ok(self.is_locked(&format!("{LOCK_PREFIX}{run}"))? || self.has_lease(run)?)
    }

    /// What follows `prefix` in the names of the locks' files.
    pub(super) fn locks_named(&self, prefix: &str) -> Result<Vec<String>> {
        let folder = self.folder("locks")?;
        let rest = |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_prefix(prefix)?.to_owned());
        Ok(std::fs::read_dir(&folder).map_err(Error::at(&folder))?.flatten().filter_map(rest).collect())
    }
}

impl Relay {
    pub fn open_connection(&self, source: &str, external_id: &str) -> Result<Connection> {
        self.ingest.check_receiving_name(Some(source))?;
        let run = ExecutionId::of(source, external_id);
        let lock = ConnectionLock::take(&self.dir, &format!("{LOCK_PREFIX}{run}"))?;
        Ok(Connection { service: self.clone(), source: source.to_owned(), run, lock })
    }

    /// Changes with every commit, by this process or another. Asking costs less than any read.
    pub fn commits(&self) -> Result<i64> {
        Ok(self.ingest.store.commits()?)
    }

    /// Whether a window or `serve` has this data directory.
    pub fn engine_runs(&self) -> Result<bool> {
        self.dir.is_locked(ENGINE_LOCK)
    }

    /// To be held while the socket is, so that a relay can tell this listener from another program on the port.
    pub fn announce_listener(&self, address: SocketAddr) -> Result<Lock> {
        let lock = self.dir.lock_within(&listener_lock(address), Duration::from_secs(2))?;
        lock.ok_or_else(|| Error::InUse(format!("another Watchdesk says that it listens on {address}")))
    }

    /// Whether this data directory's own listener answers at an address of this machine.
    pub fn listens_at(&self, address: SocketAddr) -> Result<bool> {
        let any = if address.is_ipv4() { IpAddr::from(Ipv4Addr::UNSPECIFIED) } else { Ipv6Addr::UNSPECIFIED.into() };
        let is_on = |ip| self.dir.is_locked(&listener_lock(SocketAddr::new(ip, address.port())));
        Ok(is_on(address.ip())? || (address.ip().is_loopback() && is_on(any)?))
    }

    /// A process that is killed cannot store its last calls, withdraw its requests, or end its run.
    pub fn close_abandoned_connections(&self) -> Result<()> {
        let mut names = self.dir.locks_named(LOCK_PREFIX)?;
        // A power cut may leave a journal without its lock's file.
        names.extend(self.ingest.journals().all()?.into_iter().map(|segment| segment.connection));
        let runs: BTreeSet<_> = names.iter().filter_map(|name| ExecutionId::parse(name)).collect();
        let mut outcome = Ok(());
        for run in runs {
            match self.close_if_abandoned(&run) {
                // Each of the others would wait as long.
                Err(error @ Error::Store(StoreError::Locked)) => return Err(error),
                closed => outcome = outcome.and(closed),
            }
        }
        outcome
    }

    fn close_if_abandoned(&self, run: &ExecutionId) -> Result<()> {
        let name = format!("{LOCK_PREFIX}{run}");
        // Shared, so that a command does not take the engine, which may be half way through this, for the gate.
        let Some(_lock) = self.dir.try_share_lock(&name)? else { return Ok(()) };
        for segment in self.ingest.journals().of(run.as_str())? {
            self.ingest.take_in(run, &segment)?;
            segment.remove()?;
        }
        self.settle(run, ABANDONED)?;
        std::fs::remove_file(self.dir.folder("locks")?.join(name)).ok();
        self.ingest.indexer.remasker.catch_up(std::slice::from_ref(run))
    }

    /// For a connection that is over. `why` is a sentence.
    pub(super) fn settle(&self, run: &ExecutionId, why: &str) -> Result<()> {
        self.inbox.withdraw_all_of(run, why)?;
        let (code, message) = (Some("connection_lost".to_owned()), why.to_owned());
        self.inbox.give_up_on(run, Diagnostic { level: Level::Warning, code, message, step_id: None })
    }

    /// Also stores the last moments of the gates that live, for a search or a copy that must miss nothing.
    pub(crate) fn take_in_journals(&self) -> Result<()> {
        self.close_abandoned_connections()?;
        for segment in self.ingest.journals().all()? {
            let Some(run) = ExecutionId::parse(&segment.connection) else { continue };
            self.ingest.take_in(&run, &segment)?;
            self.ingest.indexer.remasker.catch_up(&[run])?;
        }
        Ok(())
    }

    /// A gate that lives would do it within seconds, unless it is stopped.
    pub(crate) fn remove_journals_of(&self, erased: &[ExecutionId]) -> Result<()> {
        let is_erased = |segment: &&Segment| erased.iter().any(|run| run.as_str() == segment.connection);
        self.ingest.journals().all()?.iter().filter(is_erased).try_for_each(Segment::remove)
    }
}
