//! Values from a run whose keys match the fields of a form.

use std::collections::HashMap;

use serde_json::Value;
use watchdesk_model::{marked, pointer};

use super::form_value;
use crate::view::{Control, FormField, FormValue, Suggestion};

const MOST_PER_FIELD: usize = 3;
const MOST_TEXT_BYTES: usize = 300;
const MOST_VALUES: usize = 100_000;
/// So that one huge payload does not use up the work that the others need.
const MOST_VALUES_EACH: usize = 10_000;
const MOST_EMBEDDED_BYTES: usize = 64 << 10;
const MOST_DEPTH: usize = 32;

struct Slot<'a> {
    control: &'a Control,
    found: &'a mut Vec<Suggestion>,
}

/// Adds suggestions to a form. What it reads first is offered first.
pub struct Suggester<'a> {
    /// By folded key.
    slots: HashMap<String, Vec<Slot<'a>>>,
    values_left: usize,
}

struct Walk<'a> {
    step: Option<&'a str>,
    part: &'a str,
    path: Vec<String>,
    values_left: usize,
}

impl<'a> Suggester<'a> {
    pub fn new(root: &'a mut FormField) -> Self {
        let mut suggester = Self { slots: HashMap::new(), values_left: MOST_VALUES };
        suggester.add(root);
        suggester
    }

    fn add(&mut self, FormField { key, control, suggestions, .. }: &'a mut FormField) {
        match control {
            Control::Object { fields } => fields.iter_mut().for_each(|field| self.add(field)),
            Control::List { item, .. } => self.add(item),
            Control::Password | Control::Number { password: true, .. } => {}
            _ if fold(key).is_empty() => {}
            control => self.slots.entry(fold(key)).or_default().push(Slot { control, found: suggestions }),
        }
    }

    /// Whether reading more would add nothing.
    pub fn is_done(&self) -> bool {
        self.values_left == 0 || self.slots.values().flatten().all(|slot| slot.found.len() == MOST_PER_FIELD)
    }

    /// Reads one payload, in marked text: the `part` (such as `input`) of `step`, or of the run itself.
    pub fn read(&mut self, step: Option<&str>, part: &str, payload: &Value) {
        let allowed = self.values_left.min(MOST_VALUES_EACH);
        let mut walk = Walk { step, part, path: Vec::new(), values_left: allowed };
        self.descend(&mut walk, payload);
        self.values_left -= allowed - walk.values_left;
    }

    /// [`Self::read`], for each part that was recorded.
    pub fn read_parts<const N: usize>(&mut self, step: Option<&str>, parts: [(&str, &Option<Value>); N]) {
        for (part, payload) in parts {
            payload.iter().for_each(|payload| self.read(step, part, payload));
        }
    }

    fn descend(&mut self, walk: &mut Walk, value: &Value) {
        match value {
            _ if walk.path.len() >= MOST_DEPTH => {}
            Value::Object(entries) => {
                entries.iter().all(|(key, child)| self.visit(walk, key.clone(), child, true));
            }
            // Last first, since the later message of a conversation is the likelier one.
            Value::Array(items) => {
                items.iter().enumerate().rev().all(|(index, child)| self.visit(walk, index.to_string(), child, false));
            }
            // Tools' arguments and results often come as JSON inside text.
            Value::String(text) if text.len() <= MOST_EMBEDDED_BYTES && text.starts_with(['{', '[']) => {
                walk.values_left = walk.values_left.saturating_sub(text.len() / 64);
                if let Some(inner) = watchdesk_formats::json::embedded(text) {
                    self.descend(walk, &inner);
                }
            }
            _ => {}
        }
    }

    /// Gives whether to go on.
    fn visit(&mut self, walk: &mut Walk, key: String, value: &Value, is_named: bool) -> bool {
        let Some(left) = walk.values_left.checked_sub(1) else { return false };
        walk.values_left = left;
        let slots = if is_named { self.slots.get_mut(&fold(&key)) } else { None };
        walk.path.push(key);
        for slot in slots.into_iter().flatten().filter(|slot| slot.found.len() < MOST_PER_FIELD) {
            if let Some(value) = fitting(slot.control, value)
                && slot.found.iter().all(|found| found.value.json != value.json)
            {
                let path = marked::preview(&format!("/{}{}", walk.part, pointer(&walk.path)));
                slot.found.push(Suggestion { value, step: walk.step.map(str::to_owned), path });
            }
        }
        self.descend(walk, value);
        walk.path.pop();
        true
    }
}

/// `orderId`, `order_id` and `Order ID` are one key.
fn fold(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_offered(value: &Value) -> bool {
    match value {
        // Text that reads like a mask's label would be sent as the value behind that mask.
        Value::String(text) => {
            text.len() <= MOST_TEXT_BYTES
                && !text.trim().is_empty()
                && !text.contains(marked::OPEN)
                && !text.contains("[masked:")
        }
        Value::Number(number) => number.as_str().len() <= MOST_TEXT_BYTES,
        other => other.is_boolean(),
    }
}

fn option<'a>(options: &'a [FormValue], value: &Value) -> Option<&'a FormValue> {
    let json = is_offered(value).then(|| value.to_string())?;
    options.iter().find(|option| option.json == json)
}

fn fitting(control: &Control, value: &Value) -> Option<FormValue> {
    let plain = |title| is_offered(value).then(|| form_value(value, title));
    match (control, value) {
        (Control::Text { .. }, Value::String(_)) => plain(None),
        (Control::Number { integer, .. }, Value::Number(number)) => {
            plain(None).filter(|_| !integer || !number.as_str().contains(['.', 'e', 'E']))
        }
        (Control::Boolean, Value::Bool(yes)) => plain(Some(if *yes { "Yes" } else { "No" })),
        (Control::One { options }, _) => option(options, value).cloned(),
        (Control::Several { options, most }, Value::Array(items)) => {
            let most = most.map_or(options.len(), |most| options.len().min(most as usize));
            let items = Some(items).filter(|items| (1..=most).contains(&items.len()))?;
            let labels = items.iter().map(|item| Some(option(options, item)?.label.as_str()));
            Some(form_value(value, Some(&labels.collect::<Option<Vec<_>>>()?.join(", "))))
        }
        _ => None,
    }
}
