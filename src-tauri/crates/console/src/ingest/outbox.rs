//! The journal of a gate on another machine: what it has recorded and its server does not have yet.
//!
//! Each record is sealed to the server. A file starts with a [`Header`] in clear, by which a later gate can deliver it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use watchdesk_model::Execution;
use watchdesk_privacy::OutboxSealer;

use super::relay::ConnectionLock;
use super::remote_gates::{EXECUTION, REPORTS, Recipient, Reports, SealedRecords};
use super::segments::{Appender, Segment, Segments};
use crate::data_dir::{read_if_there, write_private};
use crate::{DataDir, Error, Result};

const FOLDER: &str = "outbox";
/// Followed by the connection's id.
const LOCK_PREFIX: &str = "outbox-";
/// The most records, and about the most bytes, of one delivery. Proxies often take no more than 1 MiB.
const AT_ONCE: (usize, usize) = (500, 1 << 19);

#[derive(Serialize, Deserialize)]
struct Header {
    to: Recipient,
    /// The gate's.
    name: String,
}

/// One connection's.
pub struct Outbox {
    segments: Segments,
    name: String,
    connection: String,
    /// As the server last said, perhaps to an earlier gate.
    recipient: Mutex<Option<Recipient>>,
    recipient_file: PathBuf,
    lock: ConnectionLock,
    writing: Mutex<Writing>,
}

struct Writing {
    appender: Appender,
    sealer: Option<(Recipient, OutboxSealer)>,
}

/// What a gate that has ended could not deliver.
pub struct Leftover {
    pub name: String,
    pub connection: String,
    segments: Vec<Segment>,
    lock: ConnectionLock,
}

impl Outbox {
    /// Opens no database, and makes no key.
    pub fn open(
        data_dir: Option<&Path>,
        server: (&str, &SecretString),
        name: &str,
        connection: &str,
    ) -> Result<Arc<Self>> {
        let dir = Arc::new(DataDir::create(data_dir, false)?);
        let digest = Sha256::new().chain_update(server.0).chain_update([0]).chain_update(server.1.expose_secret());
        let recipient_file = dir.folder(FOLDER)?.join(format!("{:.32}.json", format!("{:x}", digest.finalize())));
        let recipient = read_if_there(&recipient_file)?.and_then(|json| serde_json::from_str(&json).ok());
        let lock = ConnectionLock::take(&dir, &format!("{LOCK_PREFIX}{connection}"))?;
        let segments = Segments { dir, folder: FOLDER, prefix: String::new() };
        Ok(Arc::new(Self {
            writing: Mutex::new(Writing { appender: segments.appender(connection), sealer: None }),
            segments,
            name: name.to_owned(),
            connection: connection.to_owned(),
            recipient: Mutex::new(recipient),
            recipient_file,
            lock,
        }))
    }

    pub fn knows_recipient(&self) -> bool {
        self.recipient.lock().is_some()
    }

    pub fn set_recipient(&self, recipient: Recipient) {
        let mut known = self.recipient.lock();
        if known.as_ref() != Some(&recipient) {
            // It only serves a gate that starts while the server is away.
            write_private(&self.recipient_file, &serde_json::to_string(&recipient).unwrap_or_default()).ok();
            *known = Some(recipient);
        }
    }

    /// Takes the run's head with the steps that have changed. Gives the bytes that this took.
    pub fn append(&self, execution: &Execution) -> Result<usize> {
        self.seal(EXECUTION, execution)
    }

    pub fn append_reports(&self, reports: &Reports) -> Result<()> {
        self.seal(REPORTS, reports).map(drop)
    }

    fn seal(&self, kind: u8, content: &impl Serialize) -> Result<usize> {
        let unknown = || Error::Secrets("its server has not been reached from this machine yet".to_owned());
        let to = self.recipient.lock().clone().ok_or_else(unknown)?;
        let mut writing = self.writing.lock();
        let Writing { appender, sealer } = &mut *writing;
        let current = match sealer.take().filter(|(known, _)| *known == to) {
            Some(current) => current,
            None => {
                appender.close_segment();
                (to.clone(), OutboxSealer::new(&to.key, &self.connection)?)
            }
        };
        let (_, sealer) = sealer.insert(current);
        if appender.starts_file() {
            let header = Header { to, name: self.name.clone() };
            appender.append(|out| serde_json::to_writer(out, &header).map_err(|error| Error::Output(error.into())))?;
        }
        appender.append(|out| Ok(sealer.seal(kind, content, out)?))
    }

    /// Gives the number of the last file that will not grow any more.
    pub fn close_segment(&self) -> u64 {
        self.writing.lock().appender.close_segment()
    }

    /// Once the server has all that the files up to this one hold.
    pub fn trim(&self, last: u64) -> Result<()> {
        self.segments.trim(&self.connection, last)
    }

    /// For when the server is away.
    pub fn sync(&self) -> Result<()> {
        self.segments.sync(&self.connection)
    }

    /// Once the server has everything.
    pub fn close(&self) {
        self.lock.remove();
    }

    /// The connections that have left something here, or only their lock.
    pub fn others(&self) -> Result<Vec<String>> {
        let mut others = self.segments.dir.locks_named(LOCK_PREFIX)?;
        others.extend(self.segments.all()?.into_iter().map(|segment| segment.connection));
        others.retain(|other| *other != self.connection);
        others.sort();
        others.dedup();
        Ok(others)
    }

    /// `None` if that connection goes on, or has left nothing for this gate's server and source.
    pub fn leftover(&self, connection: &str) -> Result<Option<Leftover>> {
        let Some(lock) = ConnectionLock::try_take(&self.segments.dir, &format!("{LOCK_PREFIX}{connection}"))? else {
            return Ok(None);
        };
        let (recipient, mut name, mut segments) = (self.recipient.lock().clone(), None, Vec::new());
        for segment in self.segments.of(connection)? {
            let first = segment.records()?.next().transpose()?;
            match first.map(|json| serde_json::from_slice::<Header>(&json)) {
                // Its gate was killed as it made the file.
                None => segment.remove()?,
                Some(Ok(header)) if recipient.as_ref() == Some(&header.to) => {
                    name = Some(header.name);
                    segments.push(segment);
                }
                Some(_) => {}
            }
        }
        if name.is_none() {
            lock.remove();
        }
        Ok(name.map(|name| Leftover { name, connection: connection.to_owned(), segments, lock }))
    }
}

impl Leftover {
    /// Hands `send` the records in their order, and removes each file whose records it has taken.
    pub fn deliver<E: From<Error>>(
        &self,
        mut send: impl FnMut(&SealedRecords) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        for segment in &self.segments {
            let (mut batch, mut bytes) = (SealedRecords::default(), 0);
            for record in segment.records()?.skip(1) {
                let record = record?;
                // A large one goes alone, so that its refusal costs no other.
                if bytes > 0 && (batch.records.len() >= AT_ONCE.0 || bytes + record.len() > AT_ONCE.1) {
                    send(&std::mem::take(&mut batch))?;
                    bytes = 0;
                }
                bytes += record.len();
                batch.push(&record);
            }
            send(&batch)?;
            segment.remove()?;
        }
        self.lock.remove();
        Ok(())
    }
}
