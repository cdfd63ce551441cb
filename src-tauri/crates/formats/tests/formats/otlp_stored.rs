//! Stored steps, read again.

use serde_json::json;
use watchdesk_formats::otlp::map_again;
use watchdesk_model::marked::Mask;
use watchdesk_model::{Class, Step, StepKind};

use crate::reading::{TRACE, fixture, read, step_with};

#[test]
fn what_was_mapped_today_stays_as_it_is() {
    let mut steps = 0;
    for folder in ["otlp", "senders"] {
        let path = format!("{}/../../../tests/fixtures/{folder}", std::env::var("CARGO_MANIFEST_DIR").unwrap());
        for name in std::fs::read_dir(path).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()) {
            let bytes = if name.ends_with(".json") { fixture(&format!("{folder}/{name}")) } else { continue };
            for trace in read(bytes).0 {
                for step in &trace.steps {
                    assert_eq!(map_again(&trace.id, step).as_ref(), Some(step), "{name}");
                    steps += 1;
                }
            }
        }
    }
    assert!(steps > 100, "{steps}");
}

#[test]
fn no_mask_is_lifted_and_nothing_is_lost_behind_one() {
    let mask = Mask::at_source(Class::Sensitive, "value", "a1b2c3").mark();
    let plain = json!({
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "m-1", "gen_ai.conversation.id": "c-7",
        "gen_ai.usage.input_tokens": 5, "input.value": "Hi",
    });
    let mut fields_masked = Step { name: mask.clone(), model: Some(mask.clone()), ..step_with(plain.clone()) };
    fields_masked.span.as_mut().unwrap().conversation_id = Some(mask.clone());
    assert_eq!(map_again(TRACE, &fields_masked).unwrap(), fields_masked);

    let mut attributes_masked = step_with(plain);
    attributes_masked.attributes.values_mut().for_each(|value| *value = json!(mask));
    let again = map_again(TRACE, &attributes_masked).unwrap();
    assert_eq!((again.kind, again.span.as_ref().unwrap().conversation_id.as_deref()), (StepKind::Model, Some("c-7")));
    assert_eq!(Step { span: None, ..again }, Step { span: None, ..attributes_masked });
}

#[test]
fn a_zero_that_stood_for_an_unknown_cost_is_dropped() {
    let call = step_with(json!({"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5}));
    let again = |cost| map_again(TRACE, &Step { cost: Some(cost), ..call.clone() }).unwrap().cost;
    assert_eq!((again(0.0), again(0.5)), (None, Some(0.5)));

    let free = step_with(json!({"gen_ai.operation.name": "chat", "gen_ai.usage.cost": 0}));
    assert_eq!(map_again(TRACE, &free).unwrap().cost, Some(0.0));
}
