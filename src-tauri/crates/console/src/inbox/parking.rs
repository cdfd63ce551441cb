//! Requests that an agent parks, repeats, and collects the decision of. The repeated body is the re-read.

use chrono::TimeDelta;
use watchdesk_model::request::{Ask, Collected, Origin, Parked, RequestId, RequestState};
use watchdesk_model::{ExecutionId, Timestamp, limits, marked};
use watchdesk_privacy::Batch;
use watchdesk_store::{Asker, Gated, Need, Reader, Request, Writer};

use super::arriving::{self, New};
use super::{Inbox, Watch, conclude, drafts, drop_doubles, passwords};
use crate::{Error, Result};

const AT_THE_GATE: &str = "The gate has the decision, and has not heard from the server yet.";

/// The run with this id of its source: the asking agent's own, or the only one. A `sender` has only its source's.
fn execution(
    reader: &Reader,
    sender: Option<&str>,
    Parked { agent, execution_id, .. }: &Parked,
) -> Result<Option<ExecutionId>> {
    let Some(external_id) = execution_id else { return Ok(None) };
    let mut found = reader.by_external_id(&marked::escape(external_id))?;
    found.retain(|run| sender.is_none_or(|sender| run.source.eq_ignore_ascii_case(sender)));
    let own = found.iter().find(|run| run.agent.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(agent)));
    Ok(own.or(found.first().filter(|_| found.len() == 1)).map(|run| run.id.clone()))
}

/// A request as its agent sends it, with the keyed hashes by which it is known.
pub struct Asking {
    pub parked: Parked,
    pub(super) id: RequestId,
    digest: String,
}

impl Asking {
    /// Whether a look would find it open, as far as this process has heard. It reads nothing.
    pub fn is_known_open(&self, watch: &Watch) -> bool {
        watch.is_open_as(&self.digest)
    }
}

impl Inbox {
    /// Keyed, because an agent's name or its id for a request may be protected. A sender can name only its own.
    pub(super) fn request_id(&self, batch: &Batch, agent: &str, id: &str) -> RequestId {
        let (agent, id) = (batch.digest(agent), batch.digest(id));
        match self.sender.as_deref() {
            Some(sender) => RequestId::of_request(&[&agent, &id, sender]),
            None => RequestId::of_request(&[&agent, &id]),
        }
    }

    /// It blocks only until the keys have been read once.
    pub fn asking(&self, parked: Parked) -> Result<Asking> {
        let masker = self.keys.masker()?;
        let (batch, terms) = (masker.batch(), serde_json::json!([parked.execution_id, parked.expires_in_s]));
        let id = self.request_id(&batch, &parked.agent, &parked.ask.key);
        Ok(Asking { id, digest: arriving::digest(&batch, &parked.ask, terms), parked })
    }

    pub fn watch(&self, asking: &Asking) -> Watch {
        self.events.watchers.watch(asking.id.clone())
    }

    /// [`Self::park`] for a caller who will wait on `watch` if the request is open.
    pub fn look(&self, asking: &Asking, watch: &Watch) -> Result<Collected> {
        let collected = self.park_as(asking, None)?;
        if matches!(collected, Collected::Open) {
            watch.note_open(&asking.digest);
        }
        Ok(collected)
    }

    /// One look: parks the request if it is new, and hands over a decision if one waits.
    pub fn park(&self, parked: &Parked) -> Result<Collected> {
        self.park_as(&self.asking(parked.clone())?, None)
    }

    pub(super) fn park_as(&self, Asking { parked, id, digest }: &Asking, gate: Option<&Gated>) -> Result<Collected> {
        let masker = self.keys.masker()?;
        let mut batch = masker.batch();
        // Most looks change nothing, and need no write lock.
        let told = |request: &Request| match request.row.state {
            _ if request.row.digest != *digest => Some(Collected::Conflict),
            state if state.is_settled() || state == RequestState::Sending => Some(Collected::Gone(state)),
            RequestState::Decided => None,
            _ => Some(Collected::Open),
        };
        match self.store.read(|reader| reader.request(id))?.map(|request| told(&request)) {
            Some(Some(answer)) => {
                // A gate has written its request from another process, and the window should show it at once.
                self.events.publish_requests();
                return Ok(answer);
            }
            Some(None) => {}
            None => {
                parked.ask.schemas().try_for_each(|schema| drafts::validator(schema).map(drop))?;
                self.ingest.check_receiving_name(None)?;
                self.store.require_room(Need::Request)?;
            }
        }
        self.write_requests(|writer| match writer.request(id)? {
            Some(request) => told(&request).map_or_else(|| self.collect(writer, &request, &parked.ask), Ok),
            None => {
                self.add_parked(writer, &mut batch, parked, id, digest)?;
                gate.map(|gate| writer.set_gate_of(id, gate)).transpose()?;
                Ok(Collected::Open)
            }
        })
    }

