//! Listing, reaching, pausing and removing the sources that Watchdesk fetches from.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use chrono::TimeDelta;
use parking_lot::Mutex;
use watchdesk_model::audit::Action;
use watchdesk_model::{
    Ability, Diagnostic, ExecutionId, Role, SourceConfig, SourceErrorKind, SourceKind, Status, Summary,
};
use watchdesk_privacy::detect;
use watchdesk_sources::http::{self, Network};
use watchdesk_sources::{Source, SourceError, registry};
use watchdesk_store::{NewAuditEntry, Reader, SourceRecord, Store, Writer};

use crate::access::actor;
use crate::view::{FetchedSource, Health, Sources, StartOutput};
use crate::{
    Caller, DataDir, Error, Events, Indexer, Keys, MaskingRules, PermissionCheck, Result, Rights, Secrets, Service,
    sync,
};

pub(crate) type Connector = Box<dyn Fn(&SourceConfig) -> Source + Send + Sync>;

const OLDER: TimeDelta = TimeDelta::days(30);

/// The connected sources, with their settings and tokens.
#[derive(Clone)]
pub struct SourceList {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) store: Arc<Store>,
    pub(crate) secrets: Arc<Secrets>,
    /// Of the runs that this process has started. Masked, and never on disk.
    pub(crate) outputs: Arc<Mutex<BTreeMap<i64, StartOutput>>>,
    pub(crate) connector: Arc<OnceLock<Connector>>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) indexer: Arc<Indexer>,
}

impl Service for SourceList {}

impl SourceList {
    pub fn source_kinds(&self) -> Vec<SourceKind> {
        registry::kinds()
    }

    pub fn sources(&self) -> Result<Sources> {
        let read = |reader: &Reader| Ok::<_, Error>((reader.fetched_sources()?, reader.stored_sources()?));
        let (records, mut received) = self.store.read(read)?;
        let mut fetched = Vec::new();
        for SourceRecord { config, has_token, paused, horizon, state, .. } in records {
            let own = received.extract_if(.., |stored| stored.name.eq_ignore_ascii_case(&config.name));
            // A pass that was killed leaves its progress behind, but not its lock.
            let is_syncing = || matches!(self.dir.try_lock(&sync::lock_name(&config.name)), Ok(None));
            fetched.push(FetchedSource {
                executions: own.map(|stored| stored.executions).sum(),
                health: match (&state.problem, state.last_sync_at) {
                    _ if paused => Health::Paused,
                    (Some(_), _) => Health::Failing,
                    (None, Some(_)) => Health::Ok,
                    (None, None) => Health::New,
                },
                progress: state.progress.filter(|_| is_syncing()),
                loaded_since: state.reached.map_or(Some(horizon), |reached| state.next_older.and(Some(reached))),
                next_attempt_at: state.next_attempt_at.filter(|_| !paused),
                lists: !state.cannot_list,
                problem: state.problem,
                failing_since: state.failing_since,
                last_sync_at: state.last_sync_at,
                abilities: registry::abilities(&config),
                verified: registry::verified(&config),
                has_token,
                config,
            });
        }
        Ok(Sources { fetched, received })
    }

    /// It needs no account, since it changes no setting and loses nothing.
    pub fn pause_source(&self, by: &Caller, name: &str, paused: bool) -> Result<()> {
        let action = if paused { Action::SourcePause } else { Action::SourceResume };
        self.change_source(name, |writer, record| {
            record.paused = paused;
            Ok(writer.audit(NewAuditEntry::new(&actor(writer, by)?, action).about(describe(&record.config)))?)
        })
    }

    /// Asks the engine for a pass now, without the rest of its back-off.
    pub fn request_sync(&self, name: &str) -> Result<()> {
        self.change_source(name, |_, record| {
            record.wakes += 1;
            Ok(())
        })
    }

    /// Moves the horizon back from the newest run that is not loaded, so that the next pass always finds something.
    pub fn load_older(&self, name: &str) -> Result<()> {
        self.change_source(name, |_, record| {
            let from = record.state.next_older.unwrap_or(record.horizon);
            record.horizon = record.horizon.min(from.plus(-OLDER));
            record.wakes += 1;
            Ok(())
        })
    }

