//! Turns a query into a condition on `executions e`. Users' text only ever travels as a parameter.

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::Value;
use watchdesk_model::cause::cause;
use watchdesk_model::query::{Comparison, Field, Has, Query, Term, Test};
use watchdesk_model::{Word, marked, names};

use crate::columns::micros;
use crate::dimensions::Wanted;
use crate::parts::SLOT_BITS;
use crate::search::{self, Search};
use crate::{FACETS, Reader, Result, used};

/// Fewer hex digits would match ids by chance.
const SHORTEST_ID_PREFIX: usize = 6;
/// Up to this many hits in an index are read and sorted. Among more, a walk through the list soon fills a page.
const MOST_HITS_TO_LOOK_UP: usize = 5000;

#[derive(Clone)]
pub struct Filter<'a> {
    reader: &'a Reader<'a>,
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
        Field::WorkTime => "e.duration_ms - e.wait_ms",
        Field::WaitTime => "min(e.wait_ms, e.duration_ms)",
        Field::Tokens => "e.tokens",
        Field::Cost => "e.cost",
        _ => return None,
    })
}

pub fn operator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Equal => "=",
        Comparison::AtLeast => ">=",
        Comparison::Greater => ">",
    }
}

/// The pattern for text with labels, which show only the start of the fingerprints that a column holds.
pub fn label_glob(text: &str) -> String {
    let literal = |text: &str| text.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]");
    let widened = |(at, piece): (usize, &str)| match piece.split_once(']').filter(|_| at > 0) {
        Some((label, rest)) => format!("{}*]{}", literal(label), literal(rest)),
        None => literal(piece),
    };
    text.split(marked::LABEL_START).enumerate().map(widened).collect::<Vec<_>>().join("[[]masked:")
}

/// Selects the keys of the executions that hold a fingerprint, themselves or in one of their requests.
pub fn holders(fingerprint: &str) -> String {
    format!(
        "SELECT coalesce(x.key, v.execution) FROM sealed_values v LEFT JOIN requests r ON r.key = -v.execution
         LEFT JOIN executions x ON x.id = r.execution_id WHERE v.fingerprint {fingerprint}"
    )
}

/// Both ends are included. In microseconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Period {
    pub since: Option<i64>,
    pub until: Option<i64>,
}

impl Period {
    pub fn within(self, since: i64, until: i64) -> Self {
        Self { since: self.since.max(Some(since)), until: Some(self.until.map_or(until, |own| own.min(until))) }
    }
}

/// A query's terms, by what can answer them.
pub struct Terms<'a> {
    /// Those that hold for a whole facet group or for none of it.
    pub facets: Vec<&'a Term>,
    pub period: Period,
    pub others: Vec<&'a Term>,
}

impl<'a> Terms<'a> {
    pub fn of(query: &'a Query) -> Self {
        let (since, until) = query.period();
        let period = Period { since: micros(since), until: micros(until) };
        let is_facet = |term: &&Term| term.field.is_some_and(|field| FACETS.contains(&field));
        let (facets, others) = query.terms.iter().filter(|term| term.bound().is_none()).partition(is_facet);
        Self { facets, period, others }
    }
}

/// The condition that `part` is the id of one of the execution's parts.
fn is_own(part: &str) -> String {
    format!("{part} >= e.key << {SLOT_BITS} AND {part} < (e.key + 1) << {SLOT_BITS}")
}

