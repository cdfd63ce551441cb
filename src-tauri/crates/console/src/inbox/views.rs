//! The inbox and one request, as the screens show them.

use std::collections::HashSet;

use watchdesk_model::request::{Call, Origin, RequestId, RequestRow, RequestState};
use watchdesk_model::{ExecutionId, Outline};
use watchdesk_store::{Reader, Request};

use super::approvers::{Required, current};
use super::deciding::agreed_to;
use super::originals::rendered;
use super::{Inbox, content, difference, drafts, find, passwords, shown_content};
use crate::browse::payload::whole_tree;
use crate::browse::{Opened, trace};
use crate::view::{ApprovalRule, CallView, DecisionView, Draft, RequestView, Review, TraceRow};
use crate::{Caller, Result};

const STEPS_SHOWN: usize = 12;
const SOURCE_REMOVED: &str = "Its source has been removed. Add it again under the same name, or answer it there.";

/// Escaped characters read the same to a JSON parser, and cannot hide in an editor.
fn editable(call: &Call) -> String {
    let is_hidden =
        |c: char| c != '\n' && c != ' ' && !c.is_ascii_graphic() && !c.is_alphanumeric() && c.escape_debug().len() > 1;
    let is_blank_letter = |c: char| matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
    let json = format!("{:#}", rendered(&call.arguments));
    json.chars().map(|c| if is_hidden(c) || is_blank_letter(c) { escape(c) } else { c.to_string() }).collect()
}

/// The run's last steps up to the request, and its first ones after it was settled.
fn steps_around(run: &Opened, request: &RequestRow) -> (Vec<TraceRow>, Vec<TraceRow>) {
    let since = request.settled_at.map(|settled| request.decided_at.unwrap_or(settled));
    let is_after = |step: &Outline| since.zip(step.started_at).is_some_and(|(since, start)| start >= since);
    let (after, before): (Vec<_>, Vec<_>) =
        (0..run.tree.nodes.len()).partition(|at| is_after(&run.tree.nodes[*at].step));
    let shown = |indexes: &[usize]| indexes.iter().map(|at| trace::row(run, *at)).collect::<Vec<_>>();
    (shown(&before[before.len().saturating_sub(STEPS_SHOWN)..]), shown(&after[..after.len().min(STEPS_SHOWN)]))
}

impl Inbox {
    /// What is not settled, nearest deadline first. With `all`, the settled requests follow, newest first.
    pub fn inbox(&self, all: bool) -> Result<Vec<RequestRow>> {
        self.listing(|reader| {
            let settled = if all { reader.settled_requests(None, u32::MAX)? } else { Vec::new() };
            Ok([reader.unsettled_requests()?, settled].concat())
        })
    }

    /// For the rail and the tray, which must not read thousands of requests whenever one changes.
    pub fn waiting_count(&self) -> Result<u32> {
        Ok(self.store.read(|reader| reader.waiting_count())?.try_into().unwrap_or(u32::MAX))
    }

    pub fn inbox_history(&self, before: Option<RequestId>, limit: u32) -> Result<Vec<RequestRow>> {
        self.listing(|reader| {
            let before = before.as_ref().map(|id| find(reader, id)).transpose()?;
            Ok(reader.settled_requests(before.as_ref(), limit)?)
        })
    }

    pub fn requests_of(&self, execution: &ExecutionId) -> Result<Vec<RequestRow>> {
        self.listing(|reader| Ok(reader.requests_of(execution)?))
    }

    fn listing(&self, read: impl Fn(&Reader) -> Result<Vec<Request>>) -> Result<Vec<RequestRow>> {
        let ids = |requests: &Vec<Request>| requests.iter().map(|request| request.row.id.clone()).collect();
        let rows =
            |reader: &Reader| -> Result<Vec<_>> { read(reader)?.into_iter().map(|one| current(reader, one)).collect() };
        let requests = self.browse.remasker.read(|| self.store.read(rows), ids)?;
        Ok(requests.into_iter().map(|request| request.row).collect())
    }

