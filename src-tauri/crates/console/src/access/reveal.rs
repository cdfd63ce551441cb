//! Revealing one value, and finding executions by one.

use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::audit::{Action, Outcome};
use watchdesk_model::{ExecutionId, Role, Timestamp};
use watchdesk_privacy::Place;
use watchdesk_store::{NewAuditEntry, Reader, Sealed, Store};

use crate::access::{Session, finding, require_reason};
use crate::view::Found;
use crate::{Accounts, Caller, Error, Keys, MaskingRules, PermissionCheck, Relay, Result, Rights};

/// How long a revealed value stays on screen, and on the clipboard.
pub const REVEAL_SECONDS: u32 = 30;

const NOT_HELD: &str =
    "no value is held under this id. One that arrived already masked can only be revealed at its source";

/// The only service that hands out a decrypted value.
#[derive(Clone)]
pub struct Reveals {
    pub(crate) store: Arc<Store>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) access: Arc<Accounts>,
    pub(crate) relay: Arc<Relay>,
}

/// The value that the window shows, kept so that copying it needs nothing from the web view.
pub(crate) struct OnScreen {
    value: SecretString,
    needs: Role,
    entry: NewAuditEntry,
    since: Timestamp,
}

impl OnScreen {
    pub fn is_over(&self) -> bool {
        Timestamp::now().micros_since(self.since) / 1_000_000 >= REVEAL_SECONDS.into()
    }
}

/// The value that is held under `value_id`, with the execution or request that the id names.
fn sealed(reader: &Reader, value_id: &str) -> Result<Option<(ExecutionId, Sealed)>> {
    let place = value_id.trim().split_once('-').and_then(|(id, variant)| Some((ExecutionId::parse(id)?, variant)));
    let Some((id, variant)) = place else { return Ok(None) };
    Ok(reader.sealed_value(&id, variant)?.map(|sealed| (id, sealed)))
}

/// The stored execution with this id, or the one that the request with this id belongs to.
pub(super) fn execution_of(reader: &Reader, id: ExecutionId) -> Result<Option<ExecutionId>> {
    let own = reader.stored(&id)?.map(|stored| stored.summary.id);
    Ok(reader.request(&id)?.map_or(own, |request| request.row.execution_id))
}

impl Reveals {
    fn open_value(&self, who: &Caller, value_id: &str, reason: &str) -> Result<OnScreen> {
        let (id, Sealed { owner, mask, key, ciphertext }) =
            self.store.read(|reader| sealed(reader, value_id))?.ok_or_else(|| Error::NotFound(NOT_HELD.to_owned()))?;
        let entry = NewAuditEntry {
            reason: self.masking.reason(reason, std::slice::from_ref(&id), None)?,
            value_id: mask.value_id(&owner),
            execution: self.store.read(|reader| execution_of(reader, id))?,
            ..NewAuditEntry::new("", Action::Reveal).about(format!("{} {}", mask.class, mask.label()))
        };
        let (needs, what) = (mask.class.needs(), format!("revealing a {} value", mask.class));
        // Committed first: a reveal that cannot be recorded does not happen.
        let (entry, keys) =
            self.rights.with_right(PermissionCheck { who, needs, what: &what, entry }, |writer, who, entry| {
                require_reason(&entry)?;
                writer.audit(entry.clone())?;
                Ok((entry, who.keys(writer)?))
            })?;
        match keys.open(Place { execution: &owner, mask: &mask }, &key, &ciphertext) {
            Ok(value) => Ok(OnScreen { value, needs, entry, since: Timestamp::now() }),
            Err(error) => {
                self.store.write(|writer| writer.audit(NewAuditEntry { outcome: Outcome::Failed, ..entry }))?;
                Err(error.into())
            }
        }
    }

    pub fn reveal(&self, who: &Caller, value_id: &str, reason: &str) -> Result<SecretString> {
        Ok(self.open_value(who, value_id, reason)?.value)
    }

    /// Reveals for the person at the window, in place of any value revealed before.
    pub fn reveal_on_screen(&self, session: &Session, value_id: &str, reason: &str) -> Result<SecretString> {
        self.hide_revealed(session);
        let who = self.access.caller(session)?;
        let shown = self.open_value(&who, value_id, reason)?;
        let mut active = session.active.lock();
        let active = active
            .as_mut()
            .filter(|active| active.is_of(&who))
            .ok_or_else(|| Error::Refused("the window was locked meanwhile".to_owned()))?;
        Ok(active.on_screen.insert(shown).value.clone())
    }

    pub fn hide_revealed(&self, session: &Session) {
        if let Some(active) = &mut *session.active.lock() {
            active.on_screen = None;
        }
    }

    /// The value that is on screen, once the copy is recorded.
    pub fn copy_revealed(&self, session: &Session) -> Result<SecretString> {
        let who = self.access.caller(session)?;
        let shown = |shown: &OnScreen| {
            (shown.value.clone(), shown.needs, NewAuditEntry { action: Action::Copy, ..shown.entry.clone() })
        };
        let shown = session.active.lock().as_ref().and_then(|active| active.on_screen.as_ref().map(shown));
        let (value, needs, entry) =
            shown.ok_or_else(|| Error::Refused("no value is revealed; reveal it again".to_owned()))?;
        self.rights.with_right(
            PermissionCheck { who: &who, needs, what: "copying this value", entry },
            |writer, _, entry| {
                writer.audit(entry)?;
                Ok(value)
            },
        )
    }

    /// Lists what holds a value. No value is shown, and the log gets only the start of the fingerprint.
    pub fn find_by_value(&self, who: &Caller, value: &SecretString, reason: &str) -> Result<Found> {
        let value = value.expose_secret().trim();
        if value.is_empty() {
            return Err(Error::Invalid("give the value to look for".to_owned()));
        }
        let fingerprint = self.keys.masker()?.fingerprint(value);
        let entry = NewAuditEntry {
            reason: self.masking.reason(reason, &[], Some(value))?,
            ..NewAuditEntry::new("", Action::Find)
        };
        // A refusal records no fingerprint: everyone can read the log, and could look it up there.
        let check =
            || PermissionCheck { who, needs: Role::Investigator, what: "finding by value", entry: entry.clone() };
        let keys = self.rights.keys_of(check())?;
        self.relay.take_in_journals()?;
        let masker = self.keys.masker()?;
        let found = self.store.read(|reader| finding::find(reader, &keys, &masker, fingerprint, Some(value)))?;
        self.rights.with_right(check(), |writer, _, entry| {
            // Erasing by this fingerprint needs the value, and no mask has it.
            let has_hits = found.executions > 0 || found.holders.records_to_erase().next().is_some();
            if has_hits && found.fingerprint == fingerprint.to_hex() && writer.sealed_with(fingerprint)?.is_none() {
                writer.keep_find(&found.fingerprint, writer.public_keys()?.seal_find(value)?)?;
            }
            Ok(writer.audit(entry.about(finding::audit_detail(&found.fingerprint, &found.holders)))?)
        })?;
        Ok(found)
    }
}
