//! A token for each sender. Their hashes are in a file and not in the database, so that no backup or older copy of that
//! brings back one that was revoked, and so that checking one never waits for a reader.

mod checking;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use watchdesk_model::audit::Action;
use watchdesk_model::{Role, Timestamp};
use watchdesk_privacy::random_hex;

use self::checking::Known;
pub use self::checking::Sender;
use crate::data_dir::{read_if_there, write_private};
use crate::ingest::{check_name, check_source_name};
use crate::view::{NewToken, TokenRow};
use crate::{Caller, DataDir, Error, Events, Keys, PermissionCheck, Result, Rights, Service};

/// The name of the token that `watchdesk token` prints. It has no fixed source.
const DEFAULT: &str = "default";
/// Tells a named token from other text, for the listener and for the detector of keys.
const PREFIX: &str = "wdsk_";
const RECORDS: &str = "sender-tokens.json";
const USES: &str = "sender-token-uses.json";
const REVOKED: &str = "Its sender's token was revoked.";

/// Makes, lists, revokes and checks senders' tokens.
#[derive(Clone)]
pub struct Tokens {
    pub(crate) dir: Arc<DataDir>,
    pub(crate) events: Arc<Events>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) known: Arc<Mutex<Known>>,
    pub(crate) saving_uses: Arc<Mutex<()>>,
}

impl Service for Tokens {}

/// None is ever removed, so every change makes the file longer. The default token has one only once it is revoked.
#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    source: Option<String>,
    hash: String,
    created_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    revoked_at: Option<Timestamp>,
}

impl Record {
    fn is_live_as(&self, name: &str) -> bool {
        self.revoked_at.is_none() && self.name.eq_ignore_ascii_case(name)
    }
}

/// A token has 256 random bits, so a slow hash would add nothing.
fn hash(token: &[u8]) -> String {
    format!("{:x}", Sha256::digest(token))
}

fn managing(who: &Caller, action: Action) -> PermissionCheck<'_> {
    PermissionCheck::new(who, Role::Admin, "managing tokens", action)
}

impl Tokens {
    /// Those that work, the default one first.
    pub fn list(&self) -> Result<Vec<TokenRow>> {
        let (records, uses) = (self.records()?, self.uses());
        // An earlier token may have had the name.
        let row = |name: &str, source, created_at| TokenRow {
            last_used_at: uses.get(name).copied().filter(|at| Some(*at) >= created_at),
            name: name.to_owned(),
            source,
            created_at,
        };
        let replaced_at = records.iter().filter(|one| one.name == DEFAULT).filter_map(|one| one.revoked_at).max();
        let named = records.iter().filter(|one| one.revoked_at.is_none());
        let named = named.map(|one| row(&one.name, one.source.clone(), Some(one.created_at)));
        Ok(std::iter::once(row(DEFAULT, None, replaced_at)).chain(named).collect())
    }

    /// What it sends is filed under `source`, or else under `name`. The token is in the answer, and nowhere else.
    pub fn add(&self, by: &Caller, name: &str, source: Option<&str>) -> Result<NewToken> {
        let source = source.unwrap_or(name);
        // The write lock also keeps two changes of the file apart.
        let added = self.rights.with_right_once_set_up(managing(by, Action::TokenAdd), |writer, entry| {
            check_name("a token's name", name)?;
            check_source_name(source)?;
            if writer.is_fetched_source(source)? {
                return Err(Error::Invalid(format!("`{source}` is the name of a connected source; choose another")));
            }
            let mut records = self.records()?;
            if name.eq_ignore_ascii_case(DEFAULT) || records.iter().any(|one| one.is_live_as(name)) {
                return Err(Error::Invalid(format!("a token called {name} exists already")));
            }
            // Ids derive from the source's exact spelling.
            let mut sources = records.iter().filter_map(|one| one.source.as_deref());
            let source = sources.find(|known| known.eq_ignore_ascii_case(source)).unwrap_or(source).to_owned();
            let token = SecretString::from(format!("{PREFIX}{}", random_hex().expose_secret()));
            writer.audit(entry.about(format!("{name} for the source {source}")))?;
            records.push(Record {
                name: name.to_owned(),
                source: Some(source.clone()),
                hash: hash(token.expose_secret().as_bytes()),
                created_at: Timestamp::now(),
                revoked_at: None,
            });
            self.write(RECORDS, &records)?;
            Ok(NewToken { name: name.to_owned(), source, token: token.expose_secret().to_owned() })
        })?;
        self.events.status_changed();
        Ok(added)
    }

    /// The default token is replaced by a new one. Returns the token as it was listed.
    pub fn revoke(&self, by: &Caller, name: &str) -> Result<TokenRow> {
        let check = managing(by, Action::TokenRevoke);
        let revoked = self.rights.with_right_once_set_up(check, |writer, entry| {
            let listed = self.list()?.into_iter().find(|row| row.name.eq_ignore_ascii_case(name));
            let row = listed.ok_or_else(|| Error::NotFound("no token has this name".to_owned()))?;
            writer.audit(entry.about(row.name.clone()))?;
            let (mut records, now) = (self.records()?, Timestamp::now());
            match records.iter_mut().find(|one| one.is_live_as(name)) {
                Some(record) => record.revoked_at = Some(now),
                None => records.push(Record {
                    name: DEFAULT.to_owned(),
                    source: None,
                    hash: self
                        .keys
                        .replace_listener_token()?
                        .map(|old| hash(old.expose_secret().as_bytes()))
                        .unwrap_or_default(),
                    created_at: row.created_at.unwrap_or(now),
                    revoked_at: Some(now),
                }),
            }
            self.write(RECORDS, &records)?;
            // Nobody could collect a decision on these, and whoever had the token may have made them up.
            let is_left = records.iter().any(|one| one.revoked_at.is_none() && one.source == row.source);
            if let Some(source) = row.source.as_deref().filter(|_| !is_left) {
                crate::inbox::withdraw_all_from(writer, source, REVOKED)?;
            }
            Ok(row)
        })?;
        self.refresh()?;
        self.events.publish_requests();
        self.events.status_changed();
        Ok(revoked)
    }

    fn records(&self) -> Result<Vec<Record>> {
        self.read(RECORDS)
    }

    /// When each was last used, by its name: as saved, or as this process has seen since.
    fn uses(&self) -> HashMap<String, Timestamp> {
        // They are not worth refusing anything for.
        let mut uses: HashMap<String, Timestamp> = self.read(USES).unwrap_or_default();
        for (name, at) in self.known.lock().uses() {
            let latest = uses.entry(name).or_insert(at);
            *latest = at.max(*latest);
        }
        uses
    }

    fn path(&self, file: &str) -> PathBuf {
        self.dir.path().join("secrets").join(file)
    }

    fn read<T: DeserializeOwned + Default>(&self, file: &str) -> Result<T> {
        let path = self.path(file);
        let Some(text) = read_if_there(&path)? else { return Ok(T::default()) };
        serde_json::from_str(&text).map_err(|_| {
            Error::Secrets(format!("{} is damaged; remove it, and add the senders' tokens anew", path.display()))
        })
    }

    fn write(&self, file: &str, content: &impl Serialize) -> Result<()> {
        let path = self.path(file);
        write_private(&path, &serde_json::to_string_pretty(content).map_err(|error| Error::at(&path)(error.into()))?)
    }
}