    pub fn request(&self, id: &RequestId) -> Result<RequestView> {
        self.browse.remasker.catch_up(std::slice::from_ref(id))?;
        let (mut request, (ask, decision)) = self.store.read(|reader| {
            let request = current(reader, find(reader, id)?)?;
            shown_content(reader, &request).map(|content| (request, content))
        })?;
        request.row.answerable &= ask.is_answerable();
        let around = |run: &ExecutionId| {
            self.browse.with_run(run, |_, run| Ok((run.stored.summary.clone(), steps_around(run, &request.row))))
        };
        let (execution, steps) = request.row.execution_id.as_ref().map(around).transpose()?.unzip();
        let (steps_before, steps_after) = steps.unwrap_or_default();
        let call = |call: &Call| CallView {
            tool: call.tool.clone(),
            description: call.description.clone(),
            risk: call.risk,
            verbs: call.verbs.clone(),
            arguments: whole_tree(&call.arguments),
            json: editable(call),
            schema: call.schema.as_ref().map(whole_tree),
        };
        let first = request.approval.as_ref().filter(|_| request.row.state == RequestState::Open);
        Ok(RequestView {
            can_agree: first
                .map(|first| self.first_decision(first, decision.as_ref()))
                .transpose()?
                .flatten()
                .is_some(),
            masked_values: drafts::masks(&ask).into_iter().collect::<HashSet<_>>().len() as u32,
            decision: decision.map(|decision| difference::view(&ask, &decision)),
            calls: ask.calls.iter().map(call).collect(),
            value: ask.value.as_ref().map(whole_tree),
            schema: ask.schema.as_ref().map(whole_tree),
            elsewhere: ask.elsewhere.or_else(|| (!request.row.answerable).then(|| SOURCE_REMOVED.to_owned())),
            elsewhere_url: ask.elsewhere_url,
            facts: ask.facts,
            undated: ask.asked_at.is_none() && request.origin != Origin::Pushed,
            gate: self.store.read(|reader| reader.gate_of(id))?.map(|gate| gate.server),
            message: ask.message,
            verbs: ask.verbs,
            url: ask.url,
            warning: ask.warning,
            replaced_by: request.replaced_by,
            row: request.row,
            execution,
            steps_before,
            steps_after,
        })
    }

    /// What the rules ask for to approve an open request whole, and where the caller stands.
    pub fn approval_rule(&self, who: &Caller, id: &RequestId) -> Result<Option<ApprovalRule>> {
        self.store.read(|reader| {
            let request = current(reader, find(reader, id)?)?;
            if request.row.state != RequestState::Open || !request.row.answerable {
                return Ok(None);
            }
            let required = Required::of(reader, &request, &shown_content(reader, &request)?.0, None)?;
            required.map(|required| required.view(reader, &request, who)).transpose()
        })
    }

    /// What would be sent, or what is wrong. Nothing is stored.
    pub fn review(&self, id: &RequestId, draft: &Draft) -> Result<Review> {
        let (request, (ask, stored)) = self.store.read(|reader| {
            let request = find(reader, id)?;
            content(reader, &request).map(|content| (request, content))
        })?;
        // What another person typed is shown only as it is stored: masked.
        if let Some(first) = stored.filter(|_| agreed_to(&request, draft).is_some()) {
            let needs_confirmation = drafts::needs_confirmation(&ask, &first);
            return Ok(Review { problems: Vec::new(), needs_confirmation, decision: difference::view(&ask, &first) });
        }
        Ok(match drafts::read(&ask, draft) {
            Ok(decision) => Review {
                problems: Vec::new(),
                needs_confirmation: drafts::needs_confirmation(&ask, &decision),
                decision: difference::view(&ask, &passwords::hidden(drafts::marked(decision, &ask), &ask)),
            },
            Err(problems) => Review { problems, decision: DecisionView::default(), needs_confirmation: false },
        })
    }
}