impl<'a> Filter<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, sql: "TRUE".to_owned(), params: Vec::new() }
    }

    /// For reading every match, in any order.
    pub fn of(reader: &'a Reader<'a>, query: &Query) -> Result<Self> {
        let (mut filter, terms) = (Self::new(reader), Terms::of(query));
        if !terms.facets.is_empty() {
            let condition = format!("e.cohort IN ({})", filter.list(&reader.passing_facet_groups(&terms.facets)?));
            filter.and(&condition);
        }
        filter.require(&terms.others)?;
        filter.during(terms.period);
        Ok(filter)
    }

    /// The condition that all of `terms` hold.
    pub fn condition(&mut self, terms: &[&Term]) -> Result<String> {
        let mut all = "TRUE".to_owned();
        for Term { negated, any, .. } in terms {
            let any = any.iter().map(|test| self.test(test)).collect::<Result<Vec<_>>>()?.join(" OR ");
            // An unknown value fails a test, and so passes its negation.
            all += &format!(" AND ({any}){}", if *negated { " IS NOT TRUE" } else { "" });
        }
        Ok(all)
    }

    pub fn require(&mut self, terms: &[&Term]) -> Result<()> {
        let condition = self.condition(terms)?;
        self.and(&condition);
        Ok(())
    }

    pub fn during(&mut self, period: Period) {
        self.during_by("e.sort_at", period);
    }

    pub fn during_by(&mut self, column: &str, Period { since, until }: Period) {
        for (operator, at) in [(">=", since), ("<=", until)] {
            if let Some(at) = at.map(|at| self.param(at)) {
                self.and(&format!("{column} {operator} {at}"));
            }
        }
    }

    /// Selects these numbers.
    pub fn list(&mut self, numbers: &[i64]) -> String {
        format!("SELECT value FROM json_each({})", self.param(serde_json::Value::from(numbers).to_string()))
    }

    pub fn and(&mut self, condition: &str) {
        self.sql += &format!(" AND ({condition})");
    }

    /// The placeholder that stands for `value`.
    pub fn param(&mut self, value: impl Into<Value>) -> String {
        self.params.push(value.into());
        format!("?{}", self.params.len())
    }

    pub fn text(&mut self, text: &str) -> String {
        self.param(text.to_owned())
    }

    fn test(&mut self, test: &Test) -> Result<String> {
        Ok(match test {
            Test::Status(status) => format!("e.status = {}", self.text(status.as_str())),
            Test::Risk(risk) => self.used(Field::Risk, risk.as_str()),
            Test::Visibility(None) => "e.visibility IS NULL".to_owned(),
            Test::Visibility(Some(visibility)) => format!("e.visibility = {}", self.text(visibility.as_str())),
            Test::Has(Has::Damage) => "e.key IN damaged".to_owned(),
            Test::Has(Has::Warning) => "e.warning_count > 0".to_owned(),
            Test::Has(Has::Error) => "e.error_count > 0 OR e.status = 'failed' OR e.error NOT NULL".to_owned(),
            Test::Has(Has::Note) => "e.key IN (SELECT execution FROM notes)".to_owned(),
            Test::Has(Has::Protected) => "e.has_protected".to_owned(),
            Test::Has(Has::Leak) => "e.leak_count > 0".to_owned(),
            Test::Has(Has::ToolError) => "e.failed_tool_calls > 0".to_owned(),
            Test::Has(Has::Loop) => "e.loops > 0".to_owned(),
            Test::Degraded => "e.degraded".to_owned(),
            Test::Problem(id) => self.one_of(&self.reader.executions_of_problem(id)?),
            Test::Named(field @ (Field::User | Field::Tag | Field::Label), name) => self.dimension(*field, "", name)?,
            Test::Keyed(field, key, value) => self.dimension(*field, key, value)?,
            Test::KeyedMeasure(field, key, comparison, number) => {
                self.one_of(&self.reader.executions_with(*field, key, Wanted::Number(*comparison, *number))?)
            }
            Test::Named(field, name) => self.named(*field, name),
            Test::Error(text) => {
                let text = self.text(&names::fold(text));
                format!(
                    "(e.error NOT NULL AND mentions(e.error, {text}))
                     OR (e.has_step_error AND EXISTS (SELECT 1 FROM steps s WHERE {} AND mentions(s.error, {text})))",
                    is_own("s.part")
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
                format!("{} {} {}", column(*field).unwrap_or("NULL"), operator(*comparison), self.param(*value))
            }
            Test::Since(time) => format!("e.sort_at >= {}", self.param(time.micros())),
            Test::Until(time) => format!("e.sort_at <= {}", self.param(time.micros())),
            Test::Text(text) => self.search(text)?,
        })
    }

    fn named(&mut self, field: Field, name: &str) -> String {
        if matches!(field, Field::Tool | Field::ToolError | Field::Saw) && name.is_empty() {
            return format!("instr(e.used, {}) = 0", self.param(used::start(field)));
        }
        if matches!(field, Field::Tool | Field::ToolError | Field::Saw) {
            return self.used(field, name);
        }
        // A conversation is named by an id, in which letter case counts.
        let value = self.param(if field == Field::Conversation { name.to_owned() } else { names::fold(name) });
        match field {
            Field::FailedWith => format!("e.status = 'failed' AND folds_to(cause(e.error), {value})"),
            Field::Model if name.is_empty() => format!("coalesce(e.model, '') = {value}"),
            Field::Model => format!("folds_to(e.model, {value}) OR {}", self.used(field, name)),
            Field::Conversation if name.contains(marked::LABEL_START) => {
                format!("e.conversation = {value} OR e.conversation GLOB {}", self.param(label_glob(name)))
            }
            Field::Conversation => format!("e.conversation = {value}"),
            _ if name.is_empty() => format!("coalesce({}, '') = {value}", column(field).unwrap_or("NULL")),
            _ => format!("folds_to({}, {value})", column(field).unwrap_or("NULL")),
        }
    }

    fn used(&mut self, field: Field, value: &str) -> String {
        format!("instr(e.used, {}) > 0", self.param(used::entry(field, value)))
    }

    fn dimension(&mut self, field: Field, key: &str, value: &str) -> Result<String> {
        let (wanted, not) = if value.is_empty() { (Wanted::Anything, "NOT ") } else { (Wanted::Value(value), "") };
        Ok(format!("{not}{}", self.one_of(&self.reader.executions_with(field, key, wanted)?)))
    }

    /// An index is asked first, since the number of its hits decides whether to start from them or from the list.
    fn one_of(&mut self, keys: &[i64]) -> String {
        match keys.len() <= MOST_HITS_TO_LOOK_UP {
            true => format!("e.key IN ({})", self.list(keys)),
            false => format!("among({}, e.key)", self.param(packed(keys))),
        }
    }

    fn search(&mut self, text: &str) -> Result<String> {
        let Some(Search { expression, phrase }) = Search::of(text) else { return Ok("FALSE".to_owned()) };
        let parts = self.reader.matching_parts(&expression, None)?;
        let mut keys: Vec<_> = parts.iter().map(|part| part >> SLOT_BITS).collect();
        keys.dedup();
        let mut condition = self.one_of(&keys);
        if let Some(phrase) = phrase {
            let (own, parts, phrase) = (is_own("p.id"), self.param(packed(&parts)), self.param(phrase));
            condition += &format!(
                " AND EXISTS (SELECT 1 FROM parts p WHERE {own}
                  AND pack_has(p.id, (SELECT min(id) FROM parts WHERE id > p.id), p.body, {parts}, {phrase}, p.checksum))"
            );
        }
        if text.len() >= SHORTEST_ID_PREFIX && text.bytes().all(|b| b.is_ascii_hexdigit()) {
            let prefix = self.text(&text.to_ascii_lowercase());
            condition += &format!(" OR e.id BETWEEN {prefix} AND {prefix} || 'g'");
        }
        Ok(condition)
    }
}

