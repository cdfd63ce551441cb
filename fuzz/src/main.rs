//! libFuzzer's entry. `WATCHDESK_FUZZ` names the target.

#![no_main]

use std::sync::LazyLock;

use watchdesk_fuzz::{Target, target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("WATCHDESK_FUZZ").unwrap_or_default();
    target(&name).expect("WATCHDESK_FUZZ should be import, otlp, mask or query")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
