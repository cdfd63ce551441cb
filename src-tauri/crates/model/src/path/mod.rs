//! Paths into a payload.

mod syntax;

use std::borrow::Cow;

use wildcard::WildcardBuilder;

pub use syntax::{Fit, Selection};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Segment {
    /// An object's key, or an array's index in digits.
    Key(String),
    /// One segment, in which each `*` stands for any characters.
    Glob(String),
    /// `**`: any number of segments, or none.
    Deep,
}

impl Segment {
    /// `*`
    pub fn any() -> Self {
        Self::Glob("*".to_owned())
    }

    pub fn key(&self) -> Option<&str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    pub fn matches(&self, key: &str) -> bool {
        match self {
            Self::Key(wanted) => wanted == key,
            Self::Glob(glob) if glob != "*" => {
                let glob = WildcardBuilder::new(glob.as_bytes()).without_one_metasymbol().without_escape().build();
                glob.is_ok_and(|glob| glob.is_match(key.as_bytes()))
            }
            Self::Glob(_) | Self::Deep => true,
        }
    }
}

/// A JSON Pointer in which `*` matches any one segment or a part of one, and `**` any number of segments.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PathPattern(pub Vec<Segment>);

impl PathPattern {
    pub fn under(mut self, key: &str) -> Self {
        self.0.insert(0, Segment::Key(key.to_owned()));
        self
    }

    pub fn is_deep(&self) -> bool {
        self.0.contains(&Segment::Deep)
    }

    /// Whether `path` is the place that this names, or lies inside it.
    pub fn covers(&self, path: &[String]) -> bool {
        self.depth(path, |_| true).is_some()
    }

    pub fn names(&self, path: &[String]) -> bool {
        self.depth(path, |depth| depth == path.len()).is_some()
    }

    /// The length of the longest start of `path` that this names and that `counts` accepts.
    pub fn depth(&self, path: &[String], counts: impl Fn(usize) -> bool) -> Option<usize> {
        let end = self.0.len();
        if !self.is_deep() {
            return (end <= path.len() && self.agrees(path) && counts(end)).then_some(end);
        }
        // Most paths lack the last key, and need no closer look.
        if self.0.last().and_then(Segment::key).is_some_and(|last| path.iter().all(|key| key != last)) {
            return None;
        }
        let named = self.positions(path).enumerate().filter(|(depth, at)| at.contains(&end) && counts(*depth));
        named.map(|(depth, _)| depth).last()
    }

    /// Whether this covers `path`, or may name something inside it.
    pub fn agrees(&self, path: &[String]) -> bool {
        let fixed = self.0.iter().take_while(|segment| **segment != Segment::Deep);
        fixed.zip(path).all(|(segment, key)| segment.matches(key))
    }

    /// What this names at or inside `path`, relative to it. The empty pattern is all of it.
    pub fn inside(&self, path: &[String]) -> Vec<Self> {
        if self.covers(path) { vec![Self::default()] } else { self.beyond(path) }
    }

    /// The ways in which this goes on past `path`.
    pub fn beyond(&self, path: &[String]) -> Vec<Self> {
        if !self.agrees(path) {
            return Vec::new();
        }
        let reached = self.positions(path).last().unwrap_or_default();
        // What follows a `**` is part of the rest that starts with it.
        let is_new = |at: &usize| *at < self.0.len() && (*at == 0 || self.0[at - 1] != Segment::Deep);
        reached.into_iter().filter(is_new).map(|at| Self(self.0[at..].to_vec())).collect()
    }

    /// How many of its segments can have been matched before `path`, and after each of its keys.
    fn positions(&self, path: &[String]) -> impl Iterator<Item = Vec<usize>> {
        let is_deep = |at: usize| self.0.get(at) == Some(&Segment::Deep);
        let reach = move |mut at: usize, all: &mut Vec<usize>| {
            while all.last().is_none_or(|last| *last < at) {
                all.push(at);
                at += usize::from(is_deep(at));
            }
        };
        let (mut start, mut keys) = (Vec::new(), path.iter());
        reach(0, &mut start);
        std::iter::successors(Some(start), move |before| {
            let (key, mut after) = (keys.next()?, Vec::new());
            for at in before.iter().filter(|at| self.0.get(**at).is_some_and(|segment| segment.matches(key))) {
                reach(at + usize::from(!is_deep(*at)), &mut after);
            }
            Some(after)
        })
    }

    /// How closely this names `path`, if it covers it. Greater is closer: first by depth, then by its plain keys.
    pub fn specificity(&self, path: &[String]) -> Option<(usize, usize)> {
        Some((self.depth(path, |_| true)?, self.0.iter().filter_map(Segment::key).count()))
    }
}

impl std::fmt::Display for PathPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|segment| match segment {
            Segment::Deep => f.write_str("/**"),
            Segment::Key(key) | Segment::Glob(key) => write!(f, "/{}", escaped(key)),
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
