//! Who is signed in, for each window or other client. The keys are in memory only, and are dropped on lock.

use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::SecretString;
use watchdesk_model::Timestamp;
use watchdesk_model::audit::Action;
use watchdesk_model::account::{Account};
use watchdesk_store::NewAuditEntry;

use super::{Accounts, SignedIn};
use crate::view::{Access};
use crate::Result;
use crate::access::reveal::OnScreen;

/// Of every account in the demo. It is shown on screen.
pub const DEMO_PASSPHRASE: &str = "watchdesk-demo";

/// One client's, and held by its host. Nobody is signed in to a new one. Clones share it.
#[derive(Clone, Default)]
pub struct Session(pub(super) Arc<Mutex<Option<Active>>>);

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

    pub fn start_session(&self, session: &Session, who: SignedIn) -> Result<()> {
        self.end_session(session, "someone signed in")?;
        *session.0.lock() = Some(Active { who: Arc::new(who), active_at: Timestamp::now(), on_screen: None });
        self.events.status_changed();
        Ok(())
    }

    pub fn lock(&self, session: &Session) -> Result<()> {
        self.end_session(session, "by hand")
    }

    /// The keys are gone even if the audit entry cannot be written.
    fn end_session(&self, session: &Session, why: &str) -> Result<()> {
        let Some(ended) = session.0.lock().take() else { return Ok(()) };
        self.events.status_changed();
        Ok(self.store.write(|writer| writer.audit(NewAuditEntry::new(&ended.who.name, Action::Lock).about(why)))?)
    }

    /// A key or a click, which puts off the idle lock.
    pub fn touch(&self, session: &Session) -> Result<()> {
        if self.signed_in(session)?.is_some()
            && let Some(active) = &mut *session.0.lock()
        {
            active.active_at = Timestamp::now();
        }
        Ok(())
    }

    /// Ends the session first if it has been idle for too long, or if its account is gone. A host calls this
    /// regularly, so that the keys go on time.
    pub fn signed_in(&self, session: &Session) -> Result<Option<Arc<SignedIn>>> {
        let Some((who, active_at)) = session.0.lock().as_mut().map(|active| {
            active.on_screen.take_if(|shown| shown.is_over());
            (active.who.clone(), active.active_at)
        }) else {
            return Ok(None);
        };
        let (role, config) = self.store.read(|reader| Ok::<_, crate::Error>((who.role(reader)?, reader.config()?)))?;
        let is_idle = Timestamp::now().micros_since(active_at) / 1_000_000 >= config.accounts.lock_after_seconds.into();
        match role {
            None => self.end_session(session, "the account was removed or its passphrase changed").map(|()| None),
            Some(_) if is_idle => self.end_session(session, "idle").map(|()| None),
            Some(_) => Ok(Some(who)),
        }
    }

    pub fn access(&self, session: &Session) -> Result<Access> {
        let who = self.signed_in(session)?;
        self.store.read(|reader| {
            let accounts = reader.accounts()?;
            let role = who.as_ref().map(|who| who.role(reader)).transpose()?.flatten();
            let own = accounts.iter().find(|account| who.as_ref().is_some_and(|who| who.name == account.name));
            Ok(Access {
                signed_in: own.zip(role).map(|(account, role)| Account { role, ..account.clone() }),
                recovery_unconfirmed: reader.recovery()?.is_some_and(|recovery| !recovery.confirmed),
                demo_passphrase: self.demo.then(|| DEMO_PASSPHRASE.to_owned()),
                accounts,
            })
        })
    }
}
