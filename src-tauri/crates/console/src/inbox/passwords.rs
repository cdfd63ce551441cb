//! The fields that a request's schemas call passwords.

use std::collections::VecDeque;

use serde_json::Value;
use watchdesk_model::fields::{Part, Role, Visitor};
use watchdesk_model::marked::{self, Piece};
use watchdesk_model::request::{Ask, Decision};
use watchdesk_model::{Class, Classification, PathPattern, pointer};

/// Those of the answer, and the arguments of a request that has been [`classified`].
pub(super) fn fields(ask: &Ask) -> Vec<Classification> {
    let is_argument = |one: &&Classification| one.class == Class::Secret && one.path.starts_with("/input");
    let arguments = ask.classifications.iter().filter(is_argument).cloned();
    ask.schema.iter().flat_map(|schema| fields_at("/output", schema)).chain(arguments).collect()
}

fn arguments(ask: &Ask) -> Vec<Classification> {
    ask.calls.iter().flat_map(|call| &call.schema).flat_map(|schema| fields_at("/input", schema)).collect()
}

/// The agent's own value for such an argument is a secret too.
pub(super) fn classified(mut ask: Ask) -> Ask {
    ask.classifications.extend(arguments(&ask));
    ask
}

pub(super) fn fields_at(top: &str, root: &Value) -> Vec<Classification> {
    /// References can go in circles.
    const MOST_VISITS: usize = 2000;
    let (mut open, mut secrets) = (VecDeque::from([(root, top.to_owned())]), Vec::new());
    for _ in 0..MOST_VISITS {
        let Some((schema, path)) = open.pop_front() else { break };
        if schema["writeOnly"] == true || schema["format"] == "password" {
            secrets.push(Classification { path, class: Class::Secret });
            continue;
        }
        let target = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
        let choices = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        open.extend(target.into_iter().chain(choices).map(|inner| (inner, path.clone())));
        open.extend(schema.get("items").map(|item| (item, format!("{path}/*"))));
        let fields = schema["properties"].as_object().into_iter().flatten();
        open.extend(fields.map(|(key, field)| (field, format!("{path}{}", pointer(std::slice::from_ref(key))))));
    }
    secrets
}

/// For the review step, which must not show what the form hid.
pub(super) fn hidden(mut decision: Decision, shown: &Ask) -> Decision {
    struct Hide(Vec<PathPattern>);

    impl Visitor for Hide {
        fn text(&mut self, _: &[String], _: Role, _: &mut String) {}

        fn value(&mut self, path: &[String], value: &mut Value) -> bool {
            let is_masked =
                value.as_str().is_some_and(|text| marked::pieces(text).all(|piece| matches!(piece, Piece::Mask(_))));
            let is_password = !is_masked && self.0.iter().any(|pattern| pattern.names(path));
            if is_password {
                *value = "••••••••".into();
            }
            !is_password
        }
    }

    decision.visit(&mut Hide(fields(shown).iter().filter_map(|one| PathPattern::parse(&one.path).ok()).collect()));
    decision
}
