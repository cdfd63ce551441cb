//! Authorisation by key. A holder (an account, or the recovery code) has a key pair whose private half is wrapped by
//! its passphrase, and the keys that its role may use are sealed to the public half.

use std::sync::{Condvar, Mutex, PoisonError};

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::ChaCha20Poly1305;
use chacha20poly1305::aead::{KeyInit, OsRng};
use crypto_box::{PublicKey, SecretKey};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use watchdesk_model::{Class, Role};
use zeroize::Zeroizing;

use crate::keyring::role_with;
use crate::keys::{random, seal_text, unseal_text};
use crate::seal::{decrypt, encrypt};
use crate::{ClassKey, KeyError, Keyring};

/// RFC 9106's choice for machines that are short of memory, on one lane.
const MEMORY_KIB: u32 = 64 * 1024;
const PASSES: u32 = 3;
/// In one process, so that a server's memory does not grow with the number of people who type a passphrase.
const HASHES_AT_ONCE: usize = 2;

/// The holder of the keys in a backup from before the first admin. No account can have this name.
pub const BACKUP_HOLDER: &str = ":backup";

/// What the database keeps of a holder. Every byte string is hex.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub public: String,
    salt: String,
    memory_kib: u32,
    passes: u32,
    wrapped: String,
    sensitive: Option<String>,
    secret: Option<String>,
    /// The admins' copy of the fingerprint key.
    fingerprint: Option<String>,
    /// The account that typed the passphrase, or was shown the code.
    pub set_by: Option<String>,
}

/// The private half of a holder's key pair. It opens whatever is granted to the holder, also later.
pub struct HolderKey(SecretKey);

impl Holder {
    /// A new key pair, with the keys of `role` out of `keys`.
    pub fn new(
        name: &str,
        passphrase: &SecretString,
        role: Role,
        keys: &Keyring,
    ) -> Result<(Self, HolderKey), KeyError> {
        let (own, salt) = (SecretKey::generate(&mut OsRng), random::<16>());
        let cipher = cipher(passphrase, &salt, MEMORY_KIB, PASSES)?;
        let holder = Self {
            public: hex::encode(own.public_key().as_bytes()),
            salt: hex::encode(salt),
            memory_kib: MEMORY_KIB,
            passes: PASSES,
            wrapped: hex::encode(encrypt(&cipher, &binding(name), &*Zeroizing::new(own.to_bytes()))?),
            sensitive: None,
            secret: None,
            fingerprint: None,
            set_by: None,
        };
        Ok((holder.with_role(role, keys)?, HolderKey(own)))
    }

    /// The same holder with exactly the keys of `role`. It needs no passphrase.
    pub fn with_role(self, role: Role, keys: &Keyring) -> Result<Self, KeyError> {
        let grant = |needs: Role, key: Option<SecretString>| {
            key.filter(|_| role >= needs).map(|key| self.grant(&key)).transpose()
        };
        let class = |class: Class| grant(class.needs(), keys.key_for(class).map(ClassKey::to_hex));
        let (sensitive, secret) = (class(Class::Sensitive)?, class(Class::Secret)?);
        let fingerprint = grant(Role::Admin, keys.fingerprint.clone())?;
        Ok(Self { sensitive, secret, fingerprint, ..self })
    }

    /// Grants a class's new key, if it had the old one.
    pub fn replace_key(&mut self, class: Class, key: &ClassKey) -> Result<(), KeyError> {
        let new = self.grant(&key.to_hex())?;
        let granted = match class {
            Class::Sensitive => &mut self.sensitive,
            Class::Secret => &mut self.secret,
        };
        *granted = granted.is_some().then_some(new);
        Ok(())
    }

    fn grant(&self, key: &SecretString) -> Result<String, KeyError> {
        seal_text(&PublicKey::from_slice(&bytes(&self.public)?).map_err(|_| KeyError::Malformed)?, key)
    }

    /// Does the work of a wrong passphrase where there is no holder, so that the time taken does not say so.
    pub fn unlock_nothing(passphrase: &SecretString) -> Result<(), KeyError> {
        cipher(passphrase, &random::<16>(), MEMORY_KIB, PASSES).map(drop)
    }