    fn add_parked(
        &self,
        writer: &Writer,
        batch: &mut Batch,
        parked: &Parked,
        id: &RequestId,
        digest: &str,
    ) -> Result<()> {
        let reserved = limits::RESERVED_REQUESTS;
        if writer.unsettled_pushed_count()? >= limits::OPEN_REQUESTS
            && writer.unsettled_count_from(self.sender.as_deref(), reserved)? >= reserved
        {
            return Err(Error::TooLarge(format!("at most {} requests may be open at once", limits::OPEN_REQUESTS)));
        }
        let after =
            |seconds: u64| TimeDelta::try_seconds(seconds.try_into().unwrap_or(i64::MAX)).unwrap_or(TimeDelta::MAX);
        let ask = Ask {
            agent: Some(parked.agent.clone()),
            execution_ref: parked.execution_id.clone(),
            expires_at: parked.expires_in_s.map(|seconds| Timestamp::now().plus(after(seconds))),
            ..parked.ask.clone()
        };
        let (execution, rules) = (execution(writer, self.sender.as_deref(), parked)?, self.masking.rules(writer)?);
        let source =
            execution.as_ref().map(|id| writer.stored(id)).transpose()?.flatten().map(|run| run.summary.source);
        let scope = if source.is_some() { rules.1.of(&source) } else { rules.1.everywhere() };
        let masked = batch.mask_part(passwords::classified(ask), &scope);
        if let Some(run) = &execution
            && !writer.has_pushed_request(run)?
        {
            drop_doubles(writer, run)?;
        }
        let asker = execution.map(Asker::Run);
        arriving::add(writer, batch, masked, New { id, origin: Origin::Pushed, digest, asker: asker.as_ref() })?;
        Ok(self.sender.as_deref().map_or(Ok(()), |sender| writer.set_sender_of(id, sender))?)
    }

    /// The new state is committed before the agent is answered, so a lost reply is never repeated.
    fn collect(&self, writer: &Writer, request: &Request, clear: &Ask) -> Result<Collected> {
        let Some(decision) = self.in_flight.decision(request) else { return Ok(Collected::Open) };
        match self.ready_to_leave(writer, request, decision, clear)? {
            Ok(decision) => {
                let moved = match writer.gate_of(&request.row.id)? {
                    Some(_) => writer.move_request(request, RequestState::Sending, Some(AT_THE_GATE))?,
                    None => conclude(writer, request, RequestState::Delivered, None)?,
                };
                Ok(if moved { Collected::Decision(decision) } else { Collected::Open })
            }
            Err(why) => conclude(writer, request, RequestState::Open, Some(&why)).map(|_| Collected::Open),
        }
    }

    /// The state afterwards, or `None` if the agent has parked no such request.
    pub fn withdraw(&self, agent: &str, id: &str) -> Result<Option<RequestState>> {
        let id = self.request_id(&self.keys.masker()?.batch(), agent, id);
        self.write_requests(|writer| {
            writer.request(&id)?.map(|request| withdraw(writer, &request, "The agent withdrew it.")).transpose()
        })
    }

    /// For a run whose agent is known to be gone.
    pub(crate) fn withdraw_all_of(&self, run: &ExecutionId, note: &str) -> Result<()> {
        self.write_requests(|writer| {
            writer.requests_of(run)?.iter().try_for_each(|request| withdraw(writer, request, note).map(drop))
        })
    }
}

/// For a source that has no token left.
pub(crate) fn withdraw_all_from(writer: &Writer, sender: &str, note: &str) -> Result<()> {
    writer.requests_from(sender)?.iter().try_for_each(|request| withdraw(writer, request, note).map(drop))
}

/// The state afterwards.
fn withdraw(writer: &Writer, request: &Request, note: &str) -> Result<RequestState> {
    match request.row.state {
        RequestState::Open => writer.move_request(request, RequestState::Withdrawn, Some(note))?,
        RequestState::Decided => conclude(writer, request, RequestState::Withdrawn, Some(note))?,
        settled => return Ok(settled),
    };
    Ok(RequestState::Withdrawn)
}
