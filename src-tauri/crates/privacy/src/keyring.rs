//! The keys that one holder has open, and replacing them.
//!
//! A class key that is replaced is sealed to its successor. So the present key opens every earlier one, and no earlier
//! one opens a later one.

use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use watchdesk_model::{Class, Role};

use crate::keys::{seal_text, unseal_text};
use crate::{ClassKey, DataKey, KeyError, Place, PublicKeys};

/// A class key that was replaced, as the database keeps it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RetiredKey {
    class: Class,
    /// To its successor, in hex.
    sealed: String,
}

#[derive(Clone, Default)]
pub struct Keyring {
    pub sensitive: Option<ClassKey>,
    pub secret: Option<ClassKey>,
    pub fingerprint: Option<SecretString>,
    /// The oldest first.
    pub retired: Vec<(Class, ClassKey)>,
}

impl Keyring {
    /// The present key.
    pub fn key_for(&self, class: Class) -> Option<&ClassKey> {
        match class {
            Class::Sensitive => self.sensitive.as_ref(),
            Class::Secret => self.secret.as_ref(),
        }
    }

    /// Adds those of `retired`, which has the oldest first, that its keys lead back to.
    pub fn with_retired(mut self, retired: &[RetiredKey]) -> Self {
        for RetiredKey { class, sealed } in retired.iter().rev() {
            let key = self.all(*class).next().and_then(|successor| unseal_text(&successor.secret, sealed));
            if let Some(key) = key.and_then(|key| ClassKey::from_hex(&key).ok()) {
                self.retired.insert(0, (*class, key));
            }
        }
        self
    }

    fn all(&self, class: Class) -> impl Iterator<Item = &ClassKey> {
        self.retired.iter().filter(move |(of, _)| *of == class).map(|(_, key)| key).chain(self.key_for(class))
    }

    pub fn open(&self, place: Place, key: &DataKey, ciphertext: &[u8]) -> Result<SecretString, KeyError> {
        self.all(place.mask.class).find_map(|own| own.open(place, key, ciphertext).ok()).ok_or(KeyError::DoesNotOpen)
    }

    /// Opens what [`PublicKeys::seal_find`] sealed.
    pub fn open_find(&self, sealed: &str) -> Option<SecretString> {
        self.all(Class::Secret).find_map(|key| unseal_text(&key.secret, sealed))
    }

    /// The role that these keys bear out. Keys that someone made up and sealed to an account count for nothing.
    pub fn role(&self, public: &PublicKeys) -> Role {
        role_with(self.present(Class::Sensitive, public).is_some(), self.present(Class::Secret, public).is_some())
    }

    /// A successor to the key that values of this class are sealed to, and that key retired. Without it, this fails:
    /// what was sealed so far would be lost.
    pub fn replace(&self, class: Class, public: &PublicKeys) -> Result<(ClassKey, RetiredKey), KeyError> {
        let (old, new) = (self.present(class, public).ok_or(KeyError::Malformed)?, ClassKey::generate());
        let sealed = seal_text(&new.public().into(), &old.to_hex())?;
        Ok((new, RetiredKey { class, sealed }))
    }

    fn present(&self, class: Class, public: &PublicKeys) -> Option<&ClassKey> {
        self.key_for(class).filter(|key| key.public() == public.of(class).to_bytes())
    }
}

pub(crate) fn role_with(sensitive: bool, secret: bool) -> Role {
    match (sensitive, secret) {
        (true, true) => Role::Admin,
        (true, false) => Role::Investigator,
        (false, _) => Role::Operator,
    }
}
