//! Opens a data directory, and wires its services together.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use watchdesk_model::SourceConfig;
use watchdesk_sources::Source;
use watchdesk_store::{Loan, Schema, Store};

use crate::access::keys::key_record;
use crate::engine::ENGINE_LOCK;
use crate::maintenance::restore::remove_leftovers;
use crate::notices::NoticeFeed;
use crate::{
    Accounts, Alerts, App, AuditLog, Browse, Connect, DataDir, Error, Events, Exports, Inbox, Indexer, Ingest,
    Inventory, Keys, Lock, Maintenance, MaskingRules, Notes, Problems, Relay, Remasker, Result, Reveals, Rights,
    SavedViews, Secrets, Sender, Service, Settings, SourceList, SourceSync, Starts, Tokens,
};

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
    pub connect: Arc<Connect>,
    pub audit: Arc<AuditLog>,
    pub exports: Arc<Exports>,
    pub saved_views: Arc<SavedViews>,
    pub alerts: Arc<Alerts>,
    pub notes: Arc<Notes>,
    pub problems: Arc<Problems>,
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
    pub tokens: Arc<Tokens>,
    dir: Arc<DataDir>,
    demo: bool,
    pub(crate) feed: Arc<NoticeFeed>,
    _open: Arc<Lock>,
}

impl Service for Console {}

/// Builds a service from the shared parts of these names. Those after the semicolon are its own, and start empty.
macro_rules! wire {
    ($service:ident: $($shared:ident),+ $(; $($own:ident),+)?) => {
        Arc::new($service { $($shared: Clone::clone(&$shared),)+ $($($own: Default::default()),+)? })
    };
}

impl Console {
    pub fn open(options: Options) -> Result<Self> {
        let dir = DataDir::create(options.data_dir.as_deref(), options.demo)?;
        let open = dir.share_lock(OPEN_LOCK)?;
        remove_leftovers(&dir);
        Self::open_under(Arc::new(open), &options)
    }

    /// For a caller that holds the directory's [`OPEN_LOCK`].
    pub(crate) fn open_under(open: Arc<Lock>, options: &Options) -> Result<Self> {
        let (dir, demo) = (Arc::new(DataDir::create(options.data_dir.as_deref(), options.demo)?), options.demo);
        let store = Arc::new(open_store(&dir)?);
        store.keep_reserve();
        let use_keychain = options.uses_keychain();
        let key_record = Arc::new(key_record(&dir, &store, use_keychain)?);
        let secrets = Arc::new(Secrets::new(&dir, &key_record.store_id, use_keychain)?);
        let (outputs, open_runs, traffic) = (Arc::default(), Arc::default(), Arc::default());

        // Each holds only services that stand above it.
        let events = wire!(Events: store; counters, watchers);
        let keys = wire!(Keys: dir, store, secrets, key_record; masker);
        let rights = wire!(Rights: store);
        let tokens = wire!(Tokens: dir, events, keys, rights; known, saving_uses);
        let masking = wire!(MaskingRules: store, keys; compiled);
        let remasker = wire!(Remasker: dir, store, keys, masking);
        let indexer = wire!(Indexer: store, events, remasker; has_engine, log_was_held);
        let access = wire!(Accounts: dir, demo, store, events, keys, rights, indexer);
        let app = wire!(App: dir, demo, store, secrets, events, access; listener, public_url, turned_away, alarm_told);
        let browse = wire!(Browse: demo, store, open_runs, remasker, indexer);
        let connect = wire!(Connect: store, keys, rights, app, browse; refusals);
        let audit = wire!(AuditLog: store, rights, browse);
        let exports = wire!(Exports: rights, browse);
        let saved_views = wire!(SavedViews: store, masking, app, browse);
        let alerts = wire!(Alerts: dir, demo, store, secrets, events, rights, masking, app, browse, saved_views);
        let notes = wire!(Notes: keys, rights, masking, indexer, browse);
        let problems = wire!(Problems: store, rights, masking, browse);
        let ingest = wire!(Ingest: store, traffic, keys, masking, indexer; sender);
        let sources =
            wire!(SourceList: dir, store, secrets, outputs, events, keys, rights, masking, indexer; connector);
        let inbox = wire!(
            Inbox: dir, store, events, keys, rights, masking, browse, ingest, sources;
            has_window, in_flight, tabs, contexts, sender
        );
        let relay = wire!(Relay: dir, ingest, inbox; leases);
        let reveals = wire!(Reveals: store, keys, rights, masking, access, relay);
        let sync = wire!(SourceSync: dir, store, events, ingest, sources, inbox);
        let starts = wire!(Starts: dir, store, secrets, outputs, events, keys, rights, masking, ingest, sources);
        let settings = wire!(Settings: store, events, keys, rights, masking, inbox);
        let inventory = wire!(Inventory: store, keys, browse, settings);
        let maintenance = wire!(
            Maintenance: dir, store, outputs, open_runs, traffic, events, keys, rights, masking, indexer,
            saved_views, problems, remasker, relay, starts, settings, tokens
        );
        maintenance.follow_detectors_if_writable()?;
        settings.follow_shipped_prices()?;
        Ok(Self {
            events,
            keys,
            indexer,
            access,
            reveals,
            app,
            browse,
            connect,
            audit,
            exports,
            saved_views,
            alerts,
            notes,
            problems,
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
            tokens,
            dir,
            demo,
            feed: Arc::default(),
            _open: open,
        })
    }

    /// Reaches every fetched source through `connect`, in place of the registry. Tests inject faults this way.
    pub fn with_connector(self, connect: impl Fn(&SourceConfig) -> Source + Send + Sync + 'static) -> Self {
        self.sources.connector.get_or_init(|| Box::new(connect));
        self
    }

    /// The same console, in which all that is stored, parked or collected is of the source that the sender's token fixes.
    pub fn for_sender(&self, sender: &Sender) -> Self {
        let Some(sender) = sender.source().map(Arc::<str>::from) else { return self.clone() };
        let ingest = Arc::new(Ingest { sender: Some(sender.clone()), ..(*self.ingest).clone() });
        let inbox = Arc::new(Inbox { sender: Some(sender), ingest: ingest.clone(), ..(*self.inbox).clone() });
        let mut relay = (*self.relay).clone();
        (relay.ingest, relay.inbox) = (ingest.clone(), inbox.clone());
        Self { ingest, inbox, relay: Arc::new(relay), ..self.clone() }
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
    let _loan = Loan::if_short(&path);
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
