use serde::Serialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;
use watchdesk_model::config::VisibilityRule;
use watchdesk_model::exposure::Declaration;
use watchdesk_model::marked;

/// A masked value that stands in the input of a model call.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct SeenValue {
    /// Its mask.
    pub value: String,
    pub kind: String,
    pub calls: u32,
    /// The first of those calls.
    pub step_id: String,
    pub step_name: String,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub declared: Option<Declaration>,
    /// It was declared pseudonymized or forbidden.
    pub leak: bool,
}

/// What a run's models were sent, by the evidence of their recorded input.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Observed {
    pub model_calls: u32,
    /// Nothing is known of what these were sent.
    pub calls_without_input: u32,
    /// Leaks first.
    pub values: Vec<SeenValue>,
    /// How many there are, of which a long run lists only some.
    pub all_values: u32,
    /// The admins' declarations for the run's source.
    pub rules: Vec<VisibilityRule>,
}

impl Observed {
    /// The fields of `show --json`, with each mask as its label.
    pub fn fields(&self) -> Map<String, Value> {
        let plain = |text: &Option<String>| text.as_deref().map(|text| marked::render(text).into_owned());
        let entry = |seen: &SeenValue| {
            let fingerprint = marked::masks(&seen.value).next().map(|mask| mask.short_fingerprint().to_owned());
            json!({
                "value": marked::render(&seen.value), "kind": seen.kind,
                "fingerprint": fingerprint.filter(|digits| !digits.is_empty()), "calls": seen.calls,
                "step_id": marked::render(&seen.step_id), "provider": plain(&seen.provider), "model": plain(&seen.model),
                "declared": seen.declared.map(|one| one.treatment), "declared_by": seen.declared.map(|one| one.by),
                "leak": seen.leak,
            })
        };
        let observed = json!({
            "model_calls": self.model_calls, "calls_without_input": self.calls_without_input,
            "all_values": self.all_values, "values": self.values.iter().map(entry).collect::<Value>(),
        });
        let rules = (!self.rules.is_empty()).then(|| ("visibility_rules".to_owned(), json!(self.rules)));
        [("observed".to_owned(), observed)].into_iter().chain(rules).collect()
    }
}
