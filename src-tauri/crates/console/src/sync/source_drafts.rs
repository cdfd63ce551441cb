//! Trying and saving a source's settings. They say where a token goes, so they are an admin's.

use chrono::TimeDelta;
use secrecy::SecretString;
use watchdesk_model::audit::Action;
use watchdesk_model::{Role, SourceConfig, SourceErrorKind, Timestamp};
use watchdesk_privacy::detect;
use watchdesk_sources::http::Network;
use watchdesk_sources::{Source, SourceError, registry};
use watchdesk_store::{NewAuditEntry, Reader, SourceRecord, SyncState};

use super::sources::SourceList;
use crate::ingest::check_source_name;
use crate::sync::sources::{describe, no_such_source, token_key};
use crate::view::{SourceDraft, TestResult};
use crate::{Caller, Error, PermissionCheck, Result, Service};

const FIRST_SYNC: TimeDelta = TimeDelta::days(7);

impl SourceList {
    pub fn save_source(&self, by: &Caller, draft: SourceDraft) -> Result<()> {
        let mut draft = tidy(draft);
        check_source_name(&draft.config.name)?;
        let typed = typed_token(&draft);
        check(&draft.config, typed.as_ref())?;
        let check = match draft.existing {
            true => admin(by, "changing a source", Action::SourceEdit, &draft.config),
            false => admin(by, "adding a source", Action::SourceAdd, &draft.config),
        };
        let unused_key = self.rights.with_right_once_set_up(check, |writer, entry| {
            let old = replaced(writer, &draft.config, draft.existing)?;
            let keeps_token = old.as_ref().is_some_and(|old| inherit(&mut draft, old));
            let (key, has_token) = (token_key(&draft.config), keeps_token || typed.is_some());
            let old_key = old.as_ref().filter(|old| old.has_token).map(|old| token_key(&old.config));
            let token = if typed.is_some() { ", with a new token" } else { "" };
            writer.audit(entry.about(describe(&draft.config) + token))?;
            writer.put_source(&edited(old, draft.config, has_token))?;
            typed.iter().try_for_each(|token| self.secrets.set(&key, token))?;
            Ok(old_key.filter(|old| !has_token || *old != key))
        })?;
        self.events.status_changed();
        unused_key.map_or(Ok(()), |old| self.secrets.remove(&old))
    }

    /// Tries the draft without saving it.
    pub async fn test_source(&self, by: Caller, draft: SourceDraft) -> Result<TestResult> {
        let checked = match self.connect_draft(by, draft).await? {
            Ok(source) => source.check().await,
            Err(error) => Err(error),
        };
        Ok(checked
            .map_or_else(|error| TestResult::Failed { problem: error.problem() }, |message| TestResult::Ok { message }))
    }

    /// Anyone may try a source as it is saved. Other settings could send a variable's token anywhere.
    pub(crate) async fn connect_draft(
        &self,
        by: Caller,
        draft: SourceDraft,
    ) -> Result<std::result::Result<Source, SourceError>> {
        let mut draft = tidy(draft);
        let connected = self.blocking(move |service| {
            let saved = service.store.read(|reader| reader.source(&draft.config.name))?.filter(|_| draft.existing);
            let keeps_token = saved.as_ref().is_some_and(|saved| inherit(&mut draft, saved));
            let typed = typed_token(&draft);
            if typed.is_some() || saved.is_none_or(|saved| saved.config != draft.config) {
                let check = admin(&by, "trying a source's settings", Action::SourceTest, &draft.config);
                service.rights.with_right_once_set_up(check, |writer, entry| Ok(writer.audit(entry)?))?;
            }
            Ok(check(&draft.config, typed.as_ref()).and_then(|source| match typed {
                Some(_) => Ok(source),
                None => service.connect(&draft.config, keeps_token),
            }))
        });
        connected.await
    }
}

fn admin<'a>(who: &'a Caller, what: &'a str, action: Action, config: &SourceConfig) -> PermissionCheck<'a> {
    // A refused variable may be the token itself.
    let named = SourceConfig { token_env: config.token_env.clone().filter(|name| is_variable(name)), ..config.clone() };
    PermissionCheck { who, needs: Role::Admin, what, entry: NewAuditEntry::new("", action).about(describe(&named)) }
}

fn typed_token(draft: &SourceDraft) -> Option<SecretString> {
    draft.token.as_deref().filter(|token| !token.is_empty()).map(SecretString::from)
}

/// Gives the draft what it takes over from the source that it changes, and says whether that includes a saved token.
/// A new origin gets no token that was not given for it: neither the saved one, nor the old variable's.
fn inherit(draft: &mut SourceDraft, old: &SourceRecord) -> bool {
    draft.config.name.clone_from(&old.config.name);
    let (is_left_alone, has_moved) = (draft.token.is_none(), token_key(&draft.config) != token_key(&old.config));
    if is_left_alone && has_moved && draft.config.token_env == old.config.token_env {
        draft.config.token_env = None;
    }
    is_left_alone && !has_moved && old.has_token && draft.config.token_env.is_none()
}

fn is_variable(name: &str) -> bool {
    name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') && detect::find(name).is_empty()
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

fn check(config: &SourceConfig, token: Option<&SecretString>) -> std::result::Result<Source, SourceError> {
    let fault = match &config.token_env {
        Some(_) if token.is_some() => "Give either a token or the variable that holds one, not both.",
        Some(name) if !is_variable(name) => {
            "The token's variable must be a name such as AGENTS_KEY, not the token itself."
        }
        _ => return registry::connect(config, token, &Network::default()),
    };
    Err(SourceError::new(SourceErrorKind::Settings, fault))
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
            state: SyncState { added_at: Some(Timestamp::now()), ..SyncState::default() },
        };
    };
    // Another address or token may show other runs, so the next pass lists everything again.
    let state =
        SyncState { added_at: old.state.added_at, last_sync_at: old.state.last_sync_at, ..SyncState::default() };
    SourceRecord { config, has_token, revision, state, ..old }
}
