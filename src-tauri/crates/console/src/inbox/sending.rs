//! Sends a decision to a fetched source: re-read, commit `sending`, send once, record.

use std::time::{Duration, Instant};

use serde_json::Value;
use watchdesk_model::request::{Ask, Decision, Origin, RequestState};
use watchdesk_model::{Status, marked};
use watchdesk_privacy::Note;
use watchdesk_sources::{Delivery, Failed, Fetched, NO_RUN, Source, SourceError, SourceRequests};
use watchdesk_store::{Asker, Request, Writer};

use super::arriving::{digest, take_asks};
use super::{Inbox, approvers, conclude, content, drafts, find, gone, scope};
use crate::{Error, Result, Service};

/// A run is busy for a moment after one of its parallel questions is answered.
const WHILE_BUSY: Duration = Duration::from_secs(15);
const BUSY_POLL: Duration = Duration::from_millis(250);
const OVERTAKEN: &str =
    "Someone else's answer reached the source first. This one may have hit a later step: see what the run did next.";

/// The way to one run at its source, or to the source's own requests.
pub(super) struct RunAtSource {
    pub source: Source,
    pub external_id: String,
    name: String,
}

impl RunAtSource {
    /// `None` while the run is busy. It is an error if the request with this key is among what cannot be read.
    async fn asks(&self, key: &str) -> std::result::Result<Option<SourceRequests>, SourceError> {
        if self.external_id != NO_RUN {
            return Ok(self.source.asks(&self.external_id).await?.map(SourceRequests::from));
        }
        let source_requests = self.source.source_requests().await?;
        match source_requests.doubt_about(key).cloned() {
            Some(error) => Err(error),
            None => Ok(Some(source_requests)),
        }
    }

    async fn fetch(&self) -> Option<Fetched> {
        if self.external_id == NO_RUN { None } else { self.source.fetch(&self.external_id).await.ok()? }
    }
}

fn unreadable(error: &SourceError) -> String {
    format!("The source could not be read again. {}", error.message)
}

/// However sending ends, the sweep must then see whatever it left behind.
struct Release<'a>(&'a Inbox, &'a Request);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.in_flight.forget(&self.1.decision_id);
    }
}

impl Inbox {
    pub(super) async fn reach(&self, asker: &Asker) -> Result<RunAtSource> {
        let asker = asker.clone();
        self.blocking(move |service| {
            let (external_id, record) = service.store.read(|reader| {
                let (name, external_id) = match asker {
                    Asker::Run(run) => {
                        let run = reader.stored(&run)?.ok_or_else(gone)?.summary;
                        (run.source, marked::render(&run.external_id).into_owned())
                    }
                    Asker::Source(name) => (name, NO_RUN.to_owned()),
                };
                let record =
                    reader.source(&name)?.ok_or_else(|| Error::NotFound("Its source has been removed.".to_owned()))?;
                Ok::<_, Error>((external_id, record))
            })?;
            let source = service.sources.connect(&record.config, record.has_token)?;
            Ok(RunAtSource { source, external_id, name: record.config.name })
        })
        .await
    }

    /// Stores the run as it is now, with what it waits for. If that fails, sync will.
    pub(super) async fn refresh(&self, run: &RunAtSource) {
        if let Some(fetched) = run.fetch().await {
            self.store_run(run, fetched).await;
        }
    }

    async fn store_run(&self, run: &RunAtSource, fetched: Fetched) {
        let name = run.name.clone();
        let _ = self.blocking(move |service| service.ingest.keep_fetched(&name, vec![fetched])).await;
    }

    async fn key_of(&self, request: &Request) -> Result<String> {
        let request = request.clone();
        let read = move |service: &Self| service.store.read(|reader| Ok(content(reader, &request)?.0.key));
        let key: String = self.blocking(read).await?;
        Ok(marked::render(&key).into_owned())
    }

    /// The ask among `asks` that is this request, unchanged.
    fn same_ask(&self, request: &Request, asks: &[Ask]) -> Result<Option<Ask>> {
        let masker = self.keys.masker()?;
        Ok(asks.iter().find(|ask| digest(&masker.batch(), ask, Value::Null) == request.row.digest).cloned())
    }

