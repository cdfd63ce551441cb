//! Evaluates fields, and remembers where each value came from.

use serde_json::{Map, Value};
use watchdesk_formats::json;
use watchdesk_formats::own::scalar;

use super::protection::Protection;
use super::report::Report;
use crate::mapped::syntax::{Each, Field, Piece, Pointer, Rule, Spot, Words};

pub struct Reader<'m> {
    words: &'m Words,
    /// Where the value that is being read will go.
    place: Vec<String>,
    pub(super) protection: Protection,
    /// Only for a preview.
    pub report: Option<Report>,
}

impl<'m> Reader<'m> {
    pub fn new(words: &'m Words) -> Self {
        Self { words, place: Vec::new(), protection: Protection::default(), report: None }
    }

    pub fn reporting(words: &'m Words) -> Self {
        Self { report: Some(Report::default()), ..Self::new(words) }
    }

    pub fn object(&mut self, fields: &[Field], from: &Spot) -> Map<String, Value> {
        let (mut object, first_copy) = (Map::new(), self.protection.mark());
        for field in fields {
            self.place.push(field.key.clone());
            let found = self.value(&field.rule, field, from).filter(|value| !means_no_time(field, value));
            let theirs = found.as_ref().and_then(scalar);
            let ours = theirs.as_deref().and_then(|theirs| self.words.ours(&field.key, theirs));
            if let Some(report) = &mut self.report {
                let is_known = |word: &&str| ours.is_some() || Words::check(&field.key, word).is_ok();
                let stray = theirs.as_deref().filter(|word| !is_known(word));
                report.field(field, from, found.is_some().then_some(&self.place), stray);
            }
            self.place.pop();
            if let Some(theirs) = theirs.filter(|_| ours.is_some() && field.key == "status" && self.place.is_empty()) {
                object.entry("source_status").or_insert(theirs.into());
            }
            object.extend(ours.map(Value::from).or(found).map(|value| (field.key.clone(), value)));
        }
        if self.place.is_empty() || self.place.len() == 2 && self.place[0] == "steps" {
            self.protection.take_rules(&mut object, from, &self.place, first_copy, self.words);
        }
        object
    }

    /// The items of a list that pass its test.
    pub fn items<'a>(
        &mut self,
        name: &str,
        each: &Pointer,
        passes: impl Fn(&Value) -> bool,
        from: &Spot<'a>,
    ) -> Vec<Spot<'a>> {
        let mut items = each.items(from);
        let all = items.len();
        items.retain(|item| passes(item.value));
        if let Some(report) = &mut self.report {
            report.list(name, each, from, items.len(), all);
        }
        items
    }

    fn value(&mut self, rule: &Rule, field: &Field, from: &Spot) -> Option<Value> {
        match rule {
            Rule::Fixed(value) => Some(value.clone()),
            Rule::At(pointer) => self.copy(pointer, from),
            Rule::Json(pointer) => {
                self.copy(pointer, from).map(|value| value.as_str().and_then(json::embedded).unwrap_or(value))
            }
            Rule::First(rules) => rules.iter().find_map(|rule| self.value(rule, field, from)),
            Rule::Text(pieces) => {
                let text = |piece: &Piece| match piece {
                    Piece::At(pointer) => scalar(&self.copy(pointer, from)?),
                    Piece::Text(text) => Some(text.clone()),
                    Piece::Named { .. } => None,
                };
                pieces.iter().map(text).collect::<Option<String>>().map(Value::from)
            }
            Rule::Object(fields) => {
                Some(self.object(fields, from)).filter(|object| !object.is_empty()).map(Value::from)
            }
            Rule::Lists(lists) => {
                let mut all = Vec::new();
                for each in lists {
                    for item in self.items(&field.name, &each.at, |item| each.filter.holds(item), from) {
                        self.push(each, &item, None, &mut all);
                    }
                }
                (!all.is_empty()).then(|| all.into())
            }
        }
    }

    // Recursion is safe here: children lie deeper in the answer, and every reader enforces the nesting limit.
    fn push(&mut self, each: &Each, item: &Spot, parent: Option<&Value>, all: &mut Vec<Value>) {
        self.place.push(all.len().to_string());
        let mut object = self.object(&each.fields, item);
        self.place.pop();
        object.extend(parent.map(|id| ("parent_id".to_owned(), id.clone())));
        let position = all.len() + 1;
        let id = each.children.as_ref().map(|_| object.entry("id").or_insert(format!("#{position}").into()).clone());
        all.push(object.into());
        for child in each.children.iter().flat_map(|children| children.items(item)) {
            self.push(each, &child, id.as_ref(), all);
        }
    }

    fn copy(&mut self, pointer: &Pointer, from: &Spot) -> Option<Value> {
        let mut found = pointer.find(from);
        for null in found.extract_if(.., |spot| spot.value.is_null()) {
            self.report.iter_mut().for_each(|report| report.nulls.push(null.path.clone()));
        }
        let is_list = pointer.has_wildcard();
        for (index, spot) in found.iter().enumerate() {
            let to = self.place.iter().cloned().chain(is_list.then(|| index.to_string()));
            self.protection.copied(spot.path.clone(), to.collect());
        }
        let first = found.first()?;
        Some(if is_list { found.iter().map(|spot| spot.value.clone()).collect() } else { first.value.clone() })
    }
}

/// Some platforms write 0 for a time that has not come.
fn means_no_time(field: &Field, value: &Value) -> bool {
    field.key.ends_with("_at") && matches!(json::digits(value), Some("0" | ""))
}
