//! What a process that relays an agent's calls needs: a run that it writes beside the engine, and a way to the network.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use watchdesk_formats::documents::Document;
pub use watchdesk_formats::json;
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Level};
pub use watchdesk_sources::{SourceError, http};

use crate::engine::ENGINE_LOCK;
pub use crate::inbox::{Report, can_check, secret_arguments};
use crate::ingest::Intake;
use crate::{DataDir, Error, Inbox, Ingest, Lock, Result};

/// Followed by the id of the connection's run.
const LOCK_PREFIX: &str = "connection-";
const ABANDONED: &str = "The gate was ended without notice.";

/// A gate's connections, and the listener that it asks.
#[derive(Clone)]
pub struct Relay {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) ingest: Arc<Ingest>,
    pub(crate) inbox: Arc<Inbox>,
}

fn listener_lock(address: SocketAddr) -> String {
    format!("listener-{}-{}", address.ip(), address.port()).replace(':', "_")
}

/// While it is held, the engine knows that the run goes on.
pub struct Connection {
    service: Relay,
    source: String,
    _lock: Lock,
    lock_file: PathBuf,
}

impl Connection {
    /// Masks and merges a snapshot, which needs only the steps that have changed.
    pub fn record(&self, execution: Execution) -> Result<()> {
        let (document, mut intake) =
            (Document { line: None, bytes: 0, executions: vec![execution] }, Intake::default());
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
        let name = format!("{LOCK_PREFIX}{}", ExecutionId::of(source, external_id));
        let lock_file = self.dir.folder("locks")?.join(&name);
        // The engine may have taken the new file for a leftover, and removed it.
        loop {
            let lock = self.dir.lock_within(&name, Duration::from_secs(30))?;
            let lock = lock.ok_or_else(|| Error::InUse("this connection is open already".to_owned()))?;
            if lock_file.exists() {
                return Ok(Connection { service: self.clone(), source: source.to_owned(), _lock: lock, lock_file });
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

    /// A process that is killed cannot withdraw its requests, or end its run.
    pub(crate) fn close_abandoned_connections(&self) -> Result<()> {
        let folder = self.dir.folder("locks")?;
        for entry in std::fs::read_dir(&folder).map_err(Error::at(&folder))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some(run) = name.strip_prefix(LOCK_PREFIX).and_then(ExecutionId::parse) else { continue };
            let Some(_lock) = self.dir.try_lock(&name)? else { continue };
            self.inbox.withdraw_all_of(&run, ABANDONED)?;
            let (code, message) = (Some("connection_lost".to_owned()), ABANDONED.to_owned());
            self.inbox.give_up_on(&run, Diagnostic { level: Level::Warning, code, message, step_id: None })?;
            std::fs::remove_file(entry.path()).ok();
        }
        Ok(())
    }
}
