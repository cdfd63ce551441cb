//! TOML in which every value knows its line, and no key goes unread.

use serde_json::{Number, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Fault {
    pub line: u32,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Fault>;

pub struct Node {
    pub line: u32,
    pub key: String,
    /// With the keys above it, as in `execution.steps.id`.
    pub name: String,
    pub item: Item,
}

pub enum Item {
    Plain(Value),
    List(Vec<Node>),
    Table(Vec<Node>),
}

/// The keys that have not been read yet.
pub struct Table {
    pub line: u32,
    pub name: String,
    entries: Vec<Node>,
    known: Vec<String>,
}

pub fn parse(text: &str) -> Result<Table> {
    let ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset: usize| ends.partition_point(|end| *end < offset) as u32 + 1;
    // The error's own display would quote the file, which may be any file at all.
    let top = DeTable::parse(text).map_err(|error| Fault {
        line: line(error.span().map_or(0, |span| span.start)),
        cause: format!("not valid TOML: {}", error.message().trim()),
    })?;
    Ok(Table { line: 1, name: String::new(), entries: entries(top.get_ref(), "", &line)?, known: Vec::new() })
}

fn entries(table: &DeTable, above: &str, line: &dyn Fn(usize) -> u32) -> Result<Vec<Node>> {
    let mut written: Vec<_> = table.iter().collect();
    written.sort_by_key(|(key, _)| key.span().start);
    let dot = if above.is_empty() { "" } else { "." };
    written.into_iter().map(|(key, value)| node(key.get_ref(), format!("{above}{dot}{key}"), value, line)).collect()
}

fn node(key: &str, name: String, value: &Spanned<DeValue>, lines: &dyn Fn(usize) -> u32) -> Result<Node> {
    let line = lines(value.span().start);
    let number = |number: Option<Number>| {
        let unfit = || Fault { line, cause: format!("`{name}` is not a number that JSON can hold") };
        number.map(|number| Item::Plain(number.into())).ok_or_else(unfit)
    };
    let item = match value.get_ref() {
        DeValue::String(text) => Item::Plain(text.as_ref().into()),
        DeValue::Integer(whole) => number(i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(Number::from))?,
        DeValue::Float(float) => number(float.as_str().trim_start_matches('+').parse().ok())?,
        DeValue::Boolean(flag) => Item::Plain((*flag).into()),
        DeValue::Datetime(time) => Item::Plain(time.to_string().into()),
        DeValue::Array(items) => {
            Item::List(items.iter().map(|item| node(key, name.clone(), item, lines)).collect::<Result<_>>()?)
        }
        DeValue::Table(table) => Item::Table(entries(table, &name, lines)?),
    };
    Ok(Node { line, key: key.to_owned(), name, item })
}

/// The choice that `typed` is most likely a misspelling of, whatever its case and separators.
pub fn nearest<'a, T>(typed: &str, choices: impl IntoIterator<Item = (&'a str, T)>) -> Option<T> {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let typed = letters(typed);
    let scored =
        choices.into_iter().map(|(name, choice)| (strsim::damerau_levenshtein(&typed, &letters(name)), choice));
    scored.filter(|(edits, _)| *edits <= typed.len() / 4).min_by_key(|(edits, _)| *edits).map(|(_, choice)| choice)
}

impl Node {
    pub fn fault(&self, what: impl std::fmt::Display) -> Fault {
        Fault { line: self.line, cause: format!("`{}` {what}", self.name) }
    }

    pub fn unknown(&self, known: &[String]) -> Fault {
        match nearest(&self.key, known.iter().map(|key| (key.as_str(), key))) {
            Some(meant) => self.fault(format!("is not known. Did you mean `{meant}`?")),
            None => self.fault(format!("is not known. The keys here are: {}", known.join(", "))),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.item {
            Item::Plain(Value::String(text)) => Ok(text),
            _ => Err(self.fault("must be text in quotes")),
        }
    }

    pub fn whole(&self) -> Result<u64> {
        self.json().as_u64().ok_or_else(|| self.fault("must be a whole number, zero or more"))
    }

    pub fn table(self) -> Result<Table> {
        match self.item {
            Item::Table(entries) => Ok(Table { line: self.line, name: self.name, entries, known: Vec::new() }),
            _ => Err(self.fault("must be a table")),
        }
    }

    /// A list's items, or else itself.
    pub fn several(self) -> Vec<Self> {
        if let Item::List(items) = self.item { items } else { vec![self] }
    }

    pub fn json(&self) -> Value {
        match &self.item {
            Item::Plain(value) => value.clone(),
            Item::List(items) => items.iter().map(Self::json).collect(),
            Item::Table(entries) => entries.iter().map(|entry| (entry.key.clone(), entry.json())).collect(),
        }
    }
}

impl Table {
    pub fn fault(&self, what: impl std::fmt::Display) -> Fault {
        let name = if self.name.is_empty() { "the mapping".to_owned() } else { format!("[{}]", self.name) };
        Fault { line: self.line, cause: format!("{name} {what}") }
    }

    pub fn take(&mut self, key: &str) -> Option<Node> {
        if !self.known.iter().any(|known| known == key) {
            self.known.push(key.to_owned());
        }
        Some(self.entries.remove(self.entries.iter().position(|entry| entry.key == key)?))
    }

    pub fn read<T>(&mut self, key: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<Option<T>> {
        self.take(key).map(read).transpose()
    }

    /// Reads the table under `key`, and refuses any key that `read` leaves in it.
    pub fn section<T>(&mut self, key: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.read(key, |node| node.table()?.all(read))
    }

    pub fn all<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let read = read(&mut self)?;
        self.entries.first().map_or(Ok(read), |left| Err(left.unknown(&self.known)))
    }

    /// Points at a misspelling of the key, if there is one.
    pub fn lacks(&self, key: &str) -> Fault {
        let misspelt = nearest(key, self.entries.iter().map(|entry| (entry.key.as_str(), entry)));
        misspelt.map_or_else(|| self.fault(format!("needs `{key}`")), |entry| entry.unknown(&[key.to_owned()]))
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        self.read(key, |node| node.text().map(str::to_owned))
    }

    pub fn flag(&mut self, key: &str) -> Result<bool> {
        let flag = self.read(key, |node| node.json().as_bool().ok_or_else(|| node.fault("must be true or false")));
        Ok(flag?.unwrap_or_default())
    }

    pub fn rest(&mut self) -> Vec<Node> {
        std::mem::take(&mut self.entries)
    }
}
