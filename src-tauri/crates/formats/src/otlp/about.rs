//! What a span says about its run: the user, tags, metadata and scores, and the run's own input and output.
//!
//! These are read from the step once it is masked. So they hold no copy of a value that masking could miss.

use serde_json::{Map, Value};
use watchdesk_model::about::{self, About, SpanAbout};
use watchdesk_model::{Step, marked};

use super::content::{INPUT_FROM, OUTPUT_FROM};
use super::conventions::Fact;
use super::scores;
use super::span::unpacked;

pub fn of(step: &Step) -> SpanAbout {
    let attributes = &step.attributes;
    // Only on Logfire's span for a run of OpenAI's Agents SDK is a group a conversation.
    let conversation_id = attributes.get("agent_trace_id").and(attributes.get("group_id")).and_then(about::id);
    let mut own = About { conversation_id, scores: scores::of(step), ..About::default() };
    own.add(in_attributes(attributes));
    if let Some(input) = &step.input {
        add_arguments(&mut own, input, attributes);
    }
    SpanAbout {
        own,
        resource: attributes.get("otel.resource").and_then(Value::as_object).map(in_attributes).unwrap_or_default(),
        declares_input: attributes.contains_key(INPUT_FROM) || first(attributes, Fact::RunInput).is_some(),
        declares_output: attributes.contains_key(OUTPUT_FROM) || first(attributes, Fact::RunOutput).is_some(),
    }
}

/// The step with the input and output that it declares for its run, in place of its own.
pub fn speaking_for_run(mut step: Step) -> Step {
    if let Some(input) = first(&step.attributes, Fact::RunInput) {
        (step.input, step.input_agent_visibility) = (Some(opened(input)), Vec::new());
    }
    step.output = first(&step.attributes, Fact::RunOutput).map(opened).or(step.output);
    step
}

fn in_attributes(attributes: &Map<String, Value>) -> About {
    let named = |fact: Fact| fact.names().iter().filter_map(|key| attributes.get(*key)).map(opened);
    let mut found = About { user_id: named(Fact::User).find_map(|user| about::id(&user)), ..About::default() };
    named(Fact::Tags).for_each(|tags| found.add_tags(&tags));
    let metadata = metadata(attributes);
    found.add_metadata(metadata.iter().map(|(key, value)| (key.as_str(), value)));
    found.user_id = found.user_id.or_else(|| named(Fact::UserName).find_map(|user| about::id(&user)));
    found
}

/// It comes as one object, or as an attribute for each key.
fn metadata(attributes: &Map<String, Value>) -> Vec<(String, Value)> {
    let (homes, mut ranked) = (Fact::Metadata.names(), Vec::new());
    for (key, value) in attributes {
        let Some((rank, rest)) =
            homes.iter().enumerate().find_map(|(rank, home)| Some((rank, key.strip_prefix(home)?)))
        else {
            continue;
        };
        if let Some(name) = rest.strip_prefix('.').filter(|_| !Fact::NotMetadata.names().contains(&key.as_str())) {
            ranked.push((rank, (name.to_owned(), opened(value))));
        } else if let Some(Value::Object(all)) = rest.is_empty().then(|| opened(value)) {
            ranked.extend(all.into_iter().map(|entry| (rank, entry)));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

/// Some instrumentations record these only as arguments of the call.
fn add_arguments(found: &mut About, input: &Value, attributes: &Map<String, Value>) {
    let is_adk_runner = input.get("new_message").is_some();
    if is_adk_runner {
        found.add(About {
            user_id: about::id(&input["user_id"]),
            conversation_id: about::id(&input["session_id"]),
            ..About::default()
        });
    }
    let is_openllmetry_callback = attributes.contains_key("traceloop.span.kind") && input.get("inputs").is_some();
    if is_openllmetry_callback {
        found.add_tags(&input["tags"]);
    }
}

fn first(attributes: &Map<String, Value>, fact: Fact) -> Option<&Value> {
    fact.names().iter().find_map(|key| attributes.get(*key).filter(|value| !value.is_null()))
}

/// What marked text holds as JSON, or else the value itself.
pub(super) fn opened(value: &Value) -> Value {
    let Some(text) = value.as_str() else { return value.clone() };
    // Once decoded, an escape of the marks' opening character could imitate a mask.
    if text
        .match_indices("\\u")
        .any(|(at, _)| text.get(at + 2..at + 6).is_some_and(|hex| hex.eq_ignore_ascii_case("fdd0")))
    {
        return value.clone();
    }
    let inside = unpacked(value.clone());
    // A masked number stands without quotes.
    let has_masks = inside.is_string() && text.contains(marked::OPEN);
    has_masks.then(|| marked::json_in(text)).flatten().unwrap_or(inside)
}
