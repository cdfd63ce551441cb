//! Annotations and classifications. One without a path or a known word is an error, since its value would be stored
//! in clear. A path that cannot be followed protects all that it may name.

use serde_json::Value;
use watchdesk_model::{Annotation, Class, Classification, PathPattern, Selection, Treatment, Word};

use crate::json;

/// What one execution or step says about its values.
#[derive(Default)]
pub struct Declared {
    pub annotations: Vec<Annotation>,
    pub classes: Vec<(PathPattern, Class)>,
    /// A sentence for each path that could not be followed.
    pub warnings: Vec<String>,
}

impl Declared {
    pub fn add_annotations(&mut self, field: &str, value: &Value) -> Result<(), String> {
        for (number, Selection { patterns, fit }, treatment) in read(field, "treatment", value)? {
            let Some(why) = fit.fault() else {
                self.annotations.extend(patterns.iter().map(|path| Annotation { path: path.to_string(), treatment }));
                continue;
            };
            // As an annotation, the wider path would say of other values that the agent did or did not get them.
            let masked = if treatment == Treatment::Raw { Vec::new() } else { patterns };
            self.warn(
                field,
                number,
                why,
                if masked.is_empty() { "is ignored" } else { "only masks all that it may name" },
            );
            self.classes.extend(masked.into_iter().map(|path| (path.under("input"), Class::Sensitive)));
        }
        Ok(())
    }

    pub fn add_classes(&mut self, field: &str, value: &Value) -> Result<(), String> {
        for (number, Selection { patterns, fit }, class) in read(field, "class", value)? {
            fit.fault().into_iter().for_each(|why| self.warn(field, number, why, "masks all that it may name"));
            self.classes.extend(patterns.into_iter().map(|path| (path, class)));
        }
        Ok(())
    }

    /// The path is not quoted, since a filter may hold a value.
    fn warn(&mut self, field: &str, number: usize, why: &str, effect: &str) {
        self.warnings.push(format!("Entry {number} of `{field}` {effect}: in its path, {why}."));
    }
}

/// With each path as a pointer, and without repeats.
pub fn classifications(classes: Vec<(PathPattern, Class)>) -> Vec<Classification> {
    let mut seen = std::collections::HashSet::new();
    let distinct = classes.into_iter().filter(|one| seen.insert(one.clone()));
    distinct.map(|(path, class)| Classification { path: path.to_string(), class }).collect()
}

/// Reads `[{path, KEY: word}]` or `{path: word}`, or either as JSON text. Entries are numbered from 1.
fn read<W: Word>(field: &str, key: &str, value: &Value) -> Result<Vec<(usize, Selection, W)>, String> {
    let rule = |((path, word), number): ((Option<&str>, Option<&Value>), usize)| {
        let fault = |what: String| format!("entry {number} of `{field}`: {what}");
        let path = path.ok_or_else(|| fault("`path` must be a string".to_owned()))?;
        let word = word.and_then(Value::as_str).and_then(W::parse);
        let word = word.ok_or_else(|| fault(format!("`{key}` must be one of {}", W::choices())))?;
        Ok((number, Selection::read(path), word))
    };
    let malformed = || format!("`{field}` must be a list of {{path, {key}}} or an object of path: {key}");
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => {
            items.iter().map(|item| (item["path"].as_str(), item.get(key))).zip(1..).map(rule).collect()
        }
        Value::Object(map) => {
            map.iter().map(|(path, word)| (Some(path.as_str()), Some(word))).zip(1..).map(rule).collect()
        }
        Value::String(text) if text.trim().is_empty() => Ok(Vec::new()),
        Value::String(text) => read(field, key, &json::embedded(text).ok_or_else(malformed)?),
        Value::Bool(_) | Value::Number(_) => Err(malformed()),
    }
}
