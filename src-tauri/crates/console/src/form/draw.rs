//! From a schema to fields.

use std::collections::HashSet;

use serde_json::Value;
use watchdesk_model::marked;

use super::expects::expects;
use super::resolve::Resolved;
use super::{Obstacle, form_value};
use crate::view::{Control, FormField, FormValue};

// References let a small schema describe a huge form, so the limits are on what is drawn.
const MOST_DEPTH: usize = 8;
const MOST_FIELDS: usize = 300;
const MOST_OPTIONS: usize = 2_000;
const MOST_BYTES: usize = 1 << 20;
/// Text that may be longer than this gets several lines.
const LONG_TEXT: u32 = 255;

pub fn root(schema: &Value) -> Result<FormField, Obstacle> {
    Drawing { root: schema, fields: MOST_FIELDS, options: MOST_OPTIONS, bytes: MOST_BYTES }.field("", schema, true, 0)
}

/// The counts are what is left to spend.
struct Drawing<'a> {
    root: &'a Value,
    fields: usize,
    options: usize,
    bytes: usize,
}

fn spend(left: &mut usize, amount: usize) -> Result<(), Obstacle> {
    *left = left.checked_sub(amount).ok_or(Obstacle::TooLarge)?;
    Ok(())
}

impl<'a> Drawing<'a> {
    fn field(&mut self, key: &str, schema: &'a Value, required: bool, depth: usize) -> Result<FormField, Obstacle> {
        if depth > MOST_DEPTH {
            return Err(Obstacle::TooDeep);
        }
        spend(&mut self.fields, 1)?;
        let schema = Resolved::of(self.root, schema)?;
        let control = self.control(&schema, depth)?;
        let default = match (schema.get("default"), &control) {
            (Some(Value::Null), _) => None,
            (Some(value), _) => Some(self.value(value, None)?),
            // A lone `true` is a box to tick, such as consent, and is left to the person.
            (None, Control::One { options }) if required && !schema.nullable && options.len() == 1 => {
                options.first().filter(|only| only.json != "true").cloned()
            }
            (None, _) => None,
        };
        Ok(FormField {
            key: marked::render(key).into(),
            title: self.text(schema.own_title().unwrap_or(key))?,
            description: schema.text("description").map(|text| self.text(text)).transpose()?,
            expects: expects(&schema, &control).map(|text| self.text(&text)).transpose()?,
            required,
            nullable: schema.nullable,
            default,
            control,
            suggestions: Vec::new(),
        })
    }

    fn control(&mut self, schema: &Resolved<'a>, depth: usize) -> Result<Control, Obstacle> {
        if let Some(options) = self.options(schema)? {
            return Ok(Control::One { options });
        }
        let format = schema.text("format");
        let password = format == Some("password") || schema.get("writeOnly") == Some(&Value::Bool(true));
        Ok(match schema.only_type()? {
            "string" if password => Control::Password,
            "string" => {
                let long = schema.count("maxLength").map_or(depth == 0, |most| most > LONG_TEXT);
                Control::Text { long: long && format.is_none() }
            }
            "integer" => Control::Number { integer: true, password },
            "number" => Control::Number { integer: false, password },
            "boolean" => Control::Boolean,
            "object" => Control::Object { fields: self.properties(schema, depth)? },
            "array" => {
                let item = self.field("", schema.get("items").ok_or(Obstacle::Untyped)?, true, depth + 1)?;
                let most = schema.count("maxItems");
                match item.control {
                    Control::One { options } => Control::Several { options, most },
                    _ => Control::List { item: Box::new(item), most },
                }
            }
            _ => return Err(Obstacle::Untyped),
        })
    }

    fn properties(&mut self, schema: &Resolved<'a>, depth: usize) -> Result<Vec<FormField>, Obstacle> {
        let properties = schema.get("properties").and_then(Value::as_object).ok_or(Obstacle::OpenObject)?;
        let required = schema.get("required").and_then(Value::as_array);
        let required: HashSet<_> = required.into_iter().flatten().filter_map(Value::as_str).collect();
        let takes_others = schema.get("additionalProperties").is_some_and(|others| *others != false)
            || schema.get("patternProperties").is_some();
        if (properties.is_empty() && takes_others) || required.iter().any(|key| !properties.contains_key(*key)) {
            return Err(Obstacle::OpenObject);
        }
        properties.iter().map(|(key, one)| self.field(key, one, required.contains(key.as_str()), depth + 1)).collect()
    }

    /// The values to choose from, if they are fixed.
    fn options(&mut self, schema: &Resolved<'a>) -> Result<Option<Vec<FormValue>>, Obstacle> {
        let mut options = Vec::new();
        if !schema.branches.is_empty() {
            for branch in &schema.branches {
                self.add_options(&mut options, |keyword| branch.get(keyword), branch["title"].as_str())?;
            }
        } else if schema.get("const").or(schema.get("enum")).is_some() {
            self.add_options(&mut options, |keyword| schema.get(keyword), None)?;
        } else {
            return Ok(None);
        }
        let mut seen = HashSet::new();
        options.retain(|option| seen.insert(option.json.clone()));
        if options.is_empty() { Err(Obstacle::NoOptions) } else { Ok(Some(options)) }
    }

    fn add_options(
        &mut self,
        options: &mut Vec<FormValue>,
        get: impl Fn(&str) -> Option<&'a Value>,
        title: Option<&str>,
    ) -> Result<(), Obstacle> {
        let values = get("const").map(std::slice::from_ref).or_else(|| Some(get("enum")?.as_array()?));
        let values = values.unwrap_or_default();
        spend(&mut self.options, values.len())?;
        for (index, value) in values.iter().enumerate() {
            let name = get("enumNames").and_then(|names| names[index].as_str());
            options.push(self.value(value, name.or(title.filter(|_| values.len() == 1)))?);
        }
        Ok(())
    }

    fn value(&mut self, value: &Value, title: Option<&str>) -> Result<FormValue, Obstacle> {
        let value = form_value(value, title);
        spend(&mut self.bytes, value.json.len() + value.label.len())?;
        Ok(value)
    }

    fn text(&mut self, text: &str) -> Result<String, Obstacle> {
        spend(&mut self.bytes, text.len())?;
        Ok(marked::for_screen(text).into())
    }
}
