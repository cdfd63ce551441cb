//! Encrypts a gate's records where they stand. A call waits for this, and ring is several times as quick as the
//! library that seals single values.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use zeroize::{Zeroize, Zeroizing};

use crate::KeyError;
use crate::keys::random;

pub struct RecordCipher(LessSafeKey);

impl RecordCipher {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, key).expect("the key has the cipher's length")))
    }

    /// Appends a random nonce, and the ciphertext of what `write` appends.
    pub fn encrypt(
        &self,
        binding: &str,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    ) -> Result<(), KeyError> {
        let nonce = random::<NONCE_LEN>();
        out.extend(nonce);
        let (start, nonce) = (out.len(), Nonce::assume_unique_for_key(nonce));
        let written = write(out).ok();
        match written
            .and_then(|()| self.0.seal_in_place_separate_tag(nonce, Aad::from(binding), &mut out[start..]).ok())
        {
            Some(tag) => {
                out.extend(tag.as_ref());
                Ok(())
            }
            None => {
                out.zeroize();
                Err(KeyError::Seal)
            }
        }
    }

    pub fn decrypt(&self, binding: &str, record: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, sealed) = record.split_first_chunk::<NONCE_LEN>()?;
        let (mut clear, nonce) = (Zeroizing::new(sealed.to_vec()), Nonce::assume_unique_for_key(*nonce));
        let length = self.0.open_in_place(nonce, Aad::from(binding), &mut clear).ok()?.len();
        clear.truncate(length);
        Some(clear)
    }
}
