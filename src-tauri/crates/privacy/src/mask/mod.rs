//! Turns an execution in clear into one that may be stored.

mod copies;
mod places;
mod restore;
mod text;
mod values;

use watchdesk_model::fields::Part;
use watchdesk_model::{Class, Execution, ExecutionId, Step};

use crate::seal::Sealer;
use crate::{Fingerprint, FingerprintKey, KeyError, PublicKeys, SealedValue};
use copies::{Copies, HeldCopies};
use places::Places;
use text::Scan;
use values::Values;

/// Something in which every string is marked text and no protected value is left.
#[derive(Debug, Clone, PartialEq)]
pub struct Masked<T>(T);

impl<T> std::ops::Deref for Masked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A stored value of an execution whose copies must be masked. Only its fingerprint and length are known.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Held {
    pub fingerprint: Fingerprint,
    pub class: Class,
    pub kind: String,
    pub length: usize,
}

pub struct Masker {
    key: FingerprintKey,
    public: PublicKeys,
}

impl Masker {
    pub fn new(key: FingerprintKey, public: PublicKeys) -> Self {
        Self { key, public }
    }

    /// Executions that are masked together share their data keys.
    pub fn batch(&self) -> Batch<'_> {
        Batch { masker: self, sealer: Sealer::new(self.public) }
    }
}

pub struct Batch<'a> {
    masker: &'a Masker,
    sealer: Sealer,
}

/// What arrived of one execution, masked. It still holds the clear values until [`Batch::seal`].
pub struct MaskedExecution<'a> {
    pub head: Masked<Execution>,
    pub steps: Vec<Masked<Step>>,
    values: Values<'a>,
    copies: Copies,
}

impl<'a> Batch<'a> {
    pub fn mask(&self, mut head: Execution) -> MaskedExecution<'a> {
        let mut steps = std::mem::take(&mut head.steps);
        let exported = restore::Exported::new(std::mem::take(&mut head.protected));
        let mut values = Values::new(&self.masker.key);

        for (index, step) in steps.iter_mut().enumerate() {
            Places::of_step(&head, index, step).mask(step, exported.of(Some(&step.id)), &mut values);
        }
        Places::of(&head).mask(&mut head, exported.of(None), &mut values);

        let mut copies = Copies::new(&values.spreading);
        let known = values.spreading.len();
        let mut everywhere = |scan: &mut Scan| {
            head.visit(scan);
            steps.iter_mut().for_each(|step| step.visit(scan));
        };
        everywhere(&mut Scan::with_detectors(&mut values, &copies));
        // A secret that only its surroundings gave away may also stand bare in what was scanned before it.
        if values.spreading.len() > known {
            copies = Copies::new(&values.spreading);
            everywhere(&mut Scan::new(&mut values, &copies));
        }
        MaskedExecution { head: Masked(head), steps: steps.into_iter().map(Masked).collect(), values, copies }
    }

    /// Encrypts the values that masking took out.
    pub fn seal(&mut self, id: &ExecutionId, masked: &MaskedExecution) -> Result<Vec<SealedValue>, KeyError> {
        masked.values.seal(id, &mut self.sealer)
    }
}

impl MaskedExecution<'_> {
    /// Masks the copies of values that earlier parts of the execution brought.
    pub fn mask_copies_of(&mut self, held: &[Held]) {
        let unknown: Vec<_> = held.iter().filter(|held| !self.values.spreads_as(held)).cloned().collect();
        if unknown.is_empty() {
            return;
        }
        let copies = HeldCopies::new(self.values.key, unknown);
        let mut scan = Scan::new(&mut self.values, &copies);
        self.head.0.visit(&mut scan);
        self.steps.iter_mut().for_each(|step| step.0.visit(&mut scan));
    }

    pub fn has_masks(&self) -> bool {
        self.values.any()
    }

    /// Whether this brings protected values that the stored parts have not been searched for.
    pub fn adds_to(&self, held: &[Held]) -> bool {
        self.values.adds_to(held)
    }

    /// Masks the copies of this arrival's values in a stored part. `None` if there are none.
    pub fn mask_copies_in<T: Part>(&mut self, mut stored: T) -> Option<Masked<T>> {
        let mut scan = Scan::new(&mut self.values, &self.copies);
        stored.visit(&mut scan);
        scan.changed.then_some(Masked(stored))
    }
}
