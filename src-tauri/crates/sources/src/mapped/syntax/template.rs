//! Text and JSON with `{placeholders}`. What is filled in is never read as a template again.

use serde_json::{Map, Number, Value};
use watchdesk_formats::own::scalar;

use super::pointer::Pointer;
use super::table::{Item, Node, Result};

/// Among a template's allowed names, this stands for every `{/pointer}`.
pub const POINTERS: &str = "/pointer";

#[derive(Debug)]
pub enum Piece {
    Text(String),
    Named { name: String, as_number: bool },
    At(Pointer),
}

#[derive(Debug)]
pub enum Template {
    Fixed(Value),
    Text(Vec<Piece>),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
}

/// What placeholders stand for. A name without a value is left out of the call.
#[derive(Debug, Clone, Default)]
pub struct Values {
    pub named: Map<String, Value>,
    pub record: Value,
}

/// Why a call cannot be put together.
type Filled<T> = std::result::Result<T, String>;

impl Values {
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.named.insert(name.to_owned(), value.into());
        self
    }

    pub fn within(self, record: &Value) -> Self {
        Self { record: record.clone(), ..self }
    }

    fn of(&self, piece: &Piece) -> Filled<Option<Value>> {
        match piece {
            Piece::Text(text) => Ok(Some(text.as_str().into())),
            Piece::At(pointer) => {
                pointer.first(&self.record).cloned().map(Some).ok_or_else(|| format!("there is nothing at {pointer}"))
            }
            Piece::Named { name, as_number } => match self.named.get(name) {
                Some(value) if *as_number => {
                    let number = scalar(value).and_then(|digits| digits.parse::<Number>().ok());
                    number.map(|number| Some(number.into())).ok_or_else(|| format!("{{{name}}} is not a number"))
                }
                value => Ok(value.cloned()),
            },
        }
    }

    pub fn text(&self, pieces: &[Piece]) -> Filled<Option<String>> {
        let values = pieces.iter().map(|piece| self.of(piece)).collect::<Filled<Vec<_>>>()?;
        let text = |value: Option<Value>| value.map(|value| scalar(&value).unwrap_or_else(|| value.to_string()));
        Ok(values.into_iter().map(text).collect())
    }

    /// A placeholder that stands alone keeps its value's type.
    pub fn fill(&self, template: &Template) -> Filled<Option<Value>> {
        Ok(match template {
            Template::Fixed(value) => Some(value.clone()),
            Template::Text(pieces) if pieces.len() == 1 => self.of(&pieces[0])?,
            Template::Text(pieces) => self.text(pieces)?.map(Value::from),
            Template::List(items) => {
                Some(items.iter().filter_map(|item| self.fill(item).transpose()).collect::<Filled<_>>()?)
            }
            Template::Object(entries) => {
                let entry = |(key, template): &(String, Template)| {
                    self.fill(template).transpose().map(|value| Ok((key.clone(), value?)))
                };
                Some(entries.iter().filter_map(entry).collect::<Filled<_>>()?)
            }
        })
    }
}

/// Reads templates, and remembers which placeholders they use.
pub struct Placeholders<'a> {
    allowed: &'a [&'a str],
    pub used: Vec<String>,
}

impl<'a> Placeholders<'a> {
    pub fn new(allowed: &'a [&'a str]) -> Self {
        Self { allowed, used: Vec::new() }
    }

    pub fn template(&mut self, node: &Node) -> Result<Template> {
        Ok(match &node.item {
            Item::Plain(Value::String(text)) => Template::Text(self.pieces(text, node)?),
            Item::Plain(value) => Template::Fixed(value.clone()),
            Item::List(items) => Template::List(items.iter().map(|item| self.template(item)).collect::<Result<_>>()?),
            Item::Table(entries) => {
                let entries = entries.iter().map(|entry| Ok((entry.key.clone(), self.template(entry)?)));
                Template::Object(entries.collect::<Result<_>>()?)
            }
        })
    }

    /// Braces around anything but a name or a pointer are text, as a GraphQL query needs.
    pub fn pieces(&mut self, text: &str, node: &Node) -> Result<Vec<Piece>> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-:".contains(c));
        let mut parts = text.split('{');
        let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default().to_owned())];
        for part in parts {
            match part.split_once('}').filter(|(name, _)| is_name(name) || name.starts_with('/')) {
                Some((name, after)) => pieces.extend([self.placeholder(name, node)?, Piece::Text(after.to_owned())]),
                None => pieces.push(Piece::Text(format!("{{{part}"))),
            }
        }
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(pieces)
    }

    fn placeholder(&mut self, written: &str, node: &Node) -> Result<Piece> {
        let name = if written.starts_with('/') { POINTERS } else { written.trim_end_matches(":number") };
        if !self.allowed.contains(&name) {
            let allowed: Vec<_> = self.allowed.iter().map(|name| format!("{{{name}}}")).collect();
            return Err(node.fault(format!("cannot use {{{written}}}. It can use: {}", allowed.join(", "))));
        }
        self.used.push(name.to_owned());
        Ok(match name {
            POINTERS => Piece::At(Pointer::parse(written, node)?),
            _ => Piece::Named { name: name.to_owned(), as_number: name != written },
        })
    }
}
