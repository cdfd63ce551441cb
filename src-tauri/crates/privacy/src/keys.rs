//! One key pair per class. Ingest needs only the public halves.

use chacha20poly1305::aead::OsRng;
use chacha20poly1305::aead::rand_core::RngCore;
use crypto_box::{PublicKey, SecretKey};
use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::Class;
use zeroize::Zeroizing;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("a key is damaged")]
    Malformed,
    #[error("the value does not open: it was changed, or moved from another place")]
    DoesNotOpen,
    #[error("the passphrase is wrong")]
    WrongPassphrase,
    #[error("a value could not be encrypted")]
    Seal,
}

/// The private key that opens the values of one class.
#[derive(Clone)]
pub struct ClassKey {
    pub(crate) secret: SecretKey,
    public: [u8; 32],
}

impl ClassKey {
    fn of(secret: SecretKey) -> Self {
        Self { public: secret.public_key().to_bytes(), secret }
    }

    pub fn generate() -> Self {
        Self::of(SecretKey::generate(&mut OsRng))
    }

    pub fn from_hex(text: &SecretString) -> Result<Self, KeyError> {
        Ok(Self::of(SecretKey::from_bytes(*key_bytes(text)?)))
    }

    pub fn to_hex(&self) -> SecretString {
        hex::encode(Zeroizing::new(self.secret.to_bytes())).into()
    }

    pub fn public(&self) -> [u8; 32] {
        self.public
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PublicKeys {
    pub sensitive: [u8; 32],
    pub secret: [u8; 32],
}

impl PublicKeys {
    /// Seals a value that was looked for. Only an admin can open it, since it may be a secret.
    pub fn seal_find(&self, value: &str) -> Result<String, KeyError> {
        seal_text(&self.of(Class::Secret), &value.into())
    }

    pub fn with(self, class: Class, key: &ClassKey) -> Self {
        match class {
            Class::Sensitive => Self { sensitive: key.public, ..self },
            Class::Secret => Self { secret: key.public, ..self },
        }
    }

    pub(crate) fn of(&self, class: Class) -> PublicKey {
        PublicKey::from_bytes(match class {
            Class::Sensitive => self.sensitive,
            Class::Secret => self.secret,
        })
    }
}

/// In hex.
pub(crate) fn seal_text(to: &PublicKey, text: &SecretString) -> Result<String, KeyError> {
    to.seal(&mut OsRng, text.expose_secret().as_bytes()).map(hex::encode).map_err(|_| KeyError::Seal)
}

pub(crate) fn unseal_text(key: &SecretKey, sealed: &str) -> Option<SecretString> {
    let clear = Zeroizing::new(key.unseal(&hex::decode(sealed).ok()?).ok()?);
    std::str::from_utf8(&clear).ok().map(SecretString::from)
}

/// 256 random bits.
pub fn random_hex() -> SecretString {
    hex::encode(Zeroizing::new(random::<32>())).into()
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    OsRng.fill_bytes(&mut bytes);
    bytes
}

pub(crate) fn key_bytes(text: &SecretString) -> Result<Zeroizing<[u8; 32]>, KeyError> {
    let mut bytes = Zeroizing::new([0; 32]);
    hex::decode_to_slice(text.expose_secret().trim(), &mut *bytes).map_err(|_| KeyError::Malformed)?;
    Ok(bytes)
}
