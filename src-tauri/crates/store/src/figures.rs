//! All that an execution's row takes from its steps. Working it out only reads, so a long run needs no lock for it.

use watchdesk_model::outcome::Outcome;
use watchdesk_model::problem::{self, Occurrence};
use watchdesk_model::spend::Spend;
use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, ExecutionId, Status, Summary, Timestamp, marked, waiting};

use crate::exposures::Seen;
use crate::facet_groups::FacetGroup;
use crate::tools::{self, Tools};
use crate::{Reader, Result, used};

pub(crate) struct Figures {
    pub row: Summary,
    pub facet_group: FacetGroup,
    /// For a run of an earlier release, which has none stored.
    pub heard_at: Timestamp,
    pub clock_ahead: bool,
    pub incomplete_at: Option<Timestamp>,
    pub seen: Seen,
    pub spend: Spend,
    pub tools: Tools,
    pub used: String,
    pub has_step_error: bool,
    pub wait_ms: u64,
    /// Each with the id of its step.
    pub problems: Vec<(Occurrence, Option<String>)>,
}

/// For a column that filters compare.
pub(crate) fn plain(text: &Option<String>) -> Option<String> {
    text.as_deref().map(|text| marked::render(&marked::preview(text)).into_owned())
}

impl Reader<'_> {
    pub(crate) fn figures(
        &self,
        key: i64,
        id: &ExecutionId,
        head: &Execution,
        tree: &Tree,
        now: Timestamp,
    ) -> Result<Figures> {
        let mut row = Summary::of(id.clone(), head, tree, now);
        let arrivals = self.arrivals(key, head, tree, now)?;
        let clock_ahead = arrivals.date(&mut row, head, tree);
        let quiet_at = |lead| Outcome::of(tree, now.plus(lead)).quiet_at.map(|at| at.plus(-lead));
        let is_running = head.is_trace() && head.status == Status::Running;
        let (calls, seen) = (ToolCalls::of(tree), self.seen(key, head, &row.source)?);
        let with_step = |one: Occurrence| {
            let step = one.step.map(|at| tree.nodes[at].step.id.clone());
            (one, step)
        };
        Ok(Figures {
            facet_group: FacetGroup {
                status: row.status,
                degraded: row.degraded,
                source: row.source.clone(),
                agent: plain(&row.agent),
                agent_type: plain(&row.agent_type),
                visibility: row.visibility,
            },
            heard_at: arrivals.last,
            clock_ahead,
            incomplete_at: is_running.then(|| quiet_at(arrivals.lead(tree))).flatten(),
            spend: Spend::of(&row, head.cost, tree, &self.prices()?, row.began()),
            tools: tools::of(&calls, tree),
            used: used::by(tree.steps(), &calls, &seen.kinds),
            has_step_error: tree.steps().any(|step| step.error.is_some()),
            wait_ms: waiting::wait_ms(&row, tree, self.waits_of(id, &row.external_id)?),
            problems: problem::occurrences(&row, head, tree).into_iter().map(with_step).collect(),
            seen,
            row,
        })
    }
}
