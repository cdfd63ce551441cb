//! Adding, changing and removing the sources that Watchdesk fetches from.

use chrono::TimeDelta;
use secrecy::SecretString;
use watchdesk_model::audit::Action;
use watchdesk_model::view::{
    Ability, FetchedSource, Health, SourceConfig, SourceDraft, SourceKind, Sources, TestResult, Trouble,
};
use watchdesk_model::{Diagnostic, ExecutionId, Level, Timestamp};
use watchdesk_model::{Role, Status, Summary};
use watchdesk_privacy::detect;
use watchdesk_sources::http::{self, Network};
use watchdesk_sources::{Source, SourceError, registry};
use watchdesk_store::{Reader, SourceRecord, SyncState, Writer};

use crate::access::Claim;
use crate::ingest::check_source_name;
use crate::{Console, Error, Result, SignedIn, sync};

const FIRST_SYNC: TimeDelta = TimeDelta::days(7);
const OLDER: TimeDelta = TimeDelta::days(30);

impl Console {
    pub fn source_kinds(&self) -> Vec<SourceKind> {
        registry::kinds()
    }

    pub fn sources(&self) -> Result<Sources> {
        let read = |reader: &Reader| Ok::<_, Error>((reader.fetched_sources()?, reader.stored_sources()?));
        let (records, mut received) = self.0.store.read(read)?;
        let mut fetched = Vec::new();
        for SourceRecord { config, has_token, paused, horizon, state, .. } in records {
            let own = received.extract_if(.., |stored| stored.name.eq_ignore_ascii_case(&config.name));
            // A pass that was killed leaves its progress behind, but not its lock.
            let is_syncing = || matches!(self.0.dir.try_lock(&sync::lock_name(&config.name)), Ok(None));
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

    pub fn save_source(&self, draft: SourceDraft) -> Result<()> {
        let SourceDraft { mut config, token, existing } = tidy(draft);
        check_source_name(&config.name)?;
        let typed = token.as_deref().filter(|token| !token.is_empty()).map(SecretString::from);
        check(&config, typed.as_ref()).map_err(|error| Error::Invalid(error.message))?;
        let old = self.0.store.read(|reader| replaced(reader, &config, existing))?;
        if let Some(old) = &old {
            config.name.clone_from(&old.config.name);
        }
        let old_key = old.filter(|old| old.has_token).map(|old| token_key(&old.config));
        let key = token_key(&config);
        let keeps_token = token.is_none() && config.token_env.is_none() && old_key.as_ref() == Some(&key);
        let has_token = typed.is_some() || keeps_token;
        if let Some(token) = &typed {
            self.0.secrets.set(&key, token)?;
        }
        self.0.store.write(|writer| {
            let old = replaced(writer, &config, existing)?;
            Ok::<_, Error>(writer.put_source(&edited(old, config, has_token))?)
        })?;
        self.status_changed();
        old_key.filter(|old| !has_token || *old != key).map_or(Ok(()), |old| self.0.secrets.remove(&old))
    }

    /// Tries the draft without saving it.
    pub async fn test_source(&self, draft: SourceDraft) -> Result<TestResult> {
        let checked = match self.connect_draft(draft).await? {
            Ok(source) => source.check().await,
            Err(error) => Err(error),
        };
        Ok(checked
            .map_or_else(|error| TestResult::Failed { problem: error.problem() }, |message| TestResult::Ok { message }))
    }

    pub(crate) async fn connect_draft(
        &self,
        draft: SourceDraft,
    ) -> Result<std::result::Result<Box<dyn Source>, SourceError>> {
        let SourceDraft { mut config, token, existing } = tidy(draft);
        let connected = self.blocking(move |console| {
            let typed = token.as_deref().filter(|token| !token.is_empty()).map(SecretString::from);
            let saved = console.0.store.read(|reader| reader.source(&config.name))?.filter(|_| existing);
            config.name = saved.map_or(config.name, |saved| saved.config.name);
            Ok(check(&config, typed.as_ref()).and_then(|source| match typed {
                Some(_) => Ok(source),
                None => console.connect(&config, existing && token.is_none()),
            }))
        });
        connected.await
    }

    pub fn pause_source(&self, name: &str, paused: bool) -> Result<()> {
        self.change_source(name, |record| record.paused = paused)
    }

    /// Asks the engine for a pass now, without the rest of its back-off.
    pub fn request_sync(&self, name: &str) -> Result<()> {
        self.change_source(name, |record| record.wakes += 1)
    }

    /// Moves the horizon back from the newest run that is not loaded, so that the next pass always finds something.
    pub fn load_older(&self, name: &str) -> Result<()> {
        self.change_source(name, |record| {
            let from = record.state.next_older.unwrap_or(record.horizon);
            record.horizon = record.horizon.min(from.plus(-OLDER));
            record.wakes += 1;
        })
    }

    /// Also takes a name under which executions were only received, whose data is all there is to remove.
    pub fn remove_source(&self, by: Option<&SignedIn>, name: &str, delete_data: bool) -> Result<()> {
        if delete_data {
            // Otherwise this would be an erase that needs no admin and leaves no record.
            let claim = Claim::new(by, Role::Admin, "deleting a source's executions", Action::DeleteSourceData);
            self.with_right_once_set_up(claim, |writer, deed| match writer.has_data_of(name)? {
                true => Ok(writer.audit(deed.about(format!("source {name}")))?),
                false => Ok(()),
            })?;
        }
        // The source goes first: from then on, a pass in flight can store nothing.
        let record = self.0.store.write(|writer| match writer.source(name)? {
            Some(record) => forget(writer, &record.config.name).map(|()| Some(record)),
            None if !writer.has_data_of(name)? => Err(no_such_source(name)),
            None if delete_data => Ok(None),
            None => {
                Err(Error::Invalid(format!("`{name}` is not fetched from, so it goes only when its data is deleted")))
            }
        })?;
        self.status_changed();
        if let Some(record) = record.filter(|record| record.has_token) {
            self.0.secrets.remove(&token_key(&record.config))?;
        }
        if delete_data {
            while self.0.store.write(|writer| writer.delete_some_of_source(name))? > 0 {}
            self.0.store.write(|writer| {
                writer.delete_standing_requests(name)?;
                writer.delete_starts_at(name)?;
                writer.set_log_stale(true)
            })?;
            self.0.outputs.lock().clear();
            self.starts_changed();
            self.after_rewrite();
        }
        Ok(())
    }

    /// Prepares the calls, with the token from the environment or, if `saved`, the one kept for this origin.
    pub(crate) fn connect(
        &self,
        config: &SourceConfig,
        saved: bool,
    ) -> std::result::Result<Box<dyn Source>, SourceError> {
        if let Some(connect) = self.0.connector.get() {
            return Ok(connect(config));
        }
        let unusable = |message: String| SourceError::new(Trouble::Settings, message);
        let token = match &config.token_env {
            Some(variable) => match std::env::var(variable) {
                Ok(token) if !token.trim().is_empty() => Some(token.into()),
                _ => {
                    return Err(unusable(format!(
                        "The token's variable {variable} is not set. Set it where Watchdesk starts."
                    )));
                }
            },
            None if saved => self.0.secrets.get(&token_key(config)).map_err(|error| unusable(error.to_string()))?,
            None => None,
        };
        registry::connect(config, token.as_ref(), &Network::default())
    }

    fn change_source(&self, name: &str, change: impl FnOnce(&mut SourceRecord)) -> Result<()> {
        self.0.store.write(|writer| {
            let mut record = writer.source(name)?.ok_or_else(|| no_such_source(name))?;
            change(&mut record);
            Ok::<_, Error>(writer.put_source(&record)?)
        })?;
        self.status_changed();
        Ok(())
    }
}

pub(crate) fn no_such_source(name: &str) -> Error {
    Error::NotFound(format!("there is no source `{}` to fetch from", detect::redact(name)))
}

/// A token is kept under its source's origin, so that no edit or crash can send it to another.
fn token_key(config: &SourceConfig) -> String {
    format!("source-{}", ExecutionId::of(&config.name, &http::origin(&config.url).unwrap_or_default()))
}

/// A form sends its empty fields too, and pasted text comes with spaces.
fn tidy(SourceDraft { config, token, existing }: SourceDraft) -> SourceDraft {
    let trimmed = |text: String| text.trim().to_owned();
    let settings = config.settings.into_iter().map(|(key, value)| (trimmed(key), trimmed(value)));
    let mut config = SourceConfig {
        name: trimmed(config.name),
        kind: trimmed(config.kind).to_ascii_lowercase(),
        url: trimmed(config.url),
        token_env: config.token_env.map(trimmed).filter(|name| !name.is_empty()),
        settings: settings.filter(|(_, value)| !value.is_empty()).collect(),
    };
    // The engine may run in another folder.
    for (_, file) in config.settings.iter_mut().filter(|(key, value)| registry::names_file(key, value)) {
        if let Ok(absolute) = std::path::absolute(&file) {
            *file = absolute.display().to_string();
        }
    }
    SourceDraft { config, token: token.map(trimmed), existing }
}

fn check(config: &SourceConfig, token: Option<&SecretString>) -> std::result::Result<Box<dyn Source>, SourceError> {
    let is_name =
        |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') && detect::find(name).is_empty();
    let fault = match &config.token_env {
        Some(_) if token.is_some() => "Give either a token or the variable that holds one, not both.",
        Some(name) if !is_name(name) => "The token's variable must be a name such as AGENTS_KEY, not the token itself.",
        _ => return registry::connect(config, token, &Network::default()),
    };
    Err(SourceError::new(Trouble::Settings, fault))
}

/// The source that a draft changes, or `None` if it may be added.
fn replaced(reader: &Reader, config: &SourceConfig, existing: bool) -> Result<Option<SourceRecord>> {
    let name = &config.name;
    let refusal = match reader.source(name)? {
        None if existing => return Err(no_such_source(name)),
        None if reader.has_received(name)? => {
            format!("executions are already stored under the name `{name}`; choose another, or delete them first")
        }
        Some(_) if !existing => format!("there is already a source called `{name}`"),
        Some(old) if old.config.kind != config.kind => "a source's kind cannot change; add a new source".to_owned(),
        old => return Ok(old),
    };
    Err(Error::Invalid(refusal))
}

fn edited(old: Option<SourceRecord>, config: SourceConfig, has_token: bool) -> SourceRecord {
    let (revision, horizon) = (fastrand::i64(..), Timestamp::now().plus(-FIRST_SYNC));
    let Some(old) = old else {
        return SourceRecord {
            config,
            has_token,
            paused: false,
            revision,
            wakes: 0,
            horizon,
            state: SyncState::default(),
        };
    };
    // Another address or token may show other runs, so the next pass lists everything again.
    let state = SyncState { last_sync_at: old.state.last_sync_at, ..SyncState::default() };
    SourceRecord { config, has_token, revision, state, ..old }
}

/// Nothing will follow its running executions any more, so they must not go on looking live.
fn forget(writer: &Writer, name: &str) -> Result<()> {
    let why = Diagnostic {
        level: Level::Warning,
        code: Some("source_removed".to_owned()),
        message: "The source was removed before this run ended.".to_owned(),
        step_id: None,
    };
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
