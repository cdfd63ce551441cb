//! Keyed hashes, by which equal values are recognised without being read.

use std::borrow::Cow;

use hmac::{Hmac, Mac};
use secrecy::SecretString;
use sha2::Sha256;
use watchdesk_model::{Class, Word, names};

use crate::detect::numbers;
use crate::keys::{KeyError, key_bytes};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint(pub [u8; 16]);

impl Fingerprint {
    pub fn from_hex(text: &str) -> Option<Self> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(text, &mut bytes).ok().map(|()| Self(bytes))
    }

    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }
}

/// The key of every stored hash of unmasked content. It is kept outside the database.
#[derive(Clone)]
pub struct FingerprintKey(Hmac<Sha256>);

impl FingerprintKey {
    pub fn from_hex(text: &SecretString) -> Result<Self, KeyError> {
        Hmac::new_from_slice(&*key_bytes(text)?).map(Self).map_err(|_| KeyError::Malformed)
    }

    pub fn fingerprint(&self, value: &str) -> Fingerprint {
        Fingerprint(self.hash(&["fingerprint", &normalised(value)]))
    }

    /// A short hash without letter case and punctuation, and for a phone number without its country's or trunk prefix.
    pub(crate) fn likeness(&self, value: &str, kind: &str) -> Option<i64> {
        const LONGEST: usize = 200;
        const SUBSCRIBER_DIGITS: usize = 8;
        if value.len() > LONGEST {
            return None;
        }
        let folded = names::fold(value.trim());
        let digits: String = folded.chars().filter(char::is_ascii_digit).collect();
        let is_phone = kind == "phone" || (folded.starts_with(['+', '0']) && !folded.contains(char::is_alphabetic));
        let plain = match digits.len().checked_sub(SUBSCRIBER_DIGITS).filter(|_| is_phone) {
            Some(prefix) => digits[prefix..].to_owned(),
            None => folded
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" "),
        };
        // `ann.lee@` and `ann-lee@` are two people, and the fingerprint ignores an address's case already.
        (!plain.is_empty() && !folded.contains('@')).then(|| i64::from_be_bytes(self.hash::<8>(&["likeness", &plain])))
    }

    /// Stored in the database, so that a wrong key is noticed before it makes fingerprints that match nothing.
    pub fn check(&self) -> [u8; 16] {
        self.hash(&["check"])
    }

    pub(crate) fn digest(&self, content: &str) -> String {
        hex::encode(self.hash::<16>(&["digest", content]))
    }

    pub(crate) fn variant(&self, class: Class, kind: &str, value: &str) -> String {
        hex::encode(self.hash::<8>(&["variant", class.as_str(), kind, value]))
    }

    pub(crate) fn hash<const N: usize>(&self, parts: &[&str]) -> [u8; N] {
        let mut mac = self.0.clone();
        for part in parts {
            mac.update(&(part.len() as u32).to_be_bytes());
            mac.update(part.as_bytes());
        }
        let digest = mac.finalize().into_bytes();
        std::array::from_fn(|i| digest[i])
    }
}

/// Without an address's letter case and a number's spacing.
fn normalised(value: &str) -> Cow<'_, str> {
    let value = value.trim();
    if value.contains('@') && !value.contains(char::is_whitespace) {
        return value.to_lowercase().into();
    }
    numbers::compact(value).map_or(value.into(), Cow::Owned)
}
