//! Turns an execution in clear into one that may be stored.

mod copies;
mod growing;
mod joining;
pub mod journal;
mod note;
mod part;
mod places;
mod recent;
mod restore;
mod seen;
mod split;
mod streams;
mod text;
mod turns;
mod values;
mod view;
mod whole;

use std::sync::OnceLock;

use watchdesk_model::fields::Part;
use watchdesk_model::marked::Mask;
use watchdesk_model::{Execution, ExecutionId, Status, Step};

use crate::detect::escapes::Decoded;
use crate::seal::Sealer;
use crate::{Fingerprint, FingerprintKey, KeyError, PublicKeys, Rules, Scope, SealedValue, detect};
use copies::Copies;
use recent::Recent;
use text::{Scan, Target};
use values::Values;
use whole::Whole;

pub(crate) use copies::spellings::is_personal;
pub use copies::{Anchor, Form, Held, Shape, StoredAnchors};
pub use growing::Speech;
pub use note::Note;
pub(crate) use places::Places;
pub use turns::{Gathered, PastLimit, Turn};

/// Something in which every string is marked text and no protected value is left.
#[derive(Debug, Clone, PartialEq)]
pub struct Masked<T>(T);

impl<T> std::ops::Deref for Masked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Masker {
    key: FingerprintKey,
    /// Set once it writes a journal: what goes in there is masked again when it is stored.
    recent: OnceLock<Recent>,
}

impl Masker {
    pub fn new(key: FingerprintKey) -> Self {
        Self { key, recent: OnceLock::new() }
    }

    pub fn fingerprint(&self, value: &str) -> Fingerprint {
        self.key.fingerprint(value)
    }

    pub fn outbox_key(&self) -> crate::OutboxKey {
        crate::OutboxKey::of(&self.key)
    }

    /// Whether a mask took the place of exactly this text, which may be written with escapes.
    pub fn is_behind(&self, mask: &Mask, text: &str) -> bool {
        let is = |text: &str| self.key.variant(mask.class, &mask.kind, text) == mask.variant;
        is(text) || Decoded::of(text).is_some_and(|decoded| is(&decoded.text))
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
        Batch { masker: self, sealer: Sealer::default() }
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
    /// The index that the first of them had in its document.
    pub first_step: usize,
    values: Values<'a>,
    copies: Copies<'a>,
    /// It came in clear, and not from the store.
    is_new: bool,
    bytes: usize,
}

impl<'a> Batch<'a> {
    /// Masks an execution that is in clear.
    pub fn mask(&self, execution: Execution, scope: &Scope) -> MaskedExecution<'a> {
        self.mask_as(execution, scope, None)
    }

    fn mask_as(&self, mut execution: Execution, scope: &Scope, turn: Option<&Turn>) -> MaskedExecution<'a> {
        let exported = restore::Exported::new(std::mem::take(&mut execution.protected));
        let mut masked = MaskedExecution::of_execution(execution, &self.masker.key, true);
        masked.values.most_values = turn.map_or(usize::MAX, |turn| turn.most_values);
        masked.values.recent = self.masker.recent.get();
        let MaskedExecution { head: Masked(head), steps, values, .. } = &mut masked;
        let (of_head, count) = (Places::of(head), steps.len());
        for (at, Masked(step)) in steps.iter_mut().enumerate() {
            let index = turn.map_or(Some(at), |turn| turn.index(at, count)).unwrap_or(usize::MAX);
            let (places, labels) = (Places::of_step(&of_head, index, step), exported.of(Some(&step.id)));
            step.visit(&mut Whole::new(places, Some(labels), scope, values));
        }
        head.visit(&mut Whole::new(of_head, Some(exported.of(None)), scope, values));
        if matches!(head.status, Status::Running | Status::Failed | Status::Cancelled) {
            let mut steps: Vec<_> = steps.iter_mut().map(|step| &mut step.0).collect();
            split::mask_unfinished(head, &mut steps, &mut Scan::new(values, Target::Values(scope), true));
        }
        masked.scan(scope);
        masked
    }

    /// Masks what today's rules find in an execution that was read from the store.
    pub fn mask_stored(&self, stored: Execution, scope: &Scope) -> MaskedExecution<'a> {
        let mut masked = MaskedExecution::of_execution(stored, &self.masker.key, false);
        masked.apply(scope);
        masked
    }

    /// A keyed hash of content in clear, as 32 hex digits.
    pub fn digest(&self, content: &str) -> String {
        self.masker.key.digest(content)
    }

    /// Encrypts the values that masking took out. `to` must be read in the transaction that stores them.
    pub fn seal<Head>(
        &mut self,
        id: &ExecutionId,
        masked: &MaskedExecution<Head>,
        to: PublicKeys,
    ) -> Result<Vec<SealedValue>, KeyError> {
        masked.values.seal(id, &masked.copies.sought, &mut self.sealer, to)
    }
}

impl<'a> MaskedExecution<'a> {
    fn of_execution(mut head: Execution, key: &'a FingerprintKey, is_new: bool) -> Self {
        let steps = std::mem::take(&mut head.steps).into_iter().map(Masked).collect();
        Self { steps, ..Self::new(head, Values::new(key), is_new) }
    }
}

impl<'a, Head: Part> MaskedExecution<'a, Head> {
    fn new(head: Head, values: Values<'a>, is_new: bool) -> Self {
        Self {
            head: Masked(head),
            steps: Vec::new(),
            first_step: 0,
            values,
            copies: Copies::default(),
            is_new,
            bytes: 0,
        }
    }

    fn visit(head: &mut Masked<Head>, steps: &mut [Masked<Step>], scan: &mut Scan) {
        let mut steps: Vec<_> = steps.iter_mut().map(|step| &mut step.0).collect();
        // First, or a detector would mask the half of a value that looks like a whole one.
        split::mask(&mut head.0, &mut steps, scan);
        head.0.visit(scan);
        steps.into_iter().for_each(|step| step.visit(scan));
    }

    /// Copies come second, since a value that only its surroundings give away may stand bare before them.
    fn scan(&mut self, scope: &Scope) {
        let Self { head, steps, values, copies, is_new, bytes, .. } = self;
        let mut scan = Scan::new(values, Target::Values(scope), *is_new);
        Self::visit(head, steps, &mut scan);
        *bytes = scan.bytes;
        if values.past_limit.is_some() {
            return;
        }
        *copies = Copies::new(values.key, &values.spreading, |text| values.is_allowed(text, scope));
        if !values.spreading.is_empty() {
            values.note_secrets(copies.sought.iter().map(|one| &one.held), copies);
            Self::visit(head, steps, &mut Scan::new(values, Target::Copies(copies), *is_new));
        }
    }

    /// Masks what these rules find in addition.
    pub fn apply(&mut self, scope: &Scope) {
        let Self { head, steps, values, .. } = self;
        let of_head = Places::of(&head.0).if_deep();
        for Masked(step) in steps {
            // These may be only some of the steps, so an index would mislead.
            let places = Places::of_step(&of_head, usize::MAX, step).if_deep();
            step.visit(&mut Whole::new(places, None, scope, values));
        }
        head.0.visit(&mut Whole::new(of_head, None, scope, values));
        self.scan(scope);
    }

    pub fn has_masks(&self) -> bool {
        self.values.any()
    }
}