    /// Refuses while the run may still wait for this request: closing it would hide that for good.
    pub(super) async fn check_it_went_on(&self, request: &Request) -> Result<()> {
        let is_fetched = request.origin == Origin::Fetched && request.row.answerable;
        let Some(asker) = request.asker().filter(|_| is_fetched) else { return Ok(()) };
        let (run, key) = (self.reach(&asker).await?, self.key_of(request).await?);
        let waiting = match run.asks(&key).await {
            Err(error) if error == SourceError::run_not_found() && self.was_given_up(asker).await? => None,
            read => read.map_err(|error| Error::Invalid(unreadable(&error)))?,
        };
        match self.same_ask(request, &waiting.unwrap_or_default().asks)? {
            Some(_) => {
                Err(Error::Invalid("the source still waits for this, so it cannot be taken as delivered".to_owned()))
            }
            None => Ok(()),
        }
    }

    /// Whether sync did not find the run either.
    async fn was_given_up(&self, asker: Asker) -> Result<bool> {
        let Asker::Run(run) = asker else { return Ok(false) };
        let stored = self.blocking(move |service| Ok(service.store.read(|reader| reader.stored(&run))?)).await?;
        Ok(stored.is_some_and(|run| run.summary.status == Status::Incomplete))
    }

    async fn writing<T: Send + 'static>(
        &self,
        request: &Request,
        work: impl FnOnce(&Self, &Writer, &Request) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let request = request.clone();
        self.blocking(move |service| service.write_requests(|writer| work(service, writer, &request))).await
    }

    async fn end(&self, request: &Request, to: RequestState, note: Option<String>) -> Result<()> {
        self.writing(request, move |service, writer, request| {
            // A source's reason can name parts of a schema.
            let (masker, rules, held) =
                (service.keys.masker()?, service.masking.rules(writer)?, writer.held_in(&request.row.id)?);
            let note = note.map(|note| masker.note(&note, &scope(&rules.1, request), &held, None));
            conclude(writer, request, to, note.as_ref().map(Note::as_str)).map(drop)
        })
        .await
    }

    /// The decision as it is sent, or why it cannot be. `clear` is the request as it was read again.
    pub(super) fn ready_to_leave(
        &self,
        writer: &Writer,
        request: &Request,
        decision: Decision,
        clear: &Ask,
    ) -> Result<std::result::Result<Decision, String>> {
        let (shown, _) = content(writer, request)?;
        Ok(match approvers::lapse(writer, request, &shown, &decision)? {
            Some(why) => Err(why),
            None => drafts::finish(&*self.keys.masker()?, decision, &shown, clear),
        })
    }

    /// `request` has just been claimed.
    pub(super) async fn send(&self, request: &Request) -> Result<()> {
        let _release = Release(self, request);
        let asker = request.asker().ok_or_else(gone)?;
        let turn = self.in_flight.turn(&asker);
        let _turn = turn.lock().await;
        let not_sent = |why: String| self.end(request, RequestState::Open, Some(format!("Nothing was sent. {why}")));

        let run = match self.reach(&asker).await {
            Ok(run) => run,
            Err(error) => return not_sent(error.to_string()).await,
        };
        let key = self.key_of(request).await?;
        let mut asks = match reread(&run, &key).await {
            Ok(asks) => asks,
            Err(why) => return not_sent(why).await,
        };
        let Some(clear) = self.same_ask(request, &asks.asks)? else {
            // It still waits, and only a part of it could be read.
            if let Some(why) = asks.asks.iter().find(|ask| ask.key == key).and_then(|ask| ask.elsewhere.clone()) {
                return not_sent(why).await;
            }
            // The run and what it asks must be stored from one reading, or sync would take a newer question for known.
            if let Some(mut fetched) = run.fetch().await {
                asks = fetched.asks.take().map_or(asks, SourceRequests::from);
                self.store_run(&run, fetched).await;
            }
            return self
                .writing(request, move |service, writer, request| service.superseded(writer, request, asks))
                .await;
        };

        let ask = clear.clone();
        let ready = self.writing(request, move |service, writer, request| {
            let decision = service.in_flight.decision(request).ok_or_else(gone)?;
            match service.ready_to_leave(writer, request, decision, &ask)? {
                Ok(decision) if writer.move_request(request, RequestState::Sending, None)? => {
                    Ok(Some((decision, find(writer, &request.row.id)?)))
                }
                Ok(_) => Ok(None),
                Err(why) => conclude(writer, request, RequestState::Open, Some(&why)).map(|_| None),
            }
        });
        // `sending` is on disk before the first byte leaves.
        let Some((decision, sending)) = ready.await? else { return Ok(()) };
        let decision_id = sending.decision_id.clone().unwrap_or_default();
        let sent = match run.source.as_decide() {
            Ok(source) => source.send(&run.external_id, &clear, &decision, &decision_id).await,
            Err(error) => Err(Failed::NoEffect(error)),
        };
        let delivery = match (&sent, run.source.as_decide()) {
            (Err(Failed::NoEffect(_)), _) | (_, Err(_)) => None,
            (_, Ok(source)) => source.delivery(&run.external_id, &clear.key, &decision_id).await.ok(),
        };
        let (to, note) = match (sent, delivery) {
            (Err(Failed::NoEffect(why)), _) => (RequestState::Open, Some(format!("The source did not take it. {why}"))),
            (_, Some(Delivery::Overtaken)) => (RequestState::SettledElsewhere, Some(OVERTAKEN.to_owned())),
            (Ok(()), _) | (_, Some(Delivery::Arrived)) => (RequestState::Delivered, None),
            (Err(Failed::Unknown(why)), _) => {
                (RequestState::OutcomeUnknown, Some(format!("It may or may not have arrived. {why}")))
            }
        };
        self.end(&sending, to, note).await?;
        if to == RequestState::Open {
            // Sync leaves a request alone while it is on its way, and may have missed its end.
            self.refresh(&run).await;
        }
        // Only to show the run going on sooner.
        let _ = self.blocking(move |service| service.sources.request_sync(&run.name)).await;
        Ok(())
    }

    /// The re-read no longer has what was shown. The request is settled as sync would settle it, with the decision unsent.
    fn superseded(&self, writer: &Writer, request: &Request, asks: SourceRequests) -> Result<()> {
        let asker = request.asker().ok_or_else(gone)?;
        if !writer.move_request(request, RequestState::Open, None)? {
            return Ok(());
        }
        let (masker, rules) = (self.keys.masker()?, self.masking.rules(writer)?);
        take_asks(writer, &mut masker.batch(), &scope(&rules.1, request), &asker, asks)?;
        let settled = find(writer, &request.row.id)?;
        let note = format!("Nothing was sent. {}", settled.row.note.as_deref().unwrap_or_default());
        conclude(writer, &settled, settled.row.state, Some(&note))?;
        Ok(settled.replaced_by.as_ref().map_or(Ok(()), |by| writer.set_replacement(&settled, by))?)
    }

    /// Asks the source what became of a decision whose outcome is unknown. Without a sign, it stays unknown.
    pub(super) async fn check_outcome(&self, request: &Request) -> Result<()> {
        let known = request.asker().zip(request.decision_id.as_ref());
        let Some((asker, decision_id)) = known.filter(|_| request.row.state == RequestState::OutcomeUnknown) else {
            return Ok(());
        };
        let Ok(run) = self.reach(&asker).await else { return Ok(()) };
        let key = self.key_of(request).await?;
        let Ok(source) = run.source.as_decide() else { return Ok(()) };
        match source.delivery(&run.external_id, &key, decision_id).await {
            Ok(Delivery::Arrived) => self.end(request, RequestState::Delivered, None).await,
            Ok(Delivery::Overtaken) => {
                self.end(request, RequestState::SettledElsewhere, Some(OVERTAKEN.to_owned())).await
            }
            Ok(Delivery::NotFound) | Err(_) => Ok(()),
        }
    }
}

async fn reread(run: &RunAtSource, key: &str) -> std::result::Result<SourceRequests, String> {
    let start = Instant::now();
    loop {
        match run.asks(key).await {
            Ok(Some(asks)) => return Ok(asks),
            Ok(None) if start.elapsed() < WHILE_BUSY => tokio::time::sleep(BUSY_POLL).await,
            Ok(None) => return Err("The run is busy. Decide again when it waits.".to_owned()),
            Err(error) => return Err(unreadable(&error)),
        }
    }
}
