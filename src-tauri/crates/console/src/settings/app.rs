//! The state that frames every screen.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use chrono_tz::Tz;
use parking_lot::Mutex;
use watchdesk_model::query::Clock;
use watchdesk_model::{Preferences, Timestamp};
use watchdesk_store::Store;

use crate::view::{Alarm, AppState, Backlog, ListenerState};
use crate::{Accounts, DataDir, Error, Events, Result, Secrets, Service, Session};

/// They are read at each call.
const PREFERENCES_BYTES: usize = 64 << 10;

/// Preferences, the listener's state and alarms.
#[derive(Clone)]
pub struct App {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) demo: bool,
    pub(crate) store: Arc<Store>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) listener: Arc<Mutex<ListenerState>>,
    pub(crate) public_url: Arc<OnceLock<String>>,
    /// When a sender was last told to try again, and why.
    pub(crate) turned_away: Arc<Mutex<Option<(Instant, String)>>>,
    /// The alarm that the window last heard of.
    pub(crate) alarm_told: Arc<Mutex<Option<Alarm>>>,
    pub(crate) events: Arc<Events>,
    pub(crate) access: Arc<Accounts>,
}

impl Service for App {}

/// `TZ`, or else the system's zone.
pub fn system_zone() -> Tz {
    let named = |name: String| name.trim_start_matches(':').rsplit("zoneinfo/").next()?.parse().ok();
    // A POSIX rule such as `JST-9` has no name. Its present offset is the nearest that a name can say.
    let by_offset = || format!("Etc/GMT{:+}", chrono::Local::now().offset().utc_minus_local() / 3600).parse().ok();
    match std::env::var("TZ") {
        Ok(name) => named(name).or_else(by_offset),
        Err(_) => iana_time_zone::get_timezone().ok().and_then(named),
    }
    .unwrap_or(Tz::UTC)
}

/// The command line's clock: now, in the system's zone.
pub fn system_clock() -> Clock {
    Clock { now: Timestamp::now(), zone: system_zone() }
}

/// Now, in the zone chosen for display.
pub(crate) fn display_clock(preferences: &Preferences) -> Clock {
    clock_in(preferences, system_zone)
}

pub(crate) fn clock_in(preferences: &Preferences, otherwise: impl FnOnce() -> Tz) -> Clock {
    let zone = preferences.zone.as_deref().and_then(|name| name.parse().ok()).unwrap_or_else(otherwise);
    Clock { now: Timestamp::now(), zone }
}

impl App {
    pub fn app_state(&self, session: &Session) -> Result<AppState> {
        let (who, preferences) = (self.access.caller(session)?, self.access.preferences(session)?);
        let (secrets, access) = (self.secrets.place(), self.access.access(&who)?);
        self.store.read(|reader| {
            Ok(AppState {
                version: env!("CARGO_PKG_VERSION").to_owned(),
                demo: self.demo,
                data_dir: self.dir.path().display().to_string(),
                zone: who.clock.zone.name().to_owned(),
                system_zone: session.system_zone().name().to_owned(),
                preferences: reader.with_known_columns(preferences)?,
                has_executions: reader.has_executions()?,
                unindexed: reader.unindexed()?,
                listener: self.listener.lock().clone(),
                secrets,
                access,
                denies_all_calls: reader.gate_policy()?.denies_all(),
                database_bytes: reader.file_bytes()?,
                alarm: self.tell_alarm(),
            })
        })
    }

    /// Those that were last chosen in a window, with which a new one begins.
    pub fn preferences(&self) -> Result<Preferences> {
        Ok(self.store.read(|reader| reader.preferences())?)
    }

    pub fn set_preferences(&self, session: &Session, preferences: Preferences) -> Result<()> {
        if let Some(name) = preferences.zone.as_ref().filter(|name| name.parse::<Tz>().is_err()) {
            return Err(Error::Invalid(format!(
                "`{name}` is not a time zone; use a name such as Europe/Zurich or UTC"
            )));
        }
        // A client may still name a column that has been erased.
        let preferences = self.store.read(|reader| reader.with_known_columns(preferences))?;
        if session.is_remote() {
            if serde_json::to_vec(&preferences).is_ok_and(|json| json.len() > PREFERENCES_BYTES) {
                return Err(Error::TooLarge(format!("preferences may take {} KiB", PREFERENCES_BYTES >> 10)));
            }
            let account = session.name().ok_or_else(|| Error::Refused("sign in first".to_owned()))?;
            self.store.write(|writer| writer.set_preferences_of(&account, &preferences))?;
        } else {
            self.store.write(|writer| writer.set_preferences(&preferences))?;
            *session.preferences.lock() = Some(preferences);
        }
        self.events.status_changed();
        Ok(())
    }

    pub fn backlog(&self) -> Result<Backlog> {
        self.store.read(|reader| {
            Ok(Backlog {
                unindexed: reader.unindexed()?,
                waiting: reader.waiting_count()?,
                waiting_since: reader.waiting_since()?,
                database_bytes: reader.file_bytes()?,
            })
        })
    }

    /// Where a team reaches this console, without a trailing slash. `None` unless it is served to one.
    pub fn public_url(&self) -> Option<String> {
        self.public_url.get().cloned()
    }

    pub fn set_public_url(&self, url: String) {
        self.public_url.get_or_init(|| url);
    }

    pub fn update_listener(&self, update: impl FnOnce(&mut ListenerState)) {
        update(&mut self.listener.lock());
        self.events.status_changed();
    }
}
