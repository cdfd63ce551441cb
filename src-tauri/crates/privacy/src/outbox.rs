//! The records of a gate on another machine. It has neither the rules nor the keys to mask them, so it seals each whole
//! to its server, and cannot open them itself. The server masks them as it takes them in.

use chacha20poly1305::aead::OsRng;
use crypto_box::{PublicKey, SecretKey};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::keys::random;
use crate::record_cipher::RecordCipher;
use crate::{FingerprintKey, KeyError};

/// A sealed box of 32 bytes, with which each record starts.
const SEALED_KEY_BYTES: usize = 80;

fn binding(connection: &str) -> String {
    format!("watchdesk/outbox/1:{connection}")
}

/// The gate's end, for one connection.
pub struct OutboxSealer {
    cipher: RecordCipher,
    sealed_key: Vec<u8>,
    binding: String,
}

impl OutboxSealer {
    /// `server` is what [`OutboxKey::public`] gave.
    pub fn new(server: &str, connection: &str) -> Result<Self, KeyError> {
        let (mut public, key) = ([0; 32], Zeroizing::new(random::<32>()));
        hex::decode_to_slice(server, &mut public).map_err(|_| KeyError::Malformed)?;
        let sealed_key = PublicKey::from_bytes(public).seal(&mut OsRng, &*key).map_err(|_| KeyError::Seal)?;
        Ok(Self { cipher: RecordCipher::new(&key), sealed_key, binding: binding(connection) })
    }

    /// Appends the record, which opens as `kind` followed by the JSON of `content`.
    pub fn seal(&self, kind: u8, content: &impl Serialize, out: &mut Vec<u8>) -> Result<(), KeyError> {
        out.extend(&self.sealed_key);
        self.cipher.encrypt(&self.binding, out, |out| {
            out.push(kind);
            serde_json::to_writer(out, content)
        })
    }
}

/// The server's end. It derives from the fingerprint key, so a restored backup has it too.
pub struct OutboxKey {
    secret: SecretKey,
    /// The last record's key, sealed and open. The next is likely to have the same.
    last: Option<([u8; SEALED_KEY_BYTES], RecordCipher)>,
}

impl OutboxKey {
    pub(crate) fn of(key: &FingerprintKey) -> Self {
        Self { secret: SecretKey::from_bytes(key.hash(&["outbox"])), last: None }
    }

    /// Any sender may have it.
    pub fn public(&self) -> String {
        hex::encode(self.secret.public_key())
    }

    /// `None` if it is damaged, or no record of this connection for this server.
    pub fn open(&mut self, connection: &str, record: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (sealed_key, rest) = record.split_first_chunk::<SEALED_KEY_BYTES>()?;
        if self.last.as_ref().is_none_or(|(known, _)| known != sealed_key) {
            let key = Zeroizing::new(self.secret.unseal(sealed_key).ok()?);
            self.last = Some((*sealed_key, RecordCipher::new(key.first_chunk()?)));
        }
        self.last.as_ref()?.1.decrypt(&binding(connection), rest)
    }
}
