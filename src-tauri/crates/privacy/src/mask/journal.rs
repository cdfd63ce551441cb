//! A journal's records: parts of a run that are masked and sealed now, and stored later, perhaps by another process.
//!
//! Each is also encrypted as a whole, since a file cannot be masked again when a later record gives a value away.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchdesk_model::{Class, Execution, ExecutionId, Word, marked};

use super::recent::Recent;
use super::{Anchor, Batch, Form, Held, Masked, MaskedExecution, Masker, Shape};
use crate::record_cipher::RecordCipher;
use crate::seal::Sealer;
use crate::{DataKey, Fingerprint, KeyError, PublicKeys, Scope, SealedValue};

const BINDING: &str = "watchdesk/journal/1";

/// Makes the records of one run. They share their data keys.
pub struct Encoder {
    masker: Arc<Masker>,
    sealer: Sealer,
    cipher: RecordCipher,
    run: ExecutionId,
    source: String,
    /// The inputs of unfinished steps in which nothing was found, so that their ends need not search them again.
    harmless: HashMap<String, Value>,
    /// The same for the head, without its time. It comes with every record, and seldom changes.
    harmless_head: Option<Execution>,
}

pub struct Decoded {
    pub source: String,
    /// In marked text.
    pub execution: Execution,
    pub values: Vec<SealedValue>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    source: String,
    execution: Execution,
    values: Vec<RecordedValue>,
}

#[derive(Serialize, Deserialize)]
struct RecordedValue {
    mark: String,
    key: (i64, String),
    ciphertext: String,
    held: Vec<RecordedHeld>,
    likeness: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct RecordedHeld {
    fingerprint: String,
    class: String,
    kind: String,
    length: usize,
    shape: Option<RecordedShape>,
    in_names: bool,
}

#[derive(Serialize, Deserialize)]
struct RecordedShape {
    anchor: i64,
    form: String,
    count: u32,
    check: u32,
    margins: (u32, u32),
}

fn cipher(masker: &Masker, run: &ExecutionId) -> RecordCipher {
    RecordCipher::new(&masker.key.hash(&["journal", run.as_str()]))
}

impl Encoder {
    pub fn new(masker: Arc<Masker>, run: ExecutionId, source: String) -> Self {
        masker.recent.get_or_init(Recent::default);
        let (sealer, cipher) = (Sealer::default(), cipher(&masker, &run));
        Self { masker, sealer, cipher, run, source, harmless: HashMap::new(), harmless_head: None }
    }

