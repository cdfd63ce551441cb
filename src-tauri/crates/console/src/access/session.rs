//! Who is signed in, for each window or other client. The keys are in memory only, and are dropped on lock.

use std::sync::Arc;

use chrono_tz::Tz;
use parking_lot::Mutex;
use secrecy::SecretString;
use watchdesk_model::audit::Action;
use watchdesk_model::query::Clock;
use watchdesk_model::{Account, Preferences, Role, Timestamp};
use watchdesk_store::{NewAuditEntry, Reader};

use super::searches::Searches;
use super::{Accounts, Caller, SignedIn};
use crate::access::reveal::OnScreen;
use crate::settings::app::clock_in;
use crate::view::Access;
use crate::{Result, system_zone};

/// Of every account in the demo. It is shown on screen.
pub const DEMO_PASSPHRASE: &str = "watchdesk-demo";

/// One client's, and held by its host. Nobody is signed in to a new one. Clones share it.
#[derive(Clone, Default)]
pub struct Session {
    pub(super) active: Arc<Mutex<Option<Active>>>,
    /// A window's: the stored ones when it began, so that another client's choice does not change them.
    pub(crate) preferences: Arc<Mutex<Option<Preferences>>>,
    /// Held from when its own passphrase is changed until it is signed in with the new one.
    pub(super) renewing: Arc<Mutex<()>>,
    is_remote: bool,
    zone: Arc<Mutex<Option<Tz>>>,
}

impl Session {
    /// Of a client of a team's server.
    pub(super) fn remote() -> Self {
        Self { is_remote: true, ..Self::default() }
    }

    pub fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// Who was signed in when [`Accounts::caller`] last looked.
    pub fn name(&self) -> Option<String> {
        self.active.lock().as_ref().map(|active| active.who.name.clone())
    }

    /// The zone of the client's machine, which stands in for this system's. A name that is not known is passed over.
    pub fn set_zone(&self, name: &str) {
        if let Ok(zone) = name.parse() {
            *self.zone.lock() = Some(zone);
        }
    }

    pub(crate) fn system_zone(&self) -> Tz {
        self.zone.lock().unwrap_or_else(system_zone)
    }
}

pub(super) struct Active {
    who: Arc<SignedIn>,
    /// By the wall clock, which goes on while the machine sleeps.
    active_at: Timestamp,
    pub on_screen: Option<OnScreen>,
    pub searches: Searches,
}

impl Active {
    /// False once somebody has signed in anew.
    pub(super) fn is_of(&self, caller: &Caller) -> bool {
        caller.account.as_ref().is_some_and(|account| Arc::ptr_eq(account, &self.who))
    }
}

impl Accounts {
    pub fn sign_in(&self, session: &Session, name: &str, passphrase: &SecretString) -> Result<()> {
        self.start_session(session, self.authenticate(name, passphrase)?)
    }

    /// Signs in an admin who was just set up or recovered, and passes the new recovery code on.
    pub fn welcome(&self, session: &Session, (admin, code): (Caller, SecretString)) -> Result<SecretString> {
        self.start_session(session, admin).map(|()| code)
    }

    pub fn start_session(&self, session: &Session, who: Caller) -> Result<()> {
        let active = who.account.map(|who| Active {
            who,
            active_at: Timestamp::now(),
            on_screen: None,
            searches: Searches::new(),
        });
        // In one step, so that a call under way never finds it locked.
        let ended = std::mem::replace(&mut *session.active.lock(), active);
        self.events.status_changed();
        ended.map_or(Ok(()), |ended| self.record_end(ended, "someone signed in"))
    }

    pub fn lock(&self, session: &Session) -> Result<()> {
        self.lock_because(session, "by hand")
    }

    /// `why` goes into the audit log.
    pub fn lock_because(&self, session: &Session, why: &str) -> Result<()> {
        self.end_session(session, None, why)
    }

