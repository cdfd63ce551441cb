use secrecy::ExposeSecret;
use serde_json::{Value, json};
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::marked::{self, Mask};
use watchdesk_model::{Class, Execution, ExecutionId};
use watchdesk_privacy::detect::redact;
use watchdesk_privacy::{ClassKey, FingerprintKey, Masker, Place, PublicKeys, Rules, SealedValue};

pub struct Vault {
    pub masker: Masker,
    pub sensitive: ClassKey,
    pub secret: ClassKey,
}

pub struct Outcome {
    pub execution: Execution,
    pub sealed: Vec<SealedValue>,
}

pub fn id() -> ExecutionId {
    ExecutionId::of("test", "run")
}

pub fn fingerprint_key() -> FingerprintKey {
    FingerprintKey::from_hex(&"07".repeat(32).into()).unwrap()
}

impl Vault {
    pub fn new() -> Self {
        let (sensitive, secret) = (ClassKey::generate(), ClassKey::generate());
        Self { masker: Masker::new(fingerprint_key()), sensitive, secret }
    }

    pub fn public(&self) -> PublicKeys {
        PublicKeys { sensitive: self.sensitive.public(), secret: self.secret.public() }
    }

    pub fn mask(&self, fields: Value) -> Outcome {
        let mut document = json!({"id": "run", "status": "completed"});
        document.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let mut batch = self.masker.batch();
        let masked = batch.mask(serde_json::from_str(&document.to_string()).unwrap(), &Rules::default().everywhere());
        let steps = masked.steps.iter().map(|step| (**step).clone()).collect();
        Outcome {
            sealed: batch.seal(&id(), &masked, self.public()).unwrap(),
            execution: Execution { steps, ..(*masked.head).clone() },
        }
    }

    pub fn open(&self, outcome: &Outcome, mask: &Mask) -> String {
        let sealed = outcome.sealed.iter().find(|sealed| sealed.mask == *mask).expect("every mark has a sealed value");
        let key = if mask.class == Class::Secret { &self.secret } else { &self.sensitive };
        key.open(Place { execution: &id(), mask }, &sealed.key, &sealed.ciphertext).unwrap().expose_secret().to_owned()
    }
}

impl Outcome {
    /// The execution as JSON, with each mask written by `write`.
    pub fn written(&self, write: impl Fn(&Mask) -> String) -> Value {
        let mut execution = self.execution.clone();
        let mut render =
            |_: &[String], _: Role, text: &mut String| *text = marked::render_with(text, &write).into_owned();
        execution.visit(&mut render);
        execution.steps.iter_mut().for_each(|step| step.visit(&mut render));
        serde_json::to_value(execution).unwrap()
    }

    pub fn kinds(&self) -> Value {
        self.written(|mask| format!("<{}>", mask.kind))
    }

    pub fn classes(&self) -> Value {
        self.written(|mask| format!("<{}>", mask.class))
    }
}

/// In each text, `⟦kind|value⟧` is masked and nothing else is.
#[track_caller]
pub fn assert_masks(labelled: &[&str]) {
    let wrong = labelled.iter().filter_map(|labelled| {
        let mut pieces = labelled.split('⟦');
        let mut text = pieces.next().unwrap().to_owned();
        let mut wanted = text.clone();
        for (kind, rest) in pieces.map(|piece| piece.split_once('|').unwrap()) {
            let (value, after) = rest.split_once('⟧').unwrap();
            text.extend([value, after]);
            wanted += &format!("[masked:{kind}]{after}");
        }
        (redact(&text) != wanted).then(|| format!("{labelled}\n  gave {}\n", redact(&text)))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
