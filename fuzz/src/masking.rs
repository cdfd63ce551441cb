//! Masking any text loses none of it, and spares no address that stands on a line of its own.

use std::sync::LazyLock;

use secrecy::ExposeSecret;
use serde_json::json;
use watchdesk_model::marked::{self, Mask};
use watchdesk_model::{Class, Execution, ExecutionId};
use watchdesk_privacy::{ClassKey, FingerprintKey, Masker, Place, PublicKeys, Rules, random_hex};

const PLANTED: &str = "planted.zq7@example.org";

struct Vault {
    masker: Masker,
    sensitive: ClassKey,
    secret: ClassKey,
}

static VAULT: LazyLock<Vault> = LazyLock::new(|| {
    let (sensitive, secret) = (ClassKey::generate(), ClassKey::generate());
    let key = FingerprintKey::from_hex(&random_hex()).expect("a new key is whole");
    Vault { masker: Masker::new(key), sensitive, secret }
});

pub fn mask(input: &[u8]) {
    let given = String::from_utf8_lossy(input);
    let (id, rules, mut batch) = (ExecutionId::of("fuzz", "run"), Rules::default(), VAULT.masker.batch());
    let text = format!("{given},\n{PLANTED}\n");
    // As JSON, the same bytes reach keys, numbers and the rules that go by key.
    let structured = serde_json::from_str(&given).unwrap_or_else(|_| json!({&*given: given}));
    let execution = Execution { id: "run".to_owned(), input: Some(structured), ..Execution::default() };
    batch.mask(execution.clone(), &rules.everywhere());

    let masked = batch.mask(Execution { input: None, output: Some(json!(text)), ..execution }, &rules.everywhere());
    let stored = masked.head.output.as_ref().and_then(|output| output.as_str()).expect("a text stays a text");
    assert!(!marked::render(stored).contains(&format!("\n{PLANTED}\n")), "an address is left in clear");

    // A value that was written with escapes is revealed without them.
    if !text.contains(['\\', '%']) {
        let public = PublicKeys { sensitive: VAULT.sensitive.public(), secret: VAULT.secret.public() };
        let sealed = batch.seal(&id, &masked, public).expect("values can be sealed");
        let open = |mask: &Mask| {
            let one = sealed.iter().find(|one| one.mask == *mask).expect("every mask has its sealed value");
            let key = if mask.class == Class::Secret { &VAULT.secret } else { &VAULT.sensitive };
            let opened = key.open(Place { execution: &id, mask }, &one.key, &one.ciphertext);
            opened.expect("a sealed value opens").expose_secret().to_owned()
        };
        assert_eq!(marked::render_with(stored, open), text, "revealing every mask gives the text back");
    }
}