    /// Takes the run's head and the steps that have changed, in clear, and appends their record to `out`.
    pub fn encode(
        &mut self,
        mut head: Execution,
        scope: &Scope,
        to: PublicKeys,
        out: &mut Vec<u8>,
    ) -> Result<(), KeyError> {
        let (mut steps, updated_at, mut inputs) = (std::mem::take(&mut head.steps), head.updated_at.take(), Vec::new());
        for step in &mut steps {
            let known = self.harmless.remove(&step.id);
            let set_aside = step.input.take_if(|input| known.as_ref() == Some(&*input));
            inputs.push((step.id.clone(), set_aside, step.input.clone().filter(|_| !step.status.is_finished())));
        }
        let is_known = self.harmless_head.as_ref() == Some(&head);
        let searched = if is_known {
            // Only these bear on the steps.
            Execution { status: head.status, classifications: head.classifications.clone(), ..Execution::default() }
        } else {
            head.clone()
        };
        let mut masked = self.masker.batch().mask(Execution { steps, ..searched }, scope);
        if !is_known {
            let clear = std::mem::replace(&mut head, std::mem::take(&mut masked.head.0));
            self.harmless_head = Some(clear).filter(|clear| *clear == head);
        } else if masked.has_masks() {
            masked.mask_in_place(&mut head);
        }
        let mut steps = Vec::new();
        for (Masked(mut step), (id, set_aside, clear)) in std::mem::take(&mut masked.steps).into_iter().zip(inputs) {
            if let Some(input) = set_aside {
                step.input = Some(input);
                if masked.has_masks() {
                    masked.mask_in_place(&mut step);
                }
            }
            self.harmless.extend(clear.filter(|clear| step.input.as_ref() == Some(clear)).map(|input| (id, input)));
            steps.push(step);
        }
        let values = masked.values.seal(&self.run, &masked.copies.sought, &mut self.sealer, to)?;
        let record = Record {
            source: self.source.clone(),
            execution: Execution { steps, updated_at, ..head },
            values: values.into_iter().map(RecordedValue::of).collect(),
        };
        self.cipher.encrypt(BINDING, out, |out| serde_json::to_writer(out, &record))
    }
}

impl Batch<'_> {
    /// One record, for what must wait before it can be stored. [`Masker::decode`] reads it.
    pub fn record(&mut self, run: &ExecutionId, masked: MaskedExecution, to: PublicKeys) -> Result<Vec<u8>, KeyError> {
        let values = self.seal(run, &masked, to)?.into_iter().map(RecordedValue::of).collect();
        let execution = Execution { steps: masked.steps.into_iter().map(|step| step.0).collect(), ..masked.head.0 };
        let record = Record { source: String::new(), execution, values };
        let mut out = Vec::new();
        cipher(self.masker, run).encrypt(BINDING, &mut out, |out| serde_json::to_writer(out, &record))?;
        Ok(out)
    }
}

impl Masker {
    /// `None` if it is damaged, or no record of this run.
    pub fn decode(&self, run: &ExecutionId, record: &[u8]) -> Option<Decoded> {
        let json = cipher(self, run).decrypt(BINDING, record)?;
        let mut reader = serde_json::Deserializer::from_slice(&json);
        // A payload at the nesting limit is deeper than that inside its record.
        reader.disable_recursion_limit();
        let Record { source, execution, values } = Record::deserialize(&mut reader).ok()?;
        Some(Decoded { source, execution, values: values.into_iter().map(RecordedValue::read).collect::<Option<_>>()? })
    }
}

impl RecordedValue {
    fn of(SealedValue { mask, key, ciphertext, held, likeness }: SealedValue) -> Self {
        let (key, held) = ((key.id, hex::encode(&key.sealed)), held.into_iter().map(RecordedHeld::of).collect());
        Self { mark: mask.mark(), key, ciphertext: hex::encode(ciphertext), held, likeness }
    }

    fn read(self) -> Option<SealedValue> {
        let mask = marked::masks(&self.mark).next()?;
        Some(SealedValue {
            mask,
            key: Arc::new(DataKey { id: self.key.0, sealed: hex::decode(self.key.1).ok()? }),
            ciphertext: hex::decode(self.ciphertext).ok()?,
            held: self.held.into_iter().map(RecordedHeld::read).collect::<Option<_>>()?,
            likeness: self.likeness,
        })
    }
}

impl RecordedHeld {
    fn of(Held { fingerprint, class, kind, length, shape, in_names }: Held) -> Self {
        let shape = shape.map(|Shape { anchor, form, count, check, margins }| RecordedShape {
            anchor: anchor.0,
            form: form.as_str().to_owned(),
            count,
            check,
            margins,
        });
        Self { fingerprint: fingerprint.to_hex(), class: class.as_str().to_owned(), kind, length, shape, in_names }
    }

    fn read(self) -> Option<Held> {
        let Self { fingerprint, class, kind, length, shape, in_names } = self;
        let shape = match shape {
            Some(RecordedShape { anchor, form, count, check, margins }) => {
                Some(Shape { anchor: Anchor(anchor), form: Form::parse(&form)?, count, check, margins })
            }
            None => None,
        };
        let (fingerprint, class) = (Fingerprint::from_hex(&fingerprint)?, Class::parse(&class)?);
        Some(Held { fingerprint, class, kind, length, shape, in_names })
    }
}
