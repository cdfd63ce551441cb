//! `list_executions`, and the paging that all lists share.

use std::hash::{DefaultHasher, Hash, Hasher};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use watchdesk_console::{Caller, Console, Error, Result, searches_protected};
use watchdesk_model::query::quoted;
use watchdesk_model::{Cursor, ExecutionId, PageRequest, Paged, Paging, Sort, Word};

use super::NEVER_FOUND;
use super::plain::fields;
use super::size::{ANSWER, fit, size};
use super::tools::Reading;

const DEFAULT_ROWS: u32 = 20;
const MOST_ROWS: u32 = 100;
const ROW: usize = 4000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListExecutions {
    /// Such as `status:failed agent:"refund desk" since:7d -tool:search chargeback`. Without one, all executions.
    query: Option<String>,
    /// Only the runs of this agent, as with the term `agent:`.
    #[serde(rename = "agentId")]
    agent_id: Option<String>,
    /// Greatest first. The default is `time`.
    sort: Option<String>,
    /// At most this many rows: 20 by default, 100 at most.
    limit: Option<u32>,
    /// The last answer's `next_cursor`, with the same query and sort.
    cursor: Option<String>,
}

impl Reading for ListExecutions {
    const NAME: &str = "list_executions";
    const TITLE: &str = "List executions";
    const DESCRIPTION: &str = "Finds runs of AI agents, newest first, and counts the matches. In the query, terms are \
        ANDed, a comma is OR and - negates. Fields: status, source, agent, type, trigger, model, tool, risk, \
        visibility, conversation, user, tag, meta.KEY (meta.plan:pro), score.NAME (score.helpful:<0.5, or a label), \
        environment, revision, target, automation, run_type, label (a person's), error, has (warning, error, note, \
        protected, leak, damage, tool_error, loop), is:degraded (a loop, or a tool error that was not made good), \
        tool_error (a tool's name), problem (an id), saw (a kind of masked value in a model call's input, such as \
        email), fingerprint, duration \
        (>30s), tokens, cost, since and until (2h, 7d, a date). Bare words and \
        \"phrases\" search names, ids and payload text. sort is time, duration, tokens or cost.";

    fn read(self, console: &Console) -> Result<Value> {
        let agent = self.agent_id.filter(|id| !id.is_empty()).map(|id| format!("agent:{} ", quoted(&id)));
        let (query, caller) = (agent.unwrap_or_default() + &self.query.unwrap_or_default(), Caller::default());
        let unknown = || Error::Invalid(format!("sort is one of {}", Sort::choices()));
        let sort = self.sort.map(|word| Sort::parse(&word).ok_or_else(unknown)).transpose()?.unwrap_or_default();
        let list = json!([Self::NAME, query, sort.as_str()]);
        let Place { after, number: mut as_of, .. } = Place::parse(self.cursor, &list)?;
        let (rows, next) = page(after, self.limit, fields, |Paging { after, limit }| {
            let request = PageRequest { query: query.clone(), sort, ascending: false, as_of, after, limit };
            let page = console.browse.list(&caller, &request)?;
            as_of = Some(page.as_of);
            Ok(Paged { rows: page.rows, next: page.next })
        })?;
        let total = console.browse.count(&caller, &query)?;
        let next = next.map(|after| Place { after: Some(after), number: as_of, run: None }.cursor(&list));
        let mut answer = json!({"total": total, "executions": rows, "next_cursor": next});
        if total == 0 && searches_protected(&query) {
            answer["hint"] = NEVER_FOUND.into();
        }
        Ok(answer)
    }
}

pub fn row_limit(limit: Option<u32>) -> u32 {
    limit.unwrap_or(DEFAULT_ROWS).clamp(1, MOST_ROWS)
}

/// One page that fits into an answer. A smaller one is read again, because only the list knows where a page ends.
pub fn page<Row>(
    after: Option<Cursor>,
    limit: Option<u32>,
    show: impl Fn(&Row) -> Map<String, Value>,
    mut read: impl FnMut(Paging) -> Result<Paged<Row>>,
) -> Result<(Value, Option<Cursor>)> {
    let mut limit = row_limit(limit);
    loop {
        let Paged { rows, next } = read(Paging { after: after.clone(), limit })?;
        let shown: Value = rows.iter().map(|row| fit(show(row), ROW)).collect();
        match size(&shown) {
            taken if taken > ANSWER && limit > 1 => limit = (rows.len() * ANSWER / taken).max(1) as u32,
            _ => return Ok((shown, next)),
        }
    }
}

/// What `next_cursor` stands for.
#[derive(Default)]
pub struct Place {
    pub after: Option<Cursor>,
    /// A list's `as_of`, or how many messages of `run` are still unread.
    pub number: Option<i64>,
    pub run: Option<ExecutionId>,
}

impl Place {
    pub fn after(after: Cursor) -> Self {
        Self { after: Some(after), ..Self::default() }
    }

    /// `list` names the tool and the arguments that choose its rows. In another list, a cursor would skip some.
    pub fn parse(cursor: Option<String>, list: &Value) -> Result<Self> {
        let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else { return Ok(Self::default()) };
        let place = cursor.rsplit_once('~').and_then(|(text, _)| Self::read(text));
        let foreign =
            || Error::Invalid("the cursor is not a `next_cursor` of this tool with these arguments".to_owned());
        place.filter(|place| place.cursor(list) == cursor).ok_or_else(foreign)
    }

    pub fn cursor(&self, list: &Value) -> String {
        let (text, mut checksum) = (self.to_string(), DefaultHasher::new());
        (&text, list).hash(&mut checksum);
        format!("{text}~{:08x}", checksum.finish() as u32)
    }

    fn read(text: &str) -> Option<Self> {
        /// Empty is absent, and anything else must be readable.
        fn part<T>(text: &str, read: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
            if text.is_empty() { Some(None) } else { read(text).map(Some) }
        }
        let [id, value, number, run] = text.split('~').collect::<Vec<_>>()[..] else { return None };
        let value = part(value, |value| value.parse::<f64>().ok().map(|_| value.to_owned()))?;
        Some(Self {
            after: part(id, ExecutionId::parse)?.map(|id| Cursor { value, id }),
            number: part(number, |number| number.parse().ok())?,
            run: part(run, ExecutionId::parse)?,
        })
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let after = self.after.as_ref();
        let parts = [
            after.map(|after| after.id.to_string()),
            after.and_then(|after| after.value.clone()),
            self.number.map(|number| number.to_string()),
            self.run.as_ref().map(ToString::to_string),
        ];
        f.write_str(&parts.map(Option::unwrap_or_default).join("~"))
    }
}