    /// The role whose keys have been sealed to it. Only unlocking can show that they are the real ones.
    pub fn granted_role(&self) -> Role {
        role_with(self.sensitive.is_some(), self.secret.is_some())
    }

    pub fn unlock(&self, name: &str, passphrase: &SecretString) -> Result<HolderKey, KeyError> {
        let cipher = cipher(passphrase, &bytes(&self.salt)?, self.memory_kib, self.passes)?;
        let own = decrypt(&cipher, &binding(name), &bytes(&self.wrapped)?).map_err(|_| KeyError::WrongPassphrase)?;
        SecretKey::from_slice(&own).map(HolderKey).map_err(|_| KeyError::Malformed)
    }

    /// A key that was sealed to someone else stays shut, and the holder goes on without it.
    pub fn keys(&self, own: &HolderKey) -> Keyring {
        let open = |sealed: &Option<String>| unseal_text(&own.0, sealed.as_ref()?);
        let class = |sealed| ClassKey::from_hex(&open(sealed)?).ok();
        Keyring {
            sensitive: class(&self.sensitive),
            secret: class(&self.secret),
            fingerprint: open(&self.fingerprint),
            retired: Vec::new(),
        }
    }
}

fn bytes(text: &str) -> Result<Vec<u8>, KeyError> {
    hex::decode(text).map_err(|_| KeyError::Malformed)
}

/// Bound to the name, so that renaming an account in the database cannot put its deeds on someone else.
fn binding(name: &str) -> String {
    format!("watchdesk/holder/1:{name}")
}

fn cipher(passphrase: &SecretString, salt: &[u8], memory_kib: u32, passes: u32) -> Result<ChaCha20Poly1305, KeyError> {
    let is_sane = memory_kib <= 16 * MEMORY_KIB && passes <= 16 * PASSES;
    let params = Params::new(memory_kib, passes, 1, None).ok().filter(|_| is_sane).ok_or(KeyError::Malformed)?;
    // Keyboards compose an accented letter in different ways.
    let typed = Zeroizing::new(passphrase.expose_secret().nfkc().collect::<String>());
    let mut key = Zeroizing::new([0; 32]);
    let argon = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
    let _turn = HashingTurn::take();
    argon.hash_password_into(typed.as_bytes(), salt, &mut *key).map_err(|_| KeyError::Malformed)?;
    Ok(ChaCha20Poly1305::new((&*key).into()))
}

static HASHING: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

struct HashingTurn;

impl HashingTurn {
    fn take() -> Self {
        let running = HASHING.0.lock().unwrap_or_else(PoisonError::into_inner);
        let running = HASHING.1.wait_while(running, |running| *running >= HASHES_AT_ONCE);
        *running.unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for HashingTurn {
    fn drop(&mut self) {
        *HASHING.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        HASHING.1.notify_one();
    }
}

/// 128 random bits that stand in for an admin's passphrase.
pub struct RecoveryCode(SecretString);

impl RecoveryCode {
    const NAME: &'static str = ":recovery";

    pub fn generate() -> Self {
        let groups: Vec<_> = Zeroizing::new(random::<16>()).chunks(2).map(hex::encode_upper).collect();
        Self(groups.join("-").into())
    }

    pub fn typed(text: SecretString) -> Self {
        Self(text)
    }

    pub fn into_text(self) -> SecretString {
        self.0
    }

    pub fn holder(&self, keys: &Keyring) -> Result<Holder, KeyError> {
        Ok(Holder::new(Self::NAME, &self.passphrase(), Role::Admin, keys)?.0)
    }

    pub fn unlock(&self, holder: &Holder) -> Result<Keyring, KeyError> {
        Ok(holder.keys(&holder.unlock(Self::NAME, &self.passphrase())?))
    }

    /// Letter case and grouping do not matter when it is typed back.
    fn passphrase(&self) -> SecretString {
        let digits = self.0.expose_secret().chars().filter(char::is_ascii_alphanumeric);
        digits.map(|c| c.to_ascii_uppercase()).collect::<String>().into()
    }
}
