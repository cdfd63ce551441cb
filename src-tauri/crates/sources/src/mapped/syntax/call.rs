//! One call that a mapping declares: an HTTP route or an MCP tool.

use reqwest::Method;
use serde_json::Value;
use watchdesk_formats::own::scalar;

use super::table::{Node, Result, Table};
use super::template::{Piece, Placeholders, Template, Values};

const METHODS: [Method; 5] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];

#[derive(Debug)]
pub struct Call {
    pub line: u32,
    /// As written, so without any value.
    pub label: String,
    pub target: Target,
    used: Vec<String>,
}

#[derive(Debug)]
pub enum Target {
    Route { method: Method, path: Vec<Vec<Piece>>, query: Vec<(String, Template)>, body: Option<Template> },
    Tool { name: String, arguments: Vec<(String, Template)> },
}

/// A call with its values in place.
pub enum Filled<'a> {
    Route { method: Method, path: Vec<String>, query: Vec<(&'a str, String)>, body: Option<Value> },
    Tool { name: &'a str, arguments: serde_json::Map<String, Value> },
}

impl Call {
    /// A call that only reads, and so may be repeated. `None` if the table declares no call.
    pub fn reading(table: &mut Table, allowed: &[&str]) -> Result<Option<Self>> {
        Self::read(table, allowed, &METHODS[..2])
    }

    /// A call that changes something. GET is left out because proxies repeat it.
    pub fn acting(table: &mut Table, allowed: &[&str]) -> Result<Self> {
        Self::needed(Self::read(table, allowed, &METHODS[1..])?, table)
    }

    pub fn needed(call: Option<Self>, table: &Table) -> Result<Self> {
        call.ok_or_else(|| table.fault(r#"needs `call` (such as "POST /runs/{id}") or `tool` (an MCP tool's name)"#))
    }

    fn read(table: &mut Table, allowed: &[&str], methods: &[Method]) -> Result<Option<Self>> {
        let mut placeholders = Placeholders::new(allowed);
        let (node, target) = match (table.take("call"), table.take("tool")) {
            (Some(_), Some(tool)) => return Err(tool.fault("cannot stand beside `call`; keep one of them")),
            (Some(call), None) => route(&call, table, methods, &mut placeholders).map(|route| (call, route))?,
            (None, Some(tool)) => {
                let (name, arguments) = (tool.text()?.to_owned(), entries(table, "arguments", &mut placeholders)?);
                (tool, Target::Tool { name, arguments })
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Self { line: node.line, label: node.text()?.to_owned(), target, used: placeholders.used }))
    }

    pub fn is_route(&self) -> bool {
        matches!(self.target, Target::Route { .. })
    }

    pub fn uses(&self, name: &str) -> bool {
        self.used.iter().any(|used| used == name)
    }

    /// Refuses a call that sends none of these, and names the first.
    pub fn sending(self, any_of: &[&str], table: &Table) -> Result<Self> {
        match any_of.iter().any(|name| self.uses(name)) {
            true => Ok(self),
            false => Err(table.fault(format!("must send {{{}}} somewhere in its call", any_of[0]))),
        }
    }

    pub fn fill(&self, values: &Values) -> std::result::Result<Filled<'_>, String> {
        let filled = |entries| -> std::result::Result<Vec<_>, String> {
            let each = |(key, template)| values.fill(template).transpose().map(|value| Ok((key, value?)));
            pairs(entries).filter_map(each).collect()
        };
        Ok(match &self.target {
            Target::Tool { name, arguments } => {
                let arguments = filled(arguments)?.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
                Filled::Tool { name, arguments }
            }
            Target::Route { method, path, query, body } => Filled::Route {
                method: method.clone(),
                path: path.iter().map(|pieces| segment(pieces, values)).collect::<std::result::Result<_, _>>()?,
                query: filled(query)?.into_iter().flat_map(|(key, value)| repeated(key, value)).collect(),
                body: body.as_ref().map_or(Ok(None), |body| values.fill(body))?,
            },
        })
    }
}

fn pairs(entries: &[(String, Template)]) -> impl Iterator<Item = (&str, &Template)> {
    entries.iter().map(|(key, template)| (key.as_str(), template))
}

fn repeated(key: &str, value: Value) -> impl Iterator<Item = (&str, String)> {
    let values = if let Value::Array(items) = value { items } else { vec![value] };
    values.into_iter().map(move |value| (key, scalar(&value).unwrap_or_else(|| value.to_string())))
}

/// Only the mapping itself may leave one empty, for a closing slash.
fn segment(pieces: &[Piece], values: &Values) -> std::result::Result<String, String> {
    let text = values.text(pieces)?.filter(|text| pieces.is_empty() || !text.is_empty());
    text.ok_or_else(|| "a value for its path is missing".to_owned())
}

fn entries(table: &mut Table, key: &str, placeholders: &mut Placeholders) -> Result<Vec<(String, Template)>> {
    let entry = |entry: Node| Ok((entry.key.clone(), placeholders.template(&entry)?));
    Ok(table.section(key, |inside| inside.rest().into_iter().map(entry).collect())?.unwrap_or_default())
}

fn route(node: &Node, table: &mut Table, methods: &[Method], placeholders: &mut Placeholders) -> Result<Target> {
    let (word, path) = node.text()?.trim().split_once(' ').unwrap_or_default();
    let method = methods.iter().find(|method| method.as_str().eq_ignore_ascii_case(word)).ok_or_else(|| {
        let names: Vec<_> = methods.iter().map(Method::as_str).collect();
        node.fault(format!("must be a method ({}), a space and a path", names.join(", ")))
    })?;
    let path = path.trim().strip_prefix('/').filter(|path| !path.contains(['?', '#'])).ok_or_else(|| {
        node.fault(r#"needs a path that starts with "/", below the source's address. Put a query in `query`"#)
    })?;
    let mut segments = vec![Vec::new()];
    for piece in placeholders.pieces(path, node)? {
        let parts = match piece {
            Piece::Text(text) => text.split('/').map(|part| Piece::Text(part.to_owned())).collect(),
            placeholder => vec![placeholder],
        };
        for (index, part) in parts.into_iter().enumerate() {
            segments.extend((index > 0).then(Vec::new));
            if let Some(last) = segments.last_mut().filter(|_| !matches!(&part, Piece::Text(text) if text.is_empty())) {
                last.push(part);
            }
        }
    }
    let body = table.read("body", |body| match *method {
        Method::GET => Err(body.fault("cannot be sent with GET")),
        _ => placeholders.template(&body),
    })?;
    let query = entries(table, "query", placeholders)?;
    Ok(Target::Route { method: method.clone(), path: if path.is_empty() { Vec::new() } else { segments }, query, body })
}
