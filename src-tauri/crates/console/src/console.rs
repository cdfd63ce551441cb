//! Opens a data directory, and wires its services together.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use watchdesk_model::source::SourceConfig;
use watchdesk_sources::Source;
use watchdesk_store::{Schema, Store};

use crate::access::Accounts;
use crate::access::audit::AuditLog;
use crate::access::keys::{Keys, key_record};
use crate::access::reveal::Reveals;
use crate::access::rights::Rights;
use crate::access::secrets::Secrets;
use crate::browse::Browse;
use crate::browse::export::Exports;
use crate::browse::saved_views::SavedViews;
use crate::engine::ENGINE_LOCK;
use crate::events::Events;
use crate::inbox::Inbox;
use crate::ingest::Ingest;
use crate::ingest::relay::Relay;
use crate::inventory::Inventory;
use crate::maintenance::Maintenance;
use crate::maintenance::indexer::Indexer;
use crate::maintenance::remasker::Remasker;
use crate::settings::Settings;
use crate::settings::app::App;
use crate::settings::rules::MaskingRules;
use crate::starts::Starts;
use crate::sync::SourceSync;
use crate::sync::sources::SourceList;
use crate::{DataDir, Error, Lock, Result, Service};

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

impl Options {
    pub(crate) fn uses_keychain(&self) -> bool {
        let switched_off = std::env::var("WATCHDESK_KEYCHAIN").is_ok_and(|value| value.eq_ignore_ascii_case("off"));
        self.keychain && !self.demo && !switched_off
    }
}

/// One open data directory. Clones share it.
#[derive(Clone)]
pub struct Console {
    pub events: Arc<Events>,
    pub keys: Arc<Keys>,
    pub indexer: Arc<Indexer>,
    pub access: Arc<Accounts>,
    pub reveals: Arc<Reveals>,
    pub app: Arc<App>,
    pub browse: Arc<Browse>,
    pub audit: Arc<AuditLog>,
    pub exports: Arc<Exports>,
    pub views: Arc<SavedViews>,
    pub ingest: Arc<Ingest>,
    pub sources: Arc<SourceList>,
    pub inbox: Arc<Inbox>,
    pub relay: Arc<Relay>,
    pub sync: Arc<SourceSync>,
    pub starts: Arc<Starts>,
    pub settings: Arc<Settings>,
    pub inventory: Arc<Inventory>,
    pub maintenance: Arc<Maintenance>,
    pub rights: Arc<Rights>,
    dir: Arc<DataDir>,
    demo: bool,
    _open: Arc<Lock>,
}

impl Service for Console {}

impl Console {
    pub fn open(options: Options) -> Result<Self> {
        let dir = DataDir::create(options.data_dir.as_deref(), options.demo)?;
        let open = dir.share_lock(OPEN_LOCK)?;
        Self::open_under(Arc::new(open), &options)
    }