    /// The keys are gone even if the audit entry cannot be written.
    fn end_session(&self, session: &Session, only_of: Option<&Caller>, why: &str) -> Result<()> {
        let ended = session.active.lock().take_if(|active| only_of.is_none_or(|who| active.is_of(who)));
        let Some(ended) = ended else { return Ok(()) };
        self.events.status_changed();
        self.record_end(ended, why)
    }

    fn record_end(&self, ended: Active, why: &str) -> Result<()> {
        let entry = NewAuditEntry::new(&ended.who.name, Action::Lock).about(why);
        drop(ended);
        Ok(self.store.write(|writer| writer.audit(entry))?)
    }

    /// A key or a click, which puts off the idle lock.
    pub fn touch(&self, session: &Session) -> Result<()> {
        if self.check(session)?.is_some()
            && let Some(active) = &mut *session.active.lock()
        {
            active.active_at = Timestamp::now();
        }
        Ok(())
    }

    pub(crate) fn preferences(&self, session: &Session) -> Result<Preferences> {
        if let Some(account) = session.name().filter(|_| session.is_remote) {
            return Ok(self.store.read(|reader| reader.preferences_of(&account))?);
        }
        let mut own = session.preferences.lock();
        let preferences = own.take().map_or_else(|| self.store.read(|reader| reader.preferences()), Ok)?;
        Ok(own.insert(preferences).clone())
    }

    /// Whoever is at this session now.
    pub fn caller(&self, session: &Session) -> Result<Caller> {
        let clock = clock_in(&self.preferences(session)?, || session.system_zone());
        let account = self.check(session)?.and_then(|(who, _)| who.account);
        Ok(Caller { account, is_remote: session.is_remote, ..Caller::at(clock) })
    }

    /// `None` if nobody is signed in. A host calls this or [`Self::caller`] regularly, so that the keys go on time.
    pub fn role_at(&self, session: &Session) -> Result<Option<Role>> {
        Ok(self.check(session)?.map(|(_, role)| role))
    }

    /// Locks the session if it has been idle for too long, or if its account is gone or cannot be read.
    fn check(&self, session: &Session) -> Result<Option<(Caller, Role)>> {
        loop {
            let Some((account, active_at)) = session.active.lock().as_mut().map(|active| {
                active.on_screen.take_if(|shown| shown.is_over());
                (active.who.clone(), active.active_at)
            }) else {
                return Ok(None);
            };
            let now = Timestamp::now();
            let who = Caller { account: Some(account), ..Caller::at(Clock { now, zone: Tz::UTC }) };
            let idle_seconds = now.micros_since(active_at) / 1_000_000;
            let read = |reader: &Reader| Ok::<_, crate::Error>((who.role(reader)?, reader.account_policy()?));
            let why = match self.store.read(read) {
                Err(_) => "the account could not be read",
                Ok((None, _)) => "the account was removed or its passphrase changed",
                Ok((_, policy)) if idle_seconds >= policy.lock_after_seconds.into() => "idle",
                Ok((Some(role), _)) => return Ok(Some((who, role))),
            };
            // If it was signed in anew meanwhile, this ends nothing, and the next round finds that.
            let _renewed = session.renewing.lock();
            self.end_session(session, Some(&who), why)?;
        }
    }

    pub fn access(&self, who: &Caller) -> Result<Access> {
        self.store.read(|reader| {
            let accounts = reader.accounts()?;
            let role = who.role(reader)?;
            let own = accounts.iter().find(|account| who.name() == Some(&account.name));
            Ok(Access {
                signed_in: own.zip(role).map(|(account, role)| Account { role, ..account.clone() }),
                recovery_unconfirmed: reader.recovery()?.is_some_and(|recovery| !recovery.confirmed),
                exposed_accounts: super::leaving::exposed_accounts(reader)?,
                demo_passphrase: self.demo.then(|| DEMO_PASSPHRASE.to_owned()),
                accounts,
            })
        })
    }
}
