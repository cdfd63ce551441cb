//! Who presents a token. Each check looks whether any process has changed the list, so revoking holds at once.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::SystemTime;

use chrono::TimeDelta;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tokio::sync::watch;
use watchdesk_model::Timestamp;

use super::{DEFAULT, PREFIX, RECORDS, Record, Tokens, USES, hash};
use crate::{Error, Result};

/// A token's last use is saved at most this often.
const SAVE_EVERY: TimeDelta = TimeDelta::minutes(1);

/// Who has made a call to the listener. The default is somebody on this machine without a token.
#[derive(Clone, Default)]
pub struct Sender(Option<Arc<Token>>);

struct Token {
    name: String,
    source: Option<Arc<str>>,
    is_revoked: watch::Sender<bool>,
    used: Mutex<Use>,
}

#[derive(Default)]
struct Use {
    last: Option<Timestamp>,
    saved: Option<Timestamp>,
}

impl Token {
    fn new(name: &str, source: Option<&str>) -> Arc<Self> {
        let (name, source) = (name.to_owned(), source.map(Arc::from));
        Arc::new(Self { name, source, is_revoked: Default::default(), used: Default::default() })
    }

    fn revoke(&self) {
        self.is_revoked.send_replace(true);
    }
}

impl Sender {
    /// The name that all it sends is filed under, if its token fixes one.
    pub fn source(&self) -> Option<&str> {
        self.0.as_ref()?.source.as_deref()
    }

    pub fn has_token(&self) -> bool {
        self.0.is_some()
    }

    /// As far as this process has heard. [`Tokens::refresh`] asks.
    pub fn is_revoked(&self) -> bool {
        self.0.as_ref().is_some_and(|token| *token.is_revoked.borrow())
    }

    /// Ends when its token is revoked.
    pub async fn revoked(&self) {
        match &self.0 {
            // The channel's sender is kept here, so this cannot fail.
            Some(token) => drop(token.is_revoked.subscribe().wait_for(|is_revoked| *is_revoked).await),
            None => std::future::pending().await,
        }
    }

    /// Whether it is time for [`Tokens::save_uses`].
    pub fn note_use(&self) -> bool {
        let Some(token) = &self.0 else { return false };
        let (mut used, now) = (token.used.lock(), Timestamp::now());
        let is_due = used.saved.is_none_or(|saved| now < saved || now > saved.plus(SAVE_EVERY));
        *used = Use { last: Some(now), saved: if is_due { Some(now) } else { used.saved } };
        is_due
    }
}

/// The list as this process last read it.
#[derive(Default)]
pub(crate) struct Known {
    /// The file's length and time.
    version: Option<(u64, SystemTime)>,
    by_hash: HashMap<String, Arc<Token>>,
    /// Read on first need, so that the keychain is not asked for a token that nobody uses.
    default: Option<(String, Arc<Token>)>,
    /// How often the default token has been replaced.
    replacements: usize,
}

impl Known {
    fn take(&mut self, records: &[Record]) {
        let replacements = records.iter().filter(|record| record.name == DEFAULT).count();
        if let Some((_, replaced)) = self.default.take_if(|_| replacements != self.replacements) {
            replaced.revoke();
        }
        self.replacements = replacements;
        let mut before = std::mem::take(&mut self.by_hash);
        for Record { name, source, hash, revoked_at, .. } in records {
            let token = before.remove(hash).unwrap_or_else(|| Token::new(name, source.as_deref()));
            if revoked_at.is_some() {
                token.revoke();
            }
            self.by_hash.insert(hash.clone(), token);
        }
        before.values().for_each(|gone| gone.revoke());
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Token>> {
        self.by_hash.values().chain(self.default.as_ref().map(|(_, token)| token))
    }

    pub(super) fn uses(&self) -> Vec<(String, Timestamp)> {
        self.all().filter_map(|token| Some((token.name.clone(), token.used.lock().last?))).collect()
    }
}

impl Tokens {
    /// Whether it looks like a token with a name, valid or not.
    pub fn is_named(&self, given: &[u8]) -> bool {
        given.starts_with(PREFIX.as_bytes())
    }

    /// Its sender, also if it is revoked. The default token is found only after [`Self::read_default`].
    pub fn find(&self, given: &[u8]) -> Result<Option<Sender>> {
        self.refresh()?;
        let (known, given) = (self.known.lock(), hash(given));
        let default = known.default.as_ref().filter(|(hash, _)| *hash == given).map(|(_, token)| token);
        Ok(known.by_hash.get(&given).or(default).map(|token| Sender(Some(token.clone()))))
    }

    pub fn has_read_default(&self) -> bool {
        self.known.lock().default.is_some()
    }

    /// It may wait for the keychain.
    pub fn read_default(&self) -> Result<()> {
        self.refresh()?;
        let replacements = self.known.lock().replacements;
        let hash = hash(self.keys.listener_token()?.expose_secret().as_bytes());
        let mut known = self.known.lock();
        if known.replacements == replacements {
            known.default.get_or_insert_with(|| (hash, Token::new(DEFAULT, None)));
        }
        Ok(())
    }

    /// Takes in what any process has changed. Unless one has, it costs a look at a file's length.
    pub fn refresh(&self) -> Result<()> {
        let (path, mut known) = (self.path(RECORDS), self.known.lock());
        let version = match path.metadata().and_then(|file| Ok((file.len(), file.modified()?))) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            version => Some(version.map_err(Error::at(&path))?),
        };
        if version != known.version {
            known.take(&self.records()?);
            known.version = version;
        }
        Ok(())
    }

    /// For other processes, and for the next start.
    pub fn save_uses(&self) -> Result<()> {
        let _alone = self.saving_uses.lock();
        let mut any = false;
        for token in self.known.lock().all() {
            let mut used = token.used.lock();
            (used.saved, any) = (used.last, any || used.last.is_some());
        }
        if any { self.write(USES, &self.uses()) } else { Ok(()) }
    }
}
