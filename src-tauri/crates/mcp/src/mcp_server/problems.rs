//! `problems`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use watchdesk_console::{Caller, Console, Result};

use super::lists::row_limit;
use super::plain::fields;
use super::size::{ANSWER, fit, size};
use super::tools::Reading;

const ROW: usize = 4000;
const MOST_FINDINGS: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Problems {
    /// Only the runs that match, as in list_executions: `agent:"refund desk" since:7d`. Without one, all runs.
    query: Option<String>,
    /// At most this many problems, beside those that follow from them: 20 by default, 100 at most.
    limit: Option<u32>,
}

impl Reading for Problems {
    const NAME: &str = "problems";
    const TITLE: &str = "List problems";
    const DESCRIPTION: &str = "Says what is going wrong: failures, tool errors and loops, grouped by cause, the open \
        one with the most runs first. Each has its runs, users, first and last time, wasted cost, an example for \
        get_execution, a query for list_executions, and stands_out: the revision, model, tag or metadata that sets \
        its runs apart from the others. One with caused_by only follows from that problem.";

    fn read(self, console: &Console) -> Result<Value> {
        let caller = Caller::default();
        let list = console.problems.list(&caller, &self.query.unwrap_or_default(), row_limit(self.limit) as usize)?;
        let (mut rows, mut taken, mut roots) = (Vec::new(), 0, 0);
        for problem in &list.problems {
            let (mut row, findings) = (fields(problem), console.browse.stands_out(&caller, &problem.query)?.findings);
            row.insert("stands_out".to_owned(), findings.iter().take(MOST_FINDINGS).map(fields).collect());
            let row = fit(row, ROW);
            taken += size(&row);
            if taken > ANSWER {
                break;
            }
            roots += u64::from(problem.caused_by.is_none());
            rows.push(row);
        }
        Ok(json!({"total": list.total, "open": list.open, "left_out": list.total - roots, "problems": rows}))
    }
}
