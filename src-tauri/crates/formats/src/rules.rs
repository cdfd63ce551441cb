//! Annotations and classifications. One that cannot be read is an error, since its value would be stored in clear.

use serde_json::Value;
use watchdesk_model::{Annotation, Class, Classification, PathPattern, Word};

use crate::json;

pub fn annotations(field: &str, value: &Value) -> Result<Vec<Annotation>, String> {
    let rules = read(field, "treatment", value)?;
    Ok(rules.into_iter().map(|(path, treatment)| Annotation { path: path.to_string(), treatment }).collect())
}

pub fn classes(field: &str, value: &Value) -> Result<Vec<(PathPattern, Class)>, String> {
    read(field, "class", value)
}

/// With each path as a pointer, and without repeats.
pub fn classifications(classes: Vec<(PathPattern, Class)>) -> Vec<Classification> {
    let mut seen = std::collections::HashSet::new();
    let distinct = classes.into_iter().filter(|one| seen.insert(one.clone()));
    distinct.map(|(path, class)| Classification { path: path.to_string(), class }).collect()
}

/// Reads `[{path, KEY: word}]` or `{path: word}`, or either as JSON text.
fn read<W: Word>(field: &str, key: &str, value: &Value) -> Result<Vec<(PathPattern, W)>, String> {
    let rule = |(index, (path, word)): (usize, (Option<&str>, Option<&Value>))| {
        let fault = |what: String| format!("entry {} of `{field}`: {what}", index + 1);
        let path = path.ok_or_else(|| fault("`path` must be a string".to_owned()))?;
        let path = PathPattern::parse(path).map_err(|why| fault(format!("in `path`, {why}")))?;
        let word = word.and_then(Value::as_str).and_then(W::parse);
        Ok((path, word.ok_or_else(|| fault(format!("`{key}` must be one of {}", W::choices())))?))
    };
    let malformed = || format!("`{field}` must be a list of {{path, {key}}} or an object of path: {key}");
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(items) => {
            items.iter().map(|item| (item["path"].as_str(), item.get(key))).enumerate().map(rule).collect()
        }
        Value::Object(map) => {
            map.iter().map(|(path, word)| (Some(path.as_str()), Some(word))).enumerate().map(rule).collect()
        }
        Value::String(text) if text.trim().is_empty() => Ok(Vec::new()),
        Value::String(text) => read(field, key, &json::embedded(text).ok_or_else(malformed)?),
        Value::Bool(_) | Value::Number(_) => Err(malformed()),
    }
}
