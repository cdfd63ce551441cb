//! Masks values for where they stand: at a classified or annotated path, or under a key such as `password`.
//!
//! This is the first walk over a part, so it also turns every other string into marked text.

use serde_json::Value;
use watchdesk_model::fields::{Part, Role, Visitor};
use watchdesk_model::marked::{self, Mask, PLAIN_KIND};
use watchdesk_model::{Class, Execution, PathPattern, Segment, Step, Treatment};

use super::restore::Labels;
use super::values::{SHORTEST_COPY, Values};
use crate::detect::{Detector, names};

/// The protected paths of one part.
pub struct Places {
    classified: Vec<(PathPattern, Class)>,
    annotated: Vec<(PathPattern, Treatment)>,
}

impl Places {
    pub fn of(part: &impl Part) -> Self {
        // Readers refuse a malformed path. Should one get here, the empty pattern protects everything.
        let parse = |path: &str| PathPattern::parse(path).unwrap_or_default();
        Self {
            classified: part.classifications().iter().map(|one| (parse(&one.path), one.class)).collect(),
            annotated: part.annotations().iter().map(|one| (parse(&one.path).under("input"), one.treatment)).collect(),
        }
    }

    /// The step's own paths, and the execution's that lead into it through `/steps`.
    pub fn of_step(head: &Execution, index: usize, step: &Step) -> Self {
        let mut places = Self::of(step);
        for (pattern, class) in Self::of(head).classified {
            if [index.to_string(), step.id.clone()].into_iter().any(|key| pattern.agrees(&["steps".to_owned(), key])) {
                places.classified.push((PathPattern(pattern.0.into_iter().skip(2).collect()), class));
            }
        }
        places
    }

    pub fn mask(self, part: &mut impl Part, labels: Labels, values: &mut Values) {
        part.visit(&mut Walk { places: self, labels, values, secret: None });
    }

    fn class_at(&self, path: &[String]) -> Option<Class> {
        let classified =
            self.classified.iter().filter(|(pattern, _)| pattern.covers(path)).map(|(_, class)| *class).max();
        classified
            .or(self.treatment_at(path).filter(|treatment| *treatment != Treatment::Raw).map(|_| Class::Sensitive))
    }

    /// The most specific annotation wins, and of two alike the stricter.
    fn treatment_at(&self, path: &[String]) -> Option<Treatment> {
        let covering = self.annotated.iter().filter(|(pattern, _)| pattern.covers(path));
        covering.max_by_key(|(pattern, treatment)| (pattern.specificity(), *treatment)).map(|(_, treatment)| *treatment)
    }

    fn patterns(&self) -> impl Iterator<Item = &PathPattern> {
        self.classified.iter().map(|(pattern, _)| pattern).chain(self.annotated.iter().map(|(pattern, _)| pattern))
    }

    /// An id is masked only by a path that spells its name, because other records refer to it.
    fn names_id(&self, path: &[String]) -> bool {
        self.patterns().any(|pattern| pattern.names(path) && pattern.0.last() != Some(&Segment::Any))
    }

    /// The protected values of JSON that stands in a string at `path`. `None` if they cannot be told apart.
    fn inside(&self, path: &[String], text: &str) -> Option<Vec<(String, Class)>> {
        let mut found = Vec::new();
        let mut open = vec![(path.to_vec(), serde_json::from_str(text).ok()?)];
        while let Some((path, value)) = open.pop() {
            let child = |key: String| path.iter().cloned().chain([key]).collect::<Vec<_>>();
            let text = match value {
                Value::Object(map) => {
                    open.extend(map.into_iter().map(|(key, value)| (child(key), value)));
                    continue;
                }
                Value::Array(items) => {
                    open.extend(items.into_iter().enumerate().map(|(i, value)| (child(i.to_string()), value)));
                    continue;
                }
                Value::Null => continue,
                Value::String(text) => text,
                literal => literal.to_string(),
            };
            match self.class_at(&path) {
                Some(_) if text.trim().chars().count() < SHORTEST_COPY => return None,
                Some(class) => found.push((text, class)),
                None if self.leads_into(&path, &text).is_some() => found.extend(self.inside(&path, &text)?),
                None => {}
            }
        }
        Some(found)
    }

