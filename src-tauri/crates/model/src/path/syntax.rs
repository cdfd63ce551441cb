//! Reads paths as people write them: JSON Pointers, JSONPath, and dotted paths.
//!
//! A path is matched against a place and not against a document, so a filter or an index from the end cannot be
//! evaluated. No JSONPath library does that kind of matching.

use percent_encoding::percent_decode_str;

use super::{PathPattern, Segment};

/// How many patterns one path's unions and slices may become.
const MOST_PATTERNS: usize = 64;

/// How well a selection matches what was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Exact,
    /// A part could not be followed for this reason, and stands for all that it may select.
    Wider(&'static str),
    /// It is no path, for this reason. The selection is the place that it had reached before that.
    Malformed(&'static str),
}

impl Fit {
    pub fn fault(self) -> Option<&'static str> {
        match self {
            Self::Exact => None,
            Self::Wider(why) | Self::Malformed(why) => Some(why),
        }
    }
}

/// The patterns that together cover all that a written path may name. There is at least one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    pub patterns: Vec<PathPattern>,
    pub fit: Fit,
}

impl PathPattern {
    /// Reads a pointer to the letter, as it is stored, or another path that is exactly one pattern.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if let Some(rest) = text.strip_prefix('/') {
            return Ok(tidy(rest.split('/').map(unescaped).collect()));
        }
        let Selection { mut patterns, fit } = Selection::dotted(text);
        match fit.fault() {
            Some(why) => Err(why),
            None if patterns.len() > 1 => Err("a bracket names several keys"),
            None => Ok(patterns.swap_remove(0)),
        }
    }
}

impl Selection {
    /// Reads a path that protects something. Where it can be read in two ways, it has both.
    pub fn read(text: &str) -> Self {
        let text = text.trim_start();
        let decoded = text.strip_prefix('#').filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let decoded = decoded.map(|rest| percent_decode_str(rest).decode_utf8_lossy());
        let text = decoded.as_deref().or(text.strip_prefix('$').filter(|rest| rest.starts_with('/'))).unwrap_or(text);
        let (mut selection, other) = match text.strip_prefix('/') {
            Some(rest) => {
                let has_brackets = rest.contains('[') && rest.contains(']');
                (Self::pointer(rest, false), has_brackets.then(|| Self::pointer(rest, true)))
            }
            None => {
                let lacks_its_slash = text.contains('/') && !text.starts_with(['$', '@', '.', '[']);
                (Self::dotted(text), lacks_its_slash.then(|| Self::pointer(text, true)))
            }
        };
        if let Some(Self { mut patterns, fit }) = other.filter(|other| !matches!(other.fit, Fit::Malformed(_))) {
            patterns.retain(|pattern| !selection.patterns.contains(pattern));
            selection.patterns.extend(patterns);
            selection.note(fit);
        }
        selection
    }

    fn top() -> Self {
        Self { patterns: vec![PathPattern::default()], fit: Fit::Exact }
    }

    fn pointer(text: &str, with_brackets: bool) -> Self {
        let mut selection = Self::top();
        for part in text.trim_end().split('/') {
            let (key, brackets) = part.split_at(part.find('[').filter(|_| with_brackets).unwrap_or(part.len()));
            match key {
                // As in XPath's `//name`. At the end it is a stray slash, and is dropped.
                "" if brackets.is_empty() => selection.push(vec![Segment::Deep]),
                "" => {}
                "-" => selection.push_all("an index counts from the end"),
                key => selection.push(vec![unescaped(key)]),
            }
            if let Err(fit) = selection.follow(brackets) {
                selection.note(fit);
                break;
            }
        }
        selection.finish()
    }

    fn dotted(text: &str) -> Self {
        let (text, mut selection) = (text.trim(), Self::top());
        if text.starts_with("#/") {
            return Self::read(text);
        }
        let below_root = text.strip_prefix(['$', '@']).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        if let Err(fit) = selection.follow(below_root.unwrap_or(text)) {
            selection.note(fit);
        }
        selection.finish()
    }

