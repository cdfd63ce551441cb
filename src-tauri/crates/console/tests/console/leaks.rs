//! What stands in a model call's input, and whether it was declared not to.

use serde_json::{Value, json};
use watchdesk_console::config_from_toml;

use crate::support::{Desk, TRACE, span, utc};

const MAIL: &str = "ines.varga@example.com";
const CARD: &str = "4111 1111 1111 1111";

fn call(id: &str, prompt: &str) -> Value {
    json!({"id": id, "kind": "model", "provider": "openai", "model": "small", "input": [{"role": "user", "content": prompt}]})
}

fn run(id: &str, input: Value, steps: &[Value]) -> Value {
    json!({"id": id, "source": "crm", "status": "completed", "input": input, "steps": steps})
}

fn annotated(mut run: Value, annotations: Value) -> Value {
    run["input_agent_visibility"] = annotations;
    run
}

pub fn configure(desk: &Desk, toml: &str) {
    desk.settings.apply_config(&utc(), config_from_toml(toml).unwrap()).unwrap();
}

fn leaks(desk: &Desk) -> Vec<(String, u32)> {
    let mut all: Vec<_> = desk.rows("has:leak").into_iter().map(|row| (row.external_id, row.leak_count)).collect();
    all.sort();
    all
}

#[test]
fn only_what_stands_in_a_model_calls_input_was_seen() {
    let desk = Desk::new();
    desk.push(run("prompt", json!({}), &[call("m", &format!("Write to {MAIL} about {CARD}."))]));
    desk.push(run("key", json!({}), &[json!({"id": "m", "kind": "model", "input": {MAIL: 1}})]));
    let (tool, answer) =
        (json!({"kind": "tool", "input": MAIL, "output": MAIL}), json!({"kind": "model", "output": MAIL}));
    desk.push(annotated(run("elsewhere", json!({"to": MAIL}), &[tool, answer]), json!({"/to": "forbidden"})));

    assert_eq!(desk.found("saw:email"), ["key", "prompt"]);
    assert_eq!(desk.found("saw:Card,iban"), ["prompt"]);
    assert_eq!([desk.found("-saw:email"), desk.found("saw:\"\"")], [["elsewhere"], ["elsewhere"]]);
    assert_eq!(leaks(&desk), []);
    let offered: Vec<_> = desk.browse.complete("saw:").unwrap().into_iter().map(|one| one.label).collect();
    assert_eq!(offered, ["card", "email"]);
}

#[test]
fn a_withheld_value_in_a_prompt_is_a_leak_and_a_stand_in_or_a_raw_value_is_none() {
    let desk = Desk::new();
    let input = json!({"code": "harbour-lamp", "mail": MAIL, "json": json!({"card": CARD}).to_string()});
    let declared = json!({"/code": "pseudonymized", "/mail": "raw", "/json/card": "forbidden"});
    for (id, prompt) in [
        ("both", "harbour-lamp pays with 4111111111111111, said harbour-lamp".to_owned()),
        ("stand-in", "CODE_1 pays with CARD_1".to_owned()),
        ("raw", format!("Write to {MAIL}")),
        ("another card", "It was 5555 5555 5555 4444".to_owned()),
    ] {
        desk.push(annotated(run(id, input.clone(), &[call("a", &prompt), call("b", &prompt)]), declared.clone()));
    }
    assert_eq!(leaks(&desk), [("both".to_owned(), 2)]);
}

#[test]
fn a_leak_is_found_in_whichever_order_the_spans_of_a_short_or_a_long_trace_arrive() {
    let root = span(
        1,
        None,
        json!({"input.value": {"code": "harbour-lamp"}, "input_agent_visibility": {"/code": "forbidden"}}),
    );
    let model = span(2, Some(1), json!({"openinference.span.kind": "LLM", "input.value": "Use harbour-lamp."}));
    for others in [0, 100] {
        for order in [[&root, &model], [&model, &root]] {
            let desk = Desk::new();
            desk.push_spans("s", &(3..4 + others).map(|id| span(id, Some(1), json!({}))).collect::<Vec<_>>());
            order.into_iter().for_each(|span| desk.push_spans("s", std::slice::from_ref(span)));
            assert_eq!(leaks(&desk), [(TRACE.to_owned(), 1)]);
            assert_eq!(desk.found("saw:value"), [TRACE]);
        }
    }
}

