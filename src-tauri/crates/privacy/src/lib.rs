//! Detectors, masking and sealing. Only this crate can make the [`Masked`] values that the store accepts.

pub mod detect;
mod fingerprint;
mod holder;
mod keyring;
mod keys;
mod mask;
mod outbox;
mod placeholder;
mod record_cipher;
mod rules;
mod seal;
mod sought;
mod visibility;

pub use fingerprint::{Fingerprint, FingerprintKey};
pub use holder::{BACKUP_HOLDER, Holder, HolderKey, RecoveryCode};
pub use keyring::{Keyring, RetiredKey};
pub use keys::{ClassKey, KeyError, PublicKeys, random_hex};
pub use mask::{
    Anchor, Batch, Form, Gathered, Held, Masked, MaskedExecution, Masker, Note, PastLimit, Shape, Speech,
    StoredAnchors, Turn, journal,
};
pub use outbox::{OutboxKey, OutboxSealer};
pub use rules::{RuleError, Rules, Scope};
pub use seal::{DataKey, Place, SealedValue};
pub use sought::{Likeness, MaskedWords, Sighting, Sought};
pub use visibility::DeclaredPlaces;

/// Raise it when the detectors find more than they did, and stored data is masked again after the upgrade.
pub const MASKING_VERSION: u32 = 1;
