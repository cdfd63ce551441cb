//! The paths of a part that are protected: classified, annotated, or named by a rule.

use serde_json::Value;
use watchdesk_model::fields::Part;
use watchdesk_model::marked::{self, Piece};
use watchdesk_model::{Class, Classification, PathPattern, Segment, Step, Treatment, folded};

use super::values::SHORTEST_COPY;
use crate::Scope;
use crate::rules::protects;

/// The protected paths of one part.
#[derive(Default)]
pub struct Places {
    classified: Vec<(PathPattern, Class)>,
    annotated: Vec<(PathPattern, Treatment)>,
}

/// Readers store pointers. Should a malformed path get here, the empty pattern protects everything.
fn pattern(path: &str) -> PathPattern {
    PathPattern::parse(path).unwrap_or_default()
}

/// `**` leads into every string, and a log line in brackets is not to be masked for being no JSON.
fn may_name_something_in(pattern: &PathPattern, text: &str) -> bool {
    let is_never_escaped = |key: &&str| key.bytes().all(|b| b.is_ascii_alphabetic() || b"_- .".contains(&b));
    !pattern.is_deep()
        || pattern.0.iter().filter_map(Segment::key).filter(is_never_escaped).all(|key| text.contains(key))
}

impl Places {
    pub fn of(part: &impl Part) -> Self {
        let annotated = part.annotations().iter().map(|one| (pattern(&one.path).under("input"), one.treatment));
        Self { annotated: annotated.collect(), ..Self::classified(part.classifications()) }
    }

    pub fn classified(classifications: &[Classification]) -> Self {
        Self {
            classified: classifications.iter().map(|one| (pattern(&one.path), one.class)).collect(),
            ..Self::default()
        }
    }

    /// The step's own paths, and the execution's that lead into it through `/steps`.
    pub fn of_step(head: &Self, index: usize, step: &Step) -> Self {
        let mut places = Self::of(step);
        let ways = [index.to_string(), step.id.clone()].map(|key| ["steps".to_owned(), key]);
        for (pattern, class) in &head.classified {
            let mut inside: Vec<_> = ways.iter().flat_map(|way| pattern.inside(way)).collect();
            inside.dedup();
            places.classified.extend(inside.into_iter().map(|pattern| (pattern, *class)));
        }
        places
    }

    /// For a stored part, whose paths have been applied, except that version 0.1 took `**` for a key.
    pub fn if_deep(self) -> Self {
        if self.patterns().any(PathPattern::is_deep) { self } else { Self::default() }
    }

    pub fn with_rules(mut self, scope: &Scope) -> Self {
        self.classified.extend(scope.paths());
        self
    }

    pub fn class_at(&self, path: &[String]) -> Option<Class> {
        let classified =
            self.classified.iter().filter(|(pattern, _)| protects(pattern, path)).map(|(_, class)| *class).max();
        classified
            .or(self.treatment_at(path).filter(|treatment| *treatment != Treatment::Raw).map(|_| Class::Sensitive))
    }

    /// The most specific annotation wins, and of two alike the stricter.
    pub fn treatment_at(&self, path: &[String]) -> Option<Treatment> {
        let covering = self.annotated.iter().filter(|(pattern, _)| protects(pattern, path));
        covering.map(|(pattern, treatment)| (pattern.specificity(path), *treatment)).max().map(|(_, one)| one)
    }

    fn patterns(&self) -> impl Iterator<Item = &PathPattern> {
        self.classified.iter().map(|(pattern, _)| pattern).chain(self.annotated.iter().map(|(pattern, _)| pattern))
    }

    /// An id is masked only by a path that spells its name, because other records refer to it.
    pub fn names_id(&self, path: &[String]) -> bool {
        let spells = |pattern: &PathPattern| match pattern.0.last() {
            Some(Segment::Key(key)) => key != "id" || !pattern.is_deep(),
            last => last.is_none(),
        };
        self.patterns().any(|pattern| pattern.names(path) && spells(pattern))
    }

    /// The protected values of JSON that stands in a string at `path`. `None` if they cannot be told apart.
    pub fn inside(&self, path: &[String], text: &str, is_marked: bool) -> Option<Vec<(String, Class)>> {
        let json = folded::parse(text).ok().or_else(|| marked::json_in(text).filter(|_| is_marked));
        let mut found = Vec::new();
        self.find_in(&mut path.to_vec(), &json?, is_marked, &mut found).map(|()| found)
    }

    fn find_in(
        &self,
        path: &mut Vec<String>,
        value: &Value,
        is_marked: bool,
        found: &mut Vec<(String, Class)>,
    ) -> Option<()> {
        let text = match value {
            Value::String(text) if folded::text_in(text).is_none() => text.clone(),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            _ => {
                return folded::entries(value).try_for_each(|(key, inside)| {
                    path.push(key);
                    self.find_in(path, &inside, is_marked, found)?;
                    path.pop().map(drop)
                });
            }
        };
        match self.class_at(path) {
            _ if marked::pieces(&text).all(|piece| matches!(piece, Piece::Mask(_))) => {}
            Some(_) if text.contains(marked::OPEN) => return None,
            Some(_) if text.trim().chars().count() < SHORTEST_COPY => return None,
            Some(class) => found.push((text, class)),
            None if self.leads_into(path, &text).is_some() => found.extend(self.inside(path, &text, is_marked)?),
            None => {}
        }
        Some(())
    }

    /// The strictest class of the paths that go on inside this string.
    pub fn leads_into(&self, path: &[String], text: &str) -> Option<Class> {
        if !text.trim_start().starts_with(['{', '[']) {
            return None;
        }
        let deeper = |pattern: &PathPattern| pattern.beyond(path).iter().any(|rest| may_name_something_in(rest, text));
        let classified = self.classified.iter().filter(|(pattern, _)| deeper(pattern)).map(|(_, class)| *class);
        let annotated =
            self.annotated.iter().filter(|(pattern, treatment)| deeper(pattern) && *treatment != Treatment::Raw);
        classified.chain(annotated.map(|_| Class::Sensitive)).max()
    }
}
