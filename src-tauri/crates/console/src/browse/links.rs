//! Writes and follows `watchdesk://` links.

use watchdesk_model::ExecutionId;
use watchdesk_model::link::{Link, ask_id};
use watchdesk_model::request::RequestId;
use watchdesk_store::{Reader, Request};

use super::Browse;
use crate::view::Destination;
use crate::{Error, Result};

impl Browse {
    pub fn request_link(&self, id: &RequestId) -> Result<Link> {
        self.store.read(|reader| {
            let request = reader.request(id)?.ok_or_else(|| self.not_here("request"))?;
            Ok(Link::Request { id: id.clone(), ask: ask_of(reader, &request)?, execution: request.row.execution_id })
        })
    }

    /// A request that this machine does not have leads to its execution, if that is here.
    pub fn follow(&self, link: &Link) -> Result<Destination> {
        self.store.read(|reader| {
            let execution = |id: Option<&ExecutionId>, what| {
                let stored =
                    id.map(|id| reader.stored(id)).transpose()?.flatten().ok_or_else(|| self.not_here(what))?;
                Ok(Destination::Executions { execution: Some(stored.summary.id) })
            };
            match link {
                Link::Executions => Ok(Destination::Executions { execution: None }),
                Link::Execution(id) => execution(Some(id), "execution"),
                Link::Problems => Ok(Destination::Problems { problem: None }),
                Link::Problem(id) if reader.problem(id)?.is_none() => Err(self.not_here("problem")),
                Link::Problem(id) => Ok(Destination::Problems { problem: Some(id.clone()) }),
                Link::Sources => Ok(Destination::Sources),
                Link::View(_) => {
                    let view = reader.saved_views()?.into_iter().find(|view| Link::to_view(&view.name) == *link);
                    let gone = || Error::NotFound("The link's saved view has been renamed or removed.".to_owned());
                    Ok(Destination::View { view: view.ok_or_else(gone)? })
                }
                Link::Inbox => Ok(Destination::Inbox { request: None, settled: false }),
                Link::Request { id, ask, execution: run } => match find(reader, id, ask.as_ref(), run.as_ref())? {
                    Some(Request { row, .. }) => {
                        Ok(Destination::Inbox { request: Some(row.id), settled: row.state.is_settled() })
                    }
                    None => execution(run.as_ref(), "request"),
                },
            }
        })
    }

    fn not_here(&self, what: &str) -> Error {
        let advice = match self.demo {
            true => "Leave the demo, and open the link again.",
            false => "Add its source under the same name as the sender has, or load older runs.",
        };
        Error::NotFound(format!("The link's {what} is not in this Watchdesk. {advice}"))
    }
}

fn ask_of(reader: &Reader, request: &Request) -> Result<Option<RequestId>> {
    Ok(reader.request_content_or_remains(request)?.map(|(ask, _)| ask_id(&ask.key)))
}

fn find(
    reader: &Reader,
    id: &RequestId,
    ask: Option<&RequestId>,
    run: Option<&ExecutionId>,
) -> Result<Option<Request>> {
    if let Some(own) = reader.request(id)? {
        return Ok(Some(own));
    }
    // A pushed request waits at one console only, and its key may recur with another agent.
    let mut candidates = run.map_or_else(|| reader.unsettled_requests(), |run| reader.requests_of(run))?;
    candidates.retain(|request| request.row.execution_id.as_ref() == run && request.asker().is_some());
    for request in candidates.into_iter().rev() {
        if ask.is_some() && ask_of(reader, &request)?.as_ref() == ask {
            return Ok(Some(request));
        }
    }
    Ok(None)
}