    /// Also takes a name under which executions were only received, whose data is all there is to remove.
    pub fn remove_source(&self, by: &Caller, name: &str, delete_data: bool) -> Result<()> {
        let action = if delete_data { Action::DeleteSourceData } else { Action::SourceRemove };
        let entry = NewAuditEntry::new("", action).about(format!("source {}", detect::redact_name(name)));
        let check = PermissionCheck { who: by, needs: Role::Admin, what: "removing a source", entry };
        // The source goes first: from then on, a pass in flight can store nothing.
        let record = self.rights.with_right_once_set_up(check, |writer, entry| {
            let (record, has_data) = (writer.source(name)?, writer.has_data_of(name)?);
            match &record {
                Some(SourceRecord { config, .. }) => {
                    writer.audit(NewAuditEntry::new(&entry.actor, Action::SourceRemove).about(describe(config)))?;
                    forget(writer, &config.name)?;
                }
                None if !has_data => return Err(no_such_source(name)),
                None if delete_data => {}
                None => {
                    let why = format!("`{name}` is not a connected source, so it goes only when its data is deleted");
                    return Err(Error::Invalid(why));
                }
            }
            if delete_data && has_data {
                writer.audit(entry)?;
            }
            Ok(record)
        })?;
        self.events.status_changed();
        if let Some(record) = record.filter(|record| record.has_token) {
            self.secrets.remove(&token_key(&record.config))?;
        }
        if delete_data {
            self.store
                .in_turns(|| self.store.write(|writer| writer.delete_some_of_source(name)).map(|count| count > 0))?;
            self.store.in_turns(|| self.store.remove_some())?;
            self.store.write(|writer| {
                writer.delete_requests_of_source(name)?;
                writer.delete_starts_at(name)?;
                writer.forget_seen_server(name)?;
                writer.set_log_stale(true)
            })?;
            self.outputs.lock().clear();
            self.events.starts_changed();
            self.indexer.after_rewrite();
        }
        Ok(())
    }

    /// A saved source, ready for calls.
    pub(crate) async fn reach(&self, name: &str) -> Result<(SourceRecord, Source)> {
        let name = name.to_owned();
        self.blocking(move |service| {
            let record = service.store.read(|reader| reader.source(&name))?.ok_or_else(|| no_such_source(&name))?;
            let source = service.connect(&record.config, record.has_token)?;
            Ok((record, source))
        })
        .await
    }

    /// Prepares the calls, with the token from the environment or, if `saved`, the one kept for this origin.
    pub(crate) fn connect(&self, config: &SourceConfig, saved: bool) -> std::result::Result<Source, SourceError> {
        if let Some(connect) = self.connector.get() {
            return Ok(connect(config));
        }
        let unusable = |message: String| SourceError::new(SourceErrorKind::Settings, message);
        let token = match &config.token_env {
            Some(variable) => {
                let token = std::env::var(variable).ok().filter(|token| !token.trim().is_empty());
                let unset = format!("The token's variable {variable} is not set. Set it where Watchdesk starts.");
                Some(token.ok_or_else(|| unusable(unset))?.into())
            }
            None if saved => self.secrets.get(&token_key(config)).map_err(|error| unusable(error.to_string()))?,
            None => None,
        };
        registry::connect(config, token.as_ref(), &Network::default())
    }

    fn change_source(&self, name: &str, change: impl FnOnce(&Writer, &mut SourceRecord) -> Result<()>) -> Result<()> {
        self.store.write(|writer| {
            let mut record = writer.source(name)?.ok_or_else(|| no_such_source(name))?;
            change(writer, &mut record)?;
            Ok::<_, Error>(writer.put_source(&record)?)
        })?;
        self.events.status_changed();
        Ok(())
    }
}

pub(crate) fn no_such_source(name: &str) -> Error {
    Error::NotFound(format!("there is no source `{}` to sync with", detect::redact_name(name)))
}

/// A source in the audit log's words, with where its token goes.
pub(crate) fn describe(SourceConfig { name, kind, url, token_env, .. }: &SourceConfig) -> String {
    let variable = token_env.as_ref().map(|variable| format!(", with the variable {variable}")).unwrap_or_default();
    detect::redact_name(&format!("source {name}: {kind} at {}{variable}", http::origin(url).unwrap_or_default()))
}

/// A token is kept under its source's origin, so that no edit or crash can send it to another.
pub(crate) fn token_key(config: &SourceConfig) -> String {
    format!("source-{}", ExecutionId::of(&config.name, &http::origin(&config.url).unwrap_or_default()))
}

/// Nothing will follow its running executions any more, so they must not go on looking live.
fn forget(writer: &Writer, name: &str) -> Result<()> {
    let why = Diagnostic::warning("source_removed", "The source was removed before this run ended.");
    for run in writer.unfinished(name)?.iter().filter(|run| !run.status.is_parked()) {
        writer.give_up_on(&run.id, why.clone())?;
    }
    Ok(writer.delete_source(name)?)
}

pub(crate) fn can_cancel(reader: &Reader, run: &Summary) -> Result<bool> {
    let is_over = run.status.is_finished() || matches!(run.status, Status::Incomplete | Status::Unknown);
    let Some(record) = reader.source(&run.source)?.filter(|_| !is_over) else { return Ok(false) };
    Ok(registry::abilities(&record.config).contains(&Ability::Cancel))
}
