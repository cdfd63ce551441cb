//! Turns an execution in clear into one that may be stored.

mod copies;
mod growing;
mod note;
mod part;
mod places;
mod restore;
mod text;
mod values;
mod whole;

use std::collections::HashSet;

use watchdesk_model::fields::{Part, Visitor};
use watchdesk_model::{Class, Execution, ExecutionId, Step};

use crate::seal::Sealer;
use crate::{Fingerprint, FingerprintKey, KeyError, PublicKeys, Rules, Scope, SealedValue, detect};
use copies::{Copies, HeldCopies};
use text::Scan;
use values::Values;
use whole::Whole;

pub use growing::Speech;
pub use note::Note;
pub(crate) use places::Places;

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

    pub fn fingerprint(&self, value: &str) -> Fingerprint {
        self.key.fingerprint(value)
    }

    /// How the allow-list stores a value: its fingerprint, and what its mask would show.
    pub fn allow_entry(&self, value: &str) -> String {
        let hint = detect::find(value)
            .pop()
            .map(|hit| format!(" {} {}", hit.kind, values::hint(&hit.value, hit.class, &hit.kind)));
        format!("{}{}{}", Rules::FINGERPRINT, self.fingerprint(value).to_hex(), hint.unwrap_or_default().trim_end())
    }

    /// How a rule stores the one text that it masks.
    pub fn value_entry(&self, value: &str) -> String {
        format!("{}{} {}", Rules::FINGERPRINT, self.fingerprint(value).to_hex(), value.trim().len())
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
pub struct MaskedExecution<'a, Head = Execution> {
    pub head: Masked<Head>,
    pub steps: Vec<Masked<Step>>,
    values: Values<'a>,
    copies: Copies,
    /// The stored values whose copies have been looked for.
    searched: HashSet<(Fingerprint, Class)>,
}

impl<'a> Batch<'a> {
    /// Masks an execution that is in clear.
    pub fn mask(&self, mut execution: Execution, scope: &Scope) -> MaskedExecution<'a> {
        let exported = restore::Exported::new(std::mem::take(&mut execution.protected));
        let mut masked = MaskedExecution::new(execution, &self.masker.key);
        let MaskedExecution { head: Masked(head), steps, values, .. } = &mut masked;
        let of_head = Places::of(head);
        for (index, Masked(step)) in steps.iter_mut().enumerate() {
            let (places, labels) = (Places::of_step(&of_head, index, step), exported.of(Some(&step.id)));
            step.visit(&mut Whole::new(places, Some(labels), scope, values));
        }
        head.visit(&mut Whole::new(of_head, Some(exported.of(None)), scope, values));
        masked.scan(scope);
        masked
    }

    /// Masks what today's rules find in an execution that was read from the store.
    pub fn mask_stored(&self, stored: Execution, scope: &Scope) -> MaskedExecution<'a> {
        let mut masked = MaskedExecution::new(stored, &self.masker.key);
        masked.apply(scope);
        masked
    }

    /// A keyed hash of content in clear, as 32 hex digits.
    pub fn digest(&self, content: &str) -> String {
        self.masker.key.digest(content)
    }

    /// Encrypts the values that masking took out.
    pub fn seal<Head>(
        &mut self,
        id: &ExecutionId,
        masked: &MaskedExecution<Head>,
    ) -> Result<Vec<SealedValue>, KeyError> {
        masked.values.seal(id, &mut self.sealer)
    }
}

impl<'a> MaskedExecution<'a> {
    fn new(mut head: Execution, key: &'a FingerprintKey) -> Self {
        let steps = std::mem::take(&mut head.steps).into_iter().map(Masked).collect();
        Self { head: Masked(head), steps, values: Values::new(key), copies: Copies::new(&[]), searched: HashSet::new() }
    }
}

impl<Head: Part> MaskedExecution<'_, Head> {
    fn visit(head: &mut Masked<Head>, steps: &mut [Masked<Step>], visitor: &mut dyn Visitor) {
        head.0.visit(visitor);
        steps.iter_mut().for_each(|step| step.0.visit(visitor));
    }

    fn scan(&mut self, scope: &Scope) {
        let Self { head, steps, values, copies, .. } = self;
        let known = values.spreading.len();
        *copies = Copies::new(&values.spreading);
        Self::visit(head, steps, &mut Scan::with_detectors(values, copies, scope));
        // A secret that only its surroundings gave away may also stand bare in what was scanned before it.
        if values.spreading.len() > known {
            *copies = Copies::new(&values.spreading);
            Self::visit(head, steps, &mut Scan::new(values, copies));
        }
    }

    /// Masks what these rules find in addition.
    pub fn apply(&mut self, scope: &Scope) {
        let Self { head, steps, values, .. } = self;
        head.0.visit(&mut Whole::new(Places::default(), None, scope, values));
        steps.iter_mut().for_each(|step| step.0.visit(&mut Whole::new(Places::default(), None, scope, values)));
        self.scan(scope);
    }

    /// Masks the copies of values that earlier parts of the execution brought.
    pub fn mask_copies_of(&mut self, held: &[Held]) {
        let is_new =
            |held: &&Held| !self.values.spreads_as(held) && self.searched.insert((held.fingerprint, held.class));
        let unknown: Vec<_> = held.iter().filter(is_new).cloned().collect();
        if unknown.is_empty() {
            return;
        }
        let copies = HeldCopies::new(self.values.key, unknown);
        Self::visit(&mut self.head, &mut self.steps, &mut Scan::new(&mut self.values, &copies));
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
