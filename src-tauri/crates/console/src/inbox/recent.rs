//! How the latest requests for the same tool were decided.

use watchdesk_model::request::{Decision, Origin, RequestId, Verdict};
use watchdesk_model::{inline, marked};
use watchdesk_store::{Reader, Request};

use super::{Inbox, find, shown_content};
use crate::Result;
use crate::view::{RecentRequest, RecentRequests};

/// How far back, in requests of any kind.
const AMONG: u32 = 5000;
const MOST_READ: u32 = 200;
const MOST_SHOWN: usize = 10;
const MOST_TOOLS: usize = 5;

/// Tools of one name are the same only at one gate's server or one source. Agents without a fixed source share theirs.
fn home(reader: &Reader, request: &Request) -> Result<Option<String>> {
    Ok(match request.origin {
        Origin::Pushed => reader.gate_of(&request.row.id)?.map(|gate| gate.server).or_else(|| request.sender.clone()),
        Origin::Fetched | Origin::Imported => Some(request.row.source.clone()),
    })
}

fn recent(reader: &Reader, own: &Request, tool: &str) -> Result<Vec<RecentRequest>> {
    let (own_home, mut found) = (home(reader, own)?, Vec::new());
    for other in reader.closed_requests_naming(tool, AMONG, MOST_READ)? {
        if found.len() == MOST_SHOWN {
            break;
        }
        if other.row.id == own.row.id || other.origin != own.origin || home(reader, &other)? != own_home {
            continue;
        }
        let Some((ask, decision)) = reader.request_content_or_remains(&other)? else { continue };
        let Some(at) = ask.calls.iter().position(|call| call.tool == tool) else { continue };
        // A gate's call may be approved and then withdrawn, and a deadline may pass with one approval of two.
        // A refusal stands even if its agent never collects it.
        let stands = other.row.state.is_decided() || decision.as_ref().is_some_and(Decision::is_refusal);
        let verdict = match &decision {
            Some(Decision::Verdicts(verdicts)) if stands => verdicts.get(at),
            _ => None,
        };
        let (arguments, reason) = match verdict {
            Some(Verdict::Edit(edited)) => (edited, None),
            Some(Verdict::Reject(text) | Verdict::Respond(text)) => (&ask.calls[at].arguments, Some(text)),
            _ => (&ask.calls[at].arguments, None),
        };
        found.push(RecentRequest {
            verb: verdict.map(Verdict::verb),
            arguments: inline::payload(arguments),
            reason: reason.map(|text| marked::preview(text)).filter(|text| !text.is_empty()),
            row: other.row,
        });
    }
    Ok(found)
}

fn of_each_tool(reader: &Reader, id: &RequestId) -> Result<Vec<RecentRequests>> {
    let (own, mut all) = (find(reader, id)?, Vec::<RecentRequests>::new());
    for call in shown_content(reader, &own)?.0.calls {
        if all.len() < MOST_TOOLS && all.iter().all(|known| known.tool != call.tool) {
            all.push(RecentRequests { requests: recent(reader, &own, &call.tool)?, tool: call.tool });
        }
    }
    Ok(all)
}

impl Inbox {
    pub fn recent_requests(&self, id: &RequestId) -> Result<Vec<RecentRequests>> {
        let ids = |all: &Vec<RecentRequests>| {
            all.iter().flat_map(|one| &one.requests).map(|other| other.row.id.clone()).chain([id.clone()]).collect()
        };
        self.browse.remasker.read(|| self.store.read(|reader| of_each_tool(reader, id)), ids)
    }
}
