//! Signing in over a network, where anyone can try. The server limits the attempts by where they come from: the
//! account's own delay would let a stranger lock its owner out, so these neither count towards it nor wait for it.

use secrecy::SecretString;
use watchdesk_model::audit::Action;
use watchdesk_model::counted;
use watchdesk_privacy::Holder;
use watchdesk_store::NewAuditEntry;

use super::sign_in::{UNKNOWN_NAME, WRONG_PASSPHRASE};
use super::{Accounts, Session};
use crate::Result;

pub enum SignIn {
    /// A new session, which the audit log has.
    Right(Session),
    /// For [`Accounts::record_wrong_sign_ins`], and never for whoever tried. `None` if no account has the name.
    Wrong { account: Option<String> },
}

impl Accounts {
    /// Takes as long for a name that no account has.
    pub fn sign_in_remotely(&self, name: &str, passphrase: &SecretString) -> Result<SignIn> {
        let Some(record) = self.store.read(|reader| reader.account(name.trim()))? else {
            Holder::unlock_nothing(passphrase)?;
            return Ok(SignIn::Wrong { account: None });
        };
        let account = Some(record.account.name.clone());
        let Some(who) = self.open_account(record, passphrase)? else { return Ok(SignIn::Wrong { account }) };
        let session = Session::remote();
        self.start_session(&session, who).map(|()| SignIn::Right(session))
    }

    /// One entry, however many they were.
    pub fn record_wrong_sign_ins(&self, account: Option<&str>, count: u64) -> Result<()> {
        let (actor, cause) = account.map_or((UNKNOWN_NAME, "no such account"), |name| (name, WRONG_PASSPHRASE));
        let detail = format!("{cause}, {} over the network", counted(count, "attempt"));
        Ok(self
            .store
            .write(|writer| writer.audit(NewAuditEntry::new(actor, Action::SignIn).about(detail).refused()))?)
    }
}