    /// Stops at the first part that cannot be read.
    fn follow(&mut self, mut rest: &str) -> Result<(), Fit> {
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("..") {
                self.push(vec![Segment::Deep]);
                rest = after;
            }
            rest = rest.strip_prefix('.').unwrap_or(rest).trim_start();
            if let Some(inside) = rest.strip_prefix('[') {
                let end = outside_quotes(inside, ']').ok_or(Fit::Malformed("a bracket is not closed"))?;
                self.select(&inside[..end]);
                rest = inside[end + 1..].trim_start();
            } else if !rest.is_empty() {
                let end = match outside_quotes(rest, '.').filter(|_| rest.starts_with(['\'', '"'])) {
                    Some(dot) => outside_quotes(&rest[..dot], '[').unwrap_or(dot),
                    None if quoted(rest).is_some() => rest.len(),
                    None => rest.find(['.', '[']).unwrap_or(rest.len()),
                };
                let name = rest[..end].trim_end();
                match quoted(name) {
                    Some(key) => self.push(vec![segment(key)]),
                    None if name.is_empty() => return Err(Fit::Malformed("a segment is empty")),
                    None if name.starts_with(['\'', '"']) || name.contains(|c| "(){}]|,?=<>^`\\".contains(c)) => {
                        return Err(Fit::Wider("a segment is an expression, or a key that needs quotes"));
                    }
                    None => self.push(vec![segment(name.to_owned())]),
                }
                rest = &rest[end..];
            }
        }
        Ok(())
    }

    /// What stands between two brackets.
    fn select(&mut self, mut inside: &str) {
        let mut choices = Vec::new();
        loop {
            let end = outside_quotes(inside, ',').unwrap_or(inside.len());
            match selector(inside[..end].trim()) {
                Ok(segments) => choices.extend(segments),
                Err(why) => return self.push_all(why),
            }
            match inside.get(end + 1..) {
                Some(rest) => inside = rest,
                None => return self.push(choices),
            }
        }
    }

    fn push(&mut self, choices: Vec<Segment>) {
        if self.patterns.len() * choices.len() > MOST_PATTERNS {
            return self.push_all("it lists too many keys");
        }
        let Some((last, others)) = choices.split_last() else { return };
        let longer = |pattern: &PathPattern| -> Vec<_> {
            others.iter().map(|choice| PathPattern([&pattern.0[..], std::slice::from_ref(choice)].concat())).collect()
        };
        let mut patterns: Vec<_> = self.patterns.iter().filter(|_| !others.is_empty()).flat_map(longer).collect();
        self.patterns.iter_mut().for_each(|pattern| pattern.0.push(last.clone()));
        patterns.append(&mut self.patterns);
        self.patterns = patterns;
    }

    fn push_all(&mut self, why: &'static str) {
        self.note(Fit::Wider(why));
        self.push(vec![Segment::any()]);
    }

    fn note(&mut self, fit: Fit) {
        if self.fit == Fit::Exact || matches!(fit, Fit::Malformed(_)) {
            self.fit = fit;
        }
    }

    fn finish(self) -> Self {
        Self { patterns: self.patterns.into_iter().map(|pattern| tidy(pattern.0)).collect(), ..self }
    }
}

fn selector(text: &str) -> Result<Vec<Segment>, &'static str> {
    let is_number = |text: &str| text.bytes().all(|b| b.is_ascii_digit() || b" -".contains(&b));
    if let Some(key) = quoted(text) {
        Ok(vec![segment(key)])
    } else if text.is_empty() || text == ":" || text == "0:" {
        Ok(vec![Segment::any()])
    } else if text.starts_with(['?', '(']) || text.contains(['=', '\'', '"']) {
        Err("a filter cannot be evaluated")
    } else if text.split(':').all(is_number) && text.contains('-') {
        Err("an index counts from the end")
    } else if text.contains(':') && text.split(':').all(is_number) {
        slice(text).ok_or("a slice is open or too long")
    } else {
        Ok(vec![segment(text.to_owned())])
    }
}

fn slice(text: &str) -> Option<Vec<Segment>> {
    let mut bounds = text.split(':').map(|bound| bound.trim().parse::<usize>().ok());
    let (start, end, step) = (bounds.next()?.unwrap_or(0), bounds.next()??, bounds.next().flatten().unwrap_or(1));
    let indexes = (start..end).step_by(step.max(1));
    (1..=MOST_PATTERNS).contains(&indexes.len()).then(|| indexes.map(|at| Segment::Key(at.to_string())).collect())
}

/// Where `wanted` first stands outside quotes and inner brackets.
fn outside_quotes(text: &str, wanted: char) -> Option<usize> {
    let (mut quote, mut escaped, mut depth) = (None, false, 0usize);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(open), _) => quote = quote.filter(|_| escaped || c != open),
            (None, _) if c == wanted && depth == 0 => return Some(at),
            (None, '\'' | '"') => quote = Some(c),
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        escaped = c == '\\' && !escaped;
    }
    None
}

/// The key that all of `text` is, in either kind of quotes.
fn quoted(text: &str) -> Option<String> {
    let single = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let single = single.filter(|key| !key.replace("\\'", "").contains('\''));
    let as_json = single.map(|key| format!("\"{}\"", key.replace("\\'", "'").replace('"', "\\\"")));
    serde_json::from_str(as_json.as_deref().unwrap_or(text)).ok()
}

fn unescaped(key: &str) -> Segment {
    segment(key.replace("~1", "/").replace("~0", "~"))
}

fn segment(key: String) -> Segment {
    match key.as_str() {
        "**" => Segment::Deep,
        glob if glob.contains('*') => Segment::Glob(key),
        _ => Segment::Key(key),
    }
}

/// Without the `**` that add nothing, since a path covers all that is inside its place.
fn tidy(mut segments: Vec<Segment>) -> PathPattern {
    segments.dedup_by(|one, other| *one == Segment::Deep && one == other);
    let last_named = segments.iter().rposition(|segment| *segment != Segment::Deep && *segment != Segment::any());
    let tail = segments.split_off(last_named.map_or(0, |at| at + 1));
    segments.extend(tail.into_iter().filter(|segment| *segment != Segment::Deep));
    PathPattern(segments)
}
