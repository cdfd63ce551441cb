//! A journal's records: parts of a run that are masked and sealed now, and stored later, perhaps by another process.
//!
//! Each is also encrypted as a whole, since a file cannot be masked again when a later record gives a value away.

use std::collections::HashMap;
use std::sync::Arc;

use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchdesk_model::{Class, Execution, ExecutionId, Word, marked};

use super::recent::Recent;
use super::{Anchor, Form, Held, Masked, Masker, Shape};
use crate::seal::{Sealer, decrypt, encrypt};
use crate::{DataKey, Fingerprint, KeyError, PublicKeys, Scope, SealedValue};

const BINDING: &str = "watchdesk/journal/1";

/// Makes the records of one run. They share their data keys.
pub struct Encoder {
    masker: Arc<Masker>,
    sealer: Sealer,
    cipher: ChaCha20Poly1305,
    run: ExecutionId,
    source: String,
    /// The inputs of unfinished steps in which nothing was found, so that their ends need not search them again.
    harmless: HashMap<String, Value>,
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

fn cipher(masker: &Masker, run: &ExecutionId) -> ChaCha20Poly1305 {
    ChaCha20Poly1305::new(&masker.key.hash::<32>(&["journal", run.as_str()]).into())
}

impl Encoder {
    pub fn new(masker: Arc<Masker>, run: ExecutionId, source: String) -> Self {
        masker.recent.get_or_init(Recent::default);
        let (sealer, cipher) = (Sealer::default(), cipher(&masker, &run));
        Self { masker, sealer, cipher, run, source, harmless: HashMap::new() }
    }

    /// Takes the run's head and the steps that have changed, in clear.
    pub fn encode(&mut self, mut execution: Execution, scope: &Scope, to: PublicKeys) -> Result<Vec<u8>, KeyError> {
        let mut inputs = Vec::new();
        for step in &mut execution.steps {
            let known = self.harmless.remove(&step.id);
            let set_aside = step.input.take_if(|input| known.as_ref() == Some(&*input));
            inputs.push((step.id.clone(), set_aside, step.input.clone().filter(|_| !step.status.is_finished())));
        }
        let mut masked = self.masker.batch().mask(execution, scope);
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
            execution: Execution { steps, ..masked.head.0 },
            values: values.into_iter().map(RecordedValue::of).collect(),
        };
        encrypt(&self.cipher, BINDING, &serde_json::to_vec(&record).map_err(|_| KeyError::Seal)?)
    }
}

impl Masker {
    /// `None` if it is damaged, or no record of this run.
    pub fn decode(&self, run: &ExecutionId, record: &[u8]) -> Option<Decoded> {
        let json = decrypt(&cipher(self, run), BINDING, record).ok()?;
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
