use secrecy::ExposeSecret;
use serde_json::{Value, json};
use watchdesk_model::marked;
use watchdesk_privacy::{ClassKey, Place};
use watchdesk_store::Sealed;

use crate::support::{Cache, TRACE, id_of, span};

const EMAIL: &str = "mira.holt@example.com";

/// The value behind the first mask in `text`, if `run` has it and `key` opens it.
fn opened(cache: &Cache, run: &str, text: &Value, key: &ClassKey) -> Option<String> {
    let variant = marked::masks(text.as_str().unwrap()).next().unwrap().variant;
    let Sealed { owner, mask, key: data_key, ciphertext } =
        cache.store.read(|reader| reader.sealed_value(&id_of(run), &variant)).unwrap()?;
    let value = key.open(Place { execution: &owner, mask: &mask }, &data_key, &ciphertext).ok()?;
    Some(value.expose_secret().to_owned())
}

#[test]
fn a_value_is_kept_once_for_its_own_run_and_opens_with_its_class_s_key_alone() {
    let cache = Cache::new();
    let run =
        json!({"id": "run", "status": "completed", "input": EMAIL, "steps": [{"id": "s", "output": [EMAIL, EMAIL]}]});
    cache.push(json!([run, run, {"id": "other", "status": "completed"}]));
    assert_eq!(cache.number("SELECT count(*) FROM sealed_values"), 1);
    let input = &cache.marked("run")["input"];
    assert_eq!(opened(&cache, "run", input, &cache.sensitive).as_deref(), Some(EMAIL));
    assert_eq!(opened(&cache, "run", input, &cache.secret), None);
    assert_eq!(opened(&cache, "other", input, &cache.sensitive), None);
}

#[test]
fn a_stored_step_and_a_later_one_lose_their_copies_of_a_value() {
    let (cache, name) = (Cache::new(), "quenby xantho");
    let copy = |id| span(id, Some(1), json!({"output.value": format!("{name} at harbourside")}));
    cache.push_spans("s", &[copy(2)]);
    assert_eq!(cache.found("xantho"), [TRACE]);
    let protected = json!({"input.value": {"name": name}, "input_agent_visibility": {"/name": "forbidden"}});
    cache.push_spans("s", &[span(1, None, protected)]);
    cache.push_spans("s", &[copy(3)]);
    assert_eq!((cache.found("xantho").len(), cache.found("harbourside").len()), (0, 1));
    assert!(cache.store.read(|reader| reader.log_is_stale()).unwrap());
    for step in [1, 2] {
        let output = &cache.marked(TRACE)["steps"][step]["output"];
        assert_eq!(opened(&cache, TRACE, output, &cache.sensitive).as_deref(), Some(name));
    }
}

#[test]
fn a_changed_value_or_data_key_is_found_and_sending_again_mends_it() {
    let cache = Cache::new();
    let run = json!({"id": "run", "status": "completed", "input": EMAIL});
    cache.push(run.clone());
    let check = || {
        let findings = cache.store.check_records(|_| {}).unwrap();
        cache.store.mark_damage().unwrap();
        (findings.damaged.len(), findings.without_checksum)
    };
    cache.sql().execute("UPDATE sealed_values SET checksum = NULL", []).unwrap();
    assert_eq!(check(), (0, 1), "as an earlier release stored it");
    cache.store.write(|writer| writer.restart_checksums()).unwrap();
    cache.store.in_turns(|| cache.store.add_checksums()).unwrap();
    for change in [
        "UPDATE sealed_values SET ciphertext = substr(ciphertext, 2)",
        "UPDATE data_keys SET sealed = substr(sealed, 2)",
        "DELETE FROM data_keys",
    ] {
        assert_eq!(check(), (0, 0), "before {change}");
        cache.sql().execute(change, []).unwrap();
        assert_eq!((check(), cache.found("has:damage").len()), ((1, 0), 1), "{change}");
        cache.push(run.clone());
        assert_eq!(cache.found("has:damage").len(), 0, "{change}");
        assert_eq!(opened(&cache, "run", &cache.marked("run")["input"], &cache.sensitive).as_deref(), Some(EMAIL));
    }
}