#[test]
fn a_step_that_is_replaced_takes_what_it_saw_with_it() {
    let desk = Desk::new();
    for (prompt, expected) in [(MAIL, 1), ("EMAIL_1", 0)] {
        desk.push(annotated(run("a", json!({"to": MAIL}), &[call("m", prompt)]), json!({"/to": "forbidden"})));
        assert_eq!((desk.found("has:leak").len(), desk.found("saw:email").len()), (expected, expected));
    }
}

#[test]
fn a_rule_declares_for_stored_and_new_runs_of_its_source_until_it_is_removed() {
    for selector in ["kind = 'email'", "key = 'reply_to'", "path = '/output/customer/replyTo'"] {
        let desk = Desk::new();
        let result = json!({"customer": {"replyTo": MAIL}}).to_string();
        let steps = [json!({"id": "t", "kind": "tool", "output": result}), call("m", &format!("Write to {MAIL}"))];
        desk.push(run("stored", json!({}), &steps));
        configure(&desk, &format!("[[masking.visibility]]\nsource = 'CRM'\n{selector}\ntreatment = 'forbidden'"));
        desk.push(run("new", json!({}), &steps));
        desk.push(run("kept back", json!({}), &steps[..1]));
        desk.push(json!({"id": "other", "source": "shop", "status": "completed", "steps": steps}));
        assert_eq!(desk.found("has:leak"), ["new", "stored"], "{selector}");
        configure(&desk, "");
        assert_eq!(leaks(&desk), [], "{selector}");
    }
}

#[test]
fn a_withheld_key_is_masked_and_stored_runs_are_compared_again_once_they_are_masked() {
    let desk = Desk::new();
    desk.push(run("field", json!({"locker": "harbour-lamp"}), &[call("m", "Open harbour-lamp.")]));
    desk.push(run("prose", json!({}), &[call("m", "Open it. locker: \"harbour-lamp\"")]));
    configure(&desk, "[[masking.visibility]]\nkey = 'locker'\ntreatment = 'forbidden'");
    assert_eq!(leaks(&desk), []);
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert_eq!(desk.found("has:leak"), ["field", "prose"]);
    assert!(!desk.holds("harbour-lamp"));
}

#[test]
fn a_rule_for_one_source_replaces_the_same_rule_for_all() {
    let desk = Desk::new();
    let rule = |rest: &str| format!("[[masking.visibility]]\nkind = 'email'\n{rest}\n");
    configure(&desk, &(rule("treatment = 'forbidden'") + &rule("treatment = 'raw'\nsource = 'crm'")));
    desk.push(run("allowed", json!({}), &[call("m", MAIL)]));
    desk.push(json!({"id": "other", "status": "completed", "steps": [call("m", MAIL)]}));
    assert_eq!(desk.found("has:leak"), ["other"]);
}

