//! The demo's ready accounts, one for each role.

use secrecy::SecretString;
use watchdesk_console::{Console, DEMO_PASSPHRASE, Result};
use watchdesk_model::{Role, Word};

/// Each account is named after its role.
pub fn set_up(console: &Console) -> Result<()> {
    if console.access.is_set_up()? {
        return Ok(());
    }
    let passphrase = SecretString::from(DEMO_PASSPHRASE);
    let (admin, _) = console.access.set_up(Role::Admin.as_str(), &passphrase)?;
    console.access.confirm_recovery_code(&admin)?;
    [Role::Investigator, Role::Operator]
        .into_iter()
        .try_for_each(|role| console.access.add_user(&admin, role.as_str(), role, &passphrase))
}
