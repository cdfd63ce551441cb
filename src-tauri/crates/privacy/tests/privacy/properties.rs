use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;
use watchdesk_model::marked;

use crate::support::Vault;

const VALUES: [&str; 6] = [
    "maria.keller@example.com",
    "4111 1111 1111 1111",
    "DE89370400440532013000",
    "+41 44 555 01 23",
    "sk-test-FAKE0000aaaa1111bbbb2222cccc3333",
    "eyJhbGciOiJub25lIn0.eyJzdWIiOiJkZW1vIn0.c2lnbmF0dXJl",
];

/// Pieces that detectors, escapes and marks react to, in any order.
fn awkward(with_escapes: bool) -> impl Strategy<Value = String> {
    let mut pieces = vec![
        "\u{FDD0}",
        "\u{FDD1}",
        "secret:email:aa:bb:",
        "password",
        "=",
        ": ",
        "\"",
        "'",
        "@",
        "://",
        "a",
        "é",
        "語",
        "😀",
        "4111",
        " ",
        "\n",
        "+",
        "1",
        ".",
        "{",
        "}",
        "[",
        "data:",
        ";base64,",
        "Bearer ",
        "DE89",
        "-",
        " is ",
        "key",
        "example.com",
    ];
    pieces.extend(VALUES);
    if with_escapes {
        pieces.extend(["\\", "\\u", "\\ud83d", "\\ude00", "\\n", "%", "%40", "%C3", "%A9", "00e9"]);
    }
    prop::collection::vec(select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn opening_every_mask_gives_the_text_back(text in awkward(false)) {
        let vault = Vault::new();
        let outcome = vault.mask(json!({"output": text}));
        let opened = outcome.written(|mask| vault.open(&outcome, mask));
        prop_assert_eq!(opened["output"].as_str(), Some(text.as_str()));
    }

    #[test]
    fn a_value_is_masked_in_any_text_and_any_depth_of_json(
        before in awkward(true), value in select(VALUES.to_vec()), after in awkward(true), depth in 0..3,
    ) {
        let text = (0..depth).fold(format!("{before},\n{value}\n,{after}"), |text, _| json!({"k": text}).to_string());
        let outcome = Vault::new().mask(json!({"output": text}));
        let output = outcome.execution.output.unwrap();
        let left = marked::render_with(output.as_str().unwrap(), |_| "#".to_owned());
        prop_assert!(!left.contains(&format!("n{value}\\")) && !left.contains(&format!("\n{value}\n")), "{left}");
    }

    #[test]
    fn a_protected_text_leaves_no_copy(name in "[Q-Z][g-z]{3,8}( [Q-Z]é[g-z]{2,8})?", before in "[a-z ,]{0,9}", after in "[a-z ,]{0,9}") {
        let copy = format!("{before}{name}{after}");
        let outcome = Vault::new().mask(json!({
            "input": {"name": name},
            "classifications": [{"path": "/input/name", "class": "sensitive"}],
            "steps": [{"id": "a", "name": copy, "output": {copy.clone(): json!({"k": copy}).to_string()}}],
        }));
        prop_assert!(!serde_json::to_string(&outcome.execution).unwrap().contains(&name));
    }

    #[test]
    fn masking_is_repeatable(text in awkward(true)) {
        let fields = json!({"input": {"password": text, text.clone(): [text]}});
        prop_assert_eq!(Vault::new().mask(fields.clone()).execution, Vault::new().mask(fields).execution);
    }
}
