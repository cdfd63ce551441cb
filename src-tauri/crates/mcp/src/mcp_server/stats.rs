//! `stats`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use watchdesk_console::{Caller, Console, Result};

use super::lists::row_limit;
use super::plain::fields;
use super::size::{ANSWER, Room, fit};
use super::tools::Reading;

const ROW: usize = 4000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stats {
    /// As for list_executions. Without one, all executions.
    query: Option<String>,
    /// One of revision, environment, model, tool, user, tag, meta.KEY, agent and source. The default is `agent`.
    by: Option<String>,
    /// At most this many values, those with the most runs: 20 by default, 100 at most.
    limit: Option<u32>,
}

impl Reading for Stats {
    const NAME: &str = "stats";
    const TITLE: &str = "Break runs down";
    const DESCRIPTION: &str = "Breaks the matches of a query down by a field. Each value has its runs, failed and \
        degraded runs, p50 and p95 duration, tokens, cost, mean scores, and the query that lists its runs. A tool also \
        has calls, error rate and their p95. The row without a value holds the runs that have none. stands_out says \
        what sets the matches apart from the other runs of their agents, strongest first.";

    fn read(self, console: &Console) -> Result<Value> {
        let (query, caller, by) =
            (self.query.unwrap_or_default(), Caller::default(), self.by.as_deref().unwrap_or("agent"));
        let breakdown = console.browse.breakdown(&caller, &query, by, Some(row_limit(self.limit)))?;
        let stands_out = console.browse.stands_out(&caller, &query)?;
        let mut room = Room::new(ANSWER);
        let mut fitting = |rows: Vec<Value>| Value::from_iter(rows.into_iter().take_while(|row| room.takes(row)));
        let findings = fitting(stands_out.findings.iter().take(20).map(|one| fit(fields(one), ROW / 4)).collect());
        let row = |group| {
            let mut row = fields(group);
            row.entry("value").or_insert(Value::Null);
            fit(row, ROW)
        };
        let groups = fitting(breakdown.groups.iter().map(row).collect());
        Ok(
            json!({"total": breakdown.all_groups, "groups": groups, "stands_out": findings, "sampled": stands_out.sampled}),
        )
    }
}
