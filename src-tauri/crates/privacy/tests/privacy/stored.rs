//! A rule hides the same text whether it was there when a run arrived, or is applied to the stored run.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::{Execution, marked};
use watchdesk_privacy::Rules;

use crate::support::Vault;

fn rules(masking: Value) -> Rules {
    Rules::compile(&serde_json::from_value(masking).unwrap()).unwrap()
}

/// With one `#` for each stretch of masks: a stored mask stays, since nothing can open it to make a longer one.
fn hidden(mut execution: Execution) -> Value {
    execution.visit(&mut |_: &[String], _: Role, text: &mut String| {
        *text = marked::render_with(text, |_| "#".to_owned()).into_owned();
        while text.contains("##") {
            *text = text.replace("##", "#");
        }
    });
    json!([execution.input, execution.output])
}

/// As it arrives under the `new` settings, and as they leave what was stored under the `old` ones.
fn both_ways(run: &Execution, old: Value, new: Value) -> (Value, Value) {
    let (vault, old, new) = (Vault::new(), rules(old), rules(new));
    let batch = vault.masker.batch();
    let stored = (*batch.mask(run.clone(), &old.everywhere()).head).clone();
    let once = (*batch.mask_stored(stored, &new.everywhere()).head).clone();
    assert_eq!(*batch.mask_stored(once.clone(), &new.everywhere()).head, once, "a second time");
    (hidden((*batch.mask(run.clone(), &new.everywhere()).head).clone()), hidden(once))
}

fn saying(text: &str) -> Execution {
    Execution { output: Some(text.into()), ..Execution::default() }
}

#[test]
fn a_pattern_runs_over_a_stored_mask() {
    let run = saying("Patient: mira@example.com, +41 44 555 01 23, has gout\nWard 4");
    let (new, stored) = both_ways(&run, json!({}), json!({"rules": [{"pattern": "Patient: (.+)"}]}));
    assert_eq!((&new[1], &stored[1]), (&json!("Patient: #\nWard 4"), &new[1]));
}

#[test]
fn a_detector_reads_over_a_stored_mask() {
    let run = saying(r#"password: "mira@example.com and more" stays"#);
    let (new, stored) = both_ways(&run, json!({"disabled_detectors": ["credential"]}), json!({}));
    assert_eq!((&new[1], &stored[1]), (&json!(r##"password: "#" stays"##), &new[1]));
}

fn words() -> impl Strategy<Value = String> {
    let words = [
        "mira@example.com",
        "+41445550123",
        "4111111111111111",
        "DE89370400440532013000",
        "gout",
        "since",
        "weeks",
        "and",
    ];
    let word = (select(words.to_vec()), select(vec![" ", ", ", "; "]));
    prop::collection::vec(word, 1..6)
        .prop_map(|words| words.iter().flat_map(|(word, gap)| [*word, *gap]).collect::<String>() + "now")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn stored_and_new_data_come_out_the_same(
        note in words(), other in words(),
        (rule, before, after) in select(vec![
            (json!({"pattern": "Patient: (.+)"}), "Patient: ", ""),
            (json!({"pattern": "<note>.*?</note>"}), "<note>", "</note> then"),
            (json!({"pattern": r"\(.*\) has (\w+)"}), "(", ") has shingles"),
            (json!({"pattern": "(?m)^Re: (.+) ends$"}), "Re: ", " ends"),
            (json!({"pattern": r"^\W* (\w+)"}), "", ""),
            (json!({"key": "note"}), "{\"note\": \"", "\", \"n\": 1}"),
        ]),
    ) {
        let run = Execution { input: Some(json!({"note": other})), ..saying(&format!("{before}{note}{after}\nlater")) };
        let (new, stored) = both_ways(&run, json!({}), json!({"rules": [rule]}));
        prop_assert_eq!(stored, new);
    }
}
