//! What a process that relays an agent's calls needs: a run that it writes beside the engine, and a way to the network.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use watchdesk_formats::documents::Document;
pub use watchdesk_formats::json;
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Level};
pub use watchdesk_sources::{SourceError, http};
use watchdesk_store::Error as StoreError;

pub use super::journal::Journal;
use super::journal::Segment;
use crate::engine::ENGINE_LOCK;
pub use crate::inbox::{Report, can_check, secret_arguments};
use crate::ingest::Intake;
pub use crate::settings::alarm::outlive_file_size_limit;
use crate::{DataDir, Error, Inbox, Ingest, Lock, Result, Service};

/// Followed by the id of the connection's run.
const LOCK_PREFIX: &str = "connection-";
const ABANDONED: &str = "The gate was ended without notice.";
const LOOK_EVERY: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(5);

/// A gate's connections, and the listener that it asks.
#[derive(Clone)]
pub struct Relay {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) ingest: Arc<Ingest>,
    pub(crate) inbox: Arc<Inbox>,
}

impl Service for Relay {}

/// The engine's part.
pub(crate) async fn follow_gates(service: Relay) {
    loop {
        let outcome = service.blocking(Relay::close_abandoned_connections).await;
        let outcome = outcome.inspect_err(|error| tracing::warn!(%error, "what a gate left behind is put off"));
        tokio::time::sleep(if outcome.is_ok() { LOOK_EVERY } else { AFTER_FAILURE }).await;
    }
}

fn listener_lock(address: SocketAddr) -> String {
    format!("listener-{}-{}", address.ip(), address.port()).replace(':', "_")
}

/// While it is held, the engine knows that the run goes on.
pub struct Connection {
    service: Relay,
    source: String,
    pub run: ExecutionId,
    _lock: Lock,
    lock_file: PathBuf,
}

impl Connection {
    /// A connection has one.
    pub fn start_journal(&self) -> Journal {
        Journal::new(self.service.ingest.clone(), self.run.clone(), self.source.clone())
    }

    /// Once all that its files up to this one hold is stored.
    pub fn trim_journal(&self, last: u64) -> Result<()> {
        self.service.segments_of(&self.run)?.iter().filter(|one| one.number <= last).try_for_each(Segment::remove)
    }

    /// For when the database cannot be written.
    pub fn sync_journal(&self) -> Result<()> {
        self.service.segments_of(&self.run)?.iter().try_for_each(Segment::sync)
    }

    /// Masks and merges a snapshot, which needs only the steps that have changed.
    pub fn record(&self, execution: Execution) -> Result<()> {
        let (document, mut intake) =
            (Document { executions: vec![execution], ..Document::default() }, Intake::default());
        self.service.ingest.keep_documents(vec![document], Some(&self.source), &mut intake)?;
        intake.report.rejections.pop().map_or(Ok(()), |rejection| Err(Error::Invalid(rejection.cause)))
    }

    /// Once the run's end is recorded. Without this, the engine closes the run.
    pub fn close(self) {
        std::fs::remove_file(&self.lock_file).ok();
    }
}

impl DataDir {
    /// Whether the process that opened the connection with this run still lives.
    pub(crate) fn is_connected(&self, run: &ExecutionId) -> Result<bool> {
        self.is_locked(&format!("{LOCK_PREFIX}{run}"))
    }
}

impl Relay {
    pub fn open_connection(&self, source: &str, external_id: &str) -> Result<Connection> {
        self.ingest.check_receiving_name(Some(source))?;
        let run = ExecutionId::of(source, external_id);
        let name = format!("{LOCK_PREFIX}{run}");
        let lock_file = self.dir.folder("locks")?.join(&name);
        // The engine may have taken the new file for a leftover, and removed it.
        loop {
            let lock = self.dir.lock_within(&name, Duration::from_secs(30))?;
            let lock = lock.ok_or_else(|| Error::InUse("this connection is open already".to_owned()))?;
            if lock_file.exists() {
                let (service, source) = (self.clone(), source.to_owned());
                return Ok(Connection { service, source, run, _lock: lock, lock_file });
            }
        }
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

    fn segments_of(&self, run: &ExecutionId) -> Result<Vec<Segment>> {
        Ok(self.ingest.segments()?.into_iter().filter(|segment| segment.run == *run).collect())
    }

    /// A process that is killed cannot store its last calls, withdraw its requests, or end its run.
    pub fn close_abandoned_connections(&self) -> Result<()> {
        let folder = self.dir.folder("locks")?;
        let run_of =
            |entry: std::fs::DirEntry| ExecutionId::parse(entry.file_name().to_str()?.strip_prefix(LOCK_PREFIX)?);
        let locks = std::fs::read_dir(&folder).map_err(Error::at(&folder))?.flatten().filter_map(run_of);
        // A power cut may leave a journal without its lock's file.
        let runs: BTreeSet<_> = locks.chain(self.ingest.segments()?.into_iter().map(|segment| segment.run)).collect();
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
        for segment in self.segments_of(run)? {
            self.ingest.take_in(&segment)?;
            segment.remove()?;
        }
        self.inbox.withdraw_all_of(run, ABANDONED)?;
        let (code, message) = (Some("connection_lost".to_owned()), ABANDONED.to_owned());
        self.inbox.give_up_on(run, Diagnostic { level: Level::Warning, code, message, step_id: None })?;
        std::fs::remove_file(self.dir.folder("locks")?.join(name)).ok();
        self.ingest.indexer.remasker.catch_up(std::slice::from_ref(run))
    }

    /// Also stores the last moments of the gates that live, for a search or a copy that must miss nothing.
    pub(crate) fn take_in_journals(&self) -> Result<()> {
        self.close_abandoned_connections()?;
        self.ingest.segments()?.iter().try_for_each(|segment| {
            self.ingest.take_in(segment)?;
            self.ingest.indexer.remasker.catch_up(std::slice::from_ref(&segment.run))
        })
    }

    /// A gate that lives would do it within seconds, unless it is stopped.
    pub(crate) fn remove_journals_of(&self, erased: &[ExecutionId]) -> Result<()> {
        self.ingest.segments()?.iter().filter(|segment| erased.contains(&segment.run)).try_for_each(Segment::remove)
    }
}
