//! Detectors, masking and sealing. Only this crate can make the [`Masked`] values that the store accepts.

pub mod detect;
mod fingerprint;
mod keys;
mod mask;
mod seal;

pub use fingerprint::{Fingerprint, FingerprintKey};
pub use keys::{ClassKey, KeyError, PublicKeys, random_hex};
pub use mask::{Batch, Held, Masked, MaskedExecution, Masker};
pub use seal::{DataKey, Place, SealedValue};
