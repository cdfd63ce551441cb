//! A masker that writes a journal remembers what it has found.

use std::sync::Arc;

use serde_json::json;
use watchdesk_privacy::journal::Encoder;

use crate::support::{Vault, id};

#[test]
fn a_text_that_comes_again_is_masked_for_where_it_stands_now() {
    let (plain, vault) = (Vault::new(), Vault::new());
    let masker = Arc::new(vault.masker);
    drop(Encoder::new(masker.clone(), id(), "crm".to_owned()));
    let remembering = Vault { masker: Arc::into_inner(masker).unwrap(), ..vault };
    let rest = "is what the form says, and the rest of this line is only here to make it long";
    let texts = ["415-555-0123", "415-555-0124", "ida.berg@example.org", r"x\nida@example.org", "Maria Keller"];

    let mut seen = Vec::new();
    for key in ["text", "order_id", "text"] {
        for text in texts {
            let fields = json!({"input": {key: format!("{text} {rest}")}});
            let masked = remembering.mask(fields.clone());
            assert_eq!(masked.execution, plain.mask(fields).execution);
            seen.push(masked.kinds()["input"][key].clone());
        }
    }
    assert_eq!(seen[0], format!("<phone> {rest}"));
    assert_ne!(seen[0], seen[texts.len()]);
}
