//! Opens a data directory, and holds what the use cases share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;
use watchdesk_model::config::Masking;
use watchdesk_model::view::{Alarm, ListenerState, SourceConfig, StartOutput};
use watchdesk_privacy::{Masker, Rules};
use watchdesk_sources::Source;
use watchdesk_store::{KeyRecord, Schema, Store};

use crate::access::Session;
use crate::browse::Opened;
use crate::engine::ENGINE_LOCK;
use crate::inbox::InFlight;
use crate::secrets::Secrets;
use crate::{DataDir, Error, Lock, Result, keys};

/// Shared by all who have the database open, so that it is not replaced under them.
pub(crate) const OPEN_LOCK: &str = "open";

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Without one: `WATCHDESK_DATA_DIR`, then the platform's data folder.
    pub data_dir: Option<PathBuf>,
    /// Works in the demo's own folder inside the data directory.
    pub demo: bool,
    /// Keeps secrets in the system keychain if one answers, unless `WATCHDESK_KEYCHAIN` is `off`.
    pub keychain: bool,
}

/// Counters that move when something on screen may be out of date.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Changes {
    pub executions: u64,
    /// The state of the sources, the listener or the index.
    pub status: u64,
    pub requests: u64,
    /// What this process has started, and its output.
    pub starts: u64,
}

/// One open data directory. Clones share it.
#[derive(Clone)]
pub struct Console(pub(crate) Arc<Shared>);

type Connector = Box<dyn Fn(&SourceConfig) -> Box<dyn Source> + Send + Sync>;

pub(crate) struct Shared {
    pub dir: DataDir,
    pub demo: bool,
    pub store: Store,
    _open: Arc<Lock>,
    pub secrets: Secrets,
    pub keys: KeyRecord,
    pub masker: Mutex<Option<Arc<Masker>>>,
    /// The masking rules as last read, and compiled.
    pub rules: Mutex<Arc<(Masking, Rules)>>,
    /// Who is signed in at the window.
    pub session: Mutex<Option<Session>>,
    pub listener: Mutex<ListenerState>,
    /// When a sender was last told to try again, and why.
    pub turned_away: Mutex<Option<(Instant, String)>>,
    /// The alarm that the window last heard of.
    pub alarm_told: Mutex<Option<Alarm>>,
    pub changes: watch::Sender<Changes>,
    /// An engine in this process keeps the index up to date.
    pub has_engine: AtomicBool,
    /// That engine is a window's, so a person can decide.
    pub has_window: AtomicBool,
    pub in_flight: InFlight,
    /// Of the runs that this process has started. Masked, and never on disk.
    pub outputs: Mutex<BTreeMap<i64, StartOutput>>,
    pub connector: OnceLock<Connector>,
    /// The tree last looked at, which scrolling asks for again and again.
    pub last_run: Mutex<Option<Arc<Opened>>>,
    /// When executions last arrived in this process. The index waits for a lull.
    pub last_arrival: Mutex<Option<Instant>>,
    /// When a reader last kept the write-ahead log from being emptied.
    pub log_was_held: Mutex<Option<Instant>>,
}

impl Console {
    pub fn open(options: Options) -> Result<Self> {
        let dir = DataDir::create(options.data_dir.as_deref(), options.demo)?;
        let open = dir.share_lock(OPEN_LOCK)?;
        Self::open_under(Arc::new(open), &options)
    }

    /// For a caller that holds the directory's [`OPEN_LOCK`].
    pub(crate) fn open_under(open: Arc<Lock>, options: &Options) -> Result<Self> {
        let dir = DataDir::create(options.data_dir.as_deref(), options.demo)?;
        let store = open_store(&dir)?;
        let switched_off = std::env::var("WATCHDESK_KEYCHAIN").is_ok_and(|value| value.eq_ignore_ascii_case("off"));
        let use_keychain = options.keychain && !options.demo && !switched_off;
        let keys = keys::key_record(&dir, &store, use_keychain)?;
        Ok(Self(Arc::new(Shared {
            secrets: Secrets::new(&dir, &keys.store_id, use_keychain)?,
            dir,
            demo: options.demo,
            store,
            _open: open,
            keys,
            masker: Mutex::default(),
            rules: Mutex::default(),
            session: Mutex::default(),
            listener: Mutex::default(),
            turned_away: Mutex::default(),
            alarm_told: Mutex::default(),
            changes: watch::Sender::default(),
            has_engine: AtomicBool::new(false),
            has_window: AtomicBool::new(false),
            in_flight: InFlight::default(),
            outputs: Mutex::default(),
            connector: OnceLock::new(),
            last_run: Mutex::default(),
            last_arrival: Mutex::default(),
            log_was_held: Mutex::default(),
        })))
    }

    /// Reaches every fetched source through `connect`, in place of the registry. Tests inject faults this way.
    pub fn with_connector(self, connect: impl Fn(&SourceConfig) -> Box<dyn Source> + Send + Sync + 'static) -> Self {
        self.0.connector.get_or_init(|| Box::new(connect));
        self
    }

    pub fn data_dir(&self) -> &DataDir {
        &self.0.dir
    }

    /// What `watchdesk` must be given to work on this data.
    pub fn command_options(&self) -> Vec<String> {
        self.0.dir.options(self.0.demo)
    }

    pub fn is_demo(&self) -> bool {
        self.0.demo
    }

    /// While an engine runs, this also follows what other processes write.
    pub fn changes(&self) -> watch::Receiver<Changes> {
        self.0.changes.subscribe()
    }

    pub(crate) fn status_changed(&self) {
        self.0.changes.send_modify(|changes| changes.status += 1);
    }

    /// Runs a blocking use case from async code.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let console = self.clone();
        match tokio::task::spawn_blocking(move || work(&console)).await {
            Ok(outcome) => outcome,
            Err(error) => Err(Error::Interrupted { panicked: error.is_panic() }),
        }
    }
}

fn open_store(dir: &DataDir) -> Result<Store> {
    let path = dir.database()?;
    // Another process that started at the same moment may be migrating, and may then go on to hold the lock.
    for _ in 0..40 {
        if Schema::of(&path)? == Schema::Current {
            return Ok(Store::open(&path)?);
        }
        if let Some(_lock) = dir.lock_within(ENGINE_LOCK, Duration::from_millis(250))? {
            Schema::migrate(&path)?;
        }
    }
    Err(Error::InUse("the database needs an upgrade, but an older Watchdesk is using it; close that first".to_owned()))
}
