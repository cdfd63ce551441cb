//! Who is signed in, for each window or other client. The keys are in memory only, and are dropped on lock.

use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::SecretString;
use watchdesk_model::Timestamp;
use watchdesk_model::account::Account;
use watchdesk_model::audit::Action;
use watchdesk_model::preferences::Preferences;
use watchdesk_store::NewAuditEntry;

use super::{Accounts, Caller, SignedIn};
use crate::Result;
use crate::access::reveal::OnScreen;
use crate::settings::app::display_clock;
use crate::view::Access;

/// Of every account in the demo. It is shown on screen.
pub const DEMO_PASSPHRASE: &str = "watchdesk-demo";

/// One client's, and held by its host. Nobody is signed in to a new one. Clones share it.
#[derive(Clone, Default)]
pub struct Session {
    pub(super) active: Arc<Mutex<Option<Active>>>,
    /// The stored ones when it began, so that another client's choice does not change them.
    pub(crate) preferences: Arc<Mutex<Option<Preferences>>>,
}

pub(super) struct Active {
    who: Arc<SignedIn>,
    /// By the wall clock, which goes on while the machine sleeps.
    active_at: Timestamp,
    pub on_screen: Option<OnScreen>,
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
        self.end_session(session, "someone signed in")?;
        *session.active.lock() = who.account.map(|who| Active { who, active_at: Timestamp::now(), on_screen: None });
        self.events.status_changed();
        Ok(())
    }

    pub fn lock(&self, session: &Session) -> Result<()> {
        self.end_session(session, "by hand")
    }

    /// The keys are gone even if the audit entry cannot be written.
    fn end_session(&self, session: &Session, why: &str) -> Result<()> {
        let Some(ended) = session.active.lock().take() else { return Ok(()) };
        self.events.status_changed();
        Ok(self.store.write(|writer| writer.audit(NewAuditEntry::new(&ended.who.name, Action::Lock).about(why)))?)
    }

    /// A key or a click, which puts off the idle lock.
    pub fn touch(&self, session: &Session) -> Result<()> {
        if self.caller(session)?.account.is_some()
            && let Some(active) = &mut *session.active.lock()
        {
            active.active_at = Timestamp::now();
        }
        Ok(())
    }

    pub(crate) fn preferences(&self, session: &Session) -> Result<Preferences> {
        let mut own = session.preferences.lock();
        let preferences = own.take().map_or_else(|| self.store.read(|reader| reader.preferences()), Ok)?;
        Ok(own.insert(preferences).clone())
    }

    /// Whoever is at this session now. It is locked first if it has been idle for too long, or if its account is gone
    /// or cannot be read. A host calls this regularly, so that the keys go on time.
    pub fn caller(&self, session: &Session) -> Result<Caller> {
        let nobody = Caller::at(display_clock(&self.preferences(session)?));
        let Some((who, active_at)) = session.active.lock().as_mut().map(|active| {
            active.on_screen.take_if(|shown| shown.is_over());
            (Caller { account: Some(active.who.clone()), ..nobody.clone() }, active.active_at)
        }) else {
            return Ok(nobody);
        };
        let idle_seconds = Timestamp::now().micros_since(active_at) / 1_000_000;
        let why = match self.store.read(|reader| Ok::<_, crate::Error>((who.role(reader)?, reader.config()?))) {
            Err(_) => "the account could not be read",
            Ok((None, _)) => "the account was removed or its passphrase changed",
            Ok((_, config)) if idle_seconds >= config.accounts.lock_after_seconds.into() => "idle",
            Ok(_) => return Ok(who),
        };
        self.end_session(session, why).map(|()| nobody)
    }

    pub fn access(&self, who: &Caller) -> Result<Access> {
        self.store.read(|reader| {
            let accounts = reader.accounts()?;
            let role = who.role(reader)?;
            let own = accounts.iter().find(|account| who.name() == Some(&account.name));
            Ok(Access {
                signed_in: own.zip(role).map(|(account, role)| Account { role, ..account.clone() }),
                recovery_unconfirmed: reader.recovery()?.is_some_and(|recovery| !recovery.confirmed),
                demo_passphrase: self.demo.then(|| DEMO_PASSPHRASE.to_owned()),
                accounts,
            })
        })
    }
}
