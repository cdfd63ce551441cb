//! Paths into a payload.

use std::borrow::Cow;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Segment {
    /// An object's key, or an array's index in digits.
    Key(String),
    /// `*`: any one segment.
    Any,
}

/// A JSON Pointer in which `*` matches any one segment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PathPattern(pub Vec<Segment>);

impl PathPattern {
    /// Reads a pointer (`/items/0/sku`) or a dotted path (`$.items[0].sku`, `items[*]['a.b']`).
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let segment = |key: String| if key == "*" { Segment::Any } else { Segment::Key(key) };
        if let Some(rest) = text.strip_prefix('/').or_else(|| text.strip_prefix("#/")) {
            return Ok(Self(rest.split('/').map(|key| segment(key.replace("~1", "/").replace("~0", "~"))).collect()));
        }
        let text = text.trim();
        let mut rest = text.strip_prefix('$').filter(|r| r.is_empty() || r.starts_with(['.', '['])).unwrap_or(text);
        let mut segments = Vec::new();
        while !rest.is_empty() {
            if let Some(inside) = rest.strip_prefix('[') {
                let quote = inside.chars().next().filter(|c| matches!(c, '\'' | '"'));
                let (key, after) = match quote {
                    Some(quote) => inside[1..].split_once(&format!("{quote}]")),
                    None => inside.split_once(']'),
                }
                .ok_or("a bracket is not closed")?;
                segments.push(if key.is_empty() && quote.is_none() { Segment::Any } else { segment(key.to_owned()) });
                rest = after;
            } else {
                let name = rest.strip_prefix('.').unwrap_or(rest);
                let (key, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
                if key.is_empty() {
                    return Err("a segment is empty (`..` is not supported; use `*` for one level)");
                }
                segments.push(segment(key.to_owned()));
                rest = after;
            }
        }
        Ok(Self(segments))
    }

    pub fn under(mut self, key: &str) -> Self {
        self.0.insert(0, Segment::Key(key.to_owned()));
        self
    }

    /// Whether `path` is the place that this names, or lies inside it.
    pub fn covers(&self, path: &[String]) -> bool {
        self.0.len() <= path.len() && self.agrees(path)
    }

    pub fn names(&self, path: &[String]) -> bool {
        self.0.len() == path.len() && self.agrees(path)
    }

    /// Whether the shorter of the two is a prefix of the other.
    pub fn agrees(&self, path: &[String]) -> bool {
        self.0.iter().zip(path).all(|(segment, step)| match segment {
            Segment::Any => true,
            Segment::Key(key) => key == step,
        })
    }

    /// Greater is more specific: first by depth, then by how few wildcards there are.
    pub fn specificity(&self) -> (usize, usize) {
        (self.0.len(), self.0.iter().filter(|segment| **segment != Segment::Any).count())
    }
}

impl std::fmt::Display for PathPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|segment| match segment {
            Segment::Any => f.write_str("/*"),
            Segment::Key(key) => write!(f, "/{}", escaped(key)),
        })
    }
}

/// The JSON Pointer of a place.
pub fn pointer(path: &[String]) -> String {
    path.iter().map(|key| format!("/{}", escaped(key))).collect()
}

fn escaped(key: &str) -> Cow<'_, str> {
    if key.contains(['~', '/']) { key.replace('~', "~0").replace('/', "~1").into() } else { key.into() }
}