    /// The strictest class of the paths that go on inside this string.
    fn leads_into(&self, path: &[String], text: &str) -> Option<Class> {
        let deeper = |pattern: &PathPattern| pattern.0.len() > path.len() && pattern.agrees(path);
        let classified = self.classified.iter().filter(|(pattern, _)| deeper(pattern)).map(|(_, class)| *class);
        let annotated =
            self.annotated.iter().filter(|(pattern, treatment)| deeper(pattern) && *treatment != Treatment::Raw);
        classified
            .chain(annotated.map(|_| Class::Sensitive))
            .max()
            .filter(|_| text.trim_start().starts_with(['{', '[']))
    }
}

struct Walk<'a, 'key> {
    places: Places,
    labels: Labels<'a>,
    values: &'a mut Values<'key>,
    /// The path of the key such as `password` that the walk is under.
    secret: Option<Vec<String>>,
}

impl Walk<'_, '_> {
    fn under_secret_key(&self, path: &[String]) -> bool {
        self.secret.as_ref().is_some_and(|secret| path.starts_with(secret))
    }

    /// The mark of a string or a literal that is protected as a whole.
    fn whole(&mut self, path: &[String], text: &str, is_boolean: bool) -> Option<String> {
        if self.under_secret_key(path) && !names::is_placeholder(text) {
            // Beside a password stand plain words such as a type or a user name, which must not spread.
            let is_direct = self.secret.as_ref().is_some_and(|secret| secret.len() == path.len());
            let spreads = is_direct || text.len() >= 12 || self.places.class_at(path).is_some();
            return Some(self.values.take_whole(text, Class::Secret, Some(Detector::CREDENTIAL), spreads));
        }
        let class = self.places.class_at(path).filter(|_| !text.is_empty())?;
        Some(self.values.take_whole(text, class, None, !is_boolean))
    }

    /// JSON in a string is left as written, and its protected values are masked as copies.
    fn embedded(&mut self, path: &[String], text: &str) -> Option<String> {
        let class = self.places.leads_into(path, text)?;
        let Some(inside) = self.places.inside(path, text) else {
            return Some(self.values.take_whole(text, class, None, true));
        };
        for (text, class) in inside {
            self.values.take_whole(&text, class, None, true);
        }
        None
    }
}

impl Visitor for Walk<'_, '_> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        let restored = self.labels.restore(path, text);
        self.values.masked_at_source |= restored.is_some();
        let is_one_mask = restored.as_ref().is_some_and(|text| marked::pieces(text).count() == 1);
        let mark = match role {
            _ if is_one_mask => None,
            Role::Text if restored.is_some() => self.places.class_at(path).and_then(|_| self.whole(path, text, false)),
            Role::Text => self.whole(path, text, false).or_else(|| self.embedded(path, text)),
            Role::Id if self.places.names_id(path) => self.whole(path, text, false),
            Role::Id | Role::Key | Role::Path => None,
        };
        if let Some(marked) = mark.or(restored) {
            *text = marked;
        } else if text.contains(marked::OPEN) {
            *text = marked::escape(text).into_owned();
        }
    }

    fn value(&mut self, path: &[String], value: &mut Value) -> bool {
        if !self.under_secret_key(path) {
            self.secret = is_secret(path, value).then(|| path.to_vec());
        }
        let mark = match &*value {
            Value::Object(map) if map.len() == 1 && map.get("masked") == Some(&Value::Bool(true)) => {
                let class = self.places.class_at(path).or(self.places.treatment_at(path).map(|_| Class::Sensitive));
                self.values.masked_at_source |= class.is_some();
                class.map(|class| Mask::at_source(class, PLAIN_KIND, "").mark())
            }
            Value::Number(number) => self.whole(path, number.as_str(), false),
            Value::Bool(flag) => self.whole(path, &flag.to_string(), true),
            _ => None,
        };
        mark.map(|mark| *value = Value::String(mark)).is_none()
    }
}

fn is_secret(path: &[String], value: &Value) -> bool {
    let Some(key) = path.last().filter(|key| names::secrecy(key).is_some()) else { return false };
    // A model's tokens are counted and scored, and are no credentials.
    let is_model_token = || value.is_number() || path.iter().any(|key| key.contains("logprob"));
    !(names::is_schema(value) || (key.to_ascii_lowercase().ends_with("token") && is_model_token()))
}