    /// For a caller that holds the directory's [`OPEN_LOCK`].
    pub(crate) fn open_under(open: Arc<Lock>, options: &Options) -> Result<Self> {
        let (dir, demo) = (Arc::new(DataDir::create(options.data_dir.as_deref(), options.demo)?), options.demo);
        let store = Arc::new(open_store(&dir)?);
        let use_keychain = options.uses_keychain();
        let key_record = Arc::new(key_record(&dir, &store, use_keychain)?);
        let secrets = Arc::new(Secrets::new(&dir, &key_record.store_id, use_keychain)?);
        let (outputs, open_runs, last_arrival) = (Arc::default(), Arc::default(), Arc::default());

        // Each holds only services that stand above it.
        let events = Arc::new(Events { store: store.clone(), counters: Default::default() });
        let keys = Arc::new(Keys {
            dir: dir.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            key_record: key_record.clone(),
            masker: Default::default(),
        });
        let rights = Arc::new(Rights { store: store.clone() });
        let masking = Arc::new(MaskingRules { store: store.clone(), compiled: Default::default(), keys: keys.clone() });
        let remasker =
            Arc::new(Remasker { dir: dir.clone(), store: store.clone(), keys: keys.clone(), masking: masking.clone() });
        let indexer = Arc::new(Indexer {
            remasker: remasker.clone(),
            store: store.clone(),
            has_engine: Default::default(),
            log_was_held: Default::default(),
            events: events.clone(),
        });
        let access = Arc::new(Accounts {
            dir: dir.clone(),
            demo,
            store: store.clone(),
            events: events.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            indexer: indexer.clone(),
        });
        let reveals = Arc::new(Reveals {
            store: store.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            masking: masking.clone(),
            access: access.clone(),
        });
        let app = Arc::new(App {
            dir: dir.clone(),
            demo,
            store: store.clone(),
            secrets: secrets.clone(),
            listener: Default::default(),
            turned_away: Default::default(),
            alarm_told: Default::default(),
            events: events.clone(),
            access: access.clone(),
        });
        let browse = Arc::new(Browse {
            demo,
            store: store.clone(),
            open_runs: Arc::clone(&open_runs),
            remasker: remasker.clone(),
            indexer: indexer.clone(),
        });
        let audit = Arc::new(AuditLog { store: store.clone(), rights: rights.clone(), browse: browse.clone() });
        let exports = Arc::new(Exports { rights: rights.clone(), browse: browse.clone() });
        let views = Arc::new(SavedViews {
            store: store.clone(),
            keys: keys.clone(),
            masking: masking.clone(),
            app: app.clone(),
            browse: browse.clone(),
        });
        let ingest = Arc::new(Ingest {
            store: store.clone(),
            last_arrival: Arc::clone(&last_arrival),
            keys: keys.clone(),
            masking: masking.clone(),
            indexer: indexer.clone(),
        });
        let sources = Arc::new(SourceList {
            dir: dir.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            outputs: Arc::clone(&outputs),
            connector: Default::default(),
            events: events.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            masking: masking.clone(),
            indexer: indexer.clone(),
        });
        let inbox = Arc::new(Inbox {
            dir: dir.clone(),
            store: store.clone(),
            has_window: Default::default(),
            in_flight: Default::default(),
            events: events.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            masking: masking.clone(),
            browse: browse.clone(),
            ingest: ingest.clone(),
            sources: sources.clone(),
        });
        let relay = Arc::new(Relay { dir: dir.clone(), ingest: ingest.clone(), inbox: inbox.clone() });
        let sync = Arc::new(SourceSync {
            dir: dir.clone(),
            store: store.clone(),
            events: events.clone(),
            ingest: ingest.clone(),
            sources: sources.clone(),
            inbox: inbox.clone(),
        });
        let starts = Arc::new(Starts {
            dir: dir.clone(),
            store: store.clone(),
            secrets: secrets.clone(),
            outputs: Arc::clone(&outputs),
            events: events.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            masking: masking.clone(),
            ingest: ingest.clone(),
            sources: sources.clone(),
        });
        let settings = Arc::new(Settings {
            store: store.clone(),
            events: events.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            masking: masking.clone(),
            inbox: inbox.clone(),
        });
        let inventory = Arc::new(Inventory {
            store: store.clone(),
            keys: keys.clone(),
            browse: browse.clone(),
            settings: settings.clone(),
        });
        let maintenance = Arc::new(Maintenance {
            dir: dir.clone(),
            store: store.clone(),
            outputs: Arc::clone(&outputs),
            open_runs: Arc::clone(&open_runs),
            last_arrival: Arc::clone(&last_arrival),
            events: events.clone(),
            keys: keys.clone(),
            rights: rights.clone(),
            masking: masking.clone(),
            indexer: indexer.clone(),
            views: views.clone(),
            relay: relay.clone(),
            starts: starts.clone(),
            settings: settings.clone(),
            remasker,
        });
        maintenance.follow_detectors()?;
        Ok(Self {
            events,
            keys,
            indexer,
            access,
            reveals,
            app,
            browse,
            audit,
            exports,
            views,
            ingest,
            sources,
            inbox,
            relay,
            sync,
            starts,
            settings,
            inventory,
            maintenance,
            rights,
            dir,
            demo,
            _open: open,
        })
    }

    /// Reaches every fetched source through `connect`, in place of the registry. Tests inject faults this way.
    pub fn with_connector(self, connect: impl Fn(&SourceConfig) -> Source + Send + Sync + 'static) -> Self {
        self.sources.connector.get_or_init(|| Box::new(connect));
        self
    }

    pub fn data_dir(&self) -> &DataDir {
        &self.dir
    }

    /// What `watchdesk` must be given to work on this data.
    pub fn command_options(&self) -> Vec<String> {
        self.dir.options(self.demo)
    }

    pub fn is_demo(&self) -> bool {
        self.demo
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
