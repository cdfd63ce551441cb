//! Values are encrypted under a data key, which is sealed to the class's public key once per batch.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use chacha20poly1305::aead::{Aead, KeyInit, OsRng, Payload};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use secrecy::SecretString;
use watchdesk_model::ExecutionId;
use watchdesk_model::marked::Mask;
use zeroize::Zeroizing;

use crate::Held;
use crate::keys::{ClassKey, KeyError, PublicKeys, random};

const NONCE_BYTES: usize = 12;
/// A sealed box of 32 bytes.
const SEALED_KEY_BYTES: usize = 80;
const TAG_BYTES: usize = 4;

/// A data key that only its class's private key opens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataKey {
    pub id: i64,
    /// Followed by the start of the public key, so that only one of a class's keys need be tried. Version 0.1 had
    /// only one, and wrote no such tag.
    pub sealed: Vec<u8>,
}

/// Where a value belongs. A ciphertext opens only for the place that it was sealed for.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub execution: &'a ExecutionId,
    pub mask: &'a Mask,
}

impl Place<'_> {
    fn binding(self) -> String {
        let Mask { class, kind, fingerprint, variant, hint: _ } = self.mask;
        format!("watchdesk/value/1:{}:{class}:{kind}:{fingerprint}:{variant}", self.execution)
    }
}

#[derive(Debug, Clone)]
pub struct SealedValue {
    pub mask: Mask,
    pub key: Arc<DataKey>,
    pub ciphertext: Vec<u8>,
    /// What finds its copies in the parts that arrive later, unless a detector will.
    pub held: Vec<Held>,
    /// Equal for the spellings of one short value.
    pub likeness: Option<i64>,
}

impl ClassKey {
    pub fn open(&self, place: Place, key: &DataKey, ciphertext: &[u8]) -> Result<SecretString, KeyError> {
        let parts = key.sealed.split_at_checked(SEALED_KEY_BYTES);
        let (sealed, _) = parts.filter(|(_, tag)| self.public().starts_with(tag)).ok_or(KeyError::DoesNotOpen)?;
        let key = Zeroizing::new(self.secret.unseal(sealed).map_err(|_| KeyError::DoesNotOpen)?);
        let cipher = ChaCha20Poly1305::new_from_slice(&key).map_err(|_| KeyError::DoesNotOpen)?;
        let clear = decrypt(&cipher, &place.binding(), ciphertext)?;
        std::str::from_utf8(&clear).map(SecretString::from).map_err(|_| KeyError::DoesNotOpen)
    }
}

/// The data keys of one batch, made when first needed.
#[derive(Default)]
pub(crate) struct Sealer {
    /// By the public key that each is sealed to, so that none is used once that has been replaced.
    keys: HashMap<[u8; 32], (ChaCha20Poly1305, Arc<DataKey>)>,
}

impl Sealer {
    pub fn seal(&mut self, place: Place, value: &str, to: PublicKeys) -> Result<(Arc<DataKey>, Vec<u8>), KeyError> {
        let public = to.of(place.mask.class);
        let (cipher, key) = match self.keys.entry(public.to_bytes()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let clear = Zeroizing::new(random::<32>());
                let mut sealed = public.seal(&mut OsRng, &*clear).map_err(|_| KeyError::Seal)?;
                sealed.extend(&public.as_bytes()[..TAG_BYTES]);
                let key = DataKey { id: i64::from_be_bytes(random()), sealed };
                entry.insert((ChaCha20Poly1305::new((&*clear).into()), Arc::new(key)))
            }
        };
        Ok((key.clone(), encrypt(cipher, &place.binding(), value.as_bytes())?))
    }
}

/// A random nonce followed by the ciphertext.
pub(crate) fn encrypt(cipher: &ChaCha20Poly1305, binding: &str, clear: &[u8]) -> Result<Vec<u8>, KeyError> {
    let nonce = random::<NONCE_BYTES>();
    let sealed = cipher.encrypt(&nonce.into(), Payload { msg: clear, aad: binding.as_bytes() });
    Ok([&nonce[..], &sealed.map_err(|_| KeyError::Seal)?].concat())
}

pub(crate) fn decrypt(cipher: &ChaCha20Poly1305, binding: &str, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, KeyError> {
    let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>().ok_or(KeyError::DoesNotOpen)?;
    let clear = cipher.decrypt(&Nonce::from(*nonce), Payload { msg, aad: binding.as_bytes() });
    clear.map(Zeroizing::new).map_err(|_| KeyError::DoesNotOpen)
}
