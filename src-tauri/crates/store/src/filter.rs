//! Turns a query into a condition on `executions e`. Users' text only ever travels as a parameter.

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::Value;
use watchdesk_model::query::{Comparison, Field, Has, Query, Term, Test};
use watchdesk_model::{Word, marked};

use crate::parts::SLOT_BITS;
use crate::search::{self, Search};

/// Fewer hex digits would match ids by chance.
const SHORTEST_ID_PREFIX: usize = 6;

pub struct Filter {
    pub sql: String,
    pub params: Vec<Value>,
}

/// The column that holds a field, for the fields that are one.
pub fn column(field: Field) -> Option<&'static str> {
    Some(match field {
        Field::Status => "e.status",
        Field::Source => "e.source",
        Field::Agent => "e.agent",
        Field::Type => "e.agent_type",
        Field::Trigger => "e.trigger",
        Field::Visibility => "e.visibility",
        Field::Environment => "e.environment",
        Field::Revision => "e.revision",
        Field::Target => "e.target",
        Field::Automation => "e.automation",
        Field::RunType => "e.run_type",
        Field::Duration => "e.duration_ms",
        Field::Tokens => "e.tokens",
        Field::Cost => "e.cost",
        _ => return None,
    })
}

/// Selects the keys of the executions that hold a fingerprint, themselves or in one of their requests.
pub fn holders(fingerprint: &str) -> String {
    format!(
        "SELECT coalesce(x.key, v.execution) FROM sealed_values v LEFT JOIN requests r ON r.key = -v.execution
         LEFT JOIN executions x ON x.id = r.execution_id WHERE v.fingerprint {fingerprint}"
    )
}

fn any_step(condition: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM steps s WHERE s.part > e.key << {SLOT_BITS} AND s.part < (e.key + 1) << {SLOT_BITS} AND {condition})"
    )
}

impl Filter {
    pub fn of(query: &Query) -> Self {
        let mut filter = Self { sql: "TRUE".to_owned(), params: Vec::new() };
        for Term { negated, any, .. } in &query.terms {
            let any = any.iter().map(|test| filter.test(test)).collect::<Vec<_>>().join(" OR ");
            // An unknown value fails a test, and so passes its negation.
            filter.and(&if *negated { format!("({any}) IS NOT TRUE") } else { any });
        }
        filter
    }

    pub fn and(&mut self, condition: &str) {
        self.sql += &format!(" AND ({condition})");
    }

    /// The placeholder that stands for `value`.
    pub fn param(&mut self, value: impl Into<Value>) -> String {
        self.params.push(value.into());
        format!("?{}", self.params.len())
    }

    fn text(&mut self, text: &str) -> String {
        self.param(text.to_owned())
    }

    fn test(&mut self, test: &Test) -> String {
        match test {
            Test::Status(status) => format!("e.status = {}", self.text(status.as_str())),
            Test::Risk(risk) => any_step(&format!("s.risk = {}", self.text(risk.as_str()))),
            Test::Visibility(None) => "e.visibility IS NULL".to_owned(),
            Test::Visibility(Some(visibility)) => format!("e.visibility = {}", self.text(visibility.as_str())),
            Test::Has(Has::Warning) => "e.warning_count > 0".to_owned(),
            Test::Has(Has::Error) => "e.error_count > 0 OR e.status = 'failed' OR e.error NOT NULL".to_owned(),
            Test::Has(Has::Protected) => "e.has_protected".to_owned(),
            Test::Named(field, name) => self.named(*field, name),
            Test::Error(text) => {
                let text = self.text(&text.to_lowercase());
                format!(
                    "mentions(e.error, {text}) OR {}",
                    any_step(&format!("s.error NOT NULL AND mentions(s.error, {text})"))
                )
            }
            Test::Fingerprint(digits) => {
                let mut bound = |pad: &str| {
                    self.param(
                        hex::decode(format!("{digits}{}", pad.repeat(32usize.saturating_sub(digits.len())))).ok(),
                    )
                };
                format!("e.key IN ({})", holders(&format!("BETWEEN {} AND {}", bound("0"), bound("f"))))
            }
            Test::Measure(field, comparison, value) => {
                let operator = match comparison {
                    Comparison::Less => "<",
                    Comparison::AtMost => "<=",
                    Comparison::Equal => "=",
                    Comparison::AtLeast => ">=",
                    Comparison::Greater => ">",
                };
                format!("{} {operator} {}", column(*field).unwrap_or("NULL"), self.param(*value))
            }
            Test::Since(time) => format!("e.sort_at >= {}", self.param(time.micros())),
            Test::Until(time) => format!("e.sort_at <= {}", self.param(time.micros())),
            Test::Text(text) => self.search(text),
        }
    }

    fn named(&mut self, field: Field, name: &str) -> String {
        let value = self.text(name);
        match field {
            Field::Tool => any_step(&format!("s.kind = 'tool' AND s.name = {value}")),
            Field::Model => format!("e.model = {value} OR {}", any_step(&format!("s.model = {value}"))),
            // A label shows only the start of the fingerprint that the column holds.
            Field::Conversation if name.contains("[masked:") => {
                let glob = name.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]");
                let widened = glob.split("[[]masked:").enumerate().map(|(i, rest)| rest.replacen(']', "*]", i.min(1)));
                format!(
                    "e.conversation = {value} OR e.conversation GLOB {}",
                    self.param(widened.collect::<Vec<_>>().join("[[]masked:"))
                )
            }
            Field::Conversation => format!("e.conversation = {value}"),
            _ => format!("{} = {value}", column(field).unwrap_or("NULL")),
        }
    }

    fn search(&mut self, text: &str) -> String {
        let Some(Search { expression, phrase }) = Search::of(text) else { return "FALSE".to_owned() };
        let parts = Search::sql(&self.param(expression), &self.param(phrase));
        let mut keys = format!("SELECT search.rowid >> {SLOT_BITS} {parts}");
        if text.len() >= SHORTEST_ID_PREFIX && text.bytes().all(|b| b.is_ascii_hexdigit()) {
            let prefix = self.text(&text.to_ascii_lowercase());
            keys += &format!(" UNION ALL SELECT key FROM executions WHERE id BETWEEN {prefix} AND {prefix} || 'g'");
        }
        format!("e.key IN ({keys})")
    }
}

pub fn add_functions(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    connection.create_scalar_function("mentions", 2, flags, |call| {
        let (text, wanted) = (call.get_raw(0).as_str_or_null()?.unwrap_or_default(), call.get_raw(1).as_str()?);
        Ok(marked::render(text).to_lowercase().contains(wanted))
    })?;
    connection.create_scalar_function("part_has", 3, flags, |call| {
        let found = search::part_has(call.get(0)?, call.get_raw(1).as_blob()?, call.get_raw(2).as_str()?);
        found.map_err(|error| rusqlite::Error::UserFunctionError(error.into()))
    })
}