/// Ascending numbers, for `among`.
fn packed(numbers: &[i64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn add_functions(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    connection.create_scalar_function("mentions", 2, flags, |call| {
        let (text, wanted) = (call.get_raw(0).as_str_or_null()?.unwrap_or_default(), call.get_raw(1).as_str()?);
        Ok(names::fold(&marked::render(text)).contains(wanted))
    })?;
    connection.create_scalar_function("folds_to", 2, flags, |call| {
        let (text, folded) = (call.get_raw(0).as_str_or_null()?, call.get_raw(1).as_str()?);
        Ok(text.is_some_and(|text| names::folds_to(text, folded)))
    })?;
    connection.create_scalar_function("cause", 1, flags, |call| {
        Ok(cause(call.get_raw(0).as_str_or_null()?.unwrap_or_default()))
    })?;
    connection.create_scalar_function("among", 2, flags, |call| {
        let (numbers, wanted) = (call.get_raw(0).as_blob()?.as_chunks().0, call.get::<i64>(1)?);
        Ok(numbers.binary_search_by_key(&wanted, |bytes| i64::from_le_bytes(*bytes)).is_ok())
    })?;
    connection.create_scalar_function("crc32", -1, flags, |call| {
        let mut hasher = crc32fast::Hasher::new();
        (0..call.len()).for_each(|at| hasher.update(call.get_raw(at).as_bytes().unwrap_or_default()));
        Ok(hasher.finalize())
    })?;
    connection.create_scalar_function("pack_has", 6, flags, |call| {
        let (first, next): (i64, Option<i64>) = (call.get(0)?, call.get(1)?);
        let (hits, number) =
            (call.get_raw(3).as_blob()?.as_chunks::<8>().0, |bytes: &[u8; 8]| i64::from_le_bytes(*bytes));
        let from_first = hits[hits.partition_point(|hit| number(hit) < first)..].iter().map(number);
        let inside = from_first.take_while(|hit| next.is_none_or(|next| *hit < next));
        let (body, checksum) = (call.get_raw(2).as_blob()?, call.get(5)?);
        // A damaged pack holds no phrase.
        Ok(search::pack_has(first, body, checksum, inside, call.get_raw(4).as_str()?).unwrap_or(false))
    })
}
