//! Pointers into an answer, and conditions on one.

use std::collections::HashSet;

use serde_json::Value;
use watchdesk_formats::own::scalar;
use watchdesk_model::{Fit, PathPattern, Segment, Selection};

use super::table::{Node, Result};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pointer {
    pub line: u32,
    pub path: PathPattern,
}

/// A value, and where it is in its record.
#[derive(Clone)]
pub struct Spot<'a> {
    pub path: Vec<String>,
    pub value: &'a Value,
}

impl<'a> Spot<'a> {
    pub fn top(value: &'a Value) -> Self {
        Self { path: Vec::new(), value }
    }

    fn below(&self, key: String, value: &'a Value) -> Self {
        Self { path: self.path.iter().cloned().chain([key]).collect(), value }
    }

    pub fn children(&self) -> Vec<Self> {
        match self.value {
            Value::Object(map) => map.iter().map(|(key, value)| self.below(key.clone(), value)).collect(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(at, item)| self.below(at.to_string(), item)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// In the order in which they are written.
    fn with_descendants(self) -> Vec<Self> {
        let (mut all, mut open) = (Vec::new(), vec![self]);
        while let Some(spot) = open.pop() {
            open.extend(spot.children().into_iter().rev());
            all.push(spot);
        }
        all
    }

    fn child(&self, key: &str) -> Option<Self> {
        let value = match self.value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            other => other.get(key),
        };
        Some(self.below(key.to_owned(), value?))
    }
}

impl Pointer {
    pub fn read(node: Node) -> Result<Self> {
        Self::parse(node.text()?, &node)
    }

    pub fn parse(text: &str, node: &Node) -> Result<Self> {
        let path = PathPattern::parse(as_path(text, node)?);
        Ok(Self { line: node.line, path: path.map_err(|why| node.fault(format!("has a path in which {why}")))? })
    }

    /// For a path that protects: together, these find all that it may name.
    pub fn covering(text: &str, node: &Node) -> Result<Vec<Self>> {
        match Selection::read(as_path(text, node)?) {
            Selection { fit: Fit::Malformed(why), .. } => Err(node.fault(format!("has a path in which {why}"))),
            Selection { patterns, .. } => Ok(patterns.into_iter().map(|path| Self { line: node.line, path }).collect()),
        }
    }

    pub fn has_wildcard(&self) -> bool {
        self.path.0.iter().any(|segment| segment.key().is_none())
    }

    pub fn find<'a>(&self, from: &Spot<'a>) -> Vec<Spot<'a>> {
        self.path.0.iter().fold(vec![from.clone()], |spots, segment| match segment {
            Segment::Glob(_) => {
                let fits = |child: &Spot| child.path.last().is_some_and(|key| segment.matches(key));
                spots.iter().flat_map(Spot::children).filter(fits).collect()
            }
            Segment::Deep => {
                let mut seen = HashSet::new();
                spots
                    .into_iter()
                    .flat_map(Spot::with_descendants)
                    .filter(|spot| seen.insert(spot.path.clone()))
                    .collect()
            }
            Segment::Key(key) => spots.iter().filter_map(|spot| spot.child(key)).collect(),
        })
    }

    /// Null counts as absent.
    pub fn first<'a>(&self, from: &'a Value) -> Option<&'a Value> {
        self.find(&Spot::top(from)).into_iter().map(|spot| spot.value).find(|value| !value.is_null())
    }

    /// The items of the lists here. What is no list is one item.
    pub fn items<'a>(&self, from: &Spot<'a>) -> Vec<Spot<'a>> {
        let opened = |spot: Spot<'a>| if spot.value.is_array() { spot.children() } else { vec![spot] };
        self.find(from).into_iter().flat_map(opened).filter(|spot| !spot.value.is_null()).collect()
    }
}

fn as_path<'a>(text: &'a str, node: &Node) -> Result<&'a str> {
    if !text.is_empty() && !text.starts_with(['/', '$']) {
        return Err(node.fault(r#"needs a JSON Pointer, which starts with "/". A fixed text is { value = "..." }"#));
    }
    Ok(text)
}

impl std::fmt::Display for Pointer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.path.0.is_empty() { f.write_str("\"\"") } else { self.path.fmt(f) }
    }
}

/// Holds where each pointer has one of its values. The default always holds.
#[derive(Debug, Default)]
pub struct Condition(pub Vec<(Pointer, Vec<String>)>);

impl Condition {
    pub fn read(node: Node) -> Result<Self> {
        let test = |entry: Node| {
            let pointer = Pointer::parse(&entry.key, &entry)?;
            let word = |one: Node| scalar(&one.json()).ok_or_else(|| one.fault("must be a value or a list of values"));
            Ok((pointer, entry.several().into_iter().map(word).collect::<Result<_>>()?))
        };
        let mut table = node.table()?;
        let tests: Vec<_> = table.rest().into_iter().map(test).collect::<Result<_>>()?;
        if tests.is_empty() { Err(table.fault(r#"needs a test, such as "/state" = "open""#)) } else { Ok(Self(tests)) }
    }

    /// A missing value reads as "".
    pub fn holds(&self, value: &Value) -> bool {
        self.0.iter().all(|(pointer, wanted)| {
            let found = pointer.first(value).map_or(Some(String::new()), scalar);
            found.is_some_and(|found| wanted.iter().any(|one| one.eq_ignore_ascii_case(&found)))
        })
    }
}