#[test]
fn a_visibility_rule_that_would_select_nothing_is_refused() {
    let desk = Desk::new();
    for (selector, cause) in [
        ("kind = 'emial'", "visibility rule 1: a kind is one of"),
        ("kind = 'email'\nkey = 'to'", "exactly one of kind, key and path"),
        ("path = '/customer'", "a path starts with"),
    ] {
        let config = config_from_toml(&format!("[[masking.visibility]]\n{selector}\ntreatment = 'raw'")).unwrap();
        let error = desk.settings.apply_config(&utc(), config).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn runs_from_before_the_upgrade_get_their_leaks_behind_the_writer() {
    let desk = Desk::new();
    desk.push(annotated(run("a", json!({"to": MAIL}), &[call("m", MAIL)]), json!({"/to": "forbidden"})));
    let undo = "DELETE FROM exposures; UPDATE executions SET used = '', leak_count = 0;
                INSERT INTO sweeps (below) SELECT (max(key) + 1) << 21 FROM executions";
    desk.sql().execute_batch(undo).unwrap();
    assert_eq!([desk.found("has:leak"), desk.found("saw:email")], [["a"], ["a"]]);
}

#[test]
fn a_run_lists_what_was_observed_with_its_leaks_first_and_the_overview_counts_it() {
    let desk = Desk::new();
    let steps = [call("a", MAIL), call("b", &format!("{MAIL} {CARD}")), json!({"id": "c", "kind": "model"})];
    desk.push(annotated(run("a", json!({"card": CARD}), &steps), json!({"/card": "forbidden"})));
    desk.push(run("b", json!({}), &steps));
    let observed =
        desk.browse.execution(&desk.browse.resolve("a").unwrap()).unwrap().observed.fields()["observed"].clone();
    assert_eq!([&observed["model_calls"], &observed["calls_without_input"], &observed["all_values"]], [3, 1, 2]);
    let keys = ["kind", "calls", "step_id", "provider", "declared", "declared_by", "leak"];
    let values: Vec<_> = observed["values"].as_array().unwrap().iter().map(|one| keys.map(|key| &one[key])).collect();
    let (card, mail) = (
        json!(["card", 1, "b", "openai", "forbidden", "source", true]),
        json!(["email", 2, "a", "openai", null, null, false]),
    );
    assert_eq!(json!(values), json!([card, mail]));
    let overview = crate::overview::overview(&desk, "");
    assert_eq!((overview.leaks, desk.found(&overview.leaks_query)), (1, vec!["a".to_owned()]));
}

#[test]
fn a_query_for_what_was_seen_first_masks_the_runs_that_wait_for_new_detectors() {
    let desk = Desk::new();
    configure(&desk, "[masking]\ndisabled_detectors = ['card']");
    desk.push(run("a", json!({}), &[call("m", CARD)]));
    configure(&desk, "");
    desk.sql().execute("INSERT INTO outdated_masks (execution) SELECT key FROM executions", []).unwrap();
    assert_eq!(desk.found("saw:card"), ["a"]);
}

#[test]
fn a_stand_in_or_a_placeholder_at_a_declared_place_is_no_leak() {
    let desk = Desk::new();
    let rule =
        |selector: &str, treatment: &str| format!("[[masking.visibility]]\n{selector}\ntreatment = '{treatment}'\n");
    configure(&desk, &(rule("key = 'alias'", "pseudonymized") + &rule("key = 'locker'", "forbidden")));
    let model = |input: Value| json!({"id": "m", "kind": "model", "input": input});
    let real = json!({"alias": "harbour-lamp", "locker": "quiet-otter"});
    desk.push(run("made up", real.clone(), &[model(json!({"alias": "garden-gate"}))]));
    let withheld = json!({"alias": "PERSON_1", "locker": "[REDACTED]"});
    desk.push(run("echoed", real.clone(), &[model(withheld.clone()), json!({"kind": "tool", "input": withheld})]));
    desk.push(run("real", real, &[model(json!({"alias": "harbour-lamp"}))]));
    desk.push(run("forbidden", json!({}), &[model(json!({"locker": "quiet-otter"}))]));
    assert_eq!(desk.found("has:leak"), ["forbidden", "real"]);
}

#[test]
fn another_spelling_of_a_withheld_value_is_a_leak_too() {
    let desk = Desk::new();
    let input = json!({"customer_name": "Anna Meier", "phone": "+41 44 555 01 23"});
    for (id, prompt) in [
        ("name", "Write to ANNA MEIER."),
        ("phone", "Her phone is 044 555 01 23."),
        ("other", "Call +41 44 555 09 87."),
    ] {
        desk.push(annotated(run(id, input.clone(), &[call("m", prompt)]), json!({"/*": "forbidden"})));
    }
    assert_eq!(desk.found("has:leak"), ["name", "phone"]);
}
